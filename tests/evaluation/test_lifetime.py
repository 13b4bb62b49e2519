"""What is left after the main process has ended, been killed or been interrupted. Each test starts a Python."""

import os
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress

import psutil
import pytest

from tests.evaluation.processes import OFFSPRING, alive, soon
from tests.helpers import LEMOO, ROOT, WINDOWS

pytestmark = pytest.mark.slow
terminal = pytest.mark.skipif(WINDOWS, reason="sends Ctrl-C to a POSIX process group")

NOTES = f"""{OFFSPRING}
def note(name, *items):
    os.makedirs(folder := os.path.join(os.path.dirname(os.path.abspath(__file__)), name), exist_ok=True)
    for item in items:
        open(os.path.join(folder, str(item)), "w").close()
"""
HANG = "note('simulators', os.getpid(), *offspring()); note('ready', os.getpid())"
SLEEP = "note('ready', os.getpid())"
PROGRAM = """
import _thread, signal, threading
from desdeo_lemoo import Executable, FunctionProblem, LEMOOMethod, Settings

kind, n_jobs, timeout, threaded = {arguments!r}
solver = Executable([sys.executable, "-S", "solver.py"])
note("main", os.getpid())
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job inherits "ignore"

def simulate(x):
    if kind == "executable":
        return solver()
    status = os.system(("" if os.name == "nt" else "exec ") + f'"{{sys.executable}}" -S solver.py')
    assert kind == "careless" or status == 0
    return [1.0]

def main():
    problem = FunctionProblem(simulate, [0], [1], ideal=[0], nadir=[1], vectorized=False)
    method = LEMOOMethod(problem, settings=Settings(n_jobs=n_jobs, timeout=timeout))
    try:
        method.iterate([0])
    except KeyboardInterrupt:
        print("interrupted with", len(method.archive), "results")

def ctrl_c_when_asked():
    while not os.path.exists("ctrl-c"):
        time.sleep(0.05)
    _thread.interrupt_main()

if threaded:
    signal.signal(signal.SIGINT, lambda *_: None)  # as a web server does
    thread = threading.Thread(target=main)
    thread.start()
    thread.join()
else:
    if os.name == "nt" and kind == "executable":
        threading.Thread(target=ctrl_c_when_asked, daemon=True).start()
    main()
"""


def noted(folder, name):
    return [int(path.name) for path in (folder / name).glob("*")]


def all_end(pids, seconds=20):
    return soon(lambda: not any(map(alive, pids)), seconds)


@contextmanager
def running(folder, command, ready=1):
    """The command and the real Python behind any launcher, once its simulators are ready. Also all their children."""
    (folder / "temp").mkdir()
    environment = os.environ | {"PYTHONPATH": str(ROOT), "TMPDIR": str(folder / "temp")}
    options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "text": True, "start_new_session": True}
    command, family = subprocess.Popen(command, cwd=folder, env=environment, **options), []
    try:
        assert soon(lambda: len(noted(folder, "ready")) == ready, 200)
        (main,) = map(psutil.Process, noted(folder, "main"))
        family += [main.pid, *(child.pid for child in main.children(recursive=True)), *noted(folder, "simulators")]
        yield command, main, family
    finally:
        for pid in filter(alive, [command.pid, *family, *noted(folder, "simulators"), *noted(folder, "others")]):
            with suppress(psutil.NoSuchProcess):
                psutil.Process(pid).kill()
        command.communicate()


def hanging(folder, kind, script, n_jobs=1, timeout=None, threaded=False):
    (folder / "solver.py").write_text(f"{NOTES}\n{script}\ntime.sleep(600)")
    (folder / "main.py").write_text(NOTES + PROGRAM.format(arguments=(kind, n_jobs, timeout, threaded)))
    return running(folder, [sys.executable, "main.py"], n_jobs)


@pytest.mark.parametrize(
    ("kind", "options", "how"),
    [
        ("function", {}, "kill"),
        ("function", {"n_jobs": 2}, "kill"),
        ("function", {"timeout": 500, "threaded": True}, "terminate"),
        ("executable", {}, "kill"),
        ("executable", {"n_jobs": 2, "timeout": 500}, "terminate"),
    ],
)
def test_nothing_outlives_a_killed_main_process(tmp_path, kind, options, how):
    with hanging(tmp_path, kind, HANG, **options) as (_, main, family):
        folders = list((tmp_path / "temp").glob("lemoo-*"))
        assert len(folders) == (kind == "executable") * options.get("n_jobs", 1)
        getattr(main, how)()
        assert all_end(family) and soon(lambda: not any(map(os.path.exists, folders)), 20)


@pytest.mark.parametrize(
    ("kind", "script", "options"),
    [
        pytest.param("function", SLEEP, {}, id="os.system", marks=terminal),
        pytest.param("careless", SLEEP, {"threaded": True}, id="status ignored", marks=terminal),
        pytest.param("function", HANG, {"timeout": 500, "threaded": True}, id="timeout in a thread", marks=terminal),
        pytest.param("executable", HANG, {}, id="executable"),
        pytest.param("executable", HANG, {"timeout": 500}, id="executable with a timeout"),
        pytest.param("executable", HANG, {"threaded": True}, id="executable in a thread", marks=terminal),
    ],
)
def test_ctrl_c_is_an_interruption_and_not_a_result(tmp_path, kind, script, options):
    with hanging(tmp_path, kind, script, **options) as (command, main, family):
        if WINDOWS:
            (tmp_path / "ctrl-c").touch()
        else:
            os.killpg(main.pid, signal.SIGINT)  # as a terminal does
        assert command.communicate(timeout=60)[0] == "interrupted with 0 results\n"
        assert all_end(family)


MODEL = """
import threading
from desdeo_lemoo import FunctionProblem
note("main", os.getpid())

def simulate(x):
    {inside}
    note("simulators", orphan(**DETACHED))
    note("ready", os.getpid())
    while not os.path.exists("finish"):
        time.sleep(0.05)
    return [x[0], 1 - x[0]]

problem = FunctionProblem(simulate, [0], [1], ideal=[0, 0], nadir=[1, 1], vectorized=False)
{outside}
"""
SOLVE = [*LEMOO, "solve", "model.py:problem", "--reference=0,0", "--budget=1", "--seed=0"]


def write_model(folder, inside="pass", outside=""):
    (folder / "model.py").write_text(NOTES + MODEL.format(inside=inside, outside=outside))


def test_a_killed_command_leaves_no_program_of_its_problem_behind(tmp_path):
    inside = "note('simulators', child(env={k: v for k, v in os.environ.items() if 'LEMOO' not in k})); time.sleep(3)"
    outside = "note('simulators', child()); threading.Thread(target=threading.Event().wait, daemon=True).start()"
    write_model(tmp_path, inside, outside)
    with running(tmp_path, SOLVE) as (_, main, family):
        main.terminate()
        assert len(noted(tmp_path, "simulators")) == 3 and all_end(family)


@pytest.mark.parametrize("options", [[], ["--timeout=500"]], ids=["in its process", "in a worker"])
def test_a_command_that_succeeds_leaves_no_detached_program_behind(tmp_path, options):
    write_model(tmp_path)
    with running(tmp_path, SOLVE + options) as (command, _, family):
        (tmp_path / "finish").touch()
        assert command.communicate(timeout=120)[0] and command.returncode == 0
        assert noted(tmp_path, "simulators") and all_end(family)


@pytest.mark.parametrize("has_thread", [False, True])
def test_a_killed_program_loses_no_process_that_is_not_the_simulators(tmp_path, has_thread):
    outside = f"""
from desdeo_lemoo import LEMOOMethod
import signal
def surroundings():
    return os.name == "nt" or os.getpgid(0), signal.getsignal(signal.SIGTERM), signal.getsignal(signal.SIGINT)
before, began = surroundings(), threading.Event()
note("others", child())
thread = threading.Thread(target=lambda: began.wait() and note("others", child()))
if {has_thread}:
    thread.start()
LEMOOMethod(problem).iterate([0, 0])
"""
    write_model(tmp_path, "assert surroundings() == before; began.set(); thread.ident and thread.join()", outside)
    with running(tmp_path, [sys.executable, "model.py"]) as (_, main, _):
        main.kill()
        # With a second thread nothing may be killed, which takes a while to see.
        assert all_end(noted(tmp_path, "simulators"), 2 if has_thread else 20) != has_thread
        assert list(map(alive, noted(tmp_path, "others"))) == [True] * (1 + has_thread)
