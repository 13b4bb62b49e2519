"""Each kind of preference against a front that is known: gain = sqrt(cost), for cost from 0 to 1."""

import numpy as np
import pytest

from desdeo_lemoo import (
    Bounds,
    Classification,
    FunctionProblem,
    InputError,
    LEMOOMethod,
    NonPreferredSolutions,
    PreferredRanges,
    PreferredSolutions,
    Settings,
    WholeFront,
)
from tests.helpers import Counter, method_for, shared, two_wells, wells

pytestmark = pytest.mark.slow


def root(x):
    return np.column_stack([x[:, 0] ** 2 + (x[:, 1] - 0.3) ** 2, x[:, 0]])


def problem(function=root, **options):
    described = {"objective_names": ["cost", "gain"], "maximize": [False, True], "ideal": [0, 1], "nadir": [1, 0]}
    return FunctionProblem(function, [0, 0], [1, 1], **described | options)


def answered(function=root, checkpoint=None, **settings):
    """The current design has gain 0.5 and cost 0.25."""
    method = method_for(problem(function), checkpoint=checkpoint, **{"budget": 40, "certify": False} | settings)
    method.iterate([0.25, 0.5])
    return method


answered_once = shared(answered)
GAINS = [
    (Bounds(upper={"cost": 0.09}), 0.3),
    (Bounds(lower=[None, 0.8]), 0.8),
    (Bounds(lower={"gain": 0.2}), 0.5),
    (Bounds(upper={"gain": 0.4}), 0.4),
    (Bounds(upper={"cost": 0.64}, point=[1, 1]), 0.8),
    (Classification({"gain": "<", "cost": (">=", 0.49)}), 0.7),
    (Classification(["<", (">=", 0.2)]), 0.2),
    (Classification([0.81, 1]), 0.9),
    (Classification([0.16, 1], current=[0.01, 0.1]), 0.4),
    # From the worse corner (0.8, 0.5) toward the better one (0.2, 0.7), the front is met where g**2 + 3 g = 2.3.
    (PreferredRanges({"cost": [0.2, 0.8], "gain": [0.5, 0.7]}), (18.2**0.5 - 3) / 2),
    (PreferredSolutions([[0.04, 0.2], [0.74, 0.7]]), 0.8),
    (PreferredSolutions({"cost": [0.74], "gain": [0.7]}), 0.8),
    # Gain 0.6 misses the reference point by 0.11, and cost 0.15 by 0.113.
    (NonPreferredSolutions([[0.2, 0.5]]), 0.6),
    (WholeFront(), (5**0.5 - 1) / 2),
]


@pytest.mark.parametrize(("preference", "gain"), GAINS, ids=lambda value: getattr(value, "kind", ""))
def test_the_answer_is_the_known_optimum_and_the_archive_is_kept(preference, gain):
    method = answered_once(budget=60, solutions=1)
    before = method.archive
    answer = method.iterate(preference)
    assert answer.objectives[1] == pytest.approx(gain, abs=0.01)
    assert answer.unmet == () and answer.evaluations <= 60
    assert method.archive.iloc[: len(before), :4].equals(before.iloc[:, :4])


@pytest.mark.parametrize("preference", list({p.kind: p for p, _ in GAINS}.values()), ids=lambda p: p.kind)
def test_an_interrupted_step_is_replayed_from_its_file(preference, tmp_path):
    whole = answered_once(budget=20).iterate(preference)
    counter = Counter(root)
    method = answered(counter, tmp_path / "run", budget=20)
    counter.limit = len(counter.designs) + 1
    with pytest.raises(KeyboardInterrupt):
        method.iterate(preference)
    counter.limit = np.inf
    resumed = LEMOOMethod.load(tmp_path / "run", problem(counter))
    assert resumed.interrupted and resumed.iterate(resumed.start()).answer.to_json() == whole.answer.to_json()
    assert LEMOOMethod.load(tmp_path / "run", problem()).answers[-1].to_json() == whole.answer.to_json()
    assert resumed.iterate().answer.stated.flattened() == whole.answer.stated.flattened()


def test_a_limit_that_cannot_be_met_is_named_and_no_constraint_gives_way_to_it():
    constrained = problem(constraints=lambda x: 1e-3 * (x[:, 0] - 0.5))
    answer = method_for(constrained).iterate(Bounds(upper={"cost": 0.1}))
    assert answer.feasible and answer.objectives[0] == pytest.approx(0.25, abs=0.005)
    assert answer.unmet == ("cost <= 0.1",)
    assert answer.content["message"].startswith("LIMITS NOT MET") and "misses cost <= 0.1" in answer.content["message"]


def test_nothing_that_is_offered_or_called_good_passes_a_limit():
    answer = method_for(problem(), budget=250).iterate(Bounds(upper={"cost": 0.3}, point=[1, 1]))
    region = answer.explanation.region
    inside = root(np.random.default_rng(0).uniform(region.lower, region.upper, (5000, 2)))
    assert region.lower_bound > 0.8 and np.mean(inside[:, 0] <= 0.3 + 1e-8) >= region.lower_bound
    assert region.upper[0] - region.lower[0] > 0.005
    assert all(design.objectives[0] <= 0.3 for design in answer.solutions)


def test_rejections_add_up_and_indices_mean_what_their_request_showed():
    method = method_for(problem(), certify=False)
    method.set_interaction_type("Non-preferred solutions")
    first = method.start()
    second = method.iterate([0])
    third = method.iterate([0])
    for rejected in (first.objectives, second.objectives):
        gains = third.answer.scale.normalise(rejected) - third.answer.scale.normalise(method.population.objectives)
        assert (gains.max(axis=1) >= 0.1 - 1e-9).all()
    first.response = [5]
    assert method.iterate(first).answer.stated.rows[-1].tolist() == first.solutions[5].objectives.tolist()


def test_a_plain_function_takes_bounds_before_anything_is_known():
    answer = method_for(FunctionProblem(two_wells, [0, 0], [1, 1]), budget=80).iterate(Bounds(upper={"f1": 0.01}))
    assert answer.objectives == pytest.approx([0.01, 0.25], abs=0.005)


@pytest.fixture
def current():
    return answered_once()


@pytest.mark.parametrize(
    ("preference", "message"),
    [
        (Bounds(upper={"cots": 1}), "Did you mean 'cost'"),
        (Bounds(upper={"cost": "low"}), "upper bound for 'cost' must be a number"),
        (Bounds(upper={"cost": np.nan}), "must be a number"),
        (Bounds(lower=[2, None], upper=[1, None]), "No value of 'cost'"),
        (Bounds(upper=3), "an entry for each"),
        (PreferredRanges({"cost": [0, 1]}), "range for 'gain' must be two numbers"),
        (PreferredRanges([[0, 1], [0, np.inf]]), "finite"),
        (PreferredSolutions([]), "empty"),
        (PreferredSolutions([99]), "99 is neither"),
        (PreferredSolutions([0.25, 0.5]), "0.25 is neither"),
        (NonPreferredSolutions([True]), "True is neither"),
        (NonPreferredSolutions({"cost": [1, 2], "gain": [1]}), "equally many"),
        (Classification(["<", "="]), "one that may get worse"),
        (Classification(["0", "0"]), "should improve"),
        (Classification({"cost": "<"}), "class of 'gain'"),
        (Classification(["<", ">="]), "class of 'gain'"),
        (Classification(["<", (">=", 0.9)]), "must be worse than its current value"),
    ],
)
def test_a_wrong_preference_is_refused_with_its_cause(current, preference, message):
    with pytest.raises(InputError, match=message):
        current.iterate(preference)
    assert len(current.answers) == 1 and not current.interrupted


def test_what_needs_an_answer_or_a_reference_point_says_so():
    with pytest.raises(InputError, match="get an answer first"):
        method_for(wells()).iterate(Classification(["<", "0"]))
    with pytest.raises(InputError, match="no solutions to choose among"):
        method_for(wells()).iterate(PreferredSolutions([0]))
    with pytest.raises(InputError, match="needs a reference point"):
        LEMOOMethod(wells(), settings=Settings(fitness=lambda f, z: f[:, 0])).iterate(PreferredRanges([[0, 1], [0, 1]]))
