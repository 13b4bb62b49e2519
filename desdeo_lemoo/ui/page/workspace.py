"""One run, shared by every tab: one change at a time in the background, and reads from a snapshot."""

import copy
import logging
import threading
import time
from collections.abc import Callable
from typing import Any

from desdeo_lemoo.core.errors import LemooError
from desdeo_lemoo.methods.advice import AdvisingMethod
from desdeo_lemoo.methods.base import BaseMethod
from desdeo_lemoo.methods.lemoo import LEMOOMethod
from desdeo_lemoo.methods.ranking import RankingMethod
from desdeo_lemoo.runs.run import Run
from desdeo_lemoo.runs.step import Progress


class Conflict(LemooError):
    """A change that is based on an outdated state, or comes while another is at work."""


class Workspace:
    def __init__(self, method: BaseMethod) -> None:
        self._method = method
        self._lock = threading.Lock()
        self.snapshot: Run = copy.deepcopy(method.run)
        self.version = time.time_ns() // 1_000_000  # so that a tab from before a restart is outdated
        self.doing: str | None = None
        self.progress = 0
        self.stop_requested = False
        self.error: str | None = None
        self.what_if: Any = None
        resuming = method.run.task and method.run.task.kind in ("ranking", "conclude", "question")
        kind = RankingMethod if resuming or isinstance(method, RankingMethod) else LEMOOMethod
        self.change(self.version, "Preparing", kind, lambda m: m.iterate() if m.interrupted else m.start())

    def change(
        self, version: int, doing: str, kind: type[AdvisingMethod] | None, work: Callable[[Any], object]
    ) -> None:
        """Start `work` on the run as a method of that kind."""
        with self._lock:
            if self.doing is not None:
                raise Conflict("The run is busy. Wait for it, or stop it.")
            if version != self.version:
                raise Conflict("The run has changed, perhaps in another tab. Look at it, and try again.")
            self.doing, self.progress, self.stop_requested, self.error = doing, 0, False, None
        threading.Thread(target=self._work, args=(kind, work), daemon=True).start()

    def _work(self, kind: type[AdvisingMethod] | None, work: Callable[[Any], object]) -> None:
        try:
            if kind is not None and not isinstance(self._method, kind):
                self._method = kind.continuing(self._method)
            self._method.progress = self._report
            work(self._method)
        except LemooError as error:
            self.error = str(error)
        except Exception as error:
            logging.getLogger(__name__).exception("A step failed")
            self.error = f"The step failed: {error!r}. The evaluations so far are kept."
        finally:
            snapshot = copy.deepcopy(self._method.run)
            with self._lock:
                self.snapshot, self.version, self.doing = snapshot, self.version + 1, None

    def view(self) -> tuple[Run, int, str | None]:
        """The snapshot, its version and the work in progress, as of one moment."""
        with self._lock:
            return self.snapshot, self.version, self.doing

    def _report(self, progress: Progress) -> bool:
        self.progress = progress.evaluations
        return self.stop_requested
