"""The run and its answers, as the API shows them."""

import hashlib
import time

import numpy as np

from desdeo_lemoo.core.scale import Scale
from desdeo_lemoo.core.space import Space
from desdeo_lemoo.core.variables import Choice, Levels
from desdeo_lemoo.explain.advice.comparison import compare
from desdeo_lemoo.explain.answer import Answer, trade_offs
from desdeo_lemoo.explain.design import Design, printed_value
from desdeo_lemoo.explain.wording.document import as_html
from desdeo_lemoo.methods.advice import offered_test, offered_units, untested
from desdeo_lemoo.methods.answers.revision import OUT_OF_DATE
from desdeo_lemoo.preferences.bounds import Bounds
from desdeo_lemoo.ui import overview as shown
from desdeo_lemoo.ui.page import laboratory, schemas
from desdeo_lemoo.ui.page.snapshot import Snapshot
from desdeo_lemoo.ui.page.workspace import ESTIMATING, Workspace

MOST_LISTED = 200
"""A variable with more steps gets a field for a number."""
_UNSHOWN = "No repeated runs show yet what it costs to improve {}. Move its aspiration to see a prediction."


def state(workspace: Workspace) -> schemas.State:
    (snapshot, status), title = workspace.view(), workspace.title
    run, problem, progress = snapshot.run, snapshot.problem, status.progress
    scale = snapshot.scale or Scale.declared(problem, count=status.objective_count)
    axes = zip(scale.names, scale.ideal, scale.nadir, strict=True) if scale and scale.complete else ()
    asked = run.question.rows.tolist() if run.question else []
    identity = (title, run.seed, run.source_digest, problem.space.names, problem.objective_names)
    bounds = (problem.space.lower.tolist(), problem.space.upper.tolist())
    has_baseline = problem.baseline is not None and snapshot.archive.find(problem.baseline) is not None
    stated_budget = None if run.settings.is_thrifty else run.settings.most_per_answer
    return schemas.State(
        version=status.version,
        title=title,
        run=hashlib.sha256(repr((identity, bounds)).encode()).hexdigest()[:16],
        busy=status.doing is not None,
        doing=status.doing,
        estimating=status.doing == ESTIMATING,
        stopping=status.stopping,
        progress=progress.evaluations if progress else 0,
        progress_budget=progress.budget if progress else None,
        seconds_left=progress.seconds_left if progress else None,
        seconds_each=status.seconds_each,
        seconds_quiet=time.monotonic() - status.last_heard if status.doing else 0,
        budget=laboratory.batch_size(run) if snapshot.is_laboratory else stated_budget,
        total_budget=run.settings.total_budget,
        evaluations=len(snapshot.archive.runs) - len(snapshot.archive.runs.withdrawn),
        spent=status.spent,
        failures=str(status.failures),
        error=status.error,
        news=status.news,
        traceback=status.traceback,
        resumable=status.doing is None and run.task is not None and not snapshot.is_laboratory,
        test_evaluations=None if snapshot.is_laboratory else offered_test(run, workspace.max_budget),
        untested=untested(run),
        unit_evaluations=None if snapshot.is_laboratory else offered_units(run, workspace.max_budget),
        objective_names=list(scale.names) if scale else [],
        units=scale.units if scale else {},
        maximize=scale.maximize.tolist() if scale else [],
        objectives=[schemas.Objective(name=name, ideal=ideal, nadir=nadir) for name, ideal, nadir in axes],
        estimated=bool(scale and scale.estimated),
        variables=[_variable(run.archive.space, j) for j in range(len(run.archive.space.names))],
        baseline=snapshot.point(np.asarray(problem.baseline)) if has_baseline else None,
        answers=[_summary(answer) for answer in run.answers],
        candidates=[snapshot.evaluated(Design.at(run.archive, row)) for row in asked],
        rankings=len(run.rankings),
        repeated=any(set(ranking.rows.tolist()) == set(asked) for ranking in run.rankings[-1:]),
        batch=laboratory.batch(run, problem) if snapshot.is_laboratory else None,
        chosen=run.decision.answer if run.decision else None,
        chosen_design=snapshot.evaluated(run.decision.design) if run.decision else None,
        what_if=workspace.what_if,
        assessment=workspace.assessment,
    )


def answer_detail(snapshot: Snapshot, answer: Answer) -> schemas.AnswerDetail:
    region = answer.explanation.region
    return schemas.AnswerDetail(
        **_summary(answer).model_dump(),
        certified=region.certified,
        lower=region.lower.tolist(),
        upper=region.upper.tolist(),
        sections=shown.sections(snapshot.run, answer),
        trade_offs=_trade_offs(snapshot, answer),
    )


def overview(snapshot: Snapshot, answer: Answer) -> schemas.Overview:
    def offer(kind: schemas.OfferKind, design: Design, html: str = "") -> schemas.Offer:
        faults = shown.faults(snapshot.archive.space, design, answer)
        return schemas.Offer(kind=kind, design=snapshot.evaluated(design), faults=faults, html=html)

    offers = [offer("answer", answer.design), *(offer("alternative", design) for design in answer.alternatives)]
    offers[1:1] = [offer("centre", design) for design in shown.offered_centre(answer)]
    for family in answer.explanation.families:
        text = f"{family.summary()}, as in design {family.design.number}." + (f" {family.rule}." if family.rule else "")
        offers.append(offer("family", family.design, as_html([shown.readable(text)])))
    return schemas.Overview(
        number=answer.number,
        badges=shown.badges(answer),
        certified=answer.explanation.region.certified,
        found=shown.found_html(answer, with_recipe=snapshot.is_laboratory),
        built=shown.built_html(answer),
        ranges=shown.ranges_html(answer, can_test=not snapshot.is_laboratory),
        trade_offs=_trade_offs(snapshot, answer),
        offers=offers,
    )


def comparison(first: Answer, second: Answer) -> schemas.Comparison:
    found = compare(first, second)
    names = f"Answer {first.number}", f"Answer {second.number}"
    blocks = found.blocks(names, f"Against answer {first.number}, answer {second.number}")
    return schemas.Comparison(overlap=found.overlap is not None, html=shown.readable_html(blocks))


def _variable(space: Space, column: int) -> schemas.Variable:
    variable, levels = space.variables[column], None
    if isinstance(variable, Levels | Choice):
        levels = list(variable.levels if isinstance(variable, Levels) else range(len(variable.choices)))
    elif variable.step and variable.upper - variable.least < MOST_LISTED * variable.step:
        first, last = np.rint(variable.to_axis(np.array([variable.lower, variable.upper])))
        levels = variable.from_axis(np.arange(first, last + 1)).tolist()
    notes = ["log scale"] * variable.log + [f"used only when {variable.when}"] * bool(variable.when)
    if levels is None:
        notes += [f"{variable.lower:g}, or from {variable.least:g}"] * (variable.off is not None)
        notes += [f"in steps of {variable.step:g}"] if variable.step else []
    return schemas.Variable(
        name=space.names[column],
        lower=variable.lower,
        upper=variable.upper,
        integer=bool(space.integer[column]),
        unit=variable.unit,
        log=variable.log,
        note="; ".join(notes),
        scatter=str(space.scatters.get(column, "")) if variable.ordered else None,
        levels=levels,
        labels=None if levels is None else [printed_value(variable, level) for level in levels],
        follows_from=space.derived.get(column),
    )


def _summary(answer: Answer) -> schemas.AnswerSummary:
    limits = None
    if answer.stated is not None and answer.stated.kind == Bounds.kind:
        lower, upper = Bounds.columns(answer.stated.rows).values()
        worst = np.where(answer.scale.maximize, lower, upper)
        limits = [None if np.isnan(limit) else limit for limit in worst.tolist()]
    return schemas.AnswerSummary(
        number=answer.number,
        objectives=answer.objectives.tolist(),
        feasible=answer.feasible,
        variables=answer.variables.tolist(),
        reference=None if answer.reference is None else answer.reference.tolist(),
        limits=limits,
        outdated=OUT_OF_DATE in answer.notes,
    )


def _trade_offs(snapshot: Snapshot, answer: Answer) -> list[schemas.TradeOff]:
    noisy = answer.uncertainty is not None
    return [
        schemas.TradeOff(
            objective=hint.objective,
            sentence=_UNSHOWN.format(hint.objective) if noisy and hint.reference is None else hint.sentence(),
            reference=None if hint.reference is None else hint.reference.tolist(),
            variables=hint.variables.tolist(),
        )
        for hint in trade_offs(answer, snapshot.archive)
    ]
