"""Compare optimisers at equal evaluations: ours against its peers, and against itself with a part left out."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress

import numpy as np
import pandas as pd

from desdeo_lemoo.core.errors import InputError
from desdeo_lemoo.core.settings import Settings
from desdeo_lemoo.explain.wording.document import Block
from desdeo_lemoo.study.cases import SMALLEST_GAP, TARGET_GAP, Case, named_cases
from desdeo_lemoo.study.fingerprint import fingerprint
from desdeo_lemoo.study.optimisers import WITH_SET, Lemoo, standard_optimisers
from desdeo_lemoo.study.output import Output, add_legend, line_style, per_cent, plot_quartiles
from desdeo_lemoo.study.runner import Record, Runner, grid
from desdeo_lemoo.study.statistics import NEAR, SET_SIZE, best_set, front_near_best, geometric_mean, volume_near
from desdeo_lemoo.study.trial import Optimiser, Trial, evaluations_to, run_step

BUDGET = 1000
SEEDS = range(10)
"""With fewer, no rank test would be significant after the correction for a whole table."""
WARM_UP_BUDGET = 70
"""Two generations of the evolutionary peers."""
PLOTTED_GAPS = (1e-4, 1e9)
"""The upper end stands for a run that has no feasible design yet."""
ABLATIONS = {
    "default": Settings(),
    "no rules": Settings(rules=False),
    "no models": Settings(models=False),
    "no Darwinian mode": Settings(darwinian=False),
    "Darwinian mode alone": Settings(learning=False),
}
_CASES = ("crash-1", "side-impact", "welded-beam-noisy", "coupled", "dtlz2", "zdt1", "dtlz1", "zdt3-n10")
_AWKWARD = ("mixed-integer", "stepped", "rugged", "basins", "thresholds", "surcharges", "window", "failing", "slanted")
_warmed_up: set[str] = set()
"""Each process first runs a method briefly, so that loading and compiling are not timed."""


def compare_study(runner: Runner, quick: bool = False) -> list[Block]:
    output, optimisers = Output(runner), standard_optimisers()
    cases = named_cases(_CASES, output.blocks)
    # Those that seek one design stop when they have it, which saves most of COBYQA's time.
    stops = {name: SMALLEST_GAP for name in optimisers if name not in (WITH_SET, "RVEA", "NSGA-III")}
    size = ([cases[0], cases[-1]], range(1), 60) if quick else (cases, SEEDS, BUDGET)
    if len(runs := _compare(output, optimisers, *size, stops)):
        peers = runs[~runs.method.isin([WITH_SET, "paper, learning off"])]
        _data_profile(output, peers.replace({"method": {"default": "desdeo_lemoo", "paper": "XLEMOO as published"}}))
    return output.finish()


def search_study(runner: Runner, quick: bool = False) -> list[Block]:
    output, optimisers = Output(runner), {name: Lemoo(settings) for name, settings in ABLATIONS.items()}
    cases = named_cases(("crash-1", "welded-beam", *_AWKWARD))
    size = (cases[:2], range(1), 40) if quick else (cases, SEEDS, BUDGET)
    if len(runs := _compare(output, optimisers, *size, dict.fromkeys(optimisers, TARGET_GAP))):
        _data_profile(output, runs)
    return output.finish()


def compare_optimisers(
    runner: Runner,
    optimisers: Mapping[str, Optimiser] | None = None,
    cases: Sequence[Case] | None = None,
    *,
    seeds: Iterable[int] = SEEDS,
    budget: int = 2000,
) -> list[Block]:
    """Every optimiser on every case and seed. The others are tested against the first."""
    output, cases = Output(runner), named_cases(_CASES) if cases is None else cases
    if len({case.name for case in cases}) < len(cases):
        raise InputError("Each case needs a name of its own.")
    if len(runs := _compare(output, optimisers or standard_optimisers(), cases, seeds, budget, {})):
        _data_profile(output, runs)
    return output.finish()


def search_once(method: Optimiser, case: Case, budget: int, seed: int, stop: float = 0.0) -> Record:
    """With a `stop`, the run ends when its gap is that small."""
    if (identity := fingerprint(method)) not in _warmed_up:
        _warmed_up.add(identity)
        with suppress(Exception):  # the run itself will report it
            run_step(method, Trial(case, min(budget, WARM_UP_BUDGET), seed))
    trial = Trial(case, budget, seed, case.best + stop if stop and case.best is not None else -np.inf)
    record = {"seconds": run_step(method, trial), "spent": trial.spent, "achievement": trial.best}
    return record | {"improvements": trial.improvements, "front": front_near_best(trial)}


def _compare(
    output: Output,
    optimisers: Mapping[str, Optimiser],
    cases: Sequence[Case],
    seeds: Iterable[int],
    budget: int,
    stops: Mapping[str, float],
) -> pd.DataFrame:
    plan = grid(seed=seeds, case=cases, method=optimisers, budget=[budget])
    runs = output.runner.run("Optimisers", search_once, [r | {"stop": stops.get(r["method"].name, 0)} for r in plan])
    if runs.empty:
        return runs
    known = runs.case.map({case.name: case.best for case in cases}).astype(float)
    runs["best"] = known.fillna(runs.groupby("case").achievement.transform("min"))
    needed = np.array([evaluations_to(run.improvements, run.best + TARGET_GAP) for run in runs.itertuples()])
    runs = runs.assign(
        gap=(runs.achievement - runs.best).fillna(np.inf).clip(lower=runs.stop.clip(lower=SMALLEST_GAP)),
        solved=np.isfinite(needed),
        evaluations=np.minimum(needed, budget),
        volume=[volume_near(np.array(run.front), run.best) for run in runs.itertuples()],
        set_volume=[volume_near(best_set(np.array(run.front), run.best), run.best) for run in runs.itertuples()],
    )
    output.data("runs", runs.drop(columns=["improvements", "front"]))
    steps = [(r.case, r.method, r.seed, *step) for r in runs.itertuples() for step in r.improvements]
    output.data("convergence", pd.DataFrame(steps, columns=["case", "method", "seed", "evaluations", "achievement"]))
    _tables(output, runs, next(iter(optimisers)))
    _convergence(output, runs, budget)
    return runs


def _tables(output: Output, runs: pd.DataFrame, ours: str) -> None:
    methods, medians = runs.groupby("method", sort=False), runs.pivot_table("evaluations", "case", "method", "median")
    overall = {
        "evaluations to target": medians.apply(lambda column: geometric_mean(column.dropna())),
        "solved": per_cent(methods.solved.mean()),
        "seconds per run": methods.seconds.median(),
    }
    caption = f"Geometric mean of the cases' medians. An unsolved run counts as the budget, {runs.budget[0]:,}."
    output.table(caption, pd.DataFrame(overall, pd.Index(runs.method.unique(), name="method")))
    output.table("Runs solved.", runs.pivot_table("solved", "case", "method", sort=False).apply(per_cent))
    output.tested("Evaluations to come within 0.1% of the best design.", runs, "evaluations", ours)
    output.lost(medians, ours, "needs fewer evaluations", apart=[WITH_SET])
    output.tested("Achievement value above the best, at the end of the run.", runs, "gap", ours)
    if len(whole := runs[runs.stop == 0]):  # a run that stops at the best design has not looked for a set
        ours = WITH_SET if (whole.method == WITH_SET).any() else ours
        for measure, designs in (("volume", "all evaluated designs"), ("set_volume", f"the best {SET_SIZE} designs")):
            caption = f"Hypervolume of {designs} within {NEAR} of the best one; higher is better."
            output.tested(caption, whole, measure, ours, lower_is_better=False)


def _convergence(output: Output, runs: pd.DataFrame, budget: int) -> None:
    spent, columns = np.geomspace(5, budget, 120), min(runs.case.nunique(), 4)

    def gaps(steps: list[list[float]], best: float) -> np.ndarray:
        places, values = np.reshape(steps, (-1, 2)).T
        return np.append(np.inf, values - best)[np.searchsorted(places, spent, side="right")].clip(*PLOTTED_GAPS)

    with output.figure("convergence", -(-runs.case.nunique() // columns), columns) as (figure, panels):
        for panel, (case, of_case) in zip(panels, runs.groupby("case", sort=False), strict=False):
            for i, (method, group) in enumerate(of_case.groupby("method", sort=False)):
                curves = list(map(gaps, group.improvements, group.best))
                plot_quartiles(panel, spent, curves, str(method), i, below=PLOTTED_GAPS[1])
            panel.set_xlim(spent[0], spent[-1])  # no curve sets them if no run finds a feasible design
            panel.axhline(TARGET_GAP, color="#999999", linewidth=0.6)
            panel.set(title=case, xscale="log", yscale="log", xlabel="evaluations", ylabel="achievement above the best")
        add_legend(figure, panels[0])


def _data_profile(output: Output, runs: pd.DataFrame) -> None:
    """Moré and Wild (2009): the share of all runs that is solved within so many evaluations."""
    budget, title = runs.budget.max(), f"{runs.case.nunique()} problems, up to {runs.seed.nunique()} seeds each"
    with output.figure("evaluations", 1, 1, (7.5, 3)) as (figure, (panel,)):
        methods = sorted(enumerate(runs.groupby("method", sort=False)), key=lambda item: -item[1][1].solved.mean())
        for i, (method, group) in methods:
            needed = np.sort(group.evaluations[group.solved])
            shares = 100 * np.arange(len(needed) + 1) / len(group)
            panel.step([1, *needed, budget], [*shares, shares[-1]], where="post", label=method, **line_style(i))
        panel.set(title=title, xscale="log", xlim=(5, budget), ylim=(-1, 101), xlabel="evaluations")
        panel.set_ylabel("runs within 0.1% of the best design, %")
        panel.grid(color="#eeeeee")
        figure.legend(loc="outside right center", frameon=False)
