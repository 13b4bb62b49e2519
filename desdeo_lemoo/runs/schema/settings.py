"""The stored form of the settings. Its names belong to the file format, whatever the program calls them."""

from typing import Literal

from desdeo_lemoo.core.settings import Settings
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
