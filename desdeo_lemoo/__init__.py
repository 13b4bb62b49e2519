"""Interactive multiobjective optimisation for DESDEO in few evaluations, explained by rules."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from desdeo_lemoo.core.box import Box as Box
    from desdeo_lemoo.core.errors import EvaluationError as EvaluationError
    from desdeo_lemoo.core.errors import InputError as InputError
    from desdeo_lemoo.core.errors import LemooError as LemooError
    from desdeo_lemoo.core.errors import RunFileError as RunFileError
    from desdeo_lemoo.core.problem import FunctionProblem as FunctionProblem
    from desdeo_lemoo.core.settings import Settings as Settings
    from desdeo_lemoo.core.simulation import Simulation as Simulation
    from desdeo_lemoo.core.variables import Choice as Choice
    from desdeo_lemoo.core.variables import Integer as Integer
    from desdeo_lemoo.core.variables import Levels as Levels
    from desdeo_lemoo.core.variables import Real as Real
    from desdeo_lemoo.explain.comparison import compare as compare
    from desdeo_lemoo.explain.explanation import RuleSetExplanation as RuleSetExplanation
    from desdeo_lemoo.methods.external import explain_results as explain_results
    from desdeo_lemoo.methods.lemoo import LEMOOMethod as LEMOOMethod
    from desdeo_lemoo.methods.ranking import RankingMethod as RankingMethod
    from desdeo_lemoo.methods.requests import SolutionResponse as SolutionResponse
    from desdeo_lemoo.methods.suggesting import suggest as suggest
    from desdeo_lemoo.tables.problem import TableProblem as TableProblem
    from desdeo_lemoo.ui.report import write_report as write_report

# Loaded at first use, so that `lemoo --help` and worker processes start at once.
_HOMES = {
    "Box": "core.box",
    "Choice": "core.variables",
    "EvaluationError": "core.errors",
    "FunctionProblem": "core.problem",
    "InputError": "core.errors",
    "Integer": "core.variables",
    "LEMOOMethod": "methods.lemoo",
    "LemooError": "core.errors",
    "Levels": "core.variables",
    "RankingMethod": "methods.ranking",
    "Real": "core.variables",
    "RuleSetExplanation": "explain.explanation",
    "RunFileError": "core.errors",
    "Settings": "core.settings",
    "Simulation": "core.simulation",
    "SolutionResponse": "methods.requests",
    "TableProblem": "tables.problem",
    "compare": "explain.comparison",
    "explain_results": "methods.external",
    "suggest": "methods.suggesting",
    "write_report": "ui.report",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name == "plots":
        return import_module(f"{__name__}.ui.plots")
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
