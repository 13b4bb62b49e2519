"""Tell a function that is broken, and a simulator that is down, from designs that are bad."""

from collections import Counter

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


class Outage(EvaluationError):
    """The rows from `first_row` on failed for no fault of their own."""

    def __init__(self, message: str, first_row: int = 0) -> None:
        super().__init__(message)
        self.first_row = first_row


def check_first_failures(archive: Archive, example: Evaluation, is_last: bool) -> None:
    """Nothing has worked so far. Stop if the fault is likely to be in the function."""
    buggy = all(reason.partition(":")[0] in _BUGS for reason in archive.failures.values())
    if is_last or len(archive) >= (FIRST_DESIGNS_WITH_A_BUG if buggy else FIRST_DESIGNS):
        detail = example.trace if isinstance(example, Crash) else example.failure
        design = archive.space.values(example.design)
        raise EvaluationError(f"All of the first {len(archive)} designs failed. For {design}:\n{detail}")


class OutageWatch:
    """After several failures in a row, a design that once worked shows whether the simulator is down."""

    def __init__(self, archive: Archive) -> None:
        self.archive = archive
        self._start = self._streak_start = len(archive)
        self._alarms: Counter[str] = Counter()

    def witness(self) -> int | None:
        """The row to evaluate again, if it is time to."""
        archive, row = self.archive, len(self.archive) - 1
        while row in archive.failures:
            row -= 1
        self._streak_start = max(row + 1, self._start)
        if (streak := len(archive) - self._streak_start) < FIRST_STREAK:
            return None
        kind = kind_of_failure(archive.failures[len(archive) - 1])
        if streak < min(FIRST_STREAK * 2 ** self._alarms[kind], LONGEST_STREAK):
            return None
        worked = archive.rows[archive.succeeded(archive.rows) & ~archive.outside(archive.rows)]
        worked = worked[archive.space.allows(archive.points[worked])]
        self._alarms[kind] += 1
        return int(worked[-1]) if len(worked) else None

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
