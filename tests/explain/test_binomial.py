from functools import cache

import numpy as np
import pytest
from scipy.stats import binom, nbinom

from desdeo_lemoo import FunctionProblem
from desdeo_lemoo.core.result import evaluations_from
from desdeo_lemoo.core.scale import Scale
from desdeo_lemoo.evaluation.archive import Archive
from desdeo_lemoo.explain.goodness import Goodness
from desdeo_lemoo.explain.regions.binomial import Allowance, BinomialTest, clopper_pearson, fewest_samples
from desdeo_lemoo.explain.regions.claims import Examiner
from desdeo_lemoo.explain.regions.cut_box import CutBox
from tests.search.goals import completed, evaluator_for


def test_the_sizes_and_bounds_are_clopper_pearsons():
    assert [fewest_samples(0.05, target) for target in (0.8, 0.85, 0.9, 0.95)] == [14, 19, 29, 59]
    plans = [BinomialTest.planned(budget, 0.05, ends_early=True) for budget in (19, 59, 92, 93, 124)]
    assert [(p.samples, p.target, p.misses_allowed) for p in plans] == [
        (19, 0.85, 0), (59, 0.95, 0), (59, 0.95, 0), (93, 0.95, 1), (124, 0.95, 2),
    ]  # fmt: skip
    assert binom.sf(195, 200, clopper_pearson(196, 200, 0.05)) == pytest.approx(0.05)
    assert BinomialTest.planned(8, 0.05, ends_early=True) is None


def outcomes(test, share):
    """Every way in which a test can end, with its exact chance."""
    for misses in range(test.ends_at):
        yield np.arange(test.samples) >= misses, binom.pmf(misses, test.samples, 1 - share)
    for good in range(test.samples - test.ends_at + 1):
        yield np.arange(good + test.ends_at) < good, nbinom.pmf(good, test.ends_at, 1 - share)


@pytest.mark.parametrize("ends_early", [True, False])
@pytest.mark.parametrize("budget", [19, 130])
def test_a_bound_is_false_no_more_often_than_its_level(budget, ends_early):
    test = BinomialTest.planned(budget, 0.05, ends_early=ends_early)
    for share in (0.5, 0.75, 0.8499, 0.92, 0.9499):
        results = list(outcomes(test, share))
        assert sum(chance for _, chance in results) == pytest.approx(1)
        assert sum(chance for good, chance in results if test.lower_bound(good) > share) <= test.level <= 0.05


def test_no_choice_of_boxes_makes_a_false_claim_likelier_than_the_allowance():
    """The worst true share is chosen for each of four tests, knowing all earlier results."""

    @cache
    def worst_chance(left, tests):
        test = BinomialTest.planned(100, 0.6 * left, ends_early=True) if tests else None
        if test is None:
            return 0.0
        chances = []
        for share in (0.8, test.target - 0.01, test.target - 1e-6, 0.999):
            total = 0.0
            for good, chance in outcomes(test, share):
                allowance = Allowance(left)
                total += chance * (allowance.judge(test, good) > share or worst_chance(allowance.left, tests - 1))
            chances.append(total)
        return max(chances)

    assert 0.03 < worst_chance(0.05, 4) <= 0.05


def test_results_after_the_end_of_a_test_do_not_count():
    test, good = BinomialTest.planned(59, 0.05, ends_early=True), np.arange(59) != 30
    assert test.lower_bound(good) == test.lower_bound(good[:31]) < 0.95


def test_a_cached_repeat_is_not_a_fresh_sample():
    space = FunctionProblem(abs, [0], [199], integer=[True]).space
    archive, known = Archive(space), np.arange(100.0)[:, None]
    archive.add(evaluations_from(known, 0 * known))
    goodness = Goodness(archive, Scale(("f",), np.array([False]), np.zeros(1), np.ones(1)), np.zeros(1), np.ones(1))
    examiner = Examiner(evaluator_for(archive, 100), np.random.default_rng(0), 1, lambda: None, Allowance())
    test = BinomialTest.planned(59, 0.05, ends_early=True)
    work = examiner.examine(CutBox(space, space.lower, space.upper), goodness, test)
    assert completed(examiner.evaluator, work, lambda x: 0 * x).samples == len(archive) - 100 == 59
