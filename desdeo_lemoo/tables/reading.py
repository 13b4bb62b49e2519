"""Read designs and their results from a text file, a workbook or a DataFrame."""

import csv
import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.core.errors import InputError
from desdeo_lemoo.core.inputs import listed
from desdeo_lemoo.core.limits import check_limit
from desdeo_lemoo.tables.delimited import text_grid
from desdeo_lemoo.tables.header import Wanted
from desdeo_lemoo.tables.rows import sheet_from
from desdeo_lemoo.tables.sheet import Grid, Layout, Sheet
from desdeo_lemoo.tables.workbook import frame_grid, workbook_grid

__all__ = ["Layout", "Sheet", "read_table"]

MAX_TABLE_BYTES = 500_000_000
_OLD_EXCEL_SIGNATURE = b"\xd0\xcf\x11\xe0"
_ZIP_SIGNATURE = b"PK\x03\x04"


def read_table(
    source: str | os.PathLike[str] | pd.DataFrame,
    inputs: Sequence[str],
    outputs: Sequence[str],
    *,
    text: Sequence[str] | None = (),
    optional: Sequence[str] = (),
    decimal: str | None = None,
    allow_empty: bool = False,
) -> Sheet:
    """The wanted columns of a table, by the rules in docs/tables.md.

    Every row needs all its `inputs`. Those named in `text` are choices; with `text=None`, so is any input that is
    not numbers. `outputs` are numbers, NaN where missing, and the column of an `optional` one may be absent.
    `decimal` names the decimal mark if the numbers do not show it. `allow_empty` accepts a file without even a header.
    """
    if decimal not in (None, ".", ","):
        raise InputError(f"The decimal mark is '.' or ',', not {decimal!r}.")
    if not isinstance(source, str | os.PathLike | pd.DataFrame):
        raise InputError(f"A table is a DataFrame or the path of a file, not {type(source).__name__}.")
    wanted = Wanted(tuple(inputs), tuple(outputs), None if text is None else tuple(text), tuple(optional))
    if repeated := [name for name, count in Counter(wanted.names).items() if count > 1]:
        raise InputError(f"The column {listed(repeated)} is asked for more than once.")
    label = "The table" if isinstance(source, pd.DataFrame) else os.fspath(source)
    try:
        grid = _grid(source, wanted, decimal)
        if grid or allow_empty:
            return sheet_from(grid or _empty_grid(wanted, decimal), wanted)
    except OSError as error:
        raise InputError(f"Cannot read {label}: {error.strerror}.") from error
    except (InputError, csv.Error, pd.errors.ParserError) as error:
        raise InputError(f"{label}: {error}") from None
    raise InputError(f"{label} is empty.")


def _grid(source: str | os.PathLike[str] | pd.DataFrame, wanted: Wanted, decimal: str | None) -> Grid | None:
    if isinstance(source, pd.DataFrame):
        return frame_grid(source, wanted, decimal) if len(source.columns) else None
    check_limit(Path(source).stat().st_size, MAX_TABLE_BYTES, "bytes")
    content = Path(source).read_bytes()
    if content.startswith(_OLD_EXCEL_SIGNATURE):
        raise InputError("this is an old .xls workbook, or has a password. Save it as .xlsx, without one.")
    return (workbook_grid if content.startswith(_ZIP_SIGNATURE) else text_grid)(content, wanted, decimal)


def _empty_grid(wanted: Wanted, decimal: str | None) -> Grid:
    layout = Layout(wanted.names, wanted.names, decimal=decimal or ".")
    return Grid(pd.DataFrame(columns=range(len(wanted.names))), np.zeros(0, dtype=int), layout)


def read_columns(path: Path, inputs: Sequence[str], outputs: Sequence[str], decimal: str | None = None) -> Floats:
    sheet = read_table(path, inputs, outputs, decimal=decimal)
    if not len(sheet):
        raise InputError(f"{path}: there are no rows of numbers under the header.")
    return sheet.frame.to_numpy(dtype=float)


def columns_of(frame: Any, names: Sequence[str]) -> Floats:
    if not isinstance(frame, pd.DataFrame):
        raise InputError("Give a DataFrame or a CSV file, or else arrays of the designs and their objectives.")
    if missing := [name for name in names if list(frame.columns).count(name) != 1]:
        raise InputError(f"The table needs exactly one column for {listed(missing)}; it has {listed(frame.columns)}.")
    for name in names:
        if not pd.api.types.is_numeric_dtype(frame[name].infer_objects()):
            raise InputError(f"The column {name!r} holds something other than numbers.")
    return frame[list(names)].to_numpy(dtype=float, na_value=np.nan)
