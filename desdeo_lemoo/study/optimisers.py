"""Our own method and its peers, each as a function of a trial."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache, partial
from importlib.util import find_spec
from typing import Any

import numpy as np
from scipy.optimize import Bounds, NonlinearConstraint, minimize

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.core.errors import LemooError
from desdeo_lemoo.core.problem import Problem
from desdeo_lemoo.core.settings import Settings
from desdeo_lemoo.methods.lemoo import LEMOOMethod
from desdeo_lemoo.study import desdeo_peers
from desdeo_lemoo.study.statistics import SET_SIZE
from desdeo_lemoo.study.trial import Optimiser, Trial
from desdeo_lemoo.system.extras import require
from desdeo_lemoo.system.isolation import borrowed_globals

WITH_SET = f"{SET_SIZE} solutions"
FAILED = 1e3
"""What a peer that cannot take NaN is told about a failed design."""
INFEASIBLE = 1e6
"""CMA-ES is told this plus the violation, so that every feasible design ranks first."""
CMA_FIRST_STEP = 0.25
COBYQA_FIRST_RADIUS = 0.1
"""Both in the unit cube. The radius is tuned in COBYQA's favour, on the constrained cases."""
CMA_TOLERANCE = 1e-5
COBYQA_LAST_RADIUS = 1e-4
SLSQP_OPTIONS = {"maxiter": 50, "ftol": 1e-6}
"""These three end a descent soon after it is within the target gap, so that the next start gets the budget."""
SLSQP_DIFFERENCE_STEP = 1e-2
"""Long, so that it rides over numerical noise."""
DECIMALS = 13
"""Points that differ only by the solver's rounding are one design, and are paid for once."""
SLSQP_MARGIN = 1e-7
COBYQA_MARGIN = 1e-5
"""Both approach a constraint from either side. They aim this far inside it, since only feasible designs count."""


@dataclass(frozen=True)
class Lemoo:
    settings: Settings

    def __call__(self, trial: Trial) -> None:
        if "method" not in trial.state:
            size = len(trial.reference)
            problem = Problem(trial.space, trial.evaluate, baseline=trial.problem.baseline)
            settings = replace(self.settings, budget=trial.budget, generations=None)
            trial.state["method"] = LEMOOMethod(
                problem, np.zeros(size), np.ones(size), settings=settings, seed=trial.seed
            )
        trial.state["method"].iterate(trial.reference)


def _without_nan(trial: Trial, designs: Floats) -> tuple[Floats, Floats]:
    objectives, constraints = trial.evaluate(designs)
    return np.nan_to_num(objectives, nan=FAILED), np.nan_to_num(constraints, nan=-FAILED)


def _starts(trial: Trial) -> Iterator[Floats]:
    """Points of the unit cube to start from: the best design of earlier steps or the baseline, then random ones."""
    rng = trial.state.setdefault("rng", np.random.default_rng(trial.seed))
    designs, objectives = trial.feasible
    if len(designs):
        yield trial.space.encode(designs[trial.achievement(objectives).argmin()])
    elif trial.problem.baseline is not None:
        yield trial.space.encode(trial.problem.baseline)
    while True:
        yield rng.random(trial.space.dimension)


def cma_es(trial: Trial) -> None:
    """IPOP-CMA-ES: each restart doubles the population. Feasible designs rank first."""
    require("study", "cma")
    with borrowed_globals(np.random.default_rng(trial.seed)):
        import cma

        size = 4 + int(3 * np.log(trial.space.dimension))
        for start in _starts(trial):
            options = {"bounds": [0, 1], "popsize": size, "verbose": -9, "seed": np.nan, "tolfun": CMA_TOLERANCE}
            strategy = cma.CMAEvolutionStrategy(start, CMA_FIRST_STEP, options)
            while not strategy.stop():
                points = strategy.ask()
                objectives, constraints = _without_nan(trial, trial.space.decode(np.array(points)))
                violation = np.maximum(-constraints, 0).sum(axis=1)
                strategy.tell(
                    points, np.where(violation > 0, INFEASIBLE + violation, trial.achievement(objectives)).tolist()
                )
            size *= 2


class _Epigraph:
    """The smooth form of the achievement problem: minimise a level t, where no objective misses its aim by more.

    Its variables are a point of the unit cube and then t. A move in t alone costs no evaluation.
    """

    def __init__(self, trial: Trial, start: Floats) -> None:
        @cache
        def outputs(point: tuple[float, ...]) -> Floats:
            objectives, constraints = _without_nan(trial, trial.space.decode(np.array([point])))
            return np.append(trial.reference - objectives[0], constraints[0])

        self._outputs, count = outputs, len(trial.reference)
        self.is_objective = np.arange(count + trial.constraint_count) < count
        self.start = np.append(start, -outputs(tuple(start.round(DECIMALS)))[:count].min())
        self.bounds = Bounds([*np.zeros(len(start)), -np.inf], [*np.ones(len(start)), np.inf])

    def slack(self, v: Floats) -> Floats:
        """Each entry holds at >= 0."""
        return self._outputs(tuple(np.clip(v[:-1], 0, 1).round(DECIMALS))) + v[-1] * self.is_objective


def _descents(trial: Trial, options_for: Callable[[_Epigraph], dict[str, Any]]) -> None:
    for start in _starts(trial):
        form = _Epigraph(trial, start)
        with borrowed_globals(np.random.default_rng(trial.seed)):
            minimize(lambda v: v[-1], form.start, bounds=form.bounds, **options_for(form))


def slsqp(trial: Trial, step: float = SLSQP_DIFFERENCE_STEP) -> None:
    """SciPy's SLSQP on the epigraph form with forward differences, restarted."""
    steps = np.append(np.maximum(step, trial.space.cell), 1)

    def slack(v: Floats, form: _Epigraph) -> Floats:
        return form.slack(v) - SLSQP_MARGIN * ~form.is_objective

    def jacobian(v: Floats, form: _Epigraph) -> Floats:
        v = np.clip(v, form.bounds.lb, form.bounds.ub)
        moves = np.where(v + steps <= form.bounds.ub, steps, -steps)
        return np.column_stack([(form.slack(v + move) - form.slack(v)) / move.sum() for move in np.diag(moves)])

    def options(form: _Epigraph) -> dict[str, Any]:
        limits = {"type": "ineq", "fun": slack, "jac": jacobian, "args": (form,)}
        return {"method": "SLSQP", "jac": lambda v: np.eye(len(v))[-1], "constraints": limits, "options": SLSQP_OPTIONS}

    _descents(trial, options)


def cobyqa(trial: Trial) -> None:
    """SciPy's COBYQA (Ragonneau and Zhang) on the epigraph form, restarted."""
    if find_spec("scipy.optimize._cobyqa_py") is None:
        raise LemooError('COBYQA needs SciPy 1.14 or later. In the checkout, run: pip install ".[study]"')

    def slack(v: Floats, form: _Epigraph) -> Floats:
        # Its merit function adds violations up, so a stress in pascals must not drown the objectives.
        size = np.where(form.is_objective, 1, np.maximum(np.abs(form.slack(form.start)), 1))
        return form.slack(v) / size - COBYQA_MARGIN * ~form.is_objective

    def options(form: _Epigraph) -> dict[str, Any]:
        radii = {"initial_tr_radius": COBYQA_FIRST_RADIUS, "final_tr_radius": COBYQA_LAST_RADIUS}
        limits = NonlinearConstraint(partial(slack, form=form), 0, np.inf)
        return {"method": "COBYQA", "constraints": limits, "options": radii}

    _descents(trial, options)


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
        WITH_SET: Lemoo(Settings(solutions=SET_SIZE)),
        "paper": Lemoo(Settings.paper()),
        "paper, learning off": Lemoo(Settings.paper(learning=False)),
        **{name: partial(desdeo_peer, name) for name in desdeo_peers.available()},
        "CMA-ES": cma_es,
        "SLSQP": slsqp,
        "COBYQA": cobyqa,
    }
