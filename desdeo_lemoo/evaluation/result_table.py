"""The results of a run's trials as a table of numbers."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from desdeo_lemoo.core.arrays import Floats, Mask, Rows
from desdeo_lemoo.core.errors import InputError
from desdeo_lemoo.core.formulas import EQUALITY_TOLERANCE
from desdeo_lemoo.core.inputs import as_number, numbered
from desdeo_lemoo.core.limits import MAX_OBJECTIVES, check_limit
from desdeo_lemoo.core.outputs import STANDARD_ERROR, Outputs
from desdeo_lemoo.core.result import Evaluation
from desdeo_lemoo.core.space import Space

FARTHEST_POINT = 10.0
"""In ranges. A user's row beyond this is put here for the models, whose arithmetic must not overflow."""
_COLUMNS = ("_designs", "_points", "_objectives", "_given_constraints", "_constraints", "_costs", "_outside")
EQUALITY_SAMPLE = 5
TYPICAL = 0.25
"""The quantile of the first residuals that gives an equality's scale. A low one, as they may span decades."""
ROUNDING = 1e-9


class ResultTable:
    """A row per evaluation. A failed one has NaN results, and a repeated design has several rows.

    Rows never move. One that is *set aside* has NaN results too, but is no failure: it was withdrawn, or it differs
    from the problem in a variable that has no axis, so that the models would take it for another design.
    """

    def __init__(self, space: Space, objective_count: int, constraint_count: int | None) -> None:
        self.space = space
        self.objective_count = objective_count
        self.constraint_count = constraint_count
        self.named_constraints: tuple[str, ...] | None = None
        """None for constraints without names."""
        self.failures: dict[int, str] = {}
        self.outputs: dict[int, dict[str, Any]] = {}
        """A simulation's outputs by name."""
        self.formulas: Outputs | None = None
        """How its objectives and constraints follow from those, once the run has its problem."""
        self.worst_signs: Floats | None = None
        """With scenarios, 1 for an objective whose worst is its highest and else -1. None if their mean counts."""
        self.numbers: list[int] = []
        """Each row's trial."""
        self.partial: dict[int, Evaluation] = {}
        """By trial, the results that lack some outputs. They have no row, and teach the models the other outputs."""
        self.aside: dict[int, Evaluation] = {}
        """The rows that are set aside, with their results."""
        self.withdrawn: set[int] = set()
        self.edits = 0
        """How often a row has been changed."""
        self._size = 0
        self._stated: set[str] = set()
        """The outputs that have been a standard error above 0."""
        self._first_rows: dict[bytes, int] = {}
        self._replicates: dict[int, list[int]] = {}
        self._designs = np.empty((0, len(space.names)))
        self._points = np.empty((0, space.dimension))
        self._objectives = np.empty((0, objective_count))
        self._given_constraints, self._constraints = np.empty((2, 0, constraint_count or 0))
        self._costs, self._outside = np.empty(0, dtype=int), np.empty(0, dtype=bool)
        self._tolerances: Floats | None = None
        self.tolerances = np.zeros(constraint_count or 0)
        """What has been added to each constraint."""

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
    def given_constraints(self) -> Floats:
        """Without that tolerance."""
        return self._given_constraints[: len(self)]

    @property
    def constraint_names(self) -> tuple[str, ...]:
        return self.named_constraints or numbered("constraint ", self.constraint_count or 0)

    @property
    def costs(self) -> Rows:
        return self._costs[: len(self)]

    @property
    def rows(self) -> Rows:
        return np.arange(len(self))

    def counted(self, rows: Rows | None = None) -> Rows:
        """Those of these rows, or of all, that are not set aside."""
        rows = self.rows if rows is None else rows
        return rows[~np.isin(rows, list(self.aside))] if self.aside else rows

    @property
    def any_succeeded(self) -> bool:
        return len(self.failures) + len(self.aside) < len(self)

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

    @property
    def unused(self) -> Collection[int]:
        """The rows that count for nothing. A unit or a run in another scenario may be set aside, and still count."""
        return self.withdrawn if self.space.scatters or self.space.scenarios is not None else self.aside

    # Replicates

    def replicates(self, row: int) -> Rows:
        """Every row of this row's design."""
        first = row if row in self.aside else self._first_rows[self._designs[row].tobytes()]
        return np.array(self._replicates.get(first, [first]))

    @property
    def repeats(self) -> int:
        """The number of evaluations that repeated a design."""
        return len(self) - len(self.aside) - len(self._first_rows)

    # Changes

    def check(self, evaluation: Evaluation) -> None:
        """Refuse a result with other numbers of outputs than the rest."""
        if evaluation.failure is not None or evaluation.is_partial:
            return
        check_limit(len(evaluation.objectives), MAX_OBJECTIVES, "objectives")
        for what, values, count in (
            ("objectives", evaluation.objectives, self.objective_count or None),
            ("constraints", evaluation.constraints, self.constraint_count),
        ):
            if count is not None and len(values) != count:
                raise InputError(f"Expected {count} {what} for each design, but got {len(values)}.")

    def add(self, evaluations: Iterable[Evaluation], numbers: Iterable[int] | None = None) -> Rows:
        """Append the evaluations of these trials, and give their rows."""
        start, evaluations = len(self), list(evaluations)
        if (missing := start + len(evaluations) - len(self._designs)) > 0:
            for name in _COLUMNS:
                array = getattr(self, name)
                more = np.zeros((missing + start // 2 + 64, *array.shape[1:]), array.dtype)
                setattr(self, name, np.concatenate([array, more]))
        self.numbers += range(start + 1, start + len(evaluations) + 1) if numbers is None else numbers
        self._set(start, evaluations)
        return np.arange(start, len(self))

    def replace(self, row: int, evaluation: Evaluation) -> None:
        self.withdraw(row)
        self.withdrawn.remove(row)
        self._set(row, [evaluation])

    def withdraw(self, row: int) -> None:
        evaluation = self.evaluation(row)
        if row not in self.aside:
            key = self._designs[row].tobytes()
            others = [other for other in self.replicates(row).tolist() if other != row]
            self._replicates.pop(self._first_rows.pop(key), None)
            self._index(key, others)
        self.failures.pop(row, None)
        self.outputs.pop(row, None)
        self._objectives[row] = self._given_constraints[row] = np.nan
        self.withdrawn.add(row)
        self.aside[row], self._outside[row], self._tolerances, self.edits = evaluation, True, None, self.edits + 1
        self._derive(row)

    def use(self, formulas: Outputs | None) -> None:
        """They must read the scenario that leads here."""
        is_same = formulas is None or formulas.space.leading == self.space.leading
        self.formulas = formulas if is_same else replace(formulas, space=self.space)  # type: ignore[type-var]

    def rescale(self, space: Space) -> None:
        """Take the same variables on other scales."""
        if space.variables != self.space.variables:
            self.space, self.edits = space, self.edits + 1
            self._points[: len(self)] = self._encoded(self.designs)

    # Views

    def evaluation(self, row: int) -> Evaluation:
        results = () if row in self.failures else (self._objectives[row].copy(), self._given_constraints[row].copy())
        return self.aside.get(row) or Evaluation(
            self._designs[row].copy(),
            *results,  # type: ignore[misc]
            failure=self.failures.get(row),
            cost=int(self._costs[row]),
            outputs=self.outputs.get(row, {}),
        )

    def measured(self, rows: Rows) -> Floats:
        """The outputs that the formulas are applied to."""
        return self._measured([self.outputs.get(row, {}) for row in rows.tolist()])

    def partial_results(self, measured: bool = False) -> tuple[Floats, Floats]:
        """Their points, and their objectives and constraints; or else what was `measured` of their outputs."""
        count, width = self.objective_count, self.objective_count + (self.constraint_count or 0)
        designs = np.reshape([result.design for result in self.partial.values()], (-1, len(self.space.names)))
        values = np.full((len(designs), width), np.nan)
        for row, result in zip(values, self.partial.values(), strict=True):
            known = result.values if len(result.values) == width else result.objectives[:count]
            row[: len(known)] = known
        values = self._measured([result.outputs for result in self.partial.values()]) if measured else values
        is_located = self.space.locates(designs)
        return self._encoded(designs[is_located]), values[is_located]

    # Internals

    def _set(self, start: int, evaluations: list[Evaluation]) -> None:
        rows = slice(start, start + len(evaluations))
        designs = np.reshape([evaluation.design for evaluation in evaluations], (-1, len(self.space.names)))
        self._designs[rows], self._costs[rows] = designs, [evaluation.cost for evaluation in evaluations]
        self._points[rows], self._outside[rows] = self._encoded(designs), ~self.space.holds(designs)
        is_located = self.space.locates(designs) if self._outside[rows].any() else ~self._outside[rows]
        for row, evaluation in enumerate(evaluations, start):
            self.check(evaluation)
            if evaluation.failure is None and not self.any_succeeded:  # the first one shows how many outputs there are
                self.objective_count, self.constraint_count = len(evaluation.objectives), len(evaluation.constraints)
                self._objectives = np.full((len(self._designs), self.objective_count), np.nan)
                self._given_constraints = np.full((len(self._designs), self.constraint_count), np.nan)
                self._constraints = self._given_constraints.copy()
            self._size = max(self._size, row + 1)
            self._set_results(row, evaluation, is_located[row - start])
        self._derive(start)

    def _measured(self, runs: list[dict[str, Any]]) -> Floats:
        assert self.formulas is not None
        return np.reshape(list(map(self.formulas.measured, runs)), (len(runs), len(self.formulas.modelled)))

    def _encoded(self, designs: Floats) -> Floats:
        return np.clip(self.space.encode(designs), -FARTHEST_POINT, FARTHEST_POINT)

    def _set_results(self, row: int, evaluation: Evaluation, is_located: bool) -> None:
        self._objectives[row] = self._given_constraints[row] = np.nan
        if evaluation.outputs:
            self.outputs[row] = evaluation.outputs
            errors = (name for name in evaluation.outputs if name.endswith(STANDARD_ERROR.format("")))
            self._stated |= {name for name in errors if as_number(evaluation.outputs[name]) > 0}
        if not is_located:
            self.aside[row] = evaluation
            return
        self.aside.pop(row, None)
        if evaluation.failure is not None:
            self.failures[row] = evaluation.failure
        else:
            self._objectives[row], self._given_constraints[row] = evaluation.objectives, evaluation.constraints
        first = self._first_rows.get(key := evaluation.design.tobytes())
        self._index(key, [row] if first is None else sorted([*self._replicates.pop(first, [first]), row]))

    def _index(self, key: bytes, rows: list[int]) -> None:
        """Note all rows of one design."""
        if rows:
            self._first_rows[key] = rows[0]
        if len(rows) > 1:
            self._replicates[rows[0]] = rows

    def _derive(self, start: int) -> None:
        """Bring all that follows from the results up to date, after a change from this row on."""
        if (tolerances := self._tolerances) is None:
            worked = np.flatnonzero(self.succeeded(self.rows))
            own = worked[self.costs[worked] > 0][:EQUALITY_SAMPLE]
            is_final = len(own) == EQUALITY_SAMPLE
            given = worked[(self.costs[worked] == 0) & (worked < (own[-1] if is_final else len(self)))]
            tolerances, start = equality_tolerances(self._given_constraints[own], self._given_constraints[given]), 0
            self._tolerances = tolerances if is_final else None
        self.tolerances = tolerances
        self._constraints[start : len(self)] = self._given_constraints[start : len(self)] + tolerances


def equality_tolerances(own: Floats, given: Floats) -> Floats:
    """What to add to each constraint. Two that are each other's negatives form an equality, which needs some room.

    The `given` rows of a user's table may all meet it, so they cannot lower what the run's `own` rows show.
    """
    sample = np.vstack([own, given[:EQUALITY_SAMPLE]])
    if sample.shape[1] < 2 or len(sample) == 0:
        return np.zeros(sample.shape[1])
    from scipy.spatial import KDTree

    mismatch = np.abs(sample + sample[:, KDTree(sample.T).query(-sample.T, p=np.inf)[1]])
    typical = np.max([np.quantile(np.abs(rows), TYPICAL, axis=0) for rows in (own, given) if len(rows)], axis=0)
    is_paired = (mismatch <= ROUNDING * np.maximum(np.abs(sample), typical)).all(axis=0)
    return np.where(is_paired, EQUALITY_TOLERANCE * typical, 0.0)
