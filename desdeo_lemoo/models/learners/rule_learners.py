"""The five rule learners that the XLEMOO paper tried."""

from collections.abc import Callable, Iterable, Iterator
from functools import wraps
from typing import Any

import numpy as np

from desdeo_lemoo.core.arrays import Floats, Mask
from desdeo_lemoo.core.box import Box
from desdeo_lemoo.models.learners.rules import RuleLearner
from desdeo_lemoo.system.isolation import borrowed_globals

_Fit = Callable[[Floats, Mask, int], Iterable[Box]]


def _on_ranks(most_rows: int) -> Callable[[_Fit], RuleLearner]:
    """Fit on each column's ranks, and map the thresholds back.

    The libraries work in float32 and round thresholds to five decimals, which loses a converged
    population. Ranks keep every order that a tree can see. `most_rows` bounds the time of a fit.
    """

    def decorate(fit: _Fit) -> RuleLearner:
        @wraps(fit)
        def learner(points: Floats, good: Mask, rng: np.random.Generator) -> list[Box]:
            groups = (np.flatnonzero(good), np.flatnonzero(~good))
            rows = np.concatenate([rng.permutation(group)[: most_rows // 2] for group in groups])
            levels, ranks = zip(*(np.unique(c, return_inverse=True) for c in points[rows].T), strict=True)

            def restore(thresholds: Floats) -> Floats:
                for j in np.flatnonzero(np.isfinite(thresholds)):
                    thresholds[j] = np.interp(thresholds[j], np.arange(len(levels[j])), levels[j])
                return thresholds

            with borrowed_globals(rng) as seed:
                boxes = list(fit(np.column_stack(ranks).astype(float), good[rows].astype(int), seed))
            return [Box(restore(box.lower.copy()), restore(box.upper.copy())) for box in boxes]

        return learner

    return decorate


def _meeting(conditions: Iterable[tuple[int, str, float]], dimension: int) -> Box:
    """The box of conditions on ranks, with its faces halfway between two ranks."""
    box = Box.unbounded(dimension)
    for column, operator, value in conditions:
        if operator in (">", ">=", "=="):
            box = box.cut(column, lower=np.floor(value) + 0.5 if operator == ">" else np.ceil(value) - 0.5)
        if operator in ("<", "<=", "=="):
            box = box.cut(column, upper=np.ceil(value) - 0.5 if operator == "<" else np.floor(value) + 0.5)
    return box


def good_leaves(tree: Any, box: Box, node: int = 0) -> Iterator[Box]:
    if tree.children_left[node] < 0:
        if tree.value[node, 0].argmax() == 1:
            yield box
        return
    column, threshold = tree.feature[node], tree.threshold[node]
    yield from good_leaves(tree, box.cut(column, upper=threshold), tree.children_left[node])
    yield from good_leaves(tree, box.cut(column, lower=threshold), tree.children_right[node])


@_on_ranks(most_rows=4000)
def skope(ranks: Floats, good: Mask, seed: int) -> Iterator[Box]:
    """Skope-rules, with the values of section 4.1.2."""
    from imodels import SkopeRulesClassifier

    if len(ranks) < 4:  # a bootstrap would leave nothing out of the bag
        return
    model = SkopeRulesClassifier(
        precision_min=0.1,
        n_estimators=30,
        bootstrap=True,
        bootstrap_features=True,
        max_samples_features=0.8 if ranks.shape[1] > 1 else 1.0,
        random_state=seed,
    ).fit(ranks, good)
    for rule in model.rules_without_feature_names_:
        terms = [(name, op, value) for (name, op), value in rule.agg_dict.items() if op != "=="]
        yield _meeting(((int(name[2:]), op, float(value)) for name, op, value in terms), ranks.shape[1])


@_on_ranks(most_rows=2000)
def cart(ranks: Floats, good: Mask, seed: int) -> Iterator[Box]:
    from sklearn.tree import DecisionTreeClassifier

    model = DecisionTreeClassifier(max_leaf_nodes=12, random_state=seed)
    balanced = 1 / np.bincount(good)[good]
    return good_leaves(
        model.fit(ranks.astype(np.float32), good, balanced, check_input=False).tree_, Box.unbounded(ranks.shape[1])
    )


@_on_ranks(most_rows=160)
def c45(ranks: Floats, good: Mask, seed: int) -> Iterator[Box]:
    from imodels import C45TreeClassifier

    def leaves(node: Any, conditions: list[tuple[int, str, float]]) -> Iterator[Box]:
        for child in node.childNodes:
            if child.nodeType != child.TEXT_NODE:
                operator = {"l": "<", "r": ">=", "m": "=="}[child.getAttribute("flag")]
                condition = int(child.tagName.lstrip("X_")), operator, float(child.getAttribute("feature"))
                yield from leaves(child, [*conditions, condition])
            elif float(child.nodeValue) == 1:
                yield _meeting(conditions, ranks.shape[1])

    return leaves(C45TreeClassifier().fit(ranks, good).root, [])


@_on_ranks(most_rows=2000)
def boosted(ranks: Floats, good: Mask, seed: int) -> Iterator[Box]:
    from imodels import BoostedRulesClassifier

    for stump in _boost(BoostedRulesClassifier(random_state=seed), ranks, good):
        yield from good_leaves(stump.tree_, Box.unbounded(ranks.shape[1]))


@_on_ranks(most_rows=160)
def slipper(ranks: Floats, good: Mask, seed: int) -> Iterator[Box]:
    from imodels import SlipperClassifier

    for member in _boost(SlipperClassifier(n_estimators=5, random_state=seed), ranks, good):
        yield _meeting(((int(c["feature"]), c["operator"], float(c["pivot"])) for c in member.rule), ranks.shape[1])


def _boost(model: Any, ranks: Floats, good: Mask) -> list[Any]:
    try:
        return list(model.fit(ranks, good).estimators_)
    except ValueError as error:
        # These are how AdaBoost and Slipper say that they found nothing.
        if "worse than random" in str(error) or "empty" in str(error):
            return []
        raise


def rule_learner(choice: str | RuleLearner) -> RuleLearner:
    if callable(choice):
        return choice
    return {"skope": skope, "cart": cart, "c45": c45, "boosted": boosted, "slipper": slipper}[choice]
