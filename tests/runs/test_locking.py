"""One writer at a time, and any user who may write the run's folder can be the next."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from desdeo_lemoo import LEMOOMethod, RunFileError
from desdeo_lemoo.runs.locking import locked
from tests.helpers import ROOT, WINDOWS, method_for, wells

windows = pytest.mark.skipif(not WINDOWS, reason="other systems replace a file that is open")


def in_another_process(code, path, **environment):
    command = [sys.executable, "-c", f"import os\nfrom tests.helpers import *\npath = Path(sys.argv[1])\n{code}", path]
    return subprocess.run(command, cwd=ROOT, env=os.environ | environment, capture_output=True, text=True, timeout=300)


@pytest.mark.slow
def test_a_process_with_another_temporary_folder_cannot_write_while_a_step_runs(tmp_path):
    method = method_for(wells(), budget=5, checkpoint=tmp_path / "run")
    with locked(tmp_path / "run"):
        method.iterate([0, 0])
        code = "LEMOOMethod.load(path, wells()).iterate([0, 0])"
        other = in_another_process(code, tmp_path / "run", TMPDIR=str(tmp_path))
    assert "in use by another program" in other.stderr
    assert os.listdir(tmp_path) == ["run"]


@pytest.mark.slow
@pytest.mark.skipif(WINDOWS or os.geteuid() != 0, reason="only root can act as two users")
def test_a_colleague_goes_on_after_the_first_user_was_killed_and_the_group_keeps_its_access():
    team, code = 4000, """
from desdeo_lemoo.runs.locking import locked
method_for(wells(), checkpoint=path.with_name(str({user}))).evaluate([0.5] * 3)  # imports that only root may read
os.setgroups([{team}]), os.setgid({user}), os.setuid({user}), os.umask(0o077)
with locked(path):
    LEMOOMethod.load(path, wells()).evaluate([{user} / 10_000] * 3)
    os._exit(0)
"""  # fmt: skip
    with tempfile.TemporaryDirectory() as folder:
        method_for(wells(), checkpoint=(path := Path(folder, "run")))
        for shared, mode in ((folder, 0o770), (path, 0o660)):
            os.chown(shared, -1, team), os.chmod(shared, mode)
        for user in (4001, 4002):
            assert in_another_process(code.format(user=user, team=team), path).stderr == ""
        assert LEMOOMethod.load(path, wells()).archive.x1.tolist() == [0.4001, 0.4002]


def test_a_misspelt_folder_is_named_and_not_made(tmp_path):
    with pytest.raises(RunFileError, match=r"Cannot write .*nowhere"):
        method_for(wells()).save(tmp_path / "nowhere" / "run")
    assert os.listdir(tmp_path) == []


@windows
def test_saving_waits_for_a_program_that_has_the_file_open_for_a_moment(tmp_path, monkeypatch):
    (tmp_path / "run").write_text("old")
    with (tmp_path / "run").open() as scanner:
        monkeypatch.setattr("time.sleep", lambda seconds: seconds and scanner.close())
        method_for(wells(), seed=7).save(tmp_path / "run")
    assert LEMOOMethod.load(tmp_path / "run", wells()).seed == 7


@windows
def test_a_file_that_stays_open_is_kept_and_the_error_says_why(tmp_path, monkeypatch):
    (tmp_path / "run").write_text("old")
    monkeypatch.setattr("desdeo_lemoo.system.files.PAUSES", [0])
    with (tmp_path / "run").open(), pytest.raises(RunFileError, match="open in another program"):
        method_for(wells()).save(tmp_path / "run")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]
