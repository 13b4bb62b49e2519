"""An answer that was chosen among given designs, with what their table shows."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from desdeo_lemoo.core.box import Box
from desdeo_lemoo.evaluation.archive import Archive
from desdeo_lemoo.explain.answer import Answer
from desdeo_lemoo.explain.design import variable_table, variable_titles
from desdeo_lemoo.explain.explanation import RuleSetExplanation
from desdeo_lemoo.explain.goodness import Goodness
from desdeo_lemoo.explain.ranges import Ranges
from desdeo_lemoo.explain.regions.claims import Claim
from desdeo_lemoo.explain.regions.describe import describe_region
from desdeo_lemoo.explain.regions.text import MOST_SHOWN
from desdeo_lemoo.explain.tables.findings import TableFindings
from desdeo_lemoo.explain.wording.document import Block, Items, Table, joined
from desdeo_lemoo.explain.wording.numbers import percent


@dataclass(frozen=True, eq=False, repr=False)
class TableExplanation(RuleSetExplanation):
    """Its rules are the table's where the table has enough designs for them, and else those of the models."""

    table: TableFindings = field(kw_only=True)

    def to_dict(self) -> dict[str, Any]:
        return TypeAdapter(TableExplanation).dump_python(self, mode="json")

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


@dataclass(frozen=True, eq=False, repr=False)
class TableAnswer(Answer):
    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"explanation": self.explanation.to_dict()}


def with_findings(answer: Answer, findings: TableFindings, archive: Archive) -> TableAnswer:
    """Rows in clusters say little of the designs between them, so then a rule of the models comes first."""
    explanation = TableExplanation(**vars(replace(answer.explanation, noisy=archive.noisy)), table=findings)
    if findings.rules and not (findings.rules[0].clustered and explanation.rules):
        first, goodness = findings.rules[0], Goodness(archive, answer.scale, answer.objectives, findings.tolerance)
        claim = Claim(first.cut_box, goodness, first.precision, "archive")
        region = describe_region(claim, answer.variables, None, (), explanation.region.reason)
        limits = Ranges.of_box(
            Box(region.lower, region.upper),
            first.precision,
            archive.designs[goodness(archive.rows) | (archive.rows == answer.design.row)],
        )
        explanation = replace(
            explanation, region=region, rules=findings.rules, limits=limits, rules_basis="the table", families=()
        )
    if np.isfinite(findings.shares).any():  # one account of what matters is enough
        explanation = replace(explanation, sensitivity=None)
    return TableAnswer(**vars(replace(answer, explanation=explanation)))
