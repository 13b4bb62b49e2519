"""The learnable evolution loop. The published method and the default are two choices of its parts."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from itertools import repeat

import numpy as np

from desdeo_lemoo.evaluation.evaluator import Evaluating, Evaluator
from desdeo_lemoo.evaluation.failures import nothing_works
from desdeo_lemoo.models.landscape import Landscape
from desdeo_lemoo.preferences.goal import Goal
from desdeo_lemoo.search.history import Generation, History
from desdeo_lemoo.search.outlook import may_improve
from desdeo_lemoo.search.parts import SearchParts
from desdeo_lemoo.search.sampling import first_sample_size, space_filling
from desdeo_lemoo.search.schedules import SCHEDULES, Schedule
from desdeo_lemoo.search.state import Mode, Search
from desdeo_lemoo.search.stopping import Stopping

LEAST_RESULTS = 3
"""While the first designs are running, a free worker gets another like them until so many have worked."""
EXHAUSTED_AFTER = 50
"""Generations without a new design. A small discrete problem ends this way."""
MOST_IN_VAIN = 4
"""After so many steps that found every design taken, a free worker gets one from anywhere in the space."""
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
    NO_SEARCH = "no search"
    SETTLED = "settled"
    SHARE = "share"
    """The rest of a total budget is kept for later preferences."""

    __str__ = str.__str__


@dataclass(frozen=True)
class Searched:
    search: Search
    history: list[Generation]
    ended_by: Ending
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
    stopping: Stopping | None = None,
    resumes: bool = False,
) -> Evaluating[Searched]:
    """Search until the evaluator's budget is spent or a stop rule holds. Some designs may then still be running.

    `should_stop` gives one of the strings of `Ending`, or None. `earlier` is the landscape of another goal in the
    same step, whose Gaussian processes then need not be tuned anew. A search that `resumes` takes the archive for its
    own work so far, and so knows how long it has gained nothing.
    """
    search = Search(evaluator, goal, parts.settings, rng, earlier)
    history = History(search)
    yield from _first_population(search, reuse_archive)
    if resumes:
        search.idle = search.rows_since_gain()
    history.record("start")
    ending = Ending.EXHAUSTION
    if search.space.dimension:
        ending = yield from _evolve(search, _schedule(search, parts), history, should_stop, stopping)
    return Searched(search, history.generations, ending, ending != Ending.EXHAUSTION and may_improve(search))


def _evolve(
    search: Search,
    schedule: Schedule,
    history: History,
    should_stop: Callable[[], str | None],
    stopping: Stopping | None,
) -> Evaluating[Ending]:
    evaluator, settings = search.evaluator, search.settings
    record, record_at, generations, empty = search.best, evaluator.finished, 0, 0

    def generation(mode: Mode) -> Evaluating[None]:
        is_alone, spent = evaluator.ledger.is_quiet, evaluator.spent
        yield from mode.step()
        if is_alone or evaluator.spent > spent:
            history.record(mode.name)

    while True:
        search.observe()
        if settings.stall and search.goal.gain(record, search.best) > STALL_GAIN:
            record, record_at = search.best, evaluator.finished
        rules = {
            Ending.BUDGET: evaluator.remaining <= 0,
            Ending.GENERATIONS: generations >= (settings.generations or np.inf),
            Ending.STALL: evaluator.finished - record_at >= (settings.stall or np.inf),
            Ending.SETTLED: stopping is not None and stopping.is_due(search),
            Ending.EXHAUSTION: empty >= EXHAUSTED_AFTER and settings.generations is None,
        }
        rule = next((rule for rule, holds in rules.items() if holds), None)
        if ending := (should_stop() or rule) if evaluator.ledger.is_closed else (rule or should_stop()):
            return Ending(ending)
        spent = evaluator.spent
        yield from evaluator.alongside(generation(next(schedule)))
        generations, empty = generations + 1, 0 if evaluator.spent > spent else empty + 1
        if empty >= MOST_IN_VAIN and (evaluator.log.under_way or settings.resolution):
            if (yield from _spread(search, 1)):
                generations, empty = generations - empty, 0
            elif evaluator.log.under_way:
                generations, empty = generations - empty, 0
                yield


def _spread(search: Search, count: int) -> Evaluating[bool]:
    """Start designs that fill the space, and say whether there were any."""
    evaluator, spent = search.evaluator, search.evaluator.spent
    points = space_filling(
        search.space, count, np.vstack([search.archive.points[search.memory], evaluator.pending]), search.rng
    )
    search.observe((yield from evaluator.start(search.space.designs_near(points))))
    return evaluator.spent > spent


def _first_designs(search: Search, size: int) -> Evaluating[None]:
    """Spread `size` designs over the space, and more for as long as too few have worked to go on from."""
    evaluator, archive, more = search.evaluator, search.archive, size
    while True:
        has_new = more > 0 and (yield from _spread(search, more))
        is_waiting, results = bool(evaluator.log.under_way), archive.succeeded(search.memory).sum()
        if results >= (LEAST_RESULTS if is_waiting else 1) or (archive.any_succeeded and evaluator.remaining <= 0):
            return
        if not has_new and (more > 0 or evaluator.remaining <= 0):
            if not is_waiting and not evaluator.ledger.is_replaying:
                break
            yield
            search.observe()
        more = search.batch() if is_waiting else size or 1
    if not archive.any_succeeded:
        raise nothing_works(evaluator.log)


def _first_population(search: Search, reuse_archive: bool) -> Evaluating[None]:
    settings, archive, size = search.settings, search.archive, search.settings.population_size
    if settings.models and settings.learning:
        size = first_sample_size(search.space)
    if reuse_archive:
        search.remember(archive.rows)
        search.select(search.memory)
        size -= int(archive.succeeded(search.memory).sum()) + len(search.evaluator.pending)
        size = max(size, int(archive.outside(archive.rows).all() and not search.space.held))  # such rows never win
    yield from _first_designs(search, search.whole_batches(size) if settings.models else size)
    if len(search.population) == 0:
        search.select(archive.counted())


def _schedule(search: Search, parts: SearchParts) -> Schedule:
    settings = search.settings
    darwinian, learning = parts.darwinian(search), parts.learning(search)
    if settings.darwinian and settings.learning:
        return SCHEDULES[settings.switching](search, darwinian, learning)
    return repeat(darwinian if settings.darwinian else learning)
