"""Whether more evaluations are likely to help."""

from desdeo_lemoo.search.state import Search

RECENT = 1 / 3
RECENT_GAIN = 2e-3


def may_improve(search: Search) -> bool:
    """True while nothing is feasible, and while the latest third of the archive still brought a gain."""
    archive = search.archive
    earlier = archive.rows[: int((1 - RECENT) * len(archive))]
    if len(earlier) == 0 or not search.is_feasible(search.best):
        return True
    return search.goal.gain(int(search.goal.order(earlier)[0]), search.best) > RECENT_GAIN
