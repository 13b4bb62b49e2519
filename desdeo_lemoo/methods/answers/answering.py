"""One answer: search, then explain, inside one budget."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from desdeo_lemoo.core.arrays import NO_ROWS, Mask, Rows
from desdeo_lemoo.core.scale import Scale
from desdeo_lemoo.core.settings import Settings
from desdeo_lemoo.evaluation.archive import Archive
from desdeo_lemoo.evaluation.evaluator import Evaluating, Evaluator
from desdeo_lemoo.evaluation.imports import ImportCheck
from desdeo_lemoo.explain.advice.alternatives import alternatives
from desdeo_lemoo.explain.answer import OUT_OF_DATE, Answer, Steering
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
from desdeo_lemoo.preferences.fitness import UserFitness
from desdeo_lemoo.preferences.goal import Goal
from desdeo_lemoo.preferences.kinds import KINDS, aim_of
from desdeo_lemoo.preferences.limits import Shortfall, missed
from desdeo_lemoo.preferences.preference import Aim, Preference, StatedPreference
from desdeo_lemoo.runs.step import Stop
from desdeo_lemoo.search.front.coverage import front_of, representatives
from desdeo_lemoo.search.front.solution_set import SetSearch
from desdeo_lemoo.search.loop import Ending, Searched, run_search
from desdeo_lemoo.search.noise import confirmed_best
from desdeo_lemoo.search.state import Search
from desdeo_lemoo.search.stopping import Stopping

SOLUTIONS_TO_PICK_FROM = 30
"""For a preference that points at solutions, unless the settings say how many."""
LEAST_TOLERANCE = 1e-9
"""In ranges, for a design that lies on its limit."""


class Answering:
    """Gives the search its share of a step's budget and time, and explains what it found with the rest."""

    def __init__(
        self,
        evaluator: Evaluator,
        parts: Parts,
        rng: np.random.Generator,
        stop: Stop,
        earlier: Sequence[Answer] = (),
        stated: StatedPreference | None = None,
    ) -> None:
        """`earlier` are the run's answers, whose work need not be done again. A ranking has no `stated` preference."""
        self.evaluator, self.archive, self.parts, self._stated = evaluator, evaluator.archive, parts, stated
        self.settings, self.rng, self.stop = parts.search.settings, rng, stop
        kind = Preference if stated is None else KINDS[stated.kind]
        solutions = self.settings.solutions or SOLUTIONS_TO_PICK_FROM * kind.picks_solutions
        self._solutions = 0 if stated is None else solutions
        self.budget = (ThriftyBudget if self.settings.is_thrifty else Budget)(
            evaluator,
            self.settings,
            solutions=self._solutions or 1,
            limited=kind.has_limits,
            further=parts.groups is None,  # the published rules take the place of our further ones
            is_brief=stated is None,
            by_runs=parts.leads_with_one_scenario,
        )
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
        if self.parts.checks_imports and goal.archive is self.archive:  # the best in one scenario is not the answer
            yield from self._imports.of_winner(goal.order, goal.scale.names)

    def settle(self, searched: Searched, goal: Goal) -> Evaluating[int | None]:
        """See to imports, noise, scatter and scenarios once the search is over.

        It gives the design's row if that is not simply the goal's best.
        """
        evaluator, search = self.evaluator.share(0 if self.stop() else self.evaluator.remaining), searched.search
        yield from self.check_imports(search.goal)
        if self.budget.looks_for_noise and searched.ended_by != Ending.EXHAUSTION:
            yield from (evaluator if search.archive is self.archive else evaluator.of_runs).look_for_noise(search.best)
        if self.budget.building or not (self.budget.explanation or self.budget.solutions):
            yield from evaluator.until_quiet()  # a free worker would have nothing to do
        search.observe()
        if self.budget.building or search.archive is not self.archive:
            return (yield from self._build(search, goal))
        if self.archive.is_decisive:
            return None
        runs = self.budget.confirming_runs
        return (yield from confirmed_best(evaluator, search.goal, runs, self.rng, search.landscape))

    def builder(self, goal: Goal) -> Builder:
        examiner = Examiner(self.evaluator, self.rng, self.settings.batch, self.stop, self._allowance)
        standing = [answer for answer in self._earlier if OUT_OF_DATE not in answer.notes]
        return Builder(goal, examiner, self.settings, self.archive.space.scatters, standing)

    def _build(self, search: Search, goal: Goal) -> Evaluating[int | None]:
        builder = self.builder(goal)
        row = yield from builder.build(search, self.budget, self.is_stopped)
        self._built[row] = builder.reliability
        if self.archive.is_decisive:
            yield from self.check_imports(goal)
            return None
        yield from self.evaluator.repeat(row, self.budget.confirming_runs)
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
        if self._stated is None:
            return (yield from self._explained(goal, searched, solution, untested, earlier))
        aim = aim_of(self._stated, goal.scale)
        if aim.limits:
            goal = yield from self._limits_met_or_nearest(goal, aim)
            solution = None if isinstance(goal.fitness, Shortfall) else solution
        offered = goal
        if solution is not None:  # other solutions need the margins that its scatter does
            offered = replace(goal, reserves=reserves_of(self._built.get(solution), Design.at(self.archive, solution)))
        if self.budget.solutions:
            evaluator = self.evaluator.share(self.budget.solutions)
            search = SetSearch(evaluator, offered, aim.interest, self.parts.auxiliary, self.rng, self.is_stopped)
            yield from search.run()
        explained = self._within_limits(goal, aim, solution) if aim.limits else goal
        answer = yield from self._explained(explained, searched, solution, untested, earlier)
        answer = self._with_set(answer, offered, aim, self._solutions) if self._solutions else answer
        unmet, *others = (missed(aim.limits, goal.scale.normalise(design.objectives)) for design in answer.solutions)
        kept = (design for design, misses in zip(answer.alternatives, others, strict=True) if unmet or not misses)
        return replace(answer, unmet=unmet, alternatives=tuple(kept))

    def _explained(
        self, goal: Goal, searched: Searched | None, solution: int | None, untested: str | None, earlier: Answer | None
    ) -> Evaluating[Answer]:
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
        examiner = Examiner(evaluator, self.rng, settings.batch, self.stop, self._allowance)
        explainer = Explainer(shown, examiner)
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
            violated=tuple(compress(archive.constraint_names, shown.design.constraints < 0)),
            evaluations=self.evaluator.ledger.spent,
            failed=sum(result.failure is not None for result in self.evaluator.ledger.results()),
            notes=tuple(self._imports.notes(shown.row) if self.parts.checks_imports and not untested else ()),
            ended_by="budget" if searched is None else searched.ended_by,
            scenarios=ScenarioResults.of(goal, shown.row, shown.reserves),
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

    # Hard limits, and sets of solutions

    def _limits_met_or_nearest(self, goal: Goal, aim: Aim) -> Evaluating[Goal]:
        """The goal itself, or else that of the feasible design that comes closest. Constraints never give way to it."""
        evaluator = self.evaluator.share(self.budget.limits)

        def is_met() -> bool:
            return goal.is_met_by(goal.best())

        nearest = Goal(self.archive, goal.scale, Shortfall(aim.limits), goal.ceiling)
        for aimed, is_done in ((nearest, is_met), (goal, lambda: not is_met())):
            if evaluator.remaining and not is_done() and not self.is_stopped():
                yield from run_search(
                    evaluator,
                    aimed,
                    self.parts.search,
                    self.rng,
                    stopping=self.budget.stopping(is_first=False),
                    should_stop=lambda done=is_done: "stall" if done() else self.is_stopped(),  # type: ignore[misc]
                )
        yield from self.check_imports(goal if is_met() else nearest)
        return goal if is_met() else nearest

    def _within_limits(self, goal: Goal, aim: Aim, solution: int | None) -> Goal:
        """Rules must not call a design good that passes a limit, so the tolerance ends there.

        Their tests may find a better design. The goal that is returned takes it only if it leaves that tolerance room.
        """
        scale, ceiling = goal.scale, np.min([limit.ceiling for limit in aim.limits], axis=0)
        values = scale.normalise(self.archive.mean_objectives(goal.best() if solution is None else solution))
        ceiling = np.where(ceiling < values, np.inf, ceiling)  # a limit that is not met
        room = np.maximum(ceiling - values, LEAST_TOLERANCE)
        tolerance = np.minimum(self.settings.allowed_loss(scale), room * scale.range)
        self.settings = replace(self.settings, tolerance=tuple(tolerance))
        lowered = np.maximum(ceiling - tolerance / scale.range, values)
        return replace(goal, ceiling=lowered if goal.ceiling is None else np.minimum(lowered, goal.ceiling))

    def _with_set(self, answer: Answer, goal: Goal, aim: Aim, count: int) -> Answer:
        rows, first = front_of(goal), goal.scale.normalise(answer.design.objectives)
        front = goal.scale.normalise(np.reshape([self.archive.mean_objectives(row) for row in rows], (-1, len(first))))
        # With noise, the answer was chosen by models, and a lucky run of a neighbour may seem to dominate it.
        is_other = (front < first).any(axis=1) & (front > first).any(axis=1)
        rows, front = rows[is_other], front[is_other]
        if len(rows):
            region = aim.interest(np.vstack([first, front]))
            rows = goal.order(rows[representatives(front, region, first, count - 1, self.rng)])
        short = f"Only {len(rows) + 1} of the {count} solutions asked for were found; the other designs are no better."
        notes = (*answer.notes, short) if len(rows) + 1 < count else answer.notes
        return replace(answer, alternatives=tuple(Design.at(self.archive, row) for row in rows), notes=notes)


def goal_of(
    stated: StatedPreference, archive: Archive, scale: Scale, settings: Settings, steering: Steering | None
) -> Goal:
    aim, reference = aim_of(stated, scale), KINDS[stated.kind].reference(stated.rows)
    is_own = settings.fitness is not None and reference is not None
    fitness = UserFitness(settings.fitness, reference, scale) if is_own else aim.fitness  # type: ignore[arg-type]
    return Goal(archive, scale, fitness, scale.normalise(steering.waypoint) if steering else None, limits=aim.limits)
