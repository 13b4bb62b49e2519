"""Our own method and its peers, each as a function of a trial."""

from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import Any

import numpy as np
from scipy.optimize import minimize

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.core.problem import Problem
from desdeo_lemoo.core.settings import Settings
from desdeo_lemoo.methods.lemoo import LEMOOMethod
from desdeo_lemoo.study import desdeo_peers
from desdeo_lemoo.study.trial import Optimiser, Trial
from desdeo_lemoo.system.extras import require
from desdeo_lemoo.system.isolation import borrowed_globals

FAILED = 1e3
"""What a peer that cannot take NaN is told about a failed design."""


@dataclass(frozen=True)
class Lemoo:
    settings: Settings

    def __call__(self, trial: Trial) -> None:
        if "method" not in trial.state:
            size = len(trial.reference)
            problem = Problem(trial.space, trial.evaluate)
            settings = replace(self.settings, budget=trial.budget, generations=None)
            trial.state["method"] = LEMOOMethod(
                problem, np.zeros(size), np.ones(size), settings=settings, seed=trial.seed
            )
        trial.state["method"].iterate(trial.reference)


def _without_nan(trial: Trial, designs: Floats) -> tuple[Floats, Floats]:
    objectives, constraints = trial.evaluate(designs)
    return np.nan_to_num(objectives, nan=FAILED), np.nan_to_num(constraints, nan=-FAILED)


def _starts(trial: Trial) -> Any:
    """Points of the unit cube to start from: the best design of earlier steps, then random ones."""
    rng = trial.state.setdefault("rng", np.random.default_rng(trial.seed))
    designs, objectives = trial.feasible
    if len(designs):
        yield trial.space.encode(designs[trial.achievement(objectives).argmin()])
    while True:
        yield rng.random(trial.space.dimension)


def cma_es(trial: Trial) -> None:
    """IPOP-CMA-ES: each restart doubles the population. Feasible designs rank first."""
    require("study", "cma")
    with borrowed_globals(np.random.default_rng(trial.seed)):
        import cma

        size = 4 + int(3 * np.log(trial.space.dimension))
        for start in _starts(trial):
            options = {"bounds": [0, 1], "popsize": size, "verbose": -9, "seed": np.nan, "tolfun": 1e-5}
            strategy = cma.CMAEvolutionStrategy(start, 0.25, options)
            while not strategy.stop():
                points = strategy.ask()
                objectives, constraints = _without_nan(trial, trial.space.decode(np.array(points)))
                violation = np.maximum(-constraints, 0).sum(axis=1)
                strategy.tell(points, np.where(violation > 0, 1e6 + violation, trial.achievement(objectives)).tolist())
            size *= 2


def slsqp(trial: Trial, step: float = 1e-2) -> None:
    """Multi-start SLSQP on the epigraph form. The long difference step rides over numerical noise."""
    size = trial.space.dimension
    steps = np.maximum(step, trial.space.cell)

    @lru_cache(maxsize=4 * size + 8)
    def outputs(point: tuple[float, ...]) -> Floats:
        objectives, constraints = _without_nan(trial, trial.space.decode(np.array([point])))
        return np.append(trial.reference - objectives[0], constraints[0] - 1e-7)

    def jacobian(v: Floats) -> Floats:
        x = np.clip(v[:-1], 0, 1)
        moves = np.where(x + steps <= 1, steps, -steps)
        slopes = [(outputs(tuple(x + move)) - outputs(tuple(x))) / move.sum() for move in np.diag(moves)]
        return np.column_stack([*slopes, bounded])

    bounded = np.append(np.ones(len(trial.reference)), np.zeros(trial.constraint_count))
    for start in _starts(trial):
        with borrowed_globals(np.random.default_rng(trial.seed)):
            minimize(
                lambda v: v[-1],
                np.append(start, -outputs(tuple(start))[: len(trial.reference)].min()),
                jac=lambda v: np.eye(size + 1)[-1],
                bounds=[*[(0, 1)] * size, (None, None)],
                constraints={
                    "type": "ineq",
                    "fun": lambda v: outputs(tuple(np.clip(v[:-1], 0, 1))) + v[-1] * bounded,
                    "jac": jacobian,
                },
                method="SLSQP",
                options={"maxiter": 50, "ftol": 1e-6},
            )


def desdeo_peer(name: str, trial: Trial) -> None:
    task = desdeo_peers.PeerTask(
        partial(_without_nan, trial), trial.space, trial.constraint_count, trial.reference, trial.budget
    )
    with borrowed_globals(np.random.default_rng(trial.seed)) as seed:
        desdeo_peers.run(name, task, seed, trial.state)


def standard_optimisers() -> dict[str, Optimiser]:
    """The first is the one that the others are tested against."""
    return {
        "default": Lemoo(Settings()),
        "paper": Lemoo(Settings.paper()),
        "paper, learning off": Lemoo(Settings.paper(learning=False)),
        **{name: partial(desdeo_peer, name) for name in desdeo_peers.available()},
        "CMA-ES": cma_es,
        "SLSQP": slsqp,
    }
