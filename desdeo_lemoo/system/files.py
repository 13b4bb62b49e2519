"""Write a file whole or not at all."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A draft that takes the file's place in one move, so that a crash leaves the old file."""
    target = path.resolve()
    draft = target.with_name(f".{target.name}.{uuid.uuid4().hex}.part")
    try:
        with draft.open("wb") as file:
            if target.exists():
                draft.chmod(target.stat().st_mode)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        error.filename = error.filename and str(path)  # the user has never heard of the draft
        raise
    finally:
        draft.unlink(missing_ok=True)
