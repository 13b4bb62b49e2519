"""One run, shared by every tab: one change at a time in the background, and reads from a snapshot."""

import logging
import re
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from desdeo_lemoo.core.errors import LemooError
from desdeo_lemoo.core.limits import MAX_BUDGET
from desdeo_lemoo.evaluation.failures import Failures
from desdeo_lemoo.methods.advice import AdvisingMethod
from desdeo_lemoo.methods.base import BaseMethod
from desdeo_lemoo.methods.lemoo import LEMOOMethod
from desdeo_lemoo.methods.ranking import RankingMethod
from desdeo_lemoo.runs.run import Run
from desdeo_lemoo.runs.step import Progress
from desdeo_lemoo.ui.page import laboratory
from desdeo_lemoo.ui.page.snapshot import Snapshot

ESTIMATING = "Estimating the ideal and nadir"
_TRACEBACK = re.compile(r"Traceback \(most recent call last\):.*\n  [^\n]*\n", re.DOTALL)
"""Up to its last frame. The reason comes after that."""


class Conflict(LemooError):
    """A change that is based on an outdated state, or comes while another is at work."""


@dataclass(frozen=True)
class Change:
    doing: str
    kind: type[AdvisingMethod] | None
    """The kind of method that `work` needs, if it matters."""
    work: Callable[[Any], object]
    """If it returns text, that is news for the user."""


@dataclass(frozen=True)
class Status:
    """What is known of the run between two snapshots."""

    version: int
    spent: int
    failures: Failures
    objective_count: int
    doing: str | None = None
    stopping: bool = False
    progress: Progress | None = None
    seconds_each: float | None = None
    error: str | None = None
    traceback: str | None = None
    news: str = ""
    last_heard: float = 0.0
    """When the work began, or last finished an evaluation."""

    @classmethod
    def at_rest(cls, version: int, snapshot: Snapshot) -> "Status":
        archive = snapshot.archive
        return cls(version, snapshot.run.spent, Failures.of(archive), archive.objective_count)


class Workspace:
    def __init__(
        self,
        method: BaseMethod,
        title: str | None = None,
        max_budget: int = MAX_BUDGET,
        keep: Callable[[BaseMethod], None] = lambda _: None,
    ) -> None:
        """`keep` is called after each change, also one that failed, to store a run that has no checkpoint."""
        self._keep = keep
        self._method, self.title, self.max_budget = method, title or method.run.label or "LEMOO", max_budget
        self._lock = threading.Lock()
        self._queued: Change | None = None
        self.snapshot = Snapshot(method)
        # The version starts from the time, so that a tab from before a restart is outdated.
        self._status = Status.at_rest(time.time_ns() // 1_000_000, self.snapshot)
        self.what_if: Any = None
        self.assessment: Any = None
        self.resume(self._status.version)

    def resume(self, version: int) -> None:
        """Go on with the unfinished step, or else prepare the first."""
        method, run = self._method, self.snapshot.run
        resuming = run.task and run.task.kind in ("ranking", "conclude", "question")
        kind = RankingMethod if resuming or isinstance(method, RankingMethod) else LEMOOMethod
        is_known = run.scale is not None and run.scale.complete
        is_estimate = not is_known and not self.snapshot.is_laboratory and (not run.task or run.task.kind == "estimate")
        doing = ESTIMATING if is_estimate else "Going on with the interrupted step" if run.task else "Preparing"
        self.change(version, Change(doing, kind, _prepare))

    def view(self) -> tuple[Snapshot, Status]:
        """Both as of one moment."""
        with self._lock:
            return self.snapshot, self._status

    def change(self, version: int, change: Change, interrupt: bool = False) -> None:
        """Start the change. With `interrupt`, it need not wait for the whole estimate of the ideal and nadir."""
        with self._lock:
            status = self._status
            if status.doing is not None and not (interrupt and status.doing == ESTIMATING and self._queued is None):
                raise Conflict("The run is busy, perhaps with another tab's request. Wait for it, or stop it.")
            if version != status.version:
                raise Conflict("The run has changed, perhaps in another tab. Look at it, and try again.")
            if status.doing is None:
                self._start(change)
            else:
                self._queued, self._status = change, replace(status, stopping=True)

    def stop(self) -> None:
        with self._lock:
            self._queued, self._status = None, replace(self._status, stopping=self._status.doing is not None)

    def _start(self, change: Change) -> None:
        self._queued = None
        self._status = replace(
            self._status, doing=change.doing, error=None, traceback=None, last_heard=time.monotonic()
        )
        threading.Thread(target=self._work, args=(change,), daemon=True).start()

    def _work(self, change: Change) -> None:
        failure = result = None
        try:
            if change.kind is not None and not isinstance(self._method, change.kind):
                self._method = change.kind.continuing(self._method)
            self._method.progress = self._report
            try:
                result = change.work(self._method)
            finally:
                self._keep(self._method)
        except LemooError as error:
            failure = str(error)
        except Exception as error:
            logging.getLogger(__name__).exception("A step failed")
            failure = f"The step failed: {error!r}. The evaluations so far are kept."
        finally:
            snapshot, before = Snapshot(self._method), self._status
            status = replace(
                Status.at_rest(before.version + 1, snapshot), news=result if isinstance(result, str) else ""
            )
            if failure is not None:
                trace = _TRACEBACK.search(failure)
                status = replace(status, error=_TRACEBACK.sub("", failure).strip(), traceback=trace and trace[0])
            with self._lock:
                self.snapshot, self._status = snapshot, replace(status, seconds_each=before.seconds_each)
                if self._queued is not None:
                    self._start(self._queued)

    def _report(self, progress: Progress) -> bool:
        run, known, left = self._method.run, self._status, (progress.budget or 0) - progress.evaluations
        pace = progress.seconds_left / left if progress.seconds_left is not None and left > 0 else known.seconds_each
        count, failures = run.archive.objective_count, _failures_so_far(run, known.failures)
        with self._lock:
            self._status = replace(
                self._status,
                progress=progress,
                seconds_each=pace,
                spent=run.spent,
                failures=failures,
                objective_count=count,
                last_heard=time.monotonic(),
            )
            return self._status.stopping


def _failures_so_far(run: Run, before: Failures) -> Failures:
    """The commonest reason is sought only each time that the count has doubled, since that reads them all."""
    if run.archive.runs is not run.archive:  # a design's row stands for several runs
        return Failures.of(run.archive)
    recent = [evaluation.failure for evaluation in run.log.fresh if evaluation.failure is not None]
    count, reason = len(run.archive.failures) + len(recent), before.reason
    if count.bit_length() > before.count.bit_length():
        reason = Failures.of(run.archive).reason or recent[0]
    return Failures(count, len(run.archive.counted()) + len(run.log.fresh), reason)


def _prepare(method: Any) -> None:
    if method.problem.model is None:
        laboratory.resume(method)
    elif method.interrupted:
        method.iterate()
    else:
        method.start()
