"""Estimate an unknown ideal and nadir from the corners of the Pareto front.

A corner is the best design in one objective, as in a payoff table, or in all objectives but one (Singh, Isaacs and
Ray 2011). With three or more objectives, a payoff table alone can miss most of a range.
"""

from dataclasses import replace

import numpy as np

from desdeo_lemoo.core.arrays import NO_ROWS, Floats, Rows, first_of_each
from desdeo_lemoo.core.pareto import nondominated
from desdeo_lemoo.core.scale import Scale
from desdeo_lemoo.evaluation.archive import Archive
from desdeo_lemoo.models.landscape import Landscape
from desdeo_lemoo.preferences.fitness import Achievement, Fitness, WeightedSum
from desdeo_lemoo.preferences.goal import Goal
from desdeo_lemoo.search.bayesian.proposals import predicted_best
from desdeo_lemoo.search.sampling import first_sample_size

TIE_BREAK, NEXT_TIE_BREAK = 1e-3, 2e-3
"""Ties in one objective go to the others, and most to the next: the same corner twice would hide part of the front."""
LEAST_USUAL = 1e-6
"""Of its range. Ties must still be broken in an objective that most designs have at its best."""
FAR_OUT, LEFT_OUT_WEIGHT = 1e3, 0.05  # tuned
STEEPEST_TRADE_OFF, LEAST_SHARE_OF_FRONT = 0.02, 0.5  # tuned
PLACE = 0.2
"""The side of a cell of the unit cube, in which designs count as one."""
RESCALINGS = 3
"""Which design is a corner depends a little on the ranges, which depend on the corners."""
CHANGED = 0.05
"""An end that moves by less than this share of its range is not worth a remark, or a new search."""


def corner_fitnesses(scale: Scale, seen: Floats) -> list[Fitness]:
    """What each corner is the best design for: first those of the payoff table. `seen` is from `spread_out`."""
    count = len(scale.names)
    # An objective that spans decades has nearly all of its values in a sliver of its range, and those are no ties.
    usual = np.clip(2 * np.median(np.abs(scale.normalise(seen)), axis=0), LEAST_USUAL, 1)
    single = np.eye(count) + usual[:, None] * (TIE_BREAK + NEXT_TIE_BREAK * np.roll(np.eye(count), 1, axis=1))
    # By the worst of the others, as in NSGA-III. Their sum would be as low at another corner, and stay there.
    all_but_one = [Achievement(FAR_OUT * axis, rho=LEFT_OUT_WEIGHT) for axis in np.eye(count) if count > 2]
    return [*map(WeightedSum, single), *all_but_one]


def scale_from_archive(archive: Archive, scale: Scale, on_front: Rows = NO_ROWS) -> Scale:
    """The ends that the user has not stated, from all evaluations so far.

    `on_front` are the rows of answers, which the nadir must cover unless other designs beat them.
    """
    stated = scale.stated
    if stated.complete:
        return scale
    archive = archive.with_estimates()
    worked = archive.rows[archive.succeeded(archive.rows)]
    seen, feasible = spread_out(archive), worked[archive.feasible(worked)]
    if len(feasible) == 0:  # nothing is known of the front yet
        return stated.completed(seen, _least(archive.objectives[worked], stated))
    offered = archive.objectives[feasible]
    shown = archive.objectives[on_front[archive.feasible(on_front)]]
    unbeaten = np.array([row for row in shown if not (scale.sign * (offered - row) < 0).all(axis=1).any()])
    return _from_corners(stated, seen, offered, unbeaten.reshape(-1, seen.shape[1]))


def estimated_scale(archive: Archive, scale: Scale, rng: np.random.Generator) -> Scale:
    """The same, with the corners that the models predict. It costs no evaluations."""
    if not archive.any_succeeded:  # any ranges will do, since the first designs only fill the space
        return scale.completed(np.zeros((1, len(scale.names))))
    found = scale_from_archive(archive, scale)
    worked = archive.rows[archive.succeeded(archive.rows)]
    if not found.estimated or archive.space.dimension == 0 or len(worked) < first_sample_size(archive.space):
        return found
    count, landscape = len(scale.names), Landscape(Goal(archive, found, WeightedSum(np.ones(len(scale.names)))))
    corners = predicted_corners(found, landscape, rng)
    predicted, deviation = landscape.posterior().predict(corners)
    # A prediction is believed as far as it is sure, and a corner that may be infeasible not at all.
    cautious = predicted[:, :count] + scale.sign * deviation[:, :count]
    return scale_if_right(archive, found, cautious[(predicted + deviation)[:, count:].min(axis=1, initial=0) >= 0])


def predicted_corners(scale: Scale, landscape: Landscape, rng: np.random.Generator) -> Floats:
    """The points at which the landscape's Gaussian processes expect the corners."""
    archive = landscape.archive
    goals = (Goal(archive, scale, fitness) for fitness in corner_fitnesses(scale, spread_out(archive)))
    return np.array([predicted_best(goal, rng, Landscape(goal, landscape), anywhere=True) for goal in goals])


def scale_if_right(archive: Archive, scale: Scale, predicted: Floats) -> Scale:
    """The ranges that would follow if feasible designs had these objectives too."""
    offered = np.vstack([archive.objectives[archive.feasible(archive.rows)], predicted])
    if len(offered) == 0:
        return scale
    return replace(_from_corners(scale.stated, spread_out(archive), offered, offered[:0]), payoff=scale.payoff)


def changed_objectives(old: Scale, new: Scale, least: float = CHANGED) -> Rows:
    moved = np.maximum(np.abs(new.ideal - old.ideal), np.abs(new.nadir - old.nadir))
    return np.flatnonzero(moved > least * np.minimum(old.range, new.range))


def _from_corners(stated: Scale, seen: Floats, offered: Floats, on_front: Floats) -> Scale:
    front = offered[nondominated(stated.sign * offered)]
    count, scale, ideal = len(stated.names), stated.completed(seen, front), _least(front, stated)
    # Designs that are unbeaten, and not by a hair, set a floor: without it, a range that is too small hides its corner.
    normalised = scale.normalise(front)
    proper = front[nondominated(normalised + STEEPEST_TRADE_OFF * normalised.sum(axis=1, keepdims=True))]
    floor = ideal + LEAST_SHARE_OF_FRONT * (proper - ideal)
    for _ in range(RESCALINGS):
        corners = front[[fitness(scale.normalise(front)).argmin() for fitness in corner_fitnesses(scale, seen)]]
        scale = stated.completed(seen, np.vstack([corners, on_front, ideal, floor]))
    return replace(scale, payoff=corners[:count])


def spread_out(archive: Archive) -> Floats:
    """The objectives of one design in each place. The crowd around the best design would hide how much they vary."""
    worked = archive.rows[archive.succeeded(archive.rows)]
    places = np.column_stack([np.floor(archive.points[worked] / PLACE), np.zeros(len(worked))])
    return archive.objectives[worked[first_of_each(places)]]


def _least(objectives: Floats, scale: Scale) -> Floats:
    """One row, with the best value of each objective."""
    return scale.sign * (scale.sign * objectives).min(axis=0, keepdims=True)
