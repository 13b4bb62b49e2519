"""Name a missing optional dependency at its first use."""

from importlib.util import find_spec

from desdeo_lemoo.core.errors import LemooError


def require(extra: str, *modules: str) -> None:
    if missing := [module for module in modules if find_spec(module) is None]:
        raise LemooError(f'This needs {" and ".join(missing)}. In the checkout, run: pip install ".[{extra}]"')
