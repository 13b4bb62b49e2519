"""What improving one objective costs in the others, by the local models around a solution."""

from dataclasses import dataclass

import numpy as np

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.core.box import Box
from desdeo_lemoo.core.scale import Scale
from desdeo_lemoo.evaluation.archive import Archive
from desdeo_lemoo.explain.wording.document import Block, Printable
from desdeo_lemoo.explain.wording.numbers import number, rough
from desdeo_lemoo.models.landscape import Landscape
from desdeo_lemoo.preferences.fitness import Achievement, Fitness
from desdeo_lemoo.preferences.goal import Goal
from desdeo_lemoo.search.surrogate import Surrogate

STEP = 0.05
"""The improvement that a hint aims for, as a share of the objective's range."""


@dataclass(frozen=True, eq=False)
class TradeOff(Printable):
    """A prediction, in the user's units. Without a `reference`, nothing nearby improves the objective."""

    objective: str
    gain: float
    losses: dict[str, float]
    """What each objective that has to be relaxed loses."""
    moves: dict[str, float]
    """How the variables change, largest share of their range first."""
    reference: Floats | None
    variables: Floats

    @property
    def relax(self) -> str | None:
        """The objective that loses most of its range."""
        return next(iter(self.losses), None)

    @property
    def rate(self) -> float:
        """The loss in `relax` per unit gained."""
        return self.losses[self.relax] / self.gain if self.relax else 0.0

    def sentence(self) -> str:
        if self.reference is None:
            return f"No design near this one is expected to improve {self.objective}."
        gain = f"To improve {self.objective} by {rough(self.gain)}"
        losses = " and ".join(f"{rough(loss)} in {name}" for name, loss in self.losses.items())
        cost = f"give up {losses}" if losses else "you should lose nothing"
        rate = f" ({rough(self.rate)} per unit)" if len(self.losses) == 1 else ""
        moves = [f"{name} {'rises' if d > 0 else 'falls'} by {rough(abs(d))}" for name, d in self.moves.items()]
        return f"{gain}, {cost}{rate}: {', '.join(moves[:3])}."

    def blocks(self) -> list[Block]:
        if self.reference is None:
            return [self.sentence()]
        return [f"{self.sentence()} Try the reference point {', '.join(map(number, self.reference))}."]


@dataclass(frozen=True, eq=False)
class _Bargain(Fitness):
    """Reach the targets first; among designs that do, lose least. Relaxed objectives have no target."""

    targets: Floats
    weights: Floats

    def __call__(self, objectives: Floats) -> Floats:
        slopes, offsets = self.planes(objectives)
        return (objectives @ slopes.T + offsets).max(axis=1)

    def planes(self, near: Floats) -> tuple[Floats, Floats]:
        held = np.flatnonzero(np.isfinite(self.targets))
        slopes = np.vstack([np.zeros(len(self.targets)), 50 * np.eye(len(self.targets))[held]])
        return slopes + self.weights, np.append(0, -50 * self.targets[held])


class TradeOffFinder:
    def __init__(self, archive: Archive, scale: Scale, solution: int) -> None:
        self.archive, self.scale, self.solution = archive, scale, solution
        self.point = archive.points[solution]
        goal = Goal(archive, scale, Achievement(np.zeros(len(scale.names))))
        self.model = Landscape(goal).fit(archive.rows, self.point, 0.005)
        self.now = self.model(self.point[None])[0, : len(scale.names)]

    def improve(self, objective: int, one_for_one: bool = True) -> TradeOff:
        """Relax the one objective that makes it cheapest or, if no one is enough, all of the others."""
        count = len(self.scale.names)
        others = [j for j in range(count) if j != objective]
        choices = [[j] for j in others if one_for_one and count > 2] + [others]
        options = [self._bargain(objective, relaxed) for relaxed in choices]
        gains = np.array([-change[objective] for _, change in options])
        name, space = self.scale.names[objective], self.archive.space
        design = self.archive.designs[self.solution]
        if gains.max() < 1e-4:
            return TradeOff(name, 0.0, {}, {}, None, design.copy())
        rates = np.array([np.maximum(change, 0).sum() for _, change in options]) / np.maximum(gains, 1e-12)
        rates[-1] *= 1.5  # one thing to give up is easier to act on than several
        point, change = options[int(np.where(gains >= 0.5 * gains.max(), rates, np.inf).argmin())]
        amounts, moved = change * self.scale.range, space.decode(point)
        shares = np.abs(point - self.point)
        return TradeOff(
            name,
            float(-amounts[objective]),
            {
                self.scale.names[j]: float(amounts[j])
                for j in np.argsort(-change)
                if change[j] > -0.02 * change[objective]
            },
            {
                space.names[j]: float(moved[j] - design[j])
                for j in space.free[np.argsort(-shares)[: (shares > 0.05 * shares.max()).sum()]]
            },
            self.archive.objectives[self.solution] + self.scale.sign * amounts,
            moved,
        )

    def _bargain(self, objective: int, relaxed: list[int]) -> tuple[Floats, Floats]:
        """The models' best point, and its change in each normalised objective."""
        count = len(self.now)
        targets, weights = self.now - STEP * np.eye(count)[objective], np.full(count, 1e-3)
        targets[relaxed], weights[relaxed] = np.inf, 1
        surrogate = Surrogate(Goal(self.archive, self.scale, _Bargain(targets, weights)), self.model)
        box = Box.around(self.point, np.maximum(0.15, self.archive.space.cell))
        point = surrogate.minimise(self.point, box, np.random.default_rng(0), self.model.error[count:])
        change = surrogate.predict(point[None])[0][0] - self.now
        held = np.delete(change, [objective, *relaxed])
        kept = held.max(initial=0) <= -0.02 * change[objective]
        return (point, change) if kept else (self.point, np.zeros(count))
