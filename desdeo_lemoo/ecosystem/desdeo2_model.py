"""Evaluate a DESDEO 2 problem, and convert between its values by symbol and our arrays."""

import threading
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.core.errors import InputError
from desdeo_lemoo.core.inputs import unique_names
from desdeo_lemoo.core.outputs import equality_names

LONGEST_ARGUMENT = 30_000
"""A file simulator gets its batch as one argument of a command, and Windows allows 32,767 characters in all."""
CHARACTERS_PER_NUMBER = 32


def _shape(variable: Any) -> tuple[int, ...]:
    return tuple(getattr(variable, "shape", ()))


def by_symbol(problem: Any, designs: Floats, whole: bool) -> dict[str, list[Any]]:
    """A list per variable, nested for a tensor. With `whole`, integer variables get integers."""
    ends = np.cumsum([np.prod(_shape(variable), dtype=int) for variable in problem.variables])
    inputs = {}
    for variable, values in zip(problem.variables, np.split(designs, ends[:-1], axis=1), strict=True):
        is_whole = whole and variable.variable_type != "real" and (values == np.rint(values)).all()
        inputs[variable.symbol] = values.astype(int if is_whole else float).reshape(-1, *_shape(variable)).tolist()
    return inputs


@dataclass(frozen=True, eq=False)
class Layout:
    """How a problem's outputs lie in our arrays. DESDEO 2's constraints hold at <= 0 or at 0, and may be tensors."""

    problem: Any
    shapes: tuple[tuple[int, ...], ...]
    """Of each constraint."""

    @classmethod
    def of(cls, problem: Any) -> "Layout":
        """Only formulas are evaluated to find it, never a simulator."""
        constraints = problem.constraints or ()
        if not constraints or not any(map(_shape, [*problem.variables, *(problem.constants or ())])):
            return cls(problem, ((),) * len(constraints))
        from desdeo.problem import PolarsEvaluator, PolarsEvaluatorModesEnum

        ones = np.ones((1, sum(np.prod(_shape(variable), dtype=int) for variable in problem.variables)))
        try:
            results = PolarsEvaluator(problem, PolarsEvaluatorModesEnum.mixed).evaluate(by_symbol(problem, ones, False))
        except Exception as error:  # its parser and Polars raise many kinds
            raise InputError(f"DESDEO cannot evaluate the problem's formulas: {str(error)[:300]}") from error
        shapes = [np.shape(results[c.symbol].to_list()[0]) if c.symbol in results.columns else () for c in constraints]
        return cls(problem, tuple(shapes))

    @property
    def constraint_names(self) -> tuple[str, ...]:
        names: list[str] = []
        for constraint, shape in self._constraints:
            for index in product(*(range(1, size + 1) for size in shape)):
                name = f"{constraint.name} {list(index)}" if np.prod(shape) > 1 else constraint.name
                names += equality_names(name) if constraint.cons_type == "=" else [name]
        return unique_names(names)

    def read(self, outputs: Mapping[str, list[Any]]) -> tuple[Floats, Floats | None]:
        """Objectives and constraints, from a list of values per symbol."""

        def columns(output: Any, shape: tuple[int, ...] = ()) -> Floats:
            if output.symbol not in outputs:
                raise InputError(f"The results have no values for {output.name!r}.")
            values = np.array([np.ravel(value) for value in outputs[output.symbol]], dtype=float)
            if values.shape[1] != np.prod(shape):
                raise InputError(
                    f"{output.name!r} is tensor-valued. Only a constraint that is given by a formula may be."
                )
            return values

        margins = []
        for constraint, shape in self._constraints:
            values = columns(constraint, shape)
            sides = [-values, values] if constraint.cons_type == "=" else [-values]
            margins.append(np.stack(sides, axis=2).reshape(len(values), -1))
        objectives = np.hstack([columns(objective) for objective in self.problem.objectives])
        return objectives, np.hstack(margins) if margins else None

    def constraint_values(self, margins: Floats) -> dict[str, list[Any]]:
        """The way back: a list per symbol, in DESDEO's sign."""
        values, start = {}, 0
        for constraint, shape in self._constraints:
            sides = 2 if constraint.cons_type == "=" else 1
            stop = start + sides * np.prod(shape, dtype=int)
            values[constraint.symbol] = (0.0 - margins[:, start:stop:sides]).reshape(-1, *shape).tolist()
            start = stop
        return values

    @property
    def _constraints(self) -> list[tuple[Any, tuple[int, ...]]]:
        return list(zip(self.problem.constraints or (), self.shapes, strict=True))


class Desdeo2Model:
    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self._per_thread = threading.local()

    def __reduce__(self) -> tuple[Any, ...]:
        return Desdeo2Model, (self.layout,)  # an evaluator that has been used does not pickle

    def __call__(self, designs: Floats) -> tuple[Floats, Floats | None]:
        problem, size = self.layout.problem, len(designs)
        if not hasattr(self._per_thread, "evaluator"):
            self._per_thread.evaluator = _evaluator(problem)
        if any(simulator.file for simulator in problem.simulators or ()):
            room = LONGEST_ARGUMENT - len(str(by_symbol(problem, designs[:0], False)))
            size = max(room // (CHARACTERS_PER_NUMBER * designs.shape[1]), 1)
        outputs: dict[str, list[Any]] = {}
        for start in range(0, len(designs), size):
            # Simulators get integers as integers; in formulas they would overflow or be divided whole.
            inputs = by_symbol(problem, designs[start : start + size], whole=bool(problem.simulators))
            for symbol, values in self._per_thread.evaluator.evaluate(inputs).to_dict(as_series=False).items():
                outputs.setdefault(symbol, []).extend(values)
        return self.layout.read(outputs)


def _evaluator(problem: Any) -> Any:
    import polars as pl
    from desdeo.problem import SimulatorEvaluator

    class Evaluator(SimulatorEvaluator):
        def _evaluate_surrogates(self, xs: dict[str, list[Any]]) -> Any:
            """DESDEO's own adds columns to an empty frame, which Polars 2 refuses."""
            designs = np.hstack([np.reshape(values, (len(values), -1)) for values in xs.values()])
            return pl.DataFrame({symbol: np.ravel(model.predict(designs)) for symbol, model in self.surrogates.items()})

    return Evaluator(problem)
