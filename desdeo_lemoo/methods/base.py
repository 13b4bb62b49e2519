"""What the interactive methods share: the protocol, its steps, and the run's files."""

import copy
import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pandas as pd

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.core.errors import InputError, RunFileError
from desdeo_lemoo.core.limits import MAX_BUDGET
from desdeo_lemoo.core.problem import Problem
from desdeo_lemoo.core.scale import Scale
from desdeo_lemoo.core.settings import Settings
from desdeo_lemoo.ecosystem.convert import as_problem
from desdeo_lemoo.evaluation.evaluator import Evaluating
from desdeo_lemoo.evaluation.workers import run_batch
from desdeo_lemoo.explain.answer import Answer
from desdeo_lemoo.explain.design import Design
from desdeo_lemoo.methods import exchange
from desdeo_lemoo.methods.answering import Answering
from desdeo_lemoo.methods.parts import Parts
from desdeo_lemoo.methods.requests import FinalSolution, Satisfied, Unpacking, read_satisfied, unpacked
from desdeo_lemoo.runs import storage
from desdeo_lemoo.runs.run import Run, Task, empty_archive
from desdeo_lemoo.runs.step import Progress, Step, Stop, Work
from desdeo_lemoo.search.payoff import estimate_scale
from desdeo_lemoo.tables.writing import as_csv

Method = TypeVar("Method", bound="BaseMethod")
PathLike = str | os.PathLike[str]
PAYOFF_BUDGET = 2000
"""For the payoff table, unless the settings' budget is smaller."""


class Population(NamedTuple):
    individuals: Floats
    objectives: Floats


class BaseMethod:
    presets: tuple[str, ...] = ("default", "paper")
    progress: Callable[[Progress], bool | None] | None = None
    """Called as evaluations finish. When it returns True, the step ends with the best design so far."""
    _step: Step | None = None
    """The step that waits for `tell`."""

    def __init__(
        self,
        problem: Any,
        ideal: Any = None,
        nadir: Any = None,
        *,
        settings: Settings | None = None,
        seed: int | None = None,
        checkpoint: PathLike | None = None,
    ) -> None:
        self.problem: Problem = as_problem(problem)
        settings = self._checked(Settings() if settings is None else settings)
        if seed is None:
            seed = int(np.random.default_rng().integers(2**32))
        if not isinstance(seed, int | np.integer) or not 0 <= seed < 2**64:
            raise InputError(f"The seed must be a whole number from 0 to 2**64 - 1, not {seed!r}.")
        if ideal is getattr(problem, "ideal", None) and nadir is getattr(problem, "nadir", None):
            ideal = nadir = None  # the web API passes the problem's own, which may be running values
        scale = Scale.declared(self.problem, ideal, nadir)
        archive = empty_archive(self.problem.space, scale, self.problem.constraint_names)
        self.run = Run(int(seed), settings, archive, scale, self.problem.constraint_names, self.problem.label)
        if scale is not None:
            self.settings.allowed_loss(scale)  # a tolerance that names no objective is refused now
        self.checkpoint = None if checkpoint is None else Path(checkpoint).absolute()
        if self.checkpoint is not None:
            if self.checkpoint.exists():
                raise RunFileError(f"{checkpoint} exists. Resume it with load(), or choose another checkpoint.")
            storage.write(self.checkpoint, self.run, is_checkpoint=True)

    # The protocol

    def start(self) -> Any:
        """The pending request. An unknown ideal or nadir is estimated first."""
        while (preparation := self._preparation()) is not None:
            self._complete(*preparation)
        return self._pending()

    def iterate(self, request: Any = None) -> Any:
        """Act on the request's response, or on a preference given directly."""
        response = self._response_to(request)
        if self._preparation() is not None:
            self._check_early(response)
            self.start()
        satisfied = read_satisfied(response, len(request.shown)) if isinstance(request, Unpacking) else None
        plan = satisfied or self._plan(response)
        if isinstance(plan, Satisfied):
            return self._finish(plan, unpacked(request))
        self._complete(*plan)
        return self._pending()

    def choose(self, answer: Any = None) -> FinalSolution:
        """Finish with the design of any answer."""
        return self._choose(self.run.answer(answer).design)

    def end(self) -> tuple[Floats, Floats, pd.DataFrame]:
        """As in desdeo-emo: the variables and objectives of the designs on offer, best first, and the archive."""
        return *self.population, self.archive

    def continue_evolution(self) -> bool:
        return self.run.chosen is None and len(self.run.answers) < self.settings.iterations

    @property
    def population(self) -> Population:
        run = self.run
        shown = [run.chosen] if run.chosen else [d for a in run.answers[-1:] for d in (a.design, *a.alternatives)]
        rows = [design.row for design in shown]
        return Population(run.archive.designs[rows], run.archive.objectives[rows])

    # What the run holds

    @property
    def settings(self) -> Settings:
        return self.run.settings

    @property
    def seed(self) -> int:
        return self.run.seed

    @property
    def scale(self) -> Scale:
        """The objectives' names, ideal and nadir, and the payoff table if they were estimated."""
        if self.run.scale is None or not self.run.scale.complete:
            raise InputError("The ideal and nadir are not known yet: call start(), or ask() until it gives no designs.")
        return self.run.scale

    @property
    def interrupted(self) -> bool:
        """Whether a step is unfinished. `iterate()` with no argument completes it."""
        return self._unfinished_plan() is not None

    @property
    def answers(self) -> tuple[Answer, ...]:
        return tuple(self.run.answers)

    @property
    def archive(self) -> pd.DataFrame:
        return self.run.evaluations()

    @property
    def history(self) -> pd.DataFrame:
        return self.run.history()

    # Files

    def save(self, path: PathLike) -> None:
        storage.write(Path(path), self.run, is_checkpoint=Path(path).absolute() == self.checkpoint)

    @classmethod
    def load(cls: type[Method], path: PathLike, problem: Any, *, settings: Settings | None = None) -> Method:
        """Open a saved run or a checkpoint, which goes on being written. `settings` replace the stored ones."""
        stored, converted = storage.read(Path(path)), as_problem(problem)
        storage.check_same_problem(stored.run, converted, Path(path))
        if settings is not None:
            stored.run.settings = settings
        elif stored.own_code:
            own = " and ".join(stored.own_code)
            raise RunFileError(f"{path} was run with your own {own}, which a file cannot hold. Pass settings= again.")
        return cls._around(converted, stored.run, Path(path).absolute() if stored.is_checkpoint else None)

    @classmethod
    def continuing(cls: type[Method], other: "BaseMethod", *, settings: Settings | None = None) -> Method:
        """A method of this kind that takes over the other's archive, answers and checkpoint."""
        run = copy.deepcopy(other.run)
        run.settings, run.chosen = settings or run.settings, None
        return cls._around(other.problem, run, other.checkpoint)

    def export_archive(self, path: PathLike) -> None:
        Path(path).write_bytes(as_csv(self.archive))

    def export_answers(self, path: PathLike) -> None:
        Path(path).write_bytes(as_csv(exchange.answers_table(self.run)))

    def __getstate__(self) -> dict[str, Any]:
        # A step in progress is rebuilt from its evaluations; a callback belongs to its process.
        return {name: value for name, value in vars(self).items() if name not in ("_step", "progress")}

    # For subclasses

    def _request(self) -> Any:
        """The request that the run's state calls for."""
        raise NotImplementedError

    def _plan(self, response: Any) -> tuple[Task, Work] | Satisfied:
        """Check a response, and say what to do about it. None resumes or continues the last step."""
        raise NotImplementedError

    def _response_to(self, request: Any) -> Any:
        request = unpacked(request)
        return request.response if hasattr(request, "request_type") else request

    def _check_early(self, response: Any) -> None:
        """Refuse what is plainly wrong before evaluations are spent on preparing."""

    def _unfinished_plan(self) -> tuple[Task, Work] | None:
        """The interrupted step, if this kind of method can resume it."""
        raise NotImplementedError

    def _parts(self, settings: Settings | None = None) -> Parts:
        return Parts.chosen(settings or self.settings, self.problem.space)

    def _answering(self, rng: np.random.Generator, stop: Stop, settings: Settings) -> Answering:
        evaluator = self.run.evaluator(settings.budget or MAX_BUDGET)
        return Answering(evaluator, self._parts(settings), self.run.constraint_names, rng, stop)

    def _estimate(self, rng: np.random.Generator, stop: Stop) -> Evaluating[None]:
        def declared(count: int) -> Scale:
            scale = self.run.scale or Scale.declared(self.problem, count=count)
            assert scale is not None
            return scale

        evaluator = self.run.evaluator(min(self.settings.budget or PAYOFF_BUDGET, PAYOFF_BUDGET))
        # A request to stop is not heeded: every later answer would rest on the half-made table.
        scale = yield from estimate_scale(evaluator, declared, self._parts().auxiliary, rng, Stop(stop.time_limit))
        self.run.scale = scale

    def _record(self, answer: Answer, **fields: Any) -> None:
        self.run.chosen = self.run.question = None
        self.run.answers.append(replace(answer, **fields))

    def _complete(self, task: Task, work: Work) -> Any:
        """Run a step to its end on the problem's own functions."""
        if self.problem.model is None and self.run.task not in (None, task):
            raise InputError("Designs still wait for their results: go on with ask() and tell().")
        self._step = None
        step = Step(self.run, task, work, self.checkpoint)
        while (batch := step.waiting()) is not None:
            for evaluations in run_batch(self.problem, batch, self.settings.n_jobs, self.settings.timeout):
                step.deliver(evaluations)
                if self.progress is not None and self.progress(step.progress):
                    step.stop.requested = True
        return step.result

    # Internals

    @classmethod
    def _around(cls: type[Method], problem: Problem, run: Run, checkpoint: Path | None) -> Method:
        method = cls.__new__(cls)
        cls._checked(run.settings)
        method.problem, method.run, method.checkpoint = problem, run, checkpoint
        return method

    @classmethod
    def _checked(cls, settings: Any) -> Settings:
        if not isinstance(settings, Settings):
            raise InputError(f"`settings` must be a Settings, not a {type(settings).__name__}.")
        if settings.preset not in cls.presets:
            raise InputError(
                f"Settings.{settings.preset}() is for the other method. "
                f"{cls.__name__} takes Settings() or Settings.{cls.presets[1]}()."
            )
        return settings

    @property
    def _scale_known(self) -> bool:
        return self.run.scale is not None and self.run.scale.complete

    def _preparation(self) -> tuple[Task, Work] | None:
        """The step that must be done before there is a request to show."""
        return None if self._scale_known else (Task("estimate"), self._estimate)

    def _pending(self) -> Any:
        return self._request() if self.run.chosen is None else FinalSolution(self.run.chosen, self.scale)

    def _finish(self, satisfied: Satisfied, request: Any) -> FinalSolution:
        """An earlier request still means the designs that it showed."""
        design = (request if isinstance(request, Unpacking) else self._request()).shown[satisfied.index]
        if self.run.archive.find(design.variables) != design.row:
            raise InputError("That is not a request of this run.")
        return self._choose(design)

    def _choose(self, design: Design) -> FinalSolution:
        self._step = None
        self.run.settle()
        self.run.chosen = design
        self._store()
        return self._pending()

    def _store(self) -> None:
        if self.checkpoint is not None:
            self.save(self.checkpoint)
