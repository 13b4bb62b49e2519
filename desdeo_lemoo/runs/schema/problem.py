"""The stored description of a problem, and of one trial."""

from typing import Any

import numpy as np
from pydantic import NonNegativeInt, PositiveInt

from desdeo_lemoo.core.arrays import Floats, Mask
from desdeo_lemoo.core.parsing import parse_constraint
from desdeo_lemoo.core.scale import Scale
from desdeo_lemoo.core.space import Space
from desdeo_lemoo.core.variables import KINDS
from desdeo_lemoo.evaluation.result import Evaluation
from desdeo_lemoo.evaluation.trials import Purpose, State, Trial
from desdeo_lemoo.runs.schema.record import Mirror, Record


class StoredSpace(Record):
    names: tuple[str, ...]
    variables: list[dict[str, Any]]
    """Each has its `kind`, and the arguments of that public class."""
    constraints: tuple[str, ...] = ()
    table: Floats | None = None
    scenarios: Floats | None = None
    probabilities: Floats | None = None
    leading: NonNegativeInt = 0

    @classmethod
    def store(cls, space: Space) -> "StoredSpace":
        return cls.of(space, variables=space.to_dict()["variables"], constraints=[c.text for c in space.constraints])

    def restore(self) -> Space:
        variables = [KINDS[v["kind"]](**{key: v[key] for key in v if key != "kind"}) for v in self.variables]
        by_name = dict(zip(self.names, variables, strict=True))
        constraints = tuple(part for text in self.constraints for part in parse_constraint(text, by_name))
        return self.built(Space, variables=tuple(variables), constraints=constraints)


class StoredScale(Mirror, stores=Scale):
    names: tuple[str, ...]
    maximize: Mask
    ideal: Floats
    nadir: Floats
    symbols: tuple[str, ...]
    estimated_ends: Mask | None
    estimation_cost: NonNegativeInt
    payoff: Floats | None
    units: dict[str, str] = {}  # noqa: RUF012 - pydantic copies it


class StoredResult(Record):
    made: Floats | None = None
    """The design as it was made, if that is not the one that was asked for."""
    objectives: Floats
    constraints: Floats
    failure: str | None = None
    cost: NonNegativeInt = 1
    outputs: dict[str, Any] | None = None


class StoredTrial(Record):
    number: PositiveInt
    purpose: Purpose
    state: State
    turn: NonNegativeInt
    design: Floats
    result: StoredResult | None = None

    @classmethod
    def store(cls, trial: Trial) -> "StoredTrial":
        if (result := trial.result) is None:
            return cls.of(trial)
        made = None if np.array_equal(result.design, trial.design) else result.design
        return cls.of(trial, result=StoredResult.of(result, made=made, outputs=result.outputs or None))

    def restore(self, space: Space) -> Trial:
        stored, result = self.result, None
        made = self.design if stored is None or stored.made is None else stored.made
        if {self.design.shape, made.shape} != {space.lower.shape} or not np.isfinite([self.design, made]).all():
            raise ValueError("a trial does not fit the problem")
        if stored is not None:
            result = Evaluation(
                made, stored.objectives, stored.constraints, stored.failure, stored.cost, stored.outputs or {}
            )
        return self.built(Trial, result=result)
