"""Write tables that a spreadsheet opens safely and that read back the same."""

import csv
import io
import math
import os
import re
from pathlib import Path
from typing import Any

import pandas as pd

from desdeo_lemoo.core.errors import InputError
from desdeo_lemoo.system.files import replacing
from desdeo_lemoo.tables.cells import FORMULA
from desdeo_lemoo.tables.sheet import Layout

_LIKE_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")


def as_csv(table: pd.DataFrame) -> bytes:
    """With a byte-order mark for Excel, and an apostrophe before text that it would run as a formula."""
    return _as_text(table, ",", ".").encode("utf-8-sig")


def write_table(
    path: str | os.PathLike[str],
    frame: pd.DataFrame,
    layout: Layout | None = None,
    *,
    overwrite: bool,
    for_scripts: bool = False,
) -> None:
    """Write the frame's columns as they are, whole or not at all.

    A name that ends in .xlsx gives a workbook. Any other gives UTF-8 text in the layout's delimiter and decimal mark.
    Text has a byte-order mark for Excel, unless it is `for_scripts`, which would take that for part of a title.
    """
    path, layout = Path(path), layout or Layout()
    if path.suffix.lower() in (".xls", ".xlsm", ".xlsb", ".ods"):
        raise InputError(f"Cannot write {path}: end the name with .xlsx or .csv.")
    if path.suffix.lower() == ".xlsx":
        content = _as_workbook(frame)
    else:
        delimiter = layout.delimiter or (
            "\t" if path.suffix.lower() == ".tsv" else ";" if layout.decimal == "," else ","
        )
        content = _as_text(frame, delimiter, layout.decimal).encode(
            "utf-8" if for_scripts or delimiter == " " else "utf-8-sig"
        )
    try:
        _write(path, content, overwrite)
    except FileExistsError as error:
        raise InputError(f"{path} exists already. Choose another name, or remove it first.") from error
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error


def _write(path: Path, content: bytes, overwrite: bool) -> None:
    if not overwrite:
        path.touch(exist_ok=False)  # claims the name in one step, even against another process
    try:
        with replacing(path) as file:
            file.write(content)
    except BaseException:
        if not overwrite:
            path.unlink(missing_ok=True)
        raise


def _as_text(table: pd.DataFrame, delimiter: str, decimal: str) -> str:
    def spelled(cell: Any) -> Any:
        if isinstance(cell, str):
            return f"'{cell}" if FORMULA.match(cell) else cell
        if isinstance(cell, float) and math.isfinite(cell) and not plain:
            digits = repr(float(cell))  # a fourth decimal shows that the mark does not separate thousands
            return (digits + "0" * bool(_LIKE_THOUSANDS.fullmatch(digits))).replace(".", decimal)
        return cell

    plain = decimal == "." and delimiter != ";"
    columns = [column for _, column in table.reset_index(drop=True).items()]
    safe = pd.DataFrame(
        {
            i: column
            if plain and pd.api.types.is_numeric_dtype(column)
            else pd.Series(map(spelled, column), dtype=object)
            for i, column in enumerate(columns)
        }
    ).set_axis([spelled(title) for title in table.columns], axis=1)
    # Between spaces, an empty cell shows only in quotes.
    return safe.to_csv(index=False, sep=delimiter, quoting=csv.QUOTE_NONNUMERIC if delimiter == " " else None)


def _as_workbook(table: pd.DataFrame) -> bytes:
    from openpyxl import Workbook
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
    from openpyxl.utils import get_column_letter

    book = Workbook()
    sheet = book.active
    for row, values in enumerate([tuple(table.columns), *table.itertuples(index=False, name=None)], 1):
        for column, value in enumerate(values, 1):
            if pd.isna(value) is True:
                continue
            cell = sheet.cell(row, column)
            if pd.api.types.is_bool(value):
                cell.value = bool(value)
            elif pd.api.types.is_number(value) and math.isfinite(value):
                cell.value, cell.data_type = str(value), "n"  # openpyxl itself would drop the 17th digit
            else:
                text = ILLEGAL_CHARACTERS_RE.sub(" ", str(value))
                cell.value, cell.data_type = "'" * (text.startswith("'") and bool(FORMULA.match(text))) + text, "s"
                cell.quotePrefix = bool(FORMULA.match(text))  # stays text when it is edited, too
    for column, title in enumerate(table.columns, 1):
        sheet.column_dimensions[get_column_letter(column)].width = max(12, len(str(title)) + 2)
    sheet.freeze_panes = "A2"
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()
