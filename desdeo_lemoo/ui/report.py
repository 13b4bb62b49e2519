"""A run's report: one HTML file that needs nothing else."""

import os
from pathlib import Path
from typing import Any

from plotly.offline import get_plotlyjs

from desdeo_lemoo.core.errors import InputError
from desdeo_lemoo.explain.design import Design, objective_table
from desdeo_lemoo.explain.wording.document import Block, as_html
from desdeo_lemoo.runs.run import Run
from desdeo_lemoo.system.files import replacing
from desdeo_lemoo.ui.overview import (
    asset,
    badges,
    design_blocks,
    faults,
    found_html,
    ranges_html,
    template,
    worded_sections,
)

_IN_OVERVIEW = ("found", "region", "preference")


def report_html(run: Run) -> str:
    """About the answer that was chosen, or else the latest."""
    if not run.answers:
        raise InputError("The run has no answer to report yet.")
    chosen = run.decision.design if run.decision else None
    answer = (run.leading_answer or run.answers[-1]).as_of(run.archive)
    final: list[Block] = []
    if chosen is not None and chosen.row == answer.design.row:
        final = [f"The design of answer {answer.number} was chosen, and this report is about it."]
    elif chosen is not None:
        final = [
            f"Design {chosen.number} was chosen. The ranges and reasons below are those of answer {answer.number}, "
            "which has another design.",
            *design_blocks(run, answer.scale, chosen),
        ]
    return template("report.html").render(
        title=run.label or "Design report",
        number=answer.number,
        run=run,
        badges=(chosen and faults(chosen, answer)) or badges(answer),
        final=as_html(final),
        found=found_html(answer),
        ranges=ranges_html(answer, first=None),
        asked=as_html(_what_was_asked(run)),
        sections=[part for part in worded_sections(run, answer) if part.name not in _IN_OVERVIEW],
        words=asset("words.html"),
        style=asset("base.css") + asset("report.css"),
        plotly=get_plotlyjs(),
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
    for answer in run.answers:
        columns = {}
        if answer.reference is not None:
            blocks.append(f"Answer {answer.number}, to aspirations:")
            columns = {"Aspiration": answer.reference, "Ideal": answer.scale.ideal, "Nadir": answer.scale.nadir}
        elif answer.preference is not None and answer.preference.rankings > given:
            given = answer.preference.rankings
            blocks.append(f"Answer {answer.number}, to a ranking:")
            for level, row in sorted(zip(rankings[given - 1].levels, rankings[given - 1].rows, strict=True)):
                columns[f"Place {level + 1}: design {run.archive.numbers[row]}"] = Design.at(
                    run.archive, row
                ).objectives
        else:
            how = "after searching on" if answer.stated is None else f"to a preference ({answer.stated.kind})"
            blocks.append(f"Answer {answer.number}, {how}:")
        blocks.append(objective_table(answer.scale, {"Found": answer.objectives} | columns))
    return blocks
