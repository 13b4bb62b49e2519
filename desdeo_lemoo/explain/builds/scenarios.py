"""A design's results in each scenario, and the one that limits it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.core.scale import Scale
from desdeo_lemoo.core.scenarios import scenario_names
from desdeo_lemoo.evaluation.scenarios import ScenarioArchive
from desdeo_lemoo.explain.wording.document import Block, Table
from desdeo_lemoo.explain.wording.numbers import number
from desdeo_lemoo.preferences.goal import Goal

BINDS = 0.25
"""A constraint's least margin is nearly none if it is under this share of how much it differs between scenarios."""
LEAST_SPREAD = 0.05
"""Of how much it differs between designs."""
MOST_SHOWN = 12


@dataclass(frozen=True, eq=False)
class ScenarioResults:
    """Each array has a row per scenario, in the user's units."""

    names: tuple[str, ...]
    objectives: Floats
    constraints: Floats
    """The margins, which hold at 0 or above."""
    outputs: tuple[dict[str, Any], ...]
    over: str
    """Whether the answer's objectives are the "worst" or the "mean" of these."""
    limiting: str
    """The scenario in which a constraint binds, or else the one in which the design does worst."""
    by: str | None
    """That constraint."""

    @classmethod
    def of(cls, goal: Goal, row: int, reserves: Floats) -> "ScenarioResults | None":
        """None without scenarios, or if the design failed in one. `reserves` are the margins that scatter needs."""
        archive = goal.archive
        if not isinstance(archive, ScenarioArchive) or not archive.succeeded(row):
            return None
        objectives, margins = archive.means_in_each_scenario(row)
        spread, usual = np.ptp(margins, axis=0), archive.constraints[archive.succeeded(archive.rows)].std(axis=0)
        size = np.maximum(spread, LEAST_SPREAD * usual) + 1e-300
        room = np.where(spread > 0, (margins.min(axis=0) - reserves) / size, np.inf)
        limiting, by = goal.fitness(goal.scale.normalise(objectives)).argmax(), None
        if (room < BINDS).any():
            limiting, by = margins[:, room.argmin()].argmin(), archive.constraint_names[room.argmin()]
        names, over = scenario_names(archive.runs.space), "mean" if archive.runs.worst_signs is None else "worst"
        outputs = tuple(run.outputs for run in archive.in_each_scenario(row))
        return cls(names, objectives, margins, outputs, over, names[limiting], by)

    def limit(self) -> str:
        why = "where it does worst" if self.by is None else f"where {self.by} is tightest"
        return f"The scenario that limits it is {self.limiting}, {why}."

    def summary(self) -> str:
        if len(self.names) == 1:
            return f"It was run in the only scenario, {self.limiting}."
        return (
            f"It was run in all {len(self.names)} scenarios. Each objective shown is the {self.over} of them, and each "
            f"margin the worst. A test counts a design once, and runs it in each. {self.limit()}"
        )

    def blocks(self, scale: Scale) -> list[Block]:
        rows = [
            [name, *map(number, values, scale.range / 1e4), *["NO"] * int((margins < 0).any())]
            for name, values, margins in zip(self.names, self.objectives, self.constraints, strict=True)
        ]
        header = ["Scenario", *map(scale.title, scale.names), *["Feasible"] * int((self.constraints < 0).any())]
        table = Table(header, [[*row, "yes"][: len(header)] for row in rows])
        return [self.summary(), *([table] if 1 < len(rows) <= MOST_SHOWN else [])]
