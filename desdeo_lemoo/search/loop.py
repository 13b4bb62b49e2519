"""The learnable evolution loop. The published method and the default are two choices of its parts."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from itertools import repeat

import numpy as np

from desdeo_lemoo.evaluation.evaluator import Evaluating, Evaluator
from desdeo_lemoo.models.landscape import Landscape
from desdeo_lemoo.preferences.goal import Goal
from desdeo_lemoo.search.history import Generation, History
from desdeo_lemoo.search.outlook import may_improve
from desdeo_lemoo.search.parts import SearchParts
from desdeo_lemoo.search.sampling import first_sample_size, space_filling
from desdeo_lemoo.search.schedules import SCHEDULES, Schedule
from desdeo_lemoo.search.state import Search

EXHAUSTED_AFTER = 50
"""Generations without a new design. A small discrete problem ends this way."""
STALL_GAIN = 1e-6
"""A smaller gain, as a share of the fitness's range, does not put off `Settings.stall`."""


class Ending(str, Enum):
    """Why a search ended. Saved runs hold these strings."""

    BUDGET = "budget"
    GENERATIONS = "generations"
    STALL = "stall"
    EXHAUSTION = "exhaustion"
    TIME = "time"
    REQUEST = "request"

    __str__ = str.__str__


@dataclass(frozen=True)
class Searched:
    search: Search
    history: list[Generation]
    ended_by: Ending
    found_at: int
    """The evaluation of this search that gave its best design, counted from 1; 0 if it was known before."""
    may_improve: bool
    """Whether as many evaluations again are likely to give a clearly better design."""


def run_search(
    evaluator: Evaluator,
    goal: Goal,
    parts: SearchParts,
    rng: np.random.Generator,
    *,
    reuse_archive: bool = True,
    should_stop: Callable[[], str | None] = lambda: None,
    earlier: Landscape | None = None,
) -> Evaluating[Searched]:
    """Search until the evaluator's budget is spent or a stop rule holds.

    `should_stop` gives one of the strings of `Ending`, or None. `earlier` is the landscape of another goal in the
    same step, whose Gaussian processes then need not be tuned anew.
    """
    known, spent_before = len(evaluator.archive), evaluator.spent
    search = Search(evaluator, goal, parts.settings, rng, earlier)
    history = History(search)
    yield from _first_population(search, reuse_archive)
    history.record("start")
    ending = Ending.EXHAUSTION
    if search.space.dimension:
        ending = yield from _evolve(search, _schedule(search, parts), history, should_stop)
    found_at = min(int(search.archive.costs[known : search.best + 1].sum()), evaluator.spent - spent_before)
    return Searched(search, history.generations, ending, found_at, ending != Ending.EXHAUSTION and may_improve(search))


def _evolve(
    search: Search, schedule: Schedule, history: History, should_stop: Callable[[], str | None]
) -> Evaluating[Ending]:
    evaluator, settings = search.evaluator, search.settings
    record, record_spent, empty = search.best, evaluator.spent, 0
    while True:
        rules = {
            Ending.BUDGET: evaluator.remaining <= 0,
            Ending.GENERATIONS: len(history.generations) > (settings.generations or np.inf),
            Ending.STALL: evaluator.spent - record_spent >= (settings.stall or np.inf),
            Ending.EXHAUSTION: empty >= EXHAUSTED_AFTER and settings.generations is None,
        }
        if ending := next((rule for rule, holds in rules.items() if holds), None) or should_stop():
            return Ending(ending)
        mode, spent = next(schedule), evaluator.spent
        yield from mode.step()
        history.record(mode.name)
        empty = 0 if evaluator.spent > spent else empty + 1
        if settings.stall and search.goal.gain(record, search.best) > STALL_GAIN:
            record, record_spent = search.best, evaluator.spent


def _first_population(search: Search, reuse_archive: bool) -> Evaluating[None]:
    settings, archive, size = search.settings, search.archive, search.settings.population_size
    if settings.models and settings.learning:
        size = first_sample_size(search.space)
    if reuse_archive:
        search.remember(archive.rows)
        search.select(search.memory)
        size -= int(archive.succeeded(search.memory).sum())
        size = max(size, int(archive.outside(archive.rows).all()))  # such rows can never be the answer
    while size > 0 and search.evaluator.remaining > 0:
        known = len(archive)
        size = search.whole_batches(size) if settings.models else size
        yield from search.evaluate(space_filling(search.space, size, archive.points[search.memory], search.rng))
        if archive.any_succeeded or len(archive) == known:
            break
    if len(search.population) == 0:
        search.select(archive.rows)


def _schedule(search: Search, parts: SearchParts) -> Schedule:
    settings = search.settings
    darwinian, learning = parts.darwinian(search), parts.learning(search)
    if settings.darwinian and settings.learning:
        return SCHEDULES[settings.switching](search, darwinian, learning)
    return repeat(darwinian if settings.darwinian else learning)
