"""Find and test a coupled rule: the region made wider, with its poor designs cut off by a few linear conditions.

Each round draws random designs from a little beyond the present set, labels them by the models, and fits the set to
them. At the end the coefficients are rounded, and poor designs are peeled off until few are left.
"""

from dataclasses import dataclass, replace

import numpy as np

from desdeo_lemoo.core.arrays import Floats, Mask
from desdeo_lemoo.core.box import Box
from desdeo_lemoo.evaluation.evaluator import Evaluating
from desdeo_lemoo.explain.regions.binomial import BinomialTest
from desdeo_lemoo.explain.regions.box_finder import BoxFinder
from desdeo_lemoo.explain.regions.claims import Claim, Examiner
from desdeo_lemoo.explain.regions.cut_box import CutBox, LinearCondition, Term
from desdeo_lemoo.explain.regions.margins import Margins
from desdeo_lemoo.explain.regions.rounding import STEPS, with_round_ends
from desdeo_lemoo.explain.regions.shaping import ROUNDING, peeled
from desdeo_lemoo.explain.regions.soft_polytope import SOFTNESS, Polytope, improved
from desdeo_lemoo.explain.wording.numbers import rounded

MOST_CUTS = 3
MOST_TERMS = 5
COEFFICIENT_DIGITS = 2
# The rest are tuned.
DRAWS, LABELLED = 16_000, 2500
"""Per round. Only those that the cuts nearly keep are labelled."""
GROWTH = 5.0
"""How many times the set's volume is looked at."""
LOOSENING = 2.0
LEAST_FILL = 0.03
"""The box stops growing when the cuts leave less of it than this."""
PRICE = 7.0
"""What a poor design costs, in good ones."""
FINAL_PRICE = 0.08
"""Over the share of poor designs that is wanted: the price in the last fit."""
LEAST_TERM = 0.12
"""A term that changes the sum by less than this share of the largest is left out."""
LEAST_USE = 0.03
"""A cut is kept if it alone removes this many designs for each that is inside."""
SEEDS = 4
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
    finder: BoxFinder, region: CutBox, examiner: Examiner, trials: int, samples: int
) -> Evaluating[Claim | None]:
    """None if the models find no rule that is much larger than the region."""
    archive, goodness = finder.archive, finder.goodness
    # Where constraints meet, a box has next to no width in some variables, and those have most to gain.
    least = np.where(finder.space.cell == 0, LEAST_START * np.median(region.cube.width), 0)
    more = np.maximum(least - region.cube.width, 0) / 2
    start = Box(region.cube.lower - more, region.cube.upper + more).clipped()
    shaper = CouplingShaper(start, archive.designs[finder.row], finder.rng)
    error: Floats | None = None

    def shaped(rounds: int, poor_share: float) -> CutBox | None:
        margins = finder.margins_over(shaper.box, error, finder.margins.around.jumps)
        shaper.shape(margins, margins.around.room if rounds else margins.around.explored(), rounds, poor_share)
        box = shaper.cut_box()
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


@dataclass(frozen=True, eq=False)
class _Cut:
    """`normal @ x <= offset`, in a sample's values. `column` is the margin that it protects."""

    normal: Floats
    offset: float
    column: int


class CouplingShaper:
    """It keeps its box and its cuts from one `shape` to the next, while the models improve."""

    def __init__(self, box: Box, design: Floats, rng: np.random.Generator) -> None:
        self.box, self.design, self.rng = box, design, rng
        self.cuts: list[_Cut] = []
        self._fill = 1.0

    def shape(self, margins: Margins, room: Box, rounds: int, poor_share: float) -> None:
        """Grow for some rounds within `room`, then tighten until the models expect no more than `poor_share`."""
        self.margins, self.space, self.room = margins, margins.space, room
        for _ in range(rounds):
            self._label(GROWTH)
            self._add_cuts()
            self._improve(PRICE)
            self.cuts = [replace(cut, normal=self._largest_terms(cut.normal)) for cut in self.cuts]
            self.cuts = [cut for cut in self.cuts if _couples(cut.normal)]
        if not rounds:
            self._label(GROWTH**0.5)
            self._improve(max(PRICE, FINAL_PRICE / poor_share))
        moves = self.box.width > 1.5 * self.space.cell
        self.cuts = [replace(cut, normal=cut.normal * moves) for cut in self.cuts]
        self.cuts = [_with_round_ratios(cut, self._spread) for cut in self.cuts if _couples(cut.normal)]
        self._drop_cuts(LEAST_USE / 3)
        self._label(1.0)  # the set has been fitted to the last designs, which so flatter it
        self._peel(poor_share)

    def cut_box(self) -> CutBox:
        """As it is printed and tested."""
        box = with_round_ends(self.space, self.box, self.design, self.margins.choices)
        return replace(box, cuts=tuple(map(self._condition, self.cuts)))

    def _condition(self, cut: _Cut) -> LinearCondition:
        space, protects = self.space, self.margins.names[cut.column]
        axes = sorted(np.flatnonzero(cut.normal), key=lambda axis: abs(cut.normal[axis]) != 1)
        terms = tuple(
            Term(space.names[j], float(cut.normal[axis]), space.variables[j].log)
            for axis, j in zip(axes, space.free[axes], strict=True)
        )
        own = float(LinearCondition(terms, 0, "").sums(self.design, space.names))
        step = np.abs(cut.normal[axes] * self._spread[axes]).max() / STEPS * 3
        limit = rounded(own + cut.offset, step, -1)
        return LinearCondition(terms, limit if limit >= own else rounded(own, step / 10, 1), protects)

    def _values(self, points: Floats) -> Floats:
        """What a condition adds up: the user's values or their logarithms, less the design's.

        Choices have none, and nor have variables that may be unused.
        """
        space = self.space
        values = np.vstack([self.design, space.decode(points)])[:, space.free]
        logs = np.array([space.variables[j].log for j in space.free])
        values[:, logs] = np.log10(values[:, logs])
        has_none = space.unordered | np.isin(space.free, list(space.conditions.by_column))
        return np.where(has_none, 0, values[1:] - values[0])

    def _label(self, growth: float) -> None:
        """Draw from the set, made `growth` times as large about its middle."""
        space, point, half = self.space, self.margins.solution, self.space.cell / 2
        factor = growth ** (1 / len(point))
        more = np.where(space.unordered, 0, np.maximum((factor - 1) / 2 * self.box.width, space.cell))
        more = more if self._fill > LEAST_FILL else 0 * more
        outer = Box(self.box.lower - more, self.box.upper + more).intersection(self.room).clipped()
        self._outer = Box(np.minimum(outer.lower, point - half), np.maximum(outer.upper, point + half))
        self.box = self.box.intersection(self._outer)
        shares = self.rng.random((min(int(LABELLED / self._fill), DRAWS), len(point)))
        places = self._outer.lower + shares * self._outer.width
        points = self.margins.on_grid(places, shares)
        values = self._values(points)
        sums = values @ np.reshape([cut.normal for cut in self.cuts], (-1, len(point))).T
        offsets = np.array([cut.offset for cut in self.cuts])
        kept = (sums <= offsets).all(axis=1)
        depth = offsets - sums[kept].mean(axis=0) if kept.any() else sums.std(axis=0)
        near = np.flatnonzero((sums <= offsets + LOOSENING * (factor - 1) * depth).all(axis=1))
        near = (near if len(near) > len(point) + 1 else np.arange(len(points)))[:LABELLED]
        self._places, self._points, self._x = places[near], points[near], values[near]
        self._fill = max(kept.mean(), 1 / DRAWS)
        self._spread = np.where(np.ptp(self._x, axis=0) > 0, self._x.std(axis=0), np.inf)
        margins = self.margins(self._points)
        self._margins = margins / (margins.std(axis=0) + ROUNDING * self.margins.sizes + 1e-300)
        self._good = (margins >= -ROUNDING * self.margins.sizes).all(axis=1)

    def _inside(self, but: int | None = None, box: Box | None = None) -> Mask:
        inside = (box or self.box).contains(self._points)
        for i, cut in enumerate(self.cuts):
            if i != but:
                inside &= self._x @ cut.normal <= cut.offset
        return inside

    def _add_cuts(self) -> None:
        """Try a plane for each margin that fails, fitted all round, and on the side of a few poor designs."""
        self._drop_cuts(LEAST_USE)
        x, blamed = self._x / self._spread, self._margins.argmin(axis=1)
        while len(self.cuts) < MOST_CUTS:
            left = self._inside(box=self._outer)
            if len(poor := np.flatnonzero(left & ~self._good)) == 0:
                return
            centred = x - x[left].mean(axis=0)
            options = [(column, left) for column in np.argsort(-np.bincount(blamed[poor]))[:SEEDS]]
            options += [(blamed[seed], left & (centred @ centred[seed] > 0)) for seed in self.rng.choice(poor, SEEDS)]
            found, scores = [], np.where(self._good, 1.0, -1.0)[left]
            for column, rows in options:
                terms = np.column_stack([x[rows], np.ones(rows.sum())])
                normal = -np.linalg.lstsq(terms, self._margins[rows, column], rcond=1e-9)[0][:-1] / self._spread
                normal = self._largest_terms(normal)
                score, offset = _best_place(self._x[left] @ normal, scores)
                found.append((score if _couples(normal) else -np.inf, _Cut(normal, offset, int(column))))
            score, cut = max(found, key=lambda option: option[0])
            if score <= scores.sum():
                return
            self.cuts.append(cut)

    def _improve(self, price: float) -> None:
        space, point, outer = self.space, self.margins.solution, self._outer
        unit = np.where(space.unordered | (outer.width == 0), np.inf, self._places.std(axis=0) + 1e-300)
        spread = np.where(np.isfinite(self._spread), self._spread, 0)
        extents = np.array([point - self.box.lower, self.box.upper - point]) / unit
        # No design lies beyond the edge of the sample, so a soft face there would only lose good ones.
        at_edge = np.array([self.box.lower <= outer.lower, self.box.upper >= outer.upper]) | np.isinf(unit)
        normals = np.reshape([cut.normal * spread for cut in self.cuts], (-1, len(point)))
        start = Polytope(extents + at_edge * 4 * SOFTNESS, normals, np.array([cut.offset for cut in self.cuts]))
        found = improved(start, (self._places - point) / unit, self._x / self._spread, ~self._good, price)
        ends = point + np.array([[-1], [1]]) * found.extents * np.where(np.isinf(unit), 0, unit)
        whole = space.cell > 0
        ends[:, whole] = np.round(ends[:, whole] / space.cell[whole]) * space.cell[whole]
        lower, upper = np.minimum(ends[0], point - space.cell / 2), np.maximum(ends[1], point + space.cell / 2)
        self.box = Box(np.where(space.unordered, 0, lower), np.where(space.unordered, 1, upper)).intersection(outer)
        self.cuts = [
            _Cut(normal / self._spread, offset, cut.column)
            for cut, normal, offset in zip(self.cuts, found.normals, found.offsets, strict=True)
        ]

    def _largest_terms(self, normal: Floats) -> Floats:
        effects = np.abs(normal) * np.where(np.isfinite(self._spread), self._spread, 0)
        least = max(np.sort(effects)[-MOST_TERMS:][0], LEAST_TERM * effects.max())
        return np.where(effects >= least, normal, 0)

    def _drop_cuts(self, least_use: float) -> None:
        """Each cut that stays is named for the margin that fails most among the designs that it alone removes."""
        for i in reversed(range(len(self.cuts))):
            removed = self._inside(i) & ~self._inside() & ~self._good
            if removed.sum() <= least_use * self._inside().sum():
                del self.cuts[i]
            else:
                self.cuts[i] = replace(self.cuts[i], column=int((self._margins[removed] < 0).sum(axis=0).argmax()))

    def _peel(self, poor_share: float) -> None:
        point, half, inside = self.margins.solution, self.space.cell / 2, self._inside()
        steps = np.where(self.space.unordered, 0, self._points - point)[inside]
        reaches = np.column_stack([-steps, steps, *(self._x[inside] @ cut.normal for cut in self.cuts)])
        places = peeled(reaches, ~self._good[inside], poor_share)
        below, above, offsets = np.split(places, [len(point), 2 * len(point)])
        self.box = self.box.intersection(Box(point - below - half, point + above + half))
        self.cuts = [replace(cut, offset=min(cut.offset, end)) for cut, end in zip(self.cuts, offsets, strict=True)]


def _couples(normal: Floats) -> bool:
    """A face of the box can state a condition on one variable."""
    return np.count_nonzero(normal) > 1


def _best_place(reach: Floats, scores: Floats) -> tuple[float, float]:
    """The best total score of the designs up to a place, and that place. The solution, at 0, stays inside."""
    order = np.argsort(reach)
    reach, totals = np.append(np.maximum(reach[order], 0), np.inf), np.cumsum(scores[order])
    places = np.flatnonzero(reach[1:] > reach[:-1])
    if len(places) == 0:
        return 0.0, 0.0
    best = places[totals[places].argmax()]
    return float(totals[best]), float(reach[best])


def _with_round_ratios(cut: _Cut, spread: Floats) -> _Cut:
    """The term that changes the sum most gets a coefficient of 1 or -1."""
    unit = abs(cut.normal[(np.abs(cut.normal) * np.where(np.isfinite(spread), spread, 0)).argmax()])
    ratios = np.array([float(f"{ratio:.{COEFFICIENT_DIGITS}g}") for ratio in cut.normal / unit])
    return _Cut(ratios, cut.offset / unit, cut.column)
