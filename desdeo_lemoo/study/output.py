"""What a study leaves in its folder: tidy CSV, figures, and a summary in Markdown and LaTeX."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd

from desdeo_lemoo.explain.wording.document import Block, Table, as_latex, plain
from desdeo_lemoo.study.runner import Runner
from desdeo_lemoo.study.statistics import against
from desdeo_lemoo.system.extras import require
from desdeo_lemoo.tables.writing import as_csv

# Okabe and Ito's colours, which colour-blind readers can tell apart, and then wine, olive and grey.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#882255", "#999933", "#888888")
DASHES = ("-", "--", "-.", ":")


def line_style(index: int) -> dict[str, Any]:
    """The first method is ours."""
    colour, dashes = COLOURS[index % len(COLOURS)], DASHES[index % len(DASHES)]
    return {"color": colour, "linestyle": dashes, "linewidth": 1.3 if index else 2.2}


def plot_quartiles(panel: Any, x: Any, curves: Any, label: str, index: int, below: float = np.inf) -> None:
    """The median of a method's curves in a band, wherever that is `below` a limit."""
    low, median, high = np.quantile(curves, [0.25, 0.5, 0.75], axis=0, method="nearest")
    x = np.where(high < below, x, np.nan)
    panel.plot(x, median, label=label, **line_style(index))
    panel.fill_between(x, low, high, color=line_style(index)["color"], alpha=0.12, linewidth=0)


def per_cent(shares: pd.Series, decimals: int = 0) -> pd.Series:
    return shares.map(lambda share: "-" if pd.isna(share) else f"{share:.{decimals}%}")


class Output:
    def __init__(self, runner: Runner) -> None:
        require("study", "matplotlib")
        self.runner = runner
        self.blocks: list[Block] = []
        self._tests: list[pd.DataFrame] = []

    def data(self, name: str, table: pd.DataFrame) -> None:
        (self.runner.out / f"{name}.csv").write_bytes(as_csv(table))

    def table(self, caption: str, table: pd.DataFrame) -> None:
        """Add a table to the summary; its index becomes the first columns."""
        flat = table.reset_index()
        rows = [[_cell(value) for value in row] for row in flat.to_numpy(dtype=object)]
        self.blocks += [caption, Table([str(title) for title in flat.columns], rows)]

    def tested(self, caption: str, runs: pd.DataFrame, measure: str, ours: str, lower_is_better: bool = True) -> None:
        """Add the medians, a row per case and a column per method, marked where they differ from ours."""
        if not self._tests:
            self.blocks.append(
                "A mark on a median says that the method is better (+) or worse (-) than the one named, by a "
                "Mann-Whitney test at 5% with Holm's correction over the table. statistics.csv has the 95% intervals."
            )
        self._tests.append(tests := against(runs, measure, ours, lower_is_better))
        self.data("statistics", pd.concat(self._tests))
        cells = tests["median"].map(_cell) + tests.verdict.map({"better": " (+)", "worse": " (-)", "": ""})
        table = tests.assign(cell=cells).pivot_table("cell", "case", "method", "first", sort=False)
        self.table(f"{caption} The marks compare with '{ours}'.", table)

    def lost(self, medians: pd.DataFrame, ours: str, how: str, apart: Sequence[str] = (), margin: float = 0) -> None:
        """Name the cases, a row each, in which the least median is not ours, nor that of a method set `apart`."""
        peers = medians.drop(columns=[ours, *apart], errors="ignore").dropna(how="all")
        if ours in medians and not peers.empty:
            winners = peers.idxmin(axis=1)[peers.min(axis=1) < medians[ours][peers.index] - margin]
            listing = ", ".join(f"{case} ({peer})" for case, peer in winners.items()) or "none"
            self.blocks.append(f"Cases where, by the median, another method {how} than '{ours}': {listing}.")

    @contextmanager
    def figure(
        self, name: str, rows: int, columns: int, size: tuple[float, float] = (3.3, 2.6)
    ) -> Iterator[tuple[Any, Any]]:
        """A figure and its flat list of panels; those left empty are removed."""
        import matplotlib
        from matplotlib.figure import Figure

        with matplotlib.rc_context(
            {"text.parse_math": False, "font.size": 9, "axes.spines.top": False, "axes.spines.right": False}
        ):
            figure = Figure(figsize=(max(size[0] * columns, 6), size[1] * rows + 0.6), layout="constrained")
            panels = list(figure.subplots(rows, columns, squeeze=False).ravel())
            yield figure, panels
            for panel in panels:
                panel.set_visible(panel.has_data())
                for axis in (panel.xaxis, panel.yaxis):
                    if axis.get_scale() == "log":  # the default labels are mathematics, which is off for users' names
                        axis.set_major_formatter(matplotlib.ticker.StrMethodFormatter("{x:g}"))
                        axis.set_minor_formatter(matplotlib.ticker.NullFormatter())
            for suffix in ("png", "pdf"):
                figure.savefig(self.runner.out / f"{name}.{suffix}", dpi=110)

    def finish(self) -> list[Block]:
        blocks = [f"{self.runner.done:,} of {self.runner.planned:,} runs are done.", *self.blocks]
        (self.runner.out / "summary.md").write_text("\n\n".join(map(_markdown, blocks)) + "\n", encoding="utf-8")
        (self.runner.out / "summary.tex").write_text(as_latex(blocks) + "\n", encoding="utf-8")
        return blocks


def add_legend(figure: Any, panel: Any, title: str | None = None) -> None:
    handles, labels = panel.get_legend_handles_labels()
    columns = min(len(labels), 6 if title else 4)
    figure.legend(handles, labels, loc="outside lower center", ncols=columns, frameon=False, title=title)


def _cell(value: Any) -> str:
    if not isinstance(value, float):
        return str(value)
    if pd.isna(value):
        return "-"
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def _markdown(block: Block) -> str:
    def text(value: str) -> str:
        return re.sub(r"([\\`*_\[\]<>|$&])", r"\\\1", plain(value))

    if not isinstance(block, Table):
        return text(str(block))
    lines = [[text(cell) for cell in row] for row in (block.header, *block.rows)]
    lines.insert(1, ["---"] * len(block.header))
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
