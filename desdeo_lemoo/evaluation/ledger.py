"""What one step has spent, what is running or about to, and what is reserved."""

from collections import deque
from collections.abc import Generator
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.core.result import Evaluation
from desdeo_lemoo.evaluation.trials import Log, Purpose, Trial

Result = TypeVar("Result")
Evaluating = Generator[None, None, Result]
"""Work that needs evaluations. It queues designs and yields, and is resumed when a worker is free."""


def at_once(work: Evaluating[Result]) -> Result:
    """The result of work that has no budget, and so never waits."""
    try:
        next(work)
    except StopIteration as finished:
        return finished.value
    raise AssertionError("Work without a budget has waited for an evaluation.")


@dataclass(eq=False, slots=True)
class Request:
    """A design that some work wants evaluated."""

    design: Floats
    purpose: Purpose
    together: bool = False
    """Whether it may share a call with others. If that raises they are sent again, which the budget must cover."""
    number: int | None = None
    """Of its trial, once it has one."""
    is_queued: bool = False
    runs: "tuple[Request, ...]" = ()
    """With scenarios, the requests that stand for it."""

    @property
    def parts(self) -> "tuple[Request, ...]":
        return self.runs or (self,)


class Ledger:
    def __init__(self, log: Log, budget: int, spent_before: int = 0, notices_noise: bool = False) -> None:
        """`spent_before` is the part of the budget that an earlier step took."""
        self.log, self.budget, self.spent_before, self.notices_noise = log, budget, spent_before, notices_noise
        self.queue: deque[Request] = deque()
        self.reserved = 0
        self.suspended: list[Evaluating[object]] = []
        """Work that waits for its results while the plan goes on."""
        self.is_replaying = False
        self.is_closed = False
        """Once it is, nothing new starts."""
        self._latest: dict[bytes, Request] = {}

    @property
    def spent(self) -> int:
        """With the designs that are running."""
        return self.spent_before + self.log.cost_in_step

    @property
    def committed(self) -> int:
        return self.spent + len(self.queue) + self.reserved

    @property
    def remaining(self) -> int:
        return 0 if self.is_closed else max(self.budget - self.committed, 0)

    @property
    def pending(self) -> Floats:
        """The designs that are running or queued."""
        running = [(trial.result or trial).design for trial in self.log.under_way]
        return np.reshape([*running, *(r.design for r in self.queue)], (-1, len(self.log.archive.space.names)))

    @property
    def is_quiet(self) -> bool:
        """Whether every result of the step is in."""
        return not (self.queue or self.suspended or self.is_replaying or self.log.under_way)

    def results(self) -> list[Evaluation]:
        """Those that the budget has paid for."""
        paid, owed = [], self.spent
        for number in range(self.log.last_number, 0, -1):
            if owed <= 0:
                break
            if (trial := self.log.trials.get(number)) is not None and trial.result is not None and trial.cost:
                paid.append(trial.result)
                owed -= trial.cost
        return paid

    def enqueue(self, request: Request) -> Request:
        if not request.runs:
            request.is_queued = True
            self.queue.append(request)
        self._latest[request.design.tobytes()] = request
        return request

    def pending_request(self, design: Floats) -> Request | None:
        if (request := self._latest.get(design.tobytes())) is not None and self.is_pending(request):
            return request
        own = (t for t in self.log.under_way if t.purpose is Purpose.OWN and np.array_equal(t.design, design))
        return next((Request(design, trial.purpose, number=trial.number) for trial in own), None)

    def is_pending(self, request: Request) -> bool:
        return any(part.is_queued or part.number in self.log.waiting for part in request.parts)

    def hand_out(self) -> Trial:
        trial = self.log.open(self.queue[0].design, self.queue[0].purpose)
        self.bind(self.queue[0], trial.number)
        return trial

    def bind(self, request: Request, number: int) -> None:
        self.queue.remove(request)
        request.number, request.is_queued = number, False

    def drop_what_cannot_start(self) -> None:
        """Results that nobody asked for can use up a budget that had room for the queue."""
        room = 0 if self.is_closed else max(self.budget - self.spent, 0)
        while len(self.queue) > room:
            self.queue.pop().is_queued = False
