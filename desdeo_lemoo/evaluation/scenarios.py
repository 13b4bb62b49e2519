"""Designs that are run in several scenarios. The log has a trial for each run, and here they are put together."""

from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np

from desdeo_lemoo.core.arrays import Floats, Rows
from desdeo_lemoo.core.result import Evaluation
from desdeo_lemoo.core.scenarios import led_by, scenario_names
from desdeo_lemoo.evaluation.archive import Archive

MOST_OFFSETS = 5
"""Later designs crowd around one answer."""


@dataclass(eq=False)
class _Sweep:
    """One run of a design in each scenario, as far as they have been made."""

    design: Floats
    runs: dict[int, int] = field(default_factory=dict)
    """By scenario, the row in the archive of the runs."""
    row: int | None = None


class ScenarioArchive(Archive):
    """A design gets a row once it has been run in every scenario, or has failed in one. So no value is a guess.

    Its constraints are the worst. Its objectives are the worst too, or else the mean, as `runs.worst_signs` says.
    """

    when_complete = " A design counts once it has been run in every scenario."

    def __init__(self, runs: Archive) -> None:
        super().__init__(runs.space.of_designs, runs.objective_count, runs.constraint_count)
        self._runs, self.runs_per_design = runs, len(runs.space.in_scenarios(self.space.lower))
        self.named_constraints = runs.named_constraints
        self._sweeps: dict[bytes, list[_Sweep]] = defaultdict(list)
        self._of_run: dict[int, _Sweep] = {}
        self._of_row: dict[int, _Sweep] = {}

    @property
    def runs(self) -> Archive:
        return self._runs

    @property
    def noisy(self) -> bool:
        return self.runs.noisy

    def rows_with(self, numbers: list[int]) -> Rows:
        sweeps = map(self._of_run.get, self.runs.rows_with(numbers).tolist())
        return np.unique([sweep.row for sweep in sweeps if sweep and sweep.row is not None]).astype(int)

    def trials(self, row: int) -> list[int]:
        return [self.runs.numbers[run] for run in self._of_row[row].runs.values()]

    def row_of(self, run: int | None) -> int | None:
        sweep = self._of_run.get(-1 if run is None else run)
        return None if sweep is None or sweep.row in self.withdrawn else sweep.row

    def in_each_scenario(self, row: int) -> list[Evaluation]:
        """Of a design that worked."""
        return [self.runs.evaluation(run) for _, run in sorted(self._of_row[row].runs.items())]

    def means_in_each_scenario(self, row: int) -> tuple[Floats, Floats]:
        """The objectives and margins of a design that worked, over its replicates. Each has a row per scenario."""
        sweeps = [self.in_each_scenario(each) for each in self.replicates(row) if self.succeeded(each)]
        values = np.mean([[run.values for run in sweep] for sweep in sweeps], axis=0)
        return values[:, : self.objective_count], values[:, self.objective_count :] + self.runs.tolerances

    def mean_objectives(self, row: int) -> Floats:
        """The worst of the means. The mean of the worst runs would be worse than any scenario is."""
        if self.noisy and self.succeeded(row):
            return self.combined(self.means_in_each_scenario(row)[0])
        return super().mean_objectives(row)

    def mean_constraints(self, row: int) -> Floats:
        if self.noisy and self.succeeded(row):
            return self.means_in_each_scenario(row)[1].min(axis=0)
        return super().mean_constraints(row)

    def known_scenarios(self, design: Floats) -> set[int]:
        """Those that it need not be run in to get its next row."""
        sweeps = self._sweeps.get(design.tobytes(), ())
        return next((set(sweep.runs) for sweep in sweeps if self._is_open(sweep)), set())

    def lead_with(self, scenario: int) -> None:
        """Let the runs' archive show this scenario."""
        runs = self.runs
        if scenario != runs.space.leading:
            runs.space = led_by(runs.space, scenario)
            runs.use(runs.formulas)
            for run in np.setdiff1d(runs.rows, list(runs.withdrawn)).tolist():
                runs.replace(run, runs.evaluation(run))

    def offsets(self) -> Floats:
        """What the other scenarios usually add to the leading one's objectives."""
        rows, leading = self.rows[self.succeeded(self.rows)][:MOST_OFFSETS], self.runs.space.leading
        differences = [self.objectives[row] - self.in_each_scenario(row)[leading].objectives for row in rows]
        return np.median(differences, axis=0) if differences else np.zeros(self.objective_count)

    def with_estimates(self) -> Archive:
        """After its own rows come the designs that only the leading scenario has seen, moved by the `offsets`."""
        archive, runs, offsets = self.emptied(), self.runs, self.offsets()
        alone = (runs.evaluation(run) for run in runs.rows[runs.succeeded(runs.rows)] if self.row_of(run) is None)
        archive.add(map(self.evaluation, self.rows))
        archive.add(Evaluation(e.design[: len(self.space.names)], e.objectives + offsets, e.constraints) for e in alone)
        for row in self.withdrawn:
            archive.withdraw(row)
        return archive

    def follow(self, runs: Rows) -> None:
        """Take in these rows of the runs, which are new, corrected or withdrawn."""
        for run in runs.tolist():
            if (old := self._of_run.get(run)) is not None:
                old.runs = {scenario: other for scenario, other in old.runs.items() if other != run}
            if run not in self.runs.withdrawn:
                self._of_run.pop(run, None)
                self._join(run)
            for sweep in dict.fromkeys(filter(None, (old, self._of_run.get(run)))):
                self._update(sweep, run)

    def combined(self, objectives: Floats) -> Floats:
        """The scenarios are along the last axis but one."""
        if (signs := self.runs.worst_signs) is None:
            return np.average(objectives, axis=-2, weights=self.runs.space.probabilities)
        return signs * (signs * objectives).max(axis=-2)

    def _join(self, run: int) -> None:
        """A run whose parameters are those of no scenario only teaches the models."""
        design, parameters = np.split(self.runs.designs[run], [len(self.space.names)])
        for scenario in np.flatnonzero(np.all(parameters == self.runs.space.scenarios, axis=1)).tolist():
            sweeps = self._sweeps[design.tobytes()]
            if (sweep := next((each for each in sweeps if scenario not in each.runs), None)) is None:
                sweeps.append(sweep := _Sweep(design.copy()))
            sweep.runs[scenario], self._of_run[run] = run, sweep

    def _is_open(self, sweep: _Sweep) -> bool:
        return len(sweep.runs) < self.runs_per_design

    def _update(self, sweep: _Sweep, run: int) -> None:
        result = self._result(sweep)
        if sweep.row is None and result is not None:
            sweep.row, self._of_row[len(self)] = len(self), sweep
            self.add([result], [self.runs.numbers[run]])
        elif sweep.row is not None and result is not None:
            self.replace(sweep.row, result)
        elif sweep.row is not None and sweep.row not in self.withdrawn:
            self.withdraw(sweep.row)

    def _result(self, sweep: _Sweep) -> Evaluation | None:
        results = {scenario: self.runs.evaluation(run) for scenario, run in sorted(sweep.runs.items())}
        cost = sum(result.cost for result in results.values())
        for scenario, result in results.items():
            if result.failure is not None:
                where = scenario_names(self.runs.space)[scenario]
                return Evaluation(sweep.design, failure=f"{result.failure.rstrip('.')} (in {where})", cost=cost)
        if self._is_open(sweep):
            return None
        first, *others = results.values()
        return Evaluation(
            sweep.design,
            self.combined(np.array([result.objectives for result in results.values()])),
            np.min([result.constraints for result in results.values()], axis=0) + self.runs.tolerances,
            cost=cost,
            outputs={name: v for name, v in first.outputs.items() if all(e.outputs.get(name) == v for e in others)},
        )

    def _measured_noise(self) -> tuple[Floats, bool]:
        return self.runs._measured_noise()
