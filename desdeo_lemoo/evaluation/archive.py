"""Every design that a run has evaluated."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from desdeo_lemoo.core.arrays import Floats, Mask, Rows
from desdeo_lemoo.core.errors import InputError
from desdeo_lemoo.core.inputs import numbered, unique_names
from desdeo_lemoo.core.limits import MAX_OBJECTIVES, check_limit
from desdeo_lemoo.core.space import Space
from desdeo_lemoo.evaluation.result import Evaluation


class Archive:
    """Each design once, in the order of evaluation. A failed design has NaN results."""

    def __init__(self, space: Space, objective_count: int = 0, constraint_count: int | None = None) -> None:
        self.space = space
        self.objective_count = objective_count
        self.constraint_count = constraint_count
        self.failures: dict[int, str] = {}
        self.spent = 0
        self.has_raised_in_batch = False
        self._rows: dict[bytes, int] = {}
        self._designs = np.empty((0, len(space.names)))
        self._points = np.empty((0, space.dimension))
        self._objectives = np.empty((0, objective_count))
        self._constraints = np.empty((0, constraint_count or 0))
        self._costs = np.empty(0)

    def __len__(self) -> int:
        return len(self._rows)

    @property
    def designs(self) -> Floats:
        """In the user's units."""
        return self._designs[: len(self)]

    @property
    def points(self) -> Floats:
        """The designs in the unit cube."""
        return self._points[: len(self)]

    @property
    def objectives(self) -> Floats:
        """In the user's units and signs; `Scale.normalise` makes them comparable."""
        return self._objectives[: len(self)]

    @property
    def constraints(self) -> Floats:
        return self._constraints[: len(self)]

    @property
    def rows(self) -> Rows:
        return np.arange(len(self))

    @property
    def any_succeeded(self) -> bool:
        return len(self.failures) < len(self)

    def succeeded(self, rows: Rows | int) -> Mask:
        return np.isfinite(self._objectives[rows, :1]).any(axis=-1)

    def feasible(self, rows: Rows | int) -> Mask:
        return self.succeeded(rows) & (self._constraints[rows] >= 0).all(axis=-1)

    def find(self, design: Floats) -> int | None:
        return self._rows.get(design.tobytes())

    def check(self, evaluation: Evaluation) -> None:
        """Refuse a result with other numbers of outputs than the rest."""
        if evaluation.failure is not None:
            return
        check_limit(len(evaluation.objectives), MAX_OBJECTIVES, "objectives")
        for what, values, count in (
            ("objectives", evaluation.objectives, self.objective_count or None),
            ("constraints", evaluation.constraints, self.constraint_count),
        ):
            if count is not None and len(values) != count:
                raise InputError(f"Expected {count} {what} for each design, but got {len(values)}.")

    def add(self, evaluations: Iterable[Evaluation]) -> None:
        """A design keeps its first result, unless that was a failure."""
        start = len(self)
        try:
            for evaluation in evaluations:
                if (row := self.find(evaluation.design)) is None:
                    self._append(evaluation)
                elif row in self.failures and evaluation.failure is None:
                    self.check(evaluation)
                    self._set_results(row, evaluation)
                    del self.failures[row]
        finally:
            self._points[start : len(self)] = self.space.encode(self._designs[start : len(self)])

    def evaluation(self, row: int) -> Evaluation:
        design, cost = self._designs[row].copy(), int(self._costs[row])
        if row in self.failures:
            return Evaluation(design, failure=self.failures[row], cost=cost)
        return Evaluation(design, self._objectives[row].copy(), self._constraints[row].copy(), cost=cost)

    def truncate(self, size: int) -> list[Evaluation]:
        """Remove and return everything after the first `size` designs."""
        removed = [self.evaluation(row) for row in range(size, len(self))]
        while len(self) > size:
            self.failures.pop(self._rows.popitem()[1], None)
        self.spent = int(self._costs[:size].sum())
        self.has_raised_in_batch = bool((self._costs[:size] > 1).any())
        return removed

    def to_dataframe(self, objective_names: Iterable[str], constraint_names: Iterable[str]) -> pd.DataFrame:
        names = (*self.space.names, *objective_names, *constraint_names, "feasible", "failure")
        *numeric, feasible, failure = unique_names(names)
        table = pd.DataFrame(np.hstack([self.designs, self.objectives, self.constraints]), columns=numeric)
        reasons = [self.failures.get(row, "") for row in range(len(self))]
        return pd.concat([table, pd.DataFrame({feasible: self.feasible(self.rows), failure: reasons})], axis=1)

    def constraint_names(self, given: tuple[str, ...] | None) -> tuple[str, ...]:
        return given or numbered("constraint ", self.constraint_count or 0)

    def _append(self, evaluation: Evaluation) -> None:
        self.check(evaluation)
        row = len(self)
        if row == len(self._designs):
            self._grow()
        self._designs[row], self._costs[row] = evaluation.design, evaluation.cost
        if evaluation.failure is None:
            self._set_results(row, evaluation)
        else:
            self._objectives[row] = self._constraints[row] = np.nan
            self.failures[row] = evaluation.failure
        self.spent += evaluation.cost
        self.has_raised_in_batch |= evaluation.cost > 1
        self._rows[evaluation.design.tobytes()] = row

    def _set_results(self, row: int, evaluation: Evaluation) -> None:
        if not self.any_succeeded:  # the first result shows how many outputs there are
            self.objective_count, self.constraint_count = len(evaluation.objectives), len(evaluation.constraints)
            self._objectives = np.full((len(self._designs), self.objective_count), np.nan)
            self._constraints = np.full((len(self._designs), self.constraint_count), np.nan)
        self._objectives[row], self._constraints[row] = evaluation.objectives, evaluation.constraints

    def _grow(self) -> None:
        for name in ("_designs", "_points", "_objectives", "_constraints", "_costs"):
            array = getattr(self, name)
            setattr(self, name, np.concatenate([array, np.zeros((len(array) // 2 + 64, *array.shape[1:]))]))
