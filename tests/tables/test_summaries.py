from itertools import product

import numpy as np
import pandas as pd
import pytest

from desdeo_lemoo import InputError
from desdeo_lemoo.tables.reading import read_table

NAMES = ["x", "y"], ["f", "g"]
RANDOM = np.random.default_rng(1).uniform(1, 50, (9, 4)).round(3)
CORNERS = np.array([[x, y, x + 2 * y, 3 * x + y] for x, y in product([10, 20], [1, 3])], dtype=float)
IDS = {"numbers": range(1, 99), "runs": [f"run {i}" for i in range(99)], "names": [c * 3 for c in "abcdefghijklm"]}


def table(rows, labels=None):
    frame = pd.DataFrame(np.array(rows), columns=["x", "y", "f", "g"])
    if labels is not None:
        frame.insert(0, "id", list(labels))
    return frame


@pytest.mark.parametrize("statistic", ["mean", "sum", "min", "max", "median", "std"])
@pytest.mark.parametrize("ids", [*IDS, None])
def test_a_summary_is_skipped_whatever_its_label(read, statistic, ids):
    last = table(RANDOM).agg(statistic).round(3 if statistic in ("min", "max", "median") else 2)
    labels = ids and [*IDS[ids][:9], "Kennwert"]
    if ids is None and statistic != "mean":
        labels = [*[""] * 9, "Kennwert"]
    sheet = read(table([*RANDOM, last], labels).to_csv(index=False), *NAMES)
    np.testing.assert_array_equal(sheet.frame, RANDOM)
    assert "skipped 1. Line 11 was skipped" in sheet.summary()


def test_subtotals_and_rows_below_them():
    first, second = RANDOM[:4], RANDOM[4:8]
    rows = [*first, first.mean(0), first.max(0), *second, second.mean(0), RANDOM[:8].sum(0), RANDOM[8]]
    sheet = read_table(table(rows, [1, 2, 3, 4, "Ø", "Größte", 5, 6, 7, 8, "Ø", "Summe", 9]), *NAMES)
    np.testing.assert_array_equal(sheet.frame, RANDOM)


@pytest.mark.parametrize("text", [(), None])
def test_a_summary_whose_label_stands_for_the_inputs(read, text):
    sheet = read("x,mass\n1,10\n2,20\n1,40\nMittelwert,23.3\nSumme,70\n", text=text)
    assert sheet.frame.values.tolist() == [[1, 10], [2, 20], [1, 40]]


def test_the_mean_of_a_factorial_plan_is_skipped():
    assert len(read_table(table([*CORNERS, CORNERS.mean(0)], [1, 2, 3, 4, "Mittelwert"]), *NAMES)) == 4


@pytest.mark.parametrize("labels", [None, range(5), "ABCDE", IDS["runs"][:5], [1, 2, 3, 4, "centre"]])
@pytest.mark.parametrize("last", [CORNERS.mean(0), CORNERS[-1], CORNERS[0], [5, 0, 1, 1]])
def test_a_centre_point_or_a_best_last_row_is_a_design(labels, last):
    assert len(read_table(table([*CORNERS, last], labels), *NAMES)) == 5


def test_no_design_is_lost_from_small_tables_of_small_integers():
    rng = np.random.default_rng(0)
    for _ in range(60):
        rows = rng.integers(0, 3, (rng.integers(2, 9), 4))
        assert len(read_table(table(rows, IDS["names"][: len(rows)]), *NAMES)) == len(rows)


def test_a_label_that_designs_have_too_is_no_sign_of_a_summary():
    rows = [[10, 3, 0, 4], [20, 1, 5, 0], [20, 3, 6, 6], [15, 2, 3, 9], [10, 1, 0, 0], [15, 3, 7, 7]]
    assert len(read_table(table(rows, ["Anna"] * 4 + ["Bob"] * 2), *NAMES)) == 6
    assert len(read_table(table(rows, ["mean", "max", "sum"] * 2), *NAMES)) == 6


def test_no_design_is_lost_from_a_list_of_named_things():
    for yields in np.random.default_rng(0).integers(0, 100, (20, 30)):
        frame = pd.DataFrame({"catalyst": [f"cat {i}" for i in range(30)], "yield": yields})
        assert len(read_table(frame, ["catalyst"], ["yield"], text=None)) == 30


def test_a_forgotten_input_is_no_summary():
    with pytest.raises(InputError, match="line 5 has nothing for 'y'"):
        read_table(table([*CORNERS, [20, np.nan, 12, 31]]), *NAMES)


def test_a_summary_that_is_out_of_date_is_refused():
    with pytest.raises(InputError, match="line 10 is a summary"):
        read_table(table([*RANDOM, RANDOM[:5].mean(0)], [*range(9), "Mean"]), *NAMES)


def test_a_design_called_best_is_read():
    sheet = read_table(table([*RANDOM, [3, 4, 0, 0]], [*range(9), "best"]), *NAMES)
    assert len(sheet) == 10
    assert "Line 10 is labelled 'best'" in sheet.summary()
