import numpy as np
import pytest

from desdeo_lemoo.study.statistics import NEAR, SET_SIZE, best_set, volume_near


def test_a_straight_front_has_twice_the_volume_of_its_best_design():
    along = np.linspace(-0.5, 0.5, 2001)
    front = np.column_stack([along, -along]) + 0.3
    assert volume_near(front[[1000]], 0.3) == pytest.approx(1)
    assert volume_near(front, 0.3) == pytest.approx(2, abs=0.01)
    chosen = best_set(front, 0.3)
    assert len(chosen) == SET_SIZE and np.abs(chosen - 0.3).max() < NEAR
    assert volume_near(chosen, 0.3) == pytest.approx(2 * SET_SIZE / (SET_SIZE + 1), abs=0.01)


def test_no_design_near_the_best_gives_no_volume():
    assert volume_near(best_set(np.array([[1.0, 1.0]]), 0), 0) == volume_near(best_set(np.array([]), 0), 0) == 0
