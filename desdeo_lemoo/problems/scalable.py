"""The DTLZ (Deb et al. 2005) and ZDT (Zitzler et al. 2000) families."""

from functools import partial

import numpy as np

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.core.errors import InputError
from desdeo_lemoo.core.problem import FunctionProblem

_DTLZ7_LAST = 0.8594  # where the last piece of DTLZ7's front ends, in each position variable


def _products(along: Floats, across: Floats) -> Floats:
    """Objective i multiplies the first m - i of `along` and the next of `across`."""
    ones = np.ones((len(along), 1))
    return (np.cumprod(np.hstack([ones, along]), axis=1) * np.hstack([across, ones]))[:, ::-1]


def _dtlz(x: Floats, number: int, objectives: int) -> Floats:
    position, tail = x[:, : objectives - 1], x[:, objectives - 1 :]
    if number == 7:
        g = 1 + 9 * tail.mean(axis=1)
        last = objectives * (1 + g) - (position * (1 + np.sin(3 * np.pi * position))).sum(axis=1)
        return np.column_stack([position, last])
    if number in (1, 3):
        g = 100 * (1 + (tail - 0.5) ** 2 - np.cos(20 * np.pi * (tail - 0.5))).sum(axis=1, keepdims=True)
    else:
        g = (tail**0.1 if number == 6 else (tail - 0.5) ** 2).sum(axis=1, keepdims=True)
    if number == 1:
        return (1 + g) / 2 * _products(position, 1 - position)
    if number == 4:
        position = position**100
    if number in (5, 6):
        position = np.hstack([position[:, :1], (1 + 2 * g * position[:, 1:]) / (2 + 2 * g)])
    return (1 + g) * _products(np.cos(np.pi / 2 * position), np.sin(np.pi / 2 * position))


def dtlz(number: int, objectives: int = 3, variables: int | None = None) -> FunctionProblem:
    if variables is None:
        variables = objectives - 1 + {1: 5, 7: 20}.get(number, 10)
    if number not in range(1, 8) or not 2 <= objectives <= variables:
        raise InputError("DTLZ has problems 1 to 7, with 2 or more objectives and at least as many variables.")
    ideal, nadir = np.zeros(objectives), np.full(objectives, 0.5 if number == 1 else 1.0)
    if number in (5, 6):
        nadir = 0.5 ** (np.minimum(np.arange(objectives)[::-1], objectives - 2) / 2)
    if number == 7:
        nadir[:] = *[_DTLZ7_LAST] * (objectives - 1), 2 * objectives
        ideal[-1] = 2 * objectives - (objectives - 1) * _DTLZ7_LAST * (1 + np.sin(3 * np.pi * _DTLZ7_LAST))
    function = partial(_dtlz, number=number, objectives=objectives)
    return FunctionProblem(function, [0] * variables, [1] * variables, ideal=ideal, nadir=nadir, label=f"dtlz{number}")


def _zdt(x: Floats, number: int) -> Floats:
    first, tail = x[:, 0], x[:, 1:]
    g = 1 + 9 * tail.mean(axis=1)
    if number == 4:
        g = 1 + (10 + tail**2 - 10 * np.cos(4 * np.pi * tail)).sum(axis=1)
    if number == 6:
        first, g = 1 - np.exp(-4 * first) * np.sin(6 * np.pi * first) ** 6, 1 + 9 * tail.mean(axis=1) ** 0.25
    second = g * (1 - (first / g) ** (2 if number in (2, 6) else 0.5))
    if number == 3:
        second -= first * np.sin(10 * np.pi * first)
    return np.column_stack([first, second])


def zdt(number: int, variables: int | None = None) -> FunctionProblem:
    if variables is None:
        variables = 30 if number <= 3 else 10
    if number not in (1, 2, 3, 4, 6) or variables < 2:
        raise InputError("ZDT has the real-valued problems 1, 2, 3, 4 and 6, with 2 or more variables.")
    ends = {3: ([0, -0.7734], [0.8519, 1]), 6: ([0.2807, 0], [1, 0.9212])}
    ideal, nadir = ends.get(number, ([0, 0], [1, 1]))
    low, high = (-5, 5) if number == 4 else (0, 1)
    bounds = [0] + [low] * (variables - 1), [1] + [high] * (variables - 1)
    return FunctionProblem(partial(_zdt, number=number), *bounds, ideal=ideal, nadir=nadir, label=f"zdt{number}")
