"""The report's first page."""

import datetime
import html
import re
from dataclasses import replace
from importlib.metadata import version

import pytest

from desdeo_lemoo import Bounds, Real, Simulation
from desdeo_lemoo.explain.regions.text import TEST_UNPAID
from desdeo_lemoo.ui.overview import ranges_html, stops_blocks
from desdeo_lemoo.ui.report import report_html
from tests.helpers import method_for


def beam(**options):
    """The lightest one that holds has a width of 2."""
    return Simulation(
        lambda width: {"mass": 10 * width, "life": width, "stress": 200 / width}, {"width": Real(1, 5, unit="mm")},
        minimize=["mass"], maximize=["life"], constraints=["stress <= 100"], label="<Beam>", **options,
    )  # fmt: skip


def pages(method):
    """The text of the first page, and of the appendix."""
    body = report_html(method.run).split("<body>")[-1]
    return [" ".join(html.unescape(re.sub("<[^>]*>", " ", part)).split()) for part in body.split('id="appendix"')]


def test_the_first_page_has_the_gain_and_the_risks_in_plain_words():
    method = method_for(beam(baseline={"width": 4}), budget=30)
    method.iterate([0, 0])
    first, appendix = pages(method)
    assert first.startswith("<Beam>") and version("desdeo-lemoo") in first
    assert abs(datetime.date.fromisoformat(re.search(r"on (\S+)", first)[1]) - datetime.date.today()).days <= 1
    assert "The recommended design" in first and "better by 20 (50%)" in first and "WORSE by 2 (50%)" in first
    assert "It sits on stress <= 100" in first and "The ranges are not certified" in first
    assert not re.search(r"payoff|Darwinian|nadir|fitness|region|solution|reference|\bruns?\b|\(\)", first)
    assert "width mm 1 to 5" in appendix and "payoff table" in appendix


@pytest.mark.parametrize("is_chosen", [False, True])
def test_a_design_that_misses_a_limit_is_not_recommended(is_chosen):
    method = method_for(beam(), budget=30)
    method.iterate(Bounds(upper={"mass": 15}))
    if is_chosen:
        method.choose()
    first, _ = pages(method)
    assert "DOES NOT MEET THE REQUIREMENTS" in first and "It misses the hard limit mass <= 15" in first
    assert "recommended" not in first


def test_an_alternative_does_not_borrow_the_answers_certificate():
    method = method_for(beam(), budget=20)
    method.iterate([30, 3])
    method.certify(100)
    assert "at least 95% of the designs" in pages(method)[0]
    method.choose(alternative=1)
    first, appendix = pages(method)
    assert "95%" not in first and "certified" not in first and "not about the chosen design" in appendix


def test_the_first_page_leaves_users_words_alone_and_only_python_is_told_of_certify():
    method = method_for(beam(), budget=20, total_budget=20)
    method.iterate([30, 3])
    answer, note = method.answers[-1], "The estimate of the region certify() failed."
    region = replace(answer.explanation.region, reason=TEST_UNPAID, lower_stop=("mass",))
    method.run.answers[-1] = answer = replace(answer, explanation=replace(answer.explanation, region=region))
    assert "certify() runs one" in " ".join(str(answer).split())
    assert "certify()" not in " ".join(pages(method)) and TEST_UNPAID in ranges_html(answer)
    assert "What stops" not in ranges_html(answer) and "What stops" in stops_blocks(answer)[-1]
    method.run.answers[-1] = replace(answer, notes=(note,))
    assert note in pages(method)[0]
