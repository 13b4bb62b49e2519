"""Tell penalties and jumps from slopes, and fence the designs that failed off from those that worked."""

import numpy as np
from scipy.optimize import nnls

from desdeo_lemoo.core.arrays import Floats

MOST_FENCES = 6


def cliff_level(heights: Floats) -> float:
    """The normalised value above which results are penalties; infinite if there seem to be none.

    Many simulations report a huge number instead of failing. It shows as a wide, empty band of values.
    """
    heights = np.sort(heights)
    wide = np.flatnonzero(np.diff(heights) > np.maximum(heights[:-1] - heights[:1], 1))
    wide = wide[(wide >= 2) & (wide < len(heights) - 3)]
    return float(heights[wide[-1] : wide[-1] + 2].mean()) if len(wide) else np.inf


def jump_height(rises: Floats, changes: Floats, distances: Floats, witnesses: int, least: float) -> float:
    """The lowest rise above `least`, from a design to a neighbour, that is far too steep for a slope; else infinite.

    At least `witnesses` lower neighbours say how steep slopes are here. Their objectives' `changes` count too,
    since the fitness itself is flat along a valley's floor.
    """
    order = np.argsort(rises)
    rises, distances = rises[order], distances[order]
    steepest = np.maximum.accumulate(np.maximum(changes[order], np.abs(rises)) / distances)[:-1]
    jumps = rises[1:] > np.maximum(np.maximum(5 * steepest * distances[1:], 2 * rises[:-1]), least)
    return float(rises[witnesses:][jumps[witnesses - 1 :]].min(initial=np.inf))


def fences(worked: Floats, failed: Floats) -> Floats:
    """Rows (normal, offset) with normal @ x + offset >= 0 on the working side. Failures come nearest first.

    Each fence takes as many failures as one plane can: the more it has, the truer its direction.
    """
    planes: list[Floats] = []
    while len(failed) and len(planes) < MOST_FENCES:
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
