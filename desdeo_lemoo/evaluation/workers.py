"""Run a batch of designs: in this process, through joblib's workers, or under a time limit."""

import concurrent.futures
import threading
from collections.abc import Iterator

import joblib
import numpy as np
from joblib.externals import loky
from joblib.externals.loky.process_executor import BrokenProcessPool

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.core.errors import InputError
from desdeo_lemoo.core.problem import Model, Problem
from desdeo_lemoo.evaluation.evaluator import Batch
from desdeo_lemoo.evaluation.result import Evaluation, call_model


def run_batch(problem: Problem, batch: Batch, n_jobs: int, timeout: float | None) -> Iterator[list[Evaluation]]:
    """Yield the results as they finish, in any order."""
    model, designs = problem.model, batch.designs
    if model is None:
        raise InputError("This problem has no objective function: evaluate its designs with ask() and tell().")
    workers = 1 if n_jobs == 1 else joblib.effective_n_jobs(n_jobs)
    together = batch.together and problem.vectorized and timeout is None
    calls = np.array_split(designs, min(workers, len(designs)) if together else len(designs))
    if workers == 1:
        for call in calls:
            yield _run_call(model, call, problem.vectorized, timeout)
        return
    unfinished = {design.tobytes(): design for design in designs}
    parallel = joblib.Parallel(n_jobs, return_as="generator_unordered", batch_size=1, max_nbytes=None)
    try:
        for results in parallel(joblib.delayed(_run_call)(model, c, problem.vectorized, timeout) for c in calls):
            for result in results:
                del unfinished[result.design.tobytes()]
            yield results
    except Exception as error:
        # Dask's KilledWorker is named here so that Dask stays optional.
        if not isinstance(error, BrokenProcessPool) and type(error).__name__ != "KilledWorker":
            raise
        # A design took its worker down. Alone in a process, it harms no other.
        for design in unfinished.values():
            yield _run_isolated(model, design[None], problem.vectorized, timeout)


def _run_call(model: Model, designs: Floats, vectorized: bool, timeout: float | None) -> list[Evaluation]:
    if timeout is None:
        return call_model(model, designs, vectorized)
    return _run_isolated(model, designs, vectorized, timeout)


_of_this_thread = threading.local()


def _run_isolated(model: Model, design: Floats, vectorized: bool, timeout: float | None) -> list[Evaluation]:
    """Evaluate in a child process, since only a process can be stopped. The child is kept for the next call."""
    child = getattr(_of_this_thread, "child", None) or loky.ProcessPoolExecutor(1, timeout=10)
    _of_this_thread.child = None
    try:
        # Starting the child and importing the model's modules must not count against the limit.
        child.submit(callable, model).result()
        try:
            results = child.submit(call_model, model, design, vectorized).result(timeout)
        except concurrent.futures.TimeoutError:
            return [Evaluation(design[0], failure=f"timed out after {timeout:g} s")]
        except BrokenProcessPool:
            return [Evaluation(design[0], failure="its process died")]
        _of_this_thread.child = child
        return results
    finally:
        if _of_this_thread.child is None:
            child.shutdown(kill_workers=True)
