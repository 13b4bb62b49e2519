"""One design's result, and the call that makes it."""

import math
import re
import traceback
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.core.errors import InputError
from desdeo_lemoo.core.inputs import has_underscore

MARKED_AS_FAILED = "marked as failed"
TOO_LARGE = 1e100
"""Programs return the largest float to say that they failed, and arithmetic on it overflows."""
AS_MARGIN = (
    "A constraint must give a number that is >= 0 where it holds and negative elsewhere: "
    "write x[:, 1] - 0.5 in place of x[:, 1] >= 0.5."
)


@dataclass(frozen=True, eq=False)
class Evaluation:
    """In the user's units and signs. A failed design has a `failure` and no results. NaN is a result still to come."""

    design: Floats
    objectives: Floats = field(default_factory=lambda: np.empty(0))
    constraints: Floats = field(default_factory=lambda: np.empty(0))
    failure: str | None = None
    cost: int = 1
    """2 for a design that was sent again alone after its batch raised; 0 for one from an earlier run."""
    outputs: dict[str, Any] = field(default_factory=dict)
    """A simulation's outputs by name, which a failed run may have some of."""

    def __post_init__(self) -> None:
        if self.failure is not None:
            object.__setattr__(self, "failure", storable(self.failure))

    @property
    def values(self) -> Floats:
        """The objectives, and then the constraints."""
        return np.concatenate([self.objectives, self.constraints])

    @property
    def is_partial(self) -> bool:
        return self.failure is None and math.isnan(sum(self.objectives.tolist()) + sum(self.constraints.tolist()))


@dataclass(frozen=True, eq=False)
class Crash(Evaluation):
    """A failure that came with a traceback."""

    trace: str = ""


class Unusable(Evaluation):
    """A failure for the name or the form of an output. Unless some design has worked, the problem is refused."""


class UnusableOutput(RuntimeError):
    """A function raises it to fail in that way."""


@lru_cache(maxsize=2**14)
def kind_of_failure(reason: str) -> str:
    """The reason without the numbers that differ from design to design."""
    return re.sub(r"[-+]?\d[\d.e+-]*", "", reason)


def evaluations_from(designs: Floats, objectives: Any, constraints: Any = None) -> list[Evaluation]:
    """Check the shapes of a batch's results. A NaN or infinite result fails its design."""
    _refuse_truth_values(constraints)
    f = _table(objectives, len(designs), "objectives")
    g = np.empty((len(designs), 0)) if constraints is None else _table(constraints, len(designs), "constraints")
    if f.shape[1] == 0:
        raise InputError("The objective function returned no values.")
    both = np.hstack([f, g])
    return [
        Evaluation(x, f[i], g[i]) if usable else Evaluation(x, failure=_not_finite(both[i], f.shape[1]))
        for i, (x, usable) in enumerate(zip(designs, (np.abs(both) < TOO_LARGE).all(axis=1), strict=True))
    ]


def call_model(model: Callable[[Floats], Any], designs: Floats, vectorized: bool) -> list[Evaluation]:
    """Call the user's function once. If a batch raises, each of its designs is tried alone."""
    try:
        results = model(designs if vectorized else designs[0])
    except InputError:  # an adapter found that the problem itself cannot be used
        raise
    except UnusableOutput as error:
        return [Unusable(design, failure=str(error)[:500]) for design in designs]
    except (Exception, SystemExit) as error:
        if len(designs) == 1:
            failure = f"{type(error).__name__}: {error}"[:500]
            return [Crash(designs[0], failure=failure, trace=traceback.format_exc())]
    else:
        if isinstance(results, Evaluation):
            return [results]
        return evaluations_from(designs, *results)
    return [replace(call_model(model, x[None], vectorized)[0], cost=2) for x in designs]


def storable(value: Any) -> Any:
    """A program's messages and file names can hold bytes that are no text."""
    if isinstance(value, str):
        return value.encode(errors="backslashreplace").decode()
    if isinstance(value, dict):
        return {storable(key): storable(item) for key, item in value.items()}
    return list(map(storable, value)) if isinstance(value, list) else value


def _refuse_truth_values(constraints: object) -> None:
    """False would count as 0, at which a constraint holds."""
    if isinstance(constraints, list | tuple):
        for part in constraints:
            _refuse_truth_values(part)
        return
    types = list(constraints.dtypes) if isinstance(constraints, pd.DataFrame) else [np.asarray(constraints).dtype]
    if bool in types:
        raise InputError(f"The constraints are True or False. {AS_MARGIN}")


def _table(values: Any, count: int, what: str) -> Floats:
    try:
        table = np.asarray(values)
        if np.iscomplexobj(table):  # the root of a negative number, say
            table = np.where(table.imag == 0, table.real, np.nan)
        if table.dtype.kind in "USO" and (text := next((c for c in table.flat if has_underscore(c)), None)):
            raise ValueError(f"'{text}' is not one")
        table = table.astype(float)
    except (TypeError, ValueError) as error:
        raise InputError(f"The {what} must be a table of numbers: {error}") from error
    if table.ndim < 2 and (count == 1 or table.size == count):
        return table.reshape(count, -1)
    if table.ndim != 2 or len(table) != count:
        raise InputError(
            f"The {what} of {count} designs have shape {table.shape}, but need one row per design. "
            "If the function takes one design at a time, pass vectorized=False."
        )
    return table


def _not_finite(values: Floats, objectives: int) -> str:
    column = int(np.argmin(np.abs(values) < TOO_LARGE))
    output = f"objective {column + 1}" if column < objectives else f"constraint {column - objectives + 1}"
    return f"{output} is {values[column]}"
