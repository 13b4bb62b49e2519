"""The kinds of variable. Each lays its values out along an axis, on which the search and the models work."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass, field, fields
from typing import Any, ClassVar

import numpy as np

from desdeo_lemoo.core.arrays import Floats, packed
from desdeo_lemoo.core.errors import InputError
from desdeo_lemoo.core.inputs import as_number, last_digit, not_one_of
from desdeo_lemoo.core.scatter import Scatter

Label = str | int | float | bool
"""A value as the user writes it."""

MOST_STEPS = 1_000_000
OFF_ROOM = 0.5
"""On its axis, `off` lies this share of the range below the range, however near or far its number is."""
ON_LEAST = 0.2
"""Of that room, this share stands for the range's lower end, so that a step can land on it as on any bound."""


class Variable:
    """The base of the kinds. In a design, which is an array, each variable is one number from `lower` to `upper`."""

    kind: ClassVar[str]
    ordered: ClassVar[bool] = True
    lower: float
    upper: float
    unit: str | None
    when: str | None
    log: bool = False
    step: float | None = None
    off: float | None = None
    scatter: float | str | None = None

    def arguments(self) -> dict[str, Any]:
        """Those that make it anew. The rarer ones are left out unless they are set."""
        given = {each.name: getattr(self, each.name) for each in fields(self) if each.init}  # type: ignore[arg-type]
        return {name: value for name, value in given.items() if value is not None or name == "unit"}

    @property
    def least(self) -> float:
        """Its lowest value apart from `off`, which is its `lower`."""
        return self.lower

    @property
    def discrete(self) -> bool:
        """Whether the values lie at the whole numbers of the axis."""
        return True

    @property
    def is_its_own_axis(self) -> bool:
        return True

    def to_axis(self, numbers: Floats) -> Floats:
        return numbers

    def from_axis(self, places: Floats) -> Floats:
        return places

    def spacing(self, places: Floats) -> Floats:
        """Places on the axis, moved to the distances that their values really have."""
        return places

    def label(self, number: float) -> Label:
        """A design's number as the user writes it."""
        return float(number)

    def number(self, label: Any) -> float:
        """The reverse of `label`. The bounds are not checked."""
        if not math.isfinite(number := as_number(label)):
            raise InputError(f"must be a finite number, not {label}")
        return number

    def fault(self, number: float) -> str | None:
        """Why the variable cannot take this number."""
        if self.lower <= number <= self.upper:
            return None
        return f"is outside its bounds, {self.lower:g} to {self.upper:g}"


@dataclass(frozen=True)
class Real(Variable):
    """Any number from `lower` to `upper`. With `log=True`, each decade gets an equal share of attention.

    With a `step`, it is `lower` plus a whole number of steps. `off` is one more value, below `lower`, as in "none, or 8
    to 30". Like every kind, it is used only `when` a condition holds, such as `"dryer == vac"`, and is otherwise None.
    A number may `scatter` from unit to unit: anywhere within `"+-1%"` or `"+-50"` of its value, or else normally, with
    a standard deviation such as `0.02` or `"1%"`.
    """

    kind: ClassVar[str] = "real"
    lower: float
    upper: float
    _: KW_ONLY
    log: bool = False
    step: float | None = None
    off: float | None = None
    scatter: float | str | None = None
    unit: str | None = None
    when: str | None = None
    _least: float = field(init=False, repr=False)

    def __post_init__(self) -> None:
        least, upper = _checked_bounds(self.lower, self.upper)
        if self.log and least <= 0:
            raise InputError(f"The bounds of a log scale must be above 0, unlike {least:g}.")
        if self.log and (self.step is not None or self.off is not None):
            raise InputError("A log scale has no `step` or `off`. List the values as Levels.")
        object.__setattr__(self, "_least", least)
        if self.step is not None:
            step = as_number(self.step)
            if not step or not (upper - least) / MOST_STEPS <= step <= upper - least + 1e-9 * step:
                raise InputError(
                    f"The step must fit 1 to {MOST_STEPS:,} times between the bounds, unlike {self.step!r}."
                )
            object.__setattr__(self, "step", step)
            upper = float(self.from_axis(np.floor(np.array((upper - least) / step + 1e-9))))
        if self.off is not None:
            if not -math.inf < (off := as_number(self.off)) < least < upper:
                raise InputError(
                    f"`off` must be a number below a range, unlike {self.off!r} with {least:g} to {upper:g}."
                )
            object.__setattr__(self, "off", off)
        _set_bounds(self, least if self.off is None else self.off, upper)

    def __repr__(self) -> str:
        return f"Real({', '.join(f'{name}={value!r}' for name, value in self.arguments().items())})"

    def arguments(self) -> dict[str, Any]:
        return super().arguments() | {"lower": self.least}

    @property
    def least(self) -> float:
        return self._least

    @property
    def discrete(self) -> bool:
        return self.step is not None

    @property
    def is_its_own_axis(self) -> bool:
        return not self.log and self.step is None and self.off is None

    def to_axis(self, numbers: Floats) -> Floats:
        if self.log:
            return np.log(np.maximum(numbers, np.finfo(float).tiny))
        places = numbers if self.step is None else (numbers - self.least) / self.step
        if self.off is None:
            return places
        below = (self.least - numbers) / (self.least - self.off)
        return np.where(below > 0, -below if self.step else self.least - below * self._room, places)

    def from_axis(self, places: Floats) -> Floats:
        if self.step is not None:
            decimals = -min(last_digit(n) for n in (self.least, self.step))
            numbers = np.round(self.least + places * self.step, max(decimals, 0))
            return numbers if self.off is None else np.where(places < 0, self.off, numbers)
        if self.off is not None:
            return np.where(places < self.least - ON_LEAST * self._room, self.off, np.maximum(places, self.least))
        return np.exp(packed(places)) if self.log else places

    def spacing(self, places: Floats) -> Floats:
        return places if self.off is None or self.step else self.to_axis(self.from_axis(places))

    def number(self, label: Any) -> float:
        number = super().number(label)
        if self.step is None:
            return number
        nearest = self._nearest(number)  # arithmetic or a file may have changed the last digits
        return nearest if abs(nearest - number) < 1e-9 * self.step else number

    def fault(self, number: float) -> str | None:
        if self.off is not None and number != self.off and not self.least <= number <= self.upper:
            return f"is neither {self.off:g} nor from {self.least:g} to {self.upper:g}"
        if self.step is not None and self.lower <= number <= self.upper and number != self._nearest(number):
            return f"is not {self.least:g} plus a whole number of steps of {self.step:g}"
        return super().fault(number)

    def _nearest(self, number: float) -> float:
        return float(self.from_axis(np.rint(self.to_axis(np.array(number)))))

    @property
    def _room(self) -> float:
        return OFF_ROOM * (self.upper - self.least)


@dataclass(frozen=True)
class Integer(Variable):
    """A whole number from `lower` to `upper`, both included."""

    kind: ClassVar[str] = "integer"
    lower: float
    upper: float
    _: KW_ONLY
    scatter: float | str | None = None
    unit: str | None = None
    when: str | None = None

    def __post_init__(self) -> None:
        lower, upper = _checked_bounds(self.lower, self.upper)
        if math.ceil(lower) > math.floor(upper):
            raise InputError(f"The bounds, {lower:g} to {upper:g}, hold no integer.")
        _set_bounds(self, math.ceil(lower), math.floor(upper))

    def label(self, number: float) -> Label:
        return int(number) if float(number).is_integer() else float(number)

    def fault(self, number: float) -> str | None:
        return super().fault(number) or (None if float(number).is_integer() else "must be an integer")


@dataclass(frozen=True)
class Levels(Variable):
    """One number from a catalogue, such as the diameters that a supplier stocks."""

    kind: ClassVar[str] = "levels"
    levels: Sequence[float]
    _: KW_ONLY
    scatter: float | str | None = None
    unit: str | None = None
    when: str | None = None

    def __post_init__(self) -> None:
        levels = _distinct_labels(self.levels, "Levels")
        if wrong := [level for level in levels if isinstance(level, str | bool) or not math.isfinite(level)]:
            raise InputError(f"Levels are finite numbers, unlike {wrong[0]!r}. For names, use a Choice.")
        object.__setattr__(self, "levels", tuple(sorted(levels)))
        _set_bounds(self, self.levels[0], self.levels[-1])

    @property
    def is_its_own_axis(self) -> bool:
        return False

    def to_axis(self, numbers: Floats) -> Floats:
        levels = np.array(self.levels, float)
        beyond = (numbers - np.clip(numbers, self.lower, self.upper)) / self._mean_step
        return np.interp(numbers, levels, np.arange(len(levels))) + beyond

    def from_axis(self, places: Floats) -> Floats:
        return np.array(self.levels, float)[np.clip(places, 0, len(self.levels) - 1).astype(int)]

    def spacing(self, places: Floats) -> Floats:
        levels, last = np.array(self.levels, float), len(self.levels) - 1
        levels = np.log(levels) if self.is_geometric else levels
        spaced = last * (levels - levels[0]) / np.ptp(levels)
        return np.interp(places, np.arange(last + 1), spaced) + places - np.clip(places, 0, last)

    def label(self, number: float) -> Label:
        return next((level for level in self.levels if level == number), float(number))

    def number(self, label: Any) -> float:
        number = super().number(label)  # arithmetic or a file may have changed the last digits
        return float(next((level for level in self.levels if math.isclose(level, number)), number))

    def fault(self, number: float) -> str | None:
        return None if number in self.levels else f"is not one of its levels, {', '.join(map(str, self.levels))}"

    @property
    def is_geometric(self) -> bool:
        """A catalogue such as 1, 10, 100 is meant on a log scale, where its steps are the more even."""
        levels = np.array(self.levels, float)
        return 0 < self.lower < self.upper and _unevenness(np.log(levels)) < _unevenness(levels)

    @property
    def _mean_step(self) -> float:
        return (self.upper - self.lower) / max(len(self.levels) - 1, 1) or 1.0


@dataclass(frozen=True)
class Choice(Variable):
    """One of several things that have no order, such as materials. In an array of designs, it is its index."""

    kind: ClassVar[str] = "choice"
    ordered: ClassVar[bool] = False
    choices: Sequence[Label]
    _: KW_ONLY
    unit: str | None = None
    when: str | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "choices", _distinct_labels(self.choices, "Choices"))
        _set_bounds(self, 0, len(self.choices) - 1)

    def label(self, number: float) -> Label:
        return self.choices[round(number)]

    def number(self, label: Any) -> float:
        if label in self.choices:
            return float(self.choices.index(label))
        # A terminal or a spreadsheet gives text, in whichever case it was typed.
        text = str(label).strip().casefold()
        alike = [
            i
            for i, choice in enumerate(self.choices)
            if str(choice).strip().casefold() == text or as_number(choice) == as_number(text)
        ]
        if len(alike) != 1:
            raise InputError(f"is wrong: {not_one_of(label, self.choices)}")
        return float(alike[0])

    def fault(self, number: float) -> str | None:
        return None if number in range(len(self.choices)) else "is not the index of one of its choices"


KINDS: dict[str, type[Variable]] = {kind.kind: kind for kind in (Real, Integer, Levels, Choice)}


def _checked_bounds(lower: Any, upper: Any) -> tuple[float, float]:
    low, high = as_number(lower), as_number(upper)
    if not (math.isfinite(low) and math.isfinite(high)):
        raise InputError(f"The bounds must be finite numbers, not {lower!r} and {upper!r}.")
    if low > high:
        raise InputError(f"The bounds are reversed: lower {low:g} is above upper {high:g}.")
    if not math.isfinite(high - low):
        raise InputError(f"The bounds are too far apart: {low:g} to {high:g}.")
    return low, high


def _set_bounds(variable: Variable, lower: float, upper: float) -> None:
    if Scatter.read(variable.scatter) is not None and not isinstance(variable.scatter, str):
        object.__setattr__(variable, "scatter", as_number(variable.scatter))  # a file cannot hold NumPy's numbers
    object.__setattr__(variable, "lower", float(lower))
    object.__setattr__(variable, "upper", float(upper))


def _distinct_labels(given: Any, what: str) -> tuple[Any, ...]:
    if isinstance(given, str | set | frozenset) or not isinstance(given, Iterable):  # a set has no lasting order
        raise InputError(f"{what} come as a list, not as {given!r}.")
    labels = tuple(label.item() if isinstance(label, np.generic) else label for label in given)
    if not labels:
        raise InputError(f"{what} cannot be an empty list.")
    if wrong := [label for label in labels if not isinstance(label, Label)]:
        raise InputError(f"{what} are numbers or text, unlike {wrong[0]!r}. Give it a name, and look that up.")
    if len(set(labels)) < len(labels):
        raise InputError(f"{what} must differ, but {max(labels, key=labels.count)!r} is there twice.")
    return labels


def _unevenness(levels: Floats) -> float:
    return float(np.diff(levels).std() / np.ptp(levels))
