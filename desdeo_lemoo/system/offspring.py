"""Tie what a user's function starts in this process to the life of this process.

Such programs are told from the others of the user's program by an environment variable, which is set only while the
function runs.
"""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path

import psutil

from desdeo_lemoo.system.lifetime import new_mark, removed_if_killed, watchdog_of
from desdeo_lemoo.system.watchdog import Offspring, kill_marked

_commands: list[list[Offspring]] = []
"""For a `lemoo` command that is running, what it has asked the watchdog to remove."""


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
