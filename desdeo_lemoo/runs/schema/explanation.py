"""The stored form of a design and of its explanation."""

from typing import Any, Literal

from pydantic import NonNegativeInt

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.core.space import Space
from desdeo_lemoo.core.variables import Label
from desdeo_lemoo.explain.advice.trade_offs import TradeOff
from desdeo_lemoo.explain.design import Design
from desdeo_lemoo.explain.explanation import RuleSetExplanation
from desdeo_lemoo.explain.families import Family
from desdeo_lemoo.explain.obstacles import BindingLimit, Obstacles
from desdeo_lemoo.explain.ranges import Ranges
from desdeo_lemoo.explain.regions.cut_box import LinearCondition, Term
from desdeo_lemoo.explain.regions.region import Region
from desdeo_lemoo.explain.rules import Condition, Rule
from desdeo_lemoo.explain.sensitivity import Effects, Sensitivity
from desdeo_lemoo.runs.schema.record import Record


class StoredDesign(Record):
    row: NonNegativeInt
    variables: Floats
    objectives: Floats
    constraints: Floats
    feasible: bool
    failure: str | None
    number: int | None = None
    """Before version 3, the trials were in the archive's order."""

    def restore(self) -> Design:
        return self.built(Design, number=self.number or self.row + 1)


class StoredRegion(Record):
    lower: Floats
    upper: Floats
    choices: dict[str, tuple[Label, ...]]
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
    values: tuple[Label, ...] | None = None
    unit: str | None = None


class StoredTerm(Record):
    variable: str
    coefficient: float
    log: bool


class StoredCoupling(Record):
    terms: tuple[StoredTerm, ...]
    limit: float
    protects: str

    def restore(self) -> LinearCondition:
        return self.built(LinearCondition, terms=tuple(term.built(Term) for term in self.terms))


class StoredRule(Record):
    conditions: tuple[StoredCondition, ...]
    couplings: tuple[StoredCoupling, ...]
    precision: float
    recall: float
    support: int
    outcome: str
    evidence: Literal["samples", "all", "models", "archive"]
    samples: int

    def restore(self, space: Space) -> Rule:
        conditions = tuple(condition.built(Condition) for condition in self.conditions)
        couplings = tuple(coupling.restore() for coupling in self.couplings)
        return self.built(Rule, space=space, conditions=conditions, couplings=couplings)


class StoredRanges(Record):
    lower: Floats
    lower_accuracy: Floats
    upper: Floats
    upper_accuracy: Floats
    population_lower: Floats
    population_upper: Floats


class StoredFamily(Record):
    design: StoredDesign
    rule: StoredRule | None
    differences: tuple[str, ...]

    def restore(self, space: Space) -> Family:
        return self.built(
            Family, space=space, design=self.design.restore(), rule=self.rule and self.rule.restore(space)
        )


class StoredHint(Record):
    objective: str
    gain: float
    losses: dict[str, float]
    moves: dict[str, float]
    reference: Floats
    variables: Floats
    uncertainty: float
    limited: bool = False


class StoredEffects(Record):
    shares: Floats
    error: Floats


class StoredSensitivity(Record):
    variable_names: tuple[str, ...]
    objective_names: tuple[str, ...]
    near: StoredEffects
    overall: StoredEffects

    def restore(self) -> Sensitivity:
        return self.built(Sensitivity, near=self.near.built(Effects), overall=self.overall.built(Effects))


class StoredLimit(Record):
    name: str
    amount: float
    gains: dict[str, float]


class StoredObstacles(Record):
    objectives: tuple[str, ...]
    limits: tuple[StoredLimit, ...]
    at_barrier: bool

    def restore(self) -> Obstacles:
        return self.built(Obstacles, limits=tuple(limit.built(BindingLimit) for limit in self.limits))


class StoredExplanation(Record):
    """The variables are stored once for the run."""

    objective_names: tuple[str, ...]
    solution: Floats
    printed: Floats
    region: StoredRegion
    rules: tuple[StoredRule, ...]
    rules_basis: str
    limits: StoredRanges
    published: bool
    families: tuple[StoredFamily, ...] = ()
    hints: tuple[StoredHint, ...] = ()
    sensitivity: StoredSensitivity | None = None
    obstacles: StoredObstacles | None = None
    noisy: bool = False
    allowance: float | None = None

    @classmethod
    def store(cls, explanation: RuleSetExplanation) -> "StoredExplanation":
        return cls.of(explanation)

    def restore(self, space: Space) -> RuleSetExplanation:
        return self.built(
            RuleSetExplanation,
            space=space,
            region=self.region.built(Region, space=space),
            rules=tuple(rule.restore(space) for rule in self.rules),
            limits=self.limits.built(Ranges),
            families=tuple(family.restore(space) for family in self.families),
            hints=tuple(hint.built(TradeOff, space=space) for hint in self.hints),
            sensitivity=self.sensitivity and self.sensitivity.restore(),
            obstacles=self.obstacles and self.obstacles.restore(),
        )


def explanation_from_version_1(explanation: dict[str, Any]) -> dict[str, Any]:
    """Its rules were measured on the archive alone, so they become descriptions of it."""
    outcome = "in the H-group" if explanation["published"] else "good"
    described = {"couplings": [], "evidence": "archive", "samples": 0, "outcome": outcome}
    return {name: value for name, value in explanation.items() if name != "space"} | {
        "printed": explanation["solution"],
        "region": explanation["region"] | {"choices": {}},
        "rules": [rule | described for rule in explanation["rules"]],
    }
