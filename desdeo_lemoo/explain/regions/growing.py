"""Grow a box of few designs one value at a time, evaluating every design that joins it."""

from dataclasses import replace

import numpy as np

from desdeo_lemoo.evaluation.evaluator import Evaluating
from desdeo_lemoo.explain.regions.binomial import GOOD_SHARE
from desdeo_lemoo.explain.regions.claims import Claim, Examiner
from desdeo_lemoo.explain.regions.cut_box import CutBox

MOST_STEPS = 200


def grown(claim: Claim, examiner: Examiner) -> Evaluating[Claim]:
    """The claim for the largest box found whose share of good designs is exactly known, and 95% or more."""
    refused: set[tuple[int, float]] = set()
    for _ in range(MOST_STEPS):
        options = [(examiner.cost_of_all(box), key, box) for key, box in _wider(claim.box) if key not in refused]
        cost, key, box = min(options, key=lambda option: option[:2], default=(np.inf, (0, 0.0), claim.box))
        if cost > examiner.evaluator.remaining or examiner.should_stop():
            break
        wider = yield from examiner.check_all(box, claim.goodness, least=GOOD_SHARE)
        if wider.certified:
            claim = wider
        else:
            refused.add(key)
    return replace(claim, box=claim.box.tightened())


def _wider(box: CutBox) -> list[tuple[tuple[int, float], CutBox]]:
    """Each box with one more value of one variable, keyed by that variable's column and the value."""
    space, found = box.space, []
    for axis, j in enumerate(space.free.tolist()):
        if j in box.choices:
            values = np.setdiff1d(np.arange(space.upper[j] + 1), box.choices[j])
        else:
            if space.table is not None:
                column = space.table[:, j]
            else:
                steps = np.array([box.cube.lower - space.cell / 2, box.cube.upper + space.cell / 2])
                column = space.decode(steps)[:, j] if space.cell[axis] else np.empty(0)
            values = np.append(np.sort(column[column < box.lower[j]])[-1:], np.sort(column[column > box.upper[j]])[:1])
        for value in values.tolist():
            lower, upper = box.lower.copy(), box.upper.copy()
            lower[j], upper[j] = min(lower[j], value), max(upper[j], value)
            choices = box.choices | ({j: tuple(sorted((*box.choices[j], value)))} if j in box.choices else {})
            found.append(((j, value), CutBox(space, lower, upper, choices)))
    return found
