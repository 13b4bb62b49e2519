"""Read designs and their results from a text file, a workbook or a DataFrame."""

import csv
import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd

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


@dataclass(frozen=True)
class Upload:
    """A file that has no path."""

    content: bytes


Source: TypeAlias = str | os.PathLike[str] | pd.DataFrame | Upload


def read_table(
    source: Source,
    inputs: Sequence[str],
    outputs: Sequence[str],
    *,
    text: Sequence[str] | None = (),
    text_outputs: Sequence[str] = (),
    optional: Sequence[str] = (),
    conditional: Sequence[str] = (),
    decimal: str | None = None,
    allow_empty: bool = False,
) -> Sheet:
    """The wanted columns of a table, by the rules in docs/tables.md.

    Every row needs all its `inputs`, except for the `conditional` ones.
    Those named in `text` are choices; with `text=None`, so is any input that is
    not numbers. `outputs` are numbers, NaN where missing, except for the `text_outputs` among them. The column of an
    `optional` one may be absent.
    `decimal` names the decimal mark if the numbers do not show it. `allow_empty` accepts a file without even a header.
    """
    if decimal not in (None, ".", ","):
        raise InputError(f"The decimal mark is '.' or ',', not {decimal!r}.")
    if not isinstance(source, str | os.PathLike | pd.DataFrame | Upload):
        raise InputError(f"A table is a DataFrame or the path of a file, not {type(source).__name__}.")
    choices = None if text is None else tuple(text)
    wanted = Wanted(tuple(inputs), tuple(outputs), choices, tuple(optional), tuple(text_outputs), tuple(conditional))
    if repeated := [name for name, count in Counter(wanted.names).items() if count > 1]:
        raise InputError(f"The column {listed(repeated)} is asked for more than once.")
    label = name_of(source)
    try:
        grid = _grid(source, wanted, decimal)
        if grid or allow_empty:
            return sheet_from(grid or _empty_grid(wanted, decimal), wanted)
    except OSError as error:
        raise InputError(f"Cannot read {label}: {error.strerror}.") from error
    except InputError as error:
        error.args = (f"{label}: {error.args[0]}",)  # it keeps its kind
        raise
    except (csv.Error, pd.errors.ParserError) as error:
        raise InputError(f"{label}: {error}") from None
    raise InputError(f"{label} is empty.")


def name_of(source: Source) -> str:
    if isinstance(source, Upload):
        return "Your file"
    return "The table" if isinstance(source, pd.DataFrame) else os.fspath(source)


def _grid(source: Source, wanted: Wanted, decimal: str | None) -> Grid | None:
    if isinstance(source, pd.DataFrame):
        return frame_grid(source, wanted, decimal) if len(source.columns) else None
    if not isinstance(source, Upload):
        check_limit(Path(source).stat().st_size, MAX_TABLE_BYTES, "bytes")
    content = source.content if isinstance(source, Upload) else Path(source).read_bytes()
    if content.startswith(_OLD_EXCEL_SIGNATURE):
        raise InputError("this is an old .xls workbook, or has a password. Save it as .xlsx, without one.")
    return (workbook_grid if content.startswith(_ZIP_SIGNATURE) else text_grid)(content, wanted, decimal)


def _empty_grid(wanted: Wanted, decimal: str | None) -> Grid:
    layout = Layout(wanted.names, wanted.names, decimal=decimal or ".")
    return Grid(pd.DataFrame(columns=range(len(wanted.names))), np.zeros(0, dtype=int), layout)
