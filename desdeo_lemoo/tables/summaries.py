"""Tell summary rows from designs by their numbers.

A centre point or a repeated best design can have a summary's numbers, so a row that could be a design is skipped
only if its label sets it apart too, or if the match is too close for chance. Each decision gives the user a note.
"""

import re

import numpy as np
import pandas as pd

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.core.errors import InputError
from desdeo_lemoo.tables.statistics import chance_of_match, is_centre, statistic_of

# Words never find a summary on their own. They catch one whose numbers are out of date, and spare a centre point.
_NEVER_A_DESIGN = re.compile(r"((grand |sub)?totals?|sum|average|avg|mean|median|st\.? ?dev|count)[.:]?", re.I)
_SELDOM_A_DESIGN = re.compile(r"(min(imum)?|max(imum)?|std|best|worst)[.:]?", re.I)
_CENTRE = re.compile(r"[cz]ent(er|re|r)|\bmid|\bcp?\d*\b", re.I)
_ZEROS = str.maketrans("123456789", "0" * 9)
# All tuned.
_LAST_ROWS = 8  # where a summary without a telling label is looked for
_MAX_CANDIDATES = 200
_CHANCE_WORTH_A_NOTE = 0.02
_CHANCE_WITH_RARE_LABEL = 0.02  # a label that stands alone where others repeat
_CHANCE_WITH_OWN_NAME = 1e-3  # where most rows have a name of their own
_CHANCE_WITHOUT_LABEL = 1e-4


class Summaries:
    """`values` has the numeric inputs and then the outputs, and an `incomplete` row lacks an input.

    `labels` are the texts of the columns that may name a row, and `choices` those of the text inputs.
    """

    def __init__(
        self, values: Floats, inputs: int, incomplete: np.ndarray, labels: list[np.ndarray], choices: list[np.ndarray]
    ) -> None:
        self.values, self.inputs, self.incomplete, self.labels = values, inputs, incomplete, labels
        count = len(values)
        self.worded = np.zeros(count, dtype=bool)
        self.odd_forms = []  # for each column of labels: a code where the form differs from the usual, else 0
        self.allowed_chance = np.where(np.arange(count) >= max(4, count - _LAST_ROWS), _CHANCE_WITHOUT_LABEL, 0)
        for column in labels:
            forms, distinct = _forms(column)
            usual = np.sum(forms == 0)
            self._allow_for(forms)
            self.odd_forms.append(forms * (usual >= max(2, count / 3)))
            if usual < 2 or not distinct[0].isalpha():  # not a column of categories, such as mean, max and sum
                known = [_NEVER_A_DESIGN.fullmatch(form) or _SELDOM_A_DESIGN.fullmatch(form) for form in distinct]
                self.worded |= np.array(known, dtype=bool)[forms]
        if choices:  # a row with a choice that another row has too is a design
            self._allow_for(*(pd.factorize(column)[0] for column in choices))

    def find(self, lines: np.ndarray) -> tuple[np.ndarray, list[str]]:
        """The mask of summary rows, and the notes."""
        summary, notes = self._find(self.odd_forms, lines)
        # A label that a design has too, such as a second operator's name, sets nothing apart.
        telling = [np.where(np.isin(forms, forms[~summary]), 0, forms) for forms in self.odd_forms if summary.any()]
        return self._find(telling, lines) if telling else (summary, notes)

    def _allow_for(self, *columns: np.ndarray) -> None:
        """A last row whose code stands alone in each column needs a less close match."""
        alone = np.all([np.bincount(codes)[codes] == 1 for codes in columns], axis=0)
        allowed = alone * (_CHANCE_WITH_RARE_LABEL if alone.mean() <= 0.5 else _CHANCE_WITH_OWN_NAME)
        self.allowed_chance[-_LAST_ROWS:] = np.maximum(self.allowed_chance, allowed)[-_LAST_ROWS:]

    def _find(self, odd_forms: list[np.ndarray], lines: np.ndarray) -> tuple[np.ndarray, list[str]]:
        summary, notes = np.zeros(len(lines), dtype=bool), []
        odd = np.any([summary, *odd_forms], axis=0)
        suspects = np.flatnonzero(self.incomplete | odd | (self.allowed_chance > 0))[-_MAX_CANDIDATES:]
        for row in sorted({*suspects, *np.flatnonzero(self.worded)[:_MAX_CANDIDATES]}):
            statistic, above = self._match(row, summary, odd[row])
            if statistic is None:
                notes += self._check_wording(row, lines[row])
            elif self._is_summary(row, statistic, above, odd[row]):
                summary[row] = True
                notes.append(f"Line {lines[row]} was skipped, as it holds the {statistic} of the rows above it.")
            elif odd[row] or (len(above) > 3 and chance_of_match(self.values[row], above) < _CHANCE_WORTH_A_NOTE):
                notes.append(f"Line {lines[row]} equals the {statistic} of the rows above, and was read as a design.")
        return summary, notes

    def _match(self, row: int, summary: np.ndarray, odd: bool) -> tuple[str | None, Floats]:
        """The statistic that the row holds, if any, and the rows that it is taken over."""
        if not np.isnan(self.values[row, self.inputs :]).all():
            mixed = self.worded[row] or (odd and self.incomplete[row])
            for above in _groups_above(self.values, summary, row):
                if statistic := statistic_of(self.values[row], above, mixed):
                    return statistic, above
        return None, self.values[:0]

    def _is_summary(self, row: int, statistic: str, above: Floats, odd: bool) -> bool:
        if self.incomplete[row] or self.worded[row]:
            return True
        if any(_CENTRE.search(column[row]) for column in self.labels):
            return False
        if self._repeats(row, above):
            return odd and statistic == "mean" and np.ptp(above, axis=0).any()
        if odd:
            return True
        if self.allowed_chance[row] < _CHANCE_WITH_RARE_LABEL and is_centre(self.values[row, : self.inputs], above):
            return False
        return chance_of_match(self.values[row], above) < self.allowed_chance[row]

    def _repeats(self, row: int, above: Floats) -> bool:
        return bool(np.isclose(above, self.values[row], rtol=1e-9, atol=0).all(axis=1).any())

    def _check_wording(self, row: int, line: int) -> list[str]:
        """For a row whose numbers are no summary."""
        labels = [column[row] for column in self.labels if self.worded[row]]
        for label in filter(_NEVER_A_DESIGN.fullmatch, labels):
            raise InputError(f"line {line} is a summary ({label!r}), but not of the rows above it. Remove it.")
        seldom = filter(_SELDOM_A_DESIGN.fullmatch, labels)
        return [f"Line {line} is labelled {label!r}, and was read as a design." for label in seldom]


def _forms(labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each label's code, from 0, and the distinct forms. `run 7` and `run 12` have one form, and so do `A` and `B`."""
    codes, zeroed = pd.factorize(np.array([label.translate(_ZEROS) for label in labels], dtype=object))
    forms = [re.sub(r"\b[A-Za-z](?![^\W\d])", "a", re.sub("0+", "0", label)) for label in zeroed]
    merged, distinct = pd.factorize(np.array(forms, dtype=object))
    return merged[codes], distinct


def _groups_above(values: Floats, summary: np.ndarray, row: int) -> list[Floats]:
    """All the designs above a row and, for a subtotal, those since the last summaries."""
    if not summary[:row].any():
        return [values[:row]]
    designs = np.flatnonzero(~summary[:row])
    return [values[designs], values[np.split(designs, np.flatnonzero(np.diff(designs) > 1) + 1)[-1]]]
