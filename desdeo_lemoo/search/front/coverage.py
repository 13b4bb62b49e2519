"""How well designs cover a region of interest: their hypervolume, estimated along random rays."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from desdeo_lemoo.core.arrays import Floats, Rows, first_of_each
from desdeo_lemoo.core.pareto import nondominated
from desdeo_lemoo.preferences.goal import Goal
from desdeo_lemoo.preferences.interest import WIDTH, RegionOfInterest

RAYS = 1500  # tuned
MOST_COMPARED = 3000
"""Of a larger front, only so many designs are looked at."""
HIGHEST_POWER = 4
"""A volume grows with the number of objectives as its power. A higher one would leave all the weight on one ray."""


@dataclass(frozen=True, eq=False)
class Rays:
    """Each runs from a corner of the region toward better values."""

    region: RegionOfInterest
    origins: Floats
    directions: Floats

    @classmethod
    def through(cls, region: RegionOfInterest, front: Floats, rng: np.random.Generator, count: int = RAYS) -> "Rays":
        origins = region.corners[np.arange(count) % len(region.corners)]
        best = [front[(front <= corner).all(axis=1)].min(axis=0, initial=np.inf) for corner in region.corners]
        extents = (
            np.maximum(region.corners - best, WIDTH) if np.isinf(region.floor).all() else region.corners - region.floor
        )
        directions = np.abs(rng.normal(size=origins.shape)) + 1e-3
        directions /= np.linalg.norm(directions, axis=1, keepdims=True)
        return cls(region, origins, directions * extents[np.arange(count) % len(extents)])

    def volumes(self, objectives: Floats) -> Floats:
        """A row per design: the volume that it dominates along each ray."""
        reach = np.full((len(objectives), len(self.origins)), np.inf, dtype=np.float32)
        columns = (np.maximum(objectives, self.region.floor), self.origins, self.directions)
        for values, origins, directions in zip(*(np.array(c.T, np.float32, order="C") for c in columns), strict=True):
            np.minimum(reach, (origins - values[:, None]) / directions, out=reach)
        return np.clip(reach, 0, 1e6, out=reach) ** min(objectives.shape[1], HIGHEST_POWER)


def most_added(volumes: Floats, covered: Floats, count: int) -> list[int]:
    """Up to `count` rows of `volumes`, each the one that adds most to what is covered by then."""
    chosen: list[int] = []
    added = np.maximum(volumes - covered, 0)
    gains = added.sum(axis=1, dtype=float)
    while len(chosen) < count and len(gains) and (best := added[int(gains.argmax())].copy()).any():
        chosen.append(int(gains.argmax()))
        rays = np.flatnonzero(best)
        lost = np.minimum(added[:, rays], best[rays])
        added[:, rays] -= lost
        gains -= lost.sum(axis=1, dtype=float)
    return chosen


def front_of(goal: Goal) -> Rows:
    """The evaluated designs that meet the goal's constraints and that no other such design dominates, best first."""
    archive = goal.archive
    rows = goal.order(archive.rows)
    rows = rows[goal.scores(rows)[0] == 0]
    objectives = goal.objectives(rows)
    if archive.noisy and len(rows):
        rows = rows[first_of_each(archive.designs[rows])]
        rows = rows[[archive.feasible(archive.replicates(row)).all() for row in rows]]
        objectives = np.reshape([archive.mean_objectives(row) for row in rows], (len(rows), objectives.shape[1]))
        objectives = goal.scale.normalise(objectives)
    if len(rows) == 0:
        return rows
    once = first_of_each(objectives)
    rows = rows[once][nondominated(objectives[once])]
    return rows[:: len(rows) // MOST_COMPARED + 1]


def representatives(
    front: Floats, region: RegionOfInterest, first: Floats, count: int, rng: np.random.Generator
) -> Rows:
    """Up to `count` designs of the front that, with `first`, cover the region best, and then the nearest others."""
    others = np.flatnonzero((front != first).any(axis=1))
    inside = others[region.contains(front[others])]
    rays = Rays.through(region, front, rng)
    chosen = inside[most_added(rays.volumes(front[inside]), rays.volumes(first[None])[0], count)].tolist()
    distance = cdist(front[inside], np.vstack([first, front[chosen]])).min(axis=1, initial=np.inf)
    while len(chosen) < min(count, len(inside)):  # no ray tells the rest apart
        chosen.append(inside[distance.argmax()])
        distance = np.minimum(distance, cdist(front[inside], front[chosen[-1:]])[:, 0])
    outside = np.setdiff1d(others, inside)
    nearest = outside[np.argsort(region.excess(front[outside]), kind="stable")]
    return np.concatenate([np.array(chosen, dtype=int), nearest])[:count]
