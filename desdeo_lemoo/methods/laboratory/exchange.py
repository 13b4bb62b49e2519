"""Evaluations that come from outside, and tables that go out."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.core.errors import InputError, prefixed
from desdeo_lemoo.core.inputs import unique_names
from desdeo_lemoo.core.problem import Problem, in_named_order
from desdeo_lemoo.core.result import MARKED_AS_FAILED, Evaluation, Unusable, evaluations_from
from desdeo_lemoo.core.space import Space
from desdeo_lemoo.evaluation.trials import Trial
from desdeo_lemoo.methods.laboratory.telling import Told
from desdeo_lemoo.runs.run import Run
from desdeo_lemoo.tables.header import MissingColumns
from desdeo_lemoo.tables.lines import blaming_code_page
from desdeo_lemoo.tables.reading import Upload, name_of, read_table
from desdeo_lemoo.tables.sheet import Sheet, same_unit

TRIAL = "trial"
"""The title of the column that holds the trials' numbers."""


def design_table(space: Space, designs: Any, places: Any = None) -> Floats:
    """Designs from an array, a DataFrame, a dict or a list of dicts. `places` names each in an error."""
    if isinstance(designs, Mapping | pd.Series):
        designs = [designs]
    elif isinstance(designs, pd.DataFrame):
        named = set(space.names) & set(designs.columns)
        designs = designs[[n for n in designs if n in space.names]].to_dict("records") if named else designs.to_numpy()
    elif np.ndim(np.array(designs, dtype=object)) < 2 and not any(isinstance(d, Mapping) for d in np.ravel(designs)):
        designs = [designs] if np.size(designs) else []
    if isinstance(designs, np.ndarray) and designs.dtype.kind == "f" and designs.shape[1:] == space.lower.shape:
        ordered = [variable.ordered for variable in space.variables]
        if np.isfinite(designs).all() and all(ordered):
            return space.conditions.at_rest(designs) + 0.0
    table = np.empty((len(designs), len(space.names)))
    for i, design in enumerate(designs):
        with prefixed(f"In {f'design {i + 1}' if places is None else places[i]}: "):
            table[i] = space.numbers(design)
    return table


def told(
    run: Run, problem: Problem, designs: Any, results: Any, constraints: Any, decimal: str | None = None
) -> list[Told]:
    """Checked results, apart from their designs or in one table with them."""
    if results is not None:
        return list(map(Told, given(run, problem, designs, results, constraints)))
    return told_in(run, problem, read_sheet(run, problem, designs, decimal))


def told_by_number(run: Run, problem: Problem, source: Any, decimal: str | None) -> list[Told]:
    """A table may give the trials' numbers in place of their designs, which were then made as they were asked for."""
    try:
        return told(run, problem, source, None, None, decimal)
    except MissingColumns as error:
        space, outputs = problem.space, column_names(run, problem)[len(problem.space.names) :]
        if not {*space.names} <= {*error.names}:
            raise
        try:
            sheet = _read_results(source, problem, [TRIAL], outputs, {}, decimal)
        except MissingColumns as other:
            raise (error if TRIAL in other.names else other) from None
    numbers, trials = sheet.frame[TRIAL], run.log.trials
    for line, number in zip(sheet.lines, numbers, strict=True):
        if number not in trials:
            raise InputError(f"{source}: line {line} names trial {number:g}, which the run does not have.")
    designs = [space.values((trials[number].result or trials[number]).design) for number in numbers]
    frame = pd.concat([pd.DataFrame(designs, sheet.frame.index, list(space.names)), sheet.frame[list(outputs)]], axis=1)
    return told_in(run, problem, replace(sheet, frame=frame, other=sheet.frame[[TRIAL]].join(sheet.errors(outputs))))


def told_in(run: Run, problem: Problem, sheet: Sheet) -> list[Told]:
    """The rows that have some result, each with the trial that it names."""
    columns = [column for title, column in sheet.other.items() if str(title).strip().casefold() == TRIAL]
    numbers = pd.to_numeric(columns[0], errors="coerce").tolist() if columns else [np.nan] * len(sheet)
    rows = zip(from_sheet(run, problem, sheet), numbers, strict=True)
    return [Told(result, int(n) if float(n).is_integer() else None) for result, n in rows if result is not None]


def given(run: Run, problem: Problem, designs: Any, results: Any, constraints: Any) -> list[Evaluation]:
    table = design_table(problem.space, designs)
    if isinstance(designs, np.ndarray) and designs.dtype.kind == "f":
        _refuse_doubtful_choices(run, table)
    if problem.outputs is not None:
        if constraints is not None:
            raise InputError("A Simulation's constraints follow from its outputs: give those by name.")
        records = _records(results, problem.outputs.needed, len(table))
        has_some = (isinstance(r, Mapping | pd.Series) and any(n in r for n in problem.outputs.needed) for r in records)
        return [problem.outputs.read(x, *told) for x, *told in zip(table, records, has_some, strict=True)]
    objectives = _by_name(results, () if run.scale is None else run.scale.names)
    if constraints is None and run.constraint_names != () and pd.notna(np.asarray(objectives)).any():
        raise InputError("The problem has constraints, so results need their values too.")
    return evaluations_from(table, objectives, _by_name(constraints, run.constraint_names or ())) if len(table) else []


def column_names(run: Run, problem: Problem) -> tuple[str, ...]:
    """The variables, and then each output that the problem needs."""
    if problem.outputs is not None:
        return (*problem.space.names, *problem.outputs.needed)
    if run.scale is None:
        raise InputError("To read columns by name, give the problem its objective_names.")
    if run.constraint_names is None and run.archive.constraint_count is None:
        raise InputError("To read columns by name, give the problem its constraint_names.")
    return unique_names((*problem.space.names, *run.scale.names, *run.archive.constraint_names))


def _refuse_doubtful_choices(run: Run, designs: Floats) -> None:
    """An array holds a choice's index. If the choices are numbers, only our own arrays are sure to mean that."""
    space = run.archive.runs.space
    for name, variable in zip(space.names, space.variables, strict=True):
        labels = [] if variable.ordered else [variable.label(i) for i in range(int(variable.upper) + 1)]
        is_doubtful = any(not isinstance(label, str) and label != i for i, label in enumerate(labels))
        ours = np.reshape([t.design for t in run.log.trials.values() if is_doubtful], (-1, len(space.names)))
        if is_doubtful and not all(np.isclose(ours, design).all(axis=1).any() for design in designs):
            raise InputError(
                f"An array does not show whether {name!r} is a choice or its index. Give the designs by name."
            )


def read_sheet(
    run: Run, problem: Problem, source: Any, decimal: str | None = None, titles: Mapping[str, str] | None = None
) -> Sheet:
    """A table with the problem's columns. `titles` has the table's own name for any of them."""
    if not isinstance(source, str | os.PathLike | pd.DataFrame | Upload):
        raise InputError("Give a DataFrame or a file, or else the designs and their results.")
    names, count = column_names(run, problem), len(problem.space.names)
    return _read_results(source, problem, names[:count], names[count:], titles or {}, decimal)


def _read_results(
    source: Any,
    problem: Problem,
    inputs: Sequence[str],
    outputs: Sequence[str],
    titles: Mapping[str, str],
    decimal: str | None,
) -> Sheet:
    def own(names: Iterable[str]) -> list[str]:
        return [titles.get(name, name) for name in names]

    variables = dict(zip(problem.space.names, problem.space.variables, strict=True))
    sheet = read_table(
        source,
        own(inputs),
        own(outputs),
        text=own(name for name, variable in variables.items() if not variable.ordered),
        text_outputs=own(problem.outputs.text if problem.outputs else ()),
        conditional=own(name for name, variable in variables.items() if variable.when),
        decimal=decimal,
        allow_empty=True,
    )
    for name, unit in problem.outputs.stated_units.items() if problem.outputs else ():
        if not same_unit(theirs := sheet.layout.units.get(titles.get(name, name), unit), unit):
            raise InputError(
                f"{name_of(source)} has {name!r} in {theirs!r}, but the problem has it in {unit!r}. Units are not "
                "converted, so give both the same one."
            )
    return replace(sheet.waiting_for_the_rest(), frame=sheet.frame.set_axis([*inputs, *outputs], axis=1))


def sheet_designs(space: Space, sheet: Sheet) -> Floats:
    frame = sheet.frame[list(space.names)]
    plain = all(variable.is_its_own_axis and variable.ordered for variable in space.variables)
    with blaming_code_page(sheet.layout.encoding):
        return design_table(space, frame.to_numpy(float) if plain else frame, [f"line {line}" for line in sheet.lines])


def from_sheet(run: Run, problem: Problem, sheet: Sheet) -> list[Evaluation | None]:
    """For each row its result, which may be partial. A row that is under way and has none yet gives None."""
    designs, results = sheet_designs(problem.space, sheet), sheet.frame.iloc[:, len(problem.space.names) :]
    done, evaluations = ~sheet.pending, list[Evaluation]()
    if problem.outputs is not None:
        with_errors = results.join(sheet.errors(results))
        evaluations = given(run, problem, designs[done], with_errors[done], None)
    elif run.scale is not None and done.any():
        objectives, constraints = np.split(results[done].to_numpy(float), [len(run.scale.names)], 1)
        evaluations = evaluations_from(designs[done], objectives, constraints)
    rows: list[Evaluation | None] = [None] * len(sheet)
    for i, e in zip(np.flatnonzero(done), evaluations, strict=False):
        is_marked = sheet.failed[i] and not isinstance(e, Unusable)
        rows[i] = Evaluation(e.design, failure=MARKED_AS_FAILED, outputs=e.outputs) if is_marked else e
    # The numbers of a row that is said to be running are not final, unless only some are missing.
    for i in np.flatnonzero(sheet.pending & results.notna().any(axis=1) & results.isna().any(axis=1)):
        if problem.outputs is not None:
            rows[i] = problem.outputs.read(designs[i], with_errors.iloc[i].dropna(), True)
        elif run.scale is not None:
            rows[i] = Evaluation(designs[i], *np.split(results.iloc[i].to_numpy(float), [len(run.scale.names)]))  # type: ignore[arg-type]
    return rows


def _records(results: Any, needed: tuple[str, ...], count: int) -> list[Any]:
    """A simulation's outputs, a dict per design."""
    if isinstance(results, pd.DataFrame):
        records = results.to_dict("records")
    elif isinstance(results, Mapping | pd.Series):
        is_one = count == 1 and not any(np.ndim(value) and len(value) != 2 for value in dict(results).values())
        records = [results] if is_one else pd.DataFrame(results).to_dict("records")
    elif all(record is None or isinstance(record, Mapping | pd.Series) for record in results):
        records = list(results)
    elif np.size(results) == count * len(needed) and np.shape(results)[-1] in (len(needed), count * len(needed)):
        records = [dict(zip(needed, row, strict=True)) for row in np.reshape(results, (count, -1))]
    else:
        raise InputError(f"Give each design's outputs by name, or as a row of {', '.join(needed)}.")
    if len(records) != count:
        raise InputError(f"There are {count} designs, but {len(records)} results.")
    return records


def _by_name(table: Any, names: tuple[str, ...]) -> Any:
    """A table that uses the names is read by them, whatever their order."""
    return in_named_order(table, names if hasattr(table, "keys") and set(names) & set(table.keys()) else None)


def trial_sheet(run: Run, problem: Problem, trials: Sequence[Trial]) -> pd.DataFrame:
    """Each trial's number and design, and a column for each output with what is known of it."""
    space, names = problem.space, column_names(run, problem)
    rows = []
    for trial in trials:
        result, outputs = trial.result, names[len(space.names) :]
        known = {} if result is None else result.outputs or dict(zip(outputs, result.values.tolist(), strict=False))
        rows.append([trial.number, *space.values((result or trial).design).values(), *map(known.get, outputs)])
    return pd.DataFrame(rows, columns=[unique_names((*names, TRIAL))[-1], *names], dtype=object)
