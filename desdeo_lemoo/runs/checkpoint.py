"""A run's file on disk: written whole by `save`, or kept up to date as a checkpoint. No writer can harm another."""

import json
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from desdeo_lemoo.core.errors import RunFileError
from desdeo_lemoo.core.space import Space
from desdeo_lemoo.evaluation.trials import Trial
from desdeo_lemoo.explain.answer import Answer
from desdeo_lemoo.runs import storage
from desdeo_lemoo.runs.locking import writing
from desdeo_lemoo.runs.run import Run
from desdeo_lemoo.runs.storage import NO_FILE, fingerprint
from desdeo_lemoo.system.files import replacing


def save(path: Path, run: Run) -> None:
    with writing(path):
        if _is_checkpoint(fingerprint(path)[0]):
            raise RunFileError(f"{path} is the checkpoint of another run or copy. Save under another name.")
        if seen := run.files_seen.get(path.resolve()):
            _refuse_if_changed(path, seen)
        with replacing(path) as file:
            file.writelines(storage.lines(run))
        run.files_seen[path.resolve()] = fingerprint(path)


def holds_a_run(path: Path) -> bool:
    return storage.FORMAT.encode() in fingerprint(path)[0]


@dataclass(frozen=True)
class _Stored:
    """What a file holds. Entries and answers never change, so their identities show whether appending is enough."""

    space: Space
    entries: int
    last_entry: list[Trial]
    answers: list[Answer]
    states: int

    @classmethod
    def of(cls, run: Run, states: int) -> "_Stored":
        return cls(run.log.archive.space, len(run.log.entries), run.log.entries[-1:], list(run.answers), states)

    def is_start_of(self, run: Run) -> bool:
        same_log = run.log.entries[max(self.entries - 1, 0) : self.entries] == self.last_entry
        return same_log and run.log.archive.space is self.space and run.answers[: len(self.answers)] == self.answers


class Checkpoint:
    """It appends what has changed, so a step costs the same however long the run is.

    It writes only a file that is as it last saw it: two methods that were loaded from one file cannot both go on.
    """

    def __init__(self, path: Path) -> None:
        self.path = path.absolute()
        self._seen = fingerprint(self.path)
        self._stored: _Stored | None = None
        """None if the next write must be a whole one."""

    @classmethod
    def new(cls, path: Path, run: Run) -> "Checkpoint":
        checkpoint = cls(path)
        if path.exists():
            raise RunFileError(f"{path} exists. Resume it with load(), or choose another checkpoint.")
        checkpoint.commit(run)
        return checkpoint

    def check_unchanged(self) -> None:
        _refuse_if_changed(self.path, self._seen)
        if fingerprint(self.path) == NO_FILE:
            self._seen, self._stored = NO_FILE, None  # nothing is lost by writing it again

    def commit(self, run: Run) -> None:
        with self._changing() as stored:
            token = uuid.uuid4().hex
            if stored is None or not stored.is_start_of(run):
                states = 1
                with replacing(self.path) as file:
                    file.writelines(storage.lines(run, token))
            else:
                states = stored.states + 1
                with self.path.open("r+b") as file:
                    file.seek(0, os.SEEK_END)
                    file.writelines(storage.change_lines(run, stored.entries, len(stored.answers)))
                    file.flush()
                    os.fsync(file.fileno())  # the header may promise only what is on the disk
                    file.seek(0)
                    file.write(storage.header(states, token))
            self._stored = _Stored.of(run, states)

    def add_trials(self, run: Run) -> None:
        """Store what has joined the log. Nothing else in the run has changed."""
        with self._changing() as stored:
            if stored is not None and stored.is_start_of(run):
                with self.path.open("ab") as file:
                    file.writelines(storage.trial_lines(run.log.entries[stored.entries :]))
                self._stored = _Stored.of(run, stored.states)
                return
        self.commit(run)

    @contextmanager
    def _changing(self) -> Iterator[_Stored | None]:
        """A write that fails may leave a torn line, so nothing is appended after it."""
        with writing(self.path):
            self.check_unchanged()
            stored, self._stored = self._stored, None
            try:
                yield stored
            finally:
                self._seen = fingerprint(self.path)


def _refuse_if_changed(path: Path, seen: tuple[bytes, int]) -> None:
    if fingerprint(path) not in (seen, NO_FILE):
        raise RunFileError(
            f"{path} has been written by another method or program since this one read it. "
            "Load it again to go on from there, or save this run under another name."
        )


def _is_checkpoint(header: bytes) -> bool:
    with suppress(ValueError, AttributeError):
        return storage.FORMAT.encode() in header and bool(json.loads(header).get("checkpoint"))
    return False
