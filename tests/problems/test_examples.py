from functools import partial
from itertools import product

import numpy as np
import pytest

from desdeo_lemoo import InputError
from desdeo_lemoo.core.pareto import nondominated
from desdeo_lemoo.problems import NAMES, example
from desdeo_lemoo.problems.awkward import _offsets
from desdeo_lemoo.problems.mount import mount_outputs
from desdeo_lemoo.study import CASES, Case, Trial
from desdeo_lemoo.study.optimisers import slsqp
from desdeo_lemoo.study.trial import run_step


@pytest.mark.parametrize("name", NAMES)
def test_no_feasible_design_beats_the_stated_ideal(name):
    problem = example(name)
    points = np.clip(np.random.default_rng(0).uniform(-0.3, 1.3, (5000, problem.space.dimension)), 0, 1)
    z, g = Trial(Case(name, problem, problem.ideal), 0, seed=0).outputs(problem.space.decode(points))
    assert not (z[(g >= 0).all(axis=1)] < -1e-6).any()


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
@pytest.mark.slow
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


def test_the_machine_mounts_ideal_nadir_and_best_design_by_brute_force():
    problem, case = example("machine-mount"), CASES["machine-mount"]
    wires, _, _, _, materials = problem.space.variables
    coil, designs, objectives = np.linspace(25, 100, 7501), [], []
    for wire, turns, material in product(wires.levels, range(3, 15), materials.choices):
        # Damping is dear and passes vibration on, so the best is the least that keeps the resonance at 5.
        damping = np.sqrt((mount_outputs(wire, coil, turns, 1, material)["resonance"] ** 2 - 1) / 24) * (1 + 1e-9)
        out, more = (mount_outputs(wire, coil, turns, c, material) for c in (damping, 1.01 * damping))
        ok = (wire * (turns + 2) <= 80) & (out["safety"] >= 1.5) & (out["sag"] <= 100) & (out["resonance"] <= 5)
        isolates = ok & (out["transmitted"] < 100)
        assert (more["cost"] > out["cost"]).all() and (more["transmitted"] > out["transmitted"])[isolates].all()
        designs += [(wire, d, turns, c, material) for d, c in zip(coil[ok], damping[ok], strict=True)]
        objectives.append(np.column_stack([out["cost"], out["transmitted"]])[ok])
    z = (np.vstack(objectives) - problem.ideal) / np.subtract(problem.nadir, problem.ideal)
    # Many springs reach the limit on the sag, and transmit the same. The cheapest of them ends the front.
    assert z[(z @ (np.eye(2) + 2e-3)).argmin(axis=0)] == pytest.approx(1 - np.eye(2), abs=2e-3) and z.min() >= 0

    trial = Trial(case, 1, seed=0)
    best = designs[trial.achievement(z).argmin()]
    assert best == pytest.approx((6.3, 65.63, 5, 151.7, "carbon steel"), abs=0.05)
    trial.evaluate(problem.space.design(best))
    assert trial.improvements[-1][1] == pytest.approx(case.best, abs=1e-4)
    assert (trial.outputs(problem.baseline[None])[1] >= 0).all()
