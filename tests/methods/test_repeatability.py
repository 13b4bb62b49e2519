import numpy as np
import pytest

from desdeo_lemoo import LEMOOMethod, RankingMethod, Real, Settings, Simulation, WholeFront
from desdeo_lemoo.methods import persistence
from desdeo_lemoo.methods.persistence import new_seed
from tests.helpers import wells

pytestmark = pytest.mark.slow


@pytest.fixture
def fickle_numpy(monkeypatch):
    """NumPy 1 with AVX-512 at its worst: the last bit of a function of a view with gaps is a matter of luck."""
    luck = np.random.default_rng(0)

    def fickle(function):
        def call(values, **options):
            result = function(values, **options)
            has_gaps = isinstance(values, np.ndarray) and not (values.flags.c_contiguous or values.flags.f_contiguous)
            return np.nextafter(result, luck.choice([-np.inf, np.inf])) if has_gaps else result

        return call

    for name in ("exp", "expm1", "exp2", "log", "log1p", "log2", "log10"):
        monkeypatch.setattr(np, name, fickle(getattr(np, name)))


def beam(width, depth, ribs):
    return {"mass": width * depth + ribs / 10, "sag": 1 / (depth * (width + ribs)), "stress": 1 / (width + depth)}


def dialogue():
    variables = {"width": Real(0.01, 1, log=True), "depth": Real(0.1, 10, log=True), "ribs": Real(1, 3)}
    problem = Simulation(beam, variables, minimize=["mass", "sag"], constraints=["stress <= 2"])
    method = LEMOOMethod(problem, settings=Settings(budget=60), seed=0)
    method.iterate([0.3, 0.3])
    method.iterate(WholeFront())
    ranking = RankingMethod.continuing(method, settings=Settings(budget=20))
    ranking.iterate(list(range(len(ranking.start().candidates))))
    return ranking.run.archive.designs


def test_a_seed_gives_the_same_designs_wherever_arrays_lie_in_memory(fickle_numpy):
    assert np.array_equal(dialogue(), dialogue())


def test_without_a_seed_each_run_gets_another(monkeypatch):
    monkeypatch.setattr(persistence, "new_seed", new_seed)  # the real one, which all other tests do without
    assert len({LEMOOMethod(wells()).seed for _ in range(3)}) > 1
