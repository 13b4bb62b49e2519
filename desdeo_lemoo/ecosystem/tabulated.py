"""A DESDEO problem that is only a table of designs and their results."""

from dataclasses import replace

import numpy as np
import pandas as pd

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.core.inputs import numbered, unique_names
from desdeo_lemoo.core.problem import Problem
from desdeo_lemoo.tables.problem import LookUp, TableProblem

ROUNDING = 1e-9
"""A tabulated design that misses a constraint by less was meant to lie on it."""


def table_problem(
    designs: Floats, objectives: Floats, constraints: Floats | None, variable_names: list[str], **described: object
) -> Problem:
    """`described` are fields of the `Problem`, with `maximize` among them. Unknown ends are those of the table."""
    constraints = np.empty((len(designs), 0)) if constraints is None else constraints
    sign = np.where(np.asarray(described["maximize"]), -1.0, 1.0)
    # The columns get plain titles and are all minimised, since DESDEO's names and order are its own.
    x, f, g = (
        numbered(*title) for title in zip("xfg", (t.shape[1] for t in (designs, objectives, constraints)), strict=True)
    )
    cells = np.hstack([designs, objectives * sign, np.where(np.abs(constraints) < ROUNDING, 0, constraints)])
    table = TableProblem(pd.DataFrame(cells, columns=[*x, *f, *g]), x, minimize=f, constraints=g)
    assert isinstance(table.model, LookUp)
    evaluations = tuple(
        replace(e, outputs={}, objectives=e.objectives if e.failure else e.objectives * sign)
        for e in table.model.evaluations
    )
    for end, of_table in (("ideal", table.ideal), ("nadir", table.nadir)):
        stated = np.array(described.get(end), dtype=float)
        described[end] = np.where(np.isfinite(stated), stated, np.asarray(of_table) * sign)
    space = replace(table.space, names=unique_names(variable_names))
    return table.changed(space=space, model=LookUp(evaluations), outputs=None, **described)
