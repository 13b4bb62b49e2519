"""One answer to a goal: search while the ranges are refined, see to noise, and explain."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from desdeo_lemoo.core.scale import Scale
from desdeo_lemoo.evaluation.bands import thin_bands
from desdeo_lemoo.evaluation.ledger import Evaluating, Result
from desdeo_lemoo.evaluation.trials import Purpose
from desdeo_lemoo.explain.answer import Answer
from desdeo_lemoo.methods.answers.answering import Answering
from desdeo_lemoo.methods.answers.budget import FIRST_ESTIMATE, PREDICTED_CORNERS, REFINEMENT, STAGES
from desdeo_lemoo.preferences.goal import Goal
from desdeo_lemoo.search.front.corners import CornerSearch
from desdeo_lemoo.search.front.ranges import changed_objectives, scale_from_archive
from desdeo_lemoo.search.history import Generation
from desdeo_lemoo.search.loop import Ending, Searched, run_search
from desdeo_lemoo.search.outlook import is_best_overall
from desdeo_lemoo.search.state import CLEAR_GAIN

FAR_OFF = 1.0
"""Ranges that change by this share of themselves were wrong, and the corners are sought again."""


def solve(
    answering: Answering,
    known_scale: Callable[[], Scale],
    goal_for: Callable[[Scale], Goal],
    reuse_archive: bool = True,
) -> Evaluating[Answer]:
    """`known_scale` is asked again once a design has worked, and `goal_for` whenever the ranges change.

    A run's first answer also looks at the corners of the front a second time, with what its search has learnt.
    """
    solver = _Solver(answering, goal_for)
    searched = yield from solver.search(known_scale, reuse_archive)
    goal = searched.search.goal
    if goal.archive is not answering.archive:
        goal = goal_for(scale_from_archive(answering.archive, known_scale()))
    solution = yield from answering.settle(searched, goal)
    answer = yield from answering.explain(goal, searched, solution)
    found_at = None if answering.budget.building else solver.evaluations_until(answer.design.row)
    scale = replace(answer.scale, estimation_cost=answer.scale.estimation_cost + solver.spent_on_ranges)
    log = answering.evaluator.log
    has_searched = any(entry.purpose is Purpose.SEARCH for entry in log.entries[log.step_start :])
    if searched.ended_by == Ending.BUDGET and not has_searched:
        return replace(answer, scale=scale, ended_by=Ending.NO_SEARCH)
    answer = replace(answer, scale=scale, found_at=found_at)
    if solver.stopping is not None and answering.settings.total_budget is not None:
        is_hurried = searched.ended_by == Ending.SETTLED and solver.stopping.is_hurried
        if is_hurried or searched.ended_by == Ending.BUDGET:
            answer = replace(answer, ended_by=Ending.SHARE)
    return _with_outlook(answer, searched, answering.rng) if solution is None and found_at is not None else answer


class _Solver:
    def __init__(self, answering: Answering, goal_for: Callable[[Scale], Goal]) -> None:
        self.answering, self.budget, self._should_stop = answering, answering.budget, answering.should_stop_search
        self.archive, self._runs = self.budget.for_search().archive, answering.evaluator.of_runs
        self._goal_for, self._spent_before = goal_for, self._runs.spent
        # What the leading scenario lacks in each objective, if the search runs no other.
        self._offsets = 0.0 if self.archive is answering.archive else answering.archive.offsets()  # type: ignore[attr-defined]
        self.corners = CornerSearch(answering.parts.auxiliary, answering.rng, self._should_stop)
        self.spent_on_ranges, self.stopping = 0, answering.stopping()

    def goal_for(self, scale: Scale) -> Goal:
        return replace(self._goal_for(scale.shifted(self._offsets)), archive=self.archive, scale=scale)

    def search(self, declared: Callable[[], Scale], reuse_archive: bool) -> Evaluating[Searched]:
        def known_scale() -> Scale:
            return declared().shifted(-self._offsets)

        scale = known_scale()
        is_first = scale.estimation_cost <= self._runs.spent  # the estimate was paid for by this answer
        if not scale.complete:
            share = self.budget.for_ranges(FIRST_ESTIMATE)
            scale = yield from self._for_ranges(self.corners.explore(share, known_scale))
        # The published method keeps one fitness, and its generations are counted in one run.
        is_staged = scale.estimated and not self.answering.parts.restarts and not self.answering.settings.generations
        history: list[Generation] = []
        for stage in STAGES if is_staged else STAGES[-1:]:
            searched = yield from self._stage(stage, scale, reuse_archive, history)
            if stage == STAGES[-1] or self._should_stop():
                break
            earlier, scale = scale, scale_from_archive(self.archive, scale, searched.search.population[:1])
            self.corners.weigh(self.goal_for, scale, searched.search.best)
            if (is_first and stage == STAGES[0]) or len(changed_objectives(earlier, scale, FAR_OFF)):
                share = self.budget.for_ranges(REFINEMENT)
                scale = yield from self._for_ranges(self.corners.refine(share, scale))
            share = self.budget.for_ranges(PREDICTED_CORNERS)
            yield from self._for_ranges(self.corners.follow_models(share, self.goal_for(scale)))
            scale = scale_from_archive(self.archive, scale, searched.search.population[:1])
            if searched.ended_by != Ending.BUDGET and not len(changed_objectives(earlier, scale)):
                break
        if searched.ended_by == Ending.BUDGET and not self._should_stop():
            searched = yield from self._stage(1, scale, True, history)  # what is known of noise has freed some budget
        return replace(searched, history=history)

    def evaluations_until(self, row: int) -> int:
        """Of this answer's."""
        later = int(self.archive.costs[self.archive.replicates(row)[0] + 1 :].sum())
        return max(self._runs.spent - later, 0) if self.archive.costs[row] else 0

    def _for_ranges(self, work: Evaluating[Result]) -> Evaluating[Result]:
        before = self._runs.spent
        result = yield from work
        self.spent_on_ranges += self._runs.spent - before
        return result

    def _stage(
        self, share: float, scale: Scale, reuse_archive: bool, history: list[Generation]
    ) -> Evaluating[Searched]:
        answering, goal = self.answering, self.goal_for(scale)
        yield from answering.evaluator.alongside(answering.check_imports(goal))
        before = self._runs.spent - self._spent_before
        searched = yield from run_search(
            self.budget.for_search(share),
            goal,
            answering.parts.search,
            answering.rng,
            reuse_archive=reuse_archive,
            should_stop=self._should_stop,
            earlier=self.corners.landscape,
            stopping=self.stopping,
        )
        self.corners.landscape = searched.search.landscape
        for number, generation in enumerate(searched.history, len(history)):
            evaluations = before + generation.evaluations * self.archive.runs_per_design
            history.append(generation._replace(generation=number, evaluations=evaluations))
        return searched


def _with_outlook(answer: Answer, searched: Searched, rng: np.random.Generator) -> Answer:
    """A search that has stopped gaining speaks only for the place where it is. The models must speak for the rest."""
    search, row = searched.search, answer.design.row
    if searched.ended_by != Ending.EXHAUSTION and thin_bands(search.archive).any():
        return replace(answer, converged=not searched.may_improve, improving=searched.may_improve or None)
    if searched.ended_by == Ending.EXHAUSTION or is_best_overall(search, row, rng):
        return replace(answer, improving=False, converged=True)
    if searched.may_improve or search.goal.gain(search.best, row) > CLEAR_GAIN:
        return replace(answer, improving=True)
    return replace(answer, converged=True)
