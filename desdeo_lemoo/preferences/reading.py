"""Forms of input that several kinds of preference share."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.core.errors import InputError
from desdeo_lemoo.core.inputs import as_number, listed
from desdeo_lemoo.core.limits import check_limit
from desdeo_lemoo.core.scale import Scale
from desdeo_lemoo.preferences.preference import Situation

MAX_POINTED_AT = 1000


def per_objective(given: Any, scale: Scale, what: str) -> list[Any]:
    """An entry for each objective, from a list or a dict. Those that a dict leaves out are None."""
    if isinstance(given, pd.DataFrame):
        given = given.to_dict("list")
    if isinstance(given, Mapping | pd.Series):
        by_index = {scale.index(key): entry for key, entry in dict(given).items()}
        return [by_index.get(i) for i in range(len(scale.names))]
    is_list = isinstance(given, list | tuple | np.ndarray) and getattr(given, "ndim", 1) > 0
    if not is_list or len(given) != len(scale.names):
        raise InputError(
            f"The {what} need an entry for each of {listed(scale.names)}, or a dict by name; got {given!r}."
        )
    return list(given)


def optional_numbers(cells: list[Any], scale: Scale, what: str) -> Floats:
    """NaN where a cell is None."""
    cells = [cell[0] if isinstance(cell, list) and len(cell) == 1 else cell for cell in cells]
    numbers = np.array([as_number(cell) for cell in cells])
    for name, cell, value in zip(scale.names, cells, numbers, strict=True):
        if cell is not None and np.isnan(value):
            raise InputError(f"The {what} for {name!r} must be a number or None, not {cell!r}.")
    return numbers


def solutions_meant(given: Any, situation: Situation, what: str) -> Floats:
    """The objectives of solutions that are given by their indices among those on offer, or by their values."""
    scale, offered = situation.scale, situation.offered
    if isinstance(given, Mapping | pd.DataFrame):
        columns = [np.atleast_1d(column) for column in per_objective(given, scale, what)]
        if len({len(column) for column in columns}) > 1:
            raise InputError(f"The {what} need equally many values for each of {listed(scale.names)}.")
        given = list(zip(*columns, strict=True))
    entries = list(given) if isinstance(given, list | tuple | set | range) else np.atleast_1d(given).tolist()
    if not entries:
        raise InputError(f"The {what} are empty: name at least one.")
    check_limit(len(entries), MAX_POINTED_AT, what)
    if all(isinstance(entry, list | tuple | np.ndarray | Mapping) for entry in entries):
        return np.array([scale.point(entry, f"value of one of the {what}") for entry in entries])
    if len(offered) == 0:
        raise InputError(f"There are no solutions to choose among yet, so give the {what} as rows of objectives.")
    for index in entries:
        is_number = isinstance(index, int | float | np.number) and not isinstance(index, bool)
        if not is_number or index not in range(len(offered)):
            raise InputError(
                f"The {what} are indices from 0 to {len(offered) - 1}, or rows of objectives; {index!r} is neither."
            )
    return offered[sorted({int(index) for index in entries})]
