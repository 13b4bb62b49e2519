from dataclasses import replace
from functools import partial
from importlib.util import find_spec

import numpy as np
import pytest

from desdeo_lemoo.study import Case, Trial, decision
from desdeo_lemoo.study.optimisers import desdeo_peer
from desdeo_lemoo.study.trial import run_step
from tests.helpers import wells

CASE = Case("wells", wells(), [0, 0], best=0.25)


def test_the_earlier_points_have_their_true_best_values():
    found = decision._earlier_points(CASE, budget=150)
    # On the front (t**2, (1 - t)**2), the point (a, -a) is missed equally in both objectives where t = a + 1/2.
    a = found["references"][:, 0] / 0.36
    assert np.abs(a) * np.sqrt(2) == pytest.approx(decision.SHIFTS)
    assert found["bests"] == pytest.approx((a + 0.5) ** 2 - a, abs=1e-4)


def test_a_peer_pays_only_until_it_is_near_and_not_for_a_point_that_it_has_answered():
    def walk(trial):
        for x in (0.9, 0.7, 0.5, 0.3):
            trial.evaluate(np.full(3, x))

    twice = replace(CASE, before=(CASE,))
    assert decision._peer_dialogue(walk, 10, 0.02, twice, seed=0) == {"spent": 3, "near": 1}
    assert decision._peer_dialogue(walk, 2, 0.02, twice, seed=0) == {"spent": 4, "near": 0}


@pytest.mark.skipif(not (find_spec("desdeo") or find_spec("desdeo_emo")), reason="needs desdeo-emo")
@pytest.mark.slow
def test_a_peer_does_not_pay_again_for_the_population_that_it_goes_on_with():
    trial = Trial(CASE, 30, seed=0)
    for _ in range(2):
        trial.aim(np.zeros(2))
        run_step(partial(desdeo_peer, "NSGA-III"), trial)
    assert len(trial.feasible[0]) == 60 and len(np.unique(trial.feasible[0], axis=0)) > 50
