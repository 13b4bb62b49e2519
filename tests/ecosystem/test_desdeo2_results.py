"""DESDEO 2's preferences, results, tables and surrogates."""

import pickle

import joblib
import numpy as np
import pytest

from desdeo_lemoo import InputError, Settings, explain_results, lemoo_emo_result, lemoo_solve_solutions
from desdeo_lemoo.ecosystem.convert import as_problem
from tests.ecosystem.test_desdeo2 import make
from tests.helpers import method_for, needs

pytestmark = [needs("desdeo"), pytest.mark.slow]
QUICK = {"settings": Settings(budget=60), "seed": 0}


def line():
    """Minimise cost = x + y and maximise gain = x, with y >= 0.5."""
    from desdeo.problem import Constraint, Objective

    objectives = [
        Objective(name="cost", symbol="c", func="x + y", ideal=0.5, nadir=2.5),
        Objective(name="gain", symbol="g", func="x + 0", maximize=True, ideal=2, nadir=0),
    ]
    floor = Constraint(name="floor", symbol="h", cons_type="<=", func="0.5 - y")
    return make([("x", "real", 0, 2), ("y", "real", 0, 2)], objectives, constraints=[floor])


def test_solver_results_have_the_shape_of_the_reference_point_method_and_the_true_optimum():
    from desdeo.mcdm import rpm_solve_solutions
    from desdeo.tools import ScipyMinimizeSolver, SolverResults

    point = {"c": 0.5, "g": 2}
    theirs = rpm_solve_solutions(line(), point, solver=ScipyMinimizeSolver)
    ours = lemoo_solve_solutions(line(), point, **QUICK)
    assert len(ours) == len(theirs) == 3 and all(isinstance(r, SolverResults) and r.success for r in ours)
    assert ours[0].optimal_objectives == pytest.approx({"c": 1.5, "g": 1}, abs=0.01)
    assert ours[0].model_dump().keys() == theirs[0].model_dump().keys()
    assert ours[1].optimal_objectives["g"] > 1.05 and ours[2].optimal_objectives["c"] < 1.45
    assert all(r.constraint_values == {"h": pytest.approx(0.5 - r.optimal_variables["y"])} for r in ours)
    assert ours[0].explanation.region.lower_stop[1] == "floor" and str(ours[0].explanation) in ours[0].message
    assert pickle.loads(pickle.dumps(ours))[0].answer.to_json() == ours[0].answer.to_json()
    assert len(lemoo_solve_solutions(line(), point, include_perturbed=False, **QUICK)) == 1

    explained = explain_results(theirs, point, problem=line(), settings=Settings(budget=100))
    designs = [[result.optimal_variables[symbol] for symbol in "xy"] for result in theirs]
    assert explained.variables.tolist() in designs and explained.feasible and explained.explanation.rules


def test_earlier_results_are_built_on_and_stay_as_they_were():
    first = lemoo_solve_solutions(line(), {"c": 0.5, "g": 2}, **QUICK)
    size = len(first[0].method.archive)
    second = lemoo_solve_solutions(line(), {"c": 2, "g": 1.5}, previous=first)
    assert len(first[0].method.archive) == size
    assert len(second[0].method.archive) == size + second[0].answer.evaluations
    other = line().model_copy(
        update={"constraints": [line().constraints[0].model_copy(update={"func": ["Negate", "y"]})]}
    )
    with pytest.raises(InputError, match="another problem"):
        lemoo_solve_solutions(other, {"c": 2, "g": 1.5}, previous=first)


def test_every_preference_object_is_understood():
    from desdeo.api.models import preference as api
    from desdeo.emo.options import templates as emo

    solution, first = {"c": [2.0], "g": [1.5]}, lemoo_solve_solutions(line(), {"c": 1.5, "g": 1}, **QUICK)
    for preference, gains in [
        (api.ReferencePoint(aspiration_levels={"c": 1, "g": 0.5}), [0.5]),
        (emo.ReferencePointOptions(preference={"c": 1, "g": 0.5}), [0.5]),
        (api.Bounds(lower_bounds={"c": None, "g": 1.7}, upper_bounds={"c": None, "g": None}), [1.7]),
        (api.PreferredRanges(preferred_ranges={"c": [0.7, 0.9], "g": [0.2, 0.4]}), [0.3]),
        (
            emo.DesirableRangesOptions(aspiration_levels={"c": 0.7, "g": 0.4}, reservation_levels={"c": 0.9, "g": 0.2}),
            [0.3],
        ),
        (api.PreferredSolutions(preferred_solutions=solution), [1.5]),
        (emo.PreferredSolutionsOptions(preference=solution), [1.5]),
        (api.NonPreferredSolutions(non_preferred_solutions={"c": [1.5], "g": [1]}), [0.8, 1.2]),
        (emo.NonPreferredSolutionsOptions(preference={"c": [1.5], "g": [1]}), [0.8, 1.2]),
    ]:
        settings = Settings(budget=20, solutions=1, certify=False)
        found = lemoo_solve_solutions(line(), preference, previous=first, settings=settings)[0]
        assert np.abs(found.optimal_objectives["g"] - np.array(gains)).min() < 0.02, preference


def test_an_emo_result_agrees_with_desdeos_evaluator_on_tensor_valued_constraints():
    from desdeo.problem import SimulatorEvaluator
    from desdeo.problem.testproblems import multi_valued_constraint_problem
    from desdeo.tools.generics import EMOResult

    problem = multi_valued_constraint_problem()
    result = lemoo_emo_result(
        problem, [0] * len(problem.objectives), settings=Settings(budget=120, solutions=6), seed=0
    )
    assert isinstance(result, EMOResult) and len(result.optimal_variables) == 6
    flat, inputs = result.optimal_variables.to_numpy(), {}
    for variable in problem.variables:
        shape = getattr(variable, "shape", ())
        values, flat = np.hsplit(flat, [int(np.prod(shape))])
        inputs[variable.symbol] = values.reshape(6, *shape).tolist()
    true = SimulatorEvaluator(problem).evaluate(inputs)
    for symbol in result.optimal_outputs.columns:
        assert np.allclose(result.optimal_outputs[symbol].to_list(), true[symbol].to_list()), symbol
    assert max(np.max(true[c.symbol].to_list()) for c in problem.constraints) <= 0
    assert max(np.size(true[c.symbol].to_list()[0]) for c in problem.constraints) > 1
    assert explain_results(result, [0] * len(problem.objectives), problem=problem, **QUICK).feasible


@pytest.mark.parametrize("size", [1e-9, 1e9])
def test_an_equality_holds_whatever_its_scale(size):
    from desdeo.problem import Constraint

    circle = Constraint(
        name="circle", symbol="h", cons_type="=", func=["Multiply", size, ["Add", ["Square", "x"], ["Square", "y"], -1]]
    )
    problem = make([("x", "real", 0, 2), ("y", "real", 0, 2)], ["2 - x", "2 - y"], constraints=[circle])
    best = lemoo_solve_solutions(problem, [0, 0], include_perturbed=False, settings=Settings(budget=80), seed=0)[0]
    x, y = best.optimal_variables.values()
    assert best.success and [x, y] == pytest.approx([0.5**0.5] * 2, abs=2e-3)
    assert best.constraint_values["h"] / size == pytest.approx(x**2 + y**2 - 1, abs=1e-9)


def test_a_data_based_problem_is_solved_on_its_own_rows():
    from desdeo.problem import Constraint, DiscreteRepresentation, Objective

    x = np.arange(50) / 10
    data = DiscreteRepresentation(variable_values={"x": x.tolist()}, objective_values={"y": np.sqrt(x).tolist()})
    measured = Objective(name="yield", symbol="y", objective_type="data_based", maximize=True)
    problem = make(
        [("x", "real", None, None)],
        [measured, "2 * x"],
        discrete_representation=data,
        constraints=[Constraint(name="cap", symbol="h", cons_type="<=", func="y - 2")],
    )
    best = lemoo_solve_solutions(problem, {"y": 9, "f_1": 10}, **QUICK)[0]
    assert best.optimal_variables == {"x": 4} and best.optimal_objectives == {"y": 2, "f_1": 8}
    assert best.answer.scale.ideal.tolist() == [2, 0]


def test_surrogates_are_evaluated(tmp_path):
    from desdeo.problem import Objective
    from sklearn.linear_model import LinearRegression

    joblib.dump(LinearRegression().fit([[0, 0], [1, 0], [0, 1]], [3, 5, 2]), tmp_path / "model")
    learnt = Objective(
        name="s", symbol="s", objective_type="surrogate", surrogates=[tmp_path / "model"], ideal=2, nadir=5
    )
    answer = method_for(make([("x", "real", 0, 1), ("y", "real", 0, 1)], [learnt, "x + 1"]), budget=20).iterate([0, 0])
    assert answer.objectives == pytest.approx([2, 1], abs=1e-3)


def test_a_file_simulator_gets_a_large_batch_in_parts_that_any_system_allows(tmp_path):
    from desdeo.problem import Objective, Simulator

    script = tmp_path / "simulator.py"
    script.write_text(
        "import ast, json, sys\nassert len(' '.join(sys.argv)) < 32_767\n"
        "print(json.dumps({'s': [2 * v for v in ast.literal_eval(sys.argv[2])['x']]}))"
    )
    objective = Objective(name="s", symbol="s", simulator_path=script, objective_type="simulator")
    problem = make([("x", "real", 0, 1)], [objective], simulators=[Simulator(name="sim", symbol="sim", file=script)])
    designs = np.random.default_rng(0).random((8000, 1))
    assert np.array_equal(as_problem(problem).model(designs)[0], 2 * designs)
