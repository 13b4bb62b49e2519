"""Explain designs that any method, simulation or laboratory has produced."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.core.errors import InputError
from desdeo_lemoo.core.inputs import Values, listed, numbered
from desdeo_lemoo.core.problem import Problem
from desdeo_lemoo.core.scale import Scale
from desdeo_lemoo.core.settings import Settings
from desdeo_lemoo.core.simulation import as_list
from desdeo_lemoo.ecosystem.convert import as_problem
from desdeo_lemoo.ecosystem.results import Results, read_results
from desdeo_lemoo.evaluation.checks import check_results
from desdeo_lemoo.evaluation.evaluator import Evaluating, Evaluator
from desdeo_lemoo.evaluation.imports import contradiction, unchecked
from desdeo_lemoo.evaluation.means import DesignMeans
from desdeo_lemoo.evaluation.trials import Log, Purpose
from desdeo_lemoo.explain.answer import Answer
from desdeo_lemoo.methods.answers.choosing import among_given, best_of, chosen_answer, fitness_for, scale_of_results
from desdeo_lemoo.methods.base import BaseMethod
from desdeo_lemoo.methods.laboratory import exchange
from desdeo_lemoo.methods.posthoc.implied import Columns, implied_by_arrays, implied_by_table
from desdeo_lemoo.methods.posthoc.logs import Imported, as_tables
from desdeo_lemoo.methods.protocol.requests import size_of
from desdeo_lemoo.preferences.goal import Goal
from desdeo_lemoo.runs.run import Task, empty_archive
from desdeo_lemoo.runs.step import Plan, Stop

_NUMBERED = re.compile(r"constraint \d+")
MARKED = "what the column 'feasible' stands for"
DRAWN, MOST_BEST = 3, 6
"""Designs that are run again: some at random, and the best until it stays the best."""


def explain_results(
    results: Any,
    reference: Values,
    *,
    problem: Problem | object | None = None,
    variables: Sequence[str] | None = None,
    objectives: Sequence[str] | None = None,
    constraints: Sequence[str] | None = None,
    maximize: Sequence[str | int] = (),
    ideal: Values | None = None,
    nadir: Values | None = None,
    decimal: str | None = None,
    settings: Settings | None = None,
    seed: int = 0,
) -> Answer:
    """The best of the given designs for a reference point, and its explanation.

    `results` is a DataFrame, a CSV file or a workbook, arrays `(designs, objectives)` or
    `(designs, objectives, constraints)`, a desdeo-emo evolver, what `end()` returns, or a DESDEO 2 result. With a
    `problem`, it may also be a list of tables. `variables` and `objectives` name the columns, and `maximize` names
    objectives, which may be formulas of the columns. A constraint is a formula such as `"CL >= 0.6"`, or a column
    that must be true or at least 0. Only a `problem` with a function has anything evaluated: it checks the results, and
    then certifies the region.
    """
    named = (() if names is None else as_list(names) for names in (variables, objectives, constraints, maximize))  # type: ignore[arg-type]
    columns, known = Columns(*named), None if problem is None else as_problem(problem)
    if known is not None and columns.maximize:
        raise InputError("The problem already says which objectives are maximised: leave `maximize` out.")
    if isinstance(results, tuple) and results and isinstance(results[-1], pd.DataFrame) and "failure" in results[-1]:
        results = results[-1]  # the archive from our own end()
    found = read_results(results, problem)
    method = partial(PostHocMethod, ideal=ideal, nadir=nadir, settings=settings, seed=seed)
    if found or (tables := as_tables(results)) is None:
        found = found or _from_arrays(results)
        own = found.problem is not None and as_problem(found.problem).changed(model=None)
        given = method(known or own or implied_by_arrays(found, columns))
        rows = exchange.given(given.run, given.problem, found.designs, found.objectives, found.constraints)
        log = Imported([replace(result, cost=0) for result in rows], list(numbered("design ", len(rows))))
    elif known is not None:
        given = method(known)
        log = Imported.of_tables(given.run, known, tables, decimal, given.titles(columns, reference, tables))
    elif len(tables) == 1:
        implied, log = implied_by_table(tables[0], columns, decimal)
        given = method(implied)
    else:
        raise InputError("Several tables can be read together only with their problem.")
    given.take(log, is_whole=problem is not None)
    return given.explain(reference)


class PostHocMethod(BaseMethod):
    """A run whose archive comes from a log, and which searches for nothing."""

    _log = Imported()

    def declared(self, reference: Any) -> Scale:
        """A plain function has not shown how many objectives it has, so the results or the reference point say."""
        self.run.scale = self._declared_scale(size_of(reference))
        return self.run.scale

    def titles(self, columns: Columns, reference: Any, tables: list[Any]) -> dict[str, str]:
        """The table's own name for each of the problem's columns that the user has named."""
        run, problem, scale = self.run, self.problem, self.declared(reference)
        if columns.constraints and problem.outputs is not None:
            raise InputError("The problem has its own constraints: leave `constraints` out.")
        if run.constraint_names is None:  # our own archive numbers the constraints that have no names
            headings = (str(title) for table in tables[:1] for title in getattr(table, "columns", ()))
            run.archive.named_constraints = tuple(columns.constraints or filter(_NUMBERED.fullmatch, headings)) or None
        titles: dict[str, str] = {}
        everything = exchange.column_names(run, problem)
        limits = everything[len(everything) - len(run.constraint_names or ()) :]
        given = columns.variables, columns.objectives, columns.constraints
        own = problem.space.names, scale.names, run.constraint_names or ()
        for theirs, names, keys in zip(given, own, (*own[:2], limits), strict=True):
            if theirs and (len(theirs) != len(names) or any(t in names and t != n for t, n in zip(theirs, names))):  # noqa: B905
                raise InputError(f"Name the columns in the problem's order: {listed(names) or 'it has none of these'}.")
            titles |= {key: title for title, name, key in zip(theirs, names, keys, strict=False) if title != name}
        return titles

    def take(self, log: Imported, is_whole: bool = True) -> None:
        """`is_whole` says that the problem has all the constraints that there are."""
        run, self._log = self.run, log
        if run.scale is not None and (outputs := self.problem.outputs) is not None and log.layout is not None:
            units = {name: unit for name, unit in log.layout.units.items() if name in outputs.needed}
            run.scale = replace(run.scale, units=replace(outputs, stated_units=units).units | outputs.units)
        if log.ruled_out and not is_whole:
            names = (*(run.constraint_names or ()), MARKED)
            run.log = Log(empty_archive(run.archive.space, run.scale, names, None, "worst"))
            log.evaluations = [
                replace(e, constraints=np.append(e.constraints, -1.0 if i in log.ruled_out else 0.0))
                for i, e in enumerate(log.evaluations)
            ]
        check_results(run.log, log.evaluations)
        numbers = [run.log.open(result.design, Purpose.OWN, result).number for result in log.evaluations]
        self._places = dict(zip(numbers, log.places, strict=True))
        run.end_step()
        rows = {i: row for i in sorted(log.ruled_out) if (row := run.log.design_row(numbers[i])) is not None}
        if wrong := [i for i, row in rows.items() if run.archive.feasible(row)]:
            raise InputError(
                f"The results disagree with the problem: {log.places[wrong[0]]} is marked as not feasible, but meets "
                "all the problem's constraints."
            )

    def explain(self, reference: Any) -> Answer:
        run, problem, report = self.run, self.problem, self._log.report
        if not run.archive.any_succeeded:
            raise InputError(" ".join([f"None of the designs has results.{run.archive.when_complete}", *report]))
        why = "only the results given were used, and a test needs the problem to be run"
        if problem.model is not None:
            work = partial(self._certified, reference)
            answer = self._complete(Plan(Task("explain"), work, self.settings.most_per_answer))
        elif MARKED in (run.constraint_names or ()):
            answer = chosen_answer(run, problem.changed(outputs=None), self.declared(reference), reference, why)
            answer = replace(answer, margins=answer.margins[:-1])
        else:
            answer = chosen_answer(run, problem, self.declared(reference), reference, why)
        return replace(answer, notes=(*answer.notes, *report))

    def _certified(
        self, reference: Any, evaluator: Evaluator, rng: np.random.Generator, stop: Stop
    ) -> Evaluating[Answer]:
        run, archive, means = self.run, self.run.archive, DesignMeans.of(self.run.archive)
        scale = scale_of_results(self.declared(reference), means)
        point, answering = scale.point(reference), self._answering(evaluator, rng, stop, self.settings)

        def goal() -> Goal:
            return Goal(archive, scale, fitness_for(point, scale, self.settings))

        def best() -> int:
            now = DesignMeans.of(archive)
            return int(now.rows[best_of(now, goal())])

        drawn = rng.permutation(unchecked(run.log, archive.rows))[: min(DRAWN, evaluator.remaining // 20)]
        for _ in range(DRAWN + MOST_BEST):
            if len(rows := unchecked(run.log, np.append(best(), drawn))) == 0 or evaluator.remaining <= 0:
                break
            if fault := (yield from contradiction(evaluator, rows[0], scale.names)):
                raise InputError(
                    "The results disagree with the problem, so they cannot be certified. For "
                    f"{self._places.get(archive.numbers[rows[0]], 'one design')}, {fault}. "
                    "Check the columns, their units and signs, or leave the problem out."
                )
        solution = None if archive.space.scatters else best()
        return among_given((yield from answering.explain(goal(), solution=solution)), run, self.problem, means, point)


def _from_arrays(source: Any) -> Results:
    if not isinstance(source, tuple | list) or len(source) not in (2, 3):
        raise InputError(f"Cannot read results from a {type(source).__name__}.")
    return Results(*(_matrix(part) for part in source))


def _matrix(values: Any) -> Floats:
    try:
        array = np.array(values, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"The results must be tables of numbers: {error}") from error
    if array.size == 0 or array.ndim not in (1, 2):
        raise InputError(f"The results must be tables with a row per design, not of shape {array.shape}.")
    return array.reshape(len(array), -1)
