"""The decision-tree paper's Table 1, and regret against the questions asked."""

from functools import partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.core.problem import FunctionProblem, Problem
from desdeo_lemoo.core.settings import Settings
from desdeo_lemoo.core.space import Space
from desdeo_lemoo.explain.wording.document import Block
from desdeo_lemoo.methods.ranking import RankingMethod
from desdeo_lemoo.problems import dtlz
from desdeo_lemoo.study.decision_makers import MachineDecisionMaker, Utility, random_utility
from desdeo_lemoo.study.output import Output, add_legend, line_style
from desdeo_lemoo.study.runner import Job, Record, Runner
from desdeo_lemoo.study.statistics import against

PUBLISHED = {
    "pairwise": (69.62, 74.18, 75.48, 77.44, 77.88, 79.17),
    "regression": (44.80, 42.54, 40.24, 43.09, 42.14, 40.38),
}
UTILITIES = ("sigmoid", "linear", "tchebycheff", "multiplicative")
BIASES: dict[str, dict[str, Any]] = {
    "none": {},
    "noise": {"noise": 0.05},
    "fatigue": {"fatigue": 0.03},
    "omitted objective": {"omitted": (0,)},
    "mixed objectives": {"mixing": 0.3},
    "shifted level": {"shift": 0.15},
}
METHODS = ("default", "tree", "tree, full size")
DISTANCE_VARIABLES = 5
"""As in the published DTLZ1 instances."""
INTERACTIONS = 6
"""The columns of the published Table 1."""
QUESTIONS = 4
"""Rankings in a run whose regret is measured."""
FRONT_SAMPLES = 20_000
LOCAL_STARTS, LOCAL_STEPS = 200, 1000
"""The best of those samples are refined by random steps, to find the best utility on the true front."""


def ranking_study(runner: Runner, quick: bool = False) -> list[Block]:
    output = Output(runner)
    problems = [(2, 2)] if quick else list(product((1, 2, 7), (2, 4, 10)))
    _table_1(runner, output, problems, range(1 if quick else 4), quick)
    _regrets(runner, output, problems, quick)
    return output.finish()


def _accuracy(number: int, objectives: int, tree: str, seed: int, quick: bool) -> Record:
    """After each ranking: of the pairs in the population that were never shown, how many are ordered rightly."""
    problem: Problem = dtlz(number, objectives, objectives - 1 + DISTANCE_VARIABLES)
    if number != 7:  # the published instances keep these variables off the edges
        size = len(problem.space.names)
        problem = problem.changed(space=Space.checked([0.25] * size, [0.75] * size))
        front = _front(problem, number, _positions(objectives, np.random.default_rng(0)) / 2 + 0.25)
        problem = problem.changed(ideal=front.min(axis=0), nadir=front.max(axis=0))
    sizes = {"population_size": 20, "first_generations": 5, "generations": 2} if quick else {}
    method = RankingMethod(problem, settings=Settings.tree_paper(tree=tree, certify=False, **sizes), seed=seed)
    utility = random_utility("sigmoid", objectives, np.random.default_rng([number, objectives, seed]))
    decision_maker, request, right, tied = MachineDecisionMaker(utility), method.start(), [], []
    for _ in range(INTERACTIONS):
        # The population that was asked about: the next one has been bred to please the tree, and ties in it.
        asked = method.run.question
        assert asked is not None
        request = method.iterate(decision_maker.respond(request))
        unseen = np.setdiff1d(asked.population, np.concatenate([r.rows for r in method.run.rankings]))
        z = method.scale.normalise(method.run.archive.objectives[unseen])
        wins = method.preference_model().wins(z)
        verdicts = (wins - wins.T)[utility(z)[:, None] < utility(z)]
        right.append(100 * np.mean(verdicts > 0) if len(verdicts) else np.nan)
        tied.append(100 * np.mean(verdicts == 0) if len(verdicts) else np.nan)
    return {"interaction": list(range(1, INTERACTIONS + 1)), "right": right, "tied": tied}


def _table_1(runner: Runner, output: Output, problems: list[tuple[int, int]], seeds: range, quick: bool) -> None:
    keys = [
        {"number": number, "objectives": objectives, "tree": tree, "seed": seed, "quick": quick}
        for seed, (number, objectives), tree in product(seeds, problems, PUBLISHED)
    ]
    runs = pd.DataFrame(runner.run("Table 1", [Job(key, partial(_accuracy, **key)) for key in keys]))  # type: ignore[arg-type]
    if runs.empty:
        return
    runs = runs.explode(["interaction", "right", "tied"]).astype({"right": float, "tied": float})
    output.data("table-1", runs.drop(columns="quick"))
    columns: dict[str, pd.Series] = {}
    for tree, group in runs.groupby("tree"):
        means = group.groupby("interaction")[["right", "tied"]].mean()
        published = pd.Series(PUBLISHED[str(tree)], means.index)
        columns |= {f"{tree}: published": published, f"{tree}: right": means.right, f"{tree}: tied": means.tied}
    output.table(
        "Table 1: per cent of the population's unseen pairs that the tree orders as the utility does.",
        pd.DataFrame(columns),
    )


def _positions(objectives: int, rng: np.random.Generator) -> Floats:
    """Position variables for a sample of the front, many of them on its edges and corners."""
    overshoot = rng.choice([0, 0.3, 3, 100], (FRONT_SAMPLES, 1))
    return np.clip(rng.uniform(-overshoot, 1 + overshoot, (FRONT_SAMPLES, objectives - 1)), 0, 1)


def _front(problem: Problem, number: int, positions: Floats) -> Floats:
    assert problem.model is not None
    distances = np.full((len(positions), DISTANCE_VARIABLES), 0 if number == 7 else 0.5)
    return problem.model(np.column_stack([positions, distances]))[0]


def utility_range(problem: FunctionProblem, number: int, utility: Utility) -> tuple[float, float]:
    """The best and the worst utility on the true front: a large sample, and then local search from its best."""
    rng, ideal, nadir = np.random.default_rng(0), np.asarray(problem.ideal), np.asarray(problem.nadir)

    def values_at(positions: Floats) -> Floats:
        z = (_front(problem, number, positions) - ideal) / (nadir - ideal)
        return np.where((z <= 1 + 1e-9).all(axis=1), utility(z), np.nan)

    positions = _positions(len(ideal), rng) * (nadir[0] if number == 7 else 1)
    values = values_at(positions)
    worst, starts = np.nanmax(values), np.argsort(values)[:LOCAL_STARTS]
    positions, values = positions[starts], values[starts]
    for _ in range(LOCAL_STEPS):
        steps = (
            rng.normal(size=positions.shape)
            * (rng.random(positions.shape) < 0.4)
            * 10 ** rng.uniform(-3, 0, (LOCAL_STARTS, 1))
        )
        moved = np.clip(positions + steps, 0, 1)
        tried = values_at(moved)
        positions, values = np.where((tried <= values)[:, None], moved, positions), np.fmin(tried, values)
    return float(np.nanmin(values)), float(worst)


def _regret(number: int, objectives: int, utility: str, bias: str, method: str, seed: int, budget: int) -> Record:
    """The favourite's true utility after each of four rankings: 0 at the best of the front, 1 at its worst."""
    problem = dtlz(number, objectives, objectives - 1 + DISTANCE_VARIABLES)
    truth = random_utility(utility, objectives, np.random.default_rng([number, objectives, seed]))
    settings = {
        "default": Settings(budget=budget, certify=False),
        # The same evaluations in all, divided as published: five times as many before the first question.
        "tree": Settings.tree_paper(
            population_size=25, first_generations=budget // 9 + 1, generations=budget // 45, certify=False
        ),
        "tree, full size": Settings.tree_paper(certify=False),
    }[method]
    ranker, decision_maker = (
        RankingMethod(problem, settings=settings, seed=seed),
        MachineDecisionMaker(truth, seed=seed, **BIASES[bias]),
    )
    request, favourites = ranker.start(), []
    for _ in range(QUESTIONS):
        request = ranker.iterate(decision_maker.respond(request))
        favourites.append(request.objectives)
    if method == "tree, full size":
        favourites[-1] = ranker.conclude().objectives
    best, worst = utility_range(problem, number, truth)
    regrets = np.maximum(truth(ranker.scale.normalise(np.array(favourites))) - best, 0) / (worst - best)
    return {"question": np.arange(QUESTIONS) + 1, "regret": regrets, "evaluations": len(ranker.run.archive)}


def _regrets(runner: Runner, output: Output, problems: list[tuple[int, int]], quick: bool) -> None:
    def run(
        title: str, settings: list[tuple[tuple[int, int], str, str, int]], methods: tuple[str, ...]
    ) -> pd.DataFrame:
        keys = [
            {
                "number": n,
                "objectives": m,
                "utility": u,
                "bias": b,
                "method": method,
                "seed": s,
                "budget": 45 if quick else 450,
            }
            for ((n, m), u, b, s), method in product(settings, methods)
        ]
        runs = pd.DataFrame(runner.run(title, [Job(key, partial(_regret, **key)) for key in keys]))  # type: ignore[arg-type]
        return runs.explode(["question", "regret"]).astype({"regret": float}) if len(runs) else runs

    repeats = range(1 if quick else 2)
    utilities = [(u, 10 * r + i) for r in repeats for i, u in enumerate(UTILITIES[:1] if quick else UTILITIES)]
    plain = [(problem, u, bias, seed) for (u, seed), problem, bias in product(utilities, problems, ("none", "noise"))]
    if len(runs := run("Regret", plain, METHODS[:2] if quick else METHODS)):
        output.data("regret", runs)
        last = runs[runs.question == QUESTIONS]
        last = last.assign(
            case="DTLZ" + last.number.astype(str) + ", m=" + last.objectives.astype(str) + ", " + last.bias
        )
        output.data("regret-statistics", against(last, "regret", "default"))
        for factor in ("case", "utility", "bias"):
            output.table(
                f"Median regret after four rankings, by {factor}.",
                last.pivot_table("regret", factor, "method", "median", sort=False),
            )
        output.table("Mean evaluations.", last.groupby("method", sort=False)[["evaluations"]].mean())

    objectives, seeds, biases = (2, range(1), list(BIASES)[:3]) if quick else (4, range(8), list(BIASES))
    biased = [((2, objectives), "sigmoid", bias, seed) for seed, bias in product(seeds, biases)]
    if len(runs := run("Biases", biased, METHODS[:2])):
        output.data("biases", runs)
        table = runs.pivot_table("regret", ["bias", "method"], "question", "median", sort=False)
        output.table("Median regret after each question, for a sigmoid utility on DTLZ2.", table)
        with output.figure("regret", len(biases) // 3, 3) as (figure, panels):
            for panel, (bias, group) in zip(panels, runs.groupby("bias", sort=False), strict=False):
                for i, (method, regrets) in enumerate(group.groupby("method", sort=False)):
                    spread = regrets.groupby("question").regret.quantile([0.25, 0.5, 0.75]).unstack()
                    panel.plot(spread.index, spread[0.5], marker="o", label=method, **line_style(i))
                    panel.fill_between(
                        spread.index.astype(int),
                        spread[0.25],
                        spread[0.75],
                        color=line_style(i)["color"],
                        alpha=0.12,
                        linewidth=0,
                    )
                panel.set(
                    title=f"bias: {bias}", xlabel="rankings given", ylabel="regret", xticks=np.arange(QUESTIONS) + 1
                )
            add_legend(figure, panels[0])
