"""Which of a preference's hard limits hold the design back, by the designs that were evaluated."""

import numpy as np

from desdeo_lemoo.evaluation.means import DesignMeans
from desdeo_lemoo.explain.answer import Answer
from desdeo_lemoo.preferences.goal import Goal
from desdeo_lemoo.preferences.limits import margins

AT_LIMIT = 0.005
"""In ranges."""


def limit_sentences(answer: Answer, goal: Goal) -> list[str]:
    """A limit binds if some design is better for the goal, and breaks that limit alone."""
    limits, means = answer.hard_limits, DesignMeans.of(goal.archive)
    objectives = np.vstack([answer.objectives, means.objectives[means.feasible]])
    room, fitness = margins(limits, answer.scale.normalise(objectives)), goal.fitness(goal.scale.normalise(objectives))
    sentences = []
    for i, limit in enumerate(limits):
        barred = np.flatnonzero((fitness < fitness[0]) & (room[:, i] < 0) & ((room < 0).sum(axis=1) == 1))
        if room[0, i] < 0:
            sentences.append(f"The hard limit {limit.text} is NOT MET.")
        elif len(barred) and not answer.unmet:
            number = goal.archive.numbers[means.rows[means.feasible][barred[fitness[barred].argmin()] - 1]]
            sentences.append(
                f"The hard limit {limit.text} binds: design {number} comes closer to what you asked for, and breaks it."
            )
        elif room[0, i] <= AT_LIMIT:
            sentences.append(f"The design lies at the hard limit {limit.text}, which may be what holds it back.")
        else:
            sentences.append(f"The hard limit {limit.text} is met with room to spare.")
    return sentences
