"""One step of a run: it hands out trials, takes their results, and keeps the checkpoint up to date."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Any

import numpy as np

from desdeo_lemoo.core.errors import EvaluationError, InputError
from desdeo_lemoo.core.result import Evaluation
from desdeo_lemoo.evaluation.bands import BandWatch
from desdeo_lemoo.evaluation.checks import check_results
from desdeo_lemoo.evaluation.evaluator import Evaluator
from desdeo_lemoo.evaluation.failures import FailureWatch, Outage
from desdeo_lemoo.evaluation.ledger import Evaluating, Ledger
from desdeo_lemoo.evaluation.proposer import Proposer, Watch
from desdeo_lemoo.evaluation.trials import Purpose, Trial
from desdeo_lemoo.evaluation.workers import Workers
from desdeo_lemoo.runs.checkpoint import Checkpoint
from desdeo_lemoo.runs.run import Run, Task
from desdeo_lemoo.system.isolation import single_threaded_blas

TIMED_EVALUATIONS = 3


@dataclass
class Stop:
    """Says why a step should end now, if it should."""

    time_limit: float | None = None
    requested: bool = False
    started: float = field(default_factory=time.monotonic)

    def __call__(self, share_of_time: float = 1.0) -> str | None:
        if self.time_limit is not None and time.monotonic() - self.started >= share_of_time * self.time_limit:
            return "time"
        return "request" if self.requested else None


@dataclass(frozen=True)
class Plan:
    """What a step is to do. Its work may change the run only once every result is in."""

    task: Task
    work: Callable[[Evaluator, np.random.Generator, Stop], Evaluating[Any]]
    budget: int | Callable[[], int | None] | None
    """A function is asked when the log stands where the step began, so that a replay gets the same."""
    spent_before: int = 0
    """The part of the budget that an earlier step took."""
    expected: int | None = None
    """What it is meant to spend, if that is less than it may."""


@dataclass(frozen=True)
class Progress:
    evaluations: int
    """Finished in this step."""
    budget: int | None
    seconds_left: float | None = None
    """How long the whole rest of the budget would take, once a few evaluations have been timed."""


class Step:
    def __init__(self, run: Run, plan: Plan, checkpoint: Checkpoint | None, notices_noise: bool, is_told: bool) -> None:
        """A step that was interrupted is replayed. `is_told` says that someone else runs the designs."""
        self.run, self.plan, self.checkpoint, self._is_told = run, plan, checkpoint, is_told
        if checkpoint is not None:
            checkpoint.check_unchanged()
        run.begin_step(plan.task, abandons=not is_told)
        self.stop, self._timed, whole = Stop(run.settings.time_limit), 0, run.log
        entries = whole.entries[whole.step_start :]
        run.log = whole.rewound() if entries else whole
        budget = plan.budget() if callable(plan.budget) else plan.budget
        self._is_limited = budget is not None or run.settings.total_budget is not None
        self.ledger = Ledger(run.log, run.affordable(budget, plan.spent_before), plan.spent_before, notices_noise)
        evaluator = Evaluator(self.ledger)
        # A person sees an outage themselves, in a laboratory or when they try a design of their own.
        may_probe = not is_told and plan.task.kind != "evaluate"
        watches: list[Watch] = [
            FailureWatch(evaluator.of_runs, may_probe),
            *[BandWatch(evaluator.of_runs)] * may_probe,
        ]
        self.proposer = Proposer(self.ledger, self._work(evaluator), watches)
        with self._guarded():
            try:
                self.proposer.replay(entries)
            except BaseException:
                run.log = whole
                raise
        self._store()

    @property
    def is_done(self) -> bool:
        return self.run.task is None

    @property
    def progress(self) -> Progress:
        log, plan = self.run.log, self.plan
        done = log.cost_in_step - len(log.under_way)
        budget = plan.expected or (max(self.ledger.budget - plan.spent_before, 0) if self._is_limited else None)
        if budget is None or self._timed < TIMED_EVALUATIONS:
            return Progress(done, budget)
        pace = (time.monotonic() - self.stop.started) / self._timed
        return Progress(done, budget, pace * max(budget - done, 0))

    def ask(self, count: int, in_rounds: bool) -> list[Trial]:
        """Up to `count` new trials. If there are none and none waits, the step is done."""
        self.ledger.is_closed |= self.stop.requested or (bool(self.stop()) and self.run.archive.any_succeeded)
        with self._guarded():
            trials = self.proposer.propose(count, in_rounds)
        if self.proposer.is_done and not self.is_done:
            self.run.end_step()
            self.run.steps += 1
            self._store()
        return trials

    def advance(self) -> None:
        """End the step if it needs no more designs."""
        with self._guarded():
            self.proposer.has_design(in_rounds=True)
        self.ask(0, in_rounds=True)

    def tell(self, trials: list[Trial], results: list[Evaluation]) -> None:
        check_results(self.run.log, results)
        for trial, result in zip(trials, results, strict=True):
            self.run.log.record(trial.number, result)
        self._timed += len(results)
        if self.checkpoint is not None:
            self.checkpoint.add_trials(self.run)

    def run_on(self, workers: Workers, vectorized: bool, report: Callable[[Progress], bool | None]) -> None:
        """Keep the workers busy until the step is done. When `report` returns True, nothing new starts."""
        in_rounds, interrupted = self.run.settings.in_rounds, self.run.log.under_way
        while not self.is_done:
            call = self._next_call(interrupted, workers, vectorized, in_rounds) if workers.are_free else []
            if call:
                workers.start(call)
            for trials, results in workers.finished(wait=not call):
                self.tell(trials, results)
                self.stop.requested |= bool(report(self.progress))

    def _next_call(self, interrupted: list[Trial], workers: Workers, vectorized: bool, in_rounds: bool) -> list[Trial]:
        """A vectorised function gets its share of a queue in one call, if nothing else is proposed meanwhile."""
        while interrupted and self.stop.requested:
            self.run.log.withdraw(interrupted.pop().number)
        if interrupted:
            return [interrupted.pop(0)]
        call, queue = self.ask(1, in_rounds), self.ledger.queue
        if vectorized and (in_rounds or workers.count == 1) and not self.run.log.has_raised_in_batch:
            others = sum(1 for _ in takewhile(lambda request: request.together, queue))
            call += self.ask(others // (workers.count - len(workers.calls)), in_rounds) if others else []
        return call

    def _work(self, evaluator: Evaluator) -> Evaluating[Any]:
        result = yield from self.plan.work(evaluator, self.run.generator(), self.stop)
        yield from evaluator.until_quiet()
        return result

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        """Around the proposer's turns. After an error, the step can only be begun anew."""
        run = self.run
        try:
            with single_threaded_blas():
                yield
        except (EvaluationError, InputError) as error:
            if isinstance(error, Outage):
                run.log = run.log.without(error.trials)
            elif isinstance(error, EvaluationError) and not self._is_told:
                # The function may be mended, and else other designs may have more luck.
                run.log = run.log.without(n for n, t in run.log.trials.items() if t.purpose is not Purpose.OWN)
                run.steps += 1
            else:  # asking the same again would fail again, and experiments that failed are results too
                run.end_step()
            self._store()
            raise
        except BaseException:
            run.log = run.log.without([])  # Ctrl-C may have come while the archive was being changed
            raise

    def _store(self) -> None:
        if self.checkpoint is not None:
            self.checkpoint.commit(self.run)
