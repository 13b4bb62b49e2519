"""DESDEO 2: its problems, problem files and operators."""

import copy
import threading
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.core.errors import InputError
from desdeo_lemoo.core.inputs import listed, unique_names
from desdeo_lemoo.core.limits import MAX_FILE_BYTES, MAX_VARIABLES, check_limit
from desdeo_lemoo.core.problem import Problem, equality_names
from desdeo_lemoo.core.space import Space


def is_desdeo2(candidate: Any) -> bool:
    return any(base.__module__.startswith("desdeo.") for base in type(candidate).__mro__)


def is_problem(candidate: Any) -> bool:
    return is_desdeo2(candidate) and hasattr(candidate, "get_flattened_variables")


class _Model:
    def __init__(self, problem: Any) -> None:
        self.problem = problem
        self._per_thread = threading.local()

    def __reduce__(self) -> tuple[Any, ...]:
        return _Model, (self.problem,)  # an evaluator that has been used does not pickle

    def evaluator(self) -> Any:
        from desdeo.problem import SimulatorEvaluator

        if not hasattr(self._per_thread, "evaluator"):
            self._per_thread.evaluator = SimulatorEvaluator(self.problem)
        return self._per_thread.evaluator

    def __call__(self, designs: Floats) -> tuple[Any, Any]:
        inputs, start = {}, 0
        for variable in self.problem.variables:
            shape = getattr(variable, "shape", ())
            stop = start + int(np.prod(shape))
            values = designs[:, start:stop].reshape(len(designs), *shape)
            # Simulators get integers as integers; in formulas they would overflow or be divided whole.
            whole = variable.variable_type != "real" and self.problem.simulators
            inputs[variable.symbol] = (values.astype(int) if whole else values).tolist()
            start = stop
        return read_outputs(self.problem, self.evaluator().evaluate(inputs))


def read_outputs(problem: Any, results: Any) -> tuple[Floats, Floats | None]:
    """Objectives and constraints from a frame of outputs. DESDEO 2's constraints hold at <= 0 or = 0."""

    def column(output: Any) -> Floats:
        values = np.array(results[output.symbol].to_list(), dtype=float)
        if values.size != len(results):
            raise InputError(f"{output.name!r} is tensor-valued; objectives and constraints must be scalar.")
        return values.ravel()

    constraints: list[Floats] = []
    for constraint in problem.constraints or ():
        value = column(constraint)
        equality = constraint.cons_type == "="
        constraints += [-value, value] if equality else [-value]
    objectives = np.column_stack([column(objective) for objective in problem.objectives])
    return objectives, np.column_stack(constraints) if constraints else None


def to_problem(problem: Any) -> Problem:
    objectives = problem.objectives
    if tabular := [o.name for o in objectives if o.objective_type == "data_based"]:
        raise InputError(
            f"Data-based objectives ({listed(tabular)}) cannot be evaluated at new designs. "
            "Fit a surrogate to the data, or explain the table with `lemoo explain`."
        )
    check_limit(sum(int(np.prod(getattr(v, "shape", ()))) for v in problem.variables), MAX_VARIABLES, "variables")
    variables = problem.get_flattened_variables()
    binary = [v.variable_type == "binary" for v in variables]
    space = Space.checked(
        [0 if b and v.lowerbound is None else v.lowerbound for v, b in zip(variables, binary, strict=True)],
        [1 if b and v.upperbound is None else v.upperbound for v, b in zip(variables, binary, strict=True)],
        [v.variable_type != "real" for v in variables],
        _variable_names(variables),
    )
    constraint_names: list[str] = []
    for c in problem.constraints or ():
        constraint_names += equality_names(c.name) if c.cons_type == "=" else [c.name]
    return Problem(
        space=space,
        model=_Model(problem),
        objective_names=unique_names(f"{o.name} [{o.unit}]" if o.unit else o.name for o in objectives),
        objective_symbols=tuple(o.symbol for o in objectives),
        constraint_names=unique_names(constraint_names),
        maximize=np.array([o.maximize for o in objectives]),
        ideal=np.array([np.inf if o.ideal is None else o.ideal for o in objectives], float),
        nadir=np.array([np.inf if o.nadir is None else o.nadir for o in objectives], float),
        label=problem.name,
    )


def _variable_names(variables: list[Any]) -> list[str]:
    """The elements of a tensor may share its name; their symbols tell them apart."""
    names = [variable.name for variable in variables]
    return [v.name if names.count(v.name) == 1 else f"{v.name} ({v.symbol})" for v in variables]


def _runs_code(problem: Any) -> list[str]:
    """What evaluating the problem would run, fetch or unpickle."""
    functions = [*problem.objectives, *(problem.constraints or ()), *(problem.extra_funcs or ())]
    return [
        *(f"run {str(s.file)!r}" if s.file else f"call {s.url.url!r}" for s in problem.simulators or ()),
        *(f"unpickle {str(path)!r}" for function in functions for path in function.surrogates or ()),
    ]


def read_problem(path: Path, *, trust: bool) -> Any:
    """A problem's JSON file. Reading runs nothing, but evaluating may."""
    if find_spec("desdeo") is None:
        raise InputError(f"{path} would be a DESDEO 2 problem, and DESDEO 2 needs Python 3.12 or later.")
    from desdeo.problem import Problem as Desdeo2Problem

    check_limit(path.stat().st_size, MAX_FILE_BYTES, "bytes")
    try:
        problem = Desdeo2Problem.model_validate_json(path.read_text(encoding="utf-8-sig"), by_name=True)
    except Exception as error:  # its validators raise many kinds
        raise InputError(f"{path} is not a DESDEO 2 problem file: {error}") from error
    if (actions := _runs_code(problem)) and not trust:
        raise InputError(f"Evaluating {path} would {' and '.join(actions)}. If you trust it, pass --trust.")
    return problem


@dataclass(frozen=True)
class Desdeo2Operator:
    """Any DESDEO 2 crossover or mutation."""

    operator: Any
    mates: bool

    def __call__(self, designs: Floats, rng: np.random.Generator) -> Floats:
        import polars as pl

        # A copy with our generator: the run's seed decides, and the user's operator stays as it was.
        operator = copy.copy(self.operator)
        operator.rng = rng
        frame = pl.DataFrame(designs, schema=operator.variable_symbols, orient="row")
        if self.mates:
            children = operator.do(population=frame, to_mate=list(range(len(designs))))
        else:
            children = operator.do(frame, frame)
        return np.asarray(children.select(operator.variable_symbols).to_numpy(), float)
