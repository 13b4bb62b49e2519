"""Where regions and rules lie on a plot's axes."""

from itertools import product

import numpy as np
from scipy.spatial import ConvexHull

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.core.space import Space
from desdeo_lemoo.core.variables import Variable
from desdeo_lemoo.explain.explanation import RuleSetExplanation
from desdeo_lemoo.explain.regions.cut_box import CutBox
from desdeo_lemoo.explain.regions.describe import free_shares

HALF_VALUE = 0.3
"""How far a discrete value is drawn to each side, so that a range of one value can be seen."""
OUTLINE_SAMPLES = 4000
PADDING = 0.6
"""Of what must be seen: the view opens this far around it, where good and poor meet. A double click shows all."""


def place(space: Space, column: int, value: float, shift: float = 0.0) -> float:
    """From 0 to 1 between the variable's bounds, on its own scale. `shift` moves a discrete value, in steps."""
    variable = space.variables[column]
    low, at, high = variable.to_axis(np.array([variable.lower, value, variable.upper]))
    return float(np.clip((at + shift * variable.discrete - low) / ((high - low) or 1), 0, 1))


def spans(box: CutBox) -> list[tuple[int, tuple[float, float]]]:
    """Each variable's range as places, and each open value of a choice as a range of its own."""
    found = []
    for j, ends in enumerate(zip(box.lower, box.upper, strict=True)):
        for low, high in [(value, value) for value in box.choices[j]] if j in box.choices else [ends]:
            found.append((j, (place(box.space, j, low, -HALF_VALUE), place(box.space, j, high, HALF_VALUE))))
    return found


def outline(box: CutBox, columns: list[int]) -> Floats:
    """A closed path around its designs, as two variables see them. NaN parts the paths of a choice's values."""
    if box.cuts and not box.space.discrete[columns].any():
        points = box.sample(OUTLINE_SAMPLES, np.random.default_rng(0))[:, columns]
        places = np.column_stack([box.space.variables[j].to_axis(points[:, i]) for i, j in enumerate(columns)])
        if len(points) > 3 and np.ptp(places, axis=0).all():
            corners = ConvexHull(places / np.ptp(places, axis=0), qhull_options="QJ").vertices
            return points[np.append(corners, corners[0])]
    sides = [
        [(v - HALF_VALUE, v + HALF_VALUE) for v in box.choices[j]]
        if j in box.choices
        else [(box.lower[j], box.upper[j])]
        for j in columns
    ]
    paths = [[(a, c), (b, c), (b, d), (a, d), (a, c), (np.nan, np.nan)] for (a, b), (c, d) in product(*sides)]
    return np.vstack(paths)[:-1]


def view(variable: Variable, values: Floats) -> tuple[float, float]:
    """An axis's range around these values; in decades for a log scale, as Plotly wants it."""
    ends = np.array([variable.lower, np.nanmin(values), np.nanmax(values), variable.upper])
    least, low, high, most = np.log10(ends) if variable.log else ends
    reach = max(PADDING * (high - low), 0.05 * (most - least), float(variable.discrete)) or 1
    return max(low - reach, least - reach / 15), min(high + reach, most + reach / 15)


def telling_variables(explanation: RuleSetExplanation) -> list[int]:
    """Every variable: first one that is coupled and one that sets a family apart, and the freest last."""
    coupled = [term.variable for rule in explanation.rules for cut in rule.couplings for term in cut.terms]
    apart = [name for family in explanation.families for name in family.differences[:1]]
    named = [explanation.space.names.index(name) for name in (*coupled[:1], *apart[:1], *coupled, *apart)]
    return list(dict.fromkeys([*named, *np.argsort(free_shares(explanation.region.cut_box), kind="stable").tolist()]))
