"""The only way to an evaluation: it keeps the budget and fills the archive.

Code that needs evaluations is a generator. It yields a `Batch` and is sent the results, so the same
search serves a direct call, parallel workers, ask/tell and the replay of a checkpoint.
"""

from collections.abc import Generator
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from desdeo_lemoo.core.arrays import Floats, Rows
from desdeo_lemoo.core.errors import EvaluationError
from desdeo_lemoo.evaluation.archive import Archive
from desdeo_lemoo.evaluation.result import Crash, Evaluation

FIRST_DESIGNS = 20
"""When this many designs have failed and none has worked, the fault is in the function."""


@dataclass(frozen=True, eq=False)
class Batch:
    designs: Floats
    together: bool
    """Whether they may share one call. If that raises they are sent again, which the budget must cover."""


Result = TypeVar("Result")
Evaluating = Generator[Batch, list[Evaluation], Result]


class Evaluator:
    def __init__(self, archive: Archive, budget: int, spent: int = 0) -> None:
        self.archive = archive
        self.budget = budget
        self._spent_before = archive.spent - spent

    @property
    def spent(self) -> int:
        return self.archive.spent - self._spent_before

    @property
    def remaining(self) -> int:
        return self.budget - self.spent

    def share(self, budget: int) -> "Evaluator":
        """An evaluator for part of what remains."""
        return Evaluator(self.archive, min(budget, self.remaining))

    def evaluate(self, points: Floats) -> Evaluating[Rows]:
        """The archive rows of points in the unit cube, for as many as the budget covers."""
        return (yield from self.evaluate_designs(self.archive.space.decode(points)))

    def evaluate_designs(self, designs: Floats) -> Evaluating[Rows]:
        """The same in the user's units. A design that the archive has costs nothing."""
        archive, remaining = self.archive, self.remaining
        new: dict[bytes, Floats] = {}
        for i, design in enumerate(designs):
            if archive.find(design) is None and design.tobytes() not in new:
                if len(new) >= remaining:
                    designs = designs[:i]
                    break
                new[design.tobytes()] = design
        if new:
            together = not archive.has_raised_in_batch and 2 * len(new) <= remaining
            evaluations = yield Batch(np.array(list(new.values())), together)
            archive.add(evaluations)
            if not archive.any_succeeded and (len(archive) >= FIRST_DESIGNS or self.remaining <= 0):
                raise all_failed(evaluations[0], len(archive))
        return np.array([archive.find(design) for design in designs], dtype=int)


def all_failed(example: Evaluation, count: int) -> EvaluationError:
    detail = example.trace if isinstance(example, Crash) else example.failure
    return EvaluationError(f"All of the first {count} designs failed. For {example.design.tolist()}:\n{detail}")
