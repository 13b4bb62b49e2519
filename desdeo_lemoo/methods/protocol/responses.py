"""Read a decision maker's response, in whatever form it comes."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from desdeo_lemoo.core.errors import InputError
from desdeo_lemoo.ecosystem.preferences import as_preference
from desdeo_lemoo.preferences.preference import Preference, Situation, StatedPreference
from desdeo_lemoo.preferences.reference_point import ReferencePoint


def preference_in(response: Any, expected: type[Preference]) -> Preference | StatedPreference | None:
    """Plain values are of the `expected` kind. None means to go on with the last preference."""
    if isinstance(response, Mapping) and ("reference_point" in response or "satisfied" in response):
        response, expected = response.get("reference_point"), ReferencePoint
    if response is None or isinstance(response, StatedPreference):
        return response
    return as_preference(response) or expected.from_values(response)


def checked(preference: Preference | StatedPreference, situation: Situation) -> StatedPreference:
    if isinstance(preference, Preference):
        return StatedPreference(preference.kind, preference.rows(situation))
    if preference.rows.shape[1] != len(situation.scale.names):
        raise InputError("That preference was given for another problem.")
    return preference


def size_of(point: Any) -> int:
    """How many objectives a reference point is for; at least 1."""
    return max(len(point) if isinstance(point, Mapping) else np.array(point, dtype=object).size, 1)
