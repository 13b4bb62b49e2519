"""The stored form of an answer."""

from typing import Any

from pydantic import NonNegativeInt, field_validator

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.core.space import Space
from desdeo_lemoo.evaluation.archive import Failures
from desdeo_lemoo.explain.answer import Answer, Margin, Steering, Uncertainty
from desdeo_lemoo.explain.preference import LearntPreference, PreferenceNode
from desdeo_lemoo.preferences.kinds import KINDS
from desdeo_lemoo.preferences.preference import StatedPreference
from desdeo_lemoo.preferences.reference_point import ReferencePoint
from desdeo_lemoo.runs.schema.explanation import StoredDesign, StoredExplanation
from desdeo_lemoo.runs.schema.problem import StoredScale, StoredSpace
from desdeo_lemoo.runs.schema.record import Record
from desdeo_lemoo.search.history import Generation


class StoredSteering(Record):
    waypoint: Floats
    steps_left: NonNegativeInt


class StoredNode(Record):
    wins: float
    question: str | None
    yes: "StoredNode | None"
    no: "StoredNode | None"

    def restore(self) -> PreferenceNode:
        return self.built(PreferenceNode, yes=self.yes and self.yes.restore(), no=self.no and self.no.restore())


class StoredPreference(Record):
    rules: tuple[str, ...]
    tree: StoredNode
    agreement: float
    rankings: NonNegativeInt


class StoredStatedPreference(Record):
    kind: str
    rows: Floats

    @field_validator("kind")
    @classmethod
    def _known(cls, kind: str) -> str:
        if kind not in KINDS:
            raise ValueError(f"{kind!r} is no kind of preference")
        return kind


class StoredMargin(Record):
    constraint: str
    value: float | None
    margin: float


class StoredFailures(Record):
    count: NonNegativeInt = 0
    evaluations: NonNegativeInt = 0
    reason: str | None = None


class StoredUncertainty(Record):
    runs: NonNegativeInt
    standard_error: Floats
    noise: Floats


class StoredAnswer(Record):
    number: NonNegativeInt
    scale: StoredScale
    design: StoredDesign
    explanation: StoredExplanation
    alternatives: tuple[StoredDesign, ...]
    violated: tuple[str, ...]
    evaluations: NonNegativeInt
    failed: NonNegativeInt
    ended_by: str
    history: tuple[tuple[int, str, int, float | None, float | None, float, int], ...]
    reference: Floats | None
    steering: StoredSteering | None
    preference: StoredPreference | None
    given: NonNegativeInt
    outputs: dict[str, Any] = {}  # noqa: RUF012 - pydantic copies it
    margins: tuple[StoredMargin, ...] = ()
    baseline: StoredDesign | None = None
    uncertainty: StoredUncertainty | None = None
    failures: StoredFailures = StoredFailures()
    found_at: int | None = None
    improving: bool | None = None
    converged: bool = False
    notes: tuple[str, ...] = ()
    stated: StoredStatedPreference | None = None
    unmet: tuple[str, ...] = ()
    left: NonNegativeInt | None = None

    @classmethod
    def store(cls, answer: Answer) -> "StoredAnswer":
        return cls.of(answer, explanation=StoredExplanation.store(answer.explanation))

    def restore(self, space: Space) -> Answer:
        learnt = self.preference
        return self.built(
            Answer,
            scale=self.scale.restore(),
            design=self.design.restore(),
            explanation=self.explanation.restore(space),
            alternatives=tuple(design.restore() for design in self.alternatives),
            history=tuple(Generation(*generation) for generation in self.history),
            steering=self.steering.built(Steering) if self.steering else None,
            preference=learnt.built(LearntPreference, tree=learnt.tree.restore()) if learnt else None,
            margins=tuple(margin.built(Margin) for margin in self.margins),
            baseline=self.baseline.restore() if self.baseline else None,
            uncertainty=self.uncertainty.built(Uncertainty) if self.uncertainty else None,
            failures=self.failures.built(Failures),
            stated=self._stated(),
        )

    def _stated(self) -> StatedPreference | None:
        if self.stated is not None:
            return self.stated.built(StatedPreference)
        # Version 1 knew only reference points.
        return None if self.reference is None else StatedPreference(ReferencePoint.kind, self.reference[None])


class StoredEarlierAnswer(Record):
    """An answer from before the problem was changed, with the variables that it had then."""

    space: StoredSpace
    answer: StoredAnswer

    @classmethod
    def store(cls, answer: Answer) -> "StoredEarlierAnswer":
        return cls(space=StoredSpace.store(answer.explanation.space), answer=StoredAnswer.store(answer))

    def restore(self) -> Answer:
        return self.answer.restore(self.space.restore())
