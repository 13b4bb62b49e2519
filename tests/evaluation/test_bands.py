import numpy as np
import pytest
from scipy.optimize import minimize

from desdeo_lemoo import FunctionProblem, InputError, LEMOOMethod, Settings

WISH = np.array([0.2, 0.3, 0.9, 0.4])


def curved(x):
    return x[:, 0] * x[:, 1] + x[:, 2] ** 2 + x[:, 3] - 0.6


def method_with(constraints, seed, budget=60):
    def distance(x):
        return ((x - WISH) ** 2).sum(axis=1)

    problem = FunctionProblem(distance, [0] * 4, [1] * 4, constraints=constraints, ideal=[0], nadir=[1])
    return LEMOOMethod(problem, settings=Settings(budget=budget, certify=False), seed=seed)


def is_refused(method):
    try:
        method.iterate([0])
    except InputError as error:
        assert "as two constraints" in str(error)
        return True
    return False


def test_a_curved_band_is_refused_early_and_its_remedy_works():
    methods = [method_with(lambda x: 1e-3 - np.abs(curved(x)), seed) for seed in range(8)]
    refused = [method for method in methods if is_refused(method)]
    assert len(refused) >= 6 and 12 <= np.median([len(method.archive) for method in refused]) <= 40
    assert all("as two constraints" in " ".join(answer.notes) for method in methods for answer in method.answers)
    assert not is_refused(refused[0]) and "as two constraints" in " ".join(refused[0].answers[-1].notes)
    pair = method_with(lambda x: np.column_stack([1e-3 - curved(x), 1e-3 + curved(x)]), 0)
    on_band = {"type": "eq", "fun": lambda x: curved(x[None])}
    best = minimize(lambda x: ((x - WISH) ** 2).sum(), WISH, constraints=on_band, bounds=[(0, 1)] * 4).fun
    assert not is_refused(pair) and pair.answers[-1].feasible
    assert pair.answers[-1].objectives[0] == pytest.approx(best, abs=0.01)


@pytest.mark.parametrize(
    "constraint",
    [
        lambda x: 0.07**2 - ((x - 0.6) ** 2).sum(axis=1),
        lambda x: -0.005 - ((x - 0.6) ** 2).sum(axis=1),
        lambda x: np.minimum(0.15 - np.abs(x - 0.6), 0).sum(axis=1),
    ],
    ids=["a small island", "an impossible limit", "a measure of violation"],
)
def test_little_room_is_no_band(constraint):
    assert not any(is_refused(method_with(constraint, seed, budget=40)) for seed in range(2))
