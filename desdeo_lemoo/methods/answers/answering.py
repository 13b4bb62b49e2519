"""One answer: search, then explain, inside one budget."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from desdeo_lemoo.core.arrays import NO_ROWS, Mask, Rows
from desdeo_lemoo.evaluation.evaluator import Evaluating, Evaluator
from desdeo_lemoo.explain.advice.alternatives import alternatives
from desdeo_lemoo.explain.answer import Answer
from desdeo_lemoo.explain.descriptions import in_user_units
from desdeo_lemoo.explain.design import Design
from desdeo_lemoo.explain.explainer import Explainer
from desdeo_lemoo.explain.explanation import RuleSetExplanation
from desdeo_lemoo.explain.ranges import Ranges
from desdeo_lemoo.explain.regions.binomial import Allowance
from desdeo_lemoo.explain.regions.claims import Examiner
from desdeo_lemoo.explain.solution import Solution, best_design
from desdeo_lemoo.methods.answers.budget import LEAST_BUDGET, SEARCH_TIME_SHARE, SPARE_AFTER_EARLY_END, Budget
from desdeo_lemoo.methods.parts import Parts
from desdeo_lemoo.models.learners.rule_learners import rule_learner
from desdeo_lemoo.models.learners.rules import learn_rules
from desdeo_lemoo.preferences.goal import Goal
from desdeo_lemoo.runs.step import Stop
from desdeo_lemoo.search.loop import Searched


class Answering:
    """Gives the search its share of a step's budget and time, and explains what it found with the rest."""

    def __init__(
        self,
        evaluator: Evaluator,
        parts: Parts,
        names: tuple[str, ...] | None,
        rng: np.random.Generator,
        stop: Stop,
    ) -> None:
        settings = parts.search.settings
        self.evaluator, self.archive, self.parts, self.settings = evaluator, evaluator.archive, parts, settings
        self.constraint_names, self.rng, self.stop = names, rng, stop
        self.budget = Budget.of(evaluator.remaining, self.archive.space.dimension) if settings.certify else Budget()
        if parts.groups is not None:  # the published rules take the place of ours
            self.budget = replace(self.budget, further=0)
        self.for_search = evaluator.share(evaluator.remaining - self.budget.explanation)
        time_share = SEARCH_TIME_SHARE if self.budget.explanation else 1.0
        self.should_stop_search: Callable[[], str | None] = lambda: stop(time_share)
        self._failed_before = len(self.archive.failures)

    def explain(
        self, goal: Goal, searched: Searched | None = None, solution: int | None = None, testable: bool = True
    ) -> Evaluating[Answer]:
        """The answer for the goal's best design, or for a `solution` that must stay as it is."""
        archive, settings = self.archive, self.settings
        evaluator = self.evaluator.share(max(self.budget.explanation, SPARE_AFTER_EARLY_END))
        row = best_design(goal) if solution is None else solution
        shown = Solution(goal, row, settings.allowed_loss(goal.scale), may_move=solution is None)
        names = archive.constraint_names(self.constraint_names)
        examiner = Examiner(evaluator, self.rng, settings.batch, self.stop, Allowance())
        explainer = Explainer(shown, examiner, (*goal.scale.names, *names))
        if testable and settings.certify:
            effort = self.budget.effort(evaluator.remaining, explainer.useful_probes, noisy=archive.noisy)
            yield from explainer.investigate(effort, rule_learner(settings.learner))

        population: Rows = NO_ROWS if searched is None else searched.search.population
        if len(population) == 0:
            population = goal.order(archive.rows)[: settings.population_size]
        may_evaluate = testable and settings.certify and not self.stop()
        explanation = yield from explainer.explanation(population, self._why_untested(testable), may_evaluate)
        if searched is not None and self.parts.groups is not None:
            explanation = self._as_published(explanation, *self.parts.groups(searched.search), population)
        others = alternatives(goal, shown.row, explanation.region.tolerance)
        return Answer(
            scale=goal.scale,
            design=shown.design,
            explanation=explanation,
            alternatives=tuple(Design.at(archive, row) for row in others),
            violated=tuple(name for name, value in zip(names, shown.design.constraints, strict=True) if value < 0),
            evaluations=self.evaluator.spent,
            failed=len(archive.failures) - self._failed_before,
            ended_by="budget" if searched is None else searched.ended_by,
            history=() if searched is None else tuple(searched.history),
        )

    def _why_untested(self, testable: bool) -> str:
        if not testable:
            return "they come from models of the designs given, and a test needs the problem"
        if not self.settings.certify:
            return "certification is off (certify=False)"
        if self.stop():
            return "the run was stopped before the test"
        return f"the budget went to the search, and a test needs a budget of {LEAST_BUDGET} or more"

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
