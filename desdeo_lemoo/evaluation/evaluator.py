"""The only way to an evaluation: it keeps the budget and fills the archive.

Code that needs evaluations is a generator. It yields a `Batch` and is sent the results, so the same
search serves a direct call, parallel workers, ask/tell and the replay of a checkpoint.
"""

from collections.abc import Generator
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from desdeo_lemoo.core.arrays import NO_ROWS, Floats, Rows
from desdeo_lemoo.core.errors import InputError
from desdeo_lemoo.evaluation.archive import Archive
from desdeo_lemoo.evaluation.failures import PROBES, OutageOver, OutageWatch, check_first_failures
from desdeo_lemoo.evaluation.result import Evaluation

MOST_REPEATS = 2
"""Of a run, to find out whether its results are random."""
FIRST_REPEAT_AFTER = 12
"""Evaluations, and two more per variable. Until then the models are too rough for noise to mislead them."""


@dataclass(frozen=True, eq=False)
class Batch:
    designs: Floats
    together: bool
    """Whether they may share one call. If that raises they are sent again, which the budget must cover."""


Result = TypeVar("Result")
Evaluating = Generator[Batch, list[Evaluation], Result]


class Evaluator:
    def __init__(
        self,
        archive: Archive,
        budget: int,
        spent: int = 0,
        watch: OutageWatch | None = None,
        notices_noise: bool = False,
    ) -> None:
        self.archive = archive
        self.budget = budget
        self._spent_before = archive.spent - spent
        self._watch = watch
        self._notices_noise = notices_noise
        self._whole = self

    @property
    def spent(self) -> int:
        return self.archive.spent - self._spent_before

    @property
    def remaining(self) -> int:
        own = max(self.budget - self.spent, 0)
        if self._whole is self:
            return own
        # Until a design works, nothing that the other shares are for can be done.
        is_stuck = self.archive.failures and not self.archive.any_succeeded
        return self._whole.remaining if is_stuck else min(own, self._whole.remaining)

    def share(self, budget: int) -> "Evaluator":
        """An evaluator for part of what remains."""
        part = Evaluator(self.archive, min(budget, self.remaining), 0, self._watch, self._notices_noise)
        part._whole = self._whole
        return part

    def evaluate(self, points: Floats) -> Evaluating[Rows]:
        """The archive rows of points in the unit cube, for as many as the budget covers."""
        return (yield from self.evaluate_designs(self.archive.space.designs_near(points)))

    def evaluate_designs(self, designs: Floats) -> Evaluating[Rows]:
        """The same in the user's units. A design that the archive has costs nothing, unless results are noisy."""
        archive, remaining, noisy = self.archive, self.remaining, self.archive.noisy
        new: list[Floats] = []
        planned: dict[bytes, int] = {}
        rows = []
        for design in archive.space.made_allowed(designs):
            row = planned.get(design.tobytes(), archive.find(design))
            if row is None or (noisy and row not in archive.failures):
                if len(new) >= remaining:
                    break
                planned[design.tobytes()] = row = len(archive) + len(new)
                new.append(design)
            rows.append(row)
        if new:
            known, added = len(archive), (yield from self._run(np.array(new)))
            rows = [row if row < known else added[row - known] for row in rows]
            if archive.repeats == 0 and len(archive) >= FIRST_REPEAT_AFTER + 2 * archive.space.dimension:
                yield from self.look_for_noise(rows[-1])
        return np.array(rows, dtype=int)

    def repeat(self, row: int, count: int) -> Evaluating[Rows]:
        """Evaluate a design again, as many of `count` times as the budget covers."""
        if (count := min(count, self.remaining)) <= 0:
            return NO_ROWS
        return (yield from self._run(np.tile(self.archive.designs[row], (count, 1))))

    def evaluate_own(self, design: Floats) -> Evaluating[int]:
        """The row of a user's own design, exactly as given. One that failed is tried again, as that may have passed."""
        archive, row = self.archive, self.archive.find(design)
        if row is not None and row not in archive.failures and not archive.noisy:
            return row
        if self.remaining <= 0:
            raise InputError("The run has spent its total budget, so this design cannot be evaluated.")
        evaluations = yield Batch(design[None], together=False)
        if row is None or row not in archive.failures:
            return int(archive.add(evaluations)[0])
        archive.replace(row, evaluations[0])
        return row

    @property
    def may_look_for_noise(self) -> bool:
        archive = self.archive
        is_open = archive.declared_noisy is None and not archive.noisy
        return self._notices_noise and is_open and archive.repeats < MOST_REPEATS

    def look_for_noise(self, row: int) -> Evaluating[None]:
        """Repeat a design, if it is still unknown whether results are random."""
        if self.may_look_for_noise and self.archive.succeeded(row) and not self.archive.outside(row):
            yield from self.repeat(row, 1)

    def _run(self, designs: Floats) -> Evaluating[Rows]:
        archive = self.archive
        yield from self._retry_doubtful(self._whole.remaining - len(designs))
        evaluations = yield Batch(designs, not archive.has_raised_in_batch and 2 * len(designs) <= self.remaining)
        rows = archive.add(evaluations)
        if not archive.any_succeeded:
            check_first_failures(archive, evaluations[0], is_last=self.remaining <= 0)
        elif self._watch is not None and (witness := self._watch.witness()) is not None:
            for _ in range(min(self._watch.tries, self._whole.remaining)):
                if archive.succeeded(archive.add((yield Batch(archive.designs[[witness]], together=False))))[0]:
                    break
            else:
                self._watch.report(witness)
        return rows

    def _retry_doubtful(self, spare: int) -> Evaluating[None]:
        """If one of the last two works now they were an outage, and the others are tried too."""
        archive, watch = self.archive, self._watch
        if watch is None or len(watch.doubtful) == 0 or spare <= 0:
            return
        rows, watch.doubtful = watch.doubtful[::-1][:spare], NO_ROWS
        if archive.succeeded(archive.add((yield Batch(archive.designs[rows[:PROBES]], together=False)))).any():
            if len(rows) > PROBES:
                archive.add((yield Batch(archive.designs[rows[PROBES:]], together=False)))
            raise OutageOver(rows)
