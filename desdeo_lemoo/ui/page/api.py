"""The JSON API, as a router that any FastAPI app can mount."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from fastapi import APIRouter, Depends, HTTPException, Response

from desdeo_lemoo.core.errors import InputError
from desdeo_lemoo.core.settings import AUTO_BUDGET
from desdeo_lemoo.explain.answer import Answer
from desdeo_lemoo.explain.design import Design
from desdeo_lemoo.explain.wording.document import as_html, joined
from desdeo_lemoo.methods.advice import untested
from desdeo_lemoo.methods.base import BaseMethod
from desdeo_lemoo.methods.exports import answers_table, designs_table, with_units
from desdeo_lemoo.methods.lemoo import LEMOOMethod
from desdeo_lemoo.methods.protocol.requests import read_ranking
from desdeo_lemoo.methods.ranking import RankingMethod
from desdeo_lemoo.runs import storage
from desdeo_lemoo.runs.run import Run
from desdeo_lemoo.tables.writing import as_csv
from desdeo_lemoo.ui import plots
from desdeo_lemoo.ui.overview import figure_data
from desdeo_lemoo.ui.page import designs, laboratory, schemas, views
from desdeo_lemoo.ui.page.guards import Login, guarded_route, login_dependencies
from desdeo_lemoo.ui.page.snapshot import Snapshot
from desdeo_lemoo.ui.page.workspace import Change, Conflict, Workspace
from desdeo_lemoo.ui.report import report_html


def create_router(
    method: BaseMethod, *, login: Login = None, title: str | None = None, origins: Sequence[str] = ()
) -> APIRouter:
    """The API of one run, which it takes over from `method`. `origins` are other sites that may call it.

    `login` is the app's FastAPI dependency that raises for those who may not use this run, or "none" to let
    everyone in. Without it, every request is refused.
    """
    router = APIRouter(route_class=guarded_route(origins), dependencies=login_dependencies(login), tags=["LEMOO"])
    workspace = Workspace(method, title)
    add_routes(router, lambda: workspace)
    return router


def add_routes(router: APIRouter, find_workspace: Callable[..., Workspace]) -> None:
    """`find_workspace` is a FastAPI dependency."""
    current = Depends(find_workspace)

    def find_snapshot(workspace: Workspace = current) -> Snapshot:
        return workspace.snapshot

    _add_reads(router, current, Depends(find_snapshot))
    _add_searches(router, current)
    _add_changes(router, current)
    _add_downloads(router, current)


def _numbered(run: Run, number: int) -> Answer:
    if (answer := run.numbered(number)) is None:
        raise HTTPException(404, f"There is no answer {number}.")
    return answer.as_of(run.archive)


def _laboratory(workspace: Workspace) -> Snapshot:
    if not (snapshot := workspace.snapshot).is_laboratory:
        raise InputError("This problem evaluates its own designs, so it takes no results.")
    return snapshot


def _check_budget(budget: int | None, workspace: Workspace) -> None:
    if budget is not None and budget > workspace.max_budget:
        raise InputError(f"This server allows a step at most {workspace.max_budget:,} evaluations, not {budget:,}.")


def _add_reads(router: APIRouter, current: Any, latest: Any) -> None:
    @router.get("/state")
    def state(workspace: Workspace = current) -> schemas.State:
        """The run as of its last change, and the progress of the next. Poll this after a change."""
        return views.state(workspace)

    @router.get("/choice")
    def choice(snapshot: Snapshot = latest) -> schemas.DesignView | None:
        """The chosen design, with the constraints and hard limits that it breaks; null if there is none."""
        return designs.choice_view(snapshot)

    @router.get("/experiments")
    def experiments(workspace: Workspace = current) -> list[schemas.Experiment]:
        """All of a laboratory's experiments, by their lasting numbers."""
        snapshot = _laboratory(workspace)
        return laboratory.experiments(snapshot.run, snapshot.problem)

    @router.get("/answers/{number}")
    def answer(number: int, snapshot: Snapshot = latest) -> schemas.AnswerDetail:
        """An answer with its region, its text as HTML, its Plotly figures and its trade-off hints."""
        return views.answer_detail(snapshot, _numbered(snapshot.run, number))

    @router.get("/answers/{number}/overview")
    def overview(number: int, snapshot: Snapshot = latest) -> schemas.Overview:
        """What the page's first screen shows of an answer. It has no figures, and so comes quickly."""
        return views.overview(snapshot, _numbered(snapshot.run, number))

    @router.get("/answers/{number}/designs")
    def good_and_poor(
        number: int, x: int | None = None, y: int | None = None, snapshot: Snapshot = latest
    ) -> dict[str, Any]:
        """The Plotly figure of good and poor designs, in the variables with these indices."""
        return figure_data(plots.designs(snapshot.run, _numbered(snapshot.run, number), x=x, y=y))

    @router.get("/answers/{number}/compare/{other}")
    def comparison(number: int, other: int, snapshot: Snapshot = latest) -> schemas.Comparison:
        """What changed from the other answer to this one."""
        return views.comparison(_numbered(snapshot.run, other), _numbered(snapshot.run, number))

    @router.get("/front")
    def front(predicted: bool = True, snapshot: Snapshot = latest) -> list[schemas.Point]:
        """The best trade-offs among the evaluated designs, and those that the models predict beyond them."""
        return snapshot.evaluated_front + (snapshot.predicted_front if predicted else [])

    @router.post("/preview/reference")
    def preview_reference(body: schemas.Aspirations, snapshot: Snapshot = latest) -> schemas.Point | None:
        """The evaluated or predicted design that comes closest; null while there are too few. It costs nothing."""
        snapshot.preference(body)
        return snapshot.expected(body)

    @router.post("/preview/design")
    def preview_design(body: schemas.DesignQuery, snapshot: Snapshot = latest) -> schemas.DesignView:
        """A design's results if it has been evaluated, and else their prediction. It costs nothing."""
        beside = None if body.answer is None else _numbered(snapshot.run, body.answer)
        return designs.design_view(snapshot, body.design, beside)


def _add_searches(router: APIRouter, current: Any) -> None:
    def search(workspace: Workspace, body: schemas.Search, doing: str, kind: Any, response: Any) -> None:
        def work(method: Any) -> None:
            method.reopen()
            if body.budget is not None:
                method.amend(replace(method.settings, budget=body.budget))
            if method.problem.model is None:
                laboratory.ask(method, response, None if body.budget == "auto" else body.budget)
            elif response is None:
                method.start()
            else:
                method.iterate(response)

        _check_budget(AUTO_BUDGET if body.budget == "auto" else body.budget, workspace)
        doing = "Choosing experiments" if workspace.snapshot.is_laboratory else doing
        workspace.change(body.version, Change(doing, kind, work), body.interrupt)

    @router.post("/reference", status_code=202)
    def reference(body: schemas.Reference, workspace: Workspace = current) -> None:
        """Start the search for a reference point."""
        preference = workspace.snapshot.preference(body)

        def answer_now(method: LEMOOMethod) -> None:
            method.reopen()
            method.finish(preference)

        if not body.finish:
            search(workspace, body, "Searching", LEMOOMethod, preference)
        elif _laboratory(workspace):
            workspace.change(body.version, Change("Answering from the results", LEMOOMethod, answer_now))

    @router.post("/question", status_code=202)
    def question(body: schemas.Search, workspace: Workspace = current) -> None:
        """Start to find candidates for a ranking."""
        search(workspace, body, "Finding designs to rank", RankingMethod, None)

    @router.post("/ranking", status_code=202)
    def ranking(body: schemas.Ranking, workspace: Workspace = current) -> None:
        """Rank the candidates, and start the search for the favourite."""
        if (asked := workspace.snapshot.run.question) is None:
            raise Conflict("There are no candidates to rank.")
        read_ranking(body.ranking, len(asked.rows), 0)
        search(workspace, body, "Searching", RankingMethod, body.ranking)

    @router.post("/certify", status_code=202)
    def certify(body: schemas.Test, workspace: Workspace = current) -> None:
        """Start a further test of the latest answer's ranges, and first of its built units if they have had none."""
        if workspace.snapshot.is_laboratory:
            raise InputError("A laboratory's ranges cannot be tested from here.")
        _check_budget(body.evaluations, workspace)
        what = joined(untested(workspace.snapshot.run)) or "ranges"
        workspace.change(body.version, Change(f"Testing the {what}", None, lambda m: m.certify(body.evaluations)))

    @router.post("/resume", status_code=202)
    def resume(body: schemas.Change, workspace: Workspace = current) -> None:
        """Go on with the step that an error has interrupted."""
        workspace.resume(body.version)

    @router.post("/stop", status_code=202)
    def stop(workspace: Workspace = current) -> None:
        """End the work in progress with the best design so far."""
        workspace.stop()


def _add_changes(router: APIRouter, current: Any) -> None:
    @router.post("/what-if", status_code=202)
    def what_if(body: schemas.WhatIf, workspace: Workspace = current) -> None:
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

    @router.post("/assess", status_code=202)
    def assess(body: schemas.Assess, workspace: Workspace = current) -> None:
        """Start a test of a design's built units, perhaps with other tolerances. The state's `assessment` gets it."""
        run = workspace.snapshot.run
        design = run.archive.space.design(np.array(body.design))
        if not run.archive.space.scatters_with(body.scatter):
            raise InputError("Nothing scatters. Give at least one variable a tolerance, such as +-1%.")
        if run.task is not None and run.task.kind != "assess":  # a new step would give it up
            raise InputError("Finish the step or the batch that is under way first.")
        _check_budget(body.evaluations, workspace)

        def work(method: LEMOOMethod) -> None:
            found = method.assess(body.scatter, design, body.evaluations)
            workspace.assessment = schemas.Assessment(design=design.tolist(), html=as_html(found.blocks()))

        workspace.change(body.version, Change("Assessing the built units", None, work))

    @router.post("/choose", status_code=202)
    def choose(body: schemas.Choice, workspace: Workspace = current) -> None:
        """Take an answer's design as the final one, or another evaluated design beside it. The run can still go on."""
        run = workspace.snapshot.run
        if body.answer is None:
            workspace.change(body.version, _choice_of_candidate(run, body.number))
            return
        answer = _numbered(run, body.answer)
        row = answer.design.row if body.number is None else run.log.design_row(body.number)
        if row is None or not run.archive.succeeded(row):
            raise InputError(f"Design {body.number or answer.design.number} has no results, so it cannot be chosen.")
        is_other = answer.design.row not in run.archive.replicates(row)
        offering = replace(answer, alternatives=(Design.at(run.archive, row),))

        def work(method: BaseMethod) -> None:
            method.run.log.next_turn()  # the design may be one of an unfinished step
            method.choose(offering, int(is_other))

        workspace.change(body.version, Change("Saving", None, work))

    @router.post("/results", status_code=202)
    def take_results(body: schemas.Results, workspace: Workspace = current) -> None:
        """Give, correct or withdraw a laboratory's results. The batch's last ones bring an answer."""
        snapshot = _laboratory(workspace)
        reading = laboratory.read_results(snapshot.run, snapshot.problem, body)
        change = Change("Taking in the results", None, lambda method: laboratory.tell(method, reading, body.finish))
        workspace.change(body.version, change)


def _choice_of_candidate(run: Run, number: int | None) -> Change:
    numbers = [run.archive.numbers[row] for row in run.question.rows] if run.question else []
    if run.answers or number not in numbers:
        raise InputError("Name the answer beside which you choose. Before the first one, name a candidate's number.")

    def work(method: RankingMethod) -> None:
        method.reopen()
        method.iterate({"satisfied": True, "solution_index": numbers.index(number)})

    return Change("Saving", RankingMethod, work)


def _add_downloads(router: APIRouter, current: Any) -> None:
    def add(name: str, media_type: str, summary: str, content: Callable[[Snapshot, str], str | bytes]) -> None:
        headers = {"Content-Disposition": f'attachment; filename="{name}"'}

        @router.get(f"/{name}", summary=summary, response_class=Response)
        def download(workspace: Workspace = current) -> Response:
            return Response(content(workspace.snapshot, workspace.title), media_type=media_type, headers=headers)

    def add_table(name: str, summary: str, table: Callable[[Snapshot], Any]) -> None:
        add(name, "text/csv", summary, lambda now, _: as_csv(with_units(table(now), now.run)))

    add("report.html", "text/html", "The report", lambda now, title: report_html(now.run, title))
    add_table("answers.csv", "The answers", lambda now: answers_table(now.run))
    add_table("archive.csv", "Every evaluated design", lambda now: designs_table(now.run))
    add_table("batch.csv", "The experiments that wait", lambda now: laboratory.sheet(now.run, now.problem))
    add("run.lemoo", "application/jsonl", "The saved run", lambda now, _: b"".join(storage.lines(now.run)))
