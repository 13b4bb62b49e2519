"""What one step found. It is plain data, so that it can be saved and shown without the problem."""

import json
import re
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.core.scale import Scale
from desdeo_lemoo.core.space import Space
from desdeo_lemoo.evaluation.archive import Archive
from desdeo_lemoo.evaluation.failures import Failures
from desdeo_lemoo.evaluation.means import Uncertainty
from desdeo_lemoo.explain.advice.trade_offs import TradeOff, best_trade_off
from desdeo_lemoo.explain.builds.reliability import Reliability
from desdeo_lemoo.explain.builds.scenarios import ScenarioResults
from desdeo_lemoo.explain.design import NOT_TESTED, Centre, Design, ShowsDesign, named_values, objective_table
from desdeo_lemoo.explain.explanation import RuleSetExplanation
from desdeo_lemoo.explain.preference import LearntPreference
from desdeo_lemoo.explain.wording.document import Block, Printable, Table, joined
from desdeo_lemoo.explain.wording.numbers import number, percent, rough
from desdeo_lemoo.preferences.kinds import KINDS, aim_of
from desdeo_lemoo.preferences.limits import Limit, missed
from desdeo_lemoo.preferences.preference import StatedPreference
from desdeo_lemoo.search.history import Generation

MOST_UNMET_NAMED = 5
OUT_OF_DATE = "THIS ANSWER IS OUT OF DATE: a result that it rests on has been corrected or withdrawn since."
_ENDINGS = {
    "settled": " The search ended by itself; with a stated budget it goes on.",
    "share": " The search kept the rest of the total budget for later; the same preference again makes it go on.",
    "stall": " The search stopped when it stalled.",
    "time": " The search stopped at the time limit.",
    "request": " The search was stopped early.",
    "exhaustion": " The search ran out of new designs to try.",
    "no search": " No evaluation was left for a search.",
}
_OUTLOOKS = {
    None: ".",
    True: ", and more evaluations may well find a better one.",
    False: ", and by the models more evaluations are unlikely to gain much.",
}
_ONLY_NEARBY = ". The search has stopped gaining near it, but a better design may lie elsewhere."


@dataclass(frozen=True, eq=False)
class Steering:
    """Where a stepwise approach stands. Every later design is at least as good as `waypoint`."""

    waypoint: Floats
    steps_left: int

    def toward(self, objectives: Floats) -> "Steering":
        return Steering(self.waypoint + (objectives - self.waypoint) / self.steps_left, self.steps_left - 1)


@dataclass(frozen=True)
class Margin:
    """How a design stands to one constraint."""

    constraint: str
    value: float | None
    """Of what is limited; None where the problem gives only the margin."""
    margin: float
    """The room that is left; negative if the constraint is broken."""


@dataclass(frozen=True, eq=False, repr=False)
class Answer(ShowsDesign, Printable):
    scale: Scale
    design: Design
    explanation: RuleSetExplanation
    alternatives: tuple[Design, ...]
    violated: tuple[str, ...]
    """The constraints that the design breaks."""
    evaluations: int
    failed: int
    ended_by: str
    history: tuple[Generation, ...]
    reference: Floats | None = None
    steering: Steering | None = None
    preference: LearntPreference | None = None
    given: int = 0
    """The number of designs that it was chosen from, when they came from another method."""
    number: int = 1
    """Its place among the run's answers, from 1."""
    outputs: dict[str, Any] = field(default_factory=dict)
    """A simulation's outputs by name."""
    margins: tuple[Margin, ...] = ()
    baseline: Design | None = None
    uncertainty: Uncertainty | None = None
    """None unless the problem is noisy."""
    failures: Failures = field(default_factory=Failures)
    """Of the whole run so far."""
    found_at: int | None = None
    """How many of this answer's evaluations it took to find the design; 0 if it was known before."""
    improving: bool | None = None
    """Whether more evaluations are likely to find a better design, anywhere; None if that is not known."""
    converged: bool = False
    """Whether the search has stopped gaining near the design."""
    notes: tuple[str, ...] = ()
    """What else the decision maker must know, such as that the estimated ideal or nadir has changed."""
    stated: StatedPreference | None = None
    """The preference that it answers, unless that was a ranking."""
    unmet: tuple[str, ...] = ()
    """The hard limits of that preference that the design misses."""
    left: int | None = None
    """What a total budget had left after it."""
    scenarios: ScenarioResults | None = None
    """The design's results in each scenario, if the problem has any."""

    @property
    def solutions(self) -> tuple[Design, ...]:
        """The design, and then its alternatives."""
        return (self.design, *self.alternatives)

    @property
    def values(self) -> dict[str, Any]:
        """The design's variables and outputs by name, as the user wrote them."""
        return named_values(self.design, self.explanation.space, self.scale, self.outputs)

    @property
    def centre(self) -> Centre | None:
        """An evaluated good design in the middle of the ranges, which has more room than one on a constraint."""
        return self.explanation.centre

    @property
    def hard_limits(self) -> tuple[Limit, ...]:
        """Those of the preference that it answers."""
        return () if self.stated is None else aim_of(self.stated, self.scale).limits

    def limits_missed(self, objectives: Floats) -> tuple[str, ...]:
        """The hard limits that a design with these objectives misses."""
        return missed(self.hard_limits, self.scale.normalise(objectives))

    def as_of(self, archive: Archive) -> "Answer":
        """With the other designs that it shows as they are now: corrected, and without those that were withdrawn."""
        if not archive.edits:
            return self
        others = tuple(Design.at(archive, d.row) for d in self.alternatives if archive.succeeded(d.row))
        families = tuple(family for family in self.explanation.families if family.design.is_current(archive))
        is_kept = self.baseline is not None and self.baseline.row not in archive.withdrawn
        baseline = Design.at(archive, self.baseline.row) if self.baseline and is_kept else None
        hints = tuple(hint for hint in trade_offs(self, archive) if hint.reference is not None)
        centre = self.centre if self.centre and self.centre.design.is_current(archive) else None
        hints = hints if self.explanation.hints else ()
        explanation = replace(self.explanation, families=families, hints=hints, centre=centre)
        return replace(self, alternatives=others, baseline=baseline, explanation=explanation)

    def to_dict(self) -> dict[str, Any]:
        """Everything but the history, as JSON types, with the design's own fields at the top level."""
        data = TypeAdapter(Answer).dump_python(self, mode="json", exclude={"history"})
        data["scale"]["estimated"] = self.scale.estimated
        data["explanation"] = self.explanation.to_dict()  # a table's has more fields
        return data.pop("design") | {"values": self.values} | data

    def to_json(self) -> str:
        return json.dumps(self.to_dict())

    def headline(self) -> str:
        cost = f"the {self.given:,} designs given" if self.given else f"{self.evaluations:,} evaluations"
        cost += f", of which {self.failed:,} failed" if self.failed else ""
        if not self.feasible:
            broken = f", and breaks {', '.join(self.violated)}" if self.violated else ""
            text = f"NOT FEASIBLE: no feasible design was found in {cost}. This one comes closest{broken}."
        elif self.unmet:
            names = ", ".join(self.unmet[:MOST_UNMET_NAMED]) + " and more" * (len(self.unmet) > MOST_UNMET_NAMED)
            text = f"LIMITS NOT MET: no feasible design within all your limits was found in {cost}."
            return f"{text} This one comes closest, and misses {names}.{_ENDINGS.get(self.ended_by, '')}"
        elif self.preference is None:
            text = f"The best design found in {cost}."
        elif self.preference.rules:
            text = f"Your likely favourite, after {cost}."
        else:
            text = f"A balanced design, after {cost}."
        if self.feasible and (reliability := self.explanation.reliability) is not None and reliability.falls_short:
            share = percent(reliability.required)
            text = f"NOT RELIABLE ENOUGH: no design whose units work in {share} of builds was found in {cost}."
            text += " This one comes closest."
        if self.steering is not None:
            text += f" Steps left: {self.steering.steps_left}."
        return text + self._outlook() + _ENDINGS.get(self.ended_by, "")

    def verdict(self) -> list[str]:
        """The headline, and what is known of the design's built units."""
        reliability = self.explanation.reliability
        return [self.headline(), *([] if reliability is None else [reliability.summary()])]

    def remarks(self) -> list[str]:
        """Sentences on how the numbers came about."""
        remarks = [estimation_note(self.scale)] if self.scale.estimated else []
        formulas = " ; ".join([*self.scale.names, *(m.constraint for m in self.margins if "(" in m.constraint)])
        behind = [
            f"{name} is {self.scale.with_unit(number(value), name)}"
            for name, value in self.outputs.items()
            if isinstance(value, int | float)
            and name not in self.scale.names
            and re.search(rf"(?<!\w){re.escape(name)}(?!\w)", formulas)
        ]
        remarks = [f"In this design, {joined(behind)}.", *remarks] if behind else remarks
        if self.uncertainty is not None:
            runs = "one run" if self.uncertainty.runs == 1 else f"the mean of {self.uncertainty.runs} runs"
            remarks.append(f"Results differ from run to run, and each value is {runs} of this design.")
        if self.left is not None:
            left = "one evaluation is" if self.left == 1 else f"{self.left:,} evaluations are"
            remarks.append(f"Of the total budget, {left} left." if self.left else "The total budget is spent.")
        return [*remarks, *self.notes, *([str(self.failures)] if self.failures.count else [])]

    def summary_blocks(self) -> list[Block]:
        columns = {"Value": self.design.objectives}
        if self.uncertainty is not None:
            columns["Standard error"] = np.array([float(f"{error:.2g}") for error in self.uncertainty.standard_error])
        if self.reference is not None:
            columns["Reference"] = self.reference
        if self.stated is not None:
            asked = KINDS[self.stated.kind].columns(self.stated.rows)
            columns |= {title: values for title, values in asked.items() if not np.isnan(values).all()}
        if self.baseline is not None and self.baseline.failure is None:
            columns["Baseline"] = self.baseline.objectives
        if self.steering is not None:
            columns["Waypoint"] = self.steering.waypoint
        columns |= {"Ideal": self.scale.ideal, "Nadir": self.scale.nadir}
        remarks = " ".join([*self._against_baseline(), *self.remarks()])
        return [*self.verdict(), objective_table(self.scale, columns), *self._margin_blocks(), *filter(None, [remarks])]

    def _outlook(self) -> str:
        if self.found_at is None:
            return ""
        when = f" It came at evaluation {self.found_at:,}" if self.found_at else " It was known before"
        return when + (_ONLY_NEARBY if self.converged and self.improving is None else _OUTLOOKS[self.improving])

    def _margin_blocks(self) -> list[Block]:
        rows = []
        for m in self.margins:
            value = "" if m.value is None else self.scale.with_unit(number(m.value), m.constraint)
            room = self.scale.with_unit(rough(m.margin), m.constraint) + " (BROKEN)" * (m.margin < 0)
            rows.append([m.constraint, value, room])
        if any(margin.value is not None for margin in self.margins):
            return [Table(["Constraint", "Value", "Margin"], rows)]
        return [Table(["Constraint", "Margin"], [row[::2] for row in rows])] if rows else []

    def _against_baseline(self) -> list[str]:
        if self.baseline is None:
            return []
        if self.baseline.failure is not None:
            return [f"The baseline failed: {self.baseline.failure}."]
        gains = self.scale.sign * (self.baseline.objectives - self.design.objectives)
        # On a noisy problem the baseline may be one run, so a smaller difference could be chance.
        clear = np.abs(gains) > (1e-6 * self.scale.range if self.uncertainty is None else 2 * self.uncertainty.noise)
        amounts = self.scale.amounts(rough(abs(gain)) for gain in gains)
        changes = [
            f"{verb} {' and '.join(amounts[i] for i in np.flatnonzero(which))}"
            for verb, which in (("gains", clear & (gains > 0)), ("loses", clear & (gains < 0)))
            if which.any()
        ]
        which = "" if self.baseline.feasible else ", which is not feasible"
        return [
            f"Against the baseline{which}, it {', and '.join(changes) or 'neither gains nor loses anything clear'}."
        ]

    def blocks(self) -> list[Block]:
        learnt = [] if self.preference is None else self.preference.blocks()
        built = [*self.build_blocks(), *filter(None, [self.explanation.edge_warning()])]
        return [*self.summary_blocks(), *built, *self.explanation.finding_blocks(), *learnt]

    def build_blocks(self) -> list[Block]:
        """How the design does in each scenario, and as it is built."""
        reliability = self.explanation.reliability
        return [
            *(() if self.scenarios is None else self.scenarios.blocks(self.scale)),
            *(() if reliability is None else reliability.details(self.scale.units)),
        ]


def reliability_at(design: Design, answer: Answer | None) -> Reliability | None:
    """An answer's claim is for its own design only, and for as long as the answer stands."""
    if answer is None or OUT_OF_DATE in answer.notes or not np.array_equal(design.variables, answer.design.variables):
        return None
    return answer.explanation.reliability


def about_units(space: Space, design: Design, answer: Answer | None) -> str:
    """What is known of a design's built units, beside this answer. It is empty if nothing scatters."""
    reliability = reliability_at(design, answer)
    return NOT_TESTED * bool(space.scatters) if reliability is None else reliability.summary()


def trade_offs(answer: Answer, archive: Archive) -> list[TradeOff]:
    """One for each objective, by all that has been evaluated so far."""
    scale, limits, reliability = answer.scale, answer.hard_limits, answer.explanation.reliability
    return [best_trade_off(archive, scale, answer.design, i, limits, reliability) for i in range(len(scale.names))]


def estimation_note(scale: Scale) -> str:
    if scale.estimation_cost == 0:
        return "The ideal and nadir are estimated from the results at hand."
    return f"The ideal and nadir are estimated from a payoff table, which took {scale.estimation_cost:,} evaluations."
