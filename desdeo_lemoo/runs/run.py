"""Everything that a method remembers."""

import copy
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from desdeo_lemoo.core.arrays import NO_ROWS, Rows
from desdeo_lemoo.core.errors import InputError
from desdeo_lemoo.core.inputs import numbered
from desdeo_lemoo.core.scale import Scale
from desdeo_lemoo.core.settings import Settings
from desdeo_lemoo.core.space import Space
from desdeo_lemoo.evaluation.archive import Archive
from desdeo_lemoo.evaluation.evaluator import Evaluator
from desdeo_lemoo.evaluation.result import Evaluation
from desdeo_lemoo.explain.answer import Answer
from desdeo_lemoo.explain.design import Design
from desdeo_lemoo.preferences.rankings import Ranking
from desdeo_lemoo.search.history import Generation


def empty_archive(space: Space, scale: Scale | None, constraint_names: tuple[str, ...] | None) -> Archive:
    constraints = None if constraint_names is None else len(constraint_names)
    return Archive(space, 0 if scale is None else len(scale.names), constraints)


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
    steps: int = 0
    answers: list[Answer] = field(default_factory=list)
    rankings: list[Ranking] = field(default_factory=list)
    question: Question | None = None
    chosen: Design | None = None
    task: Task | None = None
    settled: int = 0
    """The archive's size after the last whole step."""
    charged: int = 0
    """What the unfinished step had spent before it had to start again."""
    journal: dict[bytes, Evaluation] = field(default_factory=dict)
    """Evaluations that are paid for and not in the archive."""

    def generator(self) -> np.random.Generator:
        """The random stream of the next step."""
        return np.random.default_rng([self.seed, self.steps])

    def answer(self, given: Any = None) -> Answer:
        """The answer that a response or an answer stands for; by default the latest."""
        if given is None and not self.answers:
            raise InputError("There is no answer yet: call iterate() first.")
        answer = self.answers[-1] if given is None else getattr(given, "answer", given)
        if not isinstance(answer, Answer) or self.archive.find(answer.design.variables) != answer.design.row:
            raise InputError("That is not an answer of this run.")
        return answer

    def begin(self, task: Task) -> None:
        if task == self.task:
            self.journal |= {e.design.tobytes(): e for e in self.archive.truncate(self.settled)}
        else:
            self.settle()
        self.task = task

    def settle(self) -> None:
        """End the step. Whatever it paid for joins the archive."""
        self.archive.add(self.journal.values())
        self.journal, self.task, self.settled, self.charged = {}, None, len(self.archive), 0

    def restart(self) -> None:
        """The replay has taken another path. The step starts again with all that it has paid for, and owes it."""
        task, charged = self.task, self.charged
        paid = [*self.archive.truncate(self.settled), *self.journal.values()]
        self.journal = {evaluation.design.tobytes(): evaluation for evaluation in paid}
        charged += sum(evaluation.cost for evaluation in self.journal.values())
        self.settle()
        self.task, self.charged = task, charged

    def evaluator(self, budget: int) -> Evaluator:
        return Evaluator(self.archive, budget, self.charged)

    def discard(self) -> None:
        self.archive.truncate(self.settled)
        self.journal, self.task, self.charged = {}, None, 0

    def evaluations(self) -> pd.DataFrame:
        """Every evaluation, those of an unfinished step too."""
        archive = copy.deepcopy(self.archive) if self.journal else self.archive
        archive.add(self.journal.values())
        names = numbered("f", archive.objective_count) if self.scale is None else self.scale.names
        return archive.to_dataframe(names, archive.constraint_names(self.constraint_names))

    def history(self) -> pd.DataFrame:
        rows = [(i + 1, *generation) for i, answer in enumerate(self.answers) for generation in answer.history]
        table = pd.DataFrame(rows, columns=["answer", *Generation._fields])
        return table.astype({"best_fitness": float, "mean_fitness": float})
