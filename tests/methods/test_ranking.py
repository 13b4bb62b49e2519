import numpy as np
import pytest

from desdeo_lemoo import InputError, LEMOOMethod, RankingMethod, Settings
from desdeo_lemoo.methods.protocol.requests import read_ranking
from desdeo_lemoo.problems import example
from desdeo_lemoo.study import Linear, MachineDecisionMaker, Tchebycheff
from tests.helpers import Counter, wells


def converse(problem, settings, utility, rankings=4):
    method, person = RankingMethod(problem, settings=settings, seed=0), MachineDecisionMaker(utility)
    request = method.start()
    for _ in range(rankings):
        request = method.iterate(person.respond(request))
    return method, request


@pytest.mark.slow
def test_rankings_lead_to_a_favourite_inside_the_front():
    method, answer = converse(example("dtlz2-m2-n4"), Settings(budget=100), Tchebycheff([0.8, 0.6]))
    assert answer.objectives == pytest.approx([0.6, 0.8], abs=0.04)
    assert len(np.unique(answer.content["objectives"], axis=0)) == 5
    assert len(method.archive) <= 500 and answer.explanation.region.contains(answer.variables)


@pytest.mark.parametrize("tree", ["pairwise", "regression"])
@pytest.mark.slow
def test_the_published_method_follows_the_rankings(tree):
    settings = Settings.tree_paper(
        tree=tree, population_size=30, first_generations=30, generations=5, total_generations=60, certify=False
    )
    method, _ = converse(example("dtlz2-m2-n4"), settings, Linear([1, 0]))
    assert method.run.question.generation == 50
    assert method.conclude().objectives[0] < 0.3 and method.run.question.generation == 60


@pytest.mark.slow
def test_the_preference_reads_in_the_users_units_and_directions():
    problem = wells(
        lambda x: x[:, :1] * [100, 5],
        maximize=[True, False],
        ideal=[100, 0],
        nadir=[0, 5],
        objective_names=["power", "cost"],
    )
    _, answer = converse(problem, Settings(budget=60), Linear([1, 0]), rankings=2)
    assert answer.objectives[0] == pytest.approx(100)
    rule = answer.preference.rules[0]
    assert rule.startswith("prefers A when its") and ("power is higher" in rule or "cost is higher" in rule)
    assert rule in " ".join(str(answer).split())


@pytest.mark.parametrize(
    ("response", "levels"),
    [
        ([2, 0, 1], (1, 2, 0)),
        ([[0, 2], 1], (0, 1, 0)),
        ([1], (1, 0, 1)),
        (np.array([1.0, 2.0]), (2, 0, 1)),
        (2, (1, 1, 0)),
    ],
)
def test_ties_and_partial_rankings(response, levels):
    assert read_ranking(response, 3, 3) == levels


@pytest.mark.parametrize(
    ("response", "message"),
    [
        ([0, 0], "0 appears twice"),
        ([3], "no candidate 3"),
        ([-1], "no candidate -1"),
        ([0.5], "no candidate"),
        ([], "empty"),
        ("01", "list of indices"),
    ],
)
def test_a_bad_ranking_is_named(response, message):
    with pytest.raises(InputError, match=message):
        read_ranking(response, 3, 3)


@pytest.mark.parametrize("settings", [Settings(budget=50), Settings.tree_paper(budget=150, population_size=20)])
@pytest.mark.slow
def test_contradictions_and_constraints(settings):
    method = RankingMethod(wells(constraints=lambda x: x[:, 0] - 0.6), settings=settings, seed=0)
    method.start()
    for ranking in ([[0, 1, 2, 3, 4]], [0, 1, 2, 3, 4], [4, 3, 2, 1, 0], None):
        answer = method.iterate(ranking)
        assert answer.feasible and (answer.content["candidate_variables"][:, 0] >= 0.6).all()
        assert answer.evaluations <= settings.budget


@pytest.mark.slow
def test_switching_between_rankings_and_reference_points_keeps_the_archive():
    counter = Counter()
    first = LEMOOMethod(wells(counter), settings=Settings(budget=50), seed=0)
    answer = first.iterate([0, 0])
    ranker = RankingMethod.continuing(first)
    assert ranker.start().content["objectives"][0].tolist() == answer.objectives.tolist()
    ranker.iterate([1, 0])
    last = LEMOOMethod.continuing(ranker)
    last.iterate([0.1, 0])
    assert len(last.answers) == 3 and len(last.archive) == len(counter.designs) <= len(set(counter.designs)) + 2


def test_the_other_methods_preset_is_refused():
    with pytest.raises(InputError, match=r"Settings\.tree_paper"):
        RankingMethod(wells(), settings=Settings.paper())


@pytest.mark.slow
def test_a_ranking_is_not_applied_to_other_candidates():
    method = RankingMethod(wells(), settings=Settings(budget=40), seed=0)
    request = method.start()
    request.response = [1, 0]
    method.iterate(request)
    with pytest.raises(InputError, match="answered already"):
        method.iterate(request)


def test_a_ranking_that_is_all_ties_shows_no_preference():
    method = RankingMethod(example("crash"), settings=Settings(budget=25), seed=0)
    answer = method.iterate([list(range(len(method.start().candidates)))])
    assert answer.preference.rules == () and "no preference" in str(answer) and "favourite" not in str(answer)


def test_candidates_that_were_never_shown_cannot_be_ranked():
    method = RankingMethod(wells(), seed=0)
    with pytest.raises(InputError, match=r"call start\(\)"):
        method.iterate([2, 0, 1])
    assert method.spent == 0
