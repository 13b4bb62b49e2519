"""The arguments that several commands share, and how typed lists are read."""

import csv
import re
from pathlib import Path
from typing import Annotated, Any

import typer

from desdeo_lemoo.core.errors import InputError

REFERENCE_HELP = "The values you hope for, as in 40,25 or mass=40,stiffness=25."
_PROBLEM_HELP = (
    "A .toml file, file.py:name, module:name, a DESDEO 2 .json file, or an example: crash, side-impact, "
    "side-impact-4, clutch-brake, river-pollution, welded-beam, dtlz1 to dtlz7, zdt1 to zdt6."
)
ProblemName = Annotated[str, typer.Argument(metavar="PROBLEM", help=_PROBLEM_HELP)]
Seed = Annotated[int | None, typer.Option(help="The same seed gives the same answer.")]
Budget = Annotated[
    int | None,
    typer.Option(help="Evaluations per answer, explanation included. By default as many as it needs, up to 1000."),
]
Tolerance = Annotated[
    float | None, typer.Option(help="The share of each range that a good design may lose; 0.02 by default.")
]
Ideal = Annotated[str | None, typer.Option(help="Each objective's best value; estimated if unknown.")]
Nadir = Annotated[str | None, typer.Option(help="Each objective's worst value on the front; estimated if unknown.")]
Jobs = Annotated[int | None, typer.Option(help="Parallel workers; -1 for every core.")]
Timeout = Annotated[float | None, typer.Option(help="Seconds after which an evaluation counts as failed.")]
Paper = Annotated[bool, typer.Option("--paper", help="Use the published method.")]
Save = Annotated[Path | None, typer.Option(help="Keep the run in this new file, as it goes.")]
Resume = Annotated[Path | None, typer.Option(help="Continue the run in this file.")]
From = Annotated[
    Path | None, typer.Option("--from", help="Begin with the trials of this run, whose problem may have been another.")
]
Earlier = Annotated[
    str | None, typer.Option(help="With --from: each new variable's value in the old trials, as in T=20.")
]
Trust = Annotated[bool, typer.Option("--trust", help="Let a .toml or .json problem run programs or fetch URLs.")]
SameResults = Annotated[bool, typer.Option("--same-results", help="Resume though the problem's file has changed.")]
TotalBudget = Annotated[int | None, typer.Option(help="The most evaluations of the whole run.")]
Reliability = Annotated[
    float | None, typer.Option(help="With scatter: the share of built units that must work; 0.95 by default.")
]
OverScenarios = Annotated[
    str | None,
    typer.Option(
        help="With scenarios: whether each objective is the worst of them, the default, or the mean.",
        metavar="worst|mean",
    ),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print the answer as JSON.")]
Decimal = Annotated[str | None, typer.Option(help="The decimal mark, if the file does not show it: . or ,")]

_DECIMAL_COMMA = re.compile(r"[+-]?\d*,\d+([eE][+-]?\d+)?")
_PAIR = re.compile(r"(.+?)=\s*(\S+)")


def given_settings(**settings: Any) -> dict[str, Any]:
    return {name: value for name, value in settings.items() if value is not None}


def typed_values(text: str | None) -> list[str] | dict[str, str] | None:
    """The values of a typed list, in order or by name. They are checked where their names are known."""
    if text is None:
        return None
    text = text.strip()
    text = text[1:-1] if text[:1] + text[-1:] in ("[]", "()") else text
    if separator := next((mark for mark in ";," if mark in text), None):  # semicolons, beside decimal commas
        parts = _split(text, separator)
    elif "=" in text:
        parts = [text] if text.count("=") == 1 else [pair[0] for pair in _PAIR.finditer(text)]
    else:
        parts = text.split()
    if not parts or not all("=" in part for part in parts):
        return list(map(_with_point, parts))
    pairs = [[side.strip() for side in part.rsplit("=", 1)] for part in parts]
    names = [name for name, _ in pairs]
    if len(set(names)) < len(names):
        raise InputError(f"{max(names, key=names.count)!r} is given twice.")
    return {name: _with_point(value) for name, value in pairs}


def typed_names(text: str | None) -> list[str]:
    return _split(text or "", ",")


def typed_formulas(texts: list[str] | None) -> list[str]:
    """A comma within brackets or backticks, as in max(a, b), separates nothing."""
    kept = re.compile(r"`[^`]*`|\((?:[^()]|\([^()]*\))*\)")
    hidden = (kept.sub(lambda part: part[0].replace(",", "\x1f"), text) for text in texts or ())
    return [part.replace("\x1f", ",") for text in hidden for part in _split(text, ",")]


def _split(text: str, separator: str) -> list[str]:
    cells = next(csv.reader([" ".join(text.splitlines())], delimiter=separator, skipinitialspace=True), [])
    return [cell.strip() for cell in (cells[:-1] if cells and not cells[-1].strip() else cells)]


def _with_point(value: str) -> str:
    return value.replace(",", ".") if _DECIMAL_COMMA.fullmatch(value) else value
