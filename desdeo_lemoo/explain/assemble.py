"""Put the rules, the ranges and the region of a solution together."""

import numpy as np

from desdeo_lemoo.core.arrays import Mask, Rows
from desdeo_lemoo.core.settings import Settings
from desdeo_lemoo.explain.explanation import RuleSetExplanation
from desdeo_lemoo.explain.regions.region import Region, is_good
from desdeo_lemoo.explain.rules import Ranges, few_and_short, in_user_units
from desdeo_lemoo.models.rule_learners import rule_learner
from desdeo_lemoo.models.rules import learn_rules
from desdeo_lemoo.preferences.goal import Goal


def assemble(
    goal: Goal,
    solution: int,
    region: Region,
    population: Rows,
    settings: Settings,
    rng: np.random.Generator,
    groups: tuple[Rows, Mask] | None = None,
) -> RuleSetExplanation:
    """The rules describe the region's good designs or, given the paper's `groups`, its H-group."""
    archive = goal.archive
    rows, good = groups or (archive.rows, is_good(archive, goal.scale, archive.rows, solution, region.tolerance))
    found = learn_rules(rule_learner(settings.learner), archive.points[rows], good, rng)
    if groups is None:
        found = few_and_short(found, archive.points[rows], good)
        basis = f"the {len(rows):,} evaluated designs, of which {good.sum():,} are good"
    else:
        basis = f"the H-group ({good.sum():,} designs) against the L-group ({(~good).sum():,})"
    rules = in_user_units(found, archive, rows, good, "good" if groups is None else "H-group")
    design = archive.designs[solution].copy()
    limits = Ranges.from_rules(rules, archive.space.names, design, archive.designs[population])
    return RuleSetExplanation(archive.space, goal.scale.names, design, region, rules, basis, limits, groups is not None)
