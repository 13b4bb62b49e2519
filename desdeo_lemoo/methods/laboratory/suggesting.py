"""The laboratory's loop: a table of experiments in, and the next ones out. The table is the only state."""

import copy
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain

import numpy as np
import pandas as pd

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.core.errors import EvaluationError, InputError
from desdeo_lemoo.core.formulas import Comparison
from desdeo_lemoo.core.held import holding
from desdeo_lemoo.core.inputs import Values, unique_names
from desdeo_lemoo.core.problem import Problem
from desdeo_lemoo.core.settings import Settings
from desdeo_lemoo.core.space import Space
from desdeo_lemoo.core.variables import Label
from desdeo_lemoo.ecosystem.convert import as_problem
from desdeo_lemoo.evaluation.evaluator import Evaluator
from desdeo_lemoo.evaluation.ledger import Ledger
from desdeo_lemoo.evaluation.means import DesignMeans
from desdeo_lemoo.evaluation.proposer import Proposer
from desdeo_lemoo.evaluation.trials import Log, Purpose
from desdeo_lemoo.explain.advice.reasons import BASELINE, SPREAD, Forecast, reasons
from desdeo_lemoo.explain.answer import Answer
from desdeo_lemoo.explain.design import with_few_digits
from desdeo_lemoo.explain.wording.numbers import rounded
from desdeo_lemoo.methods.answers.choosing import best_of, fitness_for
from desdeo_lemoo.methods.exports import PREDICTED, UNCERTAINTY, with_units
from desdeo_lemoo.methods.laboratory import exchange
from desdeo_lemoo.methods.laboratory.robust_runs import robust_runs
from desdeo_lemoo.methods.posthoc.external import PostHocMethod
from desdeo_lemoo.methods.posthoc.logs import Imported, as_tables
from desdeo_lemoo.models.predictor import Predictor
from desdeo_lemoo.preferences.goal import Goal
from desdeo_lemoo.search.bayesian.proposals import predicted_best
from desdeo_lemoo.search.front.ranges import estimated_scale
from desdeo_lemoo.search.loop import run_search
from desdeo_lemoo.search.parts import SearchParts, default_learning
from desdeo_lemoo.search.sampling import first_sample_size
from desdeo_lemoo.system.isolation import single_threaded_blas
from desdeo_lemoo.tables.experiments import Table

MOST_SUGGESTED = 10_000
BY_HAND = 0.005  # tuned
"""The resolution of a search whose designs a person makes."""
ROUNDINGS = (2e-3, 1e-4, 1e-6)
"""Shares of a range to which such a design is rounded: the first that leaves it allowed and new."""
WHY = "why"


def suggest(
    problem: Problem | object,
    table: Table | Sequence[Table] | None,
    reference: Values,
    *,
    count: int,
    fixed: Mapping[str, Label] | None = None,
    ideal: Values | None = None,
    nadir: Values | None = None,
    seed: int | None = None,
    decimal: str | None = None,
    settings: Settings | None = None,
) -> pd.DataFrame:
    """`count` new designs to try next, in the table's own columns, each with its predicted outputs and a reason.

    `table` is a DataFrame, a CSV file or a workbook, a list of these, or None at the start. Its rows without results
    are under way, and are not suggested again. Nothing is evaluated or stored, and the same arguments give the same
    designs. `explain_results(table, reference, problem=problem)` gives the best design so far.
    `fixed`, such as `{"T": 70}`, holds variables for this batch. Rows with other values still inform the models.
    `settings` give the `reliability` and `over_scenarios`.
    """
    laboratory = Laboratory.reading(problem, table, reference, ideal, nadir, seed, decimal, settings)
    return laboratory.sheet(*laboratory.suggestions(count, fixed))


@dataclass(frozen=True, eq=False)
class Laboratory:
    """A problem, its table and a reference point."""

    given: PostHocMethod
    log: Imported
    reference: Floats

    @classmethod
    def reading(
        cls,
        problem: Problem | object,
        table: Table | Sequence[Table] | None,
        reference: Values,
        ideal: Values | None,
        nadir: Values | None,
        seed: int | None,
        decimal: str | None,
        settings: Settings | None,
    ) -> "Laboratory":
        given = PostHocMethod(as_problem(problem).changed(model=None), ideal, nadir, settings=settings, seed=seed or 0)
        point = given.declared(reference).point(reference)
        if (tables := [] if table is None else as_tables(table)) is None:
            raise InputError(f"A table is a DataFrame or the path of a file, not a {type(table).__name__}.")
        log = Imported.of_tables(given.run, given.problem, tables, decimal)
        given.take(log)
        return cls(given, log, point)

    def best_so_far(self) -> Answer | None:
        return self.given.explain(self.reference) if self.given.run.archive.any_succeeded else None

    def suggestions(self, count: int, fixed: Mapping[str, Label] | None = None) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The designs; and for each its predictions, a value and an uncertainty at a time, and then the reason."""
        if isinstance(count, bool) or not isinstance(count, int | np.integer) or not 1 <= count <= MOST_SUGGESTED:
            raise InputError(f"`count` must be a whole number from 1 to {MOST_SUGGESTED:,}, not {count!r}.")
        if fixed is not None and not isinstance(fixed, Mapping):
            raise InputError(f"Name each variable that is fixed, as in {{'T': 70}} or --fix T=70, unlike {fixed!r}.")
        run, space = self.given.run, self.given.problem.space
        on_offer = holding(space, fixed) if fixed else space
        archive, pending = run.archive.runs, np.reshape(self.log.pending, (-1, len(space.names)))
        rng, first = np.random.default_rng([run.seed, len(archive), len(pending)]), self._untried_baseline(pending)
        first = first[on_offer.of_designs.holds(first[:, : len(run.archive.space.names)])][:count]
        leads = [BASELINE] * len(first)
        with single_threaded_blas():
            scale = estimated_scale(archive, self.given.declared(self.reference), rng)
            goal = Goal(archive, scale, fitness_for(self.reference, scale, run.settings))
            if not fixed and len(first) == 0:
                first, leads = robust_runs(
                    replace(goal, archive=run.archive), count, pending, run.settings.reliability, rng
                )
            designs = np.vstack(
                [first, self._proposed(goal, on_offer, count - len(first), np.vstack([pending, first]), rng)]
            )
            if len(designs) < count:
                left = (
                    f"Only {len(designs)} of the problem's designs" if len(designs) else "None of the problem's designs"
                )
                where = " with those fixed values" * bool(fixed)
                raise InputError(f"{left} can still be tried{where}, so there are not {count} to suggest.")
            forecast = Forecast(*np.full((2, count, len(scale.names) + (archive.constraint_count or 0)), np.nan))
            why, behind = [SPREAD] * count, {}
            if space.dimension and archive.succeeded(archive.rows).sum() >= first_sample_size(space):
                predictor, points, means = Predictor(goal), space.encode(designs), DesignMeans.of(archive)
                forecast, behind = Forecast(*predictor.results(points)), predictor.outputs_behind(points)
                for table in (forecast.values, forecast.deviations, *chain(*behind.values())):
                    table[~space.locates(designs)] = np.nan  # these models know only the leading scenario
                why = reasons(designs, forecast, goal, int(means.rows[best_of(means, goal)]))
        added = pd.DataFrame(self._predictions(forecast, behind)).assign(**{WHY: leads + why[len(first) :]})
        own = exchange.column_names(run, self.given.problem)
        values = pd.DataFrame(map(space.values, designs), dtype=object).infer_objects()
        return values, added.set_axis(list(unique_names([*own, *added.columns])[len(own) :]), axis=1)

    def _proposed(self, goal: Goal, space: Space, count: int, pending: Floats, rng: np.random.Generator) -> Floats:
        """The search's next designs, with few digits. Fewer than `count` only if the problem has no more."""
        log, designs = copy.deepcopy(self.given.run.log), pending[:0]
        if space.held:
            log = Log(goal.archive.emptied(space), log.entries)
            log.next_step()
            designs = _first_at_held(replace(goal, archive=log.archive), pending, rng)[:count]
        for design in (*pending, *designs):
            log.open(design, Purpose.OWN)
        # A descent needs many batches in a row, and nothing but the table lasts from one to the next.
        parts = SearchParts(Settings(resolution=BY_HAND), learning=partial(default_learning, descents=False))
        evaluator = Evaluator(Ledger(log, len(pending) + count)).of_runs
        search = run_search(evaluator, replace(goal, archive=log.archive), parts, rng, resumes=True)
        with suppress(EvaluationError):  # every design that there is has failed
            designs = np.vstack(
                [designs, *(trial.design for trial in Proposer(evaluator.ledger, search).propose(count - len(designs)))]
            )
        taken = {design.tobytes() for design in pending}
        for i, point in enumerate(space.encode(designs)):
            options = (with_few_digits(space, point[None], resolution)[0] + 0.0 for resolution in ROUNDINGS)
            fitting = (x for x in options if x.tobytes() not in taken and log.archive.find(x) is None)
            designs[i] = next((x for x in fitting if space.allows(space.encode(x[None]))[0]), designs[i])
            taken.add(designs[i].tobytes())
        return designs

    def _untried_baseline(self, pending: Floats) -> Floats:
        """In each scenario."""
        problem, taken = self.given.problem, np.vstack([self.given.run.archive.runs.designs, pending])
        runs = pending[:0] if problem.baseline is None else problem.space.in_scenarios(problem.baseline)
        return runs[[not (taken == run).all(axis=1).any() for run in runs]]

    def _predictions(self, forecast: Forecast, behind: dict[str, tuple[Floats, Floats]]) -> dict[str, list[float]]:
        """For the objectives, and the outputs that are limited or `behind` a formula, in digits worth having."""
        run, outputs, space = self.given.run, self.given.problem.outputs, self.given.problem.space
        names = self.given.declared(self.reference).names
        shown = {name: (i, 0.0, 1.0) for i, name in enumerate(names) if outputs is None or name not in space.names}
        by_text = {} if outputs is None else {constraint.text: constraint for constraint in outputs.constraints}
        for i, text in enumerate(run.archive.constraint_names, len(names)):
            if (constraint := by_text.get(text)) is not None and {*constraint.names} <= {*space.names}:
                continue
            if constraint is not None and outputs is not None and not outputs.is_plain and not constraint.texts:
                continue
            if constraint is not None and (simple := _as_limit(constraint)):
                shown.setdefault(simple[0], (i, *simple[1:]))
            else:
                shown[f"margin of {text}"] = i, 0.0, 1.0
        columns: dict[str, list[float]] = {}
        predicted = {
            name: (limit + sign * forecast.values[:, i], forecast.deviations[:, i])
            for name, (i, limit, sign) in shown.items()
        }
        unknown = (np.full(len(forecast.values), np.nan),) * 2
        for name in (
            name for name in (outputs.modelled if outputs and not outputs.is_plain else ()) if isinstance(name, str)
        ):
            predicted[name] = behind.get(name, unknown)
        for name, (values, deviations) in predicted.items():
            steps = np.maximum(deviations / 5, 1e-7 * np.abs(values))
            columns[PREDICTED.format(name)] = list(map(rounded, values, steps))
            columns[UNCERTAINTY.format(name)] = [rounded(d, step, 1) for d, step in zip(deviations, steps, strict=True)]
        return columns

    def sheet(self, designs: pd.DataFrame, added: pd.DataFrame, for_file: bool = False) -> pd.DataFrame:
        """The table's columns in their order, of which only the variables are filled, and then the added ones."""
        run, layout, filled = self.given.run, self.log.layout, pd.concat([designs, added], axis=1)
        if layout is None:
            table = filled.reindex(columns=[*exchange.column_names(run, self.given.problem), *added.columns])
            return with_units(table, run) if for_file else table
        titles, shown = list(map(str, layout.titles)), dict(zip(added, with_units(added, run), strict=True))
        # An earlier round's file has the added columns already, with or without their units.
        meant = {title: name for name in shown for title in (name, shown[name])}
        keys = [name or meant.get(title.strip()) for title, name in zip(titles, layout.names, strict=True)]
        more = [name for name in shown if name not in keys]
        columns = {i: filled.get(key, np.nan) for i, key in enumerate([*keys, *more])}
        titles += [shown[name] if for_file else name for name in more]
        return pd.DataFrame(columns, index=filled.index).set_axis(titles, axis=1)


def _first_at_held(goal: Goal, pending: Floats, rng: np.random.Generator) -> Floats:
    """A search goes on from its best design. While no row has the held values, the models' favourite stands in."""
    archive, space = goal.archive, goal.archive.space
    worked = archive.rows[archive.succeeded(archive.rows)]
    if not space.dimension or len(worked) < first_sample_size(space) or not archive.outside(worked).all():
        return pending[:0]
    designs = space.designs_near(predicted_best(goal, rng, anywhere=True)[None])
    is_new = archive.find(designs[0]) is None and not space.holds(pending).any()
    return designs if is_new else pending[:0]


def _as_limit(constraint: Comparison) -> tuple[str, float, float] | None:
    """For one such as `purity >= 0.9`: the output's name, its limit, and the sign with which a margin adds to that."""
    sign = {">": 1.0, "<": -1.0}.get(constraint.relation[0])
    for named, other, side in ((constraint.left, constraint.right, 1), (constraint.right, constraint.left, -1)):
        if sign and named == constraint.names and len(named) == 1 and named[0] not in other:
            return constraint.names[0], float(constraint.residual({constraint.names[0]: 0.0})) * -side, sign * side
    return None
