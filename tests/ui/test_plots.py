import numpy as np
import pytest

from desdeo_lemoo import InputError, plots
from tests.helpers import method_for, wells


def traces(figure):
    return {trace.name: trace for trace in figure.data}


def test_the_region_is_drawn_within_the_bounds(crash_run):
    answer, drawn = crash_run.answers[-1], traces(plots.region(crash_run))
    region = answer.explanation.region
    bars = drawn["certified range" if region.certified else "range, not certified"]
    assert 1 + 2 * np.array(bars.base) == pytest.approx(region.lower)
    assert 1 + 2 * np.add(bars.base, bars.x) == pytest.approx(region.upper)
    assert 1 + 2 * drawn["solution"].x == pytest.approx(answer.variables)


def test_the_objectives_run_from_ideal_to_nadir(crash_run):
    drawn = traces(plots.objectives(crash_run))
    assert drawn["reference point"].x == pytest.approx([0.7, 1.61449 / 6, 0.047 / 0.162])
    assert {"solution", "alternatives", "earlier answers"} <= set(drawn)
    assert "earlier answers" not in traces(plots.objectives(crash_run, crash_run.answers[0]))


def test_every_design_is_drawn_as_good_or_poor(crash_run):
    drawn = traces(plots.designs(crash_run, x="x4", y=4))
    assert sorted([*drawn["good"].x, *drawn["poor"].x]) == sorted(crash_run.archive.x4) and "rule 1" in drawn


def test_convergence_ends_at_the_best_fitness(crash_run):
    drawn = traces(plots.convergence(crash_run))
    assert drawn["best so far"].y[-1] == pytest.approx(-0.0118771, abs=1e-5) and len(drawn["learning step"].x)


def test_an_uncertified_range_does_not_look_certified():
    method = method_for(wells(size=1))
    method.iterate([0, 0])
    assert "range, not certified" in traces(plots.region(method)) and plots.designs(method).data
    with pytest.raises(InputError, match="no learnt preference"):
        plots.preference_tree(method)
