"""DESDEO 2's preference objects, of its web API and of its evolutionary methods."""

from typing import Any

from desdeo_lemoo.core.errors import InputError
from desdeo_lemoo.ecosystem.desdeo2 import is_desdeo2
from desdeo_lemoo.preferences.bounds import Bounds
from desdeo_lemoo.preferences.non_preferred_solutions import NonPreferredSolutions
from desdeo_lemoo.preferences.preference import Preference
from desdeo_lemoo.preferences.preferred_ranges import PreferredRanges
from desdeo_lemoo.preferences.preferred_solutions import PreferredSolutions
from desdeo_lemoo.preferences.reference_point import ReferencePoint


def as_preference(given: Any) -> Preference | None:
    """None for plain values, which do not say what kind of preference they are."""
    if isinstance(given, Preference):
        return given
    if not is_desdeo2(given):
        return None
    match dict(vars(given)):
        case {"preference_type": "reference_point", "aspiration_levels": point}:
            return ReferencePoint(point)
        case {"name": "reference_point", "preference": point}:
            return ReferencePoint(point)
        case {"preference_type": "bounds", "lower_bounds": lower, "upper_bounds": upper}:
            return Bounds(lower=lower, upper=upper)
        case {"preferred_ranges": ranges}:
            return PreferredRanges(ranges)
        case {"aspiration_levels": better, "reservation_levels": worse}:
            return PreferredRanges({symbol: [better.get(symbol), worse.get(symbol)] for symbol in better | worse})
        case {"preferred_solutions": solutions} | {"name": "preferred_solutions", "preference": solutions}:
            return PreferredSolutions(solutions)
        case {"non_preferred_solutions": solutions} | {"name": "non_preferred_solutions", "preference": solutions}:
            return NonPreferredSolutions(solutions)
    raise InputError(f"DESDEO's {type(given).__name__} is not a preference.")
