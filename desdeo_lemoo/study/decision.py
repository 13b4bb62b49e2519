"""What a whole decision costs, for each way of driving the method, and what a dialogue costs RVEA and NSGA-III."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from desdeo_lemoo.core.problem import Problem
from desdeo_lemoo.core.settings import DEFAULT_TOLERANCE, Settings
from desdeo_lemoo.explain.answer import Answer
from desdeo_lemoo.explain.wording.document import Block
from desdeo_lemoo.methods.advice import offered_test
from desdeo_lemoo.methods.laboratory.exchange import design_table
from desdeo_lemoo.methods.laboratory.suggesting import PREDICTED, UNCERTAINTY, suggest
from desdeo_lemoo.methods.lemoo import LEMOOMethod
from desdeo_lemoo.methods.ranking import RankingMethod
from desdeo_lemoo.study.answers import checked, claims, one_answer
from desdeo_lemoo.study.cases import Case, named_cases
from desdeo_lemoo.study.decision_makers import MachineDecisionMaker
from desdeo_lemoo.study.optimisers import cma_es, slsqp, standard_optimisers
from desdeo_lemoo.study.output import Output, per_cent
from desdeo_lemoo.study.runner import Record, Runner, grid
from desdeo_lemoo.study.statistics import geometric_mean
from desdeo_lemoo.study.trial import Optimiser, Trial, run_step

SHIFTS = (0.3, 0.15, 0.07)
"""In ranges: how far a dialogue's earlier reference points are from its last."""
TOTAL, MOST_PER_POINT = 120, 1000
CLOSE = 0.01
RANKINGS, BATCH = 4, 4
_CASES = ("crash-front", "side-impact", "welded-beam", "coupled", "basins", "dtlz2", "zdt1", "zdt3-n10")
_OURS = "dialogue, no budget stated"


def decision_study(runner: Runner, quick: bool = False) -> list[Block]:
    output, cases = Output(runner), named_cases(_CASES[:1] if quick else _CASES)
    seeds, most = (range(1), 60) if quick else (range(5), MOST_PER_POINT)
    found = runner.run("Best designs", _earlier_points, grid(case=cases, budget=[3 * most]))
    earlier = {row.case: zip(row.references, row.bests, strict=True) for row in found.itertuples()}
    dialogues = [
        replace(case, before=tuple(replace(case, reference=point, best=best) for point, best in earlier[case.name]))
        for case in cases
        if case.name in earlier
    ]
    alone = {
        "one answer, no budget stated": one_answer,
        f"{RANKINGS} rankings in 100": _rankings,
        f"one answer in 100, {BATCH} running, no ranges": _queue,
    }
    ours = {_OURS: _dialogue, f"dialogue in {TOTAL}": partial(_dialogue, total=TOTAL)}
    optimisers, peers = standard_optimisers(), {}
    for name in ("RVEA", "NSGA-III"):
        peers[f"{name}, until near"] = partial(_peer_dialogue, optimisers[name], most, DEFAULT_TOLERANCE)
        peers[f"{name} in {TOTAL}"] = partial(_peer_dialogue, optimisers[name], TOTAL // (len(SHIFTS) + 1), -np.inf)
    plan = grid(seed=seeds, case=cases, method=alone) + grid(seed=seeds, case=dialogues, method=ours)
    answers = runner.run("Decisions", checked, plan)
    theirs = runner.run("Peers", _call, grid(seed=seeds, case=dialogues, method=peers))
    batches = runner.run("Laboratory", _laboratory, grid(seed=seeds, case=cases))
    if len(answers):
        shares = claims(answers).assign(**{f"last within {CLOSE:.0%}": answers.gap <= CLOSE})
        caption = "Means of evaluations and of the last gap are geometric. The claims are those of the last answer."
        output.table(caption, _summary(answers, shares).assign(gap=answers.groupby("method").gap.agg(geometric_mean)))
        output.data("decisions", answers)
    if len(answers) and len(theirs):
        _report_dialogues(output, pd.concat([answers[answers.method.isin(ours)], theirs], ignore_index=True), most)
    if len(batches):
        output.data("laboratory", batches)
        groups = pd.concat([batches, batches.assign(case="all")]).groupby("case", sort=False)
        shares = pd.DataFrame(
            {"solved": groups.solved.mean(), "covered": groups.covered.sum() / groups.predicted.sum()}
        )
        output.table(
            f"Batches of {BATCH} from suggest, until a design is within {CLOSE:.0%} or 100 are made. A prediction is "
            "covered if the result is within twice its uncertainty.",
            shares.apply(per_cent).assign(experiments=groups.spent.agg(geometric_mean)),
        )
    return output.finish()


def _summary(runs: pd.DataFrame, shares: pd.DataFrame) -> pd.DataFrame:
    spent = runs.groupby("method", sort=False).spent.agg([geometric_mean, "max"])
    return spent.set_axis(["evaluations", "most"], axis=1).join(shares.groupby(runs.method).mean().apply(per_cent))


def _report_dialogues(output: Output, runs: pd.DataFrame, most: int) -> None:
    output.data("dialogues", runs[["case", "method", "seed", "spent", "near"]])
    output.table(
        f"A dialogue of {len(SHIFTS) + 1} reference points. Our evaluations include the explanations. A peer that runs "
        f"until near is stopped when it has a design within {DEFAULT_TOLERANCE:.0%}, as no user could, or after "
        f"{most:,} evaluations for that point.",
        _summary(runs, runs[["near"]].set_axis([f"answers within {DEFAULT_TOLERANCE:.0%}"], axis=1)),
    )
    free = runs[~runs.method.str.endswith(f" in {TOTAL}")]
    output.tested("Evaluations of a dialogue.", free, "spent", _OURS)
    output.lost(free.pivot_table("spent", "case", "method", "median"), _OURS, "spends less")
    output.table("Answers that are near.", runs.pivot_table("near", "case", "method", sort=False).apply(per_cent))


def _earlier_points(case: Case, budget: int) -> Record:
    """The same for every method. Their best designs are those of long runs of SLSQP and CMA-ES."""
    trial, rng = Trial(case, budget, seed=0), np.random.default_rng(0)
    moves = rng.normal(size=(len(SHIFTS), len(trial.reference)))
    moves -= moves.mean(axis=1, keepdims=True)  # along the front
    moves *= np.array(SHIFTS)[:, None] / np.linalg.norm(moves, axis=1, keepdims=True)
    references, bests = trial.scale.restore(trial.reference + moves), []
    for reference in references:
        for optimiser in (slsqp, cma_es):
            trial.aim(reference)
            run_step(optimiser, trial)
        bests.append(trial.best)
    return {"references": references, "bests": bests}


def _dialogue(problem: Problem, case: Case, seed: int, total: int | None = None) -> list[Answer]:
    method = LEMOOMethod(problem, settings=Settings(total_budget=total), seed=seed)
    answers = [method.iterate(turn.reference).answer for turn in case.turns]
    if total and (count := offered_test(method.run)):
        answers[-1] = method.certify(count).answer
    return answers


def _call(method: partial[Record], case: Case, seed: int) -> Record:
    return method(case, seed)


def _peer_dialogue(optimiser: Optimiser, budget: int, stop: float, case: Case, seed: int) -> Record:
    """It keeps its population from point to point, and its answer is the best design that it has ever evaluated."""
    trial, spent, near = Trial(case, budget, seed), 0, []
    for turn in case.turns:
        assert turn.best is not None
        trial.aim(np.array(turn.reference), target=turn.best + stop)
        if trial.best > trial.target:
            run_step(optimiser, trial)
        spent += trial.spent
        near.append(trial.best - turn.best <= DEFAULT_TOLERANCE)
    return {"spent": spent, "near": np.mean(near)}


def _rankings(problem: Problem, case: Case, seed: int) -> list[Answer]:
    """The decision maker ranks by the achievement function, so their regret is the gap."""
    method = RankingMethod(problem, settings=Settings(total_budget=100), seed=seed)
    person, request = MachineDecisionMaker(Trial(case, 0, seed).achievement, seed=seed), method.start()
    for _ in range(RANKINGS):
        request = method.iterate(person.respond(request))
    return [method.answers[-1]]


def _queue(problem: Problem, case: Case, seed: int) -> list[Answer]:
    """By ask and tell. The results come in any order, and each is followed by a new design."""
    method = LEMOOMethod(problem.changed(model=None, ideal=None, nadir=None), settings=Settings(budget=100), seed=seed)
    rng, running = np.random.default_rng(seed), method.ask(case.reference, count=BATCH)
    while len(running) and problem.model is not None:
        design = running[[rng.integers(len(running))]]
        method.tell(design, *problem.model(design))
        running = method.ask(count=BATCH)
    return [method.answers[-1]]


def _laboratory(case: Case, seed: int) -> Record:
    trial, table, errors = Trial(case, 100, seed), None, []
    space, scale = trial.space, trial.scale
    while trial.spent < trial.budget and trial.best - (case.best or 0) > CLOSE:
        batch = suggest(trial.problem, table, case.reference, count=BATCH, seed=seed)
        designs = design_table(space, batch)
        objectives, constraints = trial.evaluate(designs)
        results = scale.restore(objectives)
        predicted, doubt = (
            batch[list(map(title.format, scale.names))].to_numpy(float) for title in (PREDICTED, UNCERTAINTY)
        )
        errors += list((np.abs(results - predicted) - 2 * doubt)[np.isfinite(predicted)])
        titles = [*space.names, *scale.names, *(trial.problem.constraint_names or ())]
        table = pd.concat([table, pd.DataFrame(np.hstack([designs, results, constraints]), columns=titles)])
    solved = trial.best - (case.best or 0) <= CLOSE
    return {"spent": trial.spent, "solved": solved, "predicted": len(errors), "covered": sum(e <= 0 for e in errors)}
