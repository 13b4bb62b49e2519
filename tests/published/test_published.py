import numpy as np
import pytest
from scipy.stats import ks_2samp

from desdeo_lemoo import Box, LEMOOMethod, Settings
from desdeo_lemoo.core.settings import LEARNER_NAMES
from desdeo_lemoo.ecosystem.classic import published_operators
from desdeo_lemoo.models.learners.rules import ScoredBox
from desdeo_lemoo.preferences.fitness import Achievement
from desdeo_lemoo.problems import example
from desdeo_lemoo.published.nsga2 import crowding_distances
from desdeo_lemoo.published.operators import PolynomialMutation, SimulatedBinaryCrossover
from desdeo_lemoo.published.xlemoo import instantiate
from tests.helpers import needs, wells

TABLE_2 = [
    ((1650, 7, 0.05), (1, 1.42731, 1, 1, 2.38275)),
    ((1600, 8, 0.07), (1, 1, 1, 1, 1)),
    ((1700, 6.5, 0.18), (1, 3, 2.56865, 1, 2.99937)),
    ((1695, 6.1, 0.04), (1, 3, 1, 1.10772, 3)),
]


def run(problem=None, reference=(0, 0), **settings):
    method = LEMOOMethod(problem or wells(), settings=Settings.paper(**settings), seed=0)
    return method, method.iterate(reference)


@needs("desdeo_problem")
@pytest.mark.parametrize(("reference", "published"), TABLE_2)
def test_the_paper_preset_finds_the_designs_of_table_2(reference, published):
    from desdeo_problem.testproblems import vehicle_crashworthiness

    def design(seed):
        ends = [1600, 6, 0.038], [1700, 12, 0.2]
        return (
            LEMOOMethod(vehicle_crashworthiness(), *ends, settings=Settings.paper(), seed=seed)
            .iterate(reference)
            .variables
        )

    assert any(design(seed) == pytest.approx(published, abs=0.05) for seed in range(6))


@pytest.mark.slow
def test_the_payoff_table_matches_table_1_with_its_last_row_converged():
    method = LEMOOMethod(example("crash"), [np.inf] * 3, [np.inf] * 3, settings=Settings(budget=1500), seed=0)
    content = method.start().content
    expected = [[1661.708, 8.3046, 0.0708], [1675.490, 6.1428, 0.2640], [1695.200, 10.7454, 0.0394]]
    assert method.scale.payoff == pytest.approx(np.array(expected), abs=1e-3)
    assert content["estimated"] and content["estimation_cost"] == len(method.archive) <= 600
    assert "estimated from a payoff table" in content["message"]


@pytest.mark.slow
def test_the_payoff_table_finds_the_whole_range_of_a_front_with_ties():
    method = LEMOOMethod(example("dtlz2-n6"), [np.inf] * 3, [np.inf] * 3, settings=Settings(budget=1000), seed=0)
    content = method.start().content
    assert [*content["ideal"], *content["nadir"]] == pytest.approx([0, 0, 0, 1, 1, 1], abs=0.02)


def test_the_fitness_is_equation_2():
    method = LEMOOMethod(example("crash"))
    f, reference, span = np.array([1670, 8, 0.1]), np.array([1650, 7, 0.05]), np.array([100, 6, 0.162]) * (1 + 1e-6)
    value = Achievement.toward(reference, method.scale)(method.scale.normalise(f[None]))
    assert value == pytest.approx(((f - reference) / span).max() + 1e-6 * (f / span).sum(), rel=1e-12)


@pytest.mark.slow
def test_the_history_shows_the_published_schedule_and_its_cost():
    method, answer = run(generations=42)
    history = method.history
    assert history["mode"].tolist() == ["start", *(["darwinian"] * 20 + ["learning"]) * 2]
    assert history.evaluations[[0, 1]].tolist() == [50, 100]
    assert history.evaluations.diff()[21] == 500
    assert history.evaluations.iloc[-1] == answer.evaluations
    assert history.best_fitness.is_monotonic_decreasing and history.unique_designs.is_monotonic_increasing
    assert (history.mean_fitness >= history.best_fitness - 1e-12).all()
    assert history.hypervolume.iloc[-1] == pytest.approx(0.75**2, abs=0.02)


@pytest.mark.parametrize("learner", LEARNER_NAMES)
@pytest.mark.slow
def test_learning_mode_alone_improves_with_each_learner(learner):
    method, answer = run(learner=learner, darwinian=False, generations=2, population_size=30)
    assert set(method.history["mode"]) == {"start", "learning"}
    assert method.history.best_fitness.iloc[-1] < method.history.best_fitness[0]
    assert answer.explanation.rules


def test_a_learner_that_finds_nothing_does_not_stop_the_run():
    method, answer = run(learner=lambda points, good, rng: [], generations=25)
    assert len(method.history) == 26 and "found no rules" in str(answer)
    assert (answer.explanation.ranges.lower_accuracy == -1).all()


def test_threshold_switching_leaves_a_mode_that_has_stalled():
    flat = wells(lambda x: np.ones((len(x), 2)))
    method, _ = run(flat, switching="threshold", patience=2, generations=6, learner="cart")
    assert method.history["mode"][1:].tolist() == ["darwinian"] * 2 + ["learning"] * 2 + ["darwinian"] * 2


def test_threshold_switching_leaves_a_mode_that_has_gained_enough():
    method, _ = run(wells(size=10), switching="threshold", improvement=1e-9, patience=99, generations=8, learner="cart")
    history = method.history[1:]
    switched = (history["mode"] != history["mode"].shift(-1))[:-1]
    assert switched.any() and switched.equals((method.history.best_fitness.diff() < 0)[1:-1])


def test_the_history_can_be_limited_to_recent_generations():
    sizes = []
    for recent in (None, 1):
        run(learner=lambda points, *_: sizes.append(len(points)) or [], generations=5, recent_generations=recent)
    assert sizes[0] > sizes[1] == 20


def test_instantiation_follows_precision():
    rules = [ScoredBox(Box(np.array([a]), np.array([a + 0.1])), p, 1, 1) for a, p in ((0.0, 0.9), (0.5, 0.3))]
    assert (instantiate(rules, 4000, np.random.default_rng(0)) < 0.2).mean() == pytest.approx(0.75, abs=0.03)


@needs("desdeo_emo")
def test_the_stand_in_operators_draw_as_desdeo_emo_does():
    rng, parents = np.random.default_rng(0), np.tile([[0.1, 0.5], [0.4, 0.97]], (4000, 1))
    for ours, theirs in zip((SimulatedBinaryCrossover(), PolynomialMutation()), published_operators(2), strict=True):
        for first, second in zip(ours(parents, rng)[::2].T, theirs(parents, rng)[::2].T, strict=True):
            assert ks_2samp(first, second).pvalue > 0.001
        assert ks_2samp(ours(parents, rng)[1::2, 1], theirs(parents, rng)[1::2, 1]).pvalue > 0.001


def test_crowding_distance_matches_a_case_worked_by_hand():
    front = np.array([[0, 10], [1, 4], [3, 2], [4, 0]], float)
    assert crowding_distances(front) == pytest.approx([np.inf, 3 / 4 + 8 / 10, 3 / 4 + 4 / 10, np.inf])
