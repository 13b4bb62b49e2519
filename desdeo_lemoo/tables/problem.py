"""A table as a problem: its rows are the only designs, and their results are all there already."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from hashlib import sha256

import numpy as np
import pandas as pd

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.core.errors import InputError
from desdeo_lemoo.core.inputs import Values, listed
from desdeo_lemoo.core.outputs import STANDARD_ERROR
from desdeo_lemoo.core.problem import Problem
from desdeo_lemoo.core.result import Evaluation
from desdeo_lemoo.core.scale import Scale
from desdeo_lemoo.core.simulation import as_list, checked_objectives
from desdeo_lemoo.tables.experiments import Experiments, Table


@dataclass(frozen=True, eq=False)
class LookUp:
    """The model of a table. A method takes all its evaluations at the start, since they cost nothing."""

    evaluations: tuple[Evaluation, ...]

    def __call__(self, design: Floats) -> Evaluation:
        if (found := self._by_design.get((design + 0.0).tobytes())) is None:
            return Evaluation(design, failure="the table has no such row")
        return Evaluation(design, found.objectives, found.constraints, found.failure, outputs=found.outputs)

    @cached_property
    def _by_design(self) -> dict[bytes, Evaluation]:
        return {evaluation.design.tobytes(): evaluation for evaluation in self.evaluations}


class TableProblem(Problem):
    """A choice among the rows of a DataFrame, a CSV file or a workbook, whose results are all known.

    `variables` names the columns that describe a design. Text becomes a `Choice`, and numbers become `Levels`.
    The objectives are the columns, or formulas of them, in `minimize` and then in `maximize`. `constraints` are written
    as in `"cost <= 0.1"`. Rows that repeat a design count as one, with their mean results, and rows without results are
    left out. An `ideal` or `nadir` that is not given is that of the table's own Pareto front.
    """

    def __init__(
        self,
        table: Table,
        variables: Sequence[str],
        *,
        minimize: Sequence[str] = (),
        maximize: Sequence[str] = (),
        constraints: Sequence[str] = (),
        ideal: Values | None = None,
        nadir: Values | None = None,
        decimal: str | None = None,
        label: str | None = None,
    ) -> None:
        minimize, maximize = as_list(minimize), as_list(maximize)
        objectives = checked_objectives([*minimize, *maximize], {})
        found = Experiments.read(table, as_list(variables), objectives, as_list(constraints), decimal)
        parsed = found.outputs.constraints
        on_variables = [c for c in parsed if set(c.names) <= set(found.space.names)]
        values, offered = found.values, ~found.sheet.pending
        for constraint in on_variables:
            offered = offered & (constraint.margin(values) >= 0)
        if not offered.any():
            raise InputError(f"No row with results meets {listed(c.text for c in on_variables)}.")
        verdicts = np.min([np.ones(len(offered)), *(c.margin(values) for c in parsed if c.texts)], axis=0)
        designs, means = _means(found.designs[offered], found.results[offered], verdicts[offered])
        space = replace(found.space, table=designs)
        outputs = replace(found.outputs, space=space, constraints=tuple(c for c in parsed if c not in on_variables))
        evaluations = [
            replace(outputs.read(design, results), cost=0)
            for design, results in zip(designs, means.to_dict("index").values(), strict=True)
        ]
        stated = Problem(
            space=space,
            model=LookUp(tuple(evaluations)),
            vectorized=False,
            objective_names=objectives,
            constraint_names=outputs.constraint_names,
            maximize=np.arange(len(objectives)) >= len(minimize),
            label=label,
            source_digest=_digest(means),
            outputs=outputs,
            noisy=False,
        )
        scale = _scale_of_front(Scale.declared(stated, ideal, nadir), evaluations)
        super().__init__(**vars(stated.changed(ideal=scale.ideal, nadir=scale.nadir)))


def _means(designs: Floats, results: pd.DataFrame, verdicts: Floats) -> tuple[Floats, pd.DataFrame]:
    """Each design once, in the table's order, with the mean of its runs that worked.

    Text has no mean, so it is that of the middle run by the `verdicts` of the constraints on it.
    """
    groups = pd.DataFrame(designs).groupby(list(range(designs.shape[1])), sort=False).ngroup().to_numpy()
    means, order = results.select_dtypes("number").groupby(groups).mean(), np.argsort(verdicts, kind="stable")
    for title in results.columns.intersection([STANDARD_ERROR.format(name) for name in results]):
        squares = (results[title] ** 2).groupby(groups)
        means[title] = np.sqrt(squares.mean() / squares.count())
    for name in results.columns.difference(means.columns):
        runs = results[name].set_axis(groups).iloc[order].dropna()
        means[name] = runs.groupby(level=0).agg(lambda texts: texts.iloc[(len(texts) - 1) // 2])
    return designs[np.unique(groups, return_index=True)[1]], means


def _digest(means: pd.DataFrame) -> str:
    text = "\n".join(map(str, means.select_dtypes(exclude="number").to_numpy().flat))
    return sha256(means.select_dtypes("number").to_numpy(float).tobytes() + text.encode()).hexdigest()


def _scale_of_front(declared: Scale | None, evaluations: list[Evaluation]) -> Scale:
    assert declared is not None
    worked = [evaluation for evaluation in evaluations if evaluation.failure is None]
    if not worked:
        raise InputError(f"All {len(evaluations):,} designs of the table have failed.")
    objectives = np.array([evaluation.objectives for evaluation in worked])
    feasible = objectives[[(evaluation.constraints >= 0).all() for evaluation in worked]]
    return declared.of_table(objectives, feasible)
