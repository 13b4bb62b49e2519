"""What a user pays and gets for a budget of 100 evaluations, with no ideal or nadir to give."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.core.box import Box
from desdeo_lemoo.core.settings import DEFAULT_TOLERANCE, Settings
from desdeo_lemoo.explain.answer import Answer
from desdeo_lemoo.explain.wording.document import Block
from desdeo_lemoo.methods.lemoo import LEMOOMethod
from desdeo_lemoo.study.cases import CASES, SMALLEST_GAP, TARGET_GAP, Case
from desdeo_lemoo.study.optimisers import WITH_SET, cobyqa, slsqp, standard_optimisers
from desdeo_lemoo.study.output import Output
from desdeo_lemoo.study.pymoo_cases import LEFT_OUT, pymoo_cases
from desdeo_lemoo.study.runner import Job, Record, Runner
from desdeo_lemoo.study.statistics import against, with_verdicts
from desdeo_lemoo.study.trial import Optimiser, Trial, run_step

BUDGET = 100
SEEDS = 10
OURS = "default, no ranges"
RANGE_FACTOR = 1.5
"""An estimated range is right when it is within this factor of the true one."""
USEFUL_BOUND = 0.85
"""What 19 good samples of 19 show: the test that a budget of 100 should afford."""
REGION_SAMPLES = 4000
"""These measure a good share of 85% with a standard error of 0.6%."""
_CASES = (
    "crash-front", "side-impact", "welded-beam", "machine-mount", "coupled", "basins", "dtlz2", "zdt1", "zdt3-n10",
)  # fmt: skip
"""The ideal and nadir of each are those of its true front."""


def hundred_study(runner: Runner, quick: bool = False) -> list[Block]:
    """Our whole answer, ranges and region included, beside peers that are told the ranges and only search."""
    output, borrowed = Output(runner), pymoo_cases()
    if not borrowed:
        output.blocks.append(LEFT_OUT)
    if quick:
        _run(output, [CASES[_CASES[0]], *borrowed[:1]], {"COBYQA": cobyqa, "SLSQP": slsqp}, range(1))
    else:
        peers = {name: peer for name, peer in standard_optimisers().items() if not name.startswith(("paper", WITH_SET))}
        _run(output, [*(CASES[name] for name in _CASES), *borrowed], peers, range(SEEDS))
    return output.finish()


def _run(output: Output, cases: Sequence[Case], peers: Mapping[str, Optimiser], seeds: range) -> None:
    methods: dict[str, Callable[[Case, int], Record]] = {OURS: whole_answer}
    methods |= {name: partial(_search_alone, peer) for name, peer in peers.items()}
    jobs = [
        Job({"case": case.name, "method": name, "seed": seed}, partial(methods[name], case, seed))
        for seed, case, name in product(seeds, cases, methods)
    ]
    if len(runs := pd.DataFrame(output.runner.run("A hundred evaluations", jobs))):
        runs["gap"] = runs.gap.clip(lower=SMALLEST_GAP)
        output.data("runs", runs)
        _report_answers(output, runs[runs.method == OURS])
        _report_peers(output, runs)


def whole_answer(case: Case, seed: int) -> Record:
    """One default answer. Its evaluations are counted, and its claims checked, on the true functions."""
    truth, calls = Trial(case, BUDGET, seed), []

    def counted(designs: Floats) -> Any:
        calls.append(len(np.atleast_2d(designs)))
        return truth.model(designs)

    problem = truth.problem.changed(model=counted, ideal=None, nadir=None)
    method = LEMOOMethod(problem, settings=Settings(budget=BUDGET), seed=seed)
    answer = method.iterate(case.reference).answer
    objectives, constraints = truth.outputs(answer.variables[None])
    ratios, bound = method.scale.range / truth.scale.range, answer.explanation.region.lower_bound
    return {
        "spent": sum(calls),
        "gap": float(truth.achievement(objectives)[0] - case.best) if (constraints >= 0).all() else np.inf,
        "range error": np.maximum(ratios, 1 / ratios).max(),
        "lower bound": np.nan if bound is None else bound,
        "good share": _good_share(truth, answer, objectives[0]),
    }


def _good_share(truth: Trial, answer: Answer, solution: Floats) -> float:
    space, region = truth.space, answer.explanation.region
    corners = space.encode(np.array([region.lower, region.upper]))
    reach = np.where(space.unordered, 1, space.cell / 2)  # a region's choices need not be neighbours
    box = Box(corners[0] - reach, corners[1] + reach).clipped()
    designs = space.decode(space.sample(REGION_SAMPLES, np.random.default_rng([truth.seed, 1]), box))
    # Decoding may round a design just past a bound of the region.
    designs = np.where(space.discrete, designs, np.clip(designs, region.lower, region.upper))
    objectives, constraints = truth.outputs(designs[region.contains(designs)])
    near = objectives <= solution + region.tolerance / truth.scale.range
    return float(np.mean(near.all(axis=1) & (constraints >= 0).all(axis=1)))


def _search_alone(optimiser: Optimiser, case: Case, seed: int) -> Record:
    trial = Trial(case, BUDGET, seed)
    run_step(optimiser, trial)
    return {"spent": trial.spent, "gap": trial.improvements[-1][1] - (case.best or 0) if trial.improvements else np.inf}


def _per_cent(shares: pd.Series) -> pd.Series:
    return shares.map(lambda share: "-" if pd.isna(share) else f"{share:.0%}")


def _report_answers(output: Output, runs: pd.DataFrame) -> None:
    if runs.empty:
        return
    bound = runs["lower bound"]
    claims = {
        f"within {DEFAULT_TOLERANCE:.0%}": runs.gap <= DEFAULT_TOLERANCE,
        "ranges right": runs["range error"] <= RANGE_FACTOR,
        f"tested to {USEFUL_BOUND:.0%}": bound >= USEFUL_BOUND,
        "bound holds": (runs["good share"] >= bound).astype(float).where(bound.notna()),
    }
    runs = runs.assign(**claims)
    groups = pd.concat([runs, runs.assign(case="all")]).groupby("case", sort=False)
    columns = {
        "most spent": groups.spent.max().astype(int),
        **{claim: _per_cent(groups[claim].mean()) for claim in claims},
        **{f"median {share}": _per_cent(groups[share].median()) for share in ("lower bound", "good share")},
    }
    output.table(
        f"One answer at a budget of {BUDGET}, with no ideal or nadir. The middle columns are shares of the runs. "
        f"Ranges are right when each is within a factor of {RANGE_FACTOR} of the true one. A region's lower bound "
        "holds when its true good share is at least that; untested regions have no bound, and are left out there.",
        pd.DataFrame(columns),
    )


def _report_peers(output: Output, runs: pd.DataFrame) -> None:
    tests = against(runs, "gap", OURS)
    output.data("statistics", tests)
    table = with_verdicts(tests)
    near = (runs.gap <= DEFAULT_TOLERANCE).groupby(runs.method).mean()
    table.loc[f"runs within {DEFAULT_TOLERANCE:.0%}"] = _per_cent(near)
    output.table(
        "The median gap: the achievement value above the best, as a share of the true ranges. Every method but the "
        f"first is told the true ideal and nadir. A mark says that it is better (+) or worse (-) than '{OURS}', by a "
        "Mann-Whitney test at 5% with Holm's correction. A gap of inf means that no feasible design was found.",
        table,
    )
    medians = tests.pivot(index="case", columns="method", values="median")
    peers = medians.drop(columns=[OURS, "default"], errors="ignore").dropna(how="all")
    if OURS in medians and not peers.empty:
        lost = peers[peers.min(axis=1) < medians[OURS][peers.index] - TARGET_GAP].idxmin(axis=1)
        listing = ", ".join(f"{case} ({peer})" for case, peer in lost.items()) or "none"
        output.blocks.append(f"Cases where a peer's median gap is smaller than ours by over {TARGET_GAP}: {listing}.")
