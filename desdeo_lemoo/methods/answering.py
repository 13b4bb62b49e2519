"""One answer: search, then explain, inside one budget."""

from collections.abc import Callable

import numpy as np

from desdeo_lemoo.core.arrays import NO_ROWS, Rows
from desdeo_lemoo.evaluation.evaluator import Evaluating, Evaluator
from desdeo_lemoo.explain.alternatives import COUNT, alternatives
from desdeo_lemoo.explain.answer import Answer
from desdeo_lemoo.explain.assemble import assemble
from desdeo_lemoo.explain.design import Design
from desdeo_lemoo.explain.regions.certify import RegionFinder, budget_for_region
from desdeo_lemoo.explain.trade_offs import TradeOffFinder
from desdeo_lemoo.methods.parts import Parts
from desdeo_lemoo.preferences.goal import Goal
from desdeo_lemoo.runs.step import Stop
from desdeo_lemoo.search.loop import Searched


class Answering:
    """Divides a step's budget and time between the search and the explanation."""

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
        self.reserve = budget_for_region(evaluator.budget, self.archive.space.dimension) if settings.certify else 0
        self.for_search = evaluator.share(evaluator.remaining - self.reserve)
        self.should_stop_search: Callable[[], str | None] = lambda: stop(0.7 if self.reserve else 1.0)
        self._failed_before = len(self.archive.failures)

    def explain(
        self, goal: Goal, searched: Searched | None = None, solution: int | None = None, testable: bool = True
    ) -> Evaluating[Answer]:
        """The answer for the goal's best design, or for a `solution` that must stay as it is."""
        archive, settings = self.archive, self.settings
        # A search that ends early leaves more, but the user did not stop it to spend that on samples.
        evaluator = self.evaluator.share(max(self.reserve, 150))
        if self.reserve and solution is None and not self.stop():
            yield from self._probe_neighbours(evaluator, goal, goal.best())
        names = archive.constraint_names(self.constraint_names)
        tolerance = settings.allowed_loss(goal.scale)
        finder = RegionFinder(
            goal, goal.best() if solution is None else solution, tolerance, names, self.rng, solution is None
        )
        if not testable:
            region = finder.estimate("they come from models of the designs given, and a test needs the problem")
        elif settings.certify:
            region = yield from finder.certify(evaluator, settings.batch, self.stop)
        else:
            region = finder.estimate("certification is off (certify=False)")

        population: Rows = NO_ROWS if searched is None else searched.search.population
        if len(population) == 0:
            population = goal.order(archive.rows)[: settings.population_size]
        groups = self.parts.groups(searched.search) if searched and self.parts.groups else None
        design = Design.at(archive, finder.solution)
        return Answer(
            scale=goal.scale,
            design=design,
            explanation=assemble(goal, design.row, region, population, settings, self.rng, groups),
            alternatives=tuple(Design.at(archive, row) for row in alternatives(goal, design.row, tolerance)),
            violated=tuple(name for name, value in zip(names, design.constraints, strict=True) if value < 0),
            evaluations=self.evaluator.spent,
            failed=len(archive.failures) - self._failed_before,
            ended_by="budget" if searched is None else searched.ended_by,
            history=() if searched is None else tuple(searched.history),
        )

    def _probe_neighbours(self, evaluator: Evaluator, goal: Goal, solution: int) -> Evaluating[None]:
        """Evaluate a few other balances of the objectives, so that the alternatives are near the front."""
        count = len(goal.scale.names)
        if count > 1 and self.archive.space.dimension and self.archive.feasible(solution):
            finder = TradeOffFinder(self.archive, goal.scale, solution)
            hints = [finder.improve(int(i), one_for_one=False) for i in self.rng.permutation(count)[: COUNT + 1]]
            yield from evaluator.evaluate_designs(np.array([hint.variables for hint in hints]))
