"""Drive one step of a run: hand out its batches, and take their results."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.core.errors import EvaluationError, InputError
from desdeo_lemoo.evaluation.archive import Archive
from desdeo_lemoo.evaluation.constraints import TRUTH_VALUE_SAMPLE, flips_a_constant, refuse_zeros_and_ones
from desdeo_lemoo.evaluation.evaluator import Batch, Evaluating
from desdeo_lemoo.evaluation.failures import Outage, OutageOver
from desdeo_lemoo.evaluation.result import Evaluation, Unusable
from desdeo_lemoo.runs.checkpoint import Checkpoint
from desdeo_lemoo.runs.journal import Journal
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


Work = Callable[[np.random.Generator, Stop], Evaluating[Any]]
"""It may change the run only after its last evaluation."""


@dataclass(frozen=True)
class Progress:
    evaluations: int
    """Finished in this step."""
    budget: int | None
    seconds_left: float | None = None
    """How long the rest of the budget will take, once a few evaluations have been timed."""


class Step:
    def __init__(self, run: Run, task: Task, work: Work, checkpoint: Checkpoint | None, budget: int | None) -> None:
        self.run, self.checkpoint, self.budget = run, checkpoint, budget
        if checkpoint is not None:
            checkpoint.check_unchanged()
        run.begin_step(task)
        self._store()
        self.stop = Stop(run.settings.time_limit)
        self.result: Any = None
        self._begin = lambda: work(run.generator(), self.stop)
        self._work = self._begin()
        self._batch: Batch | None = None
        self._done = False
        self._timed = 0

    @property
    def progress(self) -> Progress:
        run = self.run
        done = run.spent_before_restart + len(run.archive) - run.rows_before_step + len(run.journal)
        if self.budget is None or self._timed < TIMED_EVALUATIONS:
            return Progress(done, self.budget)
        pace = (time.monotonic() - self.stop.started) / self._timed
        return Progress(done, self.budget, pace * max(self.budget - done, 0))

    def waiting(self) -> Batch | None:
        """The designs that need results, or None when the step is done."""
        while not self._done:
            journal = self.run.journal
            if self._batch is None:
                self._advance(self.run.archive.designs[:0])
            elif len(missing := journal.missing(self._batch.designs)):
                if len(journal) <= len(self._batch.designs) - len(missing):
                    return Batch(missing, self._batch.together)
                self.run.restart_step()  # results are left over that this path has not asked for
                self._start_again()
            else:
                self._advance(self._batch.designs)
        return None

    def deliver(self, evaluations: list[Evaluation]) -> None:
        check_results(self.run.archive, self.run.journal, evaluations)
        self.run.journal.add(evaluations)
        self._timed += len(evaluations)
        if self.checkpoint is not None:
            self.checkpoint.add_results(self.run, evaluations)

    def _advance(self, designs: Floats) -> None:
        run, known = self.run, len(self.run.archive)
        results: Any = run.journal.results(designs) or None
        try:
            with single_threaded_blas():
                self._batch = self._work.send(results)
        except StopIteration as finished:
            run.journal.remove(designs)
            self.result, self._done = finished.value, True
            run.end_step()
            run.steps += 1
            self._store()
        except OutageOver as over:
            run.journal.remove(designs)
            run.take_retries(over.rows)
            self._start_again()
        except EvaluationError as error:
            if isinstance(error, Outage):
                run.forget_from(error.first_row)
            elif results[0].asked is None:  # the function may be mended, and else other designs may have more luck
                run.forget_from(0)
                run.steps += 1
            else:  # experiments that were told to have failed are results too
                run.journal.remove(designs)
                run.end_step()
            self._store()
            raise
        except BaseException as error:
            # Even after Ctrl-C, each result is in the archive or in the journal, and only once.
            run.journal.remove(designs[: len(run.archive) - known])
            if isinstance(error, InputError):  # asking the same again would fail again
                run.end_step()
                self._store()
            raise
        else:
            run.journal.remove(designs)

    def _start_again(self) -> None:
        self._store()
        self._work, self._batch = self._begin(), None

    def _store(self) -> None:
        if self.checkpoint is not None:
            self.checkpoint.commit(self.run)


def check_results(archive: Archive, journal: Journal, evaluations: list[Evaluation]) -> None:
    """Refuse results that show a slip in the problem, before they are kept."""
    for evaluation in evaluations:
        archive.check(evaluation)
    known = len(archive) - len(archive.failures)
    if known >= TRUTH_VALUE_SAMPLE and not any(
        flips_a_constant(archive.constraints, e.constraints) for e in evaluations
    ):
        return
    worked = [archive.evaluation(row) for row in archive.rows[archive.succeeded(archive.rows)]]
    worked += [e for e in (*journal, *evaluations) if e.failure is None]
    if not worked and (unusable := next((e for e in evaluations if isinstance(e, Unusable)), None)):
        raise InputError(f"The problem cannot be evaluated: {unusable.failure}")
    if len({(len(e.objectives), len(e.constraints)) for e in worked}) > 1:
        raise InputError("The numbers of objectives and constraints must be the same for every design.")
    if len(worked) >= TRUTH_VALUE_SAMPLE and not worked[0].outputs:  # a simulation's constraints are formulas
        space, designs = archive.space, np.array([e.design for e in worked])
        refuse_zeros_and_ones(
            np.array([e.constraints for e in worked]), designs[:, space.upper - space.lower == space.discrete]
        )
