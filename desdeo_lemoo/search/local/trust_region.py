"""The rules for a trust region's size. They evaluate nothing and keep no state."""

from dataclasses import dataclass

# The ratio test of Conn, Gould and Toint's "Trust-Region Methods". The values are tuned.
GOOD_RATIO, POOR_RATIO = 0.5, 0.1
GROWTH, SHRINKAGE, MOST_SHRINKAGE = 2.0, 0.7, 0.4
AT_BARRIER = 0.9
AFTER_GEOMETRY, AFTER_NOTHING = 0.2, 0.1
"""The factors on the radius when the models promise no gain."""


@dataclass(frozen=True)
class Outcome:
    """What came of evaluating the models' best point."""

    length: float
    """Of the step, along the axis that it moves most."""
    promised: float
    gained: float
    blocked: bool = False
    """Whether it failed, or ran into a penalty or a jump."""
    excused: bool = False
    """Whether this is the first miss of models that lack designs in some direction."""


def next_radius(radius: float, outcome: Outcome) -> float:
    """Grow after a step that kept its promise, and shrink after one that the models are to blame for.

    The result lies between `MOST_SHRINKAGE` times the radius and 1.
    """
    if outcome.gained > 0:
        if outcome.gained > GOOD_RATIO * outcome.promised:
            return min(max(SHRINKAGE * radius, GROWTH * outcome.length), 1.0)
        return SHRINKAGE * radius if outcome.gained < POOR_RATIO * outcome.promised else radius
    if outcome.blocked:
        return AT_BARRIER * radius  # the barrier has moved, which says nothing against the models
    if outcome.excused:
        return radius
    return max(min(SHRINKAGE * radius, outcome.length), MOST_SHRINKAGE * radius)
