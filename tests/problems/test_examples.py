from functools import partial

import numpy as np
import pytest

from desdeo_lemoo import InputError
from desdeo_lemoo.core.pareto import nondominated
from desdeo_lemoo.problems import NAMES, example
from desdeo_lemoo.problems.awkward import _offsets
from desdeo_lemoo.study import CASES, Trial
from desdeo_lemoo.study.optimisers import slsqp
from desdeo_lemoo.study.trial import run_step


@pytest.mark.parametrize("name", NAMES)
def test_no_feasible_design_beats_the_stated_ideal(name):
    problem = example(name)
    points = np.clip(np.random.default_rng(0).uniform(-0.3, 1.3, (5000, problem.space.dimension)), 0, 1)
    f, g = problem.model(problem.space.decode(points))
    z = (f - problem.ideal) / np.subtract(problem.nadir, problem.ideal)
    feasible = True if g is None else (g.reshape(len(f), -1) >= 0).all(axis=1)
    assert not (z[np.isfinite(z).all(axis=1) & feasible] < -1e-6).any()


@pytest.mark.parametrize(
    ("name", "tail"),
    [
        *((f"dtlz{i}-n5", 0.5) for i in (1, 2, 3, 4, 5)),
        ("dtlz6-n5", 0),
        ("dtlz7-n5", 0),
        *((f"zdt{i}-n5", 0) for i in (1, 2, 3, 4, 6)),
    ],
)
def test_the_ideal_and_nadir_are_those_of_the_known_front(name, tail):
    problem = example(name)
    axes = len(problem.ideal) - 1
    grid = np.stack(np.meshgrid(*[np.linspace(0, 1, 4001 if axes == 1 else 201)] * axes), axis=-1).reshape(-1, axes)
    f = problem.model(np.column_stack([grid, np.full((len(grid), 5 - axes), tail)]))[0]
    front = f[nondominated(f)]
    assert [*front.min(axis=0), *front.max(axis=0)] == pytest.approx([*problem.ideal, *problem.nadir], abs=2e-3)


def test_the_fourth_side_impact_objective_is_the_true_violation():
    problem = example("side-impact-4")
    assert problem.model(np.array([problem.space.lower, problem.space.upper]))[0][:, 3] == pytest.approx(
        [9.494, 0], abs=1e-3
    )


@pytest.mark.parametrize(
    "name", ["crash-1", "crash-2", "crash-3", "side-impact", "welded-beam", "coupled", "dtlz2", "zdt1", "tiny-feasible"]
)
def test_scipy_finds_the_stated_best_values(name):
    trial = Trial(CASES[name], 2000, seed=0)
    run_step(partial(slsqp, step=1e-7), trial)
    assert trial.improvements[-1][1] == pytest.approx(CASES[name].best, abs=1e-5)


def test_the_best_value_of_dtlz1_and_the_awkward_problems_is_attained():
    t = (np.sqrt(4.2) - 1) / 2
    designs = {
        "dtlz1": [8 / 15, 0.5, *[0.5] * 5],
        "mixed-integer": [t, 3, 14, 8, 17, *_offsets(4, 1)],
        "stepped": [t, *_offsets(6, 2)],
        "rugged": [t, *_offsets(4, 4)],
        "basins": [t, *_offsets(4, 5) * 1.3 - 0.15],
        "window": [t, *_offsets(4, 5) * 1.3 - 0.15, *_offsets(3, 7)],
        "failing": [t, *_offsets(6, 6) - [0.02 - 1e-9, 0, 0, 0, 0, 0]],
        "thresholds": [t, *_offsets(7, 9)],
        "slanted": [t, *_offsets(6, 10)],
        "surcharges": [t, *_offsets(7, 11)],
    }
    for name, design in designs.items():
        trial = Trial(CASES[name], 1, seed=0)
        assert trial.achievement(trial.evaluate(np.array(design))[0])[0] == pytest.approx(CASES[name].best, abs=1e-5)


@pytest.mark.parametrize("name", ["crush", "dtlz9", "zdt5", "dtlz2-m1", "dtlz2-n999999999"])
def test_an_unknown_example_is_refused(name):
    with pytest.raises(InputError):
        example(name)
