"""A table of experiments that comes without a problem, so that its own columns say what the variables are."""

import difflib
import os
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
import pandas as pd

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.core.errors import InputError
from desdeo_lemoo.core.formulas import Comparison, Says, text_outputs
from desdeo_lemoo.core.inputs import as_truth, not_one_of
from desdeo_lemoo.core.parsing import parse_constraint
from desdeo_lemoo.core.space import Space
from desdeo_lemoo.core.variables import Choice, Levels, Variable
from desdeo_lemoo.tables.cells import as_typed, marks_that_fit
from desdeo_lemoo.tables.header import UNIT
from desdeo_lemoo.tables.reading import Sheet, read_table

Table: TypeAlias = str | os.PathLike[str] | pd.DataFrame


def catalogue(numbers: Floats) -> Variable:
    """A variable that takes only the values of a column."""
    levels = np.unique(numbers)
    whole = (levels == np.rint(levels)).all() and np.abs(levels).max() < 2**53
    return Levels((levels.astype(np.int64) if whole else levels).tolist())


@dataclass(frozen=True, eq=False)
class Experiments:
    """A text column is a choice."""

    sheet: Sheet
    space: Space
    designs: Floats
    """One per row of the sheet."""
    constraints: tuple[Comparison, ...]

    @classmethod
    def read(
        cls,
        table: Table,
        variables: Sequence[str],
        objectives: Sequence[str],
        constraints: Sequence[str] = (),
        decimal: str | None = None,
        kind: Callable[[Floats], Variable] = catalogue,
    ) -> "Experiments":
        """A constraint is a formula such as `CL >= 0.6`, or the name of a column that must be true or at least 0.

        `kind` makes the variable for a column of numbers.
        """
        Space.check_size(len(variables))
        outputs = [name for name in objectives if name not in variables]
        sheet = read_table(table, variables, outputs, text=None, decimal=decimal)
        if sheet.pending.all():
            raise InputError(f"The table has no rows with results. {sheet.summary()}")
        titles = [*outputs, *map(str, sheet.other.columns)]
        kinds = {name: _variable(sheet.frame[name], kind)[0] for name in variables}
        constraints = [_spelled_out(text, sheet.other) for text in constraints]
        parsed = [part for text in constraints for part in _comparisons(text, kinds, titles)]
        if more := [name for c in parsed for name in c.names if name not in sheet.frame]:
            # Only now is it known which other columns hold results, and they may show that a row has failed.
            # In a finished table, an empty cell of text is no missing result.
            outputs, words = [*outputs, *dict.fromkeys(more)], text_outputs(parsed, objectives)
            sheet = read_table(
                table, variables, outputs, text=None, text_outputs=words, optional=words, decimal=decimal
            )
        for says in (says for constraint in parsed for says in constraint.texts):
            _check_spelling(says, sheet.frame[says.name])
        found, numbers = zip(*(_variable(sheet.frame[name], kind) for name in variables), strict=True)
        kinds = dict(zip(variables, found, strict=True))
        parsed = [part for text in constraints for part in _comparisons(text, kinds, titles)]
        return cls(sheet, Space(tuple(variables), found), np.column_stack(numbers) + 0.0, tuple(parsed))

    @property
    def values(self) -> dict[str, np.ndarray]:
        """Each row's variables and outputs by name, as constraints take them."""
        outputs = {name: column.to_numpy() for name, column in self.results.items()}
        return dict(zip(self.space.names, self.designs.T, strict=True)) | outputs

    @property
    def results(self) -> pd.DataFrame:
        """The output columns, with NaN all along a row that failed."""
        results = self.sheet.frame.iloc[:, len(self.space.names) :].copy()
        results.loc[self.sheet.failed] = np.nan
        return results


def _variable(column: pd.Series, kind: Callable[[Floats], Variable]) -> tuple[Variable, Floats]:
    """The variable, and the number that each row has for it in a design."""
    if not pd.api.types.is_numeric_dtype(column):
        indices, labels = pd.factorize(column, sort=True)
        # An accent can be stored in two ways that look the same.
        alike, _ = pd.factorize(np.array([unicodedata.normalize("NFC", str(label)) for label in labels], object))
        return Choice(list(labels[np.unique(alike, return_index=True)[1]])), alike[indices].astype(float)
    return kind(column.to_numpy(float)), column.to_numpy(float)


def _is_bare(text: str) -> bool:
    return set(text).isdisjoint("<>=≤≥≠")


def _spelled_out(text: str, other: pd.DataFrame) -> str:
    """A column of true and false that is named alone must be true. As a margin, false would be 0 and hold."""
    if not isinstance(text, str) or not _is_bare(text):
        return text
    for title, column in other.items():
        if _plain(str(title)) == text.casefold() or title == text:
            cells = set(map(as_typed, column.dropna().unique())) - {""}
            spelled = f"{text if text.isidentifier() else f'`{text}`'} == true"
            if {cell for cell in cells if marks_that_fit(cell)} <= {"0", "1"}:
                if any(as_truth(cell) is not None for cell in cells):
                    return spelled
                if {"0", "1"} <= cells:
                    raise InputError(f"The column {text!r} has only 0 and 1. Say which is good, as in {spelled!r}.")
    return text


def _check_spelling(says: Says, column: pd.Series) -> None:
    """No row need have the text, but a slip must not let every row pass."""
    cells = [cell for cell in column.dropna().unique() if cell]
    if cells and not says.among(cells).any():
        alike = difflib.get_close_matches(says.text.casefold(), map(str.casefold, cells), cutoff=0.7)
        if alike or all(map(marks_that_fit, cells)):
            raise InputError(f"In the constraint on {says.name!r}, {not_one_of(says.text, cells)}")


def _plain(title: str) -> str:
    return UNIT.sub("", title).casefold()


def _comparisons(text: str, variables: Mapping[str, Variable], titles: Sequence[str]) -> list[Comparison]:
    if isinstance(text, str) and (text in titles or _is_bare(text)):
        # Our own export numbers a constraint's column when an objective or a variable has its name.
        column = f"{text} (2)" if f"{text} (2)" in titles else text
        return [Comparison(text, (column,), ">=", (0.0,))]
    known = {*titles, *(spelling for title in (*variables, *titles) for spelling in (title.casefold(), _plain(title)))}

    def is_column(name: str) -> bool:
        return name in known or name.casefold() in known

    comparisons = parse_constraint(text, variables, [title for title in titles if title], is_column)
    for name in (name for comparison in comparisons for name in comparison.names):
        if not is_column(name):
            raise InputError(f"In the constraint {text!r}, {not_one_of(name, [*variables, *titles])}")
    return comparisons
