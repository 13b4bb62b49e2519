"""IF-THEN rules in the user's names and units, and the ranges that they give in the XLEMOO paper's Table 2."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from desdeo_lemoo.core.arrays import Floats, Mask
from desdeo_lemoo.core.box import Box
from desdeo_lemoo.core.space import Space
from desdeo_lemoo.core.variables import Label
from desdeo_lemoo.explain.regions.claims import Claim, Evidence
from desdeo_lemoo.explain.regions.cut_box import CutBox, LinearCondition
from desdeo_lemoo.explain.regions.region import Region, SharedSpace, choice_indices
from desdeo_lemoo.explain.wording.document import joined
from desdeo_lemoo.explain.wording.numbers import exact, percent

FROM_POPULATION = -1.0
"""The accuracy that Table 2 gives a limit which no rule states."""


@dataclass(frozen=True)
class Condition:
    """Both ends are included, and None is no limit. A choice has its `values` instead."""

    variable: str
    lower: float | None
    upper: float | None
    values: tuple[Label, ...] | None = None
    unit: str | None = None

    @classmethod
    def between(cls, space: Space, column: int, lower: float, upper: float) -> "Condition":
        """An end on the variable's bound is left open, unless that is the only value."""
        variable = space.variables[column]
        low = None if lower <= variable.lower and lower < upper else float(lower)
        high = None if upper >= variable.upper and lower < upper else float(upper)
        return cls(space.names[column], low, high, unit=variable.unit)

    @classmethod
    def among(cls, space: Space, column: int, indices: Iterable[float]) -> "Condition":
        return cls(space.names[column], None, None, tuple(map(space.variables[column].label, indices)))

    def __str__(self) -> str:
        if self.values is not None:
            return f"{self.variable} is {joined([str(value) for value in self.values], 'or')}"
        unit = f" {self.unit}" if self.unit else ""
        if self.lower == self.upper and self.lower is not None:
            return f"{self.variable} = {exact(self.lower)}{unit}"
        if self.upper is None:
            return f"{self.variable} >= {exact(self.lower or 0)}{unit}"
        start = "" if self.lower is None else f"{exact(self.lower)} <= "
        return f"{start}{self.variable} <= {exact(self.upper)}{unit}"


@dataclass(frozen=True)
class Rule:
    """At least the share `precision` of all designs that meet it is good, at 95% confidence.

    A variable that it does not name may take any value. If its `evidence` is "archive", it only describes designs that
    were evaluated, and `precision` is their share.
    """

    conditions: tuple[Condition, ...]
    precision: float
    recall: float
    """The share of the evaluated good designs that meet it."""
    support: int
    """The number of evaluated designs that meet it."""
    outcome: str = "good"
    couplings: tuple[LinearCondition, ...] = ()
    """Conditions on several variables at once."""
    space: SharedSpace = field(kw_only=True, compare=False, repr=False)
    evidence: Evidence = field(kw_only=True)
    samples: int = field(default=0, kw_only=True)
    tested: bool = field(init=False)
    """Whether evaluations give its precision, and not only models."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "tested", self.evidence in ("samples", "all"))

    @classmethod
    def stating(cls, claim: Claim) -> "Rule":
        box, space, archive = claim.box, claim.box.space, claim.goodness.archive
        conditions = []
        for j in space.free.tolist():
            if j in box.choices:
                if len(box.choices[j]) <= space.upper[j]:
                    conditions.append(Condition.among(space, j, box.choices[j]))
            elif box.lower[j] > space.lower[j] or box.upper[j] < space.upper[j]:
                conditions.append(Condition.between(space, j, box.lower[j], box.upper[j]))
        rule = cls(
            tuple(conditions), claim.precision, 0, 0, couplings=box.cuts,
            space=space, evidence=claim.evidence, samples=claim.samples,
        )  # fmt: skip
        return rule.counted(archive.designs, claim.goodness(archive.rows))

    def counted(self, designs: Floats, good: Mask) -> "Rule":
        """With its support and recall among these designs, and without conditions on variables that it never uses."""
        inside, conditions = self.contains(designs), tuple(c for c in self.conditions if self._usage[c.variable] > 0)
        recall = float((inside & good).sum() / max(good.sum(), 1))
        return replace(self, conditions=conditions, recall=recall, support=int(inside.sum()))

    def contains(self, designs: ArrayLike) -> Mask:
        """Which designs, in the user's units, meet the rule and the problem's own limits."""
        return self.cut_box.contains(np.asarray(designs, float))

    def box(self, names: tuple[str, ...] | None = None) -> Box:
        """The box around the rule, in the user's units, for variables with these names. An open side is infinite."""
        names = self.space.names if names is None else tuple(names)
        box = Box.unbounded(len(names))
        for condition in self.conditions:
            column, lower, upper = names.index(condition.variable), condition.lower, condition.upper
            if condition.values is not None:
                (indices,) = choice_indices(self.space, {condition.variable: condition.values}).values()
                lower, upper = min(indices), max(indices)
            box.lower[column] = -np.inf if lower is None else lower
            box.upper[column] = np.inf if upper is None else upper
        return box

    @property
    def cut_box(self) -> CutBox:
        space, box = self.space, self.box().intersection(Box(self.space.lower, self.space.upper))
        every = {j: tuple(np.arange(space.upper[j] + 1).tolist()) for j in space.free[space.unordered].tolist()}
        named = choice_indices(space, {c.variable: c.values for c in self.conditions if c.values is not None})
        return CutBox(space, box.lower, box.upper, every | named, self.couplings)

    @cached_property
    def _usage(self) -> dict[str, float]:
        return dict(zip(self.space.names, self.cut_box.usage.tolist(), strict=True))

    @property
    def promise(self) -> str:
        """How often it is right, and how that is known."""
        if self.evidence == "all":
            designs = "design" if self.samples == 1 else "designs"
            return f"{percent(self.precision)} of its {self.samples:,} {designs}, each evaluated"
        source = f"tested on {self.samples:,} fresh runs" if self.tested else "by the models only"
        return f"at least {percent(self.precision, decimals=0)}, {source}"

    def __str__(self) -> str:
        return self.worded(self.conditions)

    def worded(self, conditions: tuple[Condition | str, ...]) -> str:
        """The rule's sentence, with these in the place of its conditions on single variables."""
        couplings = [f"{coupling} (for {coupling.protects})" for coupling in self.couplings]
        singles = [
            str(c) + " (if used)" * (isinstance(c, Condition) and self._usage[c.variable] < 1) for c in conditions
        ]
        premise = " AND ".join([*singles, *couplings]) or "the variables are within their bounds"
        if self.evidence == "archive":
            share = percent(self.precision)
            return f"Of the {self.support:,} evaluated designs with {premise}, {share} are {self.outcome}."
        return f"IF {premise} THEN {self.outcome} ({self.promise})"


@dataclass(frozen=True, eq=False)
class Ranges:
    lower: Floats
    lower_accuracy: Floats
    upper: Floats
    upper_accuracy: Floats
    population_lower: Floats
    population_upper: Floats

    @classmethod
    def from_rules(
        cls, rules: tuple[Rule, ...], names: tuple[str, ...], solution: Floats, population: Floats
    ) -> "Ranges":
        """Each limit from the most precise rule that states it, and the strictest among equals (section 4.3.1).

        Only rules that cover the solution count, so the ranges hold it and never invert.
        """
        spread = Box.spanning(np.vstack([population, solution]))
        covering = [(rule.precision, box) for rule in rules if (box := rule.box(names)).contains(solution)]

        def limits(side: str, strict: int) -> Floats:
            found = []
            for j, fallback in enumerate(getattr(spread, side)):
                stated = [(p, strict * getattr(box, side)[j]) for p, box in covering]
                accuracy, limit = max((s for s in stated if np.isfinite(s[1])), default=(FROM_POPULATION, 0))
                found.append((fallback if accuracy == FROM_POPULATION else strict * limit, accuracy))
            return np.array(found).T

        (lower, lower_accuracy), (upper, upper_accuracy) = limits("lower", 1), limits("upper", -1)
        return cls(lower, lower_accuracy, upper, upper_accuracy, spread.lower, spread.upper)

    @classmethod
    def of_region(cls, region: Region, precision: float, population: Floats) -> "Ranges":
        """The ranges of one true rule. Limits that are taken from several would make a box that nobody has tested."""
        spread, accuracy = Box.spanning(population), np.full(len(region.lower), precision)
        return cls(region.lower.copy(), accuracy, region.upper.copy(), accuracy.copy(), spread.lower, spread.upper)
