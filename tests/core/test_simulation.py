import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import beta, kstest

from desdeo_lemoo import Choice, FunctionProblem, InputError, Integer, LEMOOMethod, Levels, Real, Settings, Simulation
from desdeo_lemoo.core.parsing import parse_constraint

VARIABLES = {
    "width": Real(1e-4, 1, log=True, unit="m"),
    "ribs": Integer(1, 8),
    "diameter": Levels([40, 10, 20]),
    "material": Choice(["steel", "oak"]),
}
BASELINE = {"width": 0.1, "ribs": 4, "diameter": 20, "material": "steel"}


def beam(width, ribs, diameter, material):
    density, strength = {"steel": (8, 200), "oak": (1, 40)}[material]
    return {
        "mass": density * (width * 10 + ribs * diameter / 100),
        "stiffness": strength * width**0.5 * ribs**0.3,
        "stress": 30 / (width**0.5 * diameter / 10),
        "solver": "direct",
    }


def beam_problem(function=beam, **options):
    usual = {"minimize": ["mass"], "maximize": ["stiffness"], "ideal": [0, 400], "nadir": [100, 0]}
    return Simulation(
        function, VARIABLES, **usual | {"constraints": ["stress <= 250", "ribs * diameter <= 200"]} | options
    )


def solved(problem, reference, budget=40, **settings):
    method = LEMOOMethod(problem, settings=Settings(budget=budget, **settings), seed=0)
    return method, method.iterate(reference)


@pytest.mark.slow
def test_one_run_per_design_with_the_users_own_values_in_and_out(tmp_path):
    calls = []
    problem = beam_problem(lambda **values: calls.append(values) or beam(**values), baseline=BASELINE)
    method, answer = solved(problem, {"mass": 10, "stiffness": 100})
    assert calls[0] == BASELINE and len(calls) == answer.evaluations == len(method.archive)
    assert all(list(map(type, call.values())) == [float, int, int, str] for call in calls)
    assert all(call["ribs"] * call["diameter"] <= 200 for call in calls)
    design = {name: answer.values[name] for name in VARIABLES}
    assert answer.values == design | beam(**design)
    limited = np.array([answer.values["stress"], design["ribs"] * design["diameter"]])
    assert [m.value for m in answer.answer.margins] == pytest.approx(limited)
    assert [m.margin for m in answer.answer.margins] == pytest.approx([250, 200] - limited)
    assert set(method.archive.material) == {"steel", "oak"} and set(method.archive.solver) == {"direct"}

    method.save(tmp_path / "run")
    loaded = LEMOOMethod.load(tmp_path / "run", problem)
    assert loaded.archive.equals(method.archive) and str(loaded.start()) == str(answer)
    method.export_archive(tmp_path / "archive.csv")
    fresh = LEMOOMethod(problem)
    fresh.add_evaluations(tmp_path / "archive.csv")
    columns = [*VARIABLES, "mass", "stress", "feasible"]
    pd.testing.assert_frame_equal(fresh.archive[columns], method.archive[columns])


def test_a_run_that_lacks_an_output_keeps_the_others():
    def partial(**values):
        return {name: v for name, v in beam(**values).items() if name != "stress" or values["material"] == "steel"}

    method, answer = solved(beam_problem(partial), [10, 100], budget=20)
    oak = method.archive.query("material == 'oak'")
    assert len(oak) and oak.mass.notna().all() and oak.failure.str.contains("'stress'").all()
    assert answer.values["material"] == "steel"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"constraints": ["stres <= 250"]}, "Did you mean 'stress'"),
        ({"constraints": ["rib * diameter <= 200"]}, "Did you mean 'ribs'"),
        ({"minimize": ["Mass"]}, "Did you mean 'mass'"),
    ],
)
def test_a_wrong_name_costs_one_run_and_offers_the_right_one(options, message):
    calls = []
    with pytest.raises(InputError, match=message):
        solved(beam_problem(lambda **values: calls.append(values) or beam(**values), **options), [10, 100])
    assert len(calls) == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"constraints": ["stress"]}, "write two sides"),
        ({"constraints": ["__import__('os').getcwd() <= 1"]}, "Cannot read"),
        ({"constraints": ["sqr(width) <= 1"]}, "Did you mean 'sqrt'"),
        ({"constraints": ["material <= 1"]}, "is a choice"),
        ({"constraints": ["material != 'oka'"]}, "not one of 'steel', 'oak'"),
        ({"constraints": ["ribs * diameter >= 400"]}, "No design within the bounds"),
        ({"constraints": ["(" * 500 + "width" + ")" * 500 + " <= 1"]}, "Cannot read"),
        ({"constraints": ["(width - 0.5) ** 2 == 0.01"]}, "several solutions"),
        ({"baseline": BASELINE | {"diameter": 25}}, "baseline.*not one of its levels"),
        ({"baseline": BASELINE | {"material": "steal"}}, "Did you mean 'steel'"),
        ({"minimize": ["stiffness"]}, "named once"),
    ],
)
def test_a_bad_simulation_is_refused_at_once(options, message):
    with pytest.raises(InputError, match=message):
        beam_problem(**options)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Real(0, 1, log=True), "above 0"),
        (lambda: Real(2, 1), "reversed"),
        (lambda: Integer(0.2, 0.8), "no integer"),
        (lambda: Levels([1, "two"]), "use a Choice"),
        (lambda: Choice("oak"), "as a list"),
        (lambda: Choice(["oak", "oak"]), "twice"),
    ],
)
def test_a_bad_variable_is_refused(make, message):
    with pytest.raises(InputError, match=message):
        make()


@pytest.mark.parametrize(
    ("text", "margins"),
    [
        ("a^2 + 1 ≤ 2 * `wall depth`", [1]),
        ("wall depth - a > 0.5", [0.5]),
        ("1 <= a <= max(wall depth, 2, 4)", [1, 2]),
        ("yield >= -a**2", [9]),
        ("a < 2", [-1e-12]),
        ("0.1 * wall depth <= 0.3", [0]),
        ("a >= 5 * (wood == 'oak') + 1e-1", [-3.1]),
        ("wood != pine", [1]),
        (" + ".join(["a"] * 900) + " = 1800", [0]),
    ],
)
def test_constraints_as_people_write_them(text, margins):
    variables = {"a": Real(0, 9), "wall depth": Real(0, 9), "wood": Choice(["pine", "oak"])}
    values = {"a": 2.0, "wall depth": 3.0, "yield": 5.0, "wood": 1.0}
    assert [c.margin(values) for c in parse_constraint(text, variables)] == pytest.approx(margins, abs=1e-13)


@given(st.lists(st.floats(0, 1), min_size=4, max_size=4))
def test_any_point_becomes_an_allowed_design_and_stays_one(point):
    space = ALLOWED
    design = space.designs_near(np.array([point]))[0]
    assert design[1] * design[2] <= 200 and space.design(space.values(design)).tolist() == design.tolist()
    assert space.designs_near(space.encode(design[None]))[0] == pytest.approx(design)


ALLOWED = beam_problem().space


@pytest.mark.parametrize("size", [3, 10])
@pytest.mark.slow
def test_a_mixture_is_sampled_uniformly(size):
    names = [f"x{i}" for i in range(size)]
    space = Simulation(
        None, dict.fromkeys(names, Real(0, 1)), minimize="y", constraints=" + ".join(names) + " == 1"
    ).space
    designs = space.decode(space.sample(400, np.random.default_rng(0)))
    assert designs.sum(axis=1) == pytest.approx(1) and designs.min() >= 0
    assert min(kstest(designs[:, j], beta(1, size - 1).cdf).pvalue for j in (0, -1)) > 0.001


@pytest.mark.parametrize(
    ("constraints", "best"),
    [
        (["a + b + c == 1"], [0.2, 0.3, 0.5]),
        (["a + b + c == 1", "a == 2 * b"], [22 / 70, 11 / 70, 37 / 70]),
        (["a * c == 0.1"], None),
        (["total == 1"], [0.2, 0.3, 0.5]),
    ],
)
@pytest.mark.slow
def test_equalities_hold(constraints, best):
    def mix(a, b, c):
        return {"error": (a - 0.4) ** 2 + (b - 0.5) ** 2 + (c - 0.7) ** 2, "total": a + b + c}

    problem = Simulation(
        mix, dict.fromkeys("abc", Real(0, 1)), minimize="error", constraints=constraints, ideal=[0], nadir=[1]
    )
    method, answer = solved(problem, [0], budget=60, certify=False)
    assert answer.feasible and (best is None or answer.variables == pytest.approx(best, abs=0.01))
    if "total == 1" not in constraints:
        sides = [text.split("==") for text in constraints]
        assert all(method.archive.eval(f"{left} - ({right})").abs().max() < 1e-9 for left, right in sides)


def test_whole_numbers_that_must_add_up():
    variables = dict.fromkeys("abc", Integer(0, 30))
    problem = Simulation(
        lambda a, b, c: {"y": a * a + b * b + c * c}, variables, minimize="y", constraints="a + b + c == 30"
    )
    assert solved(problem, [0], budget=60)[1].values == {"a": 10, "b": 10, "c": 10, "y": 300}


@pytest.mark.parametrize("size", [1e-9, 1, 1e9])
def test_two_constraints_that_hide_an_equality_work_at_any_scale(size):
    problem = FunctionProblem(
        lambda x: (x**2).sum(axis=1),
        [0, 0],
        [1, 1],
        constraints=lambda x: size * np.column_stack([x[:, 0] + 2 * x[:, 1] - 1, 1 - 2 * x[:, 1] - x[:, 0]]),
        ideal=[0],
        nadir=[1],
    )
    answer = solved(problem, [0], certify=False)[1]
    assert answer.feasible and answer.variables == pytest.approx([0.2, 0.4], abs=0.005)


def test_plain_bounds_that_span_many_decades_do_not_stall():
    problem = FunctionProblem(
        lambda x: (np.log10(x / [1e-5, 10]) ** 2).sum(axis=1), [1e-9] * 2, [1e3] * 2, ideal=[0], nadir=[10]
    )
    method = LEMOOMethod(problem, settings=Settings(budget=40, certify=False), seed=0)
    method.evaluate([1, 1])
    assert method.iterate([0]).variables == pytest.approx([1e-5, 10], rel=0.05)


def test_a_lower_bound_that_only_avoids_zero_keeps_a_linear_scale(tmp_path):
    def problem(function):
        return FunctionProblem(lambda x: (function(x) ** 2).sum(axis=1), [1e-9] * 2, [1] * 2, ideal=[0], nadir=[1])

    for function, log in ((lambda x: x - 0.6, False), (lambda x: np.log10(x) + 6, True)):
        solved(problem(function), [0], budget=12)[0].save(tmp_path / "run")
        loaded = LEMOOMethod.load(tmp_path / "run", problem(function))
        assert [variable.log for variable in loaded.answers[0].explanation.space.variables] == [log] * 2


def test_an_equality_between_outputs_that_span_decades_is_held_tightly():
    variables = {"k": Real(1, 1e6, log=True), "m": Real(1e-3, 1, log=True)}
    problem = Simulation(lambda k, m: {"y": k / m}, variables, minimize="k", maximize="m", constraints="y == 2")
    archive = solved(problem, [1, 0.5], budget=30)[0].archive
    assert archive.feasible.equals((archive.y - 2).abs() <= 2e-4)
