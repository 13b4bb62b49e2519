"""The routes for DESDEO 2's web app."""

import gzip
import io
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import BaseModel, Field

from desdeo_lemoo.core.errors import InputError, LemooError
from desdeo_lemoo.core.inputs import not_one_of
from desdeo_lemoo.core.settings import AUTO_BUDGET, Settings
from desdeo_lemoo.ecosystem import desdeo2
from desdeo_lemoo.explain.wording.document import as_html
from desdeo_lemoo.methods.protocol.desdeo_functions import lemoo_solve_solutions
from desdeo_lemoo.runs import storage
from desdeo_lemoo.system.extras import require

if TYPE_CHECKING:
    from fastapi import APIRouter

MAX_BUDGET = 2000
TIME_LIMIT = 120
"""Seconds. A request holds one of the app's threads until it is answered."""
_OPTIONS = ("budget", "solutions", "tolerance", "seed", "scenario_model_id", "over_scenarios")


class Explanation(BaseModel):
    """The explanation of a state's first solution."""

    state_id: int
    text: str
    html: str
    answer: dict[str, Any] = Field(description="The design, its rules and its ranges as data.")


def desdeo_router(
    settings: Settings | None = None, *, max_budget: int = MAX_BUDGET, trust_problems: bool = False
) -> "APIRouter":
    """The method and its page for `app.include_router` on DESDEO 2's app, behind its login and its checks of ownership.

    `settings` hold unless a request's `solver_options` give another budget (up to `max_budget`), solutions,
    tolerance, seed or `over_scenarios`. Users can upload problems, so those that bring simulators or surrogates, which
    run code on the server, are refused unless `trust_problems` is set.
    """
    require("server", "desdeo", "fastapi", "sqlmodel", "bcrypt", "jose", "python_multipart")
    from fastapi import APIRouter, Depends, HTTPException, Request
    from fastapi import Path as InPath

    from desdeo_lemoo.ecosystem import web_app
    from desdeo_lemoo.ui.desdeo_page import packed, page_router, unpacked
    from desdeo_lemoo.ui.page.guards import refuse_other_sites

    defaults = settings or Settings(budget="auto" if max_budget >= AUTO_BUDGET else max_budget, time_limit=TIME_LIMIT)
    _within(defaults, max_budget)
    router = APIRouter(prefix="/method/lemoo", tags=["LEMOO"])

    class Solved(BaseModel):
        """What the reference point method replies, and what the step cost."""

        id: int
        state_id: int = Field(description="The same as `id`: for `parent_state_id`, and for the explanation.")
        preferences: web_app.ReferencePoint
        scalarization_options: None = None
        solver: str = web_app.METHOD
        solver_options: dict[str, float | str | bool] | None
        solver_results: list[web_app.SolverResults]
        evaluations: int
        archive_size: int = Field(description="The evaluations of this state and of its ancestors.")

    def problem_of(context: Any, scenario_model_id: Any = web_app.FIRST) -> Any:
        problem = web_app.problem_of(context, scenario_model_id)
        try:
            actions = desdeo2.runs_code(problem)
        except InputError as error:
            raise HTTPException(422, str(error)) from None
        if actions and not trust_problems:
            raise HTTPException(403, "This server does not let LEMOO run a problem's simulators or surrogates.")
        return problem

    def from_our_site(sent: Request) -> None:
        refuse_other_sites(sent, web_app.ORIGINS)

    router.include_router(page_router(defaults, max_budget, problem_of))

    @router.post("/solve", dependencies=[Depends(from_our_site)])
    def solve(request: web_app.RPMSolveRequest, context: web_app.Context) -> Solved:
        """Solve for a reference point, building on the evaluations of the parent state."""
        states, options = web_app.States(context.user, context.db_session), dict(request.solver_options or {})
        problem = problem_of(context, options.pop("scenario_model_id", None))
        digest = desdeo2.digest(problem)
        parent_id, inherited = states.origin(context, request, digest)
        context.db_session.commit()  # the connection is free while we search
        try:
            if not isinstance(request.preference, web_app.ReferencePoint):
                raise InputError("Give a reference point as the `preference`.")
            if request.scalarization_options:
                raise InputError("LEMOO takes no `scalarization_options`.")
            chosen, seed = _requested(options, defaults)
            results = lemoo_solve_solutions(
                problem,
                request.preference,
                include_perturbed=request.include_perturbed,
                settings=_within(chosen, max_budget),
                seed=seed,
                previous=inherited and unpacked(inherited, problem, chosen),
            )
        except LemooError as error:
            raise HTTPException(422, str(error)) from None
        run = results[0].method.run
        state_id = states.add(context, request, parent_id, results, digest, packed(run))
        return Solved(
            id=state_id,
            state_id=state_id,
            preferences=request.preference,
            solver_options=request.solver_options,
            solver_results=results,
            evaluations=results[0].answer.evaluations,
            archive_size=len(run.archive.runs),
        )

    @router.get("/explanation/{state_id}")
    def explanation(
        state_id: Annotated[int, InPath(ge=0, lt=2**31)], user: web_app.User, database: web_app.Database
    ) -> Explanation:
        """How far each variable of a state's first solution can move."""
        stored = gzip.decompress(web_app.States(user, database).run_of(state_id))
        answer = storage.parse(io.BytesIO(stored), f"State {state_id}").run.answer()
        return Explanation(state_id=state_id, text=str(answer), html=as_html(answer.blocks()), answer=answer.to_dict())

    return router


def _requested(options: dict[str, Any], defaults: Settings) -> tuple[Settings, Any]:
    for name in options.keys() - set(_OPTIONS):
        raise InputError(f"In `solver_options`, {not_one_of(name, _OPTIONS)}")
    # DESDEO's request turns every number into a float.
    given: dict[str, Any] = {
        name: int(v) if isinstance(v, float) and v.is_integer() else v for name, v in options.items()
    }
    seed = given.pop("seed", None)
    return replace(defaults, **given), seed


def _within(settings: Settings, max_budget: int) -> Settings:
    if settings.most_per_answer is None or settings.most_per_answer > max_budget:
        raise InputError(f"The budget of a request may be at most {max_budget:,}, not {settings.most_per_answer}.")
    return settings
