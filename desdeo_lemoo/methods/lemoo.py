"""The reference point method."""

from functools import partial
from types import MappingProxyType
from typing import Any

import numpy as np

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.core.errors import InputError
from desdeo_lemoo.core.scale import Scale
from desdeo_lemoo.evaluation.evaluator import Evaluating
from desdeo_lemoo.explain.answer import Steering
from desdeo_lemoo.methods.advice import AdvisingMethod
from desdeo_lemoo.methods.ask_tell import AskTellMethod
from desdeo_lemoo.methods.requests import ReferencePointRequest, Satisfied, SolutionResponse, read_reference, size_of
from desdeo_lemoo.methods.solving import solve
from desdeo_lemoo.preferences.fitness import Achievement, Fitness, UserFitness
from desdeo_lemoo.preferences.goal import Goal
from desdeo_lemoo.runs.run import Task
from desdeo_lemoo.runs.step import Stop, Work


class LEMOOMethod(AdvisingMethod, AskTellMethod):
    """Reference point in; the best design and its explanation out.

    `problem` is a `FunctionProblem`, a classic `MOProblem` or a DESDEO 2 `Problem`. With a
    `checkpoint` path, every evaluation is stored as it finishes, and `load` resumes the run.
    """

    _interaction_types = MappingProxyType({"Reference point": "The values that you hope for."})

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
        self._complete(*plan)
        return self._pending()

    def has_answered(self, reference: Any) -> bool:
        """Whether the latest answer is a finished one for this reference point; None is any."""
        last = self.run.answers[-1].reference if self.run.answers and not self.interrupted else None
        return last is not None and (reference is None or np.array_equal(last, self.scale.point(reference)))

    def _request(self) -> ReferencePointRequest:
        answers, task = self.run.answers, self.run.task
        request = (
            SolutionResponse(answers[-1])
            if answers
            else ReferencePointRequest(self.scale, self.run.archive.failure_summary())
        )
        if task is not None and task.kind == "reference":
            request.response = np.array(task.values[1:])
        return request

    def _plan(self, response: Any, steps: int = 0) -> tuple[Task, Work] | Satisfied:
        run = self.run
        # A plain function has not shown yet how many objectives it has, so the reference point says.
        scale = run.scale or Scale.declared(self.problem, count=run.archive.objective_count or size_of(response))
        assert scale is not None
        reference = read_reference(response, scale, 1 + len(run.answers[-1].alternatives) if run.answers else 0)
        if isinstance(reference, Satisfied):
            return reference
        if reference is None:
            if unfinished := self._unfinished_plan():
                return unfinished
            if (reference := self._last_reference()) is None:
                raise InputError("Give a reference point first: set the request's response.")
        return Task("reference", (steps, *reference.tolist())), partial(self._search, reference, steps)

    def _unfinished_plan(self) -> tuple[Task, Work] | None:
        task = self.run.task
        if task is None or task.kind != "reference":
            return None
        return task, partial(self._search, np.array(task.values[1:]), int(task.values[0]))

    def _last_reference(self) -> Floats | None:
        return next((a.reference for a in reversed(self.run.answers) if a.reference is not None), None)

    def _search(self, reference: Floats, steps: int, rng: np.random.Generator, stop: Stop) -> Evaluating[None]:
        settings = self.settings.divided(steps) if steps else self.settings
        steering = self._steering(self.scale, steps) if steps else None

        def goal_for(scale: Scale) -> Goal:
            settings.allowed_loss(scale)  # refuse a wrong tolerance before the search, not after it
            fitness: Fitness = Achievement.toward(scale.point(reference), scale)
            if settings.fitness is not None:
                fitness = UserFitness(settings.fitness, reference, scale)
            return Goal(self.run.archive, scale, fitness, scale.normalise(steering.waypoint) if steering else None)

        answering = self._answering(rng, stop, settings, self._spent_on_estimate(settings))
        yield from self._from_baseline(answering.for_search)
        last = self._last_reference()
        goes_on = not answering.parts.restarts or last is None or np.array_equal(reference, last)
        answer = yield from solve(answering, self._declared_scale, goal_for, reuse_archive=goes_on)
        self._record(answer, reference=reference, steering=steering and steering.toward(answer.design.objectives))

    def _steering(self, scale: Scale, steps: int) -> Steering:
        last = self.run.answers[-1].steering if self.run.answers else None
        return last if last is not None and last.steps_left else Steering(scale.nadir, steps)
