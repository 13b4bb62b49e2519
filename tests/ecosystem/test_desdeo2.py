import json

import numpy as np
import pytest

from desdeo_lemoo import InputError, LEMOOMethod, Settings, explain_results
from desdeo_lemoo.ui.loading import load_problem, source_digest
from tests.helpers import method_for, needs

pytestmark = needs("desdeo")


def make(variables, objectives, **parts):
    from desdeo.problem import Objective, Problem, Variable

    variables = [
        Variable(name=v[0], symbol=v[0], variable_type=v[1], lowerbound=v[2], upperbound=v[3])
        if isinstance(v, tuple)
        else v
        for v in variables
    ]
    objectives = [
        Objective(name=f"f{i}", symbol=f"f_{i}", func=o, ideal=0, nadir=10) if isinstance(o, str) else o
        for i, o in enumerate(objectives)
    ]
    return Problem(name="test", description="", variables=variables, objectives=objectives, **parts)


@pytest.mark.slow
def test_integer_binary_and_tensor_variables():
    from desdeo.problem import TensorVariable

    tensor = TensorVariable(name="T", symbol="T", variable_type="real", shape=[2, 2], lowerbounds=0, upperbounds=4)
    formula = "(n - 3)**2 + (1 - b) + (T[1, 2] - 1)**2 + (T[2, 1] - 2)**2 + T[1, 1] + (4 - T[2, 2])"
    problem = make([("n", "integer", 0, 9), tensor, ("b", "binary", None, None)], [formula])
    assert method_for(problem, budget=150, certify=False).iterate({"f_0": 0}).variables == pytest.approx(
        [3, 0, 1, 2, 4, 1], abs=0.01
    )


@pytest.mark.slow
def test_an_equality_constraint_holds():
    from desdeo.problem import Constraint

    circle = Constraint(name="circle", symbol="h", cons_type="=", func="x**2 + y**2 - 1")
    problem = make(
        [("x", "real", 0, 2), ("y", "real", 0, 2), ("z", "real", 0, 1)], ["2 - x", "2 - y"], constraints=[circle]
    )
    answer = method_for(problem, budget=300).iterate([0, 0])
    assert answer.feasible and answer.variables[:2] == pytest.approx([0.5**0.5] * 2, abs=1e-3)
    assert answer.explanation.region.status[2] == "free"


def test_a_simulator_runs_only_when_its_file_is_trusted(tmp_path):
    from desdeo.problem import Objective, Simulator

    script = tmp_path / "simulator.py"
    script.write_text(
        "import ast, json, sys\nx = ast.literal_eval(sys.argv[2])['x']\n"
        "print(json.dumps({'s': [(v - 1) ** 2 for v in x]}))"
    )
    objective = Objective(name="s", symbol="s", simulator_path=script, objective_type="simulator", ideal=0, nadir=4)
    problem = make([("x", "real", 0, 3)], [objective], simulators=[Simulator(name="sim", symbol="sim", file=script)])
    problem.save_to_json(tmp_path / "problem.json")
    with pytest.raises(InputError, match=r"would run .*simulator\.py.*--trust"):
        load_problem(str(tmp_path / "problem.json"))
    answer = method_for(load_problem(str(tmp_path / "problem.json"), trust=True), budget=12).iterate([0])
    assert answer.variables == pytest.approx([1], abs=0.02)
    before = source_digest(str(tmp_path / "problem.json"))
    script.write_text("print('another model')")
    assert source_digest(str(tmp_path / "problem.json")) != before


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda data: data["objectives"][0].update(surrogates=["model.pkl"]), "would unpickle 'model.pkl'"),
        (
            lambda data: data.update(simulators=[{"name": "s", "symbol": "s", "url": {"url": "http://127.0.0.1:1/"}}]),
            "would call",
        ),
        (lambda data: data.pop("variables"), "not a DESDEO 2 problem"),
    ],
)
def test_problem_files_that_are_unsafe_or_broken_are_refused(tmp_path, change, message):
    path = tmp_path / "problem.json"
    make([("x", "real", 0, 3)], ["x + 1"]).save_to_json(path)
    assert method_for(load_problem(str(path))).evaluate([2]).objectives == [3]
    change(data := json.loads(path.read_text()))
    path.write_text(json.dumps(data))
    with pytest.raises(InputError, match=message):
        load_problem(str(path))


def test_what_cannot_be_solved_is_refused_by_name():
    from desdeo.problem import Objective

    with pytest.raises(InputError, match="upper bound for 'x'"):
        LEMOOMethod(make([("x", "real", 0, None)], ["x + 1"]))
    with pytest.raises(InputError, match=r"Data-based objectives \('yield'\) need"):
        LEMOOMethod(make([("x", "real", 0, 1)], [Objective(name="yield", symbol="y", objective_type="data_based")]))


def test_its_operators_breed_and_the_seed_decides():
    from desdeo.emo.operators.crossover import SimulatedBinaryCrossover
    from desdeo.emo.operators.mutation import BoundedPolynomialMutation
    from desdeo.tools.patterns import Publisher

    problem = make([("x", "real", 5, 9), ("y", "real", -3, 3)], ["(x - 6)**2 + y**2"])
    shared = {"problem": problem, "seed": 0, "verbosity": 0, "publisher": Publisher()}
    operators = {"crossover": SimulatedBinaryCrossover(**shared), "mutation": BoundedPolynomialMutation(**shared)}
    first, again, plain = (
        LEMOOMethod(problem, settings=Settings.paper(generations=15, learner="cart", **given), seed=0)
        .iterate([0])
        .variables
        for given in (operators, operators, {})
    )
    assert first.tolist() == again.tolist() != plain.tolist() and first == pytest.approx([6, 0], abs=0.1)


@pytest.mark.slow
def test_its_emo_results_are_explained():
    from desdeo.emo.options import algorithms, templates

    problem = make([("x", "real", 0, 3), ("y", "real", 0, 3)], ["x**2 + y", "(x - 3)**2 + y"])
    options = algorithms.nsga3_options()
    options.template.termination.max_generations = 10
    answer = explain_results(
        templates.emo_constructor(emo_options=options, problem=problem)[0](), [0, 0], problem=problem
    )
    assert answer.explanation.region.certified and np.allclose(answer.variables, [1.5, 0], atol=0.15)
