"""The log of trials, which is the state of a run. The archive is a table that is derived from it."""

import copy
from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import Enum

import numpy as np

from desdeo_lemoo.core.arrays import Floats, Rows
from desdeo_lemoo.core.result import Evaluation
from desdeo_lemoo.evaluation.archive import Archive
from desdeo_lemoo.evaluation.scenarios import ScenarioArchive


class Purpose(str, Enum):
    """Why a design was run. Saved runs hold these strings."""

    RANGES = "ranges"
    SEARCH = "search"
    CHECK = "check"
    """A design that is run again: for noise, for an outage, or because its result was imported."""
    EXPLANATION = "explanation"
    TEST = "test"
    OWN = "own"
    EARLIER = "earlier"
    """It was run for another form of the problem, and its results could not be derived anew."""


class State(str, Enum):
    WAITING = "waiting"
    DONE = "done"
    FAILED = "failed"
    WITHDRAWN = "withdrawn"

    @classmethod
    def after(cls, result: Evaluation | None) -> "State":
        """A trial that has only some of its outputs waits for the rest."""
        if result is None or result.is_partial:
            return cls.WAITING
        return cls.DONE if result.failure is None else cls.FAILED


@dataclass(frozen=True, eq=False, slots=True)
class Trial:
    """One entry of the log. A later entry with the same number takes its place."""

    number: int
    design: Floats
    """As it was asked for. The result has it as it was made."""
    purpose: Purpose
    state: State
    turn: int
    """How many turns the proposer had taken. A replay reads from this what the proposer knew when."""
    result: Evaluation | None = None

    @property
    def cost(self) -> int:
        """A design that is under way counts already."""
        return int(self.state is State.WAITING) if self.result is None else self.result.cost


class Log:
    """Results join the archive at the proposer's next turn, in the order of their trials.

    So what the proposer sees does not depend on which design of a round finished first.
    """

    def __init__(self, archive: Archive, entries: Iterable[Trial] = ()) -> None:
        """The archive must be empty."""
        self.archive = archive
        """A row per trial. The runs in other scenarios than the leading one are set aside in it."""
        self.designs = archive if archive.space.scenarios is None else ScenarioArchive(archive)
        """The results of designs over all scenarios. Without scenarios, it is the same archive."""
        self.entries: list[Trial] = []
        self.trials: dict[int, Trial] = {}
        """The latest entry of each number."""
        self.waiting: dict[int, Trial] = {}
        self.rows: dict[int, int] = {}
        """The archive's row for each trial that has one."""
        self.turn = self.last_number = 0
        self.cost = self.cost_in_step = 0
        """In evaluations, with those under way."""
        self.step_turn = self.step_start = self.before_step = 0
        """The turn at which the current step began, the index of its first entry, and the last number before it."""
        self.checks = 0
        self.has_raised_in_batch = False
        self._fresh: set[int] = set()
        self._seen: list[int] = []
        self.extend(entries)

    @property
    def spent(self) -> int:
        """The evaluations that have given a result."""
        return self.cost - sum(trial.result is None for trial in self.waiting.values())

    @property
    def under_way(self) -> list[Trial]:
        """The trials that the current step waits for. An imported result that is incomplete holds nothing up."""
        return [trial for number, trial in self.waiting.items() if number > self.before_step and trial.cost]

    @property
    def fresh(self) -> list[Evaluation]:
        """The results that the archive does not have yet."""
        return [self._result(number) for number in sorted(self._fresh)]

    def design_row(self, number: int | None) -> int | None:
        """The row in `designs` that a trial belongs to."""
        return self.designs.row_of(self.rows.get(number or 0))

    def open(self, design: Floats, purpose: Purpose, result: Evaluation | None = None) -> Trial:
        return self.append(Trial(self.last_number + 1, design, purpose, State.after(result), self.turn, result))

    def record(self, number: int, result: Evaluation) -> Trial:
        """A trial's result, or a correction of it."""
        return self.append(replace(self.trials[number], state=State.after(result), turn=self.turn, result=result))

    def withdraw(self, number: int) -> None:
        """What it has cost still counts, and its result no longer does."""
        if (trial := self.trials[number]).state is not State.WITHDRAWN:
            self.append(replace(trial, state=State.WITHDRAWN, turn=self.turn))

    def append(self, entry: Trial) -> Trial:
        number, result, earlier = entry.number, entry.result, self.trials.get(entry.number)
        has_result = result is not None and entry.state in (State.DONE, State.FAILED) and not result.is_partial
        if number in self.rows:
            self._fill_archive()
            if result is not None and has_result:
                self.archive.replace(row := self.rows[number], result)
            else:
                self.archive.withdraw(row := self.rows.pop(number))
            self._follow(np.array([row]))
        elif has_result:
            self._fresh.add(number)
        else:
            self._fresh.discard(number)
        self.archive.partial.pop(number, None)
        if result is not None and result.is_partial and entry.state is not State.WITHDRAWN:
            self.archive.partial[number] = result

        self.entries.append(entry)
        self.trials[number], self.last_number = entry, max(self.last_number, number)
        if entry.state is State.WAITING:
            self.waiting[number] = entry
        else:
            self.waiting.pop(number, None)
        added = entry.cost - (0 if earlier is None else earlier.cost)
        self.cost += added
        self.cost_in_step += added * (number > self.before_step)
        self.checks += earlier is None and entry.purpose is Purpose.CHECK
        self.has_raised_in_batch |= entry.cost > 1
        return entry

    def extend(self, entries: Iterable[Trial]) -> None:
        """Take stored entries, with the turns that lay between them."""
        for entry in entries:
            if entry.turn > self.turn:
                self._give_rows()
                self.turn = entry.turn
            self.append(entry)
        self._fill_archive()

    def next_turn(self) -> None:
        self._give_rows()
        self._fill_archive()
        self.turn += 1

    def next_step(self) -> None:
        self.next_turn()
        self.step_turn, self.step_start, self.before_step = self.turn, len(self.entries), self.last_number
        self.cost_in_step = 0

    def rewound(self) -> "Log":
        """The log as it was when the current step began."""
        log = Log(self.archive.emptied(), self.entries[: self.step_start])
        log.next_step()
        return log

    def until(self, length: int) -> "Log":
        """The log as it was when it had so many entries, within the current step."""
        log = self.rewound()
        log.extend(self.entries[self.step_start : length])
        return log

    def without(self, numbers: Iterable[int]) -> "Log":
        """As if these trials of the current step had never been."""
        log, forgotten = self.rewound(), {number for number in numbers if number > self.before_step}
        log.extend(entry for entry in self.entries[self.step_start :] if entry.number not in forgotten)
        return log

    def whole_archive(self) -> Archive:
        """With the fresh results too."""
        if not self._fresh:
            return self.archive
        archive = copy.deepcopy(self.archive)
        archive.add(self.fresh, sorted(self._fresh))
        return archive

    def __deepcopy__(self, memo: dict[int, object]) -> "Log":
        """Entries never change, so a copy shares them."""
        log = copy.copy(self)
        vars(log).update({name: copy.copy(value) for name, value in vars(self).items()})
        log.archive, log.designs = copy.deepcopy(self.archive, memo), copy.deepcopy(self.designs, memo)
        return log

    def _give_rows(self) -> None:
        for number in sorted(self._fresh):
            self.rows[number] = len(self.archive) + len(self._seen)
            self._seen.append(number)
        self._fresh.clear()

    def _fill_archive(self) -> None:
        """Many rows at once are far quicker, when a stored log is read."""
        if self._seen:
            numbers, self._seen = self._seen, []
            self._follow(self.archive.add(map(self._result, numbers), numbers))

    def _follow(self, rows: Rows) -> None:
        if isinstance(self.designs, ScenarioArchive):
            self.designs.follow(rows)

    def _result(self, number: int) -> Evaluation:
        result = self.trials[number].result
        assert result is not None
        return result
