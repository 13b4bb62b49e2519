"""The one place that divides a budget: among the ranges, the search, a set of solutions and the explanation."""

import math

import numpy as np

from desdeo_lemoo.core.settings import Settings
from desdeo_lemoo.evaluation.evaluator import Evaluator
from desdeo_lemoo.evaluation.trials import Purpose
from desdeo_lemoo.explain.advice.probing import NOISY_RUNS
from desdeo_lemoo.explain.effort import Effort
from desdeo_lemoo.explain.regions.binomial import ERROR_ALLOWANCE, GOOD_SHARE, fewest_samples
from desdeo_lemoo.explain.regions.certify import LAST_LEVEL

SIDE_BUDGET = 2000
"""For a task beside the answers when the settings have no budget, and the most that the ranges may take."""

# All tuned. The ranges first.
ESTIMATE_SHARE = 0.4
"""Of the first answer's budget, which `start()` may spend on an unknown ideal and nadir."""
FIRST_ESTIMATE, REFINEMENT, PREDICTED_CORNERS = 0.35, 0.45, 0.35
"""Of what the search has left, when it estimates them itself."""
STAGES = (0.42, 0.45, 1.0)
"""With estimated ranges the search goes in stages, and the ranges are checked against the evidence between them."""
FIRST_QUESTION_SHARE = 0.25
"""Of a total budget, so that the rankings have something left to steer."""

# The explanation.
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
SEARCH_TIME_SHARE = 0.7
TARGETS = (GOOD_SHARE, 0.9, 0.85, 0.8)
"""The samples for the highest of these that the budget covers are set aside first."""

# Noise.
LEAST_FOR_A_REPEAT = 10
CONFIRMING_SHARE, FEWEST_CONFIRMING, MOST_CONFIRMING = 0.09, 3, 40
"""Runs of the design that is chosen. Nine cut the error of the values shown to a third of the noise."""
NOISY_EXPLANATION_SHARE, NOISY_TEST = 0.12, 21
"""With noise, every evaluation of the search still pays, so the explanation gets less; but enough to show 85%."""

# Other preferences.
SET_SHARE, MOST_PER_SOLUTION = 0.6, 40
"""For a set of solutions, out of what one certificate leaves."""
LIMITS_SHARE = 0.3
"""Of the search's budget. It is kept back, in case the first search finds no design that meets the hard limits."""


def for_estimate(settings: Settings) -> int:
    limits = (settings.budget, settings.total_budget, SIDE_BUDGET / ESTIMATE_SHARE)
    return max(int(ESTIMATE_SHARE * min(filter(None, limits))), 1)


def for_first_question(settings: Settings, spent_on_estimate: int) -> int | None:
    if settings.total_budget is None:
        return settings.budget
    most = max(int(FIRST_QUESTION_SHARE * settings.total_budget), 1) + spent_on_estimate
    return min(settings.budget or most, most)


class Budget:
    """Of one answer. What the later parts need is kept from the search. Each part gets its share as an evaluator."""

    def __init__(
        self, evaluator: Evaluator, settings: Settings, solutions: int = 1, limited: bool = False, further: bool = True
    ) -> None:
        self.evaluator, self._batch = evaluator, settings.batch
        total, dimension = evaluator.remaining, evaluator.archive.space.dimension
        self.region, self.further = _for_explanation(total, dimension) if settings.certify else (0, 0)
        # A set comes first. The rest is divided like a budget of its own, but keeps the test that this one had.
        test = min(self.region, USUAL_CERTIFICATE)
        self.solutions = min(int(SET_SHARE * (total - test)), MOST_PER_SOLUTION * (solutions - 1))
        region, more = _for_explanation(total - self.solutions, dimension)
        self.region, self.further = min(max(region, test), self.region), min(more, self.further) * further
        self.limits = int(LIMITS_SHARE * (total - self.explanation - self.solutions)) * limited

    @property
    def explanation(self) -> int:
        return self.region + self.further

    @property
    def confirmation(self) -> int:
        """For the runs of a noisy problem's design, or else for one repeat that looks for noise."""
        total = self._own_total
        if self.evaluator.archive.noisy:
            return min(int(np.clip(CONFIRMING_SHARE * total, FEWEST_CONFIRMING, MOST_CONFIRMING)), total // 2)
        return int(self.evaluator.may_look_for_noise and total >= LEAST_FOR_A_REPEAT)

    def for_search(self, share: float = 1.0, confirms: bool = True) -> Evaluator:
        """This share of what the search has left, in whole batches. Noise that comes to light changes it."""
        evaluator, explanation = self.evaluator, self.explanation
        if evaluator.archive.noisy:
            explanation = min(explanation, max(int(NOISY_EXPLANATION_SHARE * self._own_total), NOISY_TEST))
        kept = explanation + self.solutions + self.limits + confirms * self.confirmation
        left = max(evaluator.remaining - kept, int(not evaluator.archive.any_succeeded))
        return evaluator.share(min(math.ceil(share * left / self._batch) * self._batch, left))

    def for_ranges(self, share: float) -> Evaluator:
        return self.for_search(share).share(SIDE_BUDGET, Purpose.RANGES)

    def for_explanation(self) -> Evaluator:
        return self.evaluator.share(max(self.explanation, SPARE_AFTER_EARLY_END), Purpose.EXPLANATION)

    def effort(self, available: int, probes: int) -> Effort:
        """`probes` is how many designs the hints and choices could use."""
        has_further = self.further > 0 and available >= self.explanation
        return effort(available, probes, ERROR_ALLOWANCE, self.evaluator.archive.noisy, has_further)

    @property
    def _own_total(self) -> int:
        return self.evaluator.budget - self.solutions - self.limits


def effort(available: int, probes: int, allowance: float, noisy: bool = False, has_further: bool = False) -> Effort:
    """How an explanation spends what it has."""
    least = LEAST_PROBES * (NOISY_RUNS if noisy and available >= LEAST_FOR_NOISY_HINTS else 1)
    sizes = [fewest_samples(LAST_LEVEL * allowance, target) for target in TARGETS]
    test = next((size for size in sizes if size <= available - min(probes, least)), available)
    probes = min(probes, max(available // 10, least), available - test)
    left = available - probes
    if not has_further:
        return Effort(probes, trials=min(left // 4, left - test))
    exploring, trials = min(left // 16, 30), max(left // 10, 20)
    rest = left - exploring - trials - left // 5
    return Effort(
        probes, trials, exploring, first_test=left // 5,
        coupled_trials=min(rest // 5, 60), coupled_test=min(rest // 3, 200), families=rest // 3,
    )  # fmt: skip


def _for_explanation(total: int, dimension: int) -> tuple[int, int]:
    """For the region, and for the further rules."""
    spare = total - (60 + 5 * dimension)  # after what the search needs to converge
    if spare < LEAST_CERTIFICATE:
        return max(round(SMALL_SHARE * total), LEAST_EXPLANATION) if total >= LEAST_BUDGET else 0, 0
    region = min(max(int(CERTIFICATE_SHARE * total), USUAL_CERTIFICATE), 450 + 10 * dimension, spare)
    affordable = 1 < dimension <= MOST_VARIABLES_FOR_FURTHER and total >= 300 + 20 * dimension
    return region, min(int(FURTHER_SHARE * total), MOST_FURTHER) if affordable else 0
