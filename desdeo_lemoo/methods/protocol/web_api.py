"""The method as classic DESDEO's web API and its GUIs expect it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from desdeo_lemoo.core.settings import Settings
from desdeo_lemoo.ecosystem.directions import with_directions
from desdeo_lemoo.methods.lemoo import LEMOOMethod
from desdeo_lemoo.methods.protocol.requests import FinalSolution, SolutionResponse

_FIRST_KEYS = ("message", "ideal", "nadir")
_LATER_KEYS = ("message", "current_solution", "additional_solutions")


@dataclass
class Reply:
    """All that the web API uses of a request."""

    content: dict[str, Any]
    response: Any = None


class WebApiMethod:
    """For desdeo-webapi. Its replies have exactly the keys of the reference point method, as desdeo-webui demands.

    `minimize` is the API's own record of the problem: 1 or -1 per objective, as a list or as JSON. A problem that
    cannot be solved raises a `LemooError` at once, so an unknown ideal and nadir are estimated here too.
    """

    def __init__(
        self,
        problem: object,
        minimize: str | Sequence[int],
        *,
        settings: Settings | None = None,
        seed: int | None = None,
    ) -> None:
        self.method = LEMOOMethod(with_directions(problem, minimize), settings=settings, seed=seed)
        self.method.start()

    def start(self) -> Reply:
        """The pending request."""
        return _reply(self.method.start())

    def iterate(self, request: Reply) -> Reply:
        """Act on the request's response."""
        return _reply(self.method.iterate(request.response))


def _reply(request: Any) -> Reply:
    if isinstance(request, FinalSolution):
        return Reply(request.content)
    if isinstance(request, SolutionResponse):
        return Reply({key: request.content[key] for key in _LATER_KEYS} | {"message": str(request.answer)})
    return Reply({key: request.content[key] for key in _FIRST_KEYS})
