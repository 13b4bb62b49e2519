"""Results that are paid for, and that an unfinished step has yet to take."""

from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.evaluation.result import Evaluation


class Journal:
    """Each result lies under the design that was asked for, and one design can have several."""

    def __init__(self, evaluations: Iterable[Evaluation] = ()) -> None:
        self._entries: dict[bytes, list[Evaluation]] = {}
        self._size = 0
        self.add(evaluations)

    def __len__(self) -> int:
        return self._size

    def __iter__(self) -> Iterator[Evaluation]:
        return (evaluation for entry in self._entries.values() for evaluation in entry)

    def add(self, evaluations: Iterable[Evaluation]) -> None:
        for evaluation in evaluations:
            asked = evaluation.design if evaluation.asked is None else evaluation.asked
            self._entries.setdefault(asked.tobytes(), []).append(evaluation)
            self._size += 1

    def missing(self, designs: Floats) -> Floats:
        """Those of the designs that have no result here."""
        return designs[np.array([turn >= len(self._entries.get(key, ())) for key, turn in _turns(designs)], bool)]

    def results(self, designs: Floats) -> list[Evaluation]:
        return [self._entries[key][turn] for key, turn in _turns(designs)]

    def remove(self, designs: Floats) -> None:
        for key in map(np.ndarray.tobytes, designs):
            if self._entries.get(key):
                self._entries[key].pop(0)
                self._size -= 1
                if not self._entries[key]:
                    del self._entries[key]


def _turns(designs: Floats) -> Iterator[tuple[bytes, int]]:
    """Each design's key, and how often it has come before."""
    seen: Counter[bytes] = Counter()
    for key in map(np.ndarray.tobytes, designs):
        yield key, seen[key]
        seen[key] += 1
