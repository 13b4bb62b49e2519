"""Say of each variable how freely it moves in a box, and what stops it."""

import numpy as np

from desdeo_lemoo.core.arrays import Floats, Mask
from desdeo_lemoo.core.box import Box
from desdeo_lemoo.explain.regions.claims import Claim
from desdeo_lemoo.explain.regions.cut_box import CutBox
from desdeo_lemoo.explain.regions.margins import Margins
from desdeo_lemoo.explain.regions.region import Region, choice_labels
from desdeo_lemoo.explain.regions.rounding import STEPS
from desdeo_lemoo.explain.regions.sides import stops
from desdeo_lemoo.explain.wording.numbers import rounded

FREE, TIGHT = 0.5, 0.1
"""Shares of a variable's range."""
SAMPLES = 128


def describe_region(claim: Claim, design: Floats, margins: Margins | None, reason: str) -> Region:
    box, goodness, space = claim.box, claim.goodness, claim.box.space
    causes = np.full((2, len(design)), "", dtype=object)
    open_ended = np.zeros(len(design), dtype=bool)
    if margins is not None:
        causes[:, space.free] = stops(box.cube, margins)
        has_room = np.array([box.cube.lower, 1 - box.cube.upper]) > TIGHT
        open_ended[space.free] = (has_room & (causes[:, space.free] == "")).any(axis=0)
    causes[0, box.lower <= space.least] = causes[1, box.upper >= space.upper] = "its bound"
    causes[:, [*box.choices, *space.derived, *np.flatnonzero(box.usage == 0)]] = ""
    status = _status(box, design, open_ended)
    rows = claim.rows[goodness.archive.succeeded(claim.rows)]
    seen = np.vstack([goodness.archive.objectives[rows], goodness.objectives])
    ranges = _with_derived_ranges(box, design)
    return Region(
        ranges.lower, ranges.upper, goodness.tolerance, status, tuple(causes[0]), tuple(causes[1]),
        seen.min(axis=0), seen.max(axis=0), space, choice_labels(box), claim.certified, reason, claim.samples,
        claim.good / claim.samples if claim.samples else None, claim.precision if claim.tested else None,
    )  # fmt: skip


def free_shares(box: CutBox) -> Floats:
    """The share of its range, or of its values, over which each variable moves. It is 1 for one without an axis."""
    space = box.space
    shares = np.ones(len(space.names))
    shares[space.free] = box.cube.width
    for j, values in box.choices.items():
        shares[j] = len(values) / (space.upper[j] + 1)
    return shares


def _status(box: CutBox, design: Floats, open_ended: Mask) -> tuple[str, ...]:
    space, shares, columns = box.space, free_shares(box), np.arange(len(design))
    ordered = ~np.isin(columns, list(box.choices))
    narrow = (shares < TIGHT) | (box.lower == box.upper)
    kinds = {
        "unused": box.usage == 0,
        "off": (box.upper == space.lower) & (space.least > space.lower),
        "fixed": space.lower == space.upper,
        "derived": np.isin(columns, list(space.derived)),
        "free": (shares >= np.where(ordered, FREE, 1)) & (box.lower < box.upper),
        "at lower limit": ordered & (design <= space.least),
        "at upper limit": ordered & (design == space.upper),
        "unexplored": narrow & ordered & open_ended,
        "tight": narrow,
    }
    return tuple(np.select(list(kinds.values()), list(kinds), "loose").tolist())


def _with_derived_ranges(box: CutBox, design: Floats) -> Box:
    """A derived variable's range is what the others' corners give it, rounded outward."""
    space, lower, upper = box.space, box.lower.copy(), box.upper.copy()
    ends = space.encode(np.array([box.lower, box.upper]))
    for j in space.derived:
        at_ends = np.where(np.eye(space.dimension, dtype=bool), ends[:, None], ends.mean(axis=0))
        low, high = space.decode(at_ends)[..., j]
        corners = space.decode(np.array([np.where(low < high, *ends), np.where(low < high, *ends[::-1])]))
        values = np.vstack([corners, design, box.sample(SAMPLES, np.random.default_rng(0))])[:, j]
        step = 0 if space.discrete[j] else np.ptp(values) / STEPS
        lower[j], upper[j] = rounded(values.min(), step, -1), rounded(values.max(), step, 1)
    return Box(np.maximum(lower, space.lower), np.minimum(upper, space.upper))
