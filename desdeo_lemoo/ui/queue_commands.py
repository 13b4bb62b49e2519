"""The commands for jobs that outlive our process. Each imports what it needs, so that `--help` answers at once."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from desdeo_lemoo.core.errors import InputError
from desdeo_lemoo.ui.arguments import (
    REFERENCE_HELP,
    AsJson,
    Budget,
    Decimal,
    Earlier,
    From,
    Ideal,
    Nadir,
    OverScenarios,
    ProblemName,
    Reliability,
    SameResults,
    Seed,
    Tolerance,
    TotalBudget,
    given_settings,
    typed_values,
)

if TYPE_CHECKING:
    from desdeo_lemoo.methods.laboratory.telling import Told
    from desdeo_lemoo.methods.lemoo import LEMOOMethod

RunFile = Annotated[Path, typer.Option("--run", help="The file that keeps the run.")]


def ask(
    problem: ProblemName,
    run: RunFile,
    reference: Annotated[str | None, typer.Option(help=f"{REFERENCE_HELP} By default, the last one.")] = None,
    count: Annotated[int, typer.Option(help="How many designs to keep running, with those that still wait.")] = 4,
    out: Annotated[
        Path | None, typer.Option(help="A .csv or .xlsx file for them; by default they are printed.")
    ] = None,
    only_new: Annotated[bool, typer.Option("--only-new", help="Leave out those that an earlier ask gave.")] = False,
    as_json: AsJson = False,
    seed: Seed = None,
    budget: Budget = None,
    total_budget: TotalBudget = None,
    tolerance: Tolerance = None,
    reliability: Reliability = None,
    over_scenarios: OverScenarios = None,
    ideal: Ideal = None,
    nadir: Nadir = None,
    same_results: SameResults = False,
    origin: From = None,
    earlier: Earlier = None,
) -> None:
    """Give the designs to run next, each with its trial's number. When none is left, print the answer."""
    from desdeo_lemoo.methods.laboratory.exchange import trial_sheet
    from desdeo_lemoo.methods.lemoo import LEMOOMethod
    from desdeo_lemoo.tables.writing import as_csv, write_table
    from desdeo_lemoo.ui import terminal

    if reference is None and not run.exists():
        raise InputError(f"{run} does not exist yet. To begin it, give a --reference.")
    settings = given_settings(
        budget=budget,
        total_budget=total_budget,
        tolerance=tolerance,
        reliability=reliability,
        over_scenarios=over_scenarios,
    )
    save, resume = (None, run) if run.exists() else (run, None)
    options = terminal.Options(
        problem, False, ideal, nadir, seed, save, resume, _is_harmless(problem), settings, same_results, origin, earlier
    )
    with terminal.chatter_to_stderr(), terminal.opened(LEMOOMethod, options, quiet=True, evaluates=False) as method:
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
        print(method.answers[-1].to_json() if as_json else method.answers[-1])


def tell(
    problem: ProblemName,
    run: RunFile,
    tables: Annotated[list[Path] | None, typer.Argument(help="CSV files or workbooks with results.")] = None,
    replace: Annotated[bool, typer.Option("--replace", help="These correct results that were told before.")] = False,
    withdraw: Annotated[str | None, typer.Option(help="Numbers of trials that will never finish, as in 3,7.")] = None,
    decimal: Decimal = None,
    as_json: AsJson = False,
    same_results: SameResults = False,
) -> None:
    """Take results, in any order. After the last one, print the answer."""
    from desdeo_lemoo.methods.lemoo import LEMOOMethod
    from desdeo_lemoo.ui import terminal

    numbers = (withdraw or "").replace(",", " ").split()
    if not all(map(str.isdecimal, numbers)) or not (tables or numbers):
        raise InputError("Name a table of results, or trials to give up, as in --withdraw 3,7.")
    options = terminal.Options(problem, resume=run, trust=_is_harmless(problem), same_results=same_results)
    with terminal.chatter_to_stderr(), terminal.opened(LEMOOMethod, options, quiet=True, evaluates=False) as method:
        told, answers = [_told(method, table, decimal) for table in tables or ()], method.answers
        if numbers:
            method.withdraw(map(int, numbers))
        changed = sum(len(method.take(each, replace)) for each in told)
    terminal.tell(f"New results: {changed}, of {sum(map(len, told))} given. {_standing(method)}")
    if method.answers[-1:] != answers[-1:]:
        print(method.answers[-1].to_json() if as_json else method.answers[-1])


def _is_harmless(problem: str) -> bool:
    """These commands evaluate nothing, so a problem file's command is never run."""
    return problem.lower().endswith(".toml")


def _told(method: "LEMOOMethod", table: Path, decimal: str | None) -> "list[Told]":
    from desdeo_lemoo.methods.laboratory import exchange

    return exchange.told_by_number(method.run, method.problem, table, decimal)


def _refuse_to_lose(method: "LEMOOMethod", out: Path) -> None:
    """Only a sheet that holds nothing new is written over."""
    import copy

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
