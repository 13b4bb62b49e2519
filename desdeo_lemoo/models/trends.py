"""What the order of an output's values says, where the values span too many decades for a model."""

import numpy as np
from scipy.stats import rankdata

from desdeo_lemoo.core.arrays import Floats


def pushed_up(start: Floats, points: Floats, values: Floats) -> Floats:
    """`start`, with the variable whose ranks agree best with the values' at the bound toward which they rise."""
    middle = (len(values) + 1) / 2
    agreement = (rankdata(values) - middle) @ (rankdata(points, axis=0) - middle)
    axis = np.abs(agreement).argmax()
    return np.where(np.arange(len(start)) == axis, float(agreement[axis] > 0), start)
