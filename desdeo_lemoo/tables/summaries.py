"""Tell summary rows from designs by their numbers.

A centre point or a repeated best design can have a summary's numbers, so a row that could be a design is skipped
only if its label sets it apart too, or if the match is too close for chance. Each decision gives the user a note.
"""

import re
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.core.errors import InputError

_STATISTICS: tuple[tuple[str, Callable[[Floats], Any]], ...] = (
    ("mean", np.mean),
    ("sum", np.sum),
    ("minimum", np.min),
    ("maximum", np.max),
    ("median", np.median),
    ("deviation", lambda values: np.std(values, ddof=min(1, len(values) - 1))),
    ("deviation", np.std),
    ("count", len),
)
# Words never find a summary on their own. They catch one whose numbers are out of date, and spare a centre point.
_NEVER_A_DESIGN = re.compile(r"((grand |sub)?totals?|sum|average|avg|mean|median|st\.? ?dev|count)[.:]?", re.I)
_SELDOM_A_DESIGN = re.compile(r"(min(imum)?|max(imum)?|std|best|worst)[.:]?", re.I)
_CENTRE = re.compile(r"[cz]ent(er|re|r)|\bmid|\bcp?\d*\b", re.I)
_ZEROS = str.maketrans("123456789", "0" * 9)
# All tuned.
_LAST_ROWS = 8  # where a summary without a label is looked for
_MAX_CANDIDATES = 200
_CHANCE_WITH_NEW_NAME = 0.05
_CHANCE_WITHOUT_LABEL = 1e-4


def find_summaries(
    values: Floats, inputs: int, incomplete: np.ndarray, labels: list[np.ndarray], choices: list[np.ndarray],
    lines: np.ndarray,
) -> tuple[np.ndarray, list[str]]:  # fmt: skip
    """The mask of summary rows, and the notes.

    `values` has the numeric inputs and then the outputs. An `incomplete` row lacks an input. `labels` are the texts
    of the columns that may name a row, and `choices` those of the text inputs.
    """
    count = len(values)
    odd, new, worded = np.zeros((3, count), dtype=bool)
    for column in labels:
        forms, distinct = _forms(column)
        sizes = np.bincount(forms)
        odd |= (sizes.max() >= count / 2) & (forms != forms[0]) & (sizes[forms] < count / 2)
        new |= sizes[forms] == 1
        known = [bool(_NEVER_A_DESIGN.fullmatch(form) or _SELDOM_A_DESIGN.fullmatch(form)) for form in distinct]
        worded |= np.array(known)[forms]
    for column in choices:
        new |= ~pd.Series(column, dtype=object).duplicated(keep=False).to_numpy()
    has_result = ~np.isnan(values[:, inputs:]).all(axis=1)
    suspect = (incomplete | odd | new | (np.arange(count) >= count - _LAST_ROWS)) & has_result
    summary, notes = np.zeros(count, dtype=bool), []
    for row in sorted({*np.flatnonzero(suspect)[-_MAX_CANDIDATES:], *np.flatnonzero(worded)[:_MAX_CANDIDATES]}):
        names = [column[row] for column in labels]
        groups = _groups_above(values, summary, row)
        certain = incomplete[row] or worded[row]
        matches = ((_statistic(values[row], group, certain), group) for group in groups)
        statistic, group = next((match for match in matches if match[0]), (None, values))
        if statistic is None:
            if word := next(filter(_NEVER_A_DESIGN.fullmatch, names), None):
                raise InputError(f"line {lines[row]} is a summary ({word!r}), but not of the rows above it. Remove it.")
            if word := next(filter(_SELDOM_A_DESIGN.fullmatch, names), None):
                notes.append(f"Line {lines[row]} is labelled {word!r}, and was read as a design.")
            continue
        repeat = np.isclose(group, values[row], rtol=1e-9, atol=0).all(axis=1).any()
        chance = 1.0 if repeat else _chance(values[row], group)
        if certain or (
            not any(map(_CENTRE.search, names))
            and (
                odd[row]
                or (new[row] and chance < _CHANCE_WITH_NEW_NAME)
                or (len(group) > 3 and chance < _CHANCE_WITHOUT_LABEL and not _is_centre(values[row, :inputs], group))
            )
        ):
            summary[row] = True
            notes.append(f"Line {lines[row]} was skipped, as it holds the {statistic} of the rows above it.")
        elif len(group) > 2 and not repeat:
            notes.append(f"Line {lines[row]} was read as a design, though it equals the {statistic} of those above it.")
    return summary, notes


def _forms(labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A code for each label's form, which `run 7` and `run 12`, or `A` and `B`, share; and the distinct forms."""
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


def _statistic(row: Floats, above: Floats, mixed: bool) -> str | None:
    """The statistic that every number of the row is. With `mixed`, each column may have its own."""
    fitting = list(_STATISTICS)
    for value, column in zip(row, above.T, strict=True):
        if np.isnan(value):
            continue
        column = column[~np.isnan(column)]
        if len(column) < (1 if mixed else 2):
            return None
        tried = _STATISTICS if mixed else fitting
        fits = [(name, of) for name, of in tried if abs(of(column) - value) <= _slack(value, name, len(column))]
        if not fits:
            return None
        fitting = [statistic for statistic in fitting if statistic in fits]
    return fitting[0][0] if fitting else "statistics"


def _last_place(value: float) -> float:
    """The unit of the last digit shown. Zeros before the point count as shown up to the third digit."""
    digits, exponent = np.format_float_scientific(abs(value), trim="-").split("e")
    return 10.0 ** min(int(exponent) + 1 - len(digits.replace(".", "")), max(0, int(exponent) - 2))


def _slack(value: float, statistic: str, count: int) -> float:
    """The rounding of the summary and, for fractions, of the rows that it was computed from."""
    half = _last_place(value) / 2
    rows = 0 if value == round(value) else {"sum": count**0.5, "minimum": 0, "maximum": 0}.get(statistic, 1)
    return half * (1 + rows) + 1e-12 * abs(value)


def _chance(row: Floats, above: Floats) -> float:
    """Roughly how likely a design is to match so closely. A value that is a level of the plan proves nothing."""
    chance = 1.0
    for value, column in zip(row, above.T, strict=True):
        if not np.isnan(value) and (equal := np.sum(column == value)) < 2:
            spread = np.nanmax(column) - np.nanmin(column)
            chance *= max(equal / len(column), _last_place(value) / max(spread, _last_place(value)))
    return chance


def _is_centre(design: Floats, above: Floats) -> bool:
    """Whether each input is midway between its extremes or at a level of the plan."""
    return all(
        abs((np.nanmin(column) + np.nanmax(column)) / 2 - value) <= _last_place(value) or np.sum(column == value) > 1
        for value, column in zip(design, above.T, strict=False)
    )
