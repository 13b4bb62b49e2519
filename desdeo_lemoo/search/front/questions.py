"""Search for what a value model likes, and choose the designs whose ranking will teach it most."""

from collections.abc import Callable

import numpy as np

from desdeo_lemoo.core.arrays import Rows, first_of_each
from desdeo_lemoo.core.pareto import nondominated
from desdeo_lemoo.core.scale import Scale
from desdeo_lemoo.evaluation.evaluator import Evaluating, Evaluator
from desdeo_lemoo.preferences.goal import Goal
from desdeo_lemoo.preferences.value_model import Costs
from desdeo_lemoo.search.loop import Searched, run_search
from desdeo_lemoo.search.parts import SearchParts
from desdeo_lemoo.search.state import patience

POOL, LEAST_VIOLATING = 1000, 20
"""The most designs on offer, and their number when none is feasible."""
COPY_DISTANCE = 0.002
"""Designs whose normalised objectives differ by less are copies."""

# The searches between two questions. All tuned.
MEAN_OF = 32
"""The cost functions whose mean stands for all."""
FIRST_SHARE, RIVALS_SHARE = 0.5, 0.25
MOST_RIVALS, PATIENCES_PER_RIVAL = 8, 4

SHOWN_APART = 0.03  # tuned
"""A person cannot rank designs whose normalised objectives are much closer."""
TIE_BREAK = 1e-4


def on_offer(goal: Goal) -> Rows:
    """The non-dominated feasible designs, best first and without near copies; failing that, the least violating."""
    rows = goal.order(goal.archive.rows[goal.archive.succeeded(goal.archive.rows)])
    feasible = rows[goal.archive.feasible(rows)]
    rows = feasible if len(feasible) else rows
    objectives = goal.objectives(rows)
    kept = first_of_each(np.round(objectives / COPY_DISTANCE))[: 10 * POOL]
    return rows[kept[nondominated(objectives[kept])]][:POOL] if len(feasible) else rows[kept[:LEAST_VIOLATING]]


def search_for_values(
    evaluator: Evaluator,
    scale: Scale,
    costs: Costs,
    parts: SearchParts,
    rng: np.random.Generator,
    should_stop: Callable[[], str | None],
) -> Evaluating[Searched]:
    """Search for the mean of the cost functions, for a few single ones, and for the mean again."""
    archive, settings = evaluator.archive, parts.settings

    def search(fitness: Costs, share: float, stall: int | None, earlier: Searched | None) -> Evaluating[Searched]:
        goal, landscape = Goal(archive, scale, fitness), earlier.search.landscape if earlier else None
        brief = parts.changed(stall=stall)
        part = evaluator.share(int(share * total))
        return run_search(part, goal, brief, rng, should_stop=should_stop, earlier=landscape)

    def some(count: int) -> Costs:
        return costs.chosen(rng.permutation(len(costs.genes))[:count])

    mean, total, span = some(MEAN_OF), evaluator.remaining, patience(archive.space, settings)
    searched = yield from search(mean, FIRST_SHARE, 3 * span, None)
    rivals = int(np.clip(total // (PATIENCES_PER_RIVAL * span), 1, MOST_RIVALS))
    for _ in range(rivals):
        searched = yield from search(some(1), RIVALS_SHARE / rivals, span, searched)
    return (yield from search(mean, 1, span if settings.is_thrifty else settings.stall, searched))


def informative(goal: Goal, costs: Costs, pool: Rows, first: list[int], count: int) -> list[int]:
    """Add distinct designs that most lower the expected cost of the best one shown (Viappiani and Boutilier).

    So each is what some plausible preference would choose, and the ranking tells those apart.
    """
    chosen, rows = list(first), np.append(first, pool).astype(int)
    objectives = goal.objectives(rows)
    table = costs.each(objectives)
    best = table[:, : len(first)].min(axis=1, initial=np.inf)
    apart = np.full(len(rows), np.inf)
    for shown in objectives[: len(first)]:
        apart = np.minimum(apart, np.abs(objectives - shown).max(axis=1))
    while len(chosen) < count and apart.max() > 0:
        expected = np.minimum(table, best[:, None]).mean(axis=0) + TIE_BREAK * table.mean(axis=0)
        pick = int(np.where(apart >= min(SHOWN_APART, 0.5 * apart.max()), expected, np.inf).argmin())
        chosen.append(int(rows[pick]))
        best = np.minimum(best, table[:, pick])
        apart = np.minimum(apart, np.abs(objectives - objectives[pick]).max(axis=1))
    return chosen
