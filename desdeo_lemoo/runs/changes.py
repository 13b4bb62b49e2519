"""Carry a run's trials over to a problem that has changed."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.core.errors import InputError
from desdeo_lemoo.core.inputs import as_number, listed
from desdeo_lemoo.core.problem import Problem
from desdeo_lemoo.core.result import MARKED_AS_FAILED, Evaluation
from desdeo_lemoo.core.scale import Scale
from desdeo_lemoo.core.settings import Settings
from desdeo_lemoo.core.space import Space
from desdeo_lemoo.evaluation.trials import Log, Purpose, State, Trial
from desdeo_lemoo.preferences.rankings import Ranking
from desdeo_lemoo.runs.run import Run, empty_archive


def carried_over(run: Run, problem: Problem, earlier: Mapping[str, Any], settings: Settings) -> Run:
    """Objectives and margins are derived anew from the outputs. `earlier` has the new variables' values until now."""
    change = _Change(run, problem, earlier)
    archive = empty_archive(
        problem.space, change.scale, problem.constraint_names, problem.noisy, settings.over_scenarios
    )
    log = Log(archive, map(change.trial, run.log.entries))
    log.next_step()
    return Run(
        run.seed,
        settings,
        log,
        change.scale,
        problem.label,
        problem.source_digest,
        run.steps + 1,
        earlier_answers=[*run.earlier_answers, *run.answers],
        rankings=change.rankings(log),
    )


class _Change:
    def __init__(self, run: Run, problem: Problem, earlier: Mapping[str, Any]) -> None:
        self.run, self.problem, self.old = run, problem, run.log.whole_archive()
        self.earlier = _checked(earlier, self.old.space, problem.space)
        self.old_objectives = () if run.scale is None else run.scale.names
        self.old_constraints = self.old.constraint_names
        self.scale = self._scale()

    def trial(self, trial: Trial) -> Trial:
        old = trial.result
        design, lost = self._design(trial.design, old)
        if old is None:
            return replace(trial, design=design, state=State.WITHDRAWN if lost else trial.state)
        made, lost = self._design(old.design, old)
        outputs = {name: value for name, value in self._outputs(old).items() if name not in self.problem.space.names}
        result = replace(self._result(made, old, outputs), cost=old.cost)
        was_lost = bool(old.outputs.keys() & set(self.old.space.names))
        if lost or (trial.state is State.WITHDRAWN and not was_lost):
            return replace(trial, design=design, state=State.WITHDRAWN, result=replace(result, outputs=outputs | lost))
        # Nobody is going to measure an output that an old experiment did not have.
        state = State.DONE if result.is_partial and trial.state is not State.WAITING else State.after(result)
        # Only a simulation's formulas can be seen. A function may have changed under the same name.
        purpose = trial.purpose if self.problem.outputs is not None or not trial.cost else Purpose.EARLIER
        return replace(trial, design=design, state=state, result=result, purpose=purpose)

    def rankings(self, log: Log) -> list[Ranking]:
        """They hold as long as the objectives are the same."""
        old, new = self.run.scale, self.scale
        if old is None or new is None or old.names != new.names or (old.maximize != new.maximize).any():
            return []
        moved = [([log.design_row(self.run.archive.numbers[row]) for row in r.rows], r) for r in self.run.rankings]
        kept = [Ranking(np.array(rows), r.levels) for rows, r in moved if None not in rows]
        return [ranking for ranking in kept if log.designs.succeeded(ranking.rows).all()]

    def _scale(self) -> Scale | None:
        """An end that the user once stated holds until the problem states another. Estimates are made anew."""
        old, scale = self.run.scale, Scale.declared(self.problem, count=len(self.old_objectives))
        if old is None or scale is None:
            return scale
        ends, stated = np.array([scale.ideal, scale.nadir]), np.array([old.stated.ideal, old.stated.nadir])
        for i, name in enumerate(scale.names):
            j = old.names.index(name) if name in old.names else None
            if j is not None and old.maximize[j] == scale.maximize[i] and np.isnan(ends[:, i]).all():
                ends[:, i] = stated[:, j]
        return replace(scale, ideal=ends[0], nadir=ends[1])

    def _design(self, design: Floats, result: Evaluation | None) -> tuple[Floats, dict[str, Any]]:
        """The design, and any choice of it that the problem no longer has. The outputs keep that, for its return."""
        old, new = self.old.space, self.problem.space
        kept = {name: value for name, value in (result.outputs if result else {}).items() if name in old.names}
        values, numbers, lost = old.values(design) | kept | self.earlier, [], {}
        for name, variable in zip(new.names, new.variables, strict=True):
            try:
                numbers.append(np.nan if values[name] is None else variable.number(values[name]))
            except InputError:
                numbers.append(variable.lower)
                lost[name] = values[name]
        design = new.conditions.at_rest(np.array(numbers))
        lost |= {new.names[j]: None for j in np.flatnonzero(np.isnan(design))}  # it was unused, and no longer is
        return np.where(np.isnan(design), new.lower, design) + 0.0, lost

    def _outputs(self, result: Evaluation) -> dict[str, Any]:
        """All that was measured, by name. A simulation's margins were only derived."""
        pairs = zip((*self.old_objectives, *self.old_constraints), result.values.tolist(), strict=False)
        return {name: value for name, value in pairs if not np.isnan(value) and _is_raw(name, result)} | result.outputs

    def _result(self, design: Floats, old: Evaluation, outputs: dict[str, Any]) -> Evaluation:
        problem = self.problem
        if old.failure is not None and (problem.outputs is None or not old.outputs or old.failure == MARKED_AS_FAILED):
            return Evaluation(design, failure=old.failure, outputs=outputs)
        if problem.outputs is not None:
            result = problem.outputs.read(design, outputs, may_lack=True)
            return replace(result, failure=old.failure) if result.is_partial and old.failure else result
        constraints = problem.constraint_names
        if constraints is None:  # they have no names, so they are taken to be the same, or else unknown
            constraints = self.old_constraints or ("",)
        names = (*(self.old_objectives if self.scale is None else self.scale.names), *constraints)
        values = np.array([as_number(outputs.get(name)) for name in names])
        others = {name: value for name, value in outputs.items() if name not in names}
        return Evaluation(
            design, values[: len(names) - len(constraints)], values[len(names) - len(constraints) :], outputs=others
        )


def _is_raw(name: str, result: Evaluation) -> bool:
    return not result.outputs or not any(mark in name for mark in "<>=")


def _checked(earlier: Mapping[str, Any], old: Space, new: Space) -> dict[str, Any]:
    if gone := [name for name in old.names if name not in new.names]:
        raise InputError(
            f"The problem no longer has the variable {listed(gone)}, so the old trials could not be told apart. Keep "
            "it, with one level if it is to stay the same from now on."
        )
    added = [name for name in new.names if name not in old.names]
    if wrong := [name for name in earlier if name not in added]:
        raise InputError(f"An earlier value is only for a variable that is new, unlike {listed(wrong)}.")
    earlier = {name: None for name in added if new.variables[new.names.index(name)].when} | dict(earlier)
    if lacking := [name for name in added if name not in earlier]:
        raise InputError(
            f"The variable {listed(lacking)} is new. Say what value it had in the old trials, as in "
            f"earlier={{{lacking[0]!r}: ...}} or --earlier {lacking[0]}=..."
        )
    for name in added:
        try:
            if not (variable := new.variables[new.names.index(name)]).when or earlier[name] is not None:
                variable.number(earlier[name])
        except InputError as error:
            raise InputError(f"The earlier value of {name!r} {error}") from None
    return dict(earlier)
