"""Rankings, and the two decision trees that the published method learns from them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from desdeo_lemoo.core.arrays import Floats, Rows


@dataclass(frozen=True, eq=False)
class Ranking:
    """Designs of the archive and their levels: 0 is the best, and equal levels are tied."""

    rows: Rows
    levels: Rows


Ranked = Sequence[tuple[Floats, Rows]]
"""Per ranking, the normalised objectives of its designs and their levels."""


class PreferenceModel(Protocol):
    def scores(self, objectives: Floats) -> Floats:
        """Higher is more preferred. A score may depend on the other designs given."""

    def wins(self, objectives: Floats) -> Floats:
        """The probability that the design of each row is preferred to that of each column."""


def differences(objectives: Floats) -> Floats:
    """Each design less each other, in the order of a flattened `wins` matrix."""
    return (objectives[:, None] - objectives).reshape(-1, objectives.shape[1])


class PairwiseTree:
    """A classification tree on the differences between designs of one ranking."""

    def __init__(self, ranked: Ranked, seed: int) -> None:
        from sklearn.tree import DecisionTreeClassifier

        features = np.vstack([differences(objectives) for objectives, _ in ranked])
        outcomes = np.concatenate([differences(levels[:, None])[:, 0] for _, levels in ranked])
        decided = outcomes != 0
        self.tree = None
        if decided.any():
            self.tree = DecisionTreeClassifier(random_state=seed).fit(features[decided], outcomes[decided] < 0)

    def wins(self, objectives: Floats) -> Floats:
        shape = (len(objectives),) * 2
        if self.tree is None:
            return np.full(shape, 0.5)
        return self.tree.predict_proba(differences(objectives))[:, 1].reshape(shape)

    def scores(self, objectives: Floats) -> Floats:
        wins = self.wins(objectives)
        return wins.sum(axis=1) - wins.diagonal()


class RegressionTree:
    """A regression tree from objective values to the place in the ranking."""

    def __init__(self, ranked: Ranked, seed: int) -> None:
        from sklearn.tree import DecisionTreeRegressor

        objectives, levels = (np.concatenate(part) for part in zip(*ranked, strict=True))
        self.tree = DecisionTreeRegressor(random_state=seed).fit(objectives, levels)

    def scores(self, objectives: Floats) -> Floats:
        return -self.tree.predict(objectives)

    def wins(self, objectives: Floats) -> Floats:
        scores = self.scores(objectives)
        return (1 + np.sign(scores[:, None] - scores)) / 2
