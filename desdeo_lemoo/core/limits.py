"""Sizes beyond which input is refused."""

from desdeo_lemoo.core.errors import InputError

MAX_VARIABLES = 1_000
MAX_OBJECTIVES = 50
MAX_SCENARIOS = 50
MAX_BUDGET = 10_000_000
MAX_FILE_BYTES = 2 * 1024**3


def check_limit(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise InputError(f"{count:,} {what} are more than the limit of {limit:,}.")
