"""Find the problem that a command names."""

import hashlib
import importlib
import re
import runpy
import sys
import traceback
from pathlib import Path
from typing import Any

from desdeo_lemoo.core.errors import InputError, LemooError
from desdeo_lemoo.core.problem import Problem
from desdeo_lemoo.ecosystem.convert import as_problem, is_problem
from desdeo_lemoo.ecosystem.desdeo2 import read_problem
from desdeo_lemoo.problems import example


def load_problem(spec: str, *, trust: bool = False) -> Problem:
    """An example's name, `file.py:name`, `module:name`, or a DESDEO 2 problem's JSON file."""
    source, _, name = spec.rpartition(":")
    if spec.lower().endswith(".json"):
        return as_problem(read_problem(_existing(spec), trust=trust))
    if spec.endswith(".py"):
        raise InputError(f"Name the problem in the file too, as in {spec}:problem.")
    if not source:
        return example(spec)
    try:
        names = _names_in(source)
        if name not in names:
            raise InputError(f"{source} defines no {name!r}.")
        found = names[name]
        return as_problem(found() if callable(found) and not is_problem(found) else found)
    except LemooError:
        raise
    except Exception as error:
        raise InputError(f"Loading {spec} failed:\n{traceback.format_exc(limit=-3)}") from error


def file_stem(spec: str) -> str:
    """A file name for runs of this problem. It changes with the problem's own file, whose old results are void."""
    source = spec if spec.lower().endswith(".json") else spec.rpartition(":")[0]
    path = Path(getattr(sys.modules.get(source), "__file__", None) or source)
    digest = f"-{hashlib.sha256(path.read_bytes()).hexdigest()[:8]}" if path.is_file() else ""
    return re.sub(r"[^\w-]+", "-", Path(spec).name)[-60:] + digest


def _existing(name: str) -> Path:
    if not Path(name).is_file():
        raise InputError(f"There is no file {name}.")
    return Path(name)


def _names_in(source: str) -> dict[str, Any]:
    if source.endswith(".py"):
        sys.path.insert(0, str(_existing(source).resolve().parent))
        # Functions of a script that is run, not imported, are sent to workers whole.
        return runpy.run_path(source, run_name="lemoo_problem")
    sys.path.insert(0, str(Path.cwd()))
    return vars(importlib.import_module(source))
