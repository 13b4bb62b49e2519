"""The best design often sits on a constraint. The middle of its ranges is nearly as good, and has more room."""

import numpy as np

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.explain.design import Centre, with_few_digits
from desdeo_lemoo.explain.regions.cut_box import CutBox
from desdeo_lemoo.explain.regions.margins import Margins
from desdeo_lemoo.explain.solution import Solution

RESOLUTION = 0.02
"""Of the box's width."""
NEAR = 0.003  # tuned
"""A design sits on a constraint that is nearer than this in the unit cube."""


def middle(box: CutBox, solution: Solution) -> Floats:
    """As one row of designs, or none if the box does not hold it. Choices stay as they are."""
    designs = with_few_digits(box.space, _middle_point(box, solution)[None], RESOLUTION * box.cube.width)
    return designs[box.contains(designs)]


def centre_of(box: CutBox, solution: Solution) -> Centre | None:
    """Of the good designs that have been run in the box, the nearest to its middle."""
    archive = solution.archive
    rows = archive.rows[box.contains(archive.designs)]
    if len(rows := rows[solution.goodness(rows)]) == 0:
        return None
    offsets = (archive.points[rows] - _middle_point(box, solution)) / (box.cube.width + 1e-300)
    return Centre.at(archive, solution.goal.scale, rows[np.linalg.norm(offsets, axis=1).argmin()])


def sits_on(solution: Solution, margins: Margins, names: tuple[str, ...]) -> tuple[str, ...]:
    """Of the constraints with these `names`, by the local slopes. No small change breaks a count or a flat margin."""
    archive, space = solution.archive, margins.space
    slopes = margins.around.model.jacobian(margins.solution)[archive.objective_count :]
    is_near = solution.design.constraints < NEAR * np.linalg.norm(slopes, axis=1)
    is_near &= (archive.constraints[archive.feasible(archive.rows)] > 0).any(axis=0)
    logical = {c.text for c in (archive.runs.formulas or space).constraints if c.is_logical}
    return tuple(name for name, near in zip(names, is_near, strict=True) if near and name not in logical)


def _middle_point(box: CutBox, solution: Solution) -> Floats:
    return np.where(box.space.unordered, solution.archive.points[solution.row], (box.cube.lower + box.cube.upper) / 2)
