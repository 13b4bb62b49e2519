"""The only way to an evaluation: a share of a step's budget, with which some work asks for designs.

`evaluate` waits for its results. `start` and `alongside` wait only until a worker is free, which with one worker is the
same. So one piece of code serves a direct call, workers, ask/tell and a replay.
"""

import copy
import math
from collections.abc import Callable, Iterable

import numpy as np

from desdeo_lemoo.core.arrays import Floats, Rows
from desdeo_lemoo.core.errors import InputError
from desdeo_lemoo.evaluation.archive import Archive
from desdeo_lemoo.evaluation.ledger import Evaluating, Ledger, Request
from desdeo_lemoo.evaluation.scenarios import ScenarioArchive
from desdeo_lemoo.evaluation.trials import Log, Purpose

MOST_REPEATS = 2
"""Of a run, to find out whether its results are random."""
FIRST_REPEAT_AFTER = 12
"""Evaluations, and two more per variable. Until then the models are too rough for noise to mislead them."""


class Evaluator:
    """It counts in designs. With scenarios, a design takes a run in each, and the ledger counts those."""

    def __init__(self, ledger: Ledger) -> None:
        """It has the ledger's whole budget."""
        self.ledger, self.log, self.archive, self.purpose = ledger, ledger.log, ledger.log.designs, Purpose.SEARCH
        self._runs, self._start = ledger.budget, 0

    @classmethod
    def without_budget(cls, archive: Archive) -> "Evaluator":
        return cls(Ledger(Log(archive), 0))

    @property
    def of_runs(self) -> "Evaluator":
        """The same share, counted in single runs. Its archive shows those of the leading scenario."""
        single = copy.copy(self)
        single.archive = self.archive.runs
        return single

    @property
    def budget(self) -> int:
        return self._runs // self._size

    @property
    def spent(self) -> int:
        """With the designs that are under way."""
        return math.ceil((self.ledger.committed - self._start) / self._size)

    @property
    def finished(self) -> int:
        return max(self.spent - (len(self.log.under_way) + len(self.ledger.queue)) // self._size, 0)

    @property
    def remaining(self) -> int:
        # Until a design works, nothing that the other shares are for can be done.
        if not self.archive.any_succeeded and (self.archive.failures or self.log.under_way):
            return self.ledger.remaining // self._size
        return min(max(self._runs + self._start - self.ledger.committed, 0), self.ledger.remaining) // self._size

    @property
    def pending(self) -> Floats:
        """The points that are under way."""
        points = self.archive.space.encode(self.ledger.pending)
        return points if self._size == 1 else np.unique(points, axis=0)

    def share(self, budget: int, purpose: Purpose | None = None) -> "Evaluator":
        """An evaluator for part of what remains. All that the step spends from now on counts against it."""
        part = Evaluator(self.ledger)
        part.archive, part.purpose = self.archive, purpose or self.purpose
        part._runs, part._start = min(budget, self.remaining) * self._size, self.ledger.committed
        return part

    # Asking for designs

    def evaluate(self, points: Floats) -> Evaluating[Rows]:
        """The archive rows of points in the unit cube, for as many as the budget covers."""
        return self.evaluate_designs(self.archive.space.designs_near(points))

    def evaluate_designs(self, designs: Floats) -> Evaluating[Rows]:
        """The same in the user's units."""
        requests = self.submit(designs)
        yield from self.wait(requests)
        return (yield from self._after_a_first_repeat(requests))

    def start(self, designs: Floats) -> Evaluating[Rows]:
        """The rows of those designs that have finished by the time that a worker is free."""
        requests = self.submit(designs)
        yield from self.until_a_worker_is_free()
        return (yield from self._after_a_first_repeat(requests))

    def repeat(self, row: int, count: int) -> Evaluating[Rows]:
        """Evaluate a design again, as many of `count` times as the budget covers."""
        return self.wait(self.submit_repeats(row, count))

    def evaluate_own(self, design: Floats) -> Evaluating[int]:
        """The row of a user's own design, exactly as given. One that failed is tried again, as that may have passed."""
        archive, row = self.archive, self.archive.find(design)
        if row is not None and row not in archive.failures and archive.settled(design) is not None:
            return row
        if self.remaining <= 0:
            raise InputError("The run has spent its total budget, so this design cannot be evaluated.")
        (new,) = yield from self.wait([self._enqueue(design, Purpose.OWN)])
        for number in archive.trials(row) if row in archive.failures else ():
            self.log.withdraw(number)
        return int(new)

    def submit(self, designs: Floats, purpose: Purpose | None = None, as_built: bool = False) -> list[Request]:
        """Queue as many as the budget covers. One that is known or under way costs nothing, unless there is noise.

        Units `as_built` are run as they are, even beyond the bounds or between a catalogue's values.
        """
        archive, remaining, noisy = self.archive, self.remaining, self.archive.noisy
        requests, new = list[Request](), list[Request]()
        for design in designs if as_built else archive.space.made_allowed(designs):
            if (row := archive.settled(design)) is not None:
                requests.append(Request(design, self.purpose, number=archive.numbers[row]))
            elif not noisy and (pending := self.ledger.pending_request(design)) is not None:
                requests.append(pending)
            elif len(new) < remaining:
                new.append(self._enqueue(design, purpose or self.purpose))
                requests.append(new[-1])
            else:
                break
        for run in (run for request in new for run in request.parts):
            run.together = 2 * len(new) <= remaining
        return requests

    def submit_repeats(self, row: int, count: int) -> list[Request]:
        return [
            self._enqueue(self.archive.designs[row].copy(), Purpose.CHECK) for _ in range(min(count, self.remaining))
        ]

    def rows_of(self, requests: Iterable[Request], as_asked: bool = False) -> Rows:
        """Of those that have results. With `as_asked`, one that was made differently has none."""
        found = ((self.archive.row_of(self.log.rows.get(r.parts[-1].number or 0)), r.design) for r in requests)
        designs = self.archive.designs
        return np.array([r for r, x in found if r is not None and (not as_asked or (designs[r] == x).all())], int)

    # Waiting

    def wait(self, requests: list[Request], meanwhile: Callable[[], object] = lambda: None) -> Evaluating[Rows]:
        """Their rows. `meanwhile` is called for each worker that comes free before then, and may submit a design."""
        yield from self.until_a_worker_is_free()
        while any(map(self.ledger.is_pending, requests)):
            meanwhile()
            yield
        return self.rows_of(requests)

    def until_a_worker_is_free(self) -> Evaluating[None]:
        if self.ledger.queue:
            yield

    def until_quiet(self) -> Evaluating[None]:
        """Until every result of the step is in."""
        yield from self.until_a_worker_is_free()
        while not self.ledger.is_quiet:
            yield

    def alongside(self, work: Evaluating[object]) -> Evaluating[None]:
        """Begin some work. It goes on beside the caller, and has the first claim on a free worker."""
        for _ in work:
            self.ledger.suspended.append(work)
            break
        yield from self.until_a_worker_is_free()

    def reserve_for(self, count: int, work: Callable[["Evaluator"], Evaluating[object]]) -> Evaluating[None]:
        """Like `alongside`, for work that takes many turns. Its evaluations are kept from the caller until it ends."""

        def releasing(reservation: _Reservation) -> Evaluating[None]:
            yield from work(reservation)
            self.ledger.reserved -= reservation._runs

        return self.alongside(releasing(_Reservation(self.share(count))))

    # Noise

    @property
    def repeats(self) -> int:
        return max(self.archive.repeats, self.log.checks + sum(r.purpose is Purpose.CHECK for r in self.ledger.queue))

    @property
    def may_look_for_noise(self) -> bool:
        archive = self.archive
        is_open = archive.runs.declared_noisy is None and not archive.noisy
        return self.ledger.notices_noise and is_open and self.repeats < MOST_REPEATS

    def look_for_noise(self, row: int) -> Evaluating[None]:
        """Repeat a design, if it is still unknown whether results are random."""
        if self.may_look_for_noise and self.archive.succeeded(row) and not self.archive.outside(row):
            self.submit_repeats(row, 1)
            yield from self.until_a_worker_is_free()

    def _after_a_first_repeat(self, requests: list[Request]) -> Evaluating[Rows]:
        archive, rows = self.archive, self.rows_of(requests)
        is_due = len(archive) >= FIRST_REPEAT_AFTER + 2 * archive.space.dimension and self.repeats == 0
        if is_due and len(rows) and archive.numbers[rows.max()] > self.log.before_step:
            yield from self.look_for_noise(rows[-1])
        return rows

    @property
    def _size(self) -> int:
        return self.archive.runs_per_design

    def _enqueue(self, design: Floats, purpose: Purpose) -> Request:
        archive, ledger = self.archive, self.ledger
        if not isinstance(archive, ScenarioArchive):
            return self._enqueue_run(design, purpose)
        known = set() if ledger.pending_request(design) else archive.known_scenarios(design)
        runs = (run for i, run in enumerate(archive.runs.space.in_scenarios(design)) if i not in known)
        return ledger.enqueue(Request(design, purpose, runs=tuple(self._enqueue_run(run, purpose) for run in runs)))

    def _enqueue_run(self, run: Floats, purpose: Purpose) -> Request:
        return self.ledger.enqueue(Request(run, purpose))


class _Reservation(Evaluator):
    """Its budget is what it has left, which nothing else can spend."""

    def __init__(self, share: Evaluator) -> None:
        vars(self).update(vars(share))
        self.ledger.reserved += self._runs

    @property
    def remaining(self) -> int:
        room = self.ledger.budget - self.ledger.spent - len(self.ledger.queue)
        return 0 if self.ledger.is_closed else max(min(self._runs, room), 0) // self._size

    def _enqueue_run(self, run: Floats, purpose: Purpose) -> Request:
        self._runs, self.ledger.reserved = self._runs - 1, self.ledger.reserved - 1
        return super()._enqueue_run(run, purpose)
