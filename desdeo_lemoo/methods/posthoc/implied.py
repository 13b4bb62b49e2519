"""The problem that results imply when they come without one."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from desdeo_lemoo.core.arrays import Floats, Mask
from desdeo_lemoo.core.errors import InputError
from desdeo_lemoo.core.inputs import flags, numbered, position, unique_names
from desdeo_lemoo.core.problem import Problem
from desdeo_lemoo.core.result import MARKED_AS_FAILED, Evaluation, evaluations_from
from desdeo_lemoo.core.space import Space
from desdeo_lemoo.core.variables import Variable
from desdeo_lemoo.ecosystem.results import Results
from desdeo_lemoo.methods.posthoc.logs import Imported
from desdeo_lemoo.tables.experiments import Experiments, catalogue

MOST_LEVELS, LEAST_ROWS_PER_LEVEL = 12, 3
"""A column with so few values, each used so often, was set to chosen levels."""


@dataclass(frozen=True)
class Columns:
    """What the user has said of the results' columns."""

    variables: Sequence[str] = ()
    objectives: Sequence[str] = ()
    constraints: Sequence[str] = ()
    maximize: Sequence[str | int] = ()

    def directions(self, names: tuple[str, ...]) -> Mask:
        if len(self.maximize) and isinstance(self.maximize[0], bool | np.bool_):
            return flags(self.maximize, len(names), "maximize")
        return np.isin(np.arange(len(names)), [position(name, names) for name in self.maximize])


def implied_by_arrays(found: Results, columns: Columns) -> Problem:
    x, names = found.designs, unique_names(columns.objectives or numbered("f", found.objectives.shape[1]))
    if not np.isfinite(x).all():
        raise InputError(f"Design {np.argwhere(~np.isfinite(x))[0, 0] + 1} lacks a value for one of its variables.")
    Space.check_size(x.shape[1])
    if len(variables := unique_names(columns.variables or numbered("x", x.shape[1]))) != x.shape[1]:
        raise InputError(f"The designs have {x.shape[1]} variables, but `variables` names {len(variables)}.")
    count = 0 if found.constraints is None else found.constraints.shape[1]
    return Problem(
        Space(variables, tuple(map(_implied_variable, x.T))),
        model=None,
        objective_names=names,
        constraint_names=unique_names(columns.constraints or numbered("constraint ", count)),
        maximize=columns.directions(names),
    )


def implied_by_table(table: Any, columns: Columns, decimal: str | None) -> tuple[Problem, Imported]:
    if not columns.variables or not columns.objectives:
        raise InputError("Name the columns that hold the variables and the objectives, as two lists.")
    constraints = [text for text in columns.constraints if text != "feasible"]  # that column always counts
    found = Experiments.read(table, columns.variables, columns.objectives, constraints, decimal, _implied_variable)
    sheet = found.sheet.waiting_for_the_rest()
    space, done = found.space, ~sheet.pending
    outputs, designs, results = found.outputs, found.designs[done], found.results[done]
    names, values = outputs.objectives, {name: column[done] for name, column in found.values.items()}
    margins = np.reshape(outputs.margins(values), (-1, len(designs))).T
    worked = ~sheet.failed[done]
    objectives = np.where(worked[:, None], np.column_stack(outputs.objective_values(values)), np.nan)
    evaluations = evaluations_from(designs, objectives, margins)
    evaluations = [
        e if ok else Evaluation(e.design, failure=MARKED_AS_FAILED) for e, ok in zip(evaluations, worked, strict=True)
    ]
    if constraints or list(results) != list(names):  # the models and the answer need more than the objectives
        evaluations = [replace(e, outputs=own) for e, own in zip(evaluations, results.to_dict("records"), strict=True)]
    log = Imported()
    each = iter(evaluations)
    log.add(table, sheet, found.designs, [next(each) if is_done else None for is_done in done])
    problem = Problem(
        space,
        model=None,
        objective_names=names,
        constraint_names=outputs.constraint_names,
        maximize=columns.directions(names),
        outputs=outputs,
    )
    return problem, log


def _implied_variable(numbers: Floats) -> Variable:
    """Its bounds are the range of the data, and a column of whole numbers only is an integer."""
    if len(np.unique(numbers)) <= min(MOST_LEVELS, len(numbers) / LEAST_ROWS_PER_LEVEL):
        return catalogue(numbers)
    return Space.checked([numbers.min()], [numbers.max()], [bool((numbers == np.rint(numbers)).all())]).variables[0]
