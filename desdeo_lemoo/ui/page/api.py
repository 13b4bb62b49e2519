"""The JSON API, as a router that any FastAPI app can mount."""

import warnings
from collections.abc import Callable, Coroutine, Sequence
from typing import Any, Literal

from fastapi import APIRouter, Depends, HTTPException, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute

from desdeo_lemoo.core.errors import InputError
from desdeo_lemoo.explain.answer import Answer
from desdeo_lemoo.explain.comparison import compare
from desdeo_lemoo.explain.trade_offs import best_trade_off
from desdeo_lemoo.explain.wording.document import as_html
from desdeo_lemoo.methods.base import BaseMethod
from desdeo_lemoo.methods.exchange import answers_table
from desdeo_lemoo.methods.lemoo import LEMOOMethod
from desdeo_lemoo.methods.ranking import RankingMethod
from desdeo_lemoo.methods.ranking_requests import read_ranking
from desdeo_lemoo.runs import storage
from desdeo_lemoo.runs.run import Run
from desdeo_lemoo.tables.writing import as_csv
from desdeo_lemoo.ui import plots
from desdeo_lemoo.ui.page import schemas
from desdeo_lemoo.ui.page.workspace import Conflict, Workspace
from desdeo_lemoo.ui.report import report_html
from desdeo_lemoo.ui.sections import figure_data, sections

MAX_REQUEST_BYTES = 100_000
_NO_LOGIN = (
    "This run is closed to everyone, since create_router() was given no login. "
    'Pass login= a dependency that checks the user, or login="none" to open it to all who can reach the app.'
)


def _guarded_route(origins: Sequence[str]) -> type[APIRoute]:
    class Guarded(APIRoute):
        """The checks travel with the router, into whatever app mounts it."""

        def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
            handle = super().get_route_handler()

            async def guarded(request: Request) -> Response:
                headers = request.headers
                own = [f"{scheme}://{headers.get('host')}" for scheme in ("http", "https")]
                if "origin" in headers and headers["origin"] not in (*own, *origins):
                    raise HTTPException(403, "Requests from other sites are refused.")
                length = headers.get("content-length", "0")
                if "transfer-encoding" in headers or not length.isdecimal() or int(length) > MAX_REQUEST_BYTES:
                    raise HTTPException(
                        413, f"A request must state its length, of at most {MAX_REQUEST_BYTES:,} bytes."
                    )
                try:
                    return await handle(request)
                except Conflict as error:
                    raise HTTPException(409, str(error)) from None
                except InputError as error:
                    raise HTTPException(422, str(error)) from None
                except RequestValidationError as error:  # FastAPI's own reply repeats the input, and fails on NaN
                    faults = (f"{'.'.join(map(str, fault['loc'][1:]))}: {fault['msg']}" for fault in error.errors())
                    raise HTTPException(422, "; ".join(faults)) from None

            return guarded

    return Guarded


def create_router(
    method: BaseMethod,
    *,
    login: Callable[..., Any] | Literal["none"] | None = None,
    title: str | None = None,
    origins: Sequence[str] = (),
) -> APIRouter:
    """The API of one run, which it takes over from `method`. `origins` are other sites that may call it.

    `login` is the app's FastAPI dependency that raises for those who may not use this run, or "none" to let
    everyone in. Without it, every request is refused.
    """
    if login is None:
        warnings.warn(_NO_LOGIN, stacklevel=2)
    elif login != "none" and not callable(login):
        raise InputError(f'`login` must be a FastAPI dependency or "none", not {login!r}.')
    guards = [] if login == "none" else [Depends(login or _refuse_everyone)]
    workspace = Workspace(method)
    router = APIRouter(route_class=_guarded_route(origins), dependencies=guards, tags=["LEMOO"])
    _add_reads(router, workspace, title or method.run.label or "LEMOO")
    _add_changes(router, workspace)
    _add_downloads(router, workspace)
    return router


def _refuse_everyone() -> None:
    raise HTTPException(403, _NO_LOGIN)


def _numbered(run: Run, number: int) -> Answer:
    if not 1 <= number <= len(run.answers):
        raise HTTPException(404, f"There is no answer {number}.")
    return run.answers[number - 1]


def _summary(answer: Answer) -> dict[str, Any]:
    reference = None if answer.reference is None else answer.reference.tolist()
    return {"objectives": answer.objectives.tolist(), "feasible": answer.feasible, "reference": reference}


def _add_reads(router: APIRouter, workspace: Workspace, title: str) -> None:
    @router.get("/state")
    def state() -> schemas.State:
        """The run as of its last change, and the progress of the next. Poll this after a change."""
        run, version, doing = workspace.view()
        archive, space, scale = run.archive, run.archive.space, run.scale
        axes = zip(scale.names, scale.ideal, scale.nadir, strict=True) if scale and scale.complete else ()
        return schemas.State(
            version=version,
            title=title,
            busy=doing is not None,
            doing=doing,
            progress=workspace.progress,
            budget=run.settings.budget,
            evaluations=len(archive),
            error=workspace.error,
            objectives=[schemas.Objective(name=name, ideal=ideal, nadir=nadir) for name, ideal, nadir in axes],
            variables=[
                schemas.Variable(name=name, lower=space.lower[j], upper=space.upper[j], integer=bool(space.integer[j]))
                for j, name in enumerate(space.names)
            ],
            answers=[schemas.AnswerSummary(**_summary(answer)) for answer in run.answers],
            candidates=[
                schemas.Candidate(objectives=archive.objectives[row].tolist(), feasible=bool(archive.feasible(row)))
                for row in (run.question.rows if run.question else ())
            ],
            chosen=run.decision.answer if run.decision else None,
            what_if=workspace.what_if,
        )

    @router.get("/answers/{number}")
    def answer(number: int) -> schemas.AnswerDetail:
        """An answer with its region, its text as HTML, its Plotly figures and its trade-off hints."""
        run = workspace.snapshot
        found = _numbered(run, number)
        region = found.explanation.region
        count = len(found.scale.names)
        hints = [best_trade_off(run.archive, found.scale, found.design, i) for i in range(count)]
        return schemas.AnswerDetail(
            **_summary(found),
            number=number,
            variables=found.variables.tolist(),
            certified=region.certified,
            lower=region.lower.tolist(),
            upper=region.upper.tolist(),
            sections=sections(run, found),
            trade_offs=[
                schemas.TradeOff(
                    objective=h.objective,
                    sentence=h.sentence(),
                    reference=None if h.reference is None else h.reference.tolist(),
                )
                for h in hints
            ],
        )

    @router.get("/answers/{number}/designs")
    def designs(number: int, x: int | None = None, y: int | None = None) -> dict[str, Any]:
        """The Plotly figure of good and poor designs, in the variables with these indices."""
        run = workspace.snapshot
        return figure_data(plots.designs(run, _numbered(run, number), x=x, y=y))

    @router.get("/answers/{number}/compare/{other}")
    def comparison(number: int, other: int) -> schemas.Comparison:
        """What changed from the other answer to this one."""
        run = workspace.snapshot
        found = compare(_numbered(run, other), _numbered(run, number))
        lead = f"The first is answer {other}, and the second is answer {number}."
        return schemas.Comparison(overlap=found.overlap is not None, html=as_html([lead, *found.blocks()]))


def _add_changes(router: APIRouter, workspace: Workspace) -> None:
    @router.post("/reference", status_code=202)
    def reference(body: schemas.Reference) -> None:
        """Start the search for a reference point."""
        if (scale := workspace.snapshot.scale) is not None:
            scale.point(body.reference)
        workspace.change(body.version, "Searching", LEMOOMethod, lambda method: method.iterate(body.reference))

    @router.post("/question", status_code=202)
    def question(body: schemas.Change) -> None:
        """Start to find candidates for a ranking."""
        workspace.change(body.version, "Finding designs to rank", RankingMethod, lambda method: method.start())

    @router.post("/ranking", status_code=202)
    def ranking(body: schemas.Ranking) -> None:
        """Rank the candidates, and start the search for the favourite."""
        if (asked := workspace.snapshot.question) is None:
            raise Conflict("There are no candidates to rank.")
        read_ranking(body.ranking, len(asked.rows), 0)
        workspace.change(body.version, "Searching", RankingMethod, lambda method: method.iterate(body.ranking))

    @router.post("/what-if", status_code=202)
    def what_if(body: schemas.WhatIf) -> None:
        """Start the evaluation of one design. The state's `what_if` gets the result."""
        run = workspace.snapshot
        design, beside = run.archive.space.design(body.design), _numbered(run, body.answer)

        def work(method: LEMOOMethod) -> None:
            result = method.evaluate(design, beside)
            workspace.what_if = schemas.WhatIfResult(
                answer=body.answer,
                objectives=None if result.design.failure else result.objectives.tolist(),
                feasible=result.feasible,
                in_region=bool(result.in_region),
                html=as_html(result.blocks()),
            )

        workspace.change(body.version, "Evaluating", None, work)

    @router.post("/choose", status_code=202)
    def choose(body: schemas.Choice) -> None:
        """Take an answer's design as the final one. The run can still go on."""
        chosen = _numbered(workspace.snapshot, body.answer)
        workspace.change(body.version, "Saving", None, lambda method: method.choose(chosen))

    @router.post("/stop", status_code=202)
    def stop() -> None:
        """End the work in progress with the best design so far."""
        workspace.stop_requested = True


def _add_downloads(router: APIRouter, workspace: Workspace) -> None:
    def add(name: str, media_type: str, summary: str, content: Callable[[Run], str | bytes]) -> None:
        headers = {"Content-Disposition": f'attachment; filename="{name}"'}

        @router.get(f"/{name}", summary=summary, response_class=Response)
        def download() -> Response:
            return Response(content(workspace.snapshot), media_type=media_type, headers=headers)

    add("report.html", "text/html", "The report", report_html)
    add("answers.csv", "text/csv", "The answers", lambda run: as_csv(answers_table(run)))
    add("archive.csv", "text/csv", "Every evaluated design", lambda run: as_csv(run.evaluations()))
    add("run.lemoo", "application/jsonl", "The saved run", lambda run: b"".join(storage.lines(run)))
