"""A column whose cells are sorted into numbers, words and blanks."""

import re
from collections.abc import Callable

import numpy as np
import pandas as pd

from desdeo_lemoo.core.inputs import as_truth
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
        passed = set(filter(test, set(words.to_numpy())))
        return self._mask(words[words.isin(passed)] if passed else words.iloc[:0])

    def is_text(self, rows: np.ndarray) -> bool:
        """A few words among many different numbers are mistakes, not choices."""
        words = self._words_in(rows).nunique()
        return words > 0 and len(pd.unique(self.numbers[rows & self.is_number])) <= 2 * words

    def labels(self, rows: np.ndarray) -> np.ndarray:
        """The mask of words without a digit, if most rows have a number, a code such as A1, or nothing instead."""
        plain = self.says(re.compile(r"\D+").fullmatch, rows)
        return plain & (plain.sum() < rows.sum() / 2 or not plain[rows][:2].any())

    def alone(self, rows: np.ndarray) -> np.ndarray:
        """The mask of words that no other row has."""
        return self._mask(self._words_in(rows).drop_duplicates(keep=False))

    def count_truth_values(self) -> None:
        """Take true and false as 1 and 0, unless they stand among other numbers."""
        if len(self.words) and np.isin(self.numbers[self.is_number], (0, 1)).all():
            truths = self.words.map(as_truth).dropna()
            self.numbers[truths.index], self.words = truths.to_numpy(float), self.words.drop(truths.index)
            self.is_number, self.is_word = ~np.isnan(self.numbers), self._mask(self.words)

    def texts(self, rows: np.ndarray) -> np.ndarray:
        """The cells as typed."""
        return texts_in(self.cells[rows])

    def natural(self, rows: np.ndarray) -> np.ndarray:
        """As numbers, truth values or text, whichever all the cells are."""
        if pd.api.types.is_numeric_dtype(self.cells) or pd.api.types.infer_dtype(self.cells) == "boolean":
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
