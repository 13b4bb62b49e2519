"""A laboratory on the page. Each batch is one step with that budget, so its last result brings an answer."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.core.errors import InputError
from desdeo_lemoo.core.problem import Problem
from desdeo_lemoo.evaluation.trials import Purpose, State, Trial
from desdeo_lemoo.explain.design import has_few_digits, printed_values, variable_titles, with_few_digits
from desdeo_lemoo.methods.laboratory.ask_tell import AskTellMethod
from desdeo_lemoo.methods.laboratory.exchange import column_names, trial_sheet
from desdeo_lemoo.methods.laboratory.suggesting import BY_HAND, ROUNDINGS
from desdeo_lemoo.runs.run import Run
from desdeo_lemoo.ui.page import schemas
from desdeo_lemoo.ui.page.results import Reading, experiments_named

USUAL_BATCH, LARGEST_BATCH = 8, 384
"""A budget beyond the largest plate of wells was not meant as one batch."""


def batch_size(run: Run) -> int:
    budget = run.settings.most_per_answer
    usual = max(USUAL_BATCH, 3 * run.archive.runs_per_design)  # an answer needs so many runs of its scenarios
    return budget if budget is not None and budget <= LARGEST_BATCH else usual


def ask(method: AskTellMethod, response: Any, count: int | None) -> None:
    if count is not None and count > LARGEST_BATCH:
        raise InputError(f"A batch has at most {LARGEST_BATCH} experiments.")
    count = count or batch_size(method.run)
    method.amend(replace(method.settings, budget=count, resolution=method.settings.resolution or BY_HAND))
    method.ask(response, count=count)


def resume(method: AskTellMethod) -> None:
    if method.run.task is not None and not method.waiting:
        method.ask(count=batch_size(method.run))


def tell(method: AskTellMethod, reading: Reading, finish: bool) -> str:
    """It says what has changed."""
    before = dict(method.run.log.trials)
    entries = method.take(reading.told, edits=reading.edits) if reading.told or reading.edits else []
    changes: dict[str, list[int]] = {}
    for entry in {entry.number: entry for entry in entries}.values():
        changes.setdefault(_change(before.get(entry.number), entry), []).append(entry.number)
    if finish and method.waiting:
        changes.setdefault("Withdrawn", []).extend(trial.number for trial in method.waiting)
        method.finish()
    resume(method)
    sentences = [f"{change}: {experiments_named(numbers)}." for change, numbers in changes.items()]
    return " ".join([reading.summary, *(sentences or ["Nothing was new."])]).strip()


def batch(run: Run, problem: Problem) -> schemas.Batch:
    rows = [printed_values(problem.space, trial.design) for trial in _as_shown(run, run.log.under_way)]
    return schemas.Batch(columns=list(column_names(run, problem)), inputs=variable_titles(problem.space), rows=rows)


def sheet(run: Run, problem: Problem) -> pd.DataFrame:
    """Every experiment that waits, with what is known of its results."""
    return trial_sheet(run, problem, _as_shown(run, list(run.log.waiting.values())))


def experiments(run: Run, problem: Problem) -> list[schemas.Experiment]:
    trials, rows = _as_shown(run, sorted(run.log.trials.values(), key=lambda trial: trial.number)), []
    known = trial_sheet(run, problem, trials).iloc[:, 1 + len(problem.space.names) :]
    for trial, values in zip(trials, known.to_numpy().tolist(), strict=True):
        blank = "failed" if trial.result is not None and trial.result.failure is not None else ""
        results = [blank if pd.isna(v) is True else f"{v:.15g}" if isinstance(v, float) else str(v) for v in values]
        if blank and blank not in results:  # a status column said so
            results[-1] = blank
        cells = [*printed_values(problem.space, trial.design), *results]
        rows.append(schemas.Experiment(number=trial.number, state=trial.state.value, cells=cells))
    return rows


def _change(old: Trial | None, new: Trial) -> str:
    if new.state is State.WITHDRAWN:
        return "Withdrawn"
    if new.state is State.WAITING:
        return "Waiting for the other results"
    if new.state is State.FAILED:
        return "Recorded as failed"
    if old is None:
        return "Added"
    return "Corrected" if old.state in (State.DONE, State.FAILED) else "Recorded"


def _as_shown(run: Run, trials: list[Trial]) -> list[Trial]:
    """Each with its design as it was made, or else with few digits, since a person will make it."""
    return [replace(t, design=_to_make(run, t) if t.result is None else t.result.design) for t in trials]


def _to_make(run: Run, trial: Trial) -> Floats:
    """A scenario stays as it is, and so does a built unit: rounding would take its scatter away."""
    space = run.archive.space
    designs, scenario = np.split(trial.design[None], [len(space.names)], axis=1)
    short = with_few_digits(space, space.encode(designs), ROUNDINGS[0])
    stays = has_few_digits(designs) | ~space.allows(space.encode(short)) | ~space.holds(designs)
    stays |= trial.purpose is Purpose.TEST and bool(space.scatters)
    return np.append(np.where(stays, designs, short), scenario)
