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

POOL = 1000


def on_offer(goal: Goal) -> Rows:
    """The non-dominated feasible designs, best first and without near copies; failing that, the least violating."""
    rows = goal.order(goal.archive.rows[goal.archive.succeeded(goal.archive.rows)])
    feasible = rows[goal.archive.feasible(rows)]
    rows = feasible if len(feasible) else rows
    objectives = goal.objectives(rows)
    kept = first_of_each(np.round(objectives * 500))[: 10 * POOL]
    return rows[kept[nondominated(objectives[kept])]][:POOL] if len(feasible) else rows[kept[:20]]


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

    def search(fitness: Costs, budget: int, stall: int | None) -> Evaluating[Searched]:
        goal = Goal(archive, scale, fitness)
        return run_search(evaluator.share(budget), goal, parts.changed(stall=stall), rng, should_stop=should_stop)

    def some(count: int) -> Costs:
        return costs.chosen(rng.permutation(len(costs.genes))[:count])

    mean, total, patience = some(32), evaluator.remaining, archive.space.dimension + 4 + 2 * settings.batch
    yield from search(mean, total // 4, 3 * patience)
    rivals = int(np.clip(total // (4 * archive.space.dimension + 20 + 4 * settings.batch), 1, 8))
    for _ in range(rivals):
        yield from search(some(1), total // (2 * rivals), patience)
    return (yield from search(mean, evaluator.remaining, settings.stall))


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
        expected = np.minimum(table, best[:, None]).mean(axis=0) + 1e-4 * table.mean(axis=0)
        pick = int(np.where(apart >= min(0.03, 0.5 * apart.max()), expected, np.inf).argmin())
        chosen.append(int(rows[pick]))
        best = np.minimum(best, table[:, pick])
        apart = np.minimum(apart, np.abs(objectives - objectives[pick]).max(axis=1))
    return chosen
