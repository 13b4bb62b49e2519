"""What the results say of their designs: means, and noise. The models and the goals read this."""

from typing import Any

import numpy as np
import pandas as pd

from desdeo_lemoo.core.arrays import Floats, Rows
from desdeo_lemoo.core.outputs import STANDARD_ERROR
from desdeo_lemoo.core.space import Space
from desdeo_lemoo.evaluation.noise import matters, pooled_deviation
from desdeo_lemoo.evaluation.result_table import ResultTable

NOISY_RUNS = 4


class Archive(ResultTable):
    """With noise, a design's results are the means of its rows. Without, they are those of any one."""

    runs_per_design = 1
    when_complete = ""
    """A sentence for one who wonders why it is empty."""

    def __init__(
        self, space: Space, objective_count: int = 0, constraint_count: int | None = None, noisy: bool | None = None
    ) -> None:
        super().__init__(space, objective_count, constraint_count)
        self.declared_noisy = noisy
        self._noise: tuple[Floats, bool] | None = None

    @property
    def runs(self) -> "Archive":
        """The archive with a row per run, from which this one is derived. Without scenarios, it is the same."""
        return self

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

    def emptied(self, space: Space | None = None) -> "Archive":
        archive = Archive(space or self.space, self.objective_count, self.constraint_count, self.declared_noisy)
        archive.formulas, archive.worst_signs = self.formulas, self.worst_signs
        archive.named_constraints = self.named_constraints
        return archive

    # Means and noise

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

    def cost_to_know(self, designs: Floats) -> float:
        """The evaluations after which all of these are known for certain. With noise, none would do."""
        return np.inf if self.noisy else sum(self.find(design) is None for design in designs)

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

    # Internals

    def _derive(self, start: int) -> None:
        super()._derive(start)
        self._noise = None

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
