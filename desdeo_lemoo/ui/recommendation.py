"""The report's first page, for a manager: the design, what it gains, how sure that is, and the risks.

It has one word for each thing: design, evaluation, aspiration, hard limit, baseline and ranges.
"""

import numpy as np

from desdeo_lemoo.evaluation.failures import Failures
from desdeo_lemoo.evaluation.means import Uncertainty
from desdeo_lemoo.explain.answer import Answer, about_units, reliability_at
from desdeo_lemoo.explain.design import Design, objective_table, printed_values, variable_titles
from desdeo_lemoo.explain.regions.text import SINGLE_VALUES, WITHOUT_SCATTER, has_single_values, range_text
from desdeo_lemoo.explain.wording.document import Block, Items, Table, joined
from desdeo_lemoo.explain.wording.numbers import number, percent, rough
from desdeo_lemoo.methods.answers.completion import ESTIMATE_CHANGED
from desdeo_lemoo.methods.answers.revision import OUT_OF_DATE
from desdeo_lemoo.runs.run import Run
from desdeo_lemoo.ui.overview import faults, scatter_text

MOST_VARIABLES, MOST_NAMED = 10, 5
"""So many fit on the page."""


def recommendation(run: Run, answer: Answer, design: Design) -> dict[str, list[Block]]:
    """By their headings. `design` is the answer's own, or another that was chosen beside it."""
    is_sound = not _fails(answer, design) and OUT_OF_DATE not in answer.notes
    title = "The chosen design" if run.decision else "The recommended design" if is_sound else "No design to recommend"
    return {
        title: _design(run, answer, design),
        "What it achieves" if _baseline(answer) is None else "What it gains on the baseline": _gains(answer, design),
        "How sure this is": [Items(_sureness(run, answer, design))],
        "Risks": [Items(_risks(run, answer, design))],
    }


def _fails(answer: Answer, design: Design) -> bool:
    return any(fault.kind == "bad" for fault in faults(answer.explanation.space, design, answer))


def _baseline(answer: Answer) -> Design | None:
    return answer.baseline if answer.baseline is not None and answer.baseline.failure is None else None


def _has_ranges(answer: Answer, design: Design) -> bool:
    return design.row == answer.design.row and design.feasible and OUT_OF_DATE not in answer.notes


def _design(run: Run, answer: Answer, design: Design) -> list[Block]:
    space, region, lead = run.archive.space, answer.explanation.region, f"Design {design.number}"
    if OUT_OF_DATE in answer.notes:
        lead += " is that of an answer that is OUT OF DATE."
    elif _fails(answer, design):
        fault = "IT DOES NOT MEET THE REQUIREMENTS"
        if design.feasible and not answer.limits_missed(design.objectives):
            fault = (
                "IT IS NOT RELIABLE ENOUGH"
                if reliability_at(design, answer)
                else "IT HAS LESS MARGIN THAN THE SCATTER NEEDS"
            )
        lead += f" {'was chosen' if run.decision else 'comes closest'}, but {fault}."
    else:
        lead += " was chosen." if run.decision else " is the best that the search found for what was asked."
        kinds = ["constraint"] * (len(design.constraints) > 0) + ["hard limit"] * bool(answer.hard_limits)
        exactly = " With exact values, it" if space.scatters else " It"
        lead += (
            f"{exactly} meets every {joined(kinds)}{' in every scenario' * bool(answer.scenarios)}." if kinds else ""
        )
    lead = f"{lead} {about_units(space, design, answer)}".strip()
    if len(space.names) > MOST_VARIABLES:
        return [f"{lead} The appendix lists its {len(space.names)} variables."]
    values = answer.explanation.printed if _has_ranges(answer, design) else design.variables
    if (values != design.variables).any():
        lead += " Its variables are rounded here, to values that stay good. The appendix has all their digits."
    columns = {"Variable": variable_titles(space), "This design": printed_values(space, values)}
    if space.scatters:
        columns["Scatter"] = [scatter_text(space, j) for j in range(len(space.names))]
    if (baseline := _baseline(answer)) is not None:
        columns["Baseline"] = printed_values(space, baseline.variables)
    if _has_ranges(answer, design):
        columns["Range" if region.certified else "Range, not certified"] = [
            range_text(region, j) for j in range(len(space.names))
        ]
    return [lead, Table(list(columns), list(zip(*columns.values(), strict=True)))]


def _gains(answer: Answer, design: Design) -> list[Block]:
    scale, baseline = answer.scale, _baseline(answer)
    columns = {"This design": design.objectives} | ({} if baseline is None else {"Baseline": baseline.objectives})
    table = objective_table(scale, columns | ({} if answer.reference is None else {"Aspiration": answer.reference}))
    header, rows, notes = list(table.header), [list(row) for row in table.rows], []
    if scale.maximize.any():
        notes.append("Higher is better where an objective is marked (max), and lower is better elsewhere.")
    if answer.scenarios is not None:
        notes.append(f"Each value is the {answer.scenarios.over} of the {len(answer.scenarios.names)} scenarios.")
    if (claim := reliability_at(design, answer)) is not None and claim.cost:
        notes.append(claim.price(scale.units))
    if answer.hard_limits:
        notes.append(f"The hard limits are: {'; '.join(limit.text for limit in answer.hard_limits)}.")
    if baseline is None:
        notes.append("There is no baseline to compare it with." if answer.baseline is None else "The baseline failed.")
    else:
        header.insert(3, "Change")
        # With noise the baseline may be one evaluation, so a smaller difference could be chance.
        least = 1e-6 * scale.range if answer.uncertainty is None else 2 * answer.uncertainty.noise
        gains = scale.sign * (baseline.objectives - design.objectives)
        for row, gain, before, floor in zip(rows, gains, baseline.objectives, least, strict=True):
            share = f" ({rough(100 * abs(gain / before))}%)" if before > 0 else ""
            change = f"{'better' if gain > 0 else 'WORSE'} by {rough(abs(gain))}{share}"
            row.insert(3, change if abs(gain) > floor else "none that is clear")
        notes += ["The baseline is not feasible."] * (not baseline.feasible)
    return [Table(header, rows), *([" ".join(notes)] if notes else [])]


def _sureness(run: Run, answer: Answer, design: Design) -> list[str]:
    archive, region, lines = run.archive, answer.explanation.region, []
    if (spread := Uncertainty.of(archive, design.row)) is not None:
        source = "one evaluation" if spread.runs == 1 else f"the mean of {spread.runs} evaluations"
        lines.append(f"Results vary between evaluations. Each value above is {source} of this design.")
    elif archive.succeeded(design.row):
        lines.append("The objectives above come from an evaluation of this design, and are no prediction.")
    if answer.scenarios is not None and design.row == answer.design.row:
        lines.append(answer.scenarios.limit())
    if not _has_ranges(answer, design):
        return [*lines, "It has no ranges, so this report does not say how far its variables may move."]
    amounts = answer.scale.amounts(number(t, t / 100) for t in region.tolerance)
    losses = joined(amounts, "or") if len(amounts) <= MOST_NAMED else "the tolerances in the appendix"
    good = f"stay good. A good design is feasible, and loses no more than {losses}."
    if answer.explanation.reliability is not None:
        good += f" {WITHOUT_SCATTER}"
    elif region.lower_bound is not None and has_single_values(region):
        good += f" {SINGLE_VALUES}"
    if region.lower_bound is None:
        return [*lines, f"No test shows yet how many designs within the ranges {good}"]
    share = "95%" if region.certified else percent(region.lower_bound, 0)
    noun = "design" if answer.scenarios else "evaluation"
    basis = f"A test of {region.samples:,} {noun}{'s' * (region.samples != 1)} shows, at 95% confidence,"
    return [*lines, f"{basis} that at least {share} of the designs within the ranges {good}"]


def _risks(run: Run, answer: Answer, design: Design) -> list[str]:
    archive, space, region = run.archive, run.archive.space, answer.explanation.region
    risks = [f"It misses the hard limit {limit}." for limit in answer.limits_missed(design.objectives)]
    for name, margin in zip(archive.constraint_names, design.constraints, strict=False):
        if margin < 0:
            risks.append(f"It breaks the constraint {name}, by {answer.scale.with_unit(rough(-margin), name)}.")
    if design.row == answer.design.row:
        risks += filter(None, [answer.explanation.edge_warning(", in the appendix,")])
    if (claim := reliability_at(design, answer)) is not None:
        for limit in claim.limits[:1]:
            cause = f", by the models from the scatter of {joined(list(limit.causes))}" * bool(limit.causes)
            risks.append(f"The commonest failure of its units is: {limit.name}{cause}.")
        risks += [claim.advice()] if claim.tighten else []
        risks.append("The reliability holds only for the scatter that is stated, with each variable on its own.")
    if archive.outside(design.row) and design.row not in archive.withdrawn:
        risks.append("The problem does not allow these values of the variables.")
    if _has_ranges(answer, design):
        risks.append(
            "Poor designs gather in the corners of the ranges, so do not move all variables to their ends at once."
            if region.certified
            else "The ranges are not certified. Test them before you use them as tolerances."
        )
    at_bound = (space.lower < space.upper) & ((design.variables == space.least) | (design.variables == space.upper))
    at_bound &= ~space.conditions.unused(design.variables)
    if names := [space.names[j] for j in np.flatnonzero(at_bound & ~space.discrete)]:
        which = joined(names) if len(names) <= MOST_NAMED else f"{len(names)} variables"
        risks.append(f"It lies at a bound of {which}. Nothing beyond the bounds was searched.")
    if answer.improving is not False:
        risks.append(f"More evaluations may{' well' * bool(answer.improving)} find a better design.")
    if failures := str(Failures.of(archive)):
        risks.append(failures)
    risks += [note for note in answer.notes if not note.startswith(ESTIMATE_CHANGED)]  # the appendix has the ideal
    return [*risks, "Whatever the evaluations leave out of the real thing, this report leaves out too."]
