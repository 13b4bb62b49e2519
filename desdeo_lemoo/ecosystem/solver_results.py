"""Our designs as DESDEO 2's results. Importing this needs DESDEO 2."""

from typing import Any

import numpy as np
import polars as pl
from desdeo.tools.generics import EMOResult, SolverResults
from pydantic import BaseModel, PrivateAttr

from desdeo_lemoo.ecosystem.desdeo2 import has_scenarios
from desdeo_lemoo.ecosystem.desdeo2_model import Layout, by_symbol
from desdeo_lemoo.ecosystem.desdeo2_scenarios import aligned, combined
from desdeo_lemoo.evaluation.scenarios import ScenarioArchive
from desdeo_lemoo.explain.answer import Answer
from desdeo_lemoo.explain.design import Design
from desdeo_lemoo.explain.explanation import RuleSetExplanation


class _Explained(BaseModel):
    """These are no fields, so DESDEO stores and sends the results like its own."""

    _method: Any = PrivateAttr()
    _answer: Answer = PrivateAttr()
    _problem: Any = PrivateAttr()

    def explained_by(self, method: Any, problem: Any) -> None:
        self._method, self._answer, self._problem = method, method.answers[-1], problem

    @property
    def problem(self) -> Any:
        """The problem that was solved."""
        return self._problem

    @property
    def method(self) -> Any:
        """The `LEMOOMethod` that found the results, with its archive."""
        return self._method

    @property
    def answer(self) -> Answer:
        """The answer that the results belong to."""
        return self._answer

    @property
    def explanation(self) -> RuleSetExplanation:
        """Of the best design."""
        return self.answer.explanation


class ExplainedSolverResults(SolverResults, _Explained):
    """DESDEO's `SolverResults`, with the explanation of the best design."""


class ExplainedEMOResult(EMOResult, _Explained):
    """DESDEO's `EMOResult`, with the explanation of its first row."""


def _outputs(problem: Any, method: Any, designs: list[Design]) -> tuple[dict[str, Any], ...]:
    """The objectives, the constraints, and each scenario's own objectives, as a list per symbol."""
    archive, symbols = method.run.archive, [objective.symbol for objective in _named(problem).objectives]
    objectives = dict(zip(symbols, np.transpose([design.objectives for design in designs]).tolist(), strict=True))
    if not isinstance(archive, ScenarioArchive):
        margins = np.array([archive.evaluation(design.row).constraints for design in designs])
        return objectives, Layout.of(problem).constraint_values(margins), {}
    constraints, own, names = dict[str, Any](), dict[str, Any](), method.problem.constraint_names
    values = np.array([[each.values for each in archive.in_each_scenario(design.row)] for design in designs])
    for (name, leaf), columns in zip(aligned(problem).items(), values.transpose(1, 2, 0), strict=True):
        layout = Layout.of(leaf)
        margins = columns[[len(symbols) + names.index(each) for each in layout.constraint_names]].T
        constraints |= {f"{name}_{symbol}": v for symbol, v in layout.constraint_values(margins).items()}
        own |= {f"{name}_{o.symbol}": v.tolist() for o, v in zip(leaf.objectives, columns, strict=False)}
    return objectives, constraints, own


def _named(problem: Any) -> Any:
    return combined(problem) if has_scenarios(problem) else problem


def solver_result(problem: Any, method: Any, design: Design, success: bool, message: str) -> SolverResults:
    parts = by_symbol(_named(problem), design.variables[None], whole=True), *_outputs(problem, method, [design])
    variables, objectives, constraints, own = ({symbol: v[0] for symbol, v in part.items()} for part in parts)
    return SolverResults(
        optimal_variables=variables,
        optimal_objectives=objectives,
        constraint_values=constraints or None,
        extra_func_values=own or None,
        success=success,
        message=message,
    )


def solver_results(problem: Any, method: Any, designs: list[Design]) -> list[ExplainedSolverResults]:
    """The first design is the latest answer's, and its message is the whole answer."""
    answer, results = method.answers[-1], []
    for i, design in enumerate(designs):
        message = "An alternative to the first solution, which has the explanation." if i else str(answer)
        success = design.feasible and not answer.limits_missed(design.objectives)
        result = ExplainedSolverResults(**dict(solver_result(problem, method, design, success, message)))
        result.explained_by(method, problem)
        results.append(result)
    return results


def emo_result(problem: Any, method: Any) -> ExplainedEMOResult:
    answer, named = method.answers[-1], _named(problem)
    objectives, constraints, own = _outputs(problem, method, list(answer.solutions))
    minimised = {
        f"{o.symbol}_min": np.multiply(objectives[o.symbol], -1 if o.maximize else 1) for o in named.objectives
    }
    symbols = [variable.symbol for variable in named.get_flattened_variables()]
    result = ExplainedEMOResult(
        optimal_variables=pl.DataFrame(np.array([d.variables for d in answer.solutions]), schema=symbols, orient="row"),
        optimal_outputs=pl.DataFrame(objectives | minimised | constraints | own),
    )
    result.explained_by(method, problem)
    return result
