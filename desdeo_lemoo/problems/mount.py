"""An example of our own with every kind of variable: the springs and dampers under a rotating machine.

The formulas are the textbook ones for a helical spring and for a mass on a spring and damper. The strengths and prices
are round figures for an example, and no data to design with.
"""

from typing import Any, NamedTuple

import numpy as np

from desdeo_lemoo.core.simulation import Simulation
from desdeo_lemoo.core.variables import Choice, Integer, Levels, Real

MOUNTS = 4
MASS = 50.0
"""On each mount, in kg."""
GRAVITY = 9.81
RUNNING_SPEED = 2 * np.pi * 25
"""1,500 rpm, in radians per second."""
DAMPER_PRICE = 0.2
"""In euros, times the square root of the damping."""


class _Material(NamedTuple):
    shear_modulus: float
    """In MPa, like `strength`."""
    strength: float
    density: float
    """In kg per cubic metre."""
    price: float
    """In euros per kg."""


_MATERIALS = {
    "stainless steel": _Material(69_000, 520, 7900, 12),
    "chrome-silicon steel": _Material(77_200, 800, 7850, 9),
    "bronze": _Material(41_400, 340, 8860, 20),
    "carbon steel": _Material(79_300, 560, 7850, 4),
    "titanium": _Material(40_000, 620, 4820, 60),
}


def mount_outputs(wire: Any, coil: Any, turns: Any, damping: Any, material: str) -> dict[str, Any]:
    """`transmitted` is the per cent of the machine's shaking force that reaches the floor at running speed."""
    metal, index = _MATERIALS[material], coil / wire
    stiffness = 1000 * metal.shear_modulus * wire / (8 * index**3 * turns)  # N/m
    wahl_factor = (4 * index - 1) / (4 * index - 4) + 0.615 / index
    stress = wahl_factor * 8 * MASS * GRAVITY * index / (np.pi * wire**2)
    spring_mass = 1e-9 * metal.density * (np.pi * wire**2 / 4) * np.pi * coil * (turns + 2)  # with two end turns
    damper_force = damping * RUNNING_SPEED
    transmissibility = np.hypot(stiffness, damper_force) / np.hypot(stiffness - MASS * RUNNING_SPEED**2, damper_force)
    return {
        "cost": MOUNTS * (spring_mass * metal.price + DAMPER_PRICE * np.sqrt(damping)),
        "transmitted": 100 * transmissibility,
        "resonance": np.sqrt(1 + stiffness * MASS / damping**2),
        "safety": metal.strength / stress,
        "sag": 1000 * MASS * GRAVITY / stiffness,
    }


def machine_mount() -> Simulation:
    """Softer springs pass less vibration to the floor, but need more wire, or a dearer metal."""
    return Simulation(
        mount_outputs,
        {
            "wire": Levels([4, 5, 6.3, 8, 10], unit="mm"),
            "coil": Real(25, 100, unit="mm"),
            "turns": Integer(3, 14),
            "damping": Real(10, 10_000, log=True, unit="N s/m"),
            "material": Choice(list(_MATERIALS)),
        },
        minimize=["cost", "transmitted"],
        constraints=["wire * (turns + 2) <= 80", "safety >= 1.5", "resonance <= 5", "sag <= 100"],
        baseline={"wire": 8, "coil": 60, "turns": 6, "damping": 600, "material": "stainless steel"},
        ideal=[14.59, 1.352],
        nadir=[19.96, 3.067],
    )
