"""A small program that cleans up after a process, which cannot do so itself after `kill -9`.

Its arguments are the ids of the processes to watch. Each line of its input is the JSON list of what to remove when one
of them ends: ids of processes, `Offspring`, and paths of folders. It imports nothing of the package, so that it starts
at once.
"""

import json
import os
import shutil
import signal
import sys
import threading
import time
from contextlib import suppress
from typing import TypedDict

import psutil

POLL_SECONDS = 0.2
CHILDREN_SECONDS = 1.0
"""Listing a process's children reads the whole process table, so it is done less often."""
SWEEPS = 3
"""A script can start its next program while the last one is being killed."""


class Offspring(TypedDict):
    """The programs that a user's function has started."""

    mark: str
    """The name of an environment variable that they have inherited."""
    spared: list[int] | None
    """If given, they are also all the children but these. That finds forks, and those with their own environment."""


Leftover = int | str | Offspring


def kill_tree(pid: int) -> None:
    """Kill a process with its descendants, and the process groups that they lead, which also hold their orphans."""
    family = []
    with suppress(psutil.Error):
        root = psutil.Process(pid)
        family = [root, *root.children(recursive=True)]
    if sys.platform != "win32":
        for leader in dict.fromkeys([pid, *(process.pid for process in family)]):
            with suppress(OSError):  # most lead no group
                os.killpg(leader, signal.SIGKILL)
    for process in family:
        with suppress(psutil.Error):
            process.kill()
    if sys.platform == "win32":  # there, a folder cannot be deleted until the processes in it have ended
        with suppress(psutil.Error):
            psutil.wait_procs(family, timeout=5)


def kill_marked(offspring: list[Offspring], since: float) -> None:
    """Only processes that were started after `since` are looked at."""
    marks = {item["mark"] for item in offspring}
    for _ in range(SWEEPS if marks else 0):
        found = False
        for pid in psutil.pids():  # process_iter would remember the start of an earlier process with that id
            with suppress(psutil.Error, OSError):  # a process may end while it is read
                process = psutil.Process(pid)
                if pid != os.getpid() and process.create_time() >= since and marks & process.environ().keys():
                    kill_tree(pid)
                    found = True
        if not found:
            return


def _children(parent: psutil.Process, offspring: list[Offspring]) -> set[psutil.Process]:
    spared = [o["spared"] for o in offspring if o["spared"] is not None]
    children = parent.children() if spared else []
    return {child for child in children if child.pid not in spared[0]}


def _watch(pids: list[int]) -> None:
    leftovers: list[Leftover] = []
    children, since, next_look = set[psutil.Process](), 0.0, 0.0

    def offspring() -> list[Offspring]:
        return [item for item in leftovers if isinstance(item, dict)]

    def read() -> None:
        for line in sys.stdin:
            leftovers[:] = json.loads(line)

    reader = threading.Thread(target=read, daemon=True)
    reader.start()
    # The end of the input is not enough: a forked child may hold the pipe open.
    with suppress(psutil.NoSuchProcess):
        watched = [psutil.Process(pid) for pid in pids]
        since = watched[0].create_time()
        while reader.is_alive() and all(p.is_running() and p.status() != psutil.STATUS_ZOMBIE for p in watched):
            if time.monotonic() >= next_look:
                children = {child for child in children if child.is_running()} | _children(watched[0], offspring())
                next_look = time.monotonic() + CHILDREN_SECONDS
            reader.join(POLL_SECONDS)
    reader.join(POLL_SECONDS)
    for child in filter(psutil.Process.is_running, children if offspring() else ()):
        kill_tree(child.pid)
    kill_marked(offspring(), since)
    for pid in [item for item in leftovers if isinstance(item, int)]:
        kill_tree(pid)
    for folder in [item for item in leftovers if isinstance(item, str)]:
        shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    _watch([int(pid) for pid in sys.argv[1:]])
    os._exit(0)  # the reader may still wait for input
