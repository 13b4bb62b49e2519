import io

import numpy as np
import pandas as pd
import pytest

from desdeo_lemoo import LEMOOMethod, Real, Simulation, TableProblem, explain_results

OPTUNA = """,number,value,params_x,params_y,state
0,0,1.26,0.55,0.72,COMPLETE
1,1,1.15,0.6,0.54,COMPLETE
2,2,0.002,0.42,0.65,PRUNED
3,3,0.001,0.44,,PRUNED
4,4,,0.89,0.1,FAIL
5,5,,0.3,0.3,RUNNING
6,6,,,,WAITING
"""
AX = """trial_index,arm_name,trial_status,status_reason,generation_node,value,params_x,params_y
0,0_0,COMPLETED,,Sobol,1.26,0.55,0.72
1,1_0,COMPLETED,,Sobol,1.15,0.6,0.54
2,2_0,FAILED,out of memory,Sobol,0,0.1,0.2
3,3_0,ABANDONED,,MBM,0.1,0.2,0.2
4,4_0,EARLY_STOPPED,,MBM,0.2,0.3,0.2
5,5_0,RUNNING,,MBM,0.3,0.4,0.2
6,6_0,STALE,,MBM,,0.5,0.2
7,7_0,CANDIDATE,,MBM,,0.6,0.2
"""
VARIABLES = ["params_x", "params_y"]


@pytest.mark.parametrize(
    ("export", "failed", "pending", "skipped"), [(OPTUNA, [4, 6], [7], 2), (AX, [4, 5, 6], [7, 9], 1)]
)
def test_only_completed_trials_of_an_optimiser_can_win(read, export, failed, pending, skipped):
    sheet = read(export, VARIABLES, ["value"])
    assert (list(sheet.lines[sheet.failed]), list(sheet.lines[sheet.pending])) == (failed, pending)
    assert sheet.skipped == skipped and not sheet.incomplete.any()
    frame = pd.read_csv(io.StringIO(export))
    lab = Simulation(None, dict.fromkeys(VARIABLES, Real(0, 1)), minimize=["value"])
    answers = [
        explain_results(frame, [0], variables=VARIABLES, objectives=["value"]),
        explain_results(frame, [0], problem=lab),
        LEMOOMethod(TableProblem(frame, VARIABLES, minimize=["value"])).iterate([0]),
    ]
    assert [answer.values["value"] for answer in answers] == [1.15] * 3


@pytest.mark.parametrize("title", ["stirrer", "pump status", "note"])
def test_other_columns_say_nothing_of_a_row(read, title):
    sheet = read(f"x,{title},mass\n1,running,2\n2,failed,3\n")
    assert sheet.summary() == "Read 2 rows (0 failed, 0 pending) and skipped 0."


def test_a_state_may_be_a_variable_or_a_remark(read):
    assert not read("state,mass\nrunning,2\nidle,3\n", ["state"], text=None).pending.any()
    assert read("x,state,mass\n1,solid,2\n2,liquid,3\n").notes == ()
    sheet = read("x,Status,mass\n1,TrialState.FAIL,2\n2,odd,3\n3,in progress,4\n")
    np.testing.assert_array_equal([sheet.failed, sheet.pending], [[1, 0, 0], [0, 0, 1]])
    assert "Line 3 has the unknown status 'odd'" in sheet.summary()
