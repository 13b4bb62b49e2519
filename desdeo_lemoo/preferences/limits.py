"""Hard limits on the objectives."""

from dataclasses import dataclass

import numpy as np

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.core.scale import Scale
from desdeo_lemoo.preferences.fitness import AUGMENTATION, Fitness


@dataclass(frozen=True, eq=False)
class Limit:
    """It holds when some objective is at or under its normalised `level`; with `side=-1`, at or over it."""

    text: str
    level: Floats
    """NaN for the objectives that it is not about."""
    side: int = 1

    @classmethod
    def on(cls, scale: Scale, objective: int, value: float, at_most: bool) -> "Limit":
        """For a value in the user's units."""
        level = scale.normalise(np.where(np.arange(len(scale.names)) == objective, value, np.nan))
        text = f"{scale.names[objective]} {'<=' if at_most else '>='} {value:.12g}"
        return cls(text, level, 1 if at_most != scale.maximize[objective] else -1)

    def margin(self, objectives: Floats) -> Floats:
        """At least 0 where it holds."""
        return (self.side * (self.level - objectives))[:, ~np.isnan(self.level)].max(axis=1)

    @property
    def ceiling(self) -> Floats:
        """The worst that it allows in each objective, whatever the others are."""
        is_ceiling = self.side > 0 and np.isfinite(self.level).sum() == 1
        return np.where(np.isfinite(self.level) & is_ceiling, self.level, np.inf)


def margins(limits: tuple[Limit, ...], objectives: Floats) -> Floats:
    """A column per limit."""
    return np.reshape([limit.margin(objectives) for limit in limits], (len(limits), len(objectives))).T


def missed(limits: tuple[Limit, ...], objectives: Floats) -> tuple[str, ...]:
    """The texts of those that one design does not meet."""
    return tuple(limit.text for limit in limits if limit.margin(objectives[None])[0] < 0)


@dataclass(frozen=True, eq=False)
class Shortfall(Fitness):
    """The most by which a design misses any limit. Where they cannot all be met, the least of this is the answer."""

    limits: tuple[Limit, ...]

    def __call__(self, objectives: Floats) -> Floats:
        return -margins(self.limits, objectives).min(axis=1) + AUGMENTATION * objectives.sum(axis=1)
