"""A laboratory on the page. Each batch is one step with that budget, so its last result brings an answer."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.core.errors import InputError
from desdeo_lemoo.core.inputs import as_truth
from desdeo_lemoo.core.problem import Problem
from desdeo_lemoo.core.result import Evaluation
from desdeo_lemoo.evaluation.trials import Purpose, State, Trial
from desdeo_lemoo.explain.design import has_few_digits, printed_values, variable_titles, with_few_digits
from desdeo_lemoo.explain.wording.document import joined
from desdeo_lemoo.methods.laboratory import exchange
from desdeo_lemoo.methods.laboratory.ask_tell import AskTellMethod
from desdeo_lemoo.methods.laboratory.suggesting import BY_HAND, ROUNDINGS
from desdeo_lemoo.methods.laboratory.telling import Telling, Told
from desdeo_lemoo.runs.run import Run
from desdeo_lemoo.tables import status
from desdeo_lemoo.tables.cells import UnknownMark, marks_that_fit, numbers_in, tidy
from desdeo_lemoo.tables.reading import Upload
from desdeo_lemoo.ui.page import schemas

MOST_NAMED = 8
USUAL_BATCH, LARGEST_BATCH = 8, 384
"""A budget beyond the largest plate of wells was not meant as one batch."""


def batch_size(run: Run) -> int:
    budget = run.settings.most_per_answer
    usual = max(USUAL_BATCH, 3 * run.archive.runs_per_design)  # an answer needs so many runs of its scenarios
    return budget if budget is not None and budget <= LARGEST_BATCH else usual


class Doubt(InputError):
    """A request that can be meant in several ways. Each option is a title, with the fields that say so."""

    def __init__(self, message: str, options: dict[str, dict[str, str]]) -> None:
        super().__init__(message)
        self.options = options


@dataclass
class Reading:
    told: list[Told] = field(default_factory=list)
    edits: dict[int, Evaluation | None] = field(default_factory=dict)
    summary: str = ""


def read_results(run: Run, problem: Problem, results: schemas.Results) -> Reading:
    """As the page sends them: typed into its table, or uploaded. They are read before any change."""
    for number in {*results.withdraw, *(row.number for row in results.experiments)} - run.log.trials.keys():
        raise InputError(f"There is no experiment {number}.")
    reading, columns = Reading(), exchange.column_names(run, problem)
    if any(len(row) != len(columns) for row in (*results.rows, *(row.cells for row in results.experiments))):
        raise InputError(f"Each row needs {len(columns)} cells.")
    if results.rows:
        table = pd.DataFrame(results.rows, columns=list(columns))
        reading.told += exchange.told_in(run, problem, exchange.read_sheet(run, problem, table, results.decimal))
    if results.file is not None:
        told, reading.summary = _uploaded(run, problem, results.file, results.decimal)
        reading.told += told
    trials = run.log.trials
    is_late = any(each.number in trials and trials[each.number].result is None for each in reading.told)
    if not run.log.waiting and not is_late:  # these are earlier experiments, which cost no budget
        reading.told = [replace(each, result=replace(each.result, cost=0)) for each in reading.told]
    _settle_conflicts(reading, Telling(run.log, problem.outputs, reading.told), results.known)
    reading.edits |= {row.number: _typed(run, problem, row) for row in results.experiments}
    reading.edits |= dict.fromkeys(results.withdraw)
    return reading


def _experiments_named(numbers: list[int]) -> str:
    named = [str(number) for number in sorted(numbers)[:MOST_NAMED]]
    more = [f"{len(numbers) - MOST_NAMED:,} more"] * (len(numbers) > MOST_NAMED)
    return f"experiment{'s' * (len(numbers) > 1)} {joined([*named, *more])}"


def _uploaded(run: Run, problem: Problem, content: bytes, decimal: str | None) -> tuple[list[Told], str]:
    try:
        sheet = exchange.read_sheet(run, problem, Upload(content), decimal)
    except UnknownMark as error:
        options = {"Decimals follow a comma": {"decimal": ","}, "Decimals follow a point": {"decimal": "."}}
        raise Doubt(error.args[0], options) from None
    return exchange.told_in(run, problem, sheet), sheet.summary()


def _settle_conflicts(reading: Reading, telling: Telling, known: str) -> None:
    conflicts = telling.conflicts()
    if conflicts and known == "ask":
        which = _experiments_named([trial.number for trial in conflicts.values()])
        options = {"Correct the results": {"known": "correct"}, "Add them as repeats": {"known": "repeat"}}
        raise Doubt(f"Your file has other results for {which} than the table has. Nothing has changed yet.", options)
    for told, trial in conflicts.items():
        if known == "correct":
            reading.edits[trial.number] = telling.merged(trial, told.result)
            reading.told.remove(told)
        else:
            told.number = None


def _typed(run: Run, problem: Problem, row: schemas.TypedRow) -> Evaluation:
    names, variables = exchange.column_names(run, problem), problem.space.variables
    words = problem.outputs.text if problem.outputs else ()
    cells = dict(zip(names, row.cells, strict=True))
    try:  # here, so that no message speaks of the line of a table
        for j, name in enumerate(names):
            if variables[j].ordered if j < len(variables) else name not in words:
                cells[name] = _with_point(name, cells[name], is_result=j >= len(variables))
        problem.space.numbers({name: cells[name].strip() for name in problem.space.names})
    except InputError as error:
        raise InputError(f"Experiment {row.number}: {error}") from None
    old = run.log.trials[row.number].result
    unshown = {} if old is None else old.outputs  # such as standard errors
    found = exchange.from_sheet(run, problem, exchange.read_sheet(run, problem, pd.DataFrame([unshown | cells]), "."))
    if not found or found[0] is None:
        raise InputError(f"Experiment {row.number} has no result. To take its results back, withdraw it.")
    return found[0]


def _with_point(name: str, cell: str, is_result: bool) -> str:
    """Each typed number shows its own decimal mark. A stray letter is a slip, and not a failed experiment."""
    text, marks = tidy(cell), marks_that_fit(cell)
    if "," in text and len(marks) == 2:
        either = f"{text.replace(',', '.')} or {text.replace(',', '')}"
        raise InputError(f"{text!r} for {name!r} can be read in two ways. Type {either}.")
    if marks:
        return repr(float(numbers_in(pd.Series([text]), marks[0])[0]))
    if text and not (is_result and (status.FAILED.fullmatch(text) or as_truth(text) is not None)):
        raise InputError(f"{text!r} for {name!r} is no plain number{', nor the word failed' * is_result}.")
    return text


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
    sentences = [f"{change}: {_experiments_named(numbers)}." for change, numbers in changes.items()]
    return " ".join([reading.summary, *(sentences or ["Nothing was new."])]).strip()


def batch(run: Run, problem: Problem) -> schemas.Batch:
    rows = [printed_values(problem.space, trial.design) for trial in _as_shown(run, run.log.under_way)]
    return schemas.Batch(
        columns=list(exchange.column_names(run, problem)), inputs=variable_titles(problem.space), rows=rows
    )


def sheet(run: Run, problem: Problem) -> pd.DataFrame:
    """Every experiment that waits, with what is known of its results."""
    return exchange.trial_sheet(run, problem, _as_shown(run, list(run.log.waiting.values())))


def experiments(run: Run, problem: Problem) -> list[schemas.Experiment]:
    trials, rows = _as_shown(run, sorted(run.log.trials.values(), key=lambda trial: trial.number)), []
    known = exchange.trial_sheet(run, problem, trials).iloc[:, 1 + len(problem.space.names) :]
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
