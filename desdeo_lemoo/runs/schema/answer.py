"""The stored form of an answer."""

from typing import Any

from pydantic import NonNegativeInt, field_validator

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.core.space import Space
from desdeo_lemoo.evaluation.archive import Failures
from desdeo_lemoo.evaluation.means import Uncertainty
from desdeo_lemoo.explain.answer import Answer, Margin, Steering
from desdeo_lemoo.explain.builds.scenarios import ScenarioResults
from desdeo_lemoo.explain.preference import LearntPreference, PreferenceNode
from desdeo_lemoo.preferences.kinds import KINDS
from desdeo_lemoo.preferences.preference import StatedPreference
from desdeo_lemoo.preferences.reference_point import ReferencePoint
from desdeo_lemoo.runs.schema.explanation import StoredDesign, StoredExplanation
from desdeo_lemoo.runs.schema.problem import StoredScale, StoredSpace
from desdeo_lemoo.runs.schema.record import Mirror, Record
from desdeo_lemoo.search.history import Generation


class StoredSteering(Mirror, stores=Steering):
    waypoint: Floats
    steps_left: NonNegativeInt


class StoredNode(Mirror, stores=PreferenceNode):
    wins: float
    question: str | None
    yes: "StoredNode | None"
    no: "StoredNode | None"


class StoredPreference(Mirror, stores=LearntPreference):
    rules: tuple[str, ...]
    tree: StoredNode
    agreement: float
    rankings: NonNegativeInt


class StoredStatedPreference(Mirror, stores=StatedPreference):
    kind: str
    rows: Floats

    @field_validator("kind")
    @classmethod
    def _known(cls, kind: str) -> str:
        if kind not in KINDS:
            raise ValueError(f"{kind!r} is no kind of preference")
        return kind


class StoredMargin(Mirror, stores=Margin):
    constraint: str
    value: float | None
    margin: float


class StoredFailures(Mirror, stores=Failures):
    count: NonNegativeInt = 0
    evaluations: NonNegativeInt = 0
    reason: str | None = None


class StoredUncertainty(Mirror, stores=Uncertainty):
    runs: NonNegativeInt
    standard_error: Floats
    noise: Floats


class StoredScenarios(Mirror, stores=ScenarioResults):
    names: tuple[str, ...]
    objectives: Floats
    constraints: Floats
    outputs: tuple[dict[str, Any], ...]
    over: str
    limiting: str
    by: str | None


class StoredAnswer(Mirror, stores=Answer):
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
    scenarios: StoredScenarios | None = None

    def restore(self, space: Space | None = None) -> Answer:
        fields = self.inner(space)
        fields["history"] = tuple(Generation(*generation) for generation in self.history)
        if self.stated is None and self.reference is not None:  # version 1 knew only reference points
            fields["stated"] = StatedPreference(ReferencePoint.kind, self.reference[None])
        return Answer(**fields)


class StoredEarlierAnswer(Record):
    """An answer from before the problem was changed, with the variables that it had then."""

    space: StoredSpace
    answer: StoredAnswer

    @classmethod
    def store(cls, answer: Answer) -> "StoredEarlierAnswer":
        return cls(space=StoredSpace.store(answer.explanation.space), answer=StoredAnswer.of(answer))

    def restore(self) -> Answer:
        return self.answer.restore(self.space.restore())
