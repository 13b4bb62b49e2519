"""What matters: each variable's effect on each objective, by models whose error is measured on held-out designs."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from desdeo_lemoo.core.arrays import Floats, Mask, Rows
from desdeo_lemoo.core.box import Box
from desdeo_lemoo.explain.goodness import Goodness
from desdeo_lemoo.explain.wording.document import Block, Printable, Table, joined
from desdeo_lemoo.models.landscape import Landscape
from desdeo_lemoo.models.local_model import neighbours

NEAR = 0.05
"""Near the solution means within this share of each variable's range."""
# The rest are tuned.
MOST_ERROR = 0.3
"""Of an objective's own standard deviation. Nothing is said where the models are worse."""
MOST_DISAGREEMENT = 0.12
"""Between the shares that models of different designs give."""
FOLDS = 3
MOST_DESIGNS, MOST_VARIABLES = 150, 60
NEAR_SPACING, OVERALL_SPACING = 0.01, 0.2
LEAST_COVER = 0.15
"""The least standard deviation of every variable among the designs, for anything to be said of the whole space."""
PREDICTIONS = 3000
IMPORTANT = 0.15
NEGLIGIBLE = 0.05
"""A variable hardly matters if it has under this much of an even share."""
MOST_OF_IT, MOST_NAMED = 0.6, 3


@dataclass(frozen=True, eq=False)
class Effects:
    shares: Floats
    """A row per objective, with each variable's share of the total effects (Sobol). NaN where that is unknown."""
    error: Floats
    """The models' error on held-out designs, as a share of each objective's standard deviation."""


@dataclass(frozen=True, eq=False)
class Sensitivity(Printable):
    """How much each variable matters to each objective, `near` the solution and `overall`."""

    variable_names: tuple[str, ...]
    objective_names: tuple[str, ...]
    near: Effects
    overall: Effects

    @property
    def important(self) -> tuple[str, ...]:
        """The variables with a large effect on some objective near the solution."""
        large = (self.near.shares >= IMPORTANT).any(axis=0)
        return tuple(name for name, is_large in zip(self.variable_names, large, strict=True) if is_large)

    @property
    def negligible(self) -> tuple[str, ...]:
        """The variables that hardly matter to any objective, near the solution or elsewhere."""
        small = np.vstack([self.near.shares, self.overall.shares]) < NEGLIGIBLE / len(self.variable_names)
        return tuple(name for name, is_small in zip(self.variable_names, small.all(axis=0), strict=True) if is_small)

    @property
    def is_known(self) -> bool:
        """Whether the models are good enough to say anything."""
        return bool(np.isfinite([self.near.shares, self.overall.shares]).any())

    def to_dataframe(self) -> pd.DataFrame:
        """A row per variable, and a column for each of "near" and "overall" and each objective."""
        columns = pd.MultiIndex.from_product([["near", "overall"], self.objective_names])
        shares = np.vstack([self.near.shares, self.overall.shares]).T
        return pd.DataFrame(shares, pd.Index(self.variable_names, name="variable"), columns)

    def summary(self) -> str:
        """Empty if the models are too poor to say anything."""
        is_near = bool(np.isfinite(self.near.shares).any())
        effects, parts = self.near if is_near else self.overall, []
        for name, shares in zip(self.objective_names, np.nan_to_num(effects.shares), strict=True):
            order = np.argsort(-shares)
            count = int((np.cumsum(shares[order]) < MOST_OF_IT).sum()) + 1
            if shares.any() and count <= MOST_NAMED:
                parts.append(f"{joined([self.variable_names[j] for j in order[:count]])} for {name}")
        where = "here" if is_near else "overall"
        text = f"What matters most {where}, by the models: {'; '.join(parts)}." if parts else ""
        if idle := self.negligible:
            subject = joined(idle) if len(idle) <= 2 * MOST_NAMED else f"{len(idle)} variables"
            text += f" By the models, no objective depends much on {subject}."
        return text.strip()

    def blocks(self) -> list[Block]:
        table = self.to_dataframe()
        errors = pd.Series(np.append(self.near.error, self.overall.error), table.columns)
        table = table.dropna(axis=1, how="all").dropna(how="all")
        if not self.is_known:
            return ["The models are too poor to say which variables matter."]
        table = table.iloc[np.argsort(-table.max(axis=1).to_numpy(), kind="stable")]
        rows = [[str(name), *("-" if np.isnan(s) else f"{s:.0%}" for s in shares)] for name, shares in table.iterrows()]
        rows.append(["Models' error", *(f"{errors[column]:.0%}" for column in table)])
        lead = (
            f"Each variable's share of the effect on each objective, by the models: within {NEAR:.0%} of each range "
            "around the solution, and over the whole ranges. Where the models are poor, the column is left out."
        )
        return [lead, Table(["Variable", *(f"{name}, {where}" for where, name in table)], rows)]


def sensitivity(goodness: Goodness, solution: int, rng: np.random.Generator) -> Sensitivity | None:
    archive, landscape, space = goodness.archive, goodness.landscape, goodness.archive.space
    if not 0 < space.dimension <= MOST_VARIABLES:
        return None
    point, middle = archive.points[solution], np.full(space.dimension, 0.5)
    landscape.find_penalties(archive.rows[neighbours(archive.points, middle, NEAR, MOST_DESIGNS)])
    rows = archive.rows[landscape.trusted(archive.rows, keep=solution)]
    alike = rows[(archive.points[rows] == point)[:, space.unordered].all(axis=1)]
    near = alike[neighbours(archive.points[alike], point, NEAR_SPACING, min(10 * space.dimension + 10, MOST_DESIGNS))]
    spread = rows[neighbours(archive.points[rows], middle, OVERALL_SPACING, len(rows))]
    spread = rng.permutation(spread)[:MOST_DESIGNS]
    if (archive.points[spread].std(axis=0) < LEAST_COVER).any():
        spread = spread[:0]
    beside = Box.around(point, np.maximum(NEAR, 1.5 * space.cell) * ~space.unordered)
    return Sensitivity(
        space.names,
        goodness.scale.names,
        _effects(goodness, near, beside, rng),
        _effects(goodness, spread, Box.unit(space.dimension), rng),
    )


def _effects(goodness: Goodness, rows: Rows, box: Box, rng: np.random.Generator) -> Effects:
    """Each fold's model is fitted to the other folds. They must predict it well, and agree with each other."""
    archive, landscape, space = goodness.archive, Landscape(goodness.goal), goodness.archive.space
    count = len(goodness.objectives)
    shares, error = np.full((count, len(space.names)), np.nan), np.full(count, np.nan)
    if len(rows) < 2 * space.dimension + 6:
        return Effects(shares, error)
    moving, size = box.width > 0, max(PREDICTIONS // (space.dimension + 1), 64)
    first, second = (box.latin_hypercube(size, rng) for _ in range(2))
    if space.cell.any():
        first, second = (space.encode(space.decode(points)) for points in (first, second))
    values, fold = landscape.values(rows)[:, :count], np.arange(len(rows)) % FOLDS
    residuals, found = np.empty_like(values), []
    for held_out in range(FOLDS):
        model = landscape.fit_exactly(rows[fold != held_out], (box.lower + box.upper) / 2)
        is_out = fold == held_out
        residuals[is_out] = model(archive.points[rows[is_out]])[:, :count] - values[is_out]
        found.append(_total_effects(model, first, second, moving)[:count])
    totals = np.array(found)
    each = totals / (totals.sum(axis=2, keepdims=True) + 1e-300)
    deviation = np.minimum(values.std(axis=0), np.sqrt(totals.sum(axis=2).mean(axis=0)))
    inside = Box(box.lower - box.width, box.upper + box.width).contains(archive.points[rows])
    error = np.sqrt((residuals[inside if inside.sum() >= 2 * FOLDS else slice(None)] ** 2).mean(axis=0))
    error = np.divide(error, deviation, out=np.full(count, np.nan), where=deviation > 0)
    known = (error <= MOST_ERROR) & (np.ptp(each, axis=0).max(axis=1) <= MOST_DISAGREEMENT)
    shares[np.ix_(known, space.free[moving])] = each.mean(axis=0)[known][:, moving]
    return Effects(shares, error)


def _total_effects(model: Callable[[Floats], Floats], first: Floats, second: Floats, moving: Mask) -> Floats:
    """Jansen's estimator: half the mean square change when one variable alone is drawn again. A row per output."""
    base = model(first)
    totals = np.zeros((base.shape[1], len(moving)))
    for axis in np.flatnonzero(moving):
        redrawn = first.copy()
        redrawn[:, axis] = second[:, axis]
        totals[:, axis] = ((model(redrawn) - base) ** 2).mean(axis=0) / 2
    return totals
