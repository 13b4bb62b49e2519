"""A laboratory's next runs toward a design that works as it is built, and in every scenario."""

import numpy as np

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.explain.design import with_few_digits
from desdeo_lemoo.preferences.goal import Goal
from desdeo_lemoo.search.robust.chance import Population
from desdeo_lemoo.search.robust.steps import RobustSearch
from desdeo_lemoo.search.robust.units import UnitModel
from desdeo_lemoo.search.sampling import first_sample_size
from desdeo_lemoo.search.state import CLEAR_GAIN

TURNS, RESOLUTION = 3, 1e-4
MOST_RUNS, MOST_BEGUN = 50, 5
CANDIDATE = "the best design with the scatter and scenarios, by the models"
UNIT = "a unit of that design with its scatter, where the models are in doubt"


def robust_runs(
    goal: Goal, count: int, pending: Floats, reliability: float, rng: np.random.Generator
) -> tuple[Floats, list[str]]:
    """Half of a batch, with the reasons, once the nominal search has had a start. The rest goes on with that search."""
    runs, space = goal.archive.runs, goal.archive.space
    count = min((count + len(runs) // count % 2) // 2, MOST_RUNS)
    is_ready = runs.succeeded(runs.rows).sum() >= first_sample_size(space) + 2 * space.dimension
    if not (count and is_ready and (space.scatters or runs is not goal.archive)):
        return pending[:0], []
    model, nominal = UnitModel(goal, space.scatters), Goal(runs, goal.scale, goal.fitness)
    search = RobustSearch(model, runs.points[nominal.best()], rng, reliability)
    taken = {run.tobytes() for run in (*runs.designs, *pending)}
    # Once the surest design has been run in every scenario, only a bolder one can show that there is a better one.
    for caution in (1, 0):
        if (target := _target(search, caution, pending)) is None:
            return pending[:0], []
        missing = [run for run in runs.space.in_scenarios(target.design + 0.0) if run.tobytes() not in taken][:count]
        units = search.doubtful_runs(target, (count - len(missing)) * bool(space.scatters), pending)
        if missing or space.scatters:
            break
    return np.vstack([*missing, units]), [CANDIDATE] * len(missing) + [UNIT] * len(units)


def _target(search: RobustSearch, caution: float, pending: Floats) -> Population | None:
    """The models' best design. One that has been begun is finished first, unless that is clearly better."""
    if (best := search.solve(caution, TURNS, pending)) is None:
        return None
    model, space = search.model, search.model.space
    begun = np.unique(np.vstack([model.runs.designs, pending])[:, : len(space.names)], axis=0)
    begun = begun[space.holds(begun)]
    begun = begun[np.argsort(np.linalg.norm(space.encode(begun) - best.point, axis=1))[:MOST_BEGUN]]
    new = Population(model, with_few_digits(space, best.point[None], RESOLUTION)[0], caution)
    bar = new.score(search.chance)[0], new.fitness + CLEAR_GAIN * model.goal.unit
    options = (Population(model, design, caution) for design in begun)
    return next((option for option in options if option.score(search.chance) <= bar), new)
