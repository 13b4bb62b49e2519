"""Take the cells from an Excel workbook or a DataFrame."""

import io
import re
import warnings
import zipfile
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from desdeo_lemoo.core.errors import InputError
from desdeo_lemoo.core.inputs import listed
from desdeo_lemoo.core.limits import check_limit
from desdeo_lemoo.tables.cells import decimal_mark
from desdeo_lemoo.tables.header import HEADER_SEARCH_ROWS, Header, Wanted, find_header, named_header, no_header
from desdeo_lemoo.tables.sheet import Grid, Layout

MAX_UNPACKED_BYTES = 250_000_000
_UNCALCULATED = re.compile(rb'<c (?![^>]*t="str")[^>]*><f[^<]*(</f>)?(<v ?/>|<v></v>)?</c>')
_PERCENT = re.compile(r'(?:"[^"]*"|\[[^]]*]|[\\_*].|[^"[\\_*%])*%')  # a quoted or escaped sign scales nothing


def frame_grid(frame: pd.DataFrame, wanted: Wanted, decimal: str | None) -> Grid:
    titles = [str(title) for title in frame.columns]
    header = named_header([titles], wanted)
    if header is None and titles == list(map(str, range(len(wanted.names)))):
        header = Header(wanted.names, wanted.names, 0)
    if header is None:
        raise no_header(titles, wanted)
    cells = frame.set_axis(range(len(titles)), axis=1).reset_index(drop=True)
    return _grid(cells, 1 + np.arange(len(cells)), header, wanted, decimal, ())


def workbook_grid(content: bytes, wanted: Wanted, decimal: str | None) -> Grid | None:
    """From the first worksheet that has the columns. None if the workbook is empty."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", UserWarning)  # about styles and extensions, which do not matter here
            notes = _check_parts(content)
            sheets = _worksheets(content)
            tops = {
                title: list(map(_values, islice(sheet.rows, HEADER_SEARCH_ROWS))) for title, sheet in sheets.items()
            }
            if not any(map(any, tops.values())):
                return None
            title, header = find_header(tops, wanted)
            cells, lines, percent = _body(sheets[title], header)
    except InputError:
        raise
    except Exception as error:  # openpyxl has no error of its own for a damaged file
        raise InputError(f"this is not an .xlsx workbook that can be read ({error}). Save it as .xlsx.") from error
    notes += header.notes
    if others := [name for name, top in tops.items() if name != title and named_header(top, wanted)]:
        notes += (f"Only the worksheet {title!r} was read, not {listed(others)}.",)
    return replace(_grid(cells, lines, header, wanted, decimal, notes), percent=percent)


def _check_parts(content: bytes) -> tuple[str, ...]:
    """Refuse a workbook that is too large, and give a note if it has formulas without a stored result."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        check_limit(sum(part.file_size for part in archive.infolist()), MAX_UNPACKED_BYTES, "unpacked bytes")
        if any(_UNCALCULATED.search(archive.read(name)) for name in archive.namelist() if "worksheets/" in name):
            return ("Some formulas were never calculated, and count as empty: open the workbook and save it.",)
    return ()


def _worksheets(content: bytes) -> dict[str, Any]:
    from openpyxl import load_workbook

    book = load_workbook(io.BytesIO(content), read_only=True, data_only=True)
    for sheet in book.worksheets:
        sheet.reset_dimensions()  # some programs state them wrongly
    return {sheet.title: sheet for sheet in sorted(book.worksheets, key=lambda sheet: sheet.sheet_state != "visible")}


def _values(cells: Sequence[Any]) -> list[Any]:
    row = [value if (value := cell.value) is None or type(value) in (int, float) else str(value) for cell in cells]
    while row and row[-1] is None:
        row.pop()
    return row


def _body(sheet: Any, header: Header) -> tuple[pd.DataFrame, np.ndarray, dict[str, np.ndarray]]:
    """The rows that hold anything, their numbers, and which are in percent. A format can reach a million rows down."""
    width, rows, lines = len(header.titles), [], []
    percent: dict[str, list[int]] = {}
    for line, cells in enumerate(sheet.iter_rows(min_row=header.first_row + 1), header.first_row + 1):
        if cells and (row := _values(cells[:width])):
            rows.append(row + [None] * (width - len(row)))
            lines.append(line)
            for name, cell in zip(header.names, cells, strict=False):
                if name and cell.value and cell.has_style and _PERCENT.match(cell.number_format):
                    percent.setdefault(name, []).append(line)
    masks = {name: np.isin(lines, found) for name, found in percent.items()}
    return pd.DataFrame(rows, columns=range(width), dtype=object), np.array(lines, dtype=int), masks


def _grid(
    cells: pd.DataFrame, lines: np.ndarray, header: Header, wanted: Wanted, decimal: str | None, notes: tuple[str, ...]
) -> Grid:
    typed = (
        (line, cell)
        for i, name in enumerate(header.names)
        if wanted.may_be_number(name) and not pd.api.types.is_numeric_dtype(cells[i])
        for line, cell in zip(lines, cells[i], strict=True)
    )
    layout = Layout(header.titles, header.names, decimal=decimal or decimal_mark(typed, None))
    return Grid(cells, lines, layout, notes=notes)
