"""`lemoo ask` and `lemoo tell`, each call with nothing but the run's file."""

import io
import json

import pandas as pd
import pytest
from typer.testing import CliRunner

from desdeo_lemoo import InputError, LEMOOMethod
from desdeo_lemoo.ui.cli import app
from desdeo_lemoo.ui.loading import load_problem

PROBLEM = """minimize = ["mass", "sag"]
constraints = ["gap >= 0"]
ideal = [0, 0]
nadir = [0.72, 0.72]
[variables]
a = { lower = 0, upper = 1 }
b = { lower = 0, upper = 1 }
"""
RUN = ("p.toml", "--run", "p.lemoo")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "p.toml").write_text(PROBLEM)
    return tmp_path


def command(*arguments):
    return CliRunner().invoke(app, arguments, catch_exceptions=False).stdout


def jobs(rows):
    mass, sag = ((rows.a - at) ** 2 + (rows.b - at) ** 2 for at in (0.2, 0.8))
    return rows.assign(mass=mass, sag=sag, gap=rows.a - rows.b + 0.5)


@pytest.mark.slow
def test_jobs_that_finish_in_any_order_give_a_tested_answer():
    printed, running = (
        command("ask", *RUN, "--reference", "0,0", "--budget", "50", "--seed", "1", "--out", "next.csv"),
        {},
    )
    while len(rows := pd.read_csv("next.csv")):
        assert {**running, **rows.set_index("trial").a} == {**rows.set_index("trial").a, **running}
        running |= dict(rows.set_index("trial").a)
        jobs(rows).iloc[[0, -1][: len(rows)]].to_csv("done.csv", index=False)
        command("tell", *RUN, "done.csv")
        printed = command("ask", *RUN, "--out", "next.csv", "--json")
    answer = json.loads(printed)
    assert answer["evaluations"] == len(running) <= 50 and answer["explanation"]["region"]["lower_bound"] >= 0.7
    assert answer["variables"] == pytest.approx([0.5, 0.5], abs=0.01)


def test_numbers_stand_for_designs_and_results_can_be_corrected_or_given_up():
    rows = jobs(pd.read_csv(io.StringIO(command("ask", *RUN, "--reference", "0,0", "--count", "3"))))
    rows.drop(columns=["a", "b"]).head(1).assign(mass=850).to_csv("done.csv", index=False)
    command("tell", *RUN, "done.csv", "--withdraw", "2")
    assert pd.read_csv(io.StringIO(command("ask", *RUN, "--count", "3", "--only-new"))).trial.tolist() == [4, 5]
    rows.head(1).to_csv("done.csv", index=False)
    with pytest.raises(InputError, match="Trial 1 already has another result"):
        command("tell", *RUN, "done.csv")
    command("tell", *RUN, "done.csv", "--replace")
    trials = LEMOOMethod.load("p.lemoo", load_problem("p.toml")).trials
    assert trials.state.tolist() == ["done", "withdrawn", *["waiting"] * 3] and trials.mass[1] == pytest.approx(
        rows.mass[0]
    )


@pytest.mark.parametrize("filled", [True, False])
def test_a_file_with_results_or_with_anything_else_is_not_written_over(folder, filled):
    command("ask", *RUN, "--reference", "0,0", "--out", "next.csv")
    (folder / "next.csv").write_text(
        text := jobs(pd.read_csv("next.csv")).to_csv(index=False) if filled else "Dear Ann,"
    )
    with pytest.raises(InputError, match="another name"):
        command("ask", *RUN, "--out", "next.csv")
    assert (folder / "next.csv").read_text() == text


def test_a_changed_problem_begins_from_the_old_run(folder):
    jobs(pd.read_csv(io.StringIO(command("ask", *RUN, "--reference", "0,0")))).to_csv("done.csv", index=False)
    command("tell", *RUN, "done.csv")
    (folder / "p.toml").write_text(PROBLEM + "c = { lower = 0, upper = 1 }\n")
    with pytest.raises(InputError, match="--from"):
        command("ask", *RUN)
    command("ask", "p.toml", "--run", "q.lemoo", "--from", "p.lemoo", "--earlier", "c=0.25", "--reference", "0,0")
    assert LEMOOMethod.load("q.lemoo", load_problem("p.toml")).archive.c.tolist() == [0.25] * 4


def test_results_by_number_keep_their_standard_errors_and_a_slip_in_them_is_named(folder):
    command("ask", *RUN, "--reference", "0,0", "--seed", "1")
    for table, cause in (
        ("trial,mass,sag,gap\n1,$2,3,4\n", "has '.2' for 'mass'"),
        ("trial,mass,sag\n1,2,3\n", "d 'gap'"),
    ):
        (folder / "done.csv").write_text(table)
        with pytest.raises(InputError, match=cause):
            command("tell", *RUN, "done.csv")
    (folder / "done.csv").write_text("Trial,Mass,Sag,Gap,Mass Sem\n2,2,3,4,0.25\n")
    command("tell", *RUN, "done.csv")
    assert LEMOOMethod.load("p.lemoo", load_problem("p.toml", trust=False)).trials.loc[2, "mass_sem"] == 0.25


def test_an_unknown_choice_is_named_with_its_file(folder):
    (folder / "p.toml").write_text(PROBLEM + 'wood = { choices = ["oak", "ash"] }\n')
    command("ask", *RUN, "--reference", "0,0")
    (folder / "done.csv").write_text("a,b,wood,mass,sag,gap\n0.5,0.5,elm,1,1,1\n")
    with pytest.raises(InputError, match=r"^done\.csv: In line 2: .*'elm'"):
        command("tell", *RUN, "done.csv")
    with pytest.raises(InputError, match=r"^Cannot read absent\.csv"):
        command("tell", *RUN, "absent.csv")
