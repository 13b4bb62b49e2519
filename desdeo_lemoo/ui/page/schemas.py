"""The bodies of the API's requests and responses."""

from typing import Annotated, Literal

from pydantic import Base64Bytes, BaseModel, ConfigDict, Field

from desdeo_lemoo.core.limits import MAX_BUDGET
from desdeo_lemoo.ui.overview import Badge, Section

Number = Annotated[float, Field(allow_inf_nan=False)]
DesignNumbers = Annotated[list[Number], Field(description="A number per variable. For a choice, it is its index.")]
OfferKind = Literal["answer", "alternative", "centre", "family"]


class Request(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class Change(Request):
    version: int = Field(description="The version of the state that this change is based on.")


class Search(Change):
    budget: Annotated[int, Field(ge=1, le=MAX_BUDGET)] | Literal["auto"] | None = Field(
        None, description="For this step and later ones; a batch's size."
    )
    interrupt: bool = Field(False, description="Whether to cut short an estimate of the ideal and nadir.")


class Aspirations(Request):
    reference: list[Number]
    limits: list[Number | None] | None = Field(None, description="The worst value that each objective may have.")


class Reference(Search, Aspirations):
    finish: bool = Field(False, description="Whether a laboratory gets its answer from the results at hand, now.")


class Ranking(Search):
    ranking: list[int | list[int]] = Field(description="Indices of the candidates, best first. A list is a tie.")


class Test(Change):
    evaluations: int


class Choice(Change):
    answer: int | None = Field(
        None, description="Answers are numbered from 1. Null for a candidate, before any answer."
    )
    number: int | None = Field(None, description="Of the evaluated design to choose, if not the answer's own.")


class WhatIf(Change):
    answer: int
    design: DesignNumbers


class Assess(Change):
    design: DesignNumbers
    scatter: dict[str, str] = Field({}, description='By variable, in the place of its own, as in "+-5%". "0" is none.')
    evaluations: int = Field(description="With 0, the models answer alone.")


class DesignQuery(Request):
    design: DesignNumbers
    answer: int | None = Field(None, description="The answer to set it beside.")


class TypedRow(Request):
    number: int
    cells: list[str] = Field(description="Under the batch's `columns`. An empty result is still to come.")


class Results(Change):
    experiments: list[TypedRow] = Field([], description="Each takes the place of the experiment with its number.")
    withdraw: list[int] = Field([], description="The numbers of experiments that are to count no longer.")
    rows: list[list[str]] = Field([], description="Cells under the batch's `columns`, as they would be in a file.")
    file: Base64Bytes | None = Field(None, strict=False, description="A CSV file or a workbook, in base 64.")
    decimal: Literal[".", ","] | None = Field(None, description="The decimal mark, if the numbers do not show it.")
    known: Literal["repeat", "correct", "ask"] = Field(
        "repeat", description="What another result for a known design is. With `ask`, it gets 422 and the `options`."
    )
    finish: bool = Field(False, description="Whether to answer now, without the experiments that still wait.")


class Objective(BaseModel):
    name: str
    ideal: float
    nadir: float


class Variable(BaseModel):
    name: str
    lower: float
    upper: float
    integer: bool
    unit: str | None
    log: bool
    note: str = Field(description="What else there is to know of its values.")
    scatter: str | None = Field(
        description="As it is written in a problem; empty if it has none, and null for a choice."
    )
    levels: list[float] | None = Field(description="The only numbers that a catalogue or a choice takes.")
    labels: list[str] | None = Field(description="What each of those is called.")
    follows_from: str | None = Field(description="The equality that sets its value.")


class Outcome(BaseModel):
    objectives: list[float]
    feasible: bool


class Point(Outcome):
    number: int | None = Field(description="An evaluated design's `trial` in archive.csv. Null if it is predicted.")
    variables: list[float]
    uncertainty: list[float] | None = Field(description="Two standard deviations of a prediction, or of a noisy mean.")


class AnswerSummary(Outcome):
    number: int
    variables: list[float]
    reference: list[float] | None
    limits: list[float | None] | None
    outdated: bool = Field(description="Whether a result that it rests on was corrected or withdrawn since.")


class WhatIfResult(BaseModel):
    answer: int
    design: list[float]
    objectives: list[float] | None = Field(description="Null if the evaluation failed.")
    feasible: bool
    in_region: bool
    html: str


class Assessment(BaseModel):
    design: list[float]
    html: str


class Batch(BaseModel):
    columns: list[str] = Field(description="The variables, any parameters of scenarios, and then the results.")
    inputs: list[str] = Field(description="The titles of the columns before the results.")
    rows: list[list[str]] = Field(description="The variables of each experiment that waits.")


class Experiment(BaseModel):
    number: int
    state: str = Field(description="waiting, done, failed or withdrawn.")
    cells: list[str] = Field(description="Under the batch's `columns`.")


class State(BaseModel):
    version: int
    title: str
    run: str = Field(description="It changes when the server is given another problem or another run.")
    busy: bool
    doing: str | None
    estimating: bool = Field(description="Whether the work in progress is the estimate of the ideal and nadir.")
    stopping: bool
    progress: int = Field(description="Evaluations finished in the work in progress.")
    progress_budget: int | None = Field(description="The most that it may spend.")
    seconds_left: float | None = Field(description="How long the rest of that will take.")
    seconds_each: float | None = Field(description="The time per evaluation, as it was last measured.")
    seconds_quiet: float = Field(description="For how long the work in progress has finished no evaluation.")
    budget: int | None
    total_budget: int | None
    evaluations: int
    spent: int = Field(description="The evaluations that were paid for in all, up to this moment.")
    failures: str = Field(description="How many evaluations failed and why, if any did.")
    error: str | None = Field(description="Why the last change failed.")
    news: str = Field(description="What the last change made of a laboratory's results.")
    traceback: str | None = Field(description="Of the error, if the problem's function raised it.")
    resumable: bool = Field(description="Whether a step is unfinished, which /resume goes on with.")
    test_evaluations: int | None = Field(
        description="What a test of the latest answer may spend; null if none can run."
    )
    untested: list[str] = Field(description="What that test is for.")
    unit_evaluations: int | None = Field(description="What /assess may spend on a usual test; null if none can run.")
    objective_names: list[str]
    units: dict[str, str] = Field(description="By name, those of the objectives and other outputs that have one.")
    maximize: list[bool]
    objectives: list[Objective] = Field(description="Empty until the ideal and nadir are known.")
    estimated: bool = Field(description="Whether some of the ideal and nadir are estimates.")
    variables: list[Variable]
    baseline: Point | None
    answers: list[AnswerSummary]
    candidates: list[Point] = Field(description="The designs that wait for a ranking.")
    rankings: int
    repeated: bool = Field(description="Whether the candidates are those of the last ranking.")
    batch: Batch | None = Field(description="Null unless the problem is a laboratory's.")
    chosen: int | None
    chosen_design: Point | None
    what_if: WhatIfResult | None
    assessment: Assessment | None


class TradeOff(BaseModel):
    objective: str
    sentence: str
    reference: list[float] | None
    variables: list[float]


class AnswerDetail(AnswerSummary):
    certified: bool
    lower: list[float] = Field(description="With `upper`, the region.")
    upper: list[float]
    sections: list[Section]
    trade_offs: list[TradeOff]


class Offer(BaseModel):
    kind: OfferKind
    design: Point
    faults: list[Badge] = Field(description="What it breaks, or may break as it is built.")
    html: str


class Overview(BaseModel):
    number: int
    badges: list[Badge]
    certified: bool
    found: str = Field(description="HTML, like `ranges`.")
    built: str = Field(description="Its scenarios and built units; empty if there is nothing to say of them.")
    ranges: str
    trade_offs: list[TradeOff]
    offers: list[Offer] = Field(description="The answer's design, its alternatives, and the other families' designs.")


class DesignView(BaseModel):
    variables: list[float] = Field(description="With the values that follow from equalities.")
    design: Point | None = Field(description="Null if it failed, or if the models know too little.")
    badges: list[Badge]
    faults: list[Badge] = Field(description="Those of the badges to confirm before it is chosen.")
    html: str


class Comparison(BaseModel):
    overlap: bool
    html: str
