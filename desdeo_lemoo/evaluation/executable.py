"""A program as the function of a `Simulation`."""

import copy
import difflib
import json
import locale
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import IO, Any

from desdeo_lemoo.core.errors import InputError
from desdeo_lemoo.core.inputs import listed
from desdeo_lemoo.core.result import UnusableOutput
from desdeo_lemoo.core.variables import Variable
from desdeo_lemoo.evaluation.output_file import CommandFailed, parse_outputs, parse_printed
from desdeo_lemoo.evaluation.shared_files import SharedFiles
from desdeo_lemoo.evaluation.templates import PLACE, Template, checked_names, filled
from desdeo_lemoo.system.interrupts import POLL_SECONDS, interrupt_check
from desdeo_lemoo.system.lifetime import contained, removed_if_killed

REASON_BYTES = 400
"""How much of the end of standard error is kept. The archive cuts a failure's reason at 500 characters."""
_ENDINGS = (".exe", ".com", ".bat", ".cmd") if sys.platform == "win32" else ("",)
_PLACEHOLDER = re.compile(r"\{(\w+)\}")


class Executable:
    """Runs a command once per design, without a shell, in a fresh folder that is deleted afterwards.

    In the command, `{input}` stands for the path of a JSON object with the variables by name, and `{output}` for the
    path where the program is to write a JSON object with its outputs. Without `{output}`, the outputs are the lines
    `name = number` that it prints. `templates` are files in `folder`, of which each design gets a copy. In those and in
    the arguments, `{{name}}` stands for a variable's value. `{here}` stands for `folder`, and an argument
    that names another file in `folder` becomes that file's full path. All designs share such files, so `InputError` is
    raised if a run rewrites one. If the exit status is not zero or there are no outputs, the design fails, with the end
    of standard error as the reason. `keep_failed` names a folder in which the folders of failed designs stay.
    """

    def __init__(
        self,
        command: Sequence[str | os.PathLike[str]],
        folder: str | os.PathLike[str] = ".",
        *,
        templates: Sequence[str | os.PathLike[str]] = (),
        keep_failed: str | os.PathLike[str] | None = None,
    ) -> None:
        if isinstance(command, str | os.PathLike) or not command:
            raise InputError(
                'The command is a list of the program and its arguments, as in ["./solver", "{input}", "{output}"].'
            )
        self.folder = Path(folder).absolute()
        self.command, self._here = tuple(map(str, command)), {"here": str(self.folder)}
        names = [templates] if isinstance(templates, str | os.PathLike) else templates
        self._templates = [Template.read(self.folder, os.path.normpath(name)) for name in names]
        self.keep_failed = None if keep_failed is None else self.folder / keep_failed
        if self.keep_failed and any(path.is_file() for path in (self.keep_failed, *self.keep_failed.parents)):
            raise InputError(f"`keep_failed` names a folder, but a file is in the way of {self.keep_failed}.")
        self._fails: Callable[..., bool] | None = None
        for name in _PLACEHOLDER.findall(PLACE.sub("", " ".join(self.command))):
            meant = difflib.get_close_matches(name.lower(), ("input", "output", "here"), 1, cutoff=0.8)
            if meant and meant != [name]:
                raise InputError(f"The command has {{{name}}}. Did you mean {{{meant[0]}}}?")
        self._program = self._find_program(_filled(self.command[0], self._here))
        # Decided once, so that a file that appears later does not change the command in the middle of a run.
        self._files = {word: str(self.folder / word) for word in self.command[1:] if self._names_a_path(word)}
        ends = (_filled(word[max(word.find("{here}"), 0) :], self._here) for word in self.command[1:])
        self._full_paths = [Path(end) for end in ends if os.path.isabs(end)]
        self._shared = SharedFiles(self.folder, self._files, self._full_paths)

    def for_problem(self, variables: Mapping[str, Variable], fails: Callable[..., bool]) -> "Executable":
        """Check that the variables fit their places. `fails` says whether a run's values and outputs are a failure."""
        used = checked_names(self.command[1:], variables, "The command")
        for template in self._templates:
            used |= checked_names(template.text.splitlines(), variables, f"The template {template.name}")
        reads_json = re.search(r"\{input\}|input\.json", " ".join(self.command))
        if (used or self._templates) and not reads_json and (lost := [name for name in variables if name not in used]):
            raise InputError(
                f"The program would never get {listed(lost)}. Write {{{{{lost[0]}}}}} in a template or in the command, "
                "or give it {input}."
            )
        bound = copy.copy(self)
        bound._fails = fails
        return bound

    def __call__(self, /, **variables: Any) -> dict[str, Any]:
        with self._shared.unchanged(), ExitStack() as stack:
            if self.keep_failed is None:
                folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="lemoo-", ignore_cleanup_errors=True))
                stack.enter_context(removed_if_killed(folder))
                return self._outputs(folder, variables)
            # It is made where it may stay, since a run that times out is killed and could not move it.
            self.keep_failed.mkdir(parents=True, exist_ok=True)
            folder = tempfile.mkdtemp(prefix=time.strftime("%Y%m%d-%H%M%S-"), dir=self.keep_failed)
            outputs = self._outputs(folder, variables)
            if self._fails is None or not self._fails(variables, outputs):
                shutil.rmtree(folder, ignore_errors=True)
            return outputs

    @property
    def own_files(self) -> list[Path]:
        """The files in `folder` that the command names: its program, script, templates or data."""
        templates = [self.folder / template.name for template in self._templates]
        paths = dict.fromkeys([Path(self._program), *map(Path, self._files.values()), *self._full_paths, *templates])
        return [path for path in paths if path.is_relative_to(self.folder) and os.path.isfile(path)]

    def _outputs(self, folder: str, variables: dict[str, Any]) -> dict[str, Any]:
        paths = {"input": Path(folder, "input.json"), "output": Path(folder, "output.json")}
        # JSON's escapes keep it ASCII, which reads the same in every code page.
        paths["input"].write_text(json.dumps(variables, default=lambda number: number.item()), encoding="ascii")
        for template in self._templates:
            template.write(Path(folder), variables)
        places = {name: str(path) for name, path in paths.items()} | self._here
        files = {word: path for word, path in self._files.items() if os.path.exists(path)}
        arguments = [files.get(word) or _filled(word, places) for word in filled(self.command[1:], variables)]
        with self._stream(folder, "stdout") as printed, self._stream(folder, "stderr") as errors:
            try:
                names_output = re.search(r"\{output\}|output\.json", " ".join(self.command))
                is_kept = self.keep_failed or not names_output
                _run([self._program, *arguments], folder, printed if is_kept else None, errors)
                if paths["output"].is_file():
                    return parse_outputs(paths["output"].read_bytes())
                if names_output:
                    raise CommandFailed("it wrote no output file")
                printed.seek(0)
                if outputs := parse_printed(printed):
                    return outputs
                raise UnusableOutput("it printed no line such as `mass = 1.5`, and the command has no {output}")
            except (CommandFailed, UnusableOutput) as failure:
                # Without the folder's name, designs that fail alike have the same reason.
                said = _last_words(errors).replace(folder + os.sep, "")
                raise type(failure)(f"{failure}: {said}" if said else str(failure)) from None

    def _stream(self, folder: str, name: str) -> IO[bytes]:
        return Path(folder, f"lemoo.{name}").open("w+b") if self.keep_failed else tempfile.TemporaryFile()

    def __repr__(self) -> str:
        return f"Executable({list(self.command)!r}, {str(self.folder)!r})"

    def _find_program(self, name: str) -> str:
        own = self.folder / name
        # Before Python 3.12, `which` adds Windows' endings only to a name without a folder.
        places = [*(f"{own}{ending}" for ending in _ENDINGS), str(own), *([] if os.path.dirname(name) else [name])]
        for found in map(shutil.which, places):
            if found and found.lower().endswith(_ENDINGS):
                return str(Path(found).absolute())
        if os.path.isfile(own):
            remedy = "Put" if sys.platform == "win32" else "Run chmod +x on it, or put"
            raise InputError(f"{own} is not executable. {remedy} its interpreter before it.")
        hint = " No shell is used, so give each argument as an item of its own." if " " in name else ""
        raise InputError(f"There is no program {name!r} in {self.folder} or on the PATH.{hint}")

    def _names_a_path(self, word: str) -> bool:
        """A bare word such as `run` or `.` is not taken for a folder, and the design's own files stay its own."""
        path = self.folder / word
        if os.path.normpath(word) in ("input.json", "output.json", *(t.name for t in self._templates)):
            return False
        return os.path.isfile(path) or (bool(os.path.dirname(word)) and os.path.isdir(path))


def _filled(word: str, places: dict[str, str]) -> str:
    return _PLACEHOLDER.sub(lambda match: places.get(match[1], match[0]), word)


def _run(command: list[str], folder: str, printed: IO[bytes] | None, errors: IO[bytes]) -> None:
    if sys.platform == "win32" and command[0].lower().endswith((".bat", ".cmd")):
        for word in command:  # only a word with a space gets quotes
            if sign := re.search(r'["%\r\n]' if " " in word else r'["%\r\n&|<>^]', word):
                raise InputError(
                    f"Windows would run the {sign[0]!r} in {word!r} as code, since the program is a batch file."
                )
    check_interrupt, null = interrupt_check(), subprocess.DEVNULL
    try:
        with contained(command, cwd=folder, stdin=null, stdout=printed or null, stderr=errors) as process:
            while process.returncode is None:
                with suppress(subprocess.TimeoutExpired):
                    process.wait(POLL_SECONDS)
                check_interrupt()
    except OSError as error:
        hint = "If it is a script, put its interpreter before it, or name one that exists in a line like #!/bin/sh."
        raise CommandFailed(f"{command[0]} could not be started ({error.strerror}). {hint}") from error
    if status := process.returncode:
        raise CommandFailed(f"exit status {status}" if status > 0 else f"killed by signal {-status}")


def _last_words(errors: IO[bytes]) -> str:
    start = errors.seek(max(errors.seek(0, os.SEEK_END) - REASON_BYTES, 0))
    lines = errors.read().decode(locale.getpreferredencoding(False), errors="replace").strip().splitlines()
    whole = lines[1:] if start and len(lines) > 1 else lines
    return " ".join(" ".join(whole).split())
