"""What matters, and why the design is not better."""

import numpy as np
import pytest

from desdeo_lemoo import FunctionProblem
from tests.helpers import method_for


def sensitivity_of(function, count, size):
    designs = np.random.default_rng(0).random((count, size))
    ends = np.outer([-2, 3], np.ones(function(designs).shape[1]))
    method = method_for(FunctionProblem(function, [0] * size, [1] * size, ideal=ends[0], nadir=ends[1]), budget=1)
    method.add_evaluations(designs, function(designs))
    return method.iterate(ends[0]).explanation.sensitivity


def test_the_shares_are_the_total_sobol_indices():
    # For a * b on the unit square each total effect is 1/36, and for k * c it is k^2 / 12.
    found = sensitivity_of(lambda x: np.column_stack([x[:, 0] * x[:, 1] + x[:, 2], x[:, 0] + 2 * x[:, 1]]), 80, 4)
    assert found.overall.shares == pytest.approx(np.array([[0.2, 0.2, 0.6, 0], [0.2, 0.8, 0, 0]]), abs=0.05)
    assert (found.overall.error < 0.05).all()


@pytest.mark.slow
def test_what_matters_here_differs_from_what_matters_overall():
    problem = FunctionProblem(
        lambda x: 10 * (x[:, 0] - 0.5) ** 2 + 0.8 * x[:, 1], [0] * 3, [1] * 3, ideal=[0], nadir=[1]
    )
    found = method_for(problem, budget=300).iterate([0]).explanation.sensitivity
    assert found.overall.shares[0] == pytest.approx([0.91, 0.09, 0], abs=0.04)
    assert found.near.shares[0] == pytest.approx([0.29, 0.71, 0], abs=0.08)
    assert found.negligible == ("x3",) and "x2 for f1" in found.summary() and "x3" in str(found)


def test_nothing_is_said_where_the_models_are_poor():
    found = sensitivity_of(lambda x: np.sin(300 * x[:, :1]) + np.sin(200 * x[:, 1:2]), 80, 3)
    assert not found.is_known and found.summary() == "" and found.negligible == ()


@pytest.mark.slow
def test_the_binding_limits_gain_what_is_said():
    def solved(least=0.1, most=0.6):
        problem = FunctionProblem(
            lambda x: np.column_stack([x[:, 0] + x[:, 1] - x[:, 2] / 2, 2 * (1 - x[:, 0]) ** 2, x[:, 3] / 10]),
            [0, least, 0, 0], [1, 1, 1, 1], constraints=lambda x: 10 * (most - x[:, 2]), constraint_names=["stress"],
            ideal=[0, 0, 0], nadir=[1, 2, 1],
        )  # fmt: skip
        return method_for(problem, budget=100).iterate([0, 0, 0])

    answer = solved()
    found = answer.explanation.obstacles
    bound, stress = found.limits
    assert (found.objectives, bound.name, stress.name) == (("f1", "f2"), "x2's lower bound", "stress")
    for limit, relaxed in ((bound, solved(least=0.1 - bound.amount)), (stress, solved(most=0.6 + stress.amount / 10))):
        assert list(limit.gains.values()) == pytest.approx((answer.objectives - relaxed.objectives)[:2], rel=0.05)
