"""The designs that are shown with a region: the solution with few digits, and the centre.

The first must be good when it is typed back in. It often sits on a constraint, where the centre has more room.
"""

from itertools import compress

import numpy as np

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.evaluation.evaluator import Evaluating, Evaluator
from desdeo_lemoo.explain.design import Centre, with_few_digits
from desdeo_lemoo.explain.regions.cut_box import CutBox
from desdeo_lemoo.explain.regions.margins import Margins
from desdeo_lemoo.explain.regions.rounding import LAST_DIGIT
from desdeo_lemoo.explain.solution import Solution

# All tuned.
RESOLUTION = 0.002
"""Of the region's width."""
FINER = 0.01
"""Of what would use up a margin, for a rounding that no evaluation has checked."""
OPTIONS = 60
SAME_RESULT = 0.05
"""In tolerances: how far the printed design's objectives may be from those that are printed beside it."""
MIDDLE_RESOLUTION = 0.02
"""Of the box's width."""
NEAR = 0.003  # tuned
"""A design sits on a constraint that is nearer than this in the unit cube."""


def needs_checking(margins: Margins) -> bool:
    """Whether rounding a design could take it over a constraint or a barrier."""
    around = margins.around
    return bool(around.archive.constraint_count or len(around.barriers.blocked) or around.jumps)


def shortened(
    solution: Solution, box: CutBox, margins: Margins | None, evaluator: Evaluator | None
) -> Evaluating[Floats]:
    """A rounded design of the box. Where rounding is a risk it is evaluated, or else made far finer."""
    archive, space, design = solution.archive, box.space, solution.variables
    if margins is None or solution.reliability is not None:  # the claim is for this very design
        return design.copy()
    point, width = archive.points[solution.row], box.cube.width * (space.cell == 0)
    resolution = np.maximum(RESOLUTION * width, np.minimum(width, LAST_DIGIT))
    inner = (space.lower < design)[space.free] & (design < space.upper)[space.free]
    # A small value keeps its own digits, however wide its range is.
    resolution = np.minimum(resolution, RESOLUTION * np.abs(point - space.encode(0 * design)) + 1e-12)
    steps = np.random.default_rng(0).uniform(-1, 1, (OPTIONS, len(point))) * np.linspace(0, 2, OPTIONS)[:, None]
    risky = needs_checking(margins) and archive.is_decisive
    steps = steps if risky or space.constraints else steps[:1]
    options = with_few_digits(space, point + steps * resolution * inner, resolution)
    options = options[box.contains(options)]
    if risky and len(options) and (options[0] != design).any():
        slopes = np.abs(margins.around.model.jacobian(point)) @ resolution
        safe = (margins(space.encode(options))[:, : margins.modelled] >= slopes / 20).all(axis=1)
        is_known = np.array([archive.find(option) is not None for option in options])
        chosen, options = options[[np.lexsort((~safe, ~is_known))[0]]], options[:0]
        if evaluator is not None:
            rows = yield from evaluator.evaluate_designs(chosen)
            same = (np.abs(solution.goodness.losses(rows)) <= SAME_RESULT * solution.tolerance).all(axis=1)
            options = archive.designs[rows[archive.feasible(rows) & same]]
    if len(options) == 0 and (finer := _harmless(solution, margins, resolution)).any():
        options = with_few_digits(space, point + steps * finer * inner, finer)
        options = options[box.contains(options)]
    return (options[0] if len(options) else design).copy()


def _harmless(solution: Solution, margins: Margins, resolution: Floats) -> Floats:
    """A rounding so fine that the models' slopes would have to be far off for it to use up a measured margin."""
    around, room = margins.around, np.maximum(solution.design.constraints, 0)
    changes = np.abs(around.model.jacobian(around.point))[len(solution.tolerance) :][: len(room)] @ resolution
    finer = resolution * FINER * np.min(room / (changes + 1e-300), initial=1.0)
    return np.minimum(finer, LAST_DIGIT / 10) if around.jumps or len(around.barriers.blocked) else finer


def middle(box: CutBox, solution: Solution) -> Floats:
    """As one row of designs, or none if the box does not hold it. Choices stay as they are."""
    designs = with_few_digits(box.space, _middle_point(box, solution)[None], MIDDLE_RESOLUTION * box.cube.width)
    return designs[box.contains(designs)]


def centre_of(box: CutBox, solution: Solution) -> Centre | None:
    """Of the good designs that have been run in the box, the nearest to its middle."""
    archive = solution.archive
    rows = archive.rows[box.contains(archive.designs)]
    if len(rows := rows[solution.goodness(rows)]) == 0:
        return None
    offsets = (archive.points[rows] - _middle_point(box, solution)) / (box.cube.width + 1e-300)
    return Centre.at(archive, solution.goal.scale, rows[np.linalg.norm(offsets, axis=1).argmin()])


def sits_on(solution: Solution, margins: Margins) -> tuple[str, ...]:
    """The constraints, by the local slopes. No small change breaks a count or a flat margin."""
    archive, space = solution.archive, margins.space
    slopes = margins.around.model.jacobian(margins.solution)[archive.objective_count :]
    is_near = solution.design.constraints < NEAR * np.linalg.norm(slopes, axis=1)
    is_near &= (archive.constraints[archive.feasible(archive.rows)] > 0).any(axis=0)
    logical = {c.text for c in (archive.runs.formulas or space).constraints if c.is_logical}
    return tuple(name for name in compress(archive.constraint_names, is_near) if name not in logical)


def _middle_point(box: CutBox, solution: Solution) -> Floats:
    return np.where(box.space.unordered, solution.archive.points[solution.row], (box.cube.lower + box.cube.upper) / 2)
