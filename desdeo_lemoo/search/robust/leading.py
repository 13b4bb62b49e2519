"""The search for the nominal best design runs one scenario. The hardest says most of the worst case."""

import numpy as np

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.core.scale import Scale
from desdeo_lemoo.evaluation.evaluator import Evaluating, Evaluator
from desdeo_lemoo.evaluation.scenarios import ScenarioArchive
from desdeo_lemoo.search.sampling import first_sample_size, space_filling

MOST_SHARE = 0.25
"""Of the search's budget, for designs that keep free workers busy until the scenario is known."""


def lead_with_hardest(share: Evaluator, baseline: Floats | None, scale: Scale, seed: int) -> Evaluating[None]:
    """That is the one in which the first design, the baseline or else the middle, is worst most often."""
    whole = Evaluator(share.ledger)
    archive, space, rng = whole.archive, whole.archive.space, np.random.default_rng(seed)
    assert isinstance(archive, ScenarioArchive)
    first = (
        baseline if baseline is not None or len(archive) else space.designs_near(np.full((1, space.dimension), 0.5))[0]
    )
    if first is not None and archive.find(first) is None:
        most = int(MOST_SHARE * share.of_runs.remaining) // archive.runs_per_design
        spare = whole.share(min(most, first_sample_size(space)))

        def meanwhile() -> None:
            spare.submit(space.designs_near(space_filling(space, 1, whole.pending, rng)))

        yield from whole.wait(whole.submit(first[None]), meanwhile)
    for row in archive.rows[archive.succeeded(archive.rows)][:1]:
        results = np.array(
            [np.append(scale.sign * run.objectives, -run.constraints) for run in archive.in_each_scenario(row)]
        )
        archive.lead_with(int((results == results.max(axis=0)).sum(axis=1).argmax()))
