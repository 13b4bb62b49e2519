"""A program as the function of a `Simulation`."""

import difflib
import json
import locale
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from desdeo_lemoo.core.errors import InputError
from desdeo_lemoo.evaluation.output_file import CommandFailed, parse_outputs
from desdeo_lemoo.evaluation.result import UnusableOutput
from desdeo_lemoo.evaluation.shared_files import SharedFiles
from desdeo_lemoo.system.interrupts import POLL_SECONDS, interrupt_check
from desdeo_lemoo.system.lifetime import contained, removed_if_killed

REASON_BYTES = 400
"""How much of the end of standard error is kept. The archive cuts a failure's reason at 500 characters."""
_ENDINGS = (".exe", ".com", ".bat", ".cmd") if sys.platform == "win32" else ("",)
_PLACEHOLDER = re.compile(r"\{(\w+)\}")


class Executable:
    """Runs a command once per design, without a shell, in a fresh folder that is deleted afterwards.

    In the command, `{input}` stands for the path of a JSON object with the variables by name, and `{output}` for the
    path where the program is to write a JSON object with its outputs. `{here}` stands for `folder`, and an argument
    that names a file in `folder` becomes that file's full path. All designs share such files, so `InputError` is raised
    if a run rewrites one. Standard output is discarded. If the exit status is not zero or there are no outputs, the
    design fails, with the end of standard error as the reason.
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
        ends = (_filled(word[max(word.find("{here}"), 0) :], self._here) for word in self.command[1:])
        self._full_paths = [Path(end) for end in ends if os.path.isabs(end)]
        self._shared = SharedFiles(self.folder, self._files, self._full_paths)

    def __call__(self, /, **variables: Any) -> dict[str, Any]:
        with (
            self._shared.unchanged(),
            tempfile.TemporaryDirectory(prefix="lemoo-", ignore_cleanup_errors=True) as folder,
            removed_if_killed(folder),
            tempfile.TemporaryFile() as errors,
        ):
            paths = {"input": Path(folder, "input.json"), "output": Path(folder, "output.json")}
            # JSON's escapes keep it ASCII, which reads the same in every code page.
            paths["input"].write_text(json.dumps(variables, default=lambda number: number.item()), encoding="ascii")
            places = {name: str(path) for name, path in paths.items()} | self._here
            files = {word: path for word, path in self._files.items() if os.path.exists(path)}
            arguments = [files.get(word) or _filled(word, places) for word in self.command[1:]]
            try:
                _run([self._program, *arguments], folder, errors)
                if paths["output"].is_file():
                    return parse_outputs(paths["output"].read_bytes())
                if not re.search(r"\{output\}|output\.json", " ".join(self.command)):
                    raise UnusableOutput("it wrote no output file, and the command has no {output} to say where")
                raise CommandFailed("it wrote no output file")
            except (CommandFailed, UnusableOutput) as failure:
                # Without the folder's name, designs that fail alike have the same reason.
                said = _last_words(errors).replace(folder + os.sep, "")
                raise type(failure)(f"{failure}: {said}" if said else str(failure)) from None

    @property
    def own_files(self) -> list[Path]:
        """The files in `folder` that the command names: its program, script or data."""
        paths = dict.fromkeys([Path(self._program), *map(Path, self._files.values()), *self._full_paths])
        return [path for path in paths if path.is_relative_to(self.folder) and os.path.isfile(path)]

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
        if os.path.normpath(word) in ("input.json", "output.json"):
            return False
        return os.path.isfile(path) or (bool(os.path.dirname(word)) and os.path.isdir(path))


def _filled(word: str, places: dict[str, str]) -> str:
    return _PLACEHOLDER.sub(lambda match: places.get(match[1], match[0]), word)


def _run(command: list[str], folder: str, errors: IO[bytes]) -> None:
    if sys.platform == "win32" and command[0].lower().endswith((".bat", ".cmd")):
        for word in command:  # only a word with a space gets quotes
            if sign := re.search(r'["%\r\n]' if " " in word else r'["%\r\n&|<>^]', word):
                raise InputError(
                    f"Windows would run the {sign[0]!r} in {word!r} as code, since the program is a batch file."
                )
    check_interrupt, null = interrupt_check(), subprocess.DEVNULL
    try:
        with contained(command, cwd=folder, stdin=null, stdout=null, stderr=errors) as process:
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
