"""What a model is fitted to, and what it can answer."""

from typing import Protocol

from desdeo_lemoo.core.arrays import Floats, Rows
from desdeo_lemoo.core.scale import Scale
from desdeo_lemoo.evaluation.archive import Archive


class Outputs(Protocol):
    """The archive's results as a goal reads them."""

    archive: Archive
    scale: Scale

    def objectives(self, rows: Rows) -> Floats:
        """Normalised, and all to be minimised."""

    def constraints(self, rows: Rows) -> Floats:
        """Each holds at zero or above."""

    def partial(self) -> tuple[Floats, Floats]:
        """The points that have only some results, and their objectives and constraints, with NaN for the others."""

    def read(self, values: Floats) -> Floats:
        """Rows of the archive's objectives and constraints, as the goal's."""

    def scores(self, rows: Rows) -> tuple[Floats, Floats]:
        """Each design's total violation and fitness."""

    @property
    def unit(self) -> float:
        """The fitness between ideal and nadir."""


class Model(Protocol):
    """Predicts the objectives and then the constraints, at points of the unit cube."""

    @property
    def error(self) -> Floats:
        """The typical error of each output on designs that the model has not seen."""

    def __call__(self, points: Floats) -> Floats:
        """One row per point, and one column per output."""

    def jacobian(self, point: Floats) -> Floats:
        """One row per output."""
