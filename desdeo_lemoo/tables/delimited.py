"""Split a text file into cells, with the delimiter that its header shows."""

import csv
import io
import warnings
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice

import pandas as pd

from desdeo_lemoo.core.errors import InputError
from desdeo_lemoo.tables.cells import decimal_mark, marks_that_fit
from desdeo_lemoo.tables.header import HEADER_SEARCH_ROWS, UNIT, Wanted, find_header
from desdeo_lemoo.tables.lines import Lines, blaming_code_page
from desdeo_lemoo.tables.sheet import Grid, Layout

_DELIMITERS = ",;\t| "
# Before 3.1, pandas by default gets the last digit wrong.
_EXACT_FLOATS = {"float_precision": "round_trip"} if [*map(int, pd.__version__.split(".")[:2])] < [3, 1] else {}


def text_grid(content: bytes, wanted: Wanted, decimal: str | None) -> Grid | None:
    """None if the file is empty."""
    lines = Lines(content)
    if lines.content.isspace():
        return None
    tops = {delimiter: _top(lines, delimiter) for delimiter in _DELIMITERS}
    with blaming_code_page(lines.encoding):
        delimiter, header = find_header({delimiter: rows for delimiter, (rows, _) in tops.items()}, wanted)
    start, width = tops[delimiter][1][header.first_row], len(header.titles)
    if start > len(lines):
        raise InputError("the header opens a quote that is not closed.")
    starts, widths = lines.rows(start, delimiter, width)
    numeric = [i for i, name in enumerate(header.names) if wanted.may_be_number(name)]
    mark = decimal or decimal_mark(_telling_cells(lines, start, delimiter, numeric), delimiter)
    # pandas cannot take a comma for both the delimiter and the decimal mark.
    as_text = [i for i, name in enumerate(header.names) if mark == delimiter or (name and i not in numeric)]
    numbered = delimiter.join(map(str, range(width))).encode()
    body = b"\n".join([numbered, memoryview(lines.content)[lines.offsets[start] :]])
    # pandas is quickest when it guesses a type for each block of rows, but a row of units would make the guesses
    # differ. A column in which they do is read again as typed.
    in_blocks = any(map(marks_that_fit, next(lines.reader(start, delimiter))))
    cells = _parse(body, delimiter, mark, range(width), as_text, in_blocks)
    kinds = {i: pd.api.types.infer_dtype(cells[i]) for i in cells}
    if again := [i for i, kind in kinds.items() if kind.startswith("mixed") or (kind == "boolean" and i in numeric)]:
        cells[again] = _parse(body, delimiter, mark, again, again, in_blocks)
    layout = Layout(header.titles, header.names, delimiter, mark, lines.encoding)
    return Grid(cells, starts + 1, layout, widths, header.notes)


def _top(lines: Lines, delimiter: str) -> tuple[list[list[str]], list[int]]:
    """The first rows, and the line on which each starts."""
    rows, starts = [], [0]
    reader = lines.reader(0, delimiter)
    with suppress(csv.Error):  # a cell of great length: the wrong delimiter, or an open quote that is reported later
        for row in islice(reader, HEADER_SEARCH_ROWS):
            rows.append(row)
            starts.append(reader.line_num)
    return (_as_titles(rows) if delimiter == " " else rows), starts


def _as_titles(rows: list[list[str]]) -> list[list[str]]:
    """Between spaces, a unit and a comment sign belong to the word beside them, unless the numbers fill that column."""
    width = next((len(row) for row in reversed(rows) if any(map(marks_that_fit, row))), 0)
    joined = []
    for row in rows:
        words: list[str] = []
        for word in row:
            if words and len(row) != width and (UNIT.match(word) or words[-1] in ("#", "%")):
                words[-1] += f" {word}"
            else:
                words.append(word)
        joined.append(words)
    return joined


def _telling_cells(lines: Lines, start: int, delimiter: str, columns: list[int]) -> Iterator[tuple[int, str]]:
    """The cells that may show the decimal mark. Without semicolons, only a comma in a cell puts a point in doubt."""
    if any(sign in lines.content for sign in {",": [b'"'], ";": [b".", b","]}.get(delimiter, [b","])):
        reader = lines.reader(start, delimiter)
        for row in reader:
            yield from ((start + reader.line_num, row[i]) for i in columns if i < len(row))


def _parse(
    body: bytes, delimiter: str, mark: str, columns: Iterable[int], as_text: list[int], in_blocks: bool
) -> pd.DataFrame:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", pd.errors.DtypeWarning)
        cells = pd.read_csv(
            io.BytesIO(body),
            sep=r"\s+" if delimiter == " " else delimiter,
            decimal="." if mark == delimiter else mark,
            usecols=list(columns),
            index_col=False,
            dtype=dict.fromkeys(map(str, as_text), object),
            keep_default_na=False,
            na_values=[""],
            skipinitialspace=True,
            skip_blank_lines=False,
            low_memory=in_blocks,
            **_EXACT_FLOATS,
        )
    return cells.set_axis(list(columns), axis=1)
