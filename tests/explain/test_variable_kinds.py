import numpy as np
import pytest

from desdeo_lemoo import Choice, Integer, LEMOOMethod, Levels, Real, Settings, Simulation, compare
from tests.explain.truth import shelf, shelf_outputs
from tests.helpers import method_for, shared

pytestmark = pytest.mark.slow


@pytest.fixture
@shared
def shelf_run():
    method = method_for(shelf(), budget=800)
    method.iterate([0.4, 0.4])
    return method


def true_share(answer, rule):
    """By drawing each variable as the rule's own conditions say."""
    rng, space = np.random.default_rng(0), answer.explanation.space
    box = rule.box(space.names)
    lower, upper = np.maximum(box.lower, space.lower), np.minimum(box.upper, space.upper)
    designs = rng.uniform(lower, upper, (4000, 5))
    designs[:, 1] = np.exp(rng.uniform(np.log(lower[1]), np.log(upper[1]), 4000))
    designs[:, 2], designs[:, 4] = rng.choice(space.variables[2].levels, 4000), rng.integers(4, size=4000)
    outputs = np.array([list(shelf_outputs(**space.values(x)).values()) for x in designs[rule.contains(designs)]])
    return (outputs <= answer.objectives + 0.02).all(axis=1).mean()


def test_rules_name_choices_catalogue_values_and_units(shelf_run):
    answer = shelf_run.answers[0]
    explanation, text = answer.explanation, " ".join(str(answer).split())
    assert explanation.region.certified and explanation.region.choices == {"material": ("oak", "pine")}
    assert "material is oak or pine" in str(explanation.rules[0]) and " mm" in str(explanation.rules[0])
    assert "log scale in dose" in text and "dose (g)" in text
    assert {explanation.region.lower[2], explanation.region.upper[2]} <= {10, 16, 20, 25}
    assert not explanation.region.contains([*answer.variables[:4], 1])  # steel lies between oak and pine
    assert all(true_share(answer, rule) >= rule.precision for rule in explanation.rules)


def test_a_choice_makes_a_family(shelf_run):
    (family,) = shelf_run.answers[0].explanation.families
    assert set(family.differences) == {"material", "depth"} and "material is steel" in str(family.rule)
    assert family.rule.box().lower[3] > 3


def test_advice_speaks_in_the_users_labels(shelf_run):
    method = LEMOOMethod.continuing(shelf_run, settings=Settings(budget=40))
    assert "oak" in str(method.trade_off("cost")) and "oak" in str(method.counterfactual("cost", 0.3))
    assert "oak or pine" in str(compare(method.answers[0], method.answers[0]))
    assert method.answers[0].explanation.to_dataframe().value["material"] == "oak"
    assert "oak" in str(method.explore_front()).split("material")[1]


def test_a_region_lies_within_the_known_constraints():
    def blend(a, b, c, ribs, size):
        return {"cost": (a - 0.5) ** 2 + (b - 0.5) ** 2 - ribs * size / 1e5}

    variables = {"a": Real(0, 1), "b": Real(0, 1), "c": Real(0, 1), "ribs": Integer(1, 9), "size": Levels([10, 20, 40])}
    limits = ["a + b + c == 1", "a + 2 * b <= 1.2", "ribs * size <= 170"]
    problem = Simulation(blend, variables, minimize=["cost"], constraints=limits, ideal=[0], nadir=[1])
    answer = method_for(problem, budget=170).iterate([0])
    region, (derived,) = answer.explanation.region, problem.space.derived
    assert region.certified and region.status[derived] == "derived" and region.contains(answer.explanation.printed)
    assert "follows from a + b + c == 1" in str(answer) and region.upper[3] * region.upper[4] <= 170
    designs = np.random.default_rng(0).uniform(region.lower, region.upper, (2000, 5))
    designs[:, derived] += 1 - designs[:, :3].sum(axis=1)
    assert (designs[:, 0] + 2 * designs[:, 1]).max() <= 1.2 and np.ptp(designs[:, :3], axis=0).min() > 0.02
    assert region.lower[derived] <= designs[:, derived].min() < designs[:, derived].max() <= region.upper[derived]


def test_a_region_of_choices_and_levels_alone_is_exact():
    def reaction(base, heat):
        return {"loss": {"a": 0.3, "b": 0, "c": 0.5, "d": 0.005}[base] + (abs(heat - 105) / 150) ** 2}

    variables = {"base": Choice(list("abcd")), "heat": Levels([60, 90, 105, 120, 150])}
    problem = Simulation(reaction, variables, minimize=["loss"], ideal=[0], nadir=[1])
    rule = method_for(problem, budget=60).iterate([0]).explanation.rules[0]
    assert str(rule) == "IF base is b or d AND 90 <= heat <= 120 THEN good (100% of its 6 designs, each evaluated)"


def noisy_bowl(seed, conflict):
    rng = np.random.default_rng(seed)

    def run(a, b):
        first, second = rng.normal(0, 0.03, 2) + (b - 0.5) ** 2
        return {"f": first + conflict * a, "g": second + conflict * (1 - a)}

    return Simulation(
        run, {"a": Real(0, 1), "b": Real(0, 1)}, minimize=["f", "g"], noisy=True, ideal=[0, 0], nadir=[1, 1]
    )


def test_with_noise_good_is_said_of_a_run_and_the_claim_is_true_of_runs():
    answer = method_for(noisy_bowl(0, 1), budget=300).iterate([0.5, 0.5])
    region, rng = answer.explanation.region, np.random.default_rng(1)
    assert region.tolerance == pytest.approx([0.02 + 3 * 0.03] * 2, rel=0.4) and "good is said of a run" in str(answer)
    a, b = rng.uniform(region.lower, region.upper, (20_000, 2)).T
    runs = np.column_stack([a, 1 - a]) + (b[:, None] - 0.5) ** 2 + rng.normal(0, 0.03, (20_000, 2))
    assert (runs <= answer.objectives + region.tolerance).all(axis=1).mean() >= region.lower_bound >= 0.85
    assert answer.explanation.hints
    for hint in answer.explanation.hints:
        assert hint.gain == pytest.approx(abs(hint.variables[0] - answer.variables[0]), abs=4 * hint.uncertainty)


@pytest.mark.parametrize("seed", range(2))
def test_a_hint_does_not_present_luck_as_gain(seed):
    method = method_for(noisy_bowl(seed, 0), budget=100)
    method.iterate([0, 0])
    assert method.trade_off("f").reference is None and method.trade_off("g").reference is None
