"""Take the cells from an Excel workbook or a DataFrame."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterator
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


def frame_grid(frame: pd.DataFrame, wanted: Wanted, decimal: str | None) -> Grid:
    titles = [str(title) for title in frame.columns]
    header = named_header([titles], wanted)
    if header is None and titles == list(map(str, range(len(wanted.names)))):
        header = Header(wanted.names, wanted.names, 0)
    if header is None:
        raise no_header(titles, wanted)
    cells = frame.set_axis(range(len(titles)), axis=1).reset_index(drop=True)
    return _grid(cells, 1, header, wanted, decimal, ())


def workbook_grid(content: bytes, wanted: Wanted, decimal: str | None) -> Grid | None:
    """From the first worksheet that has the columns. None if the workbook is empty."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", UserWarning)  # about styles and extensions, which do not matter here
            notes = _check_parts(content)
            sheets = _worksheets(content)
            tops = {title: list(islice(_rows(sheet), HEADER_SEARCH_ROWS)) for title, sheet in sheets.items()}
            if not any(map(any, tops.values())):
                return None
            title, header = find_header(tops, wanted)
            width = len(header.titles)
            rows = [row[:width] + [None] * (width - len(row)) for row in _rows(sheets[title])][header.first_row :]
    except InputError:
        raise
    except Exception as error:  # openpyxl has no error of its own for a damaged file
        raise InputError(f"this is not an .xlsx workbook that can be read ({error}). Save it as .xlsx.") from error
    notes += header.notes
    if others := [name for name, top in tops.items() if name != title and named_header(top, wanted)]:
        notes += (f"Only the worksheet {title!r} was read, not {listed(others)}.",)
    cells = pd.DataFrame(rows, columns=range(width), dtype=object)
    return _grid(cells, header.first_row + 1, header, wanted, decimal, notes)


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
    return {sheet.title: sheet for sheet in sorted(book.worksheets, key=lambda sheet: sheet.sheet_state != "visible")}


def _rows(sheet: Any) -> Iterator[list[Any]]:
    sheet.reset_dimensions()  # some programs state them wrongly
    for cells in sheet.iter_rows(values_only=True):
        row = [cell if cell is None or type(cell) in (int, float) else str(cell) for cell in cells]
        while row and row[-1] is None:
            row.pop()
        yield row


def _grid(
    cells: pd.DataFrame, first_line: int, header: Header, wanted: Wanted, decimal: str | None, notes: tuple[str, ...]
) -> Grid:
    typed = (
        (first_line + row, cell)
        for i, name in enumerate(header.names)
        if wanted.may_be_number(name) and not pd.api.types.is_numeric_dtype(cells[i])
        for row, cell in enumerate(cells[i])
    )
    layout = Layout(header.titles, header.names, decimal=decimal or decimal_mark(typed, None))
    return Grid(cells, first_line + np.arange(len(cells)), layout, notes=notes)
