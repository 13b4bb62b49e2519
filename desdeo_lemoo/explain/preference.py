"""A learnt preference as a small tree, and as sentences."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from desdeo_lemoo.core.arrays import Floats, Mask
from desdeo_lemoo.core.box import Box
from desdeo_lemoo.core.scale import Scale
from desdeo_lemoo.explain.descriptions import few_and_short
from desdeo_lemoo.explain.wording.document import Block, Items, Printable
from desdeo_lemoo.explain.wording.numbers import percent, rough
from desdeo_lemoo.models.learners.rule_learners import good_leaves
from desdeo_lemoo.models.learners.rules import ScoredBox
from desdeo_lemoo.preferences.rankings import PreferenceModel, differences

CLEAR = 0.6
"""A leaf prefers a design that wins more than this share of its pairs."""


@dataclass(frozen=True)
class PreferenceNode:
    """A question about two designs A and B, or a leaf."""

    wins: float
    """The share of the pairs here in which A is preferred."""
    question: str | None = None
    yes: "PreferenceNode | None" = None
    no: "PreferenceNode | None" = None


@dataclass(frozen=True, repr=False)
class LearntPreference(Printable):
    """A summary of the model, fitted to its verdicts on pairs of the designs on offer."""

    rules: tuple[str, ...]
    tree: PreferenceNode
    agreement: float
    """The share of those verdicts that the tree repeats."""
    rankings: int

    @classmethod
    def none(cls, rankings: int) -> "LearntPreference":
        return cls((), PreferenceNode(0.5), 1.0, rankings)

    def blocks(self) -> list[Block]:
        if not self.rules:
            return ["The rankings so far show no preference between the designs on offer."]
        given = "your ranking" if self.rankings == 1 else f"your {self.rankings} rankings"
        return [f"Between two designs A and B, the model of {given}:", Items(self.rules)]


def describe_preference(
    model: PreferenceModel, objectives: Floats, scale: Scale, rankings: int, monotone: bool
) -> LearntPreference:
    from sklearn.tree import DecisionTreeClassifier

    wins = model.wins(objectives)
    decided = ((wins != 0.5) & ~np.eye(len(wins), dtype=bool)).ravel()
    leads, preferred = -differences(objectives)[decided], wins.ravel()[decided] > 0.5
    if preferred.all() or not preferred.any():
        return LearntPreference.none(rankings)
    rising = [1] * leads.shape[1] if monotone else None
    tree = DecisionTreeClassifier(max_depth=3, min_impurity_decrease=0.004, monotonic_cst=rising, random_state=0)
    tree.fit(leads, preferred)
    boxes = good_leaves(tree.tree_, Box.unbounded(leads.shape[1]))
    if monotone:  # a larger lead never hurts
        boxes = (Box(box.lower, np.full_like(box.upper, np.inf)) for box in boxes)
    rules = [rule for box in boxes if (rule := ScoredBox.measured(box, leads, preferred)).conditions]
    sentences = tuple(_sentence(rule, scale) for rule in few_and_short(rules, leads, preferred))
    root = _node(tree.tree_, 0, leads, preferred, scale)
    return LearntPreference(sentences, root, float(tree.score(leads, preferred)), rankings)


def _clause(scale: Scale, objective: int, lead: float) -> str:
    """That A is ahead by over `lead`, or behind by over `-lead`."""
    direction = "higher" if (lead >= 0) == scale.maximize[objective] else "lower"
    amount = f"over {rough(abs(lead) * scale.range[objective])} " if abs(lead) > 1e-3 else ""
    return f"{scale.names[objective]} is {amount}{direction}"


def _sentence(rule: ScoredBox, scale: Scale) -> str:
    when: list[str] = []
    unless: list[str] = []
    for side, ends in ((1, rule.box.lower), (-1, rule.box.upper)):
        for j in np.flatnonzero(np.isfinite(ends)).tolist():
            lead = ends[j] if abs(ends[j]) > 1e-3 else side * 1e-9
            (when if side * lead > 0 else unless).append(f"its {_clause(scale, j, lead)}")
    parts = [f" when {' and '.join(when)}"] * bool(when) + [f" unless {' or '.join(unless)}"] * bool(unless)
    return f"prefers A{','.join(parts)} (in {percent(round(rule.precision, 2))} of such pairs)"


def _verdict(leaf: PreferenceNode) -> int:
    return (leaf.wins > CLEAR) - (leaf.wins < 1 - CLEAR)


def _node(tree: Any, index: int, leads: Floats, preferred: Mask, scale: Scale) -> PreferenceNode:
    share = float(preferred.mean()) if len(preferred) else 0.5
    if tree.children_left[index] < 0:
        return PreferenceNode(share)
    objective, lead = int(tree.feature[index]), float(tree.threshold[index])
    ahead = leads[:, objective] > lead
    behind_node = _node(tree, tree.children_left[index], leads[~ahead], preferred[~ahead], scale)
    ahead_node = _node(tree, tree.children_right[index], leads[ahead], preferred[ahead], scale)
    if behind_node.question is None and ahead_node.question is None and _verdict(behind_node) == _verdict(ahead_node):
        return PreferenceNode(share)
    yes, no = (ahead_node, behind_node) if lead >= 0 else (behind_node, ahead_node)
    return PreferenceNode(share, f"A's {_clause(scale, objective, lead)}", yes, no)
