"""Write docs/reference.md from the docstrings. Run it after changing a public name; a test checks that you did."""

import ast
import copy
import inspect
import re
from functools import cache
from importlib import import_module
from itertools import chain
from pathlib import Path

import desdeo_lemoo

PAGE = Path(__file__).with_name("reference.md")
RESULTS = {
    "methods.protocol.requests": ["SolutionResponse"],
    "explain.explanation": ["RuleSetExplanation"],
    "explain.answer": ["Answer"],
    "explain.regions.region": ["Region"],
    "explain.rules": ["Rule"],
    "explain.advice.trade_offs": ["TradeOff"],
    "runs.step": ["Progress"],
}
"""Classes that users get, and never make."""
CHAPTERS = {
    "Methods and problems": "LEMOOMethod RankingMethod explain_results suggest FunctionProblem",
    "Preferences": "Bounds Classification PreferredRanges PreferredSolutions NonPreferredSolutions WholeFront",
}
"""The public names whose docstrings are shown."""
GUIDES = {
    "[Simulators](simulations.md)": "Simulation Executable Real Integer Levels Choice",
    "[Tables](tables.md#explaining-any-table)": "TableProblem",
    "[Python](protocol.md)": "ReferencePoint iterate add_evaluations archive trials history",
    "[The next step](explanations.md#the-next-step)": "compare trade_off evaluate counterfactual explore_front steer",
    "[The report](page.md#the-report-and-plots)": "write_report",
    "[DESDEO](desdeo.md)": "lemoo_solve_solutions lemoo_emo_result desdeo_router WebApiMethod population",
    "[Saved runs](saved-runs.md)": "save load checkpoint interrupted continuing",
    "[Clusters](slow-simulations.md#clusters-and-queues)": "executor",
    "[The ideal and the nadir](problems.md#the-ideal-and-the-nadir)": "start scale",
    "[Settings](settings.md)": "Settings",
}
"""Public names and members of `LEMOOMethod` that another page describes, so that only their signatures are shown."""
DESCRIBED = {
    "Answer": "converged improving scenarios",
    "Region": "status",
    "Rule": "tested",
    "RuleSetExplanation": "reliability rules",
}
"""Members of results that the guides describe, which are only named."""
INNER = {
    "Answer": "as_of build_blocks limits_missed remarks verdict solutions unmet values",
    "LEMOOMethod": "amend has_answered take",
    "Rule": "counted worded",
    "RuleSetExplanation": "allowance edge_warning published region_blocks rule_blocks rules_basis",
    "SolutionResponse": "meaning",
}
"""Members that only the package itself needs, or that are listed under another class."""


@cache
def definitions(module: str) -> dict[str, ast.ClassDef | ast.FunctionDef]:
    # The source gives the same signatures on every Python.
    tree = ast.parse(inspect.getsource(import_module(module)))
    return {node.name: node for node in tree.body if isinstance(node, ast.ClassDef | ast.FunctionDef)}


def signature(name: str, function: ast.FunctionDef) -> str:
    bare = copy.deepcopy(function.args)
    for node in ast.walk(bare):
        if isinstance(node, ast.arg):
            node.annotation = None
    arguments = ast.unparse(bare).removeprefix("self").removeprefix("cls")
    returns = "" if function.returns is None else ast.unparse(function.returns).strip("'")
    return f"{name}({arguments.removeprefix(', ')})" + (f" -> {returns}" if returns not in ("", "None") else "")


def members(node: ast.ClassDef) -> dict[str, tuple[str, str]]:
    """The title and the docstring of each public method and attribute that has one."""
    lines = {}
    for item, following in zip(node.body, [*node.body[1:], None], strict=True):
        if isinstance(item, ast.FunctionDef):
            is_property = any("property" in ast.unparse(decorator) for decorator in item.decorator_list)
            name, text = item.name, ast.get_docstring(item)
            title = name if is_property else signature(name, item)
        elif isinstance(item, ast.AnnAssign) and isinstance(following, ast.Expr):
            name, text = ast.unparse(item.target), inspect.cleandoc(ast.literal_eval(following.value))
            title = name
        else:
            continue
        if text and not name.startswith("_"):
            lines[name] = title, " ".join(text.split())
    return lines


def constructor(name: str, nodes: list[ast.ClassDef]) -> str | None:
    for node in nodes:
        for item in node.body:
            if isinstance(item, ast.FunctionDef) and item.name == "__init__":
                return signature(name, item)
        if node.decorator_list:  # a dataclass
            fields = [ast.unparse(item) for item in node.body if isinstance(item, ast.AnnAssign)]
            given = [text for text in fields if "ClassVar" not in text and "init=False" not in text]
            shown = [re.sub(r":[^=]*(= )?", lambda found: "=" if found[1] else "", text) for text in given]
            return f"{name}({', '.join('*' if text == '_' else text for text in shown)})"
    return None


def ancestry(value: type) -> list[ast.ClassDef]:
    bases = [base for base in value.__mro__ if base.__module__.startswith("desdeo_lemoo")]
    return [found for base in bases if (found := definitions(base.__module__).get(base.__name__))]


def call(name: str, value: object) -> str:
    node = definitions(value.__module__)[name]
    if isinstance(node, ast.FunctionDef):
        return signature(name, node)
    return name if name == "Settings" else constructor(name, ancestry(value)) or name


def all_members(value: type) -> dict[str, tuple[str, str]]:
    found = {key: member for base in reversed(ancestry(value)) for key, member in members(base).items()}
    # The base classes of LEMOOMethod leave these two types open.
    kinds = {"-> Request": "-> ReferencePointRequest", "-> Response": "-> SolutionResponse"}
    return {
        key: (re.sub("|".join(kinds), lambda kind: kinds[kind[0]], title), text)
        for key, (title, text) in sorted(found.items())
        if key not in INNER.get(value.__name__, "").split()
    }


def listing(found: dict[str, tuple[str, str]], without: str = "") -> str:
    return "\n".join(f"- `{title}`: {text}" for key, (title, text) in found.items() if key not in without.split())


def made(name: str) -> list[str]:
    value = getattr(desdeo_lemoo, name)
    node = definitions(value.__module__)[name]
    parts = [f"### {name}", f"`{call(name, value)}`", ast.get_docstring(node)]
    if name == "LEMOOMethod":
        parts.append("Beside `iterate` and [the other calls that have a guide](#described-on-other-pages), it has:")
        parts.append(listing(all_members(value), without=" ".join(GUIDES.values())))
    if name == "RankingMethod":  # it shares the rest with LEMOOMethod
        parts.append(listing(members(node)))
    return parts


def given(name: str, value: type) -> list[str]:
    node = definitions(value.__module__)[name]
    found, described = all_members(value), DESCRIBED.get(name, "")
    fields = [ast.unparse(item.target) for item in node.body if isinstance(item, ast.AnnAssign)]
    hidden = [*found, *INNER.get(name, "").split()]
    plain = [field for field in fields if field not in hidden and not field.startswith("_")]
    named = ", ".join(f"`{title}`" for title in [*plain, *(found[key][0] for key in described.split())])
    return [f"### {name}", ast.get_docstring(node), listing(found, described), named and f"It also has {named}."]


def guides() -> str:
    titles = {key: f"LEMOOMethod.{title}" for key, (title, _) in all_members(desdeo_lemoo.LEMOOMethod).items()}
    lines = []
    for guide, names in GUIDES.items():
        lines.append(f"{guide}:\n")
        lines += [f"- `{titles.get(name) or call(name, getattr(desdeo_lemoo, name))}`" for name in names.split()]
        lines.append("")
    return "\n".join(lines).strip()


def reference() -> str:
    parts = [
        "# API reference",
        "This page is made from the docstrings. Import these names from `desdeo_lemoo`. `help()` shows their types.",
    ]
    for chapter, names in CHAPTERS.items():
        parts += [f"## {chapter}", *(part for name in names.split() for part in made(name))]
    parts += ["## Described on other pages", guides(), "## Errors and other names"]
    placed = " ".join([*CHAPTERS.values(), *GUIDES.values(), *chain(*RESULTS.values())]).split()
    rest = {name: getattr(desdeo_lemoo, name) for name in desdeo_lemoo.__all__ if name not in placed}
    entries = {name: (call(name, value), " ".join(inspect.getdoc(value).split())) for name, value in rest.items()}
    parts += [listing(dict(sorted(entries.items()))), "## What the methods give"]
    for module, names in RESULTS.items():
        for name in names:
            parts += given(name, getattr(import_module(f"desdeo_lemoo.{module}"), name))
    return "\n\n".join(filter(None, parts)) + "\n"


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
