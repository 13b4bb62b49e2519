"""The two decision trees that the published ranking method learns from rankings."""

import numpy as np

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.preferences.rankings import Ranked, differences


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
