"""Measure randomness from the replicates of designs."""

from collections.abc import Sequence

import numpy as np

from desdeo_lemoo.core.arrays import Floats

NEGLIGIBLE = 1e-4
"""Of an output's spread. Below this, runs differ only as a parallel sum or a rounded file makes them."""
SPREAD_SAMPLE = 50
"""The first results set an output's spread: later ones crowd around the best design."""


def pooled_deviation(groups: Sequence[Floats], columns: int) -> Floats:
    """Each column's standard deviation within groups of results, each group being the runs of one design."""
    groups = [group - group[0] for group in groups if len(group) > 1]
    squares = sum((((group - group.mean(axis=0)) ** 2).sum(axis=0) for group in groups), np.zeros(columns))
    return np.sqrt(squares / max(sum(len(group) - 1 for group in groups), 1))


def matters(deviation: Floats, results: Floats) -> bool:
    first = results[np.isfinite(results).all(axis=1)][:SPREAD_SAMPLE]
    return bool((deviation > NEGLIGIBLE * robust_spread(first)).any())


def robust_spread(results: Floats) -> Floats:
    """From each column's least to its median. Equal values count once, so that a common penalty does not set it."""
    return np.array([values[len(values) // 2] - values[0] for values in map(np.unique, results.T)])
