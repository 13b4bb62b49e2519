"""Medians, intervals and rank tests that assume nothing about the distribution."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from scipy import stats

from desdeo_lemoo.core.arrays import Floats

SIGNIFICANCE = 0.05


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


def with_verdicts(tests: pd.DataFrame) -> pd.DataFrame:
    """The medians from `against`, a row per case and a column per method, marked where they differ."""
    numbers = tests["median"].map(lambda value: f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}")
    cells = tests.assign(cell=numbers + tests.verdict.map({"better": " (+)", "worse": " (-)", "": ""}))
    return cells.pivot(index="case", columns="method", values="cell").reindex(
        index=tests.case.unique(), columns=tests.method.unique()
    )
