"""An answer from the results at hand, without a search."""

from dataclasses import replace
from typing import Any

import numpy as np

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.core.errors import InputError
from desdeo_lemoo.core.problem import Problem
from desdeo_lemoo.core.scale import Scale
from desdeo_lemoo.core.settings import DEFAULT_TOLERANCE, Settings
from desdeo_lemoo.evaluation.evaluator import Evaluator
from desdeo_lemoo.evaluation.ledger import at_once
from desdeo_lemoo.evaluation.means import DesignMeans
from desdeo_lemoo.explain.answer import Answer
from desdeo_lemoo.explain.builds.reliability import reserves_of
from desdeo_lemoo.explain.builds.scenarios import ScenarioResults
from desdeo_lemoo.explain.design import Centre, Design
from desdeo_lemoo.explain.tables.findings import table_findings, with_findings
from desdeo_lemoo.methods.answers.answering import Answering
from desdeo_lemoo.methods.answers.completion import aside_note, completed
from desdeo_lemoo.methods.parts import Parts
from desdeo_lemoo.models.landscape import Landscape
from desdeo_lemoo.preferences.fitness import Achievement, Fitness, UserFitness
from desdeo_lemoo.preferences.goal import Goal
from desdeo_lemoo.runs.run import Run
from desdeo_lemoo.runs.step import Stop
from desdeo_lemoo.system.isolation import single_threaded_blas

FORESEEN, FITTED = 8, 80  # tuned
"""Of the designs nearest to the best one."""
LEAST_RANGE = 4
"""In standard errors. A narrower range would let differences that are mere noise decide."""


def scale_of_results(declared: Scale, means: DesignMeans) -> Scale:
    """An ideal and nadir that are not known come from the non-dominated designs."""
    if not means.succeeded.any():
        raise InputError(f"None of the {len(means.rows):,} designs has results.")
    if declared.complete:
        return declared
    worked, feasible = means.objectives[means.succeeded], means.objectives[means.feasible]
    scale = declared.of_table(worked, feasible)
    seen = (scale.sign * (worked - scale.ideal)).max(axis=0)
    lacking = np.maximum(np.minimum(LEAST_RANGE * means.usual_error, seen) - scale.range, 0)
    return replace(scale, nadir=scale.nadir + scale.sign * lacking * np.isnan(declared.nadir))


def fitness_for(reference: Floats, scale: Scale, settings: Settings) -> Fitness:
    own = settings.fitness
    return Achievement.toward(reference, scale) if own is None else UserFitness(own, reference, scale)


def best_of(means: DesignMeans, goal: Goal) -> int:
    """An index of `means`. A design counts by the mean of its runs, so that a lucky one cannot make it win."""
    worked = np.flatnonzero(means.succeeded)
    violation = np.maximum(-means.constraints[worked], 0).sum(axis=1)
    fitness = goal.fitness(goal.scale.normalise(means.objectives[worked]))
    return int(worked[np.lexsort((fitness, violation, ~goal.archive.space.holds(means.designs[worked])))[0]])


def chosen_answer(run: Run, problem: Problem, declared: Scale, reference: Any, untested: str) -> Answer:
    """The archive's best design, explained without an evaluation. `untested` says why its region has no test."""
    archive, settings, rng = run.archive, run.settings, run.generator()
    means = DesignMeans.of(archive)
    scale = scale_of_results(declared, means)
    point = scale.point(reference)
    goal = Goal(means.as_archive(archive), scale, fitness_for(point, scale, settings))
    best, parts = best_of(means, goal), Parts.chosen(settings, archive.space)
    widen = settings.tolerance == DEFAULT_TOLERANCE
    answering = Answering(Evaluator.without_budget(goal.archive), parts, rng, Stop())
    with single_threaded_blas():
        answer = at_once(answering.explain(goal, solution=None if archive.space.scatters else best, untested=untested))
        best = answer.design.row
        has_rules = bool(answer.explanation.rules) and archive.is_decisive and _models_vouch(goal, best, answer)
        findings = table_findings(goal, means, best, settings.allowed_loss(scale), widen, rng)
    design, *others = (Design.at(archive, means.rows[d.row]) for d in (answer.design, *answer.alternatives))
    noise = dict(zip(scale.names, LEAST_RANGE * means.standard_error, strict=True))
    hints = tuple(hint for hint in answer.explanation.hints if hint.gain > noise[hint.objective])
    centre = answer.explanation.centre
    centre = centre and Centre.at(archive, scale, means.rows[centre.design.row])
    explanation = replace(answer.explanation, hints=hints, centre=centre)
    explanation = explanation if has_rules else replace(explanation, rules=(), families=())
    answer = replace(answer, design=design, alternatives=tuple(others), explanation=explanation)
    reserves = reserves_of(explanation.reliability, design)
    answer = replace(answer, scenarios=ScenarioResults.of(replace(goal, archive=archive), design.row, reserves))
    return with_findings(among_given(answer, run, problem, means, point), findings, archive)


def _models_vouch(goal: Goal, row: int, answer: Answer) -> bool:
    """Whether a rule of the models is worth stating.

    A table need not show its noise by replicates, and then its best result is partly luck. So the results around it
    must each be foreseen, within the tolerance, from the others. And a rule of one design says nothing.
    """
    archive, region, landscape = goal.archive, answer.explanation.region, Landscape(goal)
    if (region.lower == region.upper).all():
        return False
    near = landscape.nearest(archive.rows[archive.succeeded(archive.rows)], archive.points[row], FITTED)
    errors = landscape.gaussian_process(near).residuals[:FORESEEN, : len(region.tolerance)]
    return bool((np.abs(errors) * goal.scale.range <= region.tolerance).all())


def among_given(answer: Answer, run: Run, problem: Problem, means: DesignMeans, reference: Floats) -> Answer:
    counts = {"given": len(means.rows), "failed": int((~means.succeeded).sum())}
    notes = (*answer.notes, *aside_note(run.archive))
    return completed(answer, run, problem, reference=reference, scale=answer.scale, notes=notes, **counts)
