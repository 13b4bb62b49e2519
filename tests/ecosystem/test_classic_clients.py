"""Classic DESDEO's other interaction types, its other problems, and what its web API and GUI demand."""

import copy
import json
import sys
import warnings

import dill
import numpy as np
import pandas as pd
import pytest

from desdeo_lemoo import InputError, LEMOOMethod, Settings, WebApiMethod
from tests.helpers import method_for, needs

pytestmark = [needs("desdeo_problem"), pytest.mark.slow]
QUICK = {"settings": Settings(budget=50), "seed": 0}


def line(kind="MOProblem", maximize=False, **ends):
    """cost = x + y and gain = x, for x in [0, 2] and y in [0.5, 2]."""
    from desdeo_problem import ScalarObjective, variable_builder
    from desdeo_problem.problem import Problem as module  # a module with a capital

    objectives = [
        ScalarObjective("cost", lambda x: x[:, 0] + x[:, 1]),
        ScalarObjective("gain", lambda x: x[:, 0], maximize=[maximize]),
    ]
    variables = variable_builder(["x", "y"], [1, 1], [0, 0.5], [2, 2])
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return getattr(module, kind)(objectives, variables, None, **{k: np.array(v, float) for k, v in ends.items()})


TABLE = pd.DataFrame({"x": [0.0, 1, 2, 3], "cost": [1.0, 2, 4, 5], "gain": [1.0, 3, 4, 2]})


def discrete(table=TABLE):
    """As the web API makes it."""
    from desdeo_problem import DiscreteDataProblem

    values = table[["cost", "gain"]].to_numpy()
    return DiscreteDataProblem(table, ["x"], ["cost", "gain"], values.min(axis=0), values.max(axis=0))


def through_the_api(method, *responses):
    """It stores the method and the last request apart, and sends each content as JSON."""
    request = method.start()
    contents = [request.content]
    for response in responses:
        method, request = (dill.loads(dill.dumps(part)) for part in (copy.deepcopy(method), request))
        request.response = response
        request = method.iterate(request)
        contents.append(request.content)
    return [json.loads(json.dumps(content, default=np.ndarray.tolist, allow_nan=False)) for content in contents]


def test_replies_have_exactly_the_keys_that_the_gui_accepts():
    responses = {"reference_point": np.array([0, 2])}, {"satisfied": True, "solution_index": 0}
    first, later, last = through_the_api(WebApiMethod(line(), "[1, -1]", **QUICK), *responses)
    assert first.keys() == {"message", "ideal", "nadir"}
    assert [*first["ideal"], *first["nadir"]] == pytest.approx([0.5, 2, 2.5, 0], abs=0.05)
    assert later.keys() == {"message", "current_solution", "additional_solutions"}
    assert later["current_solution"] == pytest.approx([1.25, 0.75], abs=0.03) and "THEN good" in later["message"]
    assert all(len(solution) == 2 for solution in later["additional_solutions"])
    assert last.keys() == {"message", "solution", "objective_vector"}
    assert last["objective_vector"] == later["current_solution"]


@pytest.mark.parametrize(("flags", "best"), [([1, 1], [1, 1]), ([1, -1], [2, 3])])
def test_a_discrete_problem_follows_the_flags(flags, best):
    later = through_the_api(WebApiMethod(discrete(), flags, **QUICK), {"reference_point": [1.5, 3.5]})[1]
    assert later["current_solution"] == best


def test_the_flags_with_the_ideal_and_nadir_overrule_a_problem_that_is_negated_and_maximised():
    problem = line(maximize=True)
    problem.ideal, problem.nadir = np.array([0.5, 0]), np.array([2.5, 2])
    later = through_the_api(WebApiMethod(problem, [1, 1], **QUICK), {"reference_point": [0, 0]})[1]
    assert later["current_solution"] == pytest.approx([0.5, 0], abs=0.01)


@pytest.mark.parametrize(
    ("problem", "flags", "message"),
    [
        (lambda: line(ideal=[0.5, 0], nadir=[2.5, 2]), [1, -1], "'gain' is unclear.*its ideal and nadir say"),
        (lambda: line(maximize=True), [1, 1], "'gain' is unclear.*the problem says"),
        (lambda: discrete(TABLE.assign(gain=-TABLE.gain)), [1, -1], "negated already"),
        (line, [1], "needs 2 values"),
        (line, [1, 0], "1 or -1"),
        (line, "one", "must be a list"),
    ],
)
def test_what_may_mean_the_opposite_is_refused(problem, flags, message):
    with pytest.raises(InputError, match=message):
        WebApiMethod(problem(), flags, **QUICK)


def test_a_scalar_problem():
    scalar = line("ScalarMOProblem", maximize=True, ideal=[0.5, 2], nadir=[2.5, 0])
    assert method_for(scalar).iterate([0.5, 2]).variables == pytest.approx([1, 0.5], abs=0.01)


@pytest.mark.skipif(sys.version_info >= (3, 11), reason="desdeo-problem 1.6 cannot construct a DataProblem")
def test_an_untrained_data_problem():
    from desdeo_problem import DataProblem

    directions = pd.DataFrame([[False, True]], columns=["cost", "gain"])
    data = DataProblem(TABLE, ["x"], ["cost", "gain"], maximize=directions)
    assert method_for(data).iterate([1.5, 3.5]).values == {"x": 1, "cost": 2, "gain": 3}


@pytest.mark.parametrize(
    ("kind", "request_type"),
    [
        ("Preferred solutions", "preferred_solution_preference"),
        ("Non-preferred solutions", "non_preferred_solution_preference"),
        ("Preferred ranges", "bound_preference"),
    ],
)
def test_a_script_for_rveas_other_interaction_types(kind, request_type):
    settings = Settings(budget=120, iterations=1, certify=False, solutions=8 if kind == "Preferred ranges" else None)
    evolver = LEMOOMethod(line(maximize=True), [0.5, 2], [2.5, 0], settings=settings, seed=0)
    evolver.set_interaction_type(kind)
    pref, plot = evolver.start()
    assert pref.request_type == request_type
    shown = plot.content["data"].to_numpy()
    while evolver.continue_evolution():
        pref.response = np.array([[1, 1.5], [0.5, 1]]) if kind == "Preferred ranges" else np.array([16])
        pref, plot = evolver.iterate(pref)
    gains = evolver.end()[1][:, 1]
    if kind == "Preferred ranges":
        assert len(gains) == 8 and gains.min() >= 0.5 and gains.max() <= 1
    else:
        assert len(shown) == len(gains) == 30 and np.ptp(shown[:, 1]) > 1.8
        distance = np.abs(gains - shown[16, 1])
        assert distance.max() < 0.42 if kind == "Preferred solutions" else distance.min() > 0.19
