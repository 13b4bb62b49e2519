"""Write and read a run's file: JSON Lines, data only. docs/saved-runs.md describes the format."""

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from desdeo_lemoo.core.errors import RunFileError
from desdeo_lemoo.evaluation.result import Evaluation
from desdeo_lemoo.runs.migrations import MIGRATIONS, Json
from desdeo_lemoo.runs.run import Run, empty_archive
from desdeo_lemoo.runs.schema.answer import StoredAnswer
from desdeo_lemoo.runs.schema.problem import StoredEvaluation, StoredSpace
from desdeo_lemoo.runs.schema.record import Record
from desdeo_lemoo.runs.schema.state import StoredState

FORMAT = "desdeo-lemoo-run"
VERSION = 2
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
    yield _line("space", StoredSpace.store(run.archive.space))
    yield from change_lines(run, 0, 0)


def change_lines(run: Run, rows: int, answers: int) -> Iterator[bytes]:
    """What a file that holds so many rows and answers lacks. None of it counts until its last line is whole."""
    yield from evaluation_lines("evaluation", map(run.archive.evaluation, range(rows, run.rows_before_step)))
    yield from (_line("answer", StoredAnswer.store(answer)) for answer in run.answers[answers:])
    yield _line("state", StoredState.store(run))


def evaluation_lines(kind: str, evaluations: Iterable[Evaluation]) -> Iterator[bytes]:
    return (_line(kind, StoredEvaluation.store(e), exclude_none=True) for e in evaluations)


def waiting_line(run: Run) -> bytes:
    return json.dumps({"waiting": None if run.waiting is None else run.waiting.tolist()}).encode() + b"\n"


def _line(kind: str, record: Record, exclude_none: bool = False) -> bytes:
    return f'{{"{kind}":{record.model_dump_json(exclude_none=exclude_none)}}}\n'.encode()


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
        if (version := head["version"]) == VERSION:
            # A kill can tear the last line of a checkpoint; what it held had not been stored yet.
            return _assembled(head, (json.loads(line) for line in file if line.endswith(b"\n")))
        if version in MIGRATIONS:
            return _assembled(head, MIGRATIONS[version](head, file))
    except (ValueError, TypeError, LookupError, AttributeError) as error:
        raise RunFileError(f"{name} is truncated or damaged: {str(error)[:300]}") from error
    raise RunFileError(
        f"{name} has format version {version}, and this release reads up to {VERSION}. "
        "Upgrade desdeo_lemoo to open a newer file."
    )


def _assembled(head: Json, entries: Iterator[Json]) -> Opened:
    space = StoredSpace.model_validate(next(entries, {})["space"]).restore()
    evaluations, answers, results = [], [], []
    states, rows, answered = 0, 0, 0
    last: Json = {}
    for entry in entries:
        ((kind, content),) = entry.items()
        match kind:
            case "evaluation":
                evaluations.append(StoredEvaluation.model_validate(content).restore(space))
            case "answer":
                answers.append(StoredAnswer.model_validate(content).restore(space))
            case "result":
                results.append(content)
                if (answered_design := content.get("asked") or content["design"]) in (last["waiting"] or ()):
                    last["waiting"].remove(answered_design)
            case "waiting":
                last["waiting"] = content
            case "state":
                states, last, rows, answered, results = states + 1, content, len(evaluations), len(answers), []
            case _:
                raise ValueError(f"it has an entry of the unknown kind {kind!r}")
    if not last or states < head.get("states", 1):
        raise ValueError("its end is missing")

    state = StoredState.model_validate(last | {"results": last["results"] + results})
    archive = empty_archive(space, state.scale.restore() if state.scale else None, state.constraint_names, state.noisy)
    archive.add(evaluations[:rows])
    run = state.restore(archive, answers[:answered])
    if not all(run.has(answer.design) for answer in run.answers):
        raise ValueError("an answer's design is missing")
    return Opened(run, bool(head["checkpoint"]), state.own_code)
