import re
from itertools import product

import numpy as np
import pandas as pd
import pytest

from desdeo_lemoo import FunctionProblem, InputError, Settings, explain_results
from tests.helpers import Counter, method_for, true_good_share, two_wells, wells

DESIGNS = np.random.default_rng(0).random((300, 3))
OBJECTIVES = two_wells(DESIGNS)
BEST = DESIGNS[OBJECTIVES.max(axis=1).argmin()]


def test_arrays_are_explained_but_not_certified():
    answer = explain_results((DESIGNS, OBJECTIVES), [0, 0], ideal=[0, 0], nadir=[0.36, 0.36])
    assert answer.variables.tolist() == BEST.tolist() and answer.evaluations == 0
    assert "300 designs given" in str(answer) and "needs the problem" in answer.explanation.region.reason


def test_with_the_problem_the_region_is_certified():
    answer = explain_results((DESIGNS, OBJECTIVES), [0, 0], problem=wells())
    assert answer.variables.tolist() == BEST.tolist() and answer.explanation.region.certified
    assert true_good_share(wells(), answer) >= 0.95


def test_a_table_with_a_maximised_objective_a_constraint_and_failed_rows():
    table = pd.DataFrame(
        {"n": [1, 2, 3, 4, 5], "power": [10, 20, 30, 40, np.nan], "cost": [1, 2, 3, 4, 0], "slack": [1, 1, 1, -1, 1]}
    )
    names = {"variables": ["n"], "objectives": ["power", "cost"], "maximize": ["power"]}
    assert explain_results(table, [40, 4], **names).variables == [4]
    answer = explain_results(table, [40, 4], constraints=["slack"], **names)
    assert answer.variables == [3] and "0 failed, 1 pending" in " ".join(answer.notes)
    assert explain_results(table.astype(object).where(table.notna(), "failed"), [40, 4], **names).failed == 1
    with pytest.raises(InputError, match="'weight'"):
        explain_results(table, [0], variables=["n"], objectives=["weight"])


def test_columns_in_another_order_than_the_problems_are_refused():
    table = pd.DataFrame(np.hstack([DESIGNS, OBJECTIVES]), columns=["x1", "x2", "x3", "a", "b"])
    with pytest.raises(InputError, match="in the problem's order"):
        explain_results(table, [0, 0], problem=wells(objective_names=["a", "b"]), objectives=["b", "a"])


def factorial():
    """High yields need tin or zinc, and heat. The speed matters to nothing."""
    levels = ["iron", "lead", "tin", "wood", "zinc"], [20, 40, 60, 80, 100], [1, 2, 3], list("abcd")
    table = pd.DataFrame(product(*levels), columns=["metal", "heat", "speed", "batch"])
    scatter = np.random.default_rng(0).normal(0, 2, len(table))
    return table.assign(**{"yield": table.heat * np.where(table.metal.isin(["tin", "zinc"]), 0.9, 0.2) + scatter})


def test_rules_of_a_table_have_support_and_their_counts_are_true():
    table, names = factorial(), ["metal", "heat", "speed", "batch"]
    answer = explain_results(table, [100], variables=names, objectives=["yield"], maximize=["yield"])
    assert answer.values == table.loc[table["yield"].idxmax()].to_dict()
    explanation, rule = answer.explanation, answer.explanation.rules[0]
    good = table["yield"] >= answer.objectives[0] - explanation.region.tolerance[0]
    inside = rule.contains([explanation.space.numbers(row) for row in table[names].to_dict("records")])
    assert set(table.metal[inside]) == {"tin", "zinc"} and set(table.heat[inside]) == {100}
    assert (rule.support, rule.good, rule.precision) == (inside.sum(), good[inside].sum(), good[inside].mean())
    assert rule.contains(answer.variables) and rule.support >= 12 and 3 <= rule.held_out < rule.support
    text = " ".join(str(answer).split())
    assert (table["yield"] >= float(re.search(r"yield >= ([\d.]+\d)", text)[1])).tolist() == good.tolist()
    assert f"{good.sum()} of the 300 designs" in text and "eased" in text and "Read 300 rows" in text
    shares = dict(zip(names, answer.to_dict()["explanation"]["table"]["shares"][0], strict=True))
    assert shares["metal"] > shares["heat"] > 0.2 and shares["speed"] + shares["batch"] < 0.03


@pytest.mark.parametrize("seed", range(3))
def test_a_rules_precision_holds_for_new_designs(seed):
    rng = np.random.default_rng(seed)
    designs, new = rng.random((600, 4)), rng.random((40_000, 4))
    answer = explain_results((designs, two_wells(designs[:, :2])), [0, 0], seed=seed)
    good = (two_wells(new[:, :2]) - answer.objectives <= answer.explanation.region.tolerance).all(axis=1)
    assert answer.explanation.rules[0].support >= 11
    assert all(good[rule.contains(new)].mean() >= max(rule.precision, 0.6) for rule in answer.explanation.rules)


def test_results_that_are_mere_chance_get_no_rule_and_no_ranking():
    rng = np.random.default_rng(0)
    explanation = explain_results((rng.random((400, 5)), rng.random(400)), [0]).explanation
    assert explanation.table.rules == () and np.isnan(explanation.table.shares).all()


def test_rows_along_a_line_promise_nothing_for_the_box_around_them():
    line = np.linspace(0, 1, 300)
    designs = np.column_stack([line, line + np.random.default_rng(0).normal(0, 0.002, 300)])
    rules = explain_results((designs, (line - 0.5) ** 2), [0]).explanation.table.rules
    assert rules and all("clusters" in str(rule) for rule in rules)


def test_replicates_count_by_their_mean():
    table = pd.DataFrame({"metal": ["tin", "iron"] * 3, "cost": [0, 3, 6, 4, 9, 5]})
    answer = explain_results(table, [0], variables=["metal"], objectives=["cost"])
    assert answer.values == {"metal": "iron", "cost": 4} and answer.given == 2
    assert answer.uncertainty.standard_error == pytest.approx([3**-0.5])


def test_a_constraint_may_be_a_formula_on_any_column():
    table = pd.DataFrame({"wing": list("abcd"), "angle": [1, 2, 3, 4], "CD": [1, 2, 3, 4], "CL": [0.5, 0.6, 0.7, 0.8]})
    names = {"variables": ["wing", "angle"], "objectives": ["CD"]}
    answer = explain_results(table, [0], constraints=["CL >= 0.6", "wing != b"], **names)
    assert answer.values == {"wing": "c", "angle": 3, "CD": 3, "CL": 0.7}
    assert explain_results(table, [0], constraints="CL / CD > 1", **names).violated == ("CL / CD > 1",)


@pytest.mark.parametrize("how", [{}, {"constraints": ["mass"]}, {"problem": True}])
def test_our_own_archive_keeps_infeasible_designs_out_when_names_are_shared(how, tmp_path):
    names = {"objective_names": ["mass"], "constraint_names": ["mass"]}
    problem = FunctionProblem(lambda x: x, [0], [1], constraints=lambda x: x - 0.5, ideal=[0], nadir=[1], **names)
    method = method_for(problem, budget=8)
    method.add_evaluations([[0.1], [0.6]], [0.1, 0.6], [-0.4, 0.1])
    method.iterate([0])
    method.export_archive(tmp_path / "archive.csv")
    how = {"problem": problem} if "problem" in how else {"variables": ["x1"], "objectives": ["mass"], **how}
    for results in (method.end(), tmp_path / "archive.csv"):
        answer = explain_results(results, [0], settings=Settings(budget=20), **how)
        assert answer.feasible and answer.variables[0] == method.archive.x1[method.archive.x1 >= 0.5].min()


@pytest.mark.parametrize("change", [{"a": lambda t: t.a * 0.9}, {"a": lambda t: t.b, "b": lambda t: OBJECTIVES[:, 0]}])
def test_a_log_that_disagrees_with_the_problem_is_refused_by_line(change, tmp_path):
    table, counter = pd.DataFrame(np.hstack([DESIGNS, OBJECTIVES]), columns=["x1", "x2", "x3", "a", "b"]), Counter()
    table.assign(**change).to_csv(tmp_path / "log.csv", index=False)
    with pytest.raises(InputError, match=r"disagree .* line \d+ of .*log.csv, a is given as"):
        explain_results(tmp_path / "log.csv", [0, 0], problem=wells(counter, objective_names=["a", "b"]))
    assert len(counter.designs) <= 3


def test_one_wrong_row_cannot_win():
    objectives = OBJECTIVES.copy()
    objectives[7] = 0.01
    with pytest.raises(InputError, match="design 8"):
        explain_results((DESIGNS, objectives), [0, 0], problem=wells())


@pytest.mark.parametrize("noise", [0, 0.005])
def test_a_rounded_or_noisy_log_is_accepted_and_checked_within_the_budget(noise):
    rng = np.random.default_rng(1)
    counter = Counter(lambda x: two_wells(x) + rng.normal(0, noise, (len(x), 2)))
    results = DESIGNS.round(3), (OBJECTIVES + rng.normal(0, noise, OBJECTIVES.shape)).round(3)
    answer = explain_results(results, [0, 0], problem=wells(counter), settings=Settings(budget=70))
    assert answer.evaluations == len(counter.designs) <= 70 and (answer.uncertainty is None) == (noise == 0)
    assert answer.objectives == pytest.approx(two_wells(answer.variables[None])[0], abs=3 * noise + 1e-12)


@pytest.mark.parametrize("verdicts", [[False, True, True], [0, 1, 1], [False] * 3])
def test_a_column_of_verdicts_is_no_margin(verdicts):
    table, names = pd.DataFrame({"n": [1, 2, 3], "f": [1, 2, 3]}), {"variables": ["n"], "objectives": ["f"]}
    for column, constraints in (("ok", ["ok == true"]), ("feasible", [])):
        answer = explain_results(table.assign(**{column: verdicts}), [0], constraints=constraints, **names)
        assert (answer.values["n"], answer.feasible) == ((2, True) if any(verdicts) else (1, False))


def test_the_models_give_a_rule_for_exact_results_but_not_for_ones_with_hidden_noise():
    rng = np.random.default_rng(0)
    designs = np.vstack([rng.random((8, 3)), rng.normal(0.5, 0.05, (11, 3))])
    exact, noisy = (
        explain_results((designs, two_wells(designs) + rng.normal(0, noise, (19, 2))), [0, 0], problem=wells(None))
        for noise in (0, 0.02)
    )
    assert true_good_share(wells(), exact) >= exact.explanation.rules[0].precision
    assert noisy.explanation.rules == () and "not enough" in str(noisy)


def test_variables_that_went_together_in_a_small_table_are_not_ranked():
    rng = np.random.default_rng(0)
    heat = rng.random(40)
    designs = np.column_stack([heat, heat + rng.normal(0, 0.05, 40)])
    assert np.isnan(explain_results((designs, heat), [0]).explanation.table.shares).all()


def test_a_row_marked_infeasible_is_refused_by_a_problem_that_lacks_the_constraint():
    table = pd.DataFrame(np.hstack([DESIGNS, OBJECTIVES]), columns=["x1", "x2", "x3", "f1", "f2"])
    with pytest.raises(InputError, match="row 4 of the table is marked as not feasible"):
        explain_results(table.assign(feasible=table.index != 3), [0, 0], problem=wells())
