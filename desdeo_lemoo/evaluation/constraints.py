"""What the first results show of a problem's constraints: which are equalities, and which are no margins at all."""

import numpy as np
import pandas as pd

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.core.errors import InputError
from desdeo_lemoo.core.formulas import EQUALITY_TOLERANCE

EQUALITY_SAMPLE = 5
TYPICAL = 0.25
"""The quantile of the first residuals that gives an equality's scale. A low one, as they may span decades."""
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

    mismatch = np.abs(sample + sample[:, KDTree(sample.T).query(-sample.T, p=np.inf)[1]])
    typical = np.max([np.quantile(np.abs(rows), TYPICAL, axis=0) for rows in (own, given) if len(rows)], axis=0)
    is_paired = (mismatch <= ROUNDING * np.maximum(np.abs(sample), typical)).all(axis=0)
    return np.where(is_paired, EQUALITY_TOLERANCE * typical, 0.0)


def refuse_truth_values(constraints: object) -> None:
    """False would count as 0, at which a constraint holds."""
    if isinstance(constraints, list | tuple):
        for part in constraints:
            refuse_truth_values(part)
    elif bool in (
        list(constraints.dtypes) if isinstance(constraints, pd.DataFrame) else [np.asarray(constraints).dtype]
    ):
        raise InputError(f"The constraints are True or False. {_AS_MARGIN}")


def flips_a_constant(earlier: Floats, constraints: Floats) -> bool:
    """Whether a constraint that has always given 0 now gives 1, or the reverse. Failed rows are NaN."""
    columns = np.flatnonzero((constraints == 0) | (constraints == 1))
    return any(not (np.abs(earlier[:, i] - (1 - constraints[i])) > 0).any() for i in columns)


def refuse_zeros_and_ones(constraints: Floats, switches: Floats) -> None:
    """`switches` are the designs' variables that have two values or one. A margin that follows from them is let be."""
    binary = np.isin(constraints, (0, 1)).all(axis=0) & (np.ptp(constraints, axis=0) > 0)
    for i in np.flatnonzero(binary):
        binary[i] = len({*map(tuple, np.column_stack([switches, constraints[:, i]]))}) > len({*map(tuple, switches)})
    if binary.any():
        raise InputError(
            f"Constraint {binary.argmax() + 1} gives only 0 and 1, so it can never fail. {_AS_MARGIN} "
            "If it is a count that can also be negative, add 0.5 to it."
        )
