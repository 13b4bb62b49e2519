"""What holds however a run is driven, for each kind of problem and of preference."""

import re
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

from desdeo_lemoo import Bounds, Choice, LEMOOMethod, Levels, RankingMethod, Real, Settings, Simulation

pytestmark = pytest.mark.slow
BUDGET, REFERENCE, MOST_MASS = 60, np.array([0.1, 0.1]), 0.3
REALS = {"a": Real(0, 1), "b": Real(0, 1), "c": Real(0, 1)}
RANGES = {"ideal": [0, 0], "nadir": [0.72, 0.72]}
PROBLEMS = {
    "smooth": RANGES,
    "no ranges": {},
    "constrained": RANGES | {"constraints": ["gap >= 0.1", "a + b <= 1.6"]},
    "typed": RANGES | {"variables": REALS | {"b": Levels([0, 0.3, 0.5, 1]), "c": Choice([0.0, 1.0, "half"])}},
    "finite": {"variables": {name: Levels([0, 0.25, 0.5, 1]) for name in "abc"}},
    "failing": RANGES | {"baseline": {"a": 0.1, "b": 0.1, "c": 0.1}},
    "noisy": RANGES,
    "errors": RANGES,
    "conditional": RANGES
    | {
        "variables": {"a": Real(0, 1), "b": Real(0, 1, step=0.05), "c": Real(0, 1, when="b >= 0.6")},
        "constraints": ["not (a > 0.9 and b < 0.1)"],
    },
    "off": RANGES | {"variables": REALS | {"a": Real(0.3, 1, off=0)}, "constraints": ["count(a > 0, c > 0.9) <= 1"]},
    "formulas": RANGES | {"minimize": ["mass", "sag + 0 * a"], "constraints": ["abs(gap - 0.3) <= 0.2"]},
    "scatter": RANGES | {"variables": REALS | {"a": Real(0, 1, scatter=0.01)}, "constraints": ["gap >= 0.1"]},
    "scenarios": RANGES | {"scenarios": [{"wear": 0}, {"wear": 0.05}], "constraints": ["gap >= 0.1"]},
}
NOISY = ("noisy", "errors")
PREFERENCES = ("reference", "limits", "set", "ranking", "paper")


def truth(a, b, c, wear=0):
    c = 0.5 if c in ("half", None) else c
    common = (c - 0.5) ** 2
    return {
        "mass": (a - 0.2) ** 2 + (b - 0.2) ** 2 + common,
        "sag": (a - 0.8) ** 2 + (b - 0.8) ** 2 + common,
        "gap": a - b - wear,
    }


@dataclass
class Simulator:
    kind: str
    rng: np.random.Generator
    runs: list = field(default_factory=list)
    killed_at: float = np.inf
    longest: float = 0.0

    def __call__(self, **design):
        if len(self.runs) >= self.killed_at:
            raise KeyboardInterrupt
        time.sleep(self.longest * self.rng.random())
        outputs = truth(**design)
        if self.kind == "noisy":
            outputs["mass"] += 0.01 * self.rng.normal()
        if self.kind == "failing" and design["a"] > 0.7:
            outputs["mass"] = np.nan
        if self.kind == "errors":
            outputs |= {"mass": outputs["mass"] + 0.01 * self.rng.normal(), "mass_sem": 0.01}
        self.runs.append(design | outputs)
        return outputs


def problem_for(kind, function):
    options = {"variables": REALS, "minimize": ["mass", "sag"]} | PROBLEMS[kind]
    return Simulation(function, options.pop("variables"), **options)


def by_calls(method, step, simulator, rng):
    method.start() if step is None else method.iterate(step)
    return method


def by_workers(method, step, simulator, rng):
    simulator.longest = 0.004
    method.amend(Settings(**vars(method.settings) | {"n_jobs": 5}))
    with ThreadPoolExecutor(5) as method.executor:
        return by_calls(method, step, simulator, rng)


def by_kills(method, step, simulator, rng):
    for _ in range(2):
        simulator.killed_at = len(simulator.runs) + rng.integers(1, BUDGET // 2)
        try:
            return by_calls(method, step, simulator, rng)
        except KeyboardInterrupt:
            method = type(method).load(method.checkpoint, method.problem)
            assert method.spent == len(simulator.runs)
        finally:
            simulator.killed_at = np.inf
    return by_calls(method, step, simulator, rng)


def by_telling(method, step, simulator, rng):
    """In any order, with results that come in parts, twice or wrong at first, and with a load now and then."""
    space, count = method.problem.space, int(rng.integers(2, 9))
    designs, told = method.ask(step, count=count), []
    while len(designs) or (step is None and len(designs := method.ask(count=count))):
        design = space.values(designs[rng.integers(len(designs))])
        outputs, mishap = simulator(**design), rng.random()
        if mishap < 0.1 and not np.isnan(outputs["mass"]):
            method.tell(design, {"mass": outputs["mass"]})
            method.ask(count=count)
            method.tell(design, {"sag": outputs["sag"], "gap": outputs["gap"]})
        elif mishap < 0.15 and simulator.kind not in NOISY and len(designs) > 1 and design not in [d for d, _ in told]:
            method.tell(design, outputs | {"mass": -5.0})
            method.ask(count=count)
            method.tell(design, outputs, replace=True)
        else:
            method.tell(design, outputs)
        told.append((design, outputs))
        if mishap > 0.9 and len(told) > 10:
            method.tell(*map(list, zip(*told, strict=True)))
        if mishap > 0.97:
            method = type(method).load(method.checkpoint, method.problem)
        designs = method.ask(count=count)
    return method


def crossed(rounds):
    """Each way of driving meets each kind of problem, and the preferences take turns."""
    ways = (by_calls, by_workers, by_kills, by_telling)
    cases = [(way, kind) for _ in range(rounds) for way in ways for kind in PROBLEMS]
    return [(*case, PREFERENCES[seed % len(PREFERENCES)], seed) for seed, case in enumerate(cases)]


@pytest.mark.parametrize(("drive", "kind", "preference", "seed"), crossed(rounds=1))
def test_budgets_results_winners_and_claims_hold(tmp_path, drive, kind, preference, seed):
    rng = np.random.default_rng(seed)
    simulator = Simulator(kind, np.random.default_rng(seed))
    problem = problem_for(kind, None if drive is by_telling else simulator)
    settings = Settings(budget=BUDGET, solutions=5 if preference == "set" else None)
    if preference == "paper":
        settings = Settings.paper(budget=BUDGET, population_size=8, learner="cart", darwinian_generations=3)
    method = (RankingMethod if preference == "ranking" else LEMOOMethod)(
        problem, settings=settings, seed=seed, checkpoint=tmp_path / "run"
    )
    step, before = Bounds(upper=[MOST_MASS, None], point=REFERENCE) if preference == "limits" else REFERENCE, 0
    if preference == "ranking":
        method = drive(method, None, simulator, rng)
        step, before = np.argsort(method.start().content["objectives"].max(axis=1)).tolist(), len(simulator.runs)
    method = drive(method, step, simulator, rng)
    answer, runs = method.answers[-1], pd.DataFrame(simulator.runs)

    # The budget, and the counts that are printed.
    assert before <= BUDGET and len(runs) - before == answer.evaluations <= BUDGET and method.spent == len(runs)
    failed = int(runs.mass[before:].isna().sum())
    assert f"{answer.evaluations} evaluations" + f", of which {failed} failed" * (failed > 0) in answer.headline()
    assert answer.failed == failed and not method.interrupted and len(method.answers) == 1

    # No result is lost, here or in the file.
    trials = method.trials
    assert sorted(trials.sag.dropna()) == sorted(runs.sag) and sorted(trials.mass.dropna()) == sorted(
        runs.mass.dropna()
    )
    loaded = type(method).load(method.checkpoint, problem)
    assert (
        loaded.trials.equals(trials) and loaded.archive.equals(method.archive) and str(loaded.answers[0]) == str(answer)
    )
    if kind in NOISY and preference != "paper":
        assert answer.uncertainty.runs == (runs[list("abc")] == answer.variables).all(axis=1).sum()
    if kind in NOISY:
        return

    # No design beats the answer.
    assert answer.feasible and answer.values["mass"] == truth(*map(answer.values.get, "abc"))["mass"]
    if kind == "scatter":
        claim, true = answer.explanation.reliability, norm.cdf((answer.values["gap"] - 0.1) / 0.01)
        assert true >= max(claim.lower_bound or 0, 0.9) and claim.samples <= (trials.purpose == "test").sum()
        return
    rivals = method.archive.query("feasible" + f" and mass <= {MOST_MASS}" * (preference == "limits"))
    if kind == "scenarios":  # only what has worked in both counts
        rivals = rivals[rivals.groupby(list("abc")).wear.transform("nunique") == 2]
    rivals = rivals[["mass", "sag"]]
    assert not (rivals < answer.objectives - 1e-9).all(axis=1).any()
    if preference in ("reference", "set") and kind not in ("no ranges", "finite"):
        assert rivals.max(axis=1).min() >= answer.objectives.max() - 1e-5

    # A claim rests on the test's own trials, and is true.
    region = answer.explanation.region
    if region.lower_bound is not None:
        assert kind == "finite" or region.samples <= (trials.purpose == "test").sum()
        assert {*re.findall(r"tested on (\d+) fresh", " ".join(str(answer).split()))} <= {str(region.samples)}
        drawn = [problem.space.values(x) for x in region.cut_box.sample(400, rng)]
        true = pd.DataFrame([design | Simulator(kind, rng)(**design) for design in drawn])
        good = (true[["mass", "sag"]] <= answer.objectives + region.tolerance).all(axis=1)
        good &= (true.gap >= 0.1) | (kind not in ("constrained", "formulas"))
        assert good.mean() >= region.lower_bound - 0.1  # one claim in twenty may miss, but hardly by this much


@pytest.mark.parametrize("drive", [by_calls, by_workers, by_kills, by_telling])
@pytest.mark.parametrize(("kind", "total"), [("constrained", None), ("no ranges", 90), ("noisy", 90)])
def test_with_no_budget_stated_a_dialogue_counts_rightly_and_leaves_enough(tmp_path, drive, kind, total):
    rng, simulator = np.random.default_rng(1), Simulator(kind, np.random.default_rng(1))
    problem = problem_for(kind, None if drive is by_telling else simulator)
    method = LEMOOMethod(problem, settings=Settings(total_budget=total), seed=1, checkpoint=tmp_path / "run")
    for reference in ([0.1, 0.1], [0.05, 0.3]):
        before, method = len(simulator.runs), drive(method, reference, simulator, rng)
        answer = method.answers[-1]
        assert 0 < answer.evaluations == len(simulator.runs) - before < 400
        assert answer.left == (total and total - len(simulator.runs))
        assert answer.left >= 22 if total else answer.explanation.region.certified
    loaded = LEMOOMethod.load(method.checkpoint, problem)
    assert loaded.settings.is_thrifty and str(loaded.answers[-1]) == str(answer)
