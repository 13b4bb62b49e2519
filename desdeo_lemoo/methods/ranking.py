"""The ranking method."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from desdeo_lemoo.core.arrays import distinct
from desdeo_lemoo.core.errors import InputError
from desdeo_lemoo.evaluation.evaluator import Evaluating, Evaluator
from desdeo_lemoo.evaluation.failures import Failures
from desdeo_lemoo.explain.design import Design
from desdeo_lemoo.explain.preference import LearntPreference, describe_preference
from desdeo_lemoo.methods.advice import AdvisingMethod
from desdeo_lemoo.methods.answers import budget
from desdeo_lemoo.methods.answers.rankers import ranker_for
from desdeo_lemoo.methods.laboratory.ask_tell import AskTellMethod
from desdeo_lemoo.methods.protocol.requests import RankingRequest, RankingResponse, Satisfied, read_ranking, unpacked
from desdeo_lemoo.preferences.fitness import WeightedSum, WorstLoss
from desdeo_lemoo.preferences.goal import Goal
from desdeo_lemoo.preferences.rankings import PreferenceModel, Ranking
from desdeo_lemoo.runs.run import Task
from desdeo_lemoo.runs.step import Plan, Stop
from desdeo_lemoo.search.front.questions import on_offer
from desdeo_lemoo.search.front.ranges import scale_from_archive

DESCRIBED_RANKINGS, DESCRIBED_DESIGNS = 4, 70
"""The learnt preference is summarised on pairs of so many designs, those of the latest rankings first."""


class RankingMethod(AdvisingMethod[RankingRequest, RankingResponse], AskTellMethod[RankingRequest, RankingResponse]):
    """Rank a few designs; get the favourite that the rankings imply, its explanation, and the next few.

    It takes the same arguments as `LEMOOMethod`. `Settings.tree_paper()` is the published method.
    """

    presets = ("default", "tree_paper")

    def conclude(self) -> RankingResponse:
        """Search on without a new ranking: for the published method, all the generations that are left."""
        self.start()
        if not self.run.rankings:
            raise InputError("Give a ranking first: set the request's response.")
        return self._answered(self._plan_to_follow(Task("conclude")))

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
        return RankingRequest(self.scale, Failures.of(run.archive), candidates)

    def _preparation(self) -> Plan | None:
        if self._scale_known and self.run.question is None and not self.run.finished:
            spent = self._spent_on_estimate
            return Plan(Task("question"), self._first_question, partial(budget.for_ranking, self.run, spent), spent)
        return super()._preparation()

    def _response_to(self, request: Any) -> Any:
        response, request = super()._response_to(request), unpacked(request)
        if isinstance(request, RankingRequest) and self.run.question is not None:
            rows = [design.row for design in request.candidates]
            ranks = isinstance(read_ranking(response, len(rows), len(request.shown)), tuple)
            if ranks and rows != self.run.question.rows.tolist():
                raise InputError("That request has been answered already. Rank the candidates of the latest one.")
        return response

    def _plan(self, response: Any) -> Plan | Satisfied:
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
        return self._plan_to_follow(Task("ranking", levels or ()))

    def _unfinished_plan(self) -> Plan | None:
        task = self.run.task
        is_own = task is not None and task.kind in ("ranking", "conclude")
        return self._plan_to_follow(task) if task and is_own else super()._unfinished_plan()

    def _plan_to_follow(self, task: Task) -> Plan:
        work = partial(self._answer_with, tuple(map(int, task.values)), task.kind == "conclude")
        return Plan(task, work, partial(budget.for_ranking, self.run))

    def _first_question(self, evaluator: Evaluator, rng: np.random.Generator, stop: Stop) -> Evaluating[None]:
        run, settings = self.run, replace(self.settings, certify=False)
        answering = self._answering(evaluator, rng, stop, settings)
        yield from self._from_baseline(answering.budget.for_search(confirms=False))
        learn, ranker = partial(self._learn, run.rankings), ranker_for(settings, run.archive.space)
        run.question = yield from ranker.first_question(answering, run, self._goal(), learn)
        run.scale = scale_from_archive(run.archive, self.scale)

    def _answer_with(
        self, levels: tuple[int, ...], is_last: bool, evaluator: Evaluator, rng: np.random.Generator, stop: Stop
    ) -> Evaluating[None]:
        run, settings = self.run, self.settings
        assert run.question is not None
        rankings = [*run.rankings, Ranking(run.question.rows, np.array(levels))] if levels else run.rankings
        settings.allowed_loss(self.scale)  # refuse a wrong tolerance before the search, not after it
        model, answering, goal = self._learn(rankings), self._answering(evaluator, rng, stop, settings), self._goal()
        ranker = ranker_for(settings, run.archive.space)
        favourite, question, searched = yield from ranker.follow(answering, run, goal, model, is_last)

        # A design that is no worse in any objective takes the favourite's place, if the explanation finds one.
        values = goal.scale.normalise(run.archive.mean_objectives(favourite))
        stays = not (run.archive.is_decisive and ranker.respects_dominance)
        beside = replace(goal, fitness=WorstLoss(values, np.ones(len(values))))
        answer = yield from answering.explain(beside, searched, favourite if stays else None)
        rows = distinct(np.where(question.rows == favourite, answer.design.row, question.rows))
        question = replace(question, rows=rows)
        preference = LearntPreference.none(len(rankings))
        if any(np.ptp(ranking.levels) for ranking in rankings):  # ties alone leave only the model's prior
            recent = [ranking.rows for ranking in rankings[-DESCRIBED_RANKINGS:]]
            compared = distinct(np.concatenate([*recent, question.rows, rng.permutation(on_offer(goal))]))
            objectives = goal.objectives(compared[:DESCRIBED_DESIGNS])
            preference = describe_preference(model, objectives, self.scale, len(rankings), ranker.respects_dominance)
        others = tuple(Design.at(run.archive, row) for row in question.rows if row != answer.design.row)
        self._record(answer, preference=preference, alternatives=others)
        run.rankings, run.question = rankings, question

    def _goal(self) -> Goal:
        return Goal(self.run.archive, self.scale, WeightedSum(np.ones(len(self.scale.names))))

    def _learn(self, rankings: list[Ranking]) -> PreferenceModel:
        goal, rng = self._goal(), np.random.default_rng([self.seed, len(rankings), 1])
        shown = (np.array([self.run.archive.mean_objectives(row) for row in ranking.rows]) for ranking in rankings)
        ranked = [(self.scale.normalise(values), r.levels) for values, r in zip(shown, rankings, strict=True)]
        return ranker_for(self.settings, self.run.archive.space).learn(ranked, goal, rng)
