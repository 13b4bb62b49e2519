"""Our designs as DESDEO 2's results. Importing this needs DESDEO 2."""

from typing import Any

import numpy as np
import polars as pl
from desdeo.tools.generics import EMOResult, SolverResults
from pydantic import BaseModel, PrivateAttr

from desdeo_lemoo.ecosystem.desdeo2_model import Layout, by_symbol
from desdeo_lemoo.evaluation.archive import Archive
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


def _outputs(problem: Any, archive: Archive, designs: list[Design]) -> tuple[dict[str, Any], dict[str, Any]]:
    objectives = np.array([design.objectives for design in designs])
    margins = np.array([archive.evaluation(design.row).constraints for design in designs])
    symbols = [objective.symbol for objective in problem.objectives]
    return dict(zip(symbols, objectives.T.tolist(), strict=True)), Layout.of(problem).constraint_values(margins)


def solver_result(problem: Any, archive: Archive, design: Design, success: bool, message: str) -> SolverResults:
    variables = by_symbol(problem, design.variables[None], whole=True)
    objectives, constraints = _outputs(problem, archive, [design])
    return SolverResults(
        optimal_variables={symbol: values[0] for symbol, values in variables.items()},
        optimal_objectives={symbol: values[0] for symbol, values in objectives.items()},
        constraint_values={symbol: values[0] for symbol, values in constraints.items()} or None,
        success=success,
        message=message,
    )


def solver_results(problem: Any, method: Any, designs: list[Design]) -> list[ExplainedSolverResults]:
    """The first design is the latest answer's, and its message is the whole answer."""
    answer, results = method.answers[-1], []
    for i, design in enumerate(designs):
        message = "An alternative to the first solution, which has the explanation." if i else str(answer)
        success = design.feasible and not answer.limits_missed(design.objectives)
        result = ExplainedSolverResults(**dict(solver_result(problem, method.run.archive, design, success, message)))
        result.explained_by(method, problem)
        results.append(result)
    return results


def emo_result(problem: Any, method: Any) -> ExplainedEMOResult:
    answer = method.answers[-1]
    objectives, constraints = _outputs(problem, method.run.archive, list(answer.solutions))
    minimised = {
        f"{o.symbol}_min": np.multiply(objectives[o.symbol], -1 if o.maximize else 1) for o in problem.objectives
    }
    symbols = [variable.symbol for variable in problem.get_flattened_variables()]
    result = ExplainedEMOResult(
        optimal_variables=pl.DataFrame(np.array([d.variables for d in answer.solutions]), schema=symbols, orient="row"),
        optimal_outputs=pl.DataFrame(objectives | minimised | constraints),
    )
    result.explained_by(method, problem)
    return result
