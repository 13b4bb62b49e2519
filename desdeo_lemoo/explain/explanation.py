"""The explanation that comes with every answer."""

import json
from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from pydantic import TypeAdapter

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.core.space import Space
from desdeo_lemoo.explain.advice.trade_offs import TradeOff
from desdeo_lemoo.explain.builds.reliability import Reliability
from desdeo_lemoo.explain.descriptions import MOST_RULES
from desdeo_lemoo.explain.design import Centre
from desdeo_lemoo.explain.families import Family
from desdeo_lemoo.explain.obstacles import Obstacles
from desdeo_lemoo.explain.regions.region import Region
from desdeo_lemoo.explain.regions.text import (
    MOST_SHOWN,
    SINGLE_VALUES,
    WITHOUT_SCATTER,
    claim,
    meaning_of_good,
    region_blocks,
)
from desdeo_lemoo.explain.rules import FROM_POPULATION, Ranges, Rule
from desdeo_lemoo.explain.sensitivity import Sensitivity
from desdeo_lemoo.explain.wording.document import Block, Items, Printable, Table, joined
from desdeo_lemoo.explain.wording.numbers import number

MOST_HINTS_SHOWN = MOST_EDGES_NAMED = 3
_adapter: Callable[[type], TypeAdapter[Any]] = cache(TypeAdapter)


@dataclass(frozen=True, eq=False, repr=False)
class RuleSetExplanation(Printable):
    """How far each variable can move while the design stays good, what else works, and what to try next.

    Everything is in the user's names and units. Printing it gives one screen; `details()` gives the rest.
    """

    space: Space
    objective_names: tuple[str, ...]
    solution: Floats
    printed: Floats
    """The solution as it is printed: with few digits, as long as that design is good too."""
    region: Region
    rules: tuple[Rule, ...]
    """The region's rule, then a coupled rule and those of other families, where they were found."""
    limits: Ranges
    rules_basis: str = ""
    """If the rules only describe evaluated designs, which those were."""
    published: bool = False
    """Whether the rules are the XLEMOO paper's, which are printed with Table 2."""
    families: tuple[Family, ...] = ()
    hints: tuple[TradeOff, ...] = ()
    """One for each objective that an evaluated design improves."""
    sensitivity: Sensitivity | None = None
    obstacles: Obstacles | None = None
    noisy: bool = False
    allowance: float | None = None
    """What its tests have left of the answer's 5% chance of a false claim."""
    reliability: Reliability | None = None
    """The share of built units that work. None if nothing scatters."""
    centre: Centre | None = None
    sits_on: tuple[str, ...] = ()
    """The constraints that a very small change of the design would break."""

    @property
    def ranges(self) -> pd.DataFrame:
        """Table 2 of the XLEMOO paper, for the first rule. An accuracy of -1 marks a limit that no rule states."""
        return pd.DataFrame(asdict(self.limits), index=pd.Index(self.space.names, name="variable"))

    def to_dataframe(self) -> pd.DataFrame:
        """A row per variable: its value, the region and the ranges."""
        region = self.region
        own = {"value": self.solution, "region_lower": region.lower, "region_upper": region.upper}
        stops = {"status": region.status, "lower_stop": region.lower_stop, "upper_stop": region.upper_stop}
        table = pd.DataFrame(own | stops, index=self.ranges.index).join(self.ranges)
        if region.choices or self.space.conditions:
            table["value"] = pd.Series(self.space.values(self.solution), dtype=object)
            table["choices"] = [region.choices.get(name) for name in self.space.names]
        return table

    def to_dict(self) -> dict[str, Any]:
        return _adapter(type(self)).dump_python(self, mode="json")

    def to_json(self) -> str:
        return json.dumps(self.to_dict())

    def details(self) -> Printable:
        """Everything that was found, with every variable, to print or to show in a notebook."""
        parts = [self.reliability, self.obstacles, self.sensitivity, *self.hints]
        blocks = [*self.region_blocks(whole=True), *self.rule_blocks(whole=True)]
        blocks += [block for family in self.families for block in family.design_blocks()]
        return _Blocks(blocks + [block for part in parts if part is not None for block in part.blocks()])

    def blocks(self) -> list[Block]:
        return [*([] if self.reliability is None else [self.reliability.summary()]), *self.finding_blocks()]

    def finding_blocks(self) -> list[Block]:
        reasons = " ".join(part.summary() for part in (self.obstacles, self.sensitivity) if part is not None).strip()
        hints = [f"{hint.summary()}." for hint in self.hints[:MOST_HINTS_SHOWN]]
        source = "evaluated designs" + " whose units are not tested" * bool(self.space.scatters)
        advice: list[Block] = [f"What to try next, from {source} (trade_off gives each one):", Items(hints)]
        return [*self.region_blocks(), *self.rule_blocks(), *([reasons] if reasons else []), *(advice if hints else [])]

    def region_claim(self, tester: str | None = None) -> str:
        rule = next((rule for rule in self.rules[:1] if rule.evidence != "archive"), None)
        text = f"{meaning_of_good(self.region, self.objective_names, self.noisy)} {claim(self.region, rule, tester)}"
        return text if self.reliability is None else f"{text.removesuffix(f' {SINGLE_VALUES}')} {WITHOUT_SCATTER}"

    def edge_warning(self, centre_at: str = " (answer.centre)") -> str:
        """For a design that sits on a constraint. `centre_at` is where the reader finds the centre."""
        if not self.sits_on or self.reliability is not None:
            return ""
        more = len(self.sits_on) - MOST_EDGES_NAMED
        names = joined([*self.sits_on[:MOST_EDGES_NAMED], *[f"{more} more"] * (more > 0)])
        warning = f"It sits on {names}, so a little scatter can make many units fail"
        if self.centre is None or (self.centre.variables == self.solution).all():
            return f"{warning}."
        return f"{warning}; design {self.centre.design.number}{centre_at} lies in the middle of the ranges."

    def region_blocks(self, whole: bool = False) -> list[Block]:
        """Unless `whole`, a long table shows only the variables that matter most."""
        lead = self.region_claim(None if whole else "certify()")
        important = () if self.sensitivity is None else self.sensitivity.important
        return region_blocks(self.region, self.printed, lead, None if whole else important)

    def rule_blocks(self, whole: bool = False) -> list[Block]:
        """The rules beyond the region's own, which its table has shown."""
        if self.rules_basis:
            return self._description_blocks(whole)

        def worded(rule: Rule) -> str:
            if whole or len(rule.conditions) <= MOST_SHOWN:
                return str(rule)
            return rule.worded((f"{len(rule.conditions)} variables are in the ranges that details() gives",))

        lines = [f"Wider ranges, with some variables coupled: {worded(rule)}" for rule in self.rules if rule.couplings]
        for family in self.families:
            lines.append(f"{family.summary()}: {worded(family.rule) if family.rule else 'one of its designs is good.'}")
        return ["What else works:", Items(lines)] if lines else []

    def _description_blocks(self, whole: bool) -> list[Block]:
        blocks: list[Block] = [f"The learner found no rules in {self.rules_basis}."]
        if shown := self.rules if whole else self.rules[:MOST_RULES]:
            more = f" The first {len(shown)} of {len(self.rules)}:" if len(shown) < len(self.rules) else ""
            lead = f"A description of {self.rules_basis}. It says nothing of designs that were not evaluated.{more}"
            blocks = [lead, Items([str(rule) for rule in shown])]
        return [*blocks, self._published_table()] if self.published else blocks

    def _published_table(self) -> Table:
        rows = []
        for (name, row), variable in zip(self.ranges.iterrows(), self.space.variables, strict=True):
            resolution = max(row.upper - row.lower, 1e-4 * np.abs(row.upper)) / 100
            cells = [number(value, resolution) for value in row]
            for i in (1, 3):
                cells[i] = "-" if row.iloc[i] == FROM_POPULATION else f"{row.iloc[i]:.3f}"
            for i in () if variable.ordered else (0, 2, 4, 5):
                cells[i] = str(variable.label(row.iloc[i]))
            rows.append([str(name), *cells])
        return Table(["Variable", "Lower", "Accuracy", "Upper", "Accuracy", "Population from", "to"], rows)


class _Blocks(Printable):
    def __init__(self, blocks: list[Block]) -> None:
        self._blocks = blocks

    def blocks(self) -> list[Block]:
        return self._blocks
