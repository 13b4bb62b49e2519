"""Turn the vectors and names that users give into checked arrays."""

import difflib
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd

from desdeo_lemoo.core.arrays import Floats, Mask
from desdeo_lemoo.core.errors import InputError, prefixed

MOST_LISTED = 30
# With the words that Excel writes in German, French, Spanish and Italian.
_TRUTHS = {
    **dict.fromkeys(["true", "yes", "wahr", "vrai", "verdadero", "vero"], True),
    **dict.fromkeys(["false", "no", "falsch", "faux", "falso"], False),
}

Values = Sequence[Any] | Mapping[Any, Any] | np.ndarray | pd.Series | pd.DataFrame
"""One value per variable or objective: in order, or by name."""


def unique_names(names: Iterable[object]) -> tuple[str, ...]:
    """The names as text, with a number after any repeat."""
    taken: dict[str, None] = {}
    for name in map(str, names):
        label, copy = name, 1
        while label in taken:
            copy += 1
            label = f"{name} ({copy})"
        taken[label] = None
    return tuple(taken)


def numbered(prefix: str, count: int) -> tuple[str, ...]:
    return tuple(f"{prefix}{i + 1}" for i in range(count))


def listed(names: Iterable[object]) -> str:
    return ", ".join(map(repr, names))


def titled(name: str, unit: str | None) -> str:
    """A heading, which the reader of tables takes for the name."""
    return name if not unit else f"{name} [{unit}]" if {*unit} & {*"()"} else f"{name} ({unit})"


def not_one_of(wrong: object, options: Iterable[object]) -> str:
    """A sentence that offers the right name, if one is much like the wrong one."""
    options = list(options)
    by_text = {str(option).casefold(): option for option in options}
    alike = difflib.get_close_matches(str(wrong).casefold(), by_text, n=1, cutoff=0.7)
    shown = listed(options[:MOST_LISTED]) + (" and others" if len(options) > MOST_LISTED else "")
    return f"{wrong!r} is not one of {shown}." + (f" Did you mean {by_text[alike[0]]!r}?" if alike else "")


def position(key: object, names: Sequence[str], symbols: Sequence[str] = ()) -> int:
    """The column that a name, a DESDEO 2 symbol or an index means."""
    if isinstance(key, tuple) and len(key) == 1:  # the columns of a classic VectorObjective nest
        key = key[0]
    for labels in (names, symbols):
        if key in labels:
            return labels.index(key)
    if isinstance(key, int | np.integer) and 0 <= key < len(names):
        return int(key)
    raise InputError(not_one_of(key, names))


def named_cells(values: Any, names: Sequence[str], what: str, symbols: Sequence[str] = ()) -> list[Any]:
    """One value per name, from a list, an array, a dict, a Series or a one-row DataFrame."""
    if isinstance(values, pd.DataFrame):
        if len(values) != 1:
            raise InputError(f"The {what} must be one row, not {len(values)}.")
        values = values.iloc[0]
    if isinstance(values, pd.Series):
        values = values.to_dict()
    if isinstance(values, Mapping):
        values = _in_order(values, names, symbols, what)
    cells = np.atleast_1d(np.squeeze(np.array(values, dtype=object)))
    if cells.shape != (len(names),):
        given = cells.size if cells.ndim == 1 else f"shape {cells.shape}"
        raise InputError(f"The {what} needs {len(names)} values, for {listed(names)}; got {given}.")
    return list(cells)


def named_vector(
    values: Any, names: Sequence[str], what: str, *, symbols: Sequence[str] = (), allow_infinite: bool = False
) -> Floats:
    """The same, as numbers."""
    cells = named_cells(values, names, what, symbols)
    vector = np.array([as_number(cell) for cell in cells])
    for name, cell, value in zip(names, cells, vector, strict=True):
        if np.isnan(value) or (np.isinf(value) and not allow_infinite):
            raise InputError(f"The {what} for {name!r} must be a finite number, not {cell}.")
    return vector


def flags(values: Any, count: int | None, what: str) -> Mask:
    """One boolean per column. Indices are refused, since [0, 2] would silently read as booleans."""
    array = np.atleast_1d(values)
    if array.ndim != 1 or count not in (None, len(array)) or not all(v in (0, 1) for v in array.tolist()):
        length = "" if count is None else f" ({count})"
        raise InputError(f"`{what}` takes one True or False per column{length}, not {values!r}.")
    return array.astype(bool)


def _in_order(values: Mapping[Any, Any], names: Sequence[str], symbols: Sequence[str], what: str) -> list[Any]:
    with prefixed(f"In the {what}, "):
        by_column = {position(key, names, symbols): value for key, value in values.items()}
    if missing := [name for i, name in enumerate(names) if i not in by_column]:
        raise InputError(f"The {what} has no value for {listed(missing)}.")
    return [by_column[i] for i in range(len(names))]


def as_truth(cell: Any) -> bool | None:
    """None unless it is a word for true or false."""
    return _TRUTHS.get(str(cell).strip().casefold())


def last_digit(number: float) -> int:
    """Its power of ten, as the number is written: -2 for 0.25, and 2 for 300."""
    return int(Decimal(repr(number)).normalize().as_tuple().exponent)


def has_underscore(cell: Any) -> bool:
    """Python would read the text 1_5 as 15."""
    return isinstance(cell, str | bytes) and "_" in str(cell)


def as_number(cell: Any) -> float:
    """NaN for what is no number."""
    try:
        return np.nan if has_underscore(cell) else float(cell)
    except (TypeError, ValueError, OverflowError):
        return np.nan
