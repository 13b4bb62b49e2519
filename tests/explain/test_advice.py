import numpy as np
import pytest
from scipy.spatial.distance import pdist

from desdeo_lemoo import FunctionProblem, InputError, LEMOOMethod, compare
from desdeo_lemoo.problems import example
from tests.helpers import method_for, two_wells, wells


@pytest.mark.parametrize(
    ("name", "reference"),
    [("crash", (1650, 7, 0.05)), ("side-impact", (27, 3.7, 11.2)), ("river-pollution", (6, 3.2, 7, 2, 0.2))],
)
@pytest.mark.slow
def test_following_a_hint_improves_that_objective(name, reference):
    method = method_for(example(name), budget=100)
    answer = method.iterate(reference)
    for i in range(3):
        hint = method.trade_off(i)
        after = LEMOOMethod.continuing(method).iterate(hint.reference)
        assert method.scale.sign[i] * (answer.objectives - after.objectives)[i] > 0.4 * hint.gain > 0


@pytest.mark.parametrize(
    ("name", "reference"),
    [
        *[(name, (0.2, 0.4)) for name in ("surcharges", "thresholds", "failing", "slanted")],
        ("river-pollution", (6.2, 3.3, 6, 2, 0.1)),
    ],
)
@pytest.mark.slow
def test_a_hint_says_what_its_design_does(name, reference):
    """Beside a barrier, about one answer in three lacks a hint. Those that it has must be true all the same."""
    problem = example(name)
    for seed in range(5):
        method = method_for(problem, seed, budget=150)
        answer, scale = method.iterate(reference), method.scale
        hints = [hint for hint in map(method.trade_off, scale.names) if hint.reference is not None]
        assert len(method.archive) <= 150
        for hint in hints:
            losses = scale.sign * (problem.model(hint.variables[None])[0][0] - answer.objectives)
            said = np.array([-hint.gain if n == hint.objective else hint.losses.get(n, 0) for n in scale.names])
            assert hint.gain > 0 and losses[said != 0] == pytest.approx(said[said != 0], abs=1e-8)
            assert ((losses / scale.range)[said == 0] <= 1e-4).all()
        if len(hints) >= 2:
            break
    assert len(hints) >= 2


def test_a_hint_has_the_true_rate_and_knows_the_end_of_the_front():
    problem = FunctionProblem(
        lambda x: np.column_stack([x[:, 0], 3 * x[:, 0] - x[:, 1]]),
        [0, 0],
        [1, 1],
        maximize=[False, True],
        ideal=[0, 3],
        nadir=[1, 0],
    )
    method = method_for(problem)
    method.iterate([0.5, 1.5])
    hint = method.trade_off("f1")
    assert (hint.relax, hint.rate, list(hint.moves)) == ("f2", pytest.approx(3, rel=0.01), ["x1"])
    method.iterate([-5, -5])
    assert method.trade_off("f1").reference is None


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(2))
def test_a_counterfactual_is_the_nearest_design_that_reaches_the_value(seed):
    method = method_for(wells(), seed, budget=120)
    method.iterate([0, 0])
    found = method.counterfactual("f1", 0.04)
    assert two_wells(found.design.variables[None])[0, 0] <= 0.04
    assert found.design.variables == pytest.approx([0.4] * 3, abs=0.01)
    impossible = method.counterfactual("f1", -1)
    assert not impossible.found and "No feasible design" in str(impossible) and impossible.evaluations <= 120


@pytest.mark.slow
def test_two_answers_are_compared_and_their_overlap_is_in_both_regions():
    first, near, far = (method_for(wells()).iterate(point) for point in ([0, 0], [0, 0.005], [0, 0.3]))
    overlap = compare(first, near).overlap
    assert all(a.explanation.region.contains([overlap.lower, overlap.upper]).all() for a in (first, near))
    apart = compare(first, far)
    assert apart.overlap is None and apart.conflicts == ("x1", "x2", "x3")
    assert "better in f1, and worse in f2" in str(apart)
    with pytest.raises(InputError, match="different variables"):
        compare(first, method_for(wells(size=2)).iterate([0, 0]))


def test_alternatives_are_distinct_and_on_the_front():
    method = method_for(wells(), budget=250)
    answer = method.iterate([0, 0])
    shown = np.vstack([answer.objectives, answer.content["additional_solutions"]])
    assert len(shown) >= 3 and pdist(shown, "chebyshev").min() >= 0.04 * 0.36
    assert not (method.archive[["f1", "f2"]].to_numpy() < shown[:, None] - 0.002).all(axis=2).any()
    assert np.median(np.sqrt(shown).sum(axis=1)) == pytest.approx(0.6, abs=0.02)


@pytest.mark.slow
def test_steering_improves_every_objective_at_each_step_though_the_reference_changes():
    method = method_for(wells(), budget=160)
    steps = [method.steer(point, steps=4).answer for point in ([0, 0.2], [0, 0.2], [0.2, 0], None)]
    waypoints = np.array([[0.36, 0.36], *(step.steering.waypoint for step in steps)])
    assert (np.diff(waypoints, axis=0) <= 1e-12).all() and (waypoints[-1] < waypoints[0]).all()
    assert waypoints[-1] == pytest.approx(steps[-1].objectives)
    assert [step.steering.steps_left for step in steps] == [3, 2, 1, 0] and len(method.archive) <= 160


@pytest.mark.slow
def test_the_front_shows_which_bounds_can_be_tightened():
    front = method_for(example("dtlz2-m2-n5"), budget=600).explore_front()
    assert front.hypervolume > 0.85 * (1 - np.pi / 4) and front.evaluations <= 600
    lower, upper = front.bounds.suggested_lower, front.bounds.suggested_upper
    assert (lower.iloc[0], upper.iloc[0]) == (0, 1)
    assert lower[1:].between(0.3, 0.5).all() and upper[1:].between(0.5, 0.7).all()
    assert any(condition.variable != "x1" for condition in front.rules[0].conditions)
    assert "THEN" not in str(front) and not any(rule.tested for rule in front.rules)
