"""The designs that another DESDEO method has evaluated."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.core.errors import InputError
from desdeo_lemoo.ecosystem import desdeo2
from desdeo_lemoo.ecosystem.desdeo2_model import Layout

SOLVER_ROUNDING = 1e-6


@dataclass(frozen=True, eq=False)
class Results:
    """In the user's units and signs; a constraint holds at >= 0."""

    designs: Floats
    objectives: Floats
    constraints: Floats | None = None
    problem: Any = None
    """The problem that the results carry, for its names and bounds."""


def read_results(source: Any, problem: Any) -> Results | None:
    """From a desdeo-emo evolver, what its `end()` returns, or one or many DESDEO 2 results; else None."""
    listed = source if isinstance(source, list | tuple) else [source]
    if listed and all(hasattr(result, "optimal_variables") for result in listed):
        if not desdeo2.is_problem(problem):
            raise InputError("A DESDEO 2 result does not say which outputs are objectives: pass its problem too.")
        if desdeo2.has_scenarios(problem):
            raise InputError(
                "A DESDEO 2 result is of one problem, and not of a ScenarioModel. Pass the problem that was solved, "
                "such as the combined one."
            )
        layout = Layout.of(problem)
        designs, objectives, constraints = zip(*(_of_desdeo2(result, layout) for result in listed), strict=True)
        return Results(np.vstack(designs), np.vstack(objectives), np.vstack(constraints) if layout.shapes else None)
    if hasattr(source, "population") and hasattr(source.population, "recombination"):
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


def _of_desdeo2(result: Any, layout: Layout) -> tuple[Floats, Floats, Any]:
    """An `EMOResult`, or one `SolverResults`, which may also have the variables and constraints of a scalarisation."""
    problem = layout.problem
    flat = problem.get_flattened_variables()
    if hasattr(result, "optimal_outputs"):
        variables, outputs = (
            frame.to_dict(as_series=False) for frame in (result.optimal_variables, result.optimal_outputs)
        )
    else:
        values = result.optimal_objectives | dict(result.constraint_values or {})
        variables, outputs = (
            {symbol: [v] for symbol, v in part.items()} for part in (result.optimal_variables, values)
        )
    is_nested = all(variable.symbol in variables for variable in problem.variables)
    if lacking := [v.name for v in flat if v.symbol not in variables and not is_nested]:
        raise InputError(f"The results have no values for {lacking[0]!r}.")
    columns = [np.array(variables[v.symbol], float) for v in (problem.variables if is_nested else flat)]
    designs = np.hstack([column.reshape(len(column), -1) for column in columns])
    return _without_solver_rounding(designs, flat), *layout.read(outputs)


def _without_solver_rounding(designs: Floats, variables: list[Any]) -> Floats:
    """Solvers return 2.9999999 for 3, and overstep a bound by as little."""
    lower, upper = np.array([[v.lowerbound, v.upperbound] for v in variables], dtype=float).T
    whole = np.array([variable.variable_type != "real" for variable in variables])
    meant = np.fmin(np.fmax(np.where(whole, np.rint(designs), designs), lower), upper)
    return np.where(np.abs(meant - designs) <= SOLVER_ROUNDING * np.where(whole, 1, upper - lower), meant, designs)


def _with_archive(designs: Any, objectives: Any, archive: Mapping[int, Any] | None) -> tuple[Floats, Floats]:
    generations = list((archive or {}).values())
    return (
        np.vstack([*(generation["decision variables"] for generation in generations), designs]).astype(float),
        np.vstack([*(generation["objectives"] for generation in generations), objectives]).astype(float),
    )
