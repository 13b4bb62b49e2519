import numpy as np
import pytest

from desdeo_lemoo import LEMOOMethod, RankingMethod, Settings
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
