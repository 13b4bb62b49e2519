"""Learning mode for hundreds of variables: search a few random directions at a time.

Each direction moves a group of the variables together (Nayebi, Munteanu and Poloczek's HeSBO). So the few variables
that matter most are reached at once, wherever they are, and no model has more than a dozen axes.
"""

from typing import NamedTuple

import numpy as np

from desdeo_lemoo.core.arrays import Floats, Rows
from desdeo_lemoo.core.inputs import numbered
from desdeo_lemoo.core.result import Evaluation
from desdeo_lemoo.core.scale import Scale
from desdeo_lemoo.core.space import Space
from desdeo_lemoo.evaluation.archive import Archive
from desdeo_lemoo.evaluation.evaluator import Evaluating, Evaluator
from desdeo_lemoo.evaluation.ledger import Ledger
from desdeo_lemoo.evaluation.proposer import Proposer
from desdeo_lemoo.evaluation.trials import Log, Purpose
from desdeo_lemoo.preferences.goal import Goal
from desdeo_lemoo.search.learning import LearningMode
from desdeo_lemoo.search.sampling import first_sample_size, space_filling
from desdeo_lemoo.search.state import Search, patience

LEAST_AXES = 200
"""With fewer, local models of all the variables are affordable, and better."""

# All tuned.
DIRECTIONS = 12
PATIENCES = 1.5
"""The evaluations of one subspace."""
FIRST_REACH, LEAST_REACH, MOST_REACH = 0.3, 1e-4, 0.5
REACH_PER_MOVE, MOST_SHRINKAGE = 2.0, 0.6
"""The next subspace reaches so many times as far as the last one's best design moved, or this share as far as it."""


class _Subspace(NamedTuple):
    centre: Floats
    directions: Floats
    inner: Search
    proposer: Proposer


class SubspaceMode:
    """It asks an inner search for steps along the directions, and tells it the results of the designs they lead to."""

    name = "learning"

    def __init__(self, search: Search) -> None:
        self.search = search
        self._reach = FIRST_REACH
        self._subspace: _Subspace | None = None

    def step(self) -> Evaluating[None]:
        search = self.search
        if not search.archive.succeeded(search.best):
            yield from _sample(search)
            return
        if self._subspace is None or not self._subspace.proposer.has_design():
            self._subspace = self._next_subspace()
        centre, directions, inner, proposer = self._subspace
        trials = proposer.propose(len(proposer.ledger.queue))
        points = np.clip(centre + np.array([trial.design for trial in trials]) @ directions, 0, 1)
        requests = search.evaluator.submit(search.space.designs_near(points))
        search.observe((yield from search.evaluator.wait(requests)))
        for trial, request in zip(trials, requests, strict=False):
            for row in search.evaluator.rows_of([request]).tolist():
                inner.evaluator.log.record(trial.number, self._result(trial.design, row))

    def _next_subspace(self) -> _Subspace:
        if self._subspace is not None:
            last = self._subspace.inner
            moved = np.abs(last.archive.designs[last.best, 1:]).max()
            self._reach = np.clip(self._reach * max(REACH_PER_MOVE * moved, MOST_SHRINKAGE), LEAST_REACH, MOST_REACH)
        centre, directions, inner = (
            self.search.archive.points[self.search.best].copy(),
            self._directions(),
            self._inner(),
        )
        proposer = Proposer(inner.evaluator.ledger, _searched(inner))
        proposer.has_design()
        return _Subspace(centre, directions, inner, proposer)

    def _directions(self) -> Floats:
        """The first leads to the population's mean, and each other moves one group. Choices are left to mutation."""
        search, rng, size = self.search, self.search.rng, self.search.space.dimension
        groups = rng.permutation(size) % (DIRECTIONS - 1) == np.arange(DIRECTIONS - 1)[:, None]
        moves = groups * rng.choice([-1, 1], size) * np.maximum(self._reach, search.space.cell)
        points = search.archive.points[search.population]
        return np.vstack([points.mean(axis=0) - points[0], moves]) * ~search.space.unordered

    def _inner(self) -> Search:
        """A search whose variables are the steps along the directions, and which knows the centre's results."""
        outer, count = self.search, self.search.goal.objective_count
        space = Space.checked([-1] * DIRECTIONS, [1] * DIRECTIONS)
        log, settings = Log(Archive(space, noisy=outer.archive.noisy)), outer.settings
        log.open(np.zeros(DIRECTIONS), Purpose.OWN, self._result(np.zeros(DIRECTIONS), outer.best))
        log.next_step()
        archive, budget = log.archive, outer.whole_batches(int(PATIENCES * patience(space, settings)) + settings.batch)
        scale = Scale(numbered("f", count), np.zeros(count, dtype=bool), np.zeros(count), np.ones(count))
        inner = Search(Evaluator(Ledger(log, budget)), Goal(archive, scale, outer.goal.fitness), settings, outer.rng)
        inner.remember(archive.rows)
        inner.select(archive.rows)
        return inner

    def _result(self, step: Floats, row: int) -> Evaluation:
        goal, rows = self.search.goal, np.array([row])
        if not goal.archive.succeeded(row):
            return Evaluation(step, failure="it gave no result")
        return Evaluation(step, goal.objectives(rows)[0], goal.constraints(rows)[0])


def _sample(search: Search) -> Evaluating[Rows]:
    count = search.whole_batches(first_sample_size(search.space))
    return search.evaluate(space_filling(search.space, count, search.archive.points, search.rng))


def _searched(inner: Search) -> Evaluating[None]:
    yield from inner.evaluator.alongside(_sample(inner))
    mode = LearningMode(inner)
    for _ in range(inner.evaluator.budget):
        inner.observe()
        if inner.evaluator.remaining > 0:
            yield from inner.evaluator.alongside(mode.step())
