"""A column whose cells are sorted into numbers, words and blanks."""

import re
from collections.abc import Callable

import numpy as np
import pandas as pd

from desdeo_lemoo.tables.cells import numbers_in, texts_in


class Column:
    """A word is whatever a cell holds that is not a finite number. `rows` arguments are masks."""

    def __init__(self, cells: pd.Series, mark: str) -> None:
        self.cells = cells
        self.numbers = numbers_in(cells, mark)
        self.is_number = ~np.isnan(self.numbers)
        rest = np.flatnonzero(~self.is_number & cells.notna().to_numpy())
        words = pd.Series(texts_in(cells.iloc[rest]), index=rest, dtype=object)
        self.words = words[words.to_numpy().astype(bool)]
        self.is_word = self._mask(self.words)
        self.filled = self.is_number | self.is_word

    def says(self, test: Callable[[str], object], rows: np.ndarray | None = None) -> np.ndarray:
        """The mask of words that pass the test."""
        words = self.words if rows is None else self._words_in(rows)
        return self._mask(words[words.isin(set(filter(test, set(words.to_numpy()))))])

    def is_text(self, rows: np.ndarray) -> bool:
        """A few words among many different numbers are mistakes, not choices."""
        words = self._words_in(rows).nunique()
        return words > 0 and len(pd.unique(self.numbers[rows & self.is_number])) <= 2 * words

    def is_mostly_numbers(self, rows: np.ndarray) -> bool:
        """Whether most cells are numbers, and the rest plain words rather than codes such as 316L."""
        return self.is_number[rows].mean() > 0.5 and not self.says(re.compile(r"\d").search, rows).any()

    def names_rows(self, rows: np.ndarray) -> bool:
        """Whether most rows have a word of their own, or only rows in the last third have any."""
        early = self.filled[rows][: 2 * rows.sum() // 3]
        return self._words_in(rows).nunique() > (rows.sum() / 2 if early.any() else 0)

    def texts(self, rows: np.ndarray, number: str | None = None) -> np.ndarray:
        """The cells as typed, or with one stand-in for every number."""
        texts = np.full(len(self.cells), "", dtype=object)
        texts[self.words.index] = self.words
        texts[self.is_number] = number or texts_in(self.cells[self.is_number])
        return texts[rows]

    def natural(self, rows: np.ndarray) -> np.ndarray:
        """As numbers, truth values or text, whichever all the cells are."""
        if pd.api.types.is_numeric_dtype(self.cells):
            return self.cells.to_numpy()[rows]
        if not self.is_word[rows].any():
            return self.numbers[rows]
        texts = self.texts(rows)
        if all(text.casefold() in ("true", "false") for text in texts):
            return np.array([text.casefold() == "true" for text in texts])
        return texts

    def _words_in(self, rows: np.ndarray) -> pd.Series:
        return self.words[rows[self.words.index]]

    def _mask(self, words: pd.Series) -> np.ndarray:
        mask = np.zeros(len(self.cells), dtype=bool)
        mask[words.index] = True
        return mask
