"""A table of experiments that comes without a problem, so that its own columns say what the variables are."""

import difflib
import os
import re
import unicodedata
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import filterfalse
from typing import TypeAlias

import numpy as np
import pandas as pd

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.core.errors import InputError
from desdeo_lemoo.core.formulas import Comparison, Says
from desdeo_lemoo.core.inputs import as_truth, not_one_of
from desdeo_lemoo.core.outputs import Outputs
from desdeo_lemoo.core.parsing import is_formula, parse_constraint, parse_objective
from desdeo_lemoo.core.simulation import checked_objectives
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
    outputs: Outputs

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
        """An objective is a column, or else a formula of columns.

        A constraint is a formula such as `CL >= 0.6`, or the name of a column that must be true or at least 0.
        `kind` makes the variable for a column of numbers.
        """
        Space.check_size(len(variables))
        doubtful = [text for text in objectives if is_formula(text, variables)]
        outputs = [name for name in objectives if name not in (*variables, *doubtful)]
        # The header says which of these are columns. Any result that is found helps to tell designs from other rows.
        words = (word.strip("`") for text in doubtful for word in (text, *re.findall(r"`[^`]+`|[^\W\d]\w*", text)))
        guesses = [word for word in dict.fromkeys(words) if word not in (*variables, *outputs)]
        sheet = read_table(table, variables, [*outputs, *guesses], text=None, optional=guesses, decimal=decimal)
        if sheet.pending.all():
            raise InputError(f"The table has no rows with results. {sheet.summary()}")
        layout = sheet.layout
        outputs += [text for text in doubtful if text in layout.names]
        others = (
            str(t) for t, name in zip(layout.titles, layout.names, strict=True) if name not in (*variables, *outputs)
        )
        titles = [*outputs, *filter(None, others)]
        constraints = [_spelled_out(text, sheet.other) for text in constraints]

        def described(sheet: Sheet) -> tuple[Outputs, Floats]:
            units = sheet.layout.units
            found, numbers = zip(*(_variable(sheet.frame[name], kind) for name in variables), strict=True)
            kinds = {name: replace(v, unit=units.pop(name, None)) for name, v in zip(variables, found, strict=True)}
            formulas = {text: _formula(text, kinds, titles) for text in doubtful if text not in outputs}
            parsed = tuple(part for text in constraints for part in _comparisons(text, kinds, titles))
            space, names = Space(tuple(kinds), tuple(kinds.values())), checked_objectives(list(objectives), kinds)
            return Outputs(space, names, parsed, formulas, units), np.column_stack(numbers) + 0.0

        stated, designs = described(sheet)
        if list(stated.needed) != list(sheet.frame.columns[len(variables) :]):
            # Only now is it known which other columns hold results, and they may show that a row has failed.
            # In a finished table, an empty cell of text is no missing result.
            texts = stated.text
            sheet = read_table(
                table, variables, stated.needed, text=None, text_outputs=texts, optional=texts, decimal=decimal
            )
            stated, designs = described(sheet)
        for says in (key for key in stated.modelled if isinstance(key, Says)):
            _check_spelling(says, sheet.frame[says.name])
        return cls(sheet, stated.space, designs, stated)

    @property
    def values(self) -> dict[str, np.ndarray]:
        """Each row's variables and outputs by name, as constraints take them."""
        outputs = {name: column.to_numpy() for name, column in self.results.items()}
        return dict(zip(self.space.names, self.designs.T, strict=True)) | outputs

    @property
    def results(self) -> pd.DataFrame:
        """The output columns and any standard errors, with NaN all along a row that failed."""
        results = self.sheet.frame.iloc[:, len(self.space.names) :].copy()
        for title, cells in self.sheet.errors(list(results)).items():
            if title not in results:
                results[title] = errors = pd.to_numeric(cells, errors="coerce")
                wrong = cells.notna() & (cells != "") & ~(errors >= 0) & ~self.sheet.failed & ~self.sheet.pending
                for line, cell in zip(self.sheet.lines[wrong], cells[wrong], strict=True):
                    raise InputError(f"Line {line} has {cell!r} for {title!r}, which must be a number from 0 up.")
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
    comparisons = parse_constraint(text, variables, titles, _column_test(variables, titles))
    return [_of_columns(comparison, f"constraint {text!r}", variables, titles) for comparison in comparisons]


def _formula(text: str, variables: Mapping[str, Variable], titles: Sequence[str]) -> Comparison:
    return _of_columns(parse_objective(text, variables, titles), f"objective {text!r}", variables, titles)


def _column_test(variables: Collection[str], titles: Sequence[str]) -> Callable[[str], bool]:
    known = {*titles, *(spelling for title in (*variables, *titles) for spelling in (title.casefold(), _plain(title)))}
    return lambda name: name in known or name.casefold() in known


def _of_columns(formula: Comparison, what: str, variables: Collection[str], titles: Sequence[str]) -> Comparison:
    for name in filterfalse(_column_test(variables, titles), formula.names):
        raise InputError(f"In the {what}, {not_one_of(name, [*variables, *titles])}")
    return formula
