"""The problems of the files in tests/fixtures that release 0.3.0 wrote."""

from desdeo_lemoo import Choice, Levels, Real, Simulation

VARIABLES = {"width": Real(0.1, 10, log=True), "ribs": Levels([1, 2, 4]), "wood": Choice(["oak", "pine"])}


def shelf(width, ribs, wood):
    if width > 8:
        raise RuntimeError("the mesh broke")
    strength = width * (1 + ribs / 2) * (1.3 if wood == "oak" else 1)
    return {
        "mass": width + ribs / 3 + (wood == "oak") / 2,
        "load": strength,
        "sag": 1 / strength,
        "grade": wood.upper(),
    }


def shelves(function=shelf, variables=VARIABLES, **options):
    stated = {"minimize": ["mass"], "maximize": ["load"], "constraints": ["sag <= 1"]}
    return Simulation(function, variables, **stated | options)
