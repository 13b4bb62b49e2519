"""The JSON API, as a router that any FastAPI app can mount."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from fastapi import APIRouter, HTTPException, Response

from desdeo_lemoo.core.errors import InputError
from desdeo_lemoo.explain.answer import Answer
from desdeo_lemoo.explain.design import Design
from desdeo_lemoo.explain.wording.document import as_html
from desdeo_lemoo.methods.base import BaseMethod
from desdeo_lemoo.methods.laboratory.exchange import answers_table
from desdeo_lemoo.methods.lemoo import LEMOOMethod
from desdeo_lemoo.methods.protocol.ranking_requests import read_ranking
from desdeo_lemoo.methods.ranking import RankingMethod
from desdeo_lemoo.runs import storage
from desdeo_lemoo.runs.run import Run
from desdeo_lemoo.tables.writing import as_csv
from desdeo_lemoo.ui import plots
from desdeo_lemoo.ui.page import designs, laboratory, schemas, views
from desdeo_lemoo.ui.page.guards import Login, guarded_route, login_dependencies
from desdeo_lemoo.ui.page.snapshot import Snapshot
from desdeo_lemoo.ui.page.workspace import Change, Conflict, Workspace
from desdeo_lemoo.ui.report import report_html
from desdeo_lemoo.ui.sections import figure_data


def create_router(
    method: BaseMethod, *, login: Login = None, title: str | None = None, origins: Sequence[str] = ()
) -> APIRouter:
    """The API of one run, which it takes over from `method`. `origins` are other sites that may call it.

    `login` is the app's FastAPI dependency that raises for those who may not use this run, or "none" to let
    everyone in. Without it, every request is refused.
    """
    router = APIRouter(route_class=guarded_route(origins), dependencies=login_dependencies(login), tags=["LEMOO"])
    workspace = Workspace(method)
    _add_reads(router, workspace, title or method.run.label or "LEMOO")
    _add_previews(router, workspace)
    _add_searches(router, workspace)
    _add_changes(router, workspace)
    _add_downloads(router, workspace)
    return router


def _numbered(run: Run, number: int) -> Answer:
    if (answer := run.numbered(number)) is None:
        raise HTTPException(404, f"There is no answer {number}.")
    return answer


def _add_reads(router: APIRouter, workspace: Workspace, title: str) -> None:
    @router.get("/state")
    def state() -> schemas.State:
        """The run as of its last change, and the progress of the next. Poll this after a change."""
        return views.state(workspace, title)

    @router.get("/answers/{number}")
    def answer(number: int) -> schemas.AnswerDetail:
        """An answer with its region, its text as HTML, its Plotly figures and its trade-off hints."""
        snapshot = workspace.snapshot
        return views.answer_detail(snapshot, _numbered(snapshot.run, number))

    @router.get("/answers/{number}/overview")
    def overview(number: int) -> schemas.Overview:
        """What the page's first screen shows of an answer. It has no figures, and so comes quickly."""
        snapshot = workspace.snapshot
        return views.overview(snapshot, _numbered(snapshot.run, number))

    @router.get("/answers/{number}/designs")
    def good_and_poor(number: int, x: int | None = None, y: int | None = None) -> dict[str, Any]:
        """The Plotly figure of good and poor designs, in the variables with these indices."""
        run = workspace.snapshot.run
        return figure_data(plots.designs(run, _numbered(run, number), x=x, y=y))

    @router.get("/answers/{number}/compare/{other}")
    def comparison(number: int, other: int) -> schemas.Comparison:
        """What changed from the other answer to this one."""
        run = workspace.snapshot.run
        return views.comparison(_numbered(run, other), _numbered(run, number))


def _add_previews(router: APIRouter, workspace: Workspace) -> None:
    @router.get("/front")
    def front(predicted: bool = True) -> list[schemas.Point]:
        """The best trade-offs among the evaluated designs, and those that the models predict beyond them."""
        snapshot = workspace.snapshot
        return snapshot.evaluated_front + (snapshot.predicted_front if predicted else [])

    @router.post("/preview/reference")
    def preview_reference(body: schemas.Aspirations) -> schemas.Point | None:
        """The evaluated or predicted design that comes closest; null while there are too few. It costs nothing."""
        snapshot = workspace.snapshot
        snapshot.preference(body)
        return snapshot.expected(body)

    @router.post("/preview/design")
    def preview_design(body: schemas.DesignQuery) -> schemas.DesignView:
        """A design's results if it has been evaluated, and else their prediction. It costs nothing."""
        snapshot = workspace.snapshot
        beside = None if body.answer is None else _numbered(snapshot.run, body.answer)
        return designs.design_view(snapshot, body.design, beside)


def _add_searches(router: APIRouter, workspace: Workspace) -> None:
    def search(body: schemas.Search, doing: str, kind: Any, response: Any) -> None:
        def work(method: Any) -> None:
            method.reopen()
            if body.budget is not None:
                method.amend(replace(method.settings, budget=body.budget))
            if method.problem.model is None:
                laboratory.ask(method, response, body.budget)
            elif response is None:
                method.start()
            else:
                method.iterate(response)

        doing = "Choosing experiments" if workspace.snapshot.is_laboratory else doing
        workspace.change(body.version, Change(doing, kind, work), body.interrupt)

    @router.post("/reference", status_code=202)
    def reference(body: schemas.Reference) -> None:
        """Start the search for a reference point."""
        search(body, "Searching", LEMOOMethod, workspace.snapshot.preference(body))

    @router.post("/question", status_code=202)
    def question(body: schemas.Search) -> None:
        """Start to find candidates for a ranking."""
        search(body, "Finding designs to rank", RankingMethod, None)

    @router.post("/ranking", status_code=202)
    def ranking(body: schemas.Ranking) -> None:
        """Rank the candidates, and start the search for the favourite."""
        if (asked := workspace.snapshot.run.question) is None:
            raise Conflict("There are no candidates to rank.")
        read_ranking(body.ranking, len(asked.rows), 0)
        search(body, "Searching", RankingMethod, body.ranking)

    @router.post("/certify", status_code=202)
    def certify(body: schemas.Test) -> None:
        """Start a further test of the latest answer's region."""
        if workspace.snapshot.is_laboratory:
            raise InputError("A laboratory's ranges cannot be tested from here.")
        workspace.change(body.version, Change("Testing the ranges", None, lambda m: m.certify(body.evaluations)))

    @router.post("/stop", status_code=202)
    def stop() -> None:
        """End the work in progress with the best design so far."""
        workspace.stop()


def _add_changes(router: APIRouter, workspace: Workspace) -> None:
    @router.post("/what-if", status_code=202)
    def what_if(body: schemas.WhatIf) -> None:
        """Start the evaluation of one design. The state's `what_if` gets the result."""
        run = workspace.snapshot.run
        design, beside = run.archive.space.design(np.array(body.design)), _numbered(run, body.answer)
        if workspace.snapshot.is_laboratory:
            raise InputError("A laboratory's designs are evaluated by you. Send their results instead.")

        def work(method: LEMOOMethod) -> None:
            result = method.evaluate(design, beside)
            workspace.what_if = schemas.WhatIfResult(
                answer=body.answer,
                design=design.tolist(),
                objectives=None if result.design.failure else result.objectives.tolist(),
                feasible=result.feasible,
                in_region=bool(result.in_region),
                html=as_html(result.blocks()),
            )

        workspace.change(body.version, Change("Evaluating your design", None, work))

    @router.post("/choose", status_code=202)
    def choose(body: schemas.Choice) -> None:
        """Take an answer's design as the final one, or another evaluated design beside it. The run can still go on."""
        run = workspace.snapshot.run
        answer = _numbered(run, body.answer)
        row = answer.design.row if body.number is None else run.log.rows.get(body.number)
        if row is None or not run.archive.succeeded(row):
            raise InputError(f"Design {body.number} has no results in a finished step, so it cannot be chosen.")
        is_other = answer.design.row not in run.archive.replicates(row)
        offering = replace(answer, alternatives=(Design.at(run.archive, row),))
        workspace.change(body.version, Change("Saving", None, lambda method: method.choose(offering, int(is_other))))

    @router.post("/results", status_code=202)
    def results(body: schemas.Results) -> None:
        """Give a laboratory's results, as rows or as a file. The batch's last ones bring an answer."""
        if not workspace.snapshot.is_laboratory:
            raise InputError("This problem evaluates its own designs, so it takes no results.")
        workspace.change(body.version, Change("Reading the results", None, lambda m: laboratory.tell(m, body)))


def _add_downloads(router: APIRouter, workspace: Workspace) -> None:
    def add(name: str, media_type: str, summary: str, content: Callable[[Snapshot], str | bytes]) -> None:
        headers = {"Content-Disposition": f'attachment; filename="{name}"'}

        @router.get(f"/{name}", summary=summary, response_class=Response)
        def download() -> Response:
            return Response(content(workspace.snapshot), media_type=media_type, headers=headers)

    add("report.html", "text/html", "The report", lambda now: report_html(now.run))
    add("answers.csv", "text/csv", "The answers", lambda now: as_csv(answers_table(now.run)))
    add("archive.csv", "text/csv", "Every evaluated design", lambda now: as_csv(now.run.evaluations()))
    add(
        "batch.csv", "text/csv", "The experiments that wait", lambda now: as_csv(laboratory.sheet(now.run, now.problem))
    )
    add("run.lemoo", "application/jsonl", "The saved run", lambda now: b"".join(storage.lines(now.run)))
