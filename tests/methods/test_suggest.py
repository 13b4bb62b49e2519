import numpy as np
import pandas as pd
import pytest

from desdeo_lemoo import Choice, InputError, Integer, Levels, Real, Simulation, explain_results, suggest
from tests.helpers import two_wells, wells

VARIABLES = {"base": Choice(["KOAc", "CsOAc", "=DBU"]), "heat": Real(20, 120), "hours": Levels([1, 2, 8])}
LAB = Simulation(None, VARIABLES, maximize="yield", constraints="purity >= 60")
SMALL = Simulation(None, {"base": VARIABLES["base"], "dose": Integer(1, 2)}, minimize="cost", maximize="yield")


def made(sheet):
    """The best that is pure enough is CsOAc for 8 hours at 80 degrees, with a yield of 88."""
    gain = 0.75 * sheet.heat + sheet.hours + 20 * (sheet.base == "CsOAc")
    return sheet.assign(purity=100 - sheet.heat / 2, **{"yield": gain})


@pytest.mark.slow
def test_from_an_empty_table_to_the_best_recipe():
    table = pd.DataFrame()
    for _ in range(6):
        new = suggest(LAB, table, [100], count=4)
        assert len(new) == 4 and new[["yield", "purity"]].isna().all(axis=None)
        table = pd.concat([table, made(new)]) if len(table) else made(new)
    assert not table.duplicated(list(VARIABLES)).any() and (table.heat.round(1) == table.heat).mean() > 0.8
    assert ((table.base == "CsOAc") & (table.hours == 8) & table.heat.between(79, 81)).sum() <= 4
    for name in ("yield", "purity"):
        assert table[f"predicted {name}"][:4].isna().all()
        assert table[f"predicted {name}"][-4:].tolist() == pytest.approx(table[name][-4:].tolist(), abs=2)
    best = explain_results(table, [100], problem=LAB).values
    assert best == pytest.approx({"base": "CsOAc", "heat": 80, "hours": 8, "yield": 88, "purity": 60}, abs=0.5)


def test_suggestions_have_the_tables_own_columns(tmp_path):
    path = tmp_path / "done.csv"
    path.write_text("No;Yield [%];Heat (C);base;notes;purity;hours\n1;40,5;150;KOAc;too hot;50;2\n")
    new = suggest(LAB, path, {"yield": 100}, count=2)
    assert list(new.columns[:7]) == ["No", "Yield [%]", "Heat (C)", "base", "notes", "purity", "hours"]
    assert new["Heat (C)"].between(20, 120).all() and new.hours.isin([1, 2, 8]).all()
    assert list(suggest(LAB, [path, new], [100], count=1).columns) == list(new.columns)
    assert new.equals(suggest(LAB, path, [100], count=2)) and not new.equals(suggest(LAB, path, [100], count=2, seed=1))


def test_no_row_is_suggested_again_whatever_its_state():
    rows = [
        ("KOAc", 1, 1, 50),
        ("KOAc", 2, None, None),
        ("CsOAc", 1, 2, "pending"),
        ("CsOAc", 2, 3, None),
        ("=DBU", 1, 1, "failed"),
    ]
    table = pd.DataFrame(rows, columns=["base", "dose", "cost", "yield"])
    assert suggest(SMALL, table, [0, 100], count=1)[["base", "dose"]].to_numpy().tolist() == [["=DBU", 2]]
    with pytest.raises(InputError, match="Only 1 of"):
        suggest(SMALL, table, [0, 100], count=2)


def test_the_baseline_comes_first_and_a_rounded_mixture_still_adds_up():
    parts = {name: Real(0, 1) for name in "abc"}
    constraints, baseline = ["a + b + c == 1", "a >= 3 * b"], {"a": 0.5, "b": 0.1, "c": 0.4}
    lab = Simulation(None, parts, minimize="cost", constraints=constraints, baseline=baseline)
    new = suggest(lab, None, [0], count=12)
    assert new.loc[0, list("abc")].to_dict() == baseline and "baseline" in new.why[0]
    assert (new.a + new.b + new.c).tolist() == pytest.approx([1] * 12, abs=1e-12) and (new.a >= 3 * new.b - 1e-12).all()
    assert "baseline" not in " ".join(suggest(lab, new, [0], count=2).why)


def test_forty_past_rows_are_enough_without_an_ideal_or_nadir_and_nothing_is_evaluated():
    past = np.random.default_rng(0).random((40, 3))
    table = pd.DataFrame(np.hstack([past, two_wells(past)]), columns=["x1", "x2", "x3", "f1", "f2"])
    new = suggest(wells(pytest.fail, ideal=None, nadir=None), table, [0, 0], count=1)
    assert new[["x1", "x2", "x3"]].to_numpy()[0] == pytest.approx([0.5] * 3, abs=0.05)
    assert new.why[0] == "It is predicted to beat the best so far."


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (None, {"count": 0}, "whole number from 1"),
        (None, {"reference": {"yeild": 1}}, "Did you mean 'yield'"),
        ("absent.csv", {}, "Cannot read absent.csv"),
        (pd.DataFrame({"base": ["KOAC2"], "heat": 1, "hours": 1, "yield": 1, "purity": 1}), {}, "line 1.*'KOAc'"),
    ],
)
def test_mistakes_are_named(table, options, message):
    with pytest.raises(InputError, match=message):
        suggest(LAB, table, **{"reference": [100], "count": 1} | options)


@pytest.mark.parametrize("heat", [0.7001234, 0.2])
def test_a_fixed_variable_is_held_and_the_other_rows_say_what_suits_it(heat):
    """The best dose equals the heat, and the best rows are at a heat of 0.2."""
    lab = Simulation(None, {"heat": Real(0, 1), "dose": Real(0, 1)}, minimize="loss", ideal=[0], nadir=[1])
    table = pd.DataFrame(np.random.default_rng(0).random((14, 2)), columns=["heat", "dose"])
    table.loc[0] = 0.2, 0.5
    table["loss"] = (table.dose - table.heat) ** 2 + (table.heat - 0.2) ** 2
    new = suggest(lab, table, [0], count=3, fixed={"heat": heat})
    assert (new.heat == heat).all() and new.dose.is_unique and new.dose[0] == pytest.approx(heat, abs=0.02)


@pytest.mark.parametrize("name", "abc")
def test_any_share_of_a_mixture_can_be_fixed(name):
    shares, baseline = dict.fromkeys("abc", Real(0, 100)), {"a": 50, "b": 50, "c": 0}
    lab = Simulation(None, shares, minimize="y", constraints="a + b + c == 100", baseline=baseline)
    table = suggest(lab, None, [0], count=8).eval("y = (a - b) ** 2 + c")
    for done in (None, table):
        new = suggest(lab, done, [0], count=4, fixed={name: 70})
        assert (new[name] == 70).all() and (new.a + new.b + new.c).tolist() == pytest.approx([100] * 4)


@pytest.mark.parametrize(
    ("fixed", "message"),
    [
        ({"dos": 1}, "Did you mean 'dose'"),
        ({"dose": 3}, "outside its bounds"),
        ({"base": "NaOH"}, "fixed value of 'base'"),
        ({"base": "KOAc"}, "Only 2 .* with those fixed values"),
        ([1], "Name each variable"),
    ],
)
def test_a_batch_that_cannot_be_fixed_so_is_refused(fixed, message):
    with pytest.raises(InputError, match=message):
        suggest(SMALL, None, [0, 100], count=3, fixed=fixed)


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_rows_with_some_outputs_teach_those_and_raise_no_warning():
    x = np.linspace(0, 1, 12)
    table = pd.DataFrame({"x": x, "a": np.exp(3 * x), "b": np.where(x < 0.7, -x, np.nan)})
    batch = suggest(Simulation(None, {"x": Real(0, 1)}, minimize=["a", "b"]), table, [20, -1], count=2)
    assert batch["predicted a"].to_numpy() == pytest.approx(np.exp(3 * batch.x.to_numpy()), rel=0.05)
