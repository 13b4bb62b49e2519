import gc
import os

import pytest
from hypothesis import settings

from desdeo_lemoo import LEMOOMethod, Settings
from desdeo_lemoo.methods import persistence
from desdeo_lemoo.problems import example
from desdeo_lemoo.study.desdeo_peers import skip_compiling
from tests.helpers import shared

settings.register_profile("quick", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("quick")


def pytest_configure():
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    skip_compiling()
    gc.set_threshold(50_000)  # with DESDEO loaded, looking for garbage as often as usual takes a twelfth of the time


@pytest.fixture(scope="session", autouse=True)
def no_chance():
    """A run that names no seed, as in the manual or through the command, is the same every time."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(persistence, "new_seed", lambda: 0)
        yield


@pytest.fixture
@shared
def crash_run():
    """Two answers to the crash problem."""
    method = LEMOOMethod(example("crash"), settings=Settings(budget=400), seed=1)
    method.iterate([1650, 7, 0.05])
    method.iterate([1670, 7.61449, 0.085])
    return method
