"""Compare optimisers at equal evaluations, on one reference point and on a dialogue of several."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from itertools import product
from types import SimpleNamespace

import numpy as np
import pandas as pd

from desdeo_lemoo.core.errors import InputError
from desdeo_lemoo.explain.wording.document import Block
from desdeo_lemoo.study.cases import CASES, SMALLEST_GAP, TARGET_GAP, Case
from desdeo_lemoo.study.decision_makers import MachineDecisionMaker, random_utility
from desdeo_lemoo.study.optimisers import WITH_SET, standard_optimisers
from desdeo_lemoo.study.output import Output, add_legend, line_style
from desdeo_lemoo.study.pymoo_cases import LEFT_OUT, pymoo_cases
from desdeo_lemoo.study.runner import Job, Record, Runner
from desdeo_lemoo.study.set_indicators import NEAR, SET_SIZE, best_set, front_near_best, volume_near
from desdeo_lemoo.study.statistics import against, geometric_mean, with_verdicts
from desdeo_lemoo.study.trial import Optimiser, Trial, run_step

STEPS = 3
"""Reference points in a dialogue. Each gets a quarter of the budget, and at least `LEAST_STEP_BUDGET`."""
LEAST_STEP_BUDGET = 60
WARM_UP_BUDGET = 70
"""Two generations of the evolutionary peers."""
SET_MEASURES = ("volume", "set_volume", "set_utility")
PLOTTED_GAPS = (1e-4, 1e9)
"""The upper end stands for a run that has no feasible design yet."""
_CASES = ("crash-1", "side-impact", "welded-beam-noisy", "coupled", "dtlz2", "zdt1", "dtlz1", "zdt3-n10")
_warmed_up: set[str] = set()
"""Each process first runs a method briefly, so that loading and compiling are not timed."""


def evaluations_to(improvements: Sequence[Sequence[float]], target: float) -> float:
    return next((spent for spent, value in improvements if value <= target), np.inf)


def compare_study(runner: Runner, quick: bool = False) -> list[Block]:
    borrowed = pymoo_cases()
    notes = [] if borrowed else [LEFT_OUT]
    if quick:
        crash = [CASES["crash-1"]]
        return compare_optimisers(
            runner, cases=crash + borrowed[:1], seeds=[0], budget=60, dialogues=crash, notes=notes
        )
    cases, dialogues = [CASES[name] for name in _CASES], [CASES["side-impact"], CASES["dtlz2"]]
    return compare_optimisers(runner, cases=cases + borrowed, dialogues=dialogues, notes=notes)


def compare_optimisers(
    runner: Runner,
    optimisers: Mapping[str, Optimiser] | None = None,
    cases: Sequence[Case] | None = None,
    *,
    seeds: Iterable[int] = range(10),
    budget: int = 2000,
    dialogues: Sequence[Case] = (),
    notes: Sequence[str] = (),
) -> list[Block]:
    """Every optimiser on every case and seed. The others are tested against the first. `notes` head the summary."""
    output, optimisers, seeds = Output(runner), optimisers or standard_optimisers(), list(seeds)
    output.blocks += notes
    cases = [CASES[name] for name in _CASES] if cases is None else cases
    if any(len({case.name for case in group}) < len(group) for group in (cases, dialogues)):
        raise InputError("Each case needs a name of its own.")

    def run(title: str, chosen: Sequence[Case], work: Callable[..., Record], size: int) -> pd.DataFrame:
        jobs = [
            Job(
                {
                    "part": title,
                    "case": case.name,
                    "reference": list(map(float, case.reference)),
                    "method": name,
                    "seed": seed,
                    "budget": size,
                },
                partial(_warmed, name, work, optimisers[name], case, size, seed),
            )
            for seed, case, name in product(seeds, chosen, optimisers)
        ]
        return pd.DataFrame(runner.run(title, jobs))

    baseline = next(iter(optimisers))
    if len(runs := run("One reference point", cases, _single, budget)):
        _report(output, runs, {case.name: case.best for case in cases}, budget, baseline)
    if dialogues and len(dialogue_runs := run("Dialogues", dialogues, _dialogue, max(budget // 4, LEAST_STEP_BUDGET))):
        _report_dialogues(output, dialogue_runs, baseline)
    return output.finish()


def _warmed(name: str, work: Callable[..., Record], optimiser: Optimiser, case: Case, budget: int, seed: int) -> Record:
    if name not in _warmed_up:
        _warmed_up.add(name)
        with suppress(Exception):  # the run itself will report it
            run_step(optimiser, Trial(case, min(budget, WARM_UP_BUDGET), seed))
    return work(optimiser, case, budget, seed)


def _single(optimiser: Optimiser, case: Case, budget: int, seed: int) -> Record:
    trial = Trial(case, budget, seed)
    seconds = run_step(optimiser, trial)
    return {
        "seconds": seconds,
        "spent": trial.spent,
        "improvements": trial.improvements,
        "front": front_near_best(trial),
    }


def _dialogue(optimiser: Optimiser, case: Case, budget: int, seed: int) -> Record:
    """A machine decision maker sees the best design for its reference point, and moves the point."""
    trial = Trial(case, budget, seed)
    utility = random_utility("multiplicative", len(trial.reference), np.random.default_rng(seed))
    decision_maker, scale = MachineDecisionMaker(utility, seed=seed), trial.scale
    content: dict[str, object] = {"ideal": scale.ideal, "nadir": scale.nadir}
    costs, set_costs = [1.0], [1.0]
    for _ in range(STEPS):
        trial.aim(decision_maker.respond(SimpleNamespace(content=content)).response)
        run_step(optimiser, trial)
        objectives = trial.feasible[1]
        shown = objectives[np.argsort(trial.achievement(objectives))[:1]]
        costs.append(float(utility(shown).min(initial=costs[-1])))
        front = front_near_best(trial)
        offered = best_set(front, front.max(axis=1).min(initial=np.inf)) + trial.reference
        set_costs.append(float(utility(np.vstack([shown, offered])).min(initial=set_costs[-1])))
        if len(shown):
            content |= {"current_solution": scale.restore(shown[0]), "additional_solutions": []}
    steps = {"step": list(range(1, STEPS + 1)), "utility": costs[1:], "set_utility": set_costs[1:]}
    return steps | {"front": front, "last_reference": trial.reference}


def _report_dialogues(output: Output, runs: pd.DataFrame, baseline: str) -> None:
    """Each dialogue takes its own path, so the best design for its last point is sought among those of all runs."""
    references = runs.last_reference.map(np.array)
    fronts = [np.reshape(front, (-1, len(point))) for front, point in zip(runs.front, references, strict=True)]
    found = pd.Series([front + point for front, point in zip(fronts, references, strict=True)], index=runs.index)
    pooled = {case: np.vstack(group.tolist()) for case, group in found.groupby(runs.case)}
    best = [(pooled[c] - point).max(axis=1).min(initial=np.inf) for c, point in zip(runs.case, references, strict=True)]
    runs = runs.assign(volume=list(map(volume_near, fronts, best)))
    runs = runs.drop(columns=["part", "reference", "front", "last_reference"])
    output.data("dialogues", runs.explode(["step", "utility", "set_utility"]))
    final = runs.assign(utility=runs.utility.str[-1], set_utility=runs.set_utility.str[-1])
    captions = {
        "utility": f"The decision maker's cost after {STEPS} reference points of {runs.budget[0]} evaluations each.",
        "set_utility": f"The same, if they may take any of {SET_SIZE} designs near each best one.",
        "volume": f"Hypervolume within {NEAR} of the best design for the last point; higher is better.",
    }
    _tested_tables(output, "dialogue-statistics", final, captions, baseline)


def _tested_tables(output: Output, name: str, runs: pd.DataFrame, captions: dict[str, str], baseline: str) -> None:
    """A table for each measure. Those of a set are tested against our method that is asked for one."""
    for_sets, tests = WITH_SET if (runs.method == WITH_SET).any() else baseline, []
    for measure, caption in captions.items():
        ours = for_sets if measure in SET_MEASURES else baseline
        tests.append(against(runs, measure, ours, lower_is_better="volume" not in measure))
        output.table(caption + f" The marks compare with {ours}." * (ours != baseline), with_verdicts(tests[-1]))
    output.data(name, pd.concat(tests))


def _report(output: Output, runs: pd.DataFrame, known: dict[str, float | None], budget: int, baseline: str) -> None:
    final = runs.improvements.map(lambda steps: steps[-1][1] if steps else np.inf)
    best = runs.case.map(known).astype(float).fillna(final.groupby(runs.case).transform("min"))
    needed = np.array([evaluations_to(steps, b + TARGET_GAP) for steps, b in zip(runs.improvements, best, strict=True)])
    runs = runs.assign(
        best=best,
        gap=(final - best).fillna(np.inf).clip(lower=SMALLEST_GAP),
        solved=np.isfinite(needed),
        evaluations=np.minimum(needed, budget),
        volume=[volume_near(np.array(front), b) for front, b in zip(runs.front, best, strict=True)],
        set_volume=[volume_near(best_set(np.array(f), b), b) for f, b in zip(runs.front, best, strict=True)],
    )
    measures = ["spent", "gap", "solved", "evaluations", "volume", "set_volume", "seconds"]
    output.data("runs", runs[["case", "method", "seed", *measures]])
    steps = [(r.case, r.method, r.seed, *step) for r in runs.itertuples() for step in r.improvements]
    output.data("convergence", pd.DataFrame(steps, columns=["case", "method", "seed", "evaluations", "achievement"]))

    by_method = runs.groupby("method", sort=False)
    overall = {
        "evaluations to target": runs.groupby(["method", "case"])
        .evaluations.median()
        .groupby("method")
        .agg(geometric_mean),
        "solved": by_method.solved.mean().map("{:.0%}".format),
        "seconds per run": by_method.seconds.median(),
    }
    caption = f"Geometric mean of the cases' medians. An unsolved run counts as the budget, {budget:,}."
    output.table(caption, pd.DataFrame(overall).reindex(runs.method.unique()).rename_axis("method"))
    output.blocks.append(
        f"Medians follow. A mark says that a method is better (+) or worse (-) than {baseline}, by a Mann-Whitney "
        "test at 5% with Holm's correction over the table. statistics.csv has the 95% intervals."
    )
    captions = {
        "evaluations": "Evaluations to come within 0.1% of the best design.",
        "gap": "Achievement value above the best, at the end of the budget.",
        "volume": f"Hypervolume of all evaluated designs within {NEAR} of the best one; higher is better.",
        "set_volume": f"The same for the {SET_SIZE} of those designs that dominate most.",
    }
    _tested_tables(output, "statistics", runs, captions, baseline)
    _convergence(output, runs, budget)


def _convergence(output: Output, runs: pd.DataFrame, budget: int) -> None:
    grid, cases, methods = np.geomspace(5, budget, 120), runs.case.unique(), runs.method.unique()
    columns = min(len(cases), 4)
    with output.figure("convergence", -(-len(cases) // columns), columns) as (figure, panels):
        for panel, case in zip(panels, cases, strict=False):
            for i, method in enumerate(methods):
                curves = [
                    np.append(np.inf, [value - run.best for _, value in run.improvements])[
                        np.searchsorted([spent for spent, _ in run.improvements], grid, side="right")
                    ]
                    for run in runs[(runs.case == case) & (runs.method == method)].itertuples()
                ]
                if curves:
                    low, median, high = np.quantile(
                        np.clip(curves, *PLOTTED_GAPS), [0.25, 0.5, 0.75], axis=0, method="nearest"
                    )
                    shown = np.where(high < PLOTTED_GAPS[1], grid, np.nan)
                    panel.plot(shown, median, label=method, linewidth=2.2 if i == 0 else 1.3, **line_style(i))
                    panel.fill_between(shown, low, high, color=line_style(i)["color"], alpha=0.12, linewidth=0)
            panel.set_xlim(grid[0], grid[-1])  # no curve sets them if no run finds a feasible design
            panel.axhline(TARGET_GAP, color="#999999", linewidth=0.6)
            panel.set(title=case, xscale="log", yscale="log", xlabel="evaluations", ylabel="achievement above the best")
        add_legend(figure, panels[0])
