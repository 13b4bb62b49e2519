import numpy as np
import pytest
from scipy.optimize import approx_fprime

from desdeo_lemoo import Choice, Levels, Real
from desdeo_lemoo.core.space import Space
from desdeo_lemoo.models.features import Features
from desdeo_lemoo.models.gaussian import hyperparameters
from desdeo_lemoo.models.gaussian.process import GaussianProcess
from desdeo_lemoo.models.gaussian.warp import Warp

CUBE = Space.checked([0] * 3, [1] * 3)
TYPED = Space(("a", "b", "size", "kind"), (Real(0, 1), Real(0, 1), Levels([0, 1, 2, 10]), Choice(list("pqrst"))))


def fitted(function, count, space=CUBE, seed=0, sign=1.0, **options):
    points = space.sample(count, np.random.default_rng(seed))
    outputs = function(points).reshape(count, -1)
    return GaussianProcess.fit(space, points, outputs, np.full(outputs.shape[1], sign), **options), points


def wavy(x):
    return np.column_stack([np.sin(5 * x[:, 0]) + x[:, 1] * x[:, 2], np.exp(2 * x[:, 0] - x[:, 1] + x[:, -1] ** 2)])


def fresh(space=CUBE):
    return space.sample(400, np.random.default_rng(99))


def test_the_likelihoods_gradient_is_that_of_its_value():
    rng = np.random.default_rng(0)
    points = TYPED.sample(25, rng)
    features = Features(TYPED).centred(points)
    vector = np.concatenate([[0, -1, -1, 0, -4, 0.6, -1, 1], 0.3 * rng.normal(size=4 + 9)])

    def cost(vector):
        return hyperparameters.negative_log_likelihood(vector, features, features(points), np.exp(points[:, 0]) - 1)

    assert cost(vector)[1] == pytest.approx(approx_fprime(vector, lambda v: cost(v)[0], 1e-7), abs=1e-3)


@pytest.mark.parametrize("space", [CUBE, TYPED])
def test_the_jacobian_is_the_slope_of_the_prediction(space):
    process, _ = fitted(wavy, 30, space, noisy=True)
    point = fresh(space)[0] + 0.01
    slopes = approx_fprime(point, lambda x: process(x[None])[0], 1e-6)
    assert process.jacobian(point) == pytest.approx(slopes, abs=5e-3)


@pytest.mark.parametrize("power", [0, 0.5, 1, 2])
def test_a_warp_is_undone_also_below_the_best_value(power):
    warp, outputs = Warp(np.array([3.0]), np.array([-0.2]), np.array([power])), np.linspace(-9, 9, 50)[:, None]
    assert warp.inverse(warp(outputs))[0] == pytest.approx(outputs, abs=1e-6)


@pytest.mark.parametrize("sign", [1, -1])
def test_an_output_that_spans_decades_is_predicted_well_at_its_good_end(sign):
    def steep(x):
        return sign * 1e-9 * np.exp(12 * ((x - 0.4) ** 2).sum(axis=1))

    process, _ = fitted(steep, 40, sign=sign)
    low = fresh()[np.argsort(sign * steep(fresh()))[:100]]
    assert process(low)[:, 0] / steep(low) == pytest.approx(1, abs=0.05)


def test_the_doubt_covers_the_error_and_the_left_out_error_is_of_its_size():
    covered, ratios = [], []
    for seed in range(5):
        process, _ = fitted(wavy, 25, seed=seed)
        mean, deviation = process.predict(fresh())
        errors = np.abs(mean - wavy(fresh()))
        covered.append(np.mean(errors < 3 * deviation))
        ratios.append(process.error / errors.mean(axis=0))
    assert np.mean(covered) > 0.8 and 0.3 < np.median(ratios) < 3


def test_noise_is_measured_and_averaged_out():
    noise = np.random.default_rng(1).normal(0, 0.1, 150)
    process, _ = fitted(lambda x: wavy(x)[:, 0] + noise, 150, noisy=True)
    assert process.noise[0] == pytest.approx(0.1, rel=0.25)
    assert np.abs(process(fresh())[:, 0] - wavy(fresh())[:, 0]).mean() < 0.04


def test_choices_have_no_order_and_catalogues_their_true_spacing():
    def function(points):
        designs = TYPED.decode(points)
        return designs[:, 2] / 10 + np.array([0, 3, -2, 5, 1])[designs[:, 3].astype(int)] + designs[:, 0]

    process, _ = fitted(function, 16, TYPED)
    assert process(fresh(TYPED))[:, 0] == pytest.approx(function(fresh(TYPED)), abs=0.02)


def test_a_pending_point_takes_the_doubt_away_and_leaves_the_means():
    process, _ = fitted(wavy, 12)
    before = process.posterior(fresh())
    i = (before[1] / process.warped_noise).min(axis=1).argmax()  # where there is doubt to take away
    after = process.expecting(fresh()[[i]]).posterior(fresh())
    assert after[0] == pytest.approx(before[0])
    assert (after[1][i] <= 1.01 * process.warped_noise).all() and (2 * process.warped_noise < before[1][i]).all()


@pytest.mark.parametrize("count", [1, 2, 8])
def test_a_constant_output_is_predicted_as_it_is(count):
    process, _ = fitted(lambda x: np.full(len(x), 7.0), count)
    assert process(fresh()) == pytest.approx(7)
