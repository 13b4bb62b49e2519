"""Evaluations that are made outside Python, or were made earlier."""

import copy
import dataclasses
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.core.errors import InputError
from desdeo_lemoo.core.inputs import Values, listed
from desdeo_lemoo.core.result import Evaluation
from desdeo_lemoo.evaluation.checks import check_results
from desdeo_lemoo.evaluation.means import DesignMeans
from desdeo_lemoo.evaluation.trials import State, Trial
from desdeo_lemoo.explain.answer import Answer
from desdeo_lemoo.methods.answers.choosing import chosen_answer
from desdeo_lemoo.methods.answers.revision import revise
from desdeo_lemoo.methods.base import BaseMethod, Request, Response
from desdeo_lemoo.methods.laboratory import exchange
from desdeo_lemoo.methods.laboratory.telling import Telling, Told
from desdeo_lemoo.methods.persistence import PathLike
from desdeo_lemoo.methods.protocol.requests import Satisfied
from desdeo_lemoo.runs.run import Task
from desdeo_lemoo.runs.step import Step
from desdeo_lemoo.search.front.ranges import estimated_scale, scale_from_archive
from desdeo_lemoo.search.loop import Ending
from desdeo_lemoo.search.sampling import first_sample_size
from desdeo_lemoo.system.isolation import single_threaded_blas

MOST_ASKED = 10_000
PAST_RESULTS, MOST_PAST_RESULTS = 2, 40  # tuned
"""The ranges are estimated without new evaluations from twice a first sample, or from this many results."""


class AskTellMethod(BaseMethod[Request, Response]):
    def ask(self, request: Any = None, *, count: int | None = None) -> Floats:
        """The designs that wait for results, one per row. With a request or a preference, a new step begins.

        `count` asks for that many, as far as the budget goes. When there are no rows, the step is done and `start()`
        gives its answer. `method.problem.space.to_dataframe(designs)` has the rows by name, with the choices' labels.
        """
        if count is not None and (not isinstance(count, int | np.integer) or not 1 <= count <= MOST_ASKED):
            raise InputError(f"`count` must be a whole number from 1 to {MOST_ASKED:,}, not {count!r}.")
        self._check_writable()
        if request is not None:
            self._turn_to(request)
        if (more := (count or 1) - len(self.waiting)) > 0:
            with self._going_on(begins=True) as step:
                if step and step.ask(more, in_rounds=count is None) and count is None:
                    step.ask(len(step.ledger.queue), in_rounds=True)
            self._store_trials()
        designs = [(trial.result or trial).design for trial in self.waiting[:count]]
        return np.reshape(designs, (-1, len(self.problem.space.names)))

    @property
    def waiting(self) -> list[Trial]:
        """The trials that the current step waits for, in the order in which `ask` gives their designs."""
        return self.run.log.under_way

    def tell(self, designs: Any, objectives: Any = None, constraints: Any = None, *, replace: bool = False) -> None:
        """Give results, for the designs as they were really made. NaN marks a failed one.

        For a `Simulation`, `objectives` are the outputs by name. One table may also hold both designs and results.
        A design with only some of its outputs waits for the rest. Another result for a design is a replicate; with
        `replace=True`, it corrects the last one.
        """
        self.take(exchange.told(self.run, self.problem, designs, objectives, constraints), replace)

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
        told = exchange.told(self.run, self.problem, designs, objectives, constraints, decimal)
        self.take([Told(dataclasses.replace(each.result, cost=0)) for each in told], replace)

    def withdraw(self, trials: int | Iterable[int]) -> None:
        """Give up waiting trials by their numbers, as when a job was cancelled. They then cost no budget."""
        numbers, log = [trials] if isinstance(trials, int | np.integer) else list(trials), self.run.log
        if wrong := [str(number) for number in numbers if number not in log.waiting]:
            raise InputError(f"Only a trial that waits can be withdrawn, unlike {listed(wrong)}.")
        with self._all_or_nothing():
            for number in numbers:
                log.withdraw(number)
        self._end_if_complete()

    def finish(self, request: Any = None) -> None:
        """End the current step with the results at hand. Those that come later still count.

        With a request or a preference, the step for that is begun and ended, and so asks for no design.
        """
        if not self.run.log.whole_archive().any_succeeded:
            raise InputError("No experiment has results yet, so there is nothing to answer from.")
        answers = len(self.run.answers)
        if request is not None:
            self._turn_to(request)
        with self._going_on() as step:
            if step is not None:
                step.stop.requested = True
                for trial in self.waiting:
                    self.run.log.withdraw(trial.number)
                step.ask(1, in_rounds=True)
        if len(self.run.answers) > answers and (answer := self.run.answers[-1]).evaluations == 0:
            given = len(DesignMeans.of(self.run.archive).rows)
            self.run.answers[-1] = dataclasses.replace(answer, given=given, found_at=None, ended_by=Ending.BUDGET)
            self._store()

    def answer_so_far(self, reference: Values | None = None) -> Answer:
        """The best design among all results until now, explained. It evaluates nothing, and is not recorded.

        Without a `reference` point, it is for the latest one, or for the design that was last ranked first.
        """
        run = copy.copy(self.run)
        run.log = copy.deepcopy(run.log)
        run.end_step()
        if not run.archive.any_succeeded:
            raise InputError(f"There is no answer yet, as no design has results.{run.archive.when_complete}")
        if reference is None and (reference := self._aim()) is None:
            raise InputError("No preference has been given yet: pass a reference point to answer_so_far().")
        untested = "nothing was evaluated for this answer"
        return chosen_answer(run, self.problem, self._declared_scale(run.archive.objective_count), reference, untested)

    def take(
        self, told: list[Told], corrects: bool = False, edits: Mapping[int, Evaluation | None] | None = None
    ) -> list[Trial]:
        """The log's new entries. The run changes only when every result is right, and has been stored.

        `edits` are whole results by their trials' numbers, where None withdraws a trial.
        """
        run, known, edits = self.run, len(self.run.log.entries), edits or {}
        check_results(run.log, [*(each.result for each in told), *filter(None, edits.values())])
        is_past = not any(each.result.cost for each in told)
        with self._all_or_nothing():
            has_edited_results = self._edit(edits)
            telling = Telling(run.log, self.problem.outputs, told)
            telling.correct() if corrects else telling.add()
            corrects |= has_edited_results
            entries = [e for e in run.log.entries[known:] if e.state is not State.WITHDRAWN or e.number in edits]
            if corrects and run.task is not None and run.task.kind == "certify":
                run.end_step()  # its test was shaped around what has now changed
            if run.task is None:
                run.log.next_step()
                if corrects and self._scale_known and run.archive.any_succeeded:  # a typing error may have set an end
                    scale = scale_from_archive(run.archive, self.scale)
                    run.scale = dataclasses.replace(scale, estimation_cost=self.scale.estimation_cost)
            with single_threaded_blas():
                revise(run, self.problem, entries, corrects, self._answering)
            if is_past and self.problem.model is None:
                self._estimate_from_past_results()
        self._end_if_complete()
        return entries

    def _edit(self, edits: Mapping[int, Evaluation | None]) -> bool:
        """Whether any of them takes the place of a result that counted."""
        run, log = self.run, self.run.log
        ranked = {row for asked in (*run.rankings, run.question) if asked is not None for row in asked.rows.tolist()}
        corrects = any(number in log.rows for number in edits)
        for number, result in edits.items():
            if result is None:
                log.withdraw(number)
                continue
            if log.design_row(number) in ranked and State.after(result) is not State.DONE:
                raise InputError(f"Design {number} was offered for a ranking, which needs its results. Withdraw it.")
            old = log.trials[number].result
            log.record(number, dataclasses.replace(result, cost=1 if old is None else old.cost))
        if run.task is None and run.question is not None and run.archive.withdrawn & {*run.question.rows.tolist()}:
            run.question = None
        return corrects

    def _turn_to(self, request: Any) -> None:
        plan = self._plan(self._response_to(request))
        if isinstance(plan, Satisfied):
            raise InputError("To finish, pass the response to iterate().")
        if plan.task != self.run.task:
            self._estimate_from_past_results()
            self._step = self._begin(plan, is_told=True)

    def _aim(self) -> Floats | None:
        """The objectives that the latest preference points to."""
        run, task = self.run, self.run.task
        if task is not None and task.kind == "reference":
            return np.array(task.values[1:])
        if task is not None and task.kind == "ranking" and task.values and run.question is not None:
            return run.archive.mean_objectives(run.question.rows[np.argmin(task.values)])
        return next((a.objectives if a.reference is None else a.reference for a in run.answers[-1:]), None)

    def _estimate_from_past_results(self) -> None:
        """Enough of them give the ideal and nadir through the models, so that no experiment is spent on those."""
        run, archive = self.run, self.run.log.whole_archive()
        enough = min(PAST_RESULTS * first_sample_size(archive.space), MOST_PAST_RESULTS)
        is_open = not self._scale_known and run.task in (None, Task("estimate"))
        if is_open and archive.succeeded(archive.rows).sum() >= enough:
            with single_threaded_blas():
                run.scale = estimated_scale(archive, self._declared_scale(archive.objective_count), run.generator())
            run.end_step()

    def _end_if_complete(self) -> None:
        """After a step's last result, its answer is there without another call."""
        if not self.waiting:
            with self._going_on() as step:
                if step is not None:
                    step.advance()

    @contextmanager
    def _going_on(self, begins: bool = False) -> Iterator[Step | None]:
        """The unfinished step, replayed if this object has not followed it. With `begins`, else a preparation."""
        step, run = self._step, self.run
        answers, start = len(run.answers), run.log.step_start
        if step is None or step.is_done or step.plan.task != run.task or step.ledger.log is not run.log:
            plan = self._unfinished_plan() or (self._preparation() if begins or run.task else None)
            step = None if plan is None else self._begin(plan, is_told=True)
        self._step = None  # a step that raises cannot go on
        yield step
        self._step = step
        if len(run.answers) > answers:
            self._heed_corrections(start)

    def _heed_corrections(self, step_start: int) -> None:
        """A step takes its tolerances from ranges that an earlier result may have set, and that was then corrected."""
        run, first = self.run, self.run.answers[-1]
        earlier = {entry.number for entry in run.log.entries[:step_start] if entry.state is State.DONE}
        corrections = [entry for entry in run.log.entries[step_start:] if entry.number in earlier]
        if corrections and first.scale.estimated and first.explanation.region.lower_bound is None:
            with single_threaded_blas():
                revise(run, self.problem, corrections, False, self._answering, anew=True)
            same = {name: getattr(first, name) for name in ("number", "evaluations", "failed", "given", "history")}
            run.answers[run.answers.index(first) :] = [dataclasses.replace(run.answers[-1], **same)]
            self._store()

    @contextmanager
    def _all_or_nothing(self) -> Iterator[None]:
        self._check_writable()
        run, log, known = self.run, copy.copy(self.run.log), len(self.run.log.entries)
        before = vars(run) | {"answers": list(run.answers)}
        try:
            yield
            if run.task is None or any(before[name] != getattr(run, name) for name in ("answers", "decision")):
                self._store()
            else:
                self._store_trials()
        except BaseException:
            vars(run).update(before, log=log.until(known))
            raise

    def _store_trials(self) -> None:
        if self._checkpoint is not None:
            self._checkpoint.add_trials(self.run)
