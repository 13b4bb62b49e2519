"""The one place where a preset becomes a choice of the search's parts."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from desdeo_lemoo.core.arrays import Mask, Rows
from desdeo_lemoo.core.settings import Settings
from desdeo_lemoo.core.space import Space
from desdeo_lemoo.ecosystem.convert import published_variation, with_users_operators
from desdeo_lemoo.published.xlemoo import GeneticMode, InstantiationMode, high_and_low
from desdeo_lemoo.search.parts import SearchParts
from desdeo_lemoo.search.state import Search


@dataclass(frozen=True)
class Parts:
    search: SearchParts
    """For an answer."""
    auxiliary: SearchParts
    """For the searches that no paper describes: the ranges, counterfactuals and the whole front."""
    restarts: bool = False
    """Whether a new reference point begins with a fresh population."""
    groups: Callable[[Search], tuple[Rows, Mask]] | None = None
    """The H-group and the L-group, if the rules are to describe them."""
    notices_noise: bool = False
    """Whether designs are repeated to see if results are random. The published methods never repeat one."""
    checks_imports: bool = False
    """Whether the problem has a function that an imported result can be checked on."""
    leads_with_one_scenario: bool = False
    """Whether the search runs only the leading scenario, and the others are run where they may bind."""
    chooses_scales: bool = False
    """Whether plain bounds may get a log scale. Published operators are built for the bounds as they are."""

    @classmethod
    def chosen(cls, settings: Settings, space: Space) -> "Parts":
        search = SearchParts(settings)
        has_operators = settings.crossover is not None or settings.mutation is not None
        if settings.preset == "paper" or has_operators:
            variation = with_users_operators(published_variation(space), settings, space)
            search = replace(search, darwinian=partial(GeneticMode, variation=variation))
        if settings.preset == "default":
            return cls(
                search,
                search.changed(budget=settings.budget or 1, generations=None),
                notices_noise=True,
                chooses_scales=not has_operators,
            )
        auxiliary = SearchParts(Settings(batch_size=settings.batch_size))
        if settings.preset == "paper":
            return cls(replace(search, learning=InstantiationMode), auxiliary, restarts=True, groups=high_and_low)
        return cls(search, auxiliary)
