import numpy as np
import pandas as pd
import pytest

from desdeo_lemoo import Choice, EvaluationError, FunctionProblem, InputError, LEMOOMethod, Real, Settings, Simulation
from tests.helpers import method_for, two_wells, wells

VARIABLES = ["x1", "x2", "x3"]


def test_results_of_the_wrong_shape_are_refused_and_the_step_goes_on():
    method = method_for(wells(None))
    designs = method.ask([0, 0])
    with pytest.raises(InputError, match="Expected 2 objectives"):
        method.tell(designs, designs)
    with pytest.raises(InputError, match=r"In design 2: .* 'x3' must be a finite number"):
        method.add_evaluations([[0, 0, 0], [0, 0, "seven"]], [[1, 1], [1, 1]])
    assert method.ask().tolist() == designs.tolist() and len(method.archive) == 0
    with pytest.raises(InputError, match="ask"):
        method.iterate()


def test_tell_reads_tables_by_name_and_designs_with_seven_digits():
    problem = FunctionProblem(None, [290], [310], objective_names=["mass", "drag"], ideal=[0, 0], nadir=[1, 1])
    method = method_for(problem)
    designs = method.ask([0, 0])
    method.tell(designs.round(4), pd.DataFrame({"drag": 2.0, "mass": np.ones(len(designs))}))
    assert method.archive[["x1", "mass", "drag"]].to_numpy().tolist() == [[x, 1, 2] for x in designs[:, 0]]


@pytest.mark.parametrize("count", [None, 1, 3, 11])
def test_a_laboratory_asks_for_any_number_and_tells_what_it_really_made(tmp_path, count):
    method, made = method_for(wells(None), budget=33, batch_size=4, certify=False, checkpoint=tmp_path / "run"), []
    designs = method.ask([0, 0], count=count)
    while len(designs):
        assert count is None or len(designs) == min(count, 33 - len(made))
        assert len(made) < 33
        made += designs.round(2).tolist()
        method.tell(designs.round(2), two_wells(designs.round(2)))
        if len(made) < 15:
            method = LEMOOMethod.load(tmp_path / "run", wells(None))
        designs = method.ask(count=count)
    assert sorted(method.archive[VARIABLES].to_numpy().round(5).tolist()) == sorted(made)
    assert len(made) == 33
    assert two_wells(method.start().variables[None]).max() <= 0.09 + 0.01 * 0.36


def test_results_can_be_added_and_corrected_while_designs_wait():
    method = method_for(wells(None), batch_size=6)
    designs = method.ask([0, 0])
    method.tell(designs[:2], [[9, 9], two_wells(designs)[1]])
    method.add_evaluations([[0.45, 0.5, 0.5]], two_wells(np.array([[0.45, 0.5, 0.5]])))
    method.tell(designs[:1], two_wells(designs[:1]), replace=True)
    assert method.ask().tolist() == designs[2:].tolist() and method.spent == 2
    assert method.archive[["f1", "f2"]].to_numpy() == pytest.approx(two_wells(method.archive[VARIABLES].to_numpy()))
    with pytest.raises(InputError, match="no result to replace"):
        method.tell(designs[2:3], [[1, 1]], replace=True)


@pytest.mark.parametrize("lower", [0, 1e9])
def test_telling_a_design_twice_credits_no_other(lower):
    method = method_for(FunctionProblem(None, [lower], [lower + 1], ideal=[0], nadir=[1]), batch_size=16)
    designs = method.ask([0])
    for _ in range(2):
        method.tell(designs[:1], [0.5])
    assert method.ask().tolist() == designs[1:].tolist() and method.archive.x1.tolist() == [designs[0, 0]]


def test_rows_outside_the_bounds_never_win():
    method = method_for(FunctionProblem(lambda x: x.sum(axis=1), [0, 0], [1, 1], ideal=[0], nadir=[2]), budget=15)
    method.add_evaluations([[-0.2, 0], [0.5, 0.5]], [-0.2, 1])
    assert method.iterate([0]).variables == pytest.approx([0, 0], abs=1e-3) and not method.archive.feasible[0]


def test_a_simulation_is_told_its_outputs_by_name():
    variables = {"heat": Real(20, 90), "base": Choice(["KOAc", "CsOPiv"])}
    lab = Simulation(None, variables, maximize="yield", constraints="purity >= 0.5", ideal=[100], nadir=[0])
    method = LEMOOMethod(lab, settings=Settings(budget=20, batch_size=4, certify=False), seed=0)
    designs = method.ask([100])
    while len(designs):
        sheet = lab.space.to_dataframe(designs)
        method.tell(sheet.assign(purity=1 - sheet.heat / 100, **{"yield": sheet.heat + 9 * (sheet.base == "CsOPiv")}))
        designs = method.ask()
    assert method.start().values == pytest.approx({"heat": 50, "base": "CsOPiv", "yield": 59, "purity": 0.5}, abs=0.5)


def test_designs_beyond_the_steps_own_come_from_the_models():
    method, past = method_for(wells(None)), np.random.default_rng(0).random((30, 3))
    method.add_evaluations(past, two_wells(past))
    designs = method.ask([0, 0], count=4)
    assert len(np.unique(designs, axis=0)) == 4
    assert np.median(two_wells(designs).max(axis=1)) < np.quantile(two_wells(past).max(axis=1), 0.2)


@pytest.mark.parametrize("waiting", [False, True])
def test_past_rows_give_the_ranges_without_new_experiments(waiting):
    method, past = method_for(wells(None, ideal=None, nadir=None)), np.random.default_rng(0).random((40, 3))
    if waiting:
        method.ask()
    method.add_evaluations(past, two_wells(past))
    assert method.start().scale.range == pytest.approx([0.36, 0.36], rel=0.2)
    assert two_wells(method.ask([0, 0])).max() < two_wells(past).max(axis=1).min() and method.spent == 0


def test_the_answer_so_far_changes_nothing_even_while_the_ranges_are_estimated():
    methods = [method_for(wells(None, ideal=None, nadir=None), batch_size=4) for _ in range(2)]
    with pytest.raises(InputError, match="no design has results"):
        methods[0].answer_so_far([0, 0])
    for method in methods:
        designs = method.ask([0, 0])
        method.tell(designs[:3], [[0.1, 0.9], [0.3, 0.3], [0.9, 0.1]])
    assert methods[0].answer_so_far().variables.tolist() == designs[1].tolist()
    assert methods[0].answer_so_far([0.1, 0.9]).variables.tolist() == designs[0].tolist()
    for method in methods:
        method.tell(designs[3:], two_wells(designs[3:]))
    assert methods[0].ask().tolist() == methods[1].ask().tolist() and methods[0].answers == ()


def test_a_sheet_that_grows_can_be_told_whole_each_time():
    lab = wells(None, objective_names=["f1", "f2"])
    method, sheet = method_for(lab, budget=12, certify=False), pd.DataFrame()
    designs = method.ask([0, 0], count=4).round(3)
    while len(designs):
        sheet = pd.concat(
            [sheet, pd.DataFrame(np.hstack([designs, two_wells(designs)]), columns=[*VARIABLES, "f1", "f2"])]
        )
        method.tell(sheet)
        assert method.spent == len(method.archive) == len(sheet) <= 12
        designs = method.ask(count=4).round(3)
    assert len(sheet) == 12


@pytest.mark.parametrize("count", [6, 20])
def test_asking_for_many_keeps_the_estimate_and_the_answer_within_one_budget(count):
    method = method_for(wells(None, ideal=None, nadir=None), budget=20)
    for reference in (None, [0, 0]):
        designs = method.ask(reference, count=count)
        while len(designs):
            method.tell(designs, two_wells(designs))
            designs = method.ask(count=count)
    assert method.start().evaluations == method.spent == 20


def test_experiments_that_all_failed_are_kept():
    method = method_for(wells(None), budget=8, batch_size=8)
    with pytest.raises(EvaluationError):
        method.tell(method.ask([0, 0]), np.full((8, 2), np.nan))
    assert len(method.archive) == method.spent == 8


def test_correcting_the_winner_revises_the_answer():
    method = method_for(wells(), budget=15)
    best = method.iterate([0, 0]).variables
    method.tell(best, [9, 9], replace=True)
    assert "OUT OF DATE" in str(method.answers[0]) and method.answers[0].objectives.tolist() == [9, 9]
    assert method.choose().objectives.max() < 0.2 and method.start().variables.tolist() != best.tolist()


def test_equal_replicates_are_kept_but_a_table_given_twice_adds_nothing():
    method, x = method_for(wells(None, noisy=True)), [0.5] * 3
    for rows in (2, 2, 3):
        method.add_evaluations([x] * rows, [[1, 1]] * rows)
    method.tell([x], [[1, 1]])
    assert len(method.archive) == 3
    method.tell([x], [[1, 1.1]])
    assert len(method.archive) == 4


def test_an_array_of_choices_that_are_numbers_is_not_misread():
    lab = Simulation(None, {"heat": Real(0, 1), "oven": Choice([1, 2, 3])}, minimize="y", ideal=[0], nadir=[1])
    method = LEMOOMethod(lab, seed=0)
    designs = method.ask([0], count=6)
    designs = designs[designs[:, 1] < 2]
    with pytest.raises(InputError, match="by name"):
        method.tell(lab.space.to_dataframe(designs).to_numpy(), designs[:, :1])
    method.tell(designs, designs[:, :1])
    assert method.archive.oven.tolist() == (designs[:, 1] + 1).tolist()
