"""One problem, written for each ecosystem, must behave alike.

Minimise cost = x + y and maximise gain = x, for x and y in [0, 2], with y >= 0.5.
"""

import copy

import dill
import numpy as np
import pytest

from desdeo_lemoo import FunctionProblem, LEMOOMethod, RankingMethod, Settings
from tests.helpers import needs

IDEAL, NADIR = [0.5, 2], [2.5, 0]


def plain():
    return FunctionProblem(
        lambda x: np.column_stack([x.sum(axis=1), x[:, 0]]), [0, 0], [2, 2], constraints=lambda x: x[:, 1] - 0.5,
        maximize=[False, True], variable_names=["x", "y"], objective_names=["cost", "gain"], constraint_names=["floor"],
    )  # fmt: skip


def classic():
    from desdeo_problem import MOProblem, ScalarConstraint, VectorObjective, variable_builder

    objectives = VectorObjective(
        ["cost", "gain"], lambda x: np.column_stack([x.sum(axis=1), x[:, 0]]), maximize=[False, True]
    )
    floor = ScalarConstraint("floor", 2, 2, lambda x, f: x[:, 1] - 0.5)
    return MOProblem([objectives], variable_builder(["x", "y"], [1, 1], [0, 0], [2, 2]), [floor])


def desdeo2():
    from desdeo.problem import Constraint, Objective, Problem, Variable

    return Problem(
        name="contract",
        description="",
        variables=[Variable(name=n, symbol=n, variable_type="real", lowerbound=0, upperbound=2) for n in "xy"],
        objectives=[
            Objective(name="cost", symbol="c", func="x + y"),
            Objective(name="gain", symbol="g", func="x + 0", maximize=True),
        ],
        constraints=[Constraint(name="floor", symbol="h", cons_type="<=", func="0.5 - y")],
    )


@pytest.fixture(
    params=[plain, pytest.param(classic, marks=needs("desdeo_problem")), pytest.param(desdeo2, marks=needs("desdeo"))]
)
def problem(request):
    return request.param()


@pytest.mark.parametrize("settings", [Settings(budget=220), Settings.paper(generations=25)], ids=["default", "paper"])
def test_signs_names_and_constraints(problem, settings):
    answer = LEMOOMethod(problem, IDEAL, NADIR, settings=settings, seed=0).iterate({"gain": 2, "cost": 0.5})
    assert answer.feasible and answer.variables[1] >= 0.5
    assert [*answer.variables, *answer.objectives] == pytest.approx([1, 0.5, 1.5, 1], abs=0.03)
    assert answer.explanation.region.lower_stop[1] == "floor"
    assert answer.explanation.region.certified == settings.certify


def test_the_ideal_and_nadir_are_estimated(problem):
    content = LEMOOMethod(problem, settings=Settings(budget=100), seed=0).start().content
    assert [*content["ideal"], *content["nadir"]] == pytest.approx(IDEAL + NADIR, abs=0.01)
    assert content["dimensions_data"].loc["minimize"].to_dict() == {"cost": 1, "gain": -1}


@pytest.mark.slow
def test_ranking(problem):
    method = RankingMethod(problem, IDEAL, NADIR, settings=Settings(budget=50), seed=0)
    request = method.start()
    answer = method.iterate(np.argsort(-request.content["objectives"][:, 1]))
    assert answer.variables == pytest.approx([2, 0.5], abs=0.05)


@pytest.mark.slow
def test_copies_files_and_workers_all_go_on_alike(problem, tmp_path):
    method = LEMOOMethod(problem, IDEAL, NADIR, settings=Settings(budget=16, batch_size=4), seed=0)
    method.iterate([1, 1])
    method.save(tmp_path / "run")
    parallel = LEMOOMethod.load(tmp_path / "run", problem, settings=Settings(budget=16, batch_size=4, n_jobs=2))
    methods = [copy.deepcopy(method), dill.loads(dill.dumps(method)), parallel, method]
    assert len({each.iterate([2, 2]).answer.to_json() for each in methods}) == 1
