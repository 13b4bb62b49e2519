"""The one place that divides a budget: among the turns of a dialogue, and among the parts of an answer."""

import math
from dataclasses import replace
from functools import partial

import numpy as np

from desdeo_lemoo.core.arrays import NO_ROWS, Rows
from desdeo_lemoo.core.limits import MAX_BUDGET
from desdeo_lemoo.core.settings import AUTO_BUDGET, Settings
from desdeo_lemoo.evaluation.archive import Archive
from desdeo_lemoo.evaluation.evaluator import Evaluator
from desdeo_lemoo.evaluation.trials import Purpose
from desdeo_lemoo.explain.explainer import Effort
from desdeo_lemoo.explain.regions.binomial import ERROR_ALLOWANCE, GOOD_SHARE, LEAST_PRECISION, fewest_samples
from desdeo_lemoo.explain.regions.certify import LAST_LEVEL
from desdeo_lemoo.runs.run import Run
from desdeo_lemoo.search.sampling import first_sample_size
from desdeo_lemoo.search.state import patience
from desdeo_lemoo.search.stopping import Stopping

LEAST_TEST = fewest_samples(ERROR_ALLOWANCE, LEAST_PRECISION)
SIDE_BUDGET = 2000
"""For a task beside the answers when the settings have no budget, and the most that the ranges may take."""

# All tuned. The ranges first.
ESTIMATE_SHARE = 0.4
"""Of the first answer's budget, which `start()` may spend on an unknown ideal and nadir."""
FIRST_ESTIMATE, REFINEMENT, PREDICTED_CORNERS = 0.14, 0.55, 0.35
"""Of what the search has left, when it estimates them itself. Corners cost less once it has found the front."""
STAGES = (0.33, 0.45, 1.0)
"""With estimated ranges the search goes in stages, and the ranges are checked against the evidence between them."""
PATIENCES_PER_CORNER = 3
"""With no budget stated, the ranges get this for each corner of the front, or their shares of that."""

# A dialogue with no budget stated.
PREFERENCE_SHARES, RANKING_SHARES = (0.4, 0.4, 0.5, 0.6), (0.25, 0.25, 0.33, 0.5, 0.7)
"""Of what a total budget has left, turn by turn, and the last for all later turns. Most dialogues have about four."""
UNKNOWN_RANGES_SHARE = 0.25
"""Of what the first turn would leave. Every later answer gains by it."""
LAST_TEST, LAST_CERTIFICATE, LEAST_TOTAL_FOR_CERTIFICATE = 22, 80, 300
"""Kept from all turns, to test the design that is chosen."""
WAIT_SHARE = 0.5
"""Of a search's budget: the longest that it waits for a gain."""
FIRST_QUESTION, PER_RANKING = 60, 30
"""For the searches between rankings, with up to `USUAL_AXES` variables. A ranking soon moves their goal."""
USUAL_AXES = 20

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
LEAN_CERTIFICATE, MOST_LEAN, LEAST_FOR_LEAN_FURTHER = 80, 260, 200
"""With no budget stated, the tests end at the first certificate. That takes the first of these if nothing fails."""
LEAN_EFFORT = Effort(
    probes=6, trials=10, exploring=6, first_test=1, coupled_trials=8, coupled_test=20, families=30, spends_all=False
)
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

# Scatter and scenarios.
UNITS_SHARE, MOST_UNITS_SHARE = 0.2, 0.45
"""For the test of built units, which comes before the ranges'. It has enough to show the reliability if it can."""
MOST_UNITS = 110
FOR_SCATTER, PER_SCENARIO, PER_AXIS = 10, 4, 3
"""Runs to get from the nominal best design to one that can be built. A large budget gives them twice over."""
BUILDING_SHARE, BUILDING_SHARE_WITH_SCENARIOS, LARGE_SHARE = 0.35, 0.5, 0.2

# Other preferences.
SET_SHARE, MOST_PER_SOLUTION = 0.6, 40
"""For a set of solutions, out of what one certificate leaves."""
LIMITS_SHARE = 0.3
"""Of the search's budget. It is kept back, in case the first search finds no design that meets the hard limits."""


def for_estimate(settings: Settings, archive: Archive) -> int:
    limits = [settings.most_per_answer, settings.total_budget, SIDE_BUDGET / ESTIMATE_SHARE]
    if settings.is_thrifty:
        shares = _for_corners(settings, archive), UNKNOWN_RANGES_SHARE * (settings.total_budget or 0)
        limits += [most / ESTIMATE_SHARE for most in shares]
    return max(int(ESTIMATE_SHARE * min(filter(None, limits))), 1)


def for_preference(run: Run, settings: Settings, spent_on_estimate: int, steps: int = 0) -> int | None:
    """`steps` is how many share it."""
    if not settings.is_thrifty:
        return settings.most_per_answer
    share = _of_turn(PREFERENCE_SHARES, len(run.answers))
    if run.scale is None or not run.scale.complete:
        share += UNKNOWN_RANGES_SHARE * (1 - share)
    return min(max(AUTO_BUDGET // max(steps, 1), 1), spent_on_estimate + _of_total(run, share))


def for_ranking(run: Run, spent_on_estimate: int = 0) -> int | None:
    """Or for the first question, whose share of a total budget leaves the rankings something to steer."""
    settings, is_first = run.settings, run.question is None
    share = _of_turn(RANKING_SHARES, 0 if is_first else len(run.rankings) + 1)
    if settings.is_thrifty:
        size = max(run.archive.space.dimension / USUAL_AXES, 1)
        tests = LEAN_CERTIFICATE * settings.certify * (1 + bool(run.archive.space.scatters))
        most = int(size * FIRST_QUESTION) if is_first else int(size * PER_RANKING) + tests + _to_build(run.archive)
        most *= run.archive.runs_per_design
        return min(spent_on_estimate + min(most, _of_total(run, share)), AUTO_BUDGET)
    if not is_first or settings.total_budget is None:
        return settings.most_per_answer
    most = max(int(share * settings.total_budget), 1) + spent_on_estimate
    return min(settings.most_per_answer or most, most)


def left_for_searches(run: Run) -> int:
    settings, size = run.settings, run.archive.runs_per_design
    total = (settings.total_budget or 0) // size
    if run.left is None:
        return MAX_BUDGET
    has_test = settings.is_thrifty and settings.certify and total >= LEAST_BUDGET
    for_test = LAST_CERTIFICATE if total >= LEAST_TOTAL_FOR_CERTIFICATE else LAST_TEST
    return max(run.left - has_test * size * for_test, 0)


def _of_turn(shares: tuple[float, ...], turn: int) -> float:
    return shares[min(turn, len(shares) - 1)]


def _of_total(run: Run, share: float) -> int:
    """A share too small to move the search is raised."""
    left = left_for_searches(run)
    return min(max(int(share * left), 2 * first_sample_size(run.archive.space)), left)


def _for_corners(settings: Settings, archive: Archive) -> int:
    count = archive.objective_count or 3  # a plain function shows it only when it is run
    return (count if count < 3 else 2 * count) * PATIENCES_PER_CORNER * patience(archive.space, settings)


def _to_converge(dimension: int) -> int:
    return 60 + 5 * dimension


def _to_build(archive: Archive, by_runs: bool = False) -> int:
    """In designs."""
    size, axes = archive.runs_per_design, PER_AXIS * archive.space.dimension
    runs = bool(archive.space.scatters) * (FOR_SCATTER + axes) + by_runs * (PER_SCENARIO * size + axes)
    return math.ceil(runs / size)


def _for_units(total: int, settings: Settings) -> int:
    """A dialogue with a total budget leaves a weak test to the design that is chosen."""
    needed = fewest_samples(LAST_LEVEL * ERROR_ALLOWANCE, max(settings.reliability, GOOD_SHARE))
    count = min(max(needed, min(int(UNITS_SHARE * total), MOST_UNITS)), int(MOST_UNITS_SHARE * total))
    is_weak = count < (needed if settings.is_thrifty and settings.total_budget else LEAST_TEST)
    return 0 if is_weak or not settings.certify else count


class Budget:
    """Of one answer, whose budget is stated and is to be spent.

    What the later parts need is kept from the search. Each part gets its share as an evaluator.
    """

    def __init__(
        self,
        evaluator: Evaluator,
        settings: Settings,
        solutions: int = 1,
        limited: bool = False,
        further: bool = True,
        is_brief: bool = False,
        by_runs: bool = False,
    ) -> None:
        """A search that `is_brief` need not converge before a test is worth its cost.

        One `by_runs` runs only the leading scenario. All else is counted in designs that are run in every scenario.
        """
        self.evaluator, self._settings, self._batch = evaluator, settings, settings.batch
        total, dimension = evaluator.remaining, evaluator.archive.space.dimension
        self._searching, archive = evaluator.of_runs if by_runs else evaluator, evaluator.archive
        self._size = archive.runs_per_design if by_runs else 1
        self.units = _for_units(total, settings) if archive.space.scatters else 0
        needed, left = _to_build(archive, by_runs), total - self.units
        most = (BUILDING_SHARE_WITH_SCENARIOS if by_runs else BUILDING_SHARE) * left
        self.building = needed and max(int(min(most, max(needed, min(2 * needed, LARGE_SHARE * left)))), 1)
        total -= self.units + self.building
        divided = partial(self._divided, is_brief=is_brief)
        self._may_go_further = further and 1 < dimension <= MOST_VARIABLES_FOR_FURTHER
        self.region, self.further = divided(total) if settings.certify else (0, 0)
        # A set comes first. The rest is divided like a budget of its own, but keeps the test that this one had.
        test = min(self.region, USUAL_CERTIFICATE)
        self.solutions = min(int(SET_SHARE * (total - test)), MOST_PER_SOLUTION * (solutions - 1))
        region, more = divided(total - self.solutions)
        self.region, self.further = min(max(region, test), self.region), min(more, self.further)
        self.limits = int(LIMITS_SHARE * (total - self.explanation - self.solutions)) * (limited and not self.building)

    @property
    def explanation(self) -> int:
        return self.region + self.further

    @property
    def confirming_runs(self) -> int:
        """Of a noisy problem's design."""
        runs = int(np.clip(CONFIRMING_SHARE * self._own_total, FEWEST_CONFIRMING, MOST_CONFIRMING))
        return min(runs, self._own_total // 2) * self.evaluator.archive.noisy

    @property
    def looks_for_noise(self) -> bool:
        """Whether one repeat is kept for that."""
        return self.evaluator.may_look_for_noise and self._own_total >= LEAST_FOR_A_REPEAT

    def for_search(self, share: float = 1.0, confirms: bool = True) -> Evaluator:
        """This share of what the search has left, in whole batches. Noise that comes to light changes it."""
        evaluator, explanation = self._searching, self.explanation
        if evaluator.archive.noisy:
            explanation = min(explanation, max(int(NOISY_EXPLANATION_SHARE * self._own_total), NOISY_TEST))
        kept = explanation + self.solutions + self.limits + self.units + self.building
        kept = self._size * kept + confirms * (self._size * self.confirming_runs + self.looks_for_noise)
        left = max(evaluator.remaining - kept, int(not evaluator.archive.any_succeeded))
        return evaluator.share(min(math.ceil(share * left / self._batch) * self._batch, left))

    def for_building(self) -> Evaluator:
        """It may have some of what a search has left, and always enough to run one design in all scenarios."""
        kept = self.explanation + self.solutions + self.units + self.confirming_runs
        return self.evaluator.share(min(max(self.evaluator.remaining - kept, 1), 2 * self.building))

    def for_ranges(self, share: float) -> Evaluator:
        return self.for_search(share).share(SIDE_BUDGET, Purpose.RANGES)

    def stopping(self, is_first: bool, settled: Rows = NO_ROWS) -> Stopping | None:
        return None

    def for_explanation(self) -> Evaluator:
        return self.evaluator.share(max(self.explanation, SPARE_AFTER_EARLY_END), Purpose.EXPLANATION)

    def effort(self, available: int, probes: int) -> Effort:
        """`probes` is how many designs the hints and choices could use."""
        has_further = self.further > 0 and available >= self.explanation
        return effort(available, probes, ERROR_ALLOWANCE, self.evaluator.archive.runs_to_compare, has_further)

    def _divided(self, total: int, is_brief: bool) -> tuple[int, int]:
        """For the region, and for the further rules."""
        dimension = self.evaluator.archive.space.dimension
        spare = total - _to_converge(dimension) // self._size
        if spare < LEAST_CERTIFICATE:
            has_test = total >= LEAST_BUDGET and not self.units
            return max(round(SMALL_SHARE * total), LEAST_EXPLANATION) if has_test else 0, 0
        region = min(max(int(CERTIFICATE_SHARE * total), USUAL_CERTIFICATE), 450 + 10 * dimension, spare)
        affordable = self._may_go_further and total >= 300 + 20 * dimension
        return region, min(int(FURTHER_SHARE * total), MOST_FURTHER) if affordable else 0

    @property
    def _own_total(self) -> int:
        return self.evaluator.budget - self.solutions - self.limits - self.units - self.building


class ThriftyBudget(Budget):
    """With no budget stated, each part ends once more is unlikely to pay."""

    def for_ranges(self, share: float) -> Evaluator:
        return super().for_ranges(share).share(int(share * _for_corners(self._settings, self.evaluator.archive)))

    def stopping(self, is_first: bool, settled: Rows = NO_ROWS) -> Stopping:
        return Stopping(max(int(WAIT_SHARE * self.for_search().remaining), 1), is_first, settled)

    def for_explanation(self) -> Evaluator:
        """A weaker test than a certificate is better left to the design that is chosen."""
        has_test = self.explanation or self.evaluator.remaining >= LEAN_CERTIFICATE
        return self.evaluator.share(MOST_LEAN if has_test else 0, Purpose.EXPLANATION)

    def effort(self, available: int, probes: int) -> Effort:
        archive = self.evaluator.archive
        most = effort(available, probes, ERROR_ALLOWANCE, archive.runs_to_compare)
        probes = min(most.probes, LEAN_EFFORT.probes * archive.runs_to_compare)
        trials = min(most.trials, max(LEAN_EFFORT.trials, archive.space.dimension))
        has_further = self._may_go_further and available >= LEAST_FOR_LEAN_FURTHER
        return replace(LEAN_EFFORT if has_further else Effort(spends_all=False), probes=probes, trials=trials)

    def _divided(self, total: int, is_brief: bool) -> tuple[int, int]:
        """Only a certificate is kept. It gets room for a second test as far as the search can spare it."""
        search = PER_RANKING if is_brief else _to_converge(self.evaluator.archive.space.dimension)
        spare = total - search // self._size - LEAN_CERTIFICATE
        return (min(LEAN_CERTIFICATE + spare // 4, LEAST_FOR_LEAN_FURTHER) if spare >= 0 else 0), 0


def effort(available: int, probes: int, allowance: float, runs: int = 1, has_further: bool = False) -> Effort:
    """How an explanation spends what it has. Each probe takes so many `runs`."""
    least = LEAST_PROBES * (runs if available >= LEAST_FOR_NOISY_HINTS else 1)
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
