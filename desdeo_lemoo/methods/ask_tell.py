"""Evaluations that are made outside Python, or were made earlier."""

import copy
from typing import Any

import numpy as np

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.core.errors import InputError
from desdeo_lemoo.methods import exchange
from desdeo_lemoo.methods.base import BaseMethod
from desdeo_lemoo.methods.requests import Satisfied
from desdeo_lemoo.runs.step import Step


class AskTellMethod(BaseMethod):
    def ask(self, request: Any = None) -> Floats:
        """The designs that wait for results, one per row. With a request or a preference, a new step begins.

        When there are no rows, the step is done and `start()` gives its answer.
        """
        if request is not None:
            plan = self._plan(self._response_to(request))
            if isinstance(plan, Satisfied):
                raise InputError("To finish, pass the response to iterate().")
            self._step = Step(self.run, *plan, self.checkpoint)
        elif self._step is None and (pending := self._unfinished_plan() or self._preparation()) is not None:
            self._step = Step(self.run, *pending, self.checkpoint)
        step, self._step = self._step, None  # a step that raises cannot go on
        batch = None if step is None else step.waiting()
        if batch is None:
            return np.empty((0, len(self.problem.space.names)))
        self._step = step
        return batch.designs

    def tell(self, designs: Any, objectives: Any, constraints: Any = None) -> None:
        """Give the results of any of the designs asked for. NaN marks a failed one."""
        waiting = self.ask()
        evaluations = exchange.told(self.run, waiting, designs, objectives, constraints)
        if self._step is not None:
            self._step.deliver(evaluations)
            self.ask()

    def add_evaluations(
        self, designs: Any, objectives: Any = None, constraints: Any = None, *, decimal: str | None = None
    ) -> None:
        """Seed the run with earlier evaluations: arrays, or one DataFrame or CSV file with named columns."""
        if self.run.task is not None and self.problem.model is None:
            raise InputError("Designs still wait for their results. Add other evaluations when the step is done.")
        evaluations = exchange.earlier(self.run, designs, objectives, constraints, decimal)
        trial = copy.deepcopy(self.run)  # a bad row must leave the run as it was
        trial.restart()
        trial.archive.add(evaluations)
        trial.settled = len(trial.archive)
        self.run, self._step = trial, None
        self._store()
