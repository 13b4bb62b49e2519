"""The requests of the ranking method."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from desdeo_lemoo.core.errors import InputError
from desdeo_lemoo.core.scale import Scale
from desdeo_lemoo.ecosystem.protocol import BaseRequest, dimensions_data
from desdeo_lemoo.evaluation.archive import Failures
from desdeo_lemoo.explain.answer import Answer
from desdeo_lemoo.explain.design import Design, objective_table
from desdeo_lemoo.explain.preference import LearntPreference
from desdeo_lemoo.explain.wording.document import Block, Printable
from desdeo_lemoo.methods.protocol.requests import (
    Satisfied,
    ShowsAnswer,
    Unpacking,
    answer_content,
    failure_content,
    objectives_of,
    read_satisfied,
    scale_content,
)

_SEQUENCES = (list, tuple, set, frozenset, range, np.ndarray)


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
            **scale_content(scale),
            **failure_content(failures),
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
        self.content.update(answer_content(answer), preference=list(self.preference.rules))

    @property
    def preference(self) -> LearntPreference:
        assert self.answer.preference is not None
        return self.answer.preference

    def blocks(self) -> list[Block]:
        return [*self.answer.blocks(), *super().blocks()]
