"""The learnable evolution loop. The published method and the default are two choices of its parts."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import repeat

import numpy as np

from desdeo_lemoo.core.box import Box
from desdeo_lemoo.evaluation.evaluator import Evaluating, Evaluator
from desdeo_lemoo.preferences.goal import Goal
from desdeo_lemoo.search.history import Generation, History
from desdeo_lemoo.search.parts import SearchParts
from desdeo_lemoo.search.schedules import SCHEDULES, Schedule
from desdeo_lemoo.search.state import Search

EXHAUSTED_AFTER = 50
"""Generations without a new design. A small integer problem ends this way."""


@dataclass(frozen=True)
class Searched:
    search: Search
    history: list[Generation]
    ended_by: str


def run_search(
    evaluator: Evaluator,
    goal: Goal,
    parts: SearchParts,
    rng: np.random.Generator,
    *,
    reuse_archive: bool = True,
    should_stop: Callable[[], str | None] = lambda: None,
) -> Evaluating[Searched]:
    """Search until the evaluator's budget is spent or a stop rule holds."""
    settings = parts.settings
    search = Search(evaluator, goal, settings, rng)
    history = History(search)
    yield from _first_population(search, reuse_archive)
    history.record("start")
    if search.space.dimension == 0:
        return Searched(search, history.generations, "exhaustion")

    schedule = _schedule(search, parts)
    idle = 0
    record, record_spent = search.best, evaluator.spent
    while True:
        rules = {
            "budget": evaluator.remaining <= 0,
            "generations": len(history.generations) > (settings.generations or np.inf),
            "stall": evaluator.spent - record_spent >= (settings.stall or np.inf),
            "exhaustion": idle >= EXHAUSTED_AFTER and settings.generations is None,
        }
        if ended_by := next((rule for rule, holds in rules.items() if holds), None) or should_stop():
            return Searched(search, history.generations, ended_by)
        mode, spent = next(schedule), evaluator.spent
        yield from mode.step()
        history.record(mode.name)
        idle = 0 if evaluator.spent > spent else idle + 1
        if settings.stall and goal.gain(record, search.best) > 1e-6:
            record, record_spent = search.best, evaluator.spent


def _first_population(search: Search, reuse_archive: bool) -> Evaluating[None]:
    settings, dimension = search.settings, search.space.dimension
    # Models can start from little more than a linear one needs.
    size = search.whole_batches(dimension + 3) if settings.models and settings.learning else settings.population_size
    if reuse_archive:
        search.remember(search.archive.rows)
        search.select(search.memory)
        size -= int(search.archive.succeeded(search.memory).sum())
    while size > 0 and search.evaluator.remaining > 0:
        known = len(search.archive)
        yield from search.evaluate(Box.unit(dimension).latin_hypercube(size, search.rng))
        if search.archive.any_succeeded or len(search.archive) == known:
            break
    if len(search.population) == 0:
        search.select(search.archive.rows)


def _schedule(search: Search, parts: SearchParts) -> Schedule:
    settings = search.settings
    darwinian, learning = parts.darwinian(search), parts.learning(search)
    if settings.darwinian and settings.learning:
        return SCHEDULES[settings.switching](search, darwinian, learning)
    return repeat(darwinian if settings.darwinian else learning)
