import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from desdeo_lemoo import FunctionProblem, LEMOOMethod, Settings
from desdeo_lemoo.problems import example
from desdeo_lemoo.runs import storage
from tests.explain.truth import designs_meeting, is_truly_good
from tests.helpers import method_for, two_wells, wells


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "reference", "settings"),
    [
        ("crash", (1650, 7, 0.05), {"budget": 100}),
        ("failing", (0.2, 0.4), {"budget": 100}),
        ("crash", (1650, 7, 0.05), {"budget": 100, "certify": False}),
        ("side-impact", (27, 3.7, 11.2), {"budget": 60, "certify": False}),
    ],
)
def test_every_rule_is_as_good_as_it_says_and_the_first_holds_the_solution(name, reference, settings):
    problem = example(name)
    answer = method_for(problem, **settings).iterate(reference)
    rules = answer.explanation.rules
    assert rules[0].contains(answer.variables) and ("certify" not in settings or not any(r.tested for r in rules))
    for rule in rules:
        assert (
            is_truly_good(problem, answer, designs_meeting(rule, problem.space, 2000)[0]).mean()
            >= rule.precision
            >= 0.7
        )
        assert ("by the models only" in str(rule)) != rule.tested


@pytest.mark.slow
def test_a_rule_is_exactly_what_it_prints(default_crash):
    explanation = default_crash.answers[0].explanation
    for rule in explanation.rules:
        box = rule.cut_box
        designs = np.random.default_rng(0).uniform(box.lower - 0.01, box.upper + 0.01, (5000, 5)).clip(1, 3)
        premise = re.sub(r" \(for \w+\)| mm", "", str(rule).removeprefix("IF ").split(" THEN")[0]).replace("AND", "and")
        assert (pd.DataFrame(designs, columns=explanation.space.names).eval(premise) == rule.contains(designs)).all()
    first = explanation.rules[0].cut_box
    assert (explanation.ranges.lower == first.lower).all() and (explanation.ranges.upper == first.upper).all()


@pytest.mark.slow
def test_a_coupled_rule_holds_many_times_the_regions_designs(default_crash):
    answer, problem = default_crash.answers[0], example("crash")
    region, rule = answer.explanation.region, answer.explanation.rules[1]
    designs, volume = designs_meeting(rule, problem.space)
    assert rule.tested and rule.contains(answer.variables) and 1 <= len(rule.couplings) <= 3
    assert is_truly_good(problem, answer, designs).mean() >= 0.95 and volume >= 5 * np.prod(region.upper - region.lower)


@pytest.mark.slow
def test_a_coupled_rule_follows_a_constraint_and_names_it():
    problem = FunctionProblem(
        lambda x: ((x - 0.6) ** 2).sum(axis=1), [0, 0], [1, 1], constraints=lambda x: 1.2 - x[:, 0] - 2 * x[:, 1],
        constraint_names=["load"], ideal=[0], nadir=[1],
    )  # fmt: skip
    rule = method_for(problem, budget=600).iterate([0]).explanation.rules[1]
    (coupling,) = (coupling for coupling in rule.couplings if coupling.protects == "load")
    weights = {term.variable: term.coefficient for term in coupling.terms}
    assert np.array([weights["x2"], coupling.limit]) / weights["x1"] == pytest.approx([2, 1.2], rel=0.2)


@pytest.mark.slow
def test_the_crash_problem_has_a_second_family_with_a_thick_second_member(default_crash):
    answer, problem = default_crash.answers[0], example("crash")
    family = answer.explanation.families[0]
    assert (
        family.differences[0] == "x2" and family.design.variables[1] > 2.9 and family.rule in answer.explanation.rules
    )
    assert family.rule.contains(family.design.variables) and is_truly_good(
        problem, answer, family.design.variables[None]
    )
    assert (
        is_truly_good(problem, answer, designs_meeting(family.rule, problem.space)[0]).mean() >= family.rule.precision
    )


@pytest.mark.parametrize(("depth", "count"), [(0.005, 1), (0.1, 0)])
@pytest.mark.slow
def test_another_valley_is_a_family_only_if_it_is_good(depth, count):
    def objectives(x):
        loss = np.minimum(((x[:, 1:] - 0.2) ** 2).sum(axis=1), depth + ((x[:, 1:] - [0.8, 0.2]) ** 2).sum(axis=1))
        return np.column_stack([x[:, 0], 1 - x[:, 0]]) + loss[:, None]

    families = method_for(wells(objectives, nadir=[1, 1]), budget=500).iterate([0, 0]).explanation.families
    assert [family.differences for family in families] == [("x2",)] * count


def test_designs_that_leave_a_direction_unexplored_give_no_rule():
    line = np.linspace(0, 1, 40)[:, None] * np.ones(3)
    method = method_for(wells(), budget=1)
    method.add_evaluations(line, two_wells(line))
    answer = method.iterate([0, 0])
    assert answer.explanation.rules == () and "Do not rely on them" in " ".join(str(answer).split())


def test_the_papers_rules_are_worded_as_a_description():
    settings = Settings.paper(generations=5, learner="cart")
    explanation = LEMOOMethod(wells(), settings=settings, seed=0).iterate([0, 0]).explanation
    assert "A description of the H-group" in str(explanation) and explanation.rules
    assert all(
        "THEN" not in str(rule) and "in the H-group" in str(rule) and not rule.tested for rule in explanation.rules
    )


@pytest.mark.parametrize(
    "path", sorted(Path(__file__).parents[1].glob("fixtures/format-1*.lemoo")), ids=lambda path: path.stem
)
def test_the_rules_of_version_1_are_not_shown_as_true(path):
    for answer in storage.read(path).run.answers:
        rules = answer.explanation.rules
        assert all(rule.evidence == "archive" and not rule.tested and "THEN" not in str(rule) for rule in rules)
        assert not rules or "says nothing of designs that were not evaluated" in " ".join(str(answer).split())
