"""The errors that the package raises on purpose."""

from collections.abc import Iterator
from contextlib import contextmanager


class LemooError(Exception):
    """Base of every error whose message is written for the user."""


class InputError(LemooError, ValueError):
    """A problem, setting, preference or file that cannot be used as given."""


class RunFileError(InputError):
    """A saved run that cannot be opened or written."""


class EvaluationError(LemooError, RuntimeError):
    """The problem's functions gave no usable result."""


@contextmanager
def prefixed(lead: str) -> Iterator[None]:
    """Say where an `InputError` of the block arose."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{lead}{error}") from None
