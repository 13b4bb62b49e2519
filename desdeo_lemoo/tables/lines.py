"""Find where a text file's rows start and how many cells each has, which pandas does not tell."""

import csv
import re
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import chain
from typing import Any

import numpy as np

from desdeo_lemoo.core.errors import InputError
from desdeo_lemoo.tables.cells import COMMENT, marks_that_fit

SAVE_AS_UNICODE = "The file does not say which code page its letters are in: save it as 'CSV UTF-8' or as .xlsx."


def may_be_garbled(text: str) -> bool:
    """Whether text that was read as Windows-1252 is other text in Windows-1250. Most Cyrillic words are, too."""
    return text.encode("cp1252", "ignore").decode("cp1250", "replace") != text


@contextmanager
def blaming_code_page(encoding: str | None) -> Iterator[None]:
    """Name the likely cause in a refusal that quotes garbled text."""
    try:
        yield
    except InputError as error:
        if encoding == "cp1252" and may_be_garbled(str(error)):
            raise InputError(f"{error} {SAVE_AS_UNICODE}") from None
        raise


class Lines:
    """The lines of a file as UTF-8, counted from 0."""

    def __init__(self, content: bytes) -> None:
        from charset_normalizer import from_bytes

        wide = content[:1000].count(0) > len(content[:1000]) / 10  # every digit has a zero byte in UTF-16
        encodings = ["utf_16", "utf_16_le", "utf_16_be"] if wide else ["utf_8", "cp1252"]
        matches = from_bytes(content, cp_isolation=encodings, threshold=np.inf, preemptive_behaviour=False)
        match = next((match for match in matches if "utf_8" in match.could_be_from_charset), matches.best())
        if match is None:
            raise InputError("this is not text in UTF-8, UTF-16 or Windows-1252. Save it as .xlsx or as 'CSV UTF-8'.")
        if match.encoding != "utf_8":
            content = str(match).encode()
        if b"\0" in content:  # at which pandas would cut a cell short
            content = content.replace(b"\0", "\ufffd".encode())
        if b"\r" in content:
            content = content.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        content = content.removeprefix(BOM_UTF8).removesuffix(b"\x1a")
        self.encoding: str = match.encoding
        self.content = content if content.endswith(b"\n") else content + b"\n"
        self._bytes = np.frombuffer(self.content, dtype=np.uint8)
        self.offsets = np.append(0, np.flatnonzero(self._bytes == ord("\n")) + 1)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def reader(self, start: int, delimiter: str) -> Any:
        """A `csv.reader` from a line on. An empty line follows the last, so that a quote still open there shows."""
        lines: Iterable[str] = chain(self._texts(start), ["\n"])
        if delimiter == " ":
            lines = (line.replace("\t", " ").strip(" \n") + "\n" for line in lines)
        return csv.reader(lines, delimiter=delimiter, skipinitialspace=True)

    def rows(self, start: int, delimiter: str, width: int) -> tuple[np.ndarray, np.ndarray]:
        """The first line and the count of cells of each row from a line on, under a header of `width` cells."""
        if delimiter == " ":
            gap = (self._bytes == ord(" ")) | (self._bytes == ord("\t")) | (self._bytes == ord("\n"))
            borders = np.flatnonzero(~gap & np.append(True, gap[:-1]))
        else:
            borders = np.flatnonzero(self._bytes == ord(delimiter))
        widths = np.diff(np.searchsorted(borders, self.offsets)) + (delimiter != " ")
        starts_row = np.arange(len(self)) >= start
        for line in np.flatnonzero(self._quotes_matter(borders) | (widths > width)).tolist():
            if starts_row[line]:
                row, end = self._row(line, delimiter, width)
                widths[line], starts_row[line + 1 : end] = len(row), False
                if any(map(str.strip, row[width:])) and any(map(marks_that_fit, row)) and not COMMENT.match(row[0]):
                    raise InputError(f"line {line + 1} has more cells than the header. Is a {delimiter!r} not quoted?")
        return np.flatnonzero(starts_row), widths[starts_row]

    def _texts(self, start: int) -> Iterator[str]:
        return (self.content[self.offsets[line] : self.offsets[line + 1]].decode() for line in range(start, len(self)))

    def _quotes_matter(self, borders: np.ndarray) -> np.ndarray:
        """The mask of lines in which a quote reaches across a border between cells, or across the line's end."""
        if b'"' not in self.content:
            return np.zeros(len(self), dtype=bool)
        quotes = np.flatnonzero(self._bytes == ord('"'))
        before = np.searchsorted(quotes, self.offsets)
        matter = np.diff(before) % 2 == 1
        lines = np.repeat(np.arange(len(self)), np.diff(before))
        opening = np.flatnonzero((np.arange(len(quotes)) - before[lines])[:-1] % 2 == 0)
        cells = np.searchsorted(borders, quotes, side="right")
        matter[lines[opening[cells[opening] != cells[opening + 1]]]] = True
        return matter

    def _row(self, line: int, delimiter: str, width: int) -> tuple[list[str], int]:
        """The row that starts on a line, and the line after it."""
        reader = self.reader(line, delimiter)
        with suppress(csv.Error):  # the cell is longer than any that a person would write
            row, end = next(reader), line + reader.line_num
            if end == line + 1 or (end <= len(self) and not any(_holds_row(cell, delimiter, width) for cell in row)):
                return row, end
        raise InputError(f"line {line + 1} opens a quote that is not closed, and would swallow the rows below it.")


def _holds_row(cell: str, delimiter: str, width: int) -> bool:
    pieces = re.split(f"[{delimiter}\n]", cell)
    return "\n" in cell and cell.count(delimiter) >= width - 1 and any(map(marks_that_fit, pieces))
