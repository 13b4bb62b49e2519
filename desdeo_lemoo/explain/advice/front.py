"""The whole Pareto front: find it, and say what its designs share."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.core.box import Box
from desdeo_lemoo.core.pareto import hypervolume, nondominated
from desdeo_lemoo.core.scale import Scale
from desdeo_lemoo.core.settings import Settings
from desdeo_lemoo.core.space import Space
from desdeo_lemoo.evaluation.evaluator import Evaluating, Evaluator
from desdeo_lemoo.explain.descriptions import few_and_short, in_user_units
from desdeo_lemoo.explain.design import variable_titles
from desdeo_lemoo.explain.rules import Rule
from desdeo_lemoo.explain.wording.document import Block, Items, Printable, Table, joined
from desdeo_lemoo.explain.wording.numbers import exact, rounded
from desdeo_lemoo.models.learners.rule_learners import rule_learner
from desdeo_lemoo.models.learners.rules import learn_rules
from desdeo_lemoo.preferences.fitness import HypervolumeContribution
from desdeo_lemoo.preferences.goal import Goal
from desdeo_lemoo.search.front.spread import spread_over_front
from desdeo_lemoo.search.loop import run_search
from desdeo_lemoo.search.parts import SearchParts

SIZE = 30
PADDING = 0.05
"""Of a variable's range, left around the front's designs in the suggested bounds."""
DESCENT_SHARE = 0.8  # tuned
_DESCRIPTION = "What the designs near the front share. This describes the evaluated designs, and holds for no others:"


@dataclass(frozen=True, eq=False)
class FrontExplanation(Printable):
    space: Space
    variables: Floats
    objectives: Floats
    hypervolume: float
    """Of the normalised objectives, up to the nadir."""
    rules: tuple[Rule, ...]
    """They describe the evaluated designs only."""
    evaluations: int

    @property
    def bounds(self) -> pd.DataFrame:
        """Each variable's bounds, and tighter ones that still hold the whole front found."""
        space, lower, upper = self.space, self.space.lower, self.space.upper
        if len(self.variables):
            used, padding = Box.spanning(space.encode(self.variables)), PADDING
            suggested = space.decode_box(Box(used.lower - padding, used.upper + padding))
            lower, upper = suggested.lower, suggested.upper
            for j in np.flatnonzero(~space.discrete):
                step = PADDING * min(upper[j] - lower[j], lower[j] if space.variables[j].log else np.inf)
                lower[j] = max(rounded(lower[j], step, -1), space.lower[j])
                upper[j] = min(rounded(upper[j], step, 1), space.upper[j])
        columns = {"lower": space.lower, "upper": space.upper, "suggested_lower": lower, "suggested_upper": upper}
        return pd.DataFrame(columns, index=pd.Index(space.names, name="variable"))

    def blocks(self) -> list[Block]:
        if len(self.variables) == 0:
            return [f"No feasible design was found in {self.evaluations:,} evaluations."]
        rows, titles, bounds = [], variable_titles(self.space), self.bounds.to_numpy()
        for title, variable, used, ends in zip(titles, self.space.variables, self.variables.T, bounds, strict=True):
            choices = joined([str(variable.label(index)) for index in np.unique(used)], "or")
            rows.append([title, *(map(exact, ends) if variable.ordered else ("", "", choices, ""))])
        return [
            f"{len(self.variables)} designs span the front found, with a hypervolume of {self.hypervolume:.3f}. "
            "The bounds could be tightened as below without losing any of them.",
            Table(["Variable", "Lower bound", "Upper bound", "Could be from", "to"], rows),
            _DESCRIPTION if self.rules else "The learner found nothing that the designs near the front share.",
            *([Items([str(rule) for rule in self.rules])] if self.rules else []),
        ]


def explore_front(
    evaluator: Evaluator,
    scale: Scale,
    settings: Settings,
    parts: SearchParts,
    rng: np.random.Generator,
    should_stop: Callable[[], str | None],
) -> Evaluating[FrontExplanation]:
    """Descend toward spread reference points, then evolve by hypervolume contribution."""
    archive = evaluator.archive
    descents = evaluator.share(int(DESCENT_SHARE * evaluator.remaining) + 1)
    yield from spread_over_front(descents, scale, parts, rng, should_stop)
    goal = Goal(archive, scale, HypervolumeContribution(SIZE))
    # A design's contribution depends on the others, which no model of one design can follow.
    evolution = parts.changed(
        population_size=SIZE, batch_size=max(SIZE, settings.batch), stall=None, darwinian=True, models=False,
        learning=parts.settings.learning and parts.settings.rules, switching="fixed", darwinian_generations=4,
        learner=settings.learner,
    )  # fmt: skip
    searched = yield from run_search(evaluator, goal, evolution, rng, should_stop=should_stop)
    yield from evaluator.until_quiet()
    searched.search.observe()

    front = searched.search.population[archive.feasible(searched.search.population)]
    front = front[nondominated(goal.objectives(front))] if len(front) else front
    objectives, everything = goal.objectives(front), goal.objectives(archive.rows)
    # A design is near the front when no design of the front beats it by the tolerance in every objective.
    near = archive.feasible(archive.rows)
    for optimal in objectives + settings.allowed_loss(scale) / scale.range:
        near &= ~(optimal < everything).all(axis=1)
    found = few_and_short(learn_rules(rule_learner(settings.learner), archive.points, near, rng), archive.points, near)
    rules = in_user_units(found, archive, archive.rows, near, "near the front")
    volume = hypervolume(objectives)
    return FrontExplanation(
        archive.space, archive.designs[front], archive.objectives[front], volume, rules, evaluator.spent
    )
