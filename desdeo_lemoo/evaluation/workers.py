"""Run a batch of designs: in this process, in worker processes, or on the joblib back end that the user chose."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import joblib
import numpy as np
from joblib.parallel import LokyBackend, MultiprocessingBackend, get_active_backend

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.core.errors import InputError
from desdeo_lemoo.core.problem import Model, Problem
from desdeo_lemoo.evaluation.evaluator import Batch
from desdeo_lemoo.evaluation.processes import pickled, run_in_processes
from desdeo_lemoo.evaluation.result import Evaluation, call_model
from desdeo_lemoo.system.interrupts import interruptible
from desdeo_lemoo.system.offspring import ending_with_us


def run_batch(problem: Problem, batch: Batch, n_jobs: int, timeout: float | None) -> Iterator[list[Evaluation]]:
    """Yield the results as they finish, in any order."""
    model, designs, vectorized = problem.model, batch.designs, problem.vectorized
    if model is None:
        raise InputError("This problem has no objective function: evaluate its designs with ask() and tell().")
    workers = 1 if n_jobs == 1 else joblib.effective_n_jobs(n_jobs)
    together = batch.together and vectorized and timeout is None
    calls = np.array_split(designs, min(workers, len(designs)) if together else len(designs))
    if workers == 1 and timeout is None:
        yield from (_run_call(model, call, vectorized, None) for call in calls)
    # Our own processes stand in for joblib's, which outlive a killed parent and fail together.
    elif workers == 1 or isinstance(get_active_backend()[0], LokyBackend | MultiprocessingBackend):
        yield from run_in_processes(model, calls, vectorized, workers, timeout)
    else:
        yield from _run_on_backend(model, calls, vectorized, n_jobs, timeout)


def _run_call(model: Model, designs: Floats, vectorized: bool, timeout: float | None) -> list[Evaluation]:
    if timeout is None:
        return call_model(partial(_call_interruptibly, model), designs, vectorized)
    return [result for results in run_in_processes(model, [designs], vectorized, 1, timeout) for result in results]


def _call_interruptibly(model: Model, designs: Floats) -> Any:
    with interruptible(), ending_with_us():
        return model(designs)


def _run_numbered(number: int, *call: Any) -> tuple[int, list[Evaluation]]:
    return number, _run_call(*call)


def _run_on_backend(
    model: Model, calls: Sequence[Floats], vectorized: bool, n_jobs: int, timeout: float | None
) -> Iterator[list[Evaluation]]:
    backend = get_active_backend()[0]
    if not backend.supports_return_generator:
        raise InputError(
            f"joblib's {type(backend).__name__} cannot hand back results one by one, so a crash would lose a whole "
            "batch. Use the default back end, 'threading' or 'dask'."
        )
    if not getattr(backend, "uses_threads", False):
        pickled(model)
    unfinished = dict(enumerate(calls))
    parallel = joblib.Parallel(n_jobs, return_as="generator_unordered", batch_size=1, max_nbytes=None)
    tasks = (joblib.delayed(_run_numbered)(i, model, call, vectorized, timeout) for i, call in enumerate(calls))
    try:
        for number, results in parallel(tasks):
            del unfinished[number]
            yield results
    except Exception as error:
        # Dask's KilledWorker is named here so that Dask stays optional.
        if type(error).__name__ != "KilledWorker":
            raise
        # A design keeps taking the cluster's workers down. In a process of its own, it harms no other.
        yield from run_in_processes(model, list(unfinished.values()), vectorized, 1, timeout)
