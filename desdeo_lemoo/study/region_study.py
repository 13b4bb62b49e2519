"""Are the regions and rules true, and how near are the regions to the widest possible?"""

from functools import partial
from itertools import product

import numpy as np
import pandas as pd

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.core.box import Box
from desdeo_lemoo.core.settings import Settings
from desdeo_lemoo.explain.answer import Answer
from desdeo_lemoo.explain.regions.binomial import GOOD_SHARE
from desdeo_lemoo.explain.wording.document import Block
from desdeo_lemoo.methods.lemoo import LEMOOMethod
from desdeo_lemoo.study.cases import CASES, Case
from desdeo_lemoo.study.output import Output
from desdeo_lemoo.study.runner import Job, Record, Runner
from desdeo_lemoo.study.statistics import geometric_mean
from desdeo_lemoo.system.extras import require
from desdeo_lemoo.system.isolation import borrowed_globals

RULE_SAMPLES = 5000
_CASES = (
    "crash-1",
    "crash-3",
    "side-impact",
    "welded-beam",
    "dtlz2",
    "coupled",
    "tiny-feasible",
    "failing",
    "stepped",
    "surcharges",
)


def region_study(runner: Runner, quick: bool = False) -> list[Block]:
    require("study", "cma")
    output = Output(runner)
    names, seeds, budget = (_CASES[:1], range(2), 400) if quick else (_CASES, range(5), 2000)
    jobs = [
        Job({"case": name, "seed": seed, "budget": budget}, partial(_measure, CASES[name], budget, seed))
        for seed, name in product(seeds, names)
    ]
    if len(runs := pd.DataFrame(runner.run("Regions", jobs))):
        widest = runs.groupby("case").widest.transform("max")
        runs = runs.assign(true=runs.good >= GOOD_SHARE, relative=runs.width / widest)
        output.data("regions", runs)
        groups = pd.concat([runs, runs.assign(case="all")]).groupby("case", sort=False)
        columns = {
            "certified": groups.certified.mean(),
            "truly 95% good": groups["true"].mean(),
            "rules true": groups.true_rules.sum() / groups.rules.sum(),
            "least good share": groups.good.min(),
            "width against the widest": groups.relative.agg(geometric_mean),
        }
        table = pd.DataFrame(columns).apply(lambda column: column.map("{:.1%}".format))
        table["largest rule, in regions"] = groups.gain.agg(geometric_mean).map("{:.1f}".format)
        output.table(
            f"Regions over {len(seeds)} seeds at a budget of {budget:,}, each checked on 50,000 designs.", table
        )
    return output.finish()


def _good_share(case: Case, answer: Answer, designs: Floats) -> float:
    objectives, constraints = case.problem.model(designs)
    good = (objectives <= answer.objectives + answer.explanation.region.tolerance).all(axis=1)
    return float(np.mean(good if constraints is None else good & (constraints.reshape(len(good), -1) >= 0).all(axis=1)))


def _measure(case: Case, budget: int, seed: int) -> Record:
    answer = LEMOOMethod(case.problem, settings=Settings(budget=budget), seed=seed).iterate(case.reference).answer
    region, space, rng = answer.explanation.region, case.problem.space, np.random.default_rng([seed, 1])
    box = Box(region.lower, region.upper)
    rules = answer.explanation.rules
    true = [_good_share(case, answer, rule.cut_box.sample(RULE_SAMPLES, rng)) >= rule.precision for rule in rules]
    volumes = [rule.cut_box.log_volume for rule, holds in zip(rules, true, strict=True) if holds and rule.couplings]
    return {
        "rules": len(rules),
        "true_rules": sum(true),
        "gain": float(np.exp(max([region.cut_box.log_volume, *volumes]) - region.cut_box.log_volume)),
        "certified": region.certified,
        "good": _good_share(case, answer, box.sample(50_000, rng)),
        "width": geometric_mean(box.width / (space.upper - space.lower)),
        "widest": _widest(case, answer, 3 * budget, rng) if seed == 0 else 0.0,
    }


def _widest(case: Case, answer: Answer, evaluations: int, rng: np.random.Generator) -> float:
    """By CMA-ES on the true functions, over the logarithm of each width and the solution's place in it."""
    import cma

    space, region, solution = case.problem.space, answer.explanation.region, answer.variables
    length, size = space.upper - space.lower, len(solution)
    positions, found = rng.random((3000, size)), np.maximum(region.upper - region.lower, 1e-3 * length)

    def cost(v: Floats) -> float:
        width, place = found * np.exp(v[:size]), np.clip(v[size:], 0, 1)
        box = Box(solution - place * width, solution + (1 - place) * width).intersection(Box(space.lower, space.upper))
        lacking = max(GOOD_SHARE - _good_share(case, answer, box.lower + positions * box.width), 0)
        return -np.log(geometric_mean(box.width / length)) + 30 * lacking + 0.01 * np.abs(v[size:] - place).sum()

    with borrowed_globals(rng):
        start = np.append(np.zeros(size), (solution - region.lower) / found)
        strategy = cma.CMAEvolutionStrategy(start, 0.15, {"verbose": -9, "seed": np.nan, "maxfevals": evaluations})
        return float(np.exp(-strategy.optimize(cost).result.fbest))
