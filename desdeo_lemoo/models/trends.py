"""What the order of an output's values says, where the values span too many decades for a model."""

import numpy as np

from desdeo_lemoo.core.arrays import Floats


def pushed_up(start: Floats, points: Floats, values: Floats) -> Floats:
    """`start`, with the variable whose ranks agree best with the values' at the bound toward which they rise."""
    agreement = _centred_ranks(values) @ np.apply_along_axis(_centred_ranks, 0, points)
    axis = np.abs(agreement).argmax()
    return np.where(np.arange(len(start)) == axis, float(agreement[axis] > 0), start)


def _centred_ranks(values: Floats) -> Floats:
    """Ties share their mean rank. Importing scipy.stats for this would add much to every start."""
    ordered = np.sort(values)
    return (ordered.searchsorted(values, "left") + ordered.searchsorted(values, "right") - len(values)) / 2
