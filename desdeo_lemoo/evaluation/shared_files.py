"""Keep a command's runs from writing the files that they share.

Only a run shows whether a file is its input, or is its output and was left by a trial.
"""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from desdeo_lemoo.core.errors import InputError


class SharedFiles:
    """`words` name what is now in `folder`. The user spelt out the `full_paths`, which may be logs."""

    def __init__(self, folder: Path, words: Iterable[str], full_paths: Iterable[Path]) -> None:
        self._remedies = dict.fromkeys(full_paths, "name it without a folder in the command")
        self._may_grow = set(self._remedies)
        for word in words:
            path = folder / word
            # The problem's own folder also holds the saved runs.
            if not os.path.isabs(word) and not folder.resolve().is_relative_to(path.resolve()):
                files = [file for file in (path, *path.rglob("*")) if file.is_file() and file.suffix != ".pyc"]
                self._remedies |= dict.fromkeys(files, f"move {word} out of {folder}")

    @contextmanager
    def unchanged(self) -> Iterator[None]:
        """If one changes, the block's outcome is void, even a failure."""
        before = {path: _version(path) for path in self._remedies}
        try:
            yield
        except Exception:
            self._compare(before)
            raise
        self._compare(before)

    def _compare(self, before: dict[Path, tuple[int, ...]]) -> None:
        for path, old in before.items():
            if (new := _version(path)) != old and not (path in self._may_grow and new[:1] > old[:1]):
                raise InputError(
                    f"{path} changed while a design ran. All designs share it, so their results would be mixed up. "
                    f"If the program writes it, {self._remedies[path]}, and each design will have its own."
                )


def _version(path: Path) -> tuple[int, ...]:
    """A file's size, and what else changes when it is written. Empty if there is no file."""
    with suppress(OSError):
        if path.is_file():
            return (found := path.stat()).st_size, found.st_mtime_ns, found.st_ino
    return ()
