"""Evaluations that are made outside Python, or were made earlier."""

import copy
from functools import wraps
from typing import Any

import numpy as np
import pandas as pd

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.core.errors import InputError
from desdeo_lemoo.evaluation.result import Evaluation
from desdeo_lemoo.methods import exchange
from desdeo_lemoo.methods.base import BaseMethod, PathLike
from desdeo_lemoo.methods.requests import Satisfied
from desdeo_lemoo.methods.telling import credited, merge
from desdeo_lemoo.runs.journal import Journal
from desdeo_lemoo.runs.step import check_results
from desdeo_lemoo.tables.problem import LookUp

MOST_ASKED = 10_000


class AskTellMethod(BaseMethod):
    @wraps(BaseMethod.__init__)
    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        if isinstance(self.problem.model, LookUp):  # a table's results are there already
            merge(self.run, list(self.problem.model.evaluations), corrects=False)
            self._store()

    def ask(self, request: Any = None, *, count: int | None = None) -> Floats:
        """The designs that wait for results, one per row. With a request or a preference, a new step begins.

        `count` asks for that many, as far as the budget goes. When there are no rows, the step is done and `start()`
        gives its answer. `method.problem.space.to_dataframe(designs)` has the rows by name, with the choices' labels.
        """
        if count is not None and (not isinstance(count, int | np.integer) or not 1 <= count <= MOST_ASKED):
            raise InputError(f"`count` must be a whole number from 1 to {MOST_ASKED:,}, not {count!r}.")
        run = self.run
        if request is not None:
            plan = self._plan(self._response_to(request))
            if isinstance(plan, Satisfied):
                raise InputError("To finish, pass the response to iterate().")
            run.waiting = run.waiting if plan[0] == run.task else None
            self._step = self._begin(*plan)
        waiting = self._waiting()
        self._check_writable()
        if len(waiting) < (count or 1):
            wanted = Journal(map(Evaluation, waiting)).missing(self._wanted())
            waiting = np.vstack([waiting, wanted])[:count]
            if count is not None and self._step is not None:
                left = (self._step.budget or np.inf) - run.spent_in_step - len(waiting)
                waiting = np.vstack([waiting, self._more(waiting, int(min(count - len(waiting), left)))])
            if len(waiting):
                run.waiting = waiting
                if self._checkpoint is not None:
                    self._checkpoint.add_waiting(run)
        return waiting[:count].copy()

    def tell(self, designs: Any, objectives: Any = None, constraints: Any = None, *, replace: bool = False) -> None:
        """Give results, for the designs as they were really made. NaN marks a failed one.

        For a `Simulation`, `objectives` are the outputs by name. One table may also hold both designs and results.
        Another result for a design is a replicate; with `replace=True`, it corrects the last one.
        """
        self._take(exchange.given(self.run, self.problem, designs, objectives, constraints), replace)

    def add_evaluations(
        self,
        designs: Floats | pd.DataFrame | PathLike | Any,
        objectives: Any = None,
        constraints: Any = None,
        *,
        decimal: str | None = None,
        replace: bool = False,
    ) -> None:
        """Give earlier evaluations, which cost no budget: arrays, or one DataFrame or file with named columns."""
        evaluations = exchange.given(self.run, self.problem, designs, objectives, constraints, decimal)
        self._take(exchange.for_free(evaluations), replace, go_on=False)

    def _more(self, pending: Floats, count: int) -> Floats:
        """Designs beyond those that the step has asked for."""
        space = self.problem.space
        return space.designs_near(
            space.sample(max(count, 0), np.random.default_rng([self.seed, self.run.spent, len(pending)]))
        )

    def _waiting(self) -> Floats:
        return np.empty((0, len(self.problem.space.names))) if self.run.waiting is None else self.run.waiting

    def _wanted(self) -> Floats:
        """The designs that the step needs results for. It goes on as far as it can without them."""
        if self._step is None and (pending := self._unfinished_plan() or self._preparation()) is not None:
            self._step = self._begin(*pending)
        step, self._step = self._step, None  # a step that raises cannot go on
        if step is None or (batch := step.waiting()) is None:
            return self._waiting()[:0]
        self._step = step
        return batch.designs

    def _take(self, evaluations: list[Evaluation], replace: bool, go_on: bool = True) -> None:
        """The run changes only when every result is right, and has been stored."""
        self._check_writable()
        run = self.run
        evaluations, waiting = credited(evaluations, self._waiting(), run, replace)
        check_results(run.archive, run.journal, evaluations)
        if run.task is not None and len(self._waiting()) - len(waiting) == len(evaluations):
            before = run.journal, run.waiting
            run.journal, run.waiting = Journal([*run.journal, *evaluations]), waiting
            try:
                if self._checkpoint is not None:
                    self._checkpoint.add_results(run, evaluations)
            except BaseException:
                run.journal, run.waiting = before
                raise
        elif evaluations:  # the step has not asked for all of these, so it starts again with them
            trial = copy.deepcopy(run)
            trial.waiting = waiting
            merge(trial, evaluations, replace)
            if self._checkpoint is not None:
                self._checkpoint.commit(trial)
            self.run, self._step = trial, None
        if go_on and len(waiting) == 0 and self.run.task is not None:
            self._wanted()
