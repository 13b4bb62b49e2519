"""Add to an answer what only the whole run knows."""

from dataclasses import replace
from typing import Any

import numpy as np

from desdeo_lemoo.core.problem import Problem
from desdeo_lemoo.core.scale import Scale
from desdeo_lemoo.evaluation.archive import Archive
from desdeo_lemoo.evaluation.bands import REMEDY, thin_bands
from desdeo_lemoo.evaluation.failures import Failures
from desdeo_lemoo.evaluation.means import Uncertainty
from desdeo_lemoo.explain.answer import Answer, Margin
from desdeo_lemoo.explain.design import Design
from desdeo_lemoo.explain.wording.numbers import number
from desdeo_lemoo.runs.run import Run
from desdeo_lemoo.search.front.ranges import changed_objectives, scale_from_archive
from desdeo_lemoo.search.loop import Ending
from desdeo_lemoo.tables.problem import LookUp

ESTIMATE_CHANGED = "The results have since changed that estimate:"


def completed(answer: Answer, run: Run, problem: Problem, **fields: Any) -> Answer:
    archive, design = run.archive, answer.design
    rows = np.array([a.design.row for a in (*run.answers, answer)])
    scale = replace(scale_from_archive(archive, answer.scale, rows), estimation_cost=answer.scale.estimation_cost)
    outputs, limited = _outputs_and_limited(answer, run, problem)
    margins = zip(archive.constraint_names, limited, design.constraints.tolist(), strict=True)
    baseline = None if problem.baseline is None else archive.find(problem.baseline)
    answer = replace(
        answer,
        number=run.next_number,
        scale=scale,
        left=run.left,
        notes=(*answer.notes, *_change_note(run.scale, scale), *aside_note(archive), *_band_notes(run)),
        outputs=outputs,
        margins=tuple(Margin(*margin) for margin in margins),
        baseline=None if baseline is None else Design.at(archive, baseline),
        uncertainty=Uncertainty.of(archive, design.row),
        failures=Failures.of(archive),
    )
    if isinstance(problem.model, LookUp):  # every row was known, so nothing was searched for
        alone = archive.emptied()  # a table is not run again, so only its stated errors say how sure it is
        alone.declared_noisy = None
        errors = Uncertainty.of(alone, alone.add([archive.evaluation(design.row)])[0])
        answer = replace(answer, given=len(archive), found_at=None, ended_by=Ending.BUDGET, uncertainty=errors)
    return replace(answer, **fields)


def _outputs_and_limited(answer: Answer, run: Run, problem: Problem) -> tuple[dict[str, Any], list[float | None]]:
    """The outputs, and the value that each constraint limits. One that differs by scenario is taken where it binds."""
    design, scenarios, formulas = answer.design, answer.scenarios, problem.outputs
    outputs = run.archive.mean_outputs(design.row)
    if formulas is None or design.failure is not None:
        return outputs, [None] * len(design.constraints)
    if scenarios is None:
        return outputs, formulas.limited_values(design.variables, outputs)
    runs, tightest = problem.space.in_scenarios(design.variables), scenarios.constraints.argmin(axis=0).tolist()
    limited = [formulas.limited_values(runs[s], scenarios.outputs[s])[i] for i, s in enumerate(tightest)]
    columns = {name: i for i, name in enumerate(formulas.constraint_names)}
    named = (constraint for constraint in formulas.constraints if constraint.text in columns)
    for constraint in sorted(named, key=lambda c: -design.constraints[columns[c.text]]):
        own = scenarios.outputs[tightest[columns[constraint.text]]]
        outputs |= {name: own[name] for name in constraint.names if name in own}
    return outputs, limited


def aside_note(archive: Archive) -> list[str]:
    if not (count := len(archive.unused) - len(archive.withdrawn)):
        return []
    results = "One result is" if count == 1 else f"{count:,} results are"
    return [
        f"{results} not used, since the problem fixes a variable at another value, or has an equality that is broken."
    ]


def _band_notes(run: Run) -> list[str]:
    names = np.array(run.archive.constraint_names)[thin_bands(run.archive.runs)]
    return [
        f"No design has met {name} with any room to spare. If it is an equality written as tolerance - abs(h), the "
        f"search may not follow it, and this design may be far from the best. {REMEDY}"
        for name in names[:1]
    ]


def _change_note(shown: Scale | None, scale: Scale) -> list[str]:
    if shown is None or not shown.complete or not len(changed := changed_objectives(shown, scale)):
        return []
    ends = []
    for i in changed:
        ideal, nadir = (number(end[i], shown.range[i] / 100) for end in (shown.ideal, shown.nadir))
        ends.append(f"{shown.names[i]} was {ideal} to {nadir}")
    return [f"{ESTIMATE_CHANGED} {', '.join(ends)}."]
