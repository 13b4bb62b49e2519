"""Refuse results that show a slip in the problem, before they are kept."""

import numpy as np

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.core.errors import InputError
from desdeo_lemoo.core.result import AS_MARGIN, Evaluation, Unusable
from desdeo_lemoo.evaluation.trials import Log

TRUTH_VALUE_SAMPLE = 12
"""A constraint that gives only 0 and 1 on this many real designs is a comparison, turned into a float by stacking."""


def check_results(log: Log, evaluations: list[Evaluation]) -> None:
    archive = log.archive
    for evaluation in evaluations:
        archive.check(evaluation)
    known = len(archive) - len(archive.failures) - len(archive.aside)
    flips = (_flips_a_constant(archive.constraints, e.constraints) for e in evaluations)
    if known >= TRUTH_VALUE_SAMPLE and not any(flips):
        return
    worked = [archive.evaluation(row) for row in archive.rows[archive.succeeded(archive.rows)]]
    worked += [e for e in (*log.fresh, *evaluations) if e.failure is None and not e.is_partial]
    if not worked and (unusable := next((e for e in evaluations if isinstance(e, Unusable)), None)):
        raise InputError(f"The problem cannot be evaluated: {unusable.failure}")
    if len({(len(e.objectives), len(e.constraints)) for e in worked}) > 1:
        raise InputError("The numbers of objectives and constraints must be the same for every design.")
    if len(worked) >= TRUTH_VALUE_SAMPLE and not worked[0].outputs:  # a simulation's constraints are formulas
        space, designs = archive.space, np.array([e.design for e in worked])
        switches = designs[:, space.upper - space.lower == space.discrete]
        _refuse_zeros_and_ones(np.array([e.constraints for e in worked]), switches)


def _flips_a_constant(earlier: Floats, constraints: Floats) -> bool:
    """Whether a constraint that has always given 0 now gives 1, or the reverse. Failed rows are NaN."""
    columns = np.flatnonzero((constraints == 0) | (constraints == 1))
    return any(not (np.abs(earlier[:, i] - (1 - constraints[i])) > 0).any() for i in columns)


def _refuse_zeros_and_ones(constraints: Floats, switches: Floats) -> None:
    """`switches` are the designs' variables that have two values or one. A margin that follows from them is let be."""
    binary = np.isin(constraints, (0, 1)).all(axis=0) & (np.ptp(constraints, axis=0) > 0)
    for i in np.flatnonzero(binary):
        binary[i] = len({*map(tuple, np.column_stack([switches, constraints[:, i]]))}) > len({*map(tuple, switches)})
    if binary.any():
        raise InputError(
            f"Constraint {binary.argmax() + 1} gives only 0 and 1, so it can never fail. {AS_MARGIN} "
            "If it is a count that can also be negative, add 0.5 to it."
        )
