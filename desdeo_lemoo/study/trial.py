"""The problem as an optimiser under study sees it: every evaluation is counted here, and none beyond the budget."""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.core.errors import InputError
from desdeo_lemoo.core.result import call_model
from desdeo_lemoo.core.scale import Scale
from desdeo_lemoo.ecosystem.convert import as_problem
from desdeo_lemoo.preferences.fitness import Achievement
from desdeo_lemoo.study.cases import Case


class TrialOver(BaseException):
    """The budget is spent or the target reached. It is no Exception, so that no optimiser catches it."""


class Trial:
    """Objectives are minimised and normalised to 0 at the ideal and 1 at the nadir, like `reference`."""

    def __init__(self, case: Case, budget: int, seed: int, target: float = -np.inf) -> None:
        self.problem = as_problem(case.problem)
        scale = Scale.declared(self.problem)
        if scale is None or not scale.complete or self.problem.model is None:
            raise InputError(f"The problem of {case.name!r} needs its functions, an ideal and a nadir.")
        self.scale, self.space, self.model = scale, self.problem.space, self.problem.model
        self.lower, self.upper, self.integer = self.space.lower, self.space.upper, self.space.integer
        self.budget, self.seed, self._best = budget, seed, case.best
        self.constraint_count = len(self.problem.constraint_names or ())
        if self.problem.constraint_names is None:  # a look at the shape, which no optimiser sees
            middle = self.space.decode(np.full((1, self.space.dimension), 0.5))
            self.constraint_count = len(call_model(self.model, middle, self.problem.vectorized)[0].constraints)
        self.state: dict[str, Any] = {}
        """For an optimiser to keep what it likes from one reference point to the next."""
        self._designs: list[Floats] = []
        self._objectives: list[Floats] = []
        self.aim(scale.point(case.reference), target)

    def aim(self, reference: Floats, target: float = -np.inf) -> None:
        """Begin a step toward a reference point in the user's units, with a fresh budget."""
        self.reference = self.scale.normalise(reference)
        self.achievement = Achievement.toward(reference, self.scale)
        self.spent, self.target = 0, target
        self.improvements: list[tuple[int, float]] = []
        """(evaluations, achievement value) at each better feasible design. A batch counts whole."""

    @property
    def feasible(self) -> tuple[Floats, Floats]:
        """The designs and objectives of every feasible evaluation so far."""
        return np.reshape(self._designs, (-1, len(self.lower))), np.reshape(self._objectives, (-1, len(self.reference)))

    @property
    def best(self) -> float:
        """The least achievement value of those, for the present reference point."""
        return float(self.achievement(self.feasible[1]).min(initial=np.inf))

    def gap(self, design: Floats) -> float:
        """A design's achievement value above the case's best, without counting it; infinite if it is not feasible."""
        objectives, constraints = self.outputs(design[None])
        is_feasible = np.isfinite(objectives).all() and (constraints >= 0).all()
        return float(self.achievement(objectives)[0] - (self._best or 0)) if is_feasible else np.inf

    def evaluate(self, designs: Floats) -> tuple[Floats, Floats]:
        """Objectives and constraints (held at >= 0), a row per design; NaN where a design failed."""
        x = np.clip(np.atleast_2d(designs), self.lower, self.upper)
        if self.space.discrete.any():
            x = np.where(self.space.discrete, self.space.decode(self.space.encode(x)), x)
        x, asked = x[: self.budget - self.spent], len(x)
        objectives, constraints = self.outputs(x)
        self.spent += len(x)
        feasible = np.isfinite(objectives).all(axis=1) & (constraints >= 0).all(axis=1)
        self._designs += list(x[feasible])
        self._objectives += list(objectives[feasible])
        best = float(self.achievement(objectives[feasible]).min(initial=np.inf))
        if best < (self.improvements[-1][1] if self.improvements else np.inf):
            self.improvements.append((self.spent, best))
        if len(x) < asked or best <= self.target:
            raise TrialOver
        return objectives, constraints

    def outputs(self, x: Floats) -> tuple[Floats, Floats]:
        """The same without counting: for a study to check results with, and not for optimisers."""
        objectives, constraints = (np.full((len(x), n), np.nan) for n in (len(self.reference), self.constraint_count))
        calls = [x] if self.problem.vectorized and len(x) else [design[None] for design in x]
        for i, result in enumerate(r for call in calls for r in call_model(self.model, call, self.problem.vectorized)):
            if result.failure is None:
                objectives[i], constraints[i] = self.scale.normalise(result.objectives), result.constraints
        return objectives, constraints


Optimiser = Callable[[Trial], object]
"""Calls `trial.evaluate` to minimise `trial.achievement`. It may run until it is stopped."""


def run_step(optimiser: Optimiser, trial: Trial) -> float:
    """Run until the trial or the optimiser ends it; give the processor seconds taken."""
    started = time.process_time()
    with suppress(TrialOver):
        optimiser(trial)
    return time.process_time() - started


def evaluations_to(improvements: Sequence[Sequence[float]], target: float) -> float:
    return next((spent for spent, value in improvements if value <= target), np.inf)
