"""When to switch between Darwinian and learning mode."""

from bisect import bisect_right
from collections.abc import Iterator
from itertools import cycle, repeat

import numpy as np

from desdeo_lemoo.search.state import Mode, Search

Schedule = Iterator[Mode]
"""Gives the mode of each generation, and is resumed when that generation is done."""

# All tuned. Spans of evaluations are multiples of `Search.patience`.
HALF_LIFE = 4
"""After which a mode's gains count half."""
HEAD_START, LEAST_HEAD_START = 18, 4
"""Learning mode's, in a new run and after an earlier answer."""
LEAST_SHARE = 0.2
LEAST_RATE = 1e-6
"""Modes that gain less than this per evaluation count as equal."""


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


def by_gain(search: Search, first: Mode, second: Mode, floor: float, head_start: int = 0) -> Schedule:
    """Share the evaluations by each mode's recent gain per evaluation; each keeps at least `floor`."""
    half_life = HALF_LIFE * search.patience
    gains, costs = np.zeros(2), np.ones(2)
    owed = 0.0  # evaluations, to the second mode
    first_trials, turns = list[int](), list[int]()
    while True:
        turn = int(owed > 0)
        best, spent = search.best, search.evaluator.spent
        first_trials.append(search.evaluator.log.last_number + 1)
        turns.append(turn)
        yield (first, second)[turn]
        cost = max(search.evaluator.spent - spent, 1)
        gain = max(search.goal.gain(best, search.best), 0) if search.best != best else 0
        fading = 0.5 ** (cost / half_life)
        gains[turn], costs[turn] = fading * gains[turn], fading * costs[turn] + cost
        # With workers, the result that has just come may be that of an earlier generation.
        gains[turns[max(bisect_right(first_trials, search.archive.numbers[search.best]) - 1, 0)]] += gain
        rates = gains / costs + LEAST_RATE
        head_start -= cost
        if head_start < 0:
            owed += cost * (floor + (1 - 2 * floor) * rates[1] / rates.sum() - turn)


def adaptive(search: Search, darwinian: Mode, learning: Mode) -> Schedule:
    """Learning mode goes first, since it is by far the quicker where its models hold."""
    known = len(search.archive) - search.evaluator.spent
    head_start = max(HEAD_START * search.patience - known, LEAST_HEAD_START * search.patience)
    for mode in by_gain(search, learning, darwinian, LEAST_SHARE, head_start):
        # Selection takes a lucky value for a gain, so noisy results are left to the models.
        yield learning if search.archive.noisy and search.settings.models else mode


SCHEDULES = {"fixed": fixed, "threshold": threshold, "payoff": adaptive}
