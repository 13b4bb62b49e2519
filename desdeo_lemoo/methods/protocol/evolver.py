"""The interface that desdeo-emo's scripts expect of an evolver and of its requests."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any

import numpy as np
import pandas as pd

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.core.errors import InputError
from desdeo_lemoo.core.inputs import listed
from desdeo_lemoo.ecosystem import classic
from desdeo_lemoo.methods.answers.budget import left_for_searches
from desdeo_lemoo.methods.persistence import PersistentMethod
from desdeo_lemoo.preferences.whole_front import WholeFront


@dataclass(frozen=True, eq=False)
class Population:
    """The designs on offer, one per row, best first, under desdeo-emo's names. It unpacks as its first two."""

    individuals: Floats
    objectives: Floats
    fitness: Floats
    """The objectives, with those that are maximised negated."""
    constraint: Floats | None
    """They hold at >= 0. None if there are none."""
    problem: Any
    """A classic problem as it was given."""
    ideal_objective_vector: Floats | None
    nadir_objective_vector: Floats | None
    ideal_fitness_val: Floats | None
    nadir_fitness_val: Floats | None

    @property
    def pop_size(self) -> int:
        return len(self.individuals)

    def __getitem__(self, index: int) -> Floats:
        return (self.individuals, self.objectives)[index]

    def __iter__(self) -> Iterator[Floats]:
        return iter((self.individuals, self.objectives))


class EvolverInterface(PersistentMethod):
    """Lets a method stand where a script has `RVEA` or `NSGAIII`."""

    _interaction_types: Mapping[str, str] = MappingProxyType({})
    _interaction_type: str | None = None

    @property
    def allowable_interaction_types(self) -> dict[str, str]:
        """The kinds of preference that `set_interaction_type` takes, each with what to give."""
        return dict(self._interaction_types)

    def set_interaction_type(self, interaction_type: str | None) -> dict[str, str] | None:
        """Say what kind of preference the next responses are. None lists the kinds."""
        if interaction_type is None:
            return self.allowable_interaction_types
        if interaction_type not in self._interaction_types:
            kinds = listed(list(self._interaction_types))
            raise InputError(f"{type(self).__name__} takes {kinds or 'only rankings'}, not {interaction_type!r}.")
        self._interaction_type = interaction_type
        return None

    def continue_evolution(self) -> bool:
        """True until a design is chosen, a total budget has nothing for a search, or `Settings.iterations` are done."""
        asked_for = [a for a in self.run.answers if a.stated is None or a.stated.kind != WholeFront.kind]
        has_budget = left_for_searches(self.run) > 0
        return not self.run.finished and has_budget and len(asked_for) < self.run.settings.iterations

    @property
    def population(self) -> Population:
        """The designs on offer."""
        run = self.run
        shown = list(run.answers[-1].solutions) if run.answers else []
        shown = [run.decision.design] if run.decision and run.finished else shown
        objectives = np.reshape([design.objectives for design in shown], (len(shown), run.archive.objective_count))
        scale, rows = run.scale, [design.row for design in shown]
        ideal, nadir = (scale.ideal.copy(), scale.nadir.copy()) if scale and scale.complete else (None, None)
        sign = scale.sign if scale else 1
        return Population(
            run.archive.designs[rows],
            objectives,
            objectives * sign,
            np.array([design.constraints for design in shown]) if shown and len(shown[0].constraints) else None,
            classic.as_given(self.problem),
            ideal,
            nadir,
            None if ideal is None else ideal * sign,
            None if nadir is None else nadir * sign,
        )

    def end(self) -> tuple[Floats, Floats, pd.DataFrame]:
        """The variables and objectives of the designs on offer, best first, and the archive."""
        population = self.population
        return population.individuals, population.objectives, self.run.evaluations()
