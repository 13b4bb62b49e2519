"""A run is stored with the fields of the program's own classes. Whoever renames one must write a migration."""

import json
from dataclasses import fields, is_dataclass, replace
from typing import get_args, get_type_hints

import numpy as np

from desdeo_lemoo import LEMOOMethod, Settings
from desdeo_lemoo.core.space import Space
from desdeo_lemoo.explain.answer import Answer
from desdeo_lemoo.problems import example
from desdeo_lemoo.runs import storage
from desdeo_lemoo.runs.schema import StoredState
from desdeo_lemoo.search.history import Generation
from tests.helpers import ROOT

FIXTURES = ROOT / "tests/fixtures"


def stored_names(kind, path, within=()):
    """Each class's fields, by the keys that lead to it."""
    found = {}
    for inner in get_args(kind):
        found |= stored_names(inner, path, within)
    if is_dataclass(kind) and kind not in (Space, *within):
        found[path] = " ".join(sorted(field.name for field in fields(kind)))
        for name, inner in get_type_hints(kind).items():
            found |= stored_names(inner, f"{path}.{name}", (*within, kind))
    return found


def all_stored_names():
    found = stored_names(Answer, "answer") | stored_names(Settings, "state.settings")
    for name, field in StoredState.model_fields.items():
        found |= stored_names(field.annotation, f"state.{name}")
    return found | {"answer.history": " ".join(Generation._fields)}


def test_the_stored_classes_keep_the_formats_names():
    assert all_stored_names() == json.loads((FIXTURES / "format-3-names.json").read_text())


def test_a_file_of_version_3_is_written_as_it_was_read():
    path = FIXTURES / "format-3.lemoo"
    written = storage.lines(storage.read(path).run)
    assert list(map(json.loads, written)) == list(map(json.loads, path.read_bytes().splitlines()))


def test_numpys_values_in_an_answer_are_stored_as_pythons(tmp_path, crash_run):
    method = LEMOOMethod.continuing(crash_run)
    of_numpy = {"found_at": np.int64(3), "improving": np.True_, "notes": np.array(["A note."])}
    method.run.answers[-1] = replace(method.answers[-1], **of_numpy)
    method.save(tmp_path / "run")
    answer = LEMOOMethod.load(tmp_path / "run", example("crash")).answers[-1]
    assert answer.found_at == 3 and answer.improving is True and answer.notes == ("A note.",)
