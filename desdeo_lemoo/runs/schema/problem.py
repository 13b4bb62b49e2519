"""The stored description of a problem, and of one evaluation."""

from typing import Any

import numpy as np
from pydantic import NonNegativeInt

from desdeo_lemoo.core.arrays import Floats, Mask
from desdeo_lemoo.core.formulas import parse_constraint
from desdeo_lemoo.core.scale import Scale
from desdeo_lemoo.core.space import Space
from desdeo_lemoo.core.variables import KINDS
from desdeo_lemoo.evaluation.result import Evaluation
from desdeo_lemoo.runs.schema.record import Record


class StoredSpace(Record):
    names: tuple[str, ...]
    variables: list[dict[str, Any]]
    """Each has its `kind`, and the arguments of that public class."""
    constraints: tuple[str, ...] = ()
    table: Floats | None = None

    @classmethod
    def store(cls, space: Space) -> "StoredSpace":
        return cls.of(space, variables=space.to_dict()["variables"], constraints=[c.text for c in space.constraints])

    def restore(self) -> Space:
        variables = [KINDS[v["kind"]](**{key: v[key] for key in v if key != "kind"}) for v in self.variables]
        by_name = dict(zip(self.names, variables, strict=True))
        constraints = tuple(part for text in self.constraints for part in parse_constraint(text, by_name))
        return self.built(Space, variables=tuple(variables), constraints=constraints)


class StoredScale(Record):
    names: tuple[str, ...]
    maximize: Mask
    ideal: Floats
    nadir: Floats
    symbols: tuple[str, ...]
    estimated_ends: Mask | None
    estimation_cost: NonNegativeInt
    payoff: Floats | None

    def restore(self) -> Scale:
        return self.built(Scale)


class StoredEvaluation(Record):
    design: Floats
    objectives: Floats
    constraints: Floats
    failure: str | None = None
    cost: NonNegativeInt = 1
    outputs: dict[str, Any] | None = None
    asked: Floats | None = None
    retries: NonNegativeInt | None = None

    @classmethod
    def store(cls, evaluation: Evaluation) -> "StoredEvaluation":
        return cls.of(evaluation, outputs=evaluation.outputs or None, retries=evaluation.retries or None)

    def restore(self, space: Space) -> Evaluation:
        numbers = np.concatenate([self.design, self.objectives, self.constraints])
        if self.design.shape != space.lower.shape or not np.isfinite(numbers).all():
            raise ValueError("an evaluation does not fit the problem")
        return self.built(Evaluation, outputs=self.outputs or {}, retries=self.retries or 0)
