"""The `lemoo` command. Each command imports what it needs, so that `--help` answers at once."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from desdeo_lemoo.core.errors import InputError, LemooError
from desdeo_lemoo.system.lifetime import whole_command
from desdeo_lemoo.ui import queue_commands, table_commands
from desdeo_lemoo.ui.arguments import (
    REFERENCE_HELP,
    AsJson,
    Budget,
    Earlier,
    From,
    Ideal,
    Jobs,
    Nadir,
    OverScenarios,
    Paper,
    ProblemName,
    Reliability,
    Resume,
    SameResults,
    Save,
    Seed,
    Timeout,
    Tolerance,
    TotalBudget,
    Trust,
    given_settings,
    typed_values,
)

app = typer.Typer(
    help="Find the best design for what you hope for, and see how far it can move and stay good.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


@app.command()
def solve(
    problem: ProblemName,
    reference: Annotated[str | None, typer.Option(help=REFERENCE_HELP)] = None,
    as_json: AsJson = False,
    seed: Seed = None,
    budget: Budget = None,
    tolerance: Tolerance = None,
    reliability: Reliability = None,
    over_scenarios: OverScenarios = None,
    ideal: Ideal = None,
    nadir: Nadir = None,
    jobs: Jobs = None,
    timeout: Timeout = None,
    paper: Paper = False,
    save: Save = None,
    resume: Resume = None,
    same_results: SameResults = False,
    origin: From = None,
    earlier: Earlier = None,
    total_budget: TotalBudget = None,
    trust: Trust = False,
) -> None:
    """Find the best design for a reference point. Without one, hold a dialogue."""
    from desdeo_lemoo.methods.lemoo import LEMOOMethod
    from desdeo_lemoo.ui.dialogue import reference_dialogue
    from desdeo_lemoo.ui.terminal import Options, chatter_to_stderr, opened, progress_bar

    settings = given_settings(
        budget=budget, total_budget=total_budget, tolerance=tolerance, n_jobs=jobs, timeout=timeout,
        reliability=reliability, over_scenarios=over_scenarios,
    )  # fmt: skip
    options = Options(problem, paper, ideal, nadir, seed, save, resume, trust, settings, same_results, origin, earlier)
    if reference is None and not as_json:
        with opened(LEMOOMethod, options) as method:
            return reference_dialogue(method)
    if reference is None and resume is None:
        raise InputError("--json needs a --reference.")
    with chatter_to_stderr(), opened(LEMOOMethod, options) as method, progress_bar(method):
        point = typed_values(reference)
        if method.run.task is not None and method.run.task.kind == "certify":
            method.iterate()
        if not method.has_answered(point):
            method.iterate(point)
    print(method.answers[-1].to_json() if as_json else method.answers[-1])


@app.command()
def rank(
    problem: ProblemName,
    seed: Seed = None,
    budget: Budget = None,
    tolerance: Tolerance = None,
    reliability: Reliability = None,
    over_scenarios: OverScenarios = None,
    ideal: Ideal = None,
    nadir: Nadir = None,
    jobs: Jobs = None,
    timeout: Timeout = None,
    paper: Paper = False,
    save: Save = None,
    resume: Resume = None,
    same_results: SameResults = False,
    origin: From = None,
    earlier: Earlier = None,
    total_budget: TotalBudget = None,
    trust: Trust = False,
) -> None:
    """Steer by ranking a few designs at a time."""
    from desdeo_lemoo.methods.ranking import RankingMethod
    from desdeo_lemoo.ui.dialogue import ranking_dialogue
    from desdeo_lemoo.ui.terminal import Options, opened

    settings = given_settings(
        budget=budget, total_budget=total_budget, tolerance=tolerance, n_jobs=jobs, timeout=timeout,
        reliability=reliability, over_scenarios=over_scenarios,
    )  # fmt: skip
    with opened(
        RankingMethod,
        Options(problem, paper, ideal, nadir, seed, save, resume, trust, settings, same_results, origin, earlier),
    ) as method:
        ranking_dialogue(method)


@app.command()
def assess(
    problem: ProblemName,
    run: queue_commands.RunFile,
    scatter: Annotated[
        str | None, typer.Option(help="Other tolerances, as in R1=+-5%,gap=0.02, or one for all, as in +-5%.")
    ] = None,
    design: Annotated[
        str | None, typer.Option(help="Another design, changes to the answer's as in R1=24000, or centre.")
    ] = None,
    evaluations: Annotated[
        int | None, typer.Option(help="By default 59 for each scenario. With 0, the models answer alone.")
    ] = None,
    as_json: AsJson = False,
    jobs: Jobs = None,
    same_results: SameResults = False,
    trust: Trust = False,
) -> None:
    """Test how many built units of a saved run's design work, perhaps with other tolerances."""
    from pydantic import TypeAdapter

    from desdeo_lemoo.methods.lemoo import LEMOOMethod
    from desdeo_lemoo.methods.ranking import RankingMethod
    from desdeo_lemoo.runs import storage
    from desdeo_lemoo.ui.dialogue import assessed
    from desdeo_lemoo.ui.terminal import Options, chatter_to_stderr, opened, progress_bar

    stored = storage.read(run).run
    if not stored.answers or (stored.task and stored.task.kind != "assess"):  # a new step would give that one up
        raise InputError(f"{run} has no answer yet, or a step that is unfinished. Go on with that first.")
    kind: Any = LEMOOMethod if stored.settings.preset in LEMOOMethod.presets else RankingMethod
    options = Options(problem, resume=run, trust=trust, settings=given_settings(n_jobs=jobs), same_results=same_results)
    with chatter_to_stderr(), opened(kind, options, quiet=True) as method, progress_bar(method):
        found = assessed(method, scatter, design, evaluations)
    print(TypeAdapter(type(found)).dump_json(found).decode() if as_json else found)


app.command()(queue_commands.ask)
app.command()(queue_commands.tell)
app.command()(table_commands.suggest)
app.command()(table_commands.explain)


@app.command()
def study(
    name: Annotated[str, typer.Argument(help="compare, hundred, decision, search, regions, ranking, speed or paper.")],
    out: Annotated[Path, typer.Option(help="A new folder, or one of an interrupted study to resume.")],
    quick: Annotated[bool, typer.Option("--quick", help="A tiny version, to see the output.")] = False,
    minutes: Annotated[float | None, typer.Option(min=0, help="Start no run after this long.")] = None,
    jobs: Jobs = None,
) -> None:
    """Reproduce the papers, or compare with other methods."""
    from desdeo_lemoo.explain.wording.document import as_text
    from desdeo_lemoo.study import STUDIES, Runner
    from desdeo_lemoo.study.desdeo_peers import skip_compiling

    if name not in STUDIES:
        raise InputError(f"There is no study called {name!r}. Choose one of {', '.join(STUDIES)}.")
    if quick:
        skip_compiling()
    # In a quick study, starting the workers would take longer than the work.
    print(as_text(STUDIES[name](Runner(out, jobs or (1 if quick else -1), minutes), quick)))


@app.command()
def report(
    run: Annotated[Path, typer.Argument(help="A saved run.")],
    out: Annotated[Path, typer.Option(help="The HTML file to write.")] = Path("report.html"),
) -> None:
    """Write a saved run's report: one HTML file that opens offline."""
    from desdeo_lemoo.runs import storage
    from desdeo_lemoo.ui.report import write_report

    stored = storage.read(run).run
    write_report(stored, out, title=stored.label or run.stem)
    print(f"Wrote {out}")


@app.command()
def serve(
    problem: ProblemName,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8765,
    browser: Annotated[bool, typer.Option(help="Open the page in a browser.")] = True,
    seed: Seed = None,
    budget: Budget = None,
    tolerance: Tolerance = None,
    reliability: Reliability = None,
    over_scenarios: OverScenarios = None,
    ideal: Ideal = None,
    nadir: Nadir = None,
    jobs: Jobs = None,
    timeout: Timeout = None,
    save: Save = None,
    resume: Resume = None,
    same_results: SameResults = False,
    origin: From = None,
    earlier: Earlier = None,
    total_budget: TotalBudget = None,
    trust: Trust = False,
) -> None:
    """Open a page for the decision maker. The same command later continues the same run."""
    from desdeo_lemoo.ui.page.server import serve_page
    from desdeo_lemoo.ui.terminal import Options

    settings = given_settings(
        budget=budget, total_budget=total_budget, tolerance=tolerance, n_jobs=jobs, timeout=timeout,
        reliability=reliability, over_scenarios=over_scenarios,
    )  # fmt: skip
    serve_page(
        Options(problem, False, ideal, nadir, seed, save, resume, trust, settings, same_results, origin, earlier),
        port,
        browser,
    )


def main() -> None:
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(errors="backslashreplace")  # a name may not fit the terminal's encoding
    try:
        with whole_command():
            app()
    except (LemooError, OSError) as error:
        from desdeo_lemoo.explain.wording.document import plain

        sys.exit("\n".join(map(plain, f"Error: {error}".splitlines())))
