"""What the page and the report say first of an answer: what was found, how sure we are, and how far it can move."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache
from importlib.resources import files
from typing import Literal

import numpy as np
from jinja2 import Environment, Template

from desdeo_lemoo.core.space import Space
from desdeo_lemoo.explain.answer import Answer, reliability_at
from desdeo_lemoo.explain.builds.reliability import reserves_of
from desdeo_lemoo.explain.design import Design, printed_values, variable_table, variable_titles
from desdeo_lemoo.explain.regions.describe import free_shares
from desdeo_lemoo.explain.regions.text import BY_THE_MODELS, has_causes, has_single_values, range_notes, range_text
from desdeo_lemoo.explain.wording.document import Block, Table, as_html
from desdeo_lemoo.explain.wording.numbers import percent
from desdeo_lemoo.methods.answers.revision import OUT_OF_DATE
from desdeo_lemoo.runs.run import Run
from desdeo_lemoo.ui.geometry import place, spans
from desdeo_lemoo.ui.sections import IN_FILES, ROUNDED, Section, readable, readable_html, sections

FIRST_VARIABLES = 7
"""So many fit on the first screen."""
_NOT_DRAWN = "no designs were drawn from them and evaluated"
_PLAIN_WORDS = {"reference point": "aspirations", "solution": "this design", "region": "ranges"}


@dataclass(frozen=True)
class Badge:
    text: str
    kind: Literal["good", "warn", "bad", "plain", "predicted"]


NO_UNITS = Badge("Built units not tested", "warn")


def asset(name: str) -> str:
    return files("desdeo_lemoo.ui").joinpath(f"assets/{name}").read_text(encoding="utf-8")


@cache
def template(name: str) -> Template:
    return Environment(autoescape=True).from_string(asset(name))


def faults(space: Space, design: Design, beside: Answer | None) -> list[Badge]:
    """What an evaluated design breaks, or may break as it is built. Nothing about such a design may be green."""
    missed = () if beside is None else beside.limits_missed(design.objectives)
    texts = ["Not feasible"] * (not design.feasible) + [f"Misses the hard limit {limit}" for limit in missed]
    if texts or not space.scatters:
        return [Badge(text, "bad") for text in texts]
    if (claim := reliability_at(design, beside)) is not None and claim.falls_short:
        return [Badge("Not reliable enough", "bad")]
    if claim is None and beside and (design.constraints < reserves_of(beside.explanation.reliability, design)).any():
        return [Badge("Less margin than the scatter needs", "bad")]
    return [] if claim is not None and claim.samples else [NO_UNITS]


def proven(design: Design, beside: Answer | None) -> list[Badge]:
    """The claim of an answer's own design. It is green only if it is all that was asked for."""
    if (claim := reliability_at(design, beside)) is None or claim.lower_bound is None or claim.falls_short:
        return []
    text = f"At least {percent(claim.lower_bound, int(claim.is_shown))} of units work"
    return [Badge(text, "good") if claim.is_shown else Badge(f"{text}; {percent(claim.required)} not shown", "warn")]


def badges(answer: Answer) -> list[Badge]:
    region, found = answer.explanation.region, faults(answer.explanation.space, answer.design, answer)
    if OUT_OF_DATE in answer.notes:
        return [Badge("Out of date", "bad")]
    if not answer.feasible:
        return found
    found = found or proven(answer.design, answer)
    if region.certified:
        is_green = all(badge.kind == "good" for badge in found) and not has_single_values(region)
        return [*found, Badge("Ranges certified", "good" if is_green else "plain")]
    shown = "not tested" if region.lower_bound is None else f"at least {percent(region.lower_bound, 0)} good"
    return [*found, Badge(f"Ranges {shown}", "warn")]


def scatter_text(space: Space, column: int) -> str:
    scatter = space.scatters.get(column)
    return "" if scatter is None else str(scatter).replace("+-", "±") if scatter.is_uniform else f"σ = {scatter}"  # noqa: RUF001


def retitled(table: Table, titles: Mapping[str, str | None]) -> Table:
    """With other titles. A column whose new title is None is left out."""
    header = [titles.get(title, title) for title in table.header]
    rows = [[cell for cell, title in zip(row, header, strict=True) if title is not None] for row in table.rows]
    return Table([title for title in header if title is not None], rows)


def found_html(answer: Answer, with_recipe: bool = False) -> str:
    titles = {"Reference": "Aspiration", "Ideal": None, "Nadir": None}
    blocks = [retitled(block, titles) if isinstance(block, Table) else block for block in answer.summary_blocks()]
    if with_recipe:
        blocks.insert(
            1, variable_table(answer.explanation.space, {f"Experiment {answer.design.number}": answer.variables})
        )
    if answer.preference is not None:
        blocks += answer.preference.blocks()
    return readable_html(blocks)


def built_html(answer: Answer, centre_at: str) -> str:
    """Empty unless there is scatter, a scenario, or a constraint that the design sits on."""
    return readable_html([*answer.build_blocks(), *filter(None, [answer.explanation.edge_warning(centre_at)])])


def ranges_html(answer: Answer, first: int | None = FIRST_VARIABLES, can_test: bool = True) -> str:
    """A bar per variable. Beyond the `first`, which must stay closest, they are folded away."""
    explanation = answer.explanation
    space, region = explanation.space, explanation.region
    if not can_test and region.lower_bound is None and answer.feasible:
        explanation = replace(explanation, region=replace(region, reason=_NOT_DRAWN))
    claim, notes = explanation.region_claim(), range_notes(region)
    if answer.unmet:
        claim += " Good does not mean here that your hard limits are met."
    titles, values = variable_titles(space), printed_values(space, explanation.printed)
    bars: list[list[tuple[float, float]]] = [[] for _ in titles]
    for j, ends in spans(region.cut_box):
        if j in space.derived:
            ends = place(space, j, region.lower[j]), place(space, j, region.upper[j])
        bars[j].append(ends)
    rows = [
        {"title": title, "value": readable(values[j]), "range": readable(range_text(region, j)), "bars": bars[j]}
        | {"at": place(space, j, explanation.printed[j]), "log": space.variables[j].log}
        for j, title in enumerate(titles)
    ]
    notes += [ROUNDED.format(IN_FILES)] * any("≈" in f"{row['value']}{row['range']}" for row in rows)
    is_first = np.argsort(np.argsort(free_shares(region.cut_box), kind="stable")) < (first or len(rows))
    leading, others = ([rows[j] for j in np.flatnonzero(which)] for which in (is_first, ~is_first))
    return template("ranges.html").render(
        claim=claim,
        leading=leading,
        others=others,
        notes=" ".join(notes),
        certified=region.certified,
    )


def stops_blocks(answer: Answer) -> list[Block]:
    """What ends each variable's range."""
    tables = [block for block in answer.explanation.region_blocks(True) if isinstance(block, Table)]
    note = [BY_THE_MODELS] * has_causes(answer.explanation.region)
    return [*(retitled(table, dict.fromkeys(["Value", "From", "To"])) for table in tables), *note]


def worded_sections(run: Run, answer: Answer) -> list[Section]:
    """The answer's sections, whose legends use the words of the page, and one on what ends the ranges."""
    parts = sections(run, answer)
    for trace in (trace for part in parts if part.figure for trace in part.figure["data"] if "name" in trace):
        trace["name"] = _PLAIN_WORDS.get(trace["name"], trace["name"])
    return [*parts, Section("stops", "What ends each range", as_html(stops_blocks(answer)), None)]
