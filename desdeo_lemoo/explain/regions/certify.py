"""Shape a region on local models, then test it on fresh evaluations of the true problem."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import bdtr, betaincinv

from desdeo_lemoo.core.arrays import NO_ROWS, Floats, Rows
from desdeo_lemoo.core.box import Box
from desdeo_lemoo.evaluation.evaluator import Evaluating, Evaluator
from desdeo_lemoo.explain.regions.margins import Margins
from desdeo_lemoo.explain.regions.region import CONFIDENCE, GOOD_SHARE, Region, is_good
from desdeo_lemoo.explain.regions.shaping import Shaper
from desdeo_lemoo.models.landscape import Landscape
from desdeo_lemoo.models.neighbourhood import Neighbourhood
from desdeo_lemoo.preferences.goal import Goal

MOST_TESTS = 4


def fewest_samples(allowance: float) -> int:
    """With no poor design among them, this many certify a box; 59 at an allowance of 0.05."""
    return int(np.ceil(np.log(allowance) / np.log(GOOD_SHARE)))


def budget_for_region(budget: int, dimension: int) -> int:
    """What to keep from the search. A small budget goes to the search first."""
    share = min(max(int(0.35 * budget), 100), 450 + 10 * dimension, budget - 60 - 5 * dimension)
    return share if share >= 80 else 0


@dataclass(frozen=True)
class SampleTest:
    """An exact binomial test, fixed before its first sample is drawn."""

    samples: int
    allowance: float

    @classmethod
    def planned(cls, budget: int, allowance: float, last: bool) -> "SampleTest":
        """Take 60% of what is left of both, or all of it if the rest could not pay for a retry.

        The allowances of all tests add up to at most 5%, and so does the chance of any false certificate.
        """
        if last or 0.4 * budget < fewest_samples(0.4 * allowance):
            return cls(budget, allowance)
        return cls(int(0.6 * budget), 0.6 * allowance)

    @property
    def misses_allowed(self) -> int:
        return int((bdtr(np.arange(self.samples), self.samples, 1 - GOOD_SHARE) <= self.allowance).sum()) - 1

    def poor_share_that_passes(self, chance: float) -> float:
        return float(betaincinv(self.misses_allowed + 1, self.samples - self.misses_allowed, 1 - chance))

    def lower_bound(self, good: int, drawn: int) -> float:
        return float(betaincinv(good, drawn - good + 1, self.allowance)) if good else 0.0


@dataclass(eq=False)
class RegionFinder:
    goal: Goal
    solution: int
    tolerance: Floats
    constraint_names: tuple[str, ...]
    rng: np.random.Generator
    may_move: bool = True
    """Whether a better design that turns up before a test has passed becomes the solution."""

    def __post_init__(self) -> None:
        self.archive, self.space = self.goal.archive, self.goal.archive.space
        self.landscape = Landscape(replace(self.goal, ceiling=None))
        self.box: Box | None = None
        self.error: Floats | None = None
        self.jumps = False

    def estimate(self, reason: str) -> Region:
        """A region from the models alone."""
        if not self.archive.feasible(self.solution):
            reason = "no feasible design was found"
        elif self.space.dimension and self.box is None and len(self.archive) > 2 * self.space.dimension:
            self._reshape(0.01, careful=True)
        return self._describe(NO_ROWS, reason=reason)

    def certify(self, evaluator: Evaluator, batch: int, should_stop: Callable[[], object]) -> Evaluating[Region]:
        allowance, needed = 1 - CONFIDENCE, fewest_samples(1 - CONFIDENCE)
        if self.space.dimension == 0:
            return self.estimate("every variable is fixed")
        if evaluator.remaining < needed or not self.archive.feasible(self.solution):
            enough = 140 + 5 * self.space.dimension
            return self.estimate(f"the budget went to the search; a test needs a budget of {enough} or more")

        practice = min(int(0.25 * evaluator.remaining), evaluator.remaining - needed)
        rounds = min(practice // 10, 3) or int(practice > 0)
        size = 1.1
        for _ in range(rounds):
            if not should_stop():
                box = self._reshape(0.04, size=size)
                rows = yield from evaluator.evaluate(box.sample(practice // rounds, self.rng))
                self._learn_from(rows)
                size = 1.5 * size if self._good(rows).all() else 1.0  # look beyond what the models dare

        region, caution = None, 1.0
        for attempt in range(MOST_TESTS):
            if should_stop() or allowance < 1e-9 or evaluator.remaining < fewest_samples(allowance):
                break
            certified = region is not None and region.certified
            if self.may_move and not certified:
                self._recentre()
            test = SampleTest.planned(evaluator.remaining, allowance, last=attempt == MOST_TESTS - 1)
            allowance -= test.allowance
            # With a certificate in hand, a failure costs nothing. With no retry to come, it costs everything.
            target = test.poor_share_that_passes(0.45 if certified else 0.95 if allowance > 1e-9 else 0.99)
            spare = 1.0 if test.misses_allowed else 0.93  # the models' samples cannot resolve so small a share
            self._reshape(target, growth=0.5 if caution == 1 else 0.0, size=caution * spare, careful=not certified)
            rows = yield from self._draw(evaluator, test, batch, should_stop)
            result = self._judge(rows, test)
            if region is None or not certified or (result.certified and _volume(result) > _volume(region)):
                region = result
            if not result.certified and not certified:
                caution = max(0.9 * (result.share_good or 0) ** (1 + attempt), 0.4 / (1 + attempt))
            self._learn_from(rows)
        return region or self.estimate("the run was stopped before the test")

    def _draw(self, evaluator: Evaluator, test: SampleTest, batch: int, stop: Callable[[], object]) -> Evaluating[Rows]:
        """Uniform samples, until the test is complete or can no longer pass."""
        assert self.box is not None
        rows, allowed = NO_ROWS, test.misses_allowed
        while len(rows) < test.samples and not stop():
            count = min(max(batch, 10), test.samples - len(rows))
            drawn = yield from evaluator.evaluate(self.box.sample(count, self.rng))
            rows = np.concatenate([rows, drawn])
            if len(drawn) < count or (~self._good(rows)).sum() > allowed:
                break
        return rows

    def _judge(self, rows: Rows, test: SampleTest) -> Region:
        good, drawn = int(self._good(rows).sum()), len(rows)
        passed = drawn == test.samples and drawn - good <= test.misses_allowed
        reason = f"{drawn - good} of {drawn} fresh designs from it were not good"
        if drawn - good <= test.misses_allowed:
            reason = "" if passed else "its test was cut short"
        return replace(
            self._describe(rows, reason),
            certified=passed,
            samples=drawn,
            share_good=good / drawn if drawn else None,
            lower_bound=test.lower_bound(good, drawn),
        )

    def _good(self, rows: Rows) -> Rows:
        return is_good(self.archive, self.goal.scale, rows, self.solution, self.tolerance)

    def _recentre(self) -> None:
        best = int(self.goal.order(np.append(self.solution, self.archive.rows))[0])
        if best != self.solution and self.box is not None:
            shift = self.archive.points[best] - self.archive.points[self.solution]
            self.solution, self.box = best, Box(self.box.lower + shift, self.box.upper + shift).clipped()

    def _reshape(self, target: float, growth: float = 1.0, size: float = 1.0, careful: bool = False) -> Box:
        box = self.box or Box.around(self.archive.points[self.solution], 0.05)
        around = Neighbourhood(self.landscape, self.solution, self.tolerance / self.goal.scale.range, box, self.jumps)
        if around.jumps and not self.jumps:  # the models that shaped the box so far were misled
            self.box, self.error, self.jumps = None, None, True
            return self._reshape(target, growth, size, careful)
        self.margins = Margins(around, self.error)
        shaper = Shaper(self.margins, around.explored() if careful else around.room, self.space, self.rng)
        self.box = shaper.resized(shaper.shape(target, self.box, growth), size)
        return self.box

    def _learn_from(self, rows: Rows) -> None:
        """Note how wrong the models were on designs that they had not seen."""
        if self.archive.succeeded(rows).any():
            self.error = self.margins.around.error_on(rows[self.archive.succeeded(rows)])

    def _describe(self, rows: Rows, reason: str) -> Region:
        space, design = self.space, self.archive.designs[self.solution]
        box, stops = Box(design, design), np.full((2, len(design)), "", dtype=object)
        if self.box is not None:
            box = space.decode_box(self.box)
            stops[:, space.free] = self._stops(self.box)
            held = np.isin(np.arange(len(design)), space.free[self.box.width == 0])
            # The way through the unit cube can miss the solution by a rounding error.
            box = Box(
                *(
                    np.where(held, design, f(end, design))
                    for f, end in ((np.minimum, box.lower), (np.maximum, box.upper))
                )
            )
        stops[0, box.lower <= space.lower] = stops[1, box.upper >= space.upper] = "its bound"
        length = space.upper - space.lower
        status = np.select(
            [length == 0, box.width >= length / 2, design - space.lower <= 1e-6 * length,
             space.upper - design <= 1e-6 * length, box.width < length / 10],
            ["fixed", "free", "at lower limit", "at upper limit", "tight"], "loose",
        )  # fmt: skip
        seen = self.archive.objectives[np.append(rows[self.archive.succeeded(rows)], self.solution)]
        return Region(
            box.lower.copy(), box.upper.copy(), self.tolerance, tuple(status.tolist()), tuple(stops[0]),
            tuple(stops[1]), seen.min(axis=0), seen.max(axis=0), reason=reason,
        )  # fmt: skip

    def _stops(self, box: Box) -> list[list[str]]:
        """For each face, the output that comes nearest to failing because a design steps beyond it, if any."""
        names = [*self.goal.scale.names, *self.constraint_names]
        inside, rules = box.sample(128, self.rng), self.margins.around.room
        before = self.margins(self.space.snap(inside))
        spread = before.std(axis=0) + 1e-300

        def risk(margins: Floats) -> Floats:
            return np.exp(-np.clip(margins / spread, 0, 50) * 4).mean(axis=0)

        def stop(j: int, face: float, step: float, rule: float) -> str:
            beyond = inside.copy()
            beyond[:, j] = face + step
            added = risk(self.margins(self.space.snap(beyond))) - risk(before)
            at_risk = added.max() > 1e-9
            at_rule = 0 < rule < 1 and abs(rule - face) <= abs(step) / (6 if at_risk else 1)
            if at_rule or (at_risk and added.argmax() >= len(names)):
                jumping = self.margins.around.barrier_cause(beyond.mean(axis=0), j)
                return "failed evaluations" if jumping is None else names[jumping]
            return names[int(added.argmax())] if at_risk else ""

        steps = np.maximum(0.3 * box.width, self.space.cell / 2) + 1e-6
        sides = ((box.lower, -steps, rules.lower), (box.upper, steps, rules.upper))
        return [[stop(j, *face) for j, face in enumerate(zip(*side, strict=True))] for side in sides]


def _volume(region: Region) -> float:
    return float(np.log(region.upper - region.lower + 1e-300).sum())
