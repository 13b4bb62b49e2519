"""Published engineering problems. Each ideal and nadir is from a payoff table, rounded outward.

Saved runs are matched by these names, so they must not change.
"""

from dataclasses import replace

import numpy as np

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.core.problem import FunctionProblem, Problem


def _with_units(problem: Problem, units: list[str | None]) -> Problem:
    pairs = zip(problem.space.variables, units, strict=True)
    variables = tuple(replace(variable, unit=unit) for variable, unit in pairs)  # type: ignore[type-var]
    return problem.changed(space=replace(problem.space, variables=variables))


def _crash(x: Floats) -> Floats:
    x1, x2, x3, x4, x5 = x.T
    mass = 1640.2823 + 2.3573285 * x1 + 2.3220035 * x2 + 4.5688768 * x3 + 7.7213633 * x4 + 4.4559504 * x5
    acceleration = (
        6.5856 + 1.15 * x1 - 1.0427 * x2 + 0.9738 * x3 + 0.8364 * x4 - 0.3695 * x1 * x4 + 0.0861 * x1 * x5
        + 0.3628 * x2 * x4 - 0.1106 * x1**2 - 0.3437 * x3**2 + 0.1764 * x4**2
    )  # fmt: skip
    intrusion = (
        -0.0551 + 0.0181 * x1 + 0.1024 * x2 + 0.0421 * x3 - 0.0073 * x1 * x2 + 0.024 * x2 * x3
        - 0.0118 * x2 * x4 - 0.0204 * x3 * x4 - 0.008 * x3 * x5 - 0.0241 * x2**2 + 0.0109 * x4**2
    )  # fmt: skip
    return np.column_stack([mass, acceleration, intrusion])


def crash() -> Problem:
    """Vehicle crashworthiness (Liao et al. 2008), with the ideal and nadir behind the XLEMOO paper's Table 2.

    x1 to x5 are the thicknesses of five members that reinforce the front of the car.
    """
    problem = FunctionProblem(
        _crash,
        [1] * 5,
        [3] * 5,
        objective_names=["mass", "acceleration", "intrusion"],
        ideal=[1600, 6, 0.038],
        nadir=[1700, 12, 0.2],
    )
    return _with_units(problem, ["mm"] * 5)


_SIDE_PARTS = [
    "B-pillar inner", "B-pillar reinforcement", "floor side inner", "cross members", "door beam",
    "door beltline reinforcement", "roof rail",
]  # fmt: skip
_SIDE_LIMITS = {
    "abdomen load": 1, "upper viscous criterion": 0.32, "middle viscous criterion": 0.32,
    "lower viscous criterion": 0.32, "upper rib deflection": 32, "middle rib deflection": 32,
    "lower rib deflection": 32, "pubic force limit": 4, "B-pillar velocity": 9.9, "front door velocity": 15.7,
}  # fmt: skip
_SIDE_BOUNDS = [0.5, 0.45, 0.5, 0.5, 0.875, 0.4, 0.4], [1.5, 1.35, 1.5, 1.5, 2.625, 1.2, 1.2]


def _side_responses(x: Floats) -> Floats:
    x1, x2, x3, x4, x5, x6, x7 = x.T
    return np.column_stack([
        1.16 - 0.3717 * x2 * x4 - 0.0092928 * x3,
        0.261 - 0.0159 * x1 * x2 - 0.06486 * x1 - 0.019 * x2 * x7 + 0.0144 * x3 * x5 + 0.0154464 * x6,
        0.214 + 0.00817 * x5 - 0.0587118 * x1 + 0.03099 * x2 * x6 - 0.018 * x2 * x7 + 0.030408 * x3
        - 0.00364 * x5 * x6 - 0.018 * x2**2,
        0.74 - 0.61 * x2 - 0.031296 * x3 - 0.031872 * x7 + 0.227 * x2**2,
        28.98 + 3.818 * x3 - 4.2 * x1 * x2 + 1.27296 * x6 - 2.68065 * x7,
        35.31728 + 2.95 * x3 - 5.057 * x1 * x2 - 3.795 * x2 - 3.4431 * x7,
        46.36 - 9.9 * x2 - 4.4505 * x1,
        4.72 - 0.5 * x4 - 0.19 * x2 * x3,
        10.58 - 0.674 * x1 * x2 - 0.67275 * x2,
        16.45 - 0.489 * x3 * x7 - 0.843 * x5 * x6,
    ])  # fmt: skip


def _side_objectives(x: Floats) -> Floats:
    responses = _side_responses(x)
    mass = 1.98 + (x * [4.9, 6.67, 6.98, 4.01, 1.78, 0.00001, 2.73]).sum(axis=1)
    return np.column_stack([mass, responses[:, 7], responses[:, 8:].mean(axis=1)])


def _side_constraints(x: Floats) -> Floats:
    return np.array(list(_SIDE_LIMITS.values())) - _side_responses(x)


def _side_objectives_with_violation(x: Floats) -> Floats:
    return np.column_stack([_side_objectives(x), np.maximum(-_side_constraints(x), 0).sum(axis=1)])


def side_impact() -> Problem:
    """Car side impact (Jain and Deb 2014): three objectives and ten constraints."""
    problem = FunctionProblem(
        _side_objectives,
        *_SIDE_BOUNDS,
        constraints=_side_constraints,
        variable_names=_SIDE_PARTS,
        objective_names=["mass", "pubic force", "V-pillar velocity"],
        constraint_names=list(_SIDE_LIMITS),
        ideal=[23.5, 3.58, 10.6],
        nadir=[43, 4, 12.5],
    )
    return _with_units(problem, ["mm"] * 7)


def side_impact_4() -> Problem:
    """Car side impact with the total violation as a fourth objective (Tanabe and Ishibuchi 2020)."""
    problem = FunctionProblem(
        _side_objectives_with_violation,
        *_SIDE_BOUNDS,
        variable_names=_SIDE_PARTS,
        objective_names=["mass", "pubic force", "V-pillar velocity", "violation"],
        ideal=[15.5, 3.58, 10.6, 0],
        nadir=[43, 4.43, 13.1, 9.5],
    )
    return _with_units(problem, ["mm"] * 7)


def _brake_physics(x: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """Contact area (mm2), friction radius (mm), braking torque (Nm) and stopping time (s), at 250 rpm."""
    inner, outer, _, force, surfaces = x.T
    radius = 2 / 3 * (outer**2 + outer * inner + inner**2) / (outer + inner)
    torque = 0.5 * force * surfaces * radius / 1000
    return np.pi * (outer**2 - inner**2), radius, torque, 55 * (250 * np.pi / 30) / (torque + 3)


def _brake_objectives(x: Floats) -> Floats:
    _, outer, thickness, force, surfaces = x.T
    area, _, _, time = _brake_physics(x)
    return np.column_stack([7.8e-6 * area * thickness * (surfaces + 1), time, surfaces, outer, force])


def _brake_constraints(x: Floats) -> Floats:
    inner, outer, thickness, force, surfaces = x.T
    area, radius, torque, time = _brake_physics(x)
    pressure, speed = force / np.maximum(area, 1e-9), radius * 250 * np.pi / 30
    return np.column_stack([
        outer - inner - 20, 30 - (surfaces + 1) * (thickness + 0.5), 10 - pressure,
        20_000 - pressure * speed, 2000 - speed, 15 - time, torque - 60,
    ])  # fmt: skip


def clutch_brake() -> Problem:
    """Multiple-disc clutch brake (Osyczka 2002), with desdeo-problem's limits and one integer variable."""
    problem = FunctionProblem(
        _brake_objectives,
        [55, 75, 1.5, 300, 2],
        [80, 110, 3, 1000, 9],
        constraints=_brake_constraints,
        integer=[False, False, False, False, True],
        variable_names=["inner radius", "outer radius", "disc thickness", "actuating force", "friction surfaces"],
        objective_names=["mass", "stopping time", "surfaces", "radius", "force"],
        constraint_names=[
            "ring width", "length", "pressure", "pressure times speed", "sliding speed", "time limit", "torque",
        ],
        ideal=[0.38, 4.13, 3, 75, 300],
        nadir=[1.4, 15, 9, 98, 1000],
    )  # fmt: skip
    return _with_units(problem, ["mm", "mm", "mm", "N", None])


def _river(x: Floats) -> Floats:
    fishery, city = x.T
    return np.column_stack([
        4.07 + 2.27 * fishery,
        2.6 + 0.03 * fishery + 0.02 * city + 0.01 / (1.39 - fishery**2) + 0.3 / (1.39 - city**2),
        8.21 - 0.71 / (1.09 - fishery**2),
        0.96 / (1.09 - city**2) - 0.96,
        np.abs(x - 0.65).max(axis=1),
    ])  # fmt: skip


def river_pollution() -> FunctionProblem:
    """River pollution (Narula and Weistroffer 1989): three objectives to maximise and two to minimise."""
    return FunctionProblem(
        _river,
        [0.3, 0.3],
        [1, 1],
        maximize=[True, True, True, False, False],
        variable_names=["treatment at the fishery", "treatment in the city"],
        objective_names=["oxygen in the city", "oxygen at the border", "fishery's return", "tax rise", "deviation"],
        ideal=[6.34, 3.45, 7.5, 0, 0],
        nadir=[4.75, 2.85, 0.32, 9.71, 0.35],
    )


def _beam_objectives(x: Floats) -> Floats:
    h, length, t, b = x.T
    return np.column_stack([1.10471 * h**2 * length + 0.04811 * t * b * (14 + length), 2.1952 / (t**3 * b)])


def _beam_constraints(x: Floats) -> Floats:
    h, length, t, b = x.T
    primary = 6000 / (np.sqrt(2) * h * length)
    arm = np.sqrt((length**2 + (h + t) ** 2) / 4)
    inertia = 2 * np.sqrt(2) * h * length * (length**2 / 12 + (h + t) ** 2 / 4)
    secondary = 6000 * (14 + length / 2) * arm / inertia
    shear = np.sqrt(primary**2 + secondary**2 + length * primary * secondary / arm)
    buckling_load = 102372.449 * (1 - 0.0282346 * t) * t * b**3
    return np.column_stack([13_600 - shear, 30_000 - 504_000 / (t**2 * b), b - h, buckling_load - 6000])


def welded_beam() -> Problem:
    """Welded beam (Ray and Liew 2002): strongly curved constraints."""
    problem = FunctionProblem(
        _beam_objectives,
        [0.125, 0.1, 0.1, 0.125],
        [5, 10, 10, 5],
        constraints=_beam_constraints,
        variable_names=["weld thickness", "weld length", "beam height", "beam width"],
        objective_names=["cost", "deflection"],
        constraint_names=["shear stress", "bending stress", "weld within beam", "buckling load"],
        ideal=[1.7, 0.0004],
        nadir=[36, 0.016],
    )
    return _with_units(problem, ["in"] * 4)
