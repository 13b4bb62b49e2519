"""Refuse results that show a slip in the problem, before they are kept."""

import numpy as np

from desdeo_lemoo.core.errors import InputError
from desdeo_lemoo.evaluation.constraints import TRUTH_VALUE_SAMPLE, flips_a_constant, refuse_zeros_and_ones
from desdeo_lemoo.evaluation.result import Evaluation, Unusable
from desdeo_lemoo.evaluation.trials import Log


def check_results(log: Log, evaluations: list[Evaluation]) -> None:
    archive = log.archive
    for evaluation in evaluations:
        archive.check(evaluation)
    known = len(archive) - len(archive.failures) - len(archive.aside)
    if known >= TRUTH_VALUE_SAMPLE and not any(
        flips_a_constant(archive.constraints, e.constraints) for e in evaluations
    ):
        return
    worked = [archive.evaluation(row) for row in archive.rows[archive.succeeded(archive.rows)]]
    worked += [e for e in (*log.fresh, *evaluations) if e.failure is None and not e.is_partial]
    if not worked and (unusable := next((e for e in evaluations if isinstance(e, Unusable)), None)):
        raise InputError(f"The problem cannot be evaluated: {unusable.failure}")
    if len({(len(e.objectives), len(e.constraints)) for e in worked}) > 1:
        raise InputError("The numbers of objectives and constraints must be the same for every design.")
    if len(worked) >= TRUTH_VALUE_SAMPLE and not worked[0].outputs:  # a simulation's constraints are formulas
        space, designs = archive.space, np.array([e.design for e in worked])
        refuse_zeros_and_ones(
            np.array([e.constraints for e in worked]), designs[:, space.upper - space.lower == space.discrete]
        )
