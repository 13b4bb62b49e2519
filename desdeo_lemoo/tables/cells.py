"""What a cell says: a number, a failure, or text."""

import math
import re
import unicodedata
from collections.abc import Iterable, Iterator
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.core.errors import InputError

_NUMBER = {
    mark: re.compile(
        rf"[+-]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[{group} ']\d{{3}})+)(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eEdD][+-]?\d+)?"
    )
    for mark, group in ((".", ","), (",", "."))
}
_ERROR_CODE = re.compile(
    r"#[A-Z/0]+[!?]?$|[+-]?1[.,]#[A-Z]+|[+-]?nan\b|E-?\d+$|\D*(err|fail|exit|code|crash|abort|time.?out|timed|fehler)",
    re.IGNORECASE,
)
COMMENT = re.compile(r"[#%](?![A-Z/0]+[!?]?$)")  # but #N/A is an error
FORMULA = re.compile(r"'* *[=+\-@\t\r]")
"""Text that a spreadsheet would run, after any apostrophes that already guard it."""


class UnknownMark(InputError):
    """Its argument is the doubt alone, for a page that has its own way to ask."""

    def __str__(self) -> str:
        return f"{self.args[0]} Name the mark with --decimal, or in Python with decimal=."


def as_typed(cell: Any) -> str:
    """A cell's text, without padding or the apostrophe that keeps it from being a formula."""
    if not isinstance(cell, str):
        return "" if pd.isna(cell) is True else str(cell).removesuffix(".0")
    cell = cell.strip()
    return cell[1:] if cell.startswith("'") and FORMULA.match(cell) else cell


def tidy(cell: Any) -> str:
    """A cell's text with plain spaces and signs, for comparing."""
    plain = unicodedata.normalize("NFKC", as_typed(cell)).replace("\u2212", "-").replace("\u2019", "'")
    return " ".join(plain.lstrip("'").split())


def marks_that_fit(cell: Any) -> list[str]:
    """The decimal marks under which the cell is a number."""
    text = tidy(cell)
    return [mark for mark, pattern in _NUMBER.items() if pattern.fullmatch(text)]


def is_failure(text: str) -> bool:
    """Whether a result that is no number is a word or an error code, and not a value such as `12 kg` or `<0.1`."""
    return not any(map(str.isdigit, text)) or bool(_ERROR_CODE.match(text))


def decimal_mark(cells: Iterable[tuple[int, Any]], delimiter: str | None) -> str:
    """The mark that the first unambiguous number shows. `cells` come with their lines."""
    doubt = None
    for line, cell in cells:
        if isinstance(cell, str) and ("." in cell or "," in cell):
            fitting = marks_that_fit(cell)
            if len(fitting) == 1:
                return fitting[0]
            if fitting and (delimiter == ";" or "," in cell):
                doubt = doubt or f"{tidy(cell)!r} on line {line}"
    if doubt:
        raise UnknownMark(f"{doubt} may have a decimal mark or a thousands separator.")
    return "," if delimiter == ";" else "."


def numbers_in(column: pd.Series, mark: str) -> Floats:
    """NaN where a cell is not a finite number."""
    if pd.api.types.is_numeric_dtype(column) and not pd.api.types.is_complex_dtype(column):
        values = column.to_numpy(dtype=float, na_value=np.nan)
    else:
        cells = column.to_numpy(dtype=object)
        values = _plain_numbers(cells, mark)
        rest = np.isnan(values)
        values[rest] = [_number(cell, mark) for cell in cells[rest]]
    return np.where(np.isinf(values), np.nan, values)


def texts_in(column: pd.Series) -> np.ndarray:
    """Each cell as typed, and "" where it is empty."""
    return np.array(list(map(as_typed, column.to_numpy(dtype=object))), dtype=object)


def _plain_numbers(cells: np.ndarray, mark: str) -> Floats:
    """The quick way, for the cells that Python reads as numbers. It would also read 1_2 as 12."""
    values: list[float] = []
    texts: Iterator[str] = map(str, cells)
    if mark == ",":
        texts = (text.replace(".", "?").replace(",", ".") for text in texts)
    if "_" in "".join(map(str, cells)):
        texts = (text.replace("_", "?") for text in texts)
    for _ in range(1 + len(cells) // 10):  # gives up on a column of words
        try:
            values.extend(map(float, texts))
            break
        except ValueError:
            values.append(math.nan)
    return np.append(values, np.full(len(cells) - len(values), np.nan))


def _number(cell: Any, mark: str) -> float:
    if not isinstance(cell, str):
        return float(cell) if isinstance(cell, Real | Decimal) else math.nan
    if cell[:1].isalpha() or not _NUMBER[mark].fullmatch(text := tidy(cell)):
        return math.nan
    return float(re.sub(rf"[^-+\deEdD{mark}]", "", text).replace(",", ".").lower().replace("d", "e"))
