"""Everything that a method remembers."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from desdeo_lemoo.core.arrays import NO_ROWS, Rows
from desdeo_lemoo.core.errors import InputError
from desdeo_lemoo.core.inputs import numbered, unique_names
from desdeo_lemoo.core.limits import MAX_BUDGET
from desdeo_lemoo.core.scale import Scale
from desdeo_lemoo.core.settings import Settings
from desdeo_lemoo.core.space import Space
from desdeo_lemoo.evaluation.archive import Archive
from desdeo_lemoo.evaluation.dataframe import as_dataframe
from desdeo_lemoo.evaluation.trials import Log
from desdeo_lemoo.explain.answer import Answer
from desdeo_lemoo.explain.design import Design
from desdeo_lemoo.preferences.rankings import Ranking
from desdeo_lemoo.search.history import Generation


def empty_archive(
    space: Space, scale: Scale | None, constraint_names: tuple[str, ...] | None, noisy: bool | None, over_scenarios: str
) -> Archive:
    constraints = None if constraint_names is None else len(constraint_names)
    archive = Archive(space, 0 if scale is None else len(scale.names), constraints, noisy)
    archive.named_constraints = constraint_names
    archive.worst_signs = scale.sign if scale is not None and over_scenarios == "worst" else None
    return archive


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
    """Until a step ends, it changes only the log, and `task` names it. An interrupted one is replayed from the log."""

    seed: int
    settings: Settings
    log: Log
    scale: Scale | None
    label: str | None = None
    source_digest: str | None = None
    steps: int = 0
    answers: list[Answer] = field(default_factory=list)
    earlier_answers: list[Answer] = field(default_factory=list)
    """Those from before the problem was changed. They can be read, and nothing else."""
    rankings: list[Ranking] = field(default_factory=list)
    question: Question | None = None
    decision: Decision | None = None
    finished: bool = False
    """Whether the decision is the last thing that happened."""
    task: Task | None = None
    files_seen: dict[Path, tuple[bytes, int]] = field(default_factory=dict)
    """The fingerprints of the files that it was read from or saved to. They are not stored."""

    @property
    def archive(self) -> Archive:
        """The designs' results. With scenarios, those of the single runs are in the log's own archive."""
        return self.log.designs

    @property
    def constraint_names(self) -> tuple[str, ...] | None:
        """None for constraints without names."""
        return self.log.archive.named_constraints

    @property
    def spent(self) -> int:
        """Every evaluation that the run has paid for."""
        return self.log.spent

    @property
    def left(self) -> int | None:
        """Of the total budget, if there is one."""
        total = self.settings.total_budget
        return None if total is None else max(total - self.log.cost, 0)

    def affordable(self, budget: int | None, spent_before: int = 0) -> int:
        """A step's budget, within what the run's total leaves. It has `spent_before` some of that."""
        budget = MAX_BUDGET if budget is None else budget
        return budget if self.left is None else min(budget, spent_before + self.left)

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

    def numbered(self, number: int) -> Answer | None:
        """Answers are numbered from 1, with the earlier ones."""
        index = number - 1 - len(self.earlier_answers)
        return self.answers[index] if 0 <= index < len(self.answers) else None

    @property
    def leading_answer(self) -> Answer | None:
        """The one beside which the design was chosen, or else the latest."""
        chosen = self.numbered((self.decision and self.decision.answer) or 0)
        return chosen or next(reversed(self.answers), None)

    @property
    def next_number(self) -> int:
        return len(self.earlier_answers) + len(self.answers) + 1

    def number_of(self, answer: Answer) -> int:
        """It may be a copy of the run's answer, as the web API makes them."""
        if (own := self.numbered(answer.number)) is None or own.design.row != answer.design.row:
            raise InputError("That is not an answer of this run.")
        return answer.number

    def has(self, design: Design) -> bool:
        return design.row < len(self.archive) and np.array_equal(self.archive.designs[design.row], design.variables)

    def begin_step(self, task: Task, abandons: bool) -> None:
        """With `abandons`, nobody is running the designs that earlier steps left waiting."""
        if task != self.task:
            for trial in list(self.log.waiting.values()) if abandons else ():
                if trial.result is None:
                    self.log.withdraw(trial.number)
            self.end_step()
        self.task = task

    def end_step(self) -> None:
        self.task = None
        self.log.next_step()

    def evaluations(self) -> pd.DataFrame:
        return as_dataframe(self.log.whole_archive(), self._objective_names)

    def trials(self) -> pd.DataFrame:
        trials, archive = sorted(self.log.trials.values(), key=lambda trial: trial.number), self.log.whole_archive()
        names = (*self._objective_names, *archive.constraint_names)
        results = [trial.result for trial in trials]
        # A simulation has its outputs by name, from which its objectives and margins follow.
        values = [(r and (r.outputs or dict(zip(names, r.values.tolist(), strict=False)))) or {} for r in results]
        designs = np.reshape([(t.result or t).design for t in trials], (-1, len(archive.space.names)))
        states = {"purpose": [t.purpose.value for t in trials], "state": [t.state.value for t in trials]}
        failures = {"failure": [(r and r.failure) or "" for r in results]}
        parts = [
            archive.space.to_dataframe(designs),
            pd.DataFrame(values),
            pd.DataFrame(states),
            pd.DataFrame(failures),
        ]
        table = pd.concat(parts, axis=1).set_axis(pd.Index([t.number for t in trials], name="trial"))
        return table.set_axis(list(unique_names(table.columns)), axis=1)

    def history(self) -> pd.DataFrame:
        rows = [(answer.number, *generation) for answer in self.answers for generation in answer.history]
        table = pd.DataFrame(rows, columns=["answer", *Generation._fields])
        return table.astype({"best_fitness": float, "mean_fitness": float})

    @property
    def _objective_names(self) -> tuple[str, ...]:
        return numbered("f", self.log.whole_archive().objective_count) if self.scale is None else self.scale.names
