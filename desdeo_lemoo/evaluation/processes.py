"""Evaluate in worker processes on this machine, since only a process can be stopped.

Each worker has one call at a time and shares no queue, so a design that hangs or crashes harms no other.
"""

import concurrent.futures
import math
import multiprocessing
import os
import pickle
import sys
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import joblib
from joblib.externals import loky
from joblib.externals.loky.backend.reduction import dumps
from joblib.externals.loky.process_executor import BrokenProcessPool

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.core.errors import InputError
from desdeo_lemoo.core.problem import Model
from desdeo_lemoo.core.result import Evaluation, call_model
from desdeo_lemoo.system.interrupts import POLL_SECONDS, interrupt_check
from desdeo_lemoo.system.lifetime import end_with

IDLE_SECONDS = 300
"""A worker waits this long for another call, as joblib's do."""
_THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
_REMEDY = (
    "Open files, locks and connections inside the function, not outside it; or leave out n_jobs and timeout. "
    "Threads need no copy, but cannot time out: joblib.parallel_config(backend='threading')."
)


def pickled(model: Model) -> bytes:
    try:
        return bytes(dumps(model))
    except Exception as error:
        raise InputError(
            f"Workers and timeouts need a copy of the function in another process, but it cannot be pickled ({error}). "
            + _REMEDY
        ) from error


class _Worker:
    def __init__(self, surroundings: "_Surroundings") -> None:
        self.surroundings, self.used = surroundings, False
        self.executor = loky.ProcessPoolExecutor(
            1, timeout=IDLE_SECONDS, initializer=end_with, initargs=(os.getpid(),), env=surroundings.environment
        )

    def kill(self) -> None:
        self.executor.shutdown(kill_workers=True)


@dataclass(frozen=True)
class _Surroundings:
    """What a worker inherits. One that was started in other surroundings is not used again."""

    parent: int
    folder: str
    import_path: list[str]
    environment: dict[str, str]

    @classmethod
    def now(cls, workers: int) -> "_Surroundings":
        limits = dict.fromkeys(_THREAD_LIMITS if workers > 1 else (), str(max(joblib.cpu_count() // workers, 1)))
        return cls(os.getpid(), os.getcwd(), list(sys.path), limits | dict(os.environ))


_idle: list[_Worker] = []
_idle_lock = threading.Lock()


def _free_worker(surroundings: _Surroundings) -> _Worker:
    with _idle_lock:
        while _idle:
            worker = _idle.pop()
            if worker.surroundings == surroundings:
                return worker
            if worker.surroundings.parent == os.getpid():
                worker.kill()
    return _Worker(surroundings)


class Processes:
    """Runs calls for any number of threads at once, each call in a worker process of its own."""

    def __init__(self, model: Model, vectorized: bool, timeout: float | None, workers: int) -> None:
        if multiprocessing.current_process().daemon:
            raise InputError(
                "A timeout or workers need child processes, which a daemonic process cannot have. With Dask, call "
                "dask.config.set({'distributed.worker.daemon': False}) before you start the cluster. In place of "
                "multiprocessing.Pool, use concurrent.futures.ProcessPoolExecutor."
            )
        self._code, self._vectorized, self._timeout = pickled(model), vectorized, timeout
        self._surroundings, self._check_interrupt = _Surroundings.now(workers), interrupt_check()
        self._is_killed = False

    def kill(self) -> None:
        """End the calls that still run."""
        self._is_killed = True

    def run(self, designs: Floats) -> list[Evaluation]:
        try:
            return self._on(self._loaded_worker(), self._timeout, _call, self._code, designs, self._vectorized)
        except BrokenProcessPool:
            if len(designs) > 1:
                return [replace(self.run(design[None])[0], cost=2) for design in designs]
            return [Evaluation(designs[0], failure="its process died")]
        except _TimedOut:
            return [Evaluation(design, failure=f"timed out after {self._timeout:g} s") for design in designs]

    def _loaded_worker(self) -> _Worker:
        """No time limit covers the loading. A worker that died while idle is no fault of the next design."""
        while True:
            worker = _free_worker(self._surroundings)
            try:
                self._on(worker, None, _load, self._code)
                return worker
            except BrokenProcessPool:
                if not worker.used:
                    raise InputError(f"A worker process died while it loaded the function. {_REMEDY}") from None

    def _on(self, worker: _Worker, timeout: float | None, function: Callable[..., Any], *arguments: Any) -> Any:
        deadline = time.monotonic() + (timeout or math.inf)
        try:
            call = worker.executor.submit(function, *arguments)
            while not concurrent.futures.wait([call], max(min(POLL_SECONDS, deadline - time.monotonic()), 0)).done:
                self._check_interrupt()
                if self._is_killed or time.monotonic() >= deadline:
                    raise concurrent.futures.CancelledError if self._is_killed else _TimedOut
            result = call.result()
        except BaseException:
            worker.kill()
            raise
        if function is _call:
            worker.used = True
            _idle.append(worker)
        return result


class _TimedOut(Exception):
    pass


def _load(model: bytes) -> None:
    try:
        pickle.loads(model)
    except Exception as error:
        raise InputError(f"A worker process cannot load the function ({error!r}). {_REMEDY}") from error


def _call(model: bytes, designs: Floats, vectorized: bool) -> list[Evaluation]:
    return call_model(pickle.loads(model), designs, vectorized)
