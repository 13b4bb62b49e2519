"""Classic DESDEO: desdeo-problem's problems and desdeo-emo's operators."""

import copy
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any

import numpy as np

from desdeo_lemoo.core.arrays import Floats, Mask
from desdeo_lemoo.core.errors import InputError
from desdeo_lemoo.core.inputs import unique_names
from desdeo_lemoo.core.problem import Problem
from desdeo_lemoo.core.space import Space
from desdeo_lemoo.ecosystem.tabulated import table_problem
from desdeo_lemoo.published.operators import Operator
from desdeo_lemoo.system.isolation import borrowed_globals


def _is_a(candidate: Any, *names: str) -> bool:
    return any(base.__name__ in names for base in type(candidate).__mro__)


def is_discrete(candidate: Any) -> bool:
    return _is_a(candidate, "DiscreteDataProblem")


def is_problem(candidate: Any) -> bool:
    return _is_a(candidate, "MOProblem", "ScalarMOProblem") or is_discrete(candidate)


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


def as_given(problem: Problem) -> Any:
    """The classic problem that it evaluates, or else itself."""
    return problem.model.problem if isinstance(problem.model, _Model) else problem


def discrete_problem(problem: Any, maximize: Mask | None = None) -> Problem:
    """It has no directions of its own, other than what its ideal and nadir imply."""
    count = len(problem.objective_names)
    ends = np.array([np.full(count, np.nan) if end is None else end for end in (problem.ideal, problem.nadir)], float)
    maximize = ends[0] > ends[1] if maximize is None else maximize
    ideal, nadir = np.where(np.where(maximize, ends[0] <= ends[1], ends[0] >= ends[1]), np.nan, ends)
    try:
        tables = np.array(problem.decision_variables, float), np.array(problem.objectives, float)
    except (TypeError, ValueError) as error:
        raise InputError(f"A DiscreteDataProblem must hold numbers ({error}). A TableProblem takes text too.") from None
    names = unique_names(problem.objective_names)
    return table_problem(
        *tables, None, problem.variable_names, objective_names=names, maximize=maximize, ideal=ideal, nadir=nadir
    )


def _untrained_data(problem: Any) -> tuple[Floats, Floats, Floats | None] | None:
    """A `DataProblem` that has neither functions nor trained models is only its table."""
    objectives = problem.objectives
    if not all(hasattr(o, "X") and o.evaluator is None and not _is_trained(o) for o in objectives):
        return None
    designs = np.array(objectives[0].X[problem.get_variable_names()], float)
    values = np.column_stack([np.array(objective.y, float) for objective in objectives])
    return designs, values, problem.evaluate_constraint_values(designs.copy(), values.copy())


def _is_trained(objective: Any) -> bool:
    model = objective._model
    return any(part is not None for part in (model.values() if isinstance(model, dict) else [model]))


def to_problem(problem: Any) -> Problem:
    if is_discrete(problem):
        return discrete_problem(problem)
    names = unique_names(np.hstack([objective.name for objective in problem.objectives]))
    bounds = problem.get_variable_bounds()
    # After any evaluation the ideal is only a running best, so it counts only beside a known nadir.
    known = all(p is not None and np.isfinite(np.asarray(p, float)).all() for p in (problem.ideal, problem.nadir))
    described: dict[str, Any] = {
        "objective_names": names,
        "constraint_names": unique_names(constraint.name for constraint in problem.constraints or ()),
        # A VectorObjective may give one flag for all of its outputs.
        "maximize": np.hstack([np.resize(o.maximize, np.size(o.name)) for o in problem.objectives]).astype(bool),
        "ideal": np.array(problem.ideal, float) if known else None,
        "nadir": np.array(problem.nadir, float) if known else None,
    }
    if (data := _untrained_data(problem)) is not None:
        return table_problem(*data, problem.get_variable_names(), **described)
    space = Space.checked(bounds[:, 0], bounds[:, 1], names=problem.get_variable_names())
    return Problem(space, _Model(problem), **described)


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
