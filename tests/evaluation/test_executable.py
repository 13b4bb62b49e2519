import json
import math
import os
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest

from desdeo_lemoo import Executable, InputError, Real, Simulation
from desdeo_lemoo.evaluation.output_file import CommandFailed
from tests.evaluation.processes import OFFSPRING, alive, soon
from tests.helpers import WINDOWS, lemoo, method_for

START = """
import json, os, sys
design = json.load(open(sys.argv[1], encoding="cp1251"))
def give(**outputs):
    with open(sys.argv[2], "w") as file:
        json.dump(outputs, file)
"""


def solver(folder, script, *arguments):
    (folder / "solver.py").write_text(START + script, encoding="utf-8")
    return Executable([sys.executable, "-S", "solver.py", "{input}", "{output}", *arguments], folder)


def method_of(run, **settings):
    return method_for(Simulation(run, {"x": Real(0, 1)}, minimize=["f"]), **{"budget": 8} | settings)


def test_variables_arrive_as_json_in_any_code_page_and_text_stays_text(tmp_path, capfd):
    variables = {"self": 0.1 + 0.2, "n": 3, "wood": "björk $(touch made) '; {output}", "on": True}
    run = solver(tmp_path, "print('chatter'); print('warning', file=sys.stderr); give(**design)")
    outputs = run(**variables, size=np.int64(2))
    assert outputs == variables | {"size": 2} and isinstance(outputs["n"], int)
    assert capfd.readouterr() == ("", "")


def test_each_design_has_a_fresh_folder_that_is_deleted(tmp_path):
    run = solver(tmp_path, "give(at=os.getcwd(), files=os.listdir()); open('scratch', 'w')")
    first, second = run(), run()
    assert first["files"] == second["files"] == ["input.json"]
    assert first["at"] != second["at"] and not Path(first["at"]).exists()


def test_paths_start_from_the_given_folder_and_other_words_are_left_alone(tmp_path):
    folder = tmp_path / "my model {input}"
    (folder / "run").mkdir(parents=True)
    (folder / "wing.msh").touch(), (folder / "air.dat").touch(), (folder / "output.json").touch()
    words = ["wing.msh", "--air={here}/air.dat", "./run", "run", "output.json", "./output.json", "*", "$HOME"]
    words += ["{print}", "x" * 300]
    run = solver(folder, "give(seen=sys.argv[3:])", *words)
    assert run()["seen"] == [str(folder / "wing.msh"), f"--air={folder}/air.dat", str(folder / "run"), *words[3:]]
    assert [path.name for path in run.own_files] == ["solver.py", "wing.msh", "air.dat"]


THROUGH_A_FILE = """
path = os.path.join(sys.argv[3], "result.dat") if sys.argv[3].endswith("out") else sys.argv[3]
os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
with open(path, {mode!r}) as file:
    print(design["x"], file=file)
give(f=float(open(path).readline()))
"""


@pytest.mark.parametrize(
    ("word", "left", "mode"),
    [
        ("result.dat", "result.dat", "w"),
        ("result.dat", "result.dat", "a"),
        ("./out", "out/result.dat", "w"),
        ("out/result.dat", "out/result.dat", "w"),
        ("{here}/result.dat", "result.dat", "w"),
    ],
)
def test_no_result_comes_from_a_file_that_a_trial_left_and_the_runs_write(tmp_path, word, left, mode):
    (tmp_path / "out").mkdir(), (tmp_path / left).write_text("0.123456789\n")
    method = method_of(solver(tmp_path, THROUGH_A_FILE.format(mode=mode), word))
    with pytest.raises(InputError, match=r"result\.dat changed while a design ran"):
        method.evaluate([0.5])
    assert len(method.archive) == 0
    if "{here}" not in word:
        shutil.move(tmp_path / word, tmp_path / "old")
        assert method.evaluate([0.7]).objectives == [0.7] and not (tmp_path / left).exists()


@pytest.mark.slow
def test_the_command_refuses_a_shared_result_and_its_remedy_gives_right_results_with_two_jobs(tmp_path):
    command = solver(tmp_path, THROUGH_A_FILE.format(mode="w"), "result.dat").command
    lines = [f"command = {json.dumps(command)}", 'minimize = ["f"]', "variables.x = { lower = 0, upper = 1 }"]
    (tmp_path / "line.toml").write_text("\n".join(lines))
    (tmp_path / "result.dat").write_text("0.5")
    refused = lemoo(
        "solve", tmp_path / "line.toml", "--trust", "--reference=0", "--jobs=2", "--seed=0", "--save", tmp_path / "run"
    )
    assert refused.returncode == 1 and "move result.dat out of" in refused.stderr and not (tmp_path / "run").exists()
    (tmp_path / "result.dat").unlink()
    method = method_of(Executable(command, tmp_path), n_jobs=2)
    method.iterate([0])
    assert method.archive.f.equals(method.archive.x) and not (tmp_path / "result.dat").exists()


def test_a_run_may_add_to_a_log_and_copy_files_out(tmp_path):
    (tmp_path / "kept").mkdir()
    script = "print(1, file=open(sys.argv[3], 'a')); open(f'{sys.argv[4]}/{design[\"x\"]}', 'w'); give()"
    run = solver(tmp_path, script, "{here}/calls.log", "./kept")
    assert run(x=1) == run(x=2) == {}
    assert (tmp_path / "calls.log").read_text() == "1\n1\n" and sorted(os.listdir(tmp_path / "kept")) == ["1", "2"]


@pytest.mark.parametrize(
    ("script", "reason"),
    [
        (
            "print(*range(100_000), 'no mesh in ' + sys.argv[1], sep='\\n', file=sys.stderr); give(); sys.exit(3)",
            r"^exit status 3: 99\d{3} .* in input.json$",
        ),
        (
            "os.write(2, b'bad \\x81 byte'); os.kill(os.getpid(), 9)",
            f"^{'exit status' if WINDOWS else 'killed by signal'} 9: bad . byte$",
        ),
        ("print('no licence', file=sys.stderr)", "^it wrote no output file: no licence$"),
    ],
    ids=["status", "killed", "no file"],
)
def test_a_failure_says_why_with_the_end_of_standard_error(tmp_path, script, reason):
    with pytest.raises(CommandFailed, match=reason) as failure:
        solver(tmp_path, script)()
    assert len(f"CommandFailed: {failure.value}") <= 500


@pytest.mark.parametrize(
    ("script", "arguments", "message"),
    [
        ("open('output.json', 'w').write('f = 1.5')", ["{output}"], "not JSON.*f = 1.5"),
        ("open('output.json', 'w').write('{\"f\": [1.5, 0.1, 3]}')", ["{output}"], "one plain number"),
        ("print('{\"f\": 1.5}')", [], "the command has no {output}"),
    ],
)
def test_outputs_in_another_form_are_refused_after_one_run(tmp_path, script, arguments, message):
    (tmp_path / "solver.py").write_text(f"print(1, file=open({str(tmp_path / 'calls')!r}, 'a')); {script}")
    with pytest.raises(InputError, match=message):
        method_of(Executable([sys.executable, "-S", "solver.py", *arguments], tmp_path)).iterate([0])
    assert (tmp_path / "calls").read_text() == "1\n"


def test_a_fortran_solvers_file_gives_its_numbers(tmp_path):
    text = b'{"f": .5D+01, "g": -nan(ind), "unit": "\xb0C"}'
    outputs = solver(tmp_path, f"open(sys.argv[2], 'wb').write({text!r})")()
    assert outputs["f"] == 5 and math.isnan(outputs["g"])


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("./solver {input}", "is a list"),
        ([], "is a list"),
        (["./solver {input} {output}"], "each argument as an item"),
        (["./sovler"], "no program './sovler'"),
        (["./data"], "ut its interpreter before it" if WINDOWS else "chmod"),
        ([sys.executable, "{ouput}"], "Did you mean {output}"),
    ],
)
def test_a_command_that_cannot_work_is_refused_at_once(tmp_path, command, message):
    (tmp_path / "data").touch()
    with pytest.raises(InputError, match=message):
        Executable(command, tmp_path)


@pytest.mark.parametrize("name", ["solver", "./solver"])
def test_a_program_beside_the_problem_is_found_without_its_ending(tmp_path, name):
    (tmp_path / "solver").write_text('#!/bin/sh\necho \'{"f": 1}\' > "$1"\n')
    (tmp_path / "solver").chmod(0o755)
    (tmp_path / "solver.bat").write_text('@echo {"f": 2} > %1\n')
    assert Executable([name, "{output}"], tmp_path)() == {"f": 2 if WINDOWS else 1}
    shutil.copy(sys.executable, tmp_path / "solver.exe")
    assert Executable([name], tmp_path).own_files == [tmp_path / ("solver.exe" if WINDOWS else "solver")]


@pytest.mark.skipif(not WINDOWS, reason="only Windows puts a shell before a script")
@pytest.mark.parametrize("word", ["a&echo", "%PATH%", 'a "b'])
def test_an_argument_of_a_batch_file_is_not_run_as_code(tmp_path, word):
    (tmp_path / "solver.bat").write_text("@echo {} > %1\n")
    with pytest.raises(InputError, match="batch file"):
        Executable(["solver", "{output}", word], tmp_path)()


def test_what_a_finished_solver_left_running_is_ended(tmp_path):
    outputs = solver(tmp_path, f"{OFFSPRING}\ngive(pids=offspring(), at=os.getcwd())")()
    assert soon(lambda: not any(map(alive, outputs["pids"])), 20) and not os.path.exists(outputs["at"])


@pytest.mark.slow
def test_with_workers_a_solver_that_hangs_fails_alone_and_leaves_nothing(tmp_path):
    script = f"""{OFFSPRING}
if design["x"] == 0.9:
    with open(sys.argv[3] + "/left", "w") as file:
        json.dump([offspring(), os.getcwd()], file)
    time.sleep(600)
give(f=design["x"])
"""
    method = method_of(solver(tmp_path, script, "{here}"), n_jobs=2, timeout=(timeout := 10 if WINDOWS else 3))
    for x in (0.1, 0.9, 0.2):
        method.evaluate([x])
    assert method.archive.failure.tolist() == ["", f"timed out after {timeout} s", ""]
    assert method.archive.f.dropna().tolist() == [0.1, 0.2]
    pids, folder = json.loads((tmp_path / "left").read_text())
    assert soon(lambda: not os.path.exists(folder) and not any(map(alive, pids)))
