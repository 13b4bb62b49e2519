import numpy as np
import pytest

from desdeo_lemoo.core.box import Box
from desdeo_lemoo.search.local.geometry import geometry_points, unexplored_directions
from desdeo_lemoo.search.local.trust_region import MOST_SHRINKAGE, Outcome, next_lengths, next_radius


@pytest.mark.parametrize(
    ("outcome", "expected"),
    [
        (Outcome(length=0.1, promised=1, gained=0.9), 0.2),
        (Outcome(length=0.001, promised=1, gained=0.9), 0.07),
        (Outcome(length=0.1, promised=1, gained=0.3), 0.1),
        (Outcome(length=0.1, promised=1, gained=0.01), 0.07),
        (Outcome(length=0.05, promised=1, gained=-1), 0.05),
        (Outcome(length=0.05, promised=1, gained=-1, excused=True), 0.1),
        (Outcome(length=0.05, promised=1, gained=-1, blocked=True), 0.09),
    ],
)
def test_the_radius_follows_how_well_a_step_kept_its_promise(outcome, expected):
    assert next_radius(0.1, outcome) == pytest.approx(expected)


def test_the_radius_stays_within_its_limits_and_grows_only_after_a_gain():
    rng = np.random.default_rng(0)
    for radius, share, promised, gained, blocked, excused in rng.random((500, 6)):
        new = next_radius(radius, Outcome(share * radius, promised, gained - 0.5, blocked < 0.3, excused < 0.3))
        assert MOST_SHRINKAGE * radius <= new <= (1 if gained > 0.5 else radius)


def test_the_region_becomes_short_where_the_outputs_bend_most():
    def model(x):
        return ((x - 0.5) ** 2 @ [1, 100, 1])[:, None]

    lengths = np.ones(3)
    for _ in range(60):
        lengths = next_lengths(lengths, 0.01, model, np.full(3, 0.5), 1)
    assert 5 < lengths[0] / lengths[1] < 11 and lengths[0] == pytest.approx(lengths[2])
    assert lengths.prod() == pytest.approx(1)


def test_a_direction_is_unexplored_unless_a_near_design_with_the_same_choices_differs_in_it():
    centre, movable = np.full(4, 0.5), np.array([True, True, True, False])
    known = centre + np.array([[0.1, 0.1, 0, 0], [0, 0, 0.1, 0], [0.45, -0.45, 0, 0], [0.1, -0.1, 0, 0.2]])
    (direction,) = unexplored_directions(known, centre, np.full(4, 0.1), movable)
    assert direction * np.sign(direction[0]) == pytest.approx(np.array([1, -1, 0, 0]) / np.sqrt(2))


def test_a_geometry_step_leaves_a_bound_even_if_the_models_would_rather_stay():
    centre, rng = np.array([0.0, 0.5]), np.random.default_rng(0)
    points = geometry_points(
        3, np.eye(2)[:1], centre, centre, np.full(2, 0.1), Box.unit(2), lambda p: p[:, 0].argsort(), rng
    )
    assert points[0] == pytest.approx([0.1, 0.5]) and Box.around(centre, 0.1).contains(points).all()
