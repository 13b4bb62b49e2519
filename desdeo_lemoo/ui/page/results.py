"""A laboratory's results as the page sends them: typed into its table, or uploaded. They are read before any change."""

from dataclasses import dataclass, field, replace

import pandas as pd

from desdeo_lemoo.core.errors import InputError
from desdeo_lemoo.core.inputs import as_truth
from desdeo_lemoo.core.problem import Problem
from desdeo_lemoo.evaluation.result import Evaluation
from desdeo_lemoo.explain.wording.document import joined
from desdeo_lemoo.methods.laboratory import exchange
from desdeo_lemoo.methods.laboratory.telling import Telling, Told
from desdeo_lemoo.runs.run import Run
from desdeo_lemoo.tables import status
from desdeo_lemoo.tables.cells import UnknownMark, marks_that_fit, numbers_in, tidy
from desdeo_lemoo.tables.reading import Upload
from desdeo_lemoo.ui.page import schemas

MOST_NAMED = 8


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


def read(run: Run, problem: Problem, results: schemas.Results) -> Reading:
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


def experiments_named(numbers: list[int]) -> str:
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
        which = experiments_named([trial.number for trial in conflicts.values()])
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
