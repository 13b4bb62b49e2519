"""The named example problems."""

import re

from desdeo_lemoo.core.errors import InputError
from desdeo_lemoo.core.limits import MAX_OBJECTIVES, MAX_VARIABLES, check_limit
from desdeo_lemoo.core.problem import Problem
from desdeo_lemoo.problems import awkward, engineering
from desdeo_lemoo.problems.mount import machine_mount
from desdeo_lemoo.problems.scalable import dtlz, zdt

_NAMED = {
    "crash": engineering.crash,
    "side-impact": engineering.side_impact,
    "side-impact-4": engineering.side_impact_4,
    "clutch-brake": engineering.clutch_brake,
    "river-pollution": engineering.river_pollution,
    "welded-beam": engineering.welded_beam,
    "machine-mount": machine_mount,
    "mixed-integer": awkward.mixed_integer,
    "stepped": awkward.stepped,
    "tiny-feasible": awkward.tiny_feasible,
    "rugged": awkward.rugged,
    "basins": awkward.basins,
    "window": awkward.window,
    "coupled": awkward.coupled,
    "failing": awkward.failing,
    "thresholds": awkward.thresholds,
    "slanted": awkward.slanted,
    "surcharges": awkward.surcharges,
}
NAMES = (*_NAMED, *(f"dtlz{i}" for i in range(1, 8)), *(f"zdt{i}" for i in (1, 2, 3, 4, 6)))


def example(name: str) -> Problem:
    """An example by name. `dtlz2-m5-n20` has 5 objectives and 20 variables; ZDT takes `-n` too."""
    if name in _NAMED:
        return _NAMED[name]().changed(label=name)
    if match := re.fullmatch(r"(?:dtlz(\d)(?:-m(\d{1,9}))?|zdt(\d))(?:-n(\d{1,9}))?", name):
        number, objectives, zdt_number, variables = (None if g is None else int(g) for g in match.groups())
        check_limit(objectives or 0, MAX_OBJECTIVES, "objectives")
        check_limit(variables or 0, MAX_VARIABLES, "variables")
        if number is None:
            return zdt(zdt_number or 0, variables)
        return dtlz(number, 3 if objectives is None else objectives, variables)
    raise InputError(f"There is no example called {name!r}. The examples are {', '.join(NAMES)}.")


__all__ = ["NAMES", "dtlz", "example", "zdt"]
