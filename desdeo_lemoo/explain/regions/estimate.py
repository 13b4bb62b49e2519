"""A claim from the models alone, for a box that cannot be tested. It counts their error against it."""

import numpy as np

from desdeo_lemoo.core.arrays import NO_ROWS
from desdeo_lemoo.core.box import Box
from desdeo_lemoo.evaluation.evaluator import Evaluating, Evaluator
from desdeo_lemoo.explain.regions.binomial import LEAST_PRECISION
from desdeo_lemoo.explain.regions.box_finder import POOR_SHARE, BoxFinder
from desdeo_lemoo.explain.regions.claims import Claim
from desdeo_lemoo.explain.regions.cut_box import CutBox

# All tuned, so that at least 95% of such claims held on the problems of the region study and on others like them.
SAMPLES = 400
ERRORS = 4
"""A design counts as good only if it stays so when the models are wrong by this many times their usual error."""
MOST_ERROR = 0.4
"""In tolerances. Worse models are a sign of steps or ripples, whose effect does not fade toward the solution."""
MOST_CLAIMED = 0.8
PER_POOR_DESIGN = 0.05
CHECKS = 5
SIZES = (1.0, 0.7, 0.5, 0.3, 0.15, 0.05, 0.01)


def estimated_claim(finder: BoxFinder, evaluator: Evaluator | None = None) -> Evaluating[Claim]:
    """For the widest box, down to a small part of the models' own, that they can vouch for; else for all of it.

    What is left of an evaluator's budget is too little for a test, but may still refute a box.
    """
    whole = finder.shape(POOR_SHARE, growth=0.0, careful=True)
    cube, point, half = whole.cube, finder.margins.solution, finder.space.cell / 2
    for size in SIZES:
        lower, upper = point - size * (point - cube.lower), point + size * (cube.upper - point)
        box = finder.rounded(Box(np.minimum(lower, point - half), np.maximum(upper, point + half)))
        if size < 1:
            finder.box = box.cube
            finder.fit()
        around, can_check = finder.margins.around, evaluator is not None and evaluator.remaining >= CHECKS
        is_smooth = (around.error[: len(around.tolerance)] <= MOST_ERROR * around.tolerance).all()
        is_trusted = can_check or (is_smooth and not finder.archive.noisy)
        if is_trusted and (precision := _precision(box, finder)) >= LEAST_PRECISION:
            checks = NO_ROWS
            if evaluator is not None:
                checks = yield from evaluator.evaluate_designs(box.sample(CHECKS, finder.rng))
            if finder.goodness(checks).all():
                return Claim(box, finder.goodness, precision, "models")
    finder.box = cube
    return Claim(whole, finder.goodness, 0.0, "models")


def _precision(box: CutBox, finder: BoxFinder) -> float:
    """In steps of 5%. Evaluated designs in the box can only lower it."""
    margins, archive, space = finder.margins, finder.archive, finder.space
    around, points = margins.around, space.encode(box.sample(SAMPLES, finder.rng))
    known = around.in_widths(archive.points[around.fitted])
    if len(points) == 0 or len(known) <= space.dimension + 2:
        return 0.0
    # The error is none at the solution, usual among the designs fitted, and grows fast where those say nothing.
    variances, directions = np.linalg.eigh(known.T @ known / len(known))
    along = around.in_widths(points) @ directions
    remoteness = np.sqrt((along**2 / np.maximum(variances, 1e-12)).mean(axis=1, keepdims=True))
    values = margins(points)
    values[:, : margins.modelled] -= ERRORS * around.error * np.maximum(remoteness, remoteness**2)
    share = ((values >= 0).all(axis=1) & (remoteness[:, 0] < 3)).mean()
    share *= 1 - around.barriers.scattered(archive.points)
    # The archive crowds around the solution, so its good designs say little, while each poor one is a warning.
    share -= PER_POOR_DESIGN * (~finder.goodness(archive.rows[box.contains(archive.designs)])).sum()
    return float(np.floor(20 * MOST_CLAIMED * np.clip(share / (1 - 2 * POOR_SHARE), 0, 1)) / 20)
