"""Write a file whole or not at all."""

import errno
import os
import sys
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

PAUSES = (0.01, 0.03, 0.1, 0.3, 1, 2)
"""Seconds between attempts on Windows, which replaces no file while even a virus scanner has it open."""


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A draft that takes the file's place in one move, so that a crash leaves the old file."""
    target = path.resolve()
    draft = target.with_name(f".{target.name}.{uuid.uuid4().hex}.part")
    try:
        with draft.open("wb") as file:
            if sys.platform != "win32" and target.exists():  # those who share the file keep their access
                with suppress(OSError):
                    os.chown(draft, -1, target.stat().st_gid)
                draft.chmod(target.stat().st_mode)
            yield file
            file.flush()
            os.fsync(file.fileno())
        _move(draft, target)
    except OSError as error:
        error.filename = error.filename and str(path)  # the user has never heard of the draft
        raise
    finally:
        draft.unlink(missing_ok=True)


def _move(draft: Path, target: Path) -> None:
    if sys.platform != "win32":
        return os.replace(draft, target)
    for pause in (0, *PAUSES):
        time.sleep(pause)
        with suppress(PermissionError):
            return os.replace(draft, target)
    raise PermissionError(errno.EACCES, "It is open in another program, or read-only", str(target))
