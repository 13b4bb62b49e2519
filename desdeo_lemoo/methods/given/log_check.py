"""Check a log against the problem that is said to have made it, before anything is certified."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from decimal import Decimal

import numpy as np

from desdeo_lemoo.core.arrays import NO_ROWS, Floats, Rows
from desdeo_lemoo.core.errors import InputError
from desdeo_lemoo.evaluation.archive import Archive
from desdeo_lemoo.evaluation.evaluator import Evaluating, Evaluator
from desdeo_lemoo.evaluation.noise import SPREAD_SAMPLE, robust_spread

OTHERS, MOST_BEST = 3, 6
"""Designs that are run again: some at random, and the best until it stays the best."""
CLOSE = 5e-3
"""Of an output's spread in the log. This allows for designs that were written with few digits."""
NOISY_RUNS, DEVIATIONS = 6, 8
"""By Student's t, one run in two thousand lies that many deviations from the mean of so many others."""


def checked_best(
    evaluator: Evaluator, best: Callable[[], int], places: Sequence[str], names: Sequence[str], rng: np.random.Generator
) -> Evaluating[int]:
    """The row of the best design, once the problem's own results for it stand in the place of the log's.

    `places` says where each row of the archive came from. `names` are those of the objectives and constraints.
    """
    archive = evaluator.archive
    checked: set[int] = set()
    rows = archive.rows[archive.succeeded(archive.rows) & ~archive.outside(archive.rows)]
    logged = _results(archive, np.flatnonzero(archive.succeeded(archive.rows)))
    allowed = CLOSE * robust_spread(logged) + [_rounding(column) for column in logged[:SPREAD_SAMPLE].T]
    others = rng.permutation(rows)[: min(OTHERS, evaluator.remaining // 20)].tolist()
    while len(checked) < OTHERS + MOST_BEST and evaluator.remaining > 0:
        if (row := next((row for row in (best(), *others) if row not in checked), None)) is None or row not in rows:
            break
        checked.add(row)
        if fault := (yield from _disagreement(evaluator, row, allowed, names)):
            raise InputError(
                f"The results disagree with the problem, so they cannot be certified. For {places[row]}, {fault}. "
                "Check the columns, their units and signs, or leave the problem out."
            )
    return best()


def _disagreement(evaluator: Evaluator, row: int, allowed: Floats, names: Sequence[str]) -> Evaluating[str | None]:
    archive, size = evaluator.archive, len(evaluator.archive)
    (logged,), runs = _results(archive, [row]), np.empty((0, len(names)))
    fresh = NO_ROWS
    for count in (1, 1, NOISY_RUNS - 2):
        fresh = np.append(fresh, (yield from evaluator.repeat(row, count)))
        if len(runs := _results(archive, fresh[archive.succeeded(fresh)])) == 0:
            if len(fresh) > 1 or evaluator.remaining <= 0:
                return f"the problem fails with: {archive.failures[size].rstrip('.')}"
            continue
        if len(fresh) == 1 and (np.abs(runs[0] - logged) <= allowed).all():
            if not archive.noisy or len(archive.replicates(row)) == 2:  # what differs is rounding, and not noise
                (own,) = archive.truncate(size)
                archive.replace(row, replace(own, outputs=own.outputs or archive.outputs.get(row, {})))
            return None
        if len(runs) > 1 and (np.ptp(runs, axis=0) <= allowed / 100).all():
            break
    deviation = runs.std(axis=0, ddof=1) if len(runs) > 1 else 0
    for i in np.flatnonzero(np.abs(runs.mean(axis=0) - logged) > allowed + DEVIATIONS * deviation):
        return f"{names[i]} is given as {logged[i]:.6g}, but the problem gives {runs.mean(axis=0)[i]:.6g}"
    return None


def _results(archive: Archive, rows: Rows | list[int]) -> Floats:
    return np.hstack([archive.objectives[rows], archive.constraints[rows]])


def _rounding(column: Floats) -> float:
    """Half of the last digit that the column is written with, if it is fine beside the column's range."""
    last = min(int(Decimal(repr(value)).normalize().as_tuple().exponent) for value in column.tolist())
    return min(0.5 * 10.0**last, np.ptp(column) / 20) + 1e-9 * np.abs(column).min()
