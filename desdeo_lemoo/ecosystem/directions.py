"""The classic web API keeps a problem's directions apart from it, and the two need not agree."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np

from desdeo_lemoo.core.errors import InputError
from desdeo_lemoo.core.inputs import named_vector
from desdeo_lemoo.core.problem import Problem
from desdeo_lemoo.ecosystem import classic
from desdeo_lemoo.ecosystem.convert import as_problem


def with_directions(problem: Any, minimize: str | Sequence[int]) -> Problem:
    """The problem as the flags have it. Where it may as well mean the opposite, it is refused."""
    converted = as_problem(problem)
    names = converted.objective_names or ()
    try:
        flags = named_vector(json.loads(minimize) if isinstance(minimize, str) else minimize, names, "`minimize` flag")
    except json.JSONDecodeError:
        raise InputError(f"The `minimize` flags must be a list, not {minimize!r}.") from None
    if not np.isin(flags, (1, -1)).all():
        raise InputError(f"Each `minimize` flag must be 1 or -1, not {minimize!r}.")
    maximize = flags < 0
    if classic.is_discrete(problem):
        # The API takes the least values for the ideal whatever the flags are, so the ends say nothing.
        for i in np.flatnonzero(maximize & (np.max(problem.objectives, axis=0) <= 0)):
            raise _unclear(names[i], "no value is positive, so they may be negated already")
        return classic.discrete_problem(problem, maximize)

    stated = converted.ideal is not None
    own = np.asarray(converted.maximize)
    implied = np.asarray(converted.ideal) > np.asarray(converted.nadir) if stated else maximize | own
    for i in np.flatnonzero(implied != maximize):
        flagged, other = ("maximised", "minimised") if maximize[i] else ("minimised", "maximised")
        source = "its ideal and nadir say" if stated else "the problem says"
        raise _unclear(names[i], f"its flag says that it is {flagged}, but {source} that it is {other}")
    return converted.changed(maximize=maximize)


def _unclear(name: str, reason: str) -> InputError:
    return InputError(
        f"The direction of {name!r} is unclear: {reason}. Give its true values, with -1 if they are to be maximised."
    )
