"""Planes that separate the designs that failed from those that worked."""

import numpy as np
from scipy.optimize import nnls

from desdeo_lemoo.core.arrays import Floats

MOST_PLANES = 6  # tuned


def separating_planes(worked: Floats, failed: Floats) -> Floats:
    """Rows (normal, offset) with normal @ x + offset >= 0 on the working side. Failures come nearest first.

    Each plane takes as many failures as it can: the more it has, the truer its direction.
    """
    planes: list[Floats] = []
    while len(failed) and len(planes) < MOST_PLANES:
        group, plane = failed[:1], widest_gap(worked, failed[:1])
        if plane is None:  # among designs that worked, so no plane explains it
            failed = failed[1:]
            continue
        for point in failed[1:]:
            if point @ plane[:-1] + plane[-1] > -1:
                wider = widest_gap(worked, np.vstack([group, point]))
                if wider is None:
                    continue
                plane = wider
            group = np.vstack([group, point])
        planes.append(plane)
        failed = failed[failed @ plane[:-1] + plane[-1] > -0.999]
    return np.array(planes).reshape(len(planes), worked.shape[1] + 1)


def widest_gap(worked: Floats, failed: Floats) -> Floats | None:
    """The hard-margin separator, from the nearest points of the two convex hulls."""
    sides = np.repeat(np.eye(2), [len(worked), len(failed)], axis=1)
    signed = np.vstack([worked, -failed]).T
    try:
        weights, _ = nnls(np.vstack([signed, 1e3 * sides]), np.append(np.zeros(len(signed)), [1e3, 1e3]))
    except (RuntimeError, np.linalg.LinAlgError):  # the solver gave up on a degenerate set
        return None
    normal = signed @ weights
    low, high = (failed @ normal).max(), (worked @ normal).min()
    if high - low <= 1e-3 * np.linalg.norm(normal) + 1e-12:
        return None
    return np.append(normal, -(low + high) / 2) * 2 / (high - low)
