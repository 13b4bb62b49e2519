import json
import re
import subprocess
import sys

import numpy as np
import pytest

from desdeo_lemoo import LEMOOMethod
from desdeo_lemoo.problems import example
from desdeo_lemoo.ui import cli
from tests.helpers import LEMOO, lemoo

MODEL = """
import os, signal
from desdeo_lemoo import FunctionProblem

def simulate(x):
    print("solver chatter")
    os.write(1, b"a subprocess would write here")
    with open("calls", "a+") as log:
        log.seek(0)
        if len(log.read()) == 30 and os.environ.get("INTERRUPT"):
            signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
            signal.raise_signal(signal.SIGINT)
        log.write(".")
    return x[0] ** 2 + x[1], (x[0] - 2) ** 2 + x[1]

def build():
    return FunctionProblem(simulate, [0, 0], [2, 1], ideal=[0, 0], nadir=[4, 4], vectorized=False)
"""


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """The command, in this process and a folder of its own. Gives its error, if any, and its output."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))

    def call(*arguments, typed=()):
        lines = iter(typed)
        monkeypatch.setattr("builtins.input", lambda prompt: next(lines))
        monkeypatch.setattr(sys, "argv", ["lemoo", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            cli.main()
        return ended.value.code or None, *capsys.readouterr()

    return call


def test_help_imports_nothing_heavy():
    code = "import sys, desdeo_lemoo.ui.cli; print({'numpy', 'pandas', 'pydantic'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
    assert all(
        command in lemoo("--help").stdout for command in ("solve", "explain", "rank", "study", "report", "serve")
    )


def test_solve_prints_json_and_a_short_run_leaves_no_file(run, tmp_path, monkeypatch):
    monkeypatch.setattr("desdeo_lemoo.ui.terminal.LONG_RUN", 1e6)
    error, output, _ = run("solve", "crash", "--reference", "1650,7,0.05", "--seed", 1, "--budget", 300, "--json")
    answer = json.loads(output)
    assert answer["variables"] == pytest.approx([1, 1.4281, 1, 1, 2.387], abs=1e-3)
    assert error is None and answer["explanation"]["region"]["certified"] and not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["solve", "crush", "--reference", "1"], "no example called 'crush'"),
        (["solve", "crash", "--reference", "1650,7"], "needs 3 values"),
        (["solve", "crash", "--reference", "1650,7,x"], "'intrusion' must be a finite number"),
        (["solve", "crash", "--reference", "1,2,3", "--budget", "0"], "budget=0"),
        (["solve", "absent.py:problem"], "no file absent.py"),
        (["solve", "math:nothing"], "defines no 'nothing'"),
        (["solve", "math:pi"], "float is not a problem"),
        (["solve", "crash", "--resume", "absent"], "Cannot read absent"),
        (["report", "absent"], "Cannot read absent"),
        (["study", "nothing", "--out", "x"], "no study called"),
    ],
)
def test_mistakes_get_one_plain_message(run, tmp_path, arguments, message):
    assert message in run(*arguments)[0] and not list(tmp_path.iterdir())


def test_an_interrupted_run_says_where_it_is_kept_and_resumes(tmp_path, monkeypatch):
    (tmp_path / "model.py").write_text(MODEL)
    command = ["solve", "model.py:build", "--reference", "0,0", "--budget", "60", "--json"]
    monkeypatch.setenv("INTERRUPT", "1")
    first = lemoo(*command, cwd=tmp_path)
    path = re.search(r"--resume (\S+)", first.stderr)[1]
    assert first.returncode != 0 and "Traceback" not in first.stderr
    monkeypatch.delenv("INTERRUPT")
    assert "exists" in lemoo(*command, "--save", path, cwd=tmp_path).stderr
    for _ in range(2):  # the second time it only shows the answer again
        assert json.loads(lemoo(*command, "--resume", path, cwd=tmp_path).stdout)["variables"] == pytest.approx(
            [1, 0], abs=1e-3
        )
        assert len((tmp_path / "calls").read_text()) == 60


def test_two_commands_cannot_write_one_run(tmp_path):
    command = [*LEMOO, "solve", "crash", "--save", "run"]
    with subprocess.Popen(command, cwd=tmp_path, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as first:
        first.stdout.readline()
        assert "in use" in lemoo("solve", "crash", "--resume", "run", cwd=tmp_path).stderr
        first.kill()


def test_the_reference_point_dialogue(run):
    typed = [
        "1650 7",
        "1650; 7; 0,05",
        "try 1,1,1,1,1",
        "improve 1",
        "reach mass 1667",
        "1600,8,0.07",
        "compare",
        "done",
    ]
    error, output, messages = run("solve", "crash", "--budget", 80, "--seed", 1, "--save", "run", typed=typed)
    assert error is None and "needs 3 values" in messages
    for part in (
        "1668.88",
        "Your design is feasible",
        "To improve mass",
        "smallest change",
        "The second is better in mass",
    ):
        assert part in output
    assert LEMOOMethod.load("run", example("crash")).start().variables == pytest.approx([1] * 5)


def test_a_run_resumes_with_its_own_options_but_not_with_others(run):
    command = ["solve", "crash", "--reference", "1650,7,0.05", "--budget", 10, "--nadir", "1700,12,0.3"]
    assert run(*command, "--save", "run")[:2] == run(*command, "--resume", "run")[:2]
    assert "leave out --ideal" in run(*command, "--resume", "run", "--ideal", "0,0,0")[0]


def test_the_ranking_dialogue(run):
    error, output, messages = run("rank", "crash", "--budget", 60, "--seed", 1, typed=["1 1", "7", "2 0 = 1", "done"])
    assert error is None and "appears twice" in messages and "no candidate 7" in messages
    assert "prefers A" in output and "The final design" in output


def test_explain_gives_the_same_for_a_clean_and_a_spreadsheets_file(run, tmp_path):
    rows = [
        (x, y, x * x + y, 5 - (x - 2) ** 2 - y) for x, y in np.random.default_rng(0).uniform(0, 2, (80, 2)).tolist()
    ]
    body = "\n".join(",".join(map(repr, row)) for row in rows)
    (tmp_path / "clean.csv").write_text(f'x,y,"mass, kg",power\n{body}\n1,1,,\n')
    saved = "Results\n\nx;y;mass, kg;power\n" + body.replace(",", ";").replace(".", ",") + "\n;;;\n1;1;failed;#N/A\n"
    (tmp_path / "saved.csv").write_text(saved, encoding="utf-8-sig")
    options = ["--variables", "x,y", "--objectives", '"mass, kg",power', "--maximize", "power", "--reference", "0,5"]
    clean, saved = (run("explain", name, *options) for name in ("clean.csv", "saved.csv"))
    assert clean == saved and "81 designs given, of which 1 failed" in clean[1] and "power (max)" in clean[1]


def test_the_report_never_overwrites_the_run(run, crash_run, tmp_path):
    crash_run.save("run.lemoo")
    assert "must end in .html" in run("report", "run.lemoo", "--out", "run.lemoo")[0]
    assert run("report", "run.lemoo")[0] is None
    assert "1668.81" in (tmp_path / "report.html").read_text(encoding="utf-8")
