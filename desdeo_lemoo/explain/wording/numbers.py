"""Numbers with as many digits as their scale needs."""

import math
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, Decimal


def number(value: float, resolution: float = 0.0) -> str:
    """With digits down to `resolution`, or else six."""
    if not math.isfinite(value):
        return "-"
    if abs(value) < resolution / 1000:
        return "0"
    return exact(float(f"{value:.{_digits(value, resolution)}g}"))


def rough(value: float) -> str:
    """Two or three digits, for a prediction."""
    return number(value, abs(value) / 20)


def rounded(value: float, resolution: float, direction: int = 0) -> float:
    """To the highest power of ten within `resolution`: upward for a direction of 1, downward for -1."""
    if not resolution > 0:
        return float(value)
    step = Decimal(10) ** math.floor(math.log10(resolution))
    rounding = {1: ROUND_CEILING, 0: ROUND_HALF_EVEN, -1: ROUND_FLOOR}[direction]
    return float((Decimal(repr(float(value))) / step).to_integral_value(rounding) * step) + 0.0


def shortest_between(below: float, value: float, above: float) -> float:
    """`value` with as few digits, from four, as keep it between the other two."""
    return next((r for digits in range(4, 17) if below < (r := float(f"{value:.{digits}g}")) < above), value)


def percent(share: float, decimals: int = 1) -> str:
    """Rounded down, so that 99.96% never reads as 100%."""
    return f"{math.floor(share * 100 * 10**decimals + 1e-9) / 10**decimals:g}%"


def _digits(value: float, resolution: float) -> int:
    if not resolution > 0 or value == 0:
        return 6
    return min(max(math.floor(math.log10(abs(value))) - math.floor(math.log10(resolution)) + 1, 2), 17)


def exact(value: float) -> str:
    """The shortest text that reads back as the same number."""
    return repr(float(value) + 0.0).removesuffix(".0")
