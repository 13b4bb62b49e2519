"""Turn the lines of an older file into the entries of the current version."""

import json
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any

import numpy as np

from desdeo_lemoo.runs.schema.explanation import explanation_from_version_1

Json = dict[str, Any]

_EQUALITY_TOLERANCE_OF_VERSION_1 = 1e-4


def from_version_1(header: Json, lines: Iterable[bytes]) -> Iterator[Json]:
    """Version 1 had one line for the whole state, and then a line per evaluation."""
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
        explanation = explanation_from_version_1(answer["explanation"])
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


MIGRATIONS: dict[int, Callable[[Json, Iterable[bytes]], Iterator[Json]]] = {1: from_version_1}


def _space(space: Json) -> Json:
    columns = zip(space["lower"], space["upper"], space["integer"], strict=True)
    variables = [{"kind": "integer" if whole else "real", "lower": a, "upper": b} for a, b, whole in columns]
    return {"names": space["names"], "variables": variables}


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
