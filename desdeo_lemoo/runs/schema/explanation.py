"""The stored form of a design and of its explanation."""

from typing import Any

from pydantic import NonNegativeInt

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.core.space import Space
from desdeo_lemoo.explain.design import Design
from desdeo_lemoo.explain.explanation import RuleSetExplanation
from desdeo_lemoo.explain.regions.region import Region
from desdeo_lemoo.explain.rules import Condition, Ranges, Rule
from desdeo_lemoo.runs.schema.record import Record


class StoredDesign(Record):
    row: NonNegativeInt
    variables: Floats
    objectives: Floats
    constraints: Floats
    feasible: bool
    failure: str | None

    def restore(self) -> Design:
        return self.built(Design)


class StoredRegion(Record):
    lower: Floats
    upper: Floats
    tolerance: Floats
    status: tuple[str, ...]
    lower_stop: tuple[str, ...]
    upper_stop: tuple[str, ...]
    objective_lower: Floats
    objective_upper: Floats
    certified: bool
    reason: str
    samples: int
    share_good: float | None
    lower_bound: float | None


class StoredCondition(Record):
    variable: str
    lower: float | None
    upper: float | None


class StoredRule(Record):
    conditions: tuple[StoredCondition, ...]
    precision: float
    recall: float
    support: int
    outcome: str

    def restore(self) -> Rule:
        return self.built(Rule, conditions=tuple(condition.built(Condition) for condition in self.conditions))


class StoredRanges(Record):
    lower: Floats
    lower_accuracy: Floats
    upper: Floats
    upper_accuracy: Floats
    population_lower: Floats
    population_upper: Floats


class StoredExplanation(Record):
    """The variables are stored once for the run."""

    objective_names: tuple[str, ...]
    solution: Floats
    region: StoredRegion
    rules: tuple[StoredRule, ...]
    rules_basis: str
    limits: StoredRanges
    published: bool

    @classmethod
    def store(cls, explanation: RuleSetExplanation) -> "StoredExplanation":
        return cls.of(explanation)

    def restore(self, space: Space) -> RuleSetExplanation:
        return self.built(
            RuleSetExplanation,
            space=space,
            region=self.region.built(Region),
            rules=tuple(rule.restore() for rule in self.rules),
            limits=self.limits.built(Ranges),
        )


def explanation_from_version_1(explanation: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in explanation.items() if name != "space"}
