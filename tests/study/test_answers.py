from functools import partial
from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import differential_evolution

from desdeo_lemoo import LEMOOMethod, Settings
from desdeo_lemoo.study import CASES, Case, Runner, Trial, answers, pymoo_cases
from desdeo_lemoo.study.optimisers import cobyqa
from desdeo_lemoo.study.output import Output
from desdeo_lemoo.study.trial import run_step
from tests.helpers import Counter, true_good_share, wells

pytestmark = pytest.mark.slow


def least(trial, cost, generations=400):
    """The normalised objectives of the feasible design of least cost, by SciPy alone."""

    def penalised(x):
        objectives, constraints = trial.model(x.T)
        violation = 0 if constraints is None else np.maximum(-constraints, 0).sum(axis=1)
        return np.where(violation > 0, 1e6 + violation, cost(trial.scale.normalise(objectives)))

    bounds = list(zip(trial.lower, trial.upper, strict=True))
    corners = np.array(list(product(*bounds)))
    best_corner = corners[penalised(corners.T).argmin()]
    options = {"vectorized": True, "updating": "deferred", "tol": 0, "polish": False, "strategy": "rand1bin"}
    found = differential_evolution(penalised, bounds, maxiter=generations, x0=best_corner, seed=0, **options)
    return trial.outputs(found.x[None])[0]


@pytest.mark.parametrize("case", [CASES["crash-front"], *pymoo_cases()], ids=lambda case: case.name)
def test_the_best_value_and_the_ranges_are_those_of_the_true_front(case):
    trial = Trial(case, 1, seed=0)
    found = trial.achievement(least(trial, trial.achievement))[0]
    if "wfg" in case.name:  # the front is the unit sphere, which a search only approaches
        aim = trial.reference
        assert np.roots([len(aim), 2 * aim.sum(), aim @ aim - 1]).max() == pytest.approx(case.best, abs=1e-5)
        assert case.best <= found < case.best + 0.005
        return
    assert found == pytest.approx(case.best, abs=1e-5)
    if "dtlz" not in case.name:
        weights = np.eye(len(trial.reference)) + 1e-5
        table = np.vstack([least(trial, lambda z, w=w: z @ w, 200) for w in weights])
        assert table.min(axis=0) == pytest.approx(0, abs=1e-3) and table.max(axis=0) == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize("name", ["crash-1", "side-impact", "dtlz2"])
def test_cobyqa_solves_smooth_cases_and_pays_once_per_design(name):
    trial = Trial(CASES[name], 600, seed=0, target=CASES[name].best + 1e-3)
    run_step(cobyqa, trial)
    assert trial.improvements[-1][1] <= trial.target
    assert len(np.unique(trial.feasible[0], axis=0)) == len(trial.feasible[0])


def test_a_whole_answer_is_measured_as_a_user_would_find_it():
    counter, way = Counter(), partial(answers.one_answer, knows_ranges=False, budget=100)
    answer = LEMOOMethod(wells(counter, ideal=None, nadir=None), settings=Settings(budget=100), seed=3).iterate([0, 0])
    record = answers.checked(way, Case("wells", wells(), [0, 0], best=0.25), seed=3)
    assert record["spent"] == len(counter.designs)
    assert record["gap"] == pytest.approx(answer.objectives.max() / 0.36 - 0.25, abs=1e-5)
    assert record["good share"] == pytest.approx(true_good_share(wells(), answer), abs=0.03)
    wrong = answers.checked(way, Case("wells", wells(nadir=[0.36, 1.08]), [0, 0], best=0.25), seed=3)
    assert wrong["range error"] == pytest.approx(1.08 / answer.answer.scale.range[1])


def test_the_summary_shows_a_false_bound_and_a_lost_case(tmp_path):
    columns = ["case", "method", "spent", "gap", "range error", "lower bound", "good share"]
    rows = [
        ("won", answers.OURS, 100, 0.001, 1.1, 0.9, 0.95),
        ("lost", answers.OURS, 120, 0.3, 2.0, 0.9, 0.5),
        ("untested", answers.OURS, 100, 0.01, 1.1, np.nan, 0.5),
        *((case, "peer", 100, 0.1, np.nan, np.nan, np.nan) for case in ("won", "lost", "untested")),
    ]
    runs, output = pd.DataFrame(rows, columns=columns), Output(Runner(tmp_path))
    answers.report_hundred(output, runs.assign(near=runs.gap <= 0.02))
    assert output.blocks[1].rows[-1] == ["all", "120", "67%", "67%", "50%", "67%", "90%", "50%"]
    assert output.blocks[-1].endswith(": lost (peer).")
