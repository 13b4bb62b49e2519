"""Everything that a method remembers."""

import copy
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from desdeo_lemoo.core.arrays import NO_ROWS, Floats, Rows
from desdeo_lemoo.core.errors import InputError
from desdeo_lemoo.core.inputs import numbered
from desdeo_lemoo.core.scale import Scale
from desdeo_lemoo.core.settings import Settings
from desdeo_lemoo.core.space import Space
from desdeo_lemoo.evaluation.archive import Archive
from desdeo_lemoo.evaluation.failures import last_failures
from desdeo_lemoo.explain.answer import Answer
from desdeo_lemoo.explain.design import Design
from desdeo_lemoo.preferences.rankings import Ranking
from desdeo_lemoo.runs.journal import Journal
from desdeo_lemoo.search.history import Generation


def empty_archive(
    space: Space, scale: Scale | None, constraint_names: tuple[str, ...] | None, noisy: bool | None
) -> Archive:
    constraints = None if constraint_names is None else len(constraint_names)
    return Archive(space, 0 if scale is None else len(scale.names), constraints, noisy)


@dataclass(frozen=True)
class Task:
    """What a step was asked to do. Asking the same again resumes it."""

    kind: str
    values: tuple[float, ...] = ()


@dataclass(frozen=True, eq=False)
class Question:
    """The candidates that wait for a ranking and, for the published method, where its NSGA-II stands."""

    rows: Rows
    population: Rows = field(default_factory=lambda: NO_ROWS)
    generation: int = 0


@dataclass(frozen=True, eq=False)
class Decision:
    """The design that the decision maker chose. It stands until they choose another."""

    design: Design
    answer: int | None
    """The number, from 1, of the answer that offered it; None for a candidate of the first question."""


@dataclass(eq=False)
class Run:
    """A step changes it whole or not at all; meanwhile `task` names the step, and its evaluations are kept.

    Steps are deterministic, so an interrupted one is resumed by running it again on those evaluations.
    """

    seed: int
    settings: Settings
    archive: Archive
    scale: Scale | None
    constraint_names: tuple[str, ...] | None = None
    """None for constraints without names."""
    label: str | None = None
    source_digest: str | None = None
    steps: int = 0
    answers: list[Answer] = field(default_factory=list)
    rankings: list[Ranking] = field(default_factory=list)
    question: Question | None = None
    decision: Decision | None = None
    finished: bool = False
    """Whether the decision is the last thing that happened."""
    task: Task | None = None
    rows_before_step: int = 0
    spent_before_restart: int = 0
    """What the unfinished step had spent before it had to start again."""
    journal: Journal = field(default_factory=Journal)
    waiting: Floats | None = None
    """The designs that `ask` has handed out, and whose results have not been told."""
    doubtful: Rows = field(default_factory=lambda: NO_ROWS)
    """The failures that a step ended with. They may have been an outage, so the next step tries them again."""
    files_seen: dict[Path, tuple[bytes, int]] = field(default_factory=dict)
    """The fingerprints of the files that it was read from or saved to. They are not stored."""

    @property
    def spent(self) -> int:
        """Every evaluation that the run has paid for."""
        return self.archive.spent + sum(evaluation.cost for evaluation in self.journal)

    def generator(self) -> np.random.Generator:
        """The random stream of the next step."""
        return np.random.default_rng([self.seed, self.steps])

    def answer(self, given: Any = None) -> Answer:
        """The answer that a response or an answer stands for; by default the latest."""
        if given is None and not self.answers:
            raise InputError("There is no answer yet: call iterate() first.")
        answer = self.answers[-1] if given is None else getattr(given, "answer", given)
        if not isinstance(answer, Answer) or not self.has(answer.design):
            raise InputError("That is not an answer of this run.")
        return answer

    def number_of(self, answer: Answer) -> int:
        """An answer's number, from 1. It may be a copy, as the web API makes them."""
        if answer.number > len(self.answers) or self.answers[answer.number - 1].design.row != answer.design.row:
            raise InputError("That is not an answer of this run.")
        return answer.number

    def has(self, design: Design) -> bool:
        return design.row < len(self.archive) and np.array_equal(self.archive.designs[design.row], design.variables)

    def begin_step(self, task: Task) -> None:
        if task == self.task:
            self._take_back()
        else:
            self.end_step()
        self.task = task

    def end_step(self) -> None:
        """Whatever the step paid for joins the archive."""
        self.archive.add(self.journal)
        self.journal, self.task, self.rows_before_step = Journal(), None, len(self.archive)
        self.spent_before_restart = 0

    def restart_step(self) -> None:
        """The replay has taken another path. The step starts again with all that it has paid for, and owes it."""
        task, spent = self.task, self.spent_in_step
        self.end_step()
        self.task, self.spent_before_restart = task, spent if task else 0

    def forget_from(self, row: int) -> None:
        """Drop the step's results from this row on, so that its designs are tried again when it is resumed."""
        self.archive.truncate(max(row, self.rows_before_step))
        self.journal = Journal()

    def take_retries(self, rows: Rows) -> None:
        """The step's last results take the place of these failures, and it starts again without having learnt those."""
        retries = self.archive.truncate(len(self.archive) - len(rows))
        for row, evaluation in zip(rows.tolist(), retries, strict=True):
            self.archive.replace(row, evaluation)
            self.spent_before_restart += evaluation.cost
        self.doubtful = np.setdiff1d(self.doubtful, rows)
        self.restart_step()

    def update_doubts(self) -> None:
        """At the end of a step. A design that failed again before another worked is a bad one."""
        archive, earlier = self.archive, self.doubtful[~self.archive.succeeded(self.doubtful)]
        own = last_failures(archive, self.rows_before_step)
        if len(earlier) and self.rows_before_step <= archive.replicates(earlier[-1])[-1] < len(archive) - len(own):
            earlier = NO_ROWS
        self.doubtful = np.concatenate([earlier, own])

    @property
    def spent_in_step(self) -> int:
        in_archive = int(self.archive.costs[self.rows_before_step :].sum())
        return self.spent_before_restart + in_archive + sum(evaluation.cost for evaluation in self.journal)

    def whole_archive(self) -> Archive:
        """With the results of an unfinished step too."""
        if not self.journal:
            return self.archive
        archive = copy.deepcopy(self.archive)
        archive.add(self.journal)
        return archive

    def evaluations(self) -> pd.DataFrame:
        archive = self.whole_archive()
        names = numbered("f", archive.objective_count) if self.scale is None else self.scale.names
        return archive.to_dataframe(names, archive.constraint_names(self.constraint_names))

    def history(self) -> pd.DataFrame:
        rows = [(i + 1, *generation) for i, answer in enumerate(self.answers) for generation in answer.history]
        table = pd.DataFrame(rows, columns=["answer", *Generation._fields])
        return table.astype({"best_fitness": float, "mean_fitness": float})

    def _take_back(self) -> None:
        self.journal = Journal([*self.archive.truncate(self.rows_before_step), *self.journal])
