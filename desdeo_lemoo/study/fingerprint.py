"""Digests of what a result depends on, so that a study never takes an old result for a new one."""

import dataclasses
import hashlib
import inspect
import sys
import sysconfig
from collections.abc import Iterator, Mapping
from functools import cache, partial
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

_PACKAGE = Path(__file__).parents[1]
_LIBRARIES = (_PACKAGE, *(Path(sysconfig.get_path(name)) for name in ("stdlib", "purelib", "platlib")))


@cache
def package_digest() -> str:
    """Our own code, which can change in a checkout while its version number does not."""
    sources = sorted(_PACKAGE.rglob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:16]


def fingerprint(value: Any) -> str:
    """The same in every process for equal data and equal code.

    A user's function counts with its bytecode and all that it refers to. A library's counts by its name and version.
    A pickle would not do: it holds functions by name or with their line numbers, and sets in any order.
    """
    digest, seen, waiting = hashlib.sha256(), dict[int, tuple[int, Any]](), [value]
    while waiting:
        item = waiting.pop()
        if item is None or isinstance(item, bool | int | float | complex | str | bytes | np.generic):
            digest.update(ascii(item).encode() + b",")
        elif id(item) in seen and not isinstance(item, tuple):  # whether equal tuples are shared is Python's choice
            digest.update(b"@%d," % seen[id(item)][0])
        else:
            if not isinstance(item, tuple):
                seen[id(item)] = len(seen), item  # held, so that its id is not used again
            parts = list(_parts(item))
            digest.update(f"{type(item).__qualname__}({len(parts)}".encode())
            waiting += parts
    return digest.hexdigest()


def _parts(item: Any) -> Iterator[Any]:
    if isinstance(item, list | tuple):
        yield from item
    elif isinstance(item, set | frozenset):
        yield from sorted(map(fingerprint, item))
    elif isinstance(item, Mapping):
        yield from item.items()
    elif isinstance(item, np.ndarray):
        yield from (item.shape, str(item.dtype), item.tolist() if item.dtype.hasobject else item.tobytes())
    elif isinstance(item, partial):
        yield from (item.func, item.args, item.keywords)
    elif isinstance(item, MethodType):
        yield from (item.__func__, item.__self__)
    elif isinstance(item, CodeType | FunctionType | ModuleType | type):
        yield from _code_parts(item)
    elif dataclasses.is_dataclass(item):  # its fields, without what it has cached
        yield from (type(item), *(getattr(item, field.name, None) for field in dataclasses.fields(item)))
    elif isinstance(item, property | staticmethod | classmethod) or hasattr(item, "__wrapped__"):
        yield item.fget if isinstance(item, property) else item.__wrapped__
    else:
        yield from (type(item), _state(item))


def _code_parts(item: CodeType | FunctionType | ModuleType | type) -> Iterator[Any]:
    if isinstance(item, CodeType):
        yield from (item.co_code, item.co_consts, item.co_names)
        return
    module = item if isinstance(item, ModuleType) else sys.modules.get(item.__module__)
    yield getattr(item, "__qualname__", item.__name__)
    if isinstance(item, FunctionType):
        yield from (item.__defaults__, item.__kwdefaults__, *(_content(cell) for cell in item.__closure__ or ()))
    if module is not None and _is_library(module):
        yield module.__name__, str(getattr(sys.modules.get(module.__name__.partition(".")[0]), "__version__", ""))
    elif isinstance(item, FunctionType):
        yield item.__code__
        yield [item.__globals__[name] for name in _names(item.__code__) if name in item.__globals__]
    else:
        yield getattr(item, "__bases__", ())
        yield {name: part for name, part in vars(item).items() if not name.startswith("__") or inspect.isroutine(part)}


def _is_library(module: ModuleType) -> bool:
    file = getattr(module, "__file__", None)
    if module.__name__ == "__main__" or file is None:
        return module.__name__ in sys.stdlib_module_names
    return _is_in_a_library(file)


@cache
def _is_in_a_library(file: str) -> bool:
    return "site-packages" in Path(file).parts or any(Path(file).is_relative_to(root) for root in _LIBRARIES)


def _names(code: CodeType) -> list[str]:
    return [
        *code.co_names,
        *(name for inner in code.co_consts if isinstance(inner, CodeType) for name in _names(inner)),
    ]


def _content(cell: Any) -> Any:
    try:
        return cell.cell_contents
    except ValueError:  # a name that has no value yet
        return None


def _state(item: Any) -> Any:
    try:
        recipe = item.__reduce_ex__(4)
    except Exception:  # a lock, a file or a connection says nothing about results
        return getattr(item, "__dict__", None)
    return recipe if isinstance(recipe, str) else [list(p) if isinstance(p, Iterator) else p for p in recipe[1:]]
