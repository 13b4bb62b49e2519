"""The conditions that a design must work in. A run has their parameters as its last variables."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from desdeo_lemoo.core.errors import InputError, prefixed
from desdeo_lemoo.core.inputs import listed
from desdeo_lemoo.core.limits import MAX_SCENARIOS, check_limit
from desdeo_lemoo.core.space import Space
from desdeo_lemoo.core.variables import Choice, Levels, Variable


def parameters_of(scenarios: Any, taken: Sequence[str]) -> dict[str, Variable]:
    """What the scenarios set, each with all of its values. `taken` are the names of the variables."""
    if isinstance(scenarios, str) or not isinstance(scenarios, Sequence) or not _are_dicts(scenarios):
        raise InputError('`scenarios` is a list of dicts, as in [{"ambient": -20}, {"ambient": 85}].')
    check_limit(len(scenarios), MAX_SCENARIOS, "scenarios")
    parameters: dict[str, Variable] = {}
    for name in dict.fromkeys(name for scenario in scenarios for name in scenario):
        if name in taken:
            raise InputError(f"{name!r} is a variable, so a scenario cannot set it.")
        if lacking := [str(number) for number, scenario in enumerate(scenarios, 1) if name not in scenario]:
            raise InputError(f"Every scenario needs a value for {name!r}, unlike number {', '.join(lacking)}.")
        given = [scenario[name] for scenario in scenarios]
        values = [value for i, value in enumerate(given) if not any(np.array_equal(value, v) for v in given[:i])]
        with prefixed(f"The scenarios' values of {name!r} cannot be used. "):
            parameters[name] = (Choice if any(isinstance(v, str | bool | np.bool_) for v in values) else Levels)(values)
    return parameters


def with_scenarios(
    space: Space, scenarios: Sequence[Mapping[str, Any]], probabilities: Sequence[float] | None = None
) -> Space:
    """The space of the runs, from that of the designs."""
    parameters = parameters_of(scenarios, space.names)
    rows = [[variable.number(scenario[name]) for name, variable in parameters.items()] for scenario in scenarios]
    if twice := [scenario for scenario, row in zip(scenarios, rows, strict=True) if rows.count(row) > 1]:
        raise InputError(f"The scenarios must differ, but one is there twice: {listed(twice[:1])}.")
    return replace(
        space,
        names=(*space.names, *parameters),
        variables=(*space.variables, *parameters.values()),
        scenarios=np.array(rows),
        probabilities=None if probabilities is None else np.array(probabilities, float),
        table=None if space.table is None else np.hstack([space.table, np.tile(rows[0], (len(space.table), 1))]),
    )


def led_by(space: Space, scenario: int) -> Space:
    designs = space.of_designs.table
    return replace(space, leading=scenario, table=None if designs is None else space.in_scenarios(designs)[:, scenario])


def scenario_names(space: Space) -> tuple[str, ...]:
    """As in "ambient = 85". A lone parameter that is called "scenario" has the names as its values."""
    names, variables = (part[len(space.of_designs.names) :] for part in (space.names, space.variables))
    leads = [""] if names == ("scenario",) else [f"{name} = " for name in names]
    rows = () if space.scenarios is None else space.scenarios
    return tuple(", ".join(f"{a}{v.label(x)}" for a, v, x in zip(leads, variables, row, strict=True)) for row in rows)  # type: ignore[attr-defined]


def _are_dicts(scenarios: Sequence[Any]) -> bool:
    are_named = (isinstance(s, Mapping) and s and all(isinstance(name, str) for name in s) for s in scenarios)
    return bool(scenarios) and all(are_named)
