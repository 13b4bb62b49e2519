import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from desdeo_lemoo import FunctionProblem, LEMOOMethod, Settings
from desdeo_lemoo.core.box import Box
from desdeo_lemoo.core.space import Space
from desdeo_lemoo.explain.advice.trade_offs import best_trade_off
from desdeo_lemoo.explain.design import Design, variable_table
from desdeo_lemoo.explain.regions.rounding import with_round_ends
from desdeo_lemoo.explain.rules import Condition, Ranges, Rule
from desdeo_lemoo.explain.wording.numbers import rounded
from desdeo_lemoo.problems import example
from tests.explain.truth import is_truly_good
from tests.helpers import method_for, two_wells, wells

finite = st.floats(-1e12, 1e12, allow_subnormal=False)


@given(finite, st.floats(1e-12, 1e12))
@pytest.mark.slow
def test_rounding_goes_the_way_it_is_told_and_no_further_than_it_may(value, resolution):
    down, near, up = (rounded(value, resolution, direction) for direction in (-1, 0, 1))
    assert down <= min(value, near) <= max(value, near) <= up <= down + resolution + 2 * np.spacing(abs(value))


def described(lower, upper, precision):
    return Rule((Condition("x1", lower, upper),), precision, 1, 1, space=wells(size=1).space, evidence="archive")


@given(st.lists(st.tuples(finite, finite, st.floats(0.1, 1)), max_size=6), finite, finite)
def test_ranges_hold_the_solution_whatever_the_rules(limits, solution, other):
    rules = tuple(described(*limit) for limit in limits)
    ranges = Ranges.from_rules(rules, ("x1",), np.array([solution]), np.array([[other]]))
    assert ranges.lower[0] <= solution <= ranges.upper[0]


def test_ranges_take_the_most_precise_rule_and_then_the_strictest():
    rules = tuple(described(low, None, p) for low, p in ((1, 1.0), (2, 1.0), (2.5, 0.9), (9, 1.0)))
    ranges = Ranges.from_rules(rules, ("x1",), np.array([3.0]), np.array([[3.5]]))
    assert (ranges.lower, ranges.lower_accuracy, ranges.upper, ranges.upper_accuracy) == (2, 1, 3.5, -1)


def printed_design(explanation):
    rows = [line.split() for line in str(explanation).splitlines()]
    return np.array(
        [[float(row[1]) for row in rows if row and row[0] in explanation.space.names and row[1][0].isdigit()]]
    )


@pytest.mark.parametrize("certify", [True, False])
@pytest.mark.parametrize("name", ["tiny-feasible", "thresholds", "surcharges"])
@pytest.mark.slow
def test_the_printed_design_is_good_when_it_is_typed_back_in(name, certify):
    problem = example(name)
    answer = method_for(problem, budget=200, certify=certify).iterate([0.2, 0.4])
    assert answer.feasible and is_truly_good(problem, answer, printed_design(answer.explanation)).all()


@pytest.mark.parametrize("lower", [1e-9, 0])
def test_a_small_value_in_a_wide_range_is_not_printed_as_its_limit(lower):
    def objectives(x):
        return np.column_stack([x[:, 0], 1 - x[:, 0]]) + np.log10(x[:, 1:] / 9.85e-6 + 1e-9) ** 2

    method = method_for(FunctionProblem(objectives, [0, lower], [1, 1e3], ideal=[0, 0], nadir=[1, 1]))
    method.add_evaluations([[0.5, 9.85e-6]], [[0.5, 0.5]])
    explanation = method.iterate([0, 0]).explanation
    assert printed_design(explanation)[0, 1] == pytest.approx(9.85e-6, rel=0.01)
    assert explanation.region.status[1] in ("tight", "unexplored")  # narrow, with or without a known cause


@given(st.lists(st.floats(0, 1), min_size=3, max_size=3))
def test_a_table_of_variables_gives_the_very_design(design):
    assert [float(row[1]) for row in variable_table(wells().space, {"Value": np.array(design)}).rows] == design


@pytest.mark.slow
def test_the_crash_answer_fits_one_screen_and_says_it_all(default_crash):
    text = str(default_crash.answers[0].explanation)
    assert len(text.splitlines()) <= 33 and max(map(len, text.splitlines())) <= 100
    for words in (
        "Certified: IF",
        "coupled",
        "Another family has x2 near 3",
        "Why not better?",
        "What matters",
        "To improve",
    ):
        assert words in " ".join(text.split())


@pytest.mark.slow
def test_of_thirty_variables_those_that_matter_are_shown():
    def objectives(x):
        return two_wells(x[:, [4, 17, 25]]) + 1e-4 * x.mean(axis=1, keepdims=True)

    explanation = method_for(wells(objectives, size=30), budget=400).iterate([0, 0]).explanation
    shown = {line.split()[0] for line in str(explanation).splitlines() if line.startswith("  x")}
    assert {"x5", "x18", "x26"} <= shown and len(shown) <= 10 and len(str(explanation).splitlines()) <= 35
    assert all(f"\n  x{j} " in str(explanation.details()) for j in range(1, 31))


@pytest.mark.slow
def test_an_explanation_is_the_same_after_saving(default_crash, tmp_path):
    default_crash.save(tmp_path / "run.lemoo")
    before, after = (
        m.answers[0].explanation for m in (default_crash, LEMOOMethod.load(tmp_path / "run.lemoo", example("crash")))
    )
    assert after.to_dict() == before.to_dict() and str(after.details()) == str(before.details())


@pytest.mark.parametrize(
    "settings",
    [Settings(budget=200), Settings.paper(generations=80, darwinian_generations=100)],
    ids=["default", "paper"],
)
@pytest.mark.slow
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


def test_a_design_is_printed_with_fewer_digits_when_no_evaluation_is_left_to_check_that():
    def room(x):
        return x.sum(axis=1) - 1.1

    problem = FunctionProblem(lambda x: ((x - 0.3) ** 2).sum(axis=1), [0] * 3, [1] * 3, constraints=room)
    designs = np.random.default_rng(0).uniform(0.3, 0.45, (60, 3))
    results = designs, ((designs - 0.3) ** 2).sum(axis=1), room(designs)
    method = method_for(problem.changed(model=None, constraint_names=("room",)))
    method.add_evaluations(*results)
    explanation = method.answer_so_far([0]).explanation
    assert max(len(repr(value)) for value in explanation.printed.tolist()) <= 12
    assert room(explanation.printed[None]) >= 0 and explanation.printed == pytest.approx(explanation.solution, abs=1e-5)


def test_a_range_without_width_does_not_print_every_digit():
    design = np.array([0.5, 0.123456789012345])
    space = Space.checked([0, 0], [1, 1])
    box = with_round_ends(space, Box(design - [0.1, 0], design + np.array([0.1, 0])), design, {})
    assert (box.lower[1], box.upper[1]) == (0.12345678, 0.12345679)


def test_rounding_errors_are_no_range_and_no_loss():
    method = method_for(FunctionProblem(None, [0], [1], objective_names=["a", "b", "c"]))
    x = np.linspace(0, 1, 21)
    method.add_evaluations(x[:, None], np.column_stack([x, np.maximum(0.5 - x, 0) + 1e-9 * (1 - x), 7 + 1e-15 * x]))
    answer = method.answer_so_far([1, -1, 7])
    assert answer.scale.range[2] == pytest.approx(7)
    hint = best_trade_off(method.run.archive, answer.scale, Design.at(method.run.archive, 20), 0, ())
    assert 0.01 < hint.gain < 0.2 and hint.summary().endswith("you lose next to nothing")
