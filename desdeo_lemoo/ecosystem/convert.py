"""Bring problems and operators of either DESDEO into the package's own forms."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.core.errors import InputError
from desdeo_lemoo.core.problem import Problem
from desdeo_lemoo.core.settings import Settings
from desdeo_lemoo.core.space import Space
from desdeo_lemoo.ecosystem import classic, desdeo2, desdeo2_scenarios
from desdeo_lemoo.published.operators import Operator, PolynomialMutation, SimulatedBinaryCrossover, Variation


def is_problem(candidate: Any) -> bool:
    return isinstance(candidate, Problem) or classic.is_problem(candidate) or desdeo2.is_problem(candidate)


def as_problem(problem: Any) -> Problem:
    if isinstance(problem, Problem):
        return problem
    if desdeo2.has_scenarios(problem):
        return desdeo2_scenarios.to_problem(problem)
    for generation in (classic, desdeo2):
        if generation.is_problem(problem):
            return generation.to_problem(problem)
    raise InputError(
        f"A {type(problem).__name__} is not a problem. "
        "Give a Simulation, a FunctionProblem, a classic MOProblem or a DESDEO 2 Problem or ScenarioModel."
    )


@dataclass(frozen=True)
class _InUserUnits:
    """Users build their operators with their own bounds."""

    operator: Operator
    space: Space

    def __call__(self, points: Floats, rng: np.random.Generator) -> Floats:
        return self.space.encode(self.operator(self.space.decode(points), rng))


def published_variation(space: Space) -> Variation:
    """The XLEMOO paper's operators: desdeo-emo's own where it is installed."""
    operators = classic.published_operators(space.dimension)
    return Variation(*operators or (SimulatedBinaryCrossover(), PolynomialMutation()))


def with_users_operators(published: Variation, settings: Settings, space: Space) -> Variation:
    def adapted(operator: Any, mates: bool) -> Operator:
        adapter = desdeo2.Desdeo2Operator if desdeo2.is_desdeo2(operator) else classic.ClassicOperator
        return _InUserUnits(adapter(operator, mates), space)

    return Variation(
        published.crossover if settings.crossover is None else adapted(settings.crossover, mates=True),
        published.mutation if settings.mutation is None else adapted(settings.mutation, mates=False),
    )
