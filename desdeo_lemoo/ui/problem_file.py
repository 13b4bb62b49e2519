"""A `Simulation` that a TOML file describes. docs/simulations.md lists the keys."""

import re
import sys
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from desdeo_lemoo.core.errors import InputError
from desdeo_lemoo.core.inputs import listed, not_one_of
from desdeo_lemoo.core.limits import MAX_FILE_BYTES, check_limit
from desdeo_lemoo.core.scale import Scale
from desdeo_lemoo.core.simulation import Simulation
from desdeo_lemoo.core.variables import Choice, Integer, Levels, Real, Variable
from desdeo_lemoo.evaluation.executable import Executable

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

_Texts = Annotated[list[str], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)]
_FORMS = '{ lower = 1, upper = 5 }, { levels = [10, 20] } or { choices = ["steel", "oak"] }'


class _Table(BaseModel):
    """Each description completes the sentence "It must be ..."."""

    model_config = ConfigDict(extra="forbid", strict=True)


class _VariableTable(_Table):
    lower: float | None = Field(None, description="a number")
    upper: float | None = Field(None, description="a number")
    log: bool = Field(False, description="true or false")
    integer: bool = Field(False, description="true or false")
    levels: list[int | float] | None = Field(None, description="a list of numbers")
    choices: list[bool | int | float | str] | None = Field(None, description="a list of names or numbers")
    step: float | None = Field(None, description="a number")
    off: float | None = Field(None, description="a number")
    scatter: float | str | None = Field(None, description='a number, or text such as "+-1%"')
    unit: str | None = Field(None, description="text in quotes")
    when: str | None = Field(None, description='a condition in quotes, as in "dryer == vac"')

    def variable(self) -> Variable:
        given = [key for key, value in self if key not in ("unit", "when") and value is not None and value is not False]
        common = self.model_dump(include={"scatter", "unit", "when"})
        if self.levels is not None and set(given) <= {"levels", "integer", "scatter"}:
            return Levels(self.levels, **common)
        if self.choices is not None and given == ["choices"]:
            return Choice(self.choices, unit=self.unit, when=self.when)
        if self.levels is not None or self.choices is not None:
            raise InputError(f"It cannot have {listed(given)} together. Write {_FORMS}.")
        if self.lower is None or self.upper is None:
            raise InputError(f"It has no {'lower' if self.lower is None else 'upper'!r}. Write {_FORMS}.")
        if self.integer and self.log:
            raise InputError("An integer has no log scale. List its values, as in { levels = [1, 10, 100] }.")
        if self.integer and (self.step is not None or self.off is not None):
            raise InputError("An integer has no 'step' or 'off'. Leave 'integer' out, and give it a step.")
        if self.integer:
            return Integer(self.lower, self.upper, **common)
        return Real(self.lower, self.upper, log=self.log, step=self.step, off=self.off, **common)


class _ProblemTable(_Table):
    command: list[str] | None = Field(None, description='a list of texts, as in ["./solver", "{input}", "{output}"]')
    templates: _Texts = Field([], description="a list of file names in quotes")
    keep_failed: str | None = Field(None, description="the name of a folder in quotes")
    variables: dict[str, _VariableTable] = Field({}, description="a table that begins with the line [variables]")
    minimize: _Texts = Field([], description="a list of names in quotes")
    maximize: _Texts = Field([], description="a list of names in quotes")
    constraints: _Texts = Field([], description='a list of texts, as in ["stress <= 250"]')
    units: dict[str, str] | None = Field(None, description='a table of texts, as in { mass = "kg" }')
    baseline: dict[str, bool | int | float | str] | None = Field(None, description="a table with a value per variable")
    scenarios: list[dict[str, bool | int | float | str]] | None = Field(
        None, description="a list of tables, as in [{ ambient = -20 }, { ambient = 85 }]"
    )
    noisy: bool | None = Field(None, description="true or false")
    ideal: list[float] | dict[str, float] | None = Field(None, description="a number per objective")
    nadir: list[float] | dict[str, float] | None = Field(None, description="a number per objective")
    label: str | None = Field(None, description="text in quotes")


def read_simulation(path: Path, *, trust: bool) -> Simulation:
    """Reading runs nothing. Evaluating runs the file's command, so a file that has one needs `trust`."""
    table = _read(path)
    if table.command is not None and not trust:
        raise InputError(f"Evaluating {path} would run {table.command!r}. If you trust it, pass --trust.")
    variables = {}
    for name, entry in table.variables.items():
        try:
            variables[name] = entry.variable()
        except InputError as error:
            raise InputError(f"In {path}, the variable {name!r} cannot be used. {error}") from None
    function = _executable(table, path)
    try:
        problem = Simulation(
            function, variables, **table.model_dump(exclude={"command", "templates", "keep_failed", "variables"})
        )
        Scale.declared(problem)  # a wrong ideal or nadir is refused now, with the file's name
    except InputError as error:
        raise InputError(f"In {path}: {error}") from None
    return problem


def command_files(path: Path) -> list[Path]:
    """The files beside the problem file that its command names."""
    executable = _executable(_read(path), path)
    return [] if executable is None else executable.own_files


def _executable(table: _ProblemTable, path: Path) -> Executable | None:
    if table.command is None:
        if table.templates or table.keep_failed:
            raise InputError(f"In {path}, 'templates' and 'keep_failed' need a 'command'.")
        return None
    try:
        return Executable(table.command, path.parent, templates=table.templates, keep_failed=table.keep_failed)
    except InputError as error:
        raise InputError(f"In {path}, the command cannot be used. {error}") from None


def _read(path: Path) -> _ProblemTable:
    check_limit(path.stat().st_size, MAX_FILE_BYTES, "bytes")
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text, as TOML must be. Save it as UTF-8.") from error
    try:
        content = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        # The line is quoted, since the fault may be a character that an editor does not show.
        place, lines = re.search(r"\(at line (\d+), column \d+\)$", str(error)), text.split("\n")
        quoted = f" It reads {lines[int(place[1]) - 1]!r:.200}." if place else ""
        raise InputError(f"{path} is not valid TOML: {error}.{quoted}") from error
    # A table lasts until the next one begins, so a key at the end of the file lands in the last table.
    for name, inner in content.items():
        for key, value in inner.items() if isinstance(inner, dict) else ():
            if key in _ProblemTable.model_fields and _is_misplaced(content, name, key, value):
                raise InputError(f"In {path}, {key!r} is inside [{name}]. Move it above the first line in brackets.")
    scenarios = content.get("scenarios")
    if isinstance(scenarios, list) and scenarios and all(isinstance(each, dict) for each in scenarios):
        for key, value in scenarios[-1].items():  # a parameter may have a key's name, but is in every scenario
            if key in _ProblemTable.model_fields and (key not in scenarios[0] or isinstance(value, list | dict)):
                raise InputError(
                    f"In {path}, {key!r} is inside [[scenarios]]. Move it above the first line in brackets."
                )
    try:
        return _ProblemTable.model_validate(content)
    except ValidationError as error:
        faults = dict.fromkeys(_described(fault["type"], fault["loc"], content) for fault in error.errors())
        raise InputError(f"In {path}, {' Also, '.join(list(faults)[:5])}") from None


def _is_misplaced(content: dict[str, Any], table: str, key: str, value: Any) -> bool:
    """A variable may have the name of a key, such as `label`."""
    if table == "units":  # an output may have such a name too
        return not isinstance(value, str)
    if table != "variables":
        return isinstance(variables := content.get("variables"), dict) and key not in variables
    return not isinstance(value, dict) or not value.keys() & _VariableTable.model_fields.keys()


def _described(kind: str, place: tuple[int | str, ...], content: dict[str, Any]) -> str:
    fields, key, owner = _ProblemTable.model_fields, str(place[0]), ""
    if key == "variables" and len(place) > 1:
        content, owner = content[key][place[1]], f" of the variable {place[1]!r}"
        if len(place) == 2:
            return f"the variable {place[1]!r} must be written as {_FORMS}, not {content!r:.80}."
        fields, key = _VariableTable.model_fields, str(place[2])
    if kind == "extra_forbidden":
        return f"a key{owner} is unknown: {not_one_of(key, fields)}"
    return f"{key!r}{owner} must be {fields[key].description}, not {content[key]!r:.80}."
