"""DESDEO 2's `ScenarioModel`. A run evaluates the problem of one leaf, whose index is the design's last column."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.core.errors import InputError
from desdeo_lemoo.core.inputs import listed, unique_names
from desdeo_lemoo.core.problem import Problem
from desdeo_lemoo.core.scenarios import with_scenarios
from desdeo_lemoo.core.space import Space
from desdeo_lemoo.ecosystem import desdeo2


def to_problem(model: Any) -> Problem:
    """A leaf's ideal and nadir are not those over all scenarios, so they are left to be estimated."""
    leaves, probabilities = aligned(model), desdeo2.probabilities(model)
    parts = [desdeo2.to_problem(leaf) for leaf in leaves.values()]
    if any(part.space.table is not None for part in parts):
        raise InputError("A scenario model cannot have data-based objectives, since their table is of one scenario.")
    names = _union(part.space.names for part in parts)
    bounds = [[p.space.variables[p.space.names.index(n)] for p in parts if n in p.space.names] for n in names]
    lower, upper = [max(v.lower for v in each) for each in bounds], [min(v.upper for v in each) for each in bounds]
    space = Space.checked(lower, upper, [any(v.discrete for v in each) for each in bounds], names)
    runs = _Runs(parts, names, _union(part.constraint_names or () for part in parts))
    if model.base_problem.simulators and any(map(runs.lacking, parts)):
        raise InputError("With a simulator, every scenario must have the same constraints. Their formulas may differ.")
    return parts[0].changed(
        space=with_scenarios(space, [{"scenario": name} for name in leaves], list(probabilities.values())),
        model=runs,
        objective_symbols=tuple(objective.symbol for objective in combined(model).objectives),
        constraint_names=runs.constraint_names,
        ideal=None,
        nadir=None,
        has_recourse=any(len(each) < len(parts) for each in bounds),
    )


def aligned(model: Any) -> dict[str, Any]:
    """The leaves' problems, in which the same thing has the same name, and the objectives have one order."""
    leaves = desdeo2.leaves(model)
    objectives, constraints = (_named_alike(leaves, kind) for kind in ("objectives", "constraints"))
    first = next(iter(objectives.values()))
    for leaf, own in objectives.items():
        if lacking := [name for name in _union(objectives.values()) if name not in own]:
            raise InputError(f"Every scenario needs each objective, but {leaf!r} lacks {listed(lacking)}.")
        if turned := [
            name for name in own if (own[name].maximize, own[name].unit) != (first[name].maximize, first[name].unit)
        ]:
            raise InputError(f"The direction or unit of {listed(turned)} differs between the scenarios.")
    variables = {v.symbol: v for problem in (*leaves.values(), model.base_problem) for v in problem.variables}
    titles = dict(zip(variables, unique_names(v.name for v in variables.values()), strict=True))

    def renamed(variable: Any, leaf: str) -> Any:
        node = _sharing_node(model, leaf, variable.symbol)
        if getattr(variable, "shape", None) != getattr(variables[variable.symbol], "shape", None):
            raise InputError(f"The shape of {variable.name!r} differs between the scenarios.")
        return variable.model_copy(update={"name": titles[variable.symbol] + f" ({node})" * (node != "ROOT")})

    return {
        leaf: problem.model_copy(
            update={
                "variables": [renamed(variable, leaf) for variable in problem.variables],
                "objectives": [objectives[leaf][name] for name in first],
                "constraints": list(constraints[leaf].values()) or None,
            }
        )
        for leaf, problem in leaves.items()
    }


def combined(model: Any) -> Any:
    """A problem that only names a result's values. Its variables have the symbols of DESDEO's combined problem."""
    leaves, variables = aligned(model), dict[str, Any]()
    for leaf, problem in leaves.items():
        for variable in problem.variables:
            node = _sharing_node(model, leaf, variable.symbol)
            symbol = f"{node}_" * (node != "ROOT") + variable.symbol
            variables.setdefault(variable.name, variable.model_copy(update={"symbol": symbol}))
    groups = list(zip(*(problem.objectives for problem in leaves.values()), strict=True))
    stems = [_stem([objective.symbol for objective in group]) for group in groups]
    objectives = [
        first.model_copy(update={"symbol": stem}) if stem and stems.count(stem) == 1 else first
        for (first, *_), stem in zip(groups, stems, strict=True)
    ]
    return model.base_problem.model_copy(update={"variables": list(variables.values()), "objectives": objectives})


@dataclass(frozen=True, eq=False)
class _Runs:
    parts: list[Problem]
    names: tuple[str, ...]
    constraint_names: tuple[str, ...]

    def lacking(self, part: Problem) -> set[str]:
        return set(self.constraint_names) - set(part.constraint_names or ())

    def __call__(self, runs: Floats) -> tuple[Floats, Floats | None]:
        objectives = np.empty((len(runs), len(self.parts[0].objective_names or ())))
        margins = np.full((len(runs), len(self.constraint_names)), np.inf)
        for index in np.unique(runs[:, -1]):
            rows, part = runs[:, -1] == index, self.parts[int(index)]
            objectives[rows], own = self._results(part, runs[rows])
            # Any stand-in for a constraint that the leaf lacks could be mistaken for the worst value, except that
            # value itself. Formulas cost nothing, and one last digit keeps this leaf from being named as the worst.
            lacking = self.lacking(part)
            others = [self._results(p, runs[rows])[1] for p in self.parts if lacking - self.lacking(p)]
            worst = np.nextafter(np.min([own, *others], axis=0), np.inf)
            margins[rows] = np.where([name in lacking for name in self.constraint_names], worst, own)
        return objectives, margins if self.constraint_names else None

    def _results(self, part: Problem, runs: Floats) -> tuple[Floats, Floats]:
        assert part.model is not None
        objectives, own = part.model(runs[:, [self.names.index(name) for name in part.space.names]])
        margins = np.full((len(runs), len(self.constraint_names)), np.inf)
        margins[:, [self.constraint_names.index(name) for name in part.constraint_names or ()]] = own
        return objectives, margins


def _stem(symbols: list[str]) -> str:
    """As "f1" is of "f1_1" and "f1_2". It is empty if they have none."""
    stems = set(symbols) if len(set(symbols)) == 1 else {symbol.rpartition("_")[0] for symbol in symbols}
    return stems.pop() if len(stems) == 1 else ""


def _union(groups: Iterable[Iterable[str]]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for group in groups for name in group))


def _named_alike(leaves: dict[str, Any], kind: str) -> dict[str, dict[str, Any]]:
    """Each leaf's objectives or constraints by name. They are the same if all leaves have their symbol, or by name."""
    by_symbol = {leaf: {item.symbol: item for item in getattr(problem, kind) or ()} for leaf, problem in leaves.items()}

    def name_of(item: Any) -> str:
        names = {own[item.symbol].name if item.symbol in own else None for own in by_symbol.values()}
        return item.name if None in names or len(names) == 1 else item.symbol

    found = {}
    for leaf, own in by_symbol.items():
        pairs = zip(unique_names(map(name_of, own.values())), own.values(), strict=True)
        found[leaf] = {name: item.model_copy(update={"name": name}) for name, item in pairs}
    return found


def _sharing_node(model: Any, leaf: str, symbol: str) -> str:
    """The highest node whose scenarios must agree on the variable, or else the leaf."""
    parents = {child: node for node, children in model.scenario_tree.items() for child in children}
    found = node = leaf
    while node in parents:
        node = parents[node]
        found = node if symbol in model.anticipation_stop.get(node, ()) else found
    return found
