"""The parts that the loop is built from. `methods/parts.py` chooses them, once for a run."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from desdeo_lemoo.core.settings import Settings
from desdeo_lemoo.search.darwinian import DarwinianMode
from desdeo_lemoo.search.learning import LearningMode
from desdeo_lemoo.search.local.subspaces import LEAST_AXES, SubspaceMode
from desdeo_lemoo.search.rule_sampling import RuleSampling
from desdeo_lemoo.search.state import Mode, Search


def default_learning(search: Search, descents: bool = True) -> Mode:
    if not search.settings.models:
        return RuleSampling(search)
    return SubspaceMode(search) if search.space.dimension >= LEAST_AXES else LearningMode(search, descents)


@dataclass(frozen=True)
class SearchParts:
    """The two modes, and the settings that tune and stop them."""

    settings: Settings
    darwinian: Callable[[Search], Mode] = DarwinianMode
    learning: Callable[[Search], Mode] = default_learning

    def changed(self, **settings: Any) -> "SearchParts":
        """The same parts for a search inside another task, which has stop rules of its own."""
        return replace(self, settings=replace(self.settings, **settings))
