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


def either(*lines):
    named = ", ".join(f"line {line}" for line in lines)
    return pytest.raises(InputError, match=f": {named} could be a design, or a summary .* column called 'status'")


@pytest.mark.parametrize("statistic", ["mean", "sum", "min", "max", "median", "std"])
@pytest.mark.parametrize("ids", [*IDS, None])
def test_a_summary_is_refused_if_it_has_every_input_and_else_skipped(read, statistic, ids):
    last = table(RANDOM).agg(statistic).round(3 if statistic in ("min", "max", "median") else 2)
    frame = table([*RANDOM, last], ids and [*IDS[ids][:9], "Kennwert"])
    with either(11):
        read(frame.to_csv(index=False), *NAMES)
    frame.loc[9, "y"] = np.nan
    sheet = read(frame.to_csv(index=False), *NAMES)
    np.testing.assert_array_equal(sheet.frame, RANDOM)
    assert "skipped 1. Line 11 was skipped" in sheet.summary()


@pytest.mark.parametrize("labels", [None, "ABCDE", [1, 2, 3, 4, "extra"], [1, 2, 3, 4, "Mittelwert"]])
def test_the_status_tells_a_centre_run_from_a_mean(labels):
    frame = table([*CORNERS, CORNERS.mean(0)], labels)
    with either(5):
        read_table(frame, *NAMES)
    for status, kept in (("done", 5), ("summary", 4)):
        sheet = read_table(frame.assign(status=[None] * 4 + [status]), *NAMES)
        np.testing.assert_array_equal(sheet.frame, frame[["x", "y", "f", "g"]][:kept])


def test_a_centre_run_with_a_number_or_a_result_of_its_own_is_a_design():
    assert len(read_table(table([*CORNERS, CORNERS.mean(0)], range(5)), *NAMES)) == 5
    assert len(read_table(table([*CORNERS, [15, 2, 21, 47]], [1, 2, 3, 4, "extra"]), *NAMES)) == 5


@pytest.mark.parametrize("labels", [None, [*IDS["names"][:6], "lowest"], [*range(6), "lowest"]])
@pytest.mark.parametrize("metals", [None, ["tin", "iron"] * 3 + ["iron"]])
def test_a_row_of_minima_cannot_win(labels, metals):
    rows = np.array([[10, 1, 5, 9], [20, 1, 4, 7], [10, 3, 3, 8], [20, 3, 6, 2], [10, 1, 3, 4], [20, 3, 7, 2]])
    frame = table([*rows, rows.min(0)], labels).assign(metal=metals)
    with either(7):
        read_table(frame, ["x", "y", "metal"][: 2 + bool(metals)], ["f", "g"], text=None)


def test_every_doubtful_line_is_named_at_once():
    first, second = RANDOM[:4], RANDOM[4:8]
    rows = [*first, first.mean(0), first.max(0), *second, second.mean(0), RANDOM[:8].sum(0), RANDOM[8]]
    with either(5, 6, 11, 12):
        read_table(table(rows, [1, 2, 3, 4, "Ø", "Größte", 5, 6, 7, 8, "Ø", "Summe", 9]), *NAMES)
    with either(10, 11):
        read_table(table([*RANDOM, RANDOM.mean(0), RANDOM.std(0)]), *NAMES)


@pytest.mark.parametrize("text", [(), None])
def test_a_summary_whose_label_stands_for_the_inputs(read, text):
    sheet = read("x,mass\n1,10\n2,20\n3,40\n4,10\n5,20\nMittelwert,20\nSumme,100\n", text=text)
    assert sheet.frame.values.tolist() == [[1, 10], [2, 20], [3, 40], [4, 10], [5, 20]]


def test_a_label_among_choices_is_refused(read):
    with either(6):
        read("x,mass\ntin,10\niron,20\ntin,40\niron,11\nMittelwert,20.25\n", text=None)
    assert len(read("x,mass\nmean,10\nmax,20\nsum,33\n", text=["x"])) == 3


@pytest.mark.parametrize("labels", [None, range(5), "ABCDE", IDS["runs"][:5]])
@pytest.mark.parametrize("last", [CORNERS[-1], CORNERS[0], [5, 0, 1, 1]])
def test_a_repeat_or_a_best_last_row_is_a_design(labels, last):
    assert len(read_table(table([*CORNERS, last], labels), *NAMES)) == 5


def small_integers(rng):
    rows = rng.integers(0, 3, (rng.integers(2, 9), 4))
    return table(rows, IDS["names"][: len(rows)]), *NAMES


def named_things(rng):
    frame = pd.DataFrame({"catalyst": [f"cat {i}" for i in range(30)], "yield": rng.integers(0, 100, 30)})
    return frame, ["catalyst"], ["yield"]


@pytest.mark.parametrize("make", [small_integers, named_things])
def test_a_match_by_chance_is_seldom_refused_and_never_lost(make):
    rng, refusals = np.random.default_rng(0), []
    for frame, *names in (make(rng) for _ in range(60)):
        try:
            assert len(read_table(frame, *names, text=None)) == len(frame)
        except InputError as error:
            refusals.append(str(error))
    assert len(refusals) < 6 and all("could be a design" in refusal for refusal in refusals)


def test_a_label_that_designs_have_too_is_no_sign_of_a_summary():
    rows = [[10, 3, 0, 4], [20, 1, 5, 0], [20, 3, 6, 6], [15, 2, 3, 9], [10, 1, 0, 0], [15, 3, 7, 7]]
    assert len(read_table(table(rows, ["Anna"] * 4 + ["Bob"] * 2), *NAMES)) == 6
    assert len(read_table(table(rows, ["mean", "max", "sum"] * 2), *NAMES)) == 6


def test_a_forgotten_input_is_no_summary():
    with pytest.raises(InputError, match="line 5 has nothing for 'y'"):
        read_table(table([*CORNERS, [20, np.nan, 12, 31]]), *NAMES)


def test_a_summary_that_is_out_of_date_is_refused():
    with either(10):
        read_table(table([*RANDOM, RANDOM[:5].mean(0)], [*range(9), "Mean"]), *NAMES)


def test_a_row_called_best_is_a_design_unless_it_holds_the_extremes():
    assert len(read_table(table([*RANDOM, [3, 4, 0, 0]], [*range(9), "best"]), *NAMES)) == 10
    extremes = [*RANDOM.min(0)[:3], RANDOM[:, 3].max()]
    with either(10):
        read_table(table([*RANDOM, extremes], [*IDS["names"][:9], "best"]), *NAMES)


@pytest.mark.parametrize("unit", [1, 0.1, 1000])
@pytest.mark.parametrize("centres", [1, 2])
def test_a_centre_run_that_is_only_near_the_mean_is_a_design_and_is_named(unit, centres):
    rows = np.array([[10, 1, 12, 31], [10, 3, 17, 33], [20, 1, 22, 61], [20, 3, 26, 64], *[[15, 2, 19, 47]] * centres])
    rows = (rows * [1, 1, unit, unit]).round(1)
    sheet = read_table(table(rows), *NAMES)
    np.testing.assert_array_equal(sheet.frame, rows)
    assert (f"Line {len(rows)} was read as a design" in sheet.summary()) == (unit != 1000)


def test_a_mean_with_more_digits_than_the_results_is_no_centre_run():
    with either(5):
        read_table(
            table([[10, 1, 12, 31], [10, 3, 17, 33], [20, 1, 22, 61], [20, 3, 26, 64], [15, 2, 19.3, 47.3]]), *NAMES
        )


def test_small_whole_numbers_are_no_standard_deviations(read):
    assert read("x,mass\n2,3\n3,8\n4,5\n5,7\n1,2\n").frame.values.tolist()[-1] == [1, 2]
    with either(6):
        read("x,mass\n2,3\n3,8\n4,5\n5,7\n1.29,2.22\n")
    with either(6):
        read("x,mass\n20,30\n30,80\n40,50\n50,70\n13,22\n")
