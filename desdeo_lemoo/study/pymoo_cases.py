"""Cases on problems that we did not write, as pymoo (Blank and Deb 2020) implements them."""

from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from typing import Any

import numpy as np

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.core.problem import Problem
from desdeo_lemoo.core.space import Space
from desdeo_lemoo.study.cases import Case

LEFT_OUT = 'pymoo is not installed, so its problems are left out. In the checkout, run: pip install ".[study]"'

# The sizes, the ends of the true front, a reference point, and the best achievement value. The tests check the
# last by differential evolution. Those of WFG and DTLZ also follow from their spherical fronts.
_TABLE: dict[str, tuple[dict[str, int], list[float], list[float], list[float], float]] = {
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

    return get_problem(name, **_TABLE[name][0])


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
    for name, (_, ideal, nadir, reference, best) in _TABLE.items():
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
