"""A method's run: how it begins, what it holds, and its files."""

import copy
import os
from collections.abc import Mapping
from concurrent.futures import Executor
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from desdeo_lemoo.core.errors import InputError, RunFileError
from desdeo_lemoo.core.inputs import Values
from desdeo_lemoo.core.problem import Problem
from desdeo_lemoo.core.scale import Scale
from desdeo_lemoo.core.settings import Settings
from desdeo_lemoo.ecosystem.convert import as_problem
from desdeo_lemoo.evaluation.trials import Log, Purpose
from desdeo_lemoo.explain.answer import Answer
from desdeo_lemoo.methods.exports import answers_table, with_units
from desdeo_lemoo.methods.protocol.requests import FinalSolution
from desdeo_lemoo.runs import checkpoint as files
from desdeo_lemoo.runs import storage
from desdeo_lemoo.runs.changes import carried_over
from desdeo_lemoo.runs.checkpoint import Checkpoint
from desdeo_lemoo.runs.matching import matched
from desdeo_lemoo.runs.run import Run, empty_archive
from desdeo_lemoo.runs.step import Step
from desdeo_lemoo.system.files import replacing
from desdeo_lemoo.tables.problem import LookUp
from desdeo_lemoo.tables.writing import as_csv

Method = TypeVar("Method", bound="PersistentMethod")
PathLike = str | os.PathLike[str]


class PersistentMethod:
    presets: tuple[str, ...] = ("default", "paper")
    executor: Executor | None = None
    """Runs the designs, `Settings.n_jobs` at a time. It belongs to its process, and is not saved."""
    _step: Step | None = None
    """The step that waits for `tell`."""

    def __init__(
        self,
        problem: Problem | object,
        ideal: Values | None = None,
        nadir: Values | None = None,
        *,
        settings: Settings | None = None,
        seed: int | None = None,
        checkpoint: PathLike | None = None,
        executor: Executor | None = None,
    ) -> None:
        self.problem: Problem = as_problem(problem)
        self.executor = _checked_executor(executor)
        settings = self._checked(Settings() if settings is None else settings)
        if seed is None:
            seed = new_seed()
        if not isinstance(seed, int | np.integer) or not 0 <= seed < 2**64:
            raise InputError(f"The seed must be a whole number from 0 to 2**64 - 1, not {seed!r}.")
        if ideal is getattr(problem, "ideal", None) and nadir is getattr(problem, "nadir", None):
            ideal = nadir = None  # the web API passes the problem's own, which may be running values
        own, scale = self.problem, Scale.declared(self.problem, ideal, nadir)
        log = Log(empty_archive(own.space, scale, own.constraint_names, own.noisy, settings.over_scenarios))
        log.archive.formulas = own.outputs
        self.run = Run(int(seed), settings, log, scale, own.label, own.source_digest)
        if scale is not None:
            self.settings.allowed_loss(scale)  # a tolerance that names no objective is refused now
        if isinstance(own.model, LookUp):  # a table's results are there already
            for result in own.model.evaluations:
                log.open(result.design, Purpose.OWN, result)
            self.run.end_step()
        self._checkpoint = None if checkpoint is None else Checkpoint.new(Path(checkpoint), self.run)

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
    def answers(self) -> tuple[Answer, ...]:
        """Every answer so far, with those from before a change of the problem."""
        return (*self.run.earlier_answers, *self.run.answers)

    @property
    def chosen(self) -> FinalSolution | None:
        """The design that was chosen last, also when the search has gone on since."""
        if (decision := self.run.decision) is None:
            return None
        return FinalSolution(decision.design, self.scale, self.run.archive, self.run.numbered(decision.answer or 0))

    @property
    def spent(self) -> int:
        """The evaluations of the whole run, which `Settings.total_budget` caps."""
        return self.run.spent

    @property
    def archive(self) -> pd.DataFrame:
        """A row per evaluation."""
        return self.run.evaluations()

    @property
    def trials(self) -> pd.DataFrame:
        """A row per trial, by its number: the design, its outputs so far, its purpose and its state."""
        return self.run.trials()

    @property
    def history(self) -> pd.DataFrame:
        """A row per generation."""
        return self.run.history()

    # Files

    @property
    def checkpoint(self) -> Path | None:
        """The file that is kept up to date."""
        return self._checkpoint.path if self._checkpoint else None

    def save(self, path: PathLike) -> None:
        """Write the run to a file, in one move."""
        if self.checkpoint is not None and Path(path).resolve() == self.checkpoint.resolve():
            self._store()
        else:
            files.save(Path(path), self.run)

    @classmethod
    def load(
        cls: type[Method],
        path: PathLike,
        problem: Problem | object,
        *,
        settings: Settings | None = None,
        as_checkpoint: bool = False,
        executor: Executor | None = None,
    ) -> Method:
        """Open a saved run, or a checkpoint, which goes on being written. `settings` replace the stored ones."""
        checkpoint, opened = Checkpoint(Path(path)), _opened(path, settings)
        _change_settings(opened.run, cls._checked(settings or opened.run.settings))
        converted = matched(as_problem(problem), opened.run, path)
        opened.run.source_digest = converted.source_digest or opened.run.source_digest
        opened.run.log.archive.declared_noisy = converted.noisy
        kept = checkpoint if opened.is_checkpoint or as_checkpoint else None
        return cls._around(converted, opened.run, kept, executor)

    @classmethod
    def continuing(
        cls: type[Method],
        other: "PersistentMethod | PathLike",
        *,
        problem: Problem | object | None = None,
        earlier: Mapping[str, Any] | None = None,
        settings: Settings | None = None,
        checkpoint: PathLike | None = None,
    ) -> Method:
        """A method of this kind that takes over the trials and answers of another, or of a saved run.

        The `problem` may have other bounds, levels, constraints and objectives, and new variables, whose values in the
        old trials `earlier` gives. A method's checkpoint is taken over too, unless a new one is named. A file that is
        given by its path stays as it is.
        """
        if problem is None and (earlier or not isinstance(other, PersistentMethod)):
            raise InputError("A saved run and `earlier` need the problem to go on with: pass problem=.")
        if isinstance(other, PersistentMethod):
            run, kept, executor = copy.deepcopy(other.run), copy.copy(other._checkpoint), other.executor
        else:
            run, kept, executor = _opened(other, settings).run, None, None
        own = other.problem if isinstance(other, PersistentMethod) and problem is None else as_problem(problem)
        settings = cls._checked(settings or run.settings)
        if problem is not None or _changes_objectives(run, settings):
            run = carried_over(run, own, earlier or {}, settings)
        run.settings, run.finished = settings, False
        if run.scale is not None:
            run.settings.allowed_loss(run.scale)
        return cls._around(own, run, kept if checkpoint is None else Checkpoint.new(Path(checkpoint), run), executor)

    def amend(self, settings: Settings, source_digest: str | None = None) -> None:
        """Go on with other settings, or with a problem file whose change has not touched the results."""
        _change_settings(self.run, self._checked(settings))
        self._step = None
        self.run.source_digest = source_digest or self.run.source_digest

    def export_archive(self, path: PathLike) -> None:
        """Write every evaluation to a CSV file."""
        self._export(path, self.archive)

    def export_answers(self, path: PathLike) -> None:
        """Write a row per answer to a CSV file."""
        self._export(path, answers_table(self.run))

    def __getstate__(self) -> dict[str, Any]:
        # A step in progress is rebuilt from the log; a callback and an executor belong to their process.
        return {name: value for name, value in vars(self).items() if name not in ("_step", "progress", "executor")}

    # Internals

    @classmethod
    def _around(
        cls: type[Method], problem: Problem, run: Run, checkpoint: Checkpoint | None, executor: Executor | None
    ) -> Method:
        method = cls.__new__(cls)
        cls._checked(run.settings)
        method.problem, method.run, method._checkpoint = problem, run, checkpoint
        run.log.archive.use(problem.outputs)
        if run.scale is not None and problem.outputs is not None:  # units may be added to a problem at any time
            run.scale = replace(run.scale, units=problem.outputs.units)
        method.executor = _checked_executor(executor)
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

    def _export(self, path: PathLike, table: pd.DataFrame) -> None:
        if files.holds_a_run(Path(path)):
            raise InputError(f"{path} holds a saved run. Export under another name.")
        with replacing(Path(path)) as file:
            file.write(as_csv(with_units(table, self.run)))

    def _check_writable(self) -> None:
        if self._checkpoint is not None:
            self._checkpoint.check_unchanged()

    def _store(self) -> None:
        if self._checkpoint is not None:
            self._checkpoint.commit(self.run)


def new_seed() -> int:
    return int(np.random.default_rng().integers(2**32))


def _opened(path: PathLike, settings: Settings | None) -> storage.Opened:
    opened = storage.read(Path(path))
    if settings is None and opened.own_code:
        own = " and ".join(opened.own_code)
        raise RunFileError(f"{path} was run with your own {own}, which a file cannot hold. Pass settings= again.")
    return opened


def _changes_objectives(run: Run, settings: Settings) -> bool:
    return run.log.archive.space.scenarios is not None and settings.over_scenarios != run.settings.over_scenarios


def _change_settings(run: Run, settings: Settings) -> None:
    if _changes_objectives(run, settings):
        raise InputError(
            f"The run's objectives are the {run.settings.over_scenarios} over its scenarios. To keep its trials for "
            f"the {settings.over_scenarios}, use continuing(..., settings=) or the command's --from."
        )
    run.settings = settings


def _checked_executor(executor: Any) -> Executor | None:
    if executor is not None and not isinstance(executor, Executor):
        remedy = " For a Dask client, pass client.get_executor()." * hasattr(executor, "get_executor")
        raise InputError(f"`executor` must be a concurrent.futures.Executor, not a {type(executor).__name__}.{remedy}")
    return executor
