"""Choose the design of a noisy problem by the models' means, and confirm it with fresh runs."""

import numpy as np

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.evaluation.evaluator import Evaluating, Evaluator
from desdeo_lemoo.models.landscape import Landscape
from desdeo_lemoo.preferences.goal import Goal
from desdeo_lemoo.search.bayesian.proposals import predicted_best

ATTEMPTS = 4
"""Each design that turns out infeasible improves the models of the constraints for the next."""


def confirmed_best(
    evaluator: Evaluator, goal: Goal, runs: int, rng: np.random.Generator, landscape: Landscape | None
) -> Evaluating[int]:
    """The row of the design. It is chosen before it is run, so luck does not flatter the mean of its runs."""
    landscape, before = Landscape(goal, landscape), evaluator.spent
    for _ in range(ATTEMPTS):
        design = goal.archive.space.designs_near(predicted_best(goal, rng, landscape)[None])

        def again(design: Floats = design) -> None:
            if evaluator.spent - before < runs:
                evaluator.submit(design)

        rows = yield from evaluator.wait(evaluator.submit(design), meanwhile=again)
        if len(rows) and goal.scores(rows)[0][0] == 0:
            row = int(rows[0])
            break
    else:
        row = best_evaluated(goal, landscape)
    own = (goal.archive.designs[row] == evaluator.ledger.pending).all(axis=1).sum() + len(goal.archive.replicates(row))
    evaluator.submit_repeats(row, max(runs - (evaluator.spent - before), runs // 2 + 1 - own))
    yield from evaluator.until_quiet()
    return row


def best_evaluated(goal: Goal, landscape: Landscape) -> int:
    """By the models' means for the objectives, among the designs whose own runs broke the constraints least."""
    archive = goal.archive
    violation = goal.scores(archive.rows)[0]
    rows = archive.rows[violation == violation.min()]
    predicted = landscape.gaussian_process()(archive.points[rows])[:, : goal.objective_count]
    return int(rows[goal.fitness(predicted).argmin()])
