"""Every result counts, whenever it comes and however complete it is."""

import numpy as np
import pandas as pd
import pytest

from desdeo_lemoo import (
    EvaluationError,
    InputError,
    LEMOOMethod,
    Levels,
    Real,
    Settings,
    Simulation,
    explain_results,
    suggest,
)
from tests.helpers import Counter, method_for, two_wells, wells

LAB = wells(None, objective_names=["f1", "f2"])
X = ["x1", "x2", "x3"]


def sheet_of(designs):
    return pd.DataFrame(np.hstack([designs, two_wells(designs)]), columns=[*X, "f1", "f2"])


def served(method, count, made=lambda designs: designs):
    designs = method.ask([0, 0], count=count)
    while len(designs):
        method.tell(sheet_of(made(designs)))
        designs = method.ask(count=count)
    return method.answers[-1]


def test_a_row_with_some_outputs_waits_for_the_rest():
    method = method_for(LAB)
    sheet = sheet_of(method.ask([0, 0], count=2))
    method.tell(sheet.assign(f2=[np.nan, sheet.f2[1]]))
    assert method.trials.state.tolist() == ["waiting", "done"] and method.trials.f1.tolist() == sheet.f1.tolist()
    assert method.ask().tolist() == sheet[X][:1].to_numpy().tolist() and method.spent == 2
    method.tell(sheet.assign(f1=np.nan))
    assert method.archive[["f1", "f2"]].equals(sheet[["f1", "f2"]]) and method.spent == 2


def test_rows_with_some_outputs_teach_the_models_the_others():
    rng = np.random.default_rng(0)
    full, partial = sheet_of(rng.random((5, 3))), sheet_of(rng.random((30, 3))).assign(f2=np.nan)
    errors = []
    for table in (full, pd.concat([full, partial])):
        new = suggest(LAB, table, [0, 0], count=4)
        errors.append(np.abs(new["predicted f1"] - sheet_of(new[X].to_numpy()).f1).max())
    assert errors[1] < errors[0] / 5


def test_a_table_told_again_ticks_off_no_design():
    method, told = method_for(LAB, budget=30, certify=False), []
    designs = method.ask([0, 0], count=4)
    while len(designs):
        told.append(sheet_of(designs[:2].round(3)))
        method.tell(told[-1])
        designs = method.ask(count=4)
        method.tell(pd.concat(told))
        assert method.ask(count=4).tolist() == designs.tolist() and method.spent == sum(map(len, told))


def test_an_imported_result_is_not_taken_for_a_design_that_waits_nearby():
    method = method_for(LAB)
    designs = method.ask([0, 0], count=3)
    method.add_evaluations(sheet_of(designs * 0.99))
    assert method.ask(count=3).tolist() == designs.tolist()


def test_a_late_better_result_reaches_the_answer_and_a_worse_one_leaves_it():
    method = method_for(LAB, budget=5)
    first = served(method, 5)
    method.tell(sheet_of(np.zeros((1, 3))))
    assert method.answers == (first,)
    method.tell(sheet_of(np.full((1, 3), 0.5)))
    assert method.start().variables.tolist() == [0.5] * 3 and method.answers[0] is first


@pytest.mark.slow
def test_a_test_outlasts_a_slightly_better_result_but_not_the_correction_of_a_sample():
    method = method_for(LAB, budget=60)
    tested = served(method, 1)
    method.tell(tested.variables + 1e-4, tested.objectives - 1e-6)
    assert (
        len(method.answers) == 2
        and method.start().explanation.region.lower_bound == tested.explanation.region.lower_bound >= 0.8
    )
    sample = method.trials.query("purpose == 'test'").tail(1)
    method.tell(sample[X].assign(f1=0.3, f2=0.3), replace=True)
    assert method.start().explanation.region.lower_bound is None and "OUT OF DATE" in str(method.answers[0])


@pytest.mark.slow
def test_a_design_that_was_made_differently_is_no_sample():
    answer = served(method_for(LAB, budget=60), 4, lambda designs: designs.round(3))
    assert answer.explanation.region.lower_bound is None and "made differently" in answer.explanation.region.reason


@pytest.mark.slow
def test_a_test_waits_for_a_sample_that_is_slow():
    method = method_for(LAB, budget=60)
    designs, slow = method.ask([0, 0], count=4), None
    while len(designs) > (slow is not None):
        tests = [i for i, trial in enumerate(method.waiting) if trial.purpose == "test"]
        slow = designs[tests[0]] if tests else None
        method.tell(sheet_of(np.delete(designs, tests[:1], axis=0)))
        designs = method.ask(count=4)
    assert method.answers == ()
    method.tell(slow, [0.3, 0.3])
    assert method.start().explanation.region.share_good != 1


def test_a_withdrawn_trial_costs_nothing_and_a_step_can_end_early():
    method = method_for(LAB, budget=6)
    designs = method.ask([0, 0], count=4)
    method.withdraw([1, 2])
    assert len(method.ask(count=9)) == 6 and [trial.number for trial in method.waiting] == [3, 4, 5, 6, 7, 8]
    with pytest.raises(InputError, match="unlike '1'"):
        method.withdraw(1)
    method.tell(sheet_of(designs[2:]))
    method.finish()
    assert method.start().evaluations == 2 and len(method.ask()) == 0


def test_a_first_batch_that_all_fails_is_followed_by_another():
    method = method_for(wells(None, ideal=None, nadir=None), budget=12)
    for _ in range(2):
        method.tell(method.ask([0, 0], count=4), np.full((4, 2), np.nan))
    failed = sheet_of(method.trials[X].to_numpy()).assign(f1="failed", f2="failed")
    assert len(suggest(LAB.changed(ideal=None, nadir=None), failed, [0, 0], count=4)) == 4
    with pytest.raises(EvaluationError, match="All of the first 12 designs failed"):
        method.tell(method.ask(count=4), np.full((4, 2), np.nan))


def test_an_answer_does_not_claim_a_search_that_the_estimate_left_no_room_for():
    method = method_for(wells(ideal=None, nadir=None), budget=50)
    method.start()
    method.amend(Settings(budget=10))
    answer = method.iterate([0, 0]).answer
    assert "No evaluation was left for a search" in answer.headline() and answer.improving is None
    assert answer.evaluations == method.spent == len(method.trials)


def test_an_interrupted_test_resumes(tmp_path):
    counter, expected = Counter(), method_for(wells(), budget=20)
    method = method_for(wells(counter), budget=20, checkpoint=tmp_path / "run")
    for each in (expected, method):
        each.iterate([0, 0])
    counter.limit = 30
    with pytest.raises(KeyboardInterrupt):
        method.certify(25)
    loaded = LEMOOMethod.load(tmp_path / "run", wells())
    assert loaded.interrupted and str(loaded.iterate()) == str(expected.certify(25))


@pytest.mark.parametrize("wrong", [1, 20])
def test_imported_results_that_the_simulator_contradicts_cannot_win(wrong):
    past, counter = np.random.default_rng(0).random((20, 3)), Counter()
    method = method_for(wells(counter), budget=25)
    method.add_evaluations(past, two_wells(past) - 0.5 * (np.arange(20) < wrong)[:, None])
    answer = method.iterate([0, 0])
    assert answer.objectives.tolist() == two_wells(answer.variables[None])[0].tolist() and "contradicts" in str(answer)
    assert answer.variables == pytest.approx([0.5] * 3, abs=0.01) and answer.answer.uncertainty is None
    assert (method.trials.state == "withdrawn").sum() == max(wrong, 2) and len(counter.designs) == answer.evaluations


def test_an_imported_winner_that_is_right_is_run_once():
    counter = Counter()
    method = method_for(wells(counter), budget=8)
    method.add_evaluations([[0.5] * 3], [[0.09, 0.09]])
    answer = method.iterate([0, 0])
    assert answer.variables.tolist() == [0.5] * 3 and counter.designs.count((0.5,) * 3) == 1 and not answer.answer.notes


@pytest.mark.parametrize("fixed", [{"T": Levels([70])}, {"T": Real(70, 70)}, {"constraints": ["T == 70"]}])
def test_rows_at_another_value_of_a_fixed_variable_are_not_merged_with_it(fixed):
    variables = {"x": Real(0, 1), "T": fixed.get("T", Real(30, 70))}
    lab = Simulation(None, variables, maximize=["y"], constraints=fixed.get("constraints", ()))
    rows = pd.DataFrame([(x, T) for x in np.linspace(0, 1, 7) for T in (30, 50, 70)], columns=["x", "T"])
    rows["y"] = np.where(rows["T"] == 70, 50 - 100 * (rows.x - 0.75) ** 2, 120 - 100 * (rows.x - 0.1) ** 2)
    new = suggest(lab, rows, [200], count=2)
    assert new["predicted y"].tolist() == pytest.approx((50 - 100 * (new.x - 0.75) ** 2).tolist(), abs=0.5)
    best = explain_results(rows, [200], problem=lab)
    assert best.values["T"] == 70 and "14 results are not used" in " ".join(best.notes)


def test_one_repeat_that_went_wrong_does_not_stretch_the_ranges_beyond_the_results():
    x = np.linspace(0, 1, 21)
    rows = pd.DataFrame({"x": [*x, 0.5], "yield": [*50 + 30 * x, 0], "cost": [*x, 0.5]})
    answer = explain_results(rows, [80, 0], variables=["x"], objectives=["yield", "cost"], maximize=["yield"])
    assert answer.scale.nadir.tolist() == [50, 1] and answer.values["x"] in (0.45, 0.55)


def test_withdrawn_designs_of_a_test_count_as_poor():
    method = method_for(wells(None, objective_names=["f1", "f2"]), budget=100)
    designs, tested, withdrawn = method.ask([0, 0], count=1), 0, 0
    while len(designs):
        tested += (is_test := method.waiting[0].purpose == "test")
        if is_test and tested in (2, 4):
            method.withdraw(method.waiting[0].number)
            withdrawn += 1
        else:
            method.tell(designs, two_wells(designs))
        designs = method.ask(count=1)
    region = method.start().explanation.region
    assert (
        withdrawn == 2 and (region.lower_bound or 0) < 0.8 and "were not good" in region.reason + str(method.answers[0])
    )
