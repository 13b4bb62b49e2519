"""Whether more evaluations are likely to help."""

from desdeo_lemoo.search.state import Search

# Both tuned.
LEAST_PATIENCES = 3
"""Fewer evaluations without gain show nothing."""
RECENT_GAIN = 2e-3
"""As a share of the fitness's range."""


def may_improve(search: Search) -> bool:
    """True while nothing is feasible, the designs are few, or the latter half of the search still gained."""
    rows, least = search.archive.rows, LEAST_PATIENCES * search.patience
    if len(rows) < least or not search.is_feasible(search.best):
        return True
    recent = min(max(search.evaluator.spent // 2, least), len(rows) // 2)
    return search.goal.gain(int(search.goal.order(rows[:-recent])[0]), search.best) > RECENT_GAIN
