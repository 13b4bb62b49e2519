"""Find a subgroup of a table's rows, most of which are good: a range or a set of values for a few variables."""

import numpy as np

from desdeo_lemoo.core.arrays import Floats, Mask, Rows

# All tuned.
POOR_ROW_COST = 4.0
"""A good row is worth 1, so a value joins the subgroup where over 80% of its rows are good."""
CONDITION_COST = 1.25
"""In poor rows. A condition that keeps out only one of them is taken for chance."""
STAGES = 8
MOST_CONDITIONS = 6
MOST_MOVES = 20

Subgroup = dict[int, Mask]
"""For each variable that has a condition, which of its bins are in."""


def best_subgroup(bins: Rows, sizes: Rows, ordered: Mask, good: Mask, anchor: Rows | None = None) -> Subgroup:
    """`bins` has a row per design, with each variable's bin out of its `sizes`. The subgroup holds the `anchor`'s.

    A subgroup's worth is a sum over its rows, so the best condition on one variable is found exactly. Poor rows cost
    little at first and more at each stage, since good ones are too rare for a single condition to pay.
    """
    subgroup: Subgroup = {}
    if good.all() or not good.any():
        return subgroup
    for cost in np.geomspace(min(good.sum() / (~good).sum(), POOR_ROW_COST), POOR_ROW_COST, STAGES):
        worth = np.where(good, 1.0, -cost)
        for _ in range(MOST_MOVES):
            if (better := _best_move(subgroup, bins, sizes, ordered, worth, anchor)) is None:
                break
            subgroup = better
    return subgroup


def _best_move(
    subgroup: Subgroup, bins: Rows, sizes: Rows, ordered: Mask, worth: Floats, anchor: Rows | None
) -> Subgroup | None:
    """The subgroup with one condition added, changed or dropped; None if that gains nothing."""
    outside = {j: ~allowed[bins[:, j]] for j, allowed in subgroup.items()}
    misses = sum(outside.values(), np.zeros(len(bins), dtype=int))
    inside, price = np.flatnonzero(misses == 0), -CONDITION_COST * worth.min()
    best, best_gain = None, 1e-9
    for j in range(len(sizes)) if len(subgroup) < MOST_CONDITIONS else subgroup:
        rows = np.flatnonzero(misses == outside[j]) if j in subgroup else inside
        sums = np.bincount(bins[rows, j], worth[rows], sizes[j])
        allowed = (_best_range if ordered[j] else _best_set)(sums, None if anchor is None else anchor[j])
        now = sums[subgroup[j]].sum() - price if j in subgroup else sums.sum()
        for option, value in ((None, sums.sum()), (allowed, sums[allowed].sum() - price)):
            if value - now > best_gain:
                best, best_gain = {k: kept for k, kept in subgroup.items() if k != j}, value - now
                best |= {} if option is None else {j: option}
    return best


def _best_set(sums: Floats, needed: int | None) -> Mask:
    return (sums > 0) | (np.arange(len(sums)) == (sums.argmax() if needed is None else needed))


def _best_range(sums: Floats, needed: int | None) -> Mask:
    """The narrowest of those with the greatest sum."""
    totals, places = np.append(0, np.cumsum(sums)), np.arange(len(sums))
    first, last = places[:, None], places[None]
    valid = first <= last if needed is None else (first <= needed) & (needed <= last)
    scores = np.where(valid, totals[last + 1] - totals[first] - 1e-7 * (last - first), -np.inf)
    start, end = np.unravel_index(scores.argmax(), scores.shape)
    return (start <= places) & (places <= end)
