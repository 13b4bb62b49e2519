import numpy as np
import pandas as pd
import pytest

from desdeo_lemoo import InputError, explain_results
from tests.helpers import true_good_share, two_wells, wells

DESIGNS = np.random.default_rng(0).random((300, 3))
OBJECTIVES = two_wells(DESIGNS)
BEST = DESIGNS[OBJECTIVES.max(axis=1).argmin()]


def test_arrays_are_explained_but_not_certified():
    answer = explain_results((DESIGNS, OBJECTIVES), [0, 0], ideal=[0, 0], nadir=[0.36, 0.36])
    assert answer.variables.tolist() == BEST.tolist() and answer.evaluations == 0
    assert "300 designs given" in str(answer) and "needs the problem" in answer.explanation.region.reason


def test_with_the_problem_the_region_is_certified():
    answer = explain_results((DESIGNS, OBJECTIVES), [0, 0], problem=wells())
    assert answer.variables.tolist() == BEST.tolist() and answer.explanation.region.certified
    assert true_good_share(wells(), answer) >= 0.95


def test_a_table_with_a_maximised_objective_a_constraint_and_failed_rows():
    table = pd.DataFrame(
        {"n": [1, 2, 3, 4, 5], "power": [10, 20, 30, 40, np.nan], "cost": [1, 2, 3, 4, 0], "slack": [1, 1, 1, -1, 1]}
    )
    names = {"variables": ["n"], "objectives": ["power", "cost"], "maximize": ["power"]}
    assert explain_results(table, [40, 4], **names).variables == [4]
    answer = explain_results(table, [40, 4], constraints=["slack"], **names)
    assert answer.variables == [3] and answer.failed == 1
    with pytest.raises(InputError, match="'weight'"):
        explain_results(table, [0], variables=["n"], objectives=["weight"])


def test_columns_in_another_order_than_the_problems_are_refused():
    table = pd.DataFrame(np.hstack([DESIGNS, OBJECTIVES]), columns=["x1", "x2", "x3", "a", "b"])
    with pytest.raises(InputError, match="in the problem's order"):
        explain_results(table, [0, 0], problem=wells(objective_names=["a", "b"]), objectives=["b", "a"])
