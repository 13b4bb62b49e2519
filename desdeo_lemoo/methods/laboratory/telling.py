"""Work out which design a user's result is for: one that waits, one that is known, or one of their own."""

from dataclasses import replace
from decimal import Decimal

import numpy as np

from desdeo_lemoo.core.arrays import Floats, Mask
from desdeo_lemoo.core.errors import InputError
from desdeo_lemoo.core.space import Space
from desdeo_lemoo.evaluation.archive import Archive
from desdeo_lemoo.evaluation.result import Evaluation
from desdeo_lemoo.runs.run import Run

LOST_DIGITS = 1e-6
"""A value within this share of another is the same one, written with seven digits."""
NEGLIGIBLE = 1e-3
"""But only within this share of its range, which may be tiny beside the value."""
AS_BUILT = 0.1
"""A design within this share of each range stands in for the one that was asked for."""


def credited(
    evaluations: list[Evaluation], waiting: Floats, run: Run, corrects: bool
) -> tuple[list[Evaluation], Floats]:
    """The results, each marked with the design that it answers, and the designs that still wait."""
    archive = run.whole_archive()
    if corrects or len(waiting) == 0:
        return [_as_known(e, archive) for e in evaluations] if corrects else evaluations, waiting
    from scipy.optimize import linear_sum_assignment

    space, made = archive.space, np.array([e.design for e in evaluations]).reshape(-1, waiting.shape[1])
    distances = np.array([_distances(space, design, waiting) for design in made]).reshape(len(made), len(waiting))
    for i in np.flatnonzero(distances.min(axis=1) <= AS_BUILT):
        # A design that is told again is not taken for a neighbour that waits, unless that rounds to it.
        if _distances(space, made[i], archive.designs).min(initial=np.inf) < distances[i].min():
            distances[i, (np.abs(waiting - made[i]) > _rounding(made[i])).any(axis=1)] = np.inf
    costs = np.where(distances <= AS_BUILT, distances**0.5, len(made) + 1)  # the root keeps exact matches together
    evaluations, answered = list(evaluations), []
    for i, j in zip(*linear_sum_assignment(costs), strict=True):
        if distances[i, j] <= AS_BUILT:
            same = _same(space, made[i], waiting[[j]])[0]
            evaluations[i] = replace(evaluations[i], design=waiting[j] if same else made[i], asked=waiting[j])
            answered.append(j)
    return evaluations, np.delete(waiting, answered, axis=0)


def merge(run: Run, evaluations: list[Evaluation], corrects: bool) -> None:
    """Put results into the archive at once. An unfinished step will start again, with what is left of its budget."""
    run.restart_step()
    archive, spent, new = run.archive, run.archive.spent, []
    copied: set[int] = set()
    is_replicate = archive.noisy and len(evaluations) == 1 and evaluations[0].cost > 0
    for evaluation in evaluations:
        if len(archive) and evaluation.asked is None:
            evaluation = evaluation if evaluation.cost == 0 else _as_known(evaluation, archive, required=False)
        row = archive.find(evaluation.design)
        rows = [] if row is None else archive.replicates(row).tolist()
        if corrects:
            wrong = archive.evaluation(rows[-1])  # a repeat that gave the same was wrong in the same way
            for row in [row for row in rows if is_copy(archive.evaluation(row), wrong)][-1 if archive.noisy else 0 :]:
                archive.replace(row, replace(evaluation, cost=0))
        elif rows and evaluation.failure is None and all(row in archive.failures for row in rows):
            archive.replace(rows[0], evaluation)
        elif evaluation.asked is not None or is_replicate:
            new.append(evaluation)
        elif same := [row for row in rows if row not in copied and is_copy(archive.evaluation(row), evaluation)]:
            copied.add(same[0])  # a table with more equal rows than the archive has brings new replicates
        else:
            new.append(evaluation)
    archive.add(new)
    run.rows_before_step = len(archive)
    run.spent_before_restart += archive.spent - spent if run.task else 0


def _distances(space: Space, design: Floats, others: Floats) -> Floats:
    """The largest difference in any variable, as a share of its range. Another choice is never near."""
    apart = np.abs(space.encode(others) - space.encode(design))
    return np.where(space.unordered & (apart > 0), np.inf, apart).max(axis=1, initial=0)


def _rounding(design: Floats) -> Floats:
    """How far each value may have been rounded, by its last digit, which may go in steps of five."""
    last_digits = [int(Decimal(repr(value)).normalize().as_tuple().exponent) for value in design.tolist()]
    return 2.5 * 10.0 ** np.array(last_digits)


def _same(space: Space, design: Floats, others: Floats) -> Mask:
    size = np.maximum(np.abs(space.lower), np.abs(space.upper))
    return (np.abs(others - design) <= LOST_DIGITS * size).all(axis=1) & (
        _distances(space, design, others) <= NEGLIGIBLE
    )


def _as_known(evaluation: Evaluation, archive: Archive, required: bool = True) -> Evaluation:
    """The result, with the digits that its design has in the archive."""
    space, design = archive.space, evaluation.design
    if len(rows := np.flatnonzero(_same(space, design, archive.designs))):
        return replace(
            evaluation, design=archive.designs[rows[_distances(space, design, archive.designs[rows]).argmin()]].copy()
        )
    if required:
        raise InputError(f"There is no result to replace for {space.values(design)}.")
    return evaluation


def is_copy(known: Evaluation, told: Evaluation) -> bool:
    """A table that is given twice adds nothing."""
    if known.failure or told.failure:
        return bool(known.failure and told.failure)
    ours, theirs = (np.append(e.objectives, e.constraints) for e in (known, told))
    return ours.shape == theirs.shape and np.allclose(ours, theirs, rtol=LOST_DIGITS, atol=0)
