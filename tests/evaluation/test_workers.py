import multiprocessing
import os
import subprocess
import sys
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import joblib
import numpy as np
import psutil
import pytest

from desdeo_lemoo import EvaluationError, InputError, LEMOOMethod, Settings
from desdeo_lemoo.evaluation.trials import Purpose, State, Trial
from desdeo_lemoo.evaluation.workers import workers_for
from tests.helpers import Counter, dask_starts, method_for, two_wells, wells


def one_design(x):
    return two_wells(x[None])[0]


def results_of(function, designs, n_jobs=1, timeout=None, vectorized=False):
    trials, results = [Trial(1, np.full(3, value), Purpose.OWN, State.WAITING, 0) for value in designs], []
    with workers_for(wells(function, vectorized=vectorized), n_jobs, timeout, None) as workers:
        for call in np.array_split(trials, n_jobs if vectorized else len(trials)):
            workers.start(list(call))
        while workers.calls:
            results += [result for _, done in workers.finished() for result in done]
    return sorted(results, key=lambda result: result.design[0])


@pytest.mark.slow
def test_the_result_does_not_depend_on_the_workers_or_who_finishes_first():
    alone = method_for(wells(one_design, vectorized=False), batch_size=4)
    jittery = wells(lambda x: time.sleep(0.01 * os.urandom(1)[0] / 255) or one_design(x), vectorized=False)
    together = method_for(jittery, batch_size=4, n_jobs=2)
    assert alone.iterate([0, 0]).answer.to_json() == together.iterate([0, 0]).answer.to_json()
    assert alone.archive.equals(together.archive)


@pytest.mark.parametrize("budget", [15, 40, 200])
def test_one_bad_design_does_not_cost_its_batch_and_retries_count(budget):
    def fragile(x):
        if (x[:, 0] > 0.7).any():
            raise ArithmeticError("mesh broke")
        return two_wells(x)

    counter = Counter(fragile)
    method = method_for(wells(counter), budget=budget)
    answer = method.iterate([0, 0])
    archive = method.archive
    assert (archive.failure == np.where(archive.x1 > 0.7, "ArithmeticError: mesh broke", "")).all()
    assert answer.failed == (archive.x1 > 0.7).sum() > 0
    assert len(counter.designs) == answer.evaluations <= budget
    assert f"{answer.failed} failed" in str(answer)


@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf, 1j])
def test_a_result_that_is_no_finite_number_never_wins(bad):
    answer = method_for(wells(lambda x: np.where(x[:, :1] < 0.6, bad, two_wells(x))), budget=150).iterate([0, 0])
    assert answer.failed and answer.variables[0] >= 0.6
    assert answer.objectives == pytest.approx(two_wells(answer.variables[None])[0])


def test_when_all_first_designs_fail_the_users_traceback_shows_and_a_fix_works():
    broken = [True]

    def my_simulation(x):
        return {}["pressure"] if broken else one_design(x)

    counter = Counter(my_simulation)
    method = method_for(wells(counter, vectorized=False), budget=100)
    with pytest.raises(EvaluationError, match=r"(?s)in my_simulation.*KeyError: 'pressure'"):
        method.iterate([0, 0])
    assert len(counter.designs) < 30
    broken.clear()
    assert method.iterate([0, 0]).failed == 0


@pytest.mark.parametrize(
    ("function", "message"),
    [(lambda x: two_wells(x).T, "one row per design"), (lambda x: x, "Expected 2 objectives"), (str, "numbers")],
)
def test_results_of_the_wrong_shape_are_an_error_and_not_a_failure(function, message):
    with pytest.raises(InputError, match=message):
        method_for(wells(function)).iterate([0, 0])


@pytest.mark.slow
def test_a_hanging_design_is_killed_with_its_subprocess(tmp_path):
    def simulation(x):
        if x[0] > 5 / 6:  # one design of the first Latin hypercube
            child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"])
            (tmp_path / "pid").write_text(str(child.pid))
            child.wait()
        return one_design(x)

    method = method_for(wells(simulation, vectorized=False), budget=8, timeout=3)
    assert method.iterate([0, 0]).failed >= 1
    assert set(method.archive.failure[method.archive.x1 > 5 / 6]) == {"timed out after 3 s"}
    pid = int((tmp_path / "pid").read_text())
    assert not psutil.pid_exists(pid) or psutil.Process(pid).status() == psutil.STATUS_ZOMBIE


@pytest.mark.slow
def test_a_design_that_kills_its_worker_fails_alone():
    problem = wells(lambda x: os._exit(1) if x[0] > 7 / 8 else one_design(x), vectorized=False)
    method = method_for(problem, budget=8, n_jobs=2)
    method.iterate([0, 0])
    assert (method.archive.failure == np.where(method.archive.x1 > 7 / 8, "its process died", "")).all()


@pytest.mark.slow
@dask_starts
def test_a_dask_cluster_that_loses_a_worker_gives_the_same_answer():
    from distributed import Client, LocalCluster

    expected = method_for(wells(one_design, vectorized=False), batch_size=4).iterate([0, 0])
    method, killed = method_for(wells(one_design, vectorized=False), batch_size=4, n_jobs=2), []
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None, "host": "127.0.0.1"}
    with LocalCluster(**options) as cluster, Client(cluster) as client, joblib.parallel_config(backend="dask"):
        pids = list(client.run(os.getpid).values())

        def kill_one(progress):
            if progress.evaluations > 20 and not killed:
                psutil.Process(pids[0]).kill()
                killed.append(True)

        method.progress = kill_one
        answer = method.iterate([0, 0])
    assert killed and answer.answer.to_json() == expected.answer.to_json()


@pytest.mark.parametrize("settings", [Settings(budget=220), Settings.paper(generations=22)], ids=["default", "paper"])
@pytest.mark.slow
def test_methods_in_threads_do_not_disturb_each_other(settings):
    def solve(seed):
        return LEMOOMethod(wells(), settings=settings, seed=seed).iterate([0, 0]).answer.to_json()

    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(solve, range(3))) == list(map(solve, range(3)))


@pytest.mark.slow
@pytest.mark.parametrize("backend", ["loky", "multiprocessing", "threading"])
def test_each_back_end_runs_a_lambda_and_every_replicate(backend):
    with joblib.parallel_config(backend=backend):
        results = results_of(lambda x: [x[0], os.urandom(8)[0] + time.perf_counter()], [0.1, 0.1, 0.1, 0.3], n_jobs=2)
    assert [result.objectives[0] for result in results] == [0.1, 0.1, 0.1, 0.3]
    assert len({result.objectives[1] for result in results}) == 4


@pytest.mark.parametrize("options", [{"n_jobs": 2}, {"timeout": 5}])
def test_a_function_that_cannot_be_pickled_is_refused_with_a_remedy_that_works(options):
    lock = threading.Lock()

    def locked(x):
        with lock:
            return one_design(x)

    with pytest.raises(InputError, match=r"cannot be pickled.*lock.*threading"):
        results_of(locked, [0.1, 0.2], **options)
    with joblib.parallel_config(backend="threading"):
        assert [result.failure for result in results_of(locked, [0.1, 0.2], n_jobs=2)] == [None, None]


class Unloadable:
    def __call__(self, x):
        return one_design(x)

    def __reduce__(self):
        return open, ("no such licence file",)


@pytest.mark.slow
def test_a_function_that_a_worker_cannot_load_is_refused():
    with pytest.raises(InputError, match=r"cannot load.*FileNotFoundError"):
        results_of(Unloadable(), [0.1], timeout=5)


@pytest.mark.slow
def test_a_worker_that_died_while_idle_fails_no_design():
    worker = psutil.Process(int(results_of(lambda x: [os.getpid(), 0], [0.1], timeout=60)[0].objectives[0]))
    worker.kill()
    assert results_of(one_design, [0.1], timeout=60)[0].failure is None


@pytest.mark.slow
def test_a_shared_call_that_kills_its_worker_is_sent_again_design_by_design():
    results = results_of(lambda x: os._exit(1) if x.max() > 0.8 else two_wells(x), [0.1, 0.2, 0.3, 0.9], 2, None, True)
    assert [(r.failure, r.cost) for r in results] == [(None, 1), (None, 1), (None, 2), ("its process died", 2)]


@pytest.mark.slow
@dask_starts
def test_a_timeout_on_daemonic_dask_workers_names_the_setting():
    from distributed import Client

    options = {"n_workers": 1, "threads_per_worker": 2, "dashboard_address": None, "host": "127.0.0.1"}
    with (
        Client(**options),
        joblib.parallel_config(backend="dask"),
        pytest.raises(InputError, match=r"distributed\.worker\.daemon"),
    ):
        results_of(one_design, [0.1, 0.2], n_jobs=2, timeout=5)


class Recording(ThreadPoolExecutor):
    """It notes how many calls were running whenever one was submitted."""

    def __init__(self, workers):
        super().__init__(workers)
        self.calls, self.running = [], []

    def submit(self, *call):
        self.running.append(sum(not call.done() for call in self.calls))
        self.calls.append(super().submit(*call))
        return self.calls[-1]


@pytest.mark.slow
def test_one_slow_design_holds_up_no_other_worker():
    first, released = [], threading.Event()

    def simulation(x):
        if not first:
            first.append(x)
            assert released.wait(60)
        return one_design(x)

    with Recording(3) as executor:
        settings = Settings(budget=80, n_jobs=3)
        method = LEMOOMethod(wells(simulation, vectorized=False), settings=settings, seed=0, executor=executor)
        method.progress = lambda _: (method.trials.purpose == "test").sum() >= 10 and released.set()
        answer = method.iterate([0, 0])
    assert answer.failed == 0 and max(executor.running) <= 2 and answer.explanation.region.lower_bound >= 0.7


def test_stop_starts_nothing_new():
    with Recording(4) as executor:
        method = LEMOOMethod(wells(one_design, vectorized=False), settings=Settings(n_jobs=4), executor=executor)
        started = []
        method.progress = lambda progress: progress.evaluations >= 3 and not started.append(len(executor.calls))
        answer = method.iterate([0, 0])
    assert answer.evaluations == len(executor.calls) == started[0] and "stopped early" in str(answer)


@pytest.mark.slow
def test_an_executor_that_breaks_loses_no_result_and_another_goes_on():
    problem = wells(lambda x: one_design(x), vectorized=False)
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as executor:
        method = LEMOOMethod(problem, settings=Settings(budget=30, n_jobs=2), seed=0, executor=executor)
        method.progress = lambda progress: progress.evaluations == 8 and next(iter(executor._processes.values())).kill()
        with pytest.raises(EvaluationError, match="executor has stopped"):
            method.iterate([0, 0])
    assert method.spent >= 8
    with ThreadPoolExecutor(2) as method.executor:
        method.progress = None
        assert method.iterate().evaluations == 30 and set(method.trials.state) == {"done"}


@pytest.mark.slow
@dask_starts
def test_a_dask_executor_outlives_a_worker_that_dies_and_runs_every_replicate(tmp_path):
    from distributed import Client, LocalCluster

    def simulation(x):
        if x[0] > 0.6 and not (tmp_path / "died").exists():
            (tmp_path / "died").touch()
            os._exit(1)
        return one_design(x) + 1e-3 * np.random.default_rng().normal(size=2)

    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None, "host": "127.0.0.1"}
    with LocalCluster(**options) as cluster, Client(cluster) as client:
        problem, settings = wells(simulation, vectorized=False, noisy=True), Settings(budget=40, n_jobs=2)
        method = LEMOOMethod(problem, settings=settings, seed=0, executor=client.get_executor())
        answer = method.iterate([0, 0]).answer
    assert (tmp_path / "died").exists() and answer.failed == 0 and answer.uncertainty.runs >= 3
    assert method.archive.f1.is_unique and len(method.archive) == answer.evaluations


def test_what_is_no_executor_is_refused():
    with pytest.raises(InputError, match=r"concurrent\.futures\.Executor"):
        LEMOOMethod(wells(), executor=4)
