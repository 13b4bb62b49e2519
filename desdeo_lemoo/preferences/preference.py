"""The protocol behind every kind of stated preference."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.core.scale import Scale
from desdeo_lemoo.preferences.fitness import Fitness
from desdeo_lemoo.preferences.interest import RegionOfInterest
from desdeo_lemoo.preferences.limits import Limit

_NO_VALUE = float(np.finfo(float).max)


@dataclass(frozen=True, eq=False)
class StatedPreference:
    """A checked preference as plain data: rows of objective values in the user's units, NaN where none was given."""

    kind: str
    rows: Floats

    def flattened(self) -> tuple[float, ...]:
        """Finite numbers, which a file can hold and which equal themselves."""
        return tuple(np.nan_to_num(self.rows, nan=_NO_VALUE).ravel().tolist())

    @classmethod
    def unflattened(cls, kind: str, values: tuple[float, ...], objectives: int) -> "StatedPreference":
        rows = np.reshape(values, (-1, objectives))
        return cls(kind, np.where(rows == _NO_VALUE, np.nan, rows))


@dataclass(frozen=True, eq=False)
class Situation:
    """What a preference may refer to."""

    scale: Scale
    offered: Floats
    """The objectives of the designs on offer, the current one first."""
    reference: Floats | None = None
    """The last reference point."""
    previous: StatedPreference | None = None


@dataclass(frozen=True, eq=False)
class Aim:
    """What a preference asks of a search, in normalised objectives."""

    fitness: Fitness
    interest: Callable[[Floats], RegionOfInterest]
    """Where a set of solutions should lie, given the front that is known."""
    limits: tuple[Limit, ...] = ()


class Preference:
    """A new kind defines these in one file, and is listed in kinds.py."""

    kind: ClassVar[str]
    """Its name in a saved run."""
    title: ClassVar[str]
    """Its name for `set_interaction_type`."""
    prompt: ClassVar[str]
    asked_by: ClassVar[str] = "reference_point_preference"
    """The `request_type` of desdeo-tools."""
    has_limits: ClassVar[bool] = False
    needs_answer: ClassVar[bool] = False
    """Whether it is about designs that were shown, so that `start()` must find some."""
    picks_solutions: ClassVar[bool] = False
    """Whether it is given by pointing at solutions, so that an answer should offer many."""

    @classmethod
    def from_values(cls, values: Any) -> "Preference":
        """From a plain response to a request for this kind."""
        return cls(values)  # type: ignore[call-arg]

    def rows(self, situation: Situation) -> Floats:
        """Check what the user gave. The rows must say it all, since a step is replayed from them."""
        raise NotImplementedError

    @staticmethod
    def aim(rows: Floats, scale: Scale) -> Aim:
        raise NotImplementedError

    @staticmethod
    def columns(rows: Floats) -> dict[str, Floats]:
        """What to show beside the answer's values, other than a reference point."""
        return {}

    @staticmethod
    def reference(rows: Floats) -> Floats | None:
        """The reference point that it holds, if any."""
        return None
