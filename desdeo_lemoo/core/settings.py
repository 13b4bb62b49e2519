"""What a user can choose about a run."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import wraps
from typing import Annotated, Any, Literal, TypeVar

import numpy as np
from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, ValidationError, field_validator
from pydantic.dataclasses import dataclass

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.core.errors import InputError
from desdeo_lemoo.core.inputs import named_vector
from desdeo_lemoo.core.limits import MAX_BUDGET
from desdeo_lemoo.core.scale import Scale

_Class = TypeVar("_Class", bound=type)

DEFAULT_TOLERANCE = 0.02
AUTO_BUDGET = 1000
MAX_SOLUTIONS = 1000
LEARNER_NAMES = ("skope", "cart", "c45", "boosted", "slipper")


def _whole(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("give a number, not True or False")
    return value.item() if isinstance(value, np.generic) else value


def _operator(value: Any) -> Any:
    if value is not None and (isinstance(value, type) or not hasattr(value, "do")):
        raise ValueError("give an instance of a DESDEO operator, which has a `do` method")
    return value


Count = Annotated[int, Field(ge=1, le=MAX_BUDGET), BeforeValidator(_whole)]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
Operator = Annotated[Any, AfterValidator(_operator)]


def _with_plain_errors(cls: _Class) -> _Class:
    """Raise an InputError that names the setting, in place of pydantic's report."""
    validating_init = vars(cls)["__init__"]

    @wraps(validating_init)
    def init(self: Any, **values: Any) -> None:
        try:
            validating_init(self, **values)
        except ValidationError as error:
            fault = max(error.errors(), key=lambda found: len(found["loc"]))  # of a union, the member that fits best
            reason = fault["msg"].removeprefix("Value error, ")
            reason = reason.replace("Unexpected keyword argument", "there is no such setting")
            subject = f"{fault['loc'][0]}={values.get(str(fault['loc'][0]))!r}" if fault["loc"] else "these settings"
            raise InputError(f"Cannot use {subject}: {reason[0].lower()}{reason[1:]}.") from None

    cls.__init__ = init  # type: ignore[misc]
    return cls


@_with_plain_errors
@dataclass(frozen=True, kw_only=True, config=ConfigDict(extra="forbid"))
class Settings:
    """The tuned default; `Settings.paper()` is the published method. docs/settings.md describes each field."""

    budget: Count | Literal["auto"] | None = "auto"
    total_budget: Count | None = None
    generations: Count | None = None
    stall: Count | None = None
    time_limit: Positive | None = None
    iterations: Count = 10
    solutions: Annotated[int, Field(ge=1, le=MAX_SOLUTIONS), BeforeValidator(_whole)] | None = None

    tolerance: Positive | tuple[Positive, ...] | dict[str, Positive] = DEFAULT_TOLERANCE
    certify: bool = True
    reliability: Annotated[float, Field(ge=0.5, le=0.999)] = 0.95
    over_scenarios: Literal["worst", "mean"] = "worst"

    n_jobs: Annotated[int, Field(ge=-1024, le=100_000), BeforeValidator(_whole)] = 1
    batch_size: Annotated[int, Field(ge=1, le=100_000), BeforeValidator(_whole)] | None = None
    timeout: Positive | None = None
    resolution: Annotated[float, Field(ge=0, le=0.2)] = 0.0

    preset: Literal["default", "paper", "tree_paper"] = "default"
    darwinian: bool = True
    learning: bool = True
    rules: bool = True
    models: bool = True
    switching: Literal["payoff", "fixed", "threshold"] = "payoff"
    darwinian_generations: Count = 20
    learning_generations: Count = 1
    improvement: Positive = 0.05
    patience: Count = 5

    population_size: Annotated[int, Field(ge=4, le=100_000), BeforeValidator(_whole)] = 20
    split: Annotated[float, Field(gt=0, le=0.5)] = 0.2
    instantiation_factor: Annotated[float, Field(gt=0, le=1000)] = 10
    recent_generations: Count | None = None

    candidates: Annotated[int, Field(ge=2, le=20), BeforeValidator(_whole)] = 5
    tree: Literal["pairwise", "regression"] = "pairwise"
    first_generations: Count = 100
    total_generations: Count = 500

    learner: Any = "cart"
    fitness: Callable[..., Any] | None = None
    crossover: Operator = None
    mutation: Operator = None

    @classmethod
    def paper(cls, **overrides: Any) -> "Settings":
        """XLEMOO with the values of its sections 4.1 and 4.3: 200 generations, unless a budget is given."""
        published: dict[str, Any] = {
            "preset": "paper",
            "budget": None,
            "generations": None if overrides.get("budget") is not None else 200,
            "switching": "fixed",
            "population_size": 50,
            "learner": "skope",
            "models": False,
            "certify": False,
        }
        return cls(**published | overrides)

    @classmethod
    def tree_paper(cls, **overrides: Any) -> "Settings":
        """The published decision-tree method, for `RankingMethod`: NSGA-II with 20 generations between questions."""
        published: dict[str, Any] = {"preset": "tree_paper", "budget": None, "generations": 20, "population_size": 100}
        return cls(**published | overrides)

    @field_validator("learner")
    @classmethod
    def _known_learner(cls, learner: Any) -> Any:
        if not callable(learner) and learner not in LEARNER_NAMES:
            raise ValueError(f"choose one of {', '.join(LEARNER_NAMES)}, or give a function")
        return learner

    def __post_init__(self) -> None:
        if self.n_jobs == 0:
            raise ValueError("n_jobs cannot be 0: give the number of workers, or -1 for every core")
        if not (self.darwinian or self.learning):
            raise ValueError("darwinian and learning cannot both be off")
        if self.learning and not (self.rules or self.models):
            raise ValueError("learning mode needs rules or models; to turn it off, pass learning=False")
        if self.preset == "tree_paper" and self.generations is None:
            raise ValueError("the decision-tree method needs `generations`, the number between two questions")
        if self.preset == "paper" and self.models:
            raise ValueError("the paper's learning mode has no models; use Settings() for them")
        if not (self.budget or self.total_budget or self.generations or self.stall or self.time_limit):
            raise ValueError("the search would never end: give a budget, generations, stall or time_limit")

    @property
    def most_per_answer(self) -> int | None:
        return AUTO_BUDGET if self.budget == "auto" else self.budget

    @property
    def is_thrifty(self) -> bool:
        """Whether an answer spends only what it needs, since nothing says when its search is to end."""
        return self.budget == "auto" and not (self.generations or self.stall)

    @property
    def batch(self) -> int:
        """The least number of designs to propose at a time."""
        return self.batch_size or 1

    @property
    def in_rounds(self) -> bool:
        """Whether each batch waits for all results of the last, as the published methods' generations do."""
        return self.batch_size is not None or self.preset != "default"

    def divided(self, parts: int) -> "Settings":
        """The settings for one of several steps that share the budget."""
        most = self.most_per_answer
        return replace(
            self,
            budget="auto" if self.is_thrifty else most and max(most // parts, 1),
            generations=self.generations and max(self.generations // parts, 1),
        )

    def allowed_loss(self, scale: Scale) -> Floats:
        """The tolerance of each objective, in its own units."""
        if isinstance(self.tolerance, tuple):
            return named_vector(self.tolerance, scale.names, "tolerance")
        if not isinstance(self.tolerance, Mapping):
            return self.tolerance * scale.range
        loss = DEFAULT_TOLERANCE * scale.range
        for objective, value in self.tolerance.items():
            loss[scale.index(objective)] = value
        return loss
