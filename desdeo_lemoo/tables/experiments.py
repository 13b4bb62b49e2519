"""A table of experiments that comes without a problem, so that its own columns say what the variables are."""

import os
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
import pandas as pd

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.core.errors import InputError
from desdeo_lemoo.core.formulas import Comparison, parse_constraint
from desdeo_lemoo.core.inputs import not_one_of
from desdeo_lemoo.core.space import Space
from desdeo_lemoo.core.variables import Choice, Levels, Variable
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
        """A constraint is a formula such as `CL >= 0.6`, or the name of a column that must be at least 0.

        `kind` makes the variable for a column of numbers.
        """
        Space.check_size(len(variables))
        outputs = [name for name in objectives if name not in variables]
        sheet = read_table(table, variables, outputs, text=None, decimal=decimal)
        if sheet.pending.all():
            raise InputError(f"The table has no rows with results. {sheet.summary()}")
        titles = [*outputs, *map(str, sheet.other.columns)]
        kinds = {name: _variable(sheet.frame[name], kind)[0] for name in variables}
        parsed = [part for text in constraints for part in _comparisons(text, kinds, titles)]
        for name in (c.names[0] for c in parsed if _is_bare(c.text) and c.names[0] in sheet.other):
            _refuse_verdicts(name, sheet.other[[name]].iloc[:, 0])
        if more := [name for c in parsed for name in c.names if name not in sheet.frame]:
            # Only now is it known which other columns hold results, and they may show that a row has failed.
            sheet = read_table(table, variables, [*outputs, *dict.fromkeys(more)], text=None, decimal=decimal)
        found, numbers = zip(*(_variable(sheet.frame[name], kind) for name in variables), strict=True)
        kinds = dict(zip(variables, found, strict=True))
        parsed = [part for text in constraints for part in _comparisons(text, kinds, titles)]
        return cls(sheet, Space(tuple(variables), found), np.column_stack(numbers) + 0.0, tuple(parsed))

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


def _refuse_verdicts(name: str, column: pd.Series) -> None:
    """False would count as 0, at which a constraint holds."""
    if pd.api.types.is_bool_dtype(column) or set(column.dropna()) == {0, 1}:
        raise InputError(
            f"The column {name!r} only says yes or no, but a constraint's column is a number that is negative where "
            "it is broken. Call the column 'feasible' instead: then it counts without being named."
        )


def _comparisons(text: str, variables: Mapping[str, Variable], titles: Sequence[str]) -> list[Comparison]:
    if isinstance(text, str) and (text in titles or _is_bare(text)):
        # Our own export numbers a constraint's column when an objective or a variable has its name.
        column = f"{text} (2)" if f"{text} (2)" in titles else text
        return [Comparison(text, (column,), ">=", (0.0,))]
    comparisons = parse_constraint(text, variables, [title for title in titles if title])
    known = {title.casefold().split(sign)[0].strip() for title in (*variables, *titles) for sign in "[("}
    for name in (name for comparison in comparisons for name in comparison.names):
        if name not in titles and name.casefold() not in known:
            raise InputError(f"In the constraint {text!r}, {not_one_of(name, [*variables, *titles])}")
    return comparisons
