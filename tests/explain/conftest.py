import pytest

from desdeo_lemoo import LEMOOMethod
from desdeo_lemoo.problems import example
from tests.helpers import shared


@pytest.fixture
@shared
def default_crash():
    """One answer to the crash problem with the default settings. Not every seed gives all kinds of rule."""
    for seed in range(1, 13):
        method = LEMOOMethod(example("crash"), seed=seed)
        explanation = method.iterate([1650, 7, 0.05]).explanation
        if explanation.families and any(rule.couplings for rule in explanation.rules):
            break
    return method
