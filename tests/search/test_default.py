from itertools import islice

import numpy as np
import pytest

from desdeo_lemoo import FunctionProblem, LEMOOMethod, Settings
from desdeo_lemoo.problems import example
from desdeo_lemoo.search.sampling import first_sample_size
from desdeo_lemoo.study import CASES, Lemoo, Trial
from desdeo_lemoo.study.trial import run_step
from tests.helpers import Counter, method_for, on_most_seeds, two_wells, wells


def evaluations_to_target(name, budget, seed, **settings):
    trial = Trial(CASES[name], budget, seed, target=CASES[name].best + 1e-3)
    run_step(Lemoo(Settings(certify=False, **settings)), trial)
    return trial.spent if trial.improvements and trial.improvements[-1][1] <= trial.target else np.inf


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "budget"),
    [
        *[(name, 100) for name in ("crash-1", "crash-3-noisy", "side-impact", "dtlz2", "zdt1")],
        *[(name, 300) for name in ("welded-beam", "mixed-integer", "tiny-feasible", "stepped", "failing")],
        ("thresholds", 150),
        ("surcharges", 300),
        ("coupled", 500),
        ("dtlz1", 3000),
    ],
)
def test_known_optima_are_reached_in_few_evaluations(name, budget):
    solved = (seed for seed in range(5) if evaluations_to_target(name, budget, seed) <= budget)
    assert len(list(islice(solved, 3))) == 3  # the median of five


@pytest.mark.slow
@on_most_seeds
def test_rules_more_than_halve_the_evaluations_where_the_optimum_lies_on_thresholds(seed):
    needed = evaluations_to_target("thresholds", 400, seed=seed)
    assert needed <= 400 and evaluations_to_target("thresholds", 2 * needed, seed=seed, rules=False) == np.inf


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(2))
def test_a_search_leaves_an_edge_of_the_front_where_the_way_along_it_is_flat(seed):
    answer = method_for(example("dtlz4"), seed, budget=150, certify=False).iterate([0.5] * 3)
    assert answer.objectives == pytest.approx([3**-0.5] * 3, abs=0.06)


@on_most_seeds
def test_the_last_integer_that_works_is_found(seed):
    def more_is_better(x):
        cost = np.column_stack([x[:, 0], 1 - x[:, 0]]) - x[:, 1:].sum(axis=1, keepdims=True) / 1000
        return np.where((x[:, 1:] <= [613, 29, 7]).all(axis=1, keepdims=True), cost, np.nan)

    problem = FunctionProblem(more_is_better, [0] * 4, [1, 800, 40, 9], integer=[False, True, True, True])
    method = LEMOOMethod(problem, [-1, -1], [1, 1], settings=Settings(budget=120, certify=False), seed=seed)
    assert method.iterate([-1, -1]).variables[1:].tolist() == [613, 29, 7]


@on_most_seeds
def test_a_jump_does_not_keep_the_search_from_feasible_designs_on_top_of_it(seed):
    problem = FunctionProblem(
        lambda x: two_wells(x) + 0.3 * (x[:, :1] > 0.9), [0] * 3, [1] * 3, constraints=lambda x: x[:, 0] - 0.99
    )
    method = LEMOOMethod(problem, [0, 0], [1, 1], settings=Settings(budget=80, certify=False), seed=seed)
    assert method.iterate([0, 0]).variables[0] == pytest.approx(0.99, abs=1e-3)


@pytest.mark.slow
@pytest.mark.parametrize("part", ["rules", "models", "darwinian", "learning"])
@on_most_seeds
def test_the_search_works_without_any_one_part(part, seed):
    assert method_for(wells(), seed, budget=500, certify=False, **{part: False}).iterate(
        [0, 0]
    ).variables == pytest.approx([0.5] * 3, abs=0.05)


@pytest.mark.slow
def test_a_second_reference_point_starts_from_the_archive(crash_run):
    def needed(method):
        method.iterate([1672, 7.5, 0.087])
        history = method.history[method.history.answer == len(method.answers)]
        return history.evaluations[history.best_fitness <= history.best_fitness.min() + 1e-3].min()

    assert needed(LEMOOMethod.continuing(crash_run)) <= needed(method_for(example("crash"), budget=150)) / 3


@pytest.mark.slow
def test_the_budget_is_spent_unless_a_stop_rule_holds():
    assert method_for(wells(), budget=150, certify=False).iterate([0, 0]).evaluations == 150
    stalled = method_for(wells(), budget=5000, stall=30, certify=False).iterate([0, 0])
    assert stalled.evaluations < 200 and "stalled" in str(stalled)
    timed = method_for(wells(), budget=None, time_limit=1e-6).iterate([0, 0])
    assert timed.evaluations == first_sample_size(wells().space) and "time limit" in str(timed)


def test_designs_come_in_batches_of_the_size_asked_for():
    sizes = []
    method_for(wells(lambda x: sizes.append(len(x)) or two_wells(x)), budget=200, batch_size=8, certify=False).iterate(
        [0, 0]
    )
    assert np.median(sizes[:15]) == 8


def test_a_users_fitness_is_minimised_in_their_units():
    def weighted(objectives, reference):
        return 1e6 * (objectives @ [3, 1])

    assert method_for(wells(), fitness=weighted).iterate([0, 0]).variables == pytest.approx([0.35] * 3, abs=2e-3)


def test_a_small_integer_problem_is_solved_without_repeats_and_ends():
    counter = Counter(lambda x: np.abs(x - [2, 0]))
    answer = LEMOOMethod(
        FunctionProblem(counter, [0, 0], [3, 2], integer=[True, True]), [0, 0], [2, 2], seed=0
    ).iterate([0, 0])
    assert answer.variables.tolist() == [2, 0] and len(counter.designs) == len(set(counter.designs)) <= 12


@pytest.mark.slow
def test_a_hundred_variables_and_ten_objectives():
    method = method_for(example("dtlz2-m10-n100"), budget=200)
    method.iterate([0.3] * 10)
    assert method.history.best_fitness.iloc[-1] < 0.7 * method.history.best_fitness[0]
