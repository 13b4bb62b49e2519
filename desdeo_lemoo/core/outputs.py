"""A run's outputs by name, and the objectives and margins that follow from them."""

import difflib
import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
from pydantic_core import to_jsonable_python

from desdeo_lemoo.core.arrays import Floats, Mask
from desdeo_lemoo.core.errors import InputError
from desdeo_lemoo.core.formulas import Comparison, Says, text_outputs
from desdeo_lemoo.core.inputs import as_number, as_truth, listed, unique_names
from desdeo_lemoo.core.result import Evaluation, Unusable, evaluations_from, storable
from desdeo_lemoo.core.space import Space

STANDARD_ERROR = "{}_sem"
"""The name of the output, or the title of the column, that has another output's standard error."""


def equality_names(name: str) -> list[str]:
    return [f"{name} (upper side)", f"{name} (lower side)"]


@dataclass(frozen=True, eq=False)
class Outputs:
    """Turns a run's outputs by name into objectives and constraints."""

    space: Space
    objectives: tuple[str, ...]
    constraints: tuple[Comparison, ...]
    """All but the equalities that the space solves."""
    formulas: Mapping[str, Comparison] = field(default_factory=dict)
    """The objectives that are formulas."""
    stated_units: Mapping[str, str] = field(default_factory=dict)
    text: tuple[str, ...] = field(init=False)
    """The outputs that are text, and no numbers."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "text", text_outputs([*self.constraints, *self.formulas.values()], self.objectives))

    @cached_property
    def needed(self) -> tuple[str, ...]:
        """The outputs that a run must give."""
        names = chain(*self._behind_objectives, *(constraint.names for constraint in self.constraints))
        return tuple(name for name in dict.fromkeys(names) if name not in self.space.names)

    @cached_property
    def units(self) -> dict[str, str]:
        """Of the outputs, objectives and constraints that have one."""
        known = {name: v.unit for name, v in zip(self.space.names, self.space.variables, strict=True) if v.unit}
        known |= self.stated_units
        follow = {name: known.get(name) for name in self.objectives}
        follow |= {name: formula.unit(known) for name, formula in self.formulas.items()}
        follow |= {c.text: c.unit(known) for c in self.constraints}
        return {name: unit for name, unit in (follow | dict(self.stated_units)).items() if unit}

    @cached_property
    def is_plain(self) -> bool:
        """Whether the objectives and margins are as easy to learn as the outputs."""
        known = {*self.space.names}
        are_outputs = not self.formulas and known.isdisjoint(self.objectives)
        return are_outputs and all(c.is_smooth if {*c.names} <= known else c.is_plain for c in self.constraints)

    @cached_property
    def modelled(self) -> tuple[str | Says, ...]:
        """What the models learn before the formulas are applied."""
        texts = (says for formula in (*self.constraints, *self.formulas.values()) for says in formula.texts)
        return (*(name for name in self.needed if name not in self.text), *dict.fromkeys(texts))

    def measured(self, outputs: Mapping[str, Any]) -> list[float]:
        """A run's number for each of `modelled`, or NaN."""
        given = self._given(outputs)
        return [
            float(key.among(given[key.name])) if isinstance(key, Says) and key.name in given else given.get(key, np.nan)  # type: ignore[arg-type]
            for key in self.modelled
        ]

    def errors(self, outputs: Mapping[str, Any]) -> list[float]:
        """The standard error that a run states for each of `modelled`, or NaN."""
        return [as_number(outputs.get(STANDARD_ERROR.format(key))) for key in self.modelled]

    def applied(self, points: Floats, measured: Floats) -> Floats:
        """The objectives and margins at points of the cube, with those numbers along the last axis of `measured`."""
        values: dict[Any, Floats] = dict(zip(self.modelled, np.moveaxis(measured, -1, 0), strict=True))
        named = {name for c in self.constraints for name in c.names}.union(*self._behind_objectives)
        if not named.isdisjoint(self.space.names):
            values |= self.space.conditions.named(self.space.relaxed(points))
        columns = [*self.objective_values(values), *self.margins(values)]
        return np.stack([np.broadcast_to(column, measured.shape[:-1]) for column in columns], axis=-1)

    def directions(self, objective_signs: Floats) -> Floats:
        """For each of `modelled`: -1 if it is only wanted high, and otherwise 1."""
        signs: dict[Any, float] = {}
        for c in (c for c in self.constraints if c.is_plain and c.relation[0] in "<>"):
            signs[c.names[0]] = 1.0 if (c.relation[0] == "<") == (c.left == c.names) else -1.0
        signs |= dict(zip(self.objectives, objective_signs, strict=True))
        return np.array([signs.get(key, 1.0) for key in self.modelled])

    @property
    def in_objectives(self) -> Mask:
        """Which of `modelled` some objective follows from."""
        return np.array([any(key in names for names in self._behind_objectives) for key in self.modelled])

    @property
    def constraint_names(self) -> tuple[str, ...]:
        sides = (equality_names(c.text) if self._has_two_sides(c) else [c.text] for c in self.constraints)
        return unique_names(name for names in sides for name in names)

    def read(self, design: Floats, outputs: Any, may_lack: bool = False) -> Evaluation:
        """With `may_lack`, an output that is not named is still to come, and what follows from it is NaN."""
        if isinstance(outputs, pd.Series):
            outputs = outputs.to_dict()
        if outputs is None:
            return Evaluation(design, failure="the function returned nothing")
        if not isinstance(outputs, Mapping):
            raise InputError(f"The function must return a dict with {listed(self.needed)}, not {str(outputs)[:80]}.")
        kept = storable({str(name): _as_json(value) for name, value in outputs.items() if name not in self.space.names})
        for name in self.needed:
            title, given = STANDARD_ERROR.format(name), outputs.get(name)
            if isinstance(given, list | tuple) and len(given) == 2 and all(map(pd.api.types.is_scalar, given)):
                outputs, (kept[name], kept[title]) = {**outputs, name: given[0]}, map(_as_json, given)
            error = 0 if kept.get(title) in (None, "") or kept.get(name) is None else kept[title]
            if not 0 <= as_number(error) < math.inf:
                cause = f"the standard error of {name!r} is {error!r:.80}, but must be a number from 0 up"
                return Unusable(design, failure=cause, outputs=kept)
        values = self._values(design, kept)
        if lacking := [name for name in self.needed if name not in values]:
            if fault := next(filter(None, (_wrong_form(name, outputs) for name in lacking)), None):
                return Unusable(design, failure=fault, outputs=kept)
            failed = self._incomplete(design, kept, lacking)
            is_partial = may_lack and not isinstance(failed, Unusable) and not kept.keys() & {*lacking}
            return self._partial(design, kept, values, lacking) if is_partial else failed
        objectives, margins = np.array(self.objective_values(values), float), np.array(self.margins(values), float)
        return replace(evaluations_from(design[None], objectives, margins)[0], outputs=kept)

    def fails(self, values: Mapping[str, Any], outputs: Any) -> bool:
        return self.read(self.space.numbers(values), outputs).failure is not None

    def margins(self, values: Mapping[str, Any]) -> list[Floats]:
        """One for each constraint column, from the variables and outputs by name. They may be arrays."""
        return [margin for constraint in self.constraints for margin in self._margins_of(constraint, values)]

    def limited_values(self, design: Floats, outputs: Mapping[str, Any]) -> list[float | None]:
        """For each constraint column, the value of what it limits, if it has one."""
        values = dict.fromkeys(self.needed, math.nan) | self._values(design, outputs)
        limited = [float(c.value(values)) for c in self.constraints for _ in range(1 + self._has_two_sides(c))]
        return [None if math.isnan(value) else value for value in limited]

    def _values(self, design: Floats, outputs: Mapping[str, Any]) -> dict[str, Any]:
        """The variables, and the needed outputs that the run has given."""
        return self.space.conditions.named(design) | self._given(outputs)

    def objective_values(self, values: Mapping[str, Any]) -> list[Floats]:
        return [
            self.formulas[name].residual(values) if name in self.formulas else values[name] for name in self.objectives
        ]

    @cached_property
    def _behind_objectives(self) -> list[tuple[str, ...]]:
        return [self.formulas[name].names if name in self.formulas else (name,) for name in self.objectives]

    def _given(self, outputs: Mapping[str, Any]) -> dict[str, Any]:
        values: dict[str, Any] = {}
        for name in self.needed:
            given = outputs.get(name)
            if name in self.text:
                values |= {name: given} if isinstance(given, str | int | float) else {}
            elif name not in self.objectives and (truth := as_truth(given)) is not None:
                values[name] = float(truth)
            elif math.isfinite(number := as_number(given)):
                values[name] = number
        return values

    def _margins_of(self, constraint: Comparison, values: Mapping[str, Any]) -> list[Floats]:
        if not self._has_two_sides(constraint):
            return [constraint.margin(values)]
        residual, tolerance = constraint.residual(values), constraint.tolerance(values)
        return [tolerance - residual, tolerance + residual]

    def _has_two_sides(self, constraint: Comparison) -> bool:
        return constraint.relation == "==" and constraint not in self.space.constraints

    def _partial(self, design: Floats, kept: dict[str, Any], values: dict[str, Any], lacking: list[str]) -> Evaluation:
        objectives = np.array(self.objective_values(dict.fromkeys(lacking, np.nan) | values), float)
        objectives[[not {*names}.isdisjoint(lacking) for names in self._behind_objectives]] = np.nan
        margins: list[Any] = []
        for c in self.constraints:
            is_known = {*c.names}.isdisjoint(lacking)
            margins += self._margins_of(c, values) if is_known else [np.nan] * (1 + self._has_two_sides(c))
        return Evaluation(design, objectives, np.array(margins, float), outputs=kept)

    def _incomplete(self, design: Floats, kept: dict[str, Any], lacking: list[str]) -> Evaluation:
        name = lacking[0]
        for first, word in (c.names for c in self.constraints if c.relation in ("==", "!=") and len(c.names) == 2):
            if isinstance(kept.get(first), str) and word in lacking and word not in kept:
                fault = f"there is no output {word!r}. Text needs quotes, as in {first} == {word!r}"
                return Unusable(design, failure=fault, outputs=kept)
        if name in kept:
            shown = "nan" if kept[name] is None else str(kept[name])
            return Evaluation(design, failure=f"{name!r} is {shown[:80]}", outputs=kept)
        known = {other.casefold(): other for other in (*self.space.names, *kept)}
        failure = f"there is no variable or output {name!r}; the run gave {listed(kept) or 'no outputs'}"
        if {*re.findall(r"[^\W\d]\w*", name)} <= {*self.space.names, *kept} and re.search(r"[-+*/^]", name):
            return Unusable(design, failure=f"{failure}. A formula has spaces around its operators", outputs=kept)
        # Another output that is needed too, such as f2 beside f1, is no misspelling of this one.
        for alike in difflib.get_close_matches(name.casefold(), known, cutoff=0.7):
            if not any(name in names for names in self._behind_objectives) or known[alike] not in self.needed:
                return Unusable(design, failure=f"{failure}. Did you mean {known[alike]!r}?", outputs=kept)
        return Evaluation(design, failure=failure, outputs=kept)


def _wrong_form(name: str, outputs: Mapping[str, Any]) -> str | None:
    """NaN, nothing or a word such as "diverged" says that a design failed. A list or "12 kg" is meant as a result."""
    for outer, inner in outputs.items():
        if name not in outputs and isinstance(inner, Mapping) and name in inner:
            return f"{name!r} is inside {outer!r}, but must be an output of its own"
    shown = _as_json(given := outputs.get(name))
    is_meant = re.match(r"\s*[-+]?[.,]?\d", given) if isinstance(given, str) else not pd.api.types.is_scalar(given)
    return f"{name!r} is {shown!r:.80}, but must be one plain number" if shown and is_meant else None


def _as_json(value: Any) -> Any:
    """An output as a saved run can hold it."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.item() if value.size == 1 else value.tolist()
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, str | bytes):
        return storable(str(value))
    return to_jsonable_python(value, fallback=str)
