"""Gives the next designs of a plan, from the log and the trials that wait. Results go to the log, at any time."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from desdeo_lemoo.evaluation.ledger import Evaluating, Ledger
from desdeo_lemoo.evaluation.trials import State, Trial

Watch = Callable[[], Evaluating[None]]
_ENDED = object()


class Proposer:
    """It takes a turn only when a design is wanted and none is queued, so each is chosen as late as it can be."""

    def __init__(self, ledger: Ledger, plan: Evaluating[Any], watches: Sequence[Watch] = ()) -> None:
        """Each watch looks at the new results before each turn. All other work waits while it does."""
        self.ledger, self.log = ledger, ledger.log
        self.is_done = False
        self.result: Any = None
        self._turns = self._take_turns(plan, watches)
        self._idle_at: int | None = None
        """The length of the log when a turn last gave no design."""

    def propose(self, count: int, in_rounds: bool = False) -> list[Trial]:
        """Up to `count` new trials. `in_rounds`, no turn is taken while a result is missing."""
        trials: list[Trial] = []
        while len(trials) < count and self.has_design(in_rounds):
            trials.append(self.ledger.hand_out())
        return trials

    def has_design(self, in_rounds: bool = False) -> bool:
        """If not, the plan is done or waits for results."""
        ledger, log = self.ledger, self.log
        while True:
            ledger.drop_what_cannot_start()
            if ledger.queue or self.is_done:
                return bool(ledger.queue)
            if (in_rounds or self._idle_at == len(log.entries)) and log.under_way:
                return False
            self._turn()

    def replay(self, entries: Sequence[Trial]) -> None:
        """Rebuild what the plan remembers, such as a trust radius, by showing it these entries as they came.

        On the same machine it asks for the same designs again. Where it does not, the logged ones stand in.
        """
        ledger, log, turn = self.ledger, self.log, -1
        ledger.is_replaying = True
        for entry in entries:
            is_proposal = entry.number not in log.trials and entry.result is None
            if (is_proposal or entry.turn != turn) and not ledger.queue and not self.is_done:
                self._turn()
            turn = entry.turn
            if entry.state is State.WITHDRAWN and entry.number in log.trials:
                log.withdraw(entry.number)  # the plan may just have done that itself
            else:
                log.append(replace(entry, turn=log.turn))
            if is_proposal and ledger.queue:
                same = (request for request in ledger.queue if (request.design == entry.design).all())
                ledger.bind(next(same, ledger.queue[0]), entry.number)
        ledger.is_replaying, self._idle_at = False, None

    def _turn(self) -> None:
        self.log.next_turn()
        self.is_done = next(self._turns, _ENDED) is _ENDED
        self._idle_at = None if self.ledger.queue else len(self.log.entries)

    def _take_turns(self, plan: Evaluating[Any], watches: Sequence[Watch]) -> Evaluating[None]:
        ledger = self.ledger
        while True:
            for watch in watches:
                yield from watch()
            for work in list(ledger.suspended):
                if not ledger.queue and next(work, _ENDED) is _ENDED:
                    ledger.suspended.remove(work)
            try:
                if not ledger.queue:
                    next(plan)
            except StopIteration as finished:
                self.result = finished.value
                return
            yield
