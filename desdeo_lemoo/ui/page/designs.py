"""One design as the page opens it. All that is said of it follows from its variables, so none of it can go stale."""

import math

import numpy as np

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.explain.answer import Answer, about_units
from desdeo_lemoo.explain.design import DERIVED_DIGITS, Design, objective_table, variable_table
from desdeo_lemoo.explain.wording.document import Block, Table, as_html
from desdeo_lemoo.explain.wording.numbers import number, rough
from desdeo_lemoo.ui.overview import NO_UNITS, Badge, faults, proven, readable_html
from desdeo_lemoo.ui.page import schemas
from desdeo_lemoo.ui.page.snapshot import Snapshot

MOST_DECIMALS = 8


def design_view(snapshot: Snapshot, numbers: list[float], beside: Answer | None) -> schemas.DesignView:
    archive, space = snapshot.archive, snapshot.archive.space
    design = space.numbers(np.array(numbers, float))
    if (row := archive.find(design)) is None:
        for j in space.derived:
            design[j] = float(f"{space.decode(space.encode(design))[j]:.{DERIVED_DIGITS}g}")
        row = archive.find(space.design(design))
    point, blocks, found = snapshot.point(design), list[Block](), list[Badge]()
    if point is None:
        badges = [Badge("Not evaluated", "plain") if row is None else Badge("Failed", "bad")]
        blocks.append("Too few designs have results to predict from." if row is None else archive.failures[row])
    else:
        if point.number is not None:
            found = faults(space, Design.at(archive, _row(snapshot, point)), beside)
        badges = _verdicts(snapshot, point, beside, found)
        blocks += [_objectives(snapshot, point, beside), *_margins(snapshot, design, point)]
    if beside is not None and beside.feasible:
        region = beside.explanation.region
        is_inside, tested = bool(region.contains(design)), "untested " * (region.lower_bound is None)
        badges.append(Badge(f"{'Inside' if is_inside else 'Outside'} the {tested}ranges", "plain"))
    return schemas.DesignView(
        variables=design.tolist(), design=point, badges=badges, faults=found, html=as_html(blocks)
    )


def choice_view(snapshot: Snapshot) -> schemas.DesignView | None:
    run, scale = snapshot.run, snapshot.scale
    if run.decision is None or scale is None:
        return None
    design, beside = run.decision.design, run.numbered(run.decision.answer or 0)
    point, found = snapshot.evaluated(design), faults(run.archive.space, design, beside)
    blocks = [
        *filter(None, [about_units(run.archive.space, design, beside)]),
        variable_table(run.archive.space, {"Value": design.variables}),
        objective_table(scale, {"Value": design.objectives}),
        *_margins(snapshot, design.variables, point),
    ]
    if beside is not None and beside.design.row != design.row:
        blocks.append(f"It is not the design of answer {beside.number}, whose ranges and reasons are about its own.")
    shown = found or proven(design, beside)
    badges = [Badge(f"Design {design.number}", "plain" if shown else "good"), *shown]
    return schemas.DesignView(
        variables=point.variables, design=point, badges=badges, faults=found, html=readable_html(blocks)
    )


def _row(snapshot: Snapshot, point: schemas.Point) -> int:
    row = snapshot.run.log.design_row(point.number)
    assert row is not None
    return row


def _verdicts(snapshot: Snapshot, point: schemas.Point, beside: Answer | None, found: list[Badge]) -> list[Badge]:
    if point.number is None:
        badges = [Badge("Predicted, not evaluated", "predicted"), *_risk_of_failure(snapshot, point, beside)]
        badges += [Badge("Probably not feasible", "warn")] * (not point.feasible)
        badges += [NO_UNITS] * bool(point.feasible and snapshot.archive.space.scatters)
        if beside is None:
            return badges
        values = np.array(point.objectives)
        missed = beside.limits_missed(values)
        doubtful = beside.limits_missed(values + beside.scale.sign * np.array(point.uncertainty))
        return badges + [
            Badge(f"{'Probably misses' if limit in missed else 'May miss'} the hard limit {limit}", "warn")
            for limit in dict.fromkeys((*missed, *doubtful))
        ]
    row = _row(snapshot, point)
    runs = len(snapshot.archive.replicates(row))
    badges = [Badge(f"Design {point.number}, evaluated" + f" {runs} times" * (runs > 1), "plain")]
    if shown := found or proven(Design.at(snapshot.archive, row), beside):
        return [*badges, *shown]
    if beside is None or not beside.feasible:
        return badges
    losses = beside.scale.sign * (np.array(point.objectives) - beside.objectives)
    is_good = (losses <= beside.explanation.region.tolerance).all()
    return [*badges, Badge("Good", "good") if is_good else Badge("Loses more than the tolerance", "warn")]


def _risk_of_failure(snapshot: Snapshot, point: schemas.Point, beside: Answer | None) -> list[Badge]:
    """The models know only the designs that worked, so a sure prediction is no sign that a design will work."""
    design, region = np.array(point.variables), None if beside is None else beside.explanation.region
    if not snapshot.archive.failures or (region and region.lower_bound is not None and region.contains(design)):
        return []
    return [Badge("Designs near it failed" if snapshot.chance_to_work(design) < 0.5 else "It may fail", "warn")]


def _objectives(snapshot: Snapshot, point: schemas.Point, beside: Answer | None) -> Table:
    scale, values = snapshot.scale, np.array(point.objectives)
    assert scale is not None
    columns = {"Predicted" if point.number is None else "Value": values}
    if beside is not None:
        columns[f"Answer {beside.number}"] = beside.objectives
    table = objective_table(scale, columns)
    if point.uncertainty is None:
        return table
    doubts = point.uncertainty
    rows = [[row[0], _with_doubt(*pair), *row[2:]] for row, *pair in zip(table.rows, values, doubts, strict=True)]
    return Table(table.header, rows)


def _margins(snapshot: Snapshot, design: Floats, point: schemas.Point) -> list[Block]:
    archive = snapshot.archive
    if point.number is not None:
        cells = [
            rough(margin) + " (BROKEN)" * int(margin < 0) for margin in archive.mean_constraints(_row(snapshot, point))
        ]
    else:
        margins, doubts = np.array(snapshot.prediction(design))[:, archive.objective_count :]
        cells = [
            _with_doubt(margin, max(doubt, abs(margin) / 1000))
            + (" (probably broken)" if margin < -doubt else " (may be broken)" if margin < doubt else "")
            for margin, doubt in zip(margins, doubts, strict=True)
        ]
    names = archive.constraint_names
    names = names if snapshot.scale is None else tuple(map(snapshot.scale.title, names))
    return [Table(["Constraint", "Margin"], list(zip(names, cells, strict=True)))] if cells else []


def _with_doubt(value: float, doubt: float) -> str:
    """Both end at the second digit of the uncertainty."""
    if not doubt > 0:
        return number(value)
    decimals = 1 - math.floor(math.log10(doubt))
    if abs(decimals) > MOST_DECIMALS:
        return f"{number(value, doubt / 10)} ± {number(doubt, doubt)}"
    return " ± ".join(f"{round(each, decimals) + 0.0:.{max(decimals, 0)}f}" for each in (value, doubt))
