import numpy as np
import pytest

from desdeo_lemoo import Box, InputError, plots
from desdeo_lemoo.problems import example
from tests.explain.truth import shelf
from tests.helpers import method_for, wells


def traces(figure):
    return {trace.name: trace for trace in figure.data}


def test_the_region_is_drawn_within_the_bounds(crash_run):
    answer, drawn = crash_run.answers[-1], traces(plots.region(crash_run))
    region = answer.explanation.region
    bars = drawn["certified range" if region.certified else "range, not certified"]
    assert 1 + 2 * np.array(bars.base) == pytest.approx(region.lower)
    assert 1 + 2 * np.add(bars.base, bars.x) == pytest.approx(region.upper)
    assert 1 + 2 * np.array(drawn["solution"].x) == pytest.approx(answer.variables, abs=1e-3)


@pytest.mark.slow
def test_a_coupled_rule_and_a_family_are_drawn_where_they_lie():
    method = method_for(example("crash"), budget=1000, seed=1)
    explanation = method.iterate([1650, 7, 0.05]).explanation
    drawn, box = traces(plots.designs(method, x="x5", y="x2")), explanation.rules[1].cut_box
    corners = np.column_stack([drawn["coupled rule"].x, drawn["coupled rule"].y])
    assert len(corners) > 5 and Box(box.lower[[4, 1]], box.upper[[4, 1]]).contains(corners).all()
    assert np.ptp(corners, axis=0) == pytest.approx((box.upper - box.lower)[[4, 1]], rel=0.25)
    assert drawn["family 2"].y == pytest.approx([3], abs=0.05)
    assert {"range when coupled", "family 2"} <= set(traces(plots.region(method)))


@pytest.mark.slow
def test_choices_and_log_scales_get_their_own_axes():
    method = method_for(shelf(), budget=200)
    method.iterate([0.4, 0.4])
    layout = plots.designs(method, x="dose", y="material").layout
    assert layout.xaxis.type == "log" and "dose (g)" in layout.xaxis.title.text
    assert layout.yaxis.ticktext == ("oak", "steel", "pine", "glass")
    assert traces(plots.region(method))["solution"].x[1] == pytest.approx(0.5, abs=0.02)  # 1e-3, from 1e-6 to 1


def test_the_objectives_run_from_ideal_to_nadir(crash_run):
    drawn = traces(plots.objectives(crash_run))
    assert drawn["reference point"].x == pytest.approx([0.7, 1.61449 / 6, 0.047 / 0.162])
    assert {"solution", "alternatives", "earlier answers"} <= set(drawn)
    assert "earlier answers" not in traces(plots.objectives(crash_run, crash_run.answers[0]))


def test_every_design_is_drawn_as_good_or_poor(crash_run):
    drawn = traces(plots.designs(crash_run, x="x4", y=4))
    elsewhere = drawn["poor, with another variable out of range"]
    assert sorted([*drawn["good"].x, *drawn["poor"].x, *elsewhere.x]) == sorted(crash_run.archive.x4)
    region = crash_run.answers[-1].explanation.region
    others = crash_run.archive[["x1", "x2", "x3"]].to_numpy()
    in_range = crash_run.archive.x4[Box(region.lower[:3], region.upper[:3]).contains(others)]
    assert set(drawn["poor"].x) <= set(in_range) and len(elsewhere.x) and "region" in drawn


def test_convergence_ends_at_the_best_fitness(crash_run):
    drawn = traces(plots.convergence(crash_run))
    assert drawn["best so far"].y[-1] == pytest.approx(-0.0118771, abs=1e-5) and len(drawn["learning step"].x)


def test_an_uncertified_range_does_not_look_certified():
    method = method_for(wells(size=1))
    method.iterate([0, 0])
    assert "range, not certified" in traces(plots.region(method)) and plots.designs(method).data
    with pytest.raises(InputError, match="no learnt preference"):
        plots.preference_tree(method)
