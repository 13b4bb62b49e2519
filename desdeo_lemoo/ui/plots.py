"""Plotly figures of a run. Each takes a method, and the answer to draw if not the latest."""

import html
import textwrap
from collections import Counter
from typing import Any

import numpy as np
import plotly.graph_objects as go

from desdeo_lemoo.core.errors import InputError
from desdeo_lemoo.core.inputs import position
from desdeo_lemoo.explain.preference import CLEAR, PreferenceNode
from desdeo_lemoo.explain.regions.region import is_good
from desdeo_lemoo.explain.wording.numbers import interval, number
from desdeo_lemoo.runs.run import Run

# Okabe and Ito's colours. Shapes and dashes repeat what they say, for colour-blind readers and for print.
BLUE, VERMILION, GREEN, ORANGE, INK, GREY, PALE = (
    "#0072B2",
    "#D55E00",
    "#009E73",
    "#E69F00",
    "#1c2530",
    "#7b8794",
    "#e2e7ec",
)
MOST_POINTS = 1500


def region(method: Any, answer: Any = None) -> go.Figure:
    """Each variable's range within its bounds, with the solution marked."""
    explanation = _run(method).answer(answer).explanation
    space, box = explanation.space, explanation.region
    length = np.where(space.upper > space.lower, space.upper - space.lower, 1)
    low, value, high = ((values - space.lower) / length for values in (box.lower, explanation.solution, box.upper))
    shown = [interval(*ends) for ends in zip(box.lower, explanation.solution, box.upper, strict=True)]
    titles = [_short(name) for name in space.names]
    figure = _rows(titles, space.lower, space.upper, height=48)
    for row, (a, _, c) in enumerate(shown):
        figure.add_annotation(x=0.5, y=row, text=f"<b>{a} to {c}</b>", showarrow=False, yshift=-16, font_size=11)
    rows = np.arange(len(titles))
    hover = [f"{_wrapped(name)}<br>{b}, from {a} to {c}" for name, (a, b, c) in zip(space.names, shown, strict=True)]
    marker = {"color": BLUE} if box.certified else {"color": "white", "line_color": GREY, "pattern_shape": "/"}
    figure.add_bar(
        x=high - low, base=low, y=rows, width=0.3, orientation="h", marker=marker, hovertext=hover,
        name="certified range" if box.certified else "range, not certified",
    )  # fmt: skip
    diamond = {"symbol": "diamond-tall", "size": 11, "color": ORANGE, "line": {"color": INK, "width": 1}}
    return figure.add_scatter(
        x=value, y=rows, mode="markers", marker=diamond, name="solution", hovertext=hover
    ).update_traces(hoverinfo="text")


def objectives(method: Any, answer: Any = None) -> go.Figure:
    """Parallel axes, each from the ideal on the left to the nadir on the right."""
    run = _run(method)
    current = run.answer(answer)
    scale, rows = current.scale, np.arange(len(current.scale.names))
    values = [number(value, span / 1e4) for value, span in zip(current.objectives, scale.range, strict=True)]
    titles = [f"{_short(name)}: <b>{value}</b>" for name, value in zip(scale.names, values, strict=True)]
    figure = _rows(titles, scale.ideal, scale.nadir, height=max(260 // len(rows), 56), ends=("ideal ", "nadir "))

    def draw(name: str, points: list[Any], colour: str, dash: str, symbol: str, width: float) -> None:
        for i, point in enumerate(points):
            figure.add_scatter(
                x=np.clip(scale.normalise(point), -0.1, 1.1), y=rows, name=name, legendgroup=name, showlegend=i == 0,
                mode="lines+markers", line={"color": colour, "dash": dash, "width": width},
                marker={"symbol": symbol, "size": 5 + 2 * width}, hoverinfo="text",
                hovertext=[f"{name}<br>{_wrapped(n)}: {number(v)}" for n, v in zip(scale.names, point, strict=True)],
            )  # fmt: skip

    earlier = run.answers[: run.answers.index(current)][-8:] if current in run.answers else []
    draw("earlier answers", [a.objectives for a in earlier], GREY, "dot", "square-open", 1)
    draw("alternatives", [design.objectives for design in current.alternatives], GREEN, "solid", "circle-open", 1)
    draw("solution", [current.objectives], BLUE, "solid", "circle", 3)
    draw("reference point", [] if current.reference is None else [current.reference], VERMILION, "dash", "x", 2)
    return figure


def designs(method: Any, answer: Any = None, *, x: str | int | None = None, y: str | int | None = None) -> go.Figure:
    """Good and poor designs in two variables, with the rules' boxes; by default the two that the rules use most."""
    run = _run(method)
    current, archive = run.answer(answer), run.archive
    explanation, space = current.explanation, archive.space
    rules = explanation.rules[:3]
    used = Counter(condition.variable for rule in rules for condition in rule.conditions)
    given = [None if key is None else position(key, space.names) for key in (x, y)]
    spare = [j for j in sorted(range(len(space.names)), key=lambda j: -used[space.names[j]]) if j not in given]
    columns = [j if j is not None else spare.pop(0) if spare else 0 for j in given]

    good = is_good(archive, current.scale, archive.rows, current.design.row, explanation.region.tolerance)
    figure = _figure(420)
    for name, mask, colour, symbol in (("poor", ~good, VERMILION, "x-thin"), ("good", good, BLUE, "circle")):
        points = archive.designs[mask][:: mask.sum() // MOST_POINTS + 1, columns]
        marker = {"color": colour, "symbol": symbol, "size": 6, "opacity": 0.75, "line": {"color": colour, "width": 1}}
        figure.add_scatter(x=points[:, 0], y=points[:, 1], mode="markers", marker=marker, name=name)

    def outline(name: str, box: Any, colour: str, dash: str) -> Any:
        corners = np.clip([box.lower, box.upper], space.lower, space.upper)[:, columns]
        path = {"x": corners[[0, 1, 1, 0, 0], 0], "y": corners[[0, 0, 1, 1, 0], 1]}
        figure.add_scatter(
            **path, mode="lines", line={"color": colour, "dash": dash, "width": 2}, name=name, hoverinfo="name"
        )
        return corners

    for i, (rule, dash) in enumerate(zip(rules, ("dash", "dot", "dashdot"), strict=False)):
        outline(f"rule {i + 1}", rule.box(space.names), GREEN, dash)
    corners = outline("region", explanation.region, INK, "solid")
    star = {"symbol": "diamond-tall", "size": 13, "color": ORANGE, "line": {"color": INK, "width": 1}}
    solution = current.variables[columns]
    figure.add_scatter(x=solution[:1], y=solution[1:], mode="markers", marker=star, name="solution")
    for update, j, (low, high) in zip((figure.update_xaxes, figure.update_yaxes), columns, corners.T, strict=True):
        # The view opens near the region, where good and poor meet; a double click shows everything.
        reach = max(3 * (high - low), 0.1 * (space.upper[j] - space.lower[j]), float(space.integer[j])) or 1
        view = max(low - reach, space.lower[j] - reach / 15), min(high + reach, space.upper[j] + reach / 15)
        update(title=_wrapped(space.names[j], 44), range=view)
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
    figure = _figure(320).add_scatter(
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
    figure, count = _figure(0), 0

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


def _escaped(text: str) -> str:
    """Plotly reads some HTML in its labels, and Jupyter reads mathematics between dollar signs."""
    return html.escape(text, quote=False).replace("$", "&#36;")


def _short(name: str) -> str:
    return _escaped(name if len(name) <= 44 else f"{name[:26]}…{name[-17:]}")


def _wrapped(text: str, width: int = 50) -> str:
    return "<br>".join(map(_escaped, textwrap.wrap(text, width, max_lines=4, placeholder="…")))


def _figure(height: int) -> go.Figure:
    axis = {"gridcolor": PALE, "zeroline": False, "automargin": True, "exponentformat": "e"}
    return go.Figure(layout={
        "template": "none", "height": max(height, 10), "margin": {"l": 10, "r": 10, "t": 10, "b": 10},
        "font": {"family": "system-ui, sans-serif", "size": 12, "color": INK}, "xaxis": axis, "yaxis": axis,
        "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom"},
    })  # fmt: skip


def _rows(titles: list[str], left: Any, right: Any, height: int, ends: tuple[str, str] = ("", "")) -> go.Figure:
    """An axis from 0 to 1 per title. Titles go above their axes, where long ones have room."""
    notes, lines = [], []
    for row, title in enumerate(titles):
        note = {"y": row, "showarrow": False}
        small = note | {"yshift": -13, "font": {"size": 10, "color": "#56616d"}}
        notes += [
            note | {"x": 0, "text": title, "xanchor": "left", "yshift": 17, "bgcolor": "rgba(255,255,255,0.75)"},
            small | {"x": 0, "text": ends[0] + number(left[row]), "xanchor": "left"},
            small | {"x": 1, "text": ends[1] + number(right[row]), "xanchor": "right"},
        ]
        lines.append(
            {
                "type": "line",
                "x0": 0,
                "x1": 1,
                "y0": row,
                "y1": row,
                "layer": "below",
                "line": {"color": PALE, "width": 5},
            }
        )
    figure = _figure((height + 10) * len(titles) + 60).update_layout(annotations=notes, shapes=lines)
    figure.update_xaxes(visible=False, range=[-0.12, 1.12] if ends[0] else [-0.02, 1.02], fixedrange=True)
    return figure.update_yaxes(visible=False, range=[len(titles) - 0.55, -0.6], fixedrange=True)
