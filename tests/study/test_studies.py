import json
import os
from importlib.util import find_spec

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from desdeo_lemoo import InputError, LemooError, Settings
from desdeo_lemoo.study import (
    CASES,
    STUDIES,
    Case,
    Lemoo,
    Runner,
    Trial,
    compare_optimisers,
    desdeo_peers,
    standard_optimisers,
)
from desdeo_lemoo.study.statistics import holm, median_interval
from desdeo_lemoo.study.trial import run_step
from desdeo_lemoo.ui import cli
from tests.helpers import wells

with_peers = pytest.mark.skipif(not (find_spec("desdeo") or find_spec("desdeo_emo")), reason="needs desdeo-emo")


def random_search(trial):
    rng = np.random.default_rng(trial.seed)
    while True:
        trial.evaluate(rng.uniform(trial.lower, trial.upper, (7, len(trial.lower))))


@pytest.mark.slow
def test_a_users_method_and_problem_join_a_study_that_resumes(tmp_path):
    (tmp_path / "stop").touch()
    stop, tmp_path = str(tmp_path / "stop"), tmp_path / "study"

    def interrupted_once(trial):
        if trial.seed == 3 and os.path.exists(stop):
            raise KeyboardInterrupt
        random_search(trial)

    optimisers = {"ours": Lemoo(Settings()), "50% random": interrupted_once}

    def study():
        compare_optimisers(
            Runner(tmp_path, n_jobs=1), optimisers, [Case("$mine", wells(), [0, 0])], seeds=range(6), budget=40
        )

    with pytest.raises(KeyboardInterrupt):
        study()
    finished = {path: path.stat().st_mtime_ns for path in (tmp_path / "runs").iterdir()}
    os.remove(stop)
    study()
    assert finished and all(path.stat().st_mtime_ns == time for path, time in finished.items())
    assert len(finished) == 7 and len(list((tmp_path / "runs").iterdir())) == 12
    assert pd.read_csv(tmp_path / "runs.csv").spent.tolist() == [40] * 12
    tests = pd.read_csv(tmp_path / "statistics.csv").set_index(["measure", "method"])
    assert tests.verdict["gap", "50% random"] == "worse"
    assert json.loads((tmp_path / "manifest.json").read_text())["seeds"] == list(range(6))
    assert r"50\% random" in (tmp_path / "summary.tex").read_text()
    assert (tmp_path / "convergence.pdf").read_bytes().startswith(b"%PDF")


def test_a_folder_with_other_files_is_refused(tmp_path):
    (tmp_path / "summary.md").write_text("my notes")
    with pytest.raises(InputError, match="not empty"):
        STUDIES["search"](Runner(tmp_path), True)


@with_peers
@pytest.mark.slow
def test_every_optimiser_spends_the_same_budget_and_honours_constraints():
    for name, optimiser in standard_optimisers().items():
        trial = Trial(CASES["side-impact"], 240, seed=0)
        run_step(optimiser, trial)
        assert trial.spent == 240 or name in ("default", "30 solutions"), name
        assert 0.167 < trial.improvements[-1][1] < 0.5, name


def test_without_desdeo_emo_the_message_gives_the_command(monkeypatch):
    monkeypatch.setattr(desdeo_peers, "find_spec", lambda name: None)
    with pytest.raises(LemooError, match="pip install --no-deps --ignore-requires-python"):
        standard_optimisers()


@pytest.mark.parametrize(
    ("name", "files"),
    [
        ("paper", ["grid.csv", "table-2.csv", "figure-9.png", "heat-maps-crash-by-evaluation.pdf", "curves-crash.png"]),
        ("ranking", ["table-1.csv", "regret.csv", "regret.png"]),
        ("hundred", ["runs.csv", "statistics.csv"]),
        ("search", ["runs.csv", "statistics.csv", "evaluations.png"]),
        pytest.param("decision", ["decisions.csv", "dialogues.csv", "laboratory.csv"], marks=with_peers),
        ("regions", ["regions.csv"]),
        ("speed", ["speed.csv"]),
    ],
)
@pytest.mark.slow
def test_each_quick_study_writes_its_files(tmp_path, name, files):
    runner = Runner(tmp_path, n_jobs=1)
    STUDIES[name](runner, True)
    assert runner.done == runner.planned > 0
    assert all((tmp_path / file).stat().st_size > 50 for file in [*files, "summary.md", "summary.tex"])


@with_peers
@pytest.mark.slow
def test_the_command_runs_a_quick_compare_of_every_optimiser(tmp_path):
    result = CliRunner().invoke(
        cli.app, ["study", "compare", "--quick", "--out", str(tmp_path)], catch_exceptions=False
    )
    assert result.exit_code == 0 and "Runs solved" in result.stdout
    assert set(pd.read_csv(tmp_path / "runs.csv").method) == set(standard_optimisers())
    assert all((tmp_path / file).stat().st_size > 50 for file in ("evaluations.png", "summary.md", "summary.tex"))


def test_statistics_match_textbook_values():
    assert holm(np.array([0.01, 0.04, 0.03, 0.005])) == pytest.approx([0.03, 0.06, 0.06, 0.02])
    assert median_interval(range(1, 11)) == (2, 9) and median_interval(range(1, 21)) == (6, 15)
