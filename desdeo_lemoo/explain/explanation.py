"""The explanation that comes with every answer."""

import json
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd
from pydantic import TypeAdapter

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.core.space import Space
from desdeo_lemoo.explain.regions.region import Region
from desdeo_lemoo.explain.rules import FROM_POPULATION, MOST_RULES, Ranges, Rule
from desdeo_lemoo.explain.wording.document import Block, Items, Printable, Table
from desdeo_lemoo.explain.wording.numbers import interval, number, percent


@dataclass(frozen=True, eq=False, repr=False)
class RuleSetExplanation(Printable):
    """How far each variable can move while the design stays good, in the user's names and units."""

    space: Space
    objective_names: tuple[str, ...]
    solution: Floats
    region: Region
    rules: tuple[Rule, ...]
    rules_basis: str
    """Which designs the rules were learnt from."""
    limits: Ranges
    published: bool = False
    """Whether the rules are the XLEMOO paper's, which are printed with Table 2."""

    @property
    def ranges(self) -> pd.DataFrame:
        """Table 2 of the XLEMOO paper. An accuracy of -1 marks a limit taken from the population."""
        return pd.DataFrame(asdict(self.limits), index=pd.Index(self.space.names, name="variable"))

    def to_dataframe(self) -> pd.DataFrame:
        """A row per variable: its value, the region and the ranges."""
        region = self.region
        own = {"value": self.solution, "region_lower": region.lower, "region_upper": region.upper}
        stops = {"status": region.status, "lower_stop": region.lower_stop, "upper_stop": region.upper_stop}
        return pd.DataFrame(own | stops, index=self.ranges.index).join(self.ranges)

    def to_dict(self) -> dict[str, Any]:
        return _ADAPTER.dump_python(self, mode="json")

    def to_json(self) -> str:
        return json.dumps(self.to_dict())

    def __repr__(self) -> str:
        return str(self)

    def blocks(self) -> list[Block]:
        return [*self.region_blocks(), *self.rule_blocks()]

    def region_blocks(self) -> list[Block]:
        region = self.region
        losses = [
            f"{number(t, t / 100)} in {name}" for t, name in zip(region.tolerance, self.objective_names, strict=True)
        ]
        good = f"Good means feasible, and losing no more than {_either(losses)}."
        if region.certified:
            claim = (
                "Certified: at least 95% of the designs in these ranges are good, at 95% confidence. "
                f"Of {region.samples} drawn at random and evaluated, {percent(region.share_good or 0)} were "
                f"(lower bound {percent(region.lower_bound or 0)})."
            )
        else:
            claim = f"These ranges are not certified: {region.reason}. Do not rely on them."
        rows = []
        for j, name in enumerate(self.space.names):
            low, value, high = interval(region.lower[j], self.solution[j], region.upper[j])
            rows.append([name, value, low, high, region.status[j], region.lower_stop[j], region.upper_stop[j]])
        header = ["Variable", "Value", "From", "To", "Status", "Stopped below by", "Stopped above by"]
        return [f"{claim} {good}", Table(header, rows)]

    def rule_blocks(self) -> list[Block]:
        blocks: list[Block] = [f"The learner found no rules in {self.rules_basis}."]
        if self.rules:
            more = f" The first {MOST_RULES} of {len(self.rules)}:" if len(self.rules) > MOST_RULES else ""
            lead = f"Rules that describe {self.rules_basis}. They are not tested on other designs.{more}"
            blocks = [lead, Items([str(rule) for rule in self.rules[:MOST_RULES]])]
        return [*blocks, self._published_table()] if self.published else blocks

    def _published_table(self) -> Table:
        rows = []
        for name, row in self.ranges.iterrows():
            resolution = max(row.upper - row.lower, 1e-4 * np.abs(row.upper)) / 100
            cells = [number(value, resolution) for value in row]
            for i in (1, 3):
                cells[i] = "-" if row.iloc[i] == FROM_POPULATION else f"{row.iloc[i]:.3f}"
            rows.append([str(name), *cells])
        return Table(["Variable", "Lower", "Accuracy", "Upper", "Accuracy", "Population from", "to"], rows)


_ADAPTER = TypeAdapter(RuleSetExplanation)


def _either(parts: list[str]) -> str:
    return " or ".join([", ".join(parts[:-1]), parts[-1]] if len(parts) > 1 else parts)
