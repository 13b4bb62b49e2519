"""Tell a function that is broken, and a simulator that is down, from designs that are bad."""

from collections import Counter

import numpy as np

from desdeo_lemoo.core.arrays import NO_ROWS, Rows
from desdeo_lemoo.core.errors import EvaluationError
from desdeo_lemoo.evaluation.archive import Archive
from desdeo_lemoo.evaluation.result import Crash, Evaluation, kind_of_failure

FIRST_DESIGNS = 150
"""A problem that works on 5% of its space fails on this many random designs once in 2,000 runs."""
FIRST_DESIGNS_WITH_A_BUG = 10
"""The same, if all of them raised one of the errors that mean a slip in the code."""
_BUGS = (
    "NameError", "UnboundLocalError", "TypeError", "AttributeError", "KeyError", "IndexError", "ImportError",
    "ModuleNotFoundError", "SyntaxError", "PermissionError", "NotImplementedError",
)  # fmt: skip

FIRST_STREAK, LONGEST_STREAK = 3, 24
"""Failures in a row before an outage is looked for. Each false alarm doubles it, for that kind of failure."""
PROBES = 2
WELL_KNOWN, MOST_KINDS = 12, 4  # tuned
"""After so many evaluations one failure of a new kind is enough, unless new kinds have turned out to be usual."""


class Outage(EvaluationError):
    """The rows from `first_row` on failed for no fault of their own."""

    def __init__(self, message: str, first_row: int = 0) -> None:
        super().__init__(message)
        self.first_row = first_row


class OutageOver(Exception):
    """Designs that failed in an earlier step work now. The archive's last rows are new results for these `rows`."""

    def __init__(self, rows: Rows) -> None:
        self.rows = rows


def check_first_failures(archive: Archive, example: Evaluation, is_last: bool) -> None:
    """Nothing has worked so far. Stop if the fault is likely to be in the function."""
    buggy = all(reason.partition(":")[0] in _BUGS for reason in archive.failures.values())
    if is_last or len(archive) >= (FIRST_DESIGNS_WITH_A_BUG if buggy else FIRST_DESIGNS):
        detail = example.trace if isinstance(example, Crash) else example.failure
        design = archive.space.values(example.design)
        raise EvaluationError(f"All of the first {len(archive)} designs failed. For {design}:\n{detail}")


class OutageWatch:
    """After a suspicious streak of failures, a design that once worked shows whether the simulator is down."""

    def __init__(self, archive: Archive, doubtful: Rows = NO_ROWS) -> None:
        self.archive = archive
        self.doubtful = doubtful
        """The failures that an earlier step ended with, until this one has tried them again."""
        self._start = self._streak_start = len(archive)
        self._alarms: Counter[str] = Counter()

    def witness(self) -> int | None:
        """The row to evaluate again, if it is time to."""
        archive = self.archive
        if len(streak := last_failures(archive, self._start)) == 0:
            return None
        self._streak_start, kind = int(streak[0]), kind_of_failure(archive.failures[streak[-1]])
        if len(streak) >= min(FIRST_STREAK * 2 ** self._alarms[kind], LONGEST_STREAK):
            self._alarms[kind] += 1
        elif not is_surprising(archive, streak):
            return None
        worked = archive.rows[archive.succeeded(archive.rows) & ~archive.outside(archive.rows)]
        worked = worked[archive.space.allows(archive.points[worked])]
        return int(worked[-1]) if len(worked) else None

    @property
    def tries(self) -> int:
        """For the witness, since a failure could be chance. A short streak needs more."""
        return PROBES + max(FIRST_STREAK - (len(self.archive) - self._streak_start), 0)

    def report(self, witness: int) -> None:
        """Stop the step, if the witness was tried and failed."""
        archive, last = self.archive, len(self.archive) - 1
        if archive.find(archive.designs[last]) == archive.find(archive.designs[witness]):
            raise Outage(
                f"The simulator seems to be down: the last {len(archive) - self._streak_start} evaluations failed, "
                f"also for a design that worked before. The reason: {archive.failures[last]}\n"
                "The results so far are kept. Resume when it works again, and those designs will be tried anew.",
                self._streak_start,
            )


def last_failures(archive: Archive, start: int) -> Rows:
    """The rows from `start` on that no success has followed."""
    row = len(archive)
    while row > start and row - 1 in archive.failures:
        row -= 1
    return np.arange(row, len(archive))


def is_surprising(archive: Archive, streak: Rows) -> bool:
    """Whether it ends with a kind of failure that a simulator which is known well has not shown before."""
    if len(streak) == 0 or np.count_nonzero(archive.costs[: streak[0]]) < WELL_KNOWN:
        return False
    kinds = {kind_of_failure(reason) for row, reason in archive.failures.items() if row < streak[0]}
    return len(kinds) < MOST_KINDS and kind_of_failure(archive.failures[streak[-1]]) not in kinds
