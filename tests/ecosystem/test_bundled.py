"""Each problem that comes with either DESDEO gets the values of its own evaluator, or is refused with a reason."""

import copy
import inspect
from importlib.util import find_spec

import numpy as np
import pytest

from desdeo_lemoo import EvaluationError, InputError, LEMOOMethod, Settings
from tests.helpers import needs

pytestmark = pytest.mark.slow
SIZES = {"n_variables": 4, "number_of_variables": 4, "n_objectives": 3, "download": False}
REFUSED = {
    "momip_ti7": "lower bound for 'x_1' must be a finite number",
    "simulator_problem": "lower bound for 'x_1' must be a finite number",
    "simple_constrained_quadratic_tensor_test_problem": "DESDEO cannot evaluate the problem's formulas",
}
"""All others must be solved."""


def solved(problem, count):
    """With very few evaluations, since only the conversion is in question."""
    method = LEMOOMethod(problem, settings=Settings(budget=4, certify=False), seed=0)
    answer = method.iterate(np.zeros(count))
    return answer.variables, answer.objectives, answer.feasible


def check(name, problem, count, evaluate):
    try:
        variables, objectives, feasible = solved(problem, count)
    except (InputError, EvaluationError) as error:
        assert name in REFUSED and REFUSED[name] in str(error), f"{name}: {error}"
        return
    true_objectives, violation = evaluate(problem, variables)
    assert name not in REFUSED and objectives == pytest.approx(true_objectives, rel=1e-9), name
    assert feasible == (violation <= 0) or 0 < violation < 1e-3, name  # an equality has a tolerance


def desdeo2_outputs(problem, design):
    from desdeo.problem import SimulatorEvaluator

    inputs, left = {}, list(design)
    for variable in problem.variables:
        shape = getattr(variable, "shape", ())
        inputs[variable.symbol] = [np.reshape([left.pop(0) for _ in np.ndindex(*shape)], shape).tolist()]
    row = SimulatorEvaluator(problem).evaluate(inputs).row(0, named=True)
    excess = [np.max(np.abs(row[c.symbol]) if c.cons_type == "=" else row[c.symbol]) for c in problem.constraints or ()]
    return [np.ravel(row[objective.symbol])[0] for objective in problem.objectives], max(excess, default=0)


@needs("desdeo")
def test_desdeo_2(tmp_path, monkeypatch):
    from desdeo.problem import Problem, testproblems

    monkeypatch.chdir(tmp_path)
    checked = 0
    for name in testproblems.__all__:
        build = getattr(testproblems, name)
        given = SIZES | {"cache_dir": tmp_path, "file_dir": tmp_path}
        try:
            problem = build(**{key: given[key] for key in inspect.signature(build).parameters if key in given})
        except FileNotFoundError:  # its data is not in DESDEO's package
            continue
        problem = getattr(problem, "base_problem", problem)
        if isinstance(problem, Problem):
            check(name, problem, len(problem.objectives), desdeo2_outputs)
            checked += 1
    assert checked >= 50


def classic_outputs(problem, design):
    results = copy.copy(problem).evaluate(design[None].copy())
    return results.objectives[0], 0 if results.constraints is None else -results.constraints.min()


@needs("desdeo_problem")
def test_classic():
    from desdeo_problem import testproblems

    problems = {name: getattr(testproblems, name)() for name in testproblems.__all__ if name != "test_problem_builder"}
    if find_spec("optproblems"):
        problems |= {f"ZDT{i}": testproblems.test_problem_builder(f"ZDT{i}") for i in (1, 2, 3, 4, 6)}
        problems |= {f"DTLZ{i}": testproblems.test_problem_builder(f"DTLZ{i}", 6, 3) for i in range(1, 8)}
    for name, problem in problems.items():
        check(name, problem, problem.n_of_objectives, classic_outputs)
    assert len(problems) >= 13
