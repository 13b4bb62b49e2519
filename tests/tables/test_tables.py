import csv
import io

import numpy as np
import pandas as pd
import pytest

from desdeo_lemoo import InputError
from desdeo_lemoo.tables.reading import read_columns
from desdeo_lemoo.tables.writing import as_csv

EXPECTED = [[1.5, 1200.25], [-2e-9, np.nan], [3, 7]]


def read(tmp_path, content, decimal=None):
    path = tmp_path / "log.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_columns(path, ["x"], ["mass"], decimal)


@pytest.mark.parametrize(
    "content",
    [
        "x,mass\n1.5,1200.25\n-2e-9,\n3,7\n",
        "\ufeffx;mass\r\n1,5;1200,25\r\n-2E-09;#DIV/0!\r\n3;7\r\n",
        "Run 12, March\n\nid;x;mass;\n;mm;kg;\na;1,5;1.200,25;\n;;;\nb;-2e-9;failed;\nc;3;7;\n\nEnd of log\n",
        'mass,x\n"1,200.25",1.5\nNaN,-2e-9\n7,3',
        "x\tmass\n1,5\t1\u00a0200,25\n\u22122e-9\tN/A\n3\t7\n",
        "# x , Mass\n 1.5 , 1200.25\n-2D-9\nx,Mass\n+3.,7\n",
        'x,mass\r"1,5","1200,25"\r-2e-9,inf\r3,7\r',
    ],
)
def test_files_as_people_save_them_read_alike(tmp_path, content):
    np.testing.assert_array_equal(read(tmp_path, content), EXPECTED)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("x;mass\n1,234;2\n", "'1,234' on line 2 may have a decimal mark or a thousands separator"),
        ("x;mass\n1.234;2\n", "thousands separator"),
        ("x;mass\n1,5;2.5\n", "mixed"),
        ("x,mass\n1,5,2,5\n", "line 2 has more cells"),
        ("x,mass\n1,12 kg\n", "line 2 has '12 kg' for 'mass'"),
        ("x,mass\n,12\n", "line 2 has nothing for 'x'"),
        ("id,x,mass\n1,1,2\nTotal,1,2\n", "line 3 is a summary"),
        ("id,x,mass\n1,1,2\nMin,1,2\n", "line 3 is a summary"),
        ("x,weight\n1,2\n", "no column is called 'mass'.*'weight'"),
        ("x,mass,mass\n1,2,3\n", "more than one column"),
        ("x,mass\n", "no rows"),
        ("\n", "is empty"),
        ("x,mass\n1,2\n".encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_doubtful_file_is_refused_with_its_cause(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content)


def test_naming_the_decimal_mark_settles_a_doubt(tmp_path):
    assert read(tmp_path, "x;mass\n1,234;2\n", ",")[0, 0] == 1.234
    assert read(tmp_path, "x;mass\n1,234;2\n", ".")[0, 0] == 1234


def test_exported_text_is_no_formula_and_reads_back(tmp_path):
    content = as_csv(pd.DataFrame({"=1+1": [-0.1], "note": ["@SUM(A1)"]}))
    assert list(csv.reader(io.StringIO(content.decode("utf-8-sig")))) == [["'=1+1", "note"], ["-0.1", "'@SUM(A1)"]]
    (tmp_path / "out.csv").write_bytes(content)
    assert read_columns(tmp_path / "out.csv", ["=1+1"], []).tolist() == [[-0.1]]
