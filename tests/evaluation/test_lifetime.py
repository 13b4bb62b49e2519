"""What is left after the main process is killed or interrupted. Each test starts a Python of its own."""

import os
import signal
import subprocess
import sys
from contextlib import contextmanager

import psutil
import pytest

from tests.evaluation.processes import alive, soon
from tests.helpers import LEMOO, ROOT

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform == "win32", reason="uses POSIX signals")]

# The simulator has a child, and an orphan that no walk down the process tree finds.
HANG = "(sleep 600 & echo $! >> {0}/pids); sleep 600 & echo $! $$ >> {0}/pids; pwd >> {0}/ready; wait"
PROGRAM = """
import os, sys, threading
import numpy as np
from desdeo_lemoo import FunctionProblem
from desdeo_lemoo.evaluation.evaluator import Batch
from desdeo_lemoo.evaluation.executable import Executable
from desdeo_lemoo.evaluation.workers import run_batch

kind, script, n_jobs, timeout, threaded = {arguments!r}
solver = Executable(["sh", "-c", script])

def simulate(x):
    if kind == "executable":
        return solver()
    status = os.system(script)
    assert kind == "careless" or status == 0
    return [1.0]

def main():
    problem = FunctionProblem(simulate, [0], [1], vectorized=False)
    try:
        print(list(run_batch(problem, Batch(np.array([[0.1], [0.2]]), False), n_jobs, timeout)))
    except KeyboardInterrupt:
        print("interrupted")

if threaded:
    import signal
    signal.signal(signal.SIGINT, lambda *_: None)  # as a web server does
    thread = threading.Thread(target=main)
    thread.start()
    thread.join()
else:
    main()
"""


@contextmanager
def hanging(folder, kind, script, n_jobs=1, timeout=None, threaded=False):
    """The main process, once its simulators hang, and the id of every process that it has caused."""
    ready, pids = folder / "ready", folder / "pids"
    ready.touch(), pids.touch()
    main = subprocess.Popen(
        [sys.executable, "-c", PROGRAM.format(arguments=(kind, script.format(folder), n_jobs, timeout, threaded))],
        stdout=subprocess.PIPE,
        text=True,
        cwd=ROOT,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job inherits "ignore"
    )
    family = [main.pid]
    try:
        assert soon(lambda: len(ready.read_text().splitlines()) == n_jobs)
        family += [child.pid for child in psutil.Process(main.pid).children(recursive=True)]
        family += map(int, pids.read_text().split())
        yield main, family
    finally:
        for pid in filter(alive, family):
            os.kill(pid, signal.SIGKILL)
        main.communicate()


@pytest.mark.parametrize(
    ("kind", "options", "how"),
    [
        ("function", {}, "SIGKILL"),
        ("function", {"n_jobs": 2}, "SIGKILL"),
        ("function", {"timeout": 500, "threaded": True}, "SIGTERM"),
        ("executable", {}, "SIGKILL"),
        ("executable", {"n_jobs": 2, "timeout": 500}, "SIGTERM"),
    ],
)
def test_nothing_outlives_a_killed_main_process(tmp_path, kind, options, how):
    with hanging(tmp_path, kind, HANG, **options) as (main, family):
        main.send_signal(getattr(signal, how))
        assert soon(lambda: not any(map(alive, family)), 20)
    if kind == "executable":
        assert soon(lambda: not any(map(os.path.exists, (tmp_path / "ready").read_text().splitlines())), 20)


@pytest.mark.parametrize(
    ("kind", "script", "options"),
    [
        ("function", "pwd >> {0}/ready; exec sleep 600", {}),
        ("careless", "pwd >> {0}/ready; exec sleep 600", {"threaded": True}),
        ("function", HANG, {"timeout": 500, "threaded": True}),
        ("executable", HANG, {}),
        ("executable", HANG, {"threaded": True}),
    ],
    ids=["os.system", "status ignored", "timeout in a thread", "executable", "executable in a thread"],
)
def test_ctrl_c_is_an_interruption_and_not_a_result(tmp_path, kind, script, options):
    with hanging(tmp_path, kind, script, **options) as (main, family):
        os.killpg(main.pid, signal.SIGINT)  # as a terminal does
        assert main.communicate(timeout=30)[0] == "interrupted\n"
        assert soon(lambda: not any(map(alive, family)), 20)


MODEL = """
import os, subprocess, threading
from desdeo_lemoo import FunctionProblem

def start(name, **options):
    with open(name, "a") as file:
        print(subprocess.Popen(["sleep", "600"], **options).pid, file=file)

def simulate(x):
    {inside}
    start("simulators", start_new_session=True)
    open("ready", "w").close()
    threading.Event().wait()

problem = FunctionProblem(simulate, [0], [1], ideal=[0, 0], nadir=[1, 1], vectorized=False)
{outside}
"""


@contextmanager
def running(folder, command, inside, outside):
    """The main process once its function hangs, and a function that gives the processes noted in a file."""

    def noted(name):
        return list(map(int, (folder / name).read_text().split())) if (folder / name).exists() else []

    (folder / "model.py").write_text(MODEL.format(inside=inside, outside=outside))
    main = subprocess.Popen(command, cwd=folder, env=os.environ | {"PYTHONPATH": str(ROOT)}, stdin=subprocess.DEVNULL)
    try:
        assert soon((folder / "ready").exists)
        yield main, noted
    finally:
        for pid in filter(alive, [main.pid, *noted("simulators"), *noted("others")]):
            os.kill(pid, signal.SIGKILL)
        main.wait()


def test_a_killed_command_leaves_no_program_of_its_problem_behind(tmp_path):
    inside = 'start("simulators", env={"PATH": os.environ["PATH"]}); threading.Event().wait(3)'
    outside = 'start("simulators"); threading.Thread(target=threading.Event().wait, daemon=True).start()'
    with running(tmp_path, [*LEMOO, "solve", "model.py:problem", "--reference=0,0"], inside, outside) as (main, noted):
        main.terminate()
        assert len(noted("simulators")) == 3 and soon(lambda: not any(map(alive, noted("simulators"))), 20)


@pytest.mark.parametrize("has_thread", [False, True])
def test_a_killed_program_loses_no_process_that_is_not_the_simulators(tmp_path, has_thread):
    outside = f"""
from desdeo_lemoo import LEMOOMethod
import signal
def surroundings():
    return os.getpgid(0), signal.getsignal(signal.SIGTERM), signal.getsignal(signal.SIGINT)
before, began = surroundings(), threading.Event()
start("others")
thread = threading.Thread(target=lambda: began.wait() and start("others"))
if {has_thread}:
    thread.start()
LEMOOMethod(problem).iterate([0, 0])
"""
    inside = "assert surroundings() == before; began.set(); thread.ident and thread.join()"
    with running(tmp_path, [sys.executable, "model.py"], inside, outside) as (main, noted):
        main.kill()
        # With a second thread nothing may be killed, which takes a while to see.
        assert soon(lambda: not any(map(alive, noted("simulators"))), 2 if has_thread else 20) != has_thread
        assert list(map(alive, noted("others"))) == [True] * (1 + has_thread)
