import sys

import pytest

from desdeo_lemoo.ui import cli


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """The command, in this process and a folder of its own. Gives its error, if any, and its output."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))

    def call(*arguments, typed=()):
        lines = iter(typed)

        def read(prompt):
            if (line := next(lines, None)) is None:
                raise EOFError
            return line

        monkeypatch.setattr("builtins.input", read)
        monkeypatch.setattr(sys, "argv", ["lemoo", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            cli.main()
        return ended.value.code or None, *capsys.readouterr()

    return call
