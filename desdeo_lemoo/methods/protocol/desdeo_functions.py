"""The method as a function, in the manner of DESDEO 2's own."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from desdeo_lemoo.core.errors import InputError
from desdeo_lemoo.core.settings import Settings
from desdeo_lemoo.ecosystem import desdeo2
from desdeo_lemoo.ecosystem.convert import as_problem
from desdeo_lemoo.explain.design import Design
from desdeo_lemoo.methods.answers.answering import SOLUTIONS_TO_PICK_FROM
from desdeo_lemoo.methods.lemoo import LEMOOMethod
from desdeo_lemoo.preferences.fitness import Achievement
from desdeo_lemoo.preferences.goal import Goal
from desdeo_lemoo.preferences.interest import WIDTH
from desdeo_lemoo.preferences.kinds import aim_of
from desdeo_lemoo.runs.matching import matched
from desdeo_lemoo.search.front.coverage import front_of

if TYPE_CHECKING:
    from desdeo_lemoo.ecosystem.solver_results import ExplainedEMOResult, ExplainedSolverResults


def lemoo_solve_solutions(
    problem: Any,
    reference_point: Any,
    *,
    include_perturbed: bool = True,
    settings: Settings | None = None,
    seed: int | None = None,
    previous: Any = None,
) -> "list[ExplainedSolverResults]":
    """Like DESDEO 2's `rpm_solve_solutions`: the best design, then one per objective that gives way in it.

    `problem` may be a `ScenarioModel`. `reference_point` is a dict by symbol, or any preference of DESDEO's or of ours.
    With `Settings(solutions=n)`, the list holds that set of solutions instead. Each result has `.explanation`,
    `.answer` and `.method`. `previous` takes earlier results, or a method, whose evaluations are then built on; they
    stay as they were.
    """
    method = _method(problem, settings, seed, previous)
    from desdeo_lemoo.ecosystem.solver_results import solver_results

    given = method.settings
    perturbed = include_perturbed and given.solutions is None
    _iterate(method, reference_point, len(method.problem.objective_symbols) + 1 if perturbed else None)
    answer = method.answers[-1]
    others = _perturbed(method) if perturbed else answer.alternatives if include_perturbed else ()
    return solver_results(problem, method, [answer.design, *others])


def lemoo_emo_result(
    problem: Any, preference: Any, *, settings: Settings | None = None, seed: int | None = None, previous: Any = None
) -> "ExplainedEMOResult":
    """A set of solutions as DESDEO 2's `EMOResult`, best first: 30, unless the settings say how many.

    The arguments are those of `lemoo_solve_solutions`.
    """
    method = _method(problem, settings, seed, previous)
    from desdeo_lemoo.ecosystem.solver_results import emo_result

    _iterate(method, preference, SOLUTIONS_TO_PICK_FROM)
    return emo_result(problem, method)


def _method(problem: Any, settings: Settings | None, seed: int | None, previous: Any) -> LEMOOMethod:
    if not desdeo2.is_problem(problem):
        raise InputError(f"This takes a DESDEO 2 Problem, not a {type(problem).__name__}. LEMOOMethod takes any kind.")
    if previous is None:
        return LEMOOMethod(problem, settings=settings, seed=seed)
    result = previous[0] if isinstance(previous, list) and previous else previous
    earlier = getattr(result, "method", result)
    if not isinstance(earlier, LEMOOMethod):
        raise InputError("`previous` must be results of this method, or a LEMOOMethod.")
    if result is earlier:
        matched(as_problem(problem), earlier.run, "`previous`")
    elif desdeo2.digest(result.problem) != desdeo2.digest(problem):
        raise InputError("`previous` belongs to another problem, so its evaluations are void for this one.")
    if earlier.checkpoint is not None:
        raise InputError("A method with a checkpoint cannot branch. Go on with its iterate().")
    return LEMOOMethod.continuing(earlier, settings=settings)


def _iterate(method: LEMOOMethod, preference: Any, solutions: int | None) -> None:
    settings = method.settings
    method.amend(replace(settings, solutions=settings.solutions or solutions))
    method.iterate(preference)
    method.amend(settings)


def _perturbed(method: LEMOOMethod) -> list[Design]:
    """For each objective, the best evaluated design when the aspiration for that one is relaxed."""
    answer, archive = method.answers[-1], method.run.archive
    assert answer.stated is not None
    aim, scale = aim_of(answer.stated, answer.scale), answer.scale
    rows = front_of(Goal(archive, scale, aim.fitness, limits=aim.limits))
    designs = [answer.design, *(Design.at(archive, row) for row in rows)]
    front = scale.normalise(np.array([design.objectives for design in designs]))
    return [designs[Achievement(front[0] + WIDTH * axis)(front).argmin()] for axis in np.eye(len(scale.names))]
