"""Decide what each row under the header is: a design (done, failed or pending), something to skip, or a mistake."""

import re
from collections.abc import Iterable
from dataclasses import replace
from functools import reduce

import numpy as np
import pandas as pd

from desdeo_lemoo.core.errors import InputError
from desdeo_lemoo.tables import status
from desdeo_lemoo.tables.cells import COMMENT, is_failure, marks_that_fit, tidy
from desdeo_lemoo.tables.column import Column
from desdeo_lemoo.tables.header import UNIT, Wanted, bare_title
from desdeo_lemoo.tables.lines import SAVE_AS_UNICODE, may_be_garbled
from desdeo_lemoo.tables.sheet import Grid, Sheet
from desdeo_lemoo.tables.summaries import possible_summaries, what_it_holds

_NO_FAILURE = re.compile(r"|-|0|no|none|false|ok|nan|n/?a", re.IGNORECASE)
_VALUE = re.compile(r"(?!1/[^\W\d])[+-]?[.,]?\d")  # 12 kg is a mistyped value; 1/s is a unit
_NO_CHOICE = re.compile(r"-+|\[.*\]|\(.*\)|units?", re.IGNORECASE)


def sheet_from(grid: Grid, wanted: Wanted) -> Sheet:
    table = _Table(grid, wanted)
    headers, reordered = table.second_headers()
    if reordered is not None:
        table = _Table(replace(grid, cells=reordered), wanted)
    filled = table.any(column.filled for column in table.columns)
    rows = table.designs(filled & ~headers) & ~table.marked(status.SKIPPED)
    # An optimiser may stop a trial before it has chosen all of its values.
    rows &= ~(table.marked(status.FAILED, status.PENDING) & table.any(~c.filled for c in table.inputs.values()))
    summaries, alike = table.summaries(rows)
    rows &= ~summaries
    text = [*table.text_inputs(rows), *wanted.text_outputs]
    numeric = [column for name, column in (table.inputs | table.outputs).items() if name not in text]
    notes = [
        f"Line {grid.lines[row]} was skipped, as it holds {what_it_holds(row, rows, numeric)} of the rows above it."
        for row in np.flatnonzero(summaries).tolist()
    ]
    notes += [
        f"Line {line} was read as a design. If it sums up those above it, write 'summary' in a column called 'status'."
        for line in grid.lines[alike][-1:]
    ]
    notes += table.short_rows(rows) + table.odd_statuses(rows)
    table.check_cells(rows, text)
    notes += table.check_letters(rows, text)
    layout = replace(grid.layout, percent=table.percentages(rows, text))
    notes += [f"{name!r} is formatted as percent, so 50% was read as 0.5." for name in layout.percent]
    pending, failed, incomplete = (mask[rows] for mask in table.states())
    frame = pd.DataFrame({name: table.values(name, name in text, rows) for name in wanted.names})
    skipped = int(np.sum(filled & ~rows))
    lines, other = grid.lines[rows], table.other(rows)
    return Sheet(frame, lines, pending, failed, incomplete, skipped, other, layout, (*grid.notes, *notes))


class _Table:
    def __init__(self, grid: Grid, wanted: Wanted) -> None:
        self.grid, self.wanted = grid, wanted
        self.columns = [Column(grid.cells[i], grid.layout.decimal) for i in grid.cells]
        self.named = {name: self.columns[i] for i, name in enumerate(grid.layout.names) if name is not None}
        self.unnamed = {i: self.columns[i] for i, name in enumerate(grid.layout.names) if name is None}
        self.inputs = {name: self.named[name] for name in wanted.inputs if name not in wanted.conditional}
        self.outputs = {n: self.named[n] for n in wanted.outputs if n in self.named and wanted.may_be_number(n)}
        for column in self.outputs.values():
            column.count_truth_values()
        self.statuses = [
            column
            for column, title, name in zip(self.columns, grid.layout.titles, grid.layout.names, strict=True)
            if name not in wanted.inputs and status.TITLE.fullmatch(tidy(title))
        ]

    def any(self, masks: Iterable[np.ndarray]) -> np.ndarray:
        return reduce(np.logical_or, masks, np.zeros(len(self.grid.cells), dtype=bool))

    def marked(self, *states: re.Pattern[str]) -> np.ndarray:
        return self.any(column.says(state.fullmatch) for column in self.statuses for state in states)

    def second_headers(self) -> tuple[np.ndarray, pd.DataFrame | None]:
        """The mask of rows that name the columns again and, if their order changes, the cells in the first order."""
        grid, headers, reordered = self.grid, self.any([]), None
        first = [bare_title(title) for title in grid.layout.titles]
        places = [i for i, name in enumerate(grid.layout.names) if name is not None]
        known = {UNIT.sub("", first[i]) for i in places}
        wordy = ~self.any(column.is_number for column in self.named.values())
        hits = sum(column.says(lambda word: UNIT.sub("", bare_title(word)) in known, wordy) for column in self.columns)
        for row in np.flatnonzero(hits >= min(2, len(known))):
            headers[row] = True
            titles = [bare_title(cell) for cell in grid.cells.iloc[row]]
            if all(titles[i] == first[i] for i in places):
                order = list(range(len(first)))
            elif sorted(titles) == sorted(first) and all(first.count(first[i]) == 1 for i in places):
                order = [titles.index(title) for title in first]
            elif grid.layout.delimiter == " " and titles[0] == "" and titles[1:] == first[:-1]:
                order = list(range(len(first)))  # the same header, after a comment sign
            else:
                raise InputError(f"line {grid.lines[row]} is a second header with other columns. Keep one table.")
            if reordered is not None or order != sorted(order):
                reordered = grid.cells.astype(object) if reordered is None else reordered
                reordered.iloc[row:] = grid.cells.iloc[row:, order].to_numpy(dtype=object)
        return headers, reordered

    def text_inputs(self, rows: np.ndarray) -> list[str]:
        if self.wanted.text is not None:
            return [name for name in self.wanted.inputs if name in self.wanted.text]
        return [name for name in self.wanted.inputs if self.named[name].is_text(rows)]

    def designs(self, rows: np.ndarray) -> np.ndarray:
        """Without rows of units, notes and comments."""
        numeric = [column for name, column in self.named.items() if self.wanted.may_be_number(name)]
        measured = rows & self.any(column.is_number for column in numeric)
        text = self.text_inputs(measured if measured.any() else rows)
        valued = (c for name, c in self.named.items() if name not in (*text, *self.wanted.text_outputs))
        designs = measured | self.any(column.says(_VALUE.match) for column in valued)
        if self.inputs and {*self.inputs} <= {*text}:  # a design that has no result yet has no number at all
            units = ~self.any(~column.says(_NO_CHOICE.fullmatch) for column in self.inputs.values())
            units &= self.any(column.is_word for column in self.outputs.values()) & (np.cumsum(rows) == 1)
            designs |= ~self.any(~column.filled for column in self.inputs.values()) & ~units
        if (first := self.grid.layout.names[0]) is not None and first not in (*text, *self.wanted.text_outputs):
            designs &= ~self.columns[0].says(COMMENT.match)
        return rows & designs

    def summaries(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The masks of summaries that lack an input, and of designs that look a little like one.

        A summary that has every input could be a design too, and is refused.
        """
        text = self.text_inputs(rows)
        if not self.outputs or not rows.any():
            return self.any([]), self.any([])
        numeric, choices = (
            [c for n, c in self.inputs.items() if n not in text],
            [c for n, c in self.inputs.items() if n in text],
        )
        lacking = self.any([*(~column.is_number for column in numeric), *(~column.filled for column in choices)])
        results, titles = list(self.outputs.values()), self.grid.layout.titles
        first = min(map(self.columns.index, results))
        leading = {column: titles[i] for i, column in self.unnamed.items() if i < first}
        remarks = [column for i, column in self.unnamed.items() if i > first]
        listed = self.wanted.text is not None
        fitting, alike, named = possible_summaries(rows, leading, numeric, choices, results, remarks, listed)
        undeclared = ~self.marked(status.DONE, status.FAILED, status.PENDING)
        skipped = fitting & lacking & undeclared
        fitting &= ~self.any(column.is_word for column in results)  # it has failed or is pending, and cannot win
        if len(lines := self.grid.lines[(fitting | named) & undeclared & ~skipped]):
            raise InputError(
                f"line {', line '.join(map(str, lines[:20]))} could be a design, or a summary of the rows above it. "
                "Say which in a column called 'status': write 'done' for a design, or 'summary'."
            )
        return skipped, alike & undeclared & ~fitting

    def short_rows(self, rows: np.ndarray) -> list[str]:
        """Refuse a row that may have lost any of its cells. If it has no result to misplace, a note is enough."""
        if (widths := self.grid.widths) is None:
            return []
        needed = [i for i, c in enumerate(self.columns) if i not in self.unnamed or c.is_number[rows].any()][-1] + 1
        short = rows & (widths < needed)
        for row in np.flatnonzero(short & self.any(column.is_number for column in self.outputs.values()))[:1]:
            raise InputError(
                f"line {self.grid.lines[row]} has {widths[row]} cells where the header has {len(self.columns)}, "
                "so its values may be in the wrong columns. Add the missing cells, even if they are empty."
            )
        lines = self.grid.lines[short]
        more = f" (and {len(lines) - 1:,} more)" * (len(lines) > 1)
        return [f"Line {line}{more} ends early, and was read as having no result." for line in lines[:1]]

    def check_cells(self, rows: np.ndarray, text: list[str]) -> None:
        mark = self.grid.layout.decimal
        for name, column in self.named.items():
            if name in self.wanted.outputs:
                wrong = column.says(lambda word: not is_failure(tidy(word))) & (name not in text)
            else:
                wrong = ~(column.filled if name in text else column.is_number)
                wrong &= column.filled | (name not in self.wanted.conditional)
            for row in np.flatnonzero(wrong & rows)[:1]:
                word = column.words.get(row)
                found = f"line {self.grid.lines[row]} has {repr(word) if word else 'nothing'} for {name!r}"
                if word and marks_that_fit(word) not in ([], [".", ","], [mark]):
                    raise InputError(f"decimal points and commas are mixed: {found}, but the mark is {mark!r}.")
                raise InputError(f"{found}, which needs {'a value' if name in text else 'a plain number'}.")

    def check_letters(self, rows: np.ndarray, text: list[str]) -> list[str]:
        """Refuse text that may be garbled, unless the problem's own choices check it. For a title, a note is enough."""
        if self.grid.layout.encoding != "cp1252":
            return []
        for name in (name for name in text if name in self.named):
            unchecked = rows & (name in self.wanted.outputs or self.wanted.text is None)
            for row in np.flatnonzero(self.named[name].says(may_be_garbled, unchecked))[:1]:
                found = f"line {self.grid.lines[row]} has {self.named[name].words[row]!r} for {name!r}"
                raise InputError(f"{found}, which may be garbled. {SAVE_AS_UNICODE}")
        titles = filter(may_be_garbled, (self.grid.layout.titles[i] for i in self.unnamed))
        return [f"The title {title!r} may be garbled. {SAVE_AS_UNICODE}" for title in titles][:1]

    def percentages(self, rows: np.ndarray, text: list[str]) -> tuple[str, ...]:
        """The columns that a workbook shows in percent. Beside plain numbers, 93% may mean 93 or 0.93."""
        names = []
        for name, shown in self.grid.percent.items():
            numbers = self.named[name].numbers
            telling = rows & (np.abs(numbers) > 0) & (name not in text)
            for row in np.flatnonzero(telling & shown)[:1]:
                for plain in np.flatnonzero(telling & ~shown)[:1]:
                    raise InputError(
                        f"line {self.grid.lines[row]} shows {100 * numbers[row]:g}% for {name!r}, which is stored as "
                        f"{numbers[row]:g}, but line {self.grid.lines[plain]} has a plain {numbers[plain]:g}. "
                        "Give the whole column one format, and check its values."
                    )
                names.append(name)
        return tuple(names)

    def odd_statuses(self, rows: np.ndarray) -> list[str]:
        """A column in which no word is known, such as a `state` of solid or liquid, is the user's own."""
        known = self.marked(status.DONE, status.FAILED, status.PENDING, status.SKIPPED)
        return [
            f"Line {self.grid.lines[row]} has the unknown status {column.words[row]!r}, so only its results count."
            for column in self.statuses
            if known.any()
            for row in np.flatnonzero(rows & column.is_word & ~known)[:1]
        ]

    def states(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The masks of pending, failed and incomplete rows."""
        titles, outputs, stopped = self.grid.layout.titles, self.outputs, self.marked(status.FAILED)
        reasons = [column for i, column in self.unnamed.items() if bare_title(titles[i]) == "failure"]
        reported = stopped | self.any(column.says(lambda word: not _NO_FAILURE.fullmatch(word)) for column in reasons)
        pending = self.any(c.says(status.PENDING.fullmatch) for c in (*outputs.values(), *self.statuses)) & ~stopped
        texts = [self.named[name] for name in self.wanted.text_outputs if name not in self.wanted.optional]
        if outputs or texts:
            pending |= ~self.any(column.filled for column in (*outputs.values(), *texts)) & ~reported
        lacking = self.any(c.is_word if name in self.wanted.optional else ~c.is_number for name, c in outputs.items())
        lacking |= self.any(~column.filled for column in texts)
        failed = ~pending & (reported | lacking)
        return pending, failed, failed & ~reported & ~self.any(column.is_word for column in outputs.values())

    def values(self, name: str, as_text: bool, rows: np.ndarray) -> np.ndarray:
        if name not in self.named:
            return np.full(rows.sum(), np.nan)
        return self.named[name].texts(rows) if as_text else self.named[name].numbers[rows]

    def other(self, rows: np.ndarray) -> pd.DataFrame:
        titles = self.grid.layout.titles
        kept = {i: c.natural(rows) for i, c in self.unnamed.items() if titles[i] or c.filled[rows].any()}
        return pd.DataFrame(kept, index=pd.RangeIndex(rows.sum())).set_axis([titles[i] for i in kept], axis=1)
