"""The search on noisy results. The models' means say which design is best, and fresh runs confirm it."""

import numpy as np

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.evaluation.evaluator import Evaluating, Evaluator
from desdeo_lemoo.models.landscape import MOST_DESIGNS, Landscape
from desdeo_lemoo.preferences.goal import Goal
from desdeo_lemoo.search.bayesian.improvement import incumbent
from desdeo_lemoo.search.bayesian.proposals import predicted_best
from desdeo_lemoo.search.bayesian.steps import choose
from desdeo_lemoo.search.state import Search
from desdeo_lemoo.search.surrogate import Surrogate

# All tuned.
NOISY_RADIUS, WHOLE_SPACE_SHARE = 0.3, 0.4
NOISY_BOLDNESS = (4, 20)
"""Factors on the models' doubt. Without one, steps crowd the best design, which says nothing of the slopes there."""
SAFETY = 2
"""The design keeps this many of the models' standard deviations inside each constraint."""
ATTEMPTS = 4
"""Each design that turns out infeasible improves the models of the constraints for the next."""


def noisy_step(search: Search, count: int) -> Evaluating[None]:
    goal, rng, process = search.goal, search.rng, search.landscape.gaussian_process()
    rows = goal.order(search.memory)
    rows = rows[np.isfinite(goal.scores(rows)[0]) | (rows == rows[0])][:MOST_DESIGNS]
    best = incumbent(rows, *Surrogate(goal, process).scores(search.archive.points[rows]))
    radius = 1.0 if rng.random() < WHOLE_SPACE_SHARE else NOISY_RADIUS
    boldness = np.exp(rng.uniform(*np.log(NOISY_BOLDNESS)))
    yield from search.evaluate(choose(search, process, radius, count, believed=best, boldness=boldness)[0])


def confirmed_best(
    evaluator: Evaluator, goal: Goal, runs: int, rng: np.random.Generator, landscape: Landscape | None
) -> Evaluating[int]:
    """The row of the design. It is chosen before it is run, so luck does not flatter the mean of its runs."""
    landscape, before = Landscape(goal, landscape), evaluator.spent
    for _ in range(ATTEMPTS):
        design = goal.archive.space.designs_near(predicted_best(goal, rng, landscape, safety=SAFETY)[None])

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
