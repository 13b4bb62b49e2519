"""The variables, and their map to the unit cube."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from desdeo_lemoo.core.arrays import Floats, Mask, Rows
from desdeo_lemoo.core.box import Box
from desdeo_lemoo.core.errors import InputError
from desdeo_lemoo.core.inputs import flags, named_vector, numbered, unique_names
from desdeo_lemoo.core.limits import MAX_VARIABLES, check_limit


@dataclass(frozen=True, eq=False)
class Space:
    """The unit cube leaves out fixed variables, and gives each value of an integer an equal cell."""

    names: tuple[str, ...]
    lower: Floats
    upper: Floats
    integer: Mask

    @classmethod
    def checked(cls, lower: Any, upper: Any, integer: Any = None, names: Sequence[str] | None = None) -> "Space":
        count = np.array(lower, dtype=object).size if names is None else len(names)
        if count == 0:
            raise InputError("The problem has no variables.")
        check_limit(count, MAX_VARIABLES, "variables")
        labels = numbered("x", count) if names is None else unique_names(names)
        low, high = named_vector(lower, labels, "lower bound"), named_vector(upper, labels, "upper bound")
        whole = np.zeros(count, dtype=bool) if integer is None else flags(integer, count, "integer")
        for name, a, b, is_whole in zip(labels, low.tolist(), high.tolist(), whole, strict=True):
            if a > b:
                raise InputError(f"The bounds of {name!r} are reversed: lower {a:g} is above upper {b:g}.")
            if not np.isfinite(b - a):
                raise InputError(f"The bounds of {name!r} are too far apart: {a:g} to {b:g}.")
            if is_whole and np.ceil(a) > np.floor(b):
                raise InputError(f"The bounds of {name!r}, {a:g} to {b:g}, hold no integer.")
        return cls(labels, np.where(whole, np.ceil(low), low), np.where(whole, np.floor(high), high), whole)

    @cached_property
    def free(self) -> Rows:
        """The variables that can move, in the order of the cube's axes."""
        return np.flatnonzero(self.lower < self.upper)

    @property
    def dimension(self) -> int:
        return len(self.free)

    @cached_property
    def cell(self) -> Floats:
        """The width of one integer value on each axis of the cube; 0 for a real variable."""
        return self.integer[self.free] / self._length

    @cached_property
    def _origin(self) -> Floats:
        return (self.lower - self.integer / 2)[self.free]

    @cached_property
    def _length(self) -> Floats:
        return (self.upper - self.lower + self.integer)[self.free]

    def encode(self, designs: Floats) -> Floats:
        return (designs[..., self.free] - self._origin) / self._length

    def decode(self, points: Floats) -> Floats:
        designs = self._stretch(points)
        # Adding 0.0 turns -0.0 into 0.0, so that equal designs have equal bytes.
        return np.clip(np.where(self.integer, np.rint(designs), designs), self.lower, self.upper) + 0.0

    def snap(self, points: Floats) -> Floats:
        """The nearest points that stand for real designs."""
        return self.encode(self.decode(points)) if self.cell.any() else np.clip(points, 0, 1)

    def decode_box(self, box: Box) -> Box:
        """The box in the user's units. It keeps the integers whose cell centre it holds."""
        lower, upper = self._stretch(box.clipped().lower), self._stretch(box.clipped().upper)
        lower = np.where(self.integer, np.ceil(lower - 1e-9), lower)
        upper = np.where(self.integer, np.floor(upper + 1e-9), upper)
        return Box(np.clip(lower, self.lower, self.upper) + 0.0, np.clip(upper, self.lower, self.upper) + 0.0)

    def design(self, values: Any) -> Floats:
        """A design that the user gave, checked."""
        design = named_vector(values, self.names, "design")
        for i in np.flatnonzero((design < self.lower) | (design > self.upper)):
            bounds = f"{self.lower[i]:g} to {self.upper[i]:g}"
            raise InputError(f"{self.names[i]!r} = {float(design[i])} is outside its bounds, {bounds}.")
        for i in np.flatnonzero(self.integer & (design != np.rint(design))):
            raise InputError(f"{self.names[i]!r} = {float(design[i])} must be an integer.")
        return design + 0.0

    def _stretch(self, points: Floats) -> Floats:
        designs = np.broadcast_to(self.lower, (*points.shape[:-1], len(self.lower))).copy()
        stretched = self._origin + points * self._length
        designs[..., self.free] = np.where(points >= 1, self.upper[self.free], stretched)
        return designs
