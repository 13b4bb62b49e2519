"""Formulas, standard errors and units in tables that come without a problem."""

import numpy as np
import pandas as pd
import pytest

from desdeo_lemoo import InputError, LEMOOMethod, TableProblem, explain_results

TABLE = pd.DataFrame(
    {
        "T (C)": [20, 30, 40, 50, 60],
        "Viscosity [cP]": [520, 410, 342, 301, 250],
        "cost (EUR)": [1.0, 2.0, 3.0, 4.0, 5.0],
        "viscosity_sem": [5, 4, 3, 2, 1],
    }
)


def looked_up(table, objectives, constraints=()):
    method = LEMOOMethod(TableProblem(table, ["T"], minimize=objectives, constraints=constraints), seed=0)
    method.iterate([0] * len(objectives))
    return method.answers[-1]


def explained(table, objectives, constraints=()):
    reference = [0] * len(objectives)
    return explain_results(table, reference, variables=["T"], objectives=objectives, constraints=constraints)


@pytest.fixture(params=[looked_up, explained])
def best(request):
    return request.param


def test_a_target_is_computed_from_its_column_and_keeps_its_unit(best, tmp_path):
    (path := tmp_path / "log.csv").write_text(TABLE.to_csv(index=False) + "Mean,364.6,3,\n")
    answer = best(path, ["abs(viscosity - 350)"], ["cost <= 4"])
    assert [answer.values[name] for name in ("T", "viscosity", "abs(viscosity - 350)")] == [40, 342, 8]
    assert answer.uncertainty.standard_error.tolist() == [3]
    text = " ".join(str(answer).split())
    assert all(part in text for part in ("350) (cP) 8", "viscosity is 342 cP", "cost <= 4 3 EUR 1 EUR", "T (C) 40"))


def test_the_padding_of_a_fixed_width_export_is_no_part_of_a_text(best):
    table = TABLE.assign(phase=["gel\0", "solid", "solid", "gel", "gel"])
    assert best(table, ["cost"], ['phase != "gel"']).values["T"] == 30


def test_a_formula_can_use_the_variables_and_a_product_has_no_unit(best):
    answer = best(TABLE, ["viscosity * cost / T"])
    assert answer.objectives == pytest.approx([250 * 5 / 60]) and "viscosity * cost / T" not in answer.scale.units


def test_a_column_whose_title_looks_like_a_formula_is_read(best):
    answer = best(TABLE.assign(**{"T - cost": [3, 1, 2, 5, 4]}), ["T - cost"])
    assert (answer.values["T"], answer.objectives[0], answer.uncertainty) == (30, 1, None)


def test_the_error_of_a_mean_of_replicates_is_smaller():
    twice = pd.concat([TABLE, TABLE.assign(viscosity_sem=4)])
    error = looked_up(twice, ["abs(viscosity - 350)"]).uncertainty.standard_error
    assert error == pytest.approx([np.hypot(3, 4) / 2])


@pytest.mark.parametrize(
    ("table", "objective", "message"),
    [
        (TABLE, "abs(viscosty - 350)", "In the objective .* 'viscosty' is not one of"),
        (TABLE, "abs(viscosity - )", "Cannot read the objective"),
        (TABLE.assign(viscosity_sem=[1, -2, 1, 1, 1]), "viscosity", "Line 2 has -2 for 'viscosity_sem'"),
        (TABLE.assign(viscosity_sem=[1, 1, "low", 1, 1]), "viscosity", "Line 3 has 'low' for 'viscosity_sem'"),
    ],
)
def test_a_slip_is_named(best, table, objective, message):
    with pytest.raises(InputError, match=message):
        best(table, [objective])
