"""The default learning mode: rules say where good designs can lie, and models say which to evaluate."""

import numpy as np

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.evaluation.evaluator import Evaluating
from desdeo_lemoo.models.landscape import LEAST_DESIGNS
from desdeo_lemoo.search.bayesian.steps import FarSteps, NearSteps
from desdeo_lemoo.search.local.multistart import Multistart
from desdeo_lemoo.search.noise import noisy_step
from desdeo_lemoo.search.rebalancing import CLEAR_CHANGE, Rebalancing, has_settled
from desdeo_lemoo.search.sampling import first_sample_size, in_widest_gaps
from desdeo_lemoo.search.state import WORTHWHILE, Search

# All tuned.
FAR_SHARE_PER_WAIT, MOST_FAR_SHARE = 0.25, 0.5
"""While near steps go on, far ones get this share of the generations for each `Search.patience` without gain."""
FAR_SHARE_DESCENDING, FAR_SHARE = 0.25, 0.8
"""The far steps' greatest share of the generations while a descent is still improving the best design, and after."""
FAR_SHARE_WITH_FAILURES = 0.25
"""Descents know the barriers' rules and planes, and Gaussian processes do not. So far steps then wait for the first."""
NEW_PLACE = 0.1
"""Once the other parts have gained this share of the fitness's range, the Gaussian processes lead again."""
RESUMING_SHARE = 0.25
"""Near steps go on from what a far step found, with at least this share of its radius."""
SUSPECT_NOISE = 1e-3
"""When near steps stall with this much unexplained, one repeat shows whether the function is noisy."""


class LearningMode:
    """Near steps lead while they gain. Then far steps share the generations with cheap `descents`."""

    name = "learning"

    def __init__(self, search: Search, descents: bool = True) -> None:
        self.search = search
        self._near, self._far, self._multistart = NearSteps(search), FarSteps(search), Multistart(search)
        self._has_descents = descents
        self._far_owed, self._places_left = 0.0, first_sample_size(search.space)
        self._last_led_to = search.best
        self._rebalancing: Rebalancing | None = None

    def step(self) -> Evaluating[None]:
        search, near = self.search, self._near
        if not search.landscape.suits_gaussian_processes or len(search.trusted_memory()) < LEAST_DESIGNS:
            return self._multistart.step()
        if search.archive.noisy:
            return noisy_step(search, search.batch())
        if rebalancing := self._rebalancing_under_way():
            return rebalancing.step()
        if near.stalled and search.goal.gain(self._last_led_to, search.best) > NEW_PLACE:
            near.resume(RESUMING_SHARE)
            self._far.resume()
        if not near.stalled:
            self._last_led_to = search.best
            search.find_penalties()
            share = min(FAR_SHARE_PER_WAIT * search.idle / search.patience, MOST_FAR_SHARE)
            return self._far_step() if self._is_far_steps_turn(share) else near.step(search.batch())
        if self._suspects_noise():
            near.unexplained = 0.0
            return search.evaluator.look_for_noise(search.best)
        if (point := self._untried_place()) is not None:
            return self._visit(point)
        share = FAR_SHARE if near.has_converged or self._multistart.has_converged else FAR_SHARE_DESCENDING
        if not search.trusted(search.memory).all():
            share = FAR_SHARE_WITH_FAILURES * self._multistart.has_converged
        is_far = self._is_far_steps_turn(share if self._has_descents else 1)
        return self._far_step() if is_far else self._multistart.step(near.radius)

    def _rebalancing_under_way(self) -> Rebalancing | None:
        """One is tried from each clearly better design at which the search settles."""
        search, last = self.search, self._rebalancing
        if (not last or search.goal.gain(last.origin, search.best) > CLEAR_CHANGE) and has_settled(search):
            self._rebalancing = last = Rebalancing(search)
        return last if last and not last.finished and not last.is_waiting else None

    def _suspects_noise(self) -> bool:
        search = self.search
        is_open = search.evaluator.may_look_for_noise and not search.evaluator.repeats
        return is_open and self._near.unexplained > SUSPECT_NOISE and len(search.memory) >= 2 * search.patience

    def _untried_place(self) -> Floats | None:
        """The first sample and the near steps may have left wide stretches out, and rules and models would too."""
        search = self.search
        if self._places_left <= 0:
            return None
        point = in_widest_gaps(search.space, np.vstack([search.archive.points, search.evaluator.pending]), search.rng)
        self._places_left = 0 if point is None else self._places_left - 1
        return point

    def _visit(self, point: Floats) -> Evaluating[None]:
        yield from self.search.evaluate(point)

    def _is_far_steps_turn(self, share: float) -> bool:
        self._far_owed += min(share, self._far.worth if self._has_descents else 1)
        is_owed = self._far_owed >= 0.5
        self._far_owed -= is_owed
        return is_owed

    def _far_step(self) -> Evaluating[None]:
        search, best = self.search, self.search.best
        yield from self._far.step(search.batch())
        if search.goal.gain(best, search.best) > WORTHWHILE:
            self._near.resume(RESUMING_SHARE * self._far.radius)
