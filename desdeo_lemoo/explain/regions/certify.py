"""Shape the region on models, try it out, and test it, as often as the budget and the error allowance permit."""

from dataclasses import dataclass, field, replace

import numpy as np

from desdeo_lemoo.evaluation.evaluator import Evaluating
from desdeo_lemoo.explain.regions.binomial import GOOD_SHARE, LEAST_PRECISION, BinomialTest, fewest_samples
from desdeo_lemoo.explain.regions.box_finder import BoxFinder
from desdeo_lemoo.explain.regions.claims import Claim, Examiner
from desdeo_lemoo.explain.regions.cut_box import CutBox
from desdeo_lemoo.explain.regions.shown import shortened
from desdeo_lemoo.explain.solution import Solution

# All tuned.
TRIAL_POOR_SHARE = 0.04
TRIAL_SIZES = (1.1, 1.5)
"""Trials look a little beyond the models' box, and after a round without a poor design, much further."""
TRIALS_PER_ROUND, MOST_ROUNDS = 10, 3
MOST_TESTS = 4
FIRST_TEST_SHARE = 0.4
LEVEL_WITH_RETRY, BOLD_LEVEL, LAST_LEVEL = 0.6, 0.8, 0.98
"""The share of the allowance that a test may risk. A little is always left, for a later `certify`."""
CHANCE_BOLD, CHANCE_WITH_RETRY, CHANCE_LAST = 0.8, 0.95, 0.99
"""The chance of passing that a box is shaped for. With a certificate in hand, a failure costs nothing."""
GROWTH, BOLD_GROWTH = 0.5, 0.9
"""How many widths a tested box may reach beyond the last one."""
SIZE_WITHOUT_MISSES = 0.93
"""For a test that allows no miss: the models' samples cannot resolve so small a share of poor designs."""
MOST_STEPS = 200
"""In which a box of few designs grows by one value."""


def try_out(finder: BoxFinder, examiner: Examiner, count: int, solution: Solution | None = None) -> Evaluating[None]:
    """Evaluate designs from the models' box. They test nothing, but make the models right where it matters."""
    rounds, size = min(count // TRIALS_PER_ROUND, MOST_ROUNDS) or int(count > 0), TRIAL_SIZES[0]
    for left in range(rounds, 0, -1):
        if examiner.should_stop():
            return
        designs = finder.shape(TRIAL_POOR_SHARE, size=size).sample(count // left, finder.rng)
        bisecting = finder.across_thresholds()[: len(designs) // 3]
        designs[: len(bisecting)] = bisecting
        count -= count // left
        rows = yield from examiner.evaluator.start(designs)
        finder.learn_from(rows)
        if len(rows):
            size = size * TRIAL_SIZES[1] if finder.goodness(rows[len(bisecting) :]).all() else 1.0
        if solution is not None and solution.update():
            finder.move_to(solution.row, solution.goodness)


@dataclass(eq=False)
class Certifier:
    """A better design that turns up becomes the solution. The latest box tested holds it, since it came from there."""

    solution: Solution
    finder: BoxFinder
    examiner: Examiner
    claims: list[Claim] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._size, self._poor_share, self._failures = 1.0, 0.0, 0

    @property
    def best(self) -> Claim | None:
        """Of the claims that still speak of the solution, the surest, and of those the widest."""
        claims = [claim for claim in self.claims if claim.stands]
        claims = [claim for claim in claims if self.solution.is_served_by(claim)] or claims[-1:]
        return max(claims, key=lambda c: (c.certified or c.precision, c.box.log_volume), default=None)

    def test_until_certified(self, spare: int = 0) -> Evaluating[None]:
        """A failed test is followed by one of a narrower box. `spare` evaluations are left unspent."""
        for left in range(MOST_TESTS, 0, -1):
            self.follow_solution()
            if (best := self.best) and best.certified and self.solution.is_served_by(best):
                return
            budget, allowance = self.examiner.evaluator.remaining - spare, self.examiner.allowance.left
            first = max(fewest_samples(LEVEL_WITH_RETRY * allowance), int(FIRST_TEST_SHARE * budget))
            retry = left > 1 and budget - first >= fewest_samples((1 - LEVEL_WITH_RETRY) * LAST_LEVEL * allowance)
            if not (yield from self.test(first if retry else budget, is_last=not retry)):
                return

    def test_until_spent(self, spare: int = 0, is_bold: bool = True) -> Evaluating[None]:
        """With a certificate in hand, what is left goes to a bolder box if it `is_bold`."""
        yield from self.test_until_certified(spare)
        for _ in range(MOST_TESTS * is_bold):
            if not (yield from self.test(self.examiner.evaluator.remaining - spare, is_last=True)):
                break
        yield from self._grow_if_finite()

    def test(self, budget: int, is_last: bool) -> Evaluating[bool]:
        """One test, unless none within the budget could improve on the best claim."""
        self.follow_solution()
        best, finder, examiner = self.best, self.finder, self.examiner
        best = best if best and self.solution.is_served_by(best) else None
        bold = best is not None and best.certified
        level = (BOLD_LEVEL if bold else LAST_LEVEL if is_last else LEVEL_WITH_RETRY) * examiner.allowance.left
        test = BinomialTest.planned(budget, level, ends_early=bold or not is_last)
        if test is None or examiner.should_stop():
            return False
        if best and test.target < GOOD_SHARE and test.target <= best.precision:
            return False
        poor_share = test.poor_share_that_passes(CHANCE_BOLD if bold else CHANCE_LAST if is_last else CHANCE_WITH_RETRY)
        if bold and poor_share <= self._poor_share:
            return False
        size = self._size * (1.0 if test.misses_allowed or bold else SIZE_WITHOUT_MISSES)
        growth = BOLD_GROWTH if bold else GROWTH * (self._size == 1)
        box = finder.shape(poor_share, growth=growth, size=size, careful=not bold)
        evaluator = examiner.evaluator
        if is_last and evaluator.log.under_way and evaluator.remaining > test.samples:
            # After the test, the check of the rounded design would leave all other workers idle.
            yield from evaluator.alongside(shortened(self.solution, box, finder.fit(), evaluator))
        claim = yield from examiner.examine(box, self.solution.goodness, test)
        self.claims.append(claim)
        if claim.certified:  # a box that was shrunk to be safe is no measure of what a bolder one can reach
            self._size, self._poor_share = 1.0, poor_share if self._size == 1 else 0.0
        finder.learn_from(claim.rows)
        if claim.precision < test.target and not bold:
            self._failures += 1
            share = claim.good / max(claim.samples, 1)
            self._size = max(0.9 * share**self._failures, 0.4 / self._failures)
        self.follow_solution()
        return True

    def follow_solution(self) -> None:
        self.solution.update()
        if self.finder.goodness is not self.solution.goodness:
            self.finder.move_to(self.solution.row, self.solution.goodness)

    def _grow_if_finite(self) -> Evaluating[None]:
        """Where every variable is discrete, what is left of the budget can settle the region exactly."""
        archive, best = self.solution.archive, self.best
        is_finite = archive.space.table is not None or archive.space.cell.all()
        if not is_finite or archive.settled(self.solution.variables) is None:
            return
        for _ in range(MOST_TESTS):
            goodness = self.solution.goodness
            if best is None or not best.certified or not self.solution.is_served_by(best):
                alone = CutBox.spanning(archive.space, archive.designs[[self.solution.row]])
                start = yield from self.examiner.check_all(alone, goodness)
            elif best.evidence == "all":
                start = replace(best, goodness=goodness)
            else:
                return
            if best and best.evidence == "samples" and best.precision >= LEAST_PRECISION and not best.certified:
                return  # a wide box with a fair bound says more than a few designs that are certain
            self.claims.append((yield from _grown(start, self.examiner)))
            if not self.solution.update():
                return
            best = self.best


def _grown(claim: Claim, examiner: Examiner) -> Evaluating[Claim]:
    """Add one value at a time, and evaluate every design that joins, while 95% or more of them are good."""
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
