"""A run keeps its trials when its problem changes."""

import numpy as np
import pytest

from desdeo_lemoo import Choice, InputError, LEMOOMethod, Levels, RankingMethod, Real, RunFileError, Settings
from desdeo_lemoo.ui.loading import load_problem
from tests.helpers import Counter, method_for, two_wells, wells
from tests.runs.released import VARIABLES, shelf, shelves

RANGES = {"ideal": [1, 30], "nadir": [10, 1]}


@pytest.fixture(scope="module")
def old(tmp_path_factory):
    path = tmp_path_factory.mktemp("changes") / "old.lemoo"
    method = method_for(shelves(**RANGES), budget=25)
    method.iterate([3, 12])
    method.save(path)
    return method, path


def test_another_constraint_is_applied_to_the_old_outputs_and_the_old_answer_stays_readable(old, tmp_path):
    method, path = old
    problem, before = shelves(constraints=["sag <= 0.07"], **RANGES), path.read_bytes()
    with pytest.raises(RunFileError, match=r"constraints.*continuing\(\.\.\., problem=\).*--from"):
        LEMOOMethod.load(path, problem)
    new = LEMOOMethod.continuing(path, problem=problem, settings=Settings(budget=8), checkpoint=tmp_path / "new")
    assert new.spent == 25 and new.archive.feasible.tolist() == (method.archive.sag <= 0.07).tolist()
    answer = new.iterate([3, 12])
    assert answer.values["sag"] == pytest.approx(0.07, rel=0.02) and answer.feasible and answer.answer.number == 2
    loaded = LEMOOMethod.load(tmp_path / "new", problem)
    assert [str(each) for each in loaded.answers] == [str(method.answers[0]), str(answer)]
    assert loaded.trials.equals(new.trials) and path.read_bytes() == before


def test_an_output_that_was_only_kept_can_become_an_objective(old):
    new = LEMOOMethod.continuing(old[0], problem=shelves(minimize=["sag"], maximize=[], constraints=["mass <= 4"]))
    light = old[0].archive.query("mass <= 4")
    assert new.answer_so_far([0]).values["sag"] == light.sag.min()


def test_an_output_that_was_never_measured_leaves_the_others_to_teach_the_models(old):
    def priced(**design):
        return shelf(**design) | {"price": design["ribs"]}

    problem = shelves(priced, constraints=["sag <= 1", "price <= 4"], **RANGES)
    new = LEMOOMethod.continuing(old[0], problem=problem, settings=Settings(budget=8))
    assert len(new.trials) == 25 and set(new.trials.state) <= {"done", "failed"} and not new.archive.feasible.any()
    assert new.iterate([3, 12]).objectives == pytest.approx(old[0].answers[0].objectives, rel=0.01)


def test_narrower_bounds_other_levels_and_reordered_choices(old):
    variables = {"wood": Choice(["pine", "ash", "oak"]), "width": Real(0.1, 2), "ribs": Levels([1, 4, 8])}
    new, before = LEMOOMethod.continuing(old[0], problem=shelves(variables=variables)), old[0].archive
    assert new.archive[list(VARIABLES)].equals(before[list(VARIABLES)])
    assert new.archive.feasible.tolist() == (before.feasible & (before.width <= 2) & (before.ribs != 2)).tolist()


def test_a_choice_that_is_gone_takes_its_trials_along_until_it_returns(old):
    new = LEMOOMethod.continuing(old[0], problem=shelves(variables=VARIABLES | {"wood": Choice(["pine", "ash"])}))
    assert (new.trials.state == "withdrawn").tolist() == (old[0].trials.wood == "oak").tolist()
    assert LEMOOMethod.continuing(new, problem=shelves()).archive.equals(old[0].archive)


def test_a_new_variable_needs_its_earlier_value_and_none_may_go(old):
    problem = shelves(None, VARIABLES | {"coat": Choice(["none", "wax"])})
    assert set(LEMOOMethod.continuing(old[0], problem=problem, earlier={"coat": "wax"}).archive.coat) == {"wax"}
    for earlier, message in [({}, "'coat' is new"), ({"coat": "oil"}, "'oil'"), ({"coat": "wax", "ribs": 1}, "'ribs'")]:
        with pytest.raises(InputError, match=message):
            LEMOOMethod.continuing(old[0], problem=problem, earlier=earlier)
    with pytest.raises(InputError, match="no longer has the variable 'wood'"):
        LEMOOMethod.continuing(old[0], problem=shelves(variables={"width": Real(0, 1), "ribs": Real(1, 4)}))


def test_a_function_that_changed_under_the_same_names_cannot_win_with_its_old_results():
    method = method_for(wells(), budget=20)
    method.iterate([0, 0])
    moved = Counter(lambda x: two_wells(x) + (x[:, :1] - 0.9) ** 2)
    answer = LEMOOMethod.continuing(method, problem=wells(moved)).iterate([0, 0])
    assert answer.objectives.tolist() == moved.function(answer.variables[None])[0].tolist()
    assert "contradicts" in str(answer) and len(moved.designs) <= 20


def test_rankings_outlast_other_bounds():
    method = RankingMethod(wells(), settings=Settings(budget=10), seed=0)
    method.start()
    method.iterate([1, 0])
    shown = method.run.archive.objectives[method.run.rankings[0].rows]
    new = RankingMethod.continuing(method, problem=wells(integer=[False] * 3, label="again"))
    assert np.array_equal(new.run.archive.objectives[new.run.rankings[0].rows], shown)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("p.toml", 'minimize = ["y"]\n[variables]\nx = { lower = 0, upper = 1 }\n'),
        ("p.py:p", "from desdeo_lemoo import *\np = Simulation(None, {'x': Real(0, 1)}, minimize=['y'], label='1')\n"),
    ],
)
def test_a_comment_in_a_problems_file_changes_nothing(tmp_path, name, text):
    file = tmp_path / name.partition(":")[0]
    file.write_text(text)
    LEMOOMethod(load_problem(str(tmp_path / name))).save(tmp_path / "run")
    file.write_text(f"# About it.\n\n{text}")
    LEMOOMethod.load(tmp_path / "run", load_problem(str(tmp_path / name)))
    file.write_text(text.replace("minimize", "noisy = true\nminimize" if name == "p.toml" else "noisy=True, minimize"))
    with pytest.raises(RunFileError, match=r"has changed.*--from"):
        LEMOOMethod.load(tmp_path / "run", load_problem(str(tmp_path / name)))
