"""Whole answers, checked on the true functions: at a budget of 100, and with a budget that affords a wide region."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.core.box import Box
from desdeo_lemoo.core.problem import Problem
from desdeo_lemoo.core.settings import DEFAULT_TOLERANCE, Settings
from desdeo_lemoo.explain.answer import Answer
from desdeo_lemoo.explain.regions.binomial import GOOD_SHARE
from desdeo_lemoo.explain.regions.cut_box import CutBox
from desdeo_lemoo.explain.wording.document import Block
from desdeo_lemoo.methods.lemoo import LEMOOMethod
from desdeo_lemoo.study.cases import SMALLEST_GAP, TARGET_GAP, Case, named_cases
from desdeo_lemoo.study.compare import SEEDS, search_once
from desdeo_lemoo.study.optimisers import WITH_SET, cobyqa, slsqp, standard_optimisers
from desdeo_lemoo.study.output import Output, per_cent
from desdeo_lemoo.study.runner import Record, Runner, grid
from desdeo_lemoo.study.statistics import geometric_mean
from desdeo_lemoo.study.trial import Trial
from desdeo_lemoo.system.extras import require
from desdeo_lemoo.system.isolation import borrowed_globals

OURS = "default, no ranges"
RANGE_FACTOR = 1.5
"""An estimated range is right when it is within this factor of the true one."""
USEFUL_BOUND = 0.85
"""What 19 good samples of 19 show: the test that a budget of 100 should afford."""
SAMPLES = 20_000
"""These measure a good share of 95% with a standard error of 0.15%."""
_WITH_TRUE_RANGES = (
    "crash-front", "side-impact", "welded-beam", "machine-mount", "coupled", "basins", "dtlz2", "zdt1", "zdt3-n10",
)  # fmt: skip
_FOR_REGIONS = (
    "crash-1", "crash-3", "side-impact", "welded-beam", "dtlz2", "coupled", "tiny-feasible", "failing", "stepped",
    "surcharges",
)  # fmt: skip

Way = Callable[[Problem, Case, int], list[Answer]]
"""How a user comes to a decision, from a problem and a seed: an answer for each of the case's reference points."""


def one_answer(problem: Problem, case: Case, seed: int, knows_ranges: bool = True, **settings: Any) -> list[Answer]:
    problem = problem if knows_ranges else problem.changed(ideal=None, nadir=None)
    return [LEMOOMethod(problem, settings=Settings(**settings), seed=seed).iterate(case.reference).answer]


def checked(method: Way, case: Case, seed: int, further: Callable[[Trial, Answer], Record] | None = None) -> Record:
    """The evaluations are counted at the function, and the last answer's claims are checked on it."""
    truth, calls = Trial(case, 0, seed), []

    def counted(designs: Floats) -> Any:
        calls.append(len(np.atleast_2d(designs)))
        return truth.model(designs)

    answers = method(truth.problem.changed(model=counted), case, seed)
    gaps = [Trial(turn, 0, seed).gap(answer.variables) for turn, answer in zip(case.turns, answers, strict=True)]
    last, region = answers[-1], answers[-1].explanation.region
    ratios = last.scale.range / truth.scale.range
    return {
        "spent": sum(calls),
        "gap": max(gaps[-1], SMALLEST_GAP),
        "near": np.mean(np.array(gaps) <= DEFAULT_TOLERANCE),
        "range error": np.maximum(ratios, 1 / ratios).max(),
        "lower bound": np.nan if region.lower_bound is None else region.lower_bound,
        "good share": _good_share(truth, last, region.cut_box),
    } | (further(truth, last) if further else {})


def claims(runs: pd.DataFrame) -> pd.DataFrame:
    """What held in each run. An untested region has no bound that could hold."""
    bound = runs["lower bound"]
    return pd.DataFrame({
        f"within {DEFAULT_TOLERANCE:.0%}": runs.near,
        f"tested to {USEFUL_BOUND:.0%}": bound >= USEFUL_BOUND,
        "certified": bound >= GOOD_SHARE,
        "bound holds": (runs["good share"] >= bound).astype(float).where(bound.notna()),
    })  # fmt: skip


def hundred_study(runner: Runner, quick: bool = False) -> list[Block]:
    """Our whole answer, ranges and region included, beside peers that are told the ranges and only search."""
    output = Output(runner)
    cases, peers = named_cases(_WITH_TRUE_RANGES, output.blocks), {"COBYQA": cobyqa, "SLSQP": slsqp}
    plan = {"seed": range(1), "case": [cases[0], cases[-1]]} if quick else {"seed": SEEDS, "case": cases}
    others = (
        peers if quick else {n: o for n, o in standard_optimisers().items() if not n.startswith(("paper", WITH_SET))}
    )
    ours = runner.run(
        "Answers", checked, grid(**plan, method={OURS: partial(one_answer, knows_ranges=False, budget=100)})
    )
    theirs = runner.run("Peers", search_once, grid(**plan, method=others, budget=[100]))
    if len(ours) and len(theirs):
        gaps = theirs.achievement - theirs.case.map({case.name: case.best for case in cases})
        theirs = theirs[["seed", "case", "method", "spent"]].assign(gap=gaps.clip(lower=SMALLEST_GAP))
        report_hundred(output, pd.concat([ours, theirs], ignore_index=True))
    return output.finish()


def report_hundred(output: Output, runs: pd.DataFrame) -> None:
    output.data("runs", runs)
    ours = _with_total(runs[runs.method == OURS])
    shares = claims(ours).drop(columns="certified").assign(**{"ranges right": ours["range error"] <= RANGE_FACTOR})
    medians = ours.groupby("case", sort=False)[["lower bound", "good share"]].median().add_prefix("median ")
    table = pd.concat([shares.groupby(ours.case, sort=False).mean(), medians], axis=1).apply(per_cent)
    table.insert(0, "most spent", ours.groupby("case").spent.max().astype(int))
    output.table(
        "One answer at a budget of 100, with no ideal or nadir. The middle columns are shares of the runs. "
        f"Ranges are right when each is within a factor of {RANGE_FACTOR} of the true one. A region's lower bound "
        "holds when its true good share is at least that; untested regions have no bound, and are left out there.",
        table,
    )
    near = (runs.gap <= DEFAULT_TOLERANCE).groupby(runs.method, sort=False).mean()
    output.table(
        "Every method but the first is told the true ideal and nadir.", per_cent(near).to_frame(table.columns[1])
    )
    output.tested("The gap, as a share of the true ranges; inf if no design was feasible.", runs, "gap", OURS)
    medians = runs.pivot_table("gap", "case", "method", "median")
    output.lost(medians, OURS, f"ends over {TARGET_GAP} nearer the best", ["default"], TARGET_GAP)


def region_study(runner: Runner, quick: bool = False) -> list[Block]:
    """Are the regions and rules true, and how near are the regions to the widest possible?"""
    require("study", "cma")
    output, cases = Output(runner), named_cases(_FOR_REGIONS)
    cases, seeds, budget = (cases[:1], range(1), 300) if quick else (cases, range(5), 1000)
    plan = grid(seed=seeds, case=cases, method={"default": partial(one_answer, budget=budget)})
    if len(runs := runner.run("Regions", partial(checked, further=partial(_rules_and_width, 6 * budget)), plan)):
        runs["relative"] = runs.width / runs.groupby("case").widest.transform("max")
        output.data("regions", runs)
        runs = _with_total(runs)
        groups, table = runs.groupby("case", sort=False), claims(runs).groupby(runs.case, sort=False).mean()
        table = table[["certified", "bound holds"]].assign(**{
            "rules true": groups.true_rules.sum() / groups.rules.sum(),
            "least good share": groups["good share"].min(),
            "width against the widest": groups.relative.agg(geometric_mean),
        }).apply(per_cent, decimals=1)  # fmt: skip
        table["largest rule, in regions"] = groups.gain.agg(geometric_mean)
        output.table(
            f"Regions over {len(seeds)} seeds at a budget of {budget:,}, checked on {SAMPLES:,} designs.", table
        )
    return output.finish()


def _with_total(runs: pd.DataFrame) -> pd.DataFrame:
    return pd.concat([runs, runs.assign(case="all")], ignore_index=True)


def _good_share(truth: Trial, answer: Answer, where: CutBox | Floats) -> float:
    designs = where.sample(SAMPLES, np.random.default_rng([truth.seed, 1])) if isinstance(where, CutBox) else where
    if truth.problem.vectorized:  # `outputs` makes a record per design, and the widest box takes millions
        objectives, constraints = truth.model(designs)
    else:
        scaled, constraints = truth.outputs(designs)
        objectives = truth.scale.restore(scaled)
    good = (truth.scale.sign * (objectives - answer.objectives) <= answer.explanation.region.tolerance).all(axis=1)
    return float(np.mean(good if constraints is None else good & (constraints.reshape(len(good), -1) >= 0).all(axis=1)))


def _rules_and_width(evaluations: int, truth: Trial, answer: Answer) -> Record:
    region, rules = answer.explanation.region.cut_box, answer.explanation.rules
    true = [rule for rule in rules if _good_share(truth, answer, rule.cut_box) >= rule.precision]
    largest = max([region.log_volume, *(rule.cut_box.log_volume for rule in true if rule.couplings)])
    return {
        "rules": len(rules),
        "true_rules": len(true),
        "gain": float(np.exp(largest - region.log_volume)),
        "width": geometric_mean((region.upper - region.lower) / (truth.upper - truth.lower)),
        "widest": _widest(truth, answer, evaluations) if truth.seed == 0 else 0.0,
    }


def _widest(truth: Trial, answer: Answer, evaluations: int) -> float:
    """By CMA-ES on the true functions, over the logarithm of each width and the solution's place in it."""
    import cma

    region, solution, rng = answer.explanation.region, answer.variables, np.random.default_rng(0)
    length, size = truth.upper - truth.lower, len(solution)
    positions, found = rng.random((3000, size)), np.maximum(region.upper - region.lower, 1e-3 * length)

    def cost(v: Floats) -> float:
        width, place = found * np.exp(v[:size]), np.clip(v[size:], 0, 1)
        box = Box(solution - place * width, solution + (1 - place) * width).intersection(Box(truth.lower, truth.upper))
        lacking = max(GOOD_SHARE - _good_share(truth, answer, box.lower + positions * box.width), 0)
        return -np.log(geometric_mean(box.width / length)) + 30 * lacking + 0.01 * np.abs(v[size:] - place).sum()

    with borrowed_globals(rng):
        start = np.append(np.zeros(size), (solution - region.lower) / found)
        strategy = cma.CMAEvolutionStrategy(start, 0.15, {"verbose": -9, "seed": np.nan, "maxfevals": evaluations})
        return float(np.exp(-strategy.optimize(cost).result.fbest))
