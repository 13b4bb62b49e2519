"""The two modes of the XLEMOO paper, sections 4.1.1 and 4.1.2."""

import numpy as np

from desdeo_lemoo.core.arrays import Floats, Mask, Rows
from desdeo_lemoo.core.box import Box
from desdeo_lemoo.evaluation.evaluator import Evaluating
from desdeo_lemoo.models.learners.rule_learners import rule_learner
from desdeo_lemoo.models.learners.rules import ScoredBox, learn_rules
from desdeo_lemoo.published.operators import Variation
from desdeo_lemoo.search.state import Search


class GeneticMode:
    """Crossover, mutation and elitist selection."""

    name = "darwinian"

    def __init__(self, search: Search, variation: Variation) -> None:
        self.search = search
        self.variation = variation

    def step(self) -> Evaluating[None]:
        search = self.search
        parents = search.archive.points[search.rng.permutation(search.population)]
        yield from search.evaluate(self.variation(parents, search.rng))


class InstantiationMode:
    """Learn what tells the H-group from the L-group, and draw new designs from those rules."""

    name = "learning"

    def __init__(self, search: Search) -> None:
        self.search = search

    def step(self) -> Evaluating[None]:
        search, settings = self.search, self.search.settings
        rows, high = high_and_low(search)
        rules = learn_rules(rule_learner(settings.learner), search.archive.points[rows], high, search.rng)
        count = max(1, round(settings.instantiation_factor * settings.population_size))
        if rules:
            yield from search.evaluate(instantiate(rules, count, search.rng))
        elif not settings.darwinian:  # nothing else would bring the data that the next attempt needs
            yield from search.evaluate(Box.unit(search.space.dimension).sample(count, search.rng))


def high_and_low(search: Search) -> tuple[Rows, Mask]:
    """The best and the worst unique designs of past populations, and which of them are the H-group."""
    recent = search.past_populations[-(search.settings.recent_generations or 0) :]
    ordered = search.goal.order(np.unique(np.concatenate(recent)))
    size = max(1, int(search.settings.split * len(ordered)))
    high = ordered[:size]
    feasible = search.goal.scores(high)[0] == 0
    high = high[feasible] if feasible.any() else high[search.archive.succeeded(high)]
    rows = np.concatenate([high, ordered[size:][-size:]])
    return rows, np.arange(len(rows)) < len(high)


def instantiate(rules: list[ScoredBox], count: int, rng: np.random.Generator) -> Floats:
    """Uniform designs from the rules, each rule in proportion to its precision."""
    weights = np.array([rule.precision for rule in rules])
    counts = rng.multinomial(count, weights / weights.sum())
    points = [rule.box.clipped().sample(n, rng) for rule, n in zip(rules, counts, strict=True)]
    return rng.permutation(np.concatenate(points))  # a budget that ends midway must not favour one rule
