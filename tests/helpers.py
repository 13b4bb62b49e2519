import copy
import ctypes
import subprocess
import sys
from functools import wraps
from importlib.util import find_spec
from inspect import signature
from pathlib import Path

import numpy as np
import pytest

from desdeo_lemoo import FunctionProblem, LEMOOMethod, Settings

ROOT = Path(__file__).parents[1]
LEMOO = [sys.executable, "-m", "desdeo_lemoo"]
WINDOWS = sys.platform == "win32"
dask_starts = pytest.mark.skipif(
    WINDOWS and hasattr(ctypes.windll.ntdll, "wine_get_version"), reason="Dask waits for ever for Wine's clock to tick"
)


def needs(module):
    return pytest.mark.skipif(find_spec(module) is None, reason=f"{module} is not made for this Python")


def shared(make):
    """A run that is made once in a process. Each caller gets a copy, so no test sees what another did to it."""
    made = {}

    @wraps(make)
    def call(*arguments, **options):
        if (key := repr((arguments, options))) not in made:
            made[key] = make(*arguments, **options)
        return copy.deepcopy(made[key])

    return call


def on_most_seeds(test):
    """For what a search does as a rule, and not always: the test must pass with two of three seeds."""

    @wraps(test)
    def repeated(**arguments):
        failures = []
        for seed in range(3):
            try:
                test(**arguments, seed=seed)
            except AssertionError as failure:
                failures.append(failure)
            if len(failures) == 2:
                raise failures[1] from failures[0]
            if seed == 1 and not failures:
                return

    # pytest would take the seed for a fixture.
    others = [parameter for name, parameter in signature(test).parameters.items() if name != "seed"]
    repeated.__signature__ = signature(test).replace(parameters=others)
    return repeated


def two_wells(x):
    """For the reference point (0, 0), the best design has every variable at 0.5."""
    return np.column_stack([((x - 0.2) ** 2).mean(axis=1), ((x - 0.8) ** 2).mean(axis=1)])


def wells(function=two_wells, size=3, **options):
    return FunctionProblem(function, [0] * size, [1] * size, **{"ideal": [0, 0], "nadir": [0.36, 0.36]} | options)


def method_for(problem, seed=0, checkpoint=None, **settings):
    return LEMOOMethod(problem, settings=Settings(**{"budget": 60} | settings), seed=seed, checkpoint=checkpoint)


class Counter:
    """Wraps a function, notes every design, and acts as Ctrl-C once `limit` designs are done."""

    def __init__(self, function=two_wells, limit=np.inf):
        self.function, self.limit, self.designs = function, limit, []

    def __call__(self, x):
        if len(self.designs) >= self.limit:
            raise KeyboardInterrupt
        self.designs += list(map(tuple, np.atleast_2d(x)))
        return self.function(x)


def true_good_share(problem, answer, samples=20_000):
    """The share of the region that is good, on the true functions."""
    region, rng = answer.explanation.region, np.random.default_rng(123)
    half = problem.space.integer / 2
    x = rng.uniform(region.lower - half, region.upper + half, (samples, len(half)))
    objectives, constraints = problem.model(np.where(problem.space.integer, np.rint(x), x))
    sign = 1 if problem.maximize is None else np.where(problem.maximize, -1, 1)
    good = (sign * (objectives.reshape(samples, -1) - answer.objectives) <= region.tolerance).all(axis=1)
    return np.mean(good if constraints is None else good & (constraints.reshape(samples, -1) >= 0).all(axis=1))


def lemoo(*arguments, typed="", cwd=None):
    command = [*LEMOO, *map(str, arguments)]
    return subprocess.run(command, input=typed, text=True, capture_output=True, cwd=cwd, timeout=600, check=False)
