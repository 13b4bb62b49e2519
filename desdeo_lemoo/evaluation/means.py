"""An archive with each design once, for judging designs rather than their single runs."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from desdeo_lemoo.core.arrays import Floats, Mask, Rows
from desdeo_lemoo.core.result import Evaluation
from desdeo_lemoo.evaluation.archive import Archive
from desdeo_lemoo.evaluation.noise import usual_deviation


@dataclass(frozen=True, eq=False)
class DesignMeans:
    """The results are the means of the runs that worked, and NaN if none did."""

    rows: Rows
    """For each design, its first row in the archive that worked, or else its first."""
    designs: Floats
    objectives: Floats
    constraints: Floats
    succeeded: Mask
    feasible: Mask
    standard_error: Floats
    """Of each objective's mean, for a design with the usual number of runs."""
    usual_error: Floats
    """The same, without the runs that went wrong."""

    @classmethod
    def of(cls, archive: Archive) -> "DesignMeans":
        runs = archive.counted()
        firsts = np.array([archive.find(design) for design in archive.designs[runs]], dtype=int)
        rows = pd.Series(archive.succeeded(runs).astype(int), runs).groupby(firsts).idxmax().to_numpy(int)
        results = pd.DataFrame(np.hstack([archive.objectives, archive.constraints])[runs]).groupby(firsts).mean()
        objectives, constraints = np.split(results.to_numpy(), [archive.objective_count], axis=1)
        succeeded = archive.succeeded(rows)
        feasible = succeeded & ~archive.outside(rows) & (constraints >= 0).all(axis=1)
        groups = [
            archive.objectives[own[archive.succeeded(own)]] for own in map(archive.replicates, rows) if len(own) > 1
        ]
        noise = np.array([archive.noise, usual_deviation(groups, archive.objective_count) * (archive.noise > 0)])
        errors = noise / np.sqrt(max(len(runs), 1) / max(len(rows), 1))
        return cls(rows, archive.designs[rows], objectives, constraints, succeeded, feasible, *errors)

    def as_archive(self, archive: Archive) -> Archive:
        """With a row per design, in the same order. `archive` is the one that these are the means of."""
        if len(self.rows) == len(archive):
            return archive
        means = Archive(archive.space, archive.objective_count, archive.constraint_count, noisy=False)
        means.named_constraints = archive.named_constraints
        each = zip(self.rows, self.designs, self.objectives, self.constraints, self.succeeded, strict=True)
        means.add(Evaluation(x, f, g, cost=0) if worked else archive.evaluation(row) for row, x, f, g, worked in each)
        return means


@dataclass(frozen=True, eq=False)
class Uncertainty:
    """On a noisy problem, the objectives shown are the means of this many runs of the design."""

    runs: int
    standard_error: Floats
    noise: Floats
    """The standard deviation of one run."""

    @classmethod
    def of(cls, archive: Archive, row: int) -> "Uncertainty | None":
        """None without noise. It is NaN while nothing shows how large the noise is."""
        if not archive.noisy:
            return None
        rows = archive.replicates(row)
        runs, deviation = archive.objectives[rows[archive.succeeded(rows)]], archive.noise_at(row)
        if len(runs) > 2:  # a stated error is known better than from a few runs, but may leave some causes out
            deviation = np.maximum(runs.std(axis=0, ddof=1), deviation * archive.has_errors)
        return cls(len(runs), deviation / np.sqrt(max(len(runs), 1)), deviation)


def comparable_results(archive: Archive, beside: int, objective: int) -> tuple[Rows, Floats, Floats]:
    """The feasible designs, their objectives, and the standard errors of their gains over the design in row `beside`.

    With noise, only repeated designs count. A first run is left out, since a lucky one is often why it was run again.
    """
    if not archive.noisy:
        rows = archive.rows[archive.feasible(archive.rows)]
        return rows, archive.objectives[rows], np.zeros(len(rows))
    repeated = (runs for row in archive.rows if len(runs := archive.replicates(row)) > 2 and runs[0] == row)
    groups = [runs[1:] for runs in repeated if archive.feasible(runs[1:]).all() and beside not in runs]
    means = np.array([archive.objectives[runs].mean(axis=0) for runs in groups]).reshape(-1, archive.objective_count)
    shares = 1 / np.array([len(runs) for runs in groups]) + 1 / len(archive.replicates(beside))
    return np.array([runs[0] for runs in groups], dtype=int), means, archive.noise[objective] * np.sqrt(shares)
