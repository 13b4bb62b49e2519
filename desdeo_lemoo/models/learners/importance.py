"""How much each variable of a table matters to an output, by shuffling it under a forest (Breiman 2001)."""

from itertools import combinations

import numpy as np

from desdeo_lemoo.core.arrays import Floats, Mask

# All tuned.
FOLDS, TREES = 3, 25
MOST_ROWS = 2000
LEAST_SHUFFLED = 300
"""A small table is shuffled several times, to give this many predictions per variable and fold."""
FAR_OUT = 5
"""In interquartile ranges. A penalty beyond this would be all that the forest sees."""
ROWS_PER_VARIABLE, MOST_ASSOCIATION = 40, 0.35
"""With fewer rows, a forest credits a variable with the effect of any that went along with it, by Cramer's V."""
GROUPS = 3


def is_confounded(designs: Floats, ordered: Mask) -> bool:
    """Whether the table is too small to tell the effects of its variables apart."""
    if len(designs) >= ROWS_PER_VARIABLE * len(ordered):
        return False
    columns = []
    for column, has_order in zip(designs.T, ordered, strict=True):
        if has_order and len(np.unique(column)) > GROUPS:
            column = np.searchsorted(np.quantile(column, np.arange(1, GROUPS) / GROUPS), column)
        if (groups := np.unique(column, return_inverse=True)[1]).any():
            columns.append(groups)
    for first, second in combinations(columns, 2):
        counts = np.zeros((first.max() + 1, second.max() + 1))
        np.add.at(counts, (first, second), 1)
        association = (counts**2 / np.outer(counts.sum(axis=1), counts.sum(axis=0))).sum() - 1
        if association / (min(counts.shape) - 1) > MOST_ASSOCIATION**2:
            return True
    return False


def importance(designs: Floats, ordered: Mask, output: Floats, rng: np.random.Generator) -> tuple[Floats, float]:
    """Each variable's share of the effects, and the share of the variance that is foreseen on held-out rows."""
    from sklearn.ensemble import ExtraTreesRegressor

    rows = rng.permutation(len(designs))[:MOST_ROWS]
    designs, output = designs[rows], _without_penalties(output[rows])
    losses, error = np.zeros(len(ordered)), 0.0
    if not output.any():
        return losses, 0.0
    for fold in range(FOLDS):
        held = np.arange(len(rows)) % FOLDS == fold
        features = _features(designs, ordered, output, ~held)
        forest = ExtraTreesRegressor(TREES, random_state=int(rng.integers(2**31))).fit(features[~held], output[~held])
        error += (own := ((forest.predict(features[held]) - output[held]) ** 2).mean()) / FOLDS
        copies = np.tile(np.flatnonzero(held), -(-LEAST_SHUFFLED // held.sum()))
        for j in range(len(ordered)):
            shuffled = features[copies]
            shuffled[:, j] = rng.permutation(shuffled[:, j])
            losses[j] += ((forest.predict(shuffled) - output[copies]) ** 2).mean() - own
    losses = np.maximum(losses, 0)
    return losses / (losses.sum() or 1), float(1 - error)


def _without_penalties(output: Floats) -> Floats:
    """With a mean of 0 and a variance of 1."""
    low, high = np.percentile(output, [25, 75])
    if high > low:
        output = np.clip(output, low - FAR_OUT * (high - low), high + FAR_OUT * (high - low))
    return (output - output.mean()) / output.std() if np.ptp(output) else np.zeros(len(output))


def _features(designs: Floats, ordered: Mask, output: Floats, fitted: Mask) -> Floats:
    """Ranks, which trees can hold in float32. A choice's values are ordered by their mean among the fitted rows."""
    columns = []
    for column, has_order in zip(designs.T, ordered, strict=True):
        values, ranks = np.unique(column, return_inverse=True)
        sums, counts = (np.bincount(ranks[fitted], weights, len(values)) for weights in (output[fitted], None))
        columns.append(ranks if has_order else (sums / (counts + 1)).argsort().argsort()[ranks])
    return np.column_stack(columns).astype(np.float32)
