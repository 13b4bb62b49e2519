"""From a search's nominal best design to one that can be built: improve it, run it, and test its units."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.core.scatter import Scatter
from desdeo_lemoo.core.settings import Settings
from desdeo_lemoo.evaluation.evaluator import Evaluating, Evaluator
from desdeo_lemoo.evaluation.failures import nothing_works
from desdeo_lemoo.explain.answer import Answer
from desdeo_lemoo.explain.builds.causes import with_causes
from desdeo_lemoo.explain.builds.reliability import Reliability
from desdeo_lemoo.explain.builds.testing import UnitTest, planned_test
from desdeo_lemoo.explain.design import with_few_digits
from desdeo_lemoo.explain.regions.binomial import BinomialTest, fewest_samples
from desdeo_lemoo.explain.regions.certify import LAST_LEVEL, LEVEL_WITH_RETRY
from desdeo_lemoo.explain.regions.claims import Examiner
from desdeo_lemoo.explain.solution import best_design
from desdeo_lemoo.methods.answers.budget import Budget
from desdeo_lemoo.preferences.goal import Goal
from desdeo_lemoo.preferences.limits import missed
from desdeo_lemoo.search.robust.chance import Population, improved
from desdeo_lemoo.search.robust.steps import RobustSearch
from desdeo_lemoo.search.robust.units import UnitModel
from desdeo_lemoo.search.state import CLEAR_GAIN, Search

# All tuned.
RISK_SHARE = 2 / 3
"""Of the failures that are allowed. The rest is for the models' error, and for luck in the test."""
CHEAP = 0.25
"""Of the tolerance. More margin is taken while it costs less, since the test can then show the whole reliability."""
PASSING = 0.9
"""The chance of passing its test that a design is then given."""
OTHER_PLACES, PLACE = 2, 0.25
TURNS, ATTEMPTS = 4, 2
RESOLUTIONS, ROUNDING_LOSS = (1e-3, 1e-4, 1e-5, 1e-6), 1e-4
MOST_COMPARED, FEW_DRAWS = 100, 64
LEAST_COST = 1e-4
"""Of an objective's range."""


@dataclass(eq=False)
class Builder:
    goal: Goal
    examiner: Examiner
    settings: Settings
    scatters: Mapping[int, Scatter]
    earlier: Sequence[Answer] = ()
    """Answers that stand, whose tests need not be made again."""

    def __post_init__(self) -> None:
        self.evaluator, self.archive, self.space = self.examiner.evaluator, self.goal.archive, self.goal.archive.space
        self.reliability: Reliability | None = None

    @cached_property
    def model(self) -> UnitModel:
        return UnitModel(self.goal, self.scatters)

    def build(self, nominal: Search, budget: Budget, is_late: Callable[[], object]) -> Evaluating[int]:
        """The row of the design. With scatter, `reliability` is then its own."""
        share, size = budget.for_building(), self.archive.runs_per_design
        places = nominal.best_of_each_place(PLACE)
        places = nominal.archive.points[places[nominal.archive.feasible(places) & (places != nominal.best)]]
        start, risk = nominal.archive.points[nominal.best], RISK_SHARE * (1 - self.settings.reliability)
        search = RobustSearch(self.model, start, self.examiner.rng, 1 - risk, list(places[:OTHER_PLACES]))
        yield from share.evaluate_designs(nominal.archive.designs[[nominal.best], : len(self.space.names)])
        last = ATTEMPTS + (size > 1 and bool(self.scatters))
        steps = share.of_runs.share(max(share.of_runs.remaining - last * size, 0))
        yield from search.run(steps, is_late, settles=self.settings.is_thrifty)
        test = self.test_of(budget.units)
        row = yield from self._chosen(search, share, test)
        if not self.scatters:
            return row
        if size > 1:  # the best design without scatter has been sought in one scenario only
            exact = RobustSearch(UnitModel(self.goal, {}), search.point, search.rng, 1)
            if share.remaining and (best := exact.solve(1, TURNS)) is not None:
                yield from share.evaluate_designs(best.design[None])
        found = yield from self.judged(row, test)
        # Units that fail have shown the models where they were wrong.
        if found.is_refuted and not self.examiner.should_stop():
            spare = self.evaluator.remaining - budget.solutions - ATTEMPTS
            if (test := self.test_of(min(budget.units, spare))) is not None and test.target >= found.share_good:  # type: ignore[operator]
                row, before = (yield from self._chosen(search, self.evaluator.share(ATTEMPTS), test)), row
                found = found if row == before else (yield from self.judged(row, test))
        self.reliability = self.with_cost(found, row)
        return row

    def judged(self, row: int, test: BinomialTest | None) -> Evaluating[Reliability]:
        """No units are spent on a design whose exact values already miss a constraint or a limit.

        Nor on one that has had its test, or else asking again would pass a poor design by luck.
        """
        limits, allowance = [limit.text for limit in self.goal.hard_limits], self.examiner.allowance
        for answer in reversed(self.earlier):
            old = answer.explanation.reliability
            is_same = answer.design.row == row and [limit.text for limit in answer.hard_limits] == limits
            if is_same and old and old.samples and old.required == self.settings.reliability:
                allowance.left = min(allowance.left, answer.explanation.allowance or 1)
                return old
        may_work = self.archive.feasible(row) and self._meets_limits(row)
        return (yield from self.assessed(self.archive.designs[row], test if may_work else None))

    def assessed(self, design: Floats, test: BinomialTest | None) -> Evaluating[Reliability]:
        """Without a `test` it is by the models alone."""
        space, limits = self.space, self.goal.hard_limits
        goal = Goal(self.archive, self.goal.scale, self.goal.fitness, limits=limits)  # a waypoint does not bind units
        if test is not None:
            self.model.fit(design)
        units = UnitTest(self.examiner, goal, self.model.penalty_level)
        scatter = {space.names[j]: str(each) for j, each in self.scatters.items()}
        found = Reliability(self.settings.reliability, scatter, scenarios=self.archive.runs_per_design)
        if test is not None:
            found = yield from units.run(found, design, self.scatters, test)
        tolerance = self.settings.allowed_loss(goal.scale)
        return with_causes(found, self.model.for_goal(goal), design, units.names, tolerance)

    def retested(self, old: Reliability, design: Floats) -> Evaluating[Reliability]:
        """With a new test, if it has had none, or the budget allows one that it may well do better in."""
        needed = fewest_samples(LEVEL_WITH_RETRY * self.examiner.allowance.left, old.required)
        test = self.test_of(min(self.evaluator.remaining, max(needed, 2 * old.samples)))
        if test is None or (old.samples and (old.is_shown or old.falls_short or test.samples <= old.samples)):
            return old
        new = yield from self.assessed(design, test)
        is_telling = new.is_refuted or (new.lower_bound or 0) >= (old.lower_bound or 0)
        return replace(new, cost=old.cost, nominal_share=old.nominal_share) if is_telling else old

    def with_cost(self, found: Reliability, row: int) -> Reliability:
        goal, archive, best = self.goal, self.archive, self.goal.best()
        is_good = goal.is_met_by(row) and self._meets_limits(row)
        if archive.noisy or not is_good:  # the best of noisy results is luck
            return found
        losses = goal.scale.sign * (archive.objectives[row] - archive.objectives[best])
        cost = {goal.scale.names[i]: float(losses[i]) for i in np.flatnonzero(losses > LEAST_COST * goal.scale.range)}
        has_models = cost and found.expected is not None and self.model.fit(archive.designs[best])
        share = Population(self.model, archive.designs[best], caution=0.0).share if has_models else None
        return replace(found, cost=cost, nominal_share=share)

    def best_evaluated(self) -> int:
        """The best design that has been run: by the models, unless results decide. It is feasible if any is."""
        goal, archive = self.goal, self.archive
        if not archive.any_succeeded:
            raise nothing_works(self.evaluator.log)
        if archive.is_decisive:
            return best_design(goal)
        rows = goal.order(archive.rows)
        rows = rows[goal.scores(rows)[0] == goal.scores(rows[:1])[0]]
        if not self.model.fit(archive.designs[rows[0]]):
            return int(rows[0])
        rows, required = rows[:: len(rows) // MOST_COMPARED + 1], self.settings.reliability
        return min(
            rows.tolist(), key=lambda r: Population(self.model, archive.designs[r], 1, FEW_DRAWS).score(required)
        )

    def test_of(self, samples: int) -> BinomialTest | None:
        """It leaves some of the allowance if there is a budget for another test."""
        left, required = self.examiner.allowance.left, self.settings.reliability
        has_more = self.evaluator.remaining >= samples + fewest_samples(left)
        has_more &= samples >= fewest_samples(LEVEL_WITH_RETRY * left, required)
        level = (LEVEL_WITH_RETRY if has_more else LAST_LEVEL) * left
        return planned_test(samples, level, required, ends_early=True)

    def _meets_limits(self, row: int) -> bool:
        return not missed(self.goal.hard_limits, self.goal.scale.normalise(self.archive.mean_objectives(row)))

    def _chosen(self, search: RobustSearch, share: Evaluator, test: BinomialTest | None) -> Evaluating[int]:
        """The models' design, once a run has shown that it is feasible. Each that is not has improved them."""
        archive, goal = self.archive, self.goal
        for _ in range(ATTEMPTS + share.remaining):
            if self.examiner.should_stop() or (best := search.solve(1, TURNS)) is None:
                break
            best, chance = self._surer(best, search, test)
            if (tested := self._tested_like(best)) is not None:
                return tested
            rows = yield from share.evaluate_designs(self._rounded(best, chance)[None])
            if len(rows) == 0:
                break
            if goal.is_met_by(rows[0]) and not archive.is_decisive:
                return int(rows[0])
            if not share.remaining or (goal.best() == rows[0] and self.settings.is_thrifty):
                break
        return self.best_evaluated()

    def _surer(self, best: Population, search: RobustSearch, test: BinomialTest | None) -> tuple[Population, float]:
        """With the chance that it was found for."""
        if test is None or not self.scatters:
            return best, search.chance
        scale, least = self.goal.scale, test.poor_share_that_passes(PASSING)
        spare = CHEAP * (self.settings.allowed_loss(scale) / scale.range).min() * self.goal.unit
        for risk in (least, np.sqrt(least * (1 - search.chance))) if least < 1 - search.chance else ():
            surer = improved(best, 1 - risk, TURNS - 1, search.rng)
            if surer.score(1 - risk)[0] == 0 and surer.fitness <= best.fitness + spare:
                return surer, 1 - risk
        return best, search.chance

    def _tested_like(self, best: Population) -> int | None:
        """The row of an earlier answer that is about as good. Its near twin would need a whole test of its own."""
        for answer in reversed(self.earlier):
            if (old := answer.explanation.reliability) and old.samples and not old.falls_short:
                units = Population(self.model, self.archive.designs[answer.design.row], 1, best.draws)
                shortfall, fitness = units.score(self.settings.reliability)
                is_as_good = fitness <= best.fitness + CLEAR_GAIN * self.goal.unit
                if shortfall == 0 and is_as_good and self.goal.is_met_by(answer.design.row):
                    return answer.design.row
        return None

    def _rounded(self, best: Population, chance: float) -> Floats:
        """The very design that is tested is the one that is printed."""
        shortfall, fitness = best.score(chance)
        for resolution in RESOLUTIONS:
            design = with_few_digits(self.space, best.point[None], resolution)[0]
            rounded = Population(self.model, design, 1, best.draws)
            is_as_sure = self.space.allows(rounded.point[None])[0] and rounded.score(chance)[0] <= shortfall + 0.01
            if is_as_sure and rounded.fitness <= fitness + ROUNDING_LOSS:
                return rounded.design
        return best.design
