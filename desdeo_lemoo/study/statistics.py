"""The rules by which every optimiser is judged: rank tests, and how well a set covers the front near the best."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from scipy import stats

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.core.pareto import greedy_contributions, hypervolume, nondominated
from desdeo_lemoo.study.trial import Trial

SIGNIFICANCE = 0.05
NEAR = 0.2
"""The set indicator counts the volume dominated up to this far behind the best design, in every objective."""
NEAR_SLACK = 0.01
"""A run keeps designs this much further behind its own best, which rounding may leave short of the known one."""
SET_SIZE = 30
"""The peers' population."""


def geometric_mean(values: Iterable[float]) -> float:
    return float(np.exp(np.log(np.maximum(list(values), 1e-300)).mean()))


def median_interval(values: Iterable[float]) -> tuple[float, float]:
    """Order statistics that hold the median with at least 95% confidence; the range for under six values."""
    ordered = np.sort(list(values))
    left_out = max(int(stats.binom.ppf(SIGNIFICANCE / 2, len(ordered), 0.5)) - 1, 0)
    return float(ordered[left_out]), float(ordered[-1 - left_out])


def holm(p_values: Floats) -> Floats:
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)


def against(runs: pd.DataFrame, measure: str, baseline: str, lower_is_better: bool = True) -> pd.DataFrame:
    """Each case and method's median, and a Mann-Whitney test against `baseline`, corrected over the whole table."""
    rows = []
    for (case, method), group in runs.groupby(["case", "method"], sort=False):
        values, base = group[measure], runs[(runs.case == case) & (runs.method == baseline)][measure]
        p_value, lower = np.nan, False
        if method != baseline and len(base):
            test = stats.mannwhitneyu(values, base)
            p_value, lower = np.nan_to_num(test.pvalue, nan=1), test.statistic < len(values) * len(base) / 2
        verdict = "better" if lower == lower_is_better else "worse"
        rows.append((case, method, measure, len(values), values.median(), *median_interval(values), p_value, verdict))
    table = pd.DataFrame(rows, columns=["case", "method", "measure", "runs", "median", "low", "high", "p", "verdict"])
    tested = table.p.notna()
    table.loc[tested, "p"] = holm(table.p[tested].to_numpy())
    table.loc[~(table.p < SIGNIFICANCE), "verdict"] = ""
    return table


def front_near_best(trial: Trial) -> Floats:
    """The non-dominated objectives near the trial's best design, less its reference point."""
    objectives = trial.feasible[1]
    values = trial.achievement(objectives)
    near = objectives[values <= values.min(initial=np.inf) + NEAR + NEAR_SLACK] - trial.reference
    near = np.unique(near.round(5), axis=0)
    return near[nondominated(near)]


def volume_near(front: Floats, best: float) -> float:
    """1 is the volume that the best design dominates alone."""
    return hypervolume((front - best) / NEAR) if front.size else 0.0


def best_set(front: Floats, best: float) -> Floats:
    """Up to `SET_SIZE` designs of such a front, each the one that adds most volume to those before."""
    if front.size == 0 or len(front := front[(front < best + NEAR).all(axis=1)]) == 0:
        return front
    return front[greedy_contributions((front - best) / NEAR + 0.1, SET_SIZE) > 0]  # it counts up to 1.1
