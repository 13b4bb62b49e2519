"""What the user's function returns is read rightly, or refused with its cause."""

import numpy as np
import pandas as pd
import pytest

from desdeo_lemoo import EvaluationError, FunctionProblem, InputError, LEMOOMethod, Real, Simulation
from tests.helpers import Counter, method_for, two_wells, wells


@pytest.mark.parametrize(
    ("constraints", "vectorized"),
    [
        (lambda x: x[:, 1] >= 0.5, True),
        (lambda x: pd.DataFrame({"a": x[:, 0], "b": x[:, 1] >= 0.5}), True),
        (lambda x: np.column_stack([x[:, 0], x[:, 1] >= 0.5]), True),
        (lambda x: [x[0], bool(x[1] >= 0.5)], False),
    ],
)
def test_a_constraint_that_is_true_or_false_is_refused_with_how_to_write_it(constraints, vectorized):
    problem = wells(lambda x: two_wells(np.atleast_2d(x)), constraints=constraints, vectorized=vectorized)
    with pytest.raises(InputError, match=r"write x\[:, 1\] - 0.5"):
        method_for(problem).iterate([0, 0])


@pytest.mark.parametrize(
    ("function", "vectorized"),
    [
        (lambda x: pd.DataFrame({"drag": 1 - x[:, 0], "note": "ok", "mass": x[:, 0]}), True),
        (lambda x: {"drag": 1 - x[:, 0], "mass": x[:, 0]}, True),
        (lambda x: pd.Series({"drag": 1 - x[0], "mass": x[0]}), False),
        (lambda x: pd.DataFrame(np.column_stack([x[:, 0], 1 - x[:, 0]])), True),
    ],
)
def test_labelled_results_are_read_by_name(function, vectorized):
    method = method_for(wells(function, objective_names=["mass", "drag"], vectorized=vectorized), budget=5)
    method.iterate([0, 0])
    assert method.archive.mass.equals(method.archive.x1)


def test_labels_that_are_not_the_names_are_refused():
    problem = wells(lambda x: pd.DataFrame({"Drag": x[:, 0], "mass": x[:, 1]}), objective_names=["mass", "drag"])
    with pytest.raises(InputError, match="one column for 'drag'"):
        method_for(problem).iterate([0, 0])


@pytest.mark.parametrize("begins", [10, 25])
@pytest.mark.parametrize("fault", [lambda: 1 / 0, lambda: np.full((1, 2), np.nan)], ids=["raises", "nan"])
@pytest.mark.slow
def test_an_outage_stops_the_step_costs_no_budget_and_teaches_nothing(tmp_path, begins, fault):
    counter = Counter(lambda x: fault() if begins < len(counter.designs) < ends else two_wells(x[None]))
    problem, ends = wells(counter, vectorized=False), np.inf
    with pytest.raises(EvaluationError, match=r"(?s)seems to be down.*(ZeroDivision|is nan)"):
        method_for(problem, checkpoint=tmp_path / "run").iterate([0, 0])
    assert len(counter.designs) < begins + 15
    ends, expected = 0, method_for(wells(lambda x: two_wells(x[None]), vectorized=False))
    expected.iterate([0, 0])
    resumed = LEMOOMethod.load(tmp_path / "run", problem)
    assert resumed.iterate().failed == 0 and resumed.archive.equals(expected.archive)


@pytest.mark.parametrize("step", [LEMOOMethod.start, lambda method: None])
def test_the_search_for_a_design_that_works_may_take_the_whole_budget(step):
    counter = Counter(lambda x: two_wells(x[None]) * (1 if len(counter.designs) > 30 else np.nan))
    method = method_for(wells(counter, ideal=None, nadir=None, vectorized=False), budget=45)
    step(method)
    assert method.iterate([0, 0]).feasible and len(counter.designs) <= 45


def test_a_stacked_comparison_is_refused_beside_integers_but_a_true_margin_of_0_or_1_is_not():
    def problem(constraint):
        return FunctionProblem(
            two_wells, [0] * 3, [1, 9, 1], integer=[0, 1, 1], constraints=constraint, ideal=[0, 0], nadir=[9, 9]
        )

    with pytest.raises(InputError, match="only 0 and 1"):
        method_for(problem(lambda x: np.column_stack([x[:, 1] >= 5, 2 - x[:, 0]])), budget=30).iterate([0, 0])
    assert method_for(problem(lambda x: 1 - x[:, 2]), budget=20).iterate([0, 0]).feasible


@pytest.mark.parametrize("seed", range(4))
def test_a_problem_that_works_on_8_per_cent_of_its_space_is_neither_broken_nor_down(seed):
    problem = wells(
        lambda x: np.where((x[:, :2] < 0.28).all(axis=1, keepdims=True), two_wells(x), np.nan), ideal=None, nadir=None
    )
    answer = method_for(problem, seed, budget=70, certify=False).iterate([0, 0])
    assert answer.feasible and answer.answer.failures.count == answer.failed > 0


def test_a_message_that_is_no_text_can_be_saved(tmp_path):
    def function(x):
        if x[0] > 0.7:
            raise OSError(b"cannot open \xff.dat".decode(errors="surrogateescape"))
        return two_wells(x[None])

    method = method_for(wells(function, vectorized=False), budget=12, checkpoint=tmp_path / "run")
    method.iterate([0, 0])
    method.export_archive(tmp_path / "archive.csv")
    assert "cannot open" in LEMOOMethod.load(tmp_path / "run", method.problem).answers[0].failures.reason


def test_outputs_that_are_no_text_can_be_saved_and_exported(tmp_path):
    name = b"\xff.dat".decode(errors="surrogateescape")
    problem = Simulation(lambda a: {"m": a, name: [{"file": name}]}, {"a": Real(0, 1)}, minimize=["m"])
    method = method_for(problem, checkpoint=tmp_path / "run")
    method.evaluate([0.5])
    method.export_archive(tmp_path / "archive.csv")
    assert LEMOOMethod.load(tmp_path / "run", problem).archive.loc[0, r"\udcff.dat"] == [{"file": r"\udcff.dat"}]


def test_a_stacked_comparison_is_refused_however_late_it_is_first_false():
    method = method_for(wells(constraints=lambda x: np.column_stack([x[:, 0], x[:, 1] <= 0.9])))
    for value in np.linspace(0.1, 0.8, 15):
        method.evaluate([value] * 3)
    with pytest.raises(InputError, match="Constraint 2 gives only 0 and 1"):
        method.evaluate([0.95] * 3)


def simulation_that_returns(outputs):
    calls = []
    problem = Simulation(lambda x: calls.append(x) or outputs(x), {"x": Real(0, 1)}, minimize=["mass"])
    return method_for(problem, budget=20), calls


@pytest.mark.parametrize(
    ("outputs", "message"),
    [
        ({"mass": (1.5, 1, 2)}, r"'mass' is \[1.5, 1, 2\], but must be one plain number"),
        ({"mass": (1.5, -1)}, "standard error of 'mass' is -1"),
        ({"mass": np.array([1.5, 2])}, r"'mass' is \[1.5, 2.0\]"),
        ({"mass": {"mean": 1.5}}, "'mass' is {'mean': 1.5}"),
        ({"mass": "1.5 kg"}, "'mass' is '1.5 kg'"),
        ({"mass": "1,5"}, "'mass' is '1,5'"),
        ({"mass": "1_5"}, "'mass' is '1_5'"),
        ({"results": {"mass": 1.5}}, "'mass' is inside 'results'"),
    ],
)
def test_an_output_in_a_form_that_cannot_be_used_is_refused_after_one_run(outputs, message):
    method, calls = simulation_that_returns(lambda x: outputs)
    with pytest.raises(InputError, match=message):
        method.iterate([0])
    assert len(calls) == 1


@pytest.mark.parametrize("nothing", [None, np.nan, np.array([np.inf]), pd.NA, 1 + 2j, [], "", "diverged at step 3"])
def test_a_first_design_that_has_no_result_only_fails(nothing):
    method, calls = simulation_that_returns(lambda x: {"mass": nothing if len(calls) == 1 else x})
    assert method.iterate([0]).failed == 1


def test_an_odd_output_after_designs_have_worked_only_fails_its_design():
    method, _ = simulation_that_returns(lambda x: {"mass": "1_5" if x > 0.5 else "2.5"})
    assert method.evaluate([0.1]).objectives == [2.5]
    assert method.evaluate([0.9]).design.failure == "'mass' is '1_5', but must be one plain number"


def test_text_with_an_underscore_is_no_objective_of_a_plain_function():
    with pytest.raises(InputError, match="'1_5' is not one"):
        method_for(wells(lambda x: [0.5, "1_5"], vectorized=False)).evaluate([0.5] * 3)
