"""One writer at a time for a run's file, whichever user, program or machine it is."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from desdeo_lemoo.core.errors import RunFileError

_one_thread = threading.RLock()


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Keep other processes from writing the file. Blocks may nest. The system lifts the lock when its holder dies."""
    with _one_thread, _explained(path):
        # The run's folder is the only place that all its writers share.
        target = path.resolve()
        beside = target.parent.resolve(strict=True) / f".{target.name}.lock"
        # What a killed holder leaves behind must be open to the next user.
        lock = FileLock(beside, mode=0o666, thread_local=False, is_singleton=True)
        lock.acquire(timeout=0)
    try:
        yield
    finally:
        with _one_thread:
            if lock.lock_counter == 1:
                with suppress(OSError):  # Windows refuses, and there filelock removes it
                    beside.unlink()
            lock.release()


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """For one write: other threads wait too, and an `OSError` becomes a `RunFileError`."""
    with _one_thread, locked(path), _explained(path):
        yield


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except Timeout:
        raise RunFileError(f"{path} is in use by another program.") from None
    except OSError as error:
        raise RunFileError(f"Cannot write {path}: {error.strerror}.") from error
