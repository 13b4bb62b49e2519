"""Explain designs that any method or simulation has produced."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.core.errors import InputError
from desdeo_lemoo.core.inputs import listed, numbered, position
from desdeo_lemoo.core.pareto import nondominated
from desdeo_lemoo.core.problem import FunctionProblem, Problem
from desdeo_lemoo.core.scale import Scale
from desdeo_lemoo.core.settings import Settings
from desdeo_lemoo.ecosystem.convert import as_problem
from desdeo_lemoo.ecosystem.results import Results, read_results
from desdeo_lemoo.evaluation.evaluator import Evaluating
from desdeo_lemoo.explain.answer import Answer
from desdeo_lemoo.methods.lemoo import LEMOOMethod
from desdeo_lemoo.preferences.fitness import Achievement
from desdeo_lemoo.preferences.goal import Goal
from desdeo_lemoo.runs.run import Task
from desdeo_lemoo.runs.step import Stop
from desdeo_lemoo.tables.reading import columns_of, read_columns


def explain_results(
    results: Any,
    reference: Any,
    *,
    problem: Any = None,
    variables: Sequence[str] | None = None,
    objectives: Sequence[str] | None = None,
    constraints: Sequence[str] | None = None,
    maximize: Sequence[str | int] = (),
    ideal: Any = None,
    nadir: Any = None,
    decimal: str | None = None,
    settings: Settings | None = None,
    seed: int = 0,
) -> Answer:
    """The best of the given designs for a reference point, and its explanation.

    `results` is a desdeo-emo evolver or what its `end()` returns, a DESDEO 2 result, arrays
    `(designs, objectives)` or `(designs, objectives, constraints)`, a DataFrame or a CSV file.
    `variables`, `objectives` and `constraints` name the columns; `maximize` names objectives.
    Only when `problem` is given is anything evaluated: then the region is certified.
    """
    known = None if problem is None else as_problem(problem)
    if isinstance(results, tuple) and results and isinstance(results[-1], pd.DataFrame) and "failure" in results[-1]:
        results = results[-1]  # the archive from our own end()
    found = read_results(results, problem) or _from_table(results, known, variables, objectives, constraints, decimal)
    if known is not None and len(maximize):
        raise InputError("The problem already says which objectives are maximised: leave `maximize` out.")
    if known is None and found.problem is not None:
        known = as_problem(found.problem).changed(model=None)
    known = known or _implied_problem(found, variables, objectives, constraints, maximize)

    method = _Explainer(known, ideal, nadir, settings=settings, seed=seed)
    method.add_evaluations(found.designs, found.objectives, found.constraints)
    return method.explain(reference)


class _Explainer(LEMOOMethod):
    def explain(self, reference: Any) -> Answer:
        archive, given = self.run.archive, len(self.run.archive)
        if not archive.any_succeeded:
            raise InputError(f"None of the {given} designs has results.")
        declared = self.run.scale or Scale.declared(self.problem, count=archive.objective_count)
        assert declared is not None
        worked, feasible = (
            archive.objectives[mask] for mask in (archive.succeeded(archive.rows), archive.feasible(archive.rows))
        )
        front = feasible[nondominated(feasible * declared.sign)] if len(feasible) else worked
        scale = declared.completed(worked, front)
        point = scale.point(reference)
        goal = Goal(archive, scale, Achievement.toward(point, scale))

        def work(rng: np.random.Generator, stop: Stop) -> Evaluating[Answer]:
            answering = self._answering(rng, stop, self.settings)
            return answering.explain(goal, solution=goal.best(), testable=self.problem.model is not None)

        answer = self._complete(Task("explain"), work)
        return replace(answer, reference=point, given=given, failed=len(archive.failures))


def _from_table(
    source: Any,
    problem: Problem | None,
    variables: Sequence[str] | None,
    objectives: Sequence[str] | None,
    constraints: Sequence[str] | None,
    decimal: str | None,
) -> Results:
    if isinstance(source, tuple | list) and len(source) in (2, 3):
        return Results(*(_matrix(part) for part in source))
    if not isinstance(source, str | os.PathLike | pd.DataFrame):
        raise InputError(f"Cannot read results from a {type(source).__name__}.")
    if problem is not None:
        own = problem.space.names, problem.objective_names or (), problem.constraint_names or ()
        for given, names in zip((variables, objectives, constraints), own, strict=True):
            if any(name in names and names.index(name) != i for i, name in enumerate(given or ())):
                raise InputError(f"Name the columns in the problem's order: {listed(names)}.")
        variables, objectives = variables or problem.space.names, objectives or problem.objective_names
        constraints = constraints or problem.constraint_names
    if not variables or not objectives or isinstance(variables, str) or isinstance(objectives, str):
        raise InputError("Name the columns that hold the variables and the objectives, as two lists.")
    outputs = [*objectives, *(constraints or ())]
    if isinstance(source, pd.DataFrame):
        table = columns_of(source, [*variables, *outputs])
    else:
        table = read_columns(Path(source), variables, outputs, decimal)
    x, f, g = np.split(table, [len(variables), len(variables) + len(objectives)], axis=1)
    return Results(x, f, g if constraints else None)


def _matrix(values: Any) -> Floats:
    try:
        array = np.array(values, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"The results must be tables of numbers: {error}") from error
    if array.size == 0 or array.ndim not in (1, 2):
        raise InputError(f"The results must be tables with a row per design, not of shape {array.shape}.")
    return array.reshape(len(array), -1)


def _implied_problem(
    found: Results,
    variables: Sequence[str] | None,
    objectives: Sequence[str] | None,
    constraints: Sequence[str] | None,
    maximize: Sequence[str | int],
) -> Problem:
    """Bounds are the range of the data, and a column of whole numbers only is an integer."""
    x, names = found.designs, tuple(objectives or numbered("f", found.objectives.shape[1]))
    if not np.isfinite(x).all():
        raise InputError(f"Design {np.argwhere(~np.isfinite(x))[0, 0] + 1} lacks a value for one of its variables.")
    if len(maximize) and isinstance(maximize[0], bool | np.bool_):
        directions = [bool(flag) for flag in maximize]
    else:
        directions = list(np.isin(np.arange(len(names)), [position(name, names) for name in maximize]))
    count = 0 if found.constraints is None else found.constraints.shape[1]
    return FunctionProblem(
        None,
        x.min(axis=0),
        x.max(axis=0),
        integer=(x == np.rint(x)).all(axis=0),
        maximize=directions,
        variable_names=variables,
        objective_names=names,
        constraint_names=constraints or numbered("constraint ", count),
    )
