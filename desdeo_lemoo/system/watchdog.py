"""A small program that cleans up after a process, which cannot do so itself after `kill -9`.

Its arguments are the ids of the processes to watch. Each line of its input is the JSON list of what to remove when one
of them ends: ids of processes, and paths of folders. It imports nothing of the package, so that it starts at once.
"""

import json
import os
import shutil
import signal
import sys
import threading
from contextlib import suppress

import psutil

POLL_SECONDS = 0.2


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


def _watch(pids: list[int]) -> None:
    leftovers: list[int | str] = []

    def read() -> None:
        for line in sys.stdin:
            leftovers[:] = json.loads(line)

    reader = threading.Thread(target=read, daemon=True)
    reader.start()
    # The end of the input is not enough: a forked child may hold the pipe open.
    with suppress(psutil.NoSuchProcess):
        watched = [psutil.Process(pid) for pid in pids]
        while reader.is_alive() and all(p.is_running() and p.status() != psutil.STATUS_ZOMBIE for p in watched):
            reader.join(POLL_SECONDS)
    reader.join(POLL_SECONDS)
    for pid in [item for item in leftovers if isinstance(item, int)]:
        kill_tree(pid)
    for folder in [item for item in leftovers if isinstance(item, str)]:
        shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    # It leaves its parent's tree, so that what kills the tree spares it.
    if sys.platform == "win32" or os.fork() == 0:
        _watch([int(pid) for pid in sys.argv[1:]])
    os._exit(0)
