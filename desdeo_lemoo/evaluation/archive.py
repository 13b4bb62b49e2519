"""The results of a run's trials as a table of numbers, which is what the models and the goals read."""

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from desdeo_lemoo.core.arrays import Floats, Mask, Rows
from desdeo_lemoo.core.errors import InputError
from desdeo_lemoo.core.inputs import as_number, numbered, unique_names
from desdeo_lemoo.core.limits import MAX_OBJECTIVES, check_limit
from desdeo_lemoo.core.outputs import STANDARD_ERROR, Outputs
from desdeo_lemoo.core.space import Space
from desdeo_lemoo.evaluation.constraints import EQUALITY_SAMPLE, equality_tolerances
from desdeo_lemoo.evaluation.noise import matters, pooled_deviation
from desdeo_lemoo.evaluation.result import MARKED_AS_FAILED, Evaluation, kind_of_failure

FARTHEST_POINT = 10.0
"""In ranges. A user's row beyond this is put here for the models, whose arithmetic must not overflow."""
NOISY_RUNS = 4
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
        why = "" if reason == MARKED_AS_FAILED else f", most often with: {reason}"
        return f"In all, {self.count:,} of {self.evaluations:,} evaluations failed{why}."


class Archive:
    """A row per evaluation. A failed one has NaN results, and a repeated design has several rows.

    Rows never move. One that is *set aside* has NaN results too, but is no failure: it was withdrawn, or it differs
    from the problem in a variable that has no axis, so that the models would take it for another design.
    """

    runs_per_design = 1
    when_complete = ""
    """A sentence for one who wonders why it is empty."""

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
    def runs(self) -> "Archive":
        """The archive with a row per run, from which this one is derived. Without scenarios, it is the same."""
        return self

    @property
    def unused(self) -> Collection[int]:
        """The rows that count for nothing. A unit or a run in another scenario may be set aside, and still count."""
        return self.withdrawn if self.space.scatters or self.space.scenarios is not None else self.aside

    def rows_with(self, numbers: list[int]) -> Rows:
        """Those that these trials belong to, or did before they were withdrawn."""
        return np.flatnonzero(np.isin(self.numbers, numbers))

    def trials(self, row: int) -> list[int]:
        return [self.numbers[row]]

    def row_of(self, run: int | None) -> int | None:
        """The row that a row of the log's runs belongs to. Without scenarios they are the same."""
        return run

    def with_estimates(self) -> "Archive":
        """For the ranges, which need no design to be known exactly."""
        return self

    def failure_summary(self) -> Failures:
        runs = self.runs
        others = (result.failure for row, result in runs.aside.items() if row not in runs.unused)
        reasons, count = [*runs.failures.values(), *filter(None, others)], len(runs) - len(runs.unused)
        if not reasons:
            return Failures(0, count)
        commonest = Counter(map(kind_of_failure, reasons)).most_common(1)[0][0]
        return Failures(len(reasons), count, next(r for r in reasons if kind_of_failure(r) == commonest))

    # Replicates

    def replicates(self, row: int) -> Rows:
        """Every row of this row's design."""
        first = row if row in self.aside else self._first_rows[self._designs[row].tobytes()]
        return np.array(self._replicates.get(first, [first]))

    @property
    def repeats(self) -> int:
        """The number of evaluations that repeated a design."""
        return len(self) - len(self.aside) - len(self._first_rows)

    def mean_objectives(self, row: int) -> Floats:
        """Also of a row that is set aside, since an answer or a ranking may have shown it."""
        is_aside = row in self.aside and self.aside[row].failure is None
        return self.aside[row].objectives.copy() if is_aside else self._mean(self._objectives, row)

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
        """Whether a design's results differ from run to run, as declared, or as replicates or standard errors show."""
        if self.declared_noisy is not None:
            return self.declared_noisy
        return self.has_errors or (bool(self._replicates) and self._measured_noise()[1])

    @property
    def is_decisive(self) -> bool:
        """Whether one result shows how good a design is. With noise or scatter, only the models can tell."""
        return not (self.noisy or self.space.scatters)

    @property
    def runs_to_compare(self) -> int:
        """How often a design is run to show that it differs from another."""
        return NOISY_RUNS if self.noisy else 1

    def settled(self, design: Floats) -> int | None:
        """The design's row, if another run of it would tell nothing new."""
        row = self.find(design)
        return None if row is None or (self.noisy and row not in self.failures) else row

    @property
    def has_errors(self) -> bool:
        """Whether some result has come with its standard error."""
        if not self._stated or self.formulas is None or self.declared_noisy is False:
            return False
        return any(STANDARD_ERROR.format(name) in self._stated for name in self.formulas.needed)

    def errors(self, rows: Rows) -> Floats | None:
        """The stated standard errors of what was `measured`, with NaN where there is none."""
        if self.formulas is None or not self.has_errors:
            return None
        stated = [self.formulas.errors(self.outputs.get(row, {})) for row in rows.tolist()]
        return np.reshape(stated, (len(rows), len(self.formulas.modelled)))

    def noise_at(self, row: int) -> Floats:
        """Each objective's standard deviation between runs of this design: as stated, or else that of all designs."""
        stated = self._stated_noise(self.replicates(row))[: self.objective_count]
        return np.where(stated > 0, stated, self.noise if self.repeats or self.has_errors else np.nan)

    @property
    def noise(self) -> Floats:
        """Each objective's standard deviation between runs of a design, by replicates or as stated; else 0."""
        return self.noisy * self._measured_noise()[0][: self.objective_count]

    @property
    def constraint_noise(self) -> Floats:
        return self.noisy * self._measured_noise()[0][self.objective_count :]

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
            others, key = (
                [other for other in self.replicates(row).tolist() if other != row],
                self._designs[row].tobytes(),
            )
            self._replicates.pop(self._first_rows.pop(key), None)
            self._index(key, others)
        self.failures.pop(row, None)
        self.outputs.pop(row, None)
        self._objectives[row] = self._given_constraints[row] = np.nan
        self.withdrawn.add(row)
        self.aside[row], self._outside[row], self._tolerances, self.edits = evaluation, True, None, self.edits + 1
        self._derive(row)

    def emptied(self, space: Space | None = None) -> "Archive":
        archive = Archive(space or self.space, self.objective_count, self.constraint_count, self.declared_noisy)
        archive.formulas, archive.worst_signs = self.formulas, self.worst_signs
        return archive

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

    def to_dataframe(self, objective_names: Iterable[str], constraint_names: Iterable[str]) -> pd.DataFrame:
        """It is indexed by row, and leaves out those that were withdrawn."""
        results, failures = np.hstack([self.objectives, self._given_constraints[: len(self)]]), dict(self.failures)
        for row, evaluation in self.aside.items():
            if evaluation.failure is not None:
                failures[row] = evaluation.failure
            else:
                results[row] = evaluation.values
        objectives = pd.DataFrame(results[:, : self.objective_count], columns=list(objective_names))
        outputs = pd.DataFrame([self.outputs.get(row, {}) for row in range(len(self))] if self.outputs else None)
        for name in outputs.columns.intersection(objectives.columns):  # a run that failed may still have given some
            objectives[name] = objectives[name].fillna(pd.to_numeric(outputs.pop(name), errors="coerce"))
        # Under `stress <= 120`, a number would read as the stress.
        titles = [f"margin of {name}" if {*name} & {*"<>=≤≥≠"} and self.outputs else name for name in constraint_names]
        constraints = pd.DataFrame(results[:, self.objective_count :], columns=titles)
        feasible, own = self.feasible(self.rows), self.space.of_designs
        for row in self.aside.keys() - failures if own is not self.space else ():  # it was run in another scenario
            meets = (self.aside[row].constraints + self.tolerances >= 0).all()
            feasible[row] = meets and own.holds(self.designs[[row], : len(own.names)])[0]
        verdicts = {"feasible": feasible, "failure": [failures.get(r, "") for r in range(len(self))]}
        parts = [self.space.to_dataframe(self.designs), objectives, constraints, pd.DataFrame(verdicts), outputs]
        table = pd.concat(parts, axis=1).drop(index=list(self.withdrawn))
        return table.set_axis(list(unique_names(table.columns)), axis=1)

    def constraint_names(self, given: tuple[str, ...] | None) -> tuple[str, ...]:
        return given or numbered("constraint ", self.constraint_count or 0)

    # Internals

    def _set(self, start: int, evaluations: list[Evaluation]) -> None:
        rows = slice(start, start + len(evaluations))
        designs = np.reshape([evaluation.design for evaluation in evaluations], (-1, len(self.space.names)))
        self._designs[rows], self._costs[rows] = designs, [evaluation.cost for evaluation in evaluations]
        self._points[rows], self._outside[rows] = self._encoded(designs), ~self.space.holds(designs)
        is_located = self.space.locates(designs) if self._outside[rows].any() else ~self._outside[rows]
        for row, evaluation in enumerate(evaluations, start):
            self.check(evaluation)
            if (
                evaluation.failure is None and not self.any_succeeded
            ):  # the first result shows how many outputs there are
                self.objective_count, self.constraint_count = len(evaluation.objectives), len(evaluation.constraints)
                self._objectives = np.full((len(self._designs), self.objective_count), np.nan)
                self._given_constraints, self._constraints = np.full(
                    (2, len(self._designs), self.constraint_count), np.nan
                )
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
            ending = STANDARD_ERROR.format("")
            self._stated |= {
                n for n, value in evaluation.outputs.items() if n.endswith(ending) and as_number(value) > 0
            }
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
        self._noise, tolerances = None, self._tolerances
        if tolerances is None:
            worked = np.flatnonzero(self.succeeded(self.rows))
            own = worked[self.costs[worked] > 0][:EQUALITY_SAMPLE]
            is_final = len(own) == EQUALITY_SAMPLE
            given = worked[(self.costs[worked] == 0) & (worked < (own[-1] if is_final else len(self)))]
            tolerances, start = equality_tolerances(self._given_constraints[own], self._given_constraints[given]), 0
            self._tolerances = tolerances if is_final else None
        self.tolerances = tolerances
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
            self._noise = np.maximum(deviation, self._stated_noise(self.rows)), noisy
        return self._noise

    def _stated_noise(self, rows: Rows) -> Floats:
        """For each objective and constraint, the root mean square of what these rows' standard errors do to it."""
        errors = self.errors(rows := rows[self.succeeded(rows)])
        if errors is None or self.formulas is None or np.isnan(errors).all():
            return np.zeros(self.objective_count + (self.constraint_count or 0))
        has_some = np.isfinite(errors).any(axis=1)
        rows, errors = rows[has_some], np.nan_to_num(errors[has_some])
        points, measured, steps = self.points[rows], self.measured(rows), np.eye(errors.shape[1])[:, None] * errors
        here, up, down = (self.formulas.applied(points, measured + step) for step in (0, steps, -steps))
        changes = np.nan_to_num(np.fmax(np.abs(up - here), np.abs(down - here)), posinf=0)  # a kink hides one side
        return np.sqrt((changes**2).sum(axis=0).mean(axis=0))
