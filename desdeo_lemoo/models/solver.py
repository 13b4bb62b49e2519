"""SciPy's SLSQP, for the small smooth problems on local models."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy.optimize import minimize

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.system.isolation import muted

Differentiable = tuple[Callable[[Floats], Any], Callable[[Floats], Any]]
"""A function and its Jacobian."""


def slsqp(
    cost: Differentiable,
    start: Floats,
    bounds: Sequence[tuple[float | None, float | None]],
    constraints: Sequence[Differentiable],
    tolerance: float,
) -> Floats:
    """The point reached in 25 iterations, or the start if the solver broke down. Constraints hold at >= 0."""
    with muted():  # older SciPy warns when it oversteps a bound by a rounding error
        result = minimize(
            cost[0],
            start,
            jac=cost[1],
            bounds=bounds,
            constraints=[{"type": "ineq", "fun": function, "jac": jacobian} for function, jacobian in constraints],
            method="SLSQP",
            options={"maxiter": 25, "ftol": tolerance},
        )
    return result.x if np.isfinite(result.x).all() else start
