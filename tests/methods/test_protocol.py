import copy
import json
import os
import random
import subprocess
import sys

import dill
import numpy as np
import pandas as pd
import pytest

from desdeo_lemoo import FunctionProblem, InputError, LEMOOMethod, RankingMethod, Settings
from tests.helpers import ROOT, Counter, method_for, two_wells, wells

BOTH = pytest.mark.parametrize("preset", [Settings, Settings.paper], ids=["default", "paper"])


@pytest.mark.parametrize(
    "point",
    [
        (0, 1),
        np.array([[0, 1]]),
        {"f2": 1, "f1": 0},
        pd.Series({"f2": 1, "f1": 0}),
        pd.DataFrame([[1, 0]], columns=["f2", "f1"]),
        pd.DataFrame([[0, 1]]),
        {"reference_point": np.array([0, 1]), "satisfied": False},
    ],
)
def test_every_form_of_a_reference_point_means_the_same(point):
    method = method_for(wells(), budget=5)
    request = method.start()
    request.response = point
    assert method.iterate(request).answer.reference.tolist() == [0, 1]


@pytest.mark.parametrize(
    ("point", "message"),
    [
        ([0], "needs 2 values, for 'f1', 'f2'"),
        ([0, np.nan], "for 'f2' must be a finite number"),
        ([0, "low"], "for 'f2' must be a finite number"),
        ({"f1": 0}, "no value for 'f2'"),
        ({"f1": 0, "f3": 0}, "'f3' is not one of"),
        (pd.DataFrame([[0, 0], [1, 1]]), "one row"),
        ({"satisfied": True}, "no design"),
        (None, "Give a reference point first"),
    ],
)
def test_a_bad_response_is_named_and_costs_nothing(point, message):
    method = method_for(wells(), budget=20)
    with pytest.raises(InputError, match=message):
        method.iterate(point)
    assert len(method.archive) == 0
    assert method.iterate([0, 0]).answer.to_json() == method_for(wells(), budget=20).iterate([0, 0]).answer.to_json()


@pytest.mark.parametrize(
    ("maximize", "ideal", "message"), [([0, 0], [0, 2], "'f2' is minimised"), ([1, 0], [0, 0], "'f1' is maximised")]
)
def test_an_ideal_on_the_wrong_side_of_the_nadir_is_named(maximize, ideal, message):
    with pytest.raises(InputError, match=message):
        LEMOOMethod(wells(maximize=maximize), ideal, [1, 1])


@BOTH
@pytest.mark.slow
def test_without_a_new_point_the_search_goes_on_toward_the_last(preset):
    method = LEMOOMethod(wells(size=30), settings=preset(budget=60), seed=0)
    first = method.iterate([-5, -5])
    second = method.iterate(first)
    assert second.answer.reference.tolist() == [-5, -5] and second.objectives.max() < first.objectives.max()


class WebEncoder(json.JSONEncoder):
    """Accepts what desdeo-webapi's encoder does, and no more."""

    def default(self, value):
        if isinstance(value, np.ndarray):
            return value.tolist()
        if isinstance(value, pd.DataFrame):
            return value.to_dict()
        return value.__name__ if callable(value) else super().default(value)


@pytest.mark.parametrize(
    ("kind", "response"),
    [(LEMOOMethod, {"reference_point": np.array([0, 0])}), (RankingMethod, {"ranking": np.array([1, 0])})],
)
@pytest.mark.slow
def test_the_web_apis_path_with_copies_and_dill(kind, response):
    method = kind(wells(lambda x: two_wells(x)), settings=Settings(budget=180), seed=0)
    request, contents = method.start(), []
    for reply in (response, {"satisfied": True, "solution_index": 1}):
        contents.append(json.loads(json.dumps(request.content, cls=WebEncoder, allow_nan=False)))
        method, request = copy.deepcopy(dill.loads(dill.dumps(method))), dill.loads(dill.dumps(request))
        request.response = reply
        request = method.iterate(request)
    assert {"message", "ideal", "nadir"} <= set(contents[0])
    assert {"message", "current_solution", "additional_solutions"} <= set(contents[1])
    final = json.loads(json.dumps(request.content, cls=WebEncoder))
    assert request.request_type == "print" and not method.continue_evolution()
    assert (
        final["objective_vector"]
        == contents[1]["additional_solutions"][0]
        == two_wells(np.array([final["solution"]]))[0].tolist()
    )


def test_ones_own_design_is_set_beside_the_best(crash_run):
    method = LEMOOMethod.continuing(crash_run)
    result = method.evaluate([1.00184, 2.7135, 1, 1.21741, 1.02602])  # section 5 of the XLEMOO paper
    assert result.objectives == pytest.approx([1667.49, 7.54346, 0.094955], rel=1e-5)
    assert result.best.objectives.tolist() == method.answers[-1].objectives.tolist()
    assert not result.in_region and not result.good and "Current best" in str(result)
    with pytest.raises(InputError, match=r"'x2' = 3\.5 is outside its bounds"):
        method.evaluate([1, 3.5, 1, 1, 1])


@BOTH
@pytest.mark.parametrize("budget", [1, 2, 7, 51, 170])
def test_the_budget_is_never_exceeded(preset, budget):
    counter = Counter()
    answer = LEMOOMethod(wells(counter), settings=preset(budget=budget), seed=0).iterate([0, 0])
    assert len(counter.designs) == answer.evaluations <= budget


@BOTH
def test_with_nothing_feasible_the_least_violating_design_is_marked(preset):
    problem = wells(constraints=lambda x: x[:, 0] - 2, constraint_names=["clearance"])
    answer = LEMOOMethod(problem, settings=preset(budget=400), seed=0).iterate([0, 0])
    assert not answer.feasible and answer.variables[0] > 0.98 and not answer.explanation.region.certified
    assert str(answer).startswith("NOT FEASIBLE") and "clearance" in answer.content["message"]


@BOTH
@pytest.mark.parametrize(
    ("problem", "reference", "best"),
    [
        (FunctionProblem(lambda x: (x[:, 0] - 3) ** 2, [0], [10]), [0], [3]),
        (FunctionProblem(lambda x: x * [1e12, 1e-12], [0], [1], maximize=[True, False]), [1e12, 0], [0.5]),
        (FunctionProblem(two_wells, [0, 0.5], [1, 0.5]), [0, 0], [0.5, 0.5]),
        (FunctionProblem(two_wells, [0.3, 0.5], [0.3, 0.5]), [0, 0], [0.3, 0.5]),
        (FunctionProblem(lambda x: (x - 1) ** 2 * [1, 0], [-4], [4], integer=[True]), [0, 9], [1]),
    ],
    ids=["one of each", "far scales", "a fixed variable", "all fixed", "a constant objective"],
)  # fmt: skip
@pytest.mark.slow
def test_odd_problems_are_solved_with_an_estimated_ideal_and_nadir(preset, problem, reference, best):
    answer = LEMOOMethod(problem, settings=preset(budget=250), seed=0).iterate(reference)
    assert answer.variables == pytest.approx(best, abs=0.02) and "estimated" in str(answer)


@BOTH
def test_global_random_state_and_the_terminal_are_left_alone(preset, capfd, recwarn):
    np.random.seed(5)  # noqa: NPY002
    random.seed(5)
    LEMOOMethod(wells(), settings=preset(budget=400)).iterate([0, 0])
    assert np.random.random() == np.random.RandomState(5).random()  # noqa: NPY002
    assert random.random() == random.Random(5).random()
    assert tuple(capfd.readouterr()) == ("", "") and not [w for w in recwarn if w.category is RuntimeWarning]


@pytest.mark.slow
def test_a_seed_gives_the_same_answer_in_any_process():
    code = (
        "from tests.helpers import *\nfor s in Settings(budget=250), Settings.paper(generations=22):\n"
        "    print(LEMOOMethod(wells(), settings=s, seed=3).iterate([0, 0]).answer.to_json())"
    )
    runs = [
        subprocess.check_output(
            [sys.executable, "-c", code], cwd=ROOT, env=os.environ | {"PYTHONHASHSEED": n, "OMP_NUM_THREADS": n}
        )
        for n in "12"
    ]
    assert runs[0] == runs[1] and runs[0].count(b"\n") == 2


def test_the_progress_callback_can_stop_with_the_best_so_far():
    method = method_for(wells(), budget=5000)
    method.progress = lambda progress: progress.evaluations >= 30
    answer = method.iterate([0, 0])
    assert answer.evaluations < 40 and "stopped early" in str(answer) and not answer.explanation.region.certified


def test_being_satisfied_with_an_earlier_answer_takes_its_design():
    method = method_for(wells(), budget=20)
    earlier = method.iterate([0, 0.3])
    method.iterate([0.3, 0])
    earlier.response = {"satisfied": True}
    assert method.iterate(earlier).variables.tolist() == earlier.variables.tolist()


@pytest.mark.parametrize("penalty", [1e10, 1e60, sys.float_info.max])
@pytest.mark.slow
def test_a_penalty_on_most_of_the_space_does_not_set_the_range(penalty):
    problem = FunctionProblem(
        lambda x: np.where(x[:, 1:] > 0.3, penalty, (x[:, :1] - [0, 1]) ** 2 + x[:, 1:]), [0, 0], [1, 1]
    )
    for seed in range(3):
        method = method_for(problem, seed, budget=325)
        assert method.iterate([0, 0]).variables == pytest.approx([0.5, 0], abs=0.02)
        assert [*method.scale.ideal, *method.scale.nadir] == pytest.approx([0, 0, 1, 1], abs=0.05)
