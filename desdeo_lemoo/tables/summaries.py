"""Find the rows that could be summaries of the rows above them."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from desdeo_lemoo.core.arrays import Floats, Mask
from desdeo_lemoo.tables.column import Column

_NAME = re.compile(
    r"((grand |sub)?totals?|sum|average|avg|mean|median|st\.? ?dev|std|count|m(in|ax)(imum)?)[.:]?", re.I
)
_HINT = re.compile(rf"{_NAME.pattern}|(best|worst)[.:]?", re.I)  # a label in any column
_STATISTICS: tuple[Callable[[Floats], Any], ...] = (
    np.min, np.max, np.mean, np.sum, np.median, np.std, partial(np.std, ddof=1), len,
)  # fmt: skip
_WORDS = ("minimum", "maximum", "mean", "sum", "median", "standard deviation", "standard deviation", "count")
_LEAST_ABOVE = 4  # of an unlabelled row; among fewer, 3 would be the sum of 1 and 2
_SELDOM = 2e-3  # the chance that a row of random numbers fits
_MOST_TRIED = 200  # labelled rows, from the end, as each takes a pass over the table


def possible_summaries(
    rows: Mask,
    leading: dict[Column, str],
    numeric: list[Column],
    choices: list[Column],
    results: list[Column],
    remarks: list[Column],
    listed: bool,
) -> tuple[Mask, Mask, Mask]:
    """The masks of rows that hold statistics, that may do so by chance, and that are named as summaries.

    The columns that are no inputs or results are `leading`, with their titles, or come later as `remarks`.
    A choice that a problem has `listed` is no summary's label, even if it is called "max".
    """
    labelled, named, own_choice, own_word, numbered, fitting, alike = np.zeros((7, len(rows)), dtype=bool)
    for column in (*leading, *numeric, *choices, *remarks):
        is_choice, alone, labels = column in choices, column.alone(rows), column.labels(rows)
        hinted = column.says(_HINT.fullmatch, alone if is_choice else alone | labels)
        labelled |= hinted
        own_word |= alone
        own_choice |= is_choice & ((alone & (not listed)) | ~column.filled)
        if not (is_choice and listed):
            named |= column.says(_NAME.fullmatch, hinted)
            labelled |= labels & (alone if is_choice else column not in remarks)
        if leading.get(column):  # the index that pandas writes has no title, and counts a summary too
            numbered |= np.diff(column.numbers, prepend=np.nan) == 1
    values = np.array([column.numbers[rows] for column in (*numeric, *results)]).T
    has_choice = ~own_choice & bool(choices)
    masks = labelled[rows], (numbered & ~own_word)[rows], has_choice[rows]
    fitting[rows], alike[rows] = _hold_statistics(values, len(numeric), *masks)
    return fitting & np.any([column.is_number for column in results], axis=0), alike, named


def what_it_holds(row: int, designs: Mask, columns: list[Column]) -> str:
    """The one statistic that all numbers of a summary row are, if there is one."""
    values = np.array([column.numbers for column in columns]).T
    fits = _fits(values[row], values[:row][designs[:row]]).all(axis=0)
    return f"the {_WORDS[fits.argmax()]}" if fits.any() else "a summary"


def _hold_statistics(values: Floats, inputs: int, labelled: Mask, numbered: Mask, has_choice: Mask) -> Mask:
    """The rows whose numbers are statistics of the rows above, among those that are `labelled` or end the table.

    At the end, a row is a design if it is `numbered` as one, and harmless if it just repeats one. If it `has_choice`
    of a real design it can only be a minimum or maximum, as text has no other statistic. A second mask has the rows
    at the end that may fit by chance. The first columns are the `inputs`.
    """
    found, alike = masks = np.zeros((2, len(values)), dtype=bool)
    for row in np.flatnonzero(labelled)[-_MOST_TRIED:]:
        above = np.flatnonzero(~found[:row])
        since_subtotal = np.split(above, np.flatnonzero(np.diff(above) > 1) + 1)[-1]
        found[row] = any(_fits(values[row], values[rows]).any(axis=1).all() for rows in (above, since_subtotal))
    rest = np.flatnonzero(~found)
    for start in range(max(_LEAST_ABOVE, len(rest) - len(_STATISTICS)), len(rest)):
        above, foot = values[rest[:start]], rest[start:][::-1]
        if all(_fits(values[row], above)[:, : 2 if has_choice[row] else None].all(axis=0).any() for row in foot):
            doubtful = [row for row in foot if not (numbered[row] or (above == values[row]).all(axis=1).any())]
            if not all(_may_be_chance(values[row], above, inputs) for row in foot):
                found[doubtful] = True
                break
            alike[doubtful] = True
    return masks


def _may_be_chance(row: Floats, above: Floats, inputs: int) -> bool:
    """Whether a row that fits is what an experiment would often give: in coarse numbers, or as a centre run.

    Digits that no measurement has were computed. And an exact minimum, maximum, mean or sum could win as a design.
    """
    if np.isnan(row).any():
        return False
    places = np.array([_last_place(value) for value in row])
    finest = [min(map(_last_place, np.unique(column[-_MOST_TRIED:]))) for column in np.nan_to_num(above.T[inputs:])]
    low, high = np.nanmin(above, axis=0), np.nanmax(above, axis=0)
    exact = (low, high, np.nanmean(above, axis=0), np.nansum(above, axis=0))
    if (places[inputs:] < finest).any() or any(np.allclose(row, each, 1e-9, 0) for each in exact):
        return False
    is_plan = inputs > 0 and all(2 * len(np.unique(column)) <= len(above) for column in above.T[:inputs])
    is_centre = is_plan and np.allclose(row[:inputs], (low + high)[:inputs] / 2, 1e-9, 0)
    return is_centre or bool(np.prod(places / np.maximum(high - low, places)) > _SELDOM)


def _last_place(value: float) -> float:
    """Zeros before the point count as shown up to the third digit."""
    digits, exponent = np.format_float_scientific(abs(value), trim="-").split("e")
    return 10.0 ** min(int(exponent) + 1 - len(digits.replace(".", "")), max(0, int(exponent) - 2))


def _fits(row: Floats, above: Floats) -> Mask:
    """For each number of the row, which statistics of its column it equals. It ends at one that equals none."""
    fits = []
    for value, column in zip(row, above.T, strict=True):
        if not np.isnan(value):
            column = column[~np.isnan(column)]
            fits.append([len(column) > 1 and _equals(value, statistic, column) for statistic in _STATISTICS])
            if not any(fits[-1]):
                break
    return np.array(fits or [[False]])


def _equals(value: float, statistic: Callable[[Floats], Any], column: Floats) -> bool:
    """Allowing for the rounding of the value and, if it is a fraction, of the rows that it was computed from."""
    rows = 0 if value == round(value) else {np.sum: len(column) ** 0.5, np.min: 0, np.max: 0}.get(statistic, 1)
    return bool(abs(statistic(column) - value) <= _last_place(value) / 2 * (1 + rows) + 1e-12 * abs(value))
