"""One answer: search, then explain, inside one budget."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from desdeo_lemoo.core.arrays import NO_ROWS, Floats, Mask, Rows
from desdeo_lemoo.evaluation.evaluator import Evaluating, Evaluator
from desdeo_lemoo.evaluation.imports import ImportCheck
from desdeo_lemoo.explain.advice.alternatives import alternatives
from desdeo_lemoo.explain.answer import OUT_OF_DATE, Answer
from desdeo_lemoo.explain.builds.reliability import Reliability, reserves_of
from desdeo_lemoo.explain.builds.scenarios import ScenarioResults
from desdeo_lemoo.explain.descriptions import in_user_units
from desdeo_lemoo.explain.design import Design
from desdeo_lemoo.explain.explainer import MOST_DRIFT, Explainer
from desdeo_lemoo.explain.explanation import RuleSetExplanation
from desdeo_lemoo.explain.goodness import Goodness
from desdeo_lemoo.explain.regions.binomial import Allowance
from desdeo_lemoo.explain.regions.claims import Claim, Examiner
from desdeo_lemoo.explain.regions.text import TEST_PUT_OFF, TEST_UNPAID
from desdeo_lemoo.explain.rules import Ranges
from desdeo_lemoo.explain.solution import DRIFT, TIE, Solution
from desdeo_lemoo.methods.answers.budget import LEAST_BUDGET, SEARCH_TIME_SHARE, Budget, ThriftyBudget
from desdeo_lemoo.methods.answers.building import Builder
from desdeo_lemoo.methods.parts import Parts
from desdeo_lemoo.models.learners.rule_learners import rule_learner
from desdeo_lemoo.models.learners.rules import learn_rules
from desdeo_lemoo.preferences.goal import Goal
from desdeo_lemoo.runs.step import Stop
from desdeo_lemoo.search.loop import Ending, Searched
from desdeo_lemoo.search.noise import confirmed_best
from desdeo_lemoo.search.state import Search
from desdeo_lemoo.search.stopping import Stopping


class Answering:
    """Gives the search its share of a step's budget and time, and explains what it found with the rest."""

    def __init__(
        self,
        evaluator: Evaluator,
        parts: Parts,
        names: tuple[str, ...] | None,
        rng: np.random.Generator,
        stop: Stop,
        earlier: Sequence[Answer] = (),
        solutions: int = 1,
        limited: bool = False,
        is_brief: bool = False,
    ) -> None:
        """`earlier` are the run's answers, whose work need not be done again."""
        self.evaluator, self.archive, self.parts = evaluator, evaluator.archive, parts
        self.settings, self.constraint_names, self.rng, self.stop = parts.search.settings, names, rng, stop
        # The published rules take the place of our further ones.
        further, by_runs = parts.groups is None, parts.leads_with_one_scenario
        policy = ThriftyBudget if self.settings.is_thrifty else Budget
        self.budget = policy(evaluator, self.settings, solutions, limited, further, is_brief, by_runs)
        self._earlier = earlier if self.settings.is_thrifty else ()
        self._imports, self._allowance = ImportCheck(evaluator), Allowance()
        self._built: dict[int, Reliability | None] = {}

    def is_stopped(self) -> str | None:
        """By the user, or because the search has had its share of the time."""
        return self.stop(SEARCH_TIME_SHARE if self.budget.explanation else 1.0)

    def should_stop_search(self) -> str | None:
        """Noise can come to light in the middle of a search, which must then end sooner."""
        return self.is_stopped() or (None if self.budget.for_search().remaining else Ending.BUDGET)

    def stopping(self) -> Stopping | None:
        settled = [answer.design.row for answer in self._earlier if answer.ended_by == Ending.SETTLED]
        return self.budget.stopping(not self._earlier, NO_ROWS if self.budget.building else np.array(settled, int))

    def check_imports(self, goal: Goal) -> Evaluating[None]:
        """If the goal's best design has only an imported result, run it."""
        # A noisy problem's design is run afresh anyway, and the best in one scenario is not the answer.
        if self.parts.checks_imports and not self.archive.noisy and goal.archive is self.archive:
            names = (*goal.scale.names, *self.archive.constraint_names(self.constraint_names))
            yield from self._imports.of_winner(goal.order, names)

    def settle(self, searched: Searched, goal: Goal) -> Evaluating[int | None]:
        """See to imports, noise, scatter and scenarios once the search is over.

        It gives the design's row if that is not simply the goal's best.
        """
        evaluator, search = self.evaluator.share(0 if self.stop() else self.evaluator.remaining), searched.search
        yield from self.check_imports(search.goal)
        if self.budget.confirmation and searched.ended_by != Ending.EXHAUSTION:
            yield from (evaluator if search.archive is self.archive else evaluator.of_runs).look_for_noise(search.best)
        if self.budget.building or not (self.budget.explanation or self.budget.solutions):
            yield from evaluator.until_quiet()  # a free worker would have nothing to do
        search.observe()
        if self.budget.building or search.archive is not self.archive:
            return (yield from self._build(search, goal))
        if self.archive.is_decisive:
            return None
        return (yield from confirmed_best(evaluator, search.goal, self.budget.confirmation, self.rng, search.landscape))

    def builder(self, goal: Goal) -> Builder:
        examiner = Examiner(self.evaluator, self.rng, self.settings.batch, self.stop, self._allowance)
        names = self.archive.constraint_names(self.constraint_names)
        standing = [answer for answer in self._earlier if OUT_OF_DATE not in answer.notes]
        return Builder(goal, examiner, self.settings, names, self.archive.space.scatters, standing)

    def reserves(self, row: int) -> Floats:
        """The margins that the scatter needs, if this is the design that was built."""
        return reserves_of(self._built.get(row), Design.at(self.archive, row))

    def _build(self, search: Search, goal: Goal) -> Evaluating[int | None]:
        builder = self.builder(goal)
        row = yield from builder.build(search, self.budget, self.is_stopped)
        self._built[row] = builder.reliability
        if self.archive.is_decisive:
            yield from self.check_imports(goal)
            return None
        yield from self.evaluator.repeat(row, self.budget.confirmation * self.archive.noisy)
        return row

    def explain(
        self,
        goal: Goal,
        searched: Searched | None = None,
        solution: int | None = None,
        untested: str | None = None,
        earlier: Answer | None = None,
    ) -> Evaluating[Answer]:
        """The answer for the goal's best design, or for a `solution` that must stay as it is.

        `untested` says why nothing may be evaluated. The test of an `earlier` answer is kept if it serves this one.
        """
        archive, settings = self.archive, self.settings
        builder, reliability = self.builder(goal), None
        row = builder.best_evaluated() if solution is None else solution
        if archive.space.scatters:
            kept = earlier.explanation.reliability if earlier and earlier.design.row == row else None
            if (reliability := self._built.get(row, kept)) is None:
                test = builder.test_of(min(self.budget.units, self.evaluator.remaining))
                reliability = builder.with_cost((yield from builder.judged(row, test)), row)
        evaluator = self.budget.for_explanation()
        shown = Solution(goal, row, settings.allowed_loss(goal.scale), solution is None, reliability)
        names = archive.constraint_names(self.constraint_names)
        examiner = Examiner(evaluator, self.rng, settings.batch, self.stop, self._allowance)
        explainer = Explainer(shown, examiner, (*goal.scale.names, *names))
        current = [
            a for a in reversed(self._earlier) if a.explanation.region.lower_bound and OUT_OF_DATE not in a.notes
        ]
        if reliability is not None and reliability.samples:  # another answer's tests have had their own allowance
            current = [answer for answer in current if answer.design.row == row]
        drift = MOST_DRIFT if earlier else TIE if goal.hard_limits else DRIFT  # a raised tolerance could pass a limit
        for answer in [earlier] if earlier else current:
            old = answer.explanation
            goodness = Goodness(archive, answer.scale, answer.objectives, old.region.tolerance)
            if shown.is_served_by(Claim(old.region.cut_box, goodness, 0.0, "models"), drift):
                explainer.go_on_from(old, goodness)
                examiner.allowance.left = min(old.allowance or 1, examiner.allowance.left)
                break
        if untested is None and settings.certify and (evaluator.remaining or not settings.is_thrifty):
            effort = self.budget.effort(evaluator.remaining, explainer.useful_probes)
            yield from explainer.investigate(effort, rule_learner(settings.learner))

        population = searched.search.population if searched and searched.search.archive is archive else NO_ROWS
        if len(population) == 0:
            population = goal.order(archive.rows)[: settings.population_size]
        may_evaluate = untested is None and settings.certify and not self.stop()
        explanation = yield from explainer.explanation(population, untested or self._why_untested(), may_evaluate)
        if searched is not None and self.parts.groups is not None:
            explanation = self._as_published(explanation, *self.parts.groups(searched.search), population)
        others = alternatives(goal, shown.row, explanation.region.tolerance, shown.reserves)
        return Answer(
            scale=goal.scale,
            design=shown.design,
            explanation=explanation,
            alternatives=tuple(Design.at(archive, row) for row in others),
            violated=tuple(name for name, value in zip(names, shown.design.constraints, strict=True) if value < 0),
            evaluations=self.evaluator.ledger.spent,
            failed=sum(result.failure is not None for result in self.evaluator.ledger.results()),
            notes=tuple(self._imports.notes(shown.row) if self.parts.checks_imports and not untested else ()),
            ended_by="budget" if searched is None else searched.ended_by,
            scenarios=ScenarioResults.of(goal, shown.row, names, shown.reserves),
            history=() if searched is None else tuple(searched.history),
        )

    def _why_untested(self) -> str:
        if not self.settings.certify:
            return "certification is off (certify=False)"
        if self.stop():
            return "the run was stopped before the test"
        if self.settings.is_thrifty and self.settings.total_budget and not self.budget.explanation:
            return TEST_PUT_OFF
        if not (self.budget.explanation or self.budget.building or self.evaluator.ledger.spent_before):
            least = LEAST_BUDGET * self.archive.runs_per_design
            return f"the budget went to the search, and a test needs a budget of {least} or more"
        return TEST_UNPAID

    def _as_published(
        self, explanation: RuleSetExplanation, rows: Rows, high: Mask, population: Rows
    ) -> RuleSetExplanation:
        """With the XLEMOO paper's rules, which describe its H-group, and its Table 2."""
        archive = self.archive
        found = learn_rules(rule_learner(self.settings.learner), archive.points[rows], high, self.rng)
        rules = in_user_units(found, archive, rows, high, "in the H-group")
        limits = Ranges.from_rules(rules, archive.space.names, explanation.solution, archive.designs[population])
        basis = f"the H-group ({high.sum():,} designs) against the L-group ({(~high).sum():,})"
        families = tuple(replace(family, rule=None) for family in explanation.families)
        return replace(explanation, rules=rules, limits=limits, rules_basis=basis, published=True, families=families)
