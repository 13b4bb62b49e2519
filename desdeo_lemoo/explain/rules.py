"""IF-THEN rules in the user's names and units, and the ranges of the XLEMOO paper's Table 2."""

from dataclasses import dataclass

import numpy as np

from desdeo_lemoo.core.arrays import Floats, Mask, Rows
from desdeo_lemoo.core.box import Box
from desdeo_lemoo.evaluation.archive import Archive
from desdeo_lemoo.explain.wording.numbers import exact, percent, shortest_between
from desdeo_lemoo.models.rules import ScoredBox

MOST_RULES = 3
MOST_CONDITIONS = 4
FROM_POPULATION = -1.0
"""The accuracy that Table 2 gives a limit which no rule states."""


@dataclass(frozen=True)
class Condition:
    """Both ends are included; None is no limit."""

    variable: str
    lower: float | None
    upper: float | None

    def __str__(self) -> str:
        if self.lower == self.upper and self.lower is not None:
            return f"{self.variable} = {exact(self.lower)}"
        if self.upper is None:
            return f"{self.variable} >= {exact(self.lower or 0)}"
        start = "" if self.lower is None else f"{exact(self.lower)} <= "
        return f"{start}{self.variable} <= {exact(self.upper)}"


@dataclass(frozen=True)
class Rule:
    """Of the `support` evaluated designs that meet the conditions, the share `precision` is good."""

    conditions: tuple[Condition, ...]
    precision: float
    recall: float
    support: int
    outcome: str = "good"

    def __str__(self) -> str:
        quality = f"precision {percent(self.precision)}, support {self.support}"
        return f"IF {' AND '.join(map(str, self.conditions))} THEN {self.outcome} ({quality})"

    def box(self, names: tuple[str, ...]) -> Box:
        """The rule in the user's units, for variables with these names."""
        box = Box.unbounded(len(names))
        for condition in self.conditions:
            column = names.index(condition.variable)
            box.lower[column] = -np.inf if condition.lower is None else condition.lower
            box.upper[column] = np.inf if condition.upper is None else condition.upper
        return box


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


def few_and_short(rules: list[ScoredBox], points: Floats, good: Mask) -> list[ScoredBox]:
    """Shorten each rule, then take those that add most good designs and fewest poor ones."""
    short = [_shortened(rule, points, good) for rule in rules]
    inside = [rule.box.contains(points) for rule in short]
    chosen: list[ScoredBox] = []
    left = good.copy()
    while short and len(chosen) < MOST_RULES:
        worth = [(covered & left).sum() * rule.precision**4 for rule, covered in zip(short, inside, strict=True)]
        best = int(np.argmax(worth))
        if chosen and worth[best] < 0.05 * good.sum():
            break
        chosen.append(short[best])
        left &= ~inside[best]
    return chosen


def _shortened(rule: ScoredBox, points: Floats, good: Mask) -> ScoredBox:
    while rule.conditions > 1:
        options = []
        for side, unlimited in (("lower", -np.inf), ("upper", np.inf)):
            for column in np.flatnonzero(np.isfinite(getattr(rule.box, side))):
                box = Box(rule.box.lower.copy(), rule.box.upper.copy())
                getattr(box, side)[column] = unlimited
                options.append(ScoredBox.measured(box, points, good))
        shorter = max(options, key=lambda option: option.precision)
        if rule.conditions <= MOST_CONDITIONS and shorter.precision < rule.precision - 0.005:
            break
        rule = shorter
    return rule


def in_user_units(
    found: list[ScoredBox], archive: Archive, rows: Rows, good: Mask, outcome: str = "good"
) -> tuple[Rule, ...]:
    """Rules with short thresholds, measured again as they are printed."""
    space, designs = archive.space, archive.designs[rows]
    levels = [np.concatenate([[-np.inf], np.unique(column), [np.inf]]) for column in designs.T]

    def short(j: int, value: float, binds: bool) -> float | None:
        if not binds:
            return None
        place = np.searchsorted(levels[j], value)
        below, above = max(levels[j][place - 1], space.lower[j]), min(levels[j][place], space.upper[j])
        return float(value if space.integer[j] else shortest_between(below, value, above))

    rules = {}
    for scored in found:
        box = space.decode_box(scored.box)
        binds_below, binds_above = box.lower > space.lower, box.upper < space.upper
        conditions = tuple(
            Condition(space.names[j], short(j, box.lower[j], binds_below[j]), short(j, box.upper[j], binds_above[j]))
            for j in np.flatnonzero(binds_below | binds_above).tolist()
        )
        measured = ScoredBox.measured(Rule(conditions, 0, 0, 0).box(space.names), designs, good)
        if conditions and measured.precision > 0:
            rules[conditions] = Rule(conditions, measured.precision, measured.recall, measured.support, outcome)
    return tuple(rules.values())
