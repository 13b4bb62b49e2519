"""Read the JSON that a solver writes, or the lines that it prints, with numbers as C and Fortran print them."""

import json
import math
import re
from collections.abc import Iterable
from typing import Any

from desdeo_lemoo.core.result import UnusableOutput

_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"|[^\s",:\[\]{}]+|(?<=:)(?=\s*[,}])', re.DOTALL)
"""A string, a bare word, or the gap where a script had no value to print."""
_NUMBER = re.compile(r"([-+]?(?:\d+\.?\d*|\.\d+))(?:[edq]([-+]?\d+))?|([-+]?\d*\.\d+)([-+]\d{3})", re.IGNORECASE)
"""Fortran leaves out the letter before an exponent of three digits."""
_NO_NUMBER = re.compile(r"[-+]?(?:[qs]?nan[qs]?(?:\(\w*\))?|na|inf|infinity|1\.#[\w+]*)|\**", re.IGNORECASE)
_PRINTED = re.compile(r"\s*([^\W\d][^\s=]*)\s*=\s*(\S+)\s*(.*)")


class CommandFailed(RuntimeError):
    """The program gave no outputs for one design."""


def parse_outputs(data: bytes) -> dict[str, Any]:
    """What stands for no number becomes NaN. A byte that is not of the encoding spoils only its own character."""
    text = _TOKEN.sub(_as_json, data.decode(json.detect_encoding(data), errors="replace")).strip()
    # A file without a number, or one that was cut off, is what a run leaves when it goes wrong.
    failure = UnusableOutput if re.search(r"\d", text) and text.count("{") <= text.count("}") else CommandFailed
    try:
        outputs = json.loads(text, strict=False)
    except json.JSONDecodeError as error:
        near = text[max(error.pos - 30, 0) : error.pos + 10]
        raise failure(f"its output is not JSON (line {error.lineno}, near {near!r})") from error
    if not isinstance(outputs, dict):
        raise failure("its output is not a JSON object of outputs by name")
    return {name: math.nan if value is None else value for name, value in outputs.items()}


def parse_printed(lines: Iterable[bytes]) -> dict[str, Any]:
    """The last `name = value` of each name. Words after a number, such as its unit, are ignored."""
    outputs: dict[str, Any] = {}
    for line in lines:
        if found := _PRINTED.match(line.decode(errors="replace").rstrip()):
            name, word, rest = found.groups()
            if _NO_NUMBER.fullmatch(word):
                outputs[name] = math.nan
            elif _NUMBER.fullmatch(word) and not re.match(r"[-+,.]?\d", rest):  # `1 234` is not 1
                outputs[name] = json.loads(_TOKEN.sub(_as_json, word))
            else:
                outputs[name] = f"{word} {rest}".strip()
    return outputs


def _as_json(token: re.Match[str]) -> str:
    if _NO_NUMBER.fullmatch(token[0]):
        return "null"
    if number := _NUMBER.fullmatch(token[0]):
        digits, exponent = number[1] or number[3], number[2] or number[4]
        return json.dumps(float(f"{digits}e{exponent or 0}") if exponent or "." in digits else int(digits))
    return token[0]
