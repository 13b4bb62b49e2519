from itertools import product

import numpy as np
import pandas as pd
import pytest

from desdeo_lemoo import (
    Choice,
    InputError,
    LEMOOMethod,
    Levels,
    RankingMethod,
    RunFileError,
    Settings,
    Simulation,
    TableProblem,
)
from desdeo_lemoo.tables.experiments import Experiments

VARIABLES = ["metal", "size", "heat"]


def alloys(seed=0):
    """Two thirds of a grid, with results that no model can foresee."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(product(["tin", "iron", "zinc"], [1, 2, 5, 10], [0.1, 0.25, 0.7]), columns=VARIABLES)
    table = table.sample(24, random_state=seed).reset_index(drop=True)
    return table.assign(cost=rng.random(24), strength=rng.random(24), wear=rng.random(24))


def problem_of(table, **options):
    return TableProblem(table, VARIABLES, minimize=["cost"], maximize=["strength"], **options)


@pytest.mark.parametrize("seed", range(3))
def test_a_reference_point_gives_the_best_row_without_an_evaluation(seed):
    table = alloys(seed)
    problem = problem_of(table, constraints=["wear <= 0.8", "metal != tin"], ideal=[0, 1], nadir=[1, 0])
    method = LEMOOMethod(problem, settings=Settings(budget=5), seed=0)
    answer = method.iterate({"cost": 0.2, "strength": 0.9})
    allowed = table[(table.wear <= 0.8) & (table.metal != "tin")]
    best = allowed.loc[np.maximum(allowed.cost - 0.2, 0.9 - allowed.strength).idxmin()]
    assert answer.values == best.to_dict()
    assert method.spent == 0


def test_replicates_count_by_their_mean_and_rows_without_results_are_left_out(tmp_path):
    path = tmp_path / "runs.csv"
    path.write_text("metal,cost\ntin,0\niron,3\ntin,10\nzinc,\nlead,failed\niron,4\n")
    problem = TableProblem(path, ["metal"], minimize=["cost"])
    assert LEMOOMethod(problem, seed=0).iterate([0]).values == {"metal": "iron", "cost": 3.5}
    assert list(problem.space.to_dataframe(problem.space.table).metal) == ["tin", "iron", "lead"]


def test_the_ideal_and_nadir_are_those_of_the_front():
    table = pd.DataFrame({"size": [1, 2, 3, 4], "cost": [1, 2, 3, 9], "strength": [5, 7, 8, 1]})
    problem = TableProblem(table, ["size"], minimize=["cost"], maximize=["strength"])
    assert (list(problem.ideal), list(problem.nadir)) == ([1, 8], [3, 5])


def test_rankings_are_of_rows():
    table = alloys()
    request = RankingMethod(problem_of(table), settings=Settings(budget=20), seed=0).start()
    assert {design.objectives[0] for design in request.shown} <= set(table.cost)


def test_a_saved_run_opens_only_with_the_same_results(tmp_path):
    table = alloys()
    LEMOOMethod(problem_of(table), checkpoint=tmp_path / "run.lemoo")
    assert len(LEMOOMethod.load(tmp_path / "run.lemoo", problem_of(table)).archive) == len(table)
    with pytest.raises(RunFileError, match="changed"):
        LEMOOMethod.load(tmp_path / "run.lemoo", problem_of(table.assign(wear=0, cost=table.cost + 1)))


def test_a_misspelt_column_in_a_constraint_is_refused():
    with pytest.raises(InputError, match="Did you mean 'wear'"):
        problem_of(alloys(), constraints=["waer <= 1"])


def test_a_simulation_keeps_to_its_candidates():
    table, seen = alloys(), []

    def run(metal, size, heat):
        seen.append((metal, size, heat))
        return {"cost": size * heat}

    kinds = Choice(["tin", "iron", "zinc"]), Levels([1, 2, 5, 10]), Levels([0.1, 0.25, 0.7])
    variables = dict(zip(VARIABLES, kinds, strict=True))
    problem = Simulation(run, variables, minimize=["cost"], constraints=["size >= 2"], candidates=table)
    LEMOOMethod(problem, settings=Settings(budget=12), seed=0).iterate([0])
    assert seen
    assert set(seen) <= set(table[table["size"] >= 2][VARIABLES].itertuples(index=False, name=None))
    with pytest.raises(InputError, match="candidate 1"):
        Simulation(run, variables, minimize=["cost"], candidates=table.assign(size=3))


def test_two_ways_to_store_an_accent_are_one_choice():
    table = pd.DataFrame({"wood": ["\u00e9rable", "oak", "e\u0301rable"], "mass": [1.0, 2.5, 7.0]})
    found = Experiments.read(table, ["wood"], ["mass"])
    assert len(found.space.variables[0].choices) == 2 and found.designs[0] == found.designs[2] != found.designs[1]
