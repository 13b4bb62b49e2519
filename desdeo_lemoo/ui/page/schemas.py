"""The bodies of the API's requests and responses."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from desdeo_lemoo.ui.sections import Section

Number = Annotated[float, Field(allow_inf_nan=False)]


class Change(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    version: int = Field(description="The version of the state that this change is based on.")


class Reference(Change):
    reference: list[Number]


class Ranking(Change):
    ranking: list[int | list[int]] = Field(description="Indices of the candidates, best first. A list is a tie.")


class Choice(Change):
    answer: int = Field(description="Answers are numbered from 1.")


class WhatIf(Choice):
    design: list[Number]


class Objective(BaseModel):
    name: str
    ideal: float
    nadir: float


class Variable(BaseModel):
    name: str
    lower: float
    upper: float
    integer: bool


class Candidate(BaseModel):
    objectives: list[float]
    feasible: bool


class AnswerSummary(Candidate):
    reference: list[float] | None


class WhatIfResult(BaseModel):
    answer: int
    objectives: list[float] | None = Field(description="Null if the evaluation failed.")
    feasible: bool
    in_region: bool
    html: str


class State(BaseModel):
    version: int
    title: str
    busy: bool
    doing: str | None
    progress: int = Field(description="Evaluations finished in the work in progress.")
    budget: int | None
    evaluations: int
    error: str | None = Field(description="Why the last change failed.")
    objectives: list[Objective] = Field(description="Empty until the ideal and nadir are known.")
    variables: list[Variable]
    answers: list[AnswerSummary]
    candidates: list[Candidate] = Field(description="The designs that wait for a ranking.")
    chosen: int | None
    what_if: WhatIfResult | None


class TradeOff(BaseModel):
    objective: str
    sentence: str
    reference: list[float] | None


class AnswerDetail(AnswerSummary):
    number: int
    variables: list[float]
    certified: bool
    lower: list[float] = Field(description="With `upper`, the region.")
    upper: list[float]
    sections: list[Section]
    trade_offs: list[TradeOff]


class Comparison(BaseModel):
    overlap: bool
    html: str
