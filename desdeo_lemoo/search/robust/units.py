"""One model of all runs, for any built unit in any scenario. Means and shares are then taken over it, at no cost."""

import copy
from collections.abc import Mapping
from dataclasses import replace
from typing import ClassVar

import numpy as np

from desdeo_lemoo.core.arrays import Floats, Mask, Rows
from desdeo_lemoo.core.scatter import Scatter
from desdeo_lemoo.core.space import Space
from desdeo_lemoo.core.variables import Levels, Real, Variable
from desdeo_lemoo.evaluation.archive import Archive
from desdeo_lemoo.evaluation.scenarios import ScenarioArchive
from desdeo_lemoo.models.composed import Process
from desdeo_lemoo.models.landscape import LEAST_DESIGNS, Landscape
from desdeo_lemoo.models.planes import separating_planes
from desdeo_lemoo.preferences.goal import Goal
from desdeo_lemoo.search.state import PENALTY_SPACING

REACH = 20
"""The model's axes go this many widths of the scatter beyond the bounds, so that looser tolerances fit too."""
FITTED, FITTED_PER_AXIS, MOST_FITTED = 30, 12, 150  # tuned
MOST_SEEN = 400
PLANE_DOUBT, CLEAR = 0.5, 100
"""A plane's value is 1 at the last runs that worked and -1 at the first that failed. The edge lies between."""


class UnitModel:
    """Its margins are the constraints in each scenario, the goal's own limits, and planes at barriers.

    Beyond a barrier, runs fail, get a penalty, or break a constraint that gives no warning before it does.
    """

    def __init__(self, goal: Goal, scatters: Mapping[int, Scatter]) -> None:
        self.goal, self.runs, self.scatters, self.space = goal, goal.archive.runs, scatters, goal.archive.space
        self._open = _opened(self.runs.space, scatters)
        self._landscape: Landscape | None = None
        self._edits, self.penalty_level = -1, np.inf

    def fit(self, design: Floats, pending: Floats | None = None) -> bool:
        """To the runs nearest to a design, if there are enough. The doubt is less beside those that are `pending`."""
        landscape, centre = self._up_to_date(), self._points(design)[0]
        archive, own = landscape.archive, self._open.free < len(design)
        rows = archive.rows[~np.isin(archive.rows, list(self.runs.withdrawn))]
        rows = rows[np.argsort(np.linalg.norm((archive.points[rows] - centre)[:, own], axis=1), kind="stable")]
        if not archive.any_succeeded or not own.any():
            return False
        rows = rows[:MOST_SEEN]  # the worst come first below, so that units beside a penalty do not hide it
        landscape.find_penalties(
            landscape.spaced(rows[np.argsort(-landscape.outputs.scores(rows)[1])], PENALTY_SPACING)
        )
        self.penalty_level = landscape.penalty_level = min(self.penalty_level, landscape.penalty_level)
        beyond = _beyond_barriers(archive, rows, landscape.trusted(rows, keep=-1))
        if len(smooth := rows[~beyond.any(axis=1)]) < LEAST_DESIGNS:
            return False
        self.process: Process = landscape.gaussian_process(smooth[: _fitted(self.runs.space)], "units")
        self._fence(archive.points[rows][:, own], archive.designs[rows, len(design) :], beyond)
        if pending is not None and len(pending):
            self.expect(pending)
        return True

    def for_goal(self, goal: Goal) -> "UnitModel":
        """One with the same scale, which need not tune its hyperparameters anew."""
        other = copy.copy(self)
        other.goal = goal
        return other

    def has_seen(self, design: Floats, column: int, scatter: Scatter) -> bool:
        """Whether the runs have varied a variable about as much as this scatter would."""
        return bool(np.ptp(self.runs.designs[:, column]) >= 2 * scatter.size(design[column]) > 0)

    def expect(self, runs: Floats) -> None:
        self.process = self.process.expecting(self._open.encode(runs))

    def units(self, design: Floats, quantiles: Floats) -> Floats:
        return self.space.units(design, self.scatters, quantiles)

    def __call__(self, units: Floats) -> tuple[Floats, Floats]:
        """For each unit: its normalised objectives over the scenarios, and its margins."""
        values, count = self._in_each_scenario(units), self.goal.objective_count
        objectives = self._combined(values[..., :count])
        return objectives, np.hstack([values[..., count:].reshape(len(units), -1), self.goal.own_margins(objectives)])

    def in_each_scenario(self, units: Floats) -> tuple[Floats, Floats]:
        """The objectives, constraints and planes, shaped (units, scenarios, columns), and the doubt in them."""
        points = self._points(units)
        values, doubts = self.process.predict(points.reshape(-1, points.shape[-1]))
        planes = self._clearance(points)
        values, doubts = (table.reshape(*points.shape[:2], -1) for table in (values, doubts))
        return np.dstack([values, planes]), np.dstack([doubts, np.full(planes.shape, PLANE_DOUBT)])

    def doubts(self, units: Floats) -> Floats:
        """That of each margin, as the root mean square over these units."""
        doubts, count = self.in_each_scenario(units)[1], self.goal.objective_count
        doubts = np.sqrt((doubts**2).mean(axis=0))
        objectives = self(units[:1])[0]
        moved = self.goal.own_margins(objectives + np.diag(doubts[:, :count].max(axis=0)))
        return np.append(doubts[:, count:], np.abs(moved - self.goal.own_margins(objectives)).max(axis=0))

    def lead_of_worst(self, objectives: Floats) -> Floats:
        """How far each scenario is from counting in each objective. They are along the last axis but one."""
        return (objectives.max(axis=-2, keepdims=True) - objectives) * (self.runs.worst_signs is not None)

    def noise(self) -> Floats:
        """The standard deviation of each margin from run to run."""
        count, noise = self.goal.objective_count, self.runs.noisy * self.process.noise
        objectives = np.zeros((1, count))
        own = np.abs(self.goal.own_margins(np.diag(noise[:count])) - self.goal.own_margins(objectives)).max(axis=0)
        return np.append(np.tile(np.append(noise[count:], 0 * self._planes[:, 0]), self.scenario_count), own)

    def limit_of_margin(self) -> Rows:
        """For each margin, its constraint; the goal's limits come after those, and then one for all failures."""
        count, own = self.runs.constraint_count or 0, self.goal.own_margins(np.zeros((1, self.goal.objective_count)))
        each = np.append(np.arange(count), np.where(self._causes < count, self._causes, count + own.shape[1]))
        return np.append(np.tile(each, self.scenario_count), count + np.arange(own.shape[1])).astype(int)

    @property
    def scenario_count(self) -> int:
        return self.goal.archive.runs_per_design

    def _in_each_scenario(self, units: Floats) -> Floats:
        points = self._points(units)
        values = self.process(points.reshape(-1, points.shape[-1])).reshape(*points.shape[:2], -1)
        return np.dstack([values, self._clearance(points)])

    def _clearance(self, points: Floats) -> Floats:
        own = points[..., : self._planes.shape[1] - 1] @ self._planes[:, :-1].T + self._planes[:, -1]
        return np.where(self._scenarios == np.arange(self.scenario_count)[:, None], own, CLEAR)

    def _fence(self, points: Floats, parameters: Floats, beyond: Mask) -> None:
        """Planes for each barrier in each scenario."""
        planes = [np.empty((0, points.shape[1] + 3))]
        for scenario, own in enumerate(self.runs.space.in_scenarios(np.empty(0))):
            here = (parameters == own).all(axis=1)
            for cause in np.flatnonzero(beyond[here].any(axis=0)).tolist():
                if (clear := here & ~beyond[:, cause] & ~beyond[:, -1]).any():
                    found = separating_planes(points[clear], points[here & beyond[:, cause]])
                    planes.append(np.hstack([found, np.tile([cause, scenario], (len(found), 1))]))
        table = np.vstack(planes)
        self._planes, self._causes, self._scenarios = table[:, :-2], table[:, -2], table[:, -1]

    def _combined(self, objectives: Floats) -> Floats:
        archive, scale = self.goal.archive, self.goal.scale
        if not isinstance(archive, ScenarioArchive):
            return objectives[:, 0]
        return scale.normalise(archive.combined(scale.restore(objectives)))

    def _points(self, units: Floats) -> Floats:
        return self._open.encode(self.runs.space.in_scenarios(np.nan_to_num(units)))

    def _up_to_date(self) -> Landscape:
        runs = self.runs
        if self._landscape is None or self._edits != runs.edits:
            archive = Archive(self._open, runs.objective_count, runs.constraint_count)
            archive.formulas = runs.formulas and replace(runs.formulas, space=self._open)
            self._landscape, self._edits = Landscape(Goal(archive, self.goal.scale, self.goal.fitness)), runs.edits
        archive = self._landscape.archive
        archive.declared_noisy = runs.noisy
        archive.add(map(runs.evaluation, range(len(archive), len(runs))))
        return self._landscape


def _beyond_barriers(archive: Archive, rows: Rows, trusted: Mask) -> Mask:
    """A column per constraint, which is a barrier if it is the same wherever it holds. The last is for failures."""
    margins = archive.constraints[rows]
    is_flat = [len(held := column[column >= 0]) >= LEAST_DESIGNS and np.ptp(held) == 0 for column in margins.T]
    return np.column_stack([(margins < 0) & np.array(is_flat, bool), ~trusted])


def _fitted(space: Space) -> int:
    return min(FITTED + FITTED_PER_AXIS * len(space.names), MOST_FITTED)


class _Unordered(Levels):
    """Numbers that may only label the scenarios. How alike those are is for the model to learn."""

    ordered: ClassVar[bool] = False

    def spacing(self, places: Floats) -> Floats:
        return places


def _opened(space: Space, scatters: Mapping[int, Scatter]) -> Space:
    """With an axis for all that can differ between runs."""
    variables, own = list(space.variables), len(space.of_designs.names)
    for j, variable in enumerate(variables):
        if j >= own and isinstance(variable, Levels):
            variables[j] = _Unordered(variable.levels)
        elif j in scatters or j in space.scatters or (j in space.derived and scatters):
            variables[j] = _widened(variable, scatters.get(j) or space.scatters.get(j))
    return Space(
        space.names, tuple(variables), tuple(c for c in space.constraints if c.text not in space.derived.values())
    )


def _widened(variable: Variable, scatter: Scatter | None) -> Real:
    ends = np.array([variable.least, variable.upper])
    below, above = REACH * scatter.size(ends) if scatter else np.full(2, np.ptp(ends) / 2)
    is_log = variable.log or (isinstance(variable, Levels) and variable.is_geometric)
    floor = variable.least / 2 if is_log else -np.inf if variable.off is None else (variable.off + variable.least) / 2
    lower = max(variable.least - below, floor)
    return Real(lower, variable.upper + above, log=is_log, off=variable.off, when=variable.when)
