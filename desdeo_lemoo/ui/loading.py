"""Find the problem that a command names."""

import ast
import hashlib
import importlib
import json
import re
import runpy
import sys
import traceback
from contextlib import suppress
from itertools import accumulate, product
from pathlib import Path
from typing import Any

from desdeo_lemoo.core.errors import InputError, LemooError
from desdeo_lemoo.core.problem import Problem
from desdeo_lemoo.ecosystem.convert import as_problem, is_problem
from desdeo_lemoo.ecosystem.desdeo2 import read_problem, simulator_files
from desdeo_lemoo.problems import example
from desdeo_lemoo.system.lifetime import ending_with_us
from desdeo_lemoo.ui.problem_file import command_files, read_simulation, tomllib

_BLOCK_BYTES = 2**20


def load_problem(spec: str, *, trust: bool = False) -> Problem:
    """An example's name, a TOML file, `file.py:name`, `module:name`, or a DESDEO 2 problem's JSON file."""
    return _problem(spec, trust).changed(source_digest=source_digest(spec))


def source_digest(spec: str) -> str | None:
    """It changes with the problem's own files, and then the old results are void. An example has none.

    They are the file itself, its simulators' files, and the modules that a script imports from its own folder. It has
    two words, either of which may match: one for what the files mean, and one for their bytes, as older runs have it.
    """
    source = spec if spec.lower().endswith((".json", ".toml")) else spec.rpartition(":")[0]
    path = Path(getattr(sys.modules.get(source), "__file__", None) or source)
    if not path.is_file():
        return None
    named = {".toml": command_files, ".json": simulator_files}.get(path.suffix.lower())
    files = [path, *(named(path) if named else ())]
    roots = [file.parent for file in files] if path == Path(source) else [Path.cwd(), path.parent]
    meaning, digest = hashlib.sha256(), hashlib.sha256()
    for file in files:  # the list grows
        if file.suffix == ".py":
            files += [module for module in _imported_modules(file, roots) if not any(map(module.samefile, files))]
        meaning.update((meant := _without_comments(file)) or b"")
        with file.open("rb") as stream:
            while block := stream.read(_BLOCK_BYTES):
                digest.update(block)
                meaning.update(block if meant is None else b"")
    return f"{meaning.hexdigest()} {digest.hexdigest()}"


def file_stem(spec: str) -> str:
    """A file name for runs of this problem, which changes with its source. One that exists keeps its own."""
    name = re.sub(r"[^\w-]+", "-", Path(spec).name)[-60:]
    stems = [f"{name}-{word[:8]}" for word in (source_digest(spec) or "").split()] or [name]
    return next((stem for stem in stems if Path(f"{stem}.lemoo").exists()), stems[0])


def _without_comments(file: Path) -> bytes | None:
    """What a problem file or a script says, whatever its comments and layout. Any other file has None."""
    with suppress(ValueError, SyntaxError, RecursionError):  # reading it as a problem will say what is wrong
        if file.suffix.lower() == ".toml":
            return json.dumps(tomllib.loads(file.read_text(encoding="utf-8-sig")), default=str).encode()
        if file.suffix == ".py":
            return ast.unparse(ast.parse(file.read_bytes())).encode(errors="backslashreplace")
    return None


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


def _imported_modules(script: Path, roots: list[Path]) -> list[Path]:
    """Those under the folders `roots`, with their packages. Read from its import statements, so that nothing is run."""
    try:
        nodes = list(ast.walk(ast.parse(script.read_bytes())))
    except (SyntaxError, ValueError):  # running it will say so, unless it is for another Python
        return []
    stems: list[Path] = []
    for node in nodes:
        if isinstance(node, ast.Import | ast.ImportFrom):
            package, level = getattr(node, "module", None) or "", getattr(node, "level", 0)
            folders = script.absolute().parents[level - 1 : level] if level else [script.parent, *roots]
            for folder, alias in product(folders, node.names):
                first, *rest = f"{package}.{alias.name}".strip(".").split(".")
                stems += accumulate(rest, Path.joinpath, initial=folder / first)
    paths = (path for stem in stems for path in (Path(f"{stem}.py"), stem / "__init__.py"))
    return [path for path in {path.resolve(): None for path in paths} if path.is_file()]
