"""What improving one objective costs in the others. A hint reports an evaluated design, and never a prediction."""

from dataclasses import dataclass, field

import numpy as np

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.core.pareto import nondominated
from desdeo_lemoo.core.scale import Scale
from desdeo_lemoo.evaluation.archive import Archive
from desdeo_lemoo.evaluation.means import comparable_results
from desdeo_lemoo.explain.builds.reliability import Reliability, reserves_of
from desdeo_lemoo.explain.design import NOT_TESTED, Design, has_few_digits, printed_value, variable_table, with_unit
from desdeo_lemoo.explain.regions.region import SharedSpace
from desdeo_lemoo.explain.wording.document import Block, Printable, joined
from desdeo_lemoo.explain.wording.numbers import number, rough
from desdeo_lemoo.preferences.limits import Limit, margins

STEP = 0.05
"""The improvement that a hint aims for, as a share of the objective's range."""
# The rest are tuned. Gains and losses are shares of the objectives' ranges.
LEAST_GAIN = 1e-3
NEAR_STEP = 3
"""A gain within this factor of the step is preferred."""
SEVERAL_LOSSES = 1.5
"""One thing to give up is easier to act on, so a loss in several counts this much more."""
MANY_DIGITS = 1.1
"""A design that reads well is preferred, unless another is this much cheaper."""
NO_LOSS = 1e-4
"""A smaller one would not show in the digits of an answer's objectives."""
LEAST_MOVE = 0.05
"""Of the largest move."""
MOVES_SHOWN = 3
STANDARD_ERRORS = 3
"""With noise, a gain counts only if the repeated runs of both designs show it this clearly."""


@dataclass(frozen=True, eq=False)
class TradeOff(Printable):
    """An evaluated, feasible design that no other beats, in the user's units. Without a `reference`, none was found."""

    objective: str
    gain: float
    losses: dict[str, float]
    """What each objective loses, if that is over 0.01% of its span, largest share first."""
    moves: dict[str, float]
    """How the variables change, largest share of their range first. For a choice, it is the change of its index."""
    reference: Floats | None
    """The design's objectives, which make a reference point to try."""
    variables: Floats
    space: SharedSpace = field(repr=False)
    uncertainty: float = 0.0
    """With noise, the standard error of the gain."""
    limited: bool = False
    """Whether it had to keep to the hard limits of the answer's preference."""

    @property
    def relax(self) -> str | None:
        """The objective that loses most of its span."""
        return next(iter(self.losses), None)

    @property
    def rate(self) -> float:
        """The loss in `relax` per unit gained."""
        return self.losses[self.relax] / self.gain if self.relax else 0.0

    def summary(self) -> str:
        if self.reference is None:
            which = "design with enough margin for the scatter" if self.space.scatters else "feasible design"
            return f"No {which} was found that improves {self.objective}{' within your limits' * self.limited}"
        error = f" (± {number(self.uncertainty, self.uncertainty)})" if self.uncertainty else ""
        losses = joined([f"{rough(loss)} in {name}" for name, loss in self.losses.items()])
        free = "no loss was measured" if self.uncertainty else "you lose next to nothing"
        return f"To improve {self.objective} by {rough(self.gain)}{error}, {f'give up {losses}' if losses else free}"

    def sentence(self) -> str:
        moves = [self._move(name, change) for name, change in self.moves.items()]
        more = [f"{len(moves) - MOVES_SHOWN} more"] if len(moves) > MOVES_SHOWN else []
        return f"{self.summary()}: {joined(moves[:MOVES_SHOWN] + more)}." if moves else f"{self.summary()}."

    def blocks(self) -> list[Block]:
        if self.reference is None:
            return [self.sentence()]
        advice = f"Try the reference point {', '.join(map(number, self.reference))}, or this evaluated design:"
        table = variable_table(self.space, {"Value": self.variables})
        return [f"{self.sentence()} {advice}", table, *[NOT_TESTED] * bool(self.space.scatters)]

    def _move(self, name: str, change: float) -> str:
        column = self.space.names.index(name)
        variable = self.space.variables[column]
        if variable.when and not variable.discrete:  # it may have had no value before
            return f"{name} becomes {with_unit(number(self.variables[column]), variable)}"
        if variable.discrete:
            return f"{name} becomes {with_unit(printed_value(variable, self.variables[column]), variable)}"
        return f"{name} {'rises' if change > 0 else 'falls'} by {with_unit(rough(abs(change)), variable)}"


def price(changes: Floats, objective: int) -> Floats:
    """The loss per unit gained, for each row of changes in the normalised objectives."""
    several = np.where((changes > NO_LOSS).sum(axis=1) > 1, SEVERAL_LOSSES, 1)
    return several * np.maximum(changes, 0).sum(axis=1) / np.maximum(-changes[:, objective], 1e-300)


def best_trade_off(
    archive: Archive,
    scale: Scale,
    solution: Design,
    objective: int,
    limits: tuple[Limit, ...],
    reliability: Reliability | None = None,
) -> TradeOff:
    """Of the non-dominated designs that gain about a step in the objective, the one that loses least for it.

    It meets the `limits`, or misses one by no more than the solution does. It keeps the margins that the solution's
    `reliability` needs, and is not simply better, as the designs are that scatter has ruled out.
    """
    space, (rows, values, errors) = archive.space, comparable_results(archive, solution.row, objective)
    changes = scale.sign * (values - solution.objectives) / scale.range
    gains = -changes[:, objective]
    room = margins(limits, scale.normalise(np.vstack([solution.objectives, values])))
    real = (room[1:] >= np.minimum(room[0], 0)).all(axis=1)
    if reliability is not None:
        real &= (archive.constraints[rows] >= reserves_of(reliability, solution)).all(axis=1)
        real &= (changes > LEAST_GAIN).any(axis=1)
    real[real] = nondominated(changes[real])
    real &= (gains >= LEAST_GAIN) & (gains * scale.range[objective] >= STANDARD_ERRORS * errors)
    if not real.any():
        return TradeOff(scale.names[objective], 0.0, {}, {}, None, solution.variables.copy(), space, 0.0, bool(limits))
    # Where no gain is near the step, the nearest to it set the size.
    size = gains[real][np.abs(np.log(gains[real] / STEP)).argmin()]
    near = np.flatnonzero(real & (gains >= size / NEAR_STEP) & (gains <= size * NEAR_STEP))
    prices = price(changes[near], objective) * np.where(has_few_digits(archive.designs[rows[near]]), 1, MANY_DIGITS)
    best = near[np.lexsort((changes[near].sum(axis=1), prices))[0]]
    amounts, design = changes[best] * scale.range, archive.designs[rows[best]].copy()
    shares = np.abs(archive.points[rows[best]] - archive.points[solution.row])
    was_unused, is_unused = space.conditions.unused(np.array([solution.variables, design]))[:, space.free]
    shares = np.where(was_unused, 1, np.where(space.unordered, shares > 0, shares)) * ~is_unused
    moved = space.free[np.argsort(-shares)[: (shares > LEAST_MOVE * shares.max()).sum()]]
    return TradeOff(
        scale.names[objective],
        float(-amounts[objective]),
        {scale.names[j]: float(amounts[j]) for j in np.argsort(-changes[best]) if changes[best, j] > NO_LOSS},
        {space.names[j]: float(design[j] - solution.variables[j]) for j in moved},
        values[best].copy(),
        design,
        space,
        float(errors[best]),
        bool(limits),
    )
