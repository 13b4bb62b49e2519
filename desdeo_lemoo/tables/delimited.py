"""Split a text file into cells. pandas parses them; this module first finds the header and checks the lines."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice

import numpy as np
import pandas as pd

from desdeo_lemoo.core.errors import InputError
from desdeo_lemoo.tables.cells import decimal_mark, marks_that_fit
from desdeo_lemoo.tables.header import COMMENT_SIGNS, HEADER_SEARCH_ROWS, UNIT, Wanted, find_header
from desdeo_lemoo.tables.sheet import Grid, Layout

_DELIMITERS = ",;\t| "
# Before 3.1, pandas by default gets the last digit wrong.
_EXACT_FLOATS = {"float_precision": "round_trip"} if [*map(int, pd.__version__.split(".")[:2])] < [3, 1] else {}


def text_grid(content: bytes, wanted: Wanted, decimal: str | None) -> Grid | None:
    """None if the file is empty."""
    lines, encoding = _lines(content)
    if not any(line.strip() for line in lines):
        return None
    tops = {delimiter: _top(lines, delimiter) for delimiter in _DELIMITERS}
    delimiter, header = find_header({delimiter: rows for delimiter, (rows, _) in tops.items()}, wanted)
    start = tops[delimiter][1][header.first_row]
    width = len(header.titles)
    records, numbers, widths = _records(lines, start, delimiter, width)
    numeric = [i for i, name in enumerate(header.names) if wanted.may_be_number(name)]
    mark = decimal or decimal_mark(_telling_cells(records, numbers, delimiter, numeric), delimiter)
    as_text = [i for i, name in enumerate(header.names) if name is not None and i not in numeric]
    if mark == delimiter:  # pandas cannot be told so, and would read 1.234 as a fraction
        as_text += numeric
    body = "\n".join([delimiter.join(map(str, range(width))), *records]).encode()
    del lines, records
    cells = _parse(body, delimiter, mark, range(width), as_text)
    if truths := [i for i in numeric if pd.api.types.infer_dtype(cells[i]) == "boolean"]:
        cells[truths] = _parse(body, delimiter, mark, truths, truths)
    layout = Layout(header.titles, header.names, delimiter, mark, encoding)
    return Grid(cells, np.array(numbers, dtype=int), layout, np.array(widths, dtype=int), header.notes)


def _lines(content: bytes) -> tuple[list[str], str]:
    from charset_normalizer import from_bytes

    encodings = ["utf_16", "utf_16_le", "utf_16_be"] if b"\0" in content else ["utf_8", "cp1252"]
    matches = from_bytes(content, cp_isolation=encodings, threshold=np.inf, preemptive_behaviour=False)
    match = next((match for match in matches if "utf_8" in match.could_be_from_charset), matches.best())
    if match is None or "\0" in (text := str(match)):
        raise InputError("this is neither text nor an .xlsx workbook. Save it as .xlsx or as 'CSV UTF-8'.")
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return text.removeprefix("\ufeff").rstrip("\x1a").split("\n"), match.encoding


def _reader(lines: Iterable[str], delimiter: str) -> Iterator[list[str]]:
    if delimiter == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    return csv.reader((line + "\n" for line in lines), delimiter=delimiter, skipinitialspace=True)


def _top(lines: list[str], delimiter: str) -> tuple[list[list[str]], list[int]]:
    """The first rows, and the index of the line on which each starts."""
    rows, starts = [], [0]
    reader = _reader(lines[: 2 * HEADER_SEARCH_ROWS], delimiter)
    with suppress(csv.Error):  # a cell of great length: the wrong delimiter, or an open quote that is reported later
        for row in islice(reader, HEADER_SEARCH_ROWS):
            rows.append(row)
            starts.append(reader.line_num)  # type: ignore[attr-defined]
    return (_as_titles(rows) if delimiter == " " else rows), starts


def _as_titles(rows: list[list[str]]) -> list[list[str]]:
    """Between spaces, a unit and a comment sign belong to the word beside them, unless the numbers fill that column."""
    width = next((len(row) for row in reversed(rows) if any(map(marks_that_fit, row))), 0)
    joined = []
    for row in rows:
        words: list[str] = []
        for word in row:
            if words and len(row) != width and (UNIT.match(word) or words[-1] in COMMENT_SIGNS):
                words[-1] += f" {word}"
            else:
                words.append(word)
        joined.append(words)
    return joined


def _records(lines: list[str], start: int, delimiter: str, width: int) -> tuple[list[str], list[int], list[int]]:
    """The text, line number and count of cells of each row that is not blank."""
    records, numbers, widths = [], [], []
    end = start
    for index in range(start, len(lines)):
        record = lines[index]
        if index < end or not record or record.isspace():
            continue
        if '"' in record:
            row, end = _quoted_row(lines, index, delimiter, width)
            record, count = "\n".join(lines[index:end]), len(row)
        else:
            count = len(record.split()) if delimiter == " " else record.count(delimiter) + 1
        if count > width:
            row = next(_reader([record], delimiter))
            if any(map(str.strip, row[width:])) and any(map(marks_that_fit, row)) and record[0] not in COMMENT_SIGNS:
                raise InputError(f"line {index + 1} has more cells than the header. Is a {delimiter!r} not quoted?")
        records.append(record)
        numbers.append(index + 1)
        widths.append(count)
    return records, numbers, widths


def _quoted_row(lines: list[str], index: int, delimiter: str, width: int) -> tuple[list[str], int]:
    """The row that starts on a line, and the index of the line after it."""
    reader = _reader(chain(map(lines.__getitem__, range(index, len(lines))), [""]), delimiter)
    with suppress(csv.Error):  # the cell is longer than any that a person would write
        row = next(reader)
        end = index + reader.line_num  # type: ignore[attr-defined]
        if end == index + 1 or (end <= len(lines) and not any(_holds_row(cell, delimiter, width) for cell in row)):
            return row, end
    raise InputError(f"line {index + 1} opens a quote that is not closed, and would swallow the rows below it.")


def _holds_row(cell: str, delimiter: str, width: int) -> bool:
    pieces = re.split(f"[{delimiter}\n]", cell)
    return "\n" in cell and cell.count(delimiter) >= width - 1 and any(map(marks_that_fit, pieces))


def _telling_cells(
    records: list[str], numbers: list[int], delimiter: str, columns: list[int]
) -> Iterator[tuple[int, str]]:
    """The cells that may show the decimal mark. Without semicolons, only a comma in a cell puts a point in doubt."""
    sign = '"' if delimiter == "," else ","
    if delimiter == ";" or any(sign in record for record in records):
        for line, row in zip(numbers, _reader(records, delimiter), strict=False):
            yield from ((line, row[i]) for i in columns if i < len(row))


def _parse(body: bytes, delimiter: str, mark: str, columns: Iterable[int], as_text: list[int]) -> pd.DataFrame:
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
        low_memory=False,
        **_EXACT_FLOATS,
    )
    return cells.rename(columns=int)
