"""Tie processes and folders to the life of this process, however it ends. No signal handler is involved.

What a user's function starts is told from the other programs of the user's by an environment variable, which is set
only while the function runs.
"""

import json
import os
import subprocess
import sys
import threading
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

import psutil

from desdeo_lemoo.system import watchdog
from desdeo_lemoo.system.watchdog import Leftover, Offspring, kill_marked, kill_tree

_MARK = "LEMOO_RUN_"
_AS_ORPHAN = "import subprocess, sys; subprocess.Popen(sys.argv[1:], stdin=0, stdout=1, stderr=2)"
"""Outside our tree of processes, the watchdog and its launcher are neither killed with it nor taken for simulators."""
_commands: list[list[Offspring]] = []
"""For a `lemoo` command that is running, what it has asked the watchdog to remove."""


class _Watchdog:
    """This process's end of the watchdog program."""

    def __init__(self, pid: int) -> None:
        self._watched, self._lock = [pid], threading.Lock()
        self._leftovers: list[Leftover] = []
        self._pipe: int | None = None

    def also_watch(self, pid: int) -> None:
        self._watched.append(pid)

    def add(self, item: Leftover) -> None:
        with self._lock:
            self._send([*self._leftovers, item])
            self._leftovers.append(item)

    def remove(self, item: Leftover) -> None:
        with self._lock:
            self._leftovers.remove(item)
            self._send(self._leftovers)

    def _send(self, leftovers: list[Leftover]) -> None:
        line = json.dumps(leftovers).encode() + b"\n"
        if self._pipe is not None:
            with suppress(OSError):  # if someone has killed the program, another takes over
                os.write(self._pipe, line)
                return
            os.close(self._pipe)
            self._pipe = None
        reading, writing = os.pipe()
        try:
            launcher = [sys.executable, "-I", "-S", "-c", _AS_ORPHAN]
            program = subprocess.Popen(
                [*launcher, sys.executable, watchdog.__file__, *map(str, self._watched)],
                stdin=reading,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                env={name: value for name, value in os.environ.items() if not name.startswith(_MARK)},
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),  # it outlasts Ctrl-C, and our console
            )
            os.write(writing, line)
            self._pipe = os.dup(writing)
        finally:
            os.close(reading)
            os.close(writing)
        program.wait()


watchdog_of = cache(_Watchdog)
"""By process id, since a forked child needs its own."""


@contextmanager
def removed_if_killed(item: Leftover) -> Iterator[None]:
    """If this process dies inside the block, this process or offspring is killed, or this folder is deleted."""
    guard = watchdog_of(os.getpid())
    guard.add(item)
    try:
        yield
    finally:
        guard.remove(item)


def new_mark() -> str:
    """The name of an environment variable, which programs inherit and hand on even when they detach themselves.

    It is unique, so that a simulator which uses this package carries both marks.
    """
    return _MARK + uuid.uuid4().hex.upper()


@contextmanager
def contained(command: list[str], **options: Any) -> Iterator["subprocess.Popen[bytes]"]:
    """Start a program. It ends with all that it has started when the block ends, or when this process dies."""
    offspring = Offspring(mark=new_mark(), spared=None)
    with removed_if_killed(offspring):
        environment = os.environ | {offspring["mark"]: "1"}
        # In a group of its own it gets no Ctrl-C, which would look like a failure of the program.
        group = getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0)
        process = subprocess.Popen(command, env=environment, start_new_session=True, creationflags=group, **options)
        with removed_if_killed(process.pid):
            try:
                yield process
            finally:
                kill_tree(process.pid)
                process.wait()
                kill_marked([offspring], psutil.Process().create_time())


def end_with(parent: int) -> None:
    """Make a new worker end when its parent does, and all that it starts end with it."""
    if sys.platform != "win32":
        os.setsid()  # a process group of its own finds even the orphans of a simulator
    guard = watchdog_of(os.getpid())
    guard.also_watch(parent)
    guard.add(os.getpid())
    guard.add(Offspring(mark=(mark := new_mark()), spared=None))
    os.environ[mark] = "1"


@cache
def _mark(pid: int) -> str:
    """By process id, since a forked child needs its own."""
    return new_mark()


@contextmanager
def whole_command() -> Iterator[None]:
    """The process runs nothing of the user's but the problem, whose programs end with it.

    After a success that is left to the watchdog, so that the problem's own exit handlers come first.
    """
    _commands.append([])
    try:
        yield
    except BaseException as end:
        if not isinstance(end, SystemExit) or end.code:
            kill_marked(_commands[-1], psutil.Process().create_time())
        raise
    finally:
        _commands.pop()


@contextmanager
def ending_with_us(is_evaluation: bool = True) -> Iterator[None]:
    """If this process dies inside the block, the programs that were started in any such block are killed."""
    mark = _mark(os.getpid())
    # Another thread of a user's program could start a process meanwhile, and it would get the mark too.
    if mark in os.environ or not (_commands or threading.active_count() == 1) or not _can_start_python():
        yield
        return
    with ExitStack() as stack:
        with suppress(OSError):  # where no process can be started, none is left behind
            stack.enter_context(removed_if_killed(_offspring(mark, is_evaluation)))
        os.environ[mark] = "1"
        stack.callback(os.environ.pop, mark, None)
        yield


def _offspring(mark: str, is_evaluation: bool) -> Offspring:
    """From its first evaluation on, every new child of a command is the simulator's. A browser was opened earlier."""
    if not _commands:
        return Offspring(mark=mark, spared=None)
    watched = _commands[-1]
    if not watched or (is_evaluation and watched[-1]["spared"] is None):
        spared = [child.pid for child in psutil.Process().children()] if is_evaluation else None
        watchdog_of(os.getpid()).add(offspring := Offspring(mark=mark, spared=spared))
        watched.append(offspring)
    return watched[-1]


def _can_start_python() -> bool:
    """In an application that embeds or freezes Python, `sys.executable` is that application."""
    return Path(sys.executable or "").name.lower().startswith(("python", "pypy")) and not hasattr(sys, "frozen")
