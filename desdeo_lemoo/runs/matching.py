"""Check that a saved run belongs to a problem, as far as that can be seen without calling it."""

from typing import Any

import numpy as np

from desdeo_lemoo.core.errors import RunFileError
from desdeo_lemoo.core.problem import Problem
from desdeo_lemoo.core.scenarios import scenario_names
from desdeo_lemoo.core.space import Space
from desdeo_lemoo.runs.run import Run

_WAY_ON = "To keep its trials for a changed problem, use continuing(..., problem=) or the command's --from."


def matched(problem: Problem, run: Run, name: object) -> Problem:
    """The problem with the run's own variables, which keep the scales that its answers were made on."""
    saved, given, scale = run.log.archive.space, problem.space, run.scale
    pairs: dict[str, tuple[Any, Any]] = {
        "variables": (saved.names, given.names),
        "lower bounds": (saved.of_designs.lower, given.of_designs.lower),
        "upper bounds": (saved.of_designs.upper, given.of_designs.upper),
        "kinds of variable": (_kinds(saved), _kinds(given)),
        "steps, off values or conditions": (_extras(saved), _extras(given)),
        "scatter": tuple([f"{space.names[j]}: {s}" for j, s in space.scatters.items()] for space in (saved, given)),
        "scenarios": (scenario_names(saved), scenario_names(given)),
        "probabilities": tuple([] if space.probabilities is None else space.probabilities for space in (saved, given)),
        "log scales": ([v.log for v in saved.variables], problem.outputs and [v.log for v in given.variables]),
        "objectives": (scale and scale.names, problem.objective_names),
        "maximised objectives": (
            scale and np.flatnonzero(scale.maximize),
            [] if problem.maximize is None else np.flatnonzero(problem.maximize),
        ),
        "constraints": (run.constraint_names, problem.constraint_names),
        "equalities": (list(saved.derived.values()), list(given.derived.values())),
        "having constraints": (run.constraint_names != (), problem.constraint_names != ()),
        "designs on offer": tuple([] if space.table is None else space.of_designs.table for space in (saved, given)),
        "label": (run.label or "", problem.label or ""),
    }
    for what, (old, new) in pairs.items():
        if old is not None and new is not None and not np.array_equal(old, new):
            old, new = (repr(np.asarray(values).tolist())[:300] for values in (old, new))
            raise RunFileError(
                f"{name} is a run of a different problem. They differ in {what}: {old} there, {new} here. {_WAY_ON}"
            )
    digests = [set((digest or "").split()) for digest in (run.source_digest, problem.source_digest)]
    if all(digests) and not digests[0] & digests[1]:
        raise RunFileError(
            f"The problem's file has changed since {name} was begun, so its results may be void. Start a new run, "
            f"or pass --same-results if the change does not touch them. {_WAY_ON}"
        )
    return problem.changed(space=saved)


def _extras(space: Space) -> list[str]:
    return [f"{v.least}, step={v.step}, off={v.off}, when={v.when}" for v in space.variables]


def _kinds(space: Space) -> list[str]:
    return [f"{v.kind} {list(getattr(v, v.kind, getattr(v, 'choices', ()))) or ''}".strip() for v in space.variables]
