"""An answer as the page and the report show it: its badges, its first screen, and its sections of text and figures."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache
from importlib.resources import files
from typing import Any, Literal

import numpy as np
from jinja2 import Environment, Template

from desdeo_lemoo.core.space import Space
from desdeo_lemoo.explain.advice.hard_limits import limit_sentences
from desdeo_lemoo.explain.answer import Answer, reliability_at
from desdeo_lemoo.explain.builds.reliability import reserves_of
from desdeo_lemoo.explain.design import Design, objective_table, printed_values, variable_table, variable_titles
from desdeo_lemoo.explain.regions.describe import free_shares
from desdeo_lemoo.explain.regions.text import BY_THE_MODELS, has_causes, has_single_values, range_notes, range_text
from desdeo_lemoo.explain.wording.document import Block, Items, Table, as_html
from desdeo_lemoo.explain.wording.numbers import percent
from desdeo_lemoo.methods.answers.answering import goal_of
from desdeo_lemoo.methods.answers.revision import OUT_OF_DATE
from desdeo_lemoo.runs.run import Run
from desdeo_lemoo.ui import plots
from desdeo_lemoo.ui.geometry import place, spans

ROUNDED = "A value with ≈ is rounded, which may break a tight constraint. {} all its digits."
IN_FILES = "The CSV files have"
OTHERS_UNTESTED = (
    "What is said of built units holds only for the answer's own design. Those of the others are not tested."
)
_LONG_NUMBER = re.compile(r"(?<![\w.])-?(?=(?:0\.0*)?[1-9][\d.]{10})(\d+)\.\d+(?:e[-+]\d+)?(?!\w)")
ASSETS = files("desdeo_lemoo.ui") / "assets"
FIRST_VARIABLES = 7
"""So many fit on the first screen."""
_NOT_DRAWN = "no designs were drawn from them and evaluated"
_PLAIN_WORDS = {"reference point": "aspirations", "solution": "this design", "region": "ranges"}
"""The legends use the words of the page."""


@dataclass(frozen=True)
class Badge:
    text: str
    kind: Literal["good", "warn", "bad", "plain", "predicted"]


NO_UNITS = Badge("Built units not tested", "warn")


def asset(name: str) -> str:
    return (ASSETS / name).read_text(encoding="utf-8")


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


def built_html(answer: Answer) -> str:
    """Empty unless there is scatter, a scenario, or a constraint that the design sits on."""
    warning = answer.explanation.edge_warning(", under Alternatives,")
    return readable_html([*answer.build_blocks(), *filter(None, [warning])])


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
        claim=claim, leading=leading, others=others, notes=" ".join(notes), certified=region.certified
    )


def stops_blocks(answer: Answer) -> list[Block]:
    """What ends each variable's range."""
    tables = [block for block in answer.explanation.region_blocks(True) if isinstance(block, Table)]
    note = [BY_THE_MODELS] * has_causes(answer.explanation.region)
    return [*(retitled(table, dict.fromkeys(["Value", "From", "To"])) for table in tables), *note]


@dataclass(frozen=True)
class Section:
    name: str
    title: str
    html: str
    """Users' text in it is escaped."""
    figure: dict[str, Any] | None


def readable(text: str) -> str:
    """With six digits for each number that has more than ten, and at least three decimals."""
    return _LONG_NUMBER.sub(lambda long: f"≈{float(long[0]):.{max(6, len(long[1]) + 3)}g}", text)


def readable_html(blocks: list[Block], where: str = IN_FILES) -> str:
    """The values in tables and lists are rounded, and a note says `where` their digits are."""

    def rounded(block: Block) -> Block:
        if isinstance(block, Table):
            return Table(block.header, [[row[0], *map(readable, row[1:])] for row in block.rows])
        return Items([readable(item) for item in block.lines]) if isinstance(block, Items) else block

    html = as_html([rounded(block) for block in blocks])
    return html if html == as_html(blocks) else html + as_html([ROUNDED.format(where)])


def figure_data(figure: Any) -> dict[str, Any]:
    return json.loads(figure.to_json())


def sections(run: Run, answer: Answer) -> list[Section]:
    def section(name: str, title: str, blocks: list[Block], plot: Any = None) -> Section:
        figure = plot and figure_data(plot(run, answer))
        for trace in figure["data"] if figure else ():
            if trace.get("name") in _PLAIN_WORDS:
                trace["name"] = _PLAIN_WORDS[trace["name"]]
        return Section(name, title, readable_html(blocks), figure)

    explanation = answer.explanation
    parts = [
        section("found", "What was found", answer.summary_blocks(), plots.objectives),
        section("region", "How far it can move, and how sure we are", explanation.region_blocks(True), plots.region),
    ]
    rules = explanation.rule_blocks(True) + [
        block for family in explanation.families for block in family.design_blocks()
    ]
    parts.append(section("rules", "Where the good designs lie", rules, plots.designs))
    obstacles: list[Block] = [] if explanation.obstacles is None else explanation.obstacles.blocks()
    if answer.stated is not None and answer.hard_limits and answer.feasible:
        goal = goal_of(answer.stated, run.archive, answer.scale, run.settings, answer.steering)
        obstacles = [*limit_sentences(answer, goal), *obstacles]
    if obstacles:
        parts.append(section("obstacles", "What holds it back", obstacles))
    if explanation.sensitivity is not None and explanation.sensitivity.is_known:
        parts.append(section("sensitivity", "What matters", explanation.sensitivity.blocks()))
    if explanation.hints:
        hints = Items([hint.sentence() for hint in explanation.hints])
        parts.append(
            section("hints", "What to try next", [hints, *[OTHERS_UNTESTED] * bool(explanation.space.scatters)])
        )
    if answer.preference is not None:
        parts.append(section("preference", "What your rankings say", answer.preference.blocks(), plots.preference_tree))
    if answer.alternatives or offered_centre(answer):
        parts.append(section("alternatives", "Alternatives", _alternatives(answer)))
    if answer.preference is None and any(generation.best_fitness is not None for generation in answer.history):
        parts.append(section("search", "How the search went", [], plots.convergence))
    return [*parts, Section("stops", "What ends each range", as_html(stops_blocks(answer)), None)]


def offered_centre(answer: Answer) -> list[Design]:
    """Where scatter is stated, the design itself has the room that it needs."""
    centre = answer.centre if answer.explanation.reliability is None else None
    return [centre.design] if centre and (centre.variables != answer.variables).any() else []


def _alternatives(answer: Answer) -> list[Block]:
    space = answer.explanation.space
    offered = {"This design": answer.design} | {f"Design {other.number}": other for other in answer.alternatives}
    offered |= {f"Design {centre.number}, the centre": centre for centre in offered_centre(answer)}
    return [
        *[OTHERS_UNTESTED] * bool(space.scatters),
        objective_table(answer.scale, {title: design.objectives for title, design in offered.items()}),
        variable_table(space, {title: design.variables for title, design in offered.items()}),
    ]
