"""The stored form of a run.

An answer, the scale and the settings are stored with the fields of their own classes. A test holds those names, which
are the file format's, and change only with a migration.
"""

from dataclasses import fields, is_dataclass
from typing import Any, TypeVar

import numpy as np
from pydantic import BaseModel, ConfigDict, NonNegativeInt, PositiveInt, TypeAdapter

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.core.parsing import parse_constraint
from desdeo_lemoo.core.result import Evaluation
from desdeo_lemoo.core.scale import Scale
from desdeo_lemoo.core.settings import Settings
from desdeo_lemoo.core.space import Space
from desdeo_lemoo.core.variables import KINDS
from desdeo_lemoo.evaluation.trials import Log, Purpose, State, Trial
from desdeo_lemoo.explain.answer import Answer
from desdeo_lemoo.preferences import kinds as preferences
from desdeo_lemoo.preferences.rankings import Ranking
from desdeo_lemoo.runs.run import Decision, Question, Run, Task

Json = dict[str, Any]
Stored = TypeVar("Stored", bound="Record")

MAY_BE_CODE = ("learner", "fitness", "crossover", "mutation")
_CONFIG = ConfigDict(extra="forbid", defer_build=True)
_ANSWER: TypeAdapter[Any] = TypeAdapter(
    Answer | None, config=_CONFIG
)  # for a bare dataclass, pydantic takes no configuration
# The program's classes do not convert their fields, so NumPy's values may stand for Python's.
_WRITING: Json = {"round_trip": True, "fallback": lambda value: value.tolist(), "warnings": False}
_NOT_STORED: Json = {
    "space": True,  # the variables are stored once for the run
    "rules": {"__all__": {"tested"}},  # it follows from the evidence
    "families": {"__all__": {"rule": {"tested"}}},
}


class Record(BaseModel):
    model_config = _CONFIG

    @classmethod
    def of(cls: type[Stored], source: object, **given: Any) -> Stored:
        """The fields that are not given are the source's of the same name."""
        return cls(**{name: getattr(source, name) for name in cls.model_fields if name not in given}, **given)

    def with_fields(self, **changed: Any) -> Json:
        return dict(self) | changed


class StoredSpace(Record):
    names: tuple[str, ...]
    variables: list[Json]
    """Each has its `kind`, and the arguments of that public class."""
    constraints: tuple[str, ...] = ()
    table: Floats | None = None
    scenarios: Floats | None = None
    probabilities: Floats | None = None
    leading: NonNegativeInt = 0

    @classmethod
    def store(cls, space: Space) -> "StoredSpace":
        return cls.of(space, variables=space.to_dict()["variables"], constraints=[c.text for c in space.constraints])

    def restore(self) -> Space:
        variables = [KINDS[v["kind"]](**{key: v[key] for key in v if key != "kind"}) for v in self.variables]
        by_name = dict(zip(self.names, variables, strict=True))
        constraints = tuple(part for text in self.constraints for part in parse_constraint(text, by_name))
        return Space(**self.with_fields(variables=tuple(variables), constraints=constraints))


class StoredResult(Record):
    made: Floats | None = None
    """The design as it was made, if that is not the one that was asked for."""
    objectives: Floats
    constraints: Floats
    failure: str | None = None
    cost: NonNegativeInt = 1
    outputs: Json | None = None


class StoredTrial(Record):
    number: PositiveInt
    purpose: Purpose
    state: State
    turn: NonNegativeInt
    design: Floats
    result: StoredResult | None = None

    @classmethod
    def store(cls, trial: Trial) -> "StoredTrial":
        if (result := trial.result) is None:
            return cls.of(trial)
        made = None if np.array_equal(result.design, trial.design) else result.design
        return cls.of(trial, result=StoredResult.of(result, made=made, outputs=result.outputs or None))

    def restore(self, space: Space) -> Trial:
        stored, result = self.result, None
        made = self.design if stored is None or stored.made is None else stored.made
        if {self.design.shape, made.shape} != {space.lower.shape} or not np.isfinite([self.design, made]).all():
            raise ValueError("a trial does not fit the problem")
        if stored is not None:
            result = Evaluation(
                made, stored.objectives, stored.constraints, stored.failure, stored.cost, stored.outputs or {}
            )
        return Trial(**self.with_fields(result=result))


class StoredState(Record):
    seed: NonNegativeInt
    steps: NonNegativeInt
    settings: Json
    """Of those that may be code, only a built-in learner's name."""
    own_code: tuple[str, ...]
    """The settings that held the user's own objects, which a file cannot."""
    label: str | None
    source_digest: str | None
    noisy: bool | None
    scale: Scale | None
    constraint_names: tuple[str, ...] | None
    rankings: list[Ranking]
    question: Question | None
    decision: Decision | None
    finished: bool
    task: Task | None
    step_turn: NonNegativeInt
    """The entries of the log from this turn on are those of the unfinished step."""

    @classmethod
    def store(cls, run: Run) -> "StoredState":
        settings = {field.name: getattr(run.settings, field.name) for field in fields(Settings)}
        own_code = tuple(name for name in MAY_BE_CODE if not isinstance(settings[name], str | None))
        data = {name: value for name, value in settings.items() if name not in MAY_BE_CODE or isinstance(value, str)}
        noisy = run.log.archive.declared_noisy
        return cls.of(run, settings=data, own_code=own_code, noisy=noisy, step_turn=run.log.step_turn)

    def restore(self, settings: Settings, log: Log, answers: list[Answer], earlier_answers: list[Answer]) -> Run:
        elsewhere = ("settings", "own_code", "noisy", "constraint_names", "step_turn")
        own = {name: value for name, value in self if name not in elsewhere}
        _refuse_negative_counts(tuple(own.values()))
        return Run(**own, settings=settings, log=log, answers=answers, earlier_answers=earlier_answers)


def record_json(record: Record, exclude_none: bool = False) -> bytes:
    return record.model_dump_json(exclude_none=exclude_none, **_WRITING).encode()


def answer_json(answer: Answer) -> bytes:
    return _ANSWER.dump_json(answer, exclude={"explanation": _NOT_STORED}, **_WRITING)


def restored_answer(content: Json, space: Space) -> Answer:
    content["explanation"]["space"] = space
    answer: Answer = _ANSWER.validate_python(content, context=space)
    if answer.stated is not None and answer.stated.kind not in preferences.KINDS:
        raise ValueError(f"{answer.stated.kind!r} is no kind of preference")
    _refuse_negative_counts(answer)
    return answer


def _refuse_negative_counts(value: Any) -> None:
    """Each whole number in these classes is a count or a position."""
    if is_dataclass(value) and not isinstance(value, Space):
        for field in fields(value):
            if field.type in (int, int | None) and (getattr(value, field.name) or 0) < 0:
                raise ValueError(f"its {field.name!r} is negative")
            _refuse_negative_counts(getattr(value, field.name))
    for item in value if isinstance(value, tuple) else ():
        _refuse_negative_counts(item)
