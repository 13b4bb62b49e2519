"""The designs that another DESDEO method has evaluated."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.core.errors import InputError
from desdeo_lemoo.ecosystem import desdeo2


@dataclass(frozen=True, eq=False)
class Results:
    """In the user's units and signs; a constraint holds at >= 0."""

    designs: Floats
    objectives: Floats
    constraints: Floats | None = None
    problem: Any = None
    """The problem that the results carry, for its names and bounds."""


def read_results(source: Any, problem: Any) -> Results | None:
    """From a desdeo-emo evolver, what its `end()` returns, or a DESDEO 2 result; None for anything else."""
    if hasattr(source, "optimal_outputs"):
        if not desdeo2.is_problem(problem):
            raise InputError("A DESDEO 2 result does not say which outputs are objectives: pass its problem too.")
        symbols = [variable.symbol for variable in problem.get_flattened_variables()]
        designs = source.optimal_variables.select(symbols).to_numpy().astype(float)
        return Results(designs, *desdeo2.read_outputs(problem, source.optimal_outputs))
    if hasattr(source, "population") and hasattr(source.population, "problem"):
        population = source.population
        designs, objectives = _with_archive(population.individuals, population.objectives, source.archive)
        # The archive keeps no constraint values; they follow from the designs and their objectives.
        constraints = population.problem.evaluate_constraint_values(designs.copy(), objectives.copy())
        return Results(designs, objectives, constraints, population.problem)
    if isinstance(source, tuple) and len(source) == 3 and isinstance(source[2], Mapping | None):
        designs, objectives = _with_archive(*source)
        evaluate = getattr(problem, "evaluate_constraint_values", lambda *_: None)
        return Results(designs, objectives, evaluate(designs.copy(), objectives.copy()))
    return None


def _with_archive(designs: Any, objectives: Any, archive: Mapping[int, Any] | None) -> tuple[Floats, Floats]:
    generations = list((archive or {}).values())
    return (
        np.vstack([*(generation["decision variables"] for generation in generations), designs]).astype(float),
        np.vstack([*(generation["objectives"] for generation in generations), objectives]).astype(float),
    )
