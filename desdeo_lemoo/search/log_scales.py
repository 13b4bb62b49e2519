"""Find out whether plain bounds that span many decades call for a log scale.

A lower bound such as 1e-9 may mean that the low decades matter, or only that the variable must not be zero. A log
scale is needed for the first, and would waste most evaluations on the second.
"""

from dataclasses import replace

import numpy as np

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.core.space import Space
from desdeo_lemoo.core.variables import Real
from desdeo_lemoo.evaluation.evaluator import Evaluating, Evaluator

WIDE = 1e4
"""Positive bounds in this ratio or more are looked into."""
LOW = 1e-3
"""Below this share of its upper bound, a linear scale hardly ever tries a variable."""
MATTERS = 0.1  # tuned
"""Down there an output must change by this share of its range, or of its change higher up. A square root has 0.05."""
LEAST_BUDGET = 12


def with_fitting_scales(evaluator: Evaluator, ranges: Floats | None, rng: np.random.Generator) -> Evaluating[Space]:
    """The archive's space, judged from four designs that differ only in the wide variables."""
    archive, space = evaluator.archive, evaluator.archive.space
    wide = ~space.discrete & (space.lower > 0) & (space.upper >= WIDE * space.lower)
    if not wide.any() or evaluator.remaining < LEAST_BUDGET:
        return space
    others = space.decode(rng.random(space.dimension))
    low = LOW * space.upper
    probes = np.where(wide, [space.lower, np.sqrt(np.abs(space.lower * low)), low, space.upper / 2], others)
    requests = evaluator.submit(probes)
    rows = yield from evaluator.wait(requests, lambda: evaluator.submit(space.decode(rng.random((1, space.dimension)))))
    if len(rows) < len(probes):
        return space
    outputs = np.hstack([archive.objectives[rows], archive.constraints[rows]])
    below, above = np.ptp(outputs[:-1], axis=0), np.ptp(outputs[-2:], axis=0)
    if ranges is not None:
        above[: len(ranges)] = np.fmin(above[: len(ranges)], ranges)
    works_only_low = archive.succeeded(rows[:-1]).any() and not archive.succeeded(rows[-1])
    log = bool(works_only_low or (below > MATTERS * above).any())
    variables = [
        Real(v.lower, v.upper, log=log, unit=v.unit) if w else v for v, w in zip(space.variables, wide, strict=True)
    ]
    return replace(space, variables=tuple(variables))
