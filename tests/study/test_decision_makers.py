from types import SimpleNamespace

import numpy as np
import pytest

from desdeo_lemoo.problems import example
from desdeo_lemoo.study import Linear, MachineDecisionMaker, Sigmoid, Tchebycheff
from desdeo_lemoo.study.ranking import utility_range
from tests.helpers import method_for

SIGMOID = Sigmoid([0.6, 0.4], [0.6, 0.7], 20, 10, [0.2, 0.3])
Z = np.array([[0.2, 0.8]])


def test_the_sigmoid_utility_has_its_published_value():
    assert SIGMOID(Z) == pytest.approx(0.370847, abs=1e-6)


def test_each_bias_changes_what_is_perceived():
    first = Linear([1, 0])
    assert MachineDecisionMaker(first, omitted=(0,)).perceive(Z) == 0.5
    assert MachineDecisionMaker(first, mixing=0.25).perceive(Z) == pytest.approx(0.75 * 0.2 + 0.25 * 0.8)
    shifted = Sigmoid([0.6, 0.4], [0.7, 0.8], 20, 10, [0.2, 0.3])
    assert MachineDecisionMaker(SIGMOID, shift=0.1).perceive(Z) == pytest.approx(shifted(Z))
    tiring, many = MachineDecisionMaker(first, noise=0.1, fatigue=0.2), np.repeat(Z, 5000, axis=0)
    assert tiring.perceive(many).std() == pytest.approx(0.1, rel=0.05)
    tiring.respond(SimpleNamespace(content={"ideal": np.zeros(2), "nadir": np.ones(2), "objectives": Z}))
    assert tiring.perceive(many).std() == pytest.approx(0.3, rel=0.05)


@pytest.mark.slow
def test_it_steers_a_reference_point_method_to_its_favourite():
    method, person = method_for(example("dtlz2-m2-n4"), budget=40), MachineDecisionMaker(Tchebycheff([0.8, 0.6]))
    request = method.start()
    for _ in range(4):
        request = method.iterate(person.respond(request))
    assert request.objectives == pytest.approx([0.6, 0.8], abs=0.05)


def test_the_range_of_a_utility_on_the_true_front():
    weights = np.linspace(1, 2, 4)
    best, worst = utility_range(example("dtlz2-m4-n8"), 2, Linear(weights))
    assert (best, worst) == (pytest.approx(1), pytest.approx(np.linalg.norm(weights), rel=0.01))
    assert utility_range(example("dtlz2-m4-n8"), 2, Tchebycheff(weights))[0] == pytest.approx(
        1 / np.linalg.norm(1 / weights), abs=0.005
    )
