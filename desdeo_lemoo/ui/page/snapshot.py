"""One version of the run, with the trade-offs that are known and predicted. Nothing here evaluates a design."""

import copy
import threading
import time
from functools import cached_property
from typing import Any

import numpy as np

from desdeo_lemoo.core.arrays import Floats, Rows, first_of_each
from desdeo_lemoo.core.errors import InputError
from desdeo_lemoo.core.pareto import nondominated
from desdeo_lemoo.core.scale import Scale
from desdeo_lemoo.evaluation.means import DesignMeans
from desdeo_lemoo.explain.design import Design, with_few_digits
from desdeo_lemoo.methods.base import BaseMethod
from desdeo_lemoo.models.gaussian.process import GaussianProcess
from desdeo_lemoo.models.landscape import Landscape
from desdeo_lemoo.preferences.bounds import Bounds
from desdeo_lemoo.preferences.fitness import Achievement, Fitness
from desdeo_lemoo.preferences.goal import Goal
from desdeo_lemoo.preferences.planes import HighestPlane
from desdeo_lemoo.search.bayesian.proposals import predicted_best
from desdeo_lemoo.search.front.ranges import scale_from_archive
from desdeo_lemoo.search.front.spread import spread_references
from desdeo_lemoo.search.sampling import first_sample_size
from desdeo_lemoo.system.isolation import single_threaded_blas
from desdeo_lemoo.ui.page import schemas
from desdeo_lemoo.ui.page.past_errors import past_error

DEVIATIONS = 2
"""An uncertainty is shown as this many standard deviations."""
MOST_EVALUATED, MOST_PREDICTED = 300, 30
FRONT_SECONDS = 1.5
"""No further point of the predicted front is sought after this long."""
RESOLUTION = 1e-4
"""In ranges. A predicted design is rounded to this, and its objectives are never called surer."""
LEAST_GAIN = 1e-3
"""In ranges. Unless a prediction gains this much on it, the best evaluated design is shown instead."""
SOLVER_SLACK = 1e-5
"""A predicted design may lie this share of a constraint's spread beyond it."""
LIMIT_SLOPE = 1000
"""How much faster than an aspiration a hard limit pushes a preview."""


class _FittedOnce(Landscape):
    """Every goal of one snapshot has the same outputs, so they can share one model."""

    def gaussian_process(self, rows: Rows | None = None, purpose: str = "whole") -> GaussianProcess:
        return self._whole if rows is None else super().gaussian_process(rows, purpose)

    @cached_property
    def _whole(self) -> GaussianProcess:
        return super().gaussian_process()


class Snapshot:
    def __init__(self, method: BaseMethod) -> None:
        self.run, self.problem = copy.deepcopy(method.run), method.problem
        self.archive = self.run.whole_archive()
        self.is_laboratory = self.problem.model is None
        self._fitting = threading.Lock()
        self._fitted: tuple[Landscape, GaussianProcess] | None = None

    @cached_property
    def scale(self) -> Scale | None:
        """The run's; or else, while a step has not estimated them yet, with the ranges of the results so far."""
        scale = self.run.scale or Scale.declared(self.problem, count=self.archive.objective_count)
        if scale is None or scale.complete or not self.archive.any_succeeded:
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
        archive, uncertainty = self.archive, None
        rows = archive.replicates(design.row)
        if archive.noisy and archive.repeats:
            uncertainty = (DEVIATIONS * archive.noise / np.sqrt(archive.succeeded(rows).sum())).tolist()
        return schemas.Point(
            number=int(rows[archive.succeeded(rows).argmax()]) + 1,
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
        """Without the designs that are evaluated already, beaten by one, or unsure by more than a whole range."""
        if self._models() is None or self.scale is None:
            return []
        rng, found, deadline = np.random.default_rng(0), {}, time.monotonic() + FRONT_SECONDS
        for reference in spread_references(MOST_PREDICTED, len(self.scale.names), rng):
            point = self._best_for(Achievement(reference))
            is_new = point is not None and point.number is None and point.feasible
            if point and is_new and (np.array(point.uncertainty) < self.scale.range).all():
                found[tuple(point.variables)] = point
            if time.monotonic() > deadline:
                break
        points = [*found.values(), *self.evaluated_front]
        objectives = np.reshape([point.objectives for point in points], (-1, len(self.scale.names)))
        unbeaten = nondominated(self.scale.normalise(objectives))
        return [point for point, kept in zip(found.values(), unbeaten, strict=False) if kept]

    def expected(self, body: schemas.Aspirations) -> schemas.Point | None:
        """What a search for these aspirations is predicted to find."""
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
        point = self.archive.space.encode(design[None])
        (values,), (deviations,) = models[1].predict(point)
        doubts = DEVIATIONS * np.maximum(deviations, past_error(models[1], point))
        return (values, doubts) if np.isfinite([values, doubts]).all() else None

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
        return float(models[0].chance_to_work(archive.space.encode(design[None]), archive.rows, worked)[0])

    def _best_for(self, fitness: Fitness) -> schemas.Point | None:
        models, space = self._models(), self.archive.space
        assert models is not None and self.scale is not None
        with single_threaded_blas():
            best = predicted_best(Goal(self.archive, self.scale, fitness), np.random.default_rng(0), models[0])[None]
        short = with_few_digits(space, best, RESOLUTION)
        point = self.point(short[0]) if space.allows(space.encode(short))[0] else None
        if point is None or not point.feasible:  # rounding may have stepped over a constraint
            point = self.point(space.designs_near(best)[0])
        is_found = point is not None and point.feasible
        if not self.evaluated_front or (is_found and self.archive.noisy):
            return point
        offered = [*self.evaluated_front, *[point] * is_found]
        scores = fitness(self.scale.normalise(np.array([each.objectives for each in offered if each])))
        scores[len(self.evaluated_front) :] += LEAST_GAIN
        return offered[scores.argmin()]

    def _models(self) -> tuple[Landscape, GaussianProcess] | None:
        archive, scale = self.archive, self.scale
        is_known = archive.space.dimension and archive.succeeded(archive.rows).sum() >= first_sample_size(archive.space)
        with self._fitting:
            if self._fitted is None and is_known and scale is not None:
                latest = self.run.answers[-1].objectives if self.run.answers else scale.ideal
                landscape = _FittedOnce(Goal(archive, scale, Achievement.toward(latest, scale)))
                with single_threaded_blas():
                    self._fitted = landscape, landscape.posterior()
            return self._fitted
