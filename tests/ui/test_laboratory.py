"""A chemist's way through docs/laboratory.md."""

import json
import re
import shlex

import numpy as np
import pandas as pd
import pytest

from tests.helpers import ROOT

PAGE = (ROOT / "docs/laboratory.md").read_text(encoding="utf-8")
SUGGEST = ["suggest", "lab.toml", "--reference", "yield=95,cost=10"]


@pytest.fixture(autouse=True)
def problem_file(tmp_path):
    (tmp_path / "lab.toml").write_text(re.search(r"```toml\n(.*?)```", PAGE, re.DOTALL)[1])


def measured(rows):
    """Only XPhos reaches the hoped-for yield within the cost and the purity."""
    rate = rows.loading * rows.hours / 8 * np.exp((rows.temperature - 100) / 20)
    results = {
        "yield": rows.ligand.map({"PPh3": 60, "XPhos": 100, "SPhos": 85}) * (1 - np.exp(-rate)),
        "cost": 2 + rows.loading * rows.ligand.map({"PPh3": 1, "XPhos": 6, "SPhos": 4}),
        "purity": 100 - (rows.temperature - 60) ** 2 / 400,
    }
    return rows.assign(**pd.DataFrame(results).round(2))


@pytest.mark.slow
def test_the_pages_commands_lead_to_a_good_recipe(run):
    for command in map(shlex.split, re.findall(r"^lemoo (.*)", PAGE, re.MULTILINE)):
        error, output, _ = run(*command)
        assert error is None
        if "--out" in command:
            measured(pd.read_csv(command[-1])).to_csv(command[-1], index=False)
        elif "--problem" in command:
            assert "Read 26 rows from 4 tables" in " ".join(output.split())
            recipe = json.loads(run(*command, "--json")[1])["values"]
    assert recipe["ligand"] == "XPhos" and recipe["yield"] >= 94 and recipe["cost"] <= 10.2 and recipe["purity"] >= 95


def test_a_batch_can_share_some_settings(run):
    assert run(*SUGGEST, "--fix", "temperature=70", "--fix", "ligand=sphos", "--out", "next.csv")[0] is None
    assert {*pd.read_csv("next.csv")[["temperature", "ligand"]].itertuples(index=False)} == {(70, "SPhos")}
    assert "--fix T=70" in run(*SUGGEST, "--fix", "70")[0]


def test_no_file_is_overwritten_and_a_workbook_reads_back_as_pending(run, tmp_path):
    assert run(*SUGGEST, "--out", "next.xlsx")[0] is None
    before = (tmp_path / "next.xlsx").read_bytes()
    assert "exists already" in run(*SUGGEST, "next.xlsx", "--out", "next.xlsx")[0]
    assert (tmp_path / "next.xlsx").read_bytes() == before
    assert "Read 4 rows (0 failed, 4 pending)" in run(*SUGGEST, "next.xlsx")[1]


def test_new_rows_are_written_as_the_sheet_is_and_can_be_pasted_under_it(run, tmp_path):
    sheet = "Run;Ligand;Temperature [C];loading;hours;Yield (%);cost;purity\n1;XPhos;80;1,5;6;40,5;11;99\n"
    (tmp_path / "done.csv").write_text(sheet)
    assert "XPhos" in run(*SUGGEST, "done.csv", "--out", "next.csv")[1].split("The next")[0]
    header, *rows = (tmp_path / "next.csv").read_text(encoding="utf-8-sig").splitlines()
    assert header.startswith(sheet.splitlines()[0]) and all(re.match(r";\w+;\d+;\d,\d+;\d+;;;;", row) for row in rows)
    (tmp_path / "done.csv").write_text(sheet + "\n".join(";".join(row.split(";")[:8]) for row in rows))
    assert "Read 5 rows (0 failed, 4 pending)" in " ".join(run(*SUGGEST, "done.csv")[1].split())
