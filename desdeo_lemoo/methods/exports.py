"""A run's answers and designs as tables to hand on."""

import numpy as np
import pandas as pd

from desdeo_lemoo.core.inputs import titled, unique_names
from desdeo_lemoo.core.outputs import STANDARD_ERROR
from desdeo_lemoo.explain.answer import OUT_OF_DATE, Answer, reliability_at
from desdeo_lemoo.explain.design import Design
from desdeo_lemoo.methods.laboratory.exchange import TRIAL
from desdeo_lemoo.runs.run import Run

PREDICTED, UNCERTAINTY = "predicted {}", "uncertainty of {}"
_OF_UNITS = ("reliability asked", "reliability at least", "units tested", "falls short")
_OF_SCENARIOS = ("objectives over scenarios", "limiting scenario")
_IN_ITS_UNIT = ("reference: {}", "from: {}", "to: {}", "margin of {}", PREDICTED, UNCERTAINTY, STANDARD_ERROR, "{}")


def with_units(table: pd.DataFrame, run: Run) -> pd.DataFrame:
    """The titles for a file. They stay plain names unless outputs have units, since programs may read them."""
    if run.scale is None or not run.scale.units:
        return table
    space = run.archive.runs.space
    units = {name: v.unit for name, v in zip(space.names, space.variables, strict=True)} | run.scale.units
    units = {form.format(name): unit for form in _IN_ITS_UNIT for name, unit in units.items()}
    return table.rename(columns=lambda title: titled(title, units.get(title)))


def answers_table(run: Run) -> pd.DataFrame:
    """A row per answer: what was asked, the design, its region, and whether it was chosen."""
    space, objectives = run.archive.space, () if run.scale is None else run.scale.names
    header = [
        "answer", *space.names, *objectives, *(f"reference: {name}" for name in objectives), "feasible",
        "evaluations", "failed", "certified", *(f"{end}: {name}" for end in ("from", "to") for name in space.names),
        "chosen", TRIAL, "hard limits", "limits met", "out of date",
        *_OF_UNITS * bool(space.scatters), *_OF_SCENARIOS * (run.archive.runs is not run.archive),
    ]  # fmt: skip

    def row(answer: Answer, design: Design, *middle: object) -> list[object]:
        blank = np.full(len(objectives), np.nan)
        return [
            answer.number, *space.values(design.variables).values(),
            *(design.objectives if run.archive.succeeded(design.row) else blank),
            *(blank if answer.reference is None else answer.reference), design.feasible, *middle, design.number,
            "; ".join(limit.text for limit in answer.hard_limits), _meets_limits(answer, run, design.row),
            OUT_OF_DATE in answer.notes, *_as_built(run, answer, design),
        ]  # fmt: skip

    rows = []
    for answer in run.answers:
        region, own = answer.explanation.region, answer.design
        chosen = run.decision.design if run.decision and run.decision.answer == answer.number else None
        ends = [
            end if v.ordered and status != "unused" else np.nan
            for ends in (region.lower, region.upper)
            for v, end, status in zip(space.variables, ends, region.status, strict=True)
        ]
        is_own = chosen is not None and chosen.row == own.row
        rows.append(row(answer, own, answer.evaluations, answer.failed, region.certified, *ends, is_own))
        if chosen is not None and not is_own:  # an alternative has no region of its own
            rows.append(row(answer, chosen, 0, 0, False, *[np.nan] * len(ends), True))
    return pd.DataFrame(rows, columns=list(unique_names(header)))


def designs_table(run: Run) -> pd.DataFrame:
    """The archive with each design's number, the choice, and the hard limits of the chosen or latest answer."""
    table, numbers = run.evaluations(), run.log.whole_archive().numbers
    rows = [run.archive.row_of(row) for row in table.index]  # with scenarios, several runs make one design
    added: dict[str, list[object]] = {
        TRIAL: [numbers[row] for row in table.index],
        "chosen": [run.decision is not None and row == run.decision.design.row for row in rows],
    }
    if run.archive.space.scatters:  # it tells a test's built units from designs
        added["purpose"] = [run.log.trials[numbers[row]].purpose.value for row in table.index]
    if (answer := run.leading_answer) is not None and answer.hard_limits:
        title = f"limits met: {'; '.join(limit.text for limit in answer.hard_limits)}"
        added[title] = [_meets_limits(answer, run, row) for row in rows]
    titles = unique_names((*table.columns, *added))[len(table.columns) :]
    table = table.assign(**dict(zip(titles, added.values(), strict=True)))
    return table[[titles[0], *table.columns.drop(titles[0])]]


def _as_built(run: Run, answer: Answer, design: Design) -> list[object]:
    """A design that was chosen beside the answer's own has had no test."""
    cells, claim = list[object](), reliability_at(design, answer)
    if claim is not None:
        cells += [claim.required, claim.lower_bound, claim.samples, claim.falls_short]
    elif run.archive.space.scatters:
        cells += [run.settings.reliability, None, 0, None]
    if run.archive.runs is not run.archive:
        scenarios = answer.scenarios if design.row == answer.design.row else None
        cells += [run.settings.over_scenarios, scenarios and scenarios.limiting]
    return cells


def _meets_limits(answer: Answer, run: Run, row: int | None) -> bool | None:
    """None if there are no limits, or no results to hold against them."""
    if not answer.hard_limits or row is None or row >= len(run.archive) or not run.archive.succeeded(row):
        return None
    return not answer.limits_missed(run.archive.mean_objectives(row))
