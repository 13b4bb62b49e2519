"""A region in sentences and a table."""

import numpy as np

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.explain.design import printed_values, variable_titles
from desdeo_lemoo.explain.goodness import NOISE_ALLOWED
from desdeo_lemoo.explain.regions.binomial import ERROR_ALLOWANCE, fewest_samples
from desdeo_lemoo.explain.regions.describe import free_shares
from desdeo_lemoo.explain.regions.region import Region
from desdeo_lemoo.explain.rules import Rule
from desdeo_lemoo.explain.wording.document import Block, Table, joined
from desdeo_lemoo.explain.wording.numbers import exact, number

MOST_SHOWN = 10
"""Variables that a printed answer has room for."""
BY_THE_MODELS = "What stops each side is by the models."
SINGLE_VALUES = "Many of these ranges are one exact value, so the rule says nothing of parts that scatter."
WITHOUT_SCATTER = "The ranges leave the scatter out, so another design within them may be less reliable."

# The reasons for a missing certificate that more evaluations would remove.
TEST_TOO_SMALL = f"that takes a test of {fewest_samples(ERROR_ALLOWANCE)} runs or more"
TEST_PUT_OFF = "their test is left for the design that you choose"
TEST_UNPAID = "too few evaluations were left for a test"


def meaning_of_good(region: Region, objective_names: tuple[str, ...], noisy: bool) -> str:
    amounts = [f"{number(t, t / 100)} in {name}" for t, name in zip(region.tolerance, objective_names, strict=True)]
    losses = joined(amounts, "or")
    if not noisy:
        return f"Good means feasible, and losing no more than {losses}."
    return (
        f"Results vary from run to run, so good is said of a run: it is feasible, and loses no more than {losses} "
        f"against the means shown. That is the tolerance plus {NOISE_ALLOWED} standard deviations of the noise."
    )


def range_text(region: Region, column: int) -> str:
    variable, lower, upper = region.space.variables[column], region.lower[column], region.upper[column]
    if region.status[column] == "unused":
        return "unused"
    if lower < variable.least <= upper:
        return f"{exact(lower)}, or {exact(variable.least)}" + f" to {exact(upper)}" * (upper > variable.least)
    if variable.ordered:
        return exact(lower) if lower == upper else f"{exact(lower)} to {exact(upper)}"
    values = region.choices.get(region.space.names[column], [variable.label(lower)])
    return joined([str(value) for value in values], "or")


def range_notes(region: Region) -> list[str]:
    space, shares = region.space, free_shares(region.cut_box)
    notes = [f"{space.names[j]} follows from {text}." for j, text in space.derived.items()]
    if logs := [space.names[j] for j in space.free if space.variables[j].log and shares[j] > 0]:
        subject = joined(logs) if len(logs) <= MOST_SHOWN else f"{len(logs)} variables"
        notes.append(f"Shares are of designs drawn on a log scale in {subject}.")
    for name, variable, usage in zip(space.names, space.variables, region.cut_box.usage, strict=True):
        if 0 < usage < 1:
            notes.append(f"The range of {name} applies only when {variable.when}.")
    if "unexplored" in region.status:
        notes.append("Nothing is known to stop an unexplored variable on one side, so its range may be far wider.")
    return notes


def has_causes(region: Region) -> bool:
    return bool(set(region.lower_stop + region.upper_stop) - {"", "its bound"})


def region_blocks(region: Region, design: Floats, lead: str, important: tuple[str, ...] | None) -> list[Block]:
    """Given the `important` variables, a long table shows only those and the ones that must stay closest."""
    space, shares = region.space, free_shares(region.cut_box)
    shown, notes = np.arange(len(shares)), [BY_THE_MODELS] * has_causes(region) + range_notes(region)
    if important is not None and len(shown) > MOST_SHOWN:
        shown = np.sort(np.lexsort((shares, ~np.isin(space.names, important)))[:MOST_SHOWN])
        hidden = np.delete(shares, shown)
        notes.append(
            f"{len(hidden)} variables that matter less are not shown, and {(hidden < 1).sum()} of them have ranges to "
            "keep to. The explanation's details() gives every value and range."
        )
    titles, values, rows = variable_titles(space), printed_values(space, design), []
    for j in shown:
        ends = [exact(region.lower[j]), exact(region.upper[j])]
        if region.status[j] == "unused":
            ends = ["", ""]
        elif not space.variables[j].ordered:
            ends = [range_text(region, j), ""]
        elif region.lower[j] < space.least[j] <= region.upper[j]:
            ends[0] += f", or {exact(space.least[j])}"
        rows.append([titles[j], values[j], *ends, region.status[j], region.lower_stop[j], region.upper_stop[j]])
    header = ["Variable", "Value", "From", "To", "Status", "Stopped below by", "Stopped above by"]
    return [lead, Table(header, rows), *([" ".join(notes)] if notes else [])]


def claim(region: Region, rule: Rule | None, tester: str | None) -> str:
    """`tester` is what the reader can run a further test with, if anything."""
    can_mend = tester is not None and region.reason in (TEST_TOO_SMALL, TEST_PUT_OFF, TEST_UNPAID)
    reason = region.reason + f", and {tester} runs one" * can_mend
    if rule is None and not region.certified:
        return f"These ranges are not certified: {reason}. Do not rely on them."
    promise = f"at least 95%, tested on {region.samples:,} fresh runs" if rule is None else rule.promise
    confidence = "; 95% confidence" if rule is None or rule.evidence == "samples" else ""
    text = f"IF every variable is in its range below THEN good ({promise}{confidence})."
    text = f"Certified: {text}" if region.certified else f"{text} This is not certified: {reason}."
    return f"{text} {SINGLE_VALUES}" if has_single_values(region) else text


def has_single_values(region: Region) -> bool:
    """Whether half or more of the variables that could scatter have no room at all."""
    space = region.space
    numbers = [j for j in space.free if space.variables[j].ordered and region.status[j] not in ("unused", "off")]
    return 0 < len(numbers) <= 2 * (region.lower == region.upper)[numbers].sum()
