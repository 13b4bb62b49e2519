"""Nothing that was paid for or decided is lost."""

from unittest.mock import Mock

import pandas as pd
import pytest

from desdeo_lemoo import InputError, LEMOOMethod, RankingMethod, RunFileError
from tests.helpers import Counter, method_for, two_wells, wells


@pytest.mark.parametrize(
    "act",
    [
        lambda method: method.evaluate([0.1] * 3),
        lambda method: method.iterate([0.1, 0]),
        lambda method: method.choose(),
        lambda method: method.add_evaluations([[0.1] * 3], [[1, 1]]),
        lambda method: method.save(method.checkpoint),
        lambda method: method_for(wells()).save(method.checkpoint),
    ],
)
def test_a_stale_method_cannot_overwrite_a_checkpoint(tmp_path, act):
    counter = Counter()
    stale = method_for(wells(counter), budget=10, checkpoint=tmp_path / "run")
    stale.iterate([0, 0])
    LEMOOMethod.load(tmp_path / "run", wells()).iterate([0, 0.1])
    content, calls = (tmp_path / "run").read_bytes(), len(counter.designs)
    with pytest.raises(RunFileError, match="another"):
        act(stale)
    assert (tmp_path / "run").read_bytes() == content and len(counter.designs) == calls


def test_a_full_disk_during_tell_loses_nothing(tmp_path, monkeypatch):
    method = method_for(wells(None), checkpoint=tmp_path / "run", batch_size=6)
    designs = method.ask([0, 0])
    method.tell(designs[:2], two_wells(designs[:2]))

    def torn(*_):
        yield b'{"trial":{"design":[0.1'
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(RunFileError, match="No space"):
        patch.setattr("desdeo_lemoo.runs.storage.trial_lines", torn)
        method.tell(designs[2:4], two_wells(designs[2:4]))
    assert len(LEMOOMethod.load(tmp_path / "run", wells(None)).archive) == 2
    method.tell(designs[2:4], two_wells(designs[2:4]))
    loaded = LEMOOMethod.load(tmp_path / "run", wells(None))
    assert len(loaded.archive) == 4 and loaded.ask().tolist() == designs[4:].tolist()


def test_a_checkpoint_that_is_cut_anywhere_is_refused_or_has_all_its_finished_steps(tmp_path):
    method = method_for(wells(), budget=8, checkpoint=tmp_path / "run")
    method.iterate([0, 0])
    finished = (tmp_path / "run").read_bytes()
    method.iterate([0.1, 0])
    later = (tmp_path / "run").read_bytes()
    for end in range(len(finished), len(later), 397):
        # After a kill, the header still promises only the first answer.
        (tmp_path / "killed").write_bytes(finished + later[len(finished) : end])
        assert len(LEMOOMethod.load(tmp_path / "killed", wells()).archive) >= 8
        (tmp_path / "cut").write_bytes(later[:end])
        with pytest.raises(RunFileError, match="truncated"):
            LEMOOMethod.load(tmp_path / "cut", wells())


def test_a_step_only_appends_to_a_checkpoint(tmp_path):
    method = method_for(wells(), budget=8, checkpoint=tmp_path / "run")
    method.iterate([0, 0])
    before = (tmp_path / "run").read_bytes().split(b"\n", 1)[1]
    method.iterate([0.1, 0])
    assert (tmp_path / "run").read_bytes().split(b"\n", 1)[1].startswith(before)


@pytest.mark.parametrize("export", ["export_archive", "export_answers"])
def test_a_failed_export_leaves_the_last_one(tmp_path, crash_run, monkeypatch, export):
    (tmp_path / "out.csv").write_text("old")
    monkeypatch.setattr("os.fsync", Mock(side_effect=OSError(28, "No space left on device")))
    with pytest.raises(OSError, match="No space"):
        getattr(crash_run, export)(tmp_path / "out.csv")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_the_choice_outlives_later_searches_and_marks_its_own_answer(tmp_path):
    method = method_for(wells(lambda x: x[:, :2].round()), budget=10, checkpoint=tmp_path / "run")
    first = method.iterate([0, 0])
    assert method.iterate([0, 0]).objectives.tolist() == first.objectives.tolist()
    method.choose(first)
    method.iterate([0, 0])
    ranker = RankingMethod.continuing(method)
    ranker.start()
    loaded = LEMOOMethod.load(tmp_path / "run", method.problem)
    assert loaded.chosen.variables.tolist() == first.variables.tolist() and loaded.continue_evolution()
    loaded.export_answers(tmp_path / "answers.csv")
    assert pd.read_csv(tmp_path / "answers.csv").chosen.tolist() == [True, False, False]


def test_results_of_a_problem_file_that_has_changed_are_not_trusted(tmp_path):
    method_for(wells().changed(source_digest="a"), checkpoint=tmp_path / "run")
    with pytest.raises(RunFileError, match="has changed"):
        LEMOOMethod.load(tmp_path / "run", wells().changed(source_digest="b"))


def test_an_export_does_not_replace_a_saved_run(tmp_path, crash_run):
    crash_run.save(tmp_path / "run")
    with pytest.raises(InputError, match="holds a saved run"):
        crash_run.export_archive(tmp_path / "run")
