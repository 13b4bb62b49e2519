"""The arguments that several commands share, and how typed lists are read."""

import csv
import inspect
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from desdeo_lemoo.core.errors import InputError

REFERENCE_HELP = "The values you hope for, as in 40,25 or mass=40,stiffness=25."
_PROBLEM_HELP = (
    "A .toml file, file.py:name, module:name, a DESDEO 2 .json file, or an example: crash, side-impact, "
    "side-impact-4, clutch-brake, river-pollution, welded-beam, dtlz1 to dtlz7, zdt1 to zdt6."
)
ProblemName = Annotated[str, Argument(metavar="PROBLEM", help=_PROBLEM_HELP)]
RunFile = Annotated[Path, Option("--run", help="The file that keeps the run.")]
Seed = Annotated[int | None, Option(help="The same seed gives the same answer.")]
Jobs = Annotated[int | None, Option(help="Parallel workers; -1 for every core.")]
AsJson = Annotated[bool, Option("--json", help="Print the answer as JSON.")]
Decimal = Annotated[str | None, Option(help="The decimal mark, if the file does not show it: . or ,")]
Command = Callable[..., None]

_SETTINGS = ("budget", "total_budget", "tolerance", "reliability", "over_scenarios", "n_jobs", "timeout")
_DECIMAL_COMMA = re.compile(r"[+-]?\d*,\d+([eE][+-]?\d+)?")
_PAIR = re.compile(r"(.+?)=\s*(\S+)")


@dataclass
class Options:
    """The options that say how a run begins or goes on."""

    seed: Seed = None
    budget: Annotated[
        int | None,
        Option(help="Evaluations per answer, explanation included. By default as many as it needs, up to 1000."),
    ] = None
    total_budget: Annotated[int | None, Option(help="The most evaluations of the whole run.")] = None
    tolerance: Annotated[
        float | None, Option(help="The share of each range that a good design may lose; 0.02 by default.")
    ] = None
    reliability: Annotated[
        float | None, Option(help="With scatter: the share of built units that must work; 0.95 by default.")
    ] = None
    over_scenarios: Annotated[
        str | None,
        Option(
            help="With scenarios: whether each objective is the worst of them, the default, or the mean.",
            metavar="worst|mean",
        ),
    ] = None
    ideal: Annotated[str | None, Option(help="Each objective's best value; estimated if unknown.")] = None
    nadir: Annotated[str | None, Option(help="Each objective's worst value on the front; estimated if unknown.")] = None
    jobs: Jobs = None
    timeout: Annotated[float | None, Option(help="Seconds after which an evaluation counts as failed.")] = None
    paper: Annotated[bool, Option("--paper", help="Use the published method.")] = False
    save: Annotated[Path | None, Option(help="Keep the run in this new file, as it goes.")] = None
    resume: Annotated[Path | None, Option(help="Continue the run in this file.")] = None
    same_results: Annotated[bool, Option("--same-results", help="Resume though the problem's file has changed.")] = (
        False
    )
    origin: Annotated[
        Path | None, Option("--from", help="Begin with the trials of this run, whose problem may have been another.")
    ] = None
    earlier: Annotated[
        str | None, Option(help="With --from: each new variable's value in the old trials, as in T=20.")
    ] = None
    trust: Annotated[bool, Option("--trust", help="Let a .toml or .json problem run programs or fetch URLs.")] = False

    @property
    def settings(self) -> dict[str, Any]:
        """The fields of `Settings` that were given."""
        given = vars(self) | {"n_jobs": self.jobs}
        return {name: given[name] for name in _SETTINGS if given[name] is not None}

    def kept_in(self, path: Path) -> "Options":
        """For a command that goes on with the run in this file if it exists, and else begins it."""
        return replace(self, save=None, resume=path) if self.resume or path.exists() else replace(self, save=path)


def with_options(*only: str, without: tuple[str, ...] = ()) -> Callable[[Command], Command]:
    """Give a command all the `Options`, or some. It gets them as its first argument, since Typer has no groups."""
    fields = inspect.signature(Options).parameters
    shared = {name: fields[name] for name in only or fields if name not in without}

    def decorated(command: Command) -> Command:
        @wraps(command)
        def call(**given: Any) -> None:
            options = Options(**{name: given.pop(name) for name in shared})
            command(options, **given)

        _, *own = inspect.signature(command).parameters.values()
        vars(call)["__signature__"] = inspect.Signature([*own, *shared.values()])
        return call

    return decorated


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
