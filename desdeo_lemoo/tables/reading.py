"""Read named columns of numbers from CSV files as spreadsheets save them."""

import csv
import io
import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.core.errors import InputError
from desdeo_lemoo.core.inputs import listed
from desdeo_lemoo.core.limits import MAX_FILE_BYTES, check_limit

_DELIMITERS = ",;\t|"
_LINES_ABOVE_HEADER = 100
_NUMBER = {
    mark: re.compile(
        rf"[+-]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[{group} ']\d{{3}})+)(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eEdD][+-]?\d+)?"
    )
    for mark, group in ((".", ","), (",", "."))
}
_SPREADSHEET_ERROR = re.compile(r"#[A-Z/0]+[!?]?|Err:\d+")
_SUMMARY = re.compile(
    r"((grand |sub)?totals?|sum|average|avg|mean|median|min(imum)?|max(imum)?|std|st\.? ?dev|count|best|worst):?",
    re.IGNORECASE,
)


def read_columns(path: Path, inputs: Sequence[str], outputs: Sequence[str], decimal: str | None = None) -> Floats:
    """The columns in the order given. An output that is empty or a word, as in a failed run, is NaN."""
    if decimal not in (None, ".", ","):
        raise InputError(f"The decimal mark is '.' or ',', not {decimal!r}.")
    try:
        check_limit(path.stat().st_size, MAX_FILE_BYTES, "bytes")
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save it as 'CSV UTF-8'.") from error
    if not text.strip():
        raise InputError(f"{path} is empty.")
    names = [*inputs, *outputs]
    try:
        delimiter, lines, cells = _cells(text, names)
        mark = decimal or _decimal_mark(cells, lines, delimiter)
        values = np.empty((len(cells), len(names)))
        for i, j in np.ndindex(values.shape):
            values[i, j] = _value(cells[i][j], mark, lines[i], names[j], required=j < len(inputs))
        return values
    except (InputError, csv.Error) as error:
        raise InputError(f"{path}: {error}") from None


def columns_of(frame: Any, names: Sequence[str]) -> Floats:
    if not isinstance(frame, pd.DataFrame):
        raise InputError("Give a DataFrame or a CSV file, or else arrays of the designs and their objectives.")
    if missing := [name for name in names if list(frame.columns).count(name) != 1]:
        raise InputError(f"The table needs exactly one column for {listed(missing)}; it has {listed(frame.columns)}.")
    for name in names:
        if not pd.api.types.is_numeric_dtype(frame[name].infer_objects()):
            raise InputError(f"The column {name!r} holds something other than numbers.")
    return frame[list(names)].to_numpy(dtype=float, na_value=np.nan)


def _tidy(cell: str) -> str:
    """Without padding, typographic spaces and signs, or the apostrophe that marks text."""
    return unicodedata.normalize("NFKC", cell).replace("\u2212", "-").replace("\u2019", "'").strip().lstrip("'")


def _header(text: str, names: Sequence[str]) -> tuple[str, Any, list[int], int]:
    """The delimiter and the row that show the wanted names, so that nothing has to be guessed."""
    nearest: tuple[int, list[str], list[str]] = (-1, [], list(names))
    for delimiter in _DELIMITERS:
        reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
        for row in reader:
            titles = [" ".join(_tidy(cell).split()) for cell in row]
            if titles:
                titles[0] = titles[0].removeprefix("#").strip()  # numpy.savetxt writes one
            found = [_columns_called(" ".join(_tidy(name).split()), titles) for name in names]
            if all(found):
                if repeated := [name for name, columns in zip(names, found, strict=True) if len(columns) > 1]:
                    raise InputError(f"more than one column is called {listed(repeated)}.")
                return delimiter, reader, [columns[0] for columns in found], len(row)
            score = 1000 * sum(map(bool, found)) + len(row)
            if score > nearest[0]:
                nearest = (score, titles, [name for name, columns in zip(names, found, strict=True) if not columns])
            if reader.line_num > _LINES_ABOVE_HEADER:
                break
    raise InputError(f"no column is called {listed(nearest[2])}. The header seems to be {listed(nearest[1][:40])}.")


def _columns_called(name: str, titles: list[str]) -> list[int]:
    exactly = [i for i, title in enumerate(titles) if title == name]
    return exactly or [i for i, title in enumerate(titles) if title.casefold() == name.casefold()]


def _cells(text: str, names: Sequence[str]) -> tuple[str, list[int], list[list[str]]]:
    delimiter, reader, columns, width = _header(text, names)
    lines, cells = [], []
    for row in reader:
        wanted = [_tidy(row[i]) if i < len(row) else "" for i in columns]
        if not any(_NUMBER[mark].fullmatch(cell) for cell in wanted for mark in ".,") and not any(
            cell[:1].isdigit() for cell in wanted
        ):
            continue  # a blank row, a row of units, a note or the header again
        if any(cell.strip() for cell in row[width:]):
            raise InputError(f"line {reader.line_num} has more cells than the header. Is a {delimiter!r} not quoted?")
        if summary := next(filter(_SUMMARY.fullmatch, map(str.strip, row[: min(columns) + 1])), None):
            raise InputError(f"line {reader.line_num} is a summary ({summary!r}), not a design. Remove it.")
        lines.append(reader.line_num)
        cells.append(wanted)
    if not cells:
        raise InputError("there are no rows of numbers under the header.")
    return delimiter, lines, cells


def _decimal_mark(cells: list[list[str]], lines: list[int], delimiter: str) -> str:
    """The one mark under which every number can be read."""
    proofs: dict[str, str] = {}
    doubt = None
    for line, row in zip(lines, cells, strict=True):
        for cell in row:
            if "." in cell or "," in cell:
                fitting = [mark for mark, pattern in _NUMBER.items() if pattern.fullmatch(cell)]
                if len(fitting) == 1:
                    proofs.setdefault(fitting[0], f"{cell!r} on line {line}")
                elif fitting and (delimiter == ";" or "," in cell):
                    doubt = doubt or f"{cell!r} on line {line}"
    if len(proofs) == 2:
        raise InputError(f"decimal points and commas are mixed: {proofs['.']} and {proofs[',']}.")
    if doubt and not proofs:
        raise InputError(f"{doubt} may have a decimal mark or a thousands separator. Name the mark with --decimal.")
    return next(iter(proofs), ".")


def _value(cell: str, mark: str, line: int, name: str, required: bool) -> float:
    if _NUMBER[mark].fullmatch(cell):
        return float(re.sub(rf"[^-+\deEdD{mark}]", "", cell).replace(",", ".").lower().replace("d", "e"))
    if not required and (not any(map(str.isdigit, cell)) or _SPREADSHEET_ERROR.fullmatch(cell)):
        return np.nan
    raise InputError(f"line {line} has {repr(cell) if cell else 'nothing'} for {name!r}, which needs a plain number.")
