"""Measure randomness from the replicates of designs."""

from collections.abc import Sequence

import numpy as np

from desdeo_lemoo.core.arrays import Floats, robust_spread

NEGLIGIBLE = 1e-4
"""Of an output's spread. Below this, runs differ only as a parallel sum or a rounded file makes them."""
SPREAD_SAMPLE = 50
"""The first results set an output's spread: later ones crowd around the best design."""
LOWER_QUARTILE = 0.4506
"""Of the distance between two draws of a standard normal, as in Rousseeuw and Croux's Qn."""
LEAST_PAIRS, MOST_COMPARED = 3, 20


def pooled_deviation(groups: Sequence[Floats], columns: int) -> Floats:
    """Each column's standard deviation within groups of results, each group being the runs of one design."""
    groups = [group - group[0] for group in groups if len(group) > 1]
    squares = sum((((group - group.mean(axis=0)) ** 2).sum(axis=0) for group in groups), np.zeros(columns))
    return np.sqrt(squares / max(sum(len(group) - 1 for group in groups), 1))


def usual_deviation(groups: Sequence[Floats], columns: int) -> Floats:
    """The same by the smaller differences between runs, so that one run that went wrong does not count.

    It is 0 while there are too few to tell such a run from noise.
    """
    pairs = [run - group[:i][-MOST_COMPARED:] for group in groups for i, run in enumerate(group)]
    differences = np.abs(np.vstack([np.empty((0, columns)), *pairs]))
    if len(differences) < LEAST_PAIRS:
        return np.zeros(columns)
    return np.quantile(differences, 0.25, axis=0) / LOWER_QUARTILE


def matters(deviation: Floats, results: Floats) -> bool:
    first = results[np.isfinite(results).all(axis=1)][:SPREAD_SAMPLE]
    return bool((deviation > NEGLIGIBLE * robust_spread(first)).any())
