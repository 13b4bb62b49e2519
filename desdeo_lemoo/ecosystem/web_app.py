"""DESDEO 2's web app: its logins and its tree of states. Importing this needs the app's packages."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import takewhile
from types import SimpleNamespace
from typing import Annotated, Any

from desdeo.api.config import AuthConfig
from desdeo.api.db import get_session
from desdeo.api.models import (
    IntermediateSolutionState,
    NIMBUSInitializationState,
    PreferenceDB,
    ReferencePoint,
    RPMSolveRequest,
    StateDB,
)
from desdeo.api.models import User as UserRow
from desdeo.api.routers.user_authentication import get_current_user
from desdeo.api.routers.utils import ContextField, SessionContext, SessionContextGuard, fetch_parent_state
from desdeo.problem import Problem
from desdeo.tools import SolverResults
from fastapi import Depends, HTTPException
from sqlalchemy import Column, ForeignKey, Integer, LargeBinary, String, Table, delete, insert, select
from sqlmodel import Session, SQLModel

from desdeo_lemoo.ecosystem.desdeo2 import has_scenarios

__all__ = ["Context", "Database", "RPMSolveRequest", "ReferencePoint", "SolverResults", "States", "User"]

METHOD = "lemoo"
ORIGINS = AuthConfig.cors_origins
FIRST = object()
"""Stands for a problem's first scenario model, if it has one, which is the one that CUMULUS offers."""

Context = Annotated[SessionContext, Depends(SessionContextGuard(require=[ContextField.PROBLEM]).post)]
PageContext = Annotated[SessionContext, Depends(SessionContextGuard(require=[ContextField.PROBLEM]).get)]
User = Annotated[Any, Depends(get_current_user)]
Database = Annotated[Any, Depends(get_session)]

_RUNS = Table(
    "lemoo_run",
    SQLModel.metadata,
    Column("state_id", Integer, ForeignKey("statedb.id", ondelete="CASCADE"), primary_key=True),
    Column("problem_digest", String, nullable=False),
    Column("run", LargeBinary, nullable=False),
)
_PAGES = Table(
    "lemoo_page",
    SQLModel.metadata,
    Column("user_id", Integer, ForeignKey("user.id", ondelete="CASCADE"), primary_key=True),
    Column("problem_id", Integer, ForeignKey("problemdb.id", ondelete="CASCADE"), primary_key=True),
    Column("problem_digest", String, nullable=False),
    Column("run", LargeBinary, nullable=False),
)
_creating = threading.Lock()


@dataclass(frozen=True)
class States:
    """The states that one user may see. Each of ours holds the whole run as it was then, and never changes.

    They are of DESDEO's generic kind, from which no method resumes. A reference point method's state would make NIMBUS
    fail in the same session, and its solutions could not be saved.
    """

    user: Any
    database: Any

    def __post_init__(self) -> None:
        with _creating:  # the host's database is older than our table
            for table in (_RUNS, _PAGES):
                table.create(self.database.get_bind(), checkfirst=True)

    def page_run(self, problem_id: int, digest: str) -> bytes | None:
        row = self.database.execute(select(_PAGES).where(*self._page(problem_id))).first()
        return row.run if row is not None and row.problem_digest == digest else None

    def keep_page_run(self, problem_id: int, digest: str, run: bytes) -> None:
        self.database.execute(delete(_PAGES).where(*self._page(problem_id)))
        values = {"user_id": self.user.id, "problem_id": problem_id, "problem_digest": digest, "run": run}
        self.database.execute(insert(_PAGES).values(values))
        self.database.commit()

    def run_of(self, state_id: int) -> bytes:
        state = self._visible(state_id)
        if state is None or (row := self._row(state)) is None:
            raise HTTPException(404, f"Could not find a LEMOO state with id={state_id}.")
        return row.run

    def origin(
        self, context: SessionContext, request: RPMSolveRequest, problem_digest: str
    ) -> tuple[int | None, bytes | None]:
        """The id of a new state's parent, and the run that it builds on. Both belong to the request's problem."""
        problem_id, session = context.problem_db.id, context.interactive_session
        earlier = list(takewhile(lambda state: self._visible(state.id), _ancestry(context.parent_state)))
        if request.parent_state_id is None and session is not None:
            earlier += sorted(session.states, key=lambda state: -state.id)
        earlier = [state for state in earlier if state.problem_id == problem_id]
        # A state is deleted with any of its ancestors, and those with their problems.
        parents = (state.id for state in earlier if {s.problem_id for s in _ancestry(state)} == {problem_id})
        runs = (row.run for row in map(self._row, earlier) if row is not None and row.problem_digest == problem_digest)
        return next(parents, None), next(runs, None)

    def add(
        self,
        context: SessionContext,
        request: RPMSolveRequest,
        parent_id: int | None,
        results: list[Any],
        digest: str,
        run: bytes,
    ) -> int:
        """Store a state and its run in one transaction."""
        database, problem_id = self.database, context.problem_db.id
        if has_scenarios(
            results[0].problem
        ):  # NIMBUS would take them for the base problem's, and fail on their symbols
            results = []
        database.add(PreferenceDB(user_id=self.user.id, problem_id=problem_id, preference=request.preference))
        state = StateDB.create(
            database_session=database,
            problem_id=problem_id,
            session_id=context.interactive_session and context.interactive_session.id,
            parent_id=parent_id,
            state=IntermediateSolutionState(
                context=METHOD,
                solver=METHOD,
                solver_options=request.solver_options,
                num_desired=len(results),
                reference_solution_1=request.preference.aspiration_levels,
                solver_results=results,
            ),
        )
        database.flush()
        # SQLite gives a deleted state's id out again, and cascades only if it is told to.
        database.execute(delete(_RUNS).where(_RUNS.c.state_id == state.id))
        database.execute(insert(_RUNS).values(state_id=state.id, problem_digest=digest, run=run))
        database.commit()
        return state.id

    def add_choice(self, context: SessionContext, parent_id: int | None, result: Any) -> None:
        """As NIMBUS's starting point, which is where NIMBUS then goes on from."""
        StateDB.create(
            database_session=self.database,
            problem_id=context.problem_db.id,
            session_id=context.interactive_session and context.interactive_session.id,
            parent_id=parent_id,
            state=NIMBUSInitializationState(reference_point=result.optimal_objectives, solver_results=result),
        )
        self.database.commit()

    def _page(self, problem_id: int) -> tuple[Any, Any]:
        return _PAGES.c.user_id == self.user.id, _PAGES.c.problem_id == problem_id

    def _visible(self, state_id: int) -> Any:
        try:
            return fetch_parent_state(self.user, SimpleNamespace(parent_state_id=state_id), self.database)
        except HTTPException:
            return None

    def _row(self, state: Any) -> Any:
        if getattr(state.state, "context", None) != METHOD:
            return None
        return self.database.execute(select(_RUNS).where(_RUNS.c.state_id == state.id)).first()


def _ancestry(state: Any) -> Iterator[Any]:
    while state is not None:
        yield state
        state = state.parent


@contextmanager
def context_for(engine: Any, user_id: int, request: RPMSolveRequest) -> Iterator[SessionContext]:
    """For work that outlasts its request. The user's right to the problem is checked anew."""
    with Session(engine) as database:
        yield SessionContextGuard(require=[ContextField.PROBLEM]).post(
            database.get(UserRow, user_id), database, request
        )


def problem_of(context: SessionContext, scenario_model_id: Any = FIRST) -> Any:
    """With one of its own scenario models, so that the right to the problem covers that too; None is without any."""
    problem = Problem.from_problemdb(context.problem_db)
    models = sorted(context.problem_db.scenario_models, key=lambda model: model.id)
    if found := [model for model in models if scenario_model_id is FIRST or scenario_model_id == model.id]:
        return found[0].to_scenario_model(base_problem=problem)
    if scenario_model_id in (FIRST, None):
        return problem
    raise HTTPException(404, f"The problem has no scenario model with id={scenario_model_id}.")
