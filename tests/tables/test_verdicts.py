import pandas as pd
import pytest

from desdeo_lemoo import InputError, LEMOOMethod, Real, Settings, Simulation, TableProblem, explain_results, suggest

TABLE = pd.DataFrame(
    {
        "x": [1, 2, 3, 4],
        "Valid": [False, False, True, True],
        "phase": ["gel", "Solid", "gel", "solid"],
        "f": [1, 2, 3, 9],
    }
)


def saved(table, tmp_path, kind):
    if kind == "frame":
        return table
    (table.to_csv if kind == "csv" else table.to_excel)(path := tmp_path / f"log.{kind}", index=False)
    return path


def best(table, *constraints):
    """By both ways to choose among a table's rows."""
    explained = explain_results(table, [0], variables=["x"], objectives=["f"], constraints=constraints)
    chosen = LEMOOMethod(TableProblem(table, ["x"], minimize=["f"], constraints=constraints)).iterate([0])
    assert explained.values["x"] == chosen.values["x"] and explained.feasible and chosen.feasible
    return chosen.values["x"]


@pytest.mark.parametrize("kind", ["csv", "xlsx", "frame"])
@pytest.mark.parametrize(
    ("constraints", "x"),
    [
        (["Valid"], 3),
        (["Valid == true"], 3),
        (["valid != FALSE"], 3),
        (["Valid == 1"], 3),
        (["Valid == no", "x >= 2"], 2),
        (["phase == solid"], 2),
        (["phase != 'gel'", "Valid"], 4),
        (["x >= 4 * (phase == gel)"], 2),
    ],
)
def test_a_column_of_truth_values_or_text_in_a_constraint(tmp_path, kind, constraints, x):
    assert best(saved(TABLE, tmp_path, kind), *constraints) == x


@pytest.mark.parametrize(
    "cells", [["no", "", "Yes", "yes"], ["FALSCH", "maybe", "WAHR", "WAHR"], [0, "FALSE", 1, "true"]]
)
def test_only_a_cell_that_says_true_holds(cells):
    assert best(TABLE.assign(Valid=cells), "Valid != false") == best(TABLE.assign(Valid=cells), "Valid") == 3


@pytest.mark.parametrize("kind", ["csv", "xlsx", "frame"])
def test_a_missing_verdict_does_not_hold(tmp_path, kind):
    assert best(saved(TABLE.assign(Valid=[None, False, True, True]), tmp_path, kind), "Valid") == 3


def test_an_empty_cell_of_text_is_unlike_any_word():
    assert best(TABLE.assign(defect=["crack", None, "running", None]), "defect != crack") == 2


@pytest.mark.parametrize("constraint", ["Valid", "phase == solid"])
def test_most_replicates_must_hold(constraint):
    valid = [True, False, False, True, True]
    table = pd.DataFrame({"x": [1, 1, 2, 2, 2], "Valid": valid, "f": [1, 1, 2, 2, 2]})
    assert best(table.assign(phase=["solid" if v else "gel" for v in valid]), constraint) == 2


@pytest.mark.parametrize(
    ("constraints", "message"),
    [
        (["phase != soild"], "Did you mean 'solid'"),
        (["phaze == solid"], "Did you mean 'phase'"),
        (["size != limit"], "'limit' is not one of"),
        (["phase == gel", "phase <= 3"], "cannot be used as a number"),
        (["error"], "Say which is good, as in 'error == true'"),
    ],
)
def test_a_doubtful_constraint_is_refused(constraints, message):
    with pytest.raises(InputError, match=message):
        best(TABLE.assign(size=[5, 6, 7, 8], error=[1, 0, 0, 1]), *constraints)


def test_a_laboratory_notes_verdicts(tmp_path):
    lab = Simulation(None, {"x": Real(0, 9)}, minimize=["f"], constraints=["Valid == true", "phase == 'solid'"])
    path = saved(pd.concat([TABLE, pd.DataFrame({"x": [5], "Valid": [True], "f": [0]})]), tmp_path, "csv")
    assert explain_results(path, [0], problem=lab).values == {"x": 4, "f": 9, "Valid": 1, "phase": "solid"}
    assert len(suggest(lab, path, [0], count=2)) == 2


def solver(x):
    return {"f": x, "converged": x >= 0.5, "printed": str(x >= 0.5), "phase": "solid" if x >= 0.5 else "gel"}


@pytest.mark.parametrize("constraint", ["converged == true", "printed != false", "phase == 'solid'"])
def test_a_simulation_gives_verdicts(tmp_path, constraint):
    problem = Simulation(solver, {"x": Real(0, 1)}, minimize=["f"], constraints=[constraint], ideal=[0], nadir=[1])
    LEMOOMethod(problem, settings=Settings(budget=20, certify=False), seed=0, checkpoint=tmp_path / "a").iterate([0])
    answer = LEMOOMethod.load(tmp_path / "a", problem).start()
    assert answer.feasible and 0.5 <= answer.values["x"] <= 0.52


def test_a_simulation_asks_for_quotes_around_text():
    problem = Simulation(solver, {"x": Real(0, 1)}, minimize=["f"], constraints=["phase == solid"])
    with pytest.raises(InputError, match="Text needs quotes, as in phase == 'solid'"):
        LEMOOMethod(problem, settings=Settings(budget=20)).iterate([0])
