"""Problems with a reference point and, where it is known, the best achievement value."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.core.problem import Model
from desdeo_lemoo.problems import example

TARGET_GAP = 1e-3
"""A run is solved when a feasible design is this near the best achievement value: 0.1% of the ranges."""
SMALLEST_GAP = 1e-5
"""The best values are known to about this, so smaller gaps count as equal."""
NOISE = 2e-4
"""The most that numerical noise adds to an objective, as a share of its range."""


@dataclass(frozen=True, eq=False)
class Case:
    """`problem` is any that the methods take, with its ideal and nadir. Without `best`, the best run sets it."""

    name: str
    problem: Any
    reference: Sequence[float]
    best: float | None = None


@dataclass(frozen=True, eq=False)
class _Noisy:
    """A simulation's numerical noise, which is the same for the same design."""

    model: Model
    span: Floats

    def __call__(self, x: Floats) -> tuple[Any, Any]:
        objectives, constraints = self.model(x)
        phase = 1e8 * (x * np.log(np.arange(2, x.shape[1] + 2))).sum(axis=1, keepdims=True)
        return objectives + NOISE * self.span * np.sin(phase * np.arange(1, len(self.span) + 1)) ** 2, constraints


def _noisy(case: Case) -> Case:
    problem = case.problem
    noisy = _Noisy(problem.model, np.abs(np.subtract(problem.nadir, problem.ideal)))
    return replace(case, name=f"{case.name}-noisy", problem=problem.changed(model=noisy))


def _case(name: str, reference: Sequence[float], best: float, problem: str = "") -> Case:
    return Case(name, example(problem or name), reference, best)


# On the front (t**2, 1 - t), both objectives miss the point (0.2, 0.4) equally where t**2 + t = 0.8.
_AWKWARD_BEST = 0.6 - (np.sqrt(4.2) - 1) / 2
# The other best values solve each problem's epigraph form; the tests check them with SciPy alone.
_CRASH_3 = _case("crash-3", (1670, 7.61449, 0.085), -0.0118771, "crash")
_BEAM = _case("welded-beam", (4, 0.003), 0.0277623)
_DTLZ2 = _case("dtlz2", (0.2, 0.5, 0.6), 0.118433)
STANDARD = (
    _case("crash-1", (1650, 7, 0.05), 0.1888407, "crash"),
    _case("crash-2", (1700, 6.5, 0.18), 0.0367461, "crash"),
    _CRASH_3,
    _case("side-impact", (27, 3.7, 11.2), 0.167103),
    _BEAM,
    _case("coupled", (0.2, 0.4), _AWKWARD_BEST),
    _DTLZ2,
    _case("zdt1", (0.3, 0.3), 0.0819667),
    _case("dtlz1", (0.1, 0.1, 0.2), 0.0666675),
    *map(_noisy, (_CRASH_3, _BEAM, _DTLZ2)),
)

BARRED = tuple(
    _case(name, (0.2, 0.4), _AWKWARD_BEST) for name in ("thresholds", "surcharges", "window", "failing", "slanted")
)
"""Failures, penalties or jumps stand in the way."""
AWKWARD = (
    *(
        _case(name, (0.2, 0.4), _AWKWARD_BEST)
        for name in ("mixed-integer", "stepped", "tiny-feasible", "rugged", "basins")
    ),
    _case("zdt3-n10", (0.3, 0.1), 0.0801634),
    *BARRED,
)
# The example's own ideal and nadir are the paper's round numbers. These are the ends of the true front.
_CRASH_FRONT = example("crash").changed(ideal=[1661.707, 6.1428, 0.0394], nadir=[1695.2, 10.7454, 0.264])
_OTHERS = (Case("crash-front", _CRASH_FRONT, (1665, 7, 0.06), 0.106385), _case("machine-mount", (15, 2), 0.09392))
CASES = {case.name: case for case in (*STANDARD, *AWKWARD, *_OTHERS)}
