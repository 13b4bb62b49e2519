"""An answer as titled sections of text and figures, for the report and the page."""

import json
from dataclasses import dataclass
from typing import Any

import numpy as np

from desdeo_lemoo.explain.answer import Answer
from desdeo_lemoo.explain.design import objective_table, variable_table
from desdeo_lemoo.explain.wording.document import Block, Items, as_html
from desdeo_lemoo.explain.wording.numbers import number
from desdeo_lemoo.runs.run import Run
from desdeo_lemoo.ui import plots


@dataclass(frozen=True)
class Section:
    name: str
    title: str
    html: str
    """Users' text in it is escaped."""
    figure: dict[str, Any] | None


def figure_data(figure: Any) -> dict[str, Any]:
    return json.loads(figure.to_json())


def sections(run: Run, answer: Answer) -> list[Section]:
    def section(name: str, title: str, blocks: list[Block], plot: Any = None) -> Section:
        return Section(name, title, as_html(blocks), plot and figure_data(plot(run, answer)))

    explanation = answer.explanation
    parts = [
        section("found", "What was found", answer.summary_blocks(), plots.objectives),
        section("region", "How far it can move, and how sure we are", explanation.region_blocks(True), plots.region),
    ]
    rules = explanation.rule_blocks(True) + [
        block for family in explanation.families for block in family.design_blocks()
    ]
    parts.append(section("rules", "Where the good designs lie", rules, plots.designs))
    if explanation.obstacles is not None:
        parts.append(section("obstacles", "What holds it back", explanation.obstacles.blocks()))
    if explanation.sensitivity is not None and explanation.sensitivity.is_known:
        parts.append(section("sensitivity", "What matters", explanation.sensitivity.blocks()))
    if explanation.hints:
        parts.append(section("hints", "What to try next", [Items([hint.sentence() for hint in explanation.hints])]))
    if answer.preference is not None:
        parts.append(section("preference", "What your rankings say", answer.preference.blocks(), plots.preference_tree))
    if answer.alternatives:
        parts.append(section("alternatives", "Alternatives", _alternatives(answer)))
    if answer.preference is None and any(generation.best_fitness is not None for generation in answer.history):
        parts.append(section("search", "How the search went", [], plots.convergence))
    return parts


def _alternatives(answer: Answer) -> list[Block]:
    space = answer.explanation.space
    offered = {"This design": answer.design} | {f"Design {other.number}": other for other in answer.alternatives}
    short = {
        title: np.where(space.discrete, design.variables, [float(number(value)) for value in design.variables])
        for title, design in offered.items()
    }
    return [
        objective_table(answer.scale, {title: design.objectives for title, design in offered.items()}),
        "The variables have six digits here. The run's archive has all of them.",
        variable_table(space, short),
    ]
