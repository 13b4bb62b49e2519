"""A solver's input files and arguments, with `{{name}}` in the place of each variable's value."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from desdeo_lemoo.core.errors import InputError
from desdeo_lemoo.core.inputs import not_one_of
from desdeo_lemoo.core.variables import Choice, Variable

PLACE = re.compile(r"\{\{ *([^\W\d][^{}\r\n]*?) *\}\}")
_ONE_WORD = re.compile(r"\w[\w.+-]*")
"""Text that ends no field, line or quotation, and begins no option, whatever the solver's syntax."""


@dataclass(frozen=True)
class Template:
    """It is read once, so that all designs get the same. Bytes outside its places are kept, in any code page."""

    name: str
    text: str

    @classmethod
    def read(cls, folder: Path, name: str) -> "Template":
        if Path(name).anchor or ".." in Path(name).parts or Path(name).name in ("input.json", "output.json"):
            raise InputError(f"A template is a file inside {folder}, other than input.json and output.json: {name!r}.")
        try:
            return cls(name, (folder / name).read_bytes().decode(errors="surrogateescape"))
        except OSError as error:
            raise InputError(f"The template {folder / name} cannot be read: {error.strerror}.") from None

    def write(self, folder: Path, values: Mapping[str, Any]) -> None:
        (folder / self.name).parent.mkdir(parents=True, exist_ok=True)
        text = "".join(filled(self.text.splitlines(keepends=True), values))
        (folder / self.name).write_bytes(text.encode(errors="surrogateescape"))


def filled(parts: Iterable[str], values: Mapping[str, Any]) -> list[str]:
    """The lines of a template, or the arguments of a command. One that names an unused variable is left out."""
    kept = (part for part in parts if all(values.get(name, "") is not None for name in PLACE.findall(part)))
    return [PLACE.sub(lambda place: _written(place[1], values), part) for part in kept]


def checked_names(parts: Sequence[str], variables: Mapping[str, Variable], where: str) -> set[str]:
    """The variables that these lines or arguments name, once it is sure that each of their values can be written."""
    names = [name for part in parts for name in PLACE.findall(part)]
    for name in dict.fromkeys(names):
        if name not in variables:
            raise InputError(f"{where} names a variable that is unknown: {not_one_of(name, variables)}")
        if isinstance(variable := variables[name], Choice):
            for choice in variable.choices:
                _written(name, {name: choice})
    for part in parts:
        if len({variables[name].when for name in PLACE.findall(part)}) > 1:
            raise InputError(
                f"{where} has {part.strip()!r:.100}, which is left out when a variable in it is unused. "
                "Put the others apart."
            )
    return set(names)


def _written(name: str, values: Mapping[str, Any]) -> str:
    if name not in values:
        raise InputError(f"There is no value for {{{{{name}}}}}.")
    value = values[name]
    if isinstance(value, str) and not _ONE_WORD.fullmatch(value):
        raise InputError(
            f"The value {value!r} of {name!r} could break out of its place in a template or a command. Use letters, "
            "digits and _, and after the first of these also . + and -."
        )
    return str(value).lower() if isinstance(value, bool) else str(value).removesuffix(".0" * isinstance(value, float))
