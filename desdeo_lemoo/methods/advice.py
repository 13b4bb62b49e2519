"""Help with the next step, for any answer of either method."""

from dataclasses import replace
from typing import Any

import numpy as np

from desdeo_lemoo.core.errors import InputError
from desdeo_lemoo.core.inputs import named_vector
from desdeo_lemoo.core.limits import MAX_BUDGET
from desdeo_lemoo.core.scale import Scale
from desdeo_lemoo.evaluation.evaluator import Evaluating, Evaluator
from desdeo_lemoo.explain.advice.counterfactual import Counterfactual, find_counterfactual
from desdeo_lemoo.explain.advice.front import FrontExplanation, explore_front
from desdeo_lemoo.explain.advice.trade_offs import TradeOff
from desdeo_lemoo.explain.answer import trade_offs
from desdeo_lemoo.explain.design import Design, WhatIf
from desdeo_lemoo.explain.explainer import Explainer
from desdeo_lemoo.explain.goodness import Goodness
from desdeo_lemoo.explain.regions.binomial import ERROR_ALLOWANCE, LEAST_PRECISION, Allowance, fewest_samples
from desdeo_lemoo.explain.regions.claims import Examiner
from desdeo_lemoo.explain.solution import Solution
from desdeo_lemoo.methods.answers.budget import Budget
from desdeo_lemoo.methods.base import PAYOFF_BUDGET, BaseMethod
from desdeo_lemoo.runs.run import Task
from desdeo_lemoo.runs.step import Stop

LEAST_TEST = fewest_samples(ERROR_ALLOWANCE, LEAST_PRECISION)
_BEATEN = "A later evaluation found a design that is better than this one. The next search goes on from it."


class AdvisingMethod(BaseMethod):
    """Each of these is about the latest answer unless it is given another."""

    def evaluate(self, x: Any, answer: Any = None) -> WhatIf:
        """Evaluate the decision maker's own design, and set it beside the best. It joins the archive."""
        design, archive = self.problem.space.design(x), self.run.archive

        row = self._complete(
            Task("evaluate", tuple(design.tolist())), lambda *_: self._evaluator().evaluate_own(design)
        )
        scale = self.run.scale or Scale.declared(self.problem, count=max(archive.objective_count, 1))
        assert scale is not None
        if answer is None and not self.run.answers:
            return WhatIf(archive.space, scale, Design.at(archive, row), None, None, None)
        best = self.run.answer(answer)
        region = best.explanation.region
        good = bool(Goodness(archive, scale, best.objectives, region.tolerance)(np.array([row]))[0])
        return WhatIf(archive.space, scale, Design.at(archive, row), best.design, bool(region.contains(design)), good)

    def trade_off(self, objective: str | int, answer: Any = None) -> TradeOff:
        """What it costs to improve an objective, by a design that has been evaluated. It takes no new evaluations."""
        return trade_offs(self.run.answer(answer), self.run.archive)[self.scale.index(objective)]

    def certify(self, evaluations: int) -> Any:
        """Spend up to this many more evaluations on testing the latest answer's region, and give the answer anew.

        The design stays as it is. The region is replaced only by one that is surer, or as sure and wider.
        """
        if isinstance(evaluations, bool) or not isinstance(evaluations, int | np.integer):
            raise InputError(f"certify() takes a whole number of evaluations, not {evaluations!r}.")
        if not LEAST_TEST <= evaluations <= MAX_BUDGET:
            raise InputError(f"certify() takes from {LEAST_TEST} to {MAX_BUDGET:,} evaluations, not {evaluations:,}.")
        run, answer = self.run, self.run.answer()
        if not answer.feasible:
            raise InputError("The latest answer is not feasible, so it has no region to test.")

        def work(rng: np.random.Generator, stop: Stop) -> Evaluating[None]:
            evaluator, old = self._step_evaluator(int(evaluations)), answer.explanation
            allowance = Allowance() if old.allowance is None else Allowance(old.allowance)
            solution = Solution.as_shown(run.archive, answer.scale, answer.design, old.region.tolerance)
            outputs = (*answer.scale.names, *run.archive.constraint_names(run.constraint_names))
            explainer = Explainer(solution, Examiner(evaluator, rng, self.settings.batch, stop, allowance), outputs)
            new = yield from explainer.retested(old, Budget().effort(evaluator.remaining, 0, allowance.left))
            new = replace(new, hints=tuple(h for h in trade_offs(answer, run.archive) if h.reference is not None))
            losses = solution.goodness.losses(run.archive.rows[run.archive.feasible(run.archive.rows)])
            beaten = not run.archive.noisy and ((losses <= 0).all(axis=1) & (losses < 0).any(axis=1)).any()
            notes = (*answer.notes, _BEATEN) if beaten and _BEATEN not in answer.notes else answer.notes
            spent, improving = answer.evaluations + evaluator.spent, bool(beaten) or answer.improving
            run.answers[-1] = replace(answer, explanation=new, evaluations=spent, notes=notes, improving=improving)
            run.archive.edits += 1  # a checkpoint must be written anew, since one of its answers has changed

        self._complete(Task("certify", (answer.number, int(evaluations))), work)
        return self._request()

    def counterfactual(self, objective: str | int, value: float, answer: Any = None) -> Counterfactual:
        """The smallest change to the design that makes an objective `value` or better."""
        row, column = self.run.answer(answer).design.row, self.scale.index(objective)
        target = float(named_vector([value], [self.scale.names[column]], "target")[0])

        def work(rng: np.random.Generator, stop: Stop) -> Evaluating[Counterfactual]:
            return find_counterfactual(
                self._evaluator(), self.scale, row, column, target, self._parts().auxiliary, rng, stop
            )

        return self._complete(Task("counterfactual", (row, column, target)), work)

    def explore_front(self) -> FrontExplanation:
        """Spend one budget on the whole Pareto front, and say what its designs share."""
        if not self._scale_known:
            self.start()
        return self._complete(
            Task("front"),
            lambda rng, stop: explore_front(
                self._evaluator(), self.scale, self.settings, self._parts().auxiliary, rng, stop
            ),
        )

    def _evaluator(self) -> Evaluator:
        return self._step_evaluator(self.settings.budget or PAYOFF_BUDGET)
