"""Keep libraries with process-wide state from changing our results, and us from changing theirs."""

import random
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import numpy as np
from threadpoolctl import ThreadpoolController

_globals_lock = threading.RLock()


@contextmanager
def muted() -> Iterator[None]:
    """Without warnings. The filters belong to the process, so one thread at a time may change them."""
    with _globals_lock, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        yield


@contextmanager
def borrowed_globals(rng: np.random.Generator) -> Iterator[int]:
    """Seed the global generators and mute warnings for one thread at a time, then put both back."""
    seed = int(rng.integers(2**31))
    with muted():
        numpy_state, python_state = np.random.get_state(), random.getstate()  # noqa: NPY002
        np.random.seed(seed)  # noqa: NPY002
        random.seed(seed)
        try:
            yield seed
        finally:
            np.random.set_state(numpy_state)  # noqa: NPY002
            random.setstate(python_state)


@cache
def _controller() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401 - SciPy's own BLAS must be loaded to be found

    return ThreadpoolController()


@contextmanager
def single_threaded_blas() -> Iterator[None]:
    """Threads slow our small matrices down, and make their rounding depend on the number of cores.

    The limit belongs to the process, so methods in different threads compute in turn. Their evaluations overlap.
    """
    with _globals_lock, _controller().limit(limits=1, user_api="blas"):
        yield
