"""Saved runs: JSON Lines, data only. docs/saved-runs.md describes the format."""

import dataclasses
import json
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from pydantic import NonNegativeInt, TypeAdapter

from desdeo_lemoo.core.errors import RunFileError
from desdeo_lemoo.core.limits import MAX_FILE_BYTES
from desdeo_lemoo.core.problem import Problem
from desdeo_lemoo.core.scale import Scale
from desdeo_lemoo.core.settings import Settings
from desdeo_lemoo.core.space import Space
from desdeo_lemoo.evaluation.result import Evaluation
from desdeo_lemoo.explain.answer import Answer
from desdeo_lemoo.explain.design import Design
from desdeo_lemoo.preferences.rankings import Ranking
from desdeo_lemoo.runs.run import Question, Run, Task, empty_archive
from desdeo_lemoo.system.files import replacing

FORMAT = "desdeo-lemoo-run"
VERSION = 1
_MAY_BE_CODE = ("learner", "fitness", "crossover", "mutation")


@dataclass(frozen=True)
class _State:
    is_checkpoint: bool
    seed: NonNegativeInt
    steps: NonNegativeInt
    settings: dict[str, Any]
    own_code: tuple[str, ...]
    label: str | None
    space: Space
    scale: Scale | None
    constraint_names: tuple[str, ...] | None
    answers: list[Answer]
    rankings: list[Ranking]
    question: Question | None
    chosen: Design | None
    task: Task | None
    settled: NonNegativeInt
    charged: NonNegativeInt


@dataclass(frozen=True)
class Stored:
    run: Run
    is_checkpoint: bool
    own_code: tuple[str, ...]
    """The settings that held the user's own objects, which a file cannot."""


_STATE, _EVALUATION = TypeAdapter(_State), TypeAdapter(Evaluation)
_OWN_FIELDS = tuple(
    f.name for f in dataclasses.fields(_State) if f.name in Run.__dataclass_fields__ and f.name != "settings"
)


def write(path: Path, run: Run, *, is_checkpoint: bool = False) -> None:
    try:
        with replacing(path) as file:
            file.writelines(lines(run, is_checkpoint))
    except OSError as error:
        raise RunFileError(f"Cannot write {path}: {error.strerror}.") from error


def lines(run: Run, is_checkpoint: bool = False) -> Iterator[bytes]:
    settings = dict(vars(run.settings))
    own_code = tuple(name for name in _MAY_BE_CODE if not isinstance(settings[name], str | None))
    state = _State(
        is_checkpoint=is_checkpoint,
        settings={name: value for name, value in settings.items() if name not in own_code},
        own_code=own_code,
        space=run.archive.space,
        **{name: getattr(run, name) for name in _OWN_FIELDS},
    )
    waiting = [evaluation for evaluation in run.journal.values() if run.archive.find(evaluation.design) is None]
    header = {"format": FORMAT, "version": VERSION, "evaluations": len(run.archive) + len(waiting)}
    yield json.dumps(header).encode() + b"\n" + _STATE.dump_json(state) + b"\n"
    yield from _lines(map(run.archive.evaluation, range(len(run.archive))))
    yield from _lines(waiting)


def append(path: Path, evaluations: Iterable[Evaluation]) -> None:
    with path.open("ab") as file:
        file.writelines(_lines(evaluations))


def _lines(evaluations: Iterable[Evaluation]) -> Iterator[bytes]:
    return (_EVALUATION.dump_json(evaluation) + b"\n" for evaluation in evaluations)


def read(path: Path) -> Stored:
    try:
        with path.open("rb") as file:
            if os.fstat(file.fileno()).st_size > MAX_FILE_BYTES:
                raise RunFileError(f"{path} is larger than the limit of {MAX_FILE_BYTES:,} bytes.")
            return _parse(file, _promised_evaluations(file, path))
    except OSError as error:
        raise RunFileError(f"Cannot read {path}: {error.strerror}.") from error
    except RunFileError:
        raise
    except (ValueError, TypeError, LookupError) as error:
        raise RunFileError(f"{path} is truncated or damaged: {str(error)[:300]}") from error


def _promised_evaluations(file: BinaryIO, path: Path) -> int:
    line = file.readline(1000)
    if FORMAT.encode() not in line:
        raise RunFileError(f"{path} is not a saved run of desdeo_lemoo.")
    header = json.loads(line)
    if header["version"] != VERSION:
        raise RunFileError(
            f"{path} has format version {header['version']}, and this release reads up to {VERSION}. "
            "Upgrade desdeo_lemoo to open a newer file."
        )
    return int(header["evaluations"])


def _parse(file: BinaryIO, promised: int) -> Stored:
    state = _STATE.validate_json(file.readline())
    space = Space.checked(state.space.lower, state.space.upper, state.space.integer, state.space.names)
    archive = empty_archive(space, state.scale, state.constraint_names)
    run = Run(settings=Settings(**state.settings), archive=archive, **{n: getattr(state, n) for n in _OWN_FIELDS})

    def evaluations() -> Iterator[Evaluation]:
        # A kill can tear the last line of a checkpoint; that evaluation had not been stored yet.
        for line in filter(lambda line: line.endswith(b"\n"), file):
            evaluation = _EVALUATION.validate_json(line)
            numbers = np.concatenate([evaluation.design, evaluation.objectives, evaluation.constraints])
            if evaluation.design.shape != space.lower.shape or not np.isfinite(numbers).all():
                raise ValueError("an evaluation does not fit the problem")
            yield evaluation

    stream = evaluations()
    archive.add(islice(stream, state.settled))
    run.journal = {evaluation.design.tobytes(): evaluation for evaluation in stream}
    if len(archive) < state.settled or len(archive) + len(run.journal) < promised:
        raise ValueError(f"it holds {len(archive) + len(run.journal)} of its {promised} evaluations")
    if any(not 0 <= answer.design.row < len(archive) for answer in run.answers):
        raise ValueError("an answer's design is missing")
    return Stored(run, state.is_checkpoint, state.own_code)


def check_same_problem(run: Run, problem: Problem, path: Path) -> None:
    """Compare all that can be compared without calling the problem."""
    saved, given, scale = run.archive.space, problem.space, run.scale
    pairs: dict[str, tuple[Any, Any]] = {
        "variables": (saved.names, given.names),
        "lower bounds": (saved.lower, given.lower),
        "upper bounds": (saved.upper, given.upper),
        "integer variables": (saved.integer, given.integer),
        "objectives": (scale and scale.names, problem.objective_names),
        "maximised objectives": (
            scale and np.flatnonzero(scale.maximize),
            [] if problem.maximize is None else np.flatnonzero(problem.maximize),
        ),
        "constraints": (run.constraint_names, problem.constraint_names),
        "having constraints": (run.constraint_names != (), problem.constraint_names != ()),
        "label": (run.label or "", problem.label or ""),
    }
    for what, (old, new) in pairs.items():
        if old is not None and new is not None and not np.array_equal(old, new):
            old, new = (np.asarray(values).tolist() for values in (old, new))
            raise RunFileError(
                f"{path} is a run of a different problem. They differ in {what}: {old!r} there, {new!r} here."
            )
