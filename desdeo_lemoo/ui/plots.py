"""Plotly figures of a run. Each takes a method, and the answer to draw if not the latest."""

import html
import textwrap
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import plotly.graph_objects as go

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.core.errors import InputError
from desdeo_lemoo.core.inputs import position
from desdeo_lemoo.core.variables import Variable
from desdeo_lemoo.explain.design import printed_value, printed_values, variable_titles
from desdeo_lemoo.explain.goodness import Goodness
from desdeo_lemoo.explain.preference import CLEAR, PreferenceNode
from desdeo_lemoo.explain.regions.cut_box import CutBox
from desdeo_lemoo.explain.regions.text import range_text
from desdeo_lemoo.explain.wording.numbers import number
from desdeo_lemoo.runs.run import Run
from desdeo_lemoo.ui.geometry import outline, place, spans, telling_variables, view

# Okabe and Ito's colours. Shapes and dashes repeat what they say, for colour-blind readers and for print.
BLUE, SKY, GREEN, ORANGE, VERMILION = "#0072B2", "#56B4E9", "#009E73", "#E69F00", "#D55E00"
INK, GREY, PALE = "#1c2530", "#7b8794", "#e2e7ec"
SOLUTION_MARKER = {"symbol": "diamond-tall", "size": 12, "color": ORANGE, "line": {"color": INK, "width": 1}}
DASHES = ("dash", "dot", "dashdot")
MOST_POINTS = 1500


def region(method: Any, answer: Any = None) -> go.Figure:
    """Each variable's range within its bounds, with the solution, the coupled rule's ranges and other families."""
    run = _run(method)
    explanation = run.answer(answer).as_of(run.archive).explanation
    space, found = explanation.space, explanation.region
    titles = [
        _shortened(title) + " (log scale)" * v.log
        for title, v in zip(variable_titles(space), space.variables, strict=True)
    ]
    left, right = (
        [_shortened(text) for text in map(printed_value, space.variables, bound)]
        for bound in (space.lower, space.upper)
    )
    figure = _parallel_axes(titles, left, right, height=48)
    shown = [range_text(found, j) for j in range(len(titles))]
    for row, text in enumerate(shown):
        figure.add_annotation(
            x=0.5, y=row, text=f"<b>{_shortened(text)}</b>", showarrow=False, yshift=-16, font_size=11
        )

    def bars(name: str, box: CutBox, width: float, marker: dict[str, Any]) -> None:
        rows, ends = zip(*spans(box), strict=True)
        low, high = np.transpose(ends)
        figure.add_bar(x=high - low, base=low, y=rows, width=width, orientation="h", marker=marker, name=name)

    def marks(name: str, design: Floats, marker: dict[str, Any]) -> None:
        values = printed_values(space, design)
        hover = [
            f"{_wrapped(variable)}: {_wrapped(value)}" for variable, value in zip(space.names, values, strict=True)
        ]
        places = [place(space, j, value) for j, value in enumerate(design)]
        figure.add_scatter(
            x=places, y=np.arange(len(places)), mode="markers", marker=marker, name=name, hovertext=hover
        )

    for rule in explanation.rules:
        if rule.couplings:
            bars("range when coupled", rule.cut_box, 0.16, {"color": SKY})
    hatched = {"color": "white", "line_color": GREY, "pattern_shape": "/"}
    name = "certified range" if found.certified else "range, not certified"
    bars(
        name,
        replace(found.cut_box, lower=found.lower, upper=found.upper),
        0.3,
        {"color": BLUE} if found.certified else hatched,
    )
    for i, family in enumerate(explanation.families):
        marks(f"family {i + 2}", family.design.variables, _family_marker(i))
    marks("solution", explanation.printed, SOLUTION_MARKER)
    return figure.update_traces(hoverinfo="text").update_layout(barmode="overlay")


def objectives(method: Any, answer: Any = None) -> go.Figure:
    """Parallel axes, each from the ideal on the left to the nadir on the right."""
    run = _run(method)
    current = run.answer(answer).as_of(run.archive)
    scale, rows = current.scale, np.arange(len(current.scale.names))
    values = [number(value, span / 1e4) for value, span in zip(current.objectives, scale.range, strict=True)]
    titles = [
        f"{_shortened(scale.title(name))}: <b>{value}</b>" for name, value in zip(scale.names, values, strict=True)
    ]
    ends = [f"ideal {number(value)}" for value in scale.ideal], [f"nadir {number(value)}" for value in scale.nadir]
    figure = _parallel_axes(titles, *ends, height=max(260 // len(rows), 56), overhang=0.12)

    def draw(name: str, points: list[Any], colour: str, dash: str, symbol: str, width: float) -> None:
        for i, point in enumerate(points):
            figure.add_scatter(
                x=np.clip(scale.normalise(point), -0.1, 1.1), y=rows, name=name, legendgroup=name, showlegend=i == 0,
                mode="lines+markers", line={"color": colour, "dash": dash, "width": width},
                marker={"symbol": symbol, "size": 5 + 2 * width}, hoverinfo="text",
                hovertext=[f"{name}<br>{_wrapped(n)}: {number(v)}" for n, v in zip(scale.names, point, strict=True)],
            )  # fmt: skip

    earlier = [a for a in run.answers if a.number < current.number and run.archive.succeeded(a.design.row)][-8:]
    draw("earlier answers", [a.objectives for a in earlier], GREY, "dot", "square-open", 1)
    draw("alternatives", [design.objectives for design in current.alternatives], GREEN, "solid", "circle-open", 1)
    draw("solution", [current.objectives], BLUE, "solid", "circle", 3)
    draw("reference point", [] if current.reference is None else [current.reference], VERMILION, "dash", "x", 2)
    return figure


def designs(method: Any, answer: Any = None, *, x: str | int | None = None, y: str | int | None = None) -> go.Figure:
    """Good and poor designs in two variables, with the outlines of the rules.

    By default the variables are two that are coupled, that set a family apart, or that must stay closest.
    """
    run = _run(method)
    current, archive = run.answer(answer).as_of(run.archive), run.archive
    explanation, space = current.explanation, archive.space
    given = [None if key is None else position(key, space.names) for key in (x, y)]
    spare = [j for j in telling_variables(explanation) if j not in given]
    columns = [j if j is not None else spare.pop(0) if spare else 0 for j in given]

    good = Goodness(archive, current.scale, current.objectives, explanation.region.tolerance)(archive.rows)
    figure = _blank_figure(420)
    # Seen in two variables, a design can seem to lie in the region although a third variable is far outside it.
    found, level_with = explanation.region, archive.designs.copy()
    level_with[:, columns] = explanation.printed[columns]
    elsewhere = ~good & ~found.contains(level_with)
    for name, mask, colour, symbol in (
        ("poor, with another variable out of range", elsewhere, GREY, "x-thin"),
        ("poor", ~good & ~elsewhere, VERMILION, "x-thin"),
        ("good", good, BLUE, "circle"),
    ):
        rows = archive.counted(np.flatnonzero(mask))
        points = archive.designs[rows][:: len(rows) // MOST_POINTS + 1, columns]
        marker = {"color": colour, "symbol": symbol, "size": 5, "opacity": 0.6, "line": {"color": colour, "width": 1}}
        figure.add_scatter(x=points[:, 0], y=points[:, 1], mode="markers", marker=marker, name=name)

    def draw(name: str, box: CutBox, colour: str, dash: str) -> Floats:
        path = outline(box, columns)
        line = {"color": colour, "dash": dash, "width": 2}
        figure.add_scatter(
            x=path[:, 0], y=path[:, 1], mode="lines", line=line, name=name, legendgroup=name, hoverinfo="name"
        )
        return path

    def mark(name: str, design: Floats, marker: dict[str, Any]) -> Floats:
        figure.add_scatter(
            x=design[columns[:1]], y=design[columns[1:]], mode="markers", marker=marker, name=name, legendgroup=name
        )
        return design[None, columns]

    if explanation.rules_basis:
        for i, (rule, dash) in enumerate(zip(explanation.rules, DASHES, strict=False)):
            draw(f"description {i + 1}", rule.cut_box, GREY, dash)
    in_view = [draw("coupled rule", rule.cut_box, INK, "dash") for rule in explanation.rules if rule.couplings]
    in_view.append(draw("region", replace(found.cut_box, lower=found.lower, upper=found.upper), INK, "solid"))
    for i, family in enumerate(explanation.families):
        if family.rule is not None:
            in_view.append(draw(f"family {i + 2}", family.rule.cut_box, GREEN, "solid"))
            figure.data[-1].showlegend = False
        in_view.append(mark(f"family {i + 2}", family.design.variables, _family_marker(i)))
    mark("solution", current.variables, SOLUTION_MARKER)
    for update, j, values in zip(
        (figure.update_xaxes, figure.update_yaxes), columns, np.vstack(in_view).T, strict=True
    ):
        update(title=_wrapped(variable_titles(space)[j], 44), **_axis(space.variables[j], values))
    return figure


def convergence(method: Any, answer: Any = None) -> go.Figure:
    """The best fitness against the evaluations spent, with the learning steps marked."""
    history = [g for g in _run(method).answer(answer).history if g.best_fitness is not None]
    spent, best = (
        np.array([max(g.evaluations, 1) for g in history]),
        np.array([g.best_fitness for g in history], float),
    )
    learning = np.array([g.mode == "learning" for g in history], bool)
    improved = np.diff(best, prepend=np.inf) < 0
    drawn = improved | (np.arange(len(best)) == len(best) - 1)
    figure = _blank_figure(320).add_scatter(
        x=spent[drawn], y=best[drawn], mode="lines", line={"shape": "hv", "color": INK}, name="best so far"
    )
    idle = np.flatnonzero(learning & ~improved)
    for name, rows, marker in (
        ("learning step", idle[:: len(idle) // MOST_POINTS + 1], {"symbol": "line-ns-open", "color": GREY, "size": 7}),
        ("learning step that improved", learning & improved, {"symbol": "circle", "color": BLUE, "size": 8}),
        (
            "Darwinian step that improved",
            (~learning & improved) & (spent > spent[:1]),
            {"symbol": "triangle-up", "color": ORANGE, "size": 8},
        ),
    ):
        figure.add_scatter(x=spent[rows], y=best[rows], mode="markers", marker=marker, name=name)
    return figure.update_xaxes(
        title="evaluations", type="log", tickvals=np.outer(10 ** np.arange(8), [1, 3]).ravel()
    ).update_yaxes(title="fitness (lower is better)")


def preference_tree(method: Any, answer: Any = None) -> go.Figure:
    """The learnt preference between two designs A and B, as an indented tree."""
    preference = _run(method).answer(answer).preference
    if preference is None:
        raise InputError("That answer came from a reference point, so it has no learnt preference.")
    figure, count = _blank_figure(0), 0

    def draw(node: PreferenceNode, depth: int, branch: str, parent: int) -> None:
        nonlocal count
        row, count = count, count + 1
        if node.question is not None:
            text, colour, symbol = f"{_wrapped(node.question, 38)}?", INK, "square-open"
        elif 1 - CLEAR <= node.wins <= CLEAR:
            text, colour, symbol = "<b>could go either way</b>", GREY, "circle-open"
        elif node.wins > CLEAR:
            text, colour, symbol = f"<b>prefers A</b> ({node.wins:.0%})", BLUE, "circle"
        else:
            text, colour, symbol = f"<b>prefers B</b> ({1 - node.wins:.0%})", VERMILION, "diamond"
        if depth:
            figure.add_scatter(
                x=[depth - 1, depth - 1, depth],
                y=[parent + 0.15, row, row],
                mode="lines",
                line={"color": GREY, "width": 1},
            )
        figure.add_scatter(x=[depth], y=[row], mode="markers", marker={"color": colour, "symbol": symbol, "size": 11})
        figure.add_annotation(
            x=depth, y=row, text=branch + text, showarrow=False, xanchor="left", xshift=9, align="left"
        )
        for child, label in ((node.yes, "<i>yes:</i> "), (node.no, "<i>no:</i> ")):
            if child is not None:
                draw(child, depth + 1, label, row)

    draw(preference.tree, 0, "", 0)
    figure.update_xaxes(visible=False, range=[-0.4, 16], fixedrange=True).update_traces(hoverinfo="skip")
    lines = max(annotation.text.count("<br>") for annotation in figure.layout.annotations) + 1
    return figure.update_yaxes(visible=False, range=[count - 0.4, -0.6], fixedrange=True).update_layout(
        height=(18 + 16 * lines) * count + 30, showlegend=False
    )


def _run(method: Any) -> Run:
    run = getattr(method, "run", method)
    if not isinstance(run, Run):
        raise InputError(f"A plot takes the method first, and then perhaps an answer; not a {type(method).__name__}.")
    return run


def _family_marker(index: int) -> dict[str, Any]:
    symbol = ("triangle-up", "square", "triangle-down")[index % 3]
    return {"symbol": symbol, "size": 9, "color": GREEN, "line": {"color": INK, "width": 1}}


def _axis(variable: Variable, values: Floats) -> dict[str, Any]:
    if variable.ordered:
        return {"type": "log" if variable.log else "linear", "range": view(variable, values)}
    indices = np.arange(variable.upper + 1)
    labels = [_shortened(str(variable.label(index))) for index in indices]
    return {"tickvals": indices, "ticktext": labels, "range": [-0.5, variable.upper + 0.5]}


def _escaped(text: str) -> str:
    """Plotly reads some HTML in its labels, and Jupyter reads mathematics between dollar signs."""
    return html.escape(text, quote=False).replace("$", "&#36;")


def _shortened(name: str) -> str:
    return _escaped(name if len(name) <= 44 else f"{name[:26]}…{name[-17:]}")


def _wrapped(text: str, width: int = 50) -> str:
    return "<br>".join(map(_escaped, textwrap.wrap(text, width, max_lines=4, placeholder="…")))


def _blank_figure(height: int) -> go.Figure:
    axis = {"gridcolor": PALE, "zeroline": False, "automargin": True, "exponentformat": "e"}
    return go.Figure(layout={
        "template": "none", "height": max(height, 10), "margin": {"l": 10, "r": 10, "t": 10, "b": 10},
        "font": {"family": "system-ui, sans-serif", "size": 12, "color": INK}, "xaxis": axis, "yaxis": axis,
        "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom"},
    })  # fmt: skip


def _parallel_axes(
    titles: list[str], left: Sequence[str], right: Sequence[str], height: int, overhang: float = 0.02
) -> go.Figure:
    """An axis from 0 to 1 per title. Titles go above their axes, where long ones have room."""
    notes, lines, track = [], [], {"color": PALE, "width": 5}
    for row, title in enumerate(titles):
        note = {"y": row, "showarrow": False}
        small = note | {"yshift": -13, "font": {"size": 10, "color": "#56616d"}}
        notes += [
            note | {"x": 0, "text": title, "xanchor": "left", "yshift": 17, "bgcolor": "rgba(255,255,255,0.75)"},
            small | {"x": 0, "text": left[row], "xanchor": "left"},
            small | {"x": 1, "text": right[row], "xanchor": "right"},
        ]
        lines.append({"type": "line", "x0": 0, "x1": 1, "y0": row, "y1": row, "layer": "below", "line": track})
    figure = _blank_figure((height + 10) * len(titles) + 60).update_layout(annotations=notes, shapes=lines)
    figure.update_xaxes(visible=False, range=[-overhang, 1 + overhang], fixedrange=True)
    return figure.update_yaxes(visible=False, range=[len(titles) - 0.55, -0.6], fixedrange=True)
