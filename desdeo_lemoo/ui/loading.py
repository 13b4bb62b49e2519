"""Find the problem that a command names."""

import ast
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
from desdeo_lemoo.system.offspring import ending_with_us
from desdeo_lemoo.ui.problem_file import command_files, read_simulation

_BLOCK_BYTES = 2**20


def load_problem(spec: str, *, trust: bool = False) -> Problem:
    """An example's name, a TOML file, `file.py:name`, `module:name`, or a DESDEO 2 problem's JSON file."""
    return _problem(spec, trust).changed(source_digest=source_digest(spec))


def source_digest(spec: str) -> str | None:
    """It changes with the problem's own files, and then the old results are void. An example has none.

    They are the file itself, those beside it that its command names, and the modules beside a script that it imports.
    """
    source = spec if spec.lower().endswith((".json", ".toml")) else spec.rpartition(":")[0]
    path = Path(getattr(sys.modules.get(source), "__file__", None) or source)
    if not path.is_file():
        return None
    files = [path, *(command_files(path) if path.suffix.lower() == ".toml" else ())]
    digest = hashlib.sha256()
    for file in files:  # the list grows
        if file.suffix == ".py":
            files += [module for module in _imported_neighbours(file) if module not in files]
        with file.open("rb") as stream:
            while block := stream.read(_BLOCK_BYTES):
                digest.update(block)
    return digest.hexdigest()


def file_stem(spec: str) -> str:
    """A file name for runs of this problem, which changes with its source."""
    digest = source_digest(spec)
    return re.sub(r"[^\w-]+", "-", Path(spec).name)[-60:] + (f"-{digest[:8]}" if digest else "")


def _problem(spec: str, trust: bool) -> Problem:
    source, _, name = spec.rpartition(":")
    if spec.lower().endswith(".toml"):
        return read_simulation(_existing(spec), trust=trust)
    if spec.lower().endswith(".json"):
        return as_problem(read_problem(_existing(spec), trust=trust))
    if spec.endswith(".py"):
        raise InputError(f"Name the problem in the file too, as in {spec}:problem.")
    if not source:
        return example(spec)
    try:
        with ending_with_us(is_evaluation=False):  # the file may start a server for its function
            names = _names_in(source)
            if name not in names:
                raise InputError(f"{source} defines no {name!r}.")
            found = names[name]
            return as_problem(found() if callable(found) and not is_problem(found) else found)
    except LemooError:
        raise
    except Exception as error:
        raise InputError(f"Loading {spec} failed:\n{traceback.format_exc(limit=-3)}") from error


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


def _imported_neighbours(script: Path) -> list[Path]:
    """Read from its import statements, so that nothing is run."""
    try:
        nodes = list(ast.walk(ast.parse(script.read_bytes())))
    except (SyntaxError, ValueError):  # running it will say so, unless it is for another Python
        return []
    names = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    for node in nodes:
        if isinstance(node, ast.ImportFrom):
            names += [node.module or "", *(f"{node.module or ''}.{alias.name}" for alias in node.names)]
    stems = (script.parent.joinpath(*name.split(".")) for name in names if name)
    paths = (path for stem in stems for path in (stem.with_suffix(".py"), stem / "__init__.py"))
    return [path for path in dict.fromkeys(paths) if path.is_file()]
