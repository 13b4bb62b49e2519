"""The installed DESDEO's own RVEA, NSGA-III and XLEMOO, run on a function that counts their evaluations."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any
from unittest import mock

import numpy as np
import pandas as pd

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.core.errors import LemooError
from desdeo_lemoo.core.space import Space

POPULATION = 30
"""Their defaults, about 100, would leave a small budget too few generations."""
PENALTY = 2
"""Added to an infeasible design's normalised objectives, which puts it well behind the nadir."""
LATTICE_RESOLUTIONS = {2: POPULATION - 1, 3: 6, 4: 4}
"""By the number of objectives: what gives about `POPULATION` reference vectors. Any more objectives get 2."""
INSTALL = 'pip install --no-deps --ignore-requires-python "desdeo-emo==1.5.0" "pyDOE==0.3.8"'


@dataclass(frozen=True, eq=False)
class PeerTask:
    """Normalised, minimised objectives. `evaluate` ends the run by raising when the budget is spent."""

    evaluate: Callable[[Floats], tuple[Floats, Floats]]
    space: Space
    constraint_count: int
    reference: Floats
    budget: int

    def outputs(self, points: Floats, penalised: bool) -> tuple[Floats, Floats]:
        """Objectives, and constraints that hold at <= 0. A method that ignores constraints gets a penalty."""
        objectives, constraints = self.evaluate(self.space.decode(np.clip(points, 0, 1)))
        violation = np.maximum(-constraints, 0).sum(axis=1, keepdims=True)
        return objectives + penalised * (violation > 0) * (PENALTY + np.log1p(violation)), -constraints


def available() -> tuple[str, ...]:
    if find_spec("desdeo") is not None:
        return "RVEA", "NSGA-III", "DESDEO XLEMOO"
    if find_spec("desdeo_emo") is None:
        raise LemooError(f"RVEA and NSGA-III need desdeo-emo, which plain pip refuses on this Python. Run: {INSTALL}")
    return "RVEA", "NSGA-III"


def skip_compiling() -> None:
    """Run DESDEO 2's operators as plain Python in this process: in a tiny study, compiling them takes longest.

    desdeo-emo's NSGA-III fails without the compiler, and keeps it.
    """
    if find_spec("desdeo") is not None:
        os.environ.setdefault("NUMBA_DISABLE_JIT", "1")


def run(name: str, task: PeerTask, seed: int, state: dict[str, Any]) -> None:
    """`state` carries the population on to the next reference point."""
    (_run_classic if find_spec("desdeo") is None else _run_desdeo2)(name, task, seed, state)


def _run_classic(name: str, task: PeerTask, seed: int, state: dict[str, Any]) -> None:
    from desdeo_emo.EAs import NSGAIII, RVEA
    from desdeo_problem import MOProblem, ScalarConstraint, VectorObjective, variable_builder

    size, count = task.space.dimension, len(task.reference)
    constrained = name == "RVEA"  # it reads a constraint as held at <= 0; NSGA-III reads none

    class Counted(MOProblem):
        ideal_fitness: Floats

        def evaluate(self, points: Floats, use_surrogate: bool = False) -> Any:
            objectives, constraints = task.outputs(points, penalised=not constrained)
            self.ideal = self.ideal_fitness = np.minimum(self.ideal_fitness, objectives.min(axis=0))
            return _ClassicResults(objectives, objectives, constraints if self.n_of_constraints else None)

    if "evolver" not in state:
        names = [f"f{i}" for i in range(count)]
        limits = [ScalarConstraint(f"g{i}", size, count, None) for i in range(task.constraint_count * constrained)]
        variables = variable_builder([f"x{i}" for i in range(size)], [0.5] * size, [0] * size, [1] * size)
        problem = Counted([VectorObjective(names, None)], variables, limits or None, np.ones(count), np.zeros(count))
        # desdeo-problem 1.6 renamed what desdeo-emo reads.
        problem.ideal_fitness, problem.nadir_fitness, problem.fitness_names = (np.zeros(count), np.ones(count), names)
        Counted.n_of_fitnesses = count
        resolution = LATTICE_RESOLUTIONS.get(count, 2)
        state["evolver"] = {"RVEA": RVEA, "NSGA-III": NSGAIII}[name](
            problem, lattice_resolution=resolution, interact=True
        )
        state["evolver"].set_interaction_type("Reference point")
    evolver = state["evolver"]
    evolver.n_gen_per_iter = task.budget // len(evolver.selection_operator.vectors.values) + 1
    with mock.patch.object(np, "int", int, create=True):  # NSGA-III uses this alias, which NumPy has dropped
        while True:
            request = evolver.requests()[0]
            columns = request.content["dimensions_data"].columns
            request.response = pd.DataFrame([np.maximum(task.reference, 1e-6)], columns=columns)
            evolver.iterate(request)


@dataclass(frozen=True, eq=False)
class _ClassicResults:
    objectives: Floats
    fitness: Floats
    constraints: Floats | None
    uncertainity: None = None  # desdeo-problem's spelling


def _run_desdeo2(name: str, task: PeerTask, seed: int, state: dict[str, Any]) -> None:
    import polars as pl
    from desdeo.emo.options import algorithms, generator, templates
    from desdeo.problem import SimulatorEvaluator

    problem = _desdeo2_placeholder(task, constrained=name != "DESDEO XLEMOO")
    inputs, outputs = [v.symbol for v in problem.variables], [o.symbol for o in problem.objectives]

    def evaluate(evaluator: Any, xs: Any, flat: bool = False) -> Any:
        points = np.column_stack([xs[symbol] for symbol in inputs])
        if (outcome := state.pop("start", None)) is None:  # the designs that it starts from are paid for already
            outcome = task.outputs(points, penalised=not problem.constraints)
            state.setdefault("seen", []).append((points, *outcome))
        objectives, constraints = outcome
        columns = dict(zip(outputs, objectives.T, strict=True))
        columns |= {f"{symbol}_min": values for symbol, values in columns.items()}
        columns |= {c.symbol: values for c, values in zip(problem.constraints or (), constraints.T, strict=False)}
        frame = pl.DataFrame(dict(zip(inputs, points.T, strict=True)) | columns)
        return frame.with_columns(expression.alias(symbol) for symbol, expression in evaluator.scalarization_funcs)

    options = getattr(algorithms, {"RVEA": "rvea", "NSGA-III": "nsga3"}.get(name, "xlemoo") + "_options")()
    options.preference = templates.ReferencePointOptions(
        preference=dict(zip(outputs, task.reference.tolist(), strict=True))
    )
    template = options.template
    template.seed, template.use_archive = seed + state.setdefault("runs", 0), False
    template.termination.max_generations = task.budget // POPULATION + 2
    if name != "DESDEO XLEMOO":
        template.generator.n_points = template.selection.reference_vector_options.number_of_vectors = POPULATION
    if "seen" in state:  # a run cannot be continued, so the next starts from the best designs for the new point
        points, objectives, constraints = map(np.vstack, zip(*state["seen"], strict=True))
        violation = np.maximum(constraints, 0).sum(axis=1)
        best = np.lexsort(((objectives - task.reference).max(axis=1), violation))[: template.generator.n_points]
        state["start"] = objectives[best], constraints[best]
        solutions = pl.DataFrame(points[best], schema=inputs, orient="row")
        template.generator = generator.ArchiveGeneratorOptions(solutions=solutions, outputs=solutions)
    # DESDEO 2 reaches outside functions only through files and URLs, so its evaluator is given ours.
    with mock.patch.object(SimulatorEvaluator, "evaluate", evaluate):
        while True:
            state["runs"] += 1
            templates.emo_constructor(emo_options=options, problem=problem)[0]()
            template.seed += 1


def _desdeo2_placeholder(task: PeerTask, constrained: bool) -> Any:
    """A problem of the right shape, whose formulas are never evaluated."""
    from desdeo.problem import Constraint, Objective, Problem, Variable

    variables = [
        Variable(name=f"x{i}", symbol=f"x_{i}", variable_type="real", lowerbound=0.0, upperbound=1.0)
        for i in range(task.space.dimension)
    ]
    objectives = [
        Objective(name=f"f{i}", symbol=f"f_{i}", func="x_0 + 0", ideal=0, nadir=1) for i in range(len(task.reference))
    ]
    constraints = [
        Constraint(name=f"g{i}", symbol=f"g_{i}", cons_type="<=", func="x_0 + 0")
        for i in range(task.constraint_count * constrained)
    ]
    return Problem(
        name="trial", description="", variables=variables, objectives=objectives, constraints=constraints or None
    )
