"""What the models add to a test of units: whose scatter makes them fail, and which tolerances could change."""

from dataclasses import replace

import numpy as np
from scipy.special import bdtr, ndtri

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.explain.builds.reliability import ALL, FailingLimit, Reliability
from desdeo_lemoo.search.robust.chance import Population, draws_for
from desdeo_lemoo.search.robust.units import UnitModel

CONTRADICTED = 0.005
"""Models under which the test's result had less than this chance are not quoted."""
LEAST_MISSED, LEAST_CAUSE = 0.002, 0.1
LOOSER, TIGHTER = (2, 5, 10), {0.5: "half", 0.2: "a fifth", 0.1: "a tenth"}
CAUTION, DRAWS = 2, 256
"""For other tolerances, whose units lie where few have been run."""
RESERVE_SLACK = 0.9
"""The margins of other designs on the same limits differ a little."""


def with_causes(
    tested: Reliability, model: UnitModel, design: Floats, names: tuple[str, ...], tolerance: Floats
) -> Reliability:
    """`names` are those of the test's limits. A looser scatter may cost each mean objective its `tolerance`."""
    if not model.fit(design):
        return tested
    units = Population(model, design, 0.0, draws_for(tested.required))
    good, seen, share = tested.good, tested.samples - tested.missing, float(np.clip(units.share, 0.002, 0.998))
    reserves = _reserves(units)
    if seen and min(bdtr(good, seen, share), bdtr(seen - good, seen, 1 - share)) < CONTRADICTED:
        return replace(tested, reserves=reserves)
    found = replace(tested, expected=units.share, limits=_limits(tested, units, names), reserves=reserves)
    if found.falls_short:
        return replace(found, tighten=_tighter(found.required, model, design))
    return replace(found, loosen=_looser(found.required, units, tolerance / model.goal.scale.range))


def _limits(tested: Reliability, units: Population, names: tuple[str, ...]) -> tuple[FailingLimit, ...]:
    model, misses, found = units.model, {limit.name: limit.misses for limit in tested.limits}, []
    variables, draws = [model.space.names[j] for j in model.scatters], ndtri(units.quantiles)
    for i, name in enumerate(names):
        columns = model.limit_of_margin() == i
        expected = float(-np.expm1(units.log_chances[:, columns].sum(axis=1)).mean())
        if name not in misses and expected < LEAST_MISSED:
            continue
        margin = units.margins[:, columns].min(axis=1, initial=np.inf)
        causes = _causes(draws, margin) if np.isfinite(margin).all() else 0 * draws[0]
        named = {variables[j]: round(float(causes[j]), 2) for j in np.argsort(-causes) if causes[j] >= LEAST_CAUSE}
        found.append(FailingLimit(name, misses.get(name, 0), expected if columns.any() else None, named))
    return tuple(sorted(found, key=lambda limit: (-(limit.expected or 0), -limit.misses)))


def _causes(draws: Floats, margin: Floats) -> Floats:
    """Each variable's share of the variance, by a parabola in it. A target's margin falls on both sides."""
    terms = np.hstack([draws, draws**2 - 1])
    slopes = np.linalg.lstsq(terms - terms.mean(axis=0), margin - margin.mean(), rcond=None)[0]
    variances = (slopes**2 * terms.var(axis=0)).reshape(2, -1).sum(axis=0)
    return variances / max(variances.sum(), 1e-300) * (np.ptp(margin) > 0)


def _reserves(units: Population) -> tuple[float, ...]:
    """For a constraint, the room that the scatter takes, or else what the design has."""
    model = units.model
    nominal, limits = model(units.design[None])[1][0], model.limit_of_margin()
    taken = nominal - np.quantile(units.margins, 0.02, axis=0)
    columns = (limits == i for i in range(model.runs.constraint_count or 0))
    return tuple(RESERVE_SLACK * max(float(min(taken[c].max(), nominal[c].min())), 0.0) for c in columns)


def _with_factors(model: UnitModel, design: Floats, factors: dict[int, float]) -> Population:
    scatters = {j: scatter.times(factors.get(j, 1)) for j, scatter in model.scatters.items()}
    return Population(model, design, CAUTION, DRAWS, scatters)


def _looser(required: float, units: Population, tolerance: Floats) -> dict[str, str]:
    model, design, worst, found = units.model, units.design, units.objectives.mean(axis=0) + tolerance, {}
    for j, scatter in model.scatters.items():
        for factor in (factor for factor in LOOSER if model.has_seen(design, j, scatter.times(factor))):
            looser = _with_factors(model, design, {j: factor})
            if looser.share < required or (looser.objectives.mean(axis=0) > worst).any():
                break
            found[model.space.names[j]] = str(scatter.times(factor))
    return found


def _tighter(required: float, model: UnitModel, design: Floats) -> dict[str, str]:
    def loosest(columns: list[int]) -> float | None:
        enough = (f for f in TIGHTER if _with_factors(model, design, dict.fromkeys(columns, f)).share >= required)
        return next(enough, None)

    alone = {j: factor for j in model.scatters if (factor := loosest([j]))}
    if alone:
        return {model.space.names[j]: str(model.scatters[j].times(factor)) for j, factor in alone.items()}
    return {ALL: TIGHTER[factor]} if (factor := loosest(list(model.scatters))) else {}
