import os

import pytest
from hypothesis import settings

from desdeo_lemoo import LEMOOMethod, Settings
from desdeo_lemoo.problems import example

settings.register_profile("quick", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("quick")


def pytest_configure():
    os.environ.setdefault("OMP_NUM_THREADS", "1")


@pytest.fixture(scope="session")
def crash_run():
    """Two answers to the crash problem. Copy it before you change it."""
    method = LEMOOMethod(example("crash"), settings=Settings(budget=400), seed=1)
    method.iterate([1650, 7, 0.05])
    method.iterate([1670, 7.61449, 0.085])
    return method
