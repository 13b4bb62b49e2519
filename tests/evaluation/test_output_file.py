import json
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from desdeo_lemoo.core.result import UnusableOutput
from desdeo_lemoo.evaluation.output_file import CommandFailed, parse_outputs


@pytest.mark.parametrize(
    ("text", "value"),
    [
        (".5", 0.5),
        ("-.5E-1", -0.05),
        ("5.", 5.0),
        ("+3", 3),
        ("007", 7),
        ("1.0D+01", 10.0),
        ("2.5d-3", 0.0025),
        ("1.5e+002", 150.0),
        ("0.15-100", 0.15e-100),
    ],
)
def test_numbers_are_read_as_c_and_fortran_print_them(text, value):
    assert repr(parse_outputs(f'{{"a":{text}, "b": [ {text} ]}}'.encode())) == repr({"a": value, "b": [value]})


@pytest.mark.parametrize(
    "text",
    ["null", "NaN", "nan", "-nan", "inf", "-Infinity", "-nan(ind)", "-1.#IND00", "1.#INF00e+000", "NA", "*****", ""],
)
def test_what_programs_print_for_no_number_spoils_only_that_output(text):
    outputs = parse_outputs(f'{{"a": {text}, "b": 2, "note": "info", "c":{text}}}'.encode())
    assert math.isnan(outputs["a"]) and math.isnan(outputs["c"]) and (outputs["b"], outputs["note"]) == (2, "info")


TEXTS = st.sampled_from(["a: nan, b", 'say "x": .5}', "1_5", "1D5", "\\", ":,"]) | st.text()
VALUES = TEXTS | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False)


@given(st.dictionaries(TEXTS, VALUES | st.lists(VALUES) | st.dictionaries(TEXTS, VALUES)), st.booleans())
def test_valid_json_is_not_rewritten(outputs, escaped):
    assert repr(parse_outputs(json.dumps(outputs, ensure_ascii=escaped).encode())) == repr(outputs)


@pytest.mark.parametrize(
    ("encoding", "unit"), [("utf-8", "°C"), ("utf-8-sig", "°C"), ("utf-16", "°C"), ("cp1252", "\ufffdC")]
)
def test_a_degree_sign_costs_no_number(encoding, unit):
    assert parse_outputs('{"unit": "°C", "T": .5}\r\n'.encode(encoding)) == {"unit": unit, "T": 0.5}


@pytest.mark.parametrize(
    ("text", "error", "message"),
    [
        ('{"a": 1,5}', UnusableOutput, "^its output is not JSON .*line 1.*1,5"),
        ('{"a": 1_5}', UnusableOutput, "not JSON.*1_5"),
        ("a,b\n1,2", UnusableOutput, "not JSON"),
        ("[1]", UnusableOutput, "not a JSON object"),
        ("", CommandFailed, "not JSON"),
        ("diverged", CommandFailed, "not JSON"),
        ("null", CommandFailed, "not a JSON object"),
        ('{"a": 1.5, "b": 2', CommandFailed, "not JSON"),
    ],
)
def test_results_in_another_form_are_told_from_what_a_failed_run_leaves(text, error, message):
    with pytest.raises(error, match=message):
        parse_outputs(text.encode())
