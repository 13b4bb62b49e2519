import json
import re
import subprocess
import sys

import numpy as np
import pytest

from desdeo_lemoo import LEMOOMethod, Settings
from desdeo_lemoo.problems import example
from desdeo_lemoo.runs.step import Progress
from desdeo_lemoo.ui.arguments import typed_formulas, typed_values
from desdeo_lemoo.ui.loading import load_problem
from desdeo_lemoo.ui.terminal import _IN_PLACE_OF_PYTHON, progress_bar
from tests.helpers import LEMOO, ROOT, lemoo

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


@pytest.mark.slow
def test_help_imports_nothing_heavy():
    code = "import sys, desdeo_lemoo.ui.cli; print({'numpy', 'pandas', 'pydantic'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
    assert all(
        command in lemoo("--help").stdout
        for command in ("solve", "suggest", "explain", "rank", "study", "report", "serve")
    )


@pytest.mark.slow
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


@pytest.mark.slow
def test_an_interrupted_run_says_where_it_is_kept_and_resumes(tmp_path, monkeypatch):
    (tmp_path / "model.py").write_text(MODEL)
    command = ["solve", "model.py:build", "--reference", "0,0", "--budget", "60", "--json", "--seed", "0"]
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


@pytest.mark.slow
def test_two_commands_cannot_write_one_run(tmp_path):
    command = [*LEMOO, "solve", "crash", "--save", "run"]
    with subprocess.Popen(command, cwd=tmp_path, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as first:
        first.stdout.readline()
        assert "in use" in lemoo("solve", "crash", "--resume", "run", cwd=tmp_path).stderr
        first.kill()


@pytest.mark.slow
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


@pytest.mark.slow
def test_the_ranking_dialogue(run):
    error, output, messages = run("rank", "crash", "--budget", 60, "--seed", 1, typed=["1 1", "7", "2 0 = 1", "done"])
    assert error is None and "appears twice" in messages and "no candidate 7" in messages
    assert "prefers A" in output and "The final design" in output


def test_explain_gives_the_same_for_a_clean_and_a_spreadsheets_file(run, tmp_path):
    rows = [
        (x, y, x * x + y, 5 - (x - 2) ** 2 - y) for x, y in np.random.default_rng(0).uniform(0, 2, (80, 2)).tolist()
    ]
    body = "\n".join(",".join(map(repr, row)) for row in rows)
    (tmp_path / "clean.csv").write_text(f'x,y,"mass, kg",power\n{body}\n1,1,nan,nan\n')
    saved = "Results\n\nx;y;mass, kg;power\n" + body.replace(",", ";").replace(".", ",") + "\n;;;\n1;1;failed;#N/A\n"
    (tmp_path / "saved.csv").write_text(saved, encoding="utf-8-sig")
    options = ["--variables", "x,y", "--objectives", '"mass, kg",power', "--maximize", "power", "--reference", "0,5"]
    clean, saved = (run("explain", name, *options) for name in ("clean.csv", "saved.csv"))
    assert clean == saved and "81 designs given, of which 1 failed" in clean[1] and "power (max)" in clean[1]


@pytest.mark.slow
def test_the_report_never_overwrites_the_run(run, crash_run, tmp_path):
    crash_run.save("run.lemoo")
    assert "must end in .html" in run("report", "run.lemoo", "--out", "run.lemoo")[0]
    assert run("report", "run.lemoo")[0] is None
    assert "1668.81" in (tmp_path / "report.html").read_text(encoding="utf-8")


BEAM = """
from desdeo_lemoo import Choice, Levels, Real, Simulation

def beam(width, size, material):
    return {"mass": width * size * {"steel": 3, "red oak": 1}[material], "stiffness": 10 * width + size}

variables = {"width": Real(1, 2), "size": Levels([1, 2, 4]), "material": Choice(["steel", "red oak"])}
problem = Simulation(beam, variables, minimize="mass", maximize="stiffness", ideal=[1, 24], nadir=[8, 11])
"""
LABORATORY = (
    'minimize = ["mass"]\n[variables]\nwidth = { lower = 1, upper = 2 }\nmetal = { choices = ["tin", "iron"] }\n'
)
SOLVER = """
import json, sys
design = json.load(open(sys.argv[1]))
json.dump({"mass": design["width"] + (design["metal"] == "tin")}, open(sys.argv[2], "w"))
"""


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("[40, 25]", ["40", "25"]),
        ("1,5; 1,4-dioxane; Pd(OAc)", ["1.5", "1,4-dioxane", "Pd(OAc)"]),
        ('3,"1,4-dioxane",C=O', ["3", "1,4-dioxane", "C=O"]),
        ("mass=40, stiffness = 25", {"mass": "40", "stiffness": "25"}),
        ("dry mass=40 cost=1e3", {"dry mass": "40", "cost": "1e3"}),
        ('"mass, kg"=4,5; wood=red oak', {"mass, kg": "4.5", "wood": "red oak"}),
        ("wood=red oak", {"wood": "red oak"}),
    ],
)
def test_values_are_typed_in_order_or_by_name(text, values):
    assert typed_values(text) == values


def test_constraints_are_split_at_commas_outside_brackets():
    assert typed_formulas(["max(a, b) <= 3, slack", "`x, mm` > 1"]) == ["max(a, b) <= 3", "slack", "`x, mm` > 1"]


def test_a_dialogue_speaks_in_names_and_labels(run, tmp_path):
    (tmp_path / "beam.py").write_text(BEAM)
    typed = [
        "stiffness=21, mass=2",
        "try 1.5, 4, Steel",
        "try material=steel",
        "try width=1, width=2",
        "certify",
        "certify 30",
    ]
    error, output, messages = run("solve", "beam.py:problem", "--budget", 25, "--seed", 0, "--save", "run", typed=typed)
    assert error is None and "'width' is given twice" in messages and "certify 60" in messages
    method = LEMOOMethod.load("run", load_problem("beam.py:problem"))
    best = method.chosen.values
    assert best == pytest.approx({"width": 2, "size": 1, "material": "red oak", "mass": 2, "stiffness": 21}, abs=0.01)
    steel = method.archive[method.archive.material == "steel"][["width", "size"]].to_numpy().tolist()
    assert [1.5, 4] in steel and [best["width"], 1] in steel
    assert method.answers[0].evaluations > 25 and "red oak" in output.split("The final design")[1]


@pytest.mark.slow
def test_rankings_end_with_a_design_in_the_users_labels(run, tmp_path):
    (tmp_path / "beam.py").write_text(BEAM)
    error, output, _ = run("rank", "beam.py:problem", "--budget", 20, "--seed", 0, typed=["0 1", "done"])
    assert error is None and re.search("material +red oak", output.split("The final design")[1])


def test_only_done_replaces_a_design_that_was_chosen_earlier(run):
    def chosen():
        return LEMOOMethod.load("run", example("crash")).chosen.objectives.tolist()

    run("solve", "crash", "--budget", 15, "--seed", 0, "--save", "run", typed=["1600,8,0.07", "done"])
    first = chosen()
    assert "You chose it earlier" in run("solve", "crash", "--resume", "run", typed=["1700,6,0.2"])[1]
    assert chosen() == first
    run("solve", "crash", "--resume", "run", typed=["done"])
    assert chosen() != first


def test_a_run_is_not_resumed_after_its_file_has_changed(run, tmp_path):
    (tmp_path / "beam.py").write_text(BEAM)
    command = ["solve", "beam.py:problem", "--reference", "mass=2,stiffness=21", "--budget", 8]
    first = run(*command, "--save", "run")
    (tmp_path / "beam.py").write_text(BEAM + "# A remark.\n")
    assert run(*command, "--resume", "run")[:2] == first[:2]
    (tmp_path / "beam.py").write_text(BEAM + "density = 7.8\n")
    assert "has changed" in run(*command, "--resume", "run")[0]
    assert run(*command, "--resume", "run", "--same-results")[:2] == first[:2]


@pytest.mark.parametrize("command", [["solve"], ["rank"]])
def test_a_laboratorys_file_points_to_suggest(run, tmp_path, command):
    (tmp_path / "lab.toml").write_text(LABORATORY)
    assert "lemoo suggest lab.toml" in run(*command, "lab.toml")[0] and len(list(tmp_path.iterdir())) == 1


@pytest.mark.slow
def test_a_toml_file_runs_its_command_only_when_trusted_and_never_for_suggest(run, tmp_path):
    (tmp_path / "solver.py").write_text(SOLVER)
    command = json.dumps([sys.executable, "-S", "solver.py", "{input}", "{output}"])
    (tmp_path / "part.toml").write_text(f"command = {command}\n{LABORATORY}")
    arguments = ["part.toml", "--reference", "mass=1"]
    assert "--trust" in run("solve", *arguments)[0]
    answer = json.loads(run("solve", *arguments, "--trust", "--budget", 14, "--seed", 0, "--json")[1])
    assert answer["values"] == pytest.approx({"width": 1, "metal": "iron", "mass": 1}, abs=0.02)
    (tmp_path / "solver.py").write_text("open('ran', 'w')")
    assert run("suggest", *arguments)[0] is None and not (tmp_path / "ran").exists()


def test_a_long_run_says_in_its_log_how_long_it_will_take(monkeypatch, capsys):
    monkeypatch.setattr("desdeo_lemoo.ui.terminal.LONG_RUN", 0)
    method = LEMOOMethod(example("crash"), settings=Settings(budget=100))
    with progress_bar(method):
        for state in (Progress(1, 100), Progress(4, 100, 3 * 3600), Progress(5, 100, 3 * 3500)):
            method.progress(state)
    assert capsys.readouterr().err.strip() == "4 of 100 evaluations are done, with about 3 hours left at this pace."


@pytest.mark.parametrize("reply", ["y", "n"])
def test_choosing_a_design_offers_the_test_that_a_total_budget_has_kept(run, reply):
    output = run("solve", "crash", "--total-budget", 60, "--seed", 1, typed=["1650,7,0.05", "done", reply])[1]
    assert ("tested on" in " ".join(output.split())) == (reply == "y")


def test_the_command_names_its_own_words_in_place_of_pythons_calls(run):
    options = ["solve", "welded-beam", "--total-budget", 60, "--seed", 1, "--save", "run"]
    dialogue = run(*options, typed=["10,0.002"])[1]
    printed = run("solve", "welded-beam", "--resume", "run", "--reference", "10,0.002")[1]
    python = str(LEMOOMethod.load("run", example("welded-beam")).answers[-1])
    dialogue, printed, python = (" ".join(text.split()) for text in (dialogue, printed, python))
    assert "certify() runs one" in python and "the command certify N runs one" in dialogue
    assert not re.search(r"\w\(\)|answer\.centre|trade_off", dialogue + printed)


@pytest.mark.parametrize("phrase", [phrase for phrase in _IN_PLACE_OF_PYTHON if "certify" not in phrase])
def test_each_phrase_that_the_command_rewords_is_still_one_of_an_answer(phrase):
    assert any(phrase in file.read_text(encoding="utf-8") for file in (ROOT / "desdeo_lemoo/explain").rglob("*.py"))
