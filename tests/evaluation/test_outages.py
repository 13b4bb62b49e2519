"""An outage at the end of a step is found at once if any budget is left, and else by the next step."""

import numpy as np
import pytest

from desdeo_lemoo import EvaluationError, LEMOOMethod, Settings
from tests.helpers import Counter, method_for, two_wells, wells

pytestmark = pytest.mark.slow
BUDGET = 50


class Simulator(Counter):
    """It is down from call number `down` until before `up`."""

    def __init__(self, down, up=np.inf, function=two_wells):
        super().__init__(lambda x: function(x) * (np.nan if self.down <= len(self.designs) < self.up else 1))
        self.down, self.up = down, up


def failures(method):
    return int((method.archive["failure"] != "").sum())


def after_a_late_outage(checkpoint=None, **settings):
    simulator = Simulator(BUDGET, BUDGET + 1)
    method = method_for(wells(simulator), checkpoint=checkpoint, budget=BUDGET, **settings)
    answer = method.iterate([0, 0])
    assert answer.failed == 1 and "may have been down" in " ".join(str(answer).split())
    return method, simulator


def test_one_failure_of_a_new_kind_is_checked_while_there_is_budget():
    simulator = Simulator(BUDGET - 1)
    method = method_for(wells(simulator), budget=BUDGET)
    with pytest.raises(EvaluationError, match="seems to be down"):
        method.iterate([0, 0])
    assert len(simulator.designs) == BUDGET
    simulator.up, expected = 0, method_for(wells(), budget=BUDGET)
    assert str(method.iterate()) == str(expected.iterate([0, 0]))


@pytest.mark.parametrize("step", [lambda method: method.certify(20), lambda method: method.iterate([0.1, 0])])
def test_the_next_step_retries_the_last_failures_out_of_its_own_budget(tmp_path, step):
    method, simulator = after_a_late_outage(tmp_path / "run", total_budget=BUDGET + 21)
    method.evaluate([0.1, 0.2, 0.3])  # to see that the simulator is back
    method = LEMOOMethod.load(tmp_path / "run", method.problem)
    step(method)
    assert failures(method) == 0 and method.spent == len(simulator.designs) <= BUDGET + 21
    retried = method.trials.loc[[BUDGET, BUDGET + 2]]
    assert retried.state.tolist() == ["withdrawn", "done"] and len(retried[["x1", "x2", "x3"]].drop_duplicates()) == 1
    assert retried[["f1", "f2"]].iloc[1].tolist() == two_wells(np.array([simulator.designs[BUDGET - 1]]))[0].tolist()
    loaded = LEMOOMethod.load(tmp_path / "run", method.problem)
    assert loaded.archive.equals(method.archive) and not loaded.run.log.has_raised_in_batch


def test_a_whole_last_batch_is_retried_also_after_the_outage_has_stopped_the_next_step():
    simulator = Simulator(np.inf)
    method = method_for(wells(simulator, vectorized=False), budget=4)
    simulator.function = lambda x: two_wells(x[None]) * (np.nan if 1 < len(simulator.designs) < simulator.up else 1)
    assert method.iterate([0, 0]).failed == 3
    method.amend(Settings(budget=24))
    with pytest.raises(EvaluationError, match="seems to be down"):
        method.iterate([0.1, 0])
    simulator.up, before = 0, len(simulator.designs)
    assert method.iterate().evaluations == len(simulator.designs) - before <= 24
    assert failures(method) == 0


@pytest.mark.parametrize("calls", [0, 1, 3])
def test_an_interrupted_retry_ends_as_it_would_have(tmp_path, calls):
    (expected, _), (method, simulator) = after_a_late_outage(), after_a_late_outage(tmp_path / "run")
    expected.certify(20)
    simulator.limit = BUDGET + calls
    with pytest.raises(KeyboardInterrupt):
        method.certify(20)
    simulator.limit, method = np.inf, LEMOOMethod.load(tmp_path / "run", method.problem)
    method.certify(20)
    assert method.archive.equals(expected.archive) and method.spent == len(simulator.designs)


def test_a_design_that_fails_again_is_a_bad_one_and_is_left_alone():
    method, simulator = after_a_late_outage()
    bad = simulator.designs[-1]
    simulator.function = lambda x: np.where((x == bad).all(axis=1, keepdims=True), np.nan, two_wells(x))
    method.certify(20), method.certify(20)
    assert simulator.designs.count(bad) == failures(method) == 2
