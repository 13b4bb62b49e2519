"""The decision-tree paper's Table 1, and regret against the questions asked."""

from functools import partial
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
from desdeo_lemoo.study.output import Output, add_legend, plot_quartiles
from desdeo_lemoo.study.runner import Record, Runner, grid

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
BUDGET = 180
"""Of each step of the default."""
QUESTIONS = 4
"""Rankings in a run whose regret is measured."""
FRONT_SAMPLES = 20_000
LOCAL_STARTS, LOCAL_STEPS = 200, 1000
"""The best of those samples are refined by random steps, to find the best utility on the true front."""


def ranking_study(runner: Runner, quick: bool = False) -> list[Block]:
    output = Output(runner)
    problems = {"number": [2], "objectives": [2]} if quick else {"number": (1, 2, 7), "objectives": (2, 4, 10)}
    plan = grid(seed=range(1 if quick else 3), **problems, tree=PUBLISHED.keys(), quick=[quick])
    if len(runs := runner.run("Table 1", _accuracy, plan)):
        _table_1(output, runs)
    regret = partial(_regret, budget=18 if quick else BUDGET)
    utilities, methods = (UTILITIES[:1], METHODS[:2]) if quick else (UTILITIES, METHODS)
    plan = grid(utility=utilities, **problems, bias=["none"], method=methods)
    if len(runs := runner.run("Regret", regret, [run | {"seed": UTILITIES.index(run["utility"])} for run in plan])):
        _regrets(output, runs)
    objectives, seeds, biases = (2, range(1), list(BIASES)[1:3]) if quick else (4, range(6), list(BIASES))
    plan = grid(seed=seeds, number=[2], objectives=[objectives], utility=["sigmoid"], bias=biases, method=METHODS[:2])
    if len(runs := runner.run("Biases", regret, plan)):
        _biases(output, runs)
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


def _table_1(output: Output, runs: pd.DataFrame) -> None:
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
        steps = rng.normal(size=positions.shape) * (rng.random(positions.shape) < 0.4)
        moved = np.clip(positions + steps * 10 ** rng.uniform(-3, 0, (LOCAL_STARTS, 1)), 0, 1)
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
            population_size=25, first_generations=budget // 9 + 1, generations=-(-budget // 45), certify=False
        ),
        "tree, full size": Settings.tree_paper(certify=False),
    }[method]
    ranker = RankingMethod(problem, settings=settings, seed=seed)
    decision_maker = MachineDecisionMaker(truth, seed=seed, **BIASES[bias])
    request, favourites = ranker.start(), []
    for _ in range(QUESTIONS):
        request = ranker.iterate(decision_maker.respond(request))
        favourites.append(request.objectives)
    if method == "tree, full size":
        favourites[-1] = ranker.conclude().objectives
    best, worst = utility_range(problem, number, truth)
    regrets = np.maximum(truth(ranker.scale.normalise(np.array(favourites))) - best, 0) / (worst - best)
    return {"question": np.arange(QUESTIONS) + 1, "regret": regrets, "evaluations": len(ranker.run.archive)}


def _by_question(runs: pd.DataFrame) -> pd.DataFrame:
    return runs.explode(["question", "regret"]).astype({"regret": float})


def _regrets(output: Output, runs: pd.DataFrame) -> None:
    output.data("regret", _by_question(runs))
    last = runs.assign(regret=runs.regret.str[-1], case=list(map("DTLZ{}, m={}".format, runs.number, runs.objectives)))
    output.tested("Regret after four rankings.", last, "regret", "default")
    output.table("The same by utility.", last.pivot_table("regret", "utility", "method", "median", sort=False))
    overall = last.groupby("method", sort=False).agg({"regret": "median", "evaluations": "mean"})
    output.table("The median regret of all runs, and their mean evaluations.", overall)


def _biases(output: Output, runs: pd.DataFrame) -> None:
    output.data("biases", _by_question(runs))
    table = _by_question(runs).pivot_table("regret", ["bias", "method"], "question", "median", sort=False)
    output.table("Median regret after each question, for a sigmoid utility on DTLZ2.", table)
    questions = np.arange(QUESTIONS) + 1
    with output.figure("regret", -(-runs.bias.nunique() // 3), 3) as (figure, panels):
        for panel, (bias, of_bias) in zip(panels, runs.groupby("bias", sort=False), strict=False):
            for i, (method, group) in enumerate(of_bias.groupby("method", sort=False)):
                plot_quartiles(panel, questions, group.regret.tolist(), str(method), i)
            panel.set(title=f"bias: {bias}", xlabel="rankings given", ylabel="regret", xticks=questions)
        add_legend(figure, panels[0])
