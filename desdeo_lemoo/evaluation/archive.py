"""Every evaluation that a run has made or been given."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from desdeo_lemoo.core.arrays import Floats, Mask, Rows
from desdeo_lemoo.core.errors import InputError
from desdeo_lemoo.core.inputs import numbered, unique_names
from desdeo_lemoo.core.limits import MAX_OBJECTIVES, check_limit
from desdeo_lemoo.core.space import Space
from desdeo_lemoo.evaluation.constraints import EQUALITY_SAMPLE, equality_tolerances
from desdeo_lemoo.evaluation.noise import matters, pooled_deviation
from desdeo_lemoo.evaluation.result import Evaluation, kind_of_failure

FARTHEST_POINT = 10.0
"""In ranges. A user's row beyond this is put here for the models, whose arithmetic must not overflow."""
_COLUMNS = ("_designs", "_points", "_objectives", "_given_constraints", "_constraints", "_costs", "_outside")


@dataclass(frozen=True)
class Failures:
    """How many of a run's evaluations failed, and the commonest reason."""

    count: int = 0
    evaluations: int = 0
    reason: str | None = None

    def __str__(self) -> str:
        if not self.count:
            return ""
        reason = " ".join(str(self.reason).split()).rstrip(".")
        return f"In all, {self.count:,} of {self.evaluations:,} evaluations failed, most often with: {reason}."


class Archive:
    """A row per evaluation, in their order. A failed one has NaN results, and a repeated design has several rows."""

    def __init__(
        self, space: Space, objective_count: int = 0, constraint_count: int | None = None, noisy: bool | None = None
    ) -> None:
        self.space = space
        self.objective_count = objective_count
        self.constraint_count = constraint_count
        self.declared_noisy = noisy
        self.failures: dict[int, str] = {}
        self.outputs: dict[int, dict[str, Any]] = {}
        """A simulation's outputs by name."""
        self.spent = 0
        self.has_raised_in_batch = False
        self.edits = 0
        """How often a row has been changed, so that a checkpoint knows when appending is not enough."""
        self._size = 0
        self._first_rows: dict[bytes, int] = {}
        self._replicates: dict[int, list[int]] = {}
        self._asked: dict[int, Floats] = {}
        self._retries: Counter[int] = Counter()
        self._designs = np.empty((0, len(space.names)))
        self._points = np.empty((0, space.dimension))
        self._objectives = np.empty((0, objective_count))
        self._given_constraints, self._constraints = np.empty((2, 0, constraint_count or 0))
        self._costs, self._outside = np.empty(0, dtype=int), np.empty(0, dtype=bool)
        self._tolerances: Floats | None = None
        self._noise: tuple[Floats, bool] | None = None

    def __len__(self) -> int:
        return self._size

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
        """They hold at >= 0. The two sides of an equality include its tolerance."""
        return self._constraints[: len(self)]

    @property
    def costs(self) -> Rows:
        return self._costs[: len(self)]

    @property
    def rows(self) -> Rows:
        return np.arange(len(self))

    @property
    def any_succeeded(self) -> bool:
        return len(self.failures) < len(self)

    def succeeded(self, rows: Rows | int) -> Mask:
        return np.isfinite(self._objectives[rows, :1]).any(axis=-1)

    def outside(self, rows: Rows | int) -> Mask:
        """A user's designs that the problem does not allow. They inform the models, and never win."""
        return self._outside[rows]

    def feasible(self, rows: Rows | int) -> Mask:
        return self.succeeded(rows) & ~self._outside[rows] & (self._constraints[rows] >= 0).all(axis=-1)

    def find(self, design: Floats) -> int | None:
        """The first row of a design."""
        return self._first_rows.get(design.tobytes())

    def failure_summary(self) -> Failures:
        if not self.failures:
            return Failures(0, len(self))
        commonest = Counter(map(kind_of_failure, self.failures.values())).most_common(1)[0][0]
        example = next(reason for reason in self.failures.values() if kind_of_failure(reason) == commonest)
        return Failures(len(self.failures), len(self), example)

    # Replicates

    def replicates(self, row: int) -> Rows:
        """Every row of this row's design."""
        first = self._first_rows[self._designs[row].tobytes()]
        return np.array(self._replicates.get(first, [first]))

    @property
    def repeats(self) -> int:
        """The number of evaluations that repeated a design."""
        return len(self) - len(self._first_rows)

    def mean_objectives(self, row: int) -> Floats:
        return self._mean(self._objectives, row)

    def mean_constraints(self, row: int) -> Floats:
        return self._mean(self._constraints, row)

    def mean_outputs(self, row: int) -> dict[str, Any]:
        """A simulation's outputs by name. With noise, those that are numbers are means too."""
        outputs, rows = dict(self.outputs.get(row, {})), self.replicates(row)
        if self.noisy and outputs:
            runs = pd.DataFrame([self.outputs.get(other, {}) for other in rows[self.succeeded(rows)]])
            outputs |= runs.select_dtypes("number").mean().dropna().to_dict()
        return outputs

    @property
    def noisy(self) -> bool:
        """Whether a design's results differ from run to run, as declared or as its replicates show."""
        if self.declared_noisy is not None:
            return self.declared_noisy
        return bool(self._replicates) and self._measured_noise()[1]

    @property
    def noise(self) -> Floats:
        """Each objective's standard deviation between runs of one design, from the replicates; 0 without any."""
        return self._measured_noise()[0][: self.objective_count]

    @property
    def constraint_noise(self) -> Floats:
        return self._measured_noise()[0][self.objective_count :]

    # Changes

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

    def add(self, evaluations: Iterable[Evaluation]) -> Rows:
        """Append the evaluations, and give their rows."""
        start = len(self)
        try:
            for evaluation in evaluations:
                self._append(evaluation)
        finally:
            added = slice(start, len(self))
            self._points[added] = self._encoded(self._designs[added])
            self._outside[added] = ~self.space.holds(self._designs[added])
            self._derive(start)
        return np.arange(start, len(self))

    def replace(self, row: int, evaluation: Evaluation) -> None:
        """Give a row another result. Both have been paid for."""
        self.check(evaluation)
        self._set_results(row, evaluation)
        self._costs[row] += evaluation.cost
        self._retries[row] += evaluation.cost
        self.spent += evaluation.cost
        self.edits += 1
        self._tolerances = None
        self._derive(row)

    def rescale(self, space: Space) -> None:
        """Take the same variables on other scales."""
        if space.variables != self.space.variables:
            self.space, self.edits = space, self.edits + 1
            self._points[: len(self)] = self._encoded(self.designs)

    def truncate(self, size: int) -> list[Evaluation]:
        """Remove and return everything after the first `size` rows."""
        removed = [self.evaluation(row) for row in range(size, len(self))]
        for row in reversed(range(size, len(self))):
            first = self._first_rows[key := self._designs[row].tobytes()]
            if first == row:
                del self._first_rows[key]
            elif len(self._replicates[first]) > 2:
                self._replicates[first].pop()
            else:
                del self._replicates[first]
            for by_row in (self.failures, self.outputs, self._asked, self._retries):
                by_row.pop(row, None)
        if removed:
            self._size, self._tolerances = size, None
            self.spent = int(self.costs.sum())
            self.has_raised_in_batch = any(self.costs[r] - self._retries[r] > 1 for r in self.rows[self.costs > 1])
            self._derive(size)
        return removed

    # Views

    def evaluation(self, row: int) -> Evaluation:
        results = () if row in self.failures else (self._objectives[row].copy(), self._given_constraints[row].copy())
        return Evaluation(
            self._designs[row].copy(),
            *results,  # type: ignore[misc]
            failure=self.failures.get(row),
            cost=int(self._costs[row]),
            outputs=self.outputs.get(row, {}),
            asked=self._asked.get(row),
            retries=self._retries[row],
        )

    def to_dataframe(self, objective_names: Iterable[str], constraint_names: Iterable[str]) -> pd.DataFrame:
        objectives = pd.DataFrame(self.objectives.copy(), columns=list(objective_names))
        outputs = pd.DataFrame([self.outputs.get(row, {}) for row in range(len(self))] if self.outputs else None)
        for name in outputs.columns.intersection(objectives.columns):  # a run that failed may still have given some
            objectives[name] = objectives[name].fillna(pd.to_numeric(outputs.pop(name), errors="coerce"))
        constraints = pd.DataFrame(self._given_constraints[: len(self)].copy(), columns=list(constraint_names))
        verdicts = {
            "feasible": self.feasible(self.rows),
            "failure": [self.failures.get(r, "") for r in range(len(self))],
        }
        parts = [self.space.to_dataframe(self.designs), objectives, constraints, pd.DataFrame(verdicts), outputs]
        table = pd.concat(parts, axis=1)
        return table.set_axis(list(unique_names(table.columns)), axis=1)

    def constraint_names(self, given: tuple[str, ...] | None) -> tuple[str, ...]:
        return given or numbered("constraint ", self.constraint_count or 0)

    # Internals

    def _append(self, evaluation: Evaluation) -> None:
        self.check(evaluation)
        row = len(self)
        if row == len(self._designs):
            for name in _COLUMNS:
                array = getattr(self, name)
                setattr(self, name, np.concatenate([array, np.zeros((row // 2 + 64, *array.shape[1:]), array.dtype)]))
        self._designs[row], self._costs[row] = evaluation.design, evaluation.cost
        self._set_results(row, evaluation)
        if evaluation.asked is not None:
            self._asked[row] = evaluation.asked
        if evaluation.retries:
            self._retries[row] = evaluation.retries
        self.spent += evaluation.cost
        self.has_raised_in_batch |= evaluation.cost - evaluation.retries > 1
        if (first := self._first_rows.setdefault(evaluation.design.tobytes(), row)) != row:
            self._replicates.setdefault(first, [first]).append(row)
        self._size += 1

    def _encoded(self, designs: Floats) -> Floats:
        return np.clip(self.space.encode(designs), -FARTHEST_POINT, FARTHEST_POINT)

    def _set_results(self, row: int, evaluation: Evaluation) -> None:
        if evaluation.outputs or row in self.outputs:
            self.outputs[row] = evaluation.outputs
        if evaluation.failure is not None:
            self._objectives[row] = self._given_constraints[row] = np.nan
            self.failures[row] = evaluation.failure
            return
        if not self.any_succeeded:  # the first result shows how many outputs there are
            self.objective_count, self.constraint_count = len(evaluation.objectives), len(evaluation.constraints)
            self._objectives = np.full((len(self._designs), self.objective_count), np.nan)
            self._given_constraints, self._constraints = np.full((2, len(self._designs), self.constraint_count), np.nan)
        self._objectives[row], self._given_constraints[row] = evaluation.objectives, evaluation.constraints
        self.failures.pop(row, None)

    def _derive(self, start: int) -> None:
        """Bring all that follows from the results up to date, after a change from this row on."""
        self._noise, tolerances = None, self._tolerances
        if tolerances is None:
            worked = np.flatnonzero(self.succeeded(self.rows))
            own = worked[self.costs[worked] > 0][:EQUALITY_SAMPLE]
            is_final = len(own) == EQUALITY_SAMPLE
            given = worked[(self.costs[worked] == 0) & (worked < (own[-1] if is_final else len(self)))]
            tolerances, start = equality_tolerances(self._given_constraints[own], self._given_constraints[given]), 0
            self._tolerances = tolerances if is_final else None
        self._constraints[start : len(self)] = self._given_constraints[start : len(self)] + tolerances

    def _mean(self, results: Floats, row: int) -> Floats:
        rows = self.replicates(row)
        worked = rows[self.succeeded(rows)]
        return results[worked].mean(axis=0) if self.noisy and len(worked) else results[row].copy()

    def _measured_noise(self) -> tuple[Floats, bool]:
        if self._noise is None:
            groups = [np.array(rows)[self.succeeded(np.array(rows))] for rows in self._replicates.values()]
            results = [np.hstack([self._objectives[rows], self._given_constraints[rows]]) for rows in groups]
            deviation = pooled_deviation(results, self.objective_count + (self.constraint_count or 0))
            noisy = bool(deviation.any()) and matters(deviation, np.hstack([self.objectives, self.constraints]))
            self._noise = deviation, noisy
        return self._noise
