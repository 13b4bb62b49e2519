"""Problems with a reference point and, where it is known, the best achievement value: ours, and some of pymoo's."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from importlib.util import find_spec
from typing import Any

import numpy as np

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.core.problem import Model, Problem
from desdeo_lemoo.core.space import Space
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
    before: tuple["Case", ...] = ()
    """In a dialogue, the same problem with each earlier reference point."""

    @property
    def turns(self) -> tuple["Case", ...]:
        return (*self.before, self)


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
_AWKWARD = (
    "coupled", "mixed-integer", "stepped", "tiny-feasible", "rugged", "basins", "thresholds", "surcharges", "window",
    "failing", "slanted",
)  # fmt: skip
# The example's own ideal and nadir are the paper's round numbers. These are the ends of the true front.
_CRASH_FRONT = example("crash").changed(ideal=[1661.707, 6.1428, 0.0394], nadir=[1695.2, 10.7454, 0.264])
_OWN = (
    _case("crash-1", (1650, 7, 0.05), 0.1888407, "crash"),
    _case("crash-2", (1700, 6.5, 0.18), 0.0367461, "crash"),
    Case("crash-front", _CRASH_FRONT, (1665, 7, 0.06), 0.106385),
    _case("side-impact", (27, 3.7, 11.2), 0.167103),
    _case("machine-mount", (15, 2), 0.09392),
    _case("zdt1", (0.3, 0.3), 0.0819667),
    _case("zdt3-n10", (0.3, 0.1), 0.0801634),
    _case("dtlz1", (0.1, 0.1, 0.2), 0.0666675),
    *(variant for case in (_CRASH_3, _BEAM, _DTLZ2) for variant in (case, _noisy(case))),
    *(_case(name, (0.2, 0.4), _AWKWARD_BEST) for name in _AWKWARD),
)
CASES = {case.name: case for case in _OWN}

# Problems that we did not write, as pymoo (Blank and Deb 2020) implements them: the sizes, the ends of the true front,
# a reference point, and the best achievement value. The tests check the last by differential evolution. Those of WFG
# and DTLZ also follow from their spherical fronts.
_PYMOO: dict[str, tuple[dict[str, int], list[float], list[float], list[float], float]] = {
    "truss2d": ({}, [0.004, 8432.7], [0.051387, 1e5], [0.01, 15_000], 0.117116),
    "srn": ({}, [10.1, -217.74], [222.97, 2.61], [60, -120], 0.137921),
    "kursawe": ({}, [-20, -11.628], [-14.435, 0], [-18, -8], 0.244691),
    "c2dtlz2": ({"n_var": 7}, [0, 0, 0], [1, 1, 1], [0.2, 0.5, 0.6], 0.118433),
    "wfg4": ({"n_var": 6, "n_obj": 2}, [0, 0], [2, 4], [1, 2.4], 0.155338),
    "wfg7": ({"n_var": 8, "n_obj": 3}, [0, 0, 0], [2, 4, 6], [0.6, 2, 3.6], 0.097053),
}


@cache
def _original(name: str) -> Any:
    from pymoo.problems import get_problem

    return get_problem(name, **_PYMOO[name][0])


@dataclass(frozen=True)
class _Model:
    name: str

    def __call__(self, x: Floats) -> tuple[Floats, Floats]:
        with np.errstate(all="ignore"):  # a truss with a bar of no area has infinite stress, and fails
            objectives, excess = _original(self.name).evaluate(x, return_values_of=["F", "G"])
        return objectives, -excess


def pymoo_cases() -> list[Case]:
    """The list is empty if pymoo is not installed."""
    if find_spec("pymoo") is None:
        return []
    cases = []
    for name, (_, ideal, nadir, reference, best) in _PYMOO.items():
        original = _original(name)
        problem = Problem(
            Space.checked(original.xl, original.xu),
            _Model(name),
            constraint_names=tuple(f"g{i + 1}" for i in range(original.n_ieq_constr)),
            ideal=np.array(ideal, float),
            nadir=np.array(nadir, float),
            label=name,
        )
        cases.append(Case(f"pymoo-{name}", problem, reference, best))
    return cases


def named_cases(names: Sequence[str], notes: list[Any] | None = None) -> list[Case]:
    """With a summary's `notes`, pymoo's cases follow, or else a note that they do not."""
    borrowed = [] if notes is None else pymoo_cases()
    if notes is not None and not borrowed:
        notes.append(
            'pymoo is not installed, so its problems are left out. In the checkout, run: pip install ".[study]"'
        )
    return [*(CASES[name] for name in names), *borrowed]
