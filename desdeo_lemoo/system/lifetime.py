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
        self._leftovers: list[int | str] = []
        self._pipe: int | None = None

    def also_watch(self, pid: int) -> None:
        self._watched.append(pid)

    def add(self, item: int | str) -> None:
        with self._lock:
            self._leftovers.append(item)
            self._send()

    def remove(self, item: int | str) -> None:
        with self._lock:
            self._leftovers.remove(item)
            self._send()

    def _send(self) -> None:
        line = json.dumps(self._leftovers).encode() + b"\n"
        if self._pipe is not None:
            with suppress(OSError):  # if someone has killed the program, another takes over
                os.write(self._pipe, line)
                return
            os.close(self._pipe)
        reading, self._pipe = os.pipe()
        program = subprocess.Popen(
            [sys.executable, watchdog.__file__, *map(str, self._watched)],
            stdin=reading,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        os.write(self._pipe, line)
        os.close(reading)
        if sys.platform != "win32":
            program.wait()


_watchdog_of = cache(_Watchdog)
"""By process id, since a forked child needs its own."""


@contextmanager
def removed_if_killed(item: int | str) -> Iterator[None]:
    """If this process dies inside the block, the process with this id is killed, or this folder is deleted."""
    guard = _watchdog_of(os.getpid())
    guard.add(item)
    try:
        yield
    finally:
        guard.remove(item)


def end_with(parent: int) -> None:
    """Make a new worker end when its parent does, and all that it starts end with it."""
    if sys.platform != "win32":
        os.setsid()  # a process group of its own finds even the orphans of a simulator
    guard = _watchdog_of(os.getpid())
    guard.also_watch(parent)
    guard.add(os.getpid())
