"""The share of a design's built units that work, and what keeps the others from it."""

from dataclasses import dataclass, field

import numpy as np
from pydantic import computed_field
from scipy.special import bdtr

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.explain.design import Design
from desdeo_lemoo.explain.wording.document import Block, Printable, Table, joined
from desdeo_lemoo.explain.wording.numbers import number, percent

REFUTED = 0.02
"""A test that a reliable design would do this badly in so seldom shows that the design is not reliable."""
EXPECTED_SLACK = 0.015
"""The models' share is no finer than this."""
ALL = "all"
"""In `Reliability.tighten`, for every variable at once."""


@dataclass(frozen=True)
class FailingLimit:
    """A constraint or hard limit that some units miss."""

    name: str
    misses: int
    """In the test."""
    expected: float | None
    """The share of units that miss it, by the models."""
    causes: dict[str, float]
    """The variables whose scatter moves it most, with their shares of its variance, by the models."""


@dataclass(frozen=True, repr=False)
class Reliability(Printable):
    """A unit works if it meets the constraints and hard limits, in every scenario."""

    required: float
    scatter: dict[str, str]
    lower_bound: float | None = None
    """The share of working units that its test shows at 95% confidence; None if it has had no test."""
    samples: int = 0
    share_good: float | None = None
    """Of the test's units."""
    expected: float | None = None
    """The share by the models; None if they are too poor to say."""
    limits: tuple[FailingLimit, ...] = ()
    """Those that fail most come first."""
    loosen: dict[str, str] = field(default_factory=dict)
    """By the models, any one of these variables could have this scatter."""
    tighten: dict[str, str] = field(default_factory=dict)
    """By the models, any one of these changes would make it reliable enough."""
    means: dict[str, float] = field(default_factory=dict)
    """Of each objective, over the test's units."""
    cost: dict[str, float] | None = None
    """What an answer's design loses in each objective against the best design that was run without scatter."""
    nominal_share: float | None = None
    """The share of that design's units that work, by the models."""
    reserves: tuple[float, ...] = ()
    """The margin that the scatter needs in each constraint. Hints and alternatives keep it too."""
    scenarios: int = 1
    missing: int = 0
    """Of the `samples`, those that were withdrawn. They count against the bound, but do not show that units fail."""
    altered: int = 0
    """Units that were made with other values than those drawn, and so are no samples."""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def is_shown(self) -> bool:
        """Whether the test shows the required share."""
        return (self.lower_bound or 0) >= self.required

    @property
    def is_refuted(self) -> bool:
        seen = self.samples - self.missing
        return seen > 0 and bool(bdtr(self.good, seen, self.required) < REFUTED)

    @property
    def good(self) -> int:
        return round((self.share_good or 0) * self.samples)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def falls_short(self) -> bool:
        """By its test, or by the models unless the test says otherwise."""
        is_low = self.expected is not None and self.expected < self.required - EXPECTED_SLACK
        return self.is_refuted or (is_low and (self.share_good or 0) < self.required)

    def summary(self) -> str:
        where, asked = f" in all {self.scenarios} scenarios" * (self.scenarios > 1), percent(self.required)
        expected = "" if self.expected is None else _about(self.expected)
        if self.lower_bound is None:
            text = "No built units were tested." + f" The models expect {expected} to work{where}." * bool(expected)
        else:
            text = f"At least {percent(self.lower_bound, int(self.is_shown))} of the built units work{where}"
            text += f" ({self.good} of {self.samples} fresh units did; 95% confidence)."
            text += f" That counts {self.missing} without a result as failed." * bool(self.missing)
            text += f" The models expect {expected}." * bool(expected and not self.is_shown)
            text += f" The test does not show the {asked} asked for." * (not self.is_shown and not self.falls_short)
        text += f" The test leaves out {self.altered} made with other values than those asked for." * bool(self.altered)
        subject = "It" if self.is_refuted else "By the models, it"
        return f"{subject} FALLS SHORT of the {asked} asked for. {text}" if self.falls_short else text

    def as_further_test(self) -> str:
        """For an answer whose design was assessed. It gives no bound, as this test had an allowance of its own."""
        verdict = f", which FALLS SHORT of the {percent(self.required)} asked for" * self.is_refuted
        return f"In a separate test by assess(), {self.good} of {self.samples} units of this design worked{verdict}."

    def blocks(self) -> list[Block]:
        return [self.summary(), *self.details({})]

    def details(self, units: dict[str, str]) -> list[Block]:
        """What follows the summary. `units` are those of the objectives."""
        blocks: list[Block] = [self.meaning()]
        if self.limits:
            tested = ["Misses in the test"] * bool(self.samples)
            header = ["Limit", *tested, "Misses by the models", "Caused by the scatter of"]
            blocks.append(Table(header, [self._row(limit) for limit in self.limits]))
        return [*blocks, *filter(None, [self.advice(), self.price(units)])]

    def meaning(self) -> str:
        return (
            "A unit works if it meets the constraints and hard limits. "
            f"The scatter is {_by_size(self.scatter, 'and')}. Each is drawn on its own, and nothing else varies."
        )

    def _row(self, limit: FailingLimit) -> list[str]:
        return [
            limit.name,
            *[f"{limit.misses} of {self.samples}"] * bool(self.samples),
            "" if limit.expected is None else f"{100 * limit.expected:.2g}%".replace("1e+02", "100"),
            ", ".join(f"{name} ({share:.0%})" for name, share in limit.causes.items()),
        ]

    def advice(self) -> str:
        if self.loosen:
            options = _by_size(self.loosen, "or")
            return f"By the models, ONE tolerance could be loosened, while the others stay: {options}. Test it first."
        if self.tighten.keys() == {ALL}:
            return (
                f"By the models, no single tolerance is enough: tighten every one to {self.tighten[ALL]} of its size."
            )
        if self.tighten:
            return f"By the models, it would be enough to tighten one tolerance, to {_by_size(self.tighten, 'or')}."
        return ""

    def price(self, units: dict[str, str]) -> str:
        if not self.cost:
            return "" if self.cost is None else "It loses nothing against the best design found for exact values."
        losses = [f"{number(v, v / 2)} {units.get(name, '')}".rstrip() + f" in {name}" for name, v in self.cost.items()]
        text = f"Its margin costs {joined(losses)} against the best design found for exact values"
        share = self.nominal_share
        return f"{text}." if share is None else f"{text}, whose reliability is {_about(share)} by the models."


def reserves_of(reliability: Reliability | None, design: Design) -> Floats:
    """The margins that other designs must have to be offered beside this one."""
    return np.array(reliability.reserves) if reliability and reliability.reserves else np.zeros(len(design.constraints))


def _about(share: float) -> str:
    return "over 99%" if share > 0.995 else "under 1%" if share < 0.01 else f"about {percent(share, 0)}"


def _by_size(scatters: dict[str, str], word: str) -> str:
    """As in "±1% in R1 and R2; and a standard deviation of 0.02 in gap"."""
    parts = [
        (size.replace("+-", "±") if size.startswith("+-") else f"a standard deviation of {size}")
        + f" in {joined([name for name in scatters if scatters[name] == size], word)}"
        for size in dict.fromkeys(scatters.values())
    ]
    return f"; {word} ".join(parts)
