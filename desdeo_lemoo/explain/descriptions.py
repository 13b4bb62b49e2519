"""A learner's rules as descriptions of the evaluated designs. They promise nothing of any other design."""

from dataclasses import replace

import numpy as np

from desdeo_lemoo.core.arrays import Floats, Mask, Rows
from desdeo_lemoo.core.box import Box
from desdeo_lemoo.evaluation.archive import Archive
from desdeo_lemoo.explain.rules import Condition, Rule
from desdeo_lemoo.explain.wording.numbers import shortest_between
from desdeo_lemoo.models.learners.rules import ScoredBox

MOST_RULES = 3
MOST_CONDITIONS = 4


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


def in_user_units(found: list[ScoredBox], archive: Archive, rows: Rows, good: Mask, outcome: str) -> tuple[Rule, ...]:
    """Rules with short thresholds, measured again as they are printed."""
    space, designs = archive.space, archive.designs[rows]
    levels = [np.concatenate([[-np.inf], np.unique(column), [np.inf]]) for column in designs.T]

    def short(j: int, value: float, binds: bool) -> float | None:
        if not binds:
            return None
        place = np.searchsorted(levels[j], value)
        below, above = max(levels[j][place - 1], space.lower[j]), min(levels[j][place], space.upper[j])
        return float(value if space.discrete[j] else shortest_between(below, value, above))

    def condition(j: int, lower: float, upper: float) -> Condition:
        variable = space.variables[j]
        if not variable.ordered:
            return Condition.among(space, j, np.arange(lower, upper + 1))
        ends = short(j, lower, lower > variable.lower), short(j, upper, upper < variable.upper)
        return Condition(space.names[j], *ends, unit=variable.unit)

    rules = {}
    for scored in found:
        box = space.decode_box(scored.box)
        binding = np.flatnonzero((box.lower > space.lower) | (box.upper < space.upper)).tolist()
        conditions = tuple(condition(j, box.lower[j], box.upper[j]) for j in binding)
        rule = Rule(conditions, 0, 0, 0, outcome, space=space, evidence="archive")
        if conditions and not box.empty and (rule := rule.counted(designs, good)).recall > 0:
            rules[conditions] = replace(rule, precision=float(good[rule.contains(designs)].mean()))
    return tuple(rules.values())
