"""IF-THEN rules in the user's names and units."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from desdeo_lemoo.core.arrays import Floats, Mask
from desdeo_lemoo.core.box import Box
from desdeo_lemoo.core.variables import Label
from desdeo_lemoo.explain.regions.claims import Claim, Evidence
from desdeo_lemoo.explain.regions.cut_box import CutBox, LinearCondition
from desdeo_lemoo.explain.regions.region import SharedSpace, choice_indices, choice_labels
from desdeo_lemoo.explain.wording.document import joined
from desdeo_lemoo.explain.wording.numbers import exact, percent


@dataclass(frozen=True)
class Condition:
    """Both ends are included, and None is no limit. A choice has its `values` instead."""

    variable: str
    lower: float | None
    upper: float | None
    values: tuple[Label, ...] | None = None
    unit: str | None = None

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
        labels, conditions = choice_labels(box), []
        for j in space.free.tolist():
            name, variable, lower, upper = space.names[j], space.variables[j], float(box.lower[j]), float(box.upper[j])
            if name in labels:
                if len(labels[name]) <= variable.upper:
                    conditions.append(Condition(name, None, None, labels[name]))
            elif lower > variable.lower or upper < variable.upper:
                low = None if variable.lower == lower < upper else lower
                high = None if lower < upper == variable.upper else upper
                conditions.append(Condition(name, low, high, unit=variable.unit))
        rule = cls(
            tuple(conditions), claim.precision, 0, 0, couplings=box.cuts,
            space=space, evidence=claim.evidence, samples=claim.samples,
        )  # fmt: skip
        return rule.counted(archive.designs, claim.goodness(archive.rows))

    def counted(self, designs: Floats, good: Mask) -> "Rule":
        """With its support and recall among these designs, and without conditions on variables that it never uses."""
        inside, conditions = self.contains(designs), tuple(c for c in self.conditions if self._usage[c.variable] > 0)
        return replace(
            self,
            conditions=conditions,
            recall=float((inside & good).sum() / max(good.sum(), 1)),
            support=int(inside.sum()),
        )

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
            return (
                f"{percent(self.precision)} of its {self.samples:,} design{'s' * (self.samples != 1)}, each evaluated"
            )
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
