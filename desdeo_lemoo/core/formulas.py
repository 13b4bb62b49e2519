"""Formulas as lists of operations, and their values. `parsing.py` makes them from text."""

import unicodedata
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import partial, reduce
from typing import Any

import numpy as np

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.core.errors import InputError

ROUNDING = 1e-12
"""Two sides that differ by less than this share of their size are equal, so that 3 * 0.1 <= 0.3 holds."""

EQUALITY_TOLERANCE = 1e-4
"""An equality on outputs holds within this share of its scale."""


def _residual(left: Floats, right: Floats, rounding: float = ROUNDING) -> Floats:
    with np.errstate(all="ignore"):
        residual = left - right
        return np.where(np.abs(residual) < rounding * np.abs(right), 0.0, residual)


def _margin(relation: str, residual: Floats) -> Floats:
    margin = {"<": -residual, ">": residual, "=": -np.abs(residual), "!": np.abs(residual)}[relation[0]]
    return np.where(margin == 0, -ROUNDING if relation in ("<", ">", "!=") else 0.0, margin)


def _test(relation: str, left: Floats, right: Floats) -> Floats:
    """The margin of a comparison inside a formula. It is false where a side is unused or cannot be computed."""
    margin = _margin(relation, _residual(left, right))
    return np.where(np.isnan(margin), -1.0, np.where(margin >= 0, 1.0, -1.0) if relation in ("==", "!=") else margin)


_ARITHMETIC: dict[str, Callable[..., Any]] = {
    "+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide, "**": np.power, "negative": np.negative,
    "holds": lambda margin: margin >= 0, "and": np.minimum, "or": np.maximum,
    "not": lambda margin: np.where(margin == 0, -ROUNDING, -margin),
    **{relation: partial(_test, relation) for relation in ("<=", "<", ">=", ">", "==", "!=")},
}  # fmt: skip
FUNCTIONS: dict[str, Callable[..., Any]] = {
    "abs": np.abs, "sqrt": np.sqrt, "exp": np.exp, "log": np.log, "log10": np.log10,
    "sin": np.sin, "cos": np.cos, "tan": np.tan,
    "min": lambda *terms: reduce(np.minimum, terms), "max": lambda *terms: reduce(np.maximum, terms),
    "count": lambda *margins: sum((margin >= 0) * 1.0 for margin in margins),
}  # fmt: skip


@dataclass(frozen=True)
class Says:
    """Is 1 where an output is this text, in any letter case, and 0 elsewhere."""

    name: str
    text: str

    def among(self, cells: Any) -> Floats:
        return np.vectorize(lambda cell: _folded(cell) == _folded(self.text), otypes=[float])(cells)


Term = float | str | Says | tuple[str, int]
Expression = tuple[Term, ...]
"""In postfix order: a number, a name, a test of text, or an operation with its number of operands."""


@dataclass(frozen=True)
class Comparison:
    """One relation between two expressions. A chain such as `1 <= a <= 3` is two of these."""

    text: str
    left: Expression
    relation: str
    right: Expression
    conditional: tuple[str, ...] = ()
    """It applies only where these variables are used."""

    @property
    def is_plain(self) -> bool:
        """Whether it compares one name with a number."""
        named = [side for side in (self.left, self.right) if any(isinstance(term, str | Says) for term in side)]
        return len(named) == len(named[0]) == 1

    @property
    def has_jumps(self) -> bool:
        return self.is_logical or bool(self.conditional) or ("holds", 1) in self.left + self.right

    @property
    def is_smooth(self) -> bool:
        """Models would carry one piece of a formula with kinks over to the others."""
        calls = {term[0] for term in self.left + self.right if isinstance(term, tuple)}
        return not self.has_jumps and calls.isdisjoint(("min", "max", "abs"))

    @property
    def is_logical(self) -> bool:
        """Whether it counts or joins comparisons."""
        return any(isinstance(t, tuple) and t[0] in ("and", "or", "not", "count") for t in self.left + self.right)

    @property
    def names(self) -> tuple[str, ...]:
        terms = (term.name if isinstance(term, Says) else term for term in self.left + self.right)
        return tuple(dict.fromkeys(term for term in terms if isinstance(term, str)))

    @property
    def texts(self) -> tuple[Says, ...]:
        """Its tests of outputs that are text."""
        return tuple(term for term in self.left + self.right if isinstance(term, Says))

    def unit(self, units: Mapping[str, str]) -> str | None:
        """That of its names, if it only adds and compares things of one unit."""
        steps = {term[0] for term in self.left + self.right if isinstance(term, tuple)}
        shared = {units.get(name) for name in self.names}
        return shared.pop() if len(shared) == 1 and steps <= {"+", "-", "negative", "abs", "min", "max"} else None

    def value(self, values: Mapping[str, Any]) -> Floats:
        """The value of the side that is being limited. Comparisons that are joined have none."""
        if self.left[-1] in (("and", 2), ("or", 2), ("not", 1)):
            return np.array(np.nan)
        return _compute(self.left if any(isinstance(term, str | Says) for term in self.left) else self.right, values)

    def residual(self, values: Mapping[str, Any], rounding: float = ROUNDING) -> Floats:
        """The left side less the right."""
        return _residual(_compute(self.left, values), _compute(self.right, values), rounding)

    def tolerance(self, values: Mapping[str, Any]) -> Floats:
        """Of an equality. Where one side is 0 it has no scale of its own, and the archive finds one."""
        left, right = _compute(self.left, values), _compute(self.right, values)
        return EQUALITY_TOLERANCE * np.minimum(np.abs(left), np.abs(right))

    def margin(self, values: Mapping[str, Any]) -> Floats:
        """How far it is from being broken. It holds at >= 0, and NaN means that it cannot be computed."""
        margin = _margin(self.relation, self.residual(values))
        for name in self.conditional:
            margin = np.where(np.isnan(values[name]), 1.0, margin)
        return margin


def text_outputs(constraints: Collection[Comparison], objectives: Collection[str]) -> tuple[str, ...]:
    """The outputs that the constraints compare with text."""
    names = tuple(dict.fromkeys(says.name for constraint in constraints for says in constraint.texts))
    for name in names:
        if name in objectives or any(name in constraint.left + constraint.right for constraint in constraints):
            raise InputError(f"{name!r} is compared with text, so it cannot be used as a number too.")
    return names


def _folded(cell: Any) -> str:
    return unicodedata.normalize("NFKC", " ".join(str(cell).strip("\0").split())).casefold()


def _compute(expression: Expression, values: Mapping[Any, Any]) -> Floats:
    stack: list[Any] = []
    with np.errstate(all="ignore"):
        for term in expression:
            if isinstance(term, tuple):
                operation = _ARITHMETIC.get(term[0]) or FUNCTIONS[term[0]]
                stack[-term[1] :] = [np.asarray(operation(*stack[-term[1] :]), float)]
            elif isinstance(term, Says):
                stack.append(values[term] if term in values else term.among(values[term.name]))
            else:
                stack.append(values[term] if isinstance(term, str) else term)
    return np.asarray(stack[0], float)
