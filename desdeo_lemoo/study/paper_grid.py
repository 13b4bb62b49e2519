"""Section 4.2 of the XLEMOO paper: switching frequencies against H/L splits."""

from functools import partial
from itertools import product

import numpy as np
import pandas as pd

from desdeo_lemoo.core.settings import Settings
from desdeo_lemoo.methods.lemoo import LEMOOMethod
from desdeo_lemoo.problems import example
from desdeo_lemoo.study.output import Output, add_legend
from desdeo_lemoo.study.runner import Job, Record, Runner

REFERENCES = {"crash": (1650, 7, 0.05), "side-impact-4": (20, 3.5, 11, 0.1)}
NADIRS = {"crash": (1700, 12, 0.3)}  # section 4.1.3; Table 2 was made with another
FREQUENCIES = (2, 4, 5, 8, 10, 20, 25, 50, 100, 200, 500)
SPLITS = tuple(range(5, 55, 5))
MEASURES = ("best_fitness", "mean_fitness", "hypervolume", "unique_designs")
ITERATIONS = (10, 50, 200, 1000)
NO_LEARNING = 0
POPULATION = 50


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


def _jobs(quick: bool) -> list[Job]:
    """Ordered so that a study that is cut short covers most: first every cell once to 200 generations."""

    def cells(run: int, generations: int, frequencies: tuple[int, ...], splits: tuple[int, ...]) -> list[Job]:
        keys = [
            {"problem": p, "frequency": f, "split": s, "generations": generations, "seed": 100_000 * run + 100 * f + s}
            for s, f, p in product(splits, frequencies, REFERENCES)
        ]
        return [Job(key, partial(_history, **key)) for key in keys]  # type: ignore[arg-type]

    if quick:
        return [job for job in cells(0, 10, (NO_LEARNING, 4, 8), (10, 20)) if job.key["problem"] == "crash"]
    splits = tuple(sorted(SPLITS, key=lambda split: abs(split - 20)))
    jobs = cells(0, 1000, (NO_LEARNING,), splits) + cells(0, 200, FREQUENCIES, splits)
    return jobs + [job for run in range(1, 11) for job in cells(run, 1000, FREQUENCIES[::-1], splits)]


def run_grid(runner: Runner, output: Output, quick: bool) -> None:
    records = runner.run("The grid", _jobs(quick))
    if not records:
        return
    histories = [pd.DataFrame(record.pop("history")).assign(**record) for record in records]
    output.data("grid-histories", pd.concat(histories))
    counts = pd.DataFrame(records).groupby(["problem", "generations"]).size()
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
            when = (
                f"{POPULATION * (iteration + 1):,} evaluations"
                if points.by.iloc[0] == "evaluation"
                else f"iteration {iteration}"
            )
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
            means = (
                runs[runs.generations == runs.generations.max()]
                .groupby("generation")
                .mean(numeric_only=True)
                .reset_index()
            )
            style = (
                {"color": "black", "linestyle": "--"}
                if frequency == NO_LEARNING
                else {"color": colormaps["viridis"](shade)}
            )
            for panel, (axis, measure) in zip(panels, product(("generation", "evaluations"), MEASURES), strict=True):
                panel.plot(
                    means[axis][1:], means[measure][1:], label=str(frequency or "no learning"), linewidth=1, **style
                )
                panel.set(xlabel=axis, ylabel=measure.replace("_", " "), xscale="log")
        add_legend(figure, panels[0], "switching frequency")
