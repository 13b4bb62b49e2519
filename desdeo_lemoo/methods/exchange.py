"""Evaluations that come from outside, and tables that go out."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.core.errors import InputError
from desdeo_lemoo.core.inputs import unique_names
from desdeo_lemoo.core.space import Space
from desdeo_lemoo.evaluation.result import Evaluation, evaluations_from
from desdeo_lemoo.runs.run import Run
from desdeo_lemoo.tables.reading import columns_of, read_columns


def design_table(space: Space, designs: Any) -> Floats:
    designs = _by_name(designs, space.names)
    try:
        table = np.atleast_2d(np.array(designs, dtype=float))
    except (TypeError, ValueError) as error:
        raise InputError(f"The designs must be a table of numbers: {error}") from error
    if table.ndim != 2 or table.shape[1] != len(space.names):
        raise InputError(f"The designs need one row each and {len(space.names)} columns, not shape {table.shape}.")
    return table + 0.0


def told(run: Run, waiting: Floats, designs: Any, objectives: Any, constraints: Any) -> list[Evaluation]:
    """Match results to the designs that wait. A design may have lost digits on its way."""
    space = run.archive.space
    slack = 1e-6 * np.maximum(np.abs(space.lower), np.abs(space.upper)) + 1e-300
    matched: list[int] = []
    for design in design_table(space, designs):
        distance = (np.abs(waiting - design) / slack).max(axis=1)
        distance[matched] = np.inf
        if not (distance <= 1).any():
            raise InputError(f"{design.tolist()} is not a design that waits for a result. Keep at least seven digits.")
        matched.append(int(distance.argmin()))
    return _results(run, waiting[matched], objectives, constraints) if matched else []


def earlier(run: Run, designs: Any, objectives: Any, constraints: Any, decimal: str | None) -> list[Evaluation]:
    """Checked evaluations from arrays, a DataFrame or a CSV file. They cost this run nothing."""
    space = run.archive.space
    if objectives is None:
        if run.scale is None:
            raise InputError("To read columns by name, give the problem its objective_names.")
        if run.constraint_names is None and run.archive.constraint_count is None:
            raise InputError("To read columns by name, give the problem its constraint_names.")
        names = unique_names((*space.names, *run.scale.names, *run.archive.constraint_names(run.constraint_names)))
        size, count = len(space.names), len(run.scale.names)
        if isinstance(designs, str | os.PathLike):
            table = read_columns(Path(designs), names[:size], names[size:], decimal)
        else:
            table = columns_of(designs, names)
        designs, objectives, constraints = np.split(table, [size, size + count], axis=1)
    elif constraints is None and run.constraint_names != ():
        raise InputError("The problem has constraints, so earlier evaluations need their values too.")
    table = design_table(space, designs)
    unusual = ~((space.lower <= table) & (table <= space.upper) & (~space.integer | (table == np.rint(table))))
    for i in np.flatnonzero(unusual.any(axis=1)):
        try:
            space.design(table[i])
        except InputError as error:
            raise InputError(f"In design {i + 1}: {error}") from None
    return [replace(evaluation, cost=0) for evaluation in _results(run, table, objectives, constraints)]


def _results(run: Run, designs: Floats, objectives: Any, constraints: Any) -> list[Evaluation]:
    names = () if run.scale is None else run.scale.names
    return evaluations_from(designs, _by_name(objectives, names), _by_name(constraints, run.constraint_names or ()))


def _by_name(table: Any, names: tuple[str, ...]) -> Any:
    """A DataFrame that uses the names is read by them, whatever their order."""
    if isinstance(table, pd.DataFrame) and set(names) & set(table.columns):
        return columns_of(table, names)
    return table


def answers_table(run: Run) -> pd.DataFrame:
    """A row per answer: what was asked, the design, and its region."""
    variables, objectives = run.archive.space.names, () if run.scale is None else run.scale.names
    header = [
        "answer", *variables, *objectives, *(f"reference: {name}" for name in objectives), "feasible",
        "evaluations", "failed", "certified", *(f"{end}: {name}" for end in ("from", "to") for name in variables),
    ]  # fmt: skip
    rows = []
    for number, answer in enumerate(run.answers, 1):
        region = answer.explanation.region
        reference = np.full(len(objectives), np.nan) if answer.reference is None else answer.reference
        rows.append([
            number, *answer.variables, *answer.objectives, *reference, answer.feasible,
            answer.evaluations, answer.failed, region.certified, *region.lower, *region.upper,
        ])  # fmt: skip
    return pd.DataFrame(rows, columns=list(unique_names(header)))
