import numpy as np
import pytest

from desdeo_lemoo.core.space import Space
from desdeo_lemoo.models.discontinuities import penalty_level
from desdeo_lemoo.search.loop import Ending
from tests.helpers import method_for, two_wells, wells
from tests.search.goals import goal_for, searched

CUBE = Space.checked([0] * 3, [1] * 3)


def test_the_endings_are_the_strings_that_saved_runs_hold():
    assert [f"{ending}" for ending in Ending] == [
        "budget",
        "generations",
        "stall",
        "exhaustion",
        "time",
        "request",
        "no search",
        "settled",
        "share",
    ]


def test_an_answer_says_when_its_design_was_found():
    method = method_for(wells(), budget=15)
    method.add_evaluations([[0] * 3], two_wells(np.zeros((1, 3))))
    assert method.iterate([0, 0]).answer.found_at == method.archive[["f1", "f2"]].max(axis=1).argmin() + 1
    method.evaluate([0.5] * 3)
    assert method.iterate([0, 0]).answer.found_at == 0


@pytest.mark.parametrize(("budget", "expected"), [(6, True), (60, False)])
def test_more_evaluations_are_advised_until_the_optimum_is_long_known(budget, expected):
    assert searched(goal_for(CUBE), two_wells, budget).may_improve == expected


def test_a_small_space_ends_by_exhaustion_with_nothing_to_gain():
    result = searched(goal_for(Space.checked([0, 0], [2, 1], [True, True])), two_wells, 100)
    assert (result.ended_by, len(result.search.archive), result.may_improve) == (Ending.EXHAUSTION, 6, False)


@pytest.mark.slow
def test_the_few_that_matter_are_found_among_a_thousand_variables():
    goal = goal_for(Space.checked([0] * 1000, [1] * 1000))
    searched(goal, lambda x: two_wells(x[:, 100::200]), 160)
    assert len(goal.archive) == 160 and goal.archive.designs[goal.best(), 100::200] == pytest.approx(0.5, abs=0.05)


def test_a_steep_function_is_not_taken_for_a_penalty():
    ordinary = np.linspace(0, 1, 6)
    assert penalty_level(np.append(ordinary, [4, 9, 20, 45, 100])) == np.inf
    for penalties in ([5, 5.2, 5, 5.4], [1e6, 3e6, 2e6, 5e6]):
        assert 1 < penalty_level(np.append(ordinary, penalties)) < min(penalties)
