"""An answer to a preference that has hard limits, or that is to come with a set of solutions."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from desdeo_lemoo.core.scale import Scale
from desdeo_lemoo.core.settings import Settings
from desdeo_lemoo.evaluation.archive import Archive
from desdeo_lemoo.evaluation.evaluator import Evaluating
from desdeo_lemoo.explain.answer import Answer, Steering
from desdeo_lemoo.explain.design import Design
from desdeo_lemoo.methods.answers.answering import Answering
from desdeo_lemoo.preferences.fitness import UserFitness
from desdeo_lemoo.preferences.goal import Goal
from desdeo_lemoo.preferences.kinds import KINDS
from desdeo_lemoo.preferences.limits import Shortfall, missed
from desdeo_lemoo.preferences.preference import Aim, StatedPreference
from desdeo_lemoo.search.front.coverage import front_of, representatives
from desdeo_lemoo.search.front.solution_set import SetSearch
from desdeo_lemoo.search.loop import Searched, run_search

LEAST_TOLERANCE = 1e-9
"""In ranges, for a design that lies on its limit."""


def goal_of(
    stated: StatedPreference, archive: Archive, scale: Scale, settings: Settings, steering: Steering | None
) -> Goal:
    kind = KINDS[stated.kind]
    aim, reference = kind.aim(stated.rows, scale), kind.reference(stated.rows)
    is_own = settings.fitness is not None and reference is not None
    fitness = UserFitness(settings.fitness, reference, scale) if is_own else aim.fitness  # type: ignore[arg-type]
    return Goal(archive, scale, fitness, scale.normalise(steering.waypoint) if steering else None, limits=aim.limits)


class Following(Answering):
    """Between the search and the explanation, it sees to the limits and spreads the solutions."""

    def __init__(self, *common: Any, aim_for: Callable[[Scale], Aim], solutions: int | None, limited: bool) -> None:
        super().__init__(*common, solutions=solutions or 1, limited=limited)  # type: ignore[misc]
        self._aim_for, self._solutions = aim_for, solutions

    def explain(
        self,
        goal: Goal,
        searched: Searched | None = None,
        solution: int | None = None,
        untested: str | None = None,
        earlier: Answer | None = None,
    ) -> Evaluating[Answer]:
        aim, scale = self._aim_for(goal.scale), goal.scale
        if aim.limits:
            goal = yield from self._limits_met_or_nearest(goal, aim)
            solution = None if isinstance(goal.fitness, Shortfall) else solution
        offered = goal if solution is None else replace(goal, reserves=self.reserves(solution))
        if self.budget.solutions:
            evaluator = self.evaluator.share(self.budget.solutions)
            search = SetSearch(evaluator, offered, aim.interest, self.parts.auxiliary, self.rng, self.is_stopped)
            yield from search.run()
        explained = self._within_limits(goal, aim, solution) if aim.limits else goal
        answer = yield from super().explain(explained, searched, solution, untested, earlier)

        def unmet(design: Design) -> tuple[str, ...]:
            return missed(aim.limits, scale.normalise(design.objectives))

        answer = replace(answer, unmet=unmet(answer.design))
        answer = answer if self._solutions is None else self._with_set(answer, offered, aim, self._solutions)
        return replace(answer, alternatives=tuple(d for d in answer.alternatives if answer.unmet or not unmet(d)))

    def _limits_met_or_nearest(self, goal: Goal, aim: Aim) -> Evaluating[Goal]:
        """The goal itself, or else that of the feasible design that comes closest. Constraints never give way to it."""
        evaluator = self.evaluator.share(self.budget.limits)

        def is_met() -> bool:
            return goal.is_met_by(goal.best())

        nearest = Goal(self.archive, goal.scale, Shortfall(aim.limits), goal.ceiling)
        for aimed, is_done in ((nearest, is_met), (goal, lambda: not is_met())):
            if evaluator.remaining and not is_done() and not self.is_stopped():
                yield from run_search(
                    evaluator,
                    aimed,
                    self.parts.search,
                    self.rng,
                    stopping=self.budget.stopping(is_first=False),
                    should_stop=lambda done=is_done: "stall" if done() else self.is_stopped(),  # type: ignore[misc]
                )
        yield from self.check_imports(goal if is_met() else nearest)
        return goal if is_met() else nearest

    def _within_limits(self, goal: Goal, aim: Aim, solution: int | None) -> Goal:
        """Rules must not call a design good that passes a limit, so the tolerance ends there.

        Their tests may find a better design. The goal that is returned takes it only if it leaves that tolerance room.
        """
        scale, ceiling = goal.scale, np.min([limit.ceiling for limit in aim.limits], axis=0)
        values = scale.normalise(self.archive.mean_objectives(goal.best() if solution is None else solution))
        ceiling = np.where(ceiling < values, np.inf, ceiling)  # a limit that is not met
        room = np.maximum(ceiling - values, LEAST_TOLERANCE)
        tolerance = np.minimum(self.settings.allowed_loss(scale), room * scale.range)
        self.settings = replace(self.settings, tolerance=tuple(tolerance))
        lowered = np.maximum(ceiling - tolerance / scale.range, values)
        return replace(goal, ceiling=lowered if goal.ceiling is None else np.minimum(lowered, goal.ceiling))

    def _with_set(self, answer: Answer, goal: Goal, aim: Aim, count: int) -> Answer:
        rows, first = front_of(goal), goal.scale.normalise(answer.design.objectives)
        front = goal.scale.normalise(np.reshape([self.archive.mean_objectives(row) for row in rows], (-1, len(first))))
        # With noise, the answer was chosen by models, and a lucky run of a neighbour may seem to dominate it.
        is_other = (front < first).any(axis=1) & (front > first).any(axis=1)
        rows, front = rows[is_other], front[is_other]
        if len(rows):
            region = aim.interest(np.vstack([first, front]))
            rows = goal.order(rows[representatives(front, region, first, count - 1, self.rng)])
        short = f"Only {len(rows) + 1} of the {count} solutions asked for were found; the other designs are no better."
        notes = (*answer.notes, short) if len(rows) + 1 < count else answer.notes
        return replace(answer, alternatives=tuple(Design.at(self.archive, row) for row in rows), notes=notes)
