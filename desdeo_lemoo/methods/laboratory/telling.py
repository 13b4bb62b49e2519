"""Work out which trial a user's result is for: one that waits, one that has its result, or one of their own."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from desdeo_lemoo.core.arrays import Floats, Mask
from desdeo_lemoo.core.errors import InputError
from desdeo_lemoo.core.inputs import last_digit
from desdeo_lemoo.core.outputs import Outputs
from desdeo_lemoo.core.result import Evaluation
from desdeo_lemoo.core.space import Space
from desdeo_lemoo.evaluation.trials import Log, Purpose, State, Trial

LOST_DIGITS = 1e-6
"""A value within this share of another is the same one, written with seven digits."""
NEGLIGIBLE = 1e-3
"""But only within this share of its range, which may be tiny beside the value."""
AS_BUILT = 0.1
"""A design within this share of each range stands in for the one that was asked for."""
RECENT, FINE_SHARE = 20, 0.25
"""A user writes as many digits as this share of the recent results has. Others may end in zeros."""


@dataclass(eq=False)
class Told:
    """One result. `number` is the trial that its row names, which counts only if the design fits that trial."""

    result: Evaluation
    number: int | None = None


class Telling:
    """Puts the results of one call into the log."""

    def __init__(self, log: Log, outputs: Outputs | None, told: list[Told]) -> None:
        self.log, self.space, self.outputs, self.told = log, log.archive.space, outputs, told
        self._known: dict[bytes, list[Trial]] = defaultdict(list)
        for trial in log.trials.values():
            if trial.result is not None:
                self._known[trial.result.design.tobytes()].append(trial)
        self._waiting = [trial for trial in log.waiting.values() if trial.result is None]
        self._take_known_digits()

    def correct(self) -> None:
        """Each result takes the place of its trial's, or of its design's last one."""
        targets = [self._to_correct(told) for told in self.told]
        for told, trials in zip(self.told, targets, strict=True):
            for trial in trials:
                self.log.record(trial.number, self.merged(trial, told.result))

    def add(self) -> None:
        named, contradicting, others = self._by_number()
        for known in contradicting.values():
            raise InputError(
                f"Trial {known.number} already has another result. To correct it, tell it with replace=True or "
                "--replace. For a second run of its design, leave the number out."
            )
        answered = named | self._matched(others)
        for told in (*named, *others):
            if (trial := answered.get(told) or self._incomplete(told)) is None:
                self._add_own(told.result)
            elif trial.result is None or not is_copy(trial.result, told.result):
                is_same = trial.result is None and _same(self.space, told.result.design, trial.design[None])[0]
                result = replace(told.result, design=trial.design) if is_same else told.result
                self.log.record(trial.number, self.merged(self.log.trials[trial.number], result))

    def conflicts(self) -> dict[Told, Trial]:
        """The results that may correct a trial's or repeat its design, with that trial. The log stays as it is."""
        named, found, others = self._by_number()
        matched, taken = self._matched(others), set(named.values())
        for told in self.told:  # a table that still has the old result brings a repeat
            taken |= {t for t in self._of_design(told) if t.result and is_copy(t.result, told.result)}
        for told in others:
            free = [t for t in self._of_design(told) if t not in taken and t.state in (State.DONE, State.FAILED)]
            if free and told not in matched and self._incomplete(told) is None:
                found[told] = free[0]
                taken.add(free[0])
        return found

    def merged(self, trial: Trial, new: Evaluation) -> Evaluation:
        """The outputs that the new result lacks are the trial's earlier ones."""
        if (old := trial.result) is None:
            return new
        if new.is_partial and old.failure is None:
            if self.outputs is None:
                values = np.where(np.isnan(new.values), old.values, new.values)
                new = Evaluation(new.design, *np.split(values, [len(new.objectives)]))  # type: ignore[arg-type]
            else:
                new = self.outputs.read(new.design, old.outputs | new.outputs, may_lack=True)
        return replace(new, cost=old.cost)

    def _by_number(self) -> tuple[dict[Told, Trial], dict[Told, Trial], list[Told]]:
        """The results that name a trial, those of them that contradict its result, and the new ones that name none."""
        named = {told: trial for told in self.told if (trial := self._named(told)) is not None}
        contradicting = {
            told: trial
            for told, trial in named.items()
            if trial.result is not None and trial.state is not State.WAITING and not is_copy(trial.result, told.result)
        }
        self._waiting = [trial for trial in self._waiting if trial not in named.values()]
        others = self._without_copies([told for told in self.told if told not in named], list(named.values()))
        return named, contradicting, others

    def _take_known_digits(self) -> None:
        from scipy.spatial import KDTree

        new = [told for told in self.told if told.result.design.tobytes() not in self._known]
        if new and self._known and self.space.dimension:
            designs = np.array([np.frombuffer(key) for key in self._known])
            points = self.space.encode(np.array([told.result.design for told in new]))
            for told, nearest in zip(new, KDTree(self.space.encode(designs)).query(points)[1], strict=True):
                is_waiting = any(np.array_equal(told.result.design, trial.design) for trial in self._waiting)
                if not is_waiting and _same(self.space, told.result.design, designs[[nearest]])[0]:
                    told.result = replace(told.result, design=designs[nearest])

    def _named(self, told: Told) -> Trial | None:
        """A user's sheet may have numbers of its own, which name other designs."""
        if (trial := self.log.trials.get(told.number or 0)) is None:
            return None
        if trial.result is None:
            return trial if _distances(self.space, told.result.design, trial.design[None])[0] <= AS_BUILT else None
        forms = np.array([trial.design, trial.result.design])
        return trial if _same(self.space, told.result.design, forms).any() else None

    def _of_design(self, told: Told) -> list[Trial]:
        return self._known.get(told.result.design.tobytes(), [])

    def _to_correct(self, told: Told) -> list[Trial]:
        named, trials = self._named(told), [t for t in self._of_design(told) if t.state is not State.WITHDRAWN]
        if named is not None:
            return [named]
        if not trials:
            raise InputError(f"There is no result to replace for {self.space.values(told.result.design)}.")
        # A repeat that gave the same was wrong in the same way.
        alike = [t for t in trials if t.result and trials[-1].result and is_copy(t.result, trials[-1].result)]
        return trials[-1:] if self.log.archive.noisy else alike

    def _without_copies(self, told: list[Told], taken: list[Trial]) -> list[Told]:
        """A table with more equal rows than the log has brings new replicates.

        A design that is asked for again gives a copy too. So that counts, unless other rows show an old table.
        """
        copies, used = set[Told](), set(taken)
        for each in told:
            same = (t for t in self._of_design(each) if t not in used and t.result and is_copy(t.result, each.result))
            if (trial := next(same, None)) is not None:
                copies.add(each)
                used.add(trial)
        if copies and all(each.result.cost for each in copies):
            matched = self._matched(told, only_rounded=copies)
            copies = set() if all(each in matched or self._incomplete(each) for each in copies) else copies
        return [each for each in told if each not in copies]

    def _matched(self, told: list[Told], only_rounded: Collection[Told] = ()) -> dict[Told, Trial]:
        """The trial that waits for each result, if one does."""
        from scipy.optimize import linear_sum_assignment

        told = [each for each in told if self._incomplete(each) is None]
        if not told or not self._waiting:
            return {}
        space, waiting = self.space, np.array([trial.design for trial in self._waiting])
        known, rounding = np.reshape([np.frombuffer(key) for key in self._known], (-1, waiting.shape[1])), None
        distances = np.array([_distances(space, each.result.design, waiting) for each in told])
        for i in np.flatnonzero(distances.min(axis=1) <= AS_BUILT):
            made = told[i].result.design
            if told[i].result.cost == 0:  # an earlier experiment was not made for any trial
                distances[i, ~_same(space, made, waiting)] = np.inf
            elif told[i] in only_rounded or _distances(space, made, known).min(initial=np.inf) < distances[i].min():
                if rounding is None:
                    rounding = _rounding(np.vstack([known[-RECENT:], *(each.result.design for each in told[-RECENT:])]))
                distances[i, (np.abs(waiting - made) > rounding).any(axis=1) & ~_same(space, made, waiting)] = np.inf
        costs = np.where(distances <= AS_BUILT, distances**0.5, len(told) + 1)  # the root keeps exact matches together
        pairs = zip(*linear_sum_assignment(costs), strict=True)
        return {told[i]: self._waiting[j] for i, j in pairs if distances[i, j] <= AS_BUILT}

    def _incomplete(self, told: Told) -> Trial | None:
        """A trial of this design that has only some of its outputs."""
        latest = (self.log.trials[trial.number] for trial in self._of_design(told))
        return next((t for t in latest if t.result and t.result.is_partial and t.state is not State.WITHDRAWN), None)

    def _add_own(self, result: Evaluation) -> None:
        """A result takes the place of its design's failures."""
        log, earlier = self.log, self._known.get(result.design.tobytes(), [])
        if result.failure is None and not result.is_partial and all(t.state is State.FAILED for t in earlier):
            for trial in earlier:
                log.withdraw(trial.number)
        log.open(result.design, Purpose.OWN, result)


def _distances(space: Space, design: Floats, others: Floats) -> Floats:
    """The largest difference in any variable, as a share of its range. Another choice is never near."""
    apart = np.abs(space.encode(others) - space.encode(design))
    distances = np.where(space.unordered & (apart > 0), np.inf, apart).max(axis=1, initial=0)
    own = len(space.of_designs.names)
    is_alike = (space.locates(others) == space.locates(design[None])) & (others == design)[:, own:].all(axis=1)
    return np.where(is_alike, distances, np.inf)


def _rounding(designs: Floats) -> Floats:
    """How far each variable may have been rounded, by its last digit, which may go in steps of five."""
    last_digits = [[last_digit(value) for value in x] for x in designs.tolist()]
    return 2.5 * 10.0 ** np.quantile(last_digits, FINE_SHARE, axis=0, method="lower")


def _same(space: Space, design: Floats, others: Floats) -> Mask:
    size = np.maximum(np.abs(space.lower), np.abs(space.upper))
    is_close = (np.abs(others - design) <= LOST_DIGITS * size).all(axis=1)
    return is_close & (_distances(space, design, others) <= NEGLIGIBLE)


def is_copy(known: Evaluation, told: Evaluation) -> bool:
    """Whether what is told adds nothing."""
    if known.failure or told.failure:
        return bool(known.failure and (told.failure or told.is_partial))
    if known.values.shape != told.values.shape:
        return False
    same = np.isclose(known.values, told.values, rtol=LOST_DIGITS, atol=0) | np.isnan(told.values)
    return bool(same.all()) and (not known.is_partial or told.outputs.keys() <= known.outputs.keys())
