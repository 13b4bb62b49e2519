"""Let results that come after an answer reach it: late ones, extra ones and corrections."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from desdeo_lemoo.core.arrays import Rows
from desdeo_lemoo.core.problem import Problem
from desdeo_lemoo.evaluation.evaluator import Evaluator
from desdeo_lemoo.evaluation.imports import unchecked
from desdeo_lemoo.evaluation.ledger import at_once
from desdeo_lemoo.evaluation.means import DesignMeans
from desdeo_lemoo.evaluation.trials import Purpose, Trial
from desdeo_lemoo.explain.answer import OUT_OF_DATE, Answer
from desdeo_lemoo.explain.design import Design
from desdeo_lemoo.explain.goodness import Goodness
from desdeo_lemoo.explain.solution import best_design
from desdeo_lemoo.methods.answers.answering import Answering, goal_of
from desdeo_lemoo.methods.answers.completion import completed
from desdeo_lemoo.preferences.fitness import WorstLoss
from desdeo_lemoo.preferences.goal import Goal
from desdeo_lemoo.runs.run import Run
from desdeo_lemoo.runs.step import Stop
from desdeo_lemoo.search.front.ranges import scale_from_archive

BEATEN = "A later evaluation found a design that is better than this one. The next search goes on from it."


def revise(
    run: Run,
    problem: Problem,
    entries: Sequence[Trial],
    corrects: bool,
    answering: Callable[..., Answering],
    anew: bool = False,
) -> None:
    """Mark the answers that corrections have spoilt, and give the latest one anew if these entries change it.

    While a step is unfinished, its own answer will take them in. With `anew`, the latest is always given anew.
    """
    rows = run.archive.rows_with([entry.number for entry in entries])
    if run.decision is not None and len(rows):
        chosen = Design.at(run.archive, run.decision.design.row)
        run.decision = replace(run.decision, design=chosen) if run.archive.succeeded(chosen.row) else None
        run.finished &= run.decision is not None
    if not run.answers or len(rows) == 0:
        return
    archive, last = run.archive, run.answers[-1]
    is_spoilt = anew or (corrects and _is_spoilt(last, run, rows))
    if corrects:
        run.answers = [_marked(answer, run) if _is_spoilt(answer, run, rows) else answer for answer in run.answers]
    if run.task is not None or not archive.any_succeeded:
        return

    goal = goal_behind(last, run)
    best = best_design(goal) if archive.is_decisive else last.design.row
    is_beaten = best in rows and best not in archive.replicates(last.design.row)
    if is_beaten and not is_spoilt and problem.model is not None and len(unchecked(run.log, np.array([best]))):
        run.answers[-1] = with_note(last, BEATEN, improving=True)  # the next search runs it before it answers with it
    elif is_beaten or is_spoilt or not last.design.is_current(archive):
        again = answering(Evaluator.without_budget(archive), run.generator(), Stop(), run.settings, last.stated)
        untested = "nothing was evaluated since the results changed"
        solution, earlier = None if is_spoilt or archive.is_decisive else best, None if is_spoilt else last
        answer = at_once(again.explain(goal, solution=solution, untested=untested, earlier=earlier))
        same = {name: getattr(last, name) for name in ("reference", "stated", "steering", "preference")}
        means = DesignMeans.of(archive)
        counts = {"given": len(means.rows), "failed": int((~means.succeeded).sum())}
        run.answers.append(completed(answer, run, problem, **same, **counts))
        run.scale = run.answers[-1].scale


def with_note(answer: Answer, note: str, **fields: object) -> Answer:
    return replace(answer, notes=tuple(dict.fromkeys((*answer.notes, note))), **fields)  # type: ignore[arg-type]


def _is_spoilt(answer: Answer, run: Run, corrected: Rows) -> bool:
    """By another result for its design, or by a poor one in its region, which its test may have counted as good.

    Any unit of a test may have counted for its reliability.
    """
    archive, region = run.archive, answer.explanation.region
    purposes = (run.log.trials[archive.numbers[row]].purpose for row in corrected)
    if answer.explanation.reliability and answer.explanation.reliability.samples and Purpose.TEST in purposes:
        return True
    goodness = Goodness(archive, answer.scale, answer.objectives, region.tolerance)
    is_refuted = answer.feasible and (region.contains(archive.designs[corrected]) & ~goodness(corrected)).any()
    return bool(is_refuted or not answer.design.is_current(archive) or answer.design.row in archive.withdrawn)


def _marked(answer: Answer, run: Run) -> Answer:
    row = answer.design.row
    design = Design.at(run.archive, row) if run.archive.succeeded(row) else answer.design
    return with_note(answer, OUT_OF_DATE, design=design)


def goal_behind(answer: Answer, run: Run) -> Goal:
    """A ranking's favourite gives way only to a design that is no worse in any objective than it was thought to be."""
    scale = scale_from_archive(run.archive, answer.scale)
    if answer.stated is not None:
        return goal_of(answer.stated, run.archive, scale, run.settings, answer.steering)
    return Goal(run.archive, scale, WorstLoss(scale.normalise(answer.objectives), np.ones(len(scale.names))))
