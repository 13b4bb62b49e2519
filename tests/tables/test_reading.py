import numpy as np
import openpyxl
import pandas as pd
import pytest

from desdeo_lemoo import Choice, InputError, Simulation, explain_results
from desdeo_lemoo.tables import reading
from desdeo_lemoo.tables.reading import read_table

EXPECTED = [[1.5, 1200.25], [-2e-9, np.nan], [3, 7]]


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
        "%eval_id interface   x   mass \n1  NO_ID  1.5  1200.25 \n2  NO_ID -2e-9  -1.#IND \n 3 NO_ID 3\t7\n",
        "# x and mass by run\n# x [mm] mass [kg]\n1.5 1200.25\n-2e-9 nan\n# x [mm] mass [kg]\n3 7\n",
        "# x mass\n1 1.5 1200.25\n2 -2e-9 nan\n3 3 7\n",
        "1.5,1200.25\n-2e-9,ERROR 42\n3,7\n",
        "# from the rig\n1,5;1200,25\n-2e-9;Err:502\n3;7\n",
        "1.5 1200.25\n-2e-9 1.#QNAN\n3 7\n",
        "x,mass,note\n1.5,1200.25,a\nnote,mass,x\nb,-nan(ind),-2e-9\nx,mass,note\n3,7,c\n",
        'x,mass,note\n1.5,1200.25,"two\nlines, ""quoted"""\n-2e-9,,3" pipe\n3,7\n',
        "x (mm),Mass [kg]\n1/s,kg\n1.5,1200.25,,\n# 2,2\n-2e-9,\n3,7\n",
        "Variables:,x,mass\nx,mass\n1.5,1200.25\n-2e-9,TRUE\n3,7\n",
    ],
)
def test_files_as_people_save_them_read_alike(read, content):
    np.testing.assert_array_equal(read(content).frame, EXPECTED)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("name", ["Länge", "T [°C]", "cost €", "µ"])
def test_encodings(read, encoding, name):
    assert read(f"{name},mass\né,2\n".encode(encoding), [name], text=None).frame.values.tolist() == [["é", 2]]


@pytest.mark.parametrize(("word", "encoding"), [("měď", "cp1250"), ("żelazo", "cp1250"), ("медь", "cp1251")])
def test_another_code_page_is_not_garbled_in_silence(read, word, encoding):
    with pytest.raises(InputError, match=r"line 3 has .* may be garbled.* 'CSV UTF-8'"):
        read(f"x,mass\ntin,1\n{word},2\n".encode(encoding), text=None)
    with pytest.raises(InputError, match=r"no column is called .* 'CSV UTF-8'"):
        read(f"{word},mass\n1,2\n".encode(encoding), [word])
    sheet = read(f"x,mass,{word}\n1,2,{word}\n".encode(encoding))
    assert sheet.frame.values.tolist() == [[1, 2]] and "may be garbled" in sheet.summary()


def test_a_problem_that_lacks_a_garbled_choice_names_the_cause(tmp_path):
    (path := tmp_path / "a.csv").write_bytes("x,mass\nměď,2\n".encode("cp1250"))
    with pytest.raises(InputError, match=r"line 2: .* 'CSV UTF-8'"):
        explain_results(path, [0], problem=Simulation(None, {"x": Choice(["měď", "tin"])}, minimize=["mass"]))


def test_names_and_choices_of_a_problem_vouch_for_their_letters(read):
    sheet = read("matière,mass\ncrème,2\n".encode("cp1252"), ["matière"], text=["matière"])
    assert (sheet.frame.values.tolist(), sheet.notes) == ([["crème", 2]], ())


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("x;mass\n1,234;2\n", "'1,234' on line 2 may have a decimal mark or a thousands separator"),
        ("x;mass\n1.234;2\n", "thousands separator"),
        ("x;mass\n1,5;2.5\n", "mixed"),
        ("x,mass\n1,5,2,5\n", "line 2 has more cells"),
        ("x,mass\n1,12 kg\n", "line 2 has '12 kg' for 'mass'"),
        ("x,mass\n1,<0.1\n", "line 2 has '<0.1' for 'mass'"),
        ("x,mass\n1,1_2\n", "line 2 has '1_2' for 'mass'"),
        ("x,mass\n1,2\x005\n3,4\n", "line 2 has .* for 'mass'"),
        ("x,mass\n,12\n", "line 2 has nothing for 'x'"),
        ("x,mass\ninf,12\n", "line 2 has 'inf' for 'x'"),
        ("x,mass\nTrue,12\n", "line 2 has 'True' for 'x'"),
        ("x,weight\n1,2\n", "no column is called 'mass'.*'weight'"),
        ("a,b\n1,2\n", "no column is called 'x', 'mass'"),
        ("# a b\n1 2\n", "no column is called 'x', 'mass'"),
        ("1,2,3\n4,5,6\n", "exactly these 2 columns"),
        ("x,mass,mass\n1,2,3\n", "more than one column"),
        ("x,mass [g],mass [kg]\n1,2,3\n", "more than one column"),
        ("\n", "is empty"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1\0\0\0\0", "Save it as .xlsx"),
        (b"PK\x03\x04 and no more", "not an .xlsx workbook"),
        ('x,mass,note\n1,2,"open\n3,4,a\n5,6,b\n', "line 2 opens a quote"),
        ('x,mass,note\n1,2,"open\n3,4,"a"\n5,6,b\n', "line 2 opens a quote"),
        ('x,mass,note\n1,2,a\n3,4,"\n5,6,"\n', "line 3 opens a quote"),
        ("x,mass,seconds\n1,2,3\n4,6\n", "line 3 has 2 cells where the header has 3"),
        ("x mass id\n1 2 3\n2 4 6\n6 7\n", "line 4 has 2 cells"),
        ("x [mm],mass\n1,2\nx [cm],mass\n3,4\n", "line 3 is a second header"),
    ],
)
def test_a_doubtful_file_is_refused_with_its_cause(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_a_file_over_the_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr(reading, "MAX_TABLE_BYTES", 10)
    with pytest.raises(InputError, match="11 bytes are more than the limit"):
        read("x,mass\n1,2\n")


def test_naming_the_decimal_mark_settles_a_doubt(read):
    assert read("x;mass\n1,234;2\n", decimal=",").frame["x"][0] == 1.234
    assert read("x;mass\n1,234;2\n", decimal=".").frame["x"][0] == 1234


LOG = [
    ["run", "base", "T [C]", "yield", "cost", "feasible", "failure"],
    [1, "NA", 90, 5.5, 2, True, None],
    [2, "007", 100, None, None, False, None],
    [3, " running ", 110, None, None, False, "exit code 3"],
    [4, "NA", 120, "#DIV/0!", 1, False, None],
    [5, "007", 130, "Queued", None, False, None],
    [6, "NA", 140, 7, None, False, None],
]


@pytest.mark.parametrize("text", [["base"], None])
@pytest.mark.parametrize(("kind", "first_line"), [("csv", 2), ("xlsx", 3), ("frame", 1)])
def test_every_source_follows_the_same_rules(tmp_path, kind, first_line, text):
    source = frame = pd.DataFrame(LOG[1:], columns=LOG[0], index=list("abcdef"))
    if kind == "csv":
        frame.to_csv(source := tmp_path / "log.csv", index=False)
    elif kind == "xlsx":
        book = openpyxl.Workbook()
        book.active.append(["Read me"])
        for worksheet in map(book.create_sheet, ["May", "June"]):
            for row in [["Our log"], *LOG]:
                worksheet.append(row)
        book.save(source := tmp_path / "log.xlsx")
    sheet = read_table(source, ["T", "base"], ["cost", "yield", "purity"], text=text, optional=["purity"])
    assert list(sheet.frame) == ["T", "base", "cost", "yield", "purity"]
    assert sheet.frame["base"].tolist() == ["NA", "007", "running", "NA", "007", "NA"]
    np.testing.assert_array_equal(sheet.frame["yield"], [5.5, np.nan, np.nan, np.nan, np.nan, 7])
    assert sheet.frame["purity"].isna().all()
    assert sheet.lines.tolist() == list(range(first_line, first_line + 6))
    assert np.flatnonzero(sheet.pending).tolist() == [1, 4]
    assert np.flatnonzero(sheet.failed).tolist() == [2, 3, 5]
    assert list(sheet.other) == ["run", "feasible", "failure"]
    assert sheet.other["feasible"].tolist() == [True, *[False] * 5]
    assert sheet.layout.titles == tuple(LOG[0])
    assert sheet.layout.names == (None, "base", "T", "yield", "cost", None, None)
    note = " Only the worksheet 'May' was read, not 'June'." * (kind == "xlsx")
    assert sheet.summary() == f"Read 6 rows (3 failed, 2 pending) and skipped 0.{note}"


def test_a_frame_may_hold_anything_in_its_other_columns():
    frame = pd.DataFrame({"x": pd.array([1, 2], dtype="Int64"), "mass": pd.Categorical(["1,5", None])})
    sheet = read_table(
        frame.assign(mesh=[[1, 2], np.ones(3)], day=pd.to_datetime(["2024-01-02", None])), ["x"], ["mass"]
    )
    np.testing.assert_array_equal(sheet.frame, [[1, 1.5], [2, np.nan]])


def test_formulas_without_results_are_pointed_out(tmp_path):
    pd.DataFrame({"x": [1, 2], "mass": [3, "=A3*2"]}).to_excel(tmp_path / "a.xlsx", index=False, engine="openpyxl")
    assert "never calculated" in read_table(tmp_path / "a.xlsx", ["x"], ["mass"]).summary()


def test_lines_are_those_of_the_file(read):
    sheet = read('Log\n\nx;mass;status\nmm;kg;\n1,5;2;"a\nb"\n\n3;4;running\nThe end\n')
    assert (sheet.lines.tolist(), sheet.pending.tolist(), sheet.skipped) == ([5, 8], [False, True], 2)
    assert (sheet.layout.delimiter, sheet.layout.decimal) == (";", ",")


def test_a_short_row_without_a_result_is_pointed_out(read):
    assert "1 pending) and skipped 0. Line 3 ends early" in read("x,mass\n1,2\n3\n").summary()


def test_a_plan_of_choices_alone_is_pending(read):
    sheet = read("base,salt,mass\n-,-,kg\nA,true,\nB,01,\nA,1.0,3\nEnd\n", ["base", "salt"], text=["base", "salt"])
    assert sheet.frame["salt"].tolist() == ["true", "01", "1.0"]
    assert (sheet.pending.tolist(), sheet.skipped) == ([True, True, False], 2)


def test_a_slip_does_not_turn_numbers_into_choices(read):
    assert read("x,mass\n304,1\n316,2\n316L,3\n", text=None).frame["x"].tolist() == ["304", "316", "316L"]
    with pytest.raises(InputError, match="line 5 has '4O' for 'x'"):
        read("x,mass\n10,1\n20,2\n30,3\n4O,5\n", text=None)


@pytest.mark.slow
def test_a_word_far_down_keeps_the_choices_above_it_as_typed(read):
    padding = "," * 200  # pandas reads a wide table in shorter blocks
    sheet = read(f"x,mass{padding}\n" + "007,1\n" * 5000 + "A,2\nA,failed\n", text=None)
    assert set(sheet.frame["x"]) == {"007", "A"}
    assert np.flatnonzero(sheet.failed).tolist() == [5001]


def test_an_exact_title_wins(read):
    sheet = read("#1,t,T [K],T,1\n1,2,3,4,5\n", ["#1", "T"], ["t", "1"])
    assert sheet.frame.values.tolist() == [[1, 4, 2, 5]]


@pytest.mark.parametrize("content", ["x,mass", "x;mass\n\n", "x mass\n", ""])
def test_a_table_may_have_no_rows(read, content):
    sheet = read(content, allow_empty=True)
    assert (list(sheet.frame), len(sheet), len(sheet.pending)) == (["x", "mass"], 0, 0)
