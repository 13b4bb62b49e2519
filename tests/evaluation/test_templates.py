"""A solver that reads an input deck and prints its results."""

import json
import math
import os
import re
import shutil
import sys

import numpy as np
import pytest

from desdeo_lemoo import Choice, Executable, InputError, LEMOOMethod, Real, Settings, Simulation
from desdeo_lemoo.evaluation.output_file import parse_printed
from desdeo_lemoo.ui.problem_file import command_files, read_simulation
from tests.helpers import ROOT


def program(folder, deck, *arguments, **options):
    (folder / "deck.py").write_bytes(deck)
    return Executable([sys.executable, "-S", "deck.py", *arguments], folder, templates=["deck.py"], **options)


def test_only_the_places_of_a_template_change(tmp_path):
    deck = b"# coding: latin-1\r\n# \xb0 {x} {{{x}}} {{ wall size }} {{on}} {{1, 2}}\r\nimport sys\r\n"
    deck += b"print('deck = x' + open('deck.py', 'rb').read().hex()); print('given =', sys.argv[1])"
    outputs = program(tmp_path, deck, "--kind={{kind}}")(x=0.1 + 0.2, on=True, kind="S355-J2", **{"wall size": 5.0})
    wanted = deck.replace(b"{{x}}", b"0.30000000000000004").replace(b"{{ wall size }} {{on}}", b"5 true")
    assert outputs == {"deck": "x" + wanted.hex(), "given": "--kind=S355-J2"}


def test_printed_lines_give_their_last_values():
    text = b"Doing it at T = 27\ngain   =  1\ngain = 2.5D+01 dB\r\nv(out)=-.5 at= 3\nbig = 1 234\nR = 4.7k\nbad = -nan"
    outputs = parse_printed(text.splitlines())
    assert math.isnan(outputs.pop("bad")) and outputs == {"gain": 25, "v(out)": -0.5, "big": "1 234", "R": "4.7k"}


@pytest.mark.parametrize(
    ("deck", "kinds", "message"),
    [
        (b"{{widht}} {{kind}}", ["a"], "deck.py names.*Did you mean 'width'"),
        (b"{{kind}}", ["a"], "never get 'width'"),
        *((b"{{width}} {{kind}}", ["a", text], "break out") for text in ("a\n", "a b", "a'", "-f", "a;b", "{input}")),
    ],
)
def test_a_variable_that_does_not_fit_its_place_is_refused_before_any_run(tmp_path, deck, kinds, message):
    with pytest.raises(InputError, match=message):
        Simulation(program(tmp_path, deck), {"width": Real(0, 1), "kind": Choice(kinds)}, minimize="f")


@pytest.mark.parametrize(("name", "message"), [("../deck", "inside"), ("none", "cannot be read")])
def test_a_template_is_a_file_in_the_folder(tmp_path, name, message):
    with pytest.raises(InputError, match=message):
        Executable([sys.executable], tmp_path, templates=[name])


def test_only_the_folders_of_failed_runs_are_kept(tmp_path):
    deck = b"x = {{x}}\nprint('f =', 'nan' if x == 2 else x)\nassert x != 3, 'no mesh'"
    problem = Simulation(program(tmp_path, deck, keep_failed="failed"), {"x": Real(0, 5)}, minimize="f")
    method = LEMOOMethod(problem)
    assert [method.evaluate({"x": x}).feasible for x in (1, 2, 3)] == [True, False, False]
    kept = {json.loads((path / "input.json").read_text())["x"]: path for path in (tmp_path / "failed").iterdir()}
    assert sorted(kept) == [2, 3] and (kept[2] / "lemoo.stdout").read_text().strip() == "f = nan"
    assert "no mesh" in (kept[3] / "lemoo.stderr").read_text() and "x = 3\n" in (kept[3] / "deck.py").read_text()


@pytest.mark.skipif(not shutil.which("ngspice") and not os.environ.get("CI"), reason="needs ngspice")
def test_the_filter_of_the_docs_runs_on_ngspice(tmp_path):
    page = (ROOT / "docs/simulations.md").read_text(encoding="utf-8")
    for name, text in re.findall(r"<!-- file (filter\S+) -->\n```\w+\n(.*?)```", page, re.DOTALL):
        (tmp_path / name).write_text(text)
    method = LEMOOMethod(read_simulation(tmp_path / "filter.toml", trust=True), settings=Settings(budget=15), seed=0)
    method.iterate([-35, -2])
    runs = method.archive
    for name, frequency in (("passed", 1e3), ("hiss", 1e5)):
        divider = 1 + runs.R.to_numpy() * (1e-4 + 2j * np.pi * frequency * runs.C.to_numpy())
        assert runs[name].to_numpy() == pytest.approx(-20 * np.log10(np.abs(divider)), abs=1e-3)
    assert command_files(tmp_path / "filter.toml") == [tmp_path / "filter.cir"]


def test_a_design_that_fails_by_giving_the_largest_float_keeps_its_folder(tmp_path):
    problem = Simulation(
        program(tmp_path, b"print('f = 1e308')  # {{x}}", keep_failed="failed"), {"x": Real(0, 5)}, minimize="f"
    )
    assert not LEMOOMethod(problem).evaluate({"x": 1}).feasible and len(list((tmp_path / "failed").iterdir())) == 1
