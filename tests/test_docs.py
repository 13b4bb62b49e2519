"""The Python examples of each page run, in order, and its links lead somewhere."""

import dataclasses
import re
import runpy
from importlib.util import find_spec

import pytest

from desdeo_lemoo import Settings
from tests.helpers import ROOT

PAGES = pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.name
)
EXAMPLE = re.compile(r"(?:<!-- needs (\w+) -->\n)?```python\n(.*?)```", re.DOTALL)


@PAGES
@pytest.mark.slow
def test_the_examples_run_and_the_links_lead_somewhere(page, tmp_path, monkeypatch):
    text = page.read_text(encoding="utf-8")
    for target in re.findall(r"\]\(([^)#:]+)[)#]", text):
        assert (page.parent / target).exists(), target
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "example"}
    for needed, code in EXAMPLE.findall(text):
        if not needed or find_spec(needed):
            exec(compile(code, page.name, "exec"), names)


def test_every_setting_is_documented():
    text = (ROOT / "docs/settings.md").read_text(encoding="utf-8")
    assert [field.name for field in dataclasses.fields(Settings) if f"`{field.name}`" not in text] == []


def test_the_api_reference_is_that_of_the_docstrings():
    script = runpy.run_path(str(ROOT / "docs/make_reference.py"))
    assert script["PAGE"].read_text(encoding="utf-8") == script["reference"](), "Run: python docs/make_reference.py"
