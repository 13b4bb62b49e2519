import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from desdeo_lemoo import Box, FunctionProblem, InputError, Settings
from desdeo_lemoo.core.pareto import front_ranks, greedy_contributions, hypervolume
from desdeo_lemoo.core.space import Space


@given(st.floats(-1e9, 1e9), st.floats(1e-6, 1e9), st.floats(0, 1))
def test_a_decoded_point_is_within_bounds_and_the_faces_are_exact(lower, width, point):
    space = Space.checked([lower], [lower + width])
    low, value, high = space.decode(np.array([[0.0], [point], [1.0]]))[:, 0]
    assert lower == low <= value <= high == lower + width


def test_every_integer_value_is_equally_likely():
    space = Space.checked([-1, 5], [2, 5], [True, False])
    designs = space.decode(Box.unit(1).latin_hypercube(400, np.random.default_rng(0)))
    assert dict(zip(*np.unique(designs[:, 0], return_counts=True), strict=True)) == dict.fromkeys([-1, 0, 1, 2], 100)
    assert (designs[:, 1] == 5).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"lower": [0, 2]}, "'depth' are reversed"),
        ({"upper": [1, np.inf]}, "upper bound for 'depth'"),
        ({"lower": [None, 0]}, "lower bound for 'width'"),
        ({"upper": [1]}, "needs 2 values"),
        ({"lower": [0, 0.2], "upper": [1, 0.8], "integer": [False, True]}, "'depth'.*hold no integer"),
        ({"integer": [0, 2]}, "one True or False per column"),
        ({"maximize": [True], "objective_names": ["a", "b"]}, "one True or False per column"),
        ({"lower": [0] * 1001, "upper": [1] * 1001, "variable_names": None}, "limit of 1,000"),
        ({"objective_names": list(range(51))}, "limit of 50"),
    ],
)
def test_a_bad_problem_is_refused_by_name(options, message):
    with pytest.raises(InputError, match=message):
        FunctionProblem(abs, **{"lower": [0, 0], "upper": [1, 1], "variable_names": ["width", "depth"]} | options)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"budget": 0}, "budget=0"),
        ({"budget": 10**8}, "budget=100000000"),
        ({"budget": True}, "budget=True"),
        ({"tolerance": float("nan")}, "tolerance=nan"),
        ({"bugdet": 5}, "bugdet=5: there is no such setting"),
        ({"learner": "forest"}, "choose one of skope"),
        ({"darwinian": False, "learning": False}, "cannot both be off"),
        ({"budget": None}, "never end"),
        ({"n_jobs": 0}, "n_jobs"),
    ],
)
def test_a_bad_setting_is_refused_by_name(options, message):
    with pytest.raises(InputError, match=message):
        Settings(**options)


def test_settings_are_frozen():
    with pytest.raises(AttributeError):
        Settings().budget = 5


def test_volumes_and_fronts_match_a_case_worked_by_hand():
    points = np.array([[0.2, 0.6], [0.5, 0.1], [0.6, 0.7]])
    assert hypervolume(points) == pytest.approx(0.8 * 0.4 + 0.5 * 0.5)
    assert front_ranks(points).tolist() == [0, 0, 1]
    assert greedy_contributions(points[:2], 2) == pytest.approx([0.3 * 0.5, 0.6 * 1.0])
    many = np.array([[0.5, 0, 0, 0, 0, 0], [0, 0.5, 0, 0, 0, 0]])
    assert hypervolume(many) == pytest.approx(0.75, abs=0.04)
