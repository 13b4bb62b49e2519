"""Help with the next step, for any answer of either method."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from itertools import chain
from typing import Any, cast

import numpy as np

from desdeo_lemoo.core.errors import InputError
from desdeo_lemoo.core.inputs import named_vector
from desdeo_lemoo.core.limits import MAX_BUDGET
from desdeo_lemoo.core.scatter import Scatter
from desdeo_lemoo.evaluation.evaluator import Evaluating, Evaluator
from desdeo_lemoo.evaluation.failures import Failures
from desdeo_lemoo.evaluation.trials import Purpose
from desdeo_lemoo.explain.advice.counterfactual import Counterfactual, find_counterfactual
from desdeo_lemoo.explain.advice.front import FrontExplanation, explore_front
from desdeo_lemoo.explain.advice.trade_offs import TradeOff
from desdeo_lemoo.explain.answer import trade_offs
from desdeo_lemoo.explain.builds.reliability import Reliability
from desdeo_lemoo.explain.builds.testing import planned_test
from desdeo_lemoo.explain.design import Design, WhatIf
from desdeo_lemoo.explain.explainer import Explainer
from desdeo_lemoo.explain.goodness import Goodness
from desdeo_lemoo.explain.regions.binomial import ERROR_ALLOWANCE, Allowance, fewest_samples
from desdeo_lemoo.explain.regions.claims import Examiner
from desdeo_lemoo.explain.solution import Solution
from desdeo_lemoo.methods.answers import budget
from desdeo_lemoo.methods.answers.building import Builder
from desdeo_lemoo.methods.answers.revision import BEATEN, goal_behind, with_note
from desdeo_lemoo.methods.base import BaseMethod, Request, Response
from desdeo_lemoo.preferences.fitness import WeightedSum
from desdeo_lemoo.preferences.goal import Goal
from desdeo_lemoo.runs.run import Run, Task
from desdeo_lemoo.runs.step import Plan, Stop
from desdeo_lemoo.tables.problem import LookUp

UNITS = fewest_samples(ERROR_ALLOWANCE)


def offered_test(run: Run, most: int = MAX_BUDGET) -> int | None:
    """The evaluations to offer for testing what is `untested` in the latest answer."""
    return offered_units(run, most, budget.USUAL_CERTIFICATE * len(untested(run)))


def offered_units(run: Run, most: int, designs: int = UNITS) -> int | None:
    """The evaluations for so many designs, or as many as are left; None if those are too few for a test."""
    size = run.archive.runs_per_design
    count = run.affordable(min(designs * size, most))
    return None if count < budget.LEAST_TEST * size else count


def untested(run: Run) -> list[str]:
    """The latest answer's "built units" if they have had no test, and its "ranges" unless they are certified."""
    if not run.answers or not run.answers[-1].feasible:
        return []
    reliability, region = run.answers[-1].explanation.reliability, run.answers[-1].explanation.region
    has_units = reliability is not None and not reliability.samples and not run.answers[-1].unmet
    return ["built units"] * has_units + ["ranges"] * (not region.certified)


class AdvisingMethod(BaseMethod[Request, Response]):
    """Each of these is about the latest answer unless it is given another."""

    def evaluate(self, x: Any, answer: Any = None) -> WhatIf:
        """Evaluate the decision maker's own design, and set it beside the best. It joins the archive."""
        design = self.run.archive.space.design(x)
        task = Task("evaluate", tuple(design.tolist()))
        row = self._aside(task, lambda evaluator, *_: evaluator.evaluate_own(design))
        archive, scale = self.run.archive, self._declared_scale()
        if answer is None and not self.run.answers:
            return WhatIf(archive.space, scale, Design.at(archive, row), None, None, None)
        best = self.run.answer(answer)
        region = best.explanation.region
        good = bool(Goodness(archive, scale, best.objectives, region.tolerance)(np.array([row]))[0])
        own = Design.at(archive, row)
        unmet = best.limits_missed(own.objectives)
        return WhatIf(archive.space, scale, own, best.design, bool(region.contains(design)), good and not unmet, unmet)

    def trade_off(self, objective: str | int, answer: Any = None) -> TradeOff:
        """What it costs to improve an objective, by a design that has been evaluated. It takes no new evaluations."""
        return trade_offs(self.run.answer(answer), self.run.archive)[self.scale.index(objective)]

    def certify(self, evaluations: int) -> Response:
        """Spend up to this many more evaluations on testing the latest answer's region, and give the answer anew.

        The design stays as it is. The region is replaced only by one that is surer, or as sure and wider. With
        scatter, a test of built units comes first, unless they have had one that a larger test would not improve.
        """
        self._check_test_size("certify()", evaluations)
        if not self.run.answer().feasible:
            raise InputError("The latest answer is not feasible, so it has no region to test.")
        self._complete(self._plan_to_certify(int(evaluations)))
        return cast(Response, self._request())

    def assess(self, scatter: Any = None, design: Any = None, evaluations: int | None = None) -> Reliability:
        """Test built units of a design, by default the latest answer's, and say which tolerances could be loosened.

        `scatter`, such as `{"R1": "+-5%"}`, takes the place of those variables' own. One scatter alone is for all that
        have one. `evaluations` are 59 for each scenario unless stated. With 0, the models answer alone.
        """
        run, space = self.run, self.run.archive.space
        if isinstance(self.problem.model, LookUp):
            raise InputError("A table has only its own rows, so no units can be built from it.")
        if not (scatters := space.scatters_with(scatter)):
            raise InputError('Nothing scatters. Say what does, as in assess({"R1": "+-1%"}) or assess("+-1%").')
        values = run.answer().variables if design is None else space.design(getattr(design, "variables", design))
        count = UNITS * run.archive.runs_per_design if evaluations is None else evaluations
        if count != 0:
            self._check_test_size("assess()", count)
            if self.problem.model is None:
                raise InputError(
                    "A laboratory's units are tested with its answer. For the models' view, pass evaluations=0."
                )
        if run.scale is None:
            raise InputError("There is no answer yet: call iterate() first.")

        def work(whole: Evaluator, rng: np.random.Generator, stop: Stop) -> Evaluating[Reliability]:
            test = planned_test(whole.remaining, ERROR_ALLOWANCE, self.settings.reliability, ends_early=False)
            examiner = Examiner(whole, rng, self.settings.batch, stop, Allowance())
            found = yield from self._builder(examiner, scatters).assessed(values, test)
            last = run.answers[-1] if run.answers else None
            if last and found.samples and scatters == space.scatters and np.array_equal(values, last.variables):
                run.answers[-1] = with_note(last, found.as_further_test())
            return found

        is_new = run.task is None or run.task.kind != "assess"
        if count and is_new and offered_units(run, count) is None:
            raise InputError(
                f"The total budget has {run.left} left, too few for a test. For the models' view, pass evaluations=0."
            )
        widths = ((j, s.width, s.is_uniform, s.is_relative) for j, s in scatters.items())
        return self._complete(Plan(Task("assess", (count, *values, *map(float, chain(*widths)))), work, count))

    def _builder(self, examiner: Examiner, scatters: Mapping[int, Scatter]) -> Builder:
        """For the latest answer's hard limits. Without an answer any ranges will do, as only the constraints count."""
        run, scale = self.run, self._declared_scale()
        if run.answers:
            goal = goal_behind(run.answers[-1], run)
        else:
            ones = np.ones(len(scale.names))
            goal = Goal(run.archive, scale if scale.complete else scale.completed(ones[None]), WeightedSum(ones))
        return Builder(goal, examiner, self.settings, scatters)

    def _check_test_size(self, call: str, evaluations: Any) -> None:
        least = budget.LEAST_TEST * self.run.archive.runs_per_design
        if isinstance(evaluations, bool) or not isinstance(evaluations, int | np.integer):
            raise InputError(f"{call} takes a whole number of evaluations, not {evaluations!r}.")
        if not least <= evaluations <= MAX_BUDGET:
            raise InputError(f"{call} takes from {least} to {MAX_BUDGET:,} evaluations, not {evaluations:,}.")

    def _unfinished_plan(self) -> Plan | None:
        task = self.run.task
        return self._plan_to_certify(int(task.values[1])) if task and task.kind == "certify" else None

    def _plan_to_certify(self, evaluations: int) -> Plan:
        run, answer = self.run, self.run.answer()

        def work(whole: Evaluator, rng: np.random.Generator, stop: Stop) -> Evaluating[None]:
            evaluator, old = whole.share(whole.remaining, Purpose.EXPLANATION), answer.explanation
            allowance = Allowance() if old.allowance is None else Allowance(old.allowance)
            solution = Solution.as_shown(run.archive, answer.scale, answer.design, old.region.tolerance)
            examiner = Examiner(evaluator, rng, self.settings.batch, stop, allowance)
            if old.reliability is not None:
                builder = self._builder(examiner, run.archive.space.scatters)
                surer = yield from builder.retested(old.reliability, answer.variables)
                old = replace(old, reliability=surer, allowance=allowance.left)
            explainer = Explainer(solution, examiner)
            new = yield from explainer.retested(old, budget.effort(evaluator.remaining, 0, allowance.left))
            new = replace(new, hints=tuple(h for h in trade_offs(answer, run.archive) if h.reference is not None))
            losses = solution.goodness.losses(run.archive.rows[run.archive.feasible(run.archive.rows)])
            beaten = run.archive.is_decisive and ((losses <= 0).all(axis=1) & (losses < 0).any(axis=1)).any()
            notes = with_note(answer, BEATEN).notes if beaten else answer.notes
            run.answers[-1] = replace(
                answer,
                explanation=new,
                evaluations=answer.evaluations + whole.of_runs.spent,
                failed=answer.failed + sum(result.failure is not None for result in whole.ledger.results()),
                failures=Failures.of(run.archive),
                notes=notes,
                left=run.left,
                improving=bool(beaten) or answer.improving,
            )

        return Plan(Task("certify", (answer.number, evaluations)), work, evaluations)

    def counterfactual(self, objective: str | int, value: float, answer: Any = None) -> Counterfactual:
        """The smallest change to the design that makes an objective `value` or better."""
        row, column = self.run.answer(answer).design.row, self.scale.index(objective)
        target = float(named_vector([value], [self.scale.names[column]], "target")[0])

        def work(evaluator: Evaluator, rng: np.random.Generator, stop: Stop) -> Evaluating[Counterfactual]:
            return find_counterfactual(evaluator, self.scale, row, column, target, self._parts().auxiliary, rng, stop)

        return self._aside(Task("counterfactual", (row, column, target)), work)

    def explore_front(self) -> FrontExplanation:
        """Spend one budget on the whole Pareto front, and say what its designs share."""
        if not self._scale_known:
            self.start()

        def work(evaluator: Evaluator, rng: np.random.Generator, stop: Stop) -> Evaluating[FrontExplanation]:
            return explore_front(evaluator, self.scale, self.settings, self._parts().auxiliary, rng, stop)

        return self._aside(Task("front"), work)

    def _aside(self, task: Task, work: Callable[..., Evaluating[Any]]) -> Any:
        """A step beside the answers."""
        return self._complete(Plan(task, work, self.settings.most_per_answer or budget.SIDE_BUDGET))
