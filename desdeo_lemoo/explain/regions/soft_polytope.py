"""Fit a box with linear cuts to labelled points: as large as can be, with few poor points inside.

Its faces are softened with the logistic function, so that all of them can move and turn at once, by gradient.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

from desdeo_lemoo.core.arrays import Floats, Mask

# All tuned. Lengths are in standard deviations of the points.
SOFTNESS = 0.05
EMPTY_BOX_COST = 0.07
"""Per e-fold of the box's volume, so that it does not reach where the cuts leave nothing."""
TERM_COST = 0.02
ITERATIONS = 20
MOST_MOVE, MOST_TURN = 1.0, 0.3
"""Without these, a first long step can shrink the polytope onto a few lucky points."""


@dataclass(frozen=True, eq=False)
class Polytope:
    """`-extents[0] <= x <= extents[1]` and `normals @ x <= offsets`. The origin is always inside."""

    extents: Floats
    normals: Floats
    offsets: Floats


def improved(start: Polytope, places: Floats, values: Floats, poor: Mask, price: float) -> Polytope:
    """Maximise the logarithm of the volume, less `price` times the share of poor points.

    The faces bound each point's `places`, and the cuts its `values`. A normal gets no new terms.
    """
    size, count, terms = places.shape[1], len(start.offsets), start.normals != 0
    sides = np.ascontiguousarray(np.hstack([-places, places]).T, np.float32)
    columns, costs = np.ascontiguousarray(values.T, np.float32), poor.astype(np.float32)

    def unpacked(v: Floats) -> tuple[Floats, Floats, Floats]:
        return v[: 2 * size], v[2 * size + count :].reshape(count, size) * terms, v[2 * size : 2 * size + count]

    def cost(v: Floats) -> tuple[float, Floats]:
        extents, normals, offsets = unpacked(v)
        lengths = np.linalg.norm(normals, axis=1) + 1e-12
        units, reach = (normals / lengths[:, None]).astype(np.float32), np.append(extents, offsets).astype(np.float32)
        along = units @ columns
        inside = 1 / (1 + np.exp(np.clip((np.vstack([sides, along]) - reach[:, None]) / SOFTNESS, -15, 15)))
        weights = inside.prod(axis=0) + 1e-20
        total = weights.sum()
        share = weights @ costs / total
        pulls = (1 - inside) * (weights * (price * (costs - share) - 1) / (total * SOFTNESS))
        turns = -pulls[2 * size :] @ values + TERM_COST * np.sign(units)
        turns = (turns - units * (turns * units).sum(axis=1, keepdims=True)) * terms / lengths[:, None]
        widths = extents[:size] + extents[size:] + SOFTNESS
        slopes = pulls.sum(axis=1) + np.append(np.tile(EMPTY_BOX_COST / widths, 2), np.zeros(count))
        extra = EMPTY_BOX_COST * np.log(widths).sum() + TERM_COST * np.abs(units).sum()
        return float(price * share - np.log(total) + extra), np.append(slopes, turns)

    lengths = np.linalg.norm(start.normals, axis=1) + 1e-300
    first = np.concatenate([start.extents.ravel(), start.offsets / lengths, (start.normals / lengths[:, None]).ravel()])
    bounds = [(max(value - MOST_MOVE, 0), value + MOST_MOVE) for value in first[: 2 * size + count]]
    bounds += [(value - MOST_TURN, value + MOST_TURN) for value in first[2 * size + count :]]
    found = minimize(cost, first, jac=True, method="L-BFGS-B", bounds=bounds, options={"maxfun": ITERATIONS})
    extents, normals, offsets = unpacked(found.x)
    units = normals / (np.linalg.norm(normals, axis=1, keepdims=True) + 1e-12)
    return Polytope(extents.reshape(2, size), units, offsets)
