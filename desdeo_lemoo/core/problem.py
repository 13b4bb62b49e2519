"""The one form that every kind of problem takes inside the package."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from desdeo_lemoo.core.arrays import Floats, Mask
from desdeo_lemoo.core.errors import InputError
from desdeo_lemoo.core.inputs import Values, flags, listed, numbered, unique_names
from desdeo_lemoo.core.limits import MAX_OBJECTIVES, check_limit
from desdeo_lemoo.core.outputs import Outputs
from desdeo_lemoo.core.space import Space

Model = Callable[[Floats], Any]
"""Designs to (objectives, constraints or None), or one design to its `Evaluation`.

They are in the user's units and signs. A constraint holds at >= 0, and an equality is two: -h and h.
"""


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
    ideal: Values | None = None
    """Infinite where it is unknown, like `nadir`."""
    nadir: Values | None = None
    label: str | None = None
    """Tells apart problems with the same variables when a saved run is opened."""
    source_digest: str | None = None
    """Of the file that the problem came from. Results are void once it has changed."""
    outputs: Outputs | None = None
    """For a problem whose outputs have names."""
    baseline: Floats | None = None
    noisy: bool | None = None
    """None if that is for the run to find out."""
    has_recourse: bool = False
    """Whether some variables act in only some scenarios, so that no search in one scenario could find them."""

    def changed(self, **fields: Any) -> "Problem":
        return Problem(**vars(self) | fields)

    def __post_init__(self) -> None:
        if self.objective_names is not None:
            check_limit(len(self.objective_names), MAX_OBJECTIVES, "objectives")


def in_named_order(results: Any, names: Sequence[str] | None) -> Any:
    """A DataFrame, Series or dict that labels its results is read by those labels, whatever their order."""
    if not isinstance(results, pd.DataFrame | pd.Series | Mapping) or (labels := list(results.keys())) == []:
        return results
    names = names or (own if set(labels) == set(own := numbered("f", len(labels))) else None)
    if names and any(isinstance(label, str) for label in labels):
        if lacking := [name for name in names if labels.count(name) != 1]:
            raise InputError(f"The results need one column for {listed(lacking)}, but are labelled {listed(labels)}.")
        labels = list(names)
    return pd.DataFrame({i: np.atleast_1d(results[label]) for i, label in enumerate(labels)})


@dataclass(frozen=True)
class _Functions:
    objectives: Callable[[Floats], Any]
    constraints: Callable[[Floats], Any] | None
    objective_names: tuple[str, ...] | None
    constraint_names: tuple[str, ...] | None

    def __call__(self, x: Floats) -> tuple[Any, Any]:
        # Each gets a copy, since some functions change their input.
        objectives = in_named_order(self.objectives(x.copy()), self.objective_names)
        if self.constraints is None:
            return objectives, None
        constraints = in_named_order(self.constraints(x.copy()), self.constraint_names)
        return objectives, np.nan if constraints is None else constraints


class FunctionProblem(Problem):
    """A problem made of plain functions.

    The functions map an `(n, variables)` array to `(n, outputs)`, or with `vectorized=False` one
    design to its outputs. A constraint holds at `>= 0`. `maximize` and `integer` are one boolean per
    column. `objectives` is None when designs are evaluated outside Python, through `ask` and `tell`;
    then `constraint_names` says which constraints there are. `noisy` says whether a design's results differ
    between evaluations; by default we find that out.
    """

    def __init__(
        self,
        objectives: Callable[[Floats], Any] | None,
        lower: Values,
        upper: Values,
        *,
        constraints: Callable[[Floats], Any] | None = None,
        maximize: Sequence[bool] | Mask | None = None,
        integer: Sequence[bool] | Mask | None = None,
        variable_names: Sequence[str] | None = None,
        objective_names: Sequence[str] | None = None,
        constraint_names: Sequence[str] | None = None,
        ideal: Values | None = None,
        nadir: Values | None = None,
        noisy: bool | None = None,
        vectorized: bool = True,
        label: str | None = None,
    ) -> None:
        for what, function in (("objectives", objectives), ("constraints", constraints)):
            if function is not None and not callable(function):
                raise InputError(f"`{what}` must be one function, not a {type(function).__name__}.")
        for given in (variable_names, objective_names, constraint_names):
            if isinstance(given, str):
                raise InputError(f"Names come as a list: write [{given!r}].")
        names = given_names = None if objective_names is None else unique_names(objective_names)
        if maximize is not None:
            maximize = flags(maximize, None if names is None else len(names), "maximize")
            names = names or numbered("f", len(maximize))
        if constraints is None and not constraint_names:
            constraint_names = ()
        limits = None if constraint_names is None else unique_names(constraint_names)
        super().__init__(
            space=Space.checked(lower, upper, integer, variable_names),
            model=None if objectives is None else _Functions(objectives, constraints, given_names, limits),
            vectorized=vectorized,
            objective_names=names,
            constraint_names=limits,
            maximize=maximize,
            ideal=ideal,
            nadir=nadir,
            label=label,
            noisy=noisy,
        )
