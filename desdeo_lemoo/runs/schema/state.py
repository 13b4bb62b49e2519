"""The stored form of what a run knows beside its trials and answers, with its settings."""

from typing import Literal

from pydantic import NonNegativeInt

from desdeo_lemoo.core.arrays import Rows
from desdeo_lemoo.core.settings import Settings
from desdeo_lemoo.evaluation.trials import Log
from desdeo_lemoo.explain.answer import Answer
from desdeo_lemoo.preferences.rankings import Ranking
from desdeo_lemoo.runs.run import Decision, Question, Run, Task
from desdeo_lemoo.runs.schema.explanation import StoredDesign
from desdeo_lemoo.runs.schema.problem import StoredScale
from desdeo_lemoo.runs.schema.record import Record

MAY_BE_CODE = ("learner", "fitness", "crossover", "mutation")


class StoredSettings(Record):
    """A setting that came after format 1 has the default that runs without it had."""

    budget: int | Literal["auto"] | None
    total_budget: int | None = None
    generations: int | None
    stall: int | None
    time_limit: float | None
    iterations: int
    solutions: int | None = None
    tolerance: float | tuple[float, ...] | dict[str, float]
    certify: bool
    reliability: float = 0.95
    over_scenarios: str = "worst"
    n_jobs: int
    batch_size: int | None
    timeout: float | None
    resolution: float = 0.0
    preset: str
    darwinian: bool
    learning: bool
    rules: bool
    models: bool
    switching: str
    darwinian_generations: int
    learning_generations: int
    improvement: float
    patience: int
    population_size: int
    split: float
    instantiation_factor: float
    recent_generations: int | None
    candidates: int
    tree: str
    first_generations: int
    total_generations: int
    learner: str | None = None
    """None for the user's own, which a file cannot hold."""

    @classmethod
    def store(cls, settings: Settings) -> "StoredSettings":
        return cls.of(settings, learner=settings.learner if isinstance(settings.learner, str) else None)

    def restore(self) -> Settings:
        return self.built(Settings, learner=self.learner or Settings().learner)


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
    settings: StoredSettings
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
    step_turn: NonNegativeInt
    """The entries of the log from this turn on are those of the unfinished step."""

    @classmethod
    def store(cls, run: Run) -> "StoredState":
        return cls.of(
            run,
            settings=StoredSettings.store(run.settings),
            own_code=tuple(name for name in MAY_BE_CODE if not isinstance(getattr(run.settings, name), str | None)),
            noisy=run.log.archive.declared_noisy,
            step_turn=run.log.step_turn,
        )

    def restore(self, log: Log, answers: list[Answer], earlier_answers: list[Answer]) -> Run:
        return Run(
            seed=self.seed,
            settings=self.settings.restore(),
            log=log,
            scale=self.scale.restore() if self.scale else None,
            constraint_names=self.constraint_names,
            label=self.label,
            source_digest=self.source_digest,
            steps=self.steps,
            answers=answers,
            earlier_answers=earlier_answers,
            rankings=[ranking.built(Ranking) for ranking in self.rankings],
            question=self.question.built(Question) if self.question else None,
            decision=Decision(self.decision.design.restore(), self.decision.answer) if self.decision else None,
            finished=self.finished,
            task=self.task.built(Task) if self.task else None,
        )
