"""What all plots share: their colours, their layout, and labels in which users' text stays text."""

import html
import textwrap
from collections.abc import Sequence

import plotly.graph_objects as go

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
SKY = "#56B4E9"


def escaped(text: str) -> str:
    """Plotly reads some HTML in its labels, and Jupyter reads mathematics between dollar signs."""
    return html.escape(text, quote=False).replace("$", "&#36;")


def shortened(name: str) -> str:
    return escaped(name if len(name) <= 44 else f"{name[:26]}…{name[-17:]}")


def wrapped(text: str, width: int = 50) -> str:
    return "<br>".join(map(escaped, textwrap.wrap(text, width, max_lines=4, placeholder="…")))


def blank_figure(height: int) -> go.Figure:
    axis = {"gridcolor": PALE, "zeroline": False, "automargin": True, "exponentformat": "e"}
    return go.Figure(layout={
        "template": "none", "height": max(height, 10), "margin": {"l": 10, "r": 10, "t": 10, "b": 10},
        "font": {"family": "system-ui, sans-serif", "size": 12, "color": INK}, "xaxis": axis, "yaxis": axis,
        "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom"},
    })  # fmt: skip


def parallel_axes(
    titles: list[str], left: Sequence[str], right: Sequence[str], height: int, overhang: float = 0.02
) -> go.Figure:
    """An axis from 0 to 1 per title. Titles go above their axes, where long ones have room."""
    notes, lines = [], []
    for row, title in enumerate(titles):
        note = {"y": row, "showarrow": False}
        small = note | {"yshift": -13, "font": {"size": 10, "color": "#56616d"}}
        notes += [
            note | {"x": 0, "text": title, "xanchor": "left", "yshift": 17, "bgcolor": "rgba(255,255,255,0.75)"},
            small | {"x": 0, "text": left[row], "xanchor": "left"},
            small | {"x": 1, "text": right[row], "xanchor": "right"},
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
    figure = blank_figure((height + 10) * len(titles) + 60).update_layout(annotations=notes, shapes=lines)
    figure.update_xaxes(visible=False, range=[-overhang, 1 + overhang], fixedrange=True)
    return figure.update_yaxes(visible=False, range=[len(titles) - 0.55, -0.6], fixedrange=True)
