"""DESDEO 2's scenario models, held against its own combined problem."""

import pickle

import numpy as np
import pytest
from scipy.optimize import differential_evolution

from desdeo_lemoo import InputError, LEMOOMethod, Settings, explain_results, lemoo_solve_solutions
from desdeo_lemoo.ui.loading import load_problem
from tests.ecosystem.test_desdeo2 import make
from tests.helpers import needs

pytestmark = [needs("desdeo"), pytest.mark.slow]


def evaluator_of(model):
    from desdeo.problem import PolarsEvaluator
    from desdeo.tools.scenarios import build_combined_scenario_problem

    problem, symbols = build_combined_scenario_problem(model)
    evaluate = PolarsEvaluator(problem).evaluate
    return lambda variables: evaluate(variables).to_dict(as_series=False), symbols


def model_of(tree=("a", "b"), scenarios=None, **parts):
    from desdeo.problem import Scenario, ScenarioModel

    base = make([("x", "real", 0, 1), ("y", "real", 0, 1)], ["x", "1 - x + y"])
    scenarios = {name: Scenario(**own) for name, own in (scenarios or {"a": {}, "b": {}}).items()}
    tree = list(tree) if isinstance(tree, tuple) else tree
    return ScenarioModel(scenario_tree=tree, base_problem=base, scenarios=scenarios, **parts)


@pytest.mark.parametrize("over", ["worst", "mean"])
def test_results_have_the_values_and_symbols_of_the_combined_problem(over):
    from desdeo.problem.testproblems import simple_scenario_model

    model, settings = simple_scenario_model(), Settings(budget=200, certify=False, over_scenarios=over)
    results = lemoo_solve_solutions(model, {"f_1": 5, "f_2": 0, "f_3": 0}, settings=settings, seed=0)
    assert pickle.loads(pickle.dumps(model)) == model
    evaluate, symbols = evaluator_of(model)
    for result in results:
        assert list(result.optimal_variables) == ["x_1", "s_1_x_2", "s_2_x_2", "s_3_x_2"] and result.success
        true = {s: v[0] for s, v in evaluate({s: [v] for s, v in result.optimal_variables.items()}).items()}
        assert result.constraint_values == pytest.approx(
            {s: true[s] for leaves in symbols["constraints"].values() for s in leaves.values()}
        )
        for symbol, leaves in symbols["objectives"].items():
            each = [true[s] for s in leaves.values()]
            assert [result.extra_func_values[s] for s in leaves.values()] == pytest.approx(each)
            expected = max(each) if over == "worst" else np.dot(each, [0.2, 0.3, 0.5])
            assert result.optimal_objectives[symbol] == pytest.approx(expected)

    # Only s_1 and s_2 have con_4, which is 2 x_1 <= 5 in one and 5 x_1 <= 5 in the other.
    answer, x = results[0].answer, results[0].optimal_variables["x_1"]
    assert {m.constraint: m.margin for m in answer.margins}["con_4"] == pytest.approx(5 - 5 * x)
    assert x > 0.98 and (answer.scenarios.limiting, answer.scenarios.by) == ("s_2", "con_4")
    with pytest.raises(InputError, match="combined one"):
        explain_results(results, [0, 5, 0], problem=model)


def test_the_river_gets_its_best_design_in_the_worst_case_though_each_leaf_has_its_own_symbols():
    from desdeo.problem.testproblems import river_pollution_scenario

    model = river_pollution_scenario()
    assert len(LEMOOMethod(model).run.archive.space.names) == 12
    model = model.model_copy(update={"anticipation_stop": {"ROOT": ["x_1", "x_2"]}})
    evaluate, _ = evaluator_of(model)
    ideal, nadir, point = np.array([[0, 3.8, 3.65, 5.15], [9.7, 3, 2.8, -2], [2, 3.6, 3.3, 4]])

    def worst(x):
        true = evaluate({"x_1": x[0], "x_2": x[1]})
        each = [[true[f"scenario_{s}_f{i}_{s}"] for s in range(1, 7)] for i in (1, 2, 3)]
        return np.vstack([true["f4"], np.min(each, axis=1)]).T

    def shortfall(x):
        return ((worst(x) - point) / (nadir - ideal)).max(axis=1)

    best = differential_evolution(shortfall, [(0.3, 1)] * 2, vectorized=True, updating="deferred", polish=False, seed=0)
    method = LEMOOMethod(model, ideal, nadir, settings=Settings(budget=100, certify=False), seed=0)
    answer = method.iterate(dict(zip(["f4", "f1", "f2", "f3"], point, strict=True)))
    assert answer.objectives == pytest.approx(worst(answer.variables[:, None])[0])
    assert shortfall(answer.variables[:, None])[0] <= best.fun + 0.005


def test_a_subtree_shares_its_copy_within_the_bounds_of_all_its_leaves(tmp_path):
    from desdeo.problem import Variable

    model = model_of(
        tree={"ROOT": ["wet", "c"], "wet": ["a", "b"]},
        scenarios={"a": {}, "b": {"variables": {"y": 0}}, "c": {}},
        variables=[Variable(name="y, narrow", symbol="y", variable_type="real", lowerbound=0.25, upperbound=2)],
        anticipation_stop={"ROOT": ["x"], "wet": ["y"]},
    )
    (tmp_path / "model.json").write_text(model.model_dump_json())
    problem = load_problem(str(tmp_path / "model.json"))
    space = problem.space.of_designs
    assert space.names == ("x", "y (c)", "y (wet)") and problem.has_recourse
    assert space.lower.tolist() == [0, 0, 0.25] and space.upper.tolist() == [1, 1, 1]
    assert problem.model(problem.space.in_scenarios(np.array([0.5, 0.25, 0.75])))[0][:, 1].tolist() == [
        0.75,
        1.25,
        1.25,
    ]


def test_what_cannot_be_combined_is_refused_with_its_cause(tmp_path):
    from desdeo.problem import Objective

    def with_objective(symbol, **fields):
        objective = Objective(name="cost", symbol=symbol, **{"func": "x"} | fields)
        return model_of(objectives=[objective], scenarios={"a": {}, "b": {"objectives": {symbol: 0}}})

    for model, cause in (
        (with_objective("g"), "'a' lacks 'cost'"),
        (with_objective("f_0", maximize=True), "direction or unit of 'f_0'"),
        (model_of(tree={"ROOT": ["a"], "a": ["b"]}, scenarios={"a": {}}), "no scenarios"),
    ):
        with pytest.raises(InputError, match=cause):
            LEMOOMethod(model)
    stored = with_objective("f_0", func=None, objective_type="surrogate", surrogates=["model.skops"])
    (tmp_path / "model.json").write_text(stored.model_dump_json())
    with pytest.raises(InputError, match=r"unpickle.*--trust"):
        load_problem(str(tmp_path / "model.json"))
