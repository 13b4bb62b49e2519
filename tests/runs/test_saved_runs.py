import copy
import signal
import subprocess
import sys
import threading

import numpy as np
import pytest

from desdeo_lemoo import LEMOOMethod, RankingMethod, RunFileError, Settings
from desdeo_lemoo.problems import example
from tests.helpers import ROOT, WINDOWS, Counter, method_for, shared, two_wells, wells

DIALOGUES = pytest.mark.parametrize(
    ("kind", "settings", "responses"),
    [
        (LEMOOMethod, Settings(budget=180), ([0, 0], [0.1, 0])),
        (LEMOOMethod, Settings.paper(generations=3, darwinian_generations=2, learner="cart"), ([0, 0], None)),
        (RankingMethod, Settings(budget=60), ([1, 0], [2])),
        (
            RankingMethod,
            Settings.tree_paper(population_size=20, first_generations=3, generations=3, certify=False),
            ([1, 0], [2]),
        ),
    ],
    ids=["default", "paper", "ranking", "tree"],
)


def same(first, second):
    return first.archive.equals(second.archive) and [a.to_json() for a in first.answers] == [
        a.to_json() for a in second.answers
    ]


@shared
def uninterrupted(kind, settings, responses):
    method = kind(wells(), settings=settings, seed=4)
    method.start()
    for response in responses:
        method.iterate(response)
    return method


@DIALOGUES
@pytest.mark.slow
def test_a_saved_run_goes_on_as_if_never_saved(tmp_path, kind, settings, responses):
    lock = threading.Lock()  # makes the model impossible to pickle
    method = kind(wells(lambda x: lock and two_wells(x)), settings=settings, seed=4)
    method.start()
    before = method.iterate(responses[0])
    method.save(tmp_path / "run")
    loaded = kind.load(tmp_path / "run", wells())
    assert str(loaded.start()) == str(before) and loaded.history.equals(method.history)
    loaded.iterate(responses[1])
    assert same(loaded, uninterrupted(kind, settings, responses))


@DIALOGUES
@pytest.mark.slow
def test_after_ctrl_c_nothing_is_lost_or_paid_twice(tmp_path, kind, settings, responses):
    expected, counter = uninterrupted(kind, settings, responses), Counter()
    method = kind(wells(counter), settings=settings, seed=4, checkpoint=tmp_path / "run")
    method.start()
    method.iterate(responses[0])
    counter.limit = len(counter.designs) + 15
    with pytest.raises(KeyboardInterrupt):
        method.iterate(responses[1])
    counter.limit = np.inf
    in_memory = copy.deepcopy(method)
    in_memory._checkpoint = None
    loaded = kind.load(tmp_path / "run", wells(counter))
    assert loaded.interrupted and len(loaded.archive) == len(counter.designs)
    loaded.iterate(loaded.start())
    assert same(loaded, expected) and len(counter.designs) == len(expected.archive)
    in_memory.iterate()
    assert same(in_memory, expected)


SCRIPT = """
import sys, psutil
from tests.helpers import *
folder, n_jobs = Path(sys.argv[1]), int(sys.argv[2])

def simulation(x):
    with open(folder / "calls", "a") as log:
        print(x.tolist(), file=log)
    return two_wells(x[None])[0]

problem = wells(simulation, vectorized=False)
if (folder / "run").exists():
    LEMOOMethod.load(folder / "run", problem).iterate()
else:
    method = method_for(problem, seed=4, budget=180, batch_size=4, n_jobs=n_jobs, checkpoint=folder / "run")
    method.progress = lambda p: p.evaluations == 130 and psutil.Process().kill()
    method.iterate([0, 0])
"""


@pytest.mark.parametrize(("n_jobs", "in_flight"), [(1, 0), (2, 9)])
@pytest.mark.slow
def test_after_kill_9_a_new_process_finishes_the_same_run(tmp_path, n_jobs, in_flight):
    command = [sys.executable, "-c", SCRIPT, tmp_path, str(n_jobs)]
    # psutil ends a process on Windows with the number of SIGTERM.
    assert subprocess.run(command, cwd=ROOT).returncode == (signal.SIGTERM if WINDOWS else -signal.SIGKILL)
    with (tmp_path / "run").open("ab") as file:
        file.write(b'{"design":[0.12')  # as if the kill had come in the middle of a write
    assert len(LEMOOMethod.load(tmp_path / "run", wells()).archive) == 130
    subprocess.run(command, cwd=ROOT, check=True)
    expected = uninterrupted(LEMOOMethod, Settings(budget=180, batch_size=4), [[0, 0]])
    assert same(LEMOOMethod.load(tmp_path / "run", wells()), expected)
    assert len((tmp_path / "calls").read_text().splitlines()) <= len(expected.archive) + in_flight


def test_a_checkpoint_only_appends_while_a_step_runs(tmp_path):
    path, contents = tmp_path / "run", []
    method = method_for(wells(), checkpoint=path)
    method.progress = lambda progress: contents.append(path.read_bytes())
    method.iterate([0, 0])
    assert len(contents) > 20 and all(map(bytes.startswith, contents[1:], contents))
    with pytest.raises(RunFileError, match="exists"):
        method_for(wells(), checkpoint=path)


def test_another_preference_after_an_interruption_keeps_what_was_paid_for():
    counter = Counter(limit=20)
    method = method_for(wells(counter))
    with pytest.raises(KeyboardInterrupt):
        method.iterate([0, 0])
    counter.limit = np.inf
    method.iterate([0.2, 0])
    assert len(method.archive) == len(counter.designs) <= len(set(counter.designs)) + 2  # two repeats look for noise


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: data[:-9], "truncated"),
        (lambda data: data[: data.rindex(b"\n", 0, -1) + 1], "truncated"),
        (lambda data: data[:300], "truncated"),
        (lambda data: b"", "not a saved run"),
        (lambda data: b"\x80\x04cos\nsystem\n.", "not a saved run"),
        (lambda data: data.replace(b'"version": 3', b'"version": 4'), "version 4.*Upgrade"),
        (lambda data: data.replace(b',"design":[', b',"design":[1,'), "damaged"),
        (lambda data: data.replace(b'"ended_by":', b'"unknown":1,"ended_by":'), "damaged"),
        (lambda data: data.replace(b'"failed":0', b'"failed":-1'), "damaged.*'failed' is negative"),
        (lambda data: data.replace(b'"kind":"reference', b'"kind":"no reference'), "damaged.*no kind of preference"),
    ],
)
def test_a_bad_file_is_named_and_left_alone(tmp_path, crash_run, damage, message):
    path = tmp_path / "run"
    crash_run.save(path)
    path.write_bytes(content := damage(path.read_bytes()))
    with pytest.raises(RunFileError, match=message):
        LEMOOMethod.load(path, example("crash"))
    assert path.read_bytes() == content


@pytest.mark.parametrize(
    ("other", "message"),
    [
        (wells(size=4), "variables"),
        (wells(maximize=[True, False]), "maximised"),
        (wells(objective_names=["a", "b"]), "objectives"),
        (wells(constraints=abs), "constraints"),
        (wells(label="two"), "label"),
        (wells(), "label"),
    ],
)
def test_a_different_problem_is_refused(tmp_path, other, message):
    method_for(wells(label="one")).save(tmp_path / "run")
    with pytest.raises(RunFileError, match=f"different problem.*{message}"):
        LEMOOMethod.load(tmp_path / "run", other)


def test_a_failed_write_leaves_the_old_file(tmp_path, crash_run, monkeypatch):
    def full_disk(_):
        raise OSError(28, "No space left on device")

    (tmp_path / "run").write_text("old")
    monkeypatch.setattr("os.fsync", full_disk)
    with pytest.raises(RunFileError, match="No space"):
        crash_run.save(tmp_path / "run")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_the_users_own_code_must_be_given_again(tmp_path):
    method = method_for(wells(), fitness=lambda f, r: f[:, 0])
    method.save(tmp_path / "run")
    with pytest.raises(RunFileError, match="your own fitness"):
        LEMOOMethod.load(tmp_path / "run", wells())
    loaded = LEMOOMethod.load(tmp_path / "run", wells(), settings=method.settings)
    assert loaded.iterate([0, 0]).variables == pytest.approx([0.2] * 3, abs=0.01)


@DIALOGUES
@pytest.mark.slow
def test_ask_and_tell_give_what_direct_calls_give(tmp_path, kind, settings, responses):
    method = kind(wells(None), settings=settings, seed=4)

    def serve(designs):
        nonlocal method
        while len(designs):
            part = designs[::-2]  # some of them, in another order, with digits lost
            method.tell(part.round(9), two_wells(part))
            if len(method.archive) < 12:
                method.save(tmp_path / "run")
                method = kind.load(tmp_path / "run", wells(None))
            designs = method.ask()

    serve(method.ask())
    for response in responses:
        serve(method.ask({"satisfied": False} if response is None else response))
    assert same(method, uninterrupted(kind, settings, responses))


def test_an_exported_archive_seeds_a_run_for_free(tmp_path):
    def problem(function):
        return wells(
            function, objective_names=["=cost", "x1"], constraints=lambda x: x[:, 0] - 0.1, constraint_names=["gap"]
        )

    first = method_for(problem(lambda x: np.where(x[:, :1] > 0.8, np.nan, two_wells(x))))
    best = first.iterate([0, 0])
    first.export_archive(tmp_path / "archive.csv")
    first.export_answers(tmp_path / "answers.csv")
    assert ",'=cost," in (tmp_path / "answers.csv").read_text(encoding="utf-8-sig")
    counter = Counter()
    second = method_for(problem(counter), budget=1)
    second.add_evaluations(tmp_path / "archive.csv")
    assert second.archive.drop(columns="failure").equals(first.archive.drop(columns="failure"))
    assert second.iterate([0, 0]).objectives.max() <= best.objectives.max() and len(counter.designs) <= 1


def test_ctrl_c_while_the_search_computes_leaves_a_run_that_can_be_saved(tmp_path):
    def fitness(objectives, reference):
        if len(method.run.archive) == 15 and not (tmp_path / "run").exists():
            raise KeyboardInterrupt
        return objectives.sum(axis=1)

    method = method_for(wells(), fitness=fitness)
    with pytest.raises(KeyboardInterrupt):
        method.iterate([0, 0])
    method.save(tmp_path / "run")
    assert LEMOOMethod.load(tmp_path / "run", wells(), settings=method.settings).iterate().evaluations == 60


def test_resuming_with_other_settings_keeps_within_the_budget(tmp_path):
    counter = Counter(limit=50)
    with pytest.raises(KeyboardInterrupt):
        method_for(wells(counter), checkpoint=tmp_path / "run").iterate([0, 0])
    counter.limit = np.inf
    answer = LEMOOMethod.load(tmp_path / "run", wells(counter), settings=Settings(budget=60, batch_size=4)).iterate()
    assert answer.evaluations == len(counter.designs) == 60 and answer.variables == pytest.approx([0.5] * 3, abs=1e-3)


def test_a_temporary_failure_can_be_mended():
    down = []
    method = method_for(wells(lambda x: 1 / 0 if down else two_wells(x)), budget=10)
    method.iterate([0, 0])
    down.append(True)
    assert all(method.evaluate([value] * 3).design.failure for value in (0.2, 0.8))
    down.clear()
    assert method.evaluate([0.2] * 3).objectives == pytest.approx([0, 0.36])
    method.add_evaluations([[0.8] * 3], [[0.36, 0]])
    assert method.archive.feasible.all() and len(method.archive) == method.answers[0].evaluations + 2


def test_a_stale_method_cannot_save_over_what_another_has_added(tmp_path):
    path, method = tmp_path / "run", method_for(wells())
    method.save(path)
    stale = LEMOOMethod.load(path, wells())
    method.evaluate([0.5] * 3)
    method.save(path)
    with pytest.raises(RunFileError, match="written by another"):
        stale.save(path)
    assert LEMOOMethod.load(path, wells()).spent == 1
    method_for(wells()).save(path)  # a script that is run again starts afresh
    assert LEMOOMethod.load(path, wells()).spent == 0
