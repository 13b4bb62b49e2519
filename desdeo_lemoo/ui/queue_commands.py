"""The commands for jobs that outlive our process. Each imports what it needs, so that `--help` answers at once."""

import copy
import dataclasses
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from desdeo_lemoo.core.errors import InputError
from desdeo_lemoo.ui.arguments import (
    REFERENCE_HELP,
    AsJson,
    Decimal,
    Options,
    ProblemName,
    RunFile,
    typed_values,
    with_options,
)

if TYPE_CHECKING:
    from desdeo_lemoo.methods.laboratory.telling import Told
    from desdeo_lemoo.methods.lemoo import LEMOOMethod


@with_options(without=("jobs", "timeout", "paper", "save", "resume", "trust"))
def ask(
    options: Options,
    problem: ProblemName,
    run: RunFile,
    reference: Annotated[str | None, typer.Option(help=f"{REFERENCE_HELP} By default, the last one.")] = None,
    count: Annotated[int, typer.Option(help="How many designs to keep running, with those that still wait.")] = 4,
    out: Annotated[
        Path | None, typer.Option(help="A .csv or .xlsx file for them; by default they are printed.")
    ] = None,
    only_new: Annotated[bool, typer.Option("--only-new", help="Leave out those that an earlier ask gave.")] = False,
    as_json: AsJson = False,
) -> None:
    """Give the designs to run next, each with its trial's number. When none is left, print the answer."""
    from desdeo_lemoo.methods.laboratory.exchange import trial_sheet
    from desdeo_lemoo.tables.writing import as_csv, write_table
    from desdeo_lemoo.ui import terminal

    if reference is None and not run.exists():
        raise InputError(f"{run} does not exist yet. To begin it, give a --reference.")
    with _opened(problem, options.kept_in(run)) as method:
        if out is not None and out.exists():
            _refuse_to_lose(method, out)
        point, known = typed_values(reference), method.run.log.last_number
        if not method.has_answered(point):
            if point is None and not method.interrupted:
                raise InputError(f"{run} has no reference point yet: give a --reference.")
            method.ask(point, count=count)
        trials = [trial for trial in method.waiting if trial.number > known or not only_new]
        sheet = trial_sheet(method.run, method.problem, trials)
        if out is not None:
            write_table(out, sheet, overwrite=True, for_scripts=True)
    if method.waiting:
        if out is None:
            print(as_csv(sheet).decode("utf-8-sig"), end="")
        new = sum(trial.number > known for trial in trials)
        terminal.tell(f"{f'Wrote {out}. ' * (out is not None)}New designs: {new}. {_standing(method)}")
    else:
        terminal.print_answer(method.answers[-1], as_json)


@with_options("same_results")
def tell(
    options: Options,
    problem: ProblemName,
    run: RunFile,
    tables: Annotated[list[Path] | None, typer.Argument(help="CSV files or workbooks with results.")] = None,
    replace: Annotated[bool, typer.Option("--replace", help="These correct results that were told before.")] = False,
    withdraw: Annotated[str | None, typer.Option(help="Numbers of trials that will never finish, as in 3,7.")] = None,
    decimal: Decimal = None,
    as_json: AsJson = False,
) -> None:
    """Take results, in any order. After the last one, print the answer."""
    from desdeo_lemoo.ui import terminal

    numbers = (withdraw or "").replace(",", " ").split()
    if not all(map(str.isdecimal, numbers)) or not (tables or numbers):
        raise InputError("Name a table of results, or trials to give up, as in --withdraw 3,7.")
    with _opened(problem, dataclasses.replace(options, resume=run)) as method:
        told, answers = [_told(method, table, decimal) for table in tables or ()], method.answers
        if numbers:
            method.withdraw(map(int, numbers))
        changed = sum(len(method.take(each, replace)) for each in told)
    terminal.tell(f"New results: {changed}, of {sum(map(len, told))} given. {_standing(method)}")
    if method.answers[-1:] != answers[-1:]:
        terminal.print_answer(method.answers[-1], as_json)


@contextmanager
def _opened(problem: str, options: Options) -> "Iterator[LEMOOMethod]":
    """These commands evaluate nothing, so a problem file's command is never run."""
    from desdeo_lemoo.methods.lemoo import LEMOOMethod
    from desdeo_lemoo.ui.terminal import chatter_to_stderr, opened

    options = dataclasses.replace(options, trust=problem.lower().endswith(".toml"))
    with chatter_to_stderr(), opened(LEMOOMethod, problem, options, quiet=True, evaluates=False) as method:
        yield method


def _told(method: "LEMOOMethod", table: Path, decimal: str | None) -> "list[Told]":
    from desdeo_lemoo.methods.laboratory import exchange

    try:
        return exchange.told_by_number(method.run, method.problem, table, decimal)
    except InputError as error:
        if str(error).removeprefix("Cannot read ").startswith(str(table)):
            raise
        raise InputError(f"{table}: {error}") from None  # the reader names the file, but the problem's checks cannot


def _refuse_to_lose(method: "LEMOOMethod", out: Path) -> None:
    """Only a sheet that holds nothing new is written over."""
    from desdeo_lemoo.methods.laboratory.telling import Telling

    log = copy.deepcopy(method.run.log)
    try:
        Telling(log, method.problem.outputs, _told(method, out, None)).add()
    except InputError as error:
        raise InputError(f"{out} exists, and is no sheet of this run. Choose another name. {error}") from None
    if len(log.entries) > len(method.run.log.entries):
        raise InputError(
            f"{out} has results that the run lacks. Give them to lemoo tell first, or choose another name."
        )


def _standing(method: "LEMOOMethod") -> str:
    waiting = ", ".join(str(trial.number) for trial in method.waiting[:20]) + ", ..." * (len(method.waiting) > 20)
    more = " The answer needs more: run lemoo ask." * (method.interrupted and not waiting)
    return f"Trials that wait: {waiting or 'none'}. Evaluations so far: {method.spent:,}.{more}"
