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
    from desdeo_lemoo.evaluation.executable import Executable as Executable
    from desdeo_lemoo.explain.advice.comparison import compare as compare
    from desdeo_lemoo.explain.explanation import RuleSetExplanation as RuleSetExplanation
    from desdeo_lemoo.methods.laboratory.suggesting import suggest as suggest
    from desdeo_lemoo.methods.lemoo import LEMOOMethod as LEMOOMethod
    from desdeo_lemoo.methods.posthoc.external import explain_results as explain_results
    from desdeo_lemoo.methods.protocol.desdeo_functions import lemoo_emo_result as lemoo_emo_result
    from desdeo_lemoo.methods.protocol.desdeo_functions import lemoo_solve_solutions as lemoo_solve_solutions
    from desdeo_lemoo.methods.protocol.requests import SolutionResponse as SolutionResponse
    from desdeo_lemoo.methods.protocol.web_api import WebApiMethod as WebApiMethod
    from desdeo_lemoo.methods.ranking import RankingMethod as RankingMethod
    from desdeo_lemoo.preferences.bounds import Bounds as Bounds
    from desdeo_lemoo.preferences.classification import Classification as Classification
    from desdeo_lemoo.preferences.non_preferred_solutions import NonPreferredSolutions as NonPreferredSolutions
    from desdeo_lemoo.preferences.preferred_ranges import PreferredRanges as PreferredRanges
    from desdeo_lemoo.preferences.preferred_solutions import PreferredSolutions as PreferredSolutions
    from desdeo_lemoo.preferences.reference_point import ReferencePoint as ReferencePoint
    from desdeo_lemoo.preferences.whole_front import WholeFront as WholeFront
    from desdeo_lemoo.tables.problem import TableProblem as TableProblem
    from desdeo_lemoo.ui.desdeo_app import desdeo_router as desdeo_router
    from desdeo_lemoo.ui.report import write_report as write_report

# Loaded at first use, so that `lemoo --help` and worker processes start at once.
_HOMES = {
    "Bounds": "preferences.bounds",
    "Box": "core.box",
    "Choice": "core.variables",
    "Classification": "preferences.classification",
    "EvaluationError": "core.errors",
    "Executable": "evaluation.executable",
    "FunctionProblem": "core.problem",
    "InputError": "core.errors",
    "Integer": "core.variables",
    "LEMOOMethod": "methods.lemoo",
    "LemooError": "core.errors",
    "Levels": "core.variables",
    "NonPreferredSolutions": "preferences.non_preferred_solutions",
    "PreferredRanges": "preferences.preferred_ranges",
    "PreferredSolutions": "preferences.preferred_solutions",
    "RankingMethod": "methods.ranking",
    "Real": "core.variables",
    "ReferencePoint": "preferences.reference_point",
    "RuleSetExplanation": "explain.explanation",
    "RunFileError": "core.errors",
    "Settings": "core.settings",
    "Simulation": "core.simulation",
    "SolutionResponse": "methods.protocol.requests",
    "TableProblem": "tables.problem",
    "WebApiMethod": "methods.protocol.web_api",
    "WholeFront": "preferences.whole_front",
    "compare": "explain.advice.comparison",
    "desdeo_router": "ui.desdeo_app",
    "explain_results": "methods.posthoc.external",
    "lemoo_emo_result": "methods.protocol.desdeo_functions",
    "lemoo_solve_solutions": "methods.protocol.desdeo_functions",
    "suggest": "methods.laboratory.suggesting",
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
