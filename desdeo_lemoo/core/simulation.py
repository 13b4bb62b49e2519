"""A problem whose one function takes the variables by name, and gives every output by name."""

import difflib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol, runtime_checkable

import numpy as np
import pandas as pd

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.core.errors import InputError, prefixed
from desdeo_lemoo.core.inputs import Values, not_one_of
from desdeo_lemoo.core.outputs import Outputs
from desdeo_lemoo.core.parsing import is_formula, parse_constraint, parse_objective
from desdeo_lemoo.core.problem import Problem
from desdeo_lemoo.core.result import Evaluation
from desdeo_lemoo.core.scenarios import parameters_of, with_scenarios
from desdeo_lemoo.core.space import Space
from desdeo_lemoo.core.variables import Label, Variable


@runtime_checkable
class _Program(Protocol):
    """A function that has to know its problem, as an `Executable` does."""

    def for_problem(self, variables: Mapping[str, Variable], fails: Callable[..., bool]) -> Callable[..., Any]: ...


@dataclass(frozen=True, eq=False)
class _CallByName:
    function: Callable[..., Any]
    outputs: Outputs

    def __call__(self, design: Floats) -> Evaluation:
        return self.outputs.read(design, self.function(**self.outputs.space.values(design)))


class Simulation(Problem):
    """A simulation or an experiment: variables by name in, and outputs by name out.

    `function` gets the variables as keyword arguments and returns a dict. It is None for a laboratory, whose results
    come through `tell` or `suggest`. `variables` maps each name to a `Real`, `Integer`, `Levels` or `Choice`.
    The objectives are those in `minimize` and then those in `maximize`; `ideal` and `nadir` follow that order. Each is
    an output, or a formula of outputs and variables, such as `"abs(viscosity - 350)"`.
    `units`, such as `{"stress": "MPa"}`, are shown beside the outputs and objectives that they name.
    `constraints` are written as in `"stress <= 250"`. The search starts from the `baseline`, and answers are compared
    with it. `noisy` says whether a design's results differ from run to run; by default we find that out. A saved run
    opens only with a problem of the same `label`. `candidates` lists the only designs on offer, if there are such.
    With `scenarios`, such as `[{"ambient": -20}, {"ambient": 85}]`, the function gets one of them with each run, and a
    design must meet the constraints in all.
    """

    def __init__(
        self,
        function: Callable[..., Mapping[str, Any]] | None,
        variables: Mapping[str, Variable],
        *,
        minimize: Sequence[str] = (),
        maximize: Sequence[str] = (),
        constraints: Sequence[str] = (),
        units: Mapping[str, str] | None = None,
        baseline: Mapping[str, Label] | None = None,
        noisy: bool | None = None,
        ideal: Values | None = None,
        nadir: Values | None = None,
        label: str | None = None,
        candidates: pd.DataFrame | Sequence[Mapping[str, Label]] | None = None,
        scenarios: Sequence[Mapping[str, Label]] | None = None,
    ) -> None:
        if function is not None and not callable(function):
            raise InputError(f"`function` must be a function or None, not a {type(function).__name__}.")
        if noisy not in (None, True, False):
            raise InputError(f"`noisy` is True, False or None, not {noisy!r}.")
        _check_variables(variables)
        minimize, maximize, constraints = as_list(minimize), as_list(maximize), as_list(constraints)
        inputs = {**variables, **({} if scenarios is None else parameters_of(scenarios, list(variables)))}
        objectives = checked_objectives([*minimize, *maximize], inputs)
        names = [name for name in objectives if not is_formula(name, inputs)]
        formulas = {text: parse_objective(text, inputs, names) for text in objectives if text not in names}
        parsed = [part for text in constraints for part in parse_constraint(text, inputs, names)]
        space = Space(
            tuple(variables), tuple(variables.values()), tuple(c for c in parsed if {*c.names} <= {*variables})
        )
        space.conditions  # noqa: B018 - a condition that cannot be read is refused now
        if space.constraints:
            space.anchors  # noqa: B018 - constraints that nothing meets are refused now
        if candidates is not None:
            space = replace(space, table=_checked_candidates(space, candidates))
        space = space if scenarios is None else with_scenarios(space, scenarios)
        outputs = Outputs(space, objectives, tuple(c for c in parsed if c.text not in space.derived.values()), formulas)
        outputs = outputs if units is None else replace(outputs, stated_units=_checked_units(units, outputs))
        if isinstance(function, _Program):
            function = function.for_problem(inputs, outputs.fails)
        with prefixed("In the baseline: "):
            start = None if baseline is None else space.of_designs.design(baseline)
        super().__init__(
            space=space,
            model=None if function is None else _CallByName(function, outputs),
            vectorized=False,
            objective_names=objectives,
            constraint_names=outputs.constraint_names,
            maximize=np.arange(len(objectives)) >= len(minimize),
            ideal=ideal,
            nadir=nadir,
            label=label,
            outputs=outputs,
            baseline=start,
            noisy=noisy,
        )


def as_list(names: Sequence[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def _checked_candidates(space: Space, candidates: pd.DataFrame | Sequence[Mapping[str, Label]]) -> Floats:
    """Each once, without those that a constraint on the variables rules out."""
    rows = candidates.filter(space.names).to_dict("records") if isinstance(candidates, pd.DataFrame) else candidates
    unconstrained, designs = replace(space, constraints=()), {}
    for number, row in enumerate(rows, 1):
        with prefixed(f"In candidate {number}: "):
            design = unconstrained.design(row)
        designs[design.tobytes()] = design
    table = np.reshape(list(designs.values()), (-1, len(space.names)))
    if not (allowed := space.holds(table) & space.allows(space.encode(table))).any():
        raise InputError("`candidates` needs at least one design, by the variables' names, that meets the constraints.")
    return table[allowed]


def _checked_units(units: Any, outputs: Outputs) -> dict[str, str]:
    """A run may give more outputs than the problem names, so only a name that looks like a slip is refused."""
    if not isinstance(units, Mapping) or not all(isinstance(text, str) for pair in units.items() for text in pair):
        raise InputError(f"`units` has a text for each output's name, as in {{'mass': 'kg'}}, unlike {units!r:.80}.")
    named = dict.fromkeys((*outputs.needed, *outputs.objectives))
    lacking = [name.casefold() for name in named if name not in units]
    for name in units:
        if name in outputs.space.names:
            raise InputError(f"{name!r} is a variable, which takes its `unit` beside its bounds, and not in `units`.")
        if name not in named and difflib.get_close_matches(name.casefold(), lacking, cutoff=0.8):
            raise InputError(f"In `units`, {not_one_of(name, named)}")
    return dict(units)


def _check_variables(variables: Any) -> None:
    if not isinstance(variables, Mapping):
        raise InputError("`variables` is a dict by name, as in {'width': Real(1, 5)}.")
    Space.check_size(len(variables))
    for name, variable in variables.items():
        if not isinstance(name, str) or not name.strip():
            raise InputError(f"A variable's name must be text, not {name!r}.")
        if not isinstance(variable, Variable):
            raise InputError(f"The variable {name!r} must be a Real, Integer, Levels or Choice, not {variable!r}.")


def checked_objectives(names: list[str], variables: Mapping[str, Variable]) -> tuple[str, ...]:
    if not names:
        raise InputError("Name at least one output in `minimize` or `maximize`.")
    for name in names:
        if not isinstance(name, str) or names.count(name) > 1:
            raise InputError(f"Each objective is named once, as text, unlike {name!r}.")
        if name in variables and not variables[name].ordered:
            raise InputError(f"{name!r} is a choice, which has no order to be minimised or maximised in.")
        if name in variables and variables[name].when:
            raise InputError(f"{name!r} has no value unless {variables[name].when}, so it cannot be an objective.")
    return tuple(names)
