"""The experiments of the XLEMOO paper: the grid of section 4.2, the payoff tables, Table 2 and Figure 9."""

from collections.abc import Sequence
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
from desdeo_lemoo.study.cases import TARGET_GAP
from desdeo_lemoo.study.output import COLOURS, Output, add_legend
from desdeo_lemoo.study.runner import Record, Runner, grid

REFERENCES = {"crash": (1650, 7, 0.05), "side-impact-4": (20, 3.5, 11, 0.1)}
NADIRS = {"crash": (1700, 12, 0.3)}  # section 4.1.3; Table 2 was made with another
FREQUENCIES = (2, 4, 5, 8, 10, 20, 25, 50, 100, 200, 500)
SPLITS = tuple(range(5, 55, 5))
MEASURES = ("best_fitness", "mean_fitness", "hypervolume", "unique_designs")
ITERATIONS = (10, 50, 200, 1000)
NO_LEARNING = 0
POPULATION = 50
TABLE_2 = ((1650, 7, 0.05), (1600, 8, 0.07), (1700, 6.5, 0.18), (1695, 6.1, 0.04))
FIGURE_9_SAMPLES, FIGURE_9_BINS = 100_000, 40


def paper_study(runner: Runner, quick: bool = False) -> list[Block]:
    output = Output(runner)
    budget, seeds, generations = (60, 1, 5) if quick else (2000, 6, 200)
    for run in runner.run("Payoff tables", _payoff, grid(problem=REFERENCES.keys(), budget=[budget])).itertuples():
        table = pd.DataFrame(run.table, pd.Index(run.names, name="minimised"), run.names)
        output.data(f"payoff-{run.problem}", table.reset_index())
        caption = f"Payoff table of {run.problem}, from {run.cost:,} evaluations."
        output.table(caption, table.apply(lambda column: column.map("{:.7g}".format)))
    plan = grid(number=range(1, len(TABLE_2) + 1), seed=range(seeds), generations=[generations])
    if len(runs := runner.run("Table 2", _rule_set, plan)):
        _table_2(output, runs.rename(columns={"number": "set"}))
    if len(runs := runner.run("The grid", _history, _cells(quick))):
        _grid(output, runs)
    return output.finish()


def _payoff(problem: str, budget: int) -> Record:
    method = LEMOOMethod(example(problem).changed(ideal=None, nadir=None), settings=Settings(budget=budget), seed=0)
    method.start()
    return {"names": method.scale.names, "table": method.scale.payoff, "cost": method.scale.estimation_cost}


def _rule_set(number: int, seed: int, generations: int) -> Record:
    problem, reference = example("crash"), TABLE_2[number - 1]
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


def _table_2(output: Output, runs: pd.DataFrame) -> None:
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


def _history(problem: str, frequency: int, split: int, generations: int, seed: int) -> Record:
    settings = Settings.paper(
        generations=generations,
        learning=frequency != NO_LEARNING,
        darwinian_generations=frequency or 1,
        split=split / 100,
    )
    method = LEMOOMethod(example(problem), nadir=NADIRS.get(problem), settings=settings, seed=seed)
    method.iterate(REFERENCES[problem])
    return {"history": method.history[["generation", "evaluations", *MEASURES]].to_dict("list")}


def _cells(quick: bool) -> list[Record]:
    """Ordered so that a study that is cut short covers most: first every cell once to 200 generations."""

    def cells(run: int, generations: int, frequencies: tuple[int, ...], splits: Sequence[int]) -> list[Record]:
        plan = grid(split=splits, frequency=frequencies, problem=REFERENCES.keys(), generations=[generations])
        return [cell | {"seed": 100_000 * run + 100 * cell["frequency"] + cell["split"]} for cell in plan]

    if quick:
        return [cell for cell in cells(0, 10, (NO_LEARNING, 4, 8), (10, 20)) if cell["problem"] == "crash"]
    splits = sorted(SPLITS, key=lambda split: abs(split - 20))
    first = cells(0, 1000, (NO_LEARNING,), splits) + cells(0, 200, FREQUENCIES, splits)
    return first + [cell for run in range(1, 11) for cell in cells(run, 1000, FREQUENCIES[::-1], splits)]


def _grid(output: Output, runs: pd.DataFrame) -> None:
    """Section 4.2: switching frequencies against H/L splits."""
    histories = [pd.DataFrame(run.pop("history")).assign(**run) for run in runs.to_dict("records")]
    output.data("grid-histories", pd.concat(histories))
    counts = runs.groupby(["problem", "generations"]).size()
    output.table("Runs of the grid, with those that have no learning.", counts.to_frame("runs"))

    points = pd.DataFrame([point for history in histories for point in _checkpoints(history)])
    output.data("grid", points)
    for problem, of_problem in points.groupby("problem"):
        for by, group in of_problem.groupby("by"):
            _heat_maps(output, f"heat-maps-{problem}-by-{by}", group[group.frequency != NO_LEARNING])
        _curves(output, str(problem), pd.concat([h for h in histories if h.problem[0] == problem]))
    points["excess"] = 1000 * (points.best_fitness - points.groupby("problem").best_fitness.transform("min"))
    for factor, rows in (("frequency", points), ("split", points[points.frequency != NO_LEARNING])):
        table = rows.pivot_table("excess", ["problem", "by", "iteration"], factor, "median")
        caption = f"Median best fitness above the best of all runs, in thousandths, by {factor}."
        output.table(caption, table.rename(columns={NO_LEARNING: "no learning"}))
    for measure in ("hypervolume", "unique_designs"):
        table = points[points.by == "generation"].pivot_table(measure, ["problem", "iteration"], "frequency", "median")
        output.table(
            f"Median {measure.replace('_', ' ')}, by frequency.", table.rename(columns={NO_LEARNING: "no learning"})
        )


def _checkpoints(history: pd.DataFrame) -> list[Record]:
    """The state after N generations, and after the evaluations that N Darwinian generations take."""
    points = []
    for iteration in ITERATIONS:
        if iteration <= history.generation.iloc[-1]:
            affordable = history[history.evaluations <= POPULATION * (iteration + 1)]
            for by, row in (("generation", history.iloc[iteration]), ("evaluation", affordable.iloc[-1])):
                points.append(row.to_dict() | {"by": by, "iteration": iteration})
    return points


def _heat_maps(output: Output, name: str, points: pd.DataFrame) -> None:
    iterations = sorted(points.iteration.unique())
    if not iterations:
        return
    with output.figure(name, len(MEASURES), len(iterations), (3.8, 2.7)) as (figure, panels):
        for panel, (measure, iteration) in zip(panels, product(MEASURES, iterations), strict=True):
            means = points[points.iteration == iteration].pivot_table(measure, "split", "frequency")
            means = means.reindex(index=sorted(points.split.unique()), columns=sorted(points.frequency.unique()))
            figure.colorbar(panel.imshow(means, origin="lower", aspect="auto"), ax=panel)
            evaluations = POPULATION * (iteration + 1)
            when = f"{evaluations:,} evaluations" if points.by.iloc[0] == "evaluation" else f"iteration {iteration}"
            panel.set(title=f"{measure.replace('_', ' ')}, {when}", xlabel="switching frequency", ylabel="H/L split, %")
            panel.set_xticks(range(means.shape[1]), means.columns, fontsize=7)
            panel.set_yticks(range(means.shape[0]), means.index, fontsize=7)


def _curves(output: Output, problem: str, histories: pd.DataFrame) -> None:
    """Means over the splits, of each frequency's longest runs."""
    from matplotlib import colormaps

    frequencies = sorted(histories.frequency.unique())
    with output.figure(f"curves-{problem}", 2, len(MEASURES)) as (figure, panels):
        for shade, frequency in zip(np.linspace(0, 0.95, len(frequencies)), frequencies, strict=True):
            runs = histories[histories.frequency == frequency]
            longest = runs[runs.generations == runs.generations.max()]
            means = longest.groupby("generation", as_index=False).mean(numeric_only=True)[1:]
            colour, dashes = ("black", "--") if frequency == NO_LEARNING else (colormaps["viridis"](shade), "-")
            style = {"label": str(frequency or "no learning"), "color": colour, "linestyle": dashes, "linewidth": 1}
            for panel, (axis, measure) in zip(panels, product(("generation", "evaluations"), MEASURES), strict=True):
                panel.plot(means[axis], means[measure], **style)
                panel.set(xlabel=axis, ylabel=measure.replace("_", " "), xscale="log")
        add_legend(figure, panels[0], "switching frequency")
