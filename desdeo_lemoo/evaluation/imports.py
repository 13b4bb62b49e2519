"""Check results that were imported against the problem's own function, before an answer rests on them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from desdeo_lemoo.core.arrays import NO_ROWS, Floats, Rows, robust_spread
from desdeo_lemoo.core.inputs import last_digit
from desdeo_lemoo.evaluation.archive import Archive
from desdeo_lemoo.evaluation.evaluator import Evaluator
from desdeo_lemoo.evaluation.ledger import Evaluating
from desdeo_lemoo.evaluation.noise import SPREAD_SAMPLE
from desdeo_lemoo.evaluation.trials import Log, Purpose

CLOSE = 5e-3
"""Of an output's spread. This allows for designs that were written with few digits."""
NOISY_RUNS, DEVIATIONS = 6, 8
"""By Student's t, one run in two thousand lies that many deviations from the mean of so many others."""


def unchecked(log: Log, rows: Rows) -> Rows:
    """Those of the rows that could win, and whose design the problem has never been run on."""
    archive = log.designs

    def is_imported(row: int) -> bool:
        trials = (log.trials[number] for number in archive.trials(row))
        return any(trial.cost == 0 or trial.purpose is Purpose.EARLIER for trial in trials)

    rows = rows[archive.succeeded(rows) & ~archive.outside(rows)]
    return np.array([row for row in rows if is_imported(row) and all(map(is_imported, archive.replicates(row)))], int)


def contradiction(evaluator: Evaluator, row: int, names: Sequence[str]) -> Evaluating[str | None]:
    """Run an imported design, and say how its result differs. Without noise, the new result takes the old one's place.

    `names` are those of the objectives.
    """
    archive, log = evaluator.archive, evaluator.log
    known, imported, is_noisy = _results(archive, archive.rows), archive.replicates(row), archive.noisy
    allowed = CLOSE * robust_spread(known) + [_rounding(column) for column in known[:SPREAD_SAMPLE].T]
    (logged,), fresh = _results(archive, np.array([row])), NO_ROWS
    for count in (1, 1, NOISY_RUNS - 2):
        fresh = np.append(fresh, (yield from evaluator.repeat(row, count)))
        if len(fresh) == 0:
            return None
        _withdraw(log, NO_ROWS if is_noisy else imported)
        if len(runs := _results(archive, fresh)) == 0:
            if len(fresh) > 1 or evaluator.remaining <= 0:
                return f"the problem fails with: {archive.failures[fresh[0]].rstrip('.')}"
        elif len(fresh) == 1 and (np.abs(runs[0] - logged) <= allowed).all():
            return None
        elif len(runs) > 1 and (np.ptp(runs, axis=0) <= allowed / 100).all():
            break
    deviation = runs.std(axis=0, ddof=1) if len(runs) > 1 else 0
    for i in np.flatnonzero(np.abs(runs.mean(axis=0) - logged) > allowed + DEVIATIONS * deviation):
        name = (*names, *archive.constraint_names)[i]
        return f"{name} is given as {logged[i]:.6g}, but the problem gives {runs.mean(axis=0)[i]:.6g}"
    return None


@dataclass(eq=False)
class ImportCheck:
    """One wrong result may be a slip of the pen. Two in a row discredit the rest, which would mislead the models."""

    evaluator: Evaluator
    faults: list[str] = field(default_factory=list)
    discredited: int = 0

    def of_winner(self, order: Callable[[Rows], Rows], names: Sequence[str]) -> Evaluating[None]:
        """Until the first design by `order` is one that has been run. A noisy problem's is run afresh anyway."""
        if self.evaluator.archive.noisy:
            return
        log, archive, is_doubted = self.evaluator.log, self.evaluator.archive, False
        while self.evaluator.remaining > 0:
            rows = order(archive.rows)
            suspects = unchecked(log, rows if is_doubted else rows[:1])
            if len(suspects) == 0 or self.evaluator.ledger.pending_request(archive.designs[suspects[0]]):
                return
            if fault := (yield from contradiction(self.evaluator, int(suspects[0]), names)):
                self.faults.append(f"for trial {archive.numbers[suspects[0]]}, {fault}")
                others = unchecked(log, archive.rows) if is_doubted and not archive.noisy else NO_ROWS
                _withdraw(log, others)
                self.discredited += len(others)
            is_doubted = fault is not None

    def notes(self, row: int) -> list[str]:
        """For an answer with this design."""
        notes = []
        if self.faults:
            rest = f" The other {self.discredited:,} imported results were withdrawn too." * (self.discredited > 0)
            notes.append(
                f"The problem contradicts imported results, and its own count: {'; '.join(self.faults[:2])}.{rest}"
            )
        if len(unchecked(self.evaluator.log, np.array([row]))):
            notes.append("This design's result was imported, and no evaluation was left to check it.")
        return notes


def _withdraw(log: Log, rows: Rows) -> None:
    for number in [number for row in rows.tolist() for number in log.designs.trials(row)]:
        log.withdraw(number)


def _results(archive: Archive, rows: Rows) -> Floats:
    rows = rows[archive.succeeded(rows)]
    return np.hstack([archive.objectives[rows], archive.constraints[rows]])


def _rounding(column: Floats) -> float:
    """Half of the last digit that the column is written with, if it is fine beside the column's range."""
    last = min(last_digit(value) for value in column.tolist())
    return min(0.5 * 10.0**last, np.ptp(column) / 20) + 1e-9 * np.abs(column).min()
