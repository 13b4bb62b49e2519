"""What the page and the report say first of an answer: what was found, how sure we are, and how far it can move."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Literal

import numpy as np
from jinja2 import Environment, Template

from desdeo_lemoo.explain.answer import Answer
from desdeo_lemoo.explain.design import printed_values, variable_titles
from desdeo_lemoo.explain.regions.describe import free_shares
from desdeo_lemoo.explain.regions.text import range_text
from desdeo_lemoo.explain.wording.document import Block, Table, as_html
from desdeo_lemoo.explain.wording.numbers import percent
from desdeo_lemoo.runs.run import Run
from desdeo_lemoo.ui.geometry import place, spans
from desdeo_lemoo.ui.sections import Section, sections

FIRST_VARIABLES = 7
"""So many fit on the first screen."""
_PLAIN_WORDS = {"reference point": "aspirations", "solution": "this design", "region": "ranges"}


@dataclass(frozen=True)
class Badge:
    text: str
    kind: Literal["good", "warn", "bad", "plain", "predicted"]


def asset(name: str) -> str:
    return files("desdeo_lemoo.ui").joinpath(f"assets/{name}").read_text(encoding="utf-8")


@cache
def template(name: str) -> Template:
    return Environment(autoescape=True).from_string(asset(name))


def badges(answer: Answer) -> list[Badge]:
    region = answer.explanation.region
    if not answer.feasible:
        return [Badge("Not feasible", "bad")]
    if region.certified:
        sureness = Badge("Ranges certified", "good")
    else:
        shown = "not tested" if region.lower_bound is None else f"at least {percent(region.lower_bound, 0)} good"
        sureness = Badge(f"Ranges {shown}", "warn")
    return [Badge("Limits not met", "bad"), sureness] if answer.unmet else [sureness]


def retitled(table: Table, titles: Mapping[str, str | None]) -> Table:
    """With other titles. A column whose new title is None is left out."""
    header = [titles.get(title, title) for title in table.header]
    rows = [[cell for cell, title in zip(row, header, strict=True) if title is not None] for row in table.rows]
    return Table([title for title in header if title is not None], rows)


def found_html(answer: Answer) -> str:
    titles = {"Reference": "Aspiration", "Ideal": None, "Nadir": None}
    blocks = [retitled(block, titles) if isinstance(block, Table) else block for block in answer.summary_blocks()]
    if answer.preference is not None:
        blocks += answer.preference.blocks()
    return as_html(blocks)


def ranges_html(answer: Answer, first: int | None = FIRST_VARIABLES) -> str:
    """A bar per variable. Beyond the `first`, which must stay closest, they are folded away."""
    explanation = answer.explanation
    space, region = explanation.space, explanation.region
    claim, *notes = [block for block in explanation.region_blocks(True) if isinstance(block, str)]
    titles, values = variable_titles(space), printed_values(space, explanation.printed)
    bars: list[list[tuple[float, float]]] = [[] for _ in titles]
    for j, ends in spans(region.cut_box):
        if j in space.derived:
            ends = place(space, j, region.lower[j]), place(space, j, region.upper[j])
        bars[j].append(ends)
    rows = [
        {"title": title, "value": values[j], "range": range_text(region, j), "bars": bars[j]}
        | {"at": place(space, j, explanation.printed[j]), "log": space.variables[j].log}
        for j, title in enumerate(titles)
    ]
    is_first = np.argsort(np.argsort(free_shares(region.cut_box), kind="stable")) < (first or len(rows))
    leading, others = ([rows[j] for j in np.flatnonzero(which)] for which in (is_first, ~is_first))
    return template("ranges.html").render(
        claim=claim.replace("certify()", "a further test"),
        leading=leading,
        others=others,
        notes=" ".join(notes),
        certified=region.certified,
    )


def stops_blocks(answer: Answer) -> list[Block]:
    """What ends each variable's range."""
    tables = [block for block in answer.explanation.region_blocks(True) if isinstance(block, Table)]
    return [retitled(table, dict.fromkeys(["Value", "From", "To"])) for table in tables]


def worded_sections(run: Run, answer: Answer) -> list[Section]:
    """The answer's sections, whose legends use the words of the page, and one on what ends the ranges."""
    parts = sections(run, answer)
    for trace in (trace for part in parts if part.figure for trace in part.figure["data"] if "name" in trace):
        trace["name"] = _PLAIN_WORDS.get(trace["name"], trace["name"])
    return [*parts, Section("stops", "What ends each range", as_html(stops_blocks(answer)), None)]
