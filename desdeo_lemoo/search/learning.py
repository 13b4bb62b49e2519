"""The default learning mode: rules say where good designs can lie, and models say which to evaluate."""

from desdeo_lemoo.evaluation.evaluator import Evaluating
from desdeo_lemoo.models.landscape import LEAST_DESIGNS, MOST_AXES, MOST_OUTPUTS
from desdeo_lemoo.search.bayesian.steps import FarSteps, NearSteps, noisy_step
from desdeo_lemoo.search.local.multistart import Multistart
from desdeo_lemoo.search.rebalancing import CLEAR_CHANGE, Rebalancing, has_settled
from desdeo_lemoo.search.state import WORTHWHILE, Search

# All tuned.
FAR_EVERY = 4
"""While near steps go on, a far one comes after so many generations without gain."""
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
    """Near steps lead while they gain. Then cheap descents and far steps share the generations.

    The three switches leave a part out, mostly to measure what it gives.
    """

    name = "learning"

    def __init__(self, search: Search, near: bool = True, far: bool = True, descents: bool = True) -> None:
        self.search = search
        self._near, self._far, self._multistart = NearSteps(search), FarSteps(search), Multistart(search)
        self._has_near, self._has_far, self._has_descents = near, far, descents
        self._idle = 0
        self._far_owed = 0.0
        self._last_led_to = search.best
        self._rebalancing: Rebalancing | None = None

    def step(self) -> Evaluating[None]:
        search, best = self.search, self.search.best
        yield from self._next()
        self._idle = 0 if search.goal.gain(best, search.best) > WORTHWHILE else self._idle + 1

    def _next(self) -> Evaluating[None]:
        search, near = self.search, self._near
        if not self._suits_gaussian_processes():
            return self._multistart.step()
        if search.archive.noisy:
            return noisy_step(search, search.batch())
        if rebalancing := self._rebalancing_under_way():
            return rebalancing.step()
        if near.stalled and search.goal.gain(self._last_led_to, search.best) > NEW_PLACE:
            near.resume(RESUMING_SHARE)
            self._far.resume()
        if self._has_near and not near.stalled:
            self._last_led_to = search.best
            search.find_penalties()
            is_far = self._has_far and self._idle % FAR_EVERY == FAR_EVERY - 1
            return self._far_step() if is_far else near.step(search.batch())
        if self._suspects_noise():
            near.unexplained = 0.0
            return search.evaluator.look_for_noise(search.best)
        return self._far_step() if self._is_far_steps_turn() else self._multistart.step(near.radius)

    def _rebalancing_under_way(self) -> Rebalancing | None:
        """One is tried from each clearly better design at which the search settles."""
        search, last = self.search, self._rebalancing
        if (not last or search.goal.gain(last.origin, search.best) > CLEAR_CHANGE) and has_settled(search):
            self._rebalancing = last = Rebalancing(search)
        return last if last and not last.finished and not last.is_waiting else None

    def _suits_gaussian_processes(self) -> bool:
        search = self.search
        outputs = search.archive.objective_count + (search.archive.constraint_count or 0)
        small = search.space.dimension <= MOST_AXES and outputs <= MOST_OUTPUTS
        return small and len(search.trusted_memory()) >= LEAST_DESIGNS

    def _suspects_noise(self) -> bool:
        search = self.search
        is_open = search.evaluator.may_look_for_noise and not search.evaluator.repeats
        return is_open and self._near.unexplained > SUSPECT_NOISE and len(search.memory) >= 2 * search.patience

    def _is_far_steps_turn(self) -> bool:
        is_owed = self._far_owed > 0
        share = FAR_SHARE if self._multistart.has_converged else FAR_SHARE_DESCENDING
        if not self.search.trusted(self.search.memory).all():
            share = FAR_SHARE_WITH_FAILURES * self._multistart.has_converged
        self._far_owed += min(share, self._far.worth) - is_owed
        return self._has_far and (is_owed or not self._has_descents)

    def _far_step(self) -> Evaluating[None]:
        search, best = self.search, self.search.best
        yield from self._far.step(search.batch())
        if search.goal.gain(best, search.best) > WORTHWHILE:
            self._near.resume(RESUMING_SHARE * self._far.radius)
