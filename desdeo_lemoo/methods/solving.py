"""One answer to a goal: settle the ranges, search, see to noise, and explain."""

from collections.abc import Callable

from desdeo_lemoo.core.scale import Scale
from desdeo_lemoo.evaluation.evaluator import Evaluating
from desdeo_lemoo.explain.answer import Answer
from desdeo_lemoo.methods.answering import Answering
from desdeo_lemoo.preferences.goal import Goal
from desdeo_lemoo.search.loop import run_search
from desdeo_lemoo.search.payoff import estimate_scale


def solve(
    answering: Answering,
    known_scale: Callable[[], Scale],
    goal_for: Callable[[Scale], Goal],
    reuse_archive: bool = True,
) -> Evaluating[Answer]:
    """`known_scale` may be called once a design has worked. `goal_for` is called again whenever the ranges change."""
    evaluator, parts, rng, stop = answering.for_search, answering.parts, answering.rng, answering.should_stop_search
    if not (scale := known_scale()).complete:
        share = evaluator.share(max(evaluator.remaining // 2, 1))
        scale = yield from estimate_scale(share, lambda _: known_scale(), parts.auxiliary, rng, stop)
    goal = goal_for(scale)
    searched = yield from run_search(evaluator, goal, parts.search, rng, reuse_archive=reuse_archive, should_stop=stop)
    return (yield from answering.explain(goal, searched))
