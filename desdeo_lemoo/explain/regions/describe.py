"""Say of each variable how freely it moves in a box, and what stops it."""

import numpy as np

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.core.box import Box
from desdeo_lemoo.explain.regions.claims import Claim
from desdeo_lemoo.explain.regions.cut_box import CutBox
from desdeo_lemoo.explain.regions.margins import Margins
from desdeo_lemoo.explain.regions.region import Region, choice_labels
from desdeo_lemoo.explain.regions.rounding import STEPS
from desdeo_lemoo.explain.wording.numbers import rounded

FREE, TIGHT = 0.5, 0.1
"""Shares of a variable's range."""
# The rest are tuned.
SAMPLES = 128
STEP_BEYOND = 0.3
"""Of the box's width: how far beyond a face the models are asked what goes wrong."""
FURTHER = 3
RISK_DECAY = 4
"""A margin counts as a risk that falls by this many e-folds per standard deviation in the box."""
BARRIER = "failures or jumps"


def margin_names(margins: Margins, outputs: tuple[str, ...]) -> list[str]:
    """What each column of the margins stands for, given the names of the objectives and constraints."""
    space = margins.space
    bounds = [f"the bounds of {space.names[j]}" for j in space.derived for _ in range(2 + space.discrete[j])]
    known = [c.text for c in space.constraints if c.text not in space.derived.values()]
    return [*outputs, *[BARRIER] * len(margins.around.barriers.planes), *bounds, *known]


def describe_region(
    claim: Claim, design: Floats, margins: Margins | None, outputs: tuple[str, ...], reason: str
) -> Region:
    box, goodness, space = claim.box, claim.goodness, claim.box.space
    stops = np.full((2, len(design)), "", dtype=object)
    if margins is not None:
        stops[:, space.free] = np.where(space.unordered, "", _stops(box.cube, margins, outputs))
    stops[0, box.lower <= space.lower] = stops[1, box.upper >= space.upper] = "its bound"
    stops[:, [*box.choices, *space.derived]] = ""
    rows = claim.rows[goodness.archive.succeeded(claim.rows)]
    seen = np.vstack([goodness.archive.objectives[rows], goodness.objectives])
    ranges = _with_derived_ranges(box, design)
    return Region(
        ranges.lower, ranges.upper, goodness.tolerance, _status(box, design), tuple(stops[0]), tuple(stops[1]),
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


def _status(box: CutBox, design: Floats) -> tuple[str, ...]:
    space, shares, columns = box.space, free_shares(box), np.arange(len(design))
    ordered = ~np.isin(columns, list(box.choices))
    kinds = {
        "fixed": space.lower == space.upper,
        "derived": np.isin(columns, list(space.derived)),
        "free": (shares >= np.where(ordered, FREE, 1)) & (box.lower < box.upper),
        "at lower limit": ordered & (design == space.lower),
        "at upper limit": ordered & (design == space.upper),
        "tight": (shares < TIGHT) | (box.lower == box.upper),
    }
    return tuple(np.select(list(kinds.values()), list(kinds), "loose").tolist())


def _with_derived_ranges(box: CutBox, design: Floats) -> Box:
    """A derived variable's range is what the others' corners give it, rounded outward."""
    space, lower, upper = box.space, box.lower.copy(), box.upper.copy()
    ends = space.encode(np.array([box.lower, box.upper]))
    for j in space.derived:
        low, high = space.decode(np.where(np.eye(space.dimension, dtype=bool), ends[:, None], ends.mean(axis=0)))[
            ..., j
        ]
        corners = space.decode(np.array([np.where(low < high, *ends), np.where(low < high, *ends[::-1])]))
        values = np.vstack([corners, design, box.sample(SAMPLES, np.random.default_rng(0))])[:, j]
        step = 0 if space.discrete[j] else np.ptp(values) / STEPS
        lower[j], upper[j] = rounded(values.min(), step, -1), rounded(values.max(), step, 1)
    return Box(np.maximum(lower, space.lower), np.minimum(upper, space.upper))


def _stops(box: Box, margins: Margins, outputs: tuple[str, ...]) -> list[list[str]]:
    """For each face, the output that comes nearest to failing because a design steps beyond it, if any."""
    names, around = margin_names(margins, outputs), margins.around
    inside = box.sample(SAMPLES, np.random.default_rng(0))
    before = margins(margins.on_grid(inside))
    spread = before.std(axis=0) + 1e-300

    def risk(values: Floats) -> Floats:
        return np.exp(-np.clip(values / spread, 0, 50) * RISK_DECAY).mean(axis=0)

    risk_inside = risk(before)

    def stop(axis: int, face: float, step: float, threshold: float) -> str:
        beyond = inside.copy()
        beyond[:, axis] = face + step
        added = risk(margins(margins.on_grid(beyond))) - risk_inside
        at_risk = added.max() > 1e-9
        at_threshold = 0 < threshold < 1 and abs(threshold - face) <= abs(step) / (6 if at_risk else 1)
        if at_threshold or (at_risk and names[added.argmax()] == BARRIER):
            jumping = around.barrier_cause(beyond.mean(axis=0), axis)
            return "failed evaluations" if jumping is None else names[jumping]
        return names[added.argmax()] if at_risk else ""

    def nearest_stop(axis: int, face: float, step: float, likely: float, safe: float) -> str:
        return stop(axis, face, step, likely) or stop(axis, face, FURTHER * step, safe)

    steps = np.maximum(STEP_BEYOND * box.width, margins.space.cell / 2) + 1e-6
    safe = around.barriers.thresholds.safe
    sides = ((box.lower, -steps, around.room.lower, safe.lower), (box.upper, steps, around.room.upper, safe.upper))
    return [
        [nearest_stop(axis, *face) if 0 < face[0] < 1 else "" for axis, face in enumerate(zip(*side, strict=True))]
        for side in sides
    ]
