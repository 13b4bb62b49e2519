"""Sentences and tables, shown as plain text, HTML or LaTeX. Users' names stay text in each."""

import html
import io
import re
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass

WIDTH = 100
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")
_LATEX = {
    **{character: "\\" + character for character in "&%$#_{}"},
    "\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}",
    "<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "]": "{]}", "*": "{*}",
}  # fmt: skip


@dataclass(frozen=True)
class Table:
    header: Sequence[str]
    rows: Sequence[Sequence[str]]


@dataclass(frozen=True)
class Items:
    lines: Sequence[str]


Block = str | Table | Items


def plain(text: str) -> str:
    """Text that cannot move a terminal's cursor or start a new line."""
    return _CONTROL.sub(" ", text)


def latex(text: str) -> str:
    return plain(text).translate(str.maketrans(_LATEX))


def joined(parts: Sequence[str], word: str = "and") -> str:
    """As in "a, b and c"."""
    return f" {word} ".join([", ".join(parts[:-1]), parts[-1]] if len(parts) > 1 else parts)


def as_text(blocks: Sequence[Block]) -> str:
    """A list follows the sentence that leads to it without a gap."""
    gaps = ["\n" if isinstance(block, Items) else "\n\n" for block in blocks]
    return "".join(gap + _text_block(block) for gap, block in zip(gaps, blocks, strict=True)).lstrip("\n")


def as_html(blocks: Sequence[Block]) -> str:
    def tags(tag: str, cells: Sequence[str]) -> str:
        # Jupyter would read a pair of dollar signs as mathematics.
        return "".join(f"<{tag}>{html.escape(cell).replace('$', '<span>$</span>')}</{tag}>" for cell in cells)

    parts = []
    for block in blocks:
        if isinstance(block, Table):
            body = "".join(f"<tr>{tags('td', row)}</tr>" for row in block.rows)
            parts.append(f"<table><thead><tr>{tags('th', block.header)}</tr></thead><tbody>{body}</tbody></table>")
        else:
            parts.append(f"<ul>{tags('li', block.lines)}</ul>" if isinstance(block, Items) else tags("p", [block]))
    return "\n".join(parts)


def as_latex(blocks: Sequence[Block]) -> str:
    parts = []
    for block in blocks:
        if isinstance(block, Table):
            header, *rows = (" & ".join(map(latex, row)) + r" \\" for row in (block.header, *block.rows))
            lines = [rf"\begin{{tabular}}{{{'l' * len(block.header)}}}", r"\hline", header, r"\hline", *rows]
            parts.append("\n".join([*lines, r"\hline", r"\end{tabular}"]))
        elif isinstance(block, Items):
            items = (rf"\item {latex(line)}" for line in block.lines)
            parts.append("\n".join([r"\begin{itemize}", *items, r"\end{itemize}"]))
        else:
            parts.append(latex(block))
    return "\n\n".join(parts)


class Printable:
    """Gives a class with `blocks()` its text, Jupyter and LaTeX forms."""

    def blocks(self) -> list[Block]:
        raise NotImplementedError

    def __str__(self) -> str:
        return as_text(self.blocks())

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        return as_html(self.blocks())

    def to_latex(self) -> str:
        return as_latex(self.blocks())


def _text_block(block: Block) -> str:
    if isinstance(block, str):
        return textwrap.fill(plain(block), WIDTH, break_on_hyphens=False)
    if isinstance(block, Items):
        wrapper = textwrap.TextWrapper(WIDTH, "  - ", "    ", break_on_hyphens=False)
        return "\n".join(wrapper.fill(plain(line)) for line in block.lines)
    from rich import console, table, text

    grid = table.Table(box=None, pad_edge=False)
    for title, *cells in zip(block.header, *block.rows, strict=True):
        # Sentence-long names wrap; numbers never do.
        longest_word = max(len(word) for cell in (title, *cells) for word in [*cell.split(), ""])
        grid.add_column(text.Text(plain(title)), overflow="fold", min_width=min(longest_word, 24), max_width=40)
    for row in block.rows:
        grid.add_row(*(text.Text(plain(cell)) for cell in row))
    output = io.StringIO()
    console.Console(file=output, width=1000, color_system=None, force_jupyter=False).print(grid)
    return "\n".join(f"  {line}".rstrip() for line in output.getvalue().splitlines())
