"""With no budget stated, an answer spends what it needs, and a total budget lasts the dialogue."""

import numpy as np
import pytest

from desdeo_lemoo import LEMOOMethod, RankingMethod, Settings
from tests.helpers import Counter, true_good_share, two_wells, wells


def rippled(x):
    return two_wells(x) + 0.02 * (1 - np.cos(40 * (x - 0.5))).mean(axis=1, keepdims=True)


def searched(method):
    return int((method.trials.purpose == "search").sum())


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    path, counter = tmp_path_factory.mktemp("thrift") / "run", Counter()
    method = LEMOOMethod(wells(counter), seed=1)
    method.iterate([0, 0])
    method.save(path)
    assert method.spent == len(counter.designs)
    return path


@pytest.fixture
def method(first):
    return LEMOOMethod.load(first, wells())


def test_a_smooth_problem_ends_soon_with_its_optimum_and_a_true_certificate(method):
    answer = method.answers[0]
    assert answer.objectives == pytest.approx([0.09, 0.09], abs=1e-3)
    assert searched(method) < 50 and answer.evaluations < 300
    assert answer.explanation.region.certified and true_good_share(wells(), answer) >= 0.95
    assert "ended by itself" in answer.headline() and "stated budget" in answer.headline()


@pytest.mark.parametrize("seed", [0, 1])
def test_poor_models_make_the_search_go_on(method, seed):
    rough = LEMOOMethod(wells(rippled), settings=Settings(certify=False), seed=seed)
    assert rough.iterate([0, 0]).objectives.max() < 0.09 + 0.02 * 0.36
    assert searched(rough) > 2 * searched(method)


@pytest.mark.parametrize("reference", [[0, 0], [0.05, 0.05]])
def test_a_preference_that_is_answered_already_costs_next_to_nothing_and_keeps_its_rules(method, reference):
    earlier, answer = method.answers[0], method.iterate(reference).answer
    assert answer.evaluations <= 8 and answer.objectives == pytest.approx([0.09, 0.09], abs=1e-3)
    assert len(earlier.explanation.rules) > 1
    assert list(map(str, answer.explanation.rules)) == list(map(str, earlier.explanation.rules))


def test_another_preference_gets_a_test_of_its_own(method):
    answer = method.iterate([0, 0.2]).answer
    assert answer.objectives[1] - answer.objectives[0] == pytest.approx(0.2, abs=2e-3)
    assert answer.explanation.region.certified and true_good_share(wells(), answer) >= 0.95


def test_a_stated_budget_is_spent(method):
    method.amend(Settings(budget=40))
    assert method.iterate([0, 0]).answer.evaluations >= 39


def test_certify_strengthens_a_coupled_rule(method):
    answer, weak = method.answers[0], method.answers[0].explanation.rules[1]
    strong = method.certify(80).explanation.rules[1]
    assert weak.couplings and strong.couplings == weak.couplings and strong.precision > weak.precision
    drawn = strong.cut_box.sample(4000, np.random.default_rng(0))
    good = (two_wells(drawn) <= answer.objectives + answer.explanation.region.tolerance).all(axis=1)
    assert good.mean() >= strong.precision


def test_a_total_budget_lasts_for_four_preferences_and_a_test():
    method = LEMOOMethod(wells(), settings=Settings(total_budget=100), seed=0)
    for gap in (0, 0.2, -0.2, 0.1):
        answer = method.iterate([0, gap]).answer
        on_front = np.sqrt(answer.objectives).sum() - 0.6
        assert answer.objectives[1] - answer.objectives[0] == pytest.approx(gap, abs=7e-3) and on_front < 0.01
        assert f"{100 - method.spent} evaluations are left" in " ".join(str(answer).split())
    tested = method.certify(answer.left).answer
    assert 0.85 <= tested.explanation.region.lower_bound <= true_good_share(wells(), tested)
    assert tested.left == 100 - method.spent >= 0


def test_a_spent_total_says_so_and_adds_no_empty_answers():
    method = LEMOOMethod(wells(rippled), settings=Settings(total_budget=30, iterations=100), seed=0)
    while method.continue_evolution():
        method.iterate([0, 0])
    count = len(method.answers)
    assert method.spent == 30 and all(answer.evaluations for answer in method.answers)
    assert "The total budget is spent." in str(method.iterate([0, 0])) and len(method.answers) == count
    assert "No evaluation was left for a search" in method.iterate([0, 0.3]).answer.headline()


@pytest.mark.parametrize(("total", "most"), [(None, 500), (100, 78)])
def test_four_rankings_find_the_favourite_and_leave_or_have_a_test(total, most):
    method = RankingMethod(wells(), settings=Settings(total_budget=total), seed=0)
    request = method.start()
    for _ in range(4):
        before, request.response = method.spent, np.argsort(np.asarray(request.content["objectives"]) @ [2, 1]).tolist()
        request = method.iterate(request)
        assert method.spent > before
    assert method.spent <= most and request.objectives @ [2, 1] < 0.24 + 0.01
    assert request.explanation.region.certified == (total is None)
