"""Tables and arrays of results that were made elsewhere, as evaluations that remember where they came from."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from desdeo_lemoo.core.arrays import Floats, Mask
from desdeo_lemoo.core.errors import prefixed
from desdeo_lemoo.core.inputs import as_number, as_truth
from desdeo_lemoo.core.problem import Problem
from desdeo_lemoo.core.result import Evaluation
from desdeo_lemoo.methods.laboratory import exchange
from desdeo_lemoo.methods.laboratory.telling import is_copy
from desdeo_lemoo.runs.run import Run
from desdeo_lemoo.tables.reading import name_of
from desdeo_lemoo.tables.sheet import Layout, Sheet, check_percentages, summary_of


@dataclass(eq=False)
class Imported:
    """Its evaluations cost no budget."""

    evaluations: list[Evaluation] = field(default_factory=list)
    places: list[str] = field(default_factory=list)
    """Where each evaluation stands, as in "line 7 of done.csv"."""
    pending: list[Floats] = field(default_factory=list)
    """The designs that are under way."""
    ruled_out: set[int] = field(default_factory=set)
    """The indices of the evaluations that a column called `feasible` says are not."""
    sheets: list[tuple[str, Sheet]] = field(default_factory=list)

    @property
    def report(self) -> list[str]:
        """How many rows were read, skipped and failed; nothing for arrays."""
        return [summary_of(self.sheets)] if self.sheets else []

    @property
    def layout(self) -> Layout | None:
        """That of the last table."""
        return self.sheets[-1][1].layout if self.sheets else None

    @classmethod
    def of_tables(
        cls,
        run: Run,
        problem: Problem,
        tables: Sequence[Any],
        decimal: str | None = None,
        titles: Mapping[str, str] | None = None,
    ) -> "Imported":
        log = cls()
        for table in tables:
            sheet = exchange.read_sheet(run, problem, table, decimal, titles)
            with prefixed(f"{name_of(table)}: "):
                designs = exchange.sheet_designs(problem.space, sheet)
                evaluations = exchange.from_sheet(run, problem, sheet)
            log.add(table, sheet, designs, evaluations)
        check_percentages(log.sheets)
        return log

    def add(self, table: Any, sheet: Sheet, designs: Floats, evaluations: Sequence[Evaluation | None]) -> None:
        """`evaluations` has each row's result, if it has one. One that an earlier table has too counts once."""
        earlier: dict[bytes, list[Evaluation]] = {}
        for result in self.evaluations:
            earlier.setdefault(result.design.tobytes(), []).append(result)
        place = "row {} of the table" if isinstance(table, pd.DataFrame) else "line {} of "
        source = "" if isinstance(table, pd.DataFrame) else name_of(table)
        for line, is_marked, evaluation in zip(sheet.lines, _marked_infeasible(sheet), evaluations, strict=True):
            known = earlier.get(evaluation.design.tobytes(), []) if evaluation else []
            if evaluation and not any(is_copy(other, evaluation) for other in known):
                self.ruled_out |= {len(self.evaluations)} if is_marked else set()
                self.evaluations.append(replace(evaluation, cost=0))
                self.places.append(place.format(line) + source)
        self.pending += list(designs[sheet.pending])
        self.sheets.append((name_of(table), sheet))


def as_tables(source: Any) -> list[Any] | None:
    """One table or a list of them as a list, and anything else as None."""
    if isinstance(source, tuple) and all(isinstance(part, pd.DataFrame) for part in source):
        return None  # designs and their objectives
    tables = list(source) if isinstance(source, list | tuple) else [source]
    return tables if all(isinstance(table, str | os.PathLike | pd.DataFrame) for table in tables) else None


def _marked_infeasible(sheet: Sheet) -> Mask:
    marks = [column for title, column in sheet.other.items() if str(title).strip().casefold() == "feasible"]
    said = np.array([as_truth(cell) is False or as_number(cell) == 0 for cell in marks[0]] if marks else False, bool)
    return said & ~sheet.failed
