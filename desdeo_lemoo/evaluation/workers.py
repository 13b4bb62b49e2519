"""Where designs are run: in this process, in worker processes, or on the user's executor."""

import concurrent.futures
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any
from uuid import uuid4

import joblib
import numpy as np
from joblib.externals.loky import wrap_non_picklable_objects
from joblib.parallel import LokyBackend, MultiprocessingBackend, ThreadingBackend, get_active_backend

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.core.errors import EvaluationError, InputError
from desdeo_lemoo.core.problem import Model, Problem
from desdeo_lemoo.core.result import Evaluation, call_model
from desdeo_lemoo.evaluation.processes import Processes, pickled
from desdeo_lemoo.evaluation.trials import Trial
from desdeo_lemoo.system.interrupts import POLL_SECONDS, interrupt_check, interruptible
from desdeo_lemoo.system.lifetime import ending_with_us

Submit = Callable[[Floats], "Future[list[Evaluation]]"]


class Workers:
    """Each of `count` workers has one call at a time, of one design or of a vectorised batch."""

    def __init__(self, count: int, submit: Submit, model: Model) -> None:
        self.count, self._submit, self._model = count, submit, model
        self.calls: dict[Future[list[Evaluation]], list[Trial]] = {}
        self._check_interrupt = interrupt_check()

    @property
    def are_free(self) -> bool:
        return len(self.calls) < self.count

    def start(self, trials: list[Trial]) -> None:
        self.calls[self._submit(np.array([trial.design for trial in trials]))] = trials

    def finished(self, wait: bool = True) -> Iterator[tuple[list[Trial], list[Evaluation]]]:
        """The calls that have ended. With `wait`, at least one."""
        while wait and self.calls and not any(call.done() for call in self.calls):
            concurrent.futures.wait(self.calls, POLL_SECONDS, concurrent.futures.FIRST_COMPLETED)
            self._check_interrupt()
        # An error must not take with it the results that came at the same time.
        for call in sorted((call for call in self.calls if call.done()), key=_has_raised):
            trials = self.calls.pop(call)
            yield trials, self._results(call, trials)

    def _results(self, call: "Future[list[Evaluation]]", trials: list[Trial]) -> list[Evaluation]:
        try:
            return call.result()
        except (BrokenExecutor, concurrent.futures.CancelledError):
            raise
        except Exception as error:
            if type(error).__name__ == "KilledWorker":  # named, so that Dask stays optional
                return [Evaluation(trial.design, failure="its process died") for trial in trials]
            if not isinstance(error, InputError):
                pickled(self._model)  # this names the remedy, if that was the cause
            raise


@contextmanager
def workers_for(problem: Problem, n_jobs: int, timeout: float | None, executor: Executor | None) -> Iterator[Workers]:
    """When the block ends, our own processes are killed if they still run, and other calls are cancelled."""
    model, vectorized = problem.model, problem.vectorized
    assert model is not None
    count = 1 if n_jobs == 1 else joblib.effective_n_jobs(n_jobs)
    submit: Submit
    with ExitStack() as stack:
        if executor is None and count > 1:
            executor = _of_joblib(count, stack)
        if executor is not None:
            # An executor that pickles gets a copy that lambdas survive; one of threads gets the function itself.
            sent = wrap_non_picklable_objects(model, keep_wrapper=False)
            submit = partial(_submit, executor, sent, vectorized, timeout)
        elif count > 1 or timeout is not None:
            threads = stack.enter_context(ThreadPoolExecutor(count))
            processes = Processes(model, vectorized, timeout, count)
            stack.callback(processes.kill)
            submit = lambda designs: threads.submit(processes.run, designs)  # noqa: E731
        else:
            submit = partial(_at_once, model, vectorized)
        workers = Workers(count, submit, model)
        try:
            yield workers
        except (BrokenExecutor, concurrent.futures.CancelledError) as error:
            raise EvaluationError(
                f"The executor has stopped working: {error!r}. The results so far are kept. Resume with another, and "
                "the designs that were running will be tried anew."
            ) from error
        finally:
            for call in workers.calls:
                call.cancel()


def _of_joblib(count: int, stack: ExitStack) -> Executor | None:
    """None for joblib's processes. Ours stand in for those, which outlive a killed parent and fail together."""
    backend = get_active_backend()[0]
    if isinstance(backend, LokyBackend | MultiprocessingBackend):
        return None
    if isinstance(backend, ThreadingBackend):
        threads = ThreadPoolExecutor(count)
        stack.callback(threads.shutdown, wait=False)
        return threads
    if not hasattr(getattr(backend, "client", None), "get_executor"):
        raise InputError(
            f"joblib's {type(backend).__name__} cannot hand back results one by one. Use the default back end, "
            "'threading' or 'dask', or pass executor= to the method."
        )
    return backend.client.get_executor()


def _submit(
    executor: Executor, model: Model, vectorized: bool, timeout: float | None, designs: Floats
) -> "Future[list[Evaluation]]":
    try:
        return executor.submit(_run_call, model, vectorized, timeout, designs, uuid4().hex)
    except RuntimeError as error:  # it has been shut down
        raise BrokenExecutor(str(error)) from error


def _at_once(model: Model, vectorized: bool, designs: Floats) -> "Future[list[Evaluation]]":
    call: Future[list[Evaluation]] = Future()
    call.set_result(_run_call(model, vectorized, None, designs))
    return call


def _run_call(
    model: Model, vectorized: bool, timeout: float | None, designs: Floats, key: str = ""
) -> list[Evaluation]:
    """The `key` differs from call to call, since Dask would run equal calls only once."""
    if timeout is None:
        return call_model(partial(_call_interruptibly, model), designs, vectorized)
    return Processes(model, vectorized, timeout, 1).run(designs)


def _call_interruptibly(model: Model, designs: Floats) -> Any:
    with interruptible(), ending_with_us():
        return model(designs)


def _has_raised(call: Future[Any]) -> bool:
    return call.cancelled() or call.exception() is not None
