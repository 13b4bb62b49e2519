"""The smallest change to a design that reaches a stated objective value."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from desdeo_lemoo.core.arrays import Floats, Rows
from desdeo_lemoo.core.scale import Scale
from desdeo_lemoo.core.space import Space
from desdeo_lemoo.evaluation.evaluator import Evaluating, Evaluator
from desdeo_lemoo.explain.design import NOT_TESTED, Design, objective_table, variable_table
from desdeo_lemoo.explain.wording.document import Block, Printable
from desdeo_lemoo.explain.wording.numbers import number
from desdeo_lemoo.preferences.fitness import WeightedSum
from desdeo_lemoo.preferences.goal import Goal
from desdeo_lemoo.search.loop import run_search
from desdeo_lemoo.search.parts import SearchParts


@dataclass(frozen=True, eq=False)
class Counterfactual(Printable):
    """`design` was evaluated, is feasible and reaches the target. It is None if none was found."""

    space: Space
    scale: Scale
    objective: str
    target: float
    origin: Design
    design: Design | None
    evaluations: int

    @property
    def found(self) -> bool:
        return self.design is not None

    def blocks(self) -> list[Block]:
        aim = f"{self.objective} = {number(self.target)} or better"
        if self.design is None:
            return [f"No feasible design with {aim} was found in {self.evaluations} evaluations."]
        old, new = self.origin, self.design
        return [
            f"The smallest change found that gives {aim}, verified by evaluation:",
            variable_table(self.space, {"Now": old.variables, "Changed": new.variables}),
            objective_table(self.scale, {"Now": old.objectives, "Changed": new.objectives}),
            *[NOT_TESTED] * bool(self.space.scatters),
        ]


@dataclass(eq=False)
class _Nearness(Goal):
    """The only objective is the squared distance from a design, with each variable scaled to its range.

    Any other value of a choice is a whole range away.
    """

    origin: int = 0

    def objectives(self, rows: Rows) -> Floats:
        space, points = self.archive.space, self.archive.points
        steps = space.positions(points[rows]) - space.positions(points[[self.origin]])
        return np.where(space.unordered, steps != 0, steps**2).sum(axis=1, keepdims=True)

    def partial(self) -> tuple[Floats, Floats]:
        points, values = super().partial()
        return points, np.hstack([np.full((len(points), 1), np.nan), values[:, len(self.scale.names) :]])


def find_counterfactual(
    evaluator: Evaluator,
    scale: Scale,
    origin: int,
    objective: int,
    target: float,
    parts: SearchParts,
    rng: np.random.Generator,
    should_stop: Callable[[], str | None],
) -> Evaluating[Counterfactual]:
    archive = evaluator.archive
    ceiling = np.where(np.arange(len(scale.names)) == objective, scale.normalise(np.array(target)), np.inf)
    goal = _Nearness(archive, scale, WeightedSum(np.ones(1)), ceiling, origin=origin)
    if not goal.is_met_by(origin):
        parts = parts.changed(stall=40 + 8 * archive.space.dimension + 5 * parts.settings.batch)
        yield from run_search(evaluator, goal, parts, rng, should_stop=should_stop)
    yield from evaluator.until_quiet()
    best = goal.best()
    design = Design.at(archive, best) if goal.is_met_by(best) else None
    name = scale.names[objective]
    return Counterfactual(archive.space, scale, name, target, Design.at(archive, origin), design, evaluator.spent)
