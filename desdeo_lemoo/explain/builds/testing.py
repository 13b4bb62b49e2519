"""Build fresh units of a design, and count those that work. Nothing here rests on a model."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from scipy.special import bdtr

from desdeo_lemoo.core.arrays import Floats, Mask
from desdeo_lemoo.core.scatter import Scatter
from desdeo_lemoo.evaluation.evaluator import Evaluating
from desdeo_lemoo.evaluation.ledger import Request
from desdeo_lemoo.evaluation.trials import Purpose, State
from desdeo_lemoo.explain.builds.reliability import REFUTED, FailingLimit, Reliability
from desdeo_lemoo.explain.regions.binomial import BinomialTest
from desdeo_lemoo.explain.regions.claims import Examiner
from desdeo_lemoo.preferences.goal import Goal

FAILED = "the run itself fails"


def planned_test(samples: int, level: float, required: float, ends_early: bool) -> BinomialTest | None:
    """If it `ends_early`, that is at the miss which refutes the required share."""
    test = BinomialTest.planned(samples, level, ends_early=False, most=required)
    if test is None:
        return None
    refuting = int((bdtr(np.arange(test.samples), test.samples, required) < REFUTED).sum())
    return replace(test, ends_at=max(test.samples - refuting, test.misses_allowed) + 1 if ends_early else test.samples)


class UnitTest:
    """A unit must meet the constraints and the goal's limits. An objective at `penalty_level` is a failure."""

    def __init__(self, examiner: Examiner, goal: Goal, penalty_level: float) -> None:
        self.examiner, self.evaluator, self.archive = examiner, examiner.evaluator, examiner.evaluator.archive
        self._limits, self._scale, self._penalty_level = goal.limits, goal.scale, penalty_level
        self.names = (*self.archive.constraint_names, *(limit.text for limit in goal.limits), FAILED)

    def run(
        self, untested: Reliability, design: Floats, scatters: Mapping[int, Scatter], test: BinomialTest
    ) -> Evaluating[Reliability]:
        """The units are all drawn first, and count in that order. One that breaks a known constraint needs no run."""
        evaluator, space = self.evaluator, self.archive.space
        units = space.units(design, scatters, self.examiner.rng.random((test.samples, len(scatters))))
        seen = {run.tobytes() for run in self.archive.runs.designs[:, : len(design)]}
        for i, rounded in enumerate(space.as_measured(units, design, scatters)):
            if rounded.tobytes() not in seen:  # else it keeps all digits, and so is a fresh run
                units[i] = rounded
                seen.add(rounded.tobytes())
        known = space.known_margins(units)
        broken = np.array([~(known.get(name, np.zeros(len(units))) >= 0) for name in self.names]).T
        broken[:, -1] = ~np.isfinite(units).all(axis=1)
        requests: list[Request | None] = []
        while len(requests) < len(units) and not self.examiner.should_stop():
            if test.is_over(~self._results(requests, broken)[0].any(axis=1)):
                break
            wanted = range(len(requests), min(len(requests) + self.examiner.batch, len(units)))
            for i in wanted:
                requests += [None] if broken[i].any() else evaluator.submit(units[[i]], Purpose.TEST, as_built=True)
            if len(requests) < wanted.stop:
                break
            yield from evaluator.until_a_worker_is_free()
        yield from evaluator.wait(list(filter(None, requests)))
        missed, objectives, altered = self._results(requests, broken)
        if len(missed) == 0:
            return replace(untested, altered=altered)
        bound, good = self.examiner.allowance.judge(test, ~missed.any(axis=1)), test.counted(~missed.any(axis=1))
        *counts, missing = missed[: len(good)].sum(axis=0).tolist()
        names = self._scale.names if objectives else ()
        return replace(
            untested,
            lower_bound=bound,
            samples=len(good),
            share_good=float(good.mean()),
            missing=missing,
            altered=altered,
            limits=tuple(FailingLimit(name, n, None, {}) for name, n in zip(self.names, counts, strict=True) if n),
            means={name: float(np.mean([values[i] for values in objectives])) for i, name in enumerate(names)},
        )

    def _results(self, requests: list[Request | None], broken: Mask) -> tuple[Mask, list[Floats], int]:
        """The limits that each unit misses, up to the first that waits; and how many were made differently.

        Those are left out. A last column marks the withdrawn ones, which count as poor: they may be just those that
        hang or break. Any after the last result have only ended the test.
        """
        missed, objectives, altered, trials = list[Mask](), [], 0, self.evaluator.log.trials
        is_missing = list[bool]()
        for request, misses in zip(requests, broken.copy(), strict=False):
            if request is not None:
                if self.evaluator.ledger.is_pending(request) or not any(run.number for run in request.parts):
                    break
                if len(rows := self.evaluator.rows_of([request], as_asked=True)) == 0:
                    if any(not run.number or trials[run.number].state is State.WITHDRAWN for run in request.parts):
                        missed.append(misses)
                        is_missing.append(True)
                    else:
                        altered += 1
                    continue
                result = self.archive.evaluation(rows[0])
                values = None if result.failure else self._scale.normalise(result.objectives[None])
                misses[-1] = values is None or values.max() >= self._penalty_level
                if values is not None and not misses[-1]:
                    objectives.append(result.objectives)
                    own = [limit.margin(values)[0] for limit in self._limits]
                    misses[:-1] = np.append(result.constraints + self.archive.tolerances, own) < 0
            missed.append(misses)
            is_missing.append(False)
        table = np.column_stack([np.reshape(missed, (-1, len(self.names))), is_missing]).astype(bool)
        return table[: np.flatnonzero(~table[:, -1]).max(initial=-1) + 1], objectives, altered
