"""Constraints as people write them, such as `ribs * diameter <= 200`. They are parsed, and never run as code."""

import ast
import re
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import reduce
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np

from desdeo_lemoo.core.errors import InputError, prefixed
from desdeo_lemoo.core.formulas import FUNCTIONS, Comparison, Expression, Says
from desdeo_lemoo.core.inputs import as_truth, not_one_of
from desdeo_lemoo.core.variables import Choice, Variable

MAX_LENGTH = 20_000
_MOSTLY = 0.5 + 1e-9
"""A verdict is 1 or 0, and holds from here on, so that a design's replicates must mostly meet it."""

_OPERATORS = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.Pow: "**"}
_RELATIONS = {ast.LtE: "<=", ast.Lt: "<", ast.GtE: ">=", ast.Gt: ">", ast.Eq: "==", ast.NotEq: "!="}
_SPELLINGS = {"≤": "<=", "≥": ">=", "≠": "!=", "\u2212": "-", "\u00d7": "*", "·": "*", "^": "**"}

Parsed = TypeVar("Parsed")


def parse_constraint(
    text: str,
    variables: Mapping[str, Variable],
    outputs: Collection[str] = (),
    is_output: Callable[[str], bool] = lambda name: True,
) -> list[Comparison]:
    """Any name that is not a variable's is an output's. `outputs` are those that may have spaces or signs in them.

    Where all the outputs are known, `is_output` tells them from text that has no quotes, as in `phase == solid`.
    """
    return _parsed(text, "constraint", _Parser(variables, outputs, is_output).comparisons)


def parse_objective(text: str, variables: Mapping[str, Variable], outputs: Collection[str]) -> Comparison:
    """Its left side is the formula."""
    return _parsed(text, "objective", _Parser(variables, outputs, lambda name: True).objective)


def is_formula(text: str, variables: Collection[str]) -> bool:
    """Outputs have names such as `L/D` and `mass (kg)`, so a formula needs a function or a spaced operator."""
    only_variables = {*re.findall(r"(?<![\w.])[^\W\d]\w*", text)} <= {*variables} and re.search(r"\w *[-+*/^]", text)
    marks = rf"\s(\*\*|[-+*/^])\s|(?<!\w)({'|'.join(FUNCTIONS)})\(|`.+`"
    return text not in variables and bool(only_variables or re.search(marks, text))


def parse_condition(text: str, variables: Mapping[str, Variable]) -> Comparison:
    """One comparison for all of it, which is false where it names an unused variable."""
    return _parsed(text, "condition", _Parser(variables, (), lambda name: True).condition)


def _parsed(text: str, what: str, parse: Callable[[str], Parsed]) -> Parsed:
    if not isinstance(text, str):
        raise InputError(f"A {what} is text, such as 'width <= 250', not {text!r}.")
    try:
        if len(text) > MAX_LENGTH:
            raise InputError(f"it is longer than {MAX_LENGTH:,} characters")
        return parse(" ".join(text.split()))
    except InputError as error:
        cause = str(error).rstrip(".")
    except (SyntaxError, ValueError):
        sides = "" if what == "objective" else "two sides with <=, >= or == between them, "
        cause = f"write {sides}* for products, and `backticks` around odd names"
    except (RecursionError, MemoryError, OverflowError):
        cause = "it is nested too deeply, or a number is too large"
    raise InputError(f"Cannot read the {what} {text[:200]!r}: {cause}{'' if cause.endswith('?') else '.'}")


def _links(node: Any) -> list[Any]:
    """A chain such as `1 <= a <= 3` is two comparisons."""
    if not isinstance(node, ast.Compare):
        return [node]
    if not all(type(op) in _RELATIONS for op in node.ops):
        raise SyntaxError
    sides = pairwise([node.left, *node.comparators])
    return [ast.Compare(left, [op], [right]) for op, (left, right) in zip(node.ops, sides, strict=True)]


def _joined(margins: Iterable[Expression], word: str) -> Expression:
    return reduce(lambda first, second: (*first, *second, (word, 2)), margins)


class _Parser:
    def __init__(
        self, variables: Mapping[str, Variable], outputs: Collection[str], is_output: Callable[[str], bool]
    ) -> None:
        self.is_output = is_output
        self.variables, self.declared = variables, sorted({*variables, *outputs}, key=lambda name: (-len(name), name))
        self.aliases: dict[str, str] = {}
        self.conditional: list[str] = []
        """The conditional variables that have been met outside of any inner comparison."""

    def comparisons(self, text: str) -> list[Comparison]:
        tree = self._tree(text)
        is_list = isinstance(tree, ast.BoolOp) and isinstance(tree.op, ast.And)
        parts = [link for part in (getattr(tree, "values", []) if is_list else [tree]) for link in _links(part)]
        found = [self._comparison(text if len(parts) == 1 else self._text(part), part) for part in parts]
        if not all(comparison.names for comparison in found):
            raise InputError("it names no variable or output")
        return found

    def condition(self, text: str) -> Comparison:
        if not (condition := Comparison(text, self._logic(self._tree(text)), ">=", (0.0,))).names:
            raise InputError("it names no variable")
        return condition

    def objective(self, text: str) -> Comparison:
        if not (formula := Comparison(text, self._postfix(self._tree(text)), "<=", (0.0,))).names:
            raise InputError("it names no variable or output")
        for name in self.conditional:
            raise InputError(f"{name!r} has no value unless {self.variables[name].when}. Use `off` in place of `when`")
        return formula

    def _tree(self, text: str) -> ast.expr:
        # Every name gets an alias, so that one with spaces, or a keyword such as `yield`, can be parsed too.
        names = [rf"(?<![\w.]){re.escape(name)}(?![\w(])" for name in self.declared if name in text]
        token = "|".join([r"\"[^\"]*\"|'[^']*'|`[^`]+`", *names, r"(?<![\w.])[^\W\d]\w*"])
        source = re.sub(token, self._aliased, text).translate(str.maketrans(_SPELLINGS))
        return ast.parse(re.sub(r"(?<![<>=!])=(?![=<>])", "==", source), mode="eval").body

    def _comparison(self, text: str, node: ast.expr) -> Comparison:
        if not isinstance(node, ast.Compare):
            return Comparison(text, self._logic(node), ">=", (0.0,))
        if verdict := self._verdict(node):  # a limit halfway, which a model can aim at, unlike an equality
            term, holds = verdict
            return Comparison(text, (term,), ">=" if holds else "<=", (_MOSTLY if holds else 1 - _MOSTLY,))
        self.conditional = []
        left, right = self._sides(node)
        found = Comparison(text, left, _RELATIONS[type(node.ops[0])], right, tuple(dict.fromkeys(self.conditional)))
        for name in found.conditional:
            # Such a constraint would lapse for all of its terms as soon as one is unused.
            is_sum = any(isinstance(term, tuple) and term[0] in ("+", "-", "min", "max") for term in left + right)
            conditions = {getattr(self.variables.get(other), "when", None) for other in found.names}
            if (is_sum and len(conditions) > 1) or (found.relation == "==" and self.variables[name].ordered):
                raise InputError(
                    f"{name!r} has no value unless {self.variables[name].when}, so it cannot be in an equality, or "
                    "of a sum with others. For an amount that may be none, use `off` in place of `when`"
                )
        return found

    def _logic(self, node: ast.expr, is_factor: bool = False) -> Expression:
        """A margin, which is 0 or more where the comparisons hold."""
        outer, self.conditional = self.conditional, []
        match node:
            case ast.BoolOp(op=op, values=parts):
                margin = _joined(map(self._logic, parts), "and" if isinstance(op, ast.And) else "or")
            case ast.UnaryOp(op=ast.Not(), operand=operand):
                margin = (*self._logic(operand), ("not", 1))
            case ast.Compare():
                margin = _joined((self._link(link, is_factor) for link in _links(node)), "and")
            case _:
                raise SyntaxError
        self.conditional = outer
        return margin

    def _link(self, link: ast.Compare, is_factor: bool) -> Expression:
        if verdict := self._verdict(link):
            return verdict[0], _MOSTLY if verdict[1] else 1 - _MOSTLY, (">=" if verdict[1] else "<=", 2)
        (left, right), relation = self._sides(link), _RELATIONS[type(link.ops[0])]
        for name in left + right if relation in ("==", "!=") and not is_factor else ():
            variable = self.variables.get(name) if isinstance(name, str) else None
            if (
                variable
                and not variable.discrete
                and not {left, right} < {(name,), (variable.lower,), (variable.upper,)}
            ):
                raise InputError(
                    f"a search never meets {self._text(link)} exactly. Give {name!r} a `step` or an `off`, or use <="
                )
        return *left, *right, (relation, 2)

    def _text(self, link: ast.expr) -> str:
        return re.sub(r"_\d+_", lambda alias: self.aliases.get(alias[0], alias[0]), ast.unparse(link))

    def _aliased(self, token: re.Match[str]) -> str:
        is_value = token.string[: token.start()].rstrip().endswith("=")  # as in gate == or
        if token[0] in ("and", "or", "not") and token[0] not in self.declared and not is_value:
            return token[0]
        if token[0][0] in "\"'":
            self.aliases[alias := f"_{len(self.aliases)}_"] = token[0][1:-1]
            return repr(alias)
        self.aliases[alias := f"_{len(self.aliases)}_"] = token[0].strip("`")
        return alias

    def _verdict(self, link: ast.Compare) -> tuple[str | Says, bool] | None:
        """For an output that is compared with true, false or text: what is 1 or 0, and whether it must be 1."""
        left, right, equal = link.left, link.comparators[0], isinstance(link.ops[0], ast.Eq)
        if not (equal or isinstance(link.ops[0], ast.NotEq)):
            return None
        if any(isinstance(side, ast.Name) and self._name(side) in self.variables for side in (left, right)):
            return None
        for named, other in ((left, right), (right, left)):
            if not isinstance(named, ast.Name) or not self.is_output(name := self._name(named)):
                continue
            if isinstance(other, ast.Constant) and isinstance(other.value, str):
                return Says(name, self.aliases[other.value]), equal
            if isinstance(other, ast.Name) and (word := self._name(other)) not in self.declared:
                if (truth := as_truth(word)) is not None:
                    return name, truth == equal
                if word != "pi" and not self.is_output(word):
                    return Says(name, word), equal
        return None

    def _sides(self, link: ast.Compare) -> tuple[Expression, Expression]:
        """A choice is compared by the index of the value that it is compared with."""
        left, right = link.left, link.comparators[0]
        for named, other in ((left, right), (right, left)):
            if isinstance(named, ast.Name) and isinstance(choice := self.variables.get(self._name(named)), Choice):
                if not isinstance(link.ops[0], ast.Eq | ast.NotEq) or not isinstance(other, ast.Constant | ast.Name):
                    break
                label = self._name(other) if isinstance(other, ast.Name) else other.value
                with prefixed("the choice "):
                    self.conditional += [self._name(named)] if choice.when else []
                    return (self._name(named),), (choice.number(self.aliases.get(str(label), label)),)
        return self._postfix(left), self._postfix(right)

    def _name(self, node: ast.Name) -> str:
        return self.aliases.get(node.id, node.id)

    def _postfix(self, node: ast.expr) -> Expression:
        # A long sum is a deep tree along its left side, which is walked without recursion.
        rest: list[Expression] = []
        while isinstance(node, ast.BinOp) and type(node.op) in _OPERATORS:
            rest.append((*self._postfix(node.right), (_OPERATORS[type(node.op)], 2)))
            node = node.left
        return (*self._operand(node), *(term for part in reversed(rest) for term in part))

    def _operand(self, node: ast.expr) -> Expression:
        match node:
            case ast.Constant(value=int() | float() as number):
                return (float(number),)
            case ast.Name():
                if isinstance(self.variables.get(name := self._name(node)), Choice):
                    raise InputError(f"{name!r} is a choice, which can only be compared to a value with == or !=")
                if name in self.variables and self.variables[name].when:
                    self.conditional.append(name)
                constants = {"pi": np.pi, "True": 1.0, "true": 1.0, "False": 0.0, "false": 0.0}
                return (name if name in self.declared else constants.get(name, name),)
            case ast.UnaryOp(op=ast.USub() | ast.UAdd() as sign, operand=operand):
                return (*self._postfix(operand), *([("negative", 1)] if isinstance(sign, ast.USub) else []))
            case ast.Compare() | ast.BoolOp() | ast.UnaryOp(op=ast.Not()):
                return (*self._logic(node, is_factor=True), ("holds", 1))
            case ast.Call(func=ast.Name() as function, args=[_, *_] as arguments, keywords=[]):
                if (name := self._name(function)) not in FUNCTIONS:
                    raise InputError(f"the function {not_one_of(name, FUNCTIONS)}")
                if name == "count":
                    return (*(term for part in arguments for term in self._logic(part)), (name, len(arguments)))
                if len(arguments) > 1 and name not in ("min", "max"):
                    raise InputError(f"{name} takes one value")
                return (*(term for argument in arguments for term in self._postfix(argument)), (name, len(arguments)))
        raise SyntaxError
