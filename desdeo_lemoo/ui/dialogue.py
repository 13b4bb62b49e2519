"""The dialogues of `lemoo solve` and `lemoo rank`."""

import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from desdeo_lemoo.core.errors import InputError
from desdeo_lemoo.explain.advice.comparison import compare
from desdeo_lemoo.explain.answer import estimation_note
from desdeo_lemoo.explain.builds.reliability import Reliability
from desdeo_lemoo.explain.design import objective_table, variable_table
from desdeo_lemoo.explain.wording.document import Items, Printable, as_text, joined
from desdeo_lemoo.methods.advice import AdvisingMethod, offered_test, untested
from desdeo_lemoo.methods.lemoo import LEMOOMethod
from desdeo_lemoo.methods.ranking import RankingMethod
from desdeo_lemoo.ui.arguments import typed_values
from desdeo_lemoo.ui.terminal import progress_bar, tell, worded

_COMMANDS = [
    "try X1,X2,... evaluates a design of your own, and try NAME=VALUE changes the current one",
    "improve N says what it costs to improve objective number N",
    "reach N VALUE finds the smallest change that takes objective N to VALUE",
    "certify N spends up to N more evaluations on testing the ranges, and any untested units",
    "assess +-5% or assess NAME=+-5% tests built units of the current design with those tolerances",
    "centre shows the design in the middle of the ranges",
    "compare shows what changed since the answer before",
    "done ends with the current design",
]


def reference_dialogue(method: LEMOOMethod) -> None:
    """Section 5 of the XLEMOO paper: a reference point, its answer, perhaps a design of one's own, and again."""
    request, scale = _begin(method), method.scale
    if method.run.answers:
        print(_text(request))
    else:
        notes = [estimation_note(scale)] if scale.estimated else []
        print(as_text([objective_table(scale, {"Ideal": scale.ideal, "Nadir": scale.nadir}), *notes]))
    how = "Type the value that you hope for in each objective, separated by commas. Or:"
    _converse(method, how, "reference point> ", typed_values)


def ranking_dialogue(method: RankingMethod) -> None:
    print(_text(_begin(method)))
    how = "Type the candidates' numbers, best first, as in: 2 0 1=3. An = is a tie; those left out come last. Or:"
    _converse(method, how, "ranking> ", _ranking)


def _text(reply: Any) -> str:
    """A response that has no text of its own shows its answer."""
    return worded(reply if isinstance(reply, Printable | list) else reply.answer, in_dialogue=True)


def _ranking(line: str) -> list[list[int | str]]:
    tiers = re.split(r"[\s,;>]+", re.sub(r"\s*=\s*", "=", line.strip("[], ")))
    return [[int(index) if index.isdecimal() else index for index in tier.split("=")] for tier in tiers]


def _begin(method: AdvisingMethod) -> Any:
    method.reopen()
    with progress_bar(method):
        return method.iterate() if method.interrupted else method.start()


def _converse(method: AdvisingMethod, how: str, prompt: str, read: Callable[[str], Any]) -> None:
    print(f"\n{as_text([how, Items(_COMMANDS)])}")
    line = ""
    while True:
        try:
            line = input(f"\n{prompt}").strip()
        except EOFError:
            break
        if line.lower() in ("done", "quit", "exit", "q"):
            break
        try:
            with progress_bar(method):
                reply = _reply(method, line, read) if line else [how, Items(_COMMANDS)]
            print(f"\n{_text(reply)}")
        except InputError as error:
            tell(str(error))
    if line.lower() == "done":
        _offer_test(method)
    if method.run.answers:
        earlier = None if line.lower() == "done" else method.chosen  # only a decision replaces a decision
        final = earlier or method.iterate({"satisfied": True})
        message = final.content["message"] + " You chose it earlier." * (earlier is not None)
        tables = (
            variable_table(method.run.archive.space, {"Value": final.variables}),
            objective_table(method.scale, {"Value": final.objectives}),
        )
        print(f"\n{as_text([message, *tables])}")


def _offer_test(method: AdvisingMethod) -> None:
    count = offered_test(method.run)
    if count is None or method.problem.model is None:
        return
    has_bound = method.run.answer().explanation.region.lower_bound
    if not (what := [part for part in untested(method.run) if part != "ranges" or not has_bound]):
        return
    with suppress(EOFError):
        question = f"\nIts {joined(what)} are not tested. Spend up to {count} evaluations on a test? [y/N] "
        if input(question).strip().lower() in ("y", "yes"):
            with progress_bar(method):
                tested = method.certify(count)
            print(f"\n{_text(tested)}")


def assessed(
    method: AdvisingMethod, scatter: str | None, design: str | None = None, evaluations: int | None = None
) -> Reliability:
    """`method.assess`, for what was typed."""
    given = typed_values(scatter) if scatter and "=" in scatter else scatter
    if isinstance(given, list):
        raise InputError(f"Name the variable of each tolerance, as in R1=+-5%,R2=+-1%, unlike {scatter!r}.")
    return method.assess(given, design and _design(method, design), evaluations)


def _design(method: AdvisingMethod, text: str) -> Any:
    """Values by name change the current design."""
    answers, values = method.run.answers, typed_values(text)
    if text.strip().lower() in ("centre", "center"):
        if not answers or answers[-1].centre is None:
            raise InputError("There is no centre, since no good design has been evaluated within the ranges.")
        return answers[-1].centre.variables
    if isinstance(values, dict) and answers:
        return method.run.archive.space.values(answers[-1].variables) | values
    return values


def _reply(method: AdvisingMethod, line: str, read: Callable[[str], Any]) -> object:
    def objective(word: str) -> str | int:
        return {str(i + 1): i for i in range(len(method.scale.names))}.get(word, word)

    command, _, rest = line.partition(" ")
    match command.lower():
        case "try":
            return method.evaluate(_design(method, rest))
        case "assess":
            return assessed(method, rest.strip() or None)
        case "centre" | "center":
            centre = _design(method, command)
            return [variable_table(method.run.archive.space, {"Centre": centre})]
        case "certify":
            if not rest.strip().isdecimal():
                raise InputError("Say how many evaluations the test may take, as in: certify 60")
            return method.certify(int(rest))
        case "improve":
            return method.trade_off(objective(rest.strip()))
        case "reach":
            which, _, value = rest.strip().rpartition(" ")
            return method.counterfactual(objective(which.strip()), value)  # type: ignore[arg-type]
        case "compare":
            if len(method.run.answers) < 2:
                raise InputError("There are no two answers to compare yet.")
            return compare(*method.run.answers[-2:])
    return method.iterate(read(line))
