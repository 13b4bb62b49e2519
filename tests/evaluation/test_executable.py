import json
import math
import os
import sys
from pathlib import Path

import numpy as np
import pytest

from desdeo_lemoo import InputError
from desdeo_lemoo.core.simulation import Simulation
from desdeo_lemoo.core.variables import Real
from desdeo_lemoo.evaluation.evaluator import Batch
from desdeo_lemoo.evaluation.executable import CommandFailed, Executable
from desdeo_lemoo.evaluation.workers import run_batch
from tests.evaluation.processes import alive, soon

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the solvers are shell scripts")


def solver(folder, script, *arguments):
    (folder / "solver").write_text(f"#!/bin/sh\n{script}\n")
    (folder / "solver").chmod(0o755)
    return Executable(["./solver", "{input}", "{output}", *arguments], folder)


def test_variables_arrive_as_json_and_text_stays_text(tmp_path, capfd):
    variables = {"self": 0.1 + 0.2, "n": 3, "wood": "björk $(touch made) '; {output}", "on": True}
    outputs = solver(tmp_path, 'echo chatter; echo warning >&2; cp "$1" "$2"')(**variables, size=np.int64(2))
    assert outputs == variables | {"size": 2} and isinstance(outputs["n"], int)
    assert capfd.readouterr() == ("", "")


def test_each_design_has_a_fresh_folder_that_is_deleted(tmp_path):
    run = solver(
        tmp_path, 'files=$(ls); touch scratch; echo "{\\"at\\": \\"$PWD\\", \\"files\\": \\"$files\\"}" > "$2"'
    )
    first, second = run(), run()
    assert first["files"] == second["files"] == "input.json"
    assert first["at"] != second["at"] and not Path(first["at"]).exists()


def test_paths_start_from_the_given_folder_and_other_words_are_left_alone(tmp_path):
    folder = tmp_path / "my model {input}"
    (folder / "run").mkdir(parents=True)
    (folder / "wing.msh").touch(), (folder / "air.dat").touch(), (folder / "output.json").touch()
    words = ["wing.msh", "--air={here}/air.dat", "./run", "run", "output.json", "*", "$HOME", "{print}", "x" * 300]
    run = solver(folder, f'echo {{}} > "$2"; shift 2; printf "%s\\n" "$@" > {tmp_path}/seen', *words)
    run()
    seen = (tmp_path / "seen").read_text().splitlines()
    assert seen == [f"{folder}/wing.msh", f"--air={folder}/air.dat", f"{folder}/run", *words[3:]]
    assert [path.name for path in run.own_files] == ["solver", "wing.msh", "air.dat"]


@pytest.mark.parametrize("text", ["null", "NaN", "nan", "-nan", "inf", "-Infinity"])
def test_what_programs_print_for_no_number_spoils_only_that_output(tmp_path, text):
    outputs = solver(tmp_path, f"""echo '{{"a": {text}, "b": 2, "note": "info"}}' > "$2" """)()
    assert math.isnan(outputs["a"]) and (outputs["b"], outputs["note"]) == (2, "info")


@pytest.mark.parametrize(
    ("script", "reason"),
    [
        (
            'seq 100000 >&2; echo "no mesh in $1" >&2; echo {} > "$2"; exit 3',
            r"^exit status 3: 99\d{3} .* in input.json$",
        ),
        ("printf 'bad \\377 byte' >&2; kill -9 $$", "^killed by signal 9: bad . byte$"),
        ("echo no licence >&2", "^it wrote no output file: no licence$"),
        ("""echo '{"a": 1,5}' > "$2" """, "^its output is not JSON .*line 1"),
        ('echo [1] > "$2"', "not a JSON object"),
    ],
)
def test_a_failure_says_why_with_the_end_of_standard_error(tmp_path, script, reason):
    with pytest.raises(CommandFailed, match=reason) as failure:
        solver(tmp_path, script)()
    assert len(f"CommandFailed: {failure.value}") <= 500


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("./solver {input}", "is a list"),
        ([], "is a list"),
        (["./solver {input} {output}"], "each argument as an item"),
        (["./sovler"], "no program './sovler'"),
        (["./data"], "chmod"),
        (["sh", "{ouput}"], "Did you mean {output}"),
    ],
)
def test_a_command_that_cannot_work_is_refused_at_once(tmp_path, command, message):
    (tmp_path / "data").touch()
    with pytest.raises(InputError, match=message):
        Executable(command, tmp_path)


def test_what_a_finished_solver_left_running_is_ended(tmp_path):
    pid = solver(tmp_path, 'sleep 600 & echo "{\\"pid\\": $!}" > "$2"')()["pid"]
    assert soon(lambda: not alive(pid))


@pytest.mark.slow
def test_with_workers_a_solver_that_hangs_fails_alone_and_leaves_nothing(tmp_path):
    hang = f"""(sleep 600 & echo "[$!, \\"$PWD\\"]" > {tmp_path}/left); sleep 600"""
    run = solver(tmp_path, f"""if grep -q 0.9 "$1"; then {hang}; fi; sed s/x/f/ "$1" > "$2" """)
    problem = Simulation(run, {"x": Real(0, 1)}, minimize=["f"])
    done = [r for results in run_batch(problem, Batch(np.array([[0.9], [0.1], [0.2]]), False), 2, 3) for r in results]
    assert {r.design[0]: r.failure or r.objectives[0] for r in done} == {0.1: 0.1, 0.2: 0.2, 0.9: "timed out after 3 s"}
    pid, folder = json.loads((tmp_path / "left").read_text())
    assert soon(lambda: not os.path.exists(folder) and not alive(pid))
