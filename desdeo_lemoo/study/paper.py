"""The experiments of the XLEMOO paper: the grid of section 4.2, the payoff tables, Table 2 and Figure 9."""

from functools import partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from desdeo_lemoo.core.box import Box
from desdeo_lemoo.core.settings import Settings
from desdeo_lemoo.explain.wording.document import Block
from desdeo_lemoo.methods.lemoo import LEMOOMethod
from desdeo_lemoo.preferences.fitness import Achievement
from desdeo_lemoo.problems import example
from desdeo_lemoo.study import paper_grid
from desdeo_lemoo.study.cases import TARGET_GAP
from desdeo_lemoo.study.output import COLOURS, Output
from desdeo_lemoo.study.runner import Job, Record, Runner

TABLE_2 = ((1650, 7, 0.05), (1600, 8, 0.07), (1700, 6.5, 0.18), (1695, 6.1, 0.04))
FIGURE_9_SAMPLES, FIGURE_9_BINS = 100_000, 40


def paper_study(runner: Runner, quick: bool = False) -> list[Block]:
    output = Output(runner)
    _payoff_tables(runner, output, 150 if quick else 2000)
    _table_2(runner, output, *((1, 20) if quick else (6, 200)))
    paper_grid.run_grid(runner, output, quick)
    return output.finish()


def _payoff(name: str, budget: int) -> Record:
    problem = example(name)
    unknown = np.full(len(problem.objective_names or ()), np.inf)
    method = LEMOOMethod(problem, unknown, unknown, settings=Settings(budget=budget), seed=0)
    method.start()
    return {"names": method.scale.names, "table": method.scale.payoff, "cost": method.scale.estimation_cost}


def _payoff_tables(runner: Runner, output: Output, budget: int) -> None:
    jobs = [Job({"payoff": name, "budget": budget}, partial(_payoff, name, budget)) for name in paper_grid.REFERENCES]
    for record in runner.run("Payoff tables", jobs):
        table = pd.DataFrame(record["table"], pd.Index(record["names"], name="minimised"), record["names"])
        output.data(f"payoff-{record['payoff']}", table.reset_index())
        caption = f"Payoff table of {record['payoff']}, from {record['cost']:,} evaluations."
        output.table(caption, table.apply(lambda column: column.map("{:.7g}".format)))


def _rule_set(reference: tuple[float, ...], seed: int, generations: int) -> Record:
    problem = example("crash")
    method = LEMOOMethod(problem, settings=Settings.paper(generations=generations), seed=seed)
    answer = method.iterate(reference)
    ranges, fitness = answer.explanation.ranges, Achievement.toward(np.array(reference), method.scale)
    designs = Box(ranges.lower.to_numpy(), ranges.upper.to_numpy()).sample(
        FIGURE_9_SAMPLES, np.random.default_rng(seed)
    )
    assert problem.model is not None
    objectives = problem.model(designs)[0]
    counts, edges = np.histogram(fitness(method.scale.normalise(objectives)), FIGURE_9_BINS)
    return {
        "design": answer.variables,
        "fitness": fitness(method.scale.normalise(answer.objectives[None]))[0],
        "good": (objectives <= answer.objectives + answer.explanation.region.tolerance).all(axis=1).mean(),
        "ranges": ranges.reset_index().to_dict("records"),
        "counts": counts,
        "edges": edges,
    }


def _table_2(runner: Runner, output: Output, seeds: int, generations: int) -> None:
    jobs = [
        Job({"set": i + 1, "seed": seed, "generations": generations}, partial(_rule_set, TABLE_2[i], seed, generations))
        for i, seed in product(range(len(TABLE_2)), range(seeds))
    ]
    runs = pd.DataFrame(runner.run("Table 2", jobs))
    if runs.empty:
        return
    best: Any = runs.loc[runs.groupby("set").fitness.idxmin()].set_index("set")
    found = (runs.fitness < runs.set.map(best.fitness) + TARGET_GAP).groupby(runs.set)
    output.data("table-2", pd.DataFrame([{"set": i} | row for i, run in best.iterrows() for row in run.ranges]))
    summary = {
        "best design": [", ".join(f"{value:.4f}" for value in design) for design in best.design],
        "runs that found it": found.sum().astype(str) + " of " + found.size().astype(str),
        "good share of its ranges": best.good,
    }
    output.table("Table 2: the best run for each reference point.", pd.DataFrame(summary, best.index))
    with output.figure("figure-9", 1, len(best), (2.8, 2.4)) as (_, panels):
        for panel, (number, run) in zip(panels, best.iterrows(), strict=True):
            panel.stairs(run.counts, np.subtract(run.edges, run.fitness), fill=True, color=COLOURS[0])
            panel.set(title=f"Rule set {number}", xlabel="fitness above the best", ylabel="designs")
            panel.locator_params(axis="x", nbins=3)
            panel.xaxis.set_major_formatter("{x:g}")
