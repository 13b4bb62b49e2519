"""The stored form of a design and of its explanation."""

from typing import Any, Literal

from pydantic import NonNegativeInt

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.core.space import Space
from desdeo_lemoo.core.variables import Label
from desdeo_lemoo.explain.advice.trade_offs import TradeOff
from desdeo_lemoo.explain.builds.reliability import FailingLimit, Reliability
from desdeo_lemoo.explain.design import Centre, Design
from desdeo_lemoo.explain.explanation import RuleSetExplanation
from desdeo_lemoo.explain.families import Family
from desdeo_lemoo.explain.obstacles import BindingLimit, Obstacles
from desdeo_lemoo.explain.regions.cut_box import LinearCondition, Term
from desdeo_lemoo.explain.regions.region import Region
from desdeo_lemoo.explain.rules import Condition, Ranges, Rule
from desdeo_lemoo.explain.sensitivity import Effects, Sensitivity
from desdeo_lemoo.runs.schema.record import Mirror


class StoredDesign(Mirror, stores=Design):
    row: NonNegativeInt
    variables: Floats
    objectives: Floats
    constraints: Floats
    feasible: bool
    failure: str | None
    number: int | None = None
    """Before version 3, the trials were in the archive's order."""

    def restore(self, space: Space | None = None) -> Design:
        return self.built(Design, number=self.number or self.row + 1)


class StoredRegion(Mirror, stores=Region):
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


class StoredCondition(Mirror, stores=Condition):
    variable: str
    lower: float | None
    upper: float | None
    values: tuple[Label, ...] | None = None
    unit: str | None = None


class StoredTerm(Mirror, stores=Term):
    variable: str
    coefficient: float
    log: bool


class StoredCoupling(Mirror, stores=LinearCondition):
    terms: tuple[StoredTerm, ...]
    limit: float
    protects: str


class StoredRule(Mirror, stores=Rule):
    conditions: tuple[StoredCondition, ...]
    couplings: tuple[StoredCoupling, ...]
    precision: float
    recall: float
    support: int
    outcome: str
    evidence: Literal["samples", "all", "models", "archive"]
    samples: int


class StoredRanges(Mirror, stores=Ranges):
    lower: Floats
    lower_accuracy: Floats
    upper: Floats
    upper_accuracy: Floats
    population_lower: Floats
    population_upper: Floats


class StoredFamily(Mirror, stores=Family):
    design: StoredDesign
    rule: StoredRule | None
    differences: tuple[str, ...]


class StoredHint(Mirror, stores=TradeOff):
    objective: str
    gain: float
    losses: dict[str, float]
    moves: dict[str, float]
    reference: Floats
    variables: Floats
    uncertainty: float
    limited: bool = False


class StoredEffects(Mirror, stores=Effects):
    shares: Floats
    error: Floats


class StoredSensitivity(Mirror, stores=Sensitivity):
    variable_names: tuple[str, ...]
    objective_names: tuple[str, ...]
    near: StoredEffects
    overall: StoredEffects


class StoredLimit(Mirror, stores=BindingLimit):
    name: str
    amount: float
    gains: dict[str, float]


class StoredObstacles(Mirror, stores=Obstacles):
    objectives: tuple[str, ...]
    limits: tuple[StoredLimit, ...]
    at_barrier: bool


class StoredFailingLimit(Mirror, stores=FailingLimit):
    name: str
    misses: NonNegativeInt
    expected: float | None
    causes: dict[str, float]


class StoredReliability(Mirror, stores=Reliability):
    required: float
    scatter: dict[str, str]
    lower_bound: float | None
    samples: NonNegativeInt
    share_good: float | None
    expected: float | None
    limits: tuple[StoredFailingLimit, ...]
    loosen: dict[str, str]
    tighten: dict[str, str]
    means: dict[str, float]
    cost: dict[str, float] | None
    nominal_share: float | None
    reserves: tuple[float, ...]
    scenarios: NonNegativeInt
    missing: NonNegativeInt = 0
    altered: NonNegativeInt = 0


class StoredCentre(Mirror, stores=Centre):
    design: StoredDesign
    values: dict[str, Any]


class StoredExplanation(Mirror, stores=RuleSetExplanation):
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
    reliability: StoredReliability | None = None
    centre: StoredCentre | None = None
    sits_on: tuple[str, ...] = ()
