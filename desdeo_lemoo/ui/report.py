"""A run's report: one HTML file that needs nothing else."""

import os
from datetime import datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

from plotly.offline import get_plotlyjs

from desdeo_lemoo.core.errors import InputError
from desdeo_lemoo.core.scenarios import scenario_names
from desdeo_lemoo.core.variables import Choice, Integer, Levels, Variable
from desdeo_lemoo.explain.design import Design, objective_table, printed_values
from desdeo_lemoo.explain.wording.document import Block, Table, as_html, joined
from desdeo_lemoo.explain.wording.numbers import exact
from desdeo_lemoo.methods.answers.revision import OUT_OF_DATE
from desdeo_lemoo.runs.run import Run
from desdeo_lemoo.system.files import replacing
from desdeo_lemoo.ui import overview
from desdeo_lemoo.ui.recommendation import recommendation

_IN_OVERVIEW = ("found", "region", "preference")


def report_html(run: Run, title: str | None = None) -> str:
    """About the answer that was chosen, or else the latest."""
    if not run.answers:
        raise InputError("The run has no answer to report yet.")
    answer = (run.leading_answer or run.answers[-1]).as_of(run.archive)
    design = run.decision.design if run.decision else answer.design
    return overview.template("report.html").render(
        title=title or run.label or "Design report",
        date=datetime.now().astimezone().date().isoformat(),
        version=version("desdeo-lemoo"),
        answer=answer,
        design=design,
        run=run,
        evaluations=len(run.archive.runs) - len(run.archive.runs.withdrawn),
        badges=overview.badges(answer)
        if design.row == answer.design.row
        else overview.faults(run.archive.space, design, answer),
        first_page={
            title: overview.readable_html(blocks, "The appendix has")
            for title, blocks in recommendation(run, answer, design).items()
        },
        problem=as_html(_problem(run, design)),
        found=overview.found_html(answer),
        built=overview.built_html(answer),
        ranges=overview.ranges_html(answer, first=None, can_test=False),
        asked=as_html(_what_was_asked(run)),
        sections=[part for part in overview.sections(run, answer) if part.name not in _IN_OVERVIEW],
        words=overview.asset("words.html"),
        style=overview.asset("base.css") + overview.asset("report.css"),
        plotly=get_plotlyjs(),
    )


def write_report(method: Any, path: str | os.PathLike[str], *, title: str | None = None) -> None:
    """Write the report of a method or its run. `title` names the problem, in place of its label."""
    path = Path(path)
    if path.suffix.lower() not in (".html", ".htm"):  # a slip must not overwrite the run itself
        raise InputError(f"The report's name must end in .html, unlike {path}.")
    page = report_html(getattr(method, "run", method), title)
    with replacing(path) as file:
        file.write(page.encode())


def _problem(run: Run, design: Design) -> list[Block]:
    space, rows = run.archive.space, []
    for j, (variable, value) in enumerate(zip(space.variables, printed_values(space, design.variables), strict=True)):
        bounds = "; scatter ".join(filter(None, [_bounds(variable), overview.scatter_text(space, j)]))
        rows.append([space.names[j], variable.unit or "", bounds, value or "unused"])
    names = dict.fromkeys((*run.archive.constraint_names, *(c.text for c in space.constraints)))
    table = Table(["Variable", "Unit", "Bounds", f"Design {design.number}, with all digits"], rows)
    text = f"The constraints are: {'; '.join(names)}." if names else "There are no constraints."
    scenarios = "; ".join(scenario_names(run.archive.runs.space))
    return [table, text + f" The scenarios are: {scenarios}." * bool(scenarios)]


def _bounds(variable: Variable) -> str:
    if isinstance(variable, Levels | Choice):
        text = joined([str(v) for v in (variable.levels if isinstance(variable, Levels) else variable.choices)], "or")
    else:
        text = f"{exact(variable.least)} to {exact(variable.upper)}" + ", whole numbers" * isinstance(variable, Integer)
        text += "" if variable.step is None else f" in steps of {exact(variable.step)}"
        text += "" if variable.off is None else f", or {exact(variable.off)}"
    return f"{text}; only when {variable.when}" if variable.when else text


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
        if OUT_OF_DATE in answer.notes:
            blocks[-1] = f"Answer {answer.number} is out of date, since a result was corrected or withdrawn."
            continue
        blocks.append(objective_table(answer.scale, {"Found": answer.objectives} | columns))
        if answer.hard_limits:
            blocks.append(f"Its hard limits were: {'; '.join(limit.text for limit in answer.hard_limits)}.")
    return blocks
