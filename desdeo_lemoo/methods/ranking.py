"""The ranking method."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from desdeo_lemoo.core.arrays import NO_ROWS, Floats, Rows, distinct
from desdeo_lemoo.core.errors import InputError
from desdeo_lemoo.ecosystem.convert import with_users_operators
from desdeo_lemoo.evaluation.evaluator import Evaluating
from desdeo_lemoo.explain.design import Design
from desdeo_lemoo.explain.preference import describe_preference
from desdeo_lemoo.methods.advice import AdvisingMethod
from desdeo_lemoo.methods.answering import Answering
from desdeo_lemoo.methods.ask_tell import AskTellMethod
from desdeo_lemoo.methods.evolver import unpacked
from desdeo_lemoo.methods.ranking_requests import RankingRequest, RankingResponse, read_ranking
from desdeo_lemoo.methods.requests import Satisfied
from desdeo_lemoo.preferences.fitness import Achievement, WeightedSum
from desdeo_lemoo.preferences.goal import Goal
from desdeo_lemoo.preferences.rankings import PreferenceModel, Ranking
from desdeo_lemoo.preferences.value_model import ValueModel
from desdeo_lemoo.published.nsga2 import NSGA2, PUBLISHED_VARIATION
from desdeo_lemoo.published.trees import PairwiseTree, RegressionTree
from desdeo_lemoo.runs.run import Question, Task
from desdeo_lemoo.runs.step import Stop, Work
from desdeo_lemoo.search.loop import Searched
from desdeo_lemoo.search.questions import informative, on_offer, search_for_values
from desdeo_lemoo.search.spread import spread_over_front

_Found = tuple[int, Question, Searched | None]


class RankingMethod(AdvisingMethod, AskTellMethod):
    """Rank a few designs; get the favourite that the rankings imply, its explanation, and the next few.

    It takes the same arguments as `LEMOOMethod`. `Settings.tree_paper()` is the published method.
    """

    presets = ("default", "tree_paper")

    def conclude(self) -> RankingResponse:
        """Search on without a new ranking: for the published method, all the generations that are left."""
        self.start()
        if not self.run.rankings:
            raise InputError("Give a ranking first: set the request's response.")
        self._complete(Task("conclude"), partial(self._answer_with, (), True))
        return self._pending()

    def preference_model(self) -> PreferenceModel:
        """The model of the rankings so far. It takes objectives normalised by `scale`."""
        if not self.run.rankings:
            raise InputError("There are no rankings yet.")
        return self._learn(self.run.rankings)

    def _request(self) -> RankingRequest:
        run = self.run
        assert run.question is not None
        candidates = tuple(Design.at(run.archive, row) for row in run.question.rows)
        if run.answers and run.answers[-1].preference is not None:
            return RankingResponse(run.answers[-1], candidates)
        return RankingRequest(self.scale, run.archive.failure_summary(), candidates)

    def _preparation(self) -> tuple[Task, Work] | None:
        if self._scale_known and self.run.question is None and not self.run.finished:
            return Task("question"), self._first_question
        return super()._preparation()

    def _response_to(self, request: Any) -> Any:
        response, request = super()._response_to(request), unpacked(request)
        if isinstance(request, RankingRequest) and self.run.question is not None:
            rows = [design.row for design in request.candidates]
            ranks = isinstance(read_ranking(response, len(rows), len(request.shown)), tuple)
            if ranks and rows != self.run.question.rows.tolist():
                raise InputError("That request has been answered already. Rank the candidates of the latest one.")
        return response

    def _plan(self, response: Any) -> tuple[Task, Work] | Satisfied:
        if self.run.question is None:
            raise InputError(
                "There are no candidates to rank yet: call start() to see them, or ask() until it gives no designs."
            )
        levels = read_ranking(response, len(self.run.question.rows), len(self._request().shown))
        if isinstance(levels, Satisfied):
            return levels
        if levels is None and (unfinished := self._unfinished_plan()):
            return unfinished
        if levels is None and not self.run.rankings:
            raise InputError("Give a ranking first: set the request's response.")
        return Task("ranking", levels or ()), partial(self._answer_with, levels or (), False)

    def _unfinished_plan(self) -> tuple[Task, Work] | None:
        task = self.run.task
        if task is None or task.kind not in ("ranking", "conclude"):
            return None
        return task, partial(self._answer_with, tuple(map(int, task.values)), task.kind == "conclude")

    def _first_question(self, rng: np.random.Generator, stop: Stop) -> Evaluating[None]:
        run, settings = self.run, self.settings
        answering = self._answering(rng, stop, replace(settings, certify=False), self._spent_on_estimate(settings))
        yield from self._from_baseline(answering.for_search)
        if settings.preset == "tree_paper":
            _, run.question, _ = yield from self._evolve(answering, None, settings.first_generations, rng)
            return
        if not run.rankings:
            yield from spread_over_front(answering.for_search, self.scale, answering.parts.auxiliary, rng, stop)
        model = self._learn(run.rankings)
        assert isinstance(model, ValueModel)
        goal, latest = self._goal(), [answer.design.row for answer in run.answers[-1:]]
        run.question = Question(np.array(informative(goal, model.costs, on_offer(goal), latest, settings.candidates)))

    def _answer_with(
        self, levels: tuple[int, ...], last: bool, rng: np.random.Generator, stop: Stop
    ) -> Evaluating[None]:
        run, settings = self.run, self.settings
        assert run.question is not None
        rankings = [*run.rankings, Ranking(run.question.rows, np.array(levels))] if levels else run.rankings
        settings.allowed_loss(self.scale)  # refuse a wrong tolerance before the search, not after it
        model, answering = self._learn(rankings), self._answering(rng, stop, settings)
        if isinstance(model, ValueModel):
            favourite, question, searched = yield from self._follow(answering, model, rng)
        else:
            generations = settings.total_generations - run.question.generation if last else settings.generations
            favourite, question, searched = yield from self._evolve(answering, model, generations or 0, rng)

        goal = self._goal()
        beside = replace(goal, fitness=Achievement(goal.objectives(np.array([favourite]))[0]))
        answer = yield from answering.explain(beside, searched, favourite)
        compared = distinct(
            np.concatenate([*(r.rows for r in rankings[-4:]), question.rows, rng.permutation(on_offer(goal))])
        )
        monotone = isinstance(model, ValueModel)
        preference = describe_preference(model, goal.objectives(compared[:70]), self.scale, len(rankings), monotone)
        others = tuple(Design.at(run.archive, row) for row in question.rows if row != favourite)
        self._record(answer, preference=preference, alternatives=others)
        run.rankings, run.question = rankings, question

    def _follow(self, answering: Answering, model: ValueModel, rng: np.random.Generator) -> Evaluating[_Found]:
        settings, archive = self.settings, self.run.archive
        searched = yield from search_for_values(
            answering.for_search, self.scale, model.costs, answering.parts.search, rng, answering.should_stop_search
        )
        pool = on_offer(searched.search.goal)
        favourite = int(Goal(archive, self.scale, model.costs).order(pool)[0])
        rows = informative(self._goal(), model.costs, pool, [favourite], settings.candidates)
        return favourite, Question(np.array(rows)), searched

    def _evolve(
        self, answering: Answering, model: PreferenceModel | None, generations: int, rng: np.random.Generator
    ) -> Evaluating[_Found]:
        settings, archive, before = self.settings, self.run.archive, self.run.question or Question(NO_ROWS)
        variation = with_users_operators(PUBLISHED_VARIATION, settings, archive.space)
        algorithm = NSGA2(self._goal(), settings.population_size, variation, model.scores if model else None)
        start = before.population if len(before.population) or not archive.any_succeeded else on_offer(self._goal())
        population = yield from algorithm.evolve(
            answering.for_search, start, generations, rng, answering.should_stop_search
        )
        # The published method shows designs at random; we only put infeasible and failed ones last.
        shuffled = rng.permutation(population[archive.succeeded(population)])
        rows = shuffled[np.argsort(~archive.feasible(shuffled), kind="stable")][: settings.candidates]
        return int(population[0]), Question(rows, population, before.generation + max(generations, 0)), None

    def _goal(self) -> Goal:
        return Goal(self.run.archive, self.scale, WeightedSum(np.ones(len(self.scale.names))))

    def _learn(self, rankings: list[Ranking]) -> PreferenceModel:
        def normalised(rows: Rows) -> Floats:
            return self._goal().objectives(rows)

        ranked = [(normalised(ranking.rows), ranking.levels) for ranking in rankings]
        rng = np.random.default_rng([self.seed, len(rankings), 1])
        if self.settings.preset == "tree_paper":
            tree = PairwiseTree if self.settings.tree == "pairwise" else RegressionTree
            return tree(ranked, int(rng.integers(2**31)))
        return ValueModel(ranked, normalised(on_offer(self._goal())), rng)
