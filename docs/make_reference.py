"""Write docs/reference.md from the docstrings. Run it after changing a public name; a test checks that you did."""

import ast
import copy
import inspect
import re
from functools import cache
from importlib import import_module
from pathlib import Path

import desdeo_lemoo

PAGE = Path(__file__).with_name("reference.md")
RESULTS = {
    "explain.answer": ["Answer"],
    "explain.regions.region": ["Region"],
    "explain.rules": ["Rule"],
    "explain.advice.trade_offs": ["TradeOff"],
    "runs.step": ["Progress"],
}
"""Classes that users get, and never make."""
ONLY_MADE = ("Problem", "Variable", "Preference")
"""Users make these and pass them on, so their members are of no interest."""
GUIDES = {
    "Executable": "slow-simulations.md#how-a-command-is-run",
    "Real": "simulations.md#kinds-of-variable",
    "Settings": "settings.md",
    "Simulation": "simulations.md",
    "TableProblem": "tables.md#explaining-any-table",
    "WebApiMethod": "desdeo.md#in-desdeo-webapi",
}
"""A page says the rest of these docstrings, so only their first paragraph is shown."""
INNER = {
    "Answer": "as_of build_blocks limits_missed remarks verdict solutions unmet values",
    "Box": "clipped cut",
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


def members(node: ast.ClassDef) -> dict[str, str]:
    """A line for each public method and attribute that has a docstring."""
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
            lines[name] = f"- `{title}`: {' '.join(text.split())}"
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


def section(name: str, value: object, is_made: bool = True) -> list[str]:
    node = definitions(value.__module__)[name]
    if isinstance(node, ast.FunctionDef):
        return [f"### {name}", f"`{signature(name, node)}`", ast.get_docstring(node)]
    bases = [base for base in value.__mro__ if base.__module__.startswith("desdeo_lemoo")]
    nodes = [found for base in bases if (found := definitions(base.__module__).get(base.__name__))]
    lines = {key: line for base in reversed(nodes) for key, line in members(base).items()}
    call = constructor(name, nodes) if is_made and name not in ("Settings", "SolutionResponse") else None
    if name in GUIDES:
        summary = re.split(r"\n\n| docs/", ast.get_docstring(node))[0]
        return [f"### {name}", call and f"`{call}`", f"{summary} See [the guide]({GUIDES[name]})."]
    if any(base.__name__ in ONLY_MADE for base in bases):
        lines = {}
    if name == "LEMOOMethod":  # its base classes leave these two types open
        kinds = {"-> Request": "-> ReferencePointRequest", "-> Response": "-> SolutionResponse"}
        lines = {key: re.sub("|".join(kinds), lambda found: kinds[found[0]], line) for key, line in lines.items()}
    if name == "RankingMethod":  # it shares the rest with LEMOOMethod
        lines = members(node)
    listing = "\n".join(lines[key] for key in sorted(lines) if key not in INNER.get(name, "").split())
    fields = [ast.unparse(item.target) for item in node.body if isinstance(item, ast.AnnAssign)]
    plain = [f"`{field}`" for field in fields if field not in lines and not field.startswith("_")]
    rest = f"It also has {', '.join(plain)}." if plain and not is_made else None
    return [f"### {name}", call and f"`{call}`", ast.get_docstring(node), listing, rest]


def reference() -> str:
    parts = ["# API reference", "This page is made from the docstrings. `help()` also shows the arguments' types."]
    parts.append("## Imported from `desdeo_lemoo`")
    for name in sorted(desdeo_lemoo.__all__, key=str.casefold):
        if name not in ("RuleSetExplanation", "SolutionResponse"):
            parts += section(name, getattr(desdeo_lemoo, name))
    parts.append("## What the methods give")
    given = {"methods.protocol.requests": ["SolutionResponse"], "explain.explanation": ["RuleSetExplanation"]} | RESULTS
    for module, names in given.items():
        for name in names:
            parts += section(name, getattr(import_module(f"desdeo_lemoo.{module}"), name), is_made=False)
    return "\n\n".join(filter(None, parts)) + "\n"


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
