"""What the default search needs, which of its parts gives what, and what it costs in time."""

import pickle
import time
import tracemalloc
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np
import pandas as pd

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.core.problem import FunctionProblem, Problem
from desdeo_lemoo.core.settings import Settings
from desdeo_lemoo.explain.wording.document import Block
from desdeo_lemoo.methods.lemoo import LEMOOMethod
from desdeo_lemoo.methods.parts import Parts
from desdeo_lemoo.problems import example
from desdeo_lemoo.search.learning import LearningMode
from desdeo_lemoo.study.cases import AWKWARD, BARRED, CASES, STANDARD, TARGET_GAP, Case
from desdeo_lemoo.study.compare import evaluations_to, run_step
from desdeo_lemoo.study.optimisers import Lemoo
from desdeo_lemoo.study.output import Output
from desdeo_lemoo.study.runner import Job, Record, Runner
from desdeo_lemoo.study.statistics import against, geometric_mean
from desdeo_lemoo.study.trial import Trial

VARIANTS = {
    "default": Settings(),
    "no rules": Settings(rules=False),
    "no near steps": Settings(),
    "no far steps": Settings(),
    "no descents": Settings(),
    "no models": Settings(models=False),
    "no Darwinian mode": Settings(darwinian=False),
    "Darwinian mode alone": Settings(learning=False),
}
_SWITCHES = {"no near steps": {"near": False}, "no far steps": {"far": False}, "no descents": {"descents": False}}
"""For the parts of learning mode, which have no setting."""
_MANY_VALLEYS = tuple(CASES[name] for name in ("basins", "rugged", "zdt3-n10"))
_WARM_CASES = ("crash-1", "side-impact", "welded-beam", "dtlz2", "zdt1")


def search_study(runner: Runner, quick: bool = False) -> list[Block]:
    output = Output(runner)
    cases, seeds, budget = (STANDARD[:2], range(2), 300) if quick else ((*STANDARD, *AWKWARD), range(5), 3000)
    _ablation(runner, output, cases, seeds, budget)
    cases, more_seeds = (BARRED[:1], seeds) if quick else ((*BARRED, *_MANY_VALLEYS), range(20))
    _rules_closely(runner, output, cases, more_seeds, budget)
    _warm_starts(runner, output, _WARM_CASES[:1] if quick else _WARM_CASES, seeds[:5])
    return output.finish()


def speed_study(runner: Runner, quick: bool = False) -> list[Block]:
    output = Output(runner)
    size = 0.01 if quick else 1
    measures = {
        "crash, default against paper": partial(_against_paper, 1 if quick else 5),
        "crash, budget 20,000": partial(_overhead, "crash", int(20_000 * size)),
        "crash, budget 200,000": partial(_overhead, "crash", int(200_000 * size)),
        "DTLZ2, 100 variables, 10 objectives": partial(_overhead, "dtlz2-m10-n100", int(2000 * size)),
        "50 ms simulation, 2 workers against 1": partial(_workers, 20 if quick else 300),
    }
    jobs = [Job({"what": what, "quick": quick}, measure) for what, measure in measures.items()]
    rows = [(r["what"], *item) for r in runner.run("Timing", jobs, alone=True) for item in r["measures"].items()]
    table = pd.DataFrame(rows, columns=["what", "measure", "value"])
    output.data("speed", table)
    output.table("Wall-clock time, with nothing else running.", table.set_index("what"))
    return output.finish()


class _Ablated(LEMOOMethod):
    switches: dict[str, bool]

    def _parts(self, settings: Settings | None = None) -> Parts:
        parts = super()._parts(settings)
        search = replace(parts.search, learning=lambda state: LearningMode(state, **self.switches))
        return replace(parts, search=search)


def _without(switches: dict[str, bool], trial: Trial) -> None:
    ideal, nadir = np.zeros(len(trial.reference)), np.ones(len(trial.reference))
    problem, settings = Problem(trial.space, trial.evaluate), Settings(budget=trial.budget)
    method = _Ablated(problem, ideal, nadir, settings=settings, seed=trial.seed)
    method.switches = switches
    method.iterate(trial.reference)


def _to_target(variant: str, case: Case, budget: int, seed: int) -> Record:
    assert case.best is not None
    trial = Trial(case, budget, seed, target=case.best + TARGET_GAP)
    run_step(partial(_without, _SWITCHES[variant]) if variant in _SWITCHES else Lemoo(VARIANTS[variant]), trial)
    needed = evaluations_to(trial.improvements, trial.target)
    return {"evaluations": min(needed, budget), "solved": needed <= budget}


def _runs(runner: Runner, title: str, plan: Iterable[tuple[int, Case, str]], budget: int) -> pd.DataFrame:
    jobs = [
        Job(
            {"case": case.name, "method": variant, "seed": seed, "budget": budget},
            partial(_to_target, variant, case, budget, seed),
        )
        for seed, case, variant in plan
    ]
    return pd.DataFrame(runner.run(title, jobs))


def _rules_closely(runner: Runner, output: Output, cases: tuple[Case, ...], seeds: range, budget: int) -> None:
    """Where rules can act, chance is large too, so their effect takes many seeds to see."""
    if len(runs := _runs(runner, "Rules", product(seeds, cases, ("default", "no rules")), budget)):
        output.data("rules", runs)
        tests = against(runs, "evaluations", "default").set_index(["case", "method"])
        tests["solved"] = runs.groupby(["case", "method"]).solved.sum()
        caption = "Rules on problems with barriers or many valleys. The p-values are Holm-corrected."
        output.table(caption, tests[["runs", "solved", "median", "low", "high", "p"]])


def _ablation(runner: Runner, output: Output, cases: tuple[Case, ...], seeds: range, budget: int) -> None:
    runs = _runs(runner, "Ablation", product(seeds, cases, VARIANTS), budget)
    if runs.empty:
        return
    output.data("ablation", runs)
    output.data("ablation-statistics", against(runs, "evaluations", "default"))
    groups = runs.groupby(["case", "method"], sort=False)
    medians, unsolved = groups.evaluations.median(), groups.size() - groups.solved.sum()
    cells = medians.map("{:,.0f}".format) + unsolved.map(lambda count: f" ({count})" if count else "")
    table = cells.unstack().reindex(index=runs.case.unique(), columns=list(VARIANTS))
    for kind, members in (("standard", STANDARD), ("awkward", AWKWARD)):
        if len(part := runs[runs.case.isin([case.name for case in members])]):
            means = part.groupby(["method", "case"]).evaluations.median().groupby("method").agg(geometric_mean)
            table.loc[f"{kind}: geometric mean"] = means.map("{:,.0f}".format)
            table.loc[f"{kind}: solved"] = part.groupby("method").solved.mean().map("{:.0%}".format)
    caption = f"Median evaluations to target over {len(seeds)} seeds. In brackets, the runs unsolved within {budget:,}."
    output.table(caption, table)


def _warm_start(case: Case, seed: int) -> Record:
    """The second point is 5% of the ranges from the first. Its target is the best that either run finds."""
    warm, cold, optimiser = Trial(case, 1000, seed), Trial(case, 1000, seed), Lemoo(Settings())
    run_step(optimiser, warm)
    move = np.random.default_rng(seed).normal(size=len(warm.reference))
    second = warm.scale.restore(warm.reference + 0.05 * (move - move.mean()) / np.linalg.norm(move - move.mean()))
    for trial in (warm, cold):
        trial.aim(second)
    inherited = float(warm.achievement(warm.feasible[1]).min())
    for trial in (warm, cold):
        run_step(optimiser, trial)
    target = min(warm.improvements[-1][1], cold.improvements[-1][1]) + TARGET_GAP
    needed = (evaluations_to([(0, inherited), *warm.improvements], target), evaluations_to(cold.improvements, target))
    return dict(zip(("warm", "cold"), np.minimum(needed, 1000), strict=True))


def _warm_starts(runner: Runner, output: Output, names: tuple[str, ...], seeds: range) -> None:
    jobs = [Job({"warm start": n, "seed": s}, partial(_warm_start, CASES[n], s)) for s, n in product(seeds, names)]
    if len(runs := pd.DataFrame(runner.run("Warm starts", jobs))):
        output.data("warm-starts", runs)
        medians = runs.groupby("warm start", sort=False)[["cold", "warm"]].median().rename_axis("case")
        output.table("Median evaluations to target for a second reference point nearby.", medians)


def _timed(problem: Problem, settings: Settings, seed: int = 0) -> tuple[float, LEMOOMethod]:
    method = LEMOOMethod(problem, settings=settings, seed=seed)
    reference = method.scale.restore(np.full(len(method.scale.names), 0.3))
    started = time.perf_counter()
    method.iterate(reference)
    return time.perf_counter() - started, method


def _against_paper(seeds: int) -> Record:
    _timed(example("crash"), Settings.paper(generations=21))  # loads the libraries
    pairs = [[_timed(example("crash"), s, seed)[0] for s in (Settings(), Settings.paper())] for seed in range(seeds)]
    default, paper = np.median(pairs, axis=0)
    return {"measures": {"default, s": default, "paper, s": paper, "ratio": default / paper}}


def _overhead(name: str, budget: int) -> Record:
    seconds, method = _timed(example(name), Settings(budget=budget))
    frozen = pickle.dumps(method.run)
    tracemalloc.start()
    kept = pickle.loads(frozen)
    size = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    count = len(kept.archive)
    return {"measures": {"ms per evaluation": 1000 * seconds / count, "bytes kept per evaluation": size / count}}


def _busy(x: Floats) -> Floats:
    until = time.process_time() + 0.05
    while time.process_time() < until:
        pass
    return np.array([((x - 0.2) ** 2).sum(), ((x - 0.7) ** 2).sum()])


def _workers(budget: int) -> Record:
    problem = FunctionProblem(_busy, [0] * 5, [1] * 5, ideal=[0, 0], nadir=[1.25, 1.25], vectorized=False)
    _timed(problem, Settings(budget=8, n_jobs=2))  # starts the workers
    runs = [_timed(problem, Settings(budget=budget, n_jobs=n_jobs)) for n_jobs in (1, 2)]
    one, two = (method.answers[-1].evaluations / seconds for seconds, method in runs)
    return {"measures": {"1 worker, per s": one, "2 workers, per s": two, "ratio": two / one}}
