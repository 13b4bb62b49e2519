"""A study resumes from its old results only while all that they depend on is the same."""

import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from desdeo_lemoo import InputError, Settings
from desdeo_lemoo.study import Case, Lemoo, Runner, compare_optimisers, runner
from desdeo_lemoo.study.fingerprint import fingerprint
from tests.helpers import ROOT, two_wells, wells


def centre_only(trial):
    trial.evaluate((trial.lower + trial.upper) / 2)


@pytest.mark.slow
def test_changed_settings_and_cases_are_run_again_and_the_rest_is_not(tmp_path):
    def study(case, settings):
        optimisers = {"ours": Lemoo(settings), "centre": centre_only}
        compare_optimisers(Runner(tmp_path, n_jobs=1), optimisers, [case], seeds=[0], budget=12)
        steps = pd.read_csv(tmp_path / "convergence.csv").set_index("method")
        return len(list((tmp_path / "runs").iterdir())), steps.achievement["centre"]

    case = Case("mine", wells(), [0, 0])
    assert study(case, Settings()) == (2, pytest.approx(0.25, abs=1e-5))
    assert study(Case("mine", wells(), [0, 0]), Settings())[0] == 2
    assert study(case, Settings(tolerance=0.1))[0] == 3
    assert study(replace(case, problem=wells(lambda x: 2 * two_wells(x))), Settings()) == (
        5,
        pytest.approx(0.5, abs=1e-5),
    )


def test_a_folder_from_other_code_of_ours_is_refused(tmp_path, monkeypatch):
    Runner(tmp_path, n_jobs=1).run("", dict, [{"seed": 0}])
    monkeypatch.setattr(runner, "package_digest", lambda: "edited")
    with pytest.raises(InputError, match="other versions of desdeo-lemoo source"):
        Runner(tmp_path, n_jobs=1).run("", dict, [{"seed": 0}])


MODEL = """
import functools, threading
import numpy as np
from desdeo_lemoo import FunctionProblem

LOAD, TAGS, LOCK = np.array([1.5]), {"oak", "pine", "steel"}, threading.Lock()

@functools.cache
def helper(factor=2.5):
    return factor + 3.5

class Beam:
    density = 4.5

    def __init__(self, length):
        self.length = length

    @property
    def area(self):
        return 5.5

    def __call__(self, x):
        with LOCK:
            return [LOAD * helper() * self.area * np.sin(x) for tag in TAGS if tag in {"oak", "ash", "elm"}]

def make(scale):
    beam = Beam(6.5)
    return lambda x: scale * beam(x)

problem = FunctionProblem(make(7.5), [0], [8.5], ideal=[0], nadir=[9.5])
"""


def fingerprint_of(source):
    names = {"__name__": "model"}
    exec(source, names)
    return fingerprint(names["problem"])


@pytest.mark.parametrize("change", [*((f"{i}.5", "0.25") for i in range(1, 10)), ("sin", "cos"), ("pine", "fir")])
def test_every_change_to_a_model_changes_its_fingerprint(change):
    assert fingerprint_of(MODEL.replace(*change)) != fingerprint_of(MODEL)


def test_comments_and_use_leave_a_fingerprint_alone():
    assert fingerprint_of("# a note\n\n" + MODEL) == fingerprint_of(MODEL)
    problem = wells()
    before = fingerprint(problem)
    problem.model(problem.space.decode(np.zeros((1, 3))))
    assert fingerprint(problem) == before


@pytest.mark.slow
def test_another_process_gets_the_same_fingerprints():
    program = (
        f"{MODEL}\nfrom desdeo_lemoo.study import CASES, Lemoo, fingerprint\nfrom desdeo_lemoo import Settings\n"
        "print(fingerprint.fingerprint([problem, CASES, Lemoo(Settings())]))"
    )
    first, second = (
        subprocess.check_output([sys.executable, "-c", program], cwd=ROOT, env=os.environ | {"PYTHONHASHSEED": seed})
        for seed in "12"
    )
    assert first == second
