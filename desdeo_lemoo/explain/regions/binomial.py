"""The statistics behind every tested claim. Nothing here knows of models or designs.

A test is fixed before its first sample is drawn. If it passes, it claims its `target` and no more. If it fails, it
claims the Clopper-Pearson bound, which is lower. All tests of one answer share an `Allowance`, and only a test that
fails uses any of it up. This is the fallback procedure for ordered hypotheses, with its stepwise confidence bounds.

The chance of any false claim is then at most the allowance, however the tests are chosen:

- A test whose true share reaches its target cannot make a false claim, since it never claims more than the target.
- Any other test makes one only if its Clopper-Pearson bound is above the truth, which has a chance of at most its
  `level`. If it does not, it has failed, and has paid that level. So the levels at risk sum to at most the allowance.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import bdtr, betaincinv

from desdeo_lemoo.core.arrays import Mask

GOOD_SHARE = 0.95
"""A region is certified when at least this share of its designs is shown to be good."""
ERROR_ALLOWANCE = 0.05
LEAST_PRECISION = 0.7
"""A weaker rule is not shown."""


def fewest_samples(level: float, target: float = GOOD_SHARE) -> int:
    """With no miss among them, this many show the target: 59 for 95%, and 19 for 85%, at a level of 0.05."""
    return int(np.ceil(np.log(level) / np.log(target)))


def strongest_target(samples: int, level: float, most: float = GOOD_SHARE) -> float:
    """`most`, or else the highest whole percentage that these samples show if none is a miss."""
    shown = level ** (1 / samples) if samples > 0 else 0.0
    return most if shown >= most else float(np.floor(100 * shown)) / 100


def clopper_pearson(good: int, drawn: int, level: float) -> float:
    """A lower bound on the true share, which is wrong with a chance of at most `level`."""
    return float(betaincinv(good, drawn - good + 1, level)) if good else 0.0


def _most_misses(samples: int, target: float, level: float) -> int:
    return int((bdtr(np.arange(samples), samples, 1 - target) <= level).sum()) - 1


@dataclass(frozen=True)
class BinomialTest:
    """It passes with at most `misses_allowed` poor designs in `samples`, and ends at miss number `ends_at`."""

    samples: int
    target: float
    misses_allowed: int
    ends_at: int

    @classmethod
    def planned(cls, budget: int, level: float, *, ends_early: bool, most: float = GOOD_SHARE) -> "BinomialTest | None":
        """The strongest test within a budget and a level, or None if it could show nothing worth saying.

        Unless it `ends_early`, a test that can no longer pass goes on for the sake of its bound.
        """
        target = strongest_target(budget, level, most)
        if target < min(LEAST_PRECISION, most):
            return None
        allowed = _most_misses(budget, target, level)
        # Further samples that allow no further miss would only make it harder to pass.
        sizes = np.arange(allowed + 1, budget + 1)
        samples = int(sizes[bdtr(allowed, sizes, 1 - target) <= level][0])
        last = allowed if ends_early else max(_most_misses(samples, LEAST_PRECISION, level), allowed)
        return cls(samples, target, allowed, last + 1)

    @property
    def level(self) -> float:
        """The chance that it passes when the true share is only just under the target."""
        return float(bdtr(self.misses_allowed, self.samples, 1 - self.target))

    def poor_share_that_passes(self, chance: float) -> float:
        """The share of poor designs with which it has this chance of passing."""
        return float(betaincinv(self.misses_allowed + 1, self.samples - self.misses_allowed, 1 - chance))

    def counted(self, good: Mask) -> Mask:
        """The results that count, from results in the order of their drawing. A batch may have run past the end."""
        misses = np.flatnonzero(~good)
        return good[: min(misses[self.ends_at - 1] + 1 if len(misses) >= self.ends_at else len(good), self.samples)]

    def is_over(self, good: Mask) -> bool:
        return len(good) >= self.samples or int((~good).sum()) >= self.ends_at

    def passes(self, good: Mask) -> bool:
        good = self.counted(good)
        return len(good) == self.samples and int((~good).sum()) <= self.misses_allowed

    def lower_bound(self, good: Mask) -> float:
        """Ending at a miss that was fixed in advance keeps Clopper-Pearson's bound valid, and a little cautious."""
        if self.passes(good):
            return self.target
        good = self.counted(good)
        return min(clopper_pearson(int(good.sum()), len(good), self.level), float(np.nextafter(self.target, 0)))


@dataclass
class Allowance:
    """What is left of one answer's chance of making a false claim."""

    left: float = ERROR_ALLOWANCE

    def judge(self, test: BinomialTest, good: Mask) -> float:
        """The share that a test's results show to be good. A test that does not pass pays its level."""
        if test.level > self.left:
            raise ValueError("A test cannot risk more than the allowance has left.")
        if not test.passes(good):
            self.left -= test.level
        return test.lower_bound(good)
