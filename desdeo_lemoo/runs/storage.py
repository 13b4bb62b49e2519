"""Write and read a run's file: JSON Lines, data only. docs/saved-runs.md describes the format."""

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from desdeo_lemoo.core.errors import RunFileError
from desdeo_lemoo.core.settings import Settings
from desdeo_lemoo.evaluation.trials import Log, Trial
from desdeo_lemoo.runs.migrations import from_version_1, from_version_2
from desdeo_lemoo.runs.run import Run, empty_archive
from desdeo_lemoo.runs.schema import (
    Json,
    StoredSpace,
    StoredState,
    StoredTrial,
    answer_json,
    record_json,
    restored_answer,
)

FORMAT = "desdeo-lemoo-run"
VERSION = 3
HEADER_BYTES = 160
"""The header is padded to this, so that a checkpoint can update it in place."""
NO_FILE = (b"", -1)


@dataclass(frozen=True)
class Opened:
    run: Run
    is_checkpoint: bool
    own_code: tuple[str, ...]
    """The settings that held the user's own objects, which a file cannot."""


def header(states: int, token: str | None = None) -> bytes:
    """`token` marks a checkpoint, and changes with each of its states."""
    fields = {"format": FORMAT, "version": VERSION, "states": states, "checkpoint": token}
    return json.dumps(fields).ljust(HEADER_BYTES - 1).encode() + b"\n"


def lines(run: Run, token: str | None = None) -> Iterator[bytes]:
    """A whole file."""
    yield header(1, token)
    yield _line("space", record_json(StoredSpace.store(run.log.archive.space)))
    for answer in run.earlier_answers:  # each with the variables that it had then
        space = record_json(StoredSpace.store(answer.explanation.space))
        yield _line("earlier", b'{"space":%b,"answer":%b}' % (space, answer_json(answer)))
    yield from change_lines(run, 0, 0)


def change_lines(run: Run, entries: int, answers: int) -> Iterator[bytes]:
    """What a file that holds so many entries and answers lacks. Answers count once the last line is whole."""
    log = run.log
    # When a trial was handed out matters only for the replay of an unfinished step.
    over = (e for e in log.entries[entries : log.step_start] if e.result is not None or log.trials[e.number] is e)
    yield from trial_lines([*over, *log.entries[max(entries, log.step_start) :]])
    yield from (_line("answer", answer_json(answer)) for answer in run.answers[answers:])
    yield _line("state", record_json(StoredState.store(run)))


def trial_lines(entries: Iterable[Trial]) -> Iterator[bytes]:
    return (_line("trial", record_json(StoredTrial.store(entry), exclude_none=True)) for entry in entries)


def _line(kind: str, content: bytes) -> bytes:
    return b'{"%b":%b}\n' % (kind.encode(), content)


def read(path: Path) -> Opened:
    try:
        seen = fingerprint(path)
        with path.open("rb") as file:
            opened = parse(file, str(path))
    except OSError as error:
        raise RunFileError(f"Cannot read {path}: {error.strerror}.") from error
    opened.run.files_seen[path.resolve()] = seen
    return opened


def fingerprint(path: Path) -> tuple[bytes, int]:
    """A file's header and size, which show whether it has been written since."""
    with suppress(OSError), path.open("rb") as file:
        return file.readline(HEADER_BYTES), os.fstat(file.fileno()).st_size
    return NO_FILE


def parse(file: BinaryIO, name: str) -> Opened:
    first = file.readline(1000)
    if FORMAT.encode() not in first:
        raise RunFileError(f"{name} is not a saved run of desdeo_lemoo.")
    try:
        head = json.loads(first)
        # A kill can tear the last line of a checkpoint; what it held had not been stored yet.
        entries = (json.loads(line) for line in file if line.endswith(b"\n"))
        if (version := head["version"]) in (1, 2):
            return _assembled(head, from_version_2(head, from_version_1(head, file) if version == 1 else entries))
        if version == VERSION:
            return _assembled(head, entries)
    except (ValueError, TypeError, LookupError, AttributeError) as error:
        raise RunFileError(f"{name} is truncated or damaged: {str(error)[:300]}") from error
    raise RunFileError(
        f"{name} has format version {version}, and this release reads up to {VERSION}. "
        "Upgrade desdeo_lemoo to open a newer file."
    )


def _assembled(head: Json, entries: Iterator[Json]) -> Opened:
    space = StoredSpace.model_validate(next(entries, {})["space"]).restore()
    trials, answers, earlier = [], [], []
    states, answered = 0, 0
    last: Json = {}
    for entry in entries:
        ((kind, content),) = entry.items()
        match kind:
            case "trial":
                trials.append(StoredTrial.model_validate(content).restore(space))
            case "answer":
                answers.append(restored_answer(content, space.of_designs))
            case "earlier":
                earlier.append(
                    restored_answer(content["answer"], StoredSpace.model_validate(content["space"]).restore())
                )
            case "state":
                states, last, answered = states + 1, content, len(answers)
            case _:
                raise ValueError(f"it has an entry of the unknown kind {kind!r}")
    if not last or states < head["states"]:
        raise ValueError("its end is missing")

    state = StoredState.model_validate(last)
    settings = Settings(**state.settings)
    archive = empty_archive(space, state.scale, state.constraint_names, state.noisy, settings.over_scenarios)
    in_step = [trial for trial in trials if state.task and trial.turn >= state.step_turn]
    log = Log(archive, trials[: len(trials) - len(in_step)])
    log.next_step()
    log.extend(in_step)
    run = state.restore(settings, log, answers[:answered], earlier)
    if not all(run.has(answer.design) for answer in run.answers):
        raise ValueError("an answer's design is missing")
    return Opened(run, bool(head["checkpoint"]), state.own_code)
