import tracemalloc

import openpyxl
import pytest

from desdeo_lemoo import InputError, Real, Simulation, explain_results
from desdeo_lemoo.tables.reading import read_table


def workbook(path, yields, **formats):
    book = openpyxl.Workbook()
    for row in [("x", "yield"), *enumerate(yields, 1)]:
        book.active.append(row)
    for cell, shown in formats.items():
        book.active[cell].number_format = shown
    book.save(path)
    return path


@pytest.mark.parametrize("shown", ["0%", "0.00%", "0.0\\ %", "[Red]0%;-0%"])
def test_a_percentage_among_plain_numbers_is_refused(tmp_path, shown):
    with pytest.raises(InputError, match=r"line 4 shows 93% for 'yield', .* 0.93, but line 2 has a plain 41"):
        read_table(workbook(tmp_path / "a.xlsx", [41, 55, 0.93, 72], B4=shown), ["x"], ["yield"])


@pytest.mark.parametrize("shown", ['0"%"', "0\\%", "0_%", '0" wt-%"'])
def test_a_sign_that_is_only_shown_scales_nothing(tmp_path, shown):
    sheet = read_table(workbook(tmp_path / "a.xlsx", [41, 93], B3=shown), ["x"], ["yield"])
    assert (sheet.frame["yield"].tolist(), sheet.notes) == ([41, 93], ())


def test_a_column_of_percentages_holds_fractions_in_every_table(tmp_path):
    first = workbook(tmp_path / "a.xlsx", [0.41, 0, 0.93], B2="0%", B4="0%")
    lab = Simulation(None, {"x": Real(0, 9)}, maximize=["yield"])
    answer = explain_results([first, workbook(tmp_path / "b.xlsx", [0.5])], [1], problem=lab)
    assert answer.values["yield"] == 0.93 and "50% was read as 0.5" in " ".join(answer.notes)
    with pytest.raises(InputError, match=r"a.xlsx shows 'yield' in percent, .*c.xlsx has plain numbers"):
        explain_results([workbook(tmp_path / "c.xlsx", [55, 72]), first], [1], problem=lab)


def test_a_format_far_below_the_table_takes_no_memory(tmp_path):
    path = workbook(tmp_path / "a.xlsx", [41, 55], B200000="0%", XFD3="0%")
    tracemalloc.start()
    try:
        sheet, (_, peak) = read_table(path, ["x"], ["yield"]), tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert (sheet.frame["yield"].tolist(), sheet.lines.tolist()) == ([41, 55], [2, 3])
    assert peak < 5e6
