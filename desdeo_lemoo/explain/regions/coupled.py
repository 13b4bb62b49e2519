"""Find and test a coupled rule: the region made wider, and cut by linear conditions."""

import numpy as np

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.core.box import Box
from desdeo_lemoo.evaluation.evaluator import Evaluating
from desdeo_lemoo.explain.regions.binomial import BinomialTest
from desdeo_lemoo.explain.regions.box_finder import BoxFinder
from desdeo_lemoo.explain.regions.claims import Claim, Examiner
from desdeo_lemoo.explain.regions.coupling import CouplingShaper
from desdeo_lemoo.explain.regions.cut_box import CutBox
from desdeo_lemoo.explain.regions.describe import margin_names

# All tuned.
TRIAL_ROUNDS = (4, 3)
"""The rounds of growth before each batch of trials."""
TRIAL_POOR_SHARE = 0.05
LEAST_START = 0.15
LEAST_GAIN = 1.5
"""A rule must hold this many times the region's volume to be worth its conditions."""
LEVEL = 0.6
"""The share of the allowance that its test may risk."""
CHANCE = 0.7
LEAST_POOR_SHARE = 0.005


def coupled_claim(
    finder: BoxFinder, region: CutBox, examiner: Examiner, outputs: tuple[str, ...], trials: int, samples: int
) -> Evaluating[Claim | None]:
    """None if the models find no rule that is much larger than the region."""
    archive, goodness = finder.archive, finder.goodness
    # Where constraints meet, a box has next to no width in some variables, and those have most to gain.
    least = np.where(finder.space.cell == 0, LEAST_START * np.median(region.cube.width), 0)
    more = np.maximum(least - region.cube.width, 0) / 2
    shaper = CouplingShaper(
        Box(region.cube.lower - more, region.cube.upper + more).clipped(), archive.designs[finder.row], finder.rng
    )
    error: Floats | None = None

    def shaped(rounds: int, poor_share: float) -> CutBox | None:
        margins = finder.margins_over(shaper.box, error, finder.margins.around.jumps)
        shaper.shape(margins, margins.around.room if rounds else margins.around.explored(), rounds, poor_share)
        box = shaper.cut_box(margin_names(margins, outputs))
        return box if box.cuts and box.log_volume > region.log_volume + np.log(LEAST_GAIN) else None

    for rounds in TRIAL_ROUNDS:
        if examiner.should_stop() or (box := shaped(rounds, TRIAL_POOR_SHARE)) is None:
            return None
        rows = yield from examiner.evaluator.start(box.sample(trials // len(TRIAL_ROUNDS), finder.rng))
        if archive.succeeded(rows).any():
            error = shaper.margins.around.error_on(rows[archive.succeeded(rows)])
    test = BinomialTest.planned(samples, LEVEL * examiner.allowance.left, ends_early=False)
    if test is None or (box := shaped(0, max(test.poor_share_that_passes(CHANCE), LEAST_POOR_SHARE))) is None:
        return None
    return (yield from examiner.examine(box, goodness, test))
