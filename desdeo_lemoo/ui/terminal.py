"""A method as the terminal commands hold it: checkpointed, with a progress bar."""

import os
import shlex
import sys
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, redirect_stdout
from dataclasses import replace
from pathlib import Path
from typing import Any

from rich import progress
from rich.console import Console

from desdeo_lemoo.core.errors import InputError, RunFileError
from desdeo_lemoo.core.problem import Problem
from desdeo_lemoo.core.settings import Settings
from desdeo_lemoo.explain.wording.document import Block, Items, Printable, as_text, plain
from desdeo_lemoo.methods.base import BaseMethod
from desdeo_lemoo.methods.persistence import Method, PersistentMethod
from desdeo_lemoo.runs import storage
from desdeo_lemoo.runs.locking import locked
from desdeo_lemoo.runs.step import Progress
from desdeo_lemoo.ui.arguments import Options, typed_values
from desdeo_lemoo.ui.loading import file_stem, load_problem

LONG_RUN = 8.0
"""Seconds after which a run's checkpoint is announced, and kept."""
BETWEEN_LINES = 300.0
"""Seconds between two lines of progress in a log."""
_TIME_UNITS = {"day": 86_400, "hour": 3600, "minute": 60}
_IN_PLACE_OF_PYTHON = {
    ", and certify() runs one": (", and the command certify N runs one", ""),
    " (answer.centre)": (" (the command centre shows it)", ""),
    " (trade_off gives each one)": (" (the command improve N gives each one)", ""),
    "In a separate test by assess(),": ("In a separate test,",) * 2,
    "The explanation's details() gives": ("lemoo report gives", "An answer's --json gives"),
    "the ranges that details() gives": ("the ranges that lemoo report gives", "the ranges that --json gives"),
}
"""For each phrase of an answer that names a Python call: what a dialogue says, and what the other commands say."""


def worded(shown: Printable | list[Block], in_dialogue: bool = False) -> str:
    """Its text, for a reader who has only the command."""

    def reworded(text: str) -> str:
        for phrase, (of_dialogue, of_others) in _IN_PLACE_OF_PYTHON.items():
            text = text.replace(phrase, of_dialogue if in_dialogue else of_others)
        return text

    def block_of(block: Block) -> Block:
        if isinstance(block, Items):
            return Items([reworded(line) for line in block.lines])
        return reworded(block) if isinstance(block, str) else block

    return as_text([block_of(block) for block in (shown if isinstance(shown, list) else shown.blocks())])


def print_answer(answer: Any, as_json: bool) -> None:
    print(answer.to_json() if as_json else worded(answer))


def tell(message: str) -> None:
    print("\n".join(map(plain, message.splitlines())), file=sys.stderr, flush=True)


@contextmanager
def chatter_to_stderr() -> Iterator[None]:
    """What the user's simulator or its subprocesses print must not end up in the answer."""
    sys.stdout.flush()
    real = os.dup(1)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        os.dup2(real, 1)
        os.close(real)


@contextmanager
def opened(
    kind: type[Method], spec: str, options: Options, *, quiet: bool = False, evaluates: bool = True
) -> Iterator[Method]:
    """A new or a resumed run. A checkpoint that the user did not ask for is removed again after a short run."""
    problem = load_problem(spec, trust=options.trust)
    if problem.model is None and evaluates and not options.resume:
        raise InputError(
            f"{spec} has no command or function to evaluate designs with, so it describes a laboratory. "
            f"For its next experiments, run: lemoo suggest {shlex.quote(spec)} --reference ... --count 4"
        )
    stamp = f"{time.strftime('%Y%m%d-%H%M%S')}-{uuid.uuid4().hex[:4]}"
    path = options.resume or options.save or Path(f"{file_stem(spec)}-{stamp}.lemoo")
    with locked(path):
        if options.resume:
            method = kind.load(
                path, problem.changed(source_digest=None) if options.same_results else problem, as_checkpoint=True
            )
            _refuse_changes(method, options)
            method.amend(replace(method.settings, **options.settings), problem.source_digest)
        else:
            if path.exists():
                raise RunFileError(f"{path} exists. Continue it with --resume, or choose another name.")
            method = _new_run(kind, problem, options, path)
        asked_for = bool(options.resume or options.save)
        with nullcontext() if quiet else _announcing(path, method, asked_for, new=not options.resume):
            yield method


def _new_run(kind: type[Method], problem: Problem, options: Options, checkpoint: Path) -> Method:
    settings = (getattr(Settings, kind.presets[1]) if options.paper else Settings)(**options.settings)
    ideal, nadir, earlier = map(typed_values, (options.ideal, options.nadir, options.earlier))
    if isinstance(earlier, list) or (earlier and options.origin is None):
        raise InputError("--earlier goes with --from, and names its variables, as in --earlier T=20,stirrer=off.")
    if options.origin is None:
        return kind(problem, ideal, nadir, settings=settings, seed=options.seed, checkpoint=checkpoint)
    old = storage.read(options.origin).run.settings
    problem = problem.changed(**{name: end for name, end in (("ideal", ideal), ("nadir", nadir)) if end is not None})
    settings = settings if options.paper else replace(old, **options.settings)
    method = kind.continuing(options.origin, problem=problem, earlier=earlier, settings=settings, checkpoint=checkpoint)
    if options.seed is not None:
        method.run.seed = options.seed
    return method


def _refuse_changes(method: PersistentMethod, options: Options) -> None:
    """The command that began a run may be repeated to resume it, but some options cannot change."""
    changed = {
        "--save": options.save not in (None, options.resume),
        "--paper": options.paper and method.settings.preset == "default",
        "--from": options.origin is not None,
        "--seed": options.seed not in (None, method.seed),
    }
    for end in ("ideal", "nadir"):
        if (text := getattr(options, end)) is not None:
            scale = method.run.scale
            changed[f"--{end}"] = scale is None or (scale.point(typed_values(text), end) != getattr(scale, end)).any()
    if names := [name for name, differs in changed.items() if differs]:
        raise InputError(f"{options.resume} was begun otherwise: leave out {' and '.join(names)}, or start a new run.")


@contextmanager
def _announcing(path: Path, method: PersistentMethod, asked_for: bool, new: bool) -> Iterator[None]:
    announced = threading.Event()

    def announce() -> None:
        if not announced.is_set():
            announced.set()
            tell(f"This run is kept in {path}. To continue it, add: --resume {path}")

    timer = threading.Timer(LONG_RUN, announce)
    timer.daemon = True
    timer.start()
    finished = False
    try:
        yield
        finished = True
    finally:
        timer.cancel()
        paid = any(trial.result is not None for trial in method.run.log.trials.values())
        if paid and (not finished or len(method.run.answers) > 1) and not (asked_for and finished):
            announce()
        elif (not asked_for and not announced.is_set()) or (new and not paid):
            path.unlink(missing_ok=True)


@contextmanager
def progress_bar(method: BaseMethod) -> Iterator[None]:
    """Where standard error is no terminal, a long run gets a line now and then instead."""
    outlook = progress.TextColumn("{task.description}")
    columns = progress.BarColumn(), progress.MofNCompleteColumn(), "evaluations", progress.TimeElapsedColumn(), outlook
    console, next_line = Console(stderr=True), time.monotonic() + LONG_RUN
    bound, most = ("at most", "at most ") if method.settings.is_thrifty else ("about", "")
    with progress.Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("", total=method.settings.most_per_answer)

        def report(state: Progress) -> None:
            nonlocal next_line
            left = "" if state.seconds_left is None else f"{bound} {duration(state.seconds_left)} left"
            bar.update(task, completed=state.evaluations, total=state.budget, description=left)
            if not console.is_terminal and (state.seconds_left or 0) > LONG_RUN and time.monotonic() >= next_line:
                next_line = time.monotonic() + BETWEEN_LINES
                tell(f"{state.evaluations:,} of {most}{state.budget:,} evaluations are done, with {left} at this pace.")

        method.progress = report
        yield


def duration(seconds: float) -> str:
    name, size = next(((name, size) for name, size in _TIME_UNITS.items() if seconds >= 2 * size), ("second", 1))
    count = max(round(seconds / size), 1)
    return f"{count:,} {name}{'s' * (count > 1)}"
