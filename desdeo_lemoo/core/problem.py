"""The one form that every kind of problem takes inside the package."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from desdeo_lemoo.core.arrays import Floats, Mask
from desdeo_lemoo.core.errors import InputError
from desdeo_lemoo.core.inputs import flags, numbered, unique_names
from desdeo_lemoo.core.limits import MAX_OBJECTIVES, check_limit
from desdeo_lemoo.core.space import Space

Model = Callable[[Floats], tuple[Any, Any]]
"""Designs to (objectives, constraints or None), in the user's units and signs. A constraint holds at >= 0."""


@dataclass(frozen=True, eq=False)
class Problem:
    """A plain function may show its numbers of objectives and constraints only when it is first called."""

    space: Space
    model: Model | None
    vectorized: bool = True
    objective_names: tuple[str, ...] | None = None
    objective_symbols: tuple[str, ...] = ()
    constraint_names: tuple[str, ...] | None = None
    maximize: Mask | None = None
    ideal: Floats | None = None
    """Infinite where it is unknown, like `nadir`."""
    nadir: Floats | None = None
    label: str | None = None
    """Tells apart problems with the same variables when a saved run is opened."""

    def changed(self, **fields: Any) -> "Problem":
        return Problem(**vars(self) | fields)

    def __post_init__(self) -> None:
        if self.objective_names is not None:
            check_limit(len(self.objective_names), MAX_OBJECTIVES, "objectives")


@dataclass(frozen=True)
class _Functions:
    objectives: Callable[[Floats], Any]
    constraints: Callable[[Floats], Any] | None

    def __call__(self, x: Floats) -> tuple[Any, Any]:
        # Each gets a copy, since some functions change their input.
        objectives = self.objectives(x.copy())
        if self.constraints is None:
            return objectives, None
        constraints = self.constraints(x.copy())
        return objectives, np.nan if constraints is None else constraints


class FunctionProblem(Problem):
    """A problem made of plain functions.

    The functions map an `(n, variables)` array to `(n, outputs)`, or with `vectorized=False` one
    design to its outputs. A constraint holds at `>= 0`. `maximize` and `integer` are one boolean per
    column. `objectives` is None when designs are evaluated outside Python, through `ask` and `tell`;
    then `constraint_names` says which constraints there are.
    """

    def __init__(
        self,
        objectives: Callable[[Floats], Any] | None,
        lower: Any,
        upper: Any,
        *,
        constraints: Callable[[Floats], Any] | None = None,
        maximize: Any = None,
        integer: Any = None,
        variable_names: Sequence[str] | None = None,
        objective_names: Sequence[str] | None = None,
        constraint_names: Sequence[str] | None = None,
        ideal: Any = None,
        nadir: Any = None,
        vectorized: bool = True,
        label: str | None = None,
    ) -> None:
        for what, function in (("objectives", objectives), ("constraints", constraints)):
            if function is not None and not callable(function):
                raise InputError(f"`{what}` must be one function, not a {type(function).__name__}.")
        for given in (variable_names, objective_names, constraint_names):
            if isinstance(given, str):
                raise InputError(f"Names come as a list: write [{given!r}].")
        names = None if objective_names is None else unique_names(objective_names)
        if maximize is not None:
            maximize = flags(maximize, None if names is None else len(names), "maximize")
            names = names or numbered("f", len(maximize))
        if constraints is None and not constraint_names:
            constraint_names = ()
        super().__init__(
            space=Space.checked(lower, upper, integer, variable_names),
            model=None if objectives is None else _Functions(objectives, constraints),
            vectorized=vectorized,
            objective_names=names,
            constraint_names=None if constraint_names is None else unique_names(constraint_names),
            maximize=maximize,
            ideal=ideal,
            nadir=nadir,
            label=label,
        )
