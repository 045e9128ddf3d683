"""A folder of format 1 opens whole. Release 0.1.0 made this one, less its Inspect logs, with:

    cairn run smoke --model sim --tasks power,branches-2x1 --price input=1,output=4 --no-report

It was run first with `--total-tokens 9000`, which voided one try.
"""

import csv
import json
import shutil
import sqlite3
from contextlib import closing
from html import unescape
from pathlib import Path

import pytest

from cairn_eval.cli.main import main
from cairn_eval.harness.record.rows import read_rows
from cairn_eval.harness.record.tally import read_run
from tests.service.server import serving
from tests.viewer.folders import viewing

CAIRN_RUN = "smoke.branches-2x1.e1.cairn.2.sqlite"


@pytest.fixture
def folder(tmp_path):
    shutil.unpack_archive(Path(__file__).with_name("format_1_folder.tar.xz"), tmp_path)
    return tmp_path / "experiment"


def cells(table):
    with table.open() as file:
        return list(csv.DictReader(file))


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def stored(file, query):
    with closing(sqlite3.connect(file)) as database:
        return [value for (value,) in database.execute(query)]


def test_every_cell_is_read_and_is_what_the_runs_events_add_up_to(folder):
    for table in (folder / "runs.csv", folder / "voided.csv"):
        for old, row in zip(cells(table), read_rows(table), strict=True):
            assert old.items() <= dict(row).items()
            assert old.items() <= dict(read_run(folder / row.graph)).items()


def test_the_report_has_every_run_and_message_and_leaves_the_folder_as_it_was(folder, tmp_path):
    before = contents(folder)

    assert main(["report", str(folder), "--out", str(tmp_path / "report")]) == 0

    assert contents(folder) == before
    pages = unescape("".join(file.read_text() for file in tmp_path.glob("report/**/*.html")))
    query = "SELECT detail FROM events WHERE kind = 'message'"
    for row in cells(folder / "runs.csv"):
        said = [json.loads(detail)["text"] for detail in stored(folder / row["graph"], query)]
        assert said and all(text in pages for text in said)


def test_the_viewer_has_every_try_session_fact_and_message(folder):
    file = folder / "graphs" / CAIRN_RUN
    with viewing(folder) as viewer:
        listing = viewer.http.get("/runs").json()
        run = viewer.http.get(f"/runs/{CAIRN_RUN}").json()
        said = [
            event
            for each in run["sessions"]
            for event in viewer.http.get(f"/runs/{CAIRN_RUN}/sessions/{each['session']}").json()
            if event["kind"] == "message"
        ]

    assert listing["problems"] == []
    assert [each["voided"] for each in listing["tries"]] == [False] * 4 + [True]
    assert (len(run["sessions"]), run["spending"][-1][1]) == (6, 12_777)
    assert len(run["facts"]) == len(stored(file, "SELECT id FROM facts")) > 2
    assert len(said) == len(stored(file, "SELECT seq FROM events WHERE kind = 'message'"))


def test_a_runs_graph_is_served_whole_and_is_still_that_run_afterwards(folder):
    file = folder / "graphs" / CAIRN_RUN
    facts, row = stored(file, "SELECT description FROM facts"), read_run(file)

    with serving(file) as server:
        project = server.http.get("/projects/proj_001").json()

    assert sorted(fact["description"] for fact in project["facts"]) == sorted(facts)
    assert read_run(file) == row


def test_runs_under_todays_prompts_are_not_mixed_with_its_own(folder, capsys):
    before = contents(folder)

    assert main(["run", str(folder), "--epochs", "2"]) == 2

    assert "made with other settings" in capsys.readouterr().err
    assert before.items() <= contents(folder).items()


def test_running_its_finished_runs_again_brings_it_to_format_2_and_loses_nothing(folder):
    before = cells(folder / "runs.csv") + cells(folder / "voided.csv")

    assert main(["run", str(folder), "--tasks", "power", "--arms", "direct", "--no-report"]) == 0

    after = cells(folder / "runs.csv") + cells(folder / "voided.csv")
    assert all(old.items() < new.items() for old, new in zip(before, after, strict=True))
    settings = (folder / "experiment.yaml").read_text()
    assert "format: 2" in settings and "cairn-eval: 0.1.0" in settings
