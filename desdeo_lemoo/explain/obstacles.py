"""Why not better? The objectives in conflict at the solution, and the constraints and bounds that bind there."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.optimize import linprog

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.explain.regions.margins import BARRIER, SLOPE_STEP, Margins
from desdeo_lemoo.explain.wording.document import Block, Items, Printable, joined
from desdeo_lemoo.explain.wording.numbers import number
from desdeo_lemoo.models.solver import slsqp
from desdeo_lemoo.preferences.goal import Goal

# All tuned. Steps are in the unit cube, and gains are shares of the objectives' ranges.
REACH = 0.05
RELAXATION = 0.01
BINDS = 0.002
"""A limit binds if a step this short reaches it."""
LEAST_WEIGHT = 0.01
LEAST_GAIN = 2e-5
CONVERGED = 0.003
"""If the models expect to gain more than this with nothing relaxed, the limits are not what holds the design back."""
MOST_ERROR = 0.15
"""In tolerances."""
AGREEMENT = 1.25
"""A gain is stated only if the slopes and the model of all designs give it within this factor of each other."""
MOST_LIMITS, NAMED_LIMITS = 6, 3


@dataclass(frozen=True)
class BindingLimit:
    """By the models, relaxing it by `amount`, in its own units, gains this much in each objective in conflict."""

    name: str
    amount: float
    gains: dict[str, float]

    def __str__(self) -> str:
        gains = joined([f"{number(gain, gain)} in {name}" for name, gain in self.gains.items()])
        return f"relaxing {self.name} by {number(self.amount, self.amount)} would gain about {gains}"


@dataclass(frozen=True)
class Obstacles(Printable):
    """What holds the solution back from the reference point, by the local models."""

    objectives: tuple[str, ...]
    """Those that are furthest from the reference point. No small step in the real variables improves all."""
    limits: tuple[BindingLimit, ...]
    """The most rewarding first."""
    at_barrier: bool
    """Whether the way on is closed by failed evaluations or by a jump."""

    def summary(self) -> str:
        several = len(self.objectives) > 1
        causes = [
            f"{joined(self.objectives)} are in conflict"
            if several
            else f"{self.objectives[0]} is the objective that limits it"
        ]
        names = [limit.name for limit in self.limits]
        if len(names) > NAMED_LIMITS:
            names[NAMED_LIMITS - 1 :] = [f"{len(names) - NAMED_LIMITS + 1} more limits"]
        causes += [f"{joined(names)} bind{'s' * (len(self.limits) == 1)}"] if names else []
        causes += ["designs just beyond it fail or jump"] if self.at_barrier else []
        gain = f" The models predict that {self.limits[0]}." if self.limits else ""
        return f"Why not better? Near this design, by the models, {'; '.join(causes)}.{gain}"

    def blocks(self) -> list[Block]:
        others = [f"By the models, {limit}." for limit in self.limits[1:]]
        return [self.summary(), *([Items(others)] if others else [])]


def obstacles(goal: Goal, margins: Margins) -> Obstacles | None:
    """A linear programme on the local slopes says what binds. Each gain must then hold with curvature too."""
    space, around, point, count = margins.space, margins.around, margins.solution, len(goal.scale.names)
    design = space.decode(point)
    real = (space.cell == 0) & ~(space.conditions.unused(design) | (design < space.least))[space.free]
    if not real.any() or (around.error[:count] > MOST_ERROR * around.tolerance).any():
        return None
    values = margins(point[None])[0]
    slopes = margins.gradients(np.tile(point, (len(values), 1)), np.arange(len(values))) * real
    planes, offsets = goal.fitness.planes(around.values[None, :count])
    heights, size = planes @ around.values[:count] + offsets, len(point)
    # The limits are `room + normals @ step >= 0`: the constraints and barriers, then the lower and upper bounds.
    reach = np.abs(slopes[count:]).sum(axis=1) + 1e-300
    lower, upper = np.minimum(around.room.lower, point), np.maximum(around.room.upper, point)
    normals = np.vstack([slopes[count:] / reach[:, None], np.eye(size), -np.eye(size)])
    room = np.minimum(np.concatenate([np.maximum(values[count:], 0) / reach, point - lower, upper - point]), 1)
    matrix = np.block([[-planes @ slopes[:count], -np.ones((len(planes), 1))], [-normals, np.zeros((len(room), 1))]])

    def solved(extra: Floats) -> Any:
        bounds = [*((-REACH * free, REACH * free) for free in real), (None, None)]
        return linprog(np.eye(size + 1)[-1], matrix, np.append(heights.max() - heights, room + extra), bounds=bounds)

    def curved(extra: Floats) -> float:
        """The same programme on the model of all designs, in units of the relaxation."""
        more, below, above = np.split(room + extra, [len(reach), len(reach) + size])

        def slack(v: Floats) -> Floats:
            changes = margins.predicted(point + RELAXATION * v[:, :-1]) - here
            levels = heights.max() - heights + changes[:, :count] @ planes.T
            return np.hstack([v[:, -1:] + levels / unit, (more + changes[:, count:] / reach) / RELAXATION])

        def jacobian(v: Floats) -> Floats:
            steps = np.eye(size + 1) * SLOPE_STEP / RELAXATION**2
            return (slack(v + steps) - slack(v - steps)).T / (2 * steps[0, 0])

        ends = np.minimum([below, above], REACH) * real / RELAXATION
        cost, bounds = np.eye(size + 1)[-1], [*zip(-ends[0], ends[1], strict=True), (None, None)]
        limits = [(lambda v: slack(v[None])[0], jacobian)]
        best = slsqp((lambda v: v[-1], lambda _: cost), 0 * cost, bounds, limits, LEAST_GAIN)
        return best[-1] * unit if slack(best[None]).min() > -LEAST_WEIGHT else np.nan

    if not np.isfinite(matrix).all() or not (base := solved(0 * room)).success or base.fun < -CONVERGED:
        return None
    weights, prices = np.split(-base.ineqlin.marginals, [len(planes)])
    in_conflict = np.flatnonzero(weights @ planes > LEAST_WEIGHT)
    names = margins.names[count:]
    for side, is_barred in (("lower", lower > around.piece.lower), ("upper", upper < around.piece.upper)):
        names += [BARRIER if is_barred[i] else f"{space.names[j]}'s {side} bound" for i, j in enumerate(space.free)]
    binding = [i for i in np.argsort(-prices) if prices[i] * RELAXATION > LEAST_GAIN and room[i] <= BINDS]
    here, unit = margins.predicted(point[None]), RELAXATION * max(prices.max(), LEAST_GAIN)
    limits, unrelaxed = [], curved(0 * room) if binding else 0.0
    for i in [i for i in binding if names[i] != BARRIER][:MOST_LIMITS]:
        per_step = reach[i] if i < len(reach) else _length_at_bound(margins, *divmod(i - len(reach), size))
        amount = float(f"{RELAXATION * per_step:.1g}")
        extra = np.eye(len(room))[i] * amount / per_step
        relaxed, gain = solved(extra), unrelaxed - curved(extra)
        if relaxed.success and gain > LEAST_GAIN and 1 / AGREEMENT < (base.fun - relaxed.fun) / gain < AGREEMENT:
            gains = {goal.scale.names[j]: float(gain * goal.scale.range[j]) for j in in_conflict}
            limits.append(BindingLimit(names[i], amount, gains))
    objectives = tuple(goal.scale.names[j] for j in in_conflict)
    return Obstacles(objectives, tuple(limits), any(names[i] == BARRIER for i in binding))


def _length_at_bound(margins: Margins, side: int, axis: int) -> float:
    """The user's units per unit of the cube, at a variable's lower (0) or upper (1) bound."""
    variable = margins.space.variables[margins.space.free[axis]]
    ends = variable.lower, variable.upper
    if variable.log:
        return float(ends[side] * np.log(ends[1] / ends[0]))
    return float(np.ptp(variable.to_axis(np.array(ends))))
