"""A table as it was read."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from unicodedata import normalize

import numpy as np
import pandas as pd

from desdeo_lemoo.core.errors import InputError
from desdeo_lemoo.core.outputs import STANDARD_ERROR
from desdeo_lemoo.tables.cells import tidy
from desdeo_lemoo.tables.header import UNIT, bare_title

_MAX_NOTES = 5


@dataclass(frozen=True)
class Layout:
    """How a table was written, so that another can be written like it."""

    titles: tuple[str, ...] = ()
    """The header's own titles in their order, or the wanted names if there was no header."""
    names: tuple[str | None, ...] = ()
    """The wanted name that each title stands for, or None."""
    delimiter: str | None = None
    """A space stands for any run of spaces and tabs. A workbook or DataFrame has None."""
    decimal: str = "."
    encoding: str | None = None
    percent: tuple[str, ...] = ()
    """The wanted columns that a workbook shows in percent."""

    @property
    def units(self) -> dict[str, str]:
        """Those that the titles add to the wanted names, as `mass [kg]` does to `mass`."""
        found = ((name, UNIT.search(tidy(title))) for name, title in zip(self.names, self.titles, strict=True) if name)
        added = ((name, unit[1]) for name, unit in found if unit and not _ends_with(name, unit[1]))
        return {name: unit[1:-1].strip() for name, unit in added if unit[1:-1].strip()}


@dataclass(frozen=True, eq=False)
class Grid:
    """The cells under a header, in columns numbered from 0, before their meaning is known."""

    cells: pd.DataFrame
    lines: np.ndarray
    layout: Layout
    widths: np.ndarray | None = None
    """How many cells each line of a text file has."""
    notes: tuple[str, ...] = ()
    percent: Mapping[str, np.ndarray] = field(default_factory=dict)
    """For a workbook's wanted columns, the mask of cells that are formatted as percent."""


@dataclass(frozen=True, eq=False)
class Sheet:
    """The designs of a table. A row that is neither pending nor failed has a number for every required output."""

    frame: pd.DataFrame
    """The wanted columns under the wanted names: inputs, then outputs. An absent optional output is all NaN."""
    lines: np.ndarray
    """Each row's line in the file, row in the worksheet, or place in the DataFrame, from 1."""
    pending: np.ndarray
    failed: np.ndarray
    incomplete: np.ndarray
    """The failed rows of which nothing says so but an empty cell. Their other results may be still to come."""
    skipped: int
    """Rows under the header that hold something other than a design. Blank rows do not count."""
    other: pd.DataFrame
    """The remaining columns, with the same rows."""
    layout: Layout
    notes: tuple[str, ...] = ()
    """Sentences on what the reader decided and the user should know, such as which line was a summary."""

    def __len__(self) -> int:
        return len(self.frame)

    def errors(self, outputs: Iterable[str]) -> pd.DataFrame:
        """The columns that hold these outputs' standard errors, whose titles may have a unit too."""

        def key(title: object) -> str:
            return re.sub(r"[\s_-]+", " ", UNIT.sub("", bare_title(title)))

        wanted = {key(title := STANDARD_ERROR.format(name)): title for name in outputs}
        found = ((wanted.get(key(title)), cells.to_numpy()) for title, cells in self.other.items())
        return pd.DataFrame({title: cells for title, cells in found if title}, index=self.frame.index)

    def waiting_for_the_rest(self) -> "Sheet":
        """With the incomplete rows as pending ones."""
        if not self.incomplete.any():
            return self
        note = f"Line {self.lines[self.incomplete][0]}, like any other with only some results, counts as pending."
        states = {"pending": self.pending | self.incomplete, "failed": self.failed & ~self.incomplete}
        return replace(self, notes=(note, *self.notes), **states)

    def summary(self) -> str:
        """How many rows were read, skipped, failed and pending, followed by the notes."""
        return summary_of([("", self)])


def _ends_with(name: str, unit: str) -> bool:
    return tidy(name).casefold().endswith(unit.casefold())


def same_unit(one: str, other: str) -> bool:
    """However its signs are typed. The letter case counts only in a prefix, as mPa is not MPa."""
    one, other = (re.sub(r"[\s°^*·.]|deg", "", normalize("NFKC", unit)).replace("\u03bc", "u") for unit in (one, other))
    return one.casefold() == other.casefold() and {one[:1], other[:1]} != {"m", "M"}


def check_percentages(sheets: Sequence[tuple[str, Sheet]]) -> None:
    """Refuse tables of which one shows a column as 93%, and another as plain numbers that are no fractions."""
    for shown, column in ((name, column) for name, sheet in sheets for column in sheet.layout.percent):
        for name, sheet in sheets:
            if column not in sheet.layout.percent and column in sheet.frame and (sheet.frame[column].abs() > 1).any():
                raise InputError(
                    f"{shown} shows {column!r} in percent, where 50% is stored as 0.5, but {name} has plain "
                    "numbers. Give both one format, and check their values."
                )


def summary_of(sheets: Sequence[tuple[str, Sheet]]) -> str:
    """Of several sheets together. Each comes with the name that its notes go under."""
    counts = ((len(sheet), sheet.failed.sum(), sheet.pending.sum(), sheet.skipped) for _, sheet in sheets)
    read, failed, pending, skipped = map(sum, zip(*counts, strict=True))
    source = f" from {len(sheets)} tables" * (len(sheets) > 1)
    rows = f"{read:,} row{'s' * (read != 1)}"
    text = f"Read {rows}{source} ({failed:,} failed, {pending:,} pending) and skipped {skipped:,}."
    notes = [f"{name}: {note}" if source else note for name, sheet in sheets for note in sheet.notes]
    more = len(notes) - _MAX_NOTES
    return " ".join([text, *notes[:_MAX_NOTES], *[f"There are {more:,} more such notes."] * (more > 0)])
