"""The default learning mode: rules say where good designs can lie, and models say which to evaluate."""

from desdeo_lemoo.evaluation.evaluator import Evaluating
from desdeo_lemoo.search.bayesian import BayesianSearch
from desdeo_lemoo.search.multistart import RESUMING_RADIUS, Multistart
from desdeo_lemoo.search.state import WORTHWHILE, Search

MOST_AXES, MOST_OUTPUTS = 40, 40
"""Beyond these, Gaussian processes cost too much time, and the cheap local models work alone."""
LEAST_DESIGNS = 3

# All tuned.
FAR_EVERY = 4
"""While near steps go on, a far one comes after so many generations without gain."""
FAR_SHARE_DESCENDING, FAR_SHARE = 0.3, 0.75
"""The far steps' share of the generations while a descent is still improving the best design, and after that."""
FAR_PATIENCE = 60
"""After so many far steps in vain, their share falls with the square of that number."""
NO_HOPE, NO_HOPE_COUNT = 1e-7, 10
"""A far step that expected less than the first counts as the second number of steps in vain."""
SUSPECT_NOISE = 1e-3
"""When near steps stall with this much unexplained, one repeat shows whether the function is noisy."""


class LearningMode:
    """Gaussian processes lead while their near steps gain. Then descents and far steps share the rest."""

    name = "learning"

    def __init__(self, search: Search) -> None:
        self.search = search
        self.bayesian = BayesianSearch(search)
        self.multistart = Multistart(search)
        self._idle = 0
        self._far_in_vain = 0.0
        self._far_owed = 0.0

    def step(self) -> Evaluating[None]:
        search, best = self.search, self.search.best
        yield from self._next()
        self._idle = 0 if search.goal.gain(best, search.best) > WORTHWHILE else self._idle + 1

    def _next(self) -> Evaluating[None]:
        search, bayesian = self.search, self.bayesian
        if not self._can_model():
            return self.multistart.step()
        if search.archive.noisy:
            return bayesian.step_noisy(search.batch())
        if not bayesian.stalled:
            search.find_penalties()
            return self._far() if self._idle % FAR_EVERY == FAR_EVERY - 1 else bayesian.step_near(search.batch())
        if (
            bayesian.unexplained > SUSPECT_NOISE
            and search.archive.declared_noisy is None
            and not search.archive.repeats
        ):
            return search.repeat(search.best)

        is_far = self._far_owed > 0
        share = FAR_SHARE if self.multistart.has_converged else FAR_SHARE_DESCENDING
        self._far_owed += min(share, (FAR_PATIENCE / (self._far_in_vain + 1)) ** 2) - is_far
        self.multistart.first_radius = max(bayesian.radius, RESUMING_RADIUS)
        return self._far() if is_far else self.multistart.step()

    def _can_model(self) -> bool:
        search = self.search
        outputs = search.archive.objective_count + (search.archive.constraint_count or 0)
        small = search.space.dimension <= MOST_AXES and outputs <= MOST_OUTPUTS
        return small and len(search.trusted_memory()) >= LEAST_DESIGNS

    def _far(self) -> Evaluating[None]:
        search, best = self.search, self.search.best
        yield from self.bayesian.step_far(search.batch())
        if search.goal.gain(best, search.best) > WORTHWHILE:
            self._far_in_vain /= 2
        else:
            self._far_in_vain += NO_HOPE_COUNT if self.bayesian.expected_far < NO_HOPE else 1
