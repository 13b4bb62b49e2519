"""Numbers with as many digits as their scale needs."""

import math
from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal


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


def interval(lower: float, value: float, upper: float) -> tuple[str, str, str]:
    """Rounded inward, so that the interval shown is never wider, and still holds the value shown."""
    if lower == upper:
        return (exact(lower),) * 3
    resolution = (upper - lower) / 200

    def rounded(end: float, rounding: str) -> float:
        if abs(end) < resolution:
            return float(Decimal(repr(end)).quantize(Decimal(10) ** math.floor(math.log10(resolution)), rounding))
        return float(Context(_digits(end, resolution), rounding).create_decimal(repr(end)))

    low, high = rounded(float(lower), ROUND_CEILING), rounded(float(upper), ROUND_FLOOR)
    return exact(low), exact(min(max(float(number(value, resolution)), low), high)), exact(high)


def shortest_between(below: float, value: float, above: float) -> float:
    """`value` with as few digits, from four, as keep it between the other two."""
    return next((r for digits in range(4, 17) if below < (r := float(f"{value:.{digits}g}")) < above), value)


def percent(share: float) -> str:
    """Rounded down, so that 99.96% never reads as 100%."""
    return f"{math.floor(share * 1000 + 1e-9) / 10:g}%"


def _digits(value: float, resolution: float) -> int:
    if resolution <= 0 or value == 0:
        return 6
    return min(max(math.floor(math.log10(abs(value))) - math.floor(math.log10(resolution)) + 1, 2), 17)


def exact(value: float) -> str:
    return repr(float(value) + 0.0).removesuffix(".0")
