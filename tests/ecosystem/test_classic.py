import copy

import numpy as np
import pandas as pd
import pytest

from desdeo_lemoo import InputError, LEMOOMethod, Settings, explain_results
from desdeo_lemoo.ecosystem.convert import as_problem
from desdeo_lemoo.problems import example
from tests.helpers import method_for, needs, true_good_share

pytestmark = needs("desdeo_problem")
ENDS = [1600, 6, 0.038], [1700, 12, 0.2]


@pytest.fixture
def crash():
    from desdeo_problem.testproblems import vehicle_crashworthiness

    return vehicle_crashworthiness()


def rvea_script(evolver):
    evolver.set_interaction_type("Reference point")
    pref, plot = evolver.start()
    while evolver.continue_evolution():
        pref.response = pd.DataFrame([[1680, 9, 0.1]], columns=pref.content["dimensions_data"].columns)
        pref, plot = evolver.iterate(pref)
    variables, objectives, _ = evolver.end()
    return variables, objectives, plot.content["data"], evolver.population.individuals


def test_requests_are_desdeo_tools_own(crash):
    from desdeo_tools.interaction import ReferencePointPreference, SimplePlotRequest

    method = LEMOOMethod(crash, *ENDS, settings=Settings(budget=10))
    for pref, plot in (method.start(), method.iterate([1500, 20, 0.1])):
        assert isinstance(pref, ReferencePointPreference) and isinstance(plot, SimplePlotRequest)


@pytest.mark.parametrize("who", ["ours", pytest.param("RVEA", marks=needs("desdeo_emo"))])
def test_a_script_for_rvea_runs_with_only_the_constructor_changed(crash, who):
    if who == "RVEA":
        from desdeo_emo.EAs import RVEA

        evolver = RVEA(crash, interact=True, n_iterations=2, n_gen_per_iter=3)
    else:
        evolver = LEMOOMethod(crash, settings=Settings(budget=40, iterations=2))
    variables, objectives, plotted, population = rvea_script(evolver)
    assert objectives == pytest.approx(copy.copy(crash).evaluate(variables).objectives)
    assert (plotted.shape[1], population.shape[1]) == (3, 5)


@pytest.mark.parametrize("who", ["ours", pytest.param("RVEA", marks=needs("desdeo_emo"))])
def test_the_population_has_what_a_script_reads_from_rveas(who):
    from desdeo_problem import MOProblem, ScalarConstraint, ScalarObjective, variable_builder

    objectives = [
        ScalarObjective("cost", lambda x: x.sum(1)),
        ScalarObjective("gain", lambda x: x[:, 0], maximize=[True]),
    ]
    floor = ScalarConstraint("floor", 2, 2, lambda x, _: x[:, 1] - 0.5)
    problem = MOProblem(objectives, variable_builder(["x", "y"], [1, 1], [0, 0], [2, 2]), [floor])
    if who == "RVEA":
        from desdeo_emo.EAs import RVEA

        evolver = RVEA(problem)
    else:
        evolver = LEMOOMethod(problem, settings=Settings(budget=20), seed=0)
        evolver.iterate([1, 1])
        assert [part.shape[1] for part in evolver.population] == [2, 2]
    population = evolver.population
    x, y = population.individuals.T
    assert population.problem is problem and population.pop_size == len(x) > 0
    assert population.fitness == pytest.approx(np.column_stack([x + y, -x]))
    assert population.constraint[:, 0] == pytest.approx(y - 0.5)
    assert population.ideal_fitness_val == pytest.approx(population.ideal_objective_vector * [1, -1])


def test_the_problem_is_never_modified_and_its_running_ideal_is_not_trusted(crash):
    crash.evaluate(np.full((1, 5), 3.0))
    before = {name: repr(value) for name, value in vars(crash).items()}
    method = LEMOOMethod(crash, crash.ideal, crash.nadir, settings=Settings(budget=150), seed=0)
    assert method.start().content["ideal"][0] == pytest.approx(1661.708, abs=1e-3)
    method.iterate([1650, 7, 0.05])
    assert {name: repr(value) for name, value in vars(crash).items()} == before


def test_a_variable_without_bounds_is_named():
    from desdeo_problem import MOProblem, ScalarObjective, Variable

    with pytest.raises(InputError, match="lower bound for 'length'"):
        LEMOOMethod(MOProblem([ScalarObjective("f", abs)], [Variable("length", 0)]))


def test_a_desdeo_tools_scalarising_function_is_the_fitness(crash):
    from desdeo_tools.scalarization.ASF import PointMethodASF

    fitness = PointMethodASF(np.array(ENDS[1]), np.array(ENDS[0]))
    answer = LEMOOMethod(crash, *ENDS, settings=Settings(budget=120, fitness=fitness), seed=0).iterate(
        [1700, 6.5, 0.18]
    )
    assert answer.variables == pytest.approx([1, 3, 2.5689, 1, 3], abs=0.005)


@needs("desdeo_emo")
@pytest.mark.parametrize("own", [False, True])
def test_desdeo_emos_operators_do_the_breeding(crash, monkeypatch, own):
    from desdeo_emo.recombination.BoundedPolynomialMutation import BP_mutation
    from desdeo_emo.recombination.SimulatedBinaryCrossover import SBX_xover

    seen, original = [], BP_mutation.do
    monkeypatch.setattr(BP_mutation, "do", lambda self, x: seen.append((self.DisM, x.min() >= 1)) or original(self, x))
    operators = (
        {"crossover": SBX_xover(DisC=5), "mutation": BP_mutation(np.ones(5), np.full(5, 3), DisM=7)} if own else {}
    )
    LEMOOMethod(crash, *ENDS, settings=Settings.paper(generations=3, population_size=21, **operators)).iterate(
        [1650, 7, 0.05]
    )
    assert seen == [(7, True) if own else (20, False)] * 3


@needs("desdeo_emo")
def test_an_rvea_run_is_explained_and_certified(crash):
    from desdeo_emo.EAs import RVEA

    evolver = RVEA(copy.copy(crash), n_iterations=2, n_gen_per_iter=5, keep_archive=True)
    while evolver.continue_evolution():
        evolver.iterate()
    alone = explain_results(evolver, [1670, 7.6, 0.085], ideal=ENDS[0], nadir=ENDS[1])
    tested = explain_results(evolver.end(), [1670, 7.6, 0.085], problem=crash, ideal=ENDS[0], nadir=ENDS[1])
    assert alone.given > len(evolver.population.individuals) and not alone.explanation.region.certified
    assert alone.variables.tolist() == tested.variables.tolist() and tested.explanation.region.certified
    assert true_good_share(example("crash"), tested) > 0.9  # desdeo-emo takes no seed, so the margin is wide


@pytest.mark.parametrize(
    ("name", "maker", "signs"),
    [
        ("crash", "vehicle_crashworthiness", 1),
        ("side-impact", "car_side_impact", 1),
        ("clutch-brake", "multiple_clutch_brakes", 1),
        ("river-pollution", "river_pollution_problem", [-1, -1, -1, 1, 1]),
    ],
)
def test_our_examples_match_desdeo_problems(name, maker, signs):
    from desdeo_problem import testproblems

    ours, theirs = example(name), as_problem(getattr(testproblems, maker)())
    x = ours.space.decode(np.random.default_rng(0).random((300, ours.space.dimension)))
    (f, g), (their_f, their_g) = ours.model(x), theirs.model(x)
    assert f * signs == pytest.approx(their_f)
    if name == "clutch-brake":
        assert ((g >= 0).all(axis=1) == (their_g >= 0).all(axis=1)).all()
    assert method_for(theirs, budget=40).start().content["objective_names"] == list(theirs.objective_names)
