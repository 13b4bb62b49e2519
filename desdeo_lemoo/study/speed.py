"""What the method itself costs in time and memory, and how busy it keeps its workers."""

import pickle
import time
import tracemalloc
from functools import partial

import numpy as np

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.core.problem import FunctionProblem, Problem
from desdeo_lemoo.core.settings import Settings
from desdeo_lemoo.explain.wording.document import Block
from desdeo_lemoo.methods.lemoo import LEMOOMethod
from desdeo_lemoo.problems import example
from desdeo_lemoo.study.output import Output
from desdeo_lemoo.study.runner import Record, Runner, grid


def speed_study(runner: Runner, quick: bool = False) -> list[Block]:
    output, size = Output(runner), 0.002 if quick else 1
    measures = {
        "crash, default against paper": partial(_against_paper, *((1, 21) if quick else (5, 200))),
        "crash, budget 20,000": partial(_overhead, "crash", int(20_000 * size)),
        "crash, budget 200,000": partial(_overhead, "crash", int(200_000 * size)),
        "DTLZ2, 100 variables, 10 objectives": partial(_overhead, "dtlz2-m10-n100", int(2000 * size)),
        f"2 workers, runs of up to {0.3 * size:g} s": partial(_workers, 2, 0.3 * size, 20 if quick else 160),
    }
    if not quick:
        measures["8 workers, runs of 0.3 to 6 s"] = partial(_workers, 8, 6, 160)
    if len(runs := runner.run("Timing", lambda what: what(), grid(what=measures), alone=True)):
        table = runs.set_index("what").stack().dropna().rename_axis(["what", "measure"]).to_frame("value")
        output.data("speed", table.reset_index())
        output.table("Wall-clock time, with nothing else running.", table)
    return output.finish()


def _timed(problem: Problem, settings: Settings, seed: int = 0) -> tuple[float, LEMOOMethod]:
    method = LEMOOMethod(problem, settings=settings, seed=seed)
    reference = method.scale.restore(np.full(len(method.scale.names), 0.3))
    started = time.perf_counter()
    method.iterate(reference)
    return time.perf_counter() - started, method


def _against_paper(seeds: int, generations: int) -> Record:
    _timed(example("crash"), Settings.paper(generations=21))  # loads the libraries
    both = Settings(), Settings.paper(generations=generations)
    pairs = [[_timed(example("crash"), settings, seed)[0] for settings in both] for seed in range(seeds)]
    return dict(zip(("default, s", "paper, s"), np.median(pairs, axis=0), strict=True))


def _overhead(name: str, budget: int) -> Record:
    seconds, method = _timed(example(name), Settings(budget=budget))
    frozen = pickle.dumps(method.run)
    tracemalloc.start()
    kept = pickle.loads(frozen)
    size = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    count = len(kept.archive)
    return {"ms per evaluation": 1000 * seconds / count, "bytes kept per evaluation": size / count}


def _duration(longest: float, x: Floats) -> float:
    """From a twentieth of the longest, and as good as random, also between designs that are close."""
    return longest / 20 ** (1e6 * x.sum() % 1)


def _slow(longest: float, x: Floats) -> Floats:
    time.sleep(_duration(longest, x))
    return np.array([((x - 0.2) ** 2).sum(), ((x - 0.7) ** 2).sum()])


def _workers(count: int, longest: float, budget: int) -> Record:
    function = partial(_slow, longest)
    problem = FunctionProblem(function, [0] * 5, [1] * 5, ideal=[0, 0], nadir=[1.25, 1.25], vectorized=False)
    _timed(problem, Settings(budget=count, n_jobs=count))  # starts the workers
    seconds, method = _timed(problem, Settings(budget=budget, n_jobs=count))
    return {"share of the time busy": sum(_duration(longest, x) for x in method.run.archive.designs) / count / seconds}
