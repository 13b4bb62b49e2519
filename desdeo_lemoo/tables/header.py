"""Find the header, and the wanted columns in it."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any, TypeVar

from desdeo_lemoo.core.errors import InputError
from desdeo_lemoo.core.inputs import listed
from desdeo_lemoo.tables.cells import COMMENT, as_typed, marks_that_fit, tidy

HEADER_SEARCH_ROWS = 110
UNIT = re.compile(r"\s*(\[[^\[\]]*\]|\([^()]*\))$")

Row = Sequence[Any]
Key = TypeVar("Key")


@dataclass(frozen=True)
class Wanted:
    """The columns that the caller asks for. With `text=None`, the cells show which inputs are text."""

    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    text: tuple[str, ...] | None
    optional: tuple[str, ...]
    text_outputs: tuple[str, ...]
    conditional: tuple[str, ...] = ()
    """The inputs whose cells may be empty."""

    @property
    def names(self) -> tuple[str, ...]:
        return (*self.inputs, *self.outputs)

    @property
    def required(self) -> tuple[str, ...]:
        return tuple(name for name in self.names if name not in self.optional)

    def may_be_number(self, name: str | None) -> bool:
        return name is not None and name not in (*(self.text or ()), *self.text_outputs)

    def columns_in(self, row: Row) -> dict[str, list[int]]:
        """The columns that each name found in the row may mean, by the strictest match that there is."""
        free = [(i, title) for i, title in enumerate(map(tidy, row)) if title]
        found: dict[str, list[int]] = {}
        for without_unit, without_sign, any_case in product((False, True), repeat=3):
            case: Callable[[str], str] = str.casefold if any_case else str
            columns: dict[str, list[int]] = {}
            for i, title in free:
                if without_sign and i == 0:  # NumPy and Dakota write the header as a comment
                    title = title.lstrip("#% ")
                columns.setdefault(case(UNIT.sub("", title) if without_unit else title), []).append(i)
            for name in self.names:
                if name not in found and (key := case(tidy(name))) in columns:
                    found[name] = columns.pop(key)
            taken = {i for places in found.values() for i in places}
            free = [(i, title) for i, title in free if i not in taken]
        return found


@dataclass(frozen=True)
class Header:
    titles: tuple[str, ...]
    names: tuple[str | None, ...]
    first_row: int
    """The index of the first row under the header."""
    notes: tuple[str, ...] = ()


def bare_title(cell: Any) -> str:
    return tidy(cell).lstrip("#% ").casefold()


def named_header(rows: Sequence[Row], wanted: Wanted) -> Header | None:
    """The row that has the names. If several do before any numbers come, the earlier ones only describe the table."""
    header = None
    for index, row in enumerate(rows):
        found = wanted.columns_in(row)
        if found and all(name in found for name in wanted.required):
            if repeated := [name for name, columns in found.items() if len(columns) > 1]:
                raise InputError(f"more than one column is called {listed(repeated)}.")
            names = {columns[0]: name for name, columns in found.items()}
            header = Header(tuple(map(as_typed, row)), tuple(map(names.get, range(len(row)))), index + 1)
        elif header and sum(bool(tidy(cell)) for cell in row) >= len(wanted.inputs) and not _is_comment(row):
            break
    return header


def positional_header(rows: Sequence[Row], wanted: Wanted) -> Header | None:
    """For a table that starts with a design and has exactly as many columns as are wanted."""
    filled = [index for index, row in enumerate(rows) if any(map(tidy, row))]
    first = next((index for index in filled if not _is_comment(rows[index])), None)
    if first is None or any(wanted.columns_in(rows[index]) for index in filled if index <= first):
        return None
    row = rows[first]
    if any(len(rows[index]) == len(row) > 1 for index in filled if index < first):
        return None  # that comment may be a header with other names
    names = next((names for names in (wanted.names, wanted.required) if len(names) == len(row)), ())
    numeric = {name for name, cell in zip(names, row, strict=False) if marks_that_fit(cell)}
    needed = wanted.outputs[:1] if wanted.text is None else filter(wanted.may_be_number, wanted.inputs)
    if not numeric or not numeric.issuperset(needed):
        return None
    if len(row) > 2 and list(map(tidy, row)) == list(map(str, range(len(row)))):
        raise InputError(f"the first row, {listed(row)}, may be a header or a design. Add a header with the names.")
    return Header(names, names, first, (f"There is no header, so the columns were taken as {listed(names)}.",))


def find_header(readings: Mapping[Key, Sequence[Row]], wanted: Wanted) -> tuple[Key, Header]:
    """The first reading of the top rows (one for each delimiter or worksheet) that has a header, or else fits."""
    for finder in (named_header, positional_header):
        for key, rows in readings.items():
            if header := finder(rows, wanted):
                return key, header
    every = [row for rows in readings.values() for row in rows]
    raise no_header(max(every, key=lambda row: _likeness(row, wanted), default=[]), wanted)


class MissingColumns(InputError):
    names: tuple[str, ...] = ()


def no_header(nearest: Row, wanted: Wanted) -> MissingColumns:
    found = wanted.columns_in(nearest)
    missing = tuple(name for name in wanted.required if name not in found)
    advice = f"The header seems to be {listed(map(tidy, nearest[:40]))}"
    if not found and any(map(marks_that_fit, nearest)):
        advice = f"Add a header, or give exactly these {len(wanted.names)} columns in order"
    error = MissingColumns(f"no column is called {listed(missing)}. {advice}.")
    error.names = missing
    return error


def _likeness(row: Row, wanted: Wanted) -> tuple[int, int]:
    return len(wanted.columns_in(row)), sum(bool(tidy(cell)) for cell in row)


def _is_comment(row: Row) -> bool:
    return bool(row and COMMENT.match(tidy(row[0])))
