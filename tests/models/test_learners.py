import numpy as np
import pytest
from scipy.optimize import approx_fprime

from desdeo_lemoo.core.settings import LEARNER_NAMES
from desdeo_lemoo.core.space import Space
from desdeo_lemoo.models.discontinuities import jump_height, penalty_level
from desdeo_lemoo.models.learners.rule_learners import rule_learner
from desdeo_lemoo.models.learners.rules import learn_rules
from desdeo_lemoo.models.local_model import ResponseModel
from desdeo_lemoo.models.planes import separating_planes
from desdeo_lemoo.models.thresholds import Thresholds, thresholds_around
from desdeo_lemoo.preferences.value_model import Costs, ValueModel
from desdeo_lemoo.published.trees import PairwiseTree, RegressionTree


@pytest.mark.parametrize("name", LEARNER_NAMES)
@pytest.mark.parametrize(("width", "size"), [(1, 3), (1e-10, 3), (1, 1)])
def test_each_learner_finds_a_planted_threshold_at_any_scale(name, width, size):
    rng = np.random.default_rng(0)
    shares = rng.random((100, size))
    points, good = 0.3 + width * shares * 0.5, shares[:, 0] < 0.4
    rules = learn_rules(rule_learner(name), points, good, rng)
    assert max(rule.precision * rule.recall for rule in rules) > 0.85
    for rule in rules:
        assert rule.precision == good[rule.box.contains(points)].mean()


@pytest.mark.parametrize("name", LEARNER_NAMES)
def test_data_that_nothing_separates_gives_no_rules(name):
    good = np.arange(12) % 2 == 0
    assert learn_rules(rule_learner(name), np.full((12, 2), 0.5), good, np.random.default_rng(0)) == []


def test_the_response_model_recovers_a_quadratic_and_its_slopes():
    def function(x):
        return np.column_stack([x[:, 0] * x[:, 1] + 3 * x[:, 2] ** 2, x.sum(axis=1)])

    points, fresh = np.random.default_rng(0).random((2, 25, 3))
    model = ResponseModel.fit(
        Space.checked([0] * 3, [1] * 3), points, function(points), points[0], lengths=np.array([1, 2, 0.5])
    )
    outputs = np.arange(25) % 2
    assert model.gradients(fresh, outputs) == pytest.approx(
        np.array([model.jacobian(x)[i] for x, i in zip(fresh, outputs, strict=True)])
    )
    assert model(fresh) == pytest.approx(function(fresh), abs=2e-3)
    assert model.jacobian(fresh[0]) == pytest.approx(
        approx_fprime(fresh[0], lambda x: model(x[None])[0], 1e-6), abs=1e-3
    )


def test_separating_planes_enclose_a_working_corner():
    points = np.random.default_rng(0).uniform(-1, 1, (120, 2))
    works = (points > 0).all(axis=1)
    planes = separating_planes(points[works], points[~works])
    assert (((points @ planes[:, :-1].T + planes[:, -1]) > 0).all(axis=1) == works).all()


def test_a_penalty_is_told_from_a_steep_slope():
    assert 1 < penalty_level(np.append(np.linspace(0, 1, 10), [1e6] * 5)) < 1e6
    assert penalty_level(np.geomspace(0.1, 1e4, 30)) == np.inf


@pytest.mark.parametrize(("step", "height"), [(0.2, 0.2), (0.0, np.inf), (0.001, np.inf)])
def test_a_jump_is_told_from_a_slope_and_from_noise(step, height):
    offsets = np.random.default_rng(0).uniform(-1e-4, 1e-4, (30, 4))
    rises = offsets @ [3, -1, 0.5, 0] + step * (offsets[:, 3] > 0)
    assert jump_height(rises, np.abs(rises), np.linalg.norm(offsets, axis=1), 5, 0.01) == pytest.approx(
        height, abs=1e-3
    )


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("crashes", [0, 0.05])
def test_planted_thresholds_are_bracketed_and_no_others_are_claimed(seed, crashes):
    rng = np.random.default_rng(seed)
    points = rng.random((300, 6))
    good = (points[:, 1] > 0.2) & (points[:, 4] < 0.7) & (rng.random(300) >= crashes)
    rules = Thresholds.learn(points[good], points[~good])
    assert rules.safe.lower == pytest.approx([0, 0.2, 0, 0, 0, 0], abs=0.03)
    assert rules.safe.upper == pytest.approx([1, 1, 1, 1, 0.7, 1], abs=0.03)
    assert rules.safe.contains(points[good]).all() and not rules.explain(points[good]).any()
    assert rules.explain(points[(points[:, 1] <= 0.2) | (points[:, 4] >= 0.7)]).all()


def test_a_slanted_barrier_gives_no_thresholds():
    points = np.random.default_rng(0).random((200, 3))
    points = points[np.argsort(np.abs(points - [0.3, 0.3, 0.35]).max(axis=1))]
    assert not thresholds_around(points, points @ [2, 1, 1] < 1.4).explain(points).any()


def test_every_cost_function_respects_dominance():
    rng = np.random.default_rng(0)
    costs, better = Costs(3 * rng.standard_normal((200, 12)), np.ones(200)), rng.uniform(-0.5, 2, (300, 4))
    worse = better + np.eye(4)[rng.integers(4, size=300)] * rng.uniform(1e-3, 1, (300, 1))
    assert (costs.each(better) < costs.each(worse)).all()


@pytest.mark.parametrize(("kind", "least"), [(ValueModel, 0.9), (PairwiseTree, 0.75), (RegressionTree, 0.6)])
def test_preference_models_order_unseen_pairs(kind, least):
    rng, weights = np.random.default_rng(1), np.array([0.6, 0.3, 0.1])
    shown, unseen = rng.dirichlet([1] * 3, (8, 5)), rng.dirichlet([1] * 3, 50)
    ranked = [(z, np.argsort(np.argsort(z @ weights))) for z in shown]
    model = ValueModel(ranked, unseen, rng) if kind is ValueModel else kind(ranked, 0)
    truth = unseen @ weights
    assert (model.wins(unseen)[truth[:, None] < truth] > 0.5).mean() > least
