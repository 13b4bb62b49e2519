"""Other families: designs far from the solution that are good too."""

from dataclasses import dataclass, field

import numpy as np
from scipy.spatial.distance import cdist

from desdeo_lemoo.core.arrays import Floats, Mask, Rows
from desdeo_lemoo.core.box import Box
from desdeo_lemoo.evaluation.evaluator import Evaluating, Evaluator
from desdeo_lemoo.explain.design import (
    Design,
    has_few_digits,
    printed_value,
    variable_table,
    with_few_digits,
    with_unit,
)
from desdeo_lemoo.explain.goodness import Goodness
from desdeo_lemoo.explain.regions.binomial import BinomialTest
from desdeo_lemoo.explain.regions.box_finder import BoxFinder
from desdeo_lemoo.explain.regions.certify import try_out
from desdeo_lemoo.explain.regions.claims import Claim, Examiner
from desdeo_lemoo.explain.regions.cut_box import CutBox
from desdeo_lemoo.explain.regions.region import SharedSpace
from desdeo_lemoo.explain.rules import Rule
from desdeo_lemoo.explain.wording.document import Block, Printable, joined
from desdeo_lemoo.explain.wording.numbers import rough
from desdeo_lemoo.models.learners.rules import RuleLearner, learn_rules
from desdeo_lemoo.models.local_model import neighbours
from desdeo_lemoo.search.surrogate import Surrogate

MOST_FAMILIES = 3
FAR = 0.2
"""A family's design is this share of a variable's range away from the others' ranges, or has another choice."""
# The rest are tuned.
SPACING, MOST_DESIGNS, PROMISING_SHARE = 0.05, 300, 0.2
"""The learner sees designs that far apart, and looks for the areas of the best of them."""
MOST_STARTS, MOST_STEPS, RADIUS = 4, 8, 0.3
ROOM_ENOUGH = 0.1
"""A descent ends when its model promises less than this many tolerances."""
RESOLUTION = 1e-3
RIDGE, MOST_CANDIDATES = 1.2, 6
"""A loss of more tolerances than this, on the way between two designs, parts their families."""
LEVEL, CHANCE, SIZE = 0.3, 0.95, 0.9
"""A family's test: its share of the allowance, the chance of passing that its box is shaped for, and a margin."""
DIFFERENCES_SHOWN = 3


@dataclass(frozen=True, eq=False)
class Family(Printable):
    """`design` was evaluated, and is good. `rule` says how far it can move, if enough is known for that."""

    design: Design
    rule: Rule | None
    differences: tuple[str, ...]
    """The variables that set it apart from the solution, most different first."""
    space: SharedSpace = field(repr=False)

    def summary(self) -> str:
        parts = []
        for name in self.differences[:DIFFERENCES_SHOWN]:
            column = self.space.names.index(name)
            variable, value = self.space.variables[column], self.design.variables[column]
            text = printed_value(variable, value) if variable.discrete else f"near {rough(value)}"
            parts.append(f"{name} {with_unit(text, variable)}")
        return f"Another family has {joined(parts)}"

    def design_blocks(self) -> list[Block]:
        table = variable_table(self.space, {"Value": self.design.variables})
        return [f"{self.summary()}. This design of it was evaluated, and is good:", table]

    def blocks(self) -> list[Block]:
        return [*self.design_blocks(), *([] if self.rule is None else [str(self.rule)])]


def gaps(box: CutBox, points: Floats) -> Floats:
    """How far each point lies outside the box, on each axis of the cube. Another choice is 1 away."""
    space, half = box.space, box.space.cell / 2
    outside = np.maximum(np.maximum(box.cube.lower + half - points, points - box.cube.upper + half), 0)
    for axis in np.flatnonzero(space.unordered):
        outside[:, axis] = ~np.isin(points[:, axis] // space.cell[axis], box.choices[space.free[axis]])
    return outside * ~space.conditions.unused(space.decode(points))[:, space.free] if space.conditions else outside


def far_from(boxes: list[CutBox], points: Floats) -> Mask:
    return np.all([gaps(box, points).max(axis=1, initial=0) >= FAR for box in boxes], axis=0)


def representative(goodness: Goodness, known: list[tuple[int, CutBox]]) -> int | None:
    """The good design with the most room to spare that belongs to none of the known families.

    Each of those is one of its designs and a box. A design belongs to it if it is near, or on the same valley floor.
    """
    archive = goodness.archive
    rows = archive.rows[goodness(archive.rows)]
    rows = rows[far_from([box for _, box in known], archive.points[rows])]
    room = goodness.goal.scores(rows)[1] - ROOM_ENOUGH * has_few_digits(archive.designs[rows])
    rows = rows[np.argsort(room, kind="stable")]
    for _ in range(MOST_CANDIDATES):
        if len(rows) == 0:
            break
        if not any(_are_connected(goodness, int(rows[0]), *family) for family in known):
            return int(rows[0])
        rows = rows[far_from([CutBox.spanning(archive.space, archive.designs[rows[:1]])], archive.points[rows])]
    return None


def _are_connected(goodness: Goodness, row: int, other: int, box: CutBox) -> bool:
    """The hill-valley test, on a model: whether the designs between the two are good too, or nearly."""
    archive, landscape = goodness.archive, goodness.landscape
    first, last = archive.points[[row, other]]
    if gaps(box, first[None])[0, archive.space.unordered].any():
        return False
    first = np.where(archive.space.unordered, last, first)
    between = first + np.linspace(0, 1, 5)[1:-1, None] * (last - first)
    trusted = landscape.trusted(archive.rows, keep=row)
    if not trusted[cdist(between, archive.points).argmin(axis=1)].all():
        return False
    model = landscape.fit(archive.rows[trusted], between[1], np.abs(last - first).max() / 8)
    violation, loss = Surrogate(goodness.goal, model).scores(between)
    return bool((violation <= model.error[len(goodness.objectives) :].sum()).all() and (loss <= RIDGE).all())


def family_of(row: int, claim: Claim | None, region: CutBox, goodness: Goodness) -> Family:
    space, apart = region.space, gaps(region, goodness.archive.points[[row]])[0]
    axes = np.argsort(-apart, kind="stable")[: max((apart >= FAR / 2).sum(), 1)]
    names = tuple(space.names[j] for j in space.free[axes])
    return Family(Design.at(goodness.archive, row), None if claim is None else Rule.stating(claim), names, space)


def tested_family(finder: BoxFinder, examiner: Examiner, trials: int, samples: int) -> Evaluating[Claim | None]:
    yield from try_out(finder, examiner, trials)
    test = BinomialTest.planned(samples, LEVEL * examiner.allowance.left, ends_early=False)
    if test is None or examiner.should_stop():
        return None
    box = finder.shape(test.poor_share_that_passes(CHANCE), growth=0.5, size=SIZE, careful=True)
    return (yield from examiner.examine(box, finder.goodness, test))


def look_for_families(
    goodness: Goodness, region: CutBox, learner: RuleLearner, evaluator: Evaluator, rng: np.random.Generator
) -> Evaluating[None]:
    """The learner finds the areas of promising designs far from the region, and a descent looks for good ones there."""
    archive, space, known = goodness.archive, region.space, [region]
    for start in _starts(goodness, region, learner, rng):
        if len(known) <= MOST_STARTS and evaluator.remaining > 0 and far_from(known, archive.points[[start]])[0]:
            end = yield from _descend(goodness, start, _away_from(region, archive.points[start]), evaluator, rng)
            known.append(CutBox.spanning(space, archive.designs[[end]]))
            if goodness(np.array([end]))[0]:  # so that it reads well
                yield from evaluator.evaluate_designs(with_few_digits(space, archive.points[[end]], RESOLUTION))


def _starts(goodness: Goodness, region: CutBox, learner: RuleLearner, rng: np.random.Generator) -> Rows:
    archive, goal = goodness.archive, goodness.goal
    rows = archive.rows[archive.succeeded(archive.rows) & far_from([region], archive.points)]
    if len(rows) == 0:
        return rows
    best = goal.order(rows)[0]
    rows = goal.order(rows[neighbours(archive.points[rows], archive.points[best], SPACING, MOST_DESIGNS)])
    points, promising = archive.points[rows], np.arange(len(rows)) < PROMISING_SHARE * len(rows)
    leaders = [rows[rule.box.contains(points).argmax()] for rule in learn_rules(learner, points, promising, rng)]
    # A learner takes the indices of a choice for numbers, so each value's best design is tried too.
    for j in region.choices:
        leaders += list(rows[np.unique(archive.designs[rows, j], return_index=True)[1]])
    return goal.order(np.unique([best, *leaders]))


def _away_from(region: CutBox, point: Floats) -> Box:
    """The part of the cube in which the variable that sets this point apart keeps its distance."""
    space, axis = region.space, int(gaps(region, point[None])[0].argmax())
    box = Box(np.where(space.unordered, point, 0), np.where(space.unordered, point, 1))
    if space.unordered[axis]:
        return box
    if point[axis] > region.cube.upper[axis]:
        return box.cut(axis, lower=min(region.cube.upper[axis] + FAR + RESOLUTION, point[axis]))
    return box.cut(axis, upper=max(region.cube.lower[axis] - FAR - RESOLUTION, point[axis]))


def _descend(
    goodness: Goodness, row: int, room: Box, evaluator: Evaluator, rng: np.random.Generator
) -> Evaluating[int]:
    """Toward the least loss in any objective, for as long as the local model sees a way to a good design."""
    archive, goal, landscape, radius = goodness.archive, goodness.goal, goodness.landscape, RADIUS
    count = len(goodness.objectives)
    for left in range(MOST_STEPS, 0, -1):
        point = archive.points[row]
        model = landscape.fit(archive.rows[landscape.trusted(archive.rows, keep=row)], point, radius / 16)
        surrogate, box = Surrogate(goal, model), Box.around(point, np.maximum(radius, archive.space.cell))
        target = surrogate.minimise(point, box.intersection(room), rng, model.error[count:])
        before, after = surrogate.scores(np.array([point, target]))[1]
        hopeless = after - (left - 1) * (before - after) > 1
        if evaluator.remaining <= 0 or (archive.feasible(row) and (before - after < ROOM_ENOUGH or hopeless)):
            break
        rows = yield from evaluator.evaluate_designs(with_few_digits(archive.space, target[None], RESOLUTION))
        best = int(goal.order(np.append(row, rows))[0])
        row, radius = best, radius if best != row else radius / 2
    return row
