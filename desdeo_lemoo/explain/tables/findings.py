"""What a table shows by itself: a meaning of good that gives rules support, the rules, and what matters."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.evaluation.archive import Archive
from desdeo_lemoo.evaluation.means import DesignMeans
from desdeo_lemoo.explain.answer import Answer
from desdeo_lemoo.explain.design import variable_table, variable_titles
from desdeo_lemoo.explain.explanation import RuleSetExplanation
from desdeo_lemoo.explain.goodness import Goodness
from desdeo_lemoo.explain.regions.binomial import ERROR_ALLOWANCE
from desdeo_lemoo.explain.regions.claims import Claim
from desdeo_lemoo.explain.regions.describe import describe_region
from desdeo_lemoo.explain.regions.text import MOST_SHOWN
from desdeo_lemoo.explain.rules import Ranges
from desdeo_lemoo.explain.tables.rules import TableRule, TableRules
from desdeo_lemoo.explain.wording.document import Block, Items, Table, joined
from desdeo_lemoo.explain.wording.numbers import number, percent, rounded
from desdeo_lemoo.models.learners.importance import importance, is_confounded
from desdeo_lemoo.preferences.fitness import Achievement
from desdeo_lemoo.preferences.goal import Goal

# All tuned.
GOOD_SHARES = (0.01, 0.015, 0.02, 0.03, 0.045, 0.07, 0.1, 0.15, 0.22, 1 / 3)
"""The tolerance is widened to take in these shares of the feasible designs, until a rule has support."""
MOST_EASED = 0.5
"""Of the way from the best design to the table's worst value. Nobody would call a design beyond that good."""
LEAST_DESIGNS, MOST_VARIABLES = 20, 100
LEAST_FORESEEN = 0.3
"""Of an objective's variance, on held-out designs. Below this, nothing is said of what matters to it."""


@dataclass(frozen=True, eq=False)
class TableFindings:
    """Each design counts once, with the mean results of its runs."""

    designs: int
    good: int
    tolerance: Floats
    """How much of each objective a good design may lose against the best one."""
    widened: bool
    limits: tuple[str, ...]
    """The same as conditions on the objectives."""
    rules: tuple[TableRule, ...]
    shares: Floats
    """A row per objective, with each variable's share of the effects; NaN if the table does not show them."""
    foreseen: Floats
    """The share of each objective's variance that the model behind `shares` predicts on held-out designs."""


def table_findings(
    goal: Goal, means: DesignMeans, best: int, tolerance: Floats, widen: bool, rng: np.random.Generator
) -> TableFindings:
    """`best` is an index of `means`."""
    space, scale = goal.archive.space, goal.scale
    shares, foreseen = np.full((len(scale.names), len(space.names)), np.nan), np.full(len(scale.names), np.nan)
    losses = np.where(means.feasible[:, None], scale.sign * (means.objectives - means.objectives[best]), np.inf)
    good = (losses <= tolerance).all(axis=1)
    found = TableFindings(len(losses), int(good.sum()), tolerance, False, (), (), shares, foreseen)
    if means.succeeded.sum() < LEAST_DESIGNS or not 0 < space.dimension <= MOST_VARIABLES:
        return found
    ordered = np.array([variable.ordered for variable in space.variables])
    designs, outputs = means.designs[means.succeeded], means.objectives[means.succeeded].T
    for i, output in enumerate(() if is_confounded(designs, ordered) else outputs):
        effects, foreseen[i] = importance(designs, ordered, output, rng)
        shares[i] = effects if foreseen[i] >= LEAST_FORESEEN else np.nan
    if not means.feasible[best]:
        return found
    learner, level = TableRules(space, means.designs, best, rng), ERROR_ALLOWANCE
    for allowed in (tolerance, *(_wider(means.objectives[best], losses, goal, tolerance) if widen else ())):
        good = (losses <= allowed).all(axis=1)
        learnt = learner.learn(good)
        level /= 2 if learnt else 1  # each look at the held-out designs spends half of what is left
        rules = learner.checked(learnt, good, level)
        if rules and rules[0].contains(means.designs[best]):
            found = replace(found, good=int(good.sum()), tolerance=allowed, widened=allowed is not tolerance)
            ends = map(number, means.objectives[best] + scale.sign * allowed, allowed / 1000)
            limits = (
                f"{n} {'>=' if up else '<='} {end}"
                for n, up, end in zip(scale.names, scale.maximize, ends, strict=True)
            )
            return replace(found, limits=tuple(limits), rules=rules)
    return found


def _wider(best: Floats, losses: Floats, goal: Goal, tolerance: Floats) -> Iterator[Floats]:
    """Tolerances that take in ever more of the designs that the reference point likes best, with round limits."""
    scale, feasible = goal.scale, losses[np.isfinite(losses).all(axis=1)]
    # An objective in which the best design does better than it needs to has that much to spare.
    shortfalls = scale.normalise(best) - goal.fitness.reference if isinstance(goal.fitness, Achievement) else 0 * best
    spare = np.minimum((shortfalls.max() - shortfalls) * scale.range, feasible.max(axis=0))
    for factor in np.unique(np.quantile(((feasible - spare) / tolerance).max(axis=1), GOOD_SHARES).clip(1)):
        most = np.maximum(MOST_EASED * feasible.max(axis=0), spare + tolerance)
        allowed = np.minimum(spare + factor * tolerance, most)
        limits = map(rounded, best + scale.sign * allowed, (allowed - spare) / 10, scale.sign.astype(int))
        yield scale.sign * (np.array(list(limits)) - best)


@dataclass(frozen=True, eq=False, repr=False)
class TableExplanation(RuleSetExplanation):
    """Its rules are the table's where the table has enough designs for them, and else those of the models."""

    table: TableFindings = field(kw_only=True)

    def region_blocks(self, whole: bool = False) -> list[Block]:
        if self.rules and not self.rules_basis:
            return super().region_blocks(whole)
        return [variable_table(self.space, {"Value": self.solution})]

    def rule_blocks(self, whole: bool = False) -> list[Block]:
        return [
            *(self._table_rules() if self.rules_basis or not self.rules else super().rule_blocks(whole)),
            *self._what_matters(whole),
        ]

    def _table_rules(self) -> list[Block]:
        if not self.rules:
            return ["These results are not enough to say how far the design can move and stay good."]
        table = self.table
        good = f"Good means feasible, with {joined(table.limits)}."
        chosen = (
            "These limits were eased from the best design until a rule had enough designs behind it."
            if table.widened
            else "These limits are the best design's values, eased by the tolerance."
        )
        means = "Each design counts by the mean of its runs." * self.noisy
        count = f"That holds for {table.good:,} of the {table.designs:,} designs."
        lead = "The rules were learnt with a third of the designs held out, and the first holds the best design:"
        return [" ".join(filter(None, [good, count, chosen, means, lead])), Items([str(rule) for rule in self.rules])]

    def _what_matters(self, whole: bool) -> list[Block]:
        known, titles = np.flatnonzero(np.isfinite(self.table.shares).all(axis=1)), variable_titles(self.space)
        if len(known) == 0 or len(titles) == 1:
            return []
        shares, names = self.table.shares[known], [self.objective_names[i] for i in known]
        order = np.argsort(-shares.max(axis=0), kind="stable")[: None if whole else MOST_SHOWN]
        foreseen = joined([f"{percent(self.table.foreseen[i], 0)} in {self.objective_names[i]}" for i in known])
        lead = (
            "What matters over the whole table, as each variable's share of the effects. The model behind this "
            f"predicts this share of the variance of held-out designs: {foreseen}."
        )
        return [lead, Table(["Variable", *names], [[titles[j], *(f"{s:.0%}" for s in shares[:, j])] for j in order])]


def with_findings(answer: Answer, findings: TableFindings, archive: Archive) -> Answer:
    """Rows in clusters say little of the designs between them, so then a rule of the models comes first."""
    explanation = TableExplanation(**vars(replace(answer.explanation, noisy=archive.noisy)), table=findings)
    if findings.rules and not (findings.rules[0].clustered and explanation.rules):
        first, goodness = findings.rules[0], Goodness(archive, answer.scale, answer.objectives, findings.tolerance)
        claim = Claim(first.cut_box, goodness, first.precision, "archive")
        region = describe_region(claim, answer.variables, None, explanation.region.reason)
        good = archive.designs[goodness(archive.rows) | (archive.rows == answer.design.row)]
        limits = Ranges.of_region(region, first.precision, good)
        explanation = replace(
            explanation, region=region, rules=findings.rules, limits=limits, rules_basis="the table", families=()
        )
    if np.isfinite(findings.shares).any():  # one account of what matters is enough
        explanation = replace(explanation, sensitivity=None)
    return replace(answer, explanation=explanation)
