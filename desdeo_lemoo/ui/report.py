"""A run's report: one HTML file that needs nothing else."""

import os
from importlib.resources import files
from pathlib import Path
from typing import Any

from jinja2 import Environment
from plotly.offline import get_plotlyjs

from desdeo_lemoo.core.errors import InputError
from desdeo_lemoo.explain.design import Design, objective_table, variable_table
from desdeo_lemoo.explain.wording.document import Block, as_html
from desdeo_lemoo.runs.run import Run
from desdeo_lemoo.system.files import replacing
from desdeo_lemoo.ui.sections import sections


def asset(name: str) -> str:
    return files("desdeo_lemoo.ui").joinpath(f"assets/{name}").read_text(encoding="utf-8")


def report_html(run: Run) -> str:
    """About the answer that was chosen, or else the latest."""
    if not run.answers:
        raise InputError("The run has no answer to report yet.")
    chosen = run.decision.design if run.decision else None
    answer = run.answers[run.decision.answer - 1 if run.decision and run.decision.answer else -1]
    final: list[Block] = []
    if chosen is not None:
        final = [
            "The rest of this report is about this design."
            if chosen.row == answer.design.row
            else "It is an alternative to the design that is explained below.",
            *([] if chosen.feasible else ["It is NOT FEASIBLE."]),
            variable_table(run.archive.space, {"Value": chosen.variables}),
            objective_table(answer.scale, {"Value": chosen.objectives}),
        ]
    return (
        Environment(autoescape=True)
        .from_string(asset("report.html"))
        .render(
            title=run.label or "Design report",
            number=run.answers.index(answer) + 1,
            run=run,
            region=answer.explanation.region,
            feasible=answer.feasible,
            final=as_html(final),
            asked=as_html(_what_was_asked(run)),
            sections=sections(run, answer),
            style=asset("style.css"),
            plotly=get_plotlyjs(),
        )
    )


def write_report(method: Any, path: str | os.PathLike[str]) -> None:
    """Write the report of a method or its run."""
    path = Path(path)
    if path.suffix.lower() not in (".html", ".htm"):  # a slip must not overwrite the run itself
        raise InputError(f"The report's name must end in .html, unlike {path}.")
    page = report_html(getattr(method, "run", method))
    with replacing(path) as file:
        file.write(page.encode())


def _what_was_asked(run: Run) -> list[Block]:
    blocks: list[Block] = []
    rankings, given = run.rankings, 0
    for number, answer in enumerate(run.answers, 1):
        columns = {}
        if answer.reference is not None:
            blocks.append(f"Answer {number}, to a reference point:")
            columns["Hoped for"] = answer.reference
        elif answer.preference is not None and answer.preference.rankings > given:
            given = answer.preference.rankings
            blocks.append(f"Answer {number}, to a ranking:")
            ordered = sorted(zip(rankings[given - 1].levels, rankings[given - 1].rows, strict=True))
            for i, (level, row) in enumerate(ordered):
                columns[f"Place {level + 1}" + "\u200b" * i] = Design.at(
                    run.archive, row
                ).objectives  # tied titles must differ
        else:
            blocks.append(f"Answer {number}, after searching on:")
        blocks.append(objective_table(answer.scale, columns | {"Found": answer.objectives}))
    return blocks
