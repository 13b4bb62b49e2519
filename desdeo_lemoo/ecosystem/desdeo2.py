"""DESDEO 2: its problems, problem files and operators."""

import copy
from dataclasses import dataclass
from hashlib import sha256
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from pydantic_core import from_json, to_json

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.core.errors import InputError
from desdeo_lemoo.core.inputs import listed, unique_names
from desdeo_lemoo.core.limits import MAX_FILE_BYTES, MAX_VARIABLES, check_limit
from desdeo_lemoo.core.problem import Problem
from desdeo_lemoo.core.space import Space
from desdeo_lemoo.core.variables import Levels
from desdeo_lemoo.ecosystem.desdeo2_model import Desdeo2Model, Layout
from desdeo_lemoo.ecosystem.tabulated import table_problem


def is_desdeo2(candidate: Any) -> bool:
    return any(base.__module__.startswith("desdeo.") for base in type(candidate).__mro__)


def is_problem(candidate: Any) -> bool:
    return is_desdeo2(candidate) and (hasattr(candidate, "get_flattened_variables") or has_scenarios(candidate))


def has_scenarios(problem: Any) -> bool:
    return hasattr(problem, "get_scenario_problem")


def probabilities(model: Any) -> dict[str, float]:
    """By leaf. They are read from a copy, since DESDEO caches them in a form that keeps a model from being pickled."""
    if not (found := dict(model.model_copy().leaf_scenarios)):
        raise InputError("The scenario model has no scenarios: no leaf of its tree is in `scenarios`.")
    return found


def leaves(model: Any) -> dict[str, Any]:
    return {name: model.get_scenario_problem(name) for name in probabilities(model)}


def digest(problem: Any) -> str:
    """It changes with anything that a run depends on, except the contents of simulators' and surrogates' files."""
    if has_scenarios(problem):
        tree = [problem.scenario_tree, problem.anticipation_stop, probabilities(problem)]
        return sha256(to_json([*tree, *map(digest, leaves(problem).values())])).hexdigest()
    only_shown = {"description", "initial_value", "initial_values"}
    parts = (problem.variables, problem.constants, problem.objectives, problem.constraints, problem.extra_funcs)
    items = [item for part in (*parts, problem.simulators) for item in part or ()]
    fields = [{key: value for key, value in vars(item).items() if key not in only_shown} for item in items]
    return sha256(to_json([problem.name, fields, problem.discrete_representation], serialize_unknown=True)).hexdigest()


def to_problem(problem: Any) -> Problem:
    check_limit(sum(int(np.prod(getattr(v, "shape", ()))) for v in problem.variables), MAX_VARIABLES, "variables")
    objectives, variables = problem.objectives, problem.get_flattened_variables()
    tabulated = [o for o in objectives if o.objective_type == "data_based"]
    designs = _tabulated_designs(problem, tabulated) if tabulated else None
    layout = Layout.of(problem)
    described: dict[str, Any] = {
        "objective_names": unique_names(f"{o.name} [{o.unit}]" if o.unit else o.name for o in objectives),
        "objective_symbols": tuple(o.symbol for o in objectives),
        "constraint_names": layout.constraint_names,
        "maximize": np.array([o.maximize for o in objectives]),
        "ideal": np.array([np.inf if o.ideal is None else o.ideal for o in objectives], float),
        "nadir": np.array([np.inf if o.nadir is None else o.nadir for o in objectives], float),
        "label": problem.name,
    }
    if designs is not None and not (problem.simulators or _surrogates(problem)):
        results = _tabulated_results(layout, designs, tabulated)
        return table_problem(designs, *results, _variable_names(variables), **described)
    if designs is not None:  # its other outputs cost a run each
        names, kinds = unique_names(_variable_names(variables)), [Levels(np.unique(c).tolist()) for c in designs.T]
        return Problem(Space(names, tuple(kinds), table=np.unique(designs, axis=0)), Desdeo2Model(layout), **described)
    binary = [v.variable_type == "binary" for v in variables]
    space = Space.checked(
        [0 if b and v.lowerbound is None else v.lowerbound for v, b in zip(variables, binary, strict=True)],
        [1 if b and v.upperbound is None else v.upperbound for v, b in zip(variables, binary, strict=True)],
        [v.variable_type != "real" for v in variables],
        _variable_names(variables),
    )
    return Problem(space, Desdeo2Model(layout), noisy=None if problem.simulators else False, **described)


def _tabulated_designs(problem: Any, tabulated: list[Any]) -> Floats:
    data, variables = problem.discrete_representation, problem.get_flattened_variables()
    if data is None:
        raise InputError(f"Data-based objectives ({listed(o.name for o in tabulated)}) need a discrete representation.")
    columns = data.variable_values | data.objective_values
    if lacking := [item.name for item in (*variables, *tabulated) if item.symbol not in columns]:
        raise InputError(f"The problem's discrete representation has no values for {listed(lacking)}.")
    if len({len(columns[item.symbol]) for item in (*variables, *tabulated)}) > 1:
        raise InputError("The columns of the problem's discrete representation differ in length.")
    return np.array([columns[variable.symbol] for variable in variables], dtype=float).T


def _tabulated_results(layout: Layout, designs: Floats, tabulated: list[Any]) -> tuple[Floats, Floats | None]:
    """DESDEO would search the whole table for each row. So its formulas get the data as further variables."""
    from desdeo.problem import Variable

    problem, given = layout.problem, {o.symbol: f"{o.symbol}_tabulated" for o in tabulated}
    as_formulas = [
        o.model_copy(update={"objective_type": "analytical", "func": ["Add", given[o.symbol], 0]})
        if o.symbol in given
        else o
        for o in problem.objectives
    ]
    variables = [*problem.variables, *(Variable(name=s, symbol=s, variable_type="real") for s in given.values())]
    changed = problem.model_copy(
        update={"variables": variables, "objectives": as_formulas, "discrete_representation": None}
    )
    data = np.array([problem.discrete_representation.objective_values[symbol] for symbol in given], dtype=float).T
    return Desdeo2Model(Layout(changed, layout.shapes))(np.hstack([designs, data]))


def _variable_names(variables: list[Any]) -> list[str]:
    """The elements of a tensor may share its name; their symbols tell them apart."""
    names = [variable.name for variable in variables]
    return [v.name if names.count(v.name) == 1 else f"{v.name} ({v.symbol})" for v in variables]


def runs_code(problem: Any) -> list[str]:
    """What evaluating the problem would run, fetch or unpickle, beyond the problems that DESDEO provides."""
    simulators = [simulator for simulator in _simulators(problem) if not _is_provided(simulator)]
    return [
        *(f"run {str(s.file)!r}" if s.file else f"call {s.url.url!r}" for s in simulators),
        *(f"unpickle {str(path)!r}" for path in _surrogates(problem)),
    ]


def _is_provided(simulator: Any) -> bool:
    """Its options go to the provider's own code, where any text but the problem's name could name a program."""
    options = (value for key, value in (simulator.parameter_options or {}).items() if key != "name")
    return not simulator.file and simulator.url.url.startswith("desdeo://") and not any(map(_has_text, options))


def _has_text(value: Any) -> bool:
    if isinstance(value, dict | list):
        return any(map(_has_text, value.values() if isinstance(value, dict) else value))
    return isinstance(value, str)


def _simulators(problem: Any) -> list[Any]:
    return getattr(problem, "base_problem", problem).simulators or []


def _surrogates(problem: Any) -> list[Any]:
    if has_scenarios(problem):
        return list(dict.fromkeys(path for leaf in leaves(problem).values() for path in _surrogates(leaf)))
    functions = [*problem.objectives, *(problem.constraints or ()), *(problem.extra_funcs or ())]
    return [path for function in functions for path in function.surrogates or ()]


def read_problem(path: Path, *, trust: bool) -> Any:
    """The JSON file of a problem or a scenario model. Reading runs nothing, but evaluating may."""
    if find_spec("desdeo") is None:
        raise InputError(f"{path} would be a DESDEO 2 problem, and DESDEO 2 needs Python 3.12 or later.")
    from desdeo.problem import Problem as Desdeo2Problem
    from desdeo.problem import ScenarioModel

    check_limit(path.stat().st_size, MAX_FILE_BYTES, "bytes")
    try:
        text = path.read_text(encoding="utf-8-sig")
        kind = ScenarioModel if "base_problem" in from_json(text) else Desdeo2Problem
        problem = kind.model_validate_json(text, by_name=True)
    except Exception as error:  # its validators raise many kinds
        raise InputError(f"{path} is not a DESDEO 2 problem file: {error}") from error
    if (actions := runs_code(problem)) and not trust:
        raise InputError(f"Evaluating {path} would {' and '.join(actions)}. If you trust it, pass --trust.")
    return problem


def simulator_files(path: Path) -> list[Path]:
    """The scripts and surrogate models that a problem's JSON file names."""
    problem = read_problem(path, trust=True)
    named = [*(simulator.file for simulator in _simulators(problem)), *_surrogates(problem)]
    return [Path(name) for name in dict.fromkeys(named) if name and Path(name).is_file()]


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
