"""Problems of our own, each awkward in one way and with an optimum that is known exactly.

All have the front f2 = 1 - sqrt(f1), reached where a distance `g` is zero. The optima are off-centre
and off any grid, so that no search finds them by symmetry.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.core.problem import FunctionProblem


def _offsets(count: int, seed: int) -> Floats:
    return 0.15 + 0.7 * ((np.arange(1, count + 1) + seed) * np.sqrt(seed + 2.5) % 1)


def _rotation(size: int) -> Floats:
    """A Householder reflection, which couples every variable with every other."""
    normal = np.arange(1.0, size + 1)
    return np.eye(size) - 2 * np.outer(normal, normal) / (normal @ normal)


@dataclass(frozen=True)
class _Objectives:
    distance: Callable[[Floats], Floats]

    def __call__(self, x: Floats) -> Floats:
        return np.column_stack([x[:, 0] ** 2, 1 - x[:, 0]]) + self.distance(x[:, 1:])[:, None]


def _problem(distance: Callable[[Floats], Floats], upper: list[int], **options: Any) -> FunctionProblem:
    bounds = [0] * (len(upper) + 1), [1, *upper]
    return FunctionProblem(_Objectives(distance), *bounds, ideal=[0, 0], nadir=[1, 1], **options)


def mixed_integer() -> FunctionProblem:
    """Four integers, each of which moves the best value of a real variable."""

    def distance(x: Floats) -> Floats:
        wrong = (x[:, :4] - [3, 14, 8, 17]) / 20
        return (
            (wrong**2).sum(axis=1)
            + np.abs(wrong).sum(axis=1) / 10
            + ((x[:, 4:] - _offsets(4, 1) - wrong / 2) ** 2).sum(axis=1)
        )

    return _problem(distance, [20] * 4 + [1] * 4, integer=[False] + [True] * 4 + [False] * 4)


def stepped() -> FunctionProblem:
    """Flat terraces, as when parts come in catalogue sizes: every slope is zero."""
    return _problem(lambda x: np.floor(12 * np.abs(x - _offsets(6, 2)) + 0.5).sum(axis=1) / 20, [1] * 6)


def tiny_feasible() -> FunctionProblem:
    """The feasible ball is a millionth of the space, and the optimum is on its surface."""
    centre, radius = _offsets(6, 3), 0.075
    return _problem(
        lambda x: (x - centre).sum(axis=1) / np.sqrt(6) + radius,
        [1] * 6,
        constraints=lambda x: radius - np.linalg.norm(x[:, 1:] - centre, axis=1),
    )


def rugged() -> FunctionProblem:
    """A funnel covered in ripples that follow no axis."""

    def distance(x: Floats) -> Floats:
        y = (x - _offsets(4, 4)) @ _rotation(4)
        return (2 * y**2 + 0.03 * (1 - np.cos(20 * np.pi * y))).sum(axis=1)

    return _problem(distance, [1] * 4)


def _valleys(x: Floats) -> Floats:
    centres = np.array([_offsets(4, 5 + 3 * i) for i in range(12)]) * 1.3 - 0.15
    depths, curvatures = np.linspace(0, 0.22, 12), np.roll(np.linspace(1, 3, 12), 3)
    return (depths + curvatures * ((x[:, None] - centres) ** 2).sum(axis=2)).min(axis=1)


def basins() -> FunctionProblem:
    """Twelve smooth valleys of different depths. The deepest is not the widest."""
    return _problem(_valleys, [1] * 4)


def window() -> FunctionProblem:
    """The same valleys, but outside a window in each of three more variables the result is a flat penalty."""

    def distance(x: Floats) -> Floats:
        return np.where((np.abs(x[:, 4:] - _offsets(3, 7)) < 0.15).all(axis=1), _valleys(x[:, :4]), 5)

    return _problem(distance, [1] * 7)


def coupled() -> FunctionProblem:
    """A narrow valley that follows no axis, with a point at its bottom where no slope exists."""
    metric = _rotation(7) * np.geomspace(0.2, 2, 7)
    return _problem(lambda x: np.linalg.norm((x - _offsets(7, 8)) @ metric, axis=1), [1] * 7)


def failing() -> FunctionProblem:
    """The simulation fails on most of the space, and right beside the optimum."""
    best = _offsets(6, 6)

    def distance(x: Floats) -> Floats:
        offset = x - best
        works = (offset[:, 0] > -0.02) & (offset[:, 1] + offset[:, 2] < 0.1)
        return np.where(works, (offset**2).sum(axis=1) + 0.3 * (offset[:, 0] + 0.02) - 0.0004, np.nan)

    return _problem(distance, [1] * 6)


def _pressed(x: Floats, normals: Floats, seed: int) -> tuple[Floats, Floats]:
    """A bowl that goes on falling through planes at the optimum, and how far inside each plane a design is."""
    offset = x - _offsets(x.shape[1], seed)
    inside = offset @ (normals * np.sign(normals @ (0.5 - _offsets(x.shape[1], seed)))[:, None]).T
    bowl = ((offset @ _rotation(x.shape[1]) * np.geomspace(0.6, 1.2, x.shape[1])) ** 2).sum(axis=1)
    return bowl + 0.2 * inside.sum(axis=1), inside


def _failing_beyond(normals: Floats, seed: int) -> FunctionProblem:
    def distance(x: Floats) -> Floats:
        height, inside = _pressed(x, normals, seed)
        return np.where((inside >= 0).all(axis=1), height, np.nan)

    return _problem(distance, [1] * normals.shape[1])


def thresholds() -> FunctionProblem:
    """The simulation fails beyond a threshold in each of three variables, and the optimum lies on all three."""
    return _failing_beyond(np.eye(7)[:3], 9)


def slanted() -> FunctionProblem:
    """The simulation fails beyond two planes that follow no axis, and the optimum lies on both."""
    return _failing_beyond(_rotation(6)[-2:], 10)


def surcharges() -> FunctionProblem:
    """The cost jumps where any of three variables enters a dearer class, and the optimum is just short of each."""

    def distance(x: Floats) -> Floats:
        height, inside = _pressed(x, np.eye(7)[:3], 11)
        return height + (inside < 0) @ [0.15, 0.25, 0.35]

    return _problem(distance, [1] * 7)
