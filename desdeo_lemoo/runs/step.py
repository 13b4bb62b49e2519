"""Drive one step of a run: hand out its batches, and take their results."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from desdeo_lemoo.core.errors import EvaluationError, InputError
from desdeo_lemoo.evaluation.evaluator import Batch, Evaluating
from desdeo_lemoo.evaluation.result import Evaluation
from desdeo_lemoo.runs import storage
from desdeo_lemoo.runs.run import Run, Task
from desdeo_lemoo.system.isolation import single_threaded_blas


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


class Step:
    def __init__(self, run: Run, task: Task, work: Work, checkpoint: Path | None) -> None:
        self.run, self.checkpoint = run, checkpoint
        run.begin(task)
        self._store()
        self.stop = Stop(run.settings.time_limit)
        self.result: Any = None
        self._begin = lambda: work(run.generator(), self.stop)
        self._work = self._begin()
        self._batch: Batch | None = None
        self._done = False

    @property
    def progress(self) -> Progress:
        run = self.run
        return Progress(run.charged + len(run.archive) - run.settled + len(run.journal), run.settings.budget)

    def waiting(self) -> Batch | None:
        """The designs that need results, or None when the step is done."""
        while not self._done:
            journal = self.run.journal
            if self._batch is None:
                self._advance(None)
            elif missing := [x for x in self._batch.designs if x.tobytes() not in journal]:
                if len(journal) <= len(self._batch.designs) - len(missing):
                    return Batch(np.array(missing), self._batch.together)
                self.run.restart()  # results are left over that this path has not asked for
                self._store()
                self._work, self._batch = self._begin(), None
            else:
                keys = [x.tobytes() for x in self._batch.designs]
                self._advance([journal[key] for key in keys])
                for key in keys:
                    journal.pop(key, None)
        return None

    def deliver(self, evaluations: list[Evaluation]) -> None:
        archive, journal = self.run.archive, self.run.journal
        for evaluation in evaluations:
            archive.check(evaluation)
        if not archive.any_succeeded:
            worked = [e for e in (*journal.values(), *evaluations) if e.failure is None]
            if len({(len(e.objectives), len(e.constraints)) for e in worked}) > 1:
                raise InputError("The numbers of objectives and constraints must be the same for every design.")
        journal |= {evaluation.design.tobytes(): evaluation for evaluation in evaluations}
        if self.checkpoint is not None:
            storage.append(self.checkpoint, evaluations)

    def _advance(self, results: Any) -> None:
        try:
            with single_threaded_blas():
                self._batch = self._work.send(results)
        except StopIteration as finished:
            self.result, self._done = finished.value, True
            self.run.settle()
            self.run.steps += 1
            self._store()
        except EvaluationError:
            self.run.discard()  # once the function is fixed, these designs must be tried again
            self._store()
            raise

    def _store(self) -> None:
        if self.checkpoint is not None:
            storage.write(self.checkpoint, self.run, is_checkpoint=True)
