"""Variables that are held at one value for a batch."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from desdeo_lemoo.core.errors import InputError, prefixed
from desdeo_lemoo.core.inputs import listed, not_one_of
from desdeo_lemoo.core.space import Space


def holding(whole: Space, values: Mapping[str, Any]) -> Space:
    """The space with these variables held."""
    held = {}
    for name, value in values.items():
        if name not in whole.of_designs.names:
            raise InputError(f"Only a variable can be fixed: {not_one_of(name, whole.of_designs.names)}")
        variable = whole.variables[j := whole.names.index(name)]
        with prefixed(f"The fixed value of {name!r} "):
            held[j] = variable.number(value)
        if fault := variable.fault(held[j]):
            raise InputError(f"The fixed value of {name!r}, {value}, {fault}.")
    space = replace(whole, held=held)
    if whole.table is not None:
        space = replace(space, table=whole.table[space.holds(whole.table)])
    with prefixed(f"With {listed(values)} fixed: "):
        if len(space.anchors if space.table is None else space.table):
            return space
        raise InputError("No design on offer has those values.")
