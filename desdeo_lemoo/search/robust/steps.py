"""From a nominal best design to one that works as it is built, in every scenario.

Each round solves for it on the models, and then makes the runs about which those are most in doubt where it matters.
With scenarios, these are the ones that bind.
"""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from scipy.special import ndtr

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.evaluation.evaluator import Evaluating, Evaluator
from desdeo_lemoo.search.robust.chance import Population, draws_for, improved
from desdeo_lemoo.search.robust.units import UnitModel

# All tuned.
CANDIDATES = 96
TURNS, TURNS_WITH_OTHERS = 2, 4
RUNS_PER_ROUND = 3
"""With scatter, whose rounds take more of our own time."""
FEWEST_ROUNDS = 4
"""Many workers must still leave the models some results to learn from."""
BOLD = 0.3
"""The share of the models' doubt that counts while they are being improved."""
SURE = 0.98
"""Without scatter, the chance with which the models must expect a design to be feasible."""
CALM, CALM_ROUNDS = 3e-4, 3
"""The search has settled when so many rounds have changed the expected fitness by less than this share of its range."""
STEP = 1e-3


@dataclass(eq=False)
class RobustSearch:
    model: UnitModel
    point: Floats
    rng: np.random.Generator
    reliability: float
    others: list[Floats] = field(default_factory=list)
    """Points in other places, of which one may suffer less from the scatter or the scenarios."""

    @property
    def chance(self) -> float:
        return self.reliability if self.model.scatters else SURE

    def run(self, evaluator: Evaluator, should_stop: Callable[[], object], settles: bool) -> Evaluating[None]:
        """`evaluator` counts single runs. Unless the search `settles`, it spends them all."""
        calm, last, most_running = 0, np.inf, max(evaluator.remaining // FEWEST_ROUNDS, 1)
        while evaluator.remaining > 0 and not should_stop() and not (settles and calm >= CALM_ROUNDS):
            if len(evaluator.log.under_way) >= most_running:
                yield
                continue
            if (
                best := self.solve(BOLD, TURNS_WITH_OTHERS if self.others else TURNS, evaluator.ledger.pending)
            ) is None:
                break
            calm, last = calm + 1 if abs(best.fitness - last) < CALM * self.model.goal.unit else 0, best.fitness
            runs = self.doubtful_runs(best, RUNS_PER_ROUND if self.model.scatters else 1, evaluator.ledger.pending)
            if not evaluator.submit(runs, as_built=True) or not evaluator.ledger.queue:
                break
            yield from evaluator.until_a_worker_is_free()
        yield from evaluator.until_quiet()

    def solve(self, caution: float, turns: int, pending: Floats | None = None) -> Population | None:
        """Move to the models' best design. None if there are too few results for models."""
        model, found = self.model, list[tuple[tuple[float, float], int, Population]]()
        for start in (*self.others, self.point):
            if model.fit(design := model.space.designs_near(start[None])[0], pending):
                best = improved(
                    Population(model, design, caution, draws_for(self.chance)), self.chance, turns, self.rng
                )
                found.append((best.score(self.chance), len(found), best))
        if not found:
            return None
        best, self.others = min(found, key=lambda each: each[:2])[2], []
        self.point = best.point
        return best if best is found[-1][2] else self.solve(caution, turns, pending)

    def doubtful_runs(self, best: Population, count: int, pending: Floats) -> Floats:
        """Of its units in each scenario, those that the models may be most wrong about (Echard et al. 2011)."""
        model, space, objectives = self.model, self.model.space, self.model.goal.objective_count
        units = model.units(best.design, self.rng.random((CANDIDATES if model.scatters else 1, len(model.scatters))))
        units = space.as_measured(units, best.design, model.scatters)
        units = units[np.all([np.ones(len(units)), *(m >= 0 for m in space.known_margins(units).values())], axis=0)]
        runs = model.runs.space.in_scenarios(units).reshape(-1, len(model.runs.space.names))
        taken = {run.tobytes() for run in (*pending, *(model.runs.designs if model.runs.is_decisive else ()))}
        is_free, chosen = np.array([run.tobytes() not in taken for run in runs], bool), list[int]()
        moved = space.relaxed(np.vstack([best.point, best.point + STEP * np.diag(np.where(best.point < 0.5, 1, -1))]))
        nearby = model.in_each_scenario(moved)[0][..., objectives:]
        slopes = np.linalg.norm(nearby[1:] - nearby[0], axis=0) / STEP
        while len(chosen) < count and is_free.any():
            values, doubts = model.in_each_scenario(units)
            gaps = np.abs(values)
            gaps[..., :objectives] = model.lead_of_worst(values[..., :objectives])
            # A margin's doubt counts as the distance by which it moves the limit.
            stakes = _expected_excess(gaps, doubts)
            stakes[..., objectives:] /= np.maximum(slopes, doubts[..., objectives:] + 1e-300)
            chosen.append(int(np.where(is_free, stakes.sum(axis=2).ravel(), -1).argmax()))
            is_free &= (runs != runs[chosen[-1]]).any(axis=1)
            model.expect(runs[chosen[-1:]])
        return runs[chosen]


def _expected_excess(gaps: Floats, deviations: Floats) -> Floats:
    """The mean amount by which a normal error passes a gap."""
    ratios = np.minimum(gaps / (deviations + 1e-300), 30)
    return deviations * (np.exp(-(ratios**2) / 2) / np.sqrt(2 * np.pi) - ratios * ndtr(-ratios))
