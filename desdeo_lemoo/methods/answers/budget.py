"""The one place that divides an answer's budget: among the search, the set and the explanation, and within the last."""

from dataclasses import dataclass

from desdeo_lemoo.explain.advice.probing import NOISY_RUNS
from desdeo_lemoo.explain.effort import Effort
from desdeo_lemoo.explain.regions.binomial import ERROR_ALLOWANCE, GOOD_SHARE, fewest_samples
from desdeo_lemoo.explain.regions.certify import LAST_LEVEL

# All tuned.
LEAST_BUDGET = 45
"""A smaller budget goes wholly to the search."""
SMALL_SHARE, LEAST_EXPLANATION = 0.28, 16
"""While the budget is too small for a certificate, this buys a weaker tested claim."""
CERTIFICATE_SHARE, LEAST_CERTIFICATE, USUAL_CERTIFICATE = 0.35, 80, 100
FURTHER_SHARE, MOST_FURTHER = 0.15, 400
"""For a coupled rule and other families."""
MOST_VARIABLES_FOR_FURTHER = 30
SPARE_AFTER_EARLY_END = 150
"""A search that ends early leaves more, but the user did not stop it to spend all of that on samples."""
LEAST_PROBES, LEAST_FOR_NOISY_HINTS = 2, 30
"""Designs for the hints. With noise each takes several runs, which must leave enough for a test."""
NOISY_EXPLANATION_SHARE, NOISY_TEST = 0.12, 21
"""With noise, every evaluation of the search still pays, so the explanation gets less; but enough to show 85%."""
SET_SHARE, MOST_PER_SOLUTION = 0.6, 40
"""For a set of solutions, out of what one certificate leaves."""
LIMITS_SHARE = 0.3
"""Of the search's budget. It is kept back, in case the first search finds no design that meets the hard limits."""
SEARCH_TIME_SHARE = 0.7
TARGETS = (GOOD_SHARE, 0.9, 0.85, 0.8)
"""The samples for the highest of these that the budget covers are set aside first."""


@dataclass(frozen=True)
class Budget:
    """What is kept from the search."""

    region: int = 0
    further: int = 0
    solutions: int = 0

    @classmethod
    def of(cls, total: int, dimension: int) -> "Budget":
        spare = total - (60 + 5 * dimension)  # after what the search needs to converge
        if spare < LEAST_CERTIFICATE:
            return cls(max(round(SMALL_SHARE * total), LEAST_EXPLANATION) if total >= LEAST_BUDGET else 0)
        region = min(max(int(CERTIFICATE_SHARE * total), USUAL_CERTIFICATE), 450 + 10 * dimension, spare)
        affordable = 1 < dimension <= MOST_VARIABLES_FOR_FURTHER and total >= 300 + 20 * dimension
        return cls(region, min(int(FURTHER_SHARE * total), MOST_FURTHER) if affordable else 0)

    def with_set(self, total: int, dimension: int, size: int) -> "Budget":
        """The set comes first. The rest is divided like a budget of its own, but keeps the test that this one had."""
        test = min(self.region, USUAL_CERTIFICATE)
        solutions = min(int(SET_SHARE * (total - test)), MOST_PER_SOLUTION * (size - 1))
        rest = Budget.of(total - solutions, dimension)
        return Budget(min(max(rest.region, test), self.region), min(rest.further, self.further), solutions)

    @property
    def explanation(self) -> int:
        return self.region + self.further

    def with_noise(self, total: int) -> int:
        """What the explanation gets once results are known to be noisy."""
        return min(self.explanation, max(int(NOISY_EXPLANATION_SHARE * total), NOISY_TEST))

    def effort(self, available: int, probes: int, allowance: float = ERROR_ALLOWANCE, noisy: bool = False) -> Effort:
        """How to spend what the search has left. `probes` is how many designs the hints and choices could use."""
        least = LEAST_PROBES * (NOISY_RUNS if noisy and available >= LEAST_FOR_NOISY_HINTS else 1)
        sizes = [fewest_samples(LAST_LEVEL * allowance, target) for target in TARGETS]
        test = next((size for size in sizes if size <= available - min(probes, least)), available)
        probes = min(probes, max(available // 10, least), available - test)
        left = available - probes
        if not self.further or available < self.explanation:
            return Effort(probes, trials=min(left // 4, left - test))
        exploring, trials = min(left // 16, 30), max(left // 10, 20)
        rest = left - exploring - trials - left // 5
        return Effort(
            probes, trials, exploring, first_test=left // 5,
            coupled_trials=min(rest // 5, 60), coupled_test=min(rest // 3, 200), families=rest // 3,
        )  # fmt: skip
