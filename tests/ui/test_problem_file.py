import json
import re
import shlex
import sys

import pytest

from desdeo_lemoo import InputError
from desdeo_lemoo.core.variables import Choice, Integer, Levels, Real
from desdeo_lemoo.ui.loading import file_stem, load_problem, source_digest
from tests.helpers import ROOT, lemoo

LAB = """
minimize = ["mass"]
maximize = ["stiffness"]
constraints = ["stress <= 250", "ribs * diameter <= 200"]
baseline = { width = 0.1, ribs = 4, diameter = 20, material = "oak" }
ideal = { stiffness = 30, mass = 1 }
nadir = [50, 2.5]
noisy = true
label = "Träger"

[variables]
width = { lower = 1e-4, upper = 1, log = true, unit = "m" }
ribs = { lower = 1, upper = 8, integer = true }
diameter = { levels = [10, 20, 40] }
material = { choices = ["steel", "oak"] }
"""
PAGE = (ROOT / "docs/simulations.md").read_text(encoding="utf-8")
posix = pytest.mark.skipif(sys.platform == "win32", reason="runs a script by its first line")


def load(folder, text, **options):
    (folder / "beam.toml").write_text(text, encoding="utf-8", newline="")
    return load_problem(str(folder / "beam.toml"), **options)


@pytest.mark.parametrize("text", [LAB, "\ufeff" + LAB.replace("\n", "\r\n")], ids=["plain", "from Notepad"])
def test_a_file_without_a_command_is_a_laboratory_with_every_key(tmp_path, text):
    problem = load(tmp_path, text)
    kinds = Real(1e-4, 1, log=True, unit="m"), Integer(1, 8), Levels([10, 20, 40]), Choice(["steel", "oak"])
    assert problem.model is None and problem.space.variables == kinds
    assert (problem.objective_names, problem.maximize.tolist()) == (("mass", "stiffness"), [False, True])
    assert problem.constraint_names == ("stress <= 250", "ribs * diameter <= 200")
    assert (
        repr(problem.space.values(problem.baseline)) == "{'width': 0.1, 'ribs': 4, 'diameter': 20, 'material': 'oak'}"
    )
    assert (problem.ideal, problem.nadir) == ({"mass": 1, "stiffness": 30}, [50, 2.5])
    assert (problem.noisy, problem.label) == (True, "Träger")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("minimize", "minimise", "'minimise'.*Did you mean 'minimize'"),
        ("[variables]", "[Variables]", "'Variables'.*Did you mean 'variables'"),
        ("upper = 8", "uper = 8", "variable 'ribs'.*'uper'.*Did you mean 'upper'"),
        ("upper = 8, ", "", "variable 'ribs'.*no 'upper'"),
        ("upper = 8", "upper = 0", "variable 'ribs'.*reversed"),
        ("upper = 8", 'upper = "8"', "'upper' of the variable 'ribs' must be a number, not '8'"),
        ("upper = 8", "upper = true", "'upper' of the variable 'ribs' must be a number"),
        ("upper = 8", "upper = 8, log = true", "variable 'ribs'.*levels"),
        ("upper = 1,", "upper = 1,5,", "not valid TOML.*line 12"),
        ("noisy = ", "noisy =\xa0", r"not valid TOML.*noisy =\\xa0true"),
        ("{ levels = [10, 20, 40] }", "[10, 20, 40]", "variable 'diameter' must be written as .*levels"),
        ("{ levels", "{ lower = 0, levels", "variable 'diameter'.*'lower', 'levels' together"),
        ("[10, 20, 40]", '["M10"]', "'levels' of the variable 'diameter' must be a list of numbers"),
        ('"oak"] }', '"oak"] }\ncommand = ["./solver"]', r"'command' is inside \[variables\]. Move it above"),
        ("noisy = true", 'command = "./solver {input}"', "'command' must be a list"),
        ("noisy = true", 'noisy = "no"', "'noisy' must be true or false"),
        ('material = "oak"', 'material = "oka"', "baseline.*'material'"),
        ("stiffness = 30", "stifness = 30", "ideal.*Did you mean 'stiffness'"),
        ("stress <= 250", "stress <= 250 MPa", "Cannot read the constraint"),
    ],
)
def test_a_mistake_is_named_with_its_file(tmp_path, old, new, message):
    with pytest.raises(InputError, match=rf"beam\.toml.*{message}"):
        load(tmp_path, LAB.replace(old, new))


def test_a_variable_may_have_the_name_of_a_key(tmp_path):
    assert "label" in load(tmp_path, LAB.replace("material", "label")).space.names


def test_a_command_needs_trust_and_loading_runs_nothing(tmp_path):
    command = [sys.executable, "-c", f"open({str(tmp_path / 'ran')!r}, 'w')"]
    text = f"command = {json.dumps(command)}\n{LAB}"
    with pytest.raises(InputError, match=r"would run.*--trust"):
        load(tmp_path, text)
    assert load(tmp_path, text, trust=True).model is not None and not (tmp_path / "ran").exists()


@pytest.mark.parametrize("spec", ["beam.toml", "model.py:problem"])
def test_the_digest_follows_the_files_that_results_depend_on(tmp_path, monkeypatch, spec):
    files = {
        "beam.toml": f"command = {json.dumps([sys.executable, 'model.py'])}\n{LAB}",
        "model.py": "from desdeo_lemoo import FunctionProblem\nproblem = FunctionProblem(abs, [0], [1])\n"
        "def later():\n    import physics\n",
        "physics.py": "from tables import steel\nimport model\n",
        "tables/steel.py": "",
        "notes.py": "",
    }
    (tmp_path / "tables").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text, encoding="utf-8")
    monkeypatch.setattr(sys, "path", list(sys.path))
    spec = str(tmp_path / spec)
    assert load_problem(spec, trust=True).source_digest == source_digest(spec) is not None
    for name, text in files.items():
        before = source_digest(spec), file_stem(spec)
        (tmp_path / name).write_text(text + "\n# A remark.\n", encoding="utf-8")
        assert source_digest(spec).split()[0] == before[0].split()[0]
        (tmp_path / name).write_text('keep_failed = "edited"\n' + text, encoding="utf-8")
        matters = name != "notes.py" and (name != "beam.toml" or spec.endswith(".toml"))
        assert (source_digest(spec) != before[0], file_stem(spec) != before[1]) == (matters, matters), name
    assert load_problem("crash").source_digest is None


@posix
@pytest.mark.slow
def test_the_manuals_solver_gives_an_answer_that_its_python_twin_confirms(tmp_path, monkeypatch):
    for name, text in re.findall(r"<!-- file (\S+) -->\n```\w+\n(.*?)```", PAGE, re.DOTALL):
        (tmp_path / name).write_text(text.replace("/usr/bin/env python3", f"{sys.executable} -S"))
    (tmp_path / "solver").chmod(0o755)
    command = shlex.split(re.search(r"^lemoo (solve .*)$", PAGE, re.MULTILINE)[1])
    monkeypatch.chdir(tmp_path)
    result = lemoo(*command, "--seed", 1, "--json")
    assert result.returncode == 0, result.stderr

    names = {}
    exec(re.search(r"```python\n(.*?)```", PAGE, re.DOTALL)[1], names)
    exec(re.search(r"<!-- beside the solver -->\n```py\n(.*?)```", PAGE, re.DOTALL)[1], names)
    for values in (json.loads(result.stdout)["values"], names["answer"].values):
        design = {name: values[name] for name in names["variables"]}
        assert values == design | names["beam"](**design) == design | names["solver"](**design)
        assert values["stress"] <= 120 and values["bars"] * values["thickness"] <= 30
        assert values["material"] == "aluminium" and values["mass"] < 3  # the lightest feasible beam has 2.13 kg


def test_the_manuals_constraints_and_variables_can_be_read(tmp_path):
    beam = re.search(r"<!-- file beam.toml -->\n```toml\n.*?\n(.*?)```", PAGE, re.DOTALL)[1]
    beam = re.sub(r"(constraints|baseline) = .*\n", "", beam)
    constraints = re.findall(r"^\| `+ ?([^|]*[<>=]=[^|]*?) ?`+ \|", PAGE, re.MULTILINE)
    kinds = re.findall(r"\| `(\w+\(.*\))` \| `(\{.*\})` \|", PAGE)
    assert len(constraints) > 3 and len(kinds) == 8
    for text in constraints:
        assert load(tmp_path, f"constraints = {json.dumps([text])}\n{beam}").space.constraints or any(
            output in text for output in ("stress", "converged", "phase")
        )
    for python, toml in kinds:
        assert load(tmp_path, f"{beam}extra = {toml}").space.variables[-1] == eval(python)


@pytest.mark.slow
def test_resuming_is_refused_once_the_solver_has_changed(tmp_path):
    (tmp_path / "solver").write_text("open('output.json', 'w').write(open('input.json').read().replace('x', 'f'))\n")
    lines = [
        f"command = {json.dumps([sys.executable, '-S', 'solver'])}",
        'minimize = ["f"]',
        "ideal = [0]",
        "nadir = [1]",
    ]
    (tmp_path / "line.toml").write_text("\n".join([*lines, "variables.x = { lower = 0, upper = 1 }"]))
    command = ["solve", "line.toml", "--trust", "--reference", 0, "--budget", 10]
    assert lemoo(*command, "--save", "run.lemoo", cwd=tmp_path).returncode == 0
    with (tmp_path / "solver").open("a") as file:
        file.write("pass\n")
    result = lemoo(*command, "--resume", "run.lemoo", cwd=tmp_path)
    assert result.returncode == 1 and "changed" in result.stderr


def test_the_digest_follows_imports_through_a_package(tmp_path):
    sources = {
        "model.py": "import lib.parts.beam",
        "lib/__init__.py": "",
        "lib/parts/beam.py": "from lib.steel import E\nfrom ..loads import *",
        "lib/steel.py": "from lib.parts import beam",
        "lib/loads.py": "",
    }
    (tmp_path / "lib/parts").mkdir(parents=True)
    for name, text in sources.items():
        (tmp_path / name).write_text(text)
    for name, text in sources.items():
        before = source_digest(f"{tmp_path}/model.py:problem")
        (tmp_path / name).write_text(f"{text}\nE = 1")
        assert source_digest(f"{tmp_path}/model.py:problem") != before, name
