"""The `lemoo` command. Each command imports what it needs, so that `--help` answers at once."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from desdeo_lemoo.core.errors import InputError, LemooError
from desdeo_lemoo.system.lifetime import whole_command
from desdeo_lemoo.ui import queue_commands, table_commands
from desdeo_lemoo.ui.arguments import (
    REFERENCE_HELP,
    AsJson,
    Jobs,
    Options,
    ProblemName,
    RunFile,
    typed_values,
    with_options,
)

app = typer.Typer(
    help="Find the best design for what you hope for, and see how far it can move and stay good.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


@app.command()
@with_options()
def solve(
    options: Options,
    problem: ProblemName,
    reference: Annotated[str | None, typer.Option(help=REFERENCE_HELP)] = None,
    as_json: AsJson = False,
) -> None:
    """Find the best design for a reference point. Without one, hold a dialogue."""
    from desdeo_lemoo.methods.lemoo import LEMOOMethod
    from desdeo_lemoo.ui.dialogue import reference_dialogue
    from desdeo_lemoo.ui.terminal import chatter_to_stderr, opened, print_answer, progress_bar

    if reference is None and not as_json:
        with opened(LEMOOMethod, problem, options) as method:
            return reference_dialogue(method)
    if reference is None and options.resume is None:
        raise InputError("--json needs a --reference.")
    with chatter_to_stderr(), opened(LEMOOMethod, problem, options) as method, progress_bar(method):
        point = typed_values(reference)
        if method.run.task is not None and method.run.task.kind == "certify":
            method.iterate()
        if not method.has_answered(point):
            method.iterate(point)
    print_answer(method.answers[-1], as_json)


@app.command()
@with_options()
def rank(options: Options, problem: ProblemName) -> None:
    """Steer by ranking a few designs at a time."""
    from desdeo_lemoo.methods.ranking import RankingMethod
    from desdeo_lemoo.ui.dialogue import ranking_dialogue
    from desdeo_lemoo.ui.terminal import opened

    with opened(RankingMethod, problem, options) as method:
        ranking_dialogue(method)


@app.command()
@with_options("jobs", "same_results", "trust")
def assess(
    options: Options,
    problem: ProblemName,
    run: RunFile,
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
) -> None:
    """Test how many built units of a saved run's design work, perhaps with other tolerances."""
    from pydantic import TypeAdapter

    from desdeo_lemoo.methods.lemoo import LEMOOMethod
    from desdeo_lemoo.methods.ranking import RankingMethod
    from desdeo_lemoo.runs import storage
    from desdeo_lemoo.ui.dialogue import assessed
    from desdeo_lemoo.ui.terminal import chatter_to_stderr, opened, progress_bar, worded

    stored = storage.read(run).run
    if not stored.answers or (stored.task and stored.task.kind != "assess"):  # a new step would give that one up
        raise InputError(f"{run} has no answer yet, or a step that is unfinished. Go on with that first.")
    kind: Any = LEMOOMethod if stored.settings.preset in LEMOOMethod.presets else RankingMethod
    options = replace(options, resume=run)
    with chatter_to_stderr(), opened(kind, problem, options, quiet=True) as method, progress_bar(method):
        found = assessed(method, scatter, design, evaluations)
    print(TypeAdapter(type(found)).dump_json(found).decode() if as_json else worded(found))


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
@with_options(without=("paper",))
def serve(
    options: Options,
    problem: ProblemName,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8765,
    browser: Annotated[bool, typer.Option(help="Open the page in a browser.")] = True,
) -> None:
    """Open a page for the decision maker. The same command later continues the same run."""
    from desdeo_lemoo.ui.page.server import serve_page

    serve_page(problem, options, port, browser)


def main() -> None:
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(errors="backslashreplace")  # a name may not fit the terminal's encoding
    try:
        with whole_command():
            app()
    except (LemooError, OSError) as error:
        from desdeo_lemoo.explain.wording.document import plain

        sys.exit("\n".join(map(plain, f"Error: {error}".splitlines())))
