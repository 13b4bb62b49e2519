"""What the interactive methods share: the protocol, and its steps."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import replace
from typing import Any, Generic, TypeVar, overload

import numpy as np

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.core.errors import InputError
from desdeo_lemoo.core.scale import Scale
from desdeo_lemoo.core.settings import Settings
from desdeo_lemoo.evaluation.evaluator import Evaluator
from desdeo_lemoo.evaluation.failures import is_surprising, last_failures
from desdeo_lemoo.evaluation.ledger import Evaluating
from desdeo_lemoo.evaluation.scenarios import ScenarioArchive
from desdeo_lemoo.evaluation.trials import Purpose
from desdeo_lemoo.evaluation.workers import workers_for
from desdeo_lemoo.explain.answer import Answer
from desdeo_lemoo.methods.answers import budget
from desdeo_lemoo.methods.answers.answering import Answering
from desdeo_lemoo.methods.answers.completion import completed
from desdeo_lemoo.methods.parts import Parts
from desdeo_lemoo.methods.protocol.evolver import EvolverInterface
from desdeo_lemoo.methods.protocol.requests import FinalSolution, Satisfied, Unpacking, read_satisfied, unpacked
from desdeo_lemoo.preferences.preference import Preference, StatedPreference
from desdeo_lemoo.runs.locking import locked
from desdeo_lemoo.runs.run import Decision, Task
from desdeo_lemoo.runs.step import Plan, Progress, Step, Stop
from desdeo_lemoo.search.front.corners import CornerSearch
from desdeo_lemoo.search.front.ranges import scale_from_archive
from desdeo_lemoo.search.log_scales import with_fitting_scales
from desdeo_lemoo.search.loop import Ending
from desdeo_lemoo.search.robust.leading import lead_with_hardest
from desdeo_lemoo.tables.problem import LookUp

Request = TypeVar("Request")
Response = TypeVar("Response")
"""What a method asks first, and the request that also shows an answer."""

_MAYBE_AN_OUTAGE = (
    "The budget ended on a new kind of failure, so the simulator may have been down. The step after this answer tries "
    "those designs again, and the ranges can then be tested anew."
)


class BaseMethod(EvolverInterface, Generic[Request, Response]):
    progress: Callable[[Progress], bool | None] | None = None
    """Called as evaluations finish. When it returns True, the step ends with the best design so far."""

    # The protocol

    def start(self) -> Request | FinalSolution:
        """The pending request. An unknown ideal or nadir is estimated first, out of the first answer's budget."""
        while (preparation := self._preparation()) is not None:
            self._complete(preparation)
        return self._pending()

    def requests(self) -> Request | FinalSolution:
        """The pending request, for the kind of preference that is set now."""
        return self.start()

    @overload
    def iterate(self, request: Sequence[Any] | Floats | Preference | None = None) -> Response: ...
    @overload
    def iterate(self, request: object) -> Response | FinalSolution: ...
    def iterate(self, request: Any = None) -> Response | FinalSolution:
        """Act on the request's response, or on a preference given directly. Only `satisfied` gives a final solution."""
        response = self._response_to(request)
        satisfied = read_satisfied(response, len(request.shown)) if isinstance(request, Unpacking) else None
        plan = satisfied or self._plan(response)
        if isinstance(plan, Satisfied):
            return self._finish(plan, unpacked(request))
        return self._answered(plan)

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

    def _request(self) -> Request:
        """The request that the run's state calls for."""
        raise NotImplementedError

    def _plan(self, response: Any) -> Plan | Satisfied:
        """Check a response, and say what to do about it. None resumes or continues the last step."""
        raise NotImplementedError

    def _response_to(self, request: Any) -> Any:
        request = unpacked(request)
        return request.response if hasattr(request, "request_type") else request

    def _unfinished_plan(self) -> Plan | None:
        """The interrupted step, if this kind of method can resume it."""
        raise NotImplementedError

    def _preparation(self) -> Plan | None:
        """The step that must be done before there is a request to show."""
        if self._scale_known:
            return None
        expected = budget.for_estimate(self.settings, self.run.archive)
        estimate = Plan(Task("estimate"), self._estimate, self.settings.most_per_answer, expected=expected)
        return self._unfinished_plan() or estimate  # a first answer that was interrupted is estimating them already

    def _parts(self, settings: Settings | None = None) -> Parts:
        settings, space, model = settings or self.settings, self.problem.space, self.problem.model
        may_lead = space.scenarios is not None and settings.preset == "default"
        return replace(
            Parts.chosen(settings, space.of_designs),
            checks_imports=model is not None and not isinstance(model, LookUp),
            leads_with_one_scenario=may_lead and not self.problem.has_recourse,
        )

    def _answering(
        self,
        evaluator: Evaluator,
        rng: np.random.Generator,
        stop: Stop,
        settings: Settings,
        stated: StatedPreference | None = None,
    ) -> Answering:
        parts = self._parts(settings)
        if stated is None:  # every candidate of a ranking is shown, and so is run in all scenarios
            parts = replace(parts, leads_with_one_scenario=False)
        return Answering(evaluator, parts, rng, stop, self.run.answers, stated)

    @property
    def _spent_on_estimate(self) -> int:
        """What `start()` has taken from the budget of the step that comes first."""
        run = self.run
        return run.scale.estimation_cost if run.scale and not run.answers and run.question is None else 0

    def _declared_scale(self, count: int = 1) -> Scale:
        """What is stated of the objectives. There are taken to be `count`, until a result shows how many."""
        scale = self.run.scale or Scale.declared(self.problem, count=self.run.archive.objective_count or count)
        assert scale is not None
        return scale

    def _from_baseline(self, evaluator: Evaluator) -> Evaluating[None]:
        """A run's first evaluations: the baseline, or the probes that choose the scales of plain bounds."""
        run, space = self.run, self.problem.space
        if isinstance(run.archive, ScenarioArchive):
            return (yield from lead_with_hardest(evaluator, self.problem.baseline, self._declared_scale(), self.seed))
        is_plain = self.problem.outputs is None and space.table is None
        has_begun = run.answers or run.question or (run.scale and run.scale.estimation_cost)
        if is_plain and self._parts().chooses_scales and not has_begun:
            rng = np.random.default_rng(self.seed)
            ranges = run.scale.range if run.scale else None
            run.archive.rescale((yield from with_fitting_scales(evaluator, ranges, rng)))
            self.problem = self.problem.changed(space=run.archive.space)
        if self.problem.baseline is not None and self.run.archive.find(self.problem.baseline) is None:
            yield from evaluator.start(self.problem.baseline[None])

    def _estimate(self, whole: Evaluator, rng: np.random.Generator, stop: Stop) -> Evaluating[None]:
        archive, runs = self.run.archive, whole.of_runs
        most = budget.for_estimate(self.settings, archive) - runs.spent
        if self._parts().leads_with_one_scenario:
            evaluator = runs.share(most, Purpose.RANGES)
        else:
            evaluator = whole.share(max(most // archive.runs_per_design, 1), Purpose.RANGES)
        yield from self._from_baseline(evaluator)
        corners = CornerSearch(self._parts().auxiliary, rng, stop)
        first = evaluator.share(evaluator.remaining - evaluator.remaining // 3)
        scale = yield from corners.refine(evaluator, (yield from corners.explore(first, self._declared_scale)))
        if not whole.ledger.is_quiet or evaluator.archive is not archive:
            yield from whole.until_quiet()
            scale = scale_from_archive(archive, scale)
        self.run.scale = replace(scale, estimation_cost=runs.spent)

    def _record(self, answer: Answer, **fields: Any) -> None:
        run, archive = self.run, self.run.archive
        last = last_failures(archive, archive.rows)
        is_new = len(last) and archive.numbers[last[-1]] > run.log.before_step
        if self.problem.model is not None and is_new and is_surprising(archive, last):
            answer = replace(answer, notes=(*answer.notes, _MAYBE_AN_OUTAGE))
        answer = completed(answer, run, self.problem, **fields)
        if answer.ended_by == Ending.SHARE and not budget.left_for_searches(run):
            answer = replace(answer, ended_by=Ending.BUDGET)
        if not (run.answers and _adds_nothing(answer, run.answers[-1])):
            run.answers.append(answer)
        run.scale, run.finished = run.answers[-1].scale, False

    def _begin(self, plan: Plan, is_told: bool) -> Step:
        run, cap = self.run, self.settings.total_budget
        if cap is not None and run.spent >= cap and not run.log.whole_archive().any_succeeded:
            raise InputError(f"The run has spent its total budget of {cap:,} evaluations.")
        size = run.archive.runs_per_design
        if size > 1 and (most := min(filter(None, [cap, self.settings.most_per_answer]), default=np.inf)) < 3 * size:
            raise InputError(
                f"Each run of a scenario is an evaluation, so {size} need a budget of {3 * size}, not {most}."
            )
        self._step = None
        return Step(run, plan, self._checkpoint, self._parts().notices_noise, is_told)

    def _complete(self, plan: Plan) -> Any:
        """Run a step to its end on the problem's own functions."""
        problem, settings = self.problem, self.settings
        if problem.model is None and self.run.task not in (None, plan.task):
            raise InputError("Designs still wait for their results: go on with ask() and tell().")
        with nullcontext() if self.checkpoint is None else locked(self.checkpoint):
            step = self._begin(plan, is_told=problem.model is None)
            if problem.model is None:
                step.advance()
            else:
                with workers_for(problem, settings.n_jobs, settings.timeout, self.executor) as workers:
                    step.run_on(workers, problem.vectorized, lambda state: self.progress and self.progress(state))
            if not step.is_done:
                if self._unfinished_plan() is None and not self.run.log.under_way:
                    self.run.end_step()
                    self._store()
                raise InputError("This problem has no objective function: evaluate its designs with ask() and tell().")
        return step.proposer.result

    # Internals

    @property
    def _scale_known(self) -> bool:
        return self.run.scale is not None and self.run.scale.complete

    def _pending(self) -> Any:
        return self.chosen if self.run.finished else self._request()

    def _answered(self, plan: Plan) -> Response:
        self._complete(plan)
        return self._pending()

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
        self.run.decision, self.run.finished = decision, True
        self._store()
        return self._pending()


def _adds_nothing(answer: Answer, last: Answer) -> bool:
    """The same preference, asked again when the total budget has nothing left for it."""
    if answer.evaluations or answer.left is None or answer.stated is None or last.stated is None or answer.steering:
        return False
    return answer.design.row == last.design.row and answer.stated.flattened() == last.stated.flattened()
