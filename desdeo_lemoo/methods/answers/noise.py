"""What an answer spends on randomness: a repeat that looks for it and, if it is there, runs that confirm the design."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from desdeo_lemoo.evaluation.evaluator import Evaluating, Evaluator
from desdeo_lemoo.search.confirmation import confirmed_best, confirming_runs
from desdeo_lemoo.search.loop import Ending, Searched

if TYPE_CHECKING:
    from desdeo_lemoo.methods.answers.answering import Answering

LEAST_BUDGET = 10
"""A smaller budget has no evaluation to spare for a repeat."""


def search_share(answering: "Answering") -> Evaluator:
    """What the search may spend, by what is known of noise so far."""
    evaluator, budget = answering.evaluator, answering.budget
    for_explanation = budget.with_noise(evaluator.budget) if answering.archive.noisy else budget.explanation
    left = evaluator.remaining - for_explanation - _kept(answering)
    return evaluator.share(max(left, int(not answering.archive.any_succeeded)))


def stop_for_search(answering: "Answering") -> Callable[[], str | None]:
    """Noise can come to light in the middle of a search, which must then end sooner."""
    return lambda: answering.should_stop_search() or (None if search_share(answering).remaining else Ending.BUDGET)


def noise_free_choice(answering: "Answering", searched: Searched) -> Evaluating[int | None]:
    """On a noisy problem, the row of the confirmed design; else None."""
    evaluator, search = (
        answering.evaluator.share(0 if answering.stop() else answering.evaluator.remaining),
        searched.search,
    )
    if _kept(answering) and searched.ended_by != Ending.EXHAUSTION:
        yield from evaluator.look_for_noise(search.best)
    if not evaluator.archive.noisy:
        return None
    return (yield from confirmed_best(evaluator, search.goal, _kept(answering), answering.rng, search.landscape))


def _kept(answering: "Answering") -> int:
    evaluator = answering.evaluator
    if evaluator.archive.noisy:
        return min(confirming_runs(evaluator.budget), evaluator.budget // 2)
    return int(evaluator.may_look_for_noise and evaluator.budget >= LEAST_BUDGET)
