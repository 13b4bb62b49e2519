"""Turn the lines of an older file into the entries of the current version."""

import json
from collections.abc import Iterable, Iterator
from itertools import islice

import numpy as np

from desdeo_lemoo.preferences.reference_point import ReferencePoint
from desdeo_lemoo.runs.schema import MAY_BE_CODE, Json

_EQUALITY_TOLERANCE_OF_VERSION_1 = 1e-4
_LATER_SETTINGS = {
    "total_budget": None, "solutions": None, "reliability": 0.95, "over_scenarios": "worst", "resolution": 0.0,
}  # fmt: skip
"""What runs without them had, whatever their defaults become."""


def from_version_1(header: Json, lines: Iterable[bytes]) -> Iterator[Json]:
    """To version 2. Version 1 had one line for the whole state, and then a line per evaluation."""
    lines = iter(lines)
    state = json.loads(next(lines, b""))
    header["checkpoint"] = state["is_checkpoint"]
    yield {"space": _space(state["space"])}

    tolerances = _equality_tolerances(state["constraint_names"] or ())
    count = 0

    def evaluations() -> Iterator[Json]:
        nonlocal count
        for line in filter(lambda line: line.endswith(b"\n"), lines):
            # After a failed write, version 1 appended the next evaluation to the torn line.
            evaluation = json.loads(line[max(line.rfind(b'{"design":'), 0) :])
            if evaluation["constraints"] and tolerances.any():
                evaluation["constraints"] = (evaluation["constraints"] - tolerances).tolist()
            count += 1
            yield evaluation

    stream = evaluations()
    yield from ({"evaluation": evaluation} for evaluation in islice(stream, state["settled"]))
    results = list({tuple(evaluation["design"]): evaluation for evaluation in stream}.values())
    if count < (promised := max(header["evaluations"], state["settled"])):
        raise ValueError(f"it holds {count} of its {promised} evaluations")

    for number, answer in enumerate(state["answers"], 1):
        explanation = _explanation(answer["explanation"])
        yield {"answer": answer | {"number": number, "scale": _scale(answer["scale"]), "explanation": explanation}}
    kept = ("seed", "steps", "settings", "own_code", "label", "constraint_names", "rankings", "question", "task")
    yield {
        "state": {name: state[name] for name in kept}
        | dict.fromkeys(("source_digest", "noisy", "waiting"))
        | {
            "scale": state["scale"] and _scale(state["scale"]),
            "decision": state["chosen"] and _decision(state["chosen"], state["answers"]),
            "finished": state["chosen"] is not None,
            "spent_before_restart": state["charged"],
            "results": results,
        }
    }


def from_version_2(header: Json, entries: Iterator[Json]) -> Iterator[Json]:
    """Version 2 had the archive's rows, and beside them the results and waiting designs of an unfinished step."""
    yield next(entries, {})
    read: dict[str, list[Json]] = {"evaluation": [], "answer": []}
    states, rows, answered, state = 0, 0, 0, Json()
    for entry in entries:
        ((kind, content),) = entry.items()
        if kind == "state":
            states, rows, answered, state = states + 1, len(read["evaluation"]), len(read["answer"]), content
        elif kind == "result":
            state["results"].append(content)
            if (asked := content.get("asked") or content["design"]) in (state["waiting"] or ()):
                state["waiting"].remove(asked)
        elif kind == "waiting":
            state["waiting"] = content
        else:
            read[kind].append(content)
    if not state or states < header.get("states", 1):
        raise ValueError("its end is missing")

    # A step that had to start again had moved what it had paid for into the archive.
    evaluations, owed = read["evaluation"][:rows] + state.pop("results"), state.pop("spent_before_restart")
    while owed > 0 and rows > 0:
        rows, owed = rows - 1, owed - evaluations[rows - 1].get("cost", 1)
    for number, evaluation in enumerate(evaluations, 1):
        yield from _trial_entries(number, evaluation, is_in_step=number > rows)
    for number, design in enumerate(state.pop("waiting") or (), len(evaluations) + 1):
        yield {"trial": {"number": number, "purpose": "search", "state": "waiting", "turn": number, "design": design}}
    yield from ({"answer": _answer(answer)} for answer in read["answer"][:answered])
    header["states"] = 1
    state.pop("doubtful", None)  # the log shows these failures
    if state["decision"]:
        _number(state["decision"]["design"])
    settings = {name: value for name, value in state["settings"].items() if value or name not in MAY_BE_CODE}
    yield {"state": state | {"settings": _LATER_SETTINGS | settings, "step_turn": rows + 1}}


def _answer(answer: Json) -> Json:
    region = answer["explanation"]["region"]  # a reason no longer says how to test, which the page could not follow
    region["reason"] = region["reason"].removesuffix(", which certify() can buy")
    of_families = (family["design"] for family in answer["explanation"].get("families", ()))
    for design in filter(None, [answer["design"], answer.get("baseline"), *answer["alternatives"], *of_families]):
        _number(design)
    if answer.get("stated") is None and answer["reference"] is not None:  # version 1 knew only reference points
        answer["stated"] = {"kind": ReferencePoint.kind, "rows": [answer["reference"]]}
    return answer


def _number(design: Json) -> None:
    """The trials were in the archive's order."""
    design["number"] = design["row"] + 1


def _trial_entries(number: int, evaluation: Json, is_in_step: bool) -> Iterator[Json]:
    """Its purpose was not stored. Each gets a turn of its own, which keeps the archive's order."""
    is_ours = evaluation.get("cost", 1) > 0
    design = evaluation.get("asked") or evaluation["design"]
    trial = {"number": number, "purpose": "search" if is_ours else "own", "turn": number, "design": design}
    if is_in_step and is_ours:
        yield {"trial": trial | {"state": "waiting"}}
    result = {name: value for name, value in evaluation.items() if name not in ("design", "asked", "retries")}
    state = "done" if evaluation.get("failure") is None else "failed"
    yield {"trial": trial | {"state": state, "result": result | {"made": evaluation["design"]}}}


def _space(space: Json) -> Json:
    columns = zip(space["lower"], space["upper"], space["integer"], strict=True)
    variables = [{"kind": "integer" if whole else "real", "lower": a, "upper": b} for a, b, whole in columns]
    return {"names": space["names"], "variables": variables}


def _explanation(explanation: Json) -> Json:
    """The rules of version 1 were measured on the archive alone, so they become descriptions of it."""
    outcome = "in the H-group" if explanation["published"] else "good"
    described = {"couplings": [], "evidence": "archive", "samples": 0, "outcome": outcome}
    return {name: value for name, value in explanation.items() if name != "space"} | {
        "printed": explanation["solution"],
        "region": explanation["region"] | {"choices": {}},
        "rules": [rule | described for rule in explanation["rules"]],
    }


def _scale(scale: Json) -> Json:
    """Version 1 did not say which ends were estimated, but those are the ones that its payoff table gives."""
    scale, ends = dict(scale), None
    if scale.pop("estimated"):
        sign = np.where(scale["maximize"], -1, 1)
        table = sign * np.array(scale["payoff"] or [scale["ideal"], scale["nadir"]])
        ends = [
            (sign * scale["ideal"] == table.min(axis=0)).tolist(),
            (sign * scale["nadir"] == table.max(axis=0)).tolist(),
        ]
    return scale | {"estimated_ends": ends}


def _decision(design: Json, answers: list[Json]) -> Json:
    """Version 1 did not say which answer was chosen, so it is the latest that has the design, or else offers it."""
    offers = [
        (offered is answer["design"], number)
        for number, answer in enumerate(answers, 1)
        for offered in (answer["design"], *answer["alternatives"])
        if offered["row"] == design["row"]
    ]
    return {"design": design, "answer": max(offers)[1] if offers else None}


def _equality_tolerances(names: Iterable[str]) -> np.ndarray:
    """Version 1 stored the two sides of a DESDEO 2 equality with its tolerance added."""
    return _EQUALITY_TOLERANCE_OF_VERSION_1 * np.array([n.endswith((" (upper side)", " (lower side)")) for n in names])
