"""One version of the run, with the trade-offs that are known and predicted. Nothing here evaluates a design."""

import copy
import threading
import time
from functools import cached_property
from typing import Any

import numpy as np

from desdeo_lemoo.core.arrays import Floats, first_of_each
from desdeo_lemoo.core.box import Box
from desdeo_lemoo.core.errors import InputError
from desdeo_lemoo.core.pareto import nondominated
from desdeo_lemoo.core.scale import Scale
from desdeo_lemoo.evaluation.means import DesignMeans, Uncertainty
from desdeo_lemoo.explain.design import Design, with_few_digits
from desdeo_lemoo.methods.base import BaseMethod
from desdeo_lemoo.models.predictor import DEVIATIONS, Predictor
from desdeo_lemoo.preferences.bounds import Bounds
from desdeo_lemoo.preferences.fitness import Achievement, Fitness, HighestPlane
from desdeo_lemoo.preferences.goal import Goal
from desdeo_lemoo.search.bayesian.proposals import predicted_best
from desdeo_lemoo.search.front.ranges import scale_from_archive
from desdeo_lemoo.search.front.spread import spread_references
from desdeo_lemoo.search.sampling import first_sample_size
from desdeo_lemoo.search.surrogate import Surrogate
from desdeo_lemoo.system.isolation import single_threaded_blas
from desdeo_lemoo.ui.page import schemas

MOST_EVALUATED, MOST_PREDICTED = 300, 30
FRONT_SECONDS = 1.5
"""No further point of the predicted front is sought after this long."""
RESOLUTION = 1e-4
"""In ranges. A predicted design is rounded to this, and its objectives are never called surer."""
LEAST_GAIN = 1e-3
"""In ranges. Unless a prediction gains this much on it, the best evaluated design is shown instead."""
WAY_TO_BEST = np.array([0.5, 0.2])  # tuned
"""Shares of the way from the best evaluated design to the models' optimum."""
SOLVER_SLACK = 1e-5
"""A predicted design may lie this share of a constraint's spread beyond it."""
LIMIT_SLOPE = 1000
"""How much faster than an aspiration a hard limit pushes a preview."""


class Snapshot:
    def __init__(self, method: BaseMethod) -> None:
        self.run, self.problem = copy.deepcopy(method.run), method.problem
        self.run.log.next_turn()  # the results of an unfinished step are shown too
        self.archive = self.run.archive
        self.is_laboratory = self.problem.model is None
        self._fitting = threading.Lock()
        self._fitted: Predictor | None = None

    @cached_property
    def scale(self) -> Scale | None:
        """The run's, or else from the results so far: while a step has yet to estimate it, or to heed a correction."""
        scale = self.run.scale or Scale.declared(self.problem, count=self.archive.objective_count)
        is_current = not (self.run.task and self.archive.edits)
        if scale is None or (scale.complete and is_current) or not self.archive.any_succeeded:
            return scale
        return scale_from_archive(self.archive, scale)

    def preference(self, body: schemas.Aspirations) -> Any:
        """The aspirations as a method takes them, checked."""
        scale = self.scale or Scale.declared(self.problem, count=len(body.reference))
        if scale is None:
            raise InputError("The reference point is empty.")
        scale.point(body.reference)
        if body.limits is None or all(limit is None for limit in body.limits):
            return body.reference
        if len(body.limits) != len(scale.names):
            raise InputError(f"The limits need an entry for each of the {len(scale.names)} objectives; null is none.")
        pairs = [(limit, None) if up else (None, limit) for limit, up in zip(body.limits, scale.maximize, strict=True)]
        lower, upper = zip(*pairs, strict=True)
        return Bounds(lower=list(lower), upper=list(upper), point=body.reference)

    def evaluated(self, design: Design) -> schemas.Point:
        archive, rows = self.archive, self.archive.replicates(design.row)
        spread = Uncertainty.of(archive, design.row)
        is_known = spread is not None and np.isfinite(spread.noise).all()
        uncertainty = (DEVIATIONS * spread.standard_error).tolist() if spread and is_known else None
        return schemas.Point(
            number=archive.numbers[rows[archive.succeeded(rows).argmax()]],
            variables=design.variables.tolist(),
            objectives=design.objectives.tolist(),
            feasible=design.feasible,
            uncertainty=uncertainty,
        )

    @cached_property
    def evaluated_front(self) -> list[schemas.Point]:
        """The feasible designs that no other beats, thinned evenly if they are many."""
        if self.scale is None or not self.archive.any_succeeded:
            return []
        means = DesignMeans.of(self.archive)
        rows, objectives = means.rows[means.feasible], self.scale.normalise(means.objectives[means.feasible])
        kept, cells = np.flatnonzero(nondominated(objectives)), 1000.0
        while len(kept) > MOST_EVALUATED:
            kept, cells = kept[first_of_each(np.round(objectives[kept] * cells))], cells / 1.5
        return [self.evaluated(Design.at(self.archive, row)) for row in rows[kept]]

    @cached_property
    def predicted_front(self) -> list[schemas.Point]:
        """Without the designs that are evaluated already, or beaten by one."""
        if self._models() is None or self.scale is None:
            return []
        rng, found, deadline = np.random.default_rng(0), {}, time.monotonic() + FRONT_SECONDS
        for reference in spread_references(MOST_PREDICTED, len(self.scale.names), rng):
            point = self._best_for(Achievement(reference))
            if point and point.number is None and point.feasible:
                found[tuple(point.variables)] = point
            if time.monotonic() > deadline:
                break
        points = [*found.values(), *self.evaluated_front]
        objectives = np.reshape([point.objectives for point in points], (-1, len(self.scale.names)))
        unbeaten = nondominated(self.scale.normalise(objectives))
        return [point for point, kept in zip(found.values(), unbeaten, strict=False) if kept]

    def expected(self, body: schemas.Aspirations) -> schemas.Point | None:
        """The design, evaluated or predicted, that comes closest to these aspirations."""
        if self._models() is None or self.scale is None:
            return None
        reference = self.scale.normalise(np.array(body.reference))
        limits = self.scale.normalise(np.array(body.limits or [None] * len(reference), float))
        aim, limited = HighestPlane.achievement(reference), ~np.isnan(limits)
        slopes = np.vstack([aim.slopes, LIMIT_SLOPE * np.eye(len(limits))[limited]])
        worst = (1 - reference).max()  # the fitness of the nadir, which a design on a limit is given
        return self._best_for(HighestPlane(slopes, np.append(aim.offsets, worst - LIMIT_SLOPE * limits[limited])))

    def prediction(self, design: Floats) -> tuple[Floats, Floats] | None:
        """The objectives and then the constraints, and their uncertainties; None until there is a model."""
        if (models := self._models()) is None:
            return None
        (values,), (deviations,) = models.predict(self.archive.space.encode(design[None]))
        return (values, DEVIATIONS * deviations) if np.isfinite([values, deviations]).all() else None

    def point(self, design: Floats) -> schemas.Point | None:
        """Its results, or else their prediction. None if it failed."""
        archive, count = self.archive, self.archive.objective_count
        if (row := archive.find(design + 0.0)) is not None:
            worked = [other for other in archive.replicates(row) if archive.succeeded(other)]
            return self.evaluated(Design.at(archive, worked[0])) if worked else None
        if (prediction := self.prediction(design)) is None or self.scale is None:
            return None
        values, uncertainty = prediction
        slack = SOLVER_SLACK * np.nanmax(np.abs(archive.constraints), axis=0)
        return schemas.Point(
            number=None,
            variables=design.tolist(),
            objectives=values[:count].tolist(),
            feasible=bool((values[count:] >= -slack).all()),
            uncertainty=np.maximum(uncertainty[:count], RESOLUTION * self.scale.range).tolist(),
        )

    def chance_to_work(self, design: Floats) -> float:
        if (models := self._models()) is None:
            return 1.0
        archive, worked = self.archive, int(self.archive.succeeded(self.archive.rows).argmax())
        return float(models.chance_to_work(archive.space.encode(design[None]), archive.rows, worked)[0])

    def _best_for(self, fitness: Fitness) -> schemas.Point | None:
        """The models' optimum tends to lie where they err most in its favour. So it competes with designs on the way
        to it, and with the best evaluated one, and each is judged by values that are one standard deviation worse.
        A prediction that is unsure by a whole range is left out.
        """
        models, scale, space = self._models(), self.scale, self.archive.space
        assert models is not None and scale is not None
        goal = Goal(self.archive, scale, fitness)
        closest = Design.at(self.archive, goal.best())
        with single_threaded_blas():
            start, rng = self.archive.points[closest.row], np.random.default_rng(0)
            if len(models.planes):  # on the side of the failures where designs have worked
                best = Surrogate(goal, models.gaussian_process(), models.planes).minimise(
                    start, Box.unit(len(start)), rng
                )
            else:
                best = predicted_best(goal, rng, models)
        way = space.snap(np.where(space.cell > 0, best, start + WAY_TO_BEST[:, None] * (best - start)))
        tried = map(self._readable, [best, *way[space.allows(way)]])
        predicted = [point for point in tried if point and np.less(point.uncertainty or 0, scale.range).all()]
        offered = [point for point in predicted if point.feasible]
        if closest.feasible and not (offered and self.archive.noisy):  # with noise, the best result is a lucky one
            offered.append(self.evaluated(closest))
        if not offered:
            return next(iter(predicted), None)
        doubts = np.array([point.uncertainty or [0] * len(scale.names) for point in offered]) / DEVIATIONS
        scores = fitness(scale.normalise(np.array([point.objectives for point in offered]) + scale.sign * doubts))
        return offered[(scores + [LEAST_GAIN * (point.number is None) for point in offered]).argmin()]

    def _readable(self, place: Floats) -> schemas.Point | None:
        """The design at this place in the unit cube, with few digits unless rounding steps over a constraint."""
        space = self.archive.space
        short = with_few_digits(space, place[None], RESOLUTION)
        point = self.point(short[0]) if space.allows(space.encode(short))[0] else None
        return point if point and point.feasible else self.point(space.designs_near(place[None])[0])

    def _models(self) -> Predictor | None:
        archive, scale = self.archive, self.scale
        is_known = archive.space.dimension and archive.succeeded(archive.rows).sum() >= first_sample_size(archive.space)
        with self._fitting:
            if self._fitted is None and is_known and scale is not None:
                latest = self.run.answers[-1].objectives if self.run.answers else scale.ideal
                with single_threaded_blas():
                    self._fitted = Predictor(Goal(archive, scale, Achievement.toward(latest, scale)))
            return self._fitted
