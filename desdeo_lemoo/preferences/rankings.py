"""Rankings, and what a model of them must offer."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from desdeo_lemoo.core.arrays import Floats, Rows


@dataclass(frozen=True, eq=False)
class Ranking:
    """Designs of the archive and their levels: 0 is the best, and equal levels are tied."""

    rows: Rows
    levels: Rows


Ranked = Sequence[tuple[Floats, Rows]]
"""Per ranking, the normalised objectives of its designs and their levels."""


class PreferenceModel(Protocol):
    def scores(self, objectives: Floats) -> Floats:
        """Higher is more preferred. A score may depend on the other designs given."""

    def wins(self, objectives: Floats) -> Floats:
        """The probability that the design of each row is preferred to that of each column."""


def differences(objectives: Floats) -> Floats:
    """Each design less each other, in the order of a flattened `wins` matrix."""
    return (objectives[:, None] - objectives).reshape(-1, objectives.shape[1])
