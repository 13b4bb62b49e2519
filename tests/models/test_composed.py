"""Formulas are applied to models of the outputs."""

import numpy as np
import pandas as pd
import pytest

from desdeo_lemoo import Choice, InputError, Integer, LEMOOMethod, Real, Settings, Simulation, suggest
from desdeo_lemoo.models.landscape import Landscape
from desdeo_lemoo.models.predictor import Predictor
from desdeo_lemoo.preferences.fitness import Achievement
from desdeo_lemoo.preferences.goal import Goal

VARIABLES = {"a": Real(0, 1), "b": Real(0, 1), "n": Integer(1, 4)}
TARGET, COST = "abs(viscosity - 350)", "3*n + a"


def paint(a, b, n):
    return {"viscosity": 200 + 200 * a + 100 * b**2 + 5 * n, "phase": "gel" if a > 0.9 else "sol"}


def problem(function=paint, **options):
    options = {"minimize": [TARGET, COST], "ideal": [0, 3], "nadir": [100, 13]} | options
    return Simulation(function, VARIABLES, **options)


def table(count, seed=0):
    space = problem().space
    designs = map(space.values, space.decode(space.sample(count, np.random.default_rng(seed))))
    return pd.DataFrame([design | paint(**design) for design in designs])


def goal_of(**options):
    method = LEMOOMethod(problem(**options))
    method.add_evaluations(table(20))
    return Goal(method.run.archive, method.scale, Achievement.toward(np.array([0, 3.0]), method.scale))


def test_predictions_follow_the_kink_and_never_pass_the_target():
    goal = goal_of(constraints=["abs(viscosity - 350) <= 20", "phase != 'gel' or n > 3"])
    fresh = table(200, seed=1)
    values, deviations = Predictor(goal).predict(goal.archive.space.encode(fresh[list(VARIABLES)].to_numpy()))
    miss = (fresh.viscosity - 350).abs().to_numpy()
    assert values[:, 0] == pytest.approx(miss, abs=0.5) and values[:, 2] == pytest.approx(20 - miss, abs=0.5)
    assert values[:, 0].min() >= 0 and values[:, 2].max() <= 20
    assert values[:, 1] == pytest.approx(3 * fresh.n + fresh.a, abs=1e-9) and not deviations[:, 1].any()


@pytest.mark.parametrize(("a", "side"), [(0.2, -1), (0.8, 1)])
def test_slopes_are_those_of_the_formulas(a, side):
    goal = goal_of()
    point, landscape = goal.archive.space.encode(np.array([a, 0.5, 2])), Landscape(goal)
    wanted = np.array([[2 * side, side, 0.2 * side], [0.1, 0, 1.2]])  # of the scaled objectives, along the cube
    local = landscape.fit_exactly(goal.archive.rows, point)
    for model in (local, landscape.gaussian_process()):
        assert model.jacobian(point) == pytest.approx(wanted, abs=0.02)
    assert local.gradients(np.array([point, point]), np.array([1, 0])) == pytest.approx(wanted[::-1], abs=0.02)


def test_a_target_is_hit_and_its_output_is_shown(tmp_path):
    method = LEMOOMethod(problem(), settings=Settings(budget=25), seed=0)
    method.iterate([0, 4])
    answer = method.answers[-1]
    assert answer.values[TARGET] == abs(answer.values["viscosity"] - 350) < 1 and answer.values["n"] == 1
    assert "In this design, viscosity is 3" in str(answer) and "viscosity" in method.archive
    method.save(tmp_path / "run")
    assert LEMOOMethod.load(tmp_path / "run", problem()).run.archive.formulas.modelled == ("viscosity",)
    moved = LEMOOMethod.continuing(method, problem=problem(minimize=["abs(viscosity - 300)", COST])).archive
    assert moved["abs(viscosity - 300)"].tolist() == (method.archive.viscosity - 300).abs().tolist()


def test_a_laboratory_gives_the_output_and_gets_it_predicted():
    batch = suggest(problem(None, constraints="abs(viscosity - 350) <= 20"), table(12), [0, 4], count=3)
    true = [paint(**design)["viscosity"] for design in batch[list(VARIABLES)].to_dict("records")]
    assert batch["predicted viscosity"].tolist() == pytest.approx(true, abs=3)
    assert TARGET not in batch and not any("margin" in title for title in batch)


@pytest.mark.parametrize("name", ["L/D", "mass (kg)", "CO2-eq", "yield %", "a-value"])
def test_an_odd_name_is_still_an_output(name):
    assert Simulation(None, VARIABLES, minimize=[name, "`cost / kg`"]).outputs.needed == (name, "cost / kg")


@pytest.mark.parametrize(
    ("objective", "message"),
    [("abs(y - )", "Cannot read the objective"), ("2 * kind", "is a choice"), ("y + v", "no value unless")],
)
def test_an_objective_that_cannot_be_computed_is_refused(objective, message):
    with pytest.raises(InputError, match=message):
        Simulation(None, {"kind": Choice(["p", "q"]), "v": Real(0, 1, when="kind == p")}, minimize=objective)


def test_a_formula_without_spaces_is_refused_after_one_run():
    with pytest.raises(InputError, match="spaces around its operators"):
        LEMOOMethod(problem(minimize=["viscosity/a", COST])).iterate([0, 4])


@pytest.mark.parametrize("form", ["band", "pair", "formula"])
def test_a_straight_thin_band_is_followed(form):
    """The best design on the plane a + b + c = 1 has f = 3 * 0.2**2."""

    def outputs(a, b, c):
        h = a + b + c - 1
        return {"f": (a - 0.4) ** 2 + (b - 0.5) ** 2 + (c - 0.7) ** 2, "h": h, "band": 1e-4 - abs(h)}

    constraints = {"band": "band >= 0", "pair": "-1e-4 <= h <= 1e-4", "formula": "abs(h) <= 1e-4"}[form]
    simulation = Simulation(
        outputs, dict.fromkeys("abc", Real(0, 1)), minimize="f", constraints=constraints, ideal=[0], nadir=[1]
    )
    method = LEMOOMethod(simulation, settings=Settings(budget=80), seed=0)
    method.iterate([0])
    answer = method.answers[-1]
    assert ("as two constraints" in " ".join(answer.notes)) == (form == "band")
    if form == "band":
        assert answer.improving is not False and method.archive["margin of band >= 0"].equals(method.archive.band)
    else:
        assert answer.feasible and answer.values["f"] == pytest.approx(0.12, abs=1e-3)
