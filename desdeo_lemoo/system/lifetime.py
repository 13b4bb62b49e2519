"""Tie processes and folders to the life of this process, however it ends. No signal handler is involved."""

import json
import os
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache

from desdeo_lemoo.system import watchdog


class _Watchdog:
    """This process's end of the watchdog program."""

    def __init__(self, pid: int) -> None:
        self._watched, self._lock = [pid], threading.Lock()
        self._leftovers: list[watchdog.Leftover] = []
        self._pipe: int | None = None

    def also_watch(self, pid: int) -> None:
        self._watched.append(pid)

    def add(self, item: watchdog.Leftover) -> None:
        with self._lock:
            self._send([*self._leftovers, item])
            self._leftovers.append(item)

    def remove(self, item: watchdog.Leftover) -> None:
        with self._lock:
            self._leftovers.remove(item)
            self._send(self._leftovers)

    def _send(self, leftovers: list[watchdog.Leftover]) -> None:
        line = json.dumps(leftovers).encode() + b"\n"
        if self._pipe is not None:
            with suppress(OSError):  # if someone has killed the program, another takes over
                os.write(self._pipe, line)
                return
            os.close(self._pipe)
            self._pipe = None
        reading, writing = os.pipe()
        try:
            program = subprocess.Popen(
                [sys.executable, watchdog.__file__, *map(str, self._watched)],
                stdin=reading,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
            )
            os.write(writing, line)
            self._pipe = os.dup(writing)
        finally:
            os.close(reading)
            os.close(writing)
        if sys.platform != "win32":
            program.wait()


watchdog_of = cache(_Watchdog)
"""By process id, since a forked child needs its own."""


@contextmanager
def removed_if_killed(item: watchdog.Leftover) -> Iterator[None]:
    """If this process dies inside the block, this process or offspring is killed, or this folder is deleted."""
    guard = watchdog_of(os.getpid())
    guard.add(item)
    try:
        yield
    finally:
        guard.remove(item)


def end_with(parent: int) -> None:
    """Make a new worker end when its parent does, and all that it starts end with it."""
    if sys.platform != "win32":
        os.setsid()  # a process group of its own finds even the orphans of a simulator
    guard = watchdog_of(os.getpid())
    guard.also_watch(parent)
    guard.add(os.getpid())
