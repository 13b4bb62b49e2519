import pandas as pd
import pytest
from typer.testing import CliRunner

from desdeo_lemoo import InputError, LEMOOMethod, Real, Settings, Simulation, explain_results, suggest
from desdeo_lemoo.ui.cli import app
from desdeo_lemoo.ui.report import report_html

UNITS = {"mass": "kg", "k": "W/(m K)", "stress": "MPa"}
PROBLEM = """minimize = ["abs(pH - 7)", "cost"]
[variables]
T = { lower = 20, upper = 80, unit = "C" }
[units]
cost = "EUR"
"""


def plate(units=UNITS):
    return Simulation(
        lambda t: {"mass": 2 * t, "k": t, "stress": 100 / t},
        {"t": Real(1, 5, unit="mm")},
        minimize=["mass", "abs(k - 4)"],
        constraints="stress <= 60",
        units=units,
        ideal=[2, 0],
        nadir=[8, 3],
    )


def solved(problem):
    method = LEMOOMethod(problem, settings=Settings(budget=12), seed=0)
    method.iterate([5, 1])
    return method


def test_units_are_shown_saved_and_exported_and_the_export_reads_back(tmp_path):
    (method := solved(plate())).save(tmp_path / "plate.lemoo")
    loaded = LEMOOMethod.load(tmp_path / "plate.lemoo", plate())
    for text in (str(loaded.answers[-1]), report_html(loaded.run)):
        assert "mass (kg)" in text and "abs(k - 4) [W/(m K)]" in text and " MPa" in text
    loaded.export_archive(path := tmp_path / "archive.csv")
    assert {"t (mm)", "mass (kg)", "k [W/(m K)]", "margin of stress <= 60 (MPa)"} <= {*pd.read_csv(path)}
    assert {"t", "mass", "k"} <= {*loaded.archive}
    again = explain_results(path, [5, 1], problem=plate().changed(model=None))
    assert again.objectives == pytest.approx(method.answers[-1].objectives, abs=0.1)


def test_titles_stay_plain_until_outputs_get_units(tmp_path):
    (method := solved(plate(None))).save(tmp_path / "plate.lemoo")
    method.export_archive(path := tmp_path / "archive.csv")
    assert [*pd.read_csv(path)][:2] == ["t", "mass"]
    LEMOOMethod.load(tmp_path / "plate.lemoo", plate()).export_archive(path)
    assert [*pd.read_csv(path)][:2] == ["t (mm)", "mass (kg)"]


def test_a_table_in_another_unit_is_refused_and_lends_its_own_to_a_problem_without():
    table = pd.DataFrame({"t": [2, 3], "mass (KG)": [4, 6], "k": [2, 3], "stress [mPa]": [50, 33]})
    with pytest.raises(InputError, match="'stress' in 'mPa', but the problem has it in 'MPa'"):
        suggest(plate(), table, [5, 1], count=1)
    assert "mass (KG)" in str(explain_results(table, [5, 1], problem=plate(None).changed(model=None)))


def test_a_laboratorys_sheet_keeps_its_columns_from_round_to_round(tmp_path):
    (problem := tmp_path / "lab.toml").write_text(PROBLEM)
    tables = []
    for i in range(3):
        out = tmp_path / f"round{i}.csv"
        words = ["suggest", problem, *tables, "--reference", "0,30", "--count", "4", "--out", out]
        assert CliRunner().invoke(app, list(map(str, words))).exit_code == 0
        sheet = pd.read_csv(out)
        assert [*sheet][:3] == ["T (C)", "pH", "cost (EUR)"] and len(sheet.columns) == 10
        sheet.assign(pH=sheet["T (C)"] / 8, **{"cost (EUR)": sheet["T (C)"]}).to_csv(out, index=False)
        tables.append(out)
    assert sheet["predicted cost (EUR)"].to_numpy() == pytest.approx(sheet["T (C)"], abs=2)


@pytest.mark.parametrize(
    ("units", "message"),
    [({"mas": "kg"}, "Did you mean 'mass'"), ({"t": "mm"}, "is a variable"), (["kg"], "a text for each output")],
)
def test_a_slip_in_the_units_is_refused(units, message):
    with pytest.raises(InputError, match=message):
        plate(units)
