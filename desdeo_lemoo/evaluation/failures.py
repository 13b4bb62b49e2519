"""Tell a function that is broken, and a simulator that is down, from designs that are bad."""

from collections import Counter
from dataclasses import dataclass
from itertools import takewhile

import numpy as np

from desdeo_lemoo.core.arrays import Rows
from desdeo_lemoo.core.errors import EvaluationError
from desdeo_lemoo.core.result import MARKED_AS_FAILED, Crash, kind_of_failure
from desdeo_lemoo.evaluation.archive import Archive
from desdeo_lemoo.evaluation.evaluator import Evaluator
from desdeo_lemoo.evaluation.ledger import Evaluating
from desdeo_lemoo.evaluation.trials import Log, Purpose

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


@dataclass(frozen=True)
class Failures:
    """How many of a run's evaluations failed, and the commonest reason."""

    count: int = 0
    evaluations: int = 0
    reason: str | None = None

    @classmethod
    def of(cls, archive: Archive) -> "Failures":
        runs = archive.runs
        others = (result.failure for row, result in runs.aside.items() if row not in runs.unused)
        reasons, count = [*runs.failures.values(), *filter(None, others)], len(runs) - len(runs.unused)
        if not reasons:
            return cls(0, count)
        commonest = Counter(map(kind_of_failure, reasons)).most_common(1)[0][0]
        return cls(len(reasons), count, next(r for r in reasons if kind_of_failure(r) == commonest))

    def __str__(self) -> str:
        if not self.count:
            return ""
        reason = " ".join(str(self.reason).split()).rstrip(".")
        why = "" if reason == MARKED_AS_FAILED else f", most often with: {reason}"
        return f"In all, {self.count:,} of {self.evaluations:,} evaluations failed{why}."


class Outage(EvaluationError):
    """These trials failed for no fault of their own."""

    def __init__(self, message: str, trials: list[int] | None = None) -> None:
        super().__init__(message)
        self.trials = trials or []


def nothing_works(log: Log) -> EvaluationError:
    archive = log.designs if log.archive.any_succeeded else log.archive
    if not archive.failures:
        return EvaluationError(f"The step has ended without a result to answer from.{archive.when_complete}")
    row = max(archive.failures)
    example = log.trials[archive.numbers[row]].result
    detail = example.trace if isinstance(example, Crash) else archive.failures[row]
    design = archive.space.values(archive.designs[row])
    return EvaluationError(f"All of the first {len(archive.failures)} designs failed. For {design}:\n{detail}")


class FailureWatch:
    """After a suspicious streak of failures, a design that once worked shows whether the simulator is down."""

    def __init__(self, evaluator: Evaluator, for_outages: bool) -> None:
        self.evaluator, self.log, self.archive = evaluator, evaluator.log, evaluator.archive
        self._for_outages = self._has_doubts = for_outages
        self._start = self._seen = len(self.archive)
        self._alarms: Counter[str] = Counter()

    def __call__(self) -> Evaluating[None]:
        archive = self.archive
        if self._has_doubts and archive.any_succeeded:
            yield from self._retry_last_failures()
        self._has_doubts = False
        if len(archive) > self._seen and archive.failures:
            if not archive.any_succeeded:
                self._check_for_a_bug()
            elif self._for_outages:
                yield from self._check_for_an_outage()
        self._seen = len(archive)

    def _check_for_a_bug(self) -> None:
        reasons = self.archive.failures.values()
        buggy = all(reason.partition(":")[0] in _BUGS for reason in reasons)
        is_enough = len(reasons) >= (FIRST_DESIGNS_WITH_A_BUG if buggy else FIRST_DESIGNS)
        # A person who has asked for more designs than that gets to tell the rest.
        if is_enough and not self.evaluator.ledger.is_replaying and (self._for_outages or not self.log.under_way):
            raise nothing_works(self.log)

    def _check_for_an_outage(self) -> Evaluating[None]:
        archive = self.archive
        if len(streak := last_failures(archive, archive.rows[self._start :])) == 0:
            return
        kind = kind_of_failure(archive.failures[streak[-1]])
        if len(streak) >= min(FIRST_STREAK * 2 ** self._alarms[kind], LONGEST_STREAK):
            self._alarms[kind] += 1
        elif not is_surprising(archive, streak):
            return
        worked = archive.rows[archive.succeeded(archive.rows) & ~archive.outside(archive.rows)]
        worked = worked[archive.space.allows(archive.points[worked])]
        # A failure of the witness could be chance, so a short streak needs more of them.
        tries = min(PROBES + max(FIRST_STREAK - len(streak), 0), self.evaluator.remaining) * (len(worked) > 0)
        for _ in range(tries):
            if archive.succeeded(rows := (yield from self.evaluator.repeat(worked[-1], 1))).all():
                return
        if tries and not self.evaluator.ledger.is_replaying:
            failed = [row for row in archive.failures if row >= streak[0]]
            raise Outage(
                f"The simulator seems to be down: the last {len(failed)} evaluations failed, "
                f"also for a design that worked before. The reason: {archive.failures[rows[0]]}\n"
                "The results so far are kept. Resume when it works again, and those designs will be tried anew.",
                [archive.numbers[row] for row in failed],
            )

    def _retry_last_failures(self) -> Evaluating[None]:
        """Those that earlier steps ended with. If one of the last two works now, all were an outage."""
        archive, evaluator = self.archive, self.evaluator
        ours = (
            row for row in archive.counted()[::-1] if self.log.trials[archive.numbers[row]].purpose is not Purpose.OWN
        )
        doubtful = np.array(list(takewhile(archive.failures.__contains__, ours)), int)[
            : max(evaluator.remaining - 1, 0)
        ]

        def retried(rows: Rows) -> Evaluating[Rows]:
            return evaluator.wait([request for row in rows for request in evaluator.submit_repeats(row, 1)])

        if archive.succeeded((yield from retried(doubtful[:PROBES]))).any():
            yield from retried(doubtful[PROBES:])
            for row in doubtful:
                if archive.replicates(row)[-1] != row:
                    self.log.withdraw(archive.numbers[row])


def last_failures(archive: Archive, rows: Rows) -> Rows:
    """Those of the rows that no success has followed."""
    return np.array(list(takewhile(archive.failures.__contains__, archive.counted(rows)[::-1]))[::-1], int)


def is_surprising(archive: Archive, streak: Rows) -> bool:
    """Whether it ends with a kind of failure that a simulator which is known well has not shown before."""
    if len(streak) == 0 or np.count_nonzero(archive.costs[: streak[0]]) < WELL_KNOWN:
        return False
    kinds = {kind_of_failure(reason) for row, reason in archive.failures.items() if row < streak[0]}
    return len(kinds) < MOST_KINDS and kind_of_failure(archive.failures[streak[-1]]) not in kinds
