"""The requests and answers of DESDEO's protocol. Their content is safe for the web API's JSON encoder."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from operator import attrgetter
from typing import Any

import numpy as np
import pandas as pd

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.core.errors import InputError
from desdeo_lemoo.core.scale import Scale
from desdeo_lemoo.ecosystem.preferences import as_preference
from desdeo_lemoo.ecosystem.protocol import BaseRequest, ReferencePointPreference, SimplePlotRequest, dimensions_data
from desdeo_lemoo.evaluation.archive import Archive
from desdeo_lemoo.evaluation.failures import Failures
from desdeo_lemoo.explain.answer import Answer, about_units, estimation_note
from desdeo_lemoo.explain.design import Design, named_values, objective_table
from desdeo_lemoo.explain.explanation import RuleSetExplanation
from desdeo_lemoo.explain.preference import LearntPreference
from desdeo_lemoo.explain.wording.document import Block, Printable
from desdeo_lemoo.preferences.preference import Preference, Situation, StatedPreference
from desdeo_lemoo.preferences.reference_point import ReferencePoint

_SEQUENCES = (list, tuple, set, frozenset, range, np.ndarray)


def preference_in(response: Any, expected: type[Preference]) -> Preference | StatedPreference | None:
    """Plain values are of the `expected` kind. None means to go on with the last preference."""
    if isinstance(response, Mapping) and ("reference_point" in response or "satisfied" in response):
        response, expected = response.get("reference_point"), ReferencePoint
    if response is None or isinstance(response, StatedPreference):
        return response
    return as_preference(response) or expected.from_values(response)


def checked_preference(preference: Preference | StatedPreference, situation: Situation) -> StatedPreference:
    if isinstance(preference, Preference):
        return StatedPreference(preference.kind, preference.rows(situation))
    if preference.rows.shape[1] != len(situation.scale.names):
        raise InputError("That preference was given for another problem.")
    return preference


def size_of(point: Any) -> int:
    """How many objectives a reference point is for; at least 1."""
    return max(len(point) if isinstance(point, Mapping) else np.array(point, dtype=object).size, 1)


@dataclass(frozen=True)
class Satisfied:
    """The decision maker takes a design: 0 is the current one, and the alternatives follow."""

    index: int


def read_satisfied(response: Any, choices: int) -> Satisfied | None:
    if not (isinstance(response, Mapping) and response.get("satisfied")):
        return None
    if choices == 0:
        raise InputError("There is no design to be satisfied with yet.")
    index = response.get("solution_index", 0)
    if np.size(index) != 1 or np.ravel(index)[0] not in range(choices):
        raise InputError(f"solution_index must be from 0 (the current design) to {choices - 1}, not {index!r}.")
    return Satisfied(int(np.ravel(index)[0]))


def validate_reference_point(reference_point: Any, dimensions_data: pd.DataFrame) -> None:
    """DESDEO's validator, except that a point may lie beyond the ideal or the nadir."""
    maximize, ideal, nadir = (dimensions_data.loc[row].to_numpy(float) for row in ("minimize", "ideal", "nadir"))
    Scale(tuple(dimensions_data.columns), maximize < 0, ideal, nadir).point(reference_point)


def _run_content(scale: Scale, failures: Failures) -> dict[str, Any]:
    return {
        "ideal": scale.ideal.copy(),
        "nadir": scale.nadir.copy(),
        "objective_names": list(scale.names),
        "estimated": scale.estimated,
        "estimation_cost": scale.estimation_cost,
        "failed_in_all": failures.count,
        "commonest_failure": failures.reason,
    }


def objectives_of(designs: tuple[Design, ...], scale: Scale) -> Floats:
    return np.array([design.objectives for design in designs]).reshape(len(designs), len(scale.names))


def _answer_content(answer: Answer) -> dict[str, Any]:
    return {
        "current_solution": answer.objectives,
        "additional_solutions": objectives_of(answer.alternatives, answer.scale),
        "variables": answer.variables,
        "values": answer.values,
        "feasible": answer.feasible,
        "evaluations": answer.evaluations,
        "failed": answer.failed,
        "explanation": answer.explanation.to_dict(),
        "explanation_text": str(answer.explanation),
    }


class Unpacking:
    """A request that unpacks as `pref, plot`."""

    scale: Scale
    shown: tuple[Design, ...]

    def __iter__(self) -> Iterator[Any]:
        data = pd.DataFrame([design.objectives for design in self.shown], columns=list(self.scale.names), dtype=float)
        plot = SimplePlotRequest(data, "The designs to choose from", dimensions_data=dimensions_data(self.scale))
        return iter((self, plot))

    def __getitem__(self, index: int) -> Any:
        return tuple(self)[index]


def unpacked(request: Any) -> Any:
    """The request itself, also from the pair `(pref, plot)`."""
    return request[0] if isinstance(request, tuple) and request and isinstance(request[0], Unpacking) else request


def _of_answer(name: str) -> Any:
    return property(attrgetter(f"answer.{name}"))


class ShowsAnswer:
    """The fields of the answer that a request carries."""

    answer: Answer
    variables: Floats = _of_answer("variables")
    values: dict[str, Any] = _of_answer("values")
    """The design's variables and outputs by name."""
    objectives: Floats = _of_answer("objectives")
    feasible: bool = _of_answer("feasible")
    evaluations: int = _of_answer("evaluations")
    """Spent on this answer, explanation included."""
    failed: int = _of_answer("failed")
    explanation: RuleSetExplanation = _of_answer("explanation")
    alternatives: tuple[Design, ...] = _of_answer("alternatives")
    solutions: tuple[Design, ...] = _of_answer("solutions")
    """The design, and then its alternatives."""
    unmet: tuple[str, ...] = _of_answer("unmet")
    """The hard limits that the design misses."""

    def __repr__(self) -> str:
        return str(self.answer)

    def _repr_html_(self) -> str:
        return self.answer._repr_html_()


class ReferencePointRequest(Unpacking, ReferencePointPreference):
    """Set `response` to a preference, and pass the request to `iterate`. Plain values are of the kind `expected`."""

    def __init__(
        self,
        situation: Situation,
        failures: Failures,
        expected: type[Preference] = ReferencePoint,
        shown: tuple[Design, ...] = (),
    ) -> None:
        # These come first, since the base class freezes the attributes.
        self.scale, self.shown, self._situation, self._expected = situation.scale, shown, situation, expected
        scale = situation.scale
        message = expected.prompt.replace("each objective", f"each of {', '.join(scale.names)}")
        if scale.estimated:
            message += f" {estimation_note(scale)}"
        message = f"{message} {failures}".strip()
        super().__init__(dimensions_data(scale), message, preference_validator=validate_reference_point)
        self._request_type = expected.asked_by
        self.content.update(_run_content(scale, failures))

    @property
    def response(self) -> Any:
        return self._response

    @response.setter
    def response(self, value: Any) -> None:
        self._read(value)
        self._response = value

    @property
    def meaning(self) -> Any:
        """The response as a checked preference. Its indices mean the designs that this request showed."""
        return self._read(self._response) or self._response

    def _read(self, value: Any) -> StatedPreference | None:
        if read_satisfied(value, len(self.shown)) or (preference := preference_in(value, self._expected)) is None:
            return None
        return checked_preference(preference, self._situation)


class SolutionResponse(ShowsAnswer, ReferencePointRequest):
    """The best design and its explanation. It is also the next request."""

    def __init__(
        self, answer: Answer, expected: type[Preference] = ReferencePoint, reference: Floats | None = None
    ) -> None:
        self.answer = answer
        situation = Situation(answer.scale, objectives_of(answer.solutions, answer.scale), reference, answer.stated)
        super().__init__(situation, answer.failures, expected, answer.solutions)
        prompt = "Give a new reference point." if expected is ReferencePoint else expected.prompt
        message = " ".join([*answer.verdict(), *answer.remarks(), f"{prompt[:-1]}, or set 'satisfied' to finish."])
        self.content.update(_answer_content(answer), message=message)


class FinalSolution(Unpacking, BaseRequest):
    """The design that the decision maker chose."""

    def __init__(self, design: Design, scale: Scale, archive: Archive, beside: Answer | None = None) -> None:
        self.scale, self.shown = scale, (design,)
        self.values = named_values(design, archive.space, scale, archive.mean_outputs(design.row))
        self.variables, self.objectives = design.variables.copy(), design.objectives.copy()
        self.feasible = design.feasible
        message = "The final design." if design.feasible else "The final design. It is NOT FEASIBLE."
        message = f"{message} {about_units(archive.space, design, beside)}".strip()
        content = {"message": message, "solution": self.variables, "objective_vector": self.objectives}
        super().__init__("print", "no_interaction", content)


def read_ranking(response: Any, count: int, choices: int) -> tuple[int, ...] | Satisfied | None:
    """Each candidate's level, from indices best first. A nested list is a tie; those left out share the last level."""
    if satisfied := read_satisfied(response, choices):
        return satisfied
    if isinstance(response, Mapping):
        if "ranking" not in response and "satisfied" not in response:
            raise InputError("A response needs the key 'ranking' or 'satisfied'.")
        response = response.get("ranking")
    if response is None:
        return None
    if isinstance(response, str | set | frozenset):
        raise InputError(f"A ranking is a list of indices, best first, such as [2, 0, 1]; not {response!r}.")
    groups: list[Any] = list(response) if isinstance(response, Iterable) else [response]
    levels: dict[int, int] = {}
    for level, group in enumerate(groups):
        for index in group if isinstance(group, _SEQUENCES) else [group]:
            if isinstance(index, (bool, np.bool_, *_SEQUENCES)) or index not in range(count):
                raise InputError(f"There is no candidate {index}: the indices run from 0 to {count - 1}.")
            if int(index) in levels:
                raise InputError(f"Candidate {index} appears twice in the ranking.")
            levels[int(index)] = level
    if not levels:
        raise InputError("The ranking is empty: name at least the best candidate.")
    return tuple(levels.get(index, len(groups)) for index in range(count))


class RankingRequest(Printable, Unpacking, BaseRequest):
    """Set `response` to the candidates' indices, best first, and pass the request to `iterate`."""

    def __init__(
        self, scale: Scale, failures: Failures, candidates: tuple[Design, ...], shown: tuple[Design, ...] = ()
    ) -> None:
        self.scale, self.failures, self.candidates, self.shown = scale, failures, candidates, shown or candidates
        content = {
            "message": f"Rank the candidates by their indices, best first. A nested list is a tie. {failures}".strip(),
            "objectives": objectives_of(candidates, scale),
            "candidate_variables": np.array([design.variables for design in candidates]),
            "candidate_feasible": [design.feasible for design in candidates],
            "dimensions_data": dimensions_data(scale),
            **_run_content(scale, failures),
        }
        super().__init__("preferred_solution_preference", "required", content)

    @property
    def response(self) -> Any:
        return self._response

    @response.setter
    def response(self, value: Any) -> None:
        read_ranking(value, len(self.candidates), len(self.shown))
        self._response = value

    def blocks(self) -> list[Block]:
        titles = [f"{i}" if design.feasible else f"{i} (NOT FEASIBLE)" for i, design in enumerate(self.candidates)]
        columns = dict(zip(titles, self.content["objectives"], strict=True))
        said = [str(self.failures)] if self.failures.count and not isinstance(self, ShowsAnswer) else []
        return [*said, "The candidates to rank:", objective_table(self.scale, columns)]


class RankingResponse(RankingRequest, ShowsAnswer):
    """The current favourite, its explanation, the learnt preference, and the next candidates."""

    def __init__(self, answer: Answer, candidates: tuple[Design, ...]) -> None:
        self.answer = answer
        super().__init__(answer.scale, answer.failures, candidates, (answer.design, *answer.alternatives))
        self.content.update(_answer_content(answer), preference=list(self.preference.rules))

    @property
    def preference(self) -> LearntPreference:
        assert self.answer.preference is not None
        return self.answer.preference

    def blocks(self) -> list[Block]:
        return [*self.answer.blocks(), *super().blocks()]
