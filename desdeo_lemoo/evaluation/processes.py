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
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import joblib
from joblib.externals import loky
from joblib.externals.loky.backend.reduction import dumps
from joblib.externals.loky.process_executor import BrokenProcessPool

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.core.errors import InputError
from desdeo_lemoo.core.problem import Model
from desdeo_lemoo.evaluation.result import Evaluation, call_model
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
    """A process, and the call that it was given. It loads the function first, which no time limit covers."""

    def __init__(self, surroundings: "_Surroundings") -> None:
        self.surroundings, self.used = surroundings, False
        self.executor = loky.ProcessPoolExecutor(
            1, timeout=IDLE_SECONDS, initializer=end_with, initargs=(os.getpid(),), env=surroundings.environment
        )

    def load(self, model: bytes, designs: Floats) -> None:
        self.designs, self.loading, self.deadline = designs, True, math.inf
        self._submit(_load, model)

    def start(self, model: bytes, vectorized: bool, timeout: float | None) -> None:
        self.loading, self.used, self.deadline = False, True, time.monotonic() + (timeout or math.inf)
        self._submit(_call, model, self.designs, vectorized)

    def kill(self) -> None:
        self.executor.shutdown(kill_workers=True)

    def _submit(self, *call: object) -> None:
        try:
            self.future = self.executor.submit(*call)
        except BrokenProcessPool as error:
            self.future = concurrent.futures.Future()
            self.future.set_exception(error)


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


def run_in_processes(
    model: Model, calls: Sequence[Floats], vectorized: bool, workers: int, timeout: float | None
) -> Iterator[list[Evaluation]]:
    """Yield each call's results as it finishes. Whatever still runs when this ends is killed."""
    if multiprocessing.current_process().daemon:
        raise InputError(
            "A timeout or workers need child processes, which a daemonic process cannot have. With Dask, call "
            "dask.config.set({'distributed.worker.daemon': False}) before you start the cluster. In place of "
            "multiprocessing.Pool, use concurrent.futures.ProcessPoolExecutor."
        )
    code, surroundings, check_interrupt = pickled(model), _Surroundings.now(workers), interrupt_check()
    waiting, busy = deque((designs, 1) for designs in calls), dict[_Worker, int]()
    try:
        while waiting or busy:
            while waiting and len(busy) < workers:
                worker, (designs, cost) = _free_worker(surroundings), waiting.popleft()
                busy[worker] = cost
                worker.load(code, designs)
            patience = min(POLL_SECONDS, *(worker.deadline - time.monotonic() for worker in busy))
            concurrent.futures.wait([w.future for w in busy], max(patience, 0), concurrent.futures.FIRST_COMPLETED)
            check_interrupt()
            for worker in [w for w in busy if w.future.done() or time.monotonic() >= w.deadline]:
                designs, cost, finished = worker.designs, busy[worker], worker.future.done()
                if finished and not isinstance(worker.future.exception(), BrokenProcessPool):
                    results = worker.future.result()
                    if worker.loading:
                        worker.start(code, vectorized, timeout)
                        continue
                    del busy[worker]
                    _idle.append(worker)
                    yield results if cost == 1 else [replace(result, cost=cost) for result in results]
                    continue
                worker.kill()
                del busy[worker]
                if worker.loading and not worker.used:
                    raise InputError(f"A worker process died while it loaded the function. {_REMEDY}")
                if worker.loading:  # it died while idle, which is no fault of these designs
                    waiting.appendleft((designs, cost))
                elif len(designs) > 1:
                    waiting.extend((design[None], 2) for design in designs)
                else:
                    failure = "its process died" if finished else f"timed out after {timeout:g} s"
                    yield [Evaluation(designs[0], failure=failure, cost=cost)]
    finally:
        for worker in busy:
            worker.kill()


def _load(model: bytes) -> None:
    try:
        pickle.loads(model)
    except Exception as error:
        raise InputError(f"A worker process cannot load the function ({error!r}). {_REMEDY}") from error


def _call(model: bytes, designs: Floats, vectorized: bool) -> list[Evaluation]:
    return call_model(pickle.loads(model), designs, vectorized)
