"""An answer as titled sections of text and figures, for the report and the page."""

import json
import re
from dataclasses import dataclass
from typing import Any

from desdeo_lemoo.explain.advice.hard_limits import limit_sentences
from desdeo_lemoo.explain.answer import Answer
from desdeo_lemoo.explain.design import Design, objective_table, variable_table
from desdeo_lemoo.explain.wording.document import Block, Items, Table, as_html
from desdeo_lemoo.methods.answers.answering import goal_of
from desdeo_lemoo.runs.run import Run
from desdeo_lemoo.ui import plots

ROUNDED = "A value with ≈ is rounded, which may break a tight constraint. {} all its digits."
IN_FILES = "The CSV files have"
OTHERS_UNTESTED = (
    "What is said of built units holds only for the answer's own design. Those of the others are not tested."
)
_LONG_NUMBER = re.compile(r"(?<![\w.])-?(?=(?:0\.0*)?[1-9][\d.]{10})(\d+)\.\d+(?:e[-+]\d+)?(?!\w)")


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
        return Section(name, title, readable_html(blocks), plot and figure_data(plot(run, answer)))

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
    return parts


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
