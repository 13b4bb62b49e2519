"""Classic DESDEO: desdeo-problem's problems and desdeo-emo's operators."""

import copy
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any

import numpy as np

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.core.inputs import unique_names
from desdeo_lemoo.core.problem import Problem
from desdeo_lemoo.core.space import Space
from desdeo_lemoo.published.operators import Operator
from desdeo_lemoo.system.isolation import borrowed_globals


def is_problem(candidate: Any) -> bool:
    return any(base.__name__ == "MOProblem" for base in type(candidate).__mro__)


@dataclass(frozen=True)
class _Model:
    problem: Any

    def __call__(self, designs: Floats) -> tuple[Any, Any]:
        # `evaluate` overwrites the problem's ideal, and some bundled problems change their input.
        options = {"use_surrogate": True} if self._learnt else {}
        results = copy.copy(self.problem).evaluate(designs.copy(), **options)
        return results.objectives, results.constraints

    @property
    def _learnt(self) -> bool:
        """A problem made from data has only its trained models to evaluate."""
        return any(getattr(objective, "evaluator", True) is None for objective in self.problem.objectives)


def to_problem(problem: Any) -> Problem:
    names = unique_names(np.hstack([objective.name for objective in problem.objectives]))
    bounds = problem.get_variable_bounds()
    # After any evaluation the ideal is only a running best, so it counts only beside a known nadir.
    known = all(p is not None and np.isfinite(np.asarray(p, float)).all() for p in (problem.ideal, problem.nadir))
    return Problem(
        space=Space.checked(bounds[:, 0], bounds[:, 1], names=problem.get_variable_names()),
        model=_Model(problem),
        objective_names=names,
        constraint_names=unique_names(constraint.name for constraint in problem.constraints or ()),
        # A VectorObjective may give one flag for all of its outputs.
        maximize=np.hstack([np.resize(o.maximize, np.size(o.name)) for o in problem.objectives]).astype(bool),
        ideal=np.array(problem.ideal, float) if known else None,
        nadir=np.array(problem.nadir, float) if known else None,
    )


@dataclass(frozen=True)
class ClassicOperator:
    """Any desdeo-emo crossover or mutation. They draw from NumPy's global generator."""

    operator: Any
    mates: bool

    def __call__(self, designs: Floats, rng: np.random.Generator) -> Floats:
        with borrowed_globals(rng):
            order = [list(range(len(designs)))] if self.mates else []
            return np.asarray(self.operator.do(designs.copy(), *order), float)


def published_operators(dimension: int) -> tuple[Operator, Operator] | None:
    """desdeo-emo's own crossover and mutation on the unit cube, if it is installed."""
    if find_spec("desdeo_emo") is None:
        return None
    from desdeo_emo.recombination.BoundedPolynomialMutation import BP_mutation
    from desdeo_emo.recombination.SimulatedBinaryCrossover import SBX_xover

    mutation = BP_mutation(np.zeros(dimension), np.ones(dimension), ProM=1 / max(dimension, 1), DisM=20)
    return ClassicOperator(SBX_xover(ProC=1, DisC=30), mates=True), ClassicOperator(mutation, mates=False)
