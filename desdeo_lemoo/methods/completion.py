"""Add to an answer what only the whole run knows."""

from dataclasses import replace
from typing import Any

import numpy as np

from desdeo_lemoo.core.problem import Problem
from desdeo_lemoo.evaluation.archive import Archive
from desdeo_lemoo.explain.answer import Answer, Margin, Uncertainty
from desdeo_lemoo.explain.design import Design
from desdeo_lemoo.runs.run import Run


def completed(answer: Answer, run: Run, problem: Problem, **fields: Any) -> Answer:
    archive, design = run.archive, answer.design
    outputs = archive.mean_outputs(design.row)
    limited = (
        [None] * len(design.constraints)
        if problem.outputs is None
        else problem.outputs.limited_values(design.variables, outputs)
    )
    margins = zip(archive.constraint_names(run.constraint_names), limited, design.constraints.tolist(), strict=True)
    baseline = None if problem.baseline is None else archive.find(problem.baseline)
    # The estimate of the ideal and nadir is part of the first answer, and so are its failures.
    own_failures = sum(archive.costs[row] > 0 for row in archive.failures)
    answer = replace(
        answer,
        number=len(run.answers) + 1,
        outputs=outputs,
        margins=tuple(Margin(*margin) for margin in margins),
        baseline=None if baseline is None else Design.at(archive, baseline),
        uncertainty=_uncertainty(archive, design.row),
        failures=archive.failure_summary(),
        failed=answer.failed if run.answers or run.question else int(own_failures),
    )
    return replace(answer, **fields)


def _uncertainty(archive: Archive, row: int) -> Uncertainty | None:
    if not archive.noisy:
        return None
    rows = archive.replicates(row)
    runs = archive.objectives[rows[archive.succeeded(rows)]]
    deviation = runs.std(axis=0, ddof=1) if len(runs) > 2 else archive.noise if archive.repeats else np.nan * runs[0]
    return Uncertainty(len(runs), deviation / np.sqrt(len(runs)), deviation)
