import numpy as np
import pytest

from desdeo_lemoo import Choice, InputError, Integer, Levels, Real, Simulation


def space_of(variables, **options):
    return Simulation(None, variables, minimize=["f"], **options).space


def units_of(space, design):
    draws = np.random.default_rng(0).random((20_000, len(space.scatters)))
    return space.units(np.array(design, float), space.scatters, draws)


@pytest.mark.parametrize(
    ("scatter", "deviation", "reach"),
    [
        (2, 2, None),
        ("2", 2, None),
        (np.float32(2), 2, None),
        ("1%", 2, None),
        (" 1 % ", 2, None),
        ("+-1%", 2 / 3**0.5, 2),
        ("± 1 %", 2 / 3**0.5, 2),
        ("+/-50", 50 / 3**0.5, 50),
    ],
)
def test_a_scatter_has_the_spread_that_it_states(scatter, deviation, reach):
    for variable in (Real(0, 200, scatter=scatter), Integer(0, 200, scatter=scatter), Levels([200], scatter=scatter)):
        offsets = units_of(space_of({"x": variable}), [200])[:, 0] - 200
        assert offsets.std() == pytest.approx(deviation, rel=0.02) and abs(offsets.mean()) < 0.03 * deviation
        assert np.abs(offsets).max() == pytest.approx(reach, rel=0.001) if reach else offsets.max() > 3 * deviation


@pytest.mark.parametrize("scatter", ["much", -1, "1,5%", "+-", "", np.inf, np.nan, True, [1], "1%%", "-1%"])
def test_a_scatter_that_cannot_be_read_is_refused_with_its_forms(scatter):
    with pytest.raises(InputError, match=r"cannot be read.*\+-1%"):
        Real(0, 1, scatter=scatter)


def test_what_is_off_or_unused_does_not_scatter():
    variables = {
        "dryer": Choice(["oven", "vac"]),
        "vacuum": Real(0, 100, when="dryer == vac", scatter=1),
        "additive": Real(8, 30, off=0, scatter=1),
        "exact": Real(0, 1, scatter=0),
    }
    space = space_of(variables)
    assert np.ptp(units_of(space, [0, 50, 0, 1]), axis=0).tolist() == [0, 0, 0, 0]
    assert (np.ptp(units_of(space, [1, 50, 8, 1]), axis=0) > 0).tolist() == [False, True, True, False]


def test_shares_still_add_up_when_one_that_is_dosed_scatters():
    space = space_of({name: Real(0, 100) for name in "abc"}, constraints=["a + b + c == 100"])
    dosed = space.names[space.free[0]]
    units = space.units(np.array([20.0, 30, 50]), space.scatters_with({dosed: 1}), np.array([[0.1], [0.9]]))
    assert units.sum(axis=1) == pytest.approx(100) and np.ptp(units[:, space.free[0]]) > 2


@pytest.mark.parametrize(
    ("scenarios", "cause"),
    [
        ({"ambient": [1, 2]}, "a list of dicts"),
        ([], "a list of dicts"),
        ([{}], "a list of dicts"),
        ([{"x": 1}], "'x' is a variable"),
        ([{"ambient": 1}, {"ambient": 2, "load": 1}], "a value for 'load', unlike number 1"),
        ([{"ambient": 1}, {"ambient": 1.0}], "twice"),
        ([{"ambient": [1, 2]}], "values of 'ambient'"),
        ([{"ambient": np.nan}], "values of 'ambient'"),
        ([{"ambient": i} for i in range(51)], "51 scenarios"),
    ],
)
def test_wrong_scenarios_are_refused_with_their_cause(scenarios, cause):
    with pytest.raises(InputError, match=cause):
        space_of({"x": Real(0, 1)}, scenarios=scenarios)
