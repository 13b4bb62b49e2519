"""A laboratory on the page. Each batch is one step with that budget, so its last result brings an answer."""

import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.core.errors import InputError
from desdeo_lemoo.core.problem import Problem
from desdeo_lemoo.explain.design import has_few_digits, printed_values, with_few_digits
from desdeo_lemoo.methods.laboratory.ask_tell import AskTellMethod
from desdeo_lemoo.methods.laboratory.exchange import column_names
from desdeo_lemoo.methods.laboratory.suggesting import BY_HAND, ROUNDINGS
from desdeo_lemoo.runs.run import Run
from desdeo_lemoo.ui.page import schemas

USUAL_BATCH, LARGEST_BATCH = 8, 384
"""A budget beyond the largest plate of wells was not meant as one batch."""


def batch_size(run: Run) -> int:
    budget = run.settings.budget
    return budget if budget is not None and budget <= LARGEST_BATCH else USUAL_BATCH


def ask(method: AskTellMethod, response: Any, count: int | None) -> None:
    if count is not None and count > LARGEST_BATCH:
        raise InputError(f"A batch has at most {LARGEST_BATCH} experiments.")
    count = count or batch_size(method.run)
    method.amend(replace(method.settings, budget=count, resolution=method.settings.resolution or BY_HAND))
    method.ask(response, count=count)


def resume(method: AskTellMethod) -> None:
    if method.run.task is not None and len(_waiting(method.run)) == 0:
        method.ask(count=batch_size(method.run))


def tell(method: AskTellMethod, results: schemas.Results) -> None:
    """Results that no batch waits for are earlier experiments."""
    take = method.tell if len(_waiting(method.run)) else method.add_evaluations
    if results.rows:
        columns = column_names(method.run, method.problem)
        if any(len(row) != len(columns) for row in results.rows):
            raise InputError(f"Each row needs {len(columns)} cells.")
        take(pd.DataFrame(results.rows, columns=list(columns)))
    if results.file is not None:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "results")
            path.write_bytes(results.file)
            try:
                take(path)
            except InputError as error:
                raise InputError(str(error).replace(str(path), "Your file")) from None
    if results.finish and method.waiting:
        if method.run.log.cost_in_step == sum(trial.result is None for trial in method.waiting):
            raise InputError("No experiment of this batch has results yet, so there is nothing to answer from.")
        method.finish()
    resume(method)


def batch(run: Run, problem: Problem) -> schemas.Batch:
    rows = [printed_values(problem.space, design) for design in _to_make(run)]
    return schemas.Batch(columns=list(column_names(run, problem)), rows=rows)


def sheet(run: Run, problem: Problem) -> pd.DataFrame:
    """The batch, with an empty column for each result."""
    return problem.space.to_dataframe(_to_make(run)).reindex(columns=list(column_names(run, problem)))


def _waiting(run: Run) -> Floats:
    return np.reshape(
        [(trial.result or trial).design for trial in run.log.under_way], (-1, len(run.archive.space.names))
    )


def _to_make(run: Run) -> Floats:
    """With few digits, since a person will make them. What is told stands in for what was asked."""
    space, designs = run.archive.space, _waiting(run)
    if len(designs) == 0:
        return designs
    short = with_few_digits(space, space.encode(designs), ROUNDINGS[0])
    return np.where((has_few_digits(designs) | ~space.allows(space.encode(short)))[:, None], designs, short)
