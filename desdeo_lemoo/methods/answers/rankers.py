"""The two ways to follow rankings: a Bayesian value model, and the published decision tree in NSGA-II.

For both, `goal` gives the normalised objectives, and has no preference of its own.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from desdeo_lemoo.core.arrays import NO_ROWS, Floats
from desdeo_lemoo.core.settings import Settings
from desdeo_lemoo.core.space import Space
from desdeo_lemoo.ecosystem.convert import with_users_operators
from desdeo_lemoo.evaluation.evaluator import Evaluating
from desdeo_lemoo.methods.answers.answering import Answering
from desdeo_lemoo.preferences.goal import Goal
from desdeo_lemoo.preferences.rankings import PreferenceModel, Ranked
from desdeo_lemoo.preferences.value_model import ValueModel
from desdeo_lemoo.published.nsga2 import NSGA2, PUBLISHED_VARIATION
from desdeo_lemoo.published.operators import Variation
from desdeo_lemoo.published.trees import PairwiseTree, RegressionTree
from desdeo_lemoo.runs.run import Question, Run
from desdeo_lemoo.search.front.questions import informative, on_offer, search_for_values
from desdeo_lemoo.search.front.spread import spread_over_front
from desdeo_lemoo.search.loop import Searched


class Followed(NamedTuple):
    favourite: int
    question: Question
    searched: Searched | None


@dataclass(frozen=True)
class ValueRanker:
    respects_dominance = True

    def learn(self, ranked: Ranked, goal: Goal, rng: np.random.Generator) -> PreferenceModel:
        return ValueModel(ranked, goal.objectives(on_offer(goal)), rng)

    def first_question(
        self, answering: Answering, run: Run, goal: Goal, learn: Callable[[], PreferenceModel]
    ) -> Evaluating[Question]:
        if not run.rankings:
            share, parts = answering.budget.for_search(confirms=False), answering.parts.auxiliary
            yield from spread_over_front(share, goal.scale, parts, answering.rng, answering.stop)
        yield from answering.evaluator.until_quiet()
        model, latest = learn(), [answer.design.row for answer in run.answers[-1:]]
        assert isinstance(model, ValueModel)
        return Question(np.array(informative(goal, model.costs, on_offer(goal), latest, run.settings.candidates)))

    def follow(
        self, answering: Answering, run: Run, goal: Goal, model: PreferenceModel, is_last: bool
    ) -> Evaluating[Followed]:
        assert isinstance(model, ValueModel)
        yield from answering.evaluator.alongside(answering.check_imports(Goal(run.archive, goal.scale, model.costs)))
        share, parts, stop = answering.budget.for_search(), answering.parts.search, answering.should_stop_search
        searched = yield from search_for_values(share, goal.scale, model.costs, parts, answering.rng, stop)
        favourite = yield from answering.settle(searched, searched.search.goal)
        pool = on_offer(searched.search.goal)
        if favourite is None:
            favourite = int(Goal(run.archive, goal.scale, model.costs).order(pool)[0])
        rows = informative(goal, model.costs, pool, [favourite], run.settings.candidates)
        return Followed(favourite, Question(np.array(rows)), searched)


@dataclass(frozen=True)
class TreeRanker:
    settings: Settings
    variation: Variation
    respects_dominance = False

    def learn(self, ranked: Ranked, goal: Goal, rng: np.random.Generator) -> PreferenceModel:
        tree = PairwiseTree if self.settings.tree == "pairwise" else RegressionTree
        return tree(ranked, int(rng.integers(2**31)))

    def first_question(
        self, answering: Answering, run: Run, goal: Goal, learn: Callable[[], PreferenceModel]
    ) -> Evaluating[Question]:
        return (yield from self._evolve(answering, run, goal, None, self.settings.first_generations)).question

    def follow(
        self, answering: Answering, run: Run, goal: Goal, model: PreferenceModel, is_last: bool
    ) -> Evaluating[Followed]:
        assert run.question is not None
        left = self.settings.total_generations - run.question.generation
        return self._evolve(answering, run, goal, model.scores, (left if is_last else self.settings.generations) or 0)

    def _evolve(
        self, answering: Answering, run: Run, goal: Goal, score: Callable[[Floats], Floats] | None, generations: int
    ) -> Evaluating[Followed]:
        archive, before, rng = run.archive, run.question or Question(NO_ROWS), answering.rng
        algorithm = NSGA2(goal, self.settings.population_size, self.variation, score)
        start = before.population if len(before.population) or not archive.any_succeeded else on_offer(goal)
        share = answering.budget.for_search(confirms=False)
        population = yield from algorithm.evolve(share, start, generations, rng, answering.is_stopped)
        # The published method shows designs at random; we only put infeasible and failed ones last.
        shuffled = rng.permutation(population[archive.succeeded(population)])
        rows = shuffled[np.argsort(~archive.feasible(shuffled), kind="stable")][: self.settings.candidates]
        return Followed(int(population[0]), Question(rows, population, before.generation + max(generations, 0)), None)


def ranker_for(settings: Settings, space: Space) -> ValueRanker | TreeRanker:
    if settings.preset == "default":
        return ValueRanker()
    return TreeRanker(settings, with_users_operators(PUBLISHED_VARIATION, settings, space))
