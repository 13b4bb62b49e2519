import numpy as np
import pandas as pd
import pytest

from desdeo_lemoo import LEMOOMethod, RankingMethod, Real, Settings, Simulation, explain_results, suggest
from desdeo_lemoo.models.predictor import Predictor
from desdeo_lemoo.preferences.fitness import Achievement
from desdeo_lemoo.preferences.goal import Goal
from tests.helpers import Counter, method_for, two_wells, wells

NOISE = 0.01


def noisy_wells(seed=0, **options):
    rng = np.random.default_rng(seed)
    return wells(lambda x: two_wells(x) + NOISE * rng.normal(size=(len(x), 2)), **options)


@pytest.mark.parametrize(("noisy", "most"), [(None, 2), (False, 0)])
@pytest.mark.slow
def test_looking_for_noise_costs_at_most_two_repeats_in_a_run(noisy, most):
    counter = Counter()
    method = method_for(wells(counter, noisy=noisy), budget=30)
    answers = [method.iterate(point).answer for point in ([0, 0], [0.1, 0], [0, 0.1])]
    assert len(counter.designs) - len(set(counter.designs)) == most and answers[0].uncertainty is None


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(2))
def test_a_noisy_answer_is_no_lucky_one_and_its_region_is_true_of_runs(tmp_path, seed):
    problem = noisy_wells(seed)
    method = method_for(problem, seed, budget=100)
    answer = method.iterate([0, 0]).answer
    truth, spread = two_wells(answer.variables[None])[0], answer.uncertainty
    assert truth.max() <= 0.09 + NOISE and spread.runs >= 5 and "Standard error" in str(answer)
    assert (np.abs(answer.objectives - truth) <= 3 * NOISE / np.sqrt(spread.runs)).all()

    region = answer.explanation.region
    runs = problem.model(np.random.default_rng(1).uniform(region.lower, region.upper, (4000, 3)))[0]
    assert (runs <= answer.objectives + region.tolerance).all(axis=1).mean() >= region.lower_bound >= 0.7

    method.save(tmp_path / "run")
    loaded = LEMOOMethod.load(tmp_path / "run", problem)
    assert len(loaded.archive) == answer.evaluations and str(loaded.answers[0]) == str(answer)


def test_a_favourite_is_confirmed_too():
    method = RankingMethod(noisy_wells(noisy=True), settings=Settings(budget=20), seed=0)
    method.start()
    assert method.iterate([0, 1]).answer.uncertainty.runs >= 3


def line(**options):
    return Simulation(None, {"x": Real(0, 1)}, minimize="y", ideal=[0], nadir=[1], **options)


def test_results_count_by_their_standard_errors():
    """Every other result is 30 times less certain."""
    x, errors, misses = np.linspace(0, 1, 24), np.tile([0.01, 0.3], 12), []
    table = pd.DataFrame({"x": x, "y": 2 * x + errors * np.random.default_rng(0).normal(size=24), "Y_sem [g]": errors})
    for given in (table, table[["x", "y"]]):
        method = LEMOOMethod(line(noisy=True))
        method.add_evaluations(given)
        goal = Goal(method.run.archive, method.scale, Achievement.toward(np.zeros(1), method.scale))
        misses.append(np.abs(Predictor(goal).predict(x[:, None])[0][:, 0] - 2 * x).max())
    assert misses[0] < 0.02 and misses[1] > 3 * misses[0]


def test_results_that_happen_to_lie_on_a_line_are_as_uncertain_as_they_say():
    table = pd.DataFrame({"x": np.linspace(0.13, 0.97, 8)}).assign(y=lambda rows: 2 * rows.x, y_sem=0.2)
    assert suggest(line(), table, [0], count=1)["uncertainty of y"][0] >= 0.2
    assert suggest(line(noisy=False), table, [0], count=1)["uncertainty of y"][0] < 0.02


def test_an_answer_has_its_own_designs_standard_error_through_the_formula(tmp_path):
    problem = Simulation(None, {"x": Real(0, 1)}, minimize="3 * abs(y - 1)", ideal=[0], nadir=[3])
    table = pd.DataFrame({"x": [0, 0.3, 0.5, 1], "y": [0, 0.6, 1.01, 2], "y_sem": [0.3, 0.2, 0.05, 0.3]})
    assert explain_results(table, [0], problem=problem).uncertainty.standard_error == pytest.approx([0.15])
    method = LEMOOMethod(problem)
    method.tell(method.ask([0], count=1), {"y": (0.7, 0.1)})
    method.save(tmp_path / "run")
    loaded = LEMOOMethod.load(tmp_path / "run", problem)
    assert loaded.archive[["y", "y_sem"]].to_numpy().tolist() == [[0.7, 0.1]]
