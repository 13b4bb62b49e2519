"""The commands that work from tables of results. Each imports what it needs, so that `--help` answers at once."""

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
    Seed,
    typed_formulas,
    typed_names,
    typed_values,
    with_options,
)

if TYPE_CHECKING:
    import pandas as pd

    from desdeo_lemoo.explain.wording.document import Block

Reference = Annotated[str, typer.Option(help=REFERENCE_HELP)]
MOST_PRINTED = 24
"""Suggestions, when a file has them all."""


@with_options("seed", "reliability", "over_scenarios", "ideal", "nadir", "trust")
def suggest(
    options: Options,
    problem: ProblemName,
    reference: Reference,
    tables: Annotated[list[Path] | None, typer.Argument(help="CSV files or workbooks; none at the start.")] = None,
    count: Annotated[int, typer.Option(help="How many experiments to suggest.")] = 4,
    fix: Annotated[list[str] | None, typer.Option(help="Hold a variable for this batch, as in T=70.")] = None,
    out: Annotated[Path | None, typer.Option(help="A new .csv or .xlsx file to write them to.")] = None,
    decimal: Decimal = None,
) -> None:
    """Suggest a laboratory's next experiments from those so far, and show the best of these."""
    from desdeo_lemoo.core.settings import Settings
    from desdeo_lemoo.methods.exports import with_units
    from desdeo_lemoo.methods.laboratory.suggesting import Laboratory
    from desdeo_lemoo.tables.writing import write_table
    from desdeo_lemoo.ui.loading import load_problem
    from desdeo_lemoo.ui.terminal import chatter_to_stderr, worded

    if out is not None and out.exists():
        raise InputError(f"{out} exists already. Choose another name, or remove it first.")
    with chatter_to_stderr():
        # A problem file's command is never run.
        known = load_problem(problem, trust=options.trust or problem.lower().endswith(".toml"))
        point, best, worst = map(typed_values, (reference, options.ideal, options.nadir))
        settings = Settings(**options.settings)
        laboratory = Laboratory.reading(known, tables, point or [], best, worst, options.seed, decimal, settings)
        designs, added = laboratory.suggestions(count, _fixed(fix or []))
        answer = laboratory.best_so_far()
    if out is not None:
        write_table(out, laboratory.sheet(designs, added, for_file=True), laboratory.log.layout, overwrite=False)
    so_far = answer.blocks() if answer else [" ".join([*laboratory.log.report, "There are no results yet."])]
    designs, added = (with_units(table, laboratory.given.run) for table in (designs, added))
    print(worded([*so_far, *_suggestion_blocks(designs, added, out)]))


@with_options("budget", "tolerance", "reliability", "over_scenarios", "ideal", "nadir", "trust")
def explain(
    options: Options,
    results: Annotated[list[Path], typer.Argument(help="A CSV file or workbook; several, with --problem.")],
    reference: Reference,
    variables: Annotated[str | None, typer.Option(help='Column names, as in x1,x2,"width, mm".')] = None,
    objectives: Annotated[str | None, typer.Option(help='Column names, or formulas such as "abs(pH - 7)".')] = None,
    constraints: Annotated[
        list[str] | None, typer.Option(help='Formulas such as "CL >= 0.6", or columns that must be true or >= 0.')
    ] = None,
    maximize: Annotated[str | None, typer.Option(help="The objectives to maximise.")] = None,
    decimal: Decimal = None,
    problem: Annotated[
        str | None, typer.Option(help="Take the columns from this problem, and certify on it if it can be run.")
    ] = None,
    as_json: AsJson = False,
    seed: Seed = 0,
) -> None:
    """Explain the best design of a table of experiments, a simulation log or another method's results."""
    from desdeo_lemoo.core.settings import Settings
    from desdeo_lemoo.methods.posthoc.external import explain_results
    from desdeo_lemoo.ui.loading import load_problem
    from desdeo_lemoo.ui.terminal import chatter_to_stderr, print_answer

    if problem is None and not (variables and objectives):
        raise InputError("Name the columns with --variables and --objectives.")
    with chatter_to_stderr():
        answer = explain_results(
            results,
            typed_values(reference) or [],
            problem=load_problem(problem, trust=options.trust) if problem else None,
            variables=typed_names(variables),
            objectives=typed_formulas([objectives or ""]),
            constraints=typed_formulas(constraints),
            maximize=typed_formulas([maximize or ""]),
            ideal=typed_values(options.ideal),
            nadir=typed_values(options.nadir),
            decimal=decimal,
            settings=Settings(**options.settings),
            seed=seed or 0,
        )
    print_answer(answer, as_json)


def _fixed(texts: list[str]) -> dict[str, str]:
    fixed: dict[str, str] = {}
    for text in texts:
        if not isinstance(values := typed_values(text), dict) or values.keys() & fixed:
            raise InputError(f"--fix names each variable once, as in --fix T=70, unlike {text!r}.")
        fixed |= values
    return fixed


def _suggestion_blocks(designs: "pd.DataFrame", added: "pd.DataFrame", out: Path | None) -> "list[Block]":
    from desdeo_lemoo.explain.wording.document import Items, Table
    from desdeo_lemoo.explain.wording.numbers import exact

    count, shown = len(designs), MOST_PRINTED if out else len(designs)
    cells = (
        designs.head(shown)
        .astype(object)
        .apply(lambda c: c.map(lambda v: "" if v is None or v != v else exact(v) if isinstance(v, float) else str(v)))
    )
    numbers = added.iloc[:shown, :-1].dropna(axis=1)
    header = ["", *cells.columns, *numbers.columns[::2]]
    rows = [
        [str(i + 1), *values, *(f"{exact(v)} +/- {exact(d)}" for v, d in pairs.reshape(-1, 2))]
        for i, (values, pairs) in enumerate(zip(cells.to_numpy(), numbers.to_numpy(), strict=True))
    ]
    by_reason: dict[str, list[str]] = {}
    for i, why in enumerate(added.iloc[:shown, -1], 1):
        by_reason.setdefault(why, []).append(str(i))
    reasons = Items([f"{', '.join(places)}: {why}" for why, places in by_reason.items()])
    lead = "The next experiment:" if count == 1 else f"The next {count:,} experiments:"
    lead = lead if count <= shown else f"The first {shown} of the next {count:,} experiments:"
    ending = f"Wrote {out}. Fill in the results there, and give it with the other tables next time."
    return [lead, Table(header, rows), "Why they were chosen:", reasons, *([ending] if out else [])]
