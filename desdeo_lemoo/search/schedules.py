"""When to switch between Darwinian and learning mode."""

from collections.abc import Iterator
from itertools import cycle, repeat

import numpy as np

from desdeo_lemoo.search.state import Mode, Search

Schedule = Iterator[Mode]
"""Gives the mode of each generation, and is resumed when that generation is done."""


def fixed(search: Search, darwinian: Mode, learning: Mode) -> Schedule:
    while True:
        yield from repeat(darwinian, search.settings.darwinian_generations)
        yield from repeat(learning, search.settings.learning_generations)


def threshold(search: Search, darwinian: Mode, learning: Mode) -> Schedule:
    """Switch when a mode has gained `improvement`, or nothing for `patience` generations."""
    for mode in cycle((darwinian, learning)):
        first, idle = search.best, 0
        while idle < search.settings.patience and search.goal.gain(first, search.best) < search.settings.improvement:
            before = search.best
            yield mode
            idle = 0 if search.goal.gain(before, search.best) > 0 else idle + 1


def by_payoff(search: Search, first: Mode, second: Mode, floor: float, head_start: int = 0) -> Schedule:
    """Share the evaluations by each mode's recent gain per evaluation; each keeps at least `floor`."""
    half_life = 4 * search.space.dimension + 20 + 2 * search.settings.batch
    gains, costs = np.zeros(2), np.ones(2)
    owed = 0.0  # evaluations, to the second mode
    while True:
        turn = int(owed > 0)
        best, spent = search.best, search.evaluator.spent
        yield (first, second)[turn]
        cost = max(search.evaluator.spent - spent, 1)
        gain = max(search.goal.gain(best, search.best), 0) if search.best != best else 0
        fading = 0.5 ** (cost / half_life)
        gains[turn], costs[turn] = fading * gains[turn] + gain, fading * costs[turn] + cost
        rates = gains / costs + 1e-6
        head_start -= cost
        if head_start < 0:
            owed += cost * (floor + (1 - 2 * floor) * rates[1] / rates.sum() - turn)


def payoff(search: Search, darwinian: Mode, learning: Mode) -> Schedule:
    """Learning mode goes first, since it is by far the quicker where its models hold."""
    dimension, warm = search.space.dimension, len(search.archive) - search.evaluator.spent
    head_start = max(10 * dimension + 30 - warm, 3 * dimension + 10) + 8 * search.settings.batch
    return by_payoff(search, learning, darwinian, floor=0.2, head_start=head_start)


SCHEDULES = {"fixed": fixed, "threshold": threshold, "payoff": payoff}
