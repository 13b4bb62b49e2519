"""NIMBUS's classification of the objectives."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.core.errors import InputError
from desdeo_lemoo.core.inputs import Values, as_number
from desdeo_lemoo.core.scale import Scale
from desdeo_lemoo.preferences.fitness import HighestPlane
from desdeo_lemoo.preferences.interest import RegionOfInterest
from desdeo_lemoo.preferences.limits import Limit
from desdeo_lemoo.preferences.preference import Aim, Preference, Situation
from desdeo_lemoo.preferences.reading import per_objective

SAME = 1e-5
"""In ranges. A level this near the current value, the ideal or the nadir means it."""
_CLASSES = '"<" (improve), ("<=", level), "=" (keep), (">=", level) or "0" (free)'


@dataclass(frozen=True, eq=False)
class Classification(Preference):
    """What should happen to each objective of the current design, in a list or a dict by name.

    "<" is to improve, ("<=", level) to improve up to a level, "=" to stay at least as good, (">=", level) to worsen
    no further than a level, and "0" to change freely. The signs mean the same for a maximised objective. A plain number
    is read as DESDEO 2 does, by comparing it with the current value, the ideal and the nadir. `current` gives the
    objectives of another design than the latest answer's.
    """

    classes: Any
    current: Values | None = None

    kind = "classification"
    title = "Classification"
    prompt = f"Give each objective of the current design a class: {_CLASSES}."
    asked_by = "classification_preference"
    has_limits = True
    needs_answer = True

    def rows(self, situation: Situation) -> Floats:
        """The current values; those to improve toward; and the worst that are allowed."""
        scale = situation.scale
        if not scale.complete or (self.current is None and len(situation.offered) == 0):
            raise InputError(
                "A classification is of a current design: get an answer first, or start() and pass current=."
            )
        current = situation.offered[0] if self.current is None else scale.point(self.current, "current design")
        entries = per_objective(self.classes, scale, "classes")
        wanted, worst = np.transpose([_levels(entry, i, current[i], scale) for i, entry in enumerate(entries)])
        if np.isnan(wanted).all() or (worst == current).all():
            raise InputError("A classification needs an objective that should improve, and one that may get worse.")
        return np.array([current, wanted, worst])

    @staticmethod
    def aim(rows: Floats, scale: Scale) -> Aim:
        _, wanted, worst = rows
        fitness = HighestPlane.achievement(scale.normalise(wanted))
        limits = tuple(Limit.on(scale, i, worst[i], not scale.maximize[i]) for i in np.flatnonzero(~np.isnan(worst)))

        def interest(front: Floats) -> RegionOfInterest:
            return RegionOfInterest.around(front[[fitness(front).argmin()]], front)

        return Aim(fitness, interest, limits)

    @staticmethod
    def columns(rows: Floats) -> dict[str, Floats]:
        return {"Before": rows[0], "Improve toward": rows[1], "No worse than": rows[2]}


def _levels(entry: Any, i: int, current: float, scale: Scale) -> tuple[float, float]:
    """One objective's value to improve toward, and its worst allowed value."""
    name = scale.names[i]
    label, given = entry if isinstance(entry, tuple | list) and len(entry) == 2 else (entry, None)
    if not isinstance(label, str):
        label, given = None, entry
    level = as_number(given)
    gain = scale.sign[i] * (current - level) / scale.range[i]
    if label is None and np.isfinite(level):
        is_at = np.abs(np.array([current, scale.nadir[i], scale.ideal[i]]) - level) <= SAME * scale.range[i]
        label = ("=", "0", "<")[is_at.argmax()] if is_at.any() else "<=" if gain > 0 else ">="
    if label not in ("<", "<=", "=", ">=", "0") or (label in ("<=", ">=") and not np.isfinite(level)):
        raise InputError(f"The class of {name!r} must be {_CLASSES}, not {entry!r}.")
    if (label == "<=" and gain < 0) or (label == ">=" and gain > 0):
        side = "better" if label == "<=" else "worse"
        raise InputError(f"The level of {name!r} for {label!r} must be {side} than its current value, {current:.6g}.")
    wanted = {"<": scale.ideal[i], "<=": level}.get(label, np.nan)
    return wanted, {">=": level, "0": np.nan}.get(label, current)
