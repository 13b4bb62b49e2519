import numpy as np
import pandas as pd
import pytest

from desdeo_lemoo import Choice, FunctionProblem, InputError, LEMOOMethod, Real, Settings, Simulation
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
    assert sorted(method.archive[VARIABLES].to_numpy().round(5).tolist()) == sorted(made) and len(made) == 33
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
