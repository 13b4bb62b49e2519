"""Our page inside DESDEO 2's web app, with a run per user and problem. Importing this needs the app's packages."""

import gzip
import threading
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any

from fastapi import APIRouter, Depends, HTTPException, Response

from desdeo_lemoo.core.errors import LemooError
from desdeo_lemoo.core.settings import Settings
from desdeo_lemoo.ecosystem import desdeo2, web_app
from desdeo_lemoo.ecosystem.solver_results import solver_result, solver_results
from desdeo_lemoo.methods.base import BaseMethod
from desdeo_lemoo.methods.lemoo import LEMOOMethod
from desdeo_lemoo.runs import storage
from desdeo_lemoo.runs.run import Run
from desdeo_lemoo.ui.overview import faults
from desdeo_lemoo.ui.page.api import add_routes
from desdeo_lemoo.ui.page.files import page_file
from desdeo_lemoo.ui.page.guards import guarded_route
from desdeo_lemoo.ui.page.workspace import Workspace

MOST_OPEN = 32
"""Beyond so many runs in memory, the idle one that was used longest ago is left to the database."""


def page_router(settings: Settings, max_budget: int, problem_of: Callable[[Any], Any]) -> APIRouter:
    """`problem_of` gives a request's problem, and raises for one that is not trusted."""
    workspaces: dict[tuple[int, int], tuple[str, Workspace]] = {}
    lock = threading.Lock()

    def opened(context: Any, problem: Any, digest: str) -> Workspace:
        stored = web_app.States(context.user, context.db_session).page_run(context.problem_db.id, digest)
        try:
            method = unpacked(stored, problem, settings) if stored else LEMOOMethod(problem, settings=settings)
        except LemooError as error:
            raise HTTPException(422, str(error)) from None
        return Workspace(method, method.problem.label, max_budget, _Keeper(context, problem, digest, method.run))

    def find_workspace(context: web_app.PageContext) -> Workspace:
        problem, key = problem_of(context), (context.user.id, context.problem_db.id)
        digest = desdeo2.digest(problem)  # SQLite gives a deleted problem's id out again
        with lock:
            known, workspace = workspaces.pop(key, (None, None))
            if workspace is None or known != digest:
                workspace = opened(context, problem, digest)
            idle = [other for other, (_, each) in workspaces.items() if each.view()[1].doing is None]
            for other in idle[: max(len(workspaces) + 1 - MOST_OPEN, 0)]:
                del workspaces[other]
            workspaces[key] = digest, workspace
        context.db_session.commit()  # the connection is free while the models are fitted
        return workspace

    router = APIRouter(prefix="/page", route_class=guarded_route(web_app.ORIGINS))
    api = APIRouter(prefix="/{problem_id}/api", route_class=router.route_class)
    add_routes(api, find_workspace)
    router.include_router(api, include_in_schema=False)

    @router.get("", response_class=Response)
    def page(problem_id: int, _: Annotated[Workspace, Depends(find_workspace)]) -> Response:
        """The page on which to take the whole decision. Its JSON API is at page/{problem_id}/api."""
        return page_file("index.html", base=f"page/{problem_id}/")  # a relative address holds behind any proxy

    @router.get("/{problem_id}/{name}", include_in_schema=False)
    def file(name: str, _: web_app.PageContext) -> Response:
        return page_file(name)

    return router


class _Keeper:
    """Stores a run after each change, and makes DESDEO's states of its new answers and choices."""

    def __init__(self, context: Any, problem: Any, digest: str, run: Run) -> None:
        self._engine, self._user_id = context.db_session.get_bind(), context.user.id
        self._problem_id, self._problem, self._digest = context.problem_db.id, problem, digest
        self._answer, self._choice = _latest(run)

    def __call__(self, method: BaseMethod) -> None:
        run, problem, stored = method.run, self._problem, packed(method.run)
        answer, choice = _latest(run)
        with web_app.context_for(self._engine, self._user_id, request := self._request(method)) as context:
            if desdeo2.digest(web_app.problem_of(context)) != self._digest:
                return
            states = web_app.States(context.user, context.db_session)
            states.keep_page_run(self._problem_id, self._digest, stored)
            parent_id, _ = states.origin(context, request, self._digest)
            if answer != self._answer:
                results = solver_results(problem, method, list(run.answers[-1].solutions))
                parent_id = states.add(context, request, parent_id, results, self._digest, stored)
            is_new = choice not in (None, self._choice)
            if run.decision is not None and is_new and not desdeo2.has_scenarios(problem):  # NIMBUS knows none
                design = run.decision.design
                found = [
                    fault.text for fault in faults(run.archive.space, design, run.numbered(run.decision.answer or 0))
                ]
                message = ". ".join([f"Design {design.number} was chosen in LEMOO", *found]) + "."
                states.add_choice(context, parent_id, solver_result(problem, method, design, not found, message))
        self._answer, self._choice = answer, choice

    def _request(self, method: BaseMethod) -> Any:
        """DESDEO's states need a reference point. For a ranking, it is the answer's own objectives."""
        aims = [a.objectives if a.reference is None else a.reference for a in method.run.answers[-1:]]
        levels = {s: float(v) for aim in aims for s, v in zip(method.problem.objective_symbols, aim, strict=True)}
        preference = web_app.ReferencePoint(aspiration_levels=levels)
        return web_app.RPMSolveRequest(problem_id=self._problem_id, preference=preference)


def _latest(run: Run) -> tuple[object, object]:
    """What tells the latest answer, with its tests, and a choice that is the last thing to have happened."""
    answer = [(answer.number, answer.evaluations) for answer in run.answers[-1:]]
    return answer, run.decision.design.number if run.decision and run.finished else None


def packed(run: Run) -> bytes:
    return gzip.compress(b"".join(storage.lines(run)))


def unpacked(stored: bytes, problem: object, settings: Settings) -> LEMOOMethod:
    with TemporaryDirectory() as folder:
        (path := Path(folder) / "parent.lemoo").write_bytes(gzip.decompress(stored))
        if desdeo2.has_scenarios(problem) and storage.read(path).run.settings.over_scenarios != settings.over_scenarios:
            return LEMOOMethod.continuing(path, problem=problem, settings=settings)
        return LEMOOMethod.load(path, problem, settings=settings)
