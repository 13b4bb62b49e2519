"""What the first results show of a problem's constraints: which are equalities, and which are no margins at all."""

import numpy as np
import pandas as pd

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.core.errors import InputError

EQUALITY_SAMPLE = 5
EQUALITY_TOLERANCE = 1e-4
"""An equality holds within this share of its typical residual in the first designs."""
ROUNDING = 1e-9
TRUTH_VALUE_SAMPLE = 12
"""A constraint that gives only 0 and 1 on this many real designs is a comparison, turned into a float by stacking."""

_AS_MARGIN = (
    "A constraint must give a number that is >= 0 where it holds and negative elsewhere: "
    "write x[:, 1] - 0.5 in place of x[:, 1] >= 0.5."
)


def equality_tolerances(own: Floats, given: Floats) -> Floats:
    """What to add to each constraint. Two that are each other's negatives form an equality, which needs some room.

    The `given` rows of a user's table may all meet it, so they cannot lower what the run's `own` rows show.
    """
    sample = np.vstack([own, given[:EQUALITY_SAMPLE]])
    if sample.shape[1] < 2 or len(sample) == 0:
        return np.zeros(sample.shape[1])
    from scipy.spatial import KDTree

    mismatch = KDTree(sample.T).query(-sample.T, p=np.inf)[0]
    typical = np.max([np.median(np.abs(rows), axis=0) for rows in (own, given) if len(rows)], axis=0)
    return np.where(mismatch <= ROUNDING * np.abs(sample).max(axis=0), EQUALITY_TOLERANCE * typical, 0.0)


def refuse_truth_values(constraints: object) -> None:
    """False would count as 0, at which a constraint holds."""
    if isinstance(constraints, list | tuple):
        for part in constraints:
            refuse_truth_values(part)
    elif bool in (
        list(constraints.dtypes) if isinstance(constraints, pd.DataFrame) else [np.asarray(constraints).dtype]
    ):
        raise InputError(f"The constraints are True or False. {_AS_MARGIN}")


def refuse_zeros_and_ones(constraints: Floats) -> None:
    binary = np.isin(constraints, (0, 1)).all(axis=0) & (np.ptp(constraints, axis=0) > 0)
    if binary.any():
        raise InputError(f"Constraint {binary.argmax() + 1} gives only 0 and 1, so it can never fail. {_AS_MARGIN}")
