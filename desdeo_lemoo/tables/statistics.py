"""Whether a row holds a statistic of the rows above it, allowing for rounding."""

from collections.abc import Callable
from typing import Any

import numpy as np

from desdeo_lemoo.core.arrays import Floats

_STATISTICS: tuple[tuple[str, Callable[[Floats], Any]], ...] = (
    ("mean", np.mean),
    ("sum", np.sum),
    ("minimum", np.min),
    ("maximum", np.max),
    ("median", np.median),
    ("deviation", lambda values: np.std(values, ddof=min(1, len(values) - 1))),
    ("deviation", np.std),
    ("count", len),
)


def statistic_of(row: Floats, above: Floats, mixed: bool) -> str | None:
    """The statistic that every number of the row is. With `mixed`, each column may have its own."""
    fitting = list(_STATISTICS)
    for value, column in zip(row, above.T, strict=True):
        if np.isnan(value):
            continue
        column = column[~np.isnan(column)]
        if len(column) < (1 if mixed else 2):
            return None
        tried = _STATISTICS if mixed else fitting
        fits = [(name, of) for name, of in tried if abs(of(column) - value) <= _slack(value, name, len(column))]
        if not fits:
            return None
        fitting = [statistic for statistic in fitting if statistic in fits]
    return fitting[0][0] if fitting else "statistics"


def _last_place(value: float) -> float:
    """The unit of the last digit shown. Zeros before the point count as shown up to the third digit."""
    digits, exponent = np.format_float_scientific(abs(value), trim="-").split("e")
    return 10.0 ** min(int(exponent) + 1 - len(digits.replace(".", "")), max(0, int(exponent) - 2))


def _slack(value: float, statistic: str, count: int) -> float:
    """The rounding of the summary and, for fractions, of the rows that it was computed from."""
    half = _last_place(value) / 2
    rows = 0 if value == round(value) else {"sum": count**0.5, "minimum": 0, "maximum": 0}.get(statistic, 1)
    return half * (1 + rows) + 1e-12 * abs(value)


def chance_of_match(row: Floats, above: Floats) -> float:
    """Roughly how likely a design is to match so closely. A value that is a level of the plan proves nothing."""
    chance = 1.0
    for value, column in zip(row, above.T, strict=True):
        if not np.isnan(value) and (equal := np.sum(column == value)) < 2:
            spread = max(value, np.nanmax(column)) - min(value, np.nanmin(column))
            chance *= max(equal / len(column), _last_place(value) / max(spread, _last_place(value)))
    return chance


def is_centre(design: Floats, above: Floats) -> bool:
    """Whether each input is midway between its extremes or at a level of the plan."""
    return len(design) > 0 and all(
        abs((np.nanmin(column) + np.nanmax(column)) / 2 - value) <= _last_place(value) or np.sum(column == value) > 1
        for value, column in zip(design, above.T, strict=False)
    )
