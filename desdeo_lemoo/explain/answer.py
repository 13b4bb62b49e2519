"""What one step found. It is plain data, so that it can be saved and shown without the problem."""

import json
from dataclasses import dataclass
from typing import Any

from pydantic import TypeAdapter

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.core.scale import Scale
from desdeo_lemoo.explain.design import Design, objective_table
from desdeo_lemoo.explain.explanation import RuleSetExplanation
from desdeo_lemoo.explain.preference import LearntPreference
from desdeo_lemoo.explain.wording.document import Block, Printable
from desdeo_lemoo.search.history import Generation

_ENDINGS = {
    "stall": " The search stopped when it stalled.",
    "time": " The search stopped at the time limit.",
    "request": " The search was stopped early.",
    "exhaustion": " The search ran out of new designs to try.",
}


@dataclass(frozen=True, eq=False)
class Steering:
    """Where a stepwise approach stands. Every later design is at least as good as `waypoint`."""

    waypoint: Floats
    steps_left: int

    def toward(self, objectives: Floats) -> "Steering":
        return Steering(self.waypoint + (objectives - self.waypoint) / self.steps_left, self.steps_left - 1)


@dataclass(frozen=True, eq=False, repr=False)
class Answer(Printable):
    scale: Scale
    design: Design
    explanation: RuleSetExplanation
    alternatives: tuple[Design, ...]
    violated: tuple[str, ...]
    """The constraints that the design breaks."""
    evaluations: int
    failed: int
    ended_by: str
    history: tuple[Generation, ...]
    reference: Floats | None = None
    steering: Steering | None = None
    preference: LearntPreference | None = None
    given: int = 0
    """The number of designs that it was chosen from, when they came from another method."""

    @property
    def variables(self) -> Floats:
        return self.design.variables.copy()

    @property
    def objectives(self) -> Floats:
        return self.design.objectives.copy()

    @property
    def feasible(self) -> bool:
        return self.design.feasible

    def to_dict(self) -> dict[str, Any]:
        """Everything but the history, as JSON types, with the design's own fields at the top level."""
        data = TypeAdapter(Answer).dump_python(self, mode="json", exclude={"history"})
        return data.pop("design") | data

    def to_json(self) -> str:
        return json.dumps(self.to_dict())

    def __repr__(self) -> str:
        return str(self)

    def headline(self) -> str:
        cost = f"the {self.given:,} designs given" if self.given else f"{self.evaluations:,} evaluations"
        cost += f", of which {self.failed:,} failed" if self.failed else ""
        text = f"Your likely favourite, after {cost}." if self.preference else f"The best design found in {cost}."
        if not self.feasible:
            text = (
                f"NOT FEASIBLE: no feasible design was found in {cost}. "
                f"This one violates the constraints least, and breaks {', '.join(self.violated)}."
            )
        if self.steering is not None:
            text += f" Steps left: {self.steering.steps_left}."
        return text + _ENDINGS.get(self.ended_by, "")

    def summary_blocks(self) -> list[Block]:
        columns = {"Value": self.design.objectives}
        if self.reference is not None:
            columns["Reference"] = self.reference
        if self.steering is not None:
            columns["Waypoint"] = self.steering.waypoint
        columns |= {"Ideal": self.scale.ideal, "Nadir": self.scale.nadir}
        notes = [estimation_note(self.scale)] if self.scale.estimated else []
        return [self.headline(), objective_table(self.scale, columns), *notes]

    def blocks(self) -> list[Block]:
        learnt = [] if self.preference is None else self.preference.blocks()
        return [*self.summary_blocks(), *self.explanation.blocks(), *learnt]


def estimation_note(scale: Scale) -> str:
    if scale.payoff is None:
        return "The ideal and nadir are estimated from the designs given."
    return f"The ideal and nadir are estimated from a payoff table, which took {scale.estimation_cost:,} evaluations."
