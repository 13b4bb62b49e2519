"""Choose the kernel, the noise and the warp of one output together, by their posterior density."""

import numpy as np
from scipy.linalg import lapack
from scipy.optimize import minimize
from scipy.special import boxcox1p

from desdeo_lemoo.core.arrays import Floats, packed
from desdeo_lemoo.models.features import Features
from desdeo_lemoo.models.gaussian.kernel import Kernel

# The hyperparameters are one vector: these, then each axis's relevance, then the shear.
# All but the power and the shear are logarithms.
VARIANCES, NOISE, POWER, SHIFT, FREQUENCY, RELEVANCE = slice(0, 4), 4, 5, 6, 7, 8

# Normal priors, as (mean, standard deviation, least, greatest). All tuned.
PRIORS = [
    (0, 4, -12, 22),  # the plane's variance, relative to the Matern's
    (-1, 4, -12, 22),  # the full quadratic's
    (-3, 4, -12, 22),  # that of the quadratic without products
    (0, 4, -12, 22),  # the bowl's
    (-10, 6, -25, 8),  # the noise's
    (1, 0.5, 0, 2.5),  # the warp's power
    (-1, 2, -7, 4),  # the warp's shift, relative to the output's spread
    (1.3, 1, -2, 6),  # the Matern's frequency
]
RELEVANCE_PRIOR = (0, 0.45, -5, 3)
NOISY_PRIORS = [(-3, 3, -12, 12), (1, 0.2, 0, 1), (1, 1.5, -3, 4)]
"""Those of the noise, the power and the shift when repeats are known to differ. A free warp would fit the noise."""
SHEAR = 0.7
"""How much of all the other ordered axes each is expected to take up. It finds valleys that follow no axis."""
SHEAR_DESIGNS = (1.5, 4)
"""The shear is allowed gradually between these numbers of designs per axis. With fewer it would fit anything."""
MOST_SHEARED = 30
"""With more ordered axes than this there is no shear, whose size is their number squared."""

JITTER = 1e-12
"""Added to the diagonal, as a share of its mean, so that the matrix can be factorised."""
UNFIT = 1e10
"""The cost of hyperparameters for which the likelihood cannot be computed."""
COLD_ITERATIONS, WARM_ITERATIONS = 25, 8  # tuned


def kernel_of(vectors: Floats, features: Features) -> Kernel:
    """`vectors` has one row per output."""
    variances = tuple(np.exp(packed(vectors[:, VARIANCES])).T[:, :, None, None])
    relevance, shear = zip(*(_metric(vector, features) for vector in vectors), strict=True)
    frequency = np.exp(packed(vectors[:, FREQUENCY, None, None]))
    return Kernel(np.array(relevance)[:, None], np.array(shear), frequency, variances)


def most_probable(
    features: Features, known: Floats, heights: Floats, noisy: bool, start: Floats | None, factors: Floats | float = 1.0
) -> Floats:
    """The hyperparameters for `heights`, which are an output less its best value, over its spread.

    The variance of each one's noise is in proportion to its `factors`.
    """
    sheared = _sheared(features)
    shear = SHEAR * np.interp(len(known) / (sheared + 1), SHEAR_DESIGNS, (0.01, 1)) / np.sqrt(sheared or 1)
    shear_priors = [(0, shear, -9, 9)] * sheared**2
    priors = np.array(PRIORS + [RELEVANCE_PRIOR] * features.space.dimension + shear_priors, dtype=float)
    if noisy:
        priors[[NOISE, POWER, SHIFT]] = NOISY_PRIORS
    mean, deviation = priors[:, :2].T
    if not heights.any():
        return mean

    def cost(standard: Floats) -> tuple[float, Floats]:
        with np.errstate(all="ignore"):  # a warp overflows on outputs that span hundreds of decades
            value, gradient = negative_log_likelihood(mean + deviation * standard, features, known, heights, factors)
        if not np.isfinite(value + gradient.sum()):
            value, gradient = UNFIT, np.zeros(len(standard))
        return value + float(standard @ standard) / 2, gradient * deviation + standard

    bounds = (priors[:, 2:] - mean[:, None]) / deviation[:, None]
    first = np.zeros(len(mean)) if start is None else np.clip((start - mean) / deviation, *bounds.T)
    iterations = COLD_ITERATIONS if start is None else WARM_ITERATIONS
    options = {"maxiter": iterations, "maxfun": iterations + 5, "ftol": 1e-4, "gtol": 0.05}
    return mean + deviation * minimize(cost, first, jac=True, method="L-BFGS-B", bounds=bounds, options=options).x


def negative_log_likelihood(
    vector: Floats, features: Features, known: Floats, heights: Floats, factors: Floats | float = 1.0
) -> tuple[float, Floats]:
    """With its gradient. The process's mean is integrated out, and its variance takes its likeliest value.

    The kernel is written out here, since the gradient needs each of its parts.
    """
    count, size = known.shape
    values, power = np.exp(vector[:RELEVANCE]), vector[POWER]
    plane, quadratic, squares, bowl = values[VARIANCES]
    relevance, shear = _metric(vector, features)
    x = known * relevance
    x[:, : len(shear)] += known[:, : len(shear)] @ shear * relevance[: len(shear)]
    x2, inner = x * x, x @ x.T
    norms = x2.sum(axis=1)
    r = values[FREQUENCY] * np.sqrt(np.abs(norms[:, None] + norms - 2 * inner))
    decay = np.exp(-r)
    covariance = (1 + r * (1 + r / 3)) * decay + (plane + quadratic * inner) * inner
    covariance += (squares * size * x2 + bowl * norms[:, None]) @ x2.T
    covariance.flat[:: count + 1] += values[NOISE] * factors + JITTER * covariance.trace() / count
    factor, failed = lapack.dpotrf(covariance, lower=1)
    if failed:
        return UNFIT, np.zeros(len(vector))

    whitening = lapack.dtrtri(factor, lower=1)[0]
    ratios = heights / values[SHIFT]
    logs = np.log1p(ratios)
    ones, residuals = whitening.sum(axis=1), whitening @ boxcox1p(ratios, power)
    precision = ones @ ones
    residuals -= ones * (ones @ residuals) / precision
    variance = residuals @ residuals / (count - 1)
    # The warp's Jacobian leaves the best value out: with it, the likelihood grows without end as the shift vanishes.
    log_jacobian = (power - 1) * logs.sum() - (count - 1) * vector[SHIFT]
    value = (
        ((count - 1) * np.log(variance) + np.log(precision)) / 2
        + np.log(packed(factor.diagonal())).sum()
        - log_jacobian
    )

    # The derivatives with respect to each covariance and each warped value, and from those the rest.
    fitted = np.array([ones / np.sqrt(precision), residuals / np.sqrt(variance)]) @ whitening
    by_covariance = (whitening.T @ whitening - fitted.T @ fitted) / 2
    by_value = fitted[1] / np.sqrt(variance)
    gradient = np.empty(RELEVANCE)
    gradient[NOISE] = values[NOISE] * (factors * by_covariance.diagonal()).sum()
    by_covariance.flat[:: count + 1] += JITTER * by_covariance.trace() / count
    radial = by_covariance * (1 + r) * decay
    matern = (radial @ x - radial.sum(axis=1)[:, None] * x) * (2 / 3 * values[FREQUENCY] ** 2)
    parts = values[VARIANCES, None, None] * [
        by_covariance @ x,
        (by_covariance * inner) @ x,
        (by_covariance @ x2) * x * size,
        (by_covariance @ norms)[:, None] * x,
    ]
    gradient[VARIANCES], gradient[FREQUENCY] = (parts * x).sum(axis=(1, 2)), np.vdot(matern, x)
    by_power = (boxcox1p(ratios, power + 1e-5) - boxcox1p(ratios, power - 1e-5)) / 2e-5
    gradient[POWER] = by_value @ by_power - logs.sum()
    gradient[SHIFT] = (by_value * np.exp(power * logs) + 1 - power) @ np.expm1(-logs) + count - 1
    by_x = matern + 2 * parts[0] + 4 * parts[1:].sum(axis=0)
    by_relevance = np.bincount(features.axes, (by_x * x).sum(axis=0))
    by_shear = known[:, : len(shear)].T @ (by_x * relevance)[:, : len(shear)]
    return float(value), np.concatenate([gradient, by_relevance, by_shear.ravel()])


def _sheared(features: Features) -> int:
    return len(features.ordered) if len(features.ordered) <= MOST_SHEARED else 0


def _metric(vector: Floats, features: Features) -> tuple[Floats, Floats]:
    """Each feature's relevance, and the shear of the ordered ones."""
    shear = vector[RELEVANCE + features.space.dimension :].reshape(_sheared(features), _sheared(features))
    return np.exp(vector[RELEVANCE + features.axes]), shear
