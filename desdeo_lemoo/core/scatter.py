"""How the value of a built unit differs from the nominal one."""

import math
import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import ndtri

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.core.errors import InputError
from desdeo_lemoo.core.inputs import as_number

_WRITTEN = re.compile(r"\s*(?P<within>±|\+\s*/?\s*[-−])?\s*(?P<width>[^%]+?)\s*(?P<relative>%)?\s*")  # noqa: RUF001


@dataclass(frozen=True)
class Scatter:
    """Uniform within `width` of the value, or else normal with that standard deviation."""

    width: float
    is_uniform: bool
    is_relative: bool
    """Whether the width is in percent of the value."""

    @classmethod
    def read(cls, given: Any) -> "Scatter | None":
        """None for a value that is exact."""
        if given is None:
            return None
        parts = _WRITTEN.fullmatch(str(given))
        if parts is None or not 0 <= (width := as_number(parts["width"])) < math.inf:
            raise InputError(
                f'The scatter {given!r} cannot be read. Write "+-1%" or "+-50" for a value that lies anywhere within '
                'that, or "1%" or 0.02 for a standard deviation.'
            )
        return cls(width, bool(parts["within"]), bool(parts["relative"])) if width else None

    def __str__(self) -> str:
        """As it is read."""
        return f"{'+-' * self.is_uniform}{self.width:.6g}{'%' * self.is_relative}"

    def times(self, factor: float) -> "Scatter":
        return replace(self, width=self.width * factor)

    def size(self, nominal: Floats) -> Floats:
        """The width in the variable's units."""
        return self.width * (np.abs(nominal) / 100 if self.is_relative else np.ones_like(nominal))

    def offsets(self, nominal: Floats, quantiles: Floats) -> Floats:
        return self.size(nominal) * (2 * quantiles - 1 if self.is_uniform else ndtri(quantiles))
