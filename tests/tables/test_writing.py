import csv
import io
import os

import numpy as np
import openpyxl
import pandas as pd
import pytest

from desdeo_lemoo import InputError
from desdeo_lemoo.tables.reading import Layout, read_table
from desdeo_lemoo.tables.writing import as_csv, write_table

LABELS = ["=1+1", "-", "'=x", "it's", 'a "b", c; d|e', "two\nlines", "007", "NA", "#3", "µ", "@A1", "1,5"]
LAYOUTS = [Layout(delimiter=delimiter, decimal=mark) for delimiter in ",;\t| " for mark in ".,"]


@pytest.mark.parametrize(("name", "layout"), [("a.xlsx", None), ("a.tsv", None), *(("a.csv", x) for x in LAYOUTS)])
@pytest.mark.parametrize("numbers", [np.full(12, 1.234), np.random.default_rng(0).normal(size=12) ** 9])
def test_what_is_written_reads_back_the_same(tmp_path, name, layout, numbers):
    frame = pd.DataFrame({"#1": LABELS, "=f": [np.nan, *numbers[1:]], "x [m]": numbers})
    write_table(tmp_path / name, frame, layout, overwrite=False)
    sheet = read_table(tmp_path / name, ["#1", "x [m]"], ["=f"], text=["#1"])
    assert sheet.frame["#1"].tolist() == LABELS
    np.testing.assert_array_equal(sheet.frame[["=f", "x [m]"]], frame[["=f", "x [m]"]])
    assert sheet.pending.tolist() == [True, *[False] * 11]
    if layout:
        assert (sheet.layout.delimiter, sheet.layout.decimal) == (layout.delimiter, layout.decimal)


def test_text_is_no_formula(tmp_path):
    frame = pd.DataFrame({"=1+1": [-0.1], "note": ["@SUM(A1)"]})
    rows = csv.reader(io.StringIO(as_csv(frame).decode("utf-8-sig")))
    assert list(rows) == [["'=1+1", "note"], ["-0.1", "'@SUM(A1)"]]
    write_table(tmp_path / "a.xlsx", frame, overwrite=False)
    cells = [(cell.value, cell.data_type) for row in openpyxl.load_workbook(tmp_path / "a.xlsx").active for cell in row]
    assert cells == [("=1+1", "s"), ("note", "s"), (-0.1, "n"), ("@SUM(A1)", "s")]


def test_a_file_is_replaced_only_on_request(tmp_path):
    (path := tmp_path / "a.csv").write_text("mine")
    with pytest.raises(InputError, match="exists already"):
        write_table(path, pd.DataFrame({"x": [1]}), overwrite=False)
    assert path.read_text() == "mine"
    write_table(path, pd.DataFrame({"x": [1]}), overwrite=True)
    assert path.read_text("utf-8-sig") == "x\n1\n"


def test_a_failed_write_leaves_nothing(tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(InputError, match="No space left"):
        write_table(tmp_path / "a.csv", pd.DataFrame({"x": [1]}), overwrite=False)
    assert not list(tmp_path.iterdir())
