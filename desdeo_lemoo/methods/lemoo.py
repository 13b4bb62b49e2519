"""The method for reference points and the other stated preferences."""

from functools import partial
from types import MappingProxyType
from typing import Any

import numpy as np

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.core.errors import InputError
from desdeo_lemoo.core.scale import Scale
from desdeo_lemoo.core.settings import Settings
from desdeo_lemoo.evaluation.evaluator import Evaluating, Evaluator
from desdeo_lemoo.evaluation.failures import Failures
from desdeo_lemoo.explain.answer import Steering
from desdeo_lemoo.methods.advice import AdvisingMethod
from desdeo_lemoo.methods.answers import budget
from desdeo_lemoo.methods.answers.answering import goal_of
from desdeo_lemoo.methods.answers.solving import solve
from desdeo_lemoo.methods.laboratory.ask_tell import AskTellMethod
from desdeo_lemoo.methods.protocol.requests import (
    ReferencePointRequest,
    Satisfied,
    SolutionResponse,
    checked_preference,
    objectives_of,
    preference_in,
    read_satisfied,
    size_of,
    unpacked,
)
from desdeo_lemoo.preferences.goal import Goal
from desdeo_lemoo.preferences.kinds import INTERACTION_TYPES, KINDS
from desdeo_lemoo.preferences.preference import Preference, Situation, StatedPreference
from desdeo_lemoo.preferences.reference_point import ReferencePoint
from desdeo_lemoo.preferences.whole_front import WholeFront
from desdeo_lemoo.runs.run import Task
from desdeo_lemoo.runs.step import Plan, Stop


class LEMOOMethod(
    AdvisingMethod[ReferencePointRequest, SolutionResponse], AskTellMethod[ReferencePointRequest, SolutionResponse]
):
    """A reference point or another preference in; the best design and its explanation out.

    `problem` is a `FunctionProblem`, a `Simulation`, or a problem of either DESDEO. With a
    `checkpoint` path, every evaluation is stored as it finishes, and `load` resumes the run.
    """

    _interaction_types = MappingProxyType({title: kind.prompt for title, kind in INTERACTION_TYPES.items()})

    def steer(self, request: Any = None, steps: int = 5) -> SolutionResponse:
        """Take one of `steps` small steps from the nadir, in the manner of NAUTILUS.

        Each spends that share of the budget and may have a new reference point. The answer's waypoint
        improves in every objective from step to step. After the last step, a new approach begins.
        """
        if not isinstance(steps, int | np.integer) or not 1 <= steps <= 1000:
            raise InputError(f"`steps` must be a whole number from 1 to 1000, not {steps!r}.")
        if not self._scale_known:
            self.start()
        plan = self._plan(self._response_to(request), int(steps))
        if isinstance(plan, Satisfied):
            raise InputError("To finish, pass the response to iterate().")
        return self._answered(plan)

    def has_answered(self, reference: Any) -> bool:
        """Whether the latest answer is a finished one for this reference point; None is any."""
        if not self.run.answers or self.interrupted or (last := self.run.answers[-1]).stated is None:
            return False
        if last.evaluations == 0 and self.spent < (self.settings.total_budget or 0):
            return False  # it came when a smaller total budget was spent
        if (claim := last.explanation.reliability) is not None and claim.required != self.settings.reliability:
            return False
        if reference is None:
            return True
        is_point = last.stated.kind == ReferencePoint.kind
        return is_point and np.array_equal(last.stated.rows[0], self.scale.point(reference))

    @property
    def _expected(self) -> type[Preference]:
        return INTERACTION_TYPES[self._interaction_type or ReferencePoint.title]

    def _request(self) -> ReferencePointRequest:
        run = self.run
        request = (
            SolutionResponse(run.answers[-1], self._expected, self._last_reference())
            if run.answers
            else ReferencePointRequest(self._situation(self.scale), Failures.of(run.archive), self._expected)
        )
        if (stated := self._unfinished_preference()) is not None:
            is_plain = stated.kind == self._expected.kind == ReferencePoint.kind
            request.response = stated.rows[0] if is_plain else stated
        return request

    def _response_to(self, request: Any) -> Any:
        request = unpacked(request)
        return request.meaning if isinstance(request, ReferencePointRequest) else super()._response_to(request)

    def _preparation(self) -> Plan | None:
        if self._scale_known and self._expected.needs_answer and not self.run.answers and not self.run.finished:
            return self._unfinished_plan() or self._plan_for(WholeFront(), 0)
        return super()._preparation()

    def _plan(self, response: Any, steps: int = 0) -> Plan | Satisfied:
        answers = self.run.answers
        if satisfied := read_satisfied(response, len(answers[-1].solutions) if answers else 0):
            return satisfied
        if (preference := preference_in(response, self._expected)) is None:
            if unfinished := self._unfinished_plan():
                return unfinished
            if (preference := self._last_preference()) is None:
                raise InputError("Give a reference point first: set the request's response.")
        return self._plan_for(preference, steps)

    def _plan_for(self, preference: Preference | StatedPreference, steps: int) -> Plan:
        stated = checked_preference(preference, self._situation(self._scale_to_read(preference)))
        if self.settings.fitness is not None and KINDS[stated.kind].reference(stated.rows) is None:
            raise InputError(f"Settings.fitness needs a reference point, and this preference ({stated.kind}) has none.")
        return self._plan_to_search(stated, steps)

    def _plan_to_search(self, stated: StatedPreference, steps: int) -> Plan:
        settings = self.settings.divided(steps) if steps else self.settings
        task, work = Task(stated.kind, (steps, *stated.flattened())), partial(self._search, stated, steps, settings)
        spent = self._spent_on_estimate
        return Plan(task, work, partial(budget.for_preference, self.run, settings, spent, steps), spent)

    def _scale_to_read(self, preference: Preference | StatedPreference) -> Scale:
        """A plain function has not shown yet how many objectives it has. A reference point says; others must wait."""
        count = self.run.archive.objective_count
        if isinstance(preference, ReferencePoint):
            count = count or size_of(preference.point)
        if scale := self.run.scale or Scale.declared(self.problem, count=count):
            return scale
        if self.problem.model is not None:
            self.start()
        return self.scale

    def _situation(self, scale: Scale) -> Situation:
        offered = objectives_of(self.run.answers[-1].solutions if self.run.answers else (), scale)
        return Situation(scale, offered, self._last_reference(), self._last_preference())

    def _unfinished_preference(self) -> StatedPreference | None:
        task = self.run.task
        if task is None or task.kind not in KINDS:
            return None
        count = len(task.values) - 1 if task.kind == ReferencePoint.kind else len(self._declared_scale().names)
        return StatedPreference.unflattened(task.kind, task.values[1:], count)

    def _unfinished_plan(self) -> Plan | None:
        task, stated = self.run.task, self._unfinished_preference()
        return self._plan_to_search(stated, int(task.values[0])) if task and stated else super()._unfinished_plan()

    def _last_preference(self) -> StatedPreference | None:
        return next((a.stated for a in reversed(self.run.answers) if a.stated is not None), None)

    def _last_reference(self) -> Floats | None:
        return next((a.reference for a in reversed(self.run.answers) if a.reference is not None), None)

    def _search(
        self,
        stated: StatedPreference,
        steps: int,
        settings: Settings,
        evaluator: Evaluator,
        rng: np.random.Generator,
        stop: Stop,
    ) -> Evaluating[None]:
        steering = self._steering(self.scale, steps) if steps else None

        def goal_for(scale: Scale) -> Goal:
            settings.allowed_loss(scale)  # refuse a wrong tolerance before the search, not after it
            scale.point(np.nan_to_num(stated.rows[0]))  # only now may it be known how many objectives there are
            return goal_of(stated, evaluator.archive, scale, settings, steering)

        answering = self._answering(evaluator, rng, stop, settings, stated)
        yield from self._from_baseline(answering.budget.for_search(confirms=False))
        last = self._last_preference()
        goes_on = not answering.parts.restarts or last is None or last.flattened() == stated.flattened()
        answer = yield from solve(answering, self._declared_scale, goal_for, reuse_archive=goes_on)
        moved = steering and steering.toward(answer.design.objectives)
        self._record(answer, stated=stated, reference=KINDS[stated.kind].reference(stated.rows), steering=moved)

    def _steering(self, scale: Scale, steps: int) -> Steering:
        last = self.run.answers[-1].steering if self.run.answers else None
        return last if last is not None and last.steps_left else Steering(scale.nadir, steps)
