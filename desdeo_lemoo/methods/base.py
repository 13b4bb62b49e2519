"""What the interactive methods share: the protocol, and its steps."""

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from desdeo_lemoo.core.errors import InputError
from desdeo_lemoo.core.limits import MAX_BUDGET
from desdeo_lemoo.core.scale import Scale
from desdeo_lemoo.core.settings import Settings
from desdeo_lemoo.evaluation.evaluator import Evaluating, Evaluator
from desdeo_lemoo.evaluation.failures import OutageWatch, is_surprising, last_failures
from desdeo_lemoo.evaluation.workers import run_batch
from desdeo_lemoo.explain.answer import Answer
from desdeo_lemoo.methods.answers.answering import Answering
from desdeo_lemoo.methods.answers.completion import completed
from desdeo_lemoo.methods.keeper import RunKeeper
from desdeo_lemoo.methods.parts import Parts
from desdeo_lemoo.methods.protocol.evolver import EvolverManners, Unpacking, unpacked
from desdeo_lemoo.methods.protocol.requests import FinalSolution, Satisfied, read_satisfied
from desdeo_lemoo.runs.locking import locked
from desdeo_lemoo.runs.run import Decision, Task
from desdeo_lemoo.runs.step import Progress, Step, Stop, Work
from desdeo_lemoo.search.front.corners import CornerSearch
from desdeo_lemoo.search.log_scales import with_fitting_scales

PAYOFF_BUDGET = 2000
"""For a task beside the answers, when the settings have no budget."""
ESTIMATE_SHARE = 0.4
"""Of the first answer's budget, which `start()` may spend on an unknown ideal and nadir."""
_MAYBE_AN_OUTAGE = (
    "The budget ended on a new kind of failure, so the simulator may have been down. The step after this answer tries "
    "those designs again, and certify() can test the region anew."
)


class BaseMethod(RunKeeper, EvolverManners):
    progress: Callable[[Progress], bool | None] | None = None
    """Called as evaluations finish. When it returns True, the step ends with the best design so far."""

    # The protocol

    def start(self) -> Any:
        """The pending request. An unknown ideal or nadir is estimated first, out of the first answer's budget."""
        while (preparation := self._preparation()) is not None:
            self._complete(*preparation)
        return self._pending()

    def iterate(self, request: Any = None) -> Any:
        """Act on the request's response, or on a preference given directly."""
        response = self._response_to(request)
        satisfied = read_satisfied(response, len(request.shown)) if isinstance(request, Unpacking) else None
        plan = satisfied or self._plan(response)
        if isinstance(plan, Satisfied):
            return self._finish(plan, unpacked(request))
        self._complete(*plan)
        return self._pending()

    def choose(self, answer: Any = None, alternative: int = 0) -> FinalSolution:
        """Finish with the design of any answer, or with one of its alternatives, which are numbered from 1."""
        found = self.run.answer(answer)
        offered = (found.design, *found.alternatives)
        if alternative not in range(len(offered)):
            raise InputError(f"That answer has {len(found.alternatives)} alternatives, and no number {alternative!r}.")
        return self._decide(Decision(offered[alternative], self.run.number_of(found)))

    def reopen(self) -> None:
        """Go on with a run that was finished. The chosen design stands until another is chosen."""
        self.run.finished = False

    @property
    def interrupted(self) -> bool:
        """Whether a step is unfinished. `iterate()` with no argument completes it."""
        return self._unfinished_plan() is not None

    # For subclasses

    def _request(self) -> Any:
        """The request that the run's state calls for."""
        raise NotImplementedError

    def _plan(self, response: Any) -> tuple[Task, Work] | Satisfied:
        """Check a response, and say what to do about it. None resumes or continues the last step."""
        raise NotImplementedError

    def _response_to(self, request: Any) -> Any:
        request = unpacked(request)
        return request.response if hasattr(request, "request_type") else request

    def _unfinished_plan(self) -> tuple[Task, Work] | None:
        """The interrupted step, if this kind of method can resume it."""
        raise NotImplementedError

    def _preparation(self) -> tuple[Task, Work] | None:
        """The step that must be done before there is a request to show."""
        # A first answer that was interrupted is estimating them already.
        return None if self._scale_known else self._unfinished_plan() or (Task("estimate"), self._estimate)

    def _parts(self, settings: Settings | None = None) -> Parts:
        return Parts.chosen(settings or self.settings, self.problem.space)

    def _step_evaluator(self, budget: int, spent: int = 0) -> Evaluator:
        """The evaluator of a step that has just begun, and has `spent` some of its budget beforehand."""
        run, spent = self.run, spent + self.run.spent_before_restart
        left = (self.settings.total_budget or MAX_BUDGET + run.archive.spent) - run.archive.spent
        doubtful = run.doubtful[~run.archive.succeeded(run.doubtful)]
        watch = OutageWatch(run.archive, doubtful) if self._watches_for_outage else None
        return Evaluator(run.archive, min(budget, spent + max(left, 0)), spent, watch, self._parts().notices_noise)

    def _answering(self, rng: np.random.Generator, stop: Stop, settings: Settings, spent: int = 0) -> Answering:
        evaluator = self._step_evaluator(settings.budget or MAX_BUDGET, spent)
        return Answering(evaluator, self._parts(settings), self.run.constraint_names, rng, stop)

    def _spent_on_estimate(self, settings: Settings) -> int:
        """What `start()` has taken from the budget of the step that comes first."""
        run = self.run
        is_first = run.scale is not None and not run.answers and run.question is None
        return min(run.scale.estimation_cost, settings.budget or MAX_BUDGET) if run.scale and is_first else 0

    def _declared_scale(self) -> Scale:
        """What is stated of the objectives, once a result has shown how many there are."""
        scale = self.run.scale or Scale.declared(self.problem, count=max(self.run.archive.objective_count, 1))
        assert scale is not None
        return scale

    def _from_baseline(self, evaluator: Evaluator) -> Evaluating[None]:
        """A run's first evaluations: the baseline, or the probes that choose the scales of plain bounds."""
        run, is_plain = self.run, self.problem.outputs is None and self.problem.space.table is None
        has_begun = run.answers or run.question or run.spent_before_restart or (run.scale and run.scale.estimation_cost)
        if is_plain and self._parts().chooses_scales and not has_begun:
            rng = np.random.default_rng(self.seed)
            run.archive.rescale(
                (yield from with_fitting_scales(evaluator, run.scale.range if run.scale else None, rng))
            )
            self.problem = self.problem.changed(space=run.archive.space)
        if self.problem.baseline is not None and self.run.archive.find(self.problem.baseline) is None:
            yield from evaluator.evaluate_designs(self.problem.baseline[None])

    def _estimate(self, rng: np.random.Generator, stop: Stop) -> Evaluating[None]:
        whole = self._step_evaluator(self.settings.budget or MAX_BUDGET)
        evaluator = whole.share(self._estimate_budget() - whole.spent)
        yield from self._from_baseline(evaluator)
        corners = CornerSearch(self._parts().auxiliary, rng, stop)
        first = evaluator.share(evaluator.remaining - evaluator.remaining // 3)
        scale = yield from corners.refine(evaluator, (yield from corners.explore(first, self._declared_scale)))
        self.run.scale = replace(scale, estimation_cost=whole.spent)

    def _estimate_budget(self) -> int:
        limits = (self.settings.budget, self.settings.total_budget, PAYOFF_BUDGET / ESTIMATE_SHARE)
        return max(int(ESTIMATE_SHARE * min(filter(None, limits))), 1)

    def _record(self, answer: Answer, **fields: Any) -> None:
        run = self.run
        last = last_failures(run.archive, run.rows_before_step)
        if self._watches_for_outage and is_surprising(run.archive, last):
            answer = replace(answer, notes=(*answer.notes, _MAYBE_AN_OUTAGE))
        run.answers.append(completed(answer, run, self.problem, **fields))
        run.scale, run.finished = run.answers[-1].scale, False

    def _begin(self, task: Task, work: Work) -> Step:
        run, cap = self.run, self.settings.total_budget
        if cap is not None and run.spent >= cap and not run.archive.any_succeeded:
            raise InputError(f"The run has spent its total budget of {cap:,} evaluations.")
        left = None if cap is None else max(cap - run.spent + (run.spent_in_step if task == run.task else 0), 0)
        own = self.settings.budget and self.settings.budget - self._spent_on_estimate(self.settings)
        own = self._estimate_budget() if task.kind == "estimate" else own
        budget = min((limit for limit in (own, left) if limit is not None), default=None)
        return Step(run, task, partial(self._noting_doubts, work), self._checkpoint, budget)

    def _complete(self, task: Task, work: Work) -> Any:
        """Run a step to its end on the problem's own functions."""
        if self.problem.model is None and self.run.task not in (None, task):
            raise InputError("Designs still wait for their results: go on with ask() and tell().")
        if self.problem.model is not None:
            self.run.waiting = None
        self._step = None
        with nullcontext() if self.checkpoint is None else locked(self.checkpoint):
            step = self._begin(task, work)
            while (batch := step.waiting()) is not None:
                for evaluations in run_batch(self.problem, batch, self.settings.n_jobs, self.settings.timeout):
                    step.deliver(evaluations)
                    if self.progress is not None and self.progress(step.progress):
                        step.stop.requested = True
        return step.result

    # Internals

    @property
    def _watches_for_outage(self) -> bool:
        """A person sees one themselves, in a laboratory or when they try a design of their own."""
        return self.problem.model is not None and getattr(self.run.task, "kind", None) != "evaluate"

    def _noting_doubts(self, work: Work, rng: np.random.Generator, stop: Stop) -> Evaluating[Any]:
        result = yield from work(rng, stop)
        if self._watches_for_outage:
            self.run.update_doubts()
        return result

    @property
    def _scale_known(self) -> bool:
        return self.run.scale is not None and self.run.scale.complete

    def _pending(self) -> Any:
        return self.chosen if self.run.finished else self._request()

    def _finish(self, satisfied: Satisfied, request: Any) -> FinalSolution:
        """An earlier request still means the designs that it showed."""
        request = request if isinstance(request, Unpacking) else self._request()
        design, answer = request.shown[satisfied.index], getattr(request, "answer", None)
        if not self.run.has(design):
            raise InputError("That is not a request of this run.")
        return self._decide(Decision(design, answer and self.run.number_of(answer)))

    def _decide(self, decision: Decision) -> FinalSolution:
        self._check_writable()
        self._step = None
        self.run.end_step()
        self.run.waiting = None
        self.run.decision, self.run.finished = decision, True
        self._store()
        return self._pending()
