"""A program as the function of a `Simulation`."""

import difflib
import json
import math
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from desdeo_lemoo.core.errors import InputError
from desdeo_lemoo.system.interrupts import POLL_SECONDS, interrupt_check
from desdeo_lemoo.system.lifetime import removed_if_killed
from desdeo_lemoo.system.watchdog import kill_tree

REASON_BYTES = 400
"""How much of the end of standard error is kept. The archive cuts a failure's reason at 500 characters."""
_PLACEHOLDER = re.compile(r"\{(\w+)\}")
_C_NON_NUMBER = re.compile(rb"(?<=:)\s*[-+]?(?:nan|inf|infinity)(?=\s*[,}])", re.IGNORECASE)


class CommandFailed(RuntimeError):
    """The program gave no outputs for one design."""


class Executable:
    """Runs a command once per design, without a shell, in a fresh folder that is deleted afterwards.

    In the command, `{input}` stands for the path of a JSON object with the variables by name, and `{output}` for the
    path where the program is to write a JSON object with its outputs. `{here}` stands for `folder`, and an argument
    that names a file in `folder` becomes that file's full path. Standard output is discarded. If the exit status is
    not zero or there are no outputs, the design fails, with the end of standard error as the reason.
    """

    def __init__(self, command: Sequence[str | os.PathLike[str]], folder: str | os.PathLike[str] = ".") -> None:
        if isinstance(command, str | os.PathLike) or not command:
            raise InputError(
                'The command is a list of the program and its arguments, as in ["./solver", "{input}", "{output}"].'
            )
        self.folder = Path(folder).absolute()
        self.command, self._here = tuple(map(str, command)), {"here": str(self.folder)}
        for name in _PLACEHOLDER.findall(" ".join(self.command)):
            meant = difflib.get_close_matches(name.lower(), ("input", "output", "here"), 1, cutoff=0.8)
            if meant and meant != [name]:
                raise InputError(f"The command has {{{name}}}. Did you mean {{{meant[0]}}}?")
        self._program = self._find_program(_filled(self.command[0], self._here))
        # Decided once, so that a file that appears later does not change the command in the middle of a run.
        self._files = {word: str(self.folder / word) for word in self.command[1:] if self._names_a_path(word)}

    def __call__(self, /, **variables: Any) -> dict[str, Any]:
        with (
            tempfile.TemporaryDirectory(prefix="lemoo-", ignore_cleanup_errors=True) as folder,
            removed_if_killed(folder),
            tempfile.TemporaryFile() as errors,
        ):
            paths = {"input": Path(folder, "input.json"), "output": Path(folder, "output.json")}
            text = json.dumps(variables, ensure_ascii=False, default=lambda number: number.item())
            paths["input"].write_text(text, encoding="utf-8")
            places = {name: str(path) for name, path in paths.items()} | self._here
            arguments = [self._files.get(word) or _filled(word, places) for word in self.command[1:]]
            try:
                _run([self._program, *arguments], folder, errors)
                return _read_outputs(paths["output"])
            except CommandFailed as failure:
                # Without the folder's name, designs that fail alike have the same reason.
                said = _last_words(errors).replace(folder + os.sep, "")
                raise CommandFailed(f"{failure}: {said}" if said else str(failure)) from None

    @property
    def own_files(self) -> list[Path]:
        """The files in `folder` that the command names: its program, script or data."""
        named = [_filled(word[word.index("{here}") :], self._here) for word in self.command if "{here}" in word]
        paths = map(Path, dict.fromkeys([self._program, *self._files.values(), *named]))
        return [path for path in paths if path.is_relative_to(self.folder) and os.path.isfile(path)]

    def __repr__(self) -> str:
        return f"Executable({list(self.command)!r}, {str(self.folder)!r})"

    def _find_program(self, name: str) -> str:
        own = self.folder / name
        if found := shutil.which(own) or (None if os.path.dirname(name) else shutil.which(name)):
            return str(Path(found).absolute())
        if os.path.isfile(own):
            raise InputError(f"{own} is not executable. Run chmod +x on it, or put its interpreter before it.")
        hint = " No shell is used, so give each argument as an item of its own." if " " in name else ""
        raise InputError(f"There is no program {name!r} in {self.folder} or on the PATH.{hint}")

    def _names_a_path(self, word: str) -> bool:
        """A bare word such as `run` or `.` is not taken for a folder, and the design's own files stay its own."""
        path = self.folder / word
        if word in ("input.json", "output.json"):
            return False
        return os.path.isfile(path) or (bool(os.path.dirname(word)) and os.path.isdir(path))


def _filled(word: str, places: dict[str, str]) -> str:
    return _PLACEHOLDER.sub(lambda match: places.get(match[1], match[0]), word)


def _run(command: list[str], folder: str, errors: IO[bytes]) -> None:
    """Nothing that the program started is left running afterwards."""
    check_interrupt, null = interrupt_check(), subprocess.DEVNULL
    try:
        process = subprocess.Popen(command, cwd=folder, stdin=null, stdout=null, stderr=errors, start_new_session=True)
    except OSError as error:
        hint = "If it is a script, its first line must name an interpreter that exists, as in #!/bin/sh."
        raise CommandFailed(f"{command[0]} could not be started ({error.strerror}). {hint}") from error
    with removed_if_killed(process.pid):
        try:
            while process.returncode is None:
                with suppress(subprocess.TimeoutExpired):
                    process.wait(POLL_SECONDS)
                check_interrupt()
        finally:
            kill_tree(process.pid)
            process.wait()
    if status := process.returncode:
        raise CommandFailed(f"exit status {status}" if status > 0 else f"killed by signal {-status}")


def _read_outputs(path: Path) -> dict[str, Any]:
    """JSON has no NaN, so programs write null, or whatever their language prints."""
    if not path.is_file():
        raise CommandFailed("it wrote no output file")
    try:
        outputs = json.loads(_C_NON_NUMBER.sub(b"null", path.read_bytes()))
    except ValueError as error:
        raise CommandFailed(f"its output is not JSON ({error})") from error
    if not isinstance(outputs, dict):
        raise CommandFailed("its output is not a JSON object of outputs by name")
    return {name: math.nan if value is None else value for name, value in outputs.items()}


def _last_words(errors: IO[bytes]) -> str:
    start = errors.seek(max(errors.seek(0, os.SEEK_END) - REASON_BYTES, 0))
    lines = errors.read().decode(errors="replace").strip().splitlines()
    whole = lines[1:] if start and len(lines) > 1 else lines
    return " ".join(" ".join(whole).split())
