"""The archive as users get it."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from desdeo_lemoo.core.inputs import unique_names
from desdeo_lemoo.evaluation.archive import Archive


def as_dataframe(archive: Archive, objective_names: Iterable[str]) -> pd.DataFrame:
    """It is indexed by row, and leaves out those that were withdrawn."""
    results, failures = np.hstack([archive.objectives, archive.given_constraints]), dict(archive.failures)
    for row, evaluation in archive.aside.items():
        if evaluation.failure is not None:
            failures[row] = evaluation.failure
        else:
            results[row] = evaluation.values
    objectives = pd.DataFrame(results[:, : archive.objective_count], columns=list(objective_names))
    outputs = pd.DataFrame([archive.outputs.get(row, {}) for row in range(len(archive))] if archive.outputs else None)
    for name in outputs.columns.intersection(objectives.columns):  # a run that failed may still have given some
        objectives[name] = objectives[name].fillna(pd.to_numeric(outputs.pop(name), errors="coerce"))
    # Under `stress <= 120`, a number would read as the stress.
    names = archive.constraint_names
    titles = [f"margin of {name}" if {*name} & {*"<>=≤≥≠"} and archive.outputs else name for name in names]
    constraints = pd.DataFrame(results[:, archive.objective_count :], columns=titles)
    feasible, own = archive.feasible(archive.rows), archive.space.of_designs
    for row in archive.aside.keys() - failures if own is not archive.space else ():  # it was run in another scenario
        meets = (archive.aside[row].constraints + archive.tolerances >= 0).all()
        feasible[row] = meets and own.holds(archive.designs[[row], : len(own.names)])[0]
    verdicts = {"feasible": feasible, "failure": [failures.get(r, "") for r in range(len(archive))]}
    parts = [archive.space.to_dataframe(archive.designs), objectives, constraints, pd.DataFrame(verdicts), outputs]
    table = pd.concat(parts, axis=1).drop(index=list(archive.withdrawn))
    return table.set_axis(list(unique_names(table.columns)), axis=1)
