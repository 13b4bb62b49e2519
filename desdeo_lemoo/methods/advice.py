"""Help with the next step, for any answer of either method."""

from typing import Any

import numpy as np

from desdeo_lemoo.core.inputs import named_vector
from desdeo_lemoo.core.scale import Scale
from desdeo_lemoo.evaluation.evaluator import Evaluating, Evaluator
from desdeo_lemoo.explain.counterfactual import Counterfactual, find_counterfactual
from desdeo_lemoo.explain.design import Design, WhatIf
from desdeo_lemoo.explain.front import FrontExplanation, explore_front
from desdeo_lemoo.explain.regions.region import is_good
from desdeo_lemoo.explain.trade_offs import TradeOff, TradeOffFinder
from desdeo_lemoo.methods.base import PAYOFF_BUDGET, BaseMethod
from desdeo_lemoo.runs.run import Task
from desdeo_lemoo.runs.step import Stop
from desdeo_lemoo.system.isolation import single_threaded_blas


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
        good = bool(is_good(archive, scale, np.array([row]), best.design.row, region.tolerance)[0])
        return WhatIf(archive.space, scale, Design.at(archive, row), best.design, bool(region.contains(design)), good)

    def trade_off(self, objective: str | int, answer: Any = None) -> TradeOff:
        """What it costs to improve an objective, and a reference point to try. It takes no evaluations."""
        row, column = self.run.answer(answer).design.row, self.scale.index(objective)
        with single_threaded_blas():
            return TradeOffFinder(self.run.archive, self.scale, row).improve(column)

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
