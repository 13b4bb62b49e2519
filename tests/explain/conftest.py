import pytest

from desdeo_lemoo import LEMOOMethod
from desdeo_lemoo.problems import example
from tests.helpers import shared


@pytest.fixture
@shared
def default_crash():
    """One answer to the crash problem with the default settings."""
    method = LEMOOMethod(example("crash"), seed=1)
    method.iterate([1650, 7, 0.05])
    return method
