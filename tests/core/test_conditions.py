"""Steps, amounts that may be off, logic in constraints, and variables that depend on others."""

import itertools
import sys

import numpy as np
import pandas as pd
import pytest

from desdeo_lemoo import (
    Choice,
    Executable,
    InputError,
    Integer,
    LEMOOMethod,
    Real,
    RunFileError,
    Settings,
    Simulation,
    suggest,
)
from desdeo_lemoo.core.parsing import parse_constraint
from tests.helpers import method_for

DRYER = {"t": Real(0, 60), "dryer": Choice(["oven", "vac"]), "vacuum": Real(0, 100, when="dryer == vac")}


def drying(t, dryer, vacuum, best="oven"):
    return {"f": (t / 60 - 0.3) ** 2 + 0.3 * (dryer != best) + (0 if dryer == "oven" else (vacuum / 100 - 0.8) ** 2)}


def solved(function, variables, budget=50, **options):
    problem = Simulation(function, variables, minimize="f", ideal=[0], nadir=[1], **options)
    method = LEMOOMethod(problem, settings=Settings(budget=budget), seed=0)
    method.iterate([0])
    return method, method.answers[-1]


def drawn(variables, constraints=(), count=2000):
    space = Simulation(None, variables, minimize="f", constraints=constraints).space
    return space.to_dataframe(space.decode(space.sample(count, np.random.default_rng(0))))


@pytest.mark.parametrize(
    "text",
    [
        "a > 1 or b >= 2",
        "not (a == 1 and b > 0)",
        "a < 2 and not b != 1",
        "not 1 <= a < 3 or not (b > 1 or a > b)",
        "count(a > 0, b > 0, a + b == 3 or a == 0) <= 1",
        "b <= 3 * (a > 1)",
    ],
)
def test_logic_means_what_it_means_in_python(text):
    parts = parse_constraint(text, {"a": Integer(0, 3), "b": Integer(0, 3)})
    for a, b in itertools.product(range(4), repeat=2):
        holds = all(part.margin({"a": float(a), "b": float(b)}) >= 0 for part in parts)
        assert holds == eval(text, {"a": a, "b": b, "count": lambda *truths: sum(truths)}), (a, b)


def test_steps_and_off_give_only_their_own_values():
    table = drawn({"a": Real(0.1, 0.75, step=0.1), "b": Real(8, 30, off=0), "c": Real(8, 12, step=2, off=0)})
    assert {*table.a} == {0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7} and {*table.c} == {0, 8, 10, 12}
    assert ((table.b == 0) | table.b.between(8, 30)).all() and 0.1 < (table.b == 0).mean() < 0.5


def test_shares_with_steps_add_up_and_any_of_them_can_be_left_out():
    shares = dict.fromkeys("abc", Real(10, 100, step=10, off=0))
    table = drawn(shares, ["a + b + c == 100", "count(a > 0, b > 0, c > 0) <= 2"])
    wanted = {row for row in itertools.product(range(0, 101, 10), repeat=3) if sum(row) == 100 and 0 in row}
    assert {*map(tuple, table.to_numpy())} == wanted


@pytest.mark.parametrize("share", [Real(8, 100, off=0), Real(0, 100)])
def test_any_of_the_continuous_shares_can_be_left_out(share):
    table = drawn(dict.fromkeys("abc", share), ["a + b + c == 100", "count(a > 0, b > 0, c > 0) <= 2"]).to_numpy()
    assert table.sum(axis=1) == pytest.approx(100, abs=1e-9) and table[table > 0].min() >= share.least
    assert {*map(tuple, table > 0)} >= {(False, True, True), (True, False, True), (True, True, False)}
    assert (table > 0).sum(axis=1).max() == 2


@pytest.mark.parametrize("absent", "ac")
@pytest.mark.slow
def test_the_best_blend_is_found_without_any_one_share(absent):
    best = dict(zip(sorted("abc", key=absent.__eq__), [63, 37, 0], strict=True))

    def blend(**shares):
        assert sum(shares.values()) == pytest.approx(100, abs=1e-9)
        return {"f": sum((shares[name] - best[name]) ** 2 for name in best) / 1000 + shares[absent] / 200}

    variables, total = dict.fromkeys("abc", Real(8, 100, off=0)), "a + b + c == 100"
    problem = Simulation(blend, variables, minimize="f", constraints=total, ideal=[0], nadir=[1])
    answer = method_for(problem, budget=50).iterate([0]).answer
    assert answer.values[absent] == 0 and answer.values["f"] < 1e-3 and answer.failures.count == 0
    region = answer.explanation.region
    assert 0.5 < (region.upper - region.lower).max() < 10  # 3.2 either way loses the tolerance
    shares = suggest(problem, None, [0], count=6)[list("abc")]
    assert shares.equals(shares.round(2)) and shares.sum(axis=1).to_numpy() == pytest.approx(100, abs=1e-11)


def test_suggested_shares_are_round_and_keep_to_the_count():
    variables = dict.fromkeys("abcd", Real(8, 30, off=0)) | {"water": Real(0, 100)}
    constraints = ["a + b + c + d + water == 100", "count(a > 0, b > 0, c > 0, d > 0) <= 2"]
    table = suggest(Simulation(None, variables, minimize="f", constraints=constraints), None, [0], count=12)
    shares = table[list(variables)]
    assert shares.equals(shares.round(2)) and shares.sum(axis=1).to_numpy() == pytest.approx(100, abs=1e-11)
    assert (table[list("abcd")] > 0).sum(axis=1).max() == 2 and shares.where(shares > 0).min().min() >= 8


@pytest.mark.parametrize(
    ("variables", "constraint", "message"),
    [
        (dict.fromkeys("abcd", Real(8, 100, off=0)), "a + b == 100 and c + d == 50", "a `step`, or add one that is"),
        ({"t": Real(0, 9)}, "t == 5 or t >= 8", "never meets t == 5 exactly"),
        (DRYER, "t + vacuum <= 50", "use `off` in place of `when`"),
        (DRYER, "vacuum == 50", "no value unless dryer == vac"),
        (DRYER | {"t": Real(0, 1, when="dryr == 1")}, (), "Did you mean 'dryer'"),
        (DRYER | {"t": Real(0, 1, when="dryer == vacc")}, (), "Did you mean 'vac'"),
        (DRYER | {"dryer": Choice(["oven", "vac"], when="vacuum > 3")}, (), "depends on itself"),
    ],
)
def test_what_cannot_be_searched_is_refused(variables, constraint, message):
    with pytest.raises(InputError, match=message):
        Simulation(None, variables, minimize="f", constraints=constraint)


@pytest.mark.parametrize("options", [{"step": 0}, {"step": 9}, {"step": "x"}, {"off": 2}, {"off": 0, "log": True}])
def test_a_step_or_off_that_does_not_fit_is_refused(options):
    with pytest.raises(InputError, match=next(iter(options))):
        Real(1, 5, **options)


def test_an_option_that_is_allowed_only_on_a_bound_is_found():
    variables = DRYER | {"vacuum": Real(0, 100)}
    _, answer = solved(drying, variables, constraints="vacuum <= 100 * (dryer == vac)")
    assert answer.values["dryer"] == "oven" and answer.values["f"] < 1e-3


@pytest.mark.parametrize("seed", range(5))
def test_a_value_that_a_kinked_constraint_allows_alone_is_found(seed):
    problem = Simulation(lambda t: {"f": t / 60}, {"t": Real(0, 60)}, minimize="f", constraints="min(t, 8 - t) <= 0")
    assert LEMOOMethod(problem, settings=Settings(budget=20), seed=seed).iterate([0]).values["t"] == 0


@pytest.mark.parametrize("amount", [Real(8, 30, off=0), Real(0, 30)])
def test_a_region_has_room_although_the_count_is_used_up(amount):
    def mix(a, b, c):
        return {"f": ((a - 20) ** 2 + (b - 4) ** 2 + (c - 12) ** 2) / 900}

    _, answer = solved(mix, dict.fromkeys("abc", amount), 70, constraints="count(a > 0, b > 0, c > 0) <= 2")
    region = answer.explanation.region
    assert answer.variables == pytest.approx([20, 0, 12], abs=0.3) and region.upper[1] == 0
    assert (region.upper - region.lower)[[0, 2]].min() > 2  # the good designs are a disc of radius 4.2


def test_conditions_nest_and_a_constraint_applies_only_where_its_variable_is_used():
    table = drawn({"pump": Choice(["oil", "dry"], when="vacuum > 20")} | DRYER, "vacuum >= 10")
    assert table.vacuum.isna().equals(table.dryer == "oven") and table.pump.notna().equals(table.vacuum > 20)
    assert table.vacuum.min() >= 10 and 0.4 < (table.dryer == "oven").mean() < 0.7


def test_an_unused_variable_has_no_value_and_no_rule_names_it(tmp_path):
    method, answer = solved(drying, DRYER)
    assert answer.values["vacuum"] is None and answer.values["f"] < 1e-3
    rule = answer.explanation.rules[0]
    assert "dryer is oven" in str(rule) and "vacuum" not in str(rule)
    assert answer.explanation.region.status[2] == "unused"
    spent, t = method.spent, answer.values["t"]
    for design in ({"vacuum": 7}, {"vacuum": None}, {}):
        assert method.evaluate(design | {"t": t, "dryer": "oven"}).in_region and method.spent == spent
    with pytest.raises(InputError, match="needs a value for 'vacuum', since dryer == vac"):
        method.evaluate({"t": t, "dryer": "vac"})

    method.save(tmp_path / "run")
    assert str(LEMOOMethod.load(tmp_path / "run", method.problem).answers[-1]) == str(answer)
    always = Simulation(drying, DRYER | {"vacuum": Real(0, 100)}, minimize="f")
    with pytest.raises(RunFileError, match="conditions"):
        LEMOOMethod.load(tmp_path / "run", always)
    assert {*LEMOOMethod.continuing(method, problem=always).archive.dryer} == {"vac"}


def test_a_laboratorys_table_has_empty_cells_for_unused_variables(tmp_path):
    problem, table = Simulation(None, DRYER, minimize="f"), None
    for _ in range(5):
        batch = suggest(problem, table, [0], count=4)[list(DRYER)]
        assert batch.vacuum.isna().equals(batch.dryer == "oven")
        batch["f"] = [drying(*row, best="vac")["f"] for row in batch.to_numpy()]
        pd.concat([*([pd.read_csv(table)] if table else []), batch]).to_csv(table := tmp_path / "t.csv", index=False)
    assert pd.read_csv(table).f.min() < 0.01
    with pytest.raises(InputError, match=r"line 2.*needs a value for 'vacuum'"):
        table.write_text("t,dryer,vacuum,f\n3,vac,,1\n")
        suggest(problem, table, [0], count=1)


def test_a_line_of_a_template_is_left_out_with_its_unused_variable(tmp_path):
    (tmp_path / "deck.py").write_text("f = {{t}}\nf += {{vacuum}}\nprint('f =', f)  # {{dryer}}\n")
    solver = Executable([sys.executable, "-S", "deck.py"], tmp_path, templates=["deck.py"])
    assert [solver(t=1, dryer="vac", vacuum=vacuum)["f"] for vacuum in (2, None)] == [3, 1]
    with pytest.raises(InputError, match="Put the others apart"):
        Simulation(Executable([sys.executable, "{{t}},{{vacuum}}", "{{dryer}}"]), DRYER, minimize="f")
