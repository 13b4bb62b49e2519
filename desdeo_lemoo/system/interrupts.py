"""Notice a Ctrl-C that Python does not report.

The C function behind `os.system` makes this process ignore Ctrl-C, so only the simulator dies of it. Python also tells
no thread but the main one. A terminal sends the signal to the whole process group, so an idle `cat` in our group
shows that it came. Windows has neither the habit nor the program.
"""

import atexit
import os
import shutil
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

POLL_SECONDS = 0.2
"""How often a thread that waits for other processes looks for a Ctrl-C."""
_CAT = None if sys.platform == "win32" else shutil.which("cat")


class _Listener:
    def __init__(self, program: str) -> None:
        pipe = subprocess.PIPE
        self.process = subprocess.Popen([program], stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, bufsize=0)
        self._lock = threading.Lock()

    def was_interrupted(self) -> bool:
        """A process with a fatal signal pending cannot echo, so this does not depend on who runs first."""
        assert self.process.stdin and self.process.stdout
        with self._lock:
            with suppress(BrokenPipeError):
                self.process.stdin.write(b".")
            return not self.process.stdout.read(1) and self.process.wait() == -signal.SIGINT


_listeners: dict[int, _Listener] = {}
"""By process id, since a forked child needs its own."""


@atexit.register
def _stop_listening() -> None:
    if listener := _listeners.pop(os.getpid(), None):
        with listener.process as process:
            process.kill()


def _listen() -> Callable[[], bool]:
    """A function that tells whether Ctrl-C has been pressed since this call."""
    if _CAT is None:
        return lambda: False
    listener = _listeners.get(os.getpid())
    if listener is None or listener.process.poll() is not None:
        try:
            listener = _listeners[os.getpid()] = _Listener(_CAT)
        except OSError:  # where no process can be started, Ctrl-C has none to hit
            return lambda: False
    return listener.was_interrupted


def interrupt_check() -> Callable[[], None]:
    """A function for a waiting thread to call, which raises KeyboardInterrupt as Python does in the main thread."""
    pressed = _listen() if threading.current_thread() is not threading.main_thread() else lambda: False

    def check() -> None:
        if pressed():
            raise KeyboardInterrupt

    return check


@contextmanager
def interruptible() -> Iterator[None]:
    """Raise KeyboardInterrupt if Ctrl-C hit a subprocess of the block.

    What the block made is void even if it raised nothing, as it may have read the files of an earlier run.
    """
    pressed, usage, failed = _listen(), _children_usage(), False
    try:
        yield
    except (Exception, SystemExit):
        failed = True
        raise
    finally:
        if (failed or _children_usage() != usage) and pressed():
            raise KeyboardInterrupt from None


def _children_usage() -> object:
    """It changes whenever a subprocess has ended."""
    if sys.platform == "win32":
        return None
    import resource

    return resource.getrusage(resource.RUSAGE_CHILDREN)
