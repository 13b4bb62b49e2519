import numpy as np
import pytest

from desdeo_lemoo import Box, FunctionProblem
from desdeo_lemoo.core.result import evaluations_from
from desdeo_lemoo.core.scale import Scale
from desdeo_lemoo.evaluation.archive import Archive
from desdeo_lemoo.models.landscape import Landscape
from desdeo_lemoo.models.neighbourhood import Neighbourhood
from desdeo_lemoo.preferences.fitness import WeightedSum
from desdeo_lemoo.preferences.goal import Goal


def bowl(x):
    return ((x - 0.5) ** 2).sum(axis=1, keepdims=True)


@pytest.mark.parametrize(("beyond", "cause"), [(np.nan, None), (1e6, 0), (0.5, 0)], ids=["failure", "penalty", "jump"])
def test_a_model_is_fitted_only_to_the_near_side_of_a_barrier(beyond, cause):
    problem = FunctionProblem(bowl, [0, 0], [1, 1], ideal=[0], nadir=[1])
    box, rng = Box.around(np.full(2, 0.5), 0.1), np.random.default_rng(0)
    points = np.vstack([[0.5, 0.5], box.sample(150, rng)])
    archive = Archive(problem.space)
    archive.add(evaluations_from(points, bowl(points) + np.where(points[:, 1:] > 0.55, beyond, 0)))
    landscape = Landscape(Goal(archive, Scale.declared(problem), WeightedSum(np.ones(1))))

    around = Neighbourhood(landscape, 0, np.array([0.02]), box)
    fresh = box.sample(50, rng)
    assert around.predict(fresh) == pytest.approx(bowl(fresh), abs=1e-4)
    assert around.room.upper == pytest.approx([1, 0.55], abs=0.005)
    assert around.barrier_cause(np.array([0.5, 0.6]), 1) == cause
