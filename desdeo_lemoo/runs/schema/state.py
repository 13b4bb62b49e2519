"""The stored form of what a run knows beside its evaluations and answers."""

from typing import Any

import numpy as np
from pydantic import NonNegativeInt

from desdeo_lemoo.core.arrays import Floats, Rows
from desdeo_lemoo.core.settings import Settings
from desdeo_lemoo.evaluation.archive import Archive
from desdeo_lemoo.explain.answer import Answer
from desdeo_lemoo.preferences.rankings import Ranking
from desdeo_lemoo.runs.journal import Journal
from desdeo_lemoo.runs.run import Decision, Question, Run, Task
from desdeo_lemoo.runs.schema.explanation import StoredDesign
from desdeo_lemoo.runs.schema.problem import StoredEvaluation, StoredScale
from desdeo_lemoo.runs.schema.record import Record

_MAY_BE_CODE = ("learner", "fitness", "crossover", "mutation")


class StoredRanking(Record):
    rows: Rows
    levels: Rows


class StoredQuestion(Record):
    rows: Rows
    population: Rows
    generation: NonNegativeInt


class StoredDecision(Record):
    design: StoredDesign
    answer: int | None


class StoredTask(Record):
    kind: str
    values: tuple[float, ...]


class StoredState(Record):
    seed: NonNegativeInt
    steps: NonNegativeInt
    settings: dict[str, Any]
    own_code: tuple[str, ...]
    """The settings that held the user's own objects, which a file cannot."""
    label: str | None
    source_digest: str | None
    noisy: bool | None
    scale: StoredScale | None
    constraint_names: tuple[str, ...] | None
    rankings: list[StoredRanking]
    question: StoredQuestion | None
    decision: StoredDecision | None
    finished: bool
    task: StoredTask | None
    spent_before_restart: NonNegativeInt
    results: list[StoredEvaluation]
    """Those of the unfinished step."""
    waiting: Floats | None
    doubtful: tuple[NonNegativeInt, ...] = ()

    @classmethod
    def store(cls, run: Run) -> "StoredState":
        settings = vars(run.settings)
        own_code = tuple(name for name in _MAY_BE_CODE if not isinstance(settings[name], str | None))
        results = [*map(run.archive.evaluation, range(run.rows_before_step, len(run.archive))), *run.journal]
        return cls.of(
            run,
            settings={name: value for name, value in settings.items() if name not in own_code},
            own_code=own_code,
            doubtful=run.doubtful.tolist(),
            noisy=run.archive.declared_noisy,
            results=[StoredEvaluation.store(evaluation) for evaluation in results],
        )

    def restore(self, archive: Archive, answers: list[Answer]) -> Run:
        return Run(
            seed=self.seed,
            settings=Settings(**self.settings),
            archive=archive,
            scale=self.scale.restore() if self.scale else None,
            constraint_names=self.constraint_names,
            label=self.label,
            source_digest=self.source_digest,
            steps=self.steps,
            answers=answers,
            rankings=[ranking.built(Ranking) for ranking in self.rankings],
            question=self.question.built(Question) if self.question else None,
            decision=Decision(self.decision.design.restore(), self.decision.answer) if self.decision else None,
            finished=self.finished,
            task=self.task.built(Task) if self.task else None,
            rows_before_step=len(archive),
            spent_before_restart=self.spent_before_restart,
            journal=Journal(result.restore(archive.space) for result in self.results),
            waiting=self.waiting if self.waiting is not None and len(self.waiting) else None,
            doubtful=np.array([row for row in self.doubtful if row in archive.failures], int),
        )
