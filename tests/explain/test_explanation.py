import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from desdeo_lemoo import FunctionProblem, LEMOOMethod, Settings
from desdeo_lemoo.explain.rules import Condition, Ranges, Rule
from desdeo_lemoo.explain.wording.numbers import interval
from tests.helpers import method_for, two_wells, wells

finite = st.floats(-1e12, 1e12, allow_subnormal=False)


@given(st.lists(finite, min_size=3, max_size=3))
def test_rounding_never_widens_an_interval(values):
    lower, value, upper = sorted(values)
    low, shown, high = map(float, interval(lower, value, upper))
    assert lower <= low <= shown <= high <= upper
    assert high - low >= 0.98 * (upper - lower)


@given(st.lists(st.tuples(finite, finite, st.floats(0.1, 1)), max_size=6), finite, finite)
def test_ranges_hold_the_solution_whatever_the_rules(limits, solution, other):
    rules = tuple(Rule((Condition("x", low, high),), precision, 1, 1) for low, high, precision in limits)
    ranges = Ranges.from_rules(rules, ("x",), np.array([solution]), np.array([[other]]))
    assert ranges.lower[0] <= solution <= ranges.upper[0]


def test_ranges_take_the_most_precise_rule_and_then_the_strictest():
    rules = tuple(Rule((Condition("x", low, None),), p, 1, 1) for low, p in ((1, 1.0), (2, 1.0), (2.5, 0.9), (9, 1.0)))
    ranges = Ranges.from_rules(rules, ("x",), np.array([3.0]), np.array([[3.5]]))
    assert (ranges.lower, ranges.lower_accuracy, ranges.upper, ranges.upper_accuracy) == (2, 1, 3.5, -1)


def test_rules_are_few_and_short_and_their_figures_are_those_of_the_archive(crash_run):
    answer, archive = crash_run.answers[-1], crash_run.archive
    good = (archive[["mass", "acceleration", "intrusion"]] - answer.objectives <= [2, 0.12, 0.00324]).all(axis=1)
    assert 1 <= len(answer.explanation.rules) <= 3
    for rule in answer.explanation.rules:
        premise = str(rule).removeprefix("IF ").split(" THEN")[0].replace("AND", "and")
        covered = archive.eval(premise)
        assert len(rule.conditions) <= 4
        assert (covered.sum(), good[covered].mean()) == (rule.support, pytest.approx(rule.precision))


@pytest.mark.parametrize(
    "settings",
    [Settings(budget=200), Settings.paper(generations=80, darwinian_generations=100)],
    ids=["default", "paper"],
)
def test_a_variable_near_1e_9_keeps_its_digits(settings):
    problem = FunctionProblem(lambda x: 1e-9 * two_wells(x * 1e9), [0, 0], [1e-9, 1e-9])
    explanation = LEMOOMethod(problem, [0, 0], [3.6e-10] * 2, settings=settings, seed=0).iterate([0, 0]).explanation
    assert two_wells(1e9 * explanation.solution[None]).max() <= 0.09 + 0.001 * 0.36  # within 0.1% of the best
    row = next(line for line in str(explanation).splitlines() if line.startswith("  x1")).split()
    assert 4e-10 < float(row[2]) < float(row[1]) < float(row[3]) < 6e-10
    assert explanation.rules and "e-10" in str(explanation.rules[0])


def test_names_stay_text_in_every_form():
    name = "<b>50%</b> & $x_1$ [red]\x1b[2J\\input{a}"
    explanation = (
        method_for(wells(variable_names=[name, "b", "c"], objective_names=[name, "d"])).iterate([0, 0]).explanation
    )
    assert "[red]" in str(explanation) and "\x1b" not in str(explanation)
    assert "<b>" not in explanation._repr_html_() and "&lt;b&gt;50%" in explanation._repr_html_()
    assert r"50\%" in explanation.to_latex() and r"\& \$x\_1\$" in explanation.to_latex()
    assert r"\input" not in explanation.to_latex()
    assert json.loads(explanation.to_json())["space"]["names"][0] == name == explanation.to_dataframe().index[0]
    assert list(explanation.ranges) == [
        "lower",
        "lower_accuracy",
        "upper",
        "upper_accuracy",
        "population_lower",
        "population_upper",
    ]
