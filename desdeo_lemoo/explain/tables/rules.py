"""Rules for a table that cannot be added to. They are learnt on part of its designs, and counted on the rest."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from scipy.spatial.distance import cdist

from desdeo_lemoo.core.arrays import Floats, Mask, Rows
from desdeo_lemoo.core.space import Space
from desdeo_lemoo.explain.regions.binomial import ERROR_ALLOWANCE, LEAST_PRECISION, clopper_pearson
from desdeo_lemoo.explain.rules import Condition, Rule
from desdeo_lemoo.explain.wording.numbers import percent, rounded
from desdeo_lemoo.models.learners.subgroups import Subgroup, best_subgroup

# All tuned.
HELD_OUT_EVERY = 3
BINS = 40
MOST_LEARNT_FROM = 20_000
MOST_RULES = 3
LEAST_SUPPORT, LEAST_HELD_OUT = 8, 3
"""Of the designs that a rule is learnt from, and of the others."""
DRAWS = 300
MOST_UNEVEN = 1.3
"""Random designs of a rule may lie this much farther from its rows than from as many random ones."""


@dataclass(frozen=True)
class TableRule(Rule):
    """If the table holds every design that meets it, `precision` is their exact share.

    Otherwise it is the lower bound that the held-out designs give, for designs that are chosen as the table's were.
    """

    good: int = field(default=0, kw_only=True)
    """How many of its `support` are good."""
    held_out: int = field(default=0, kw_only=True)
    held_out_good: int = field(default=0, kw_only=True)
    complete: bool = field(default=False, kw_only=True)
    """Whether the table holds every design that meets it."""
    clustered: bool = field(default=False, kw_only=True)
    """Whether its rows leave much of it empty, as an optimiser's do."""

    def worded(self, conditions: tuple[Condition | str, ...]) -> str:
        text = (
            f"Where {' AND '.join(map(str, conditions))}: {self.good:,} of the table's {self.support:,} designs are "
            f"good ({percent(self.good / self.support, 0)}), and {self.held_out_good:,} of the {self.held_out:,} held "
            f"out ({percent(self.held_out_good / self.held_out, 0)})."
        )
        if self.complete:
            return f"{text} The table has every such design."
        if self.clustered:
            return f"{text} They lie in clusters, so this says little of new designs."
        return f"{text} For new designs like these, that shows at least {percent(self.precision, 0)}."


@dataclass(frozen=True, eq=False)
class TableRules:
    """`designs` are distinct, and `best` is one's index. All rules share one split into learnt and held-out ones."""

    space: Space
    designs: Floats
    best: int
    rng: np.random.Generator

    def learn(self, good: Mask) -> tuple[TableRule, ...]:
        """The first holds the best design, and each other covers further good ones. None looks at a held-out design."""
        rules: list[TableRule] = []
        rows = self.rng.permutation(np.flatnonzero(~self._held_out))[:MOST_LEARNT_FROM]
        sizes = np.array([len(lows) for lows, _ in self._bounds])
        ordered = np.array([variable.ordered for variable in self.space.variables])
        while len(rules) < MOST_RULES:
            anchor = None if rules else self._bins[self.best]
            rule = self._stated(best_subgroup(self._bins[rows], sizes, ordered, good[rows], anchor))
            inside = rule.contains(self.designs[rows])
            hits = int(good[rows[inside]].sum())
            if not rule.conditions or hits < LEAST_SUPPORT:
                break
            if clopper_pearson(hits, int(inside.sum()), 2 * ERROR_ALLOWANCE) < LEAST_PRECISION:
                break
            rules.append(rule)
            rows = rows[~inside]
        return tuple(rules)

    def checked(self, rules: tuple[TableRule, ...], good: Mask, level: float) -> tuple[TableRule, ...]:
        """With their counts, and without those that the held-out designs do not bear out.

        `level` is the chance that a lower bound may be wrong.
        """
        counted = [self._counted(rule, good, level) for rule in rules]
        return tuple(
            rule
            for rule in counted
            if rule.held_out >= LEAST_HELD_OUT
            and min(rule.held_out_good / rule.held_out, rule.good / rule.support) >= LEAST_PRECISION
            and rule.precision > good.mean()  # or else a rule drawn at random could do as well
        )

    @cached_property
    def _held_out(self) -> Mask:
        held = self.rng.permutation(len(self.designs)) % HELD_OUT_EVERY == 0
        held[self.best] = False  # it is good by definition
        return held

    @cached_property
    def _bounds(self) -> list[tuple[Floats, Floats]]:
        """For each variable, where its bins begin and end."""
        bounds = []
        for variable, column in zip(self.space.variables, self.designs.T, strict=True):
            lows = highs = np.unique(column)
            if variable.ordered and (len(lows) > BINS or not variable.discrete):
                cuts = np.unique(np.quantile(column, np.linspace(0, 1, BINS + 1), method="nearest"))
                if not variable.discrete and len(cuts) > 1:
                    ways = [-1, *[0] * (len(cuts) - 2), 1]
                    cuts = np.unique(list(map(rounded, cuts, np.gradient(cuts), ways)))
                lows, highs = (cuts[:-1], cuts[1:]) if len(cuts) > 1 else (cuts, cuts)
            bounds.append((lows, highs))
        return bounds

    @cached_property
    def _bins(self) -> Rows:
        columns = zip(self._bounds, self.designs.T, strict=True)
        return np.column_stack([np.searchsorted(lows, column, side="right") - 1 for (lows, _), column in columns])

    def _stated(self, subgroup: Subgroup) -> TableRule:
        conditions = []
        for j, allowed in sorted(subgroup.items()):
            lows, highs = (ends[allowed] for ends in self._bounds[j])
            if self.space.variables[j].ordered:
                conditions.append(Condition.between(self.space, j, lows[0], highs[-1]))
            else:
                conditions.append(Condition.among(self.space, j, lows))
        return TableRule(tuple(conditions), 0, 0, 0, space=self.space, evidence="archive")

    def _counted(self, rule: TableRule, good: Mask, level: float) -> TableRule:
        inside = rule.contains(self.designs)
        held, every = inside & self._held_out, rule.cut_box.designs
        support, hits, held_out, held_hits = (int(m.sum()) for m in (inside, inside & good, held, held & good))
        is_whole = every is not None and len(every) == support
        return replace(
            rule,
            precision=hits / support if is_whole else clopper_pearson(held_hits, held_out, level),
            recall=hits / int(good.sum()),
            support=support,
            good=hits,
            held_out=held_out,
            held_out_good=held_hits,
            complete=is_whole,
            clustered=not is_whole and self._is_clustered(rule, self.rng.permutation(self.designs[inside])[:DRAWS]),
        )

    def _is_clustered(self, rule: TableRule, rows: Floats) -> bool:
        """In the manner of Hopkins's statistic, with each of the rule's ranges as a unit."""
        drawn = self.space.encode(rule.cut_box.sample(2 * DRAWS, self.rng))
        if len(drawn) < 2 * DRAWS:
            return True
        unordered, widths = self.space.unordered, np.ptp(drawn, axis=0) + 1e-300

        def distance(points: Floats) -> float:
            ours, theirs = drawn[DRAWS:] / widths, points / widths
            squares = cdist(ours[:, ~unordered], theirs[:, ~unordered], "sqeuclidean")
            squares += (ours[:, None, unordered] != theirs[None, :, unordered]).sum(axis=2)
            return float(np.sqrt(squares.min(axis=1).mean()))

        return distance(self.space.encode(rows)) > MOST_UNEVEN * distance(drawn[: len(rows)])
