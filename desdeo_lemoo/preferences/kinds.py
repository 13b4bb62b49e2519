"""Every kind of stated preference."""

from desdeo_lemoo.core.scale import Scale
from desdeo_lemoo.preferences.bounds import Bounds
from desdeo_lemoo.preferences.classification import Classification
from desdeo_lemoo.preferences.non_preferred_solutions import NonPreferredSolutions
from desdeo_lemoo.preferences.preference import Aim, Preference, StatedPreference
from desdeo_lemoo.preferences.preferred_ranges import PreferredRanges
from desdeo_lemoo.preferences.preferred_solutions import PreferredSolutions
from desdeo_lemoo.preferences.reference_point import ReferencePoint
from desdeo_lemoo.preferences.whole_front import WholeFront

_ASKED_FOR = (ReferencePoint, PreferredSolutions, NonPreferredSolutions, PreferredRanges, Bounds, Classification)

KINDS: dict[str, type[Preference]] = {kind.kind: kind for kind in (*_ASKED_FOR, WholeFront)}
INTERACTION_TYPES: dict[str, type[Preference]] = {kind.title: kind for kind in _ASKED_FOR}
"""Those that a request can ask for, by title."""


def aim_of(stated: StatedPreference, scale: Scale) -> Aim:
    return KINDS[stated.kind].aim(stated.rows, scale)
