"""Evaluations that are made outside Python, or were made earlier."""

import copy
import dataclasses
from typing import Any

import numpy as np
import pandas as pd

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.core.errors import InputError
from desdeo_lemoo.core.inputs import Values
from desdeo_lemoo.core.scale import Scale
from desdeo_lemoo.evaluation.archive import Archive
from desdeo_lemoo.evaluation.result import Evaluation
from desdeo_lemoo.explain.answer import Answer
from desdeo_lemoo.explain.design import Design
from desdeo_lemoo.methods.answers.choosing import chosen_answer, fitness_for
from desdeo_lemoo.methods.base import BaseMethod
from desdeo_lemoo.methods.keeper import PathLike
from desdeo_lemoo.methods.laboratory import exchange
from desdeo_lemoo.methods.laboratory.proposing import next_designs, working_scale
from desdeo_lemoo.methods.laboratory.telling import credited, merge
from desdeo_lemoo.methods.protocol.requests import Satisfied
from desdeo_lemoo.preferences.goal import Goal
from desdeo_lemoo.runs.journal import Journal
from desdeo_lemoo.runs.run import Run, Task
from desdeo_lemoo.runs.step import check_results
from desdeo_lemoo.search.front.ranges import estimated_scale
from desdeo_lemoo.search.sampling import first_sample_size
from desdeo_lemoo.system.isolation import single_threaded_blas

MOST_ASKED = 10_000
PAST_RESULTS, MOST_PAST_RESULTS = 2, 40  # tuned
"""The ranges are estimated without new evaluations from twice a first sample, or from this many results."""


class AskTellMethod(BaseMethod):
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
            if plan[0] != run.task:
                run.waiting = None
                self._estimate_from_past_results(run)
            self._step = self._begin(*plan)
        waiting = self._waiting()
        self._check_writable()
        if len(waiting) < (count or 1):
            wanted = Journal(map(Evaluation, waiting)).missing(self._wanted())
            waiting = np.vstack([waiting, wanted])[:count]
            if count is not None and self._step is not None:
                left = (np.inf if self._step.budget is None else self._step.budget) - run.spent_in_step - len(waiting)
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

    def answer_so_far(self, reference: Values | None = None) -> Answer:
        """The best design among all results until now, explained. It evaluates nothing, and is not recorded.

        Without a `reference` point, it is for the latest one, or for the design that was last ranked first.
        """
        run = copy.copy(self.run)
        run.archive = self.run.whole_archive()
        if not run.archive.any_succeeded:
            raise InputError("There is no answer yet, as no design has results.")
        if reference is None and (reference := self._aim()) is None:
            raise InputError("No preference has been given yet: pass a reference point to answer_so_far().")
        untested = "nothing was evaluated for this answer"
        return chosen_answer(run, self.problem, self._scale_for(run.archive), reference, untested)

    def _more(self, pending: Floats, count: int) -> Floats:
        """Designs beyond those that the step has asked for."""
        archive, rng = self.run.whole_archive(), np.random.default_rng([self.seed, self.run.spent, len(pending)])
        if count <= 0:
            return pending[:0]
        with single_threaded_blas():
            scale, aim = self._scale_for(archive), self._aim()
            scale = scale if scale.complete else working_scale(archive, scale, rng)
            # Until there is a preference, each call aims at another part of the front.
            point = scale.restore(rng.dirichlet(np.ones(len(scale.names)))) if aim is None else scale.point(aim)
            goal = Goal(archive, scale, fitness_for(point, scale, self.settings))
            return next_designs(goal, count, pending, rng)

    def _aim(self) -> Floats | None:
        """The objectives that the latest preference points to."""
        run, task = self.run, self.run.task
        if task is not None and task.kind == "reference":
            return np.array(task.values[1:])
        if task is not None and task.kind == "ranking" and task.values and run.question is not None:
            return run.archive.mean_objectives(run.question.rows[np.argmin(task.values)])
        return next((a.objectives if a.reference is None else a.reference for a in run.answers[-1:]), None)

    def _scale_for(self, archive: Archive) -> Scale:
        aim = self._aim()
        count = archive.objective_count or (1 if aim is None else len(aim))
        scale = self.run.scale or Scale.declared(self.problem, count=count)
        assert scale is not None
        return scale

    def _estimate_from_past_results(self, run: Run) -> None:
        """Enough of them give the ideal and nadir through the models, so that no experiment is spent on those."""
        archive = run.whole_archive()
        enough = min(PAST_RESULTS * first_sample_size(archive.space), MOST_PAST_RESULTS)
        if self._scale_known or archive.succeeded(archive.rows).sum() < enough:
            return
        with single_threaded_blas():
            run.scale = estimated_scale(archive, self._scale_for(archive), run.generator())
        if run.task == Task("estimate"):
            run.end_step()

    def _revise_answers(self, run: Run) -> None:
        """After a correction, no answer or choice may go on showing the old result as if it held."""
        stale = [a for a in run.answers if not np.array_equal(a.objectives, run.archive.mean_objectives(a.design.row))]
        for old in stale:
            notes = (*old.notes, "THIS ANSWER IS OUT OF DATE: its design's result has been corrected since.")
            run.answers[old.number - 1] = dataclasses.replace(
                old, design=Design.at(run.archive, old.design.row), notes=notes
            )
        if run.decision is not None:
            run.decision = dataclasses.replace(run.decision, design=Design.at(run.archive, run.decision.design.row))
        if stale and stale[-1].number == len(run.answers) and stale[-1].reference is not None:
            untested = "nothing was evaluated since a result was corrected"
            revised = chosen_answer(run, self.problem, self._scale_for(run.archive), stale[-1].reference, untested)
            run.answers.append(dataclasses.replace(revised, number=len(run.answers) + 1))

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
            if replace:
                self._revise_answers(trial)
            if not go_on and self.problem.model is None:
                self._estimate_from_past_results(trial)
            if self._checkpoint is not None:
                self._checkpoint.commit(trial)
            self.run, self._step = trial, None
        if go_on and len(waiting) == 0 and self.run.task is not None:
            self._wanted()
