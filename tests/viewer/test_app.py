"""The viewer's routes, and what it makes of folders in every state."""

import json
import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import httpx
import pytest

from cairn_eval.cli.main import main
from cairn_eval.graph.errors import Invalid
from cairn_eval.graph.store import Store
from cairn_eval.viewer import run_file
from cairn_eval.viewer.folder import listing
from tests.service.server import WITHOUT_GRAPHVIZ, running
from tests.viewer.folders import made_up, viewing

RUN = "/runs/cairn.sqlite"


@pytest.fixture(scope="module")
def viewer(tmp_path_factory):
    folder = made_up(tmp_path_factory.mktemp("experiment"))
    (folder / "graphs/damaged.sqlite").write_text("Not a database. " * 100)
    elsewhere = made_up(tmp_path_factory.mktemp("other"))
    (folder / "graphs/link.sqlite").symlink_to(elsewhere / "graphs/cairn.sqlite")
    with viewing(folder) as server:
        yield server


def test_the_page_needs_the_token_and_its_own_origin_and_allows_no_other_source(viewer):
    assert httpx.get(f"{viewer.origin}/runs", trust_env=False).status_code == 401
    foreign = {"Origin": "http://elsewhere.example"}
    assert viewer.http.post(f"{RUN}/interventions", headers=foreign).status_code == 403
    for path in ("/", f"{RUN}/drawing"):
        policy = viewer.http.get(path).headers["content-security-policy"]
        assert "default-src 'none'" in policy
        assert "unsafe" not in policy


@pytest.mark.parametrize(
    ("path", "status"),
    [
        ("/runs/missing.sqlite", 404),
        ("/runs/link.sqlite", 404),
        ("/runs/..%2Fruns.csv", 404),
        ("/runs/%00.sqlite", 404),
        (f"/runs/{'x' * 5000}.sqlite", 404),
        ("/runs/damaged.sqlite", 409),
        ("/static/..%2Fapp.py", 404),
        ("/static/app.py", 404),
        (f"{RUN}/sessions/s001?after=-1", 422),
        (f"{RUN}/sessions/s001?after={'9' * 30}", 422),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_bad_path_is_refused(viewer, path, status):
    assert viewer.http.get(path).status_code == status


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        ('{"action": "stop"}', 409, "not running"),
        ('{"action": "explode"}', 422, "Not an intervention"),
        ('{"action": "priority", "intent": "i001", "priority": 1.5}', 422, "priority"),
        ('{"action": "hint", "content": "\\ud800"}', 422, "Not an intervention"),
        (json.dumps({"action": "hint", "content": "x" * 20_001}), 422, "20000"),
        ("[" * 100_000, 422, "Not an intervention"),
        ("x" * (2**20 + 1), 413, "larger"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_an_intervention_that_cannot_be_made_says_why(viewer, body, status, cause):
    reply = viewer.http.post(f"{RUN}/interventions", content=body)
    assert reply.status_code == status
    assert cause in reply.json()["detail"]


def test_a_transcript_goes_on_from_an_event_and_keeps_long_numbers_whole(tmp_path):
    said = {"role": "assistant", "tool_calls": [{"function": "f", "arguments": {"n": 7**40}}]}
    with Store(tmp_path / "run.sqlite") as store:
        first, _ = (store.events.append("message", session="s001", detail=said) for _ in "12")
        store.events.append("message", session="s002", detail=said)
    (message,) = run_file.transcript(tmp_path / "run.sqlite", "s001", first.seq)
    assert message["tool_calls"] == [("f", {"n": str(7**40)})]


def test_the_account_of_a_growing_run_counts_every_call_once(tmp_path):
    with Store(tmp_path / "run.sqlite") as store:
        store.create_project(title="t", origin="o", goal="g")
        for total in (600, 1200):
            for _ in range(600):
                store.events.append("model_call", tokens=1)
            spending = run_file.account(store.path)["spending"]
            assert spending[-1][1] == total
            assert len(spending) <= run_file.SPENDING_STEPS


def test_too_large_a_graph_is_not_drawn_but_is_still_read(tmp_path, monkeypatch):
    monkeypatch.setattr(run_file, "MOST_NODES_DRAWN", 10)
    file = made_up(tmp_path) / "graphs/cairn.sqlite"
    with pytest.raises(Invalid, match="More than 10 nodes"):
        run_file.drawing(file)
    assert len(run_file.account(file)["intents"]) == 9


def test_where_graphviz_does_not_load_the_terminal_and_the_page_say_what_to_install(
    tmp_path, capfd
):
    with running("view", made_up(tmp_path), "--no-browser", command=WITHOUT_GRAPHVIZ) as server:
        assert len(server.http.get(RUN).json()["intents"]) == 9
        assert "libxrender1" in server.http.get(f"{RUN}/drawing").json()["detail"]
    assert capfd.readouterr().err.count("libxrender1") == 1


def test_a_table_saved_by_a_spreadsheet_is_named_and_its_runs_come_from_their_files(tmp_path):
    table = made_up(tmp_path) / "runs.csv"
    table.write_text(table.read_text().replace(",", ";"), encoding="utf-16")
    listed = listing(tmp_path)
    assert [problem.split()[0] for problem in listed["problems"]] == ["runs.csv"]
    assert ("cairn.sqlite", "900") in [(row["file"], row["seconds"]) for row in listed["tries"]]


def test_a_file_is_left_alone_until_readers_can_no_longer_block_its_run(tmp_path):
    (made_up(tmp_path) / "runs.csv").unlink()
    for mode, files in {"delete": [None], "wal": [None, "cairn.sqlite"]}.items():
        with closing(sqlite3.connect(tmp_path / "graphs/cairn.sqlite")) as connection:
            connection.execute(f"PRAGMA journal_mode = {mode}")
        assert [row["file"] for row in listing(tmp_path)["tries"]] == files


def test_with_no_socket_the_page_hears_of_writes_and_the_viewer_still_stops_cleanly(
    tmp_path, capfd
):
    with (
        Store(tmp_path / "graphs/run.sqlite") as store,
        viewing(tmp_path) as server,
        server.http.stream("GET", "/changes") as stream,
    ):
        heard = (json.loads(line[5:]) for line in stream.iter_lines() if line.startswith("data:"))
        first = next(heard)
        store.events.append("run_started")
        assert not first["connected"]
        assert any(pulse["version"] != first["version"] for pulse in heard)
        server.process.terminate()
        assert server.process.wait(60) == 0
    assert len(capfd.readouterr().err.splitlines()) == 1


def test_the_browser_is_opened_without_the_token_on_its_command_line(tmp_path):
    desktop = os.environ | {"DISPLAY": ":0", "BROWSER": "echo"}
    with running("view", tmp_path, "--wait", env=desktop) as server:
        argument = server.process.stdout.readline().strip()
        assert server.token not in argument
        assert server.url in Path(argument.removeprefix("file://")).read_text()


def test_the_command_refuses_what_is_no_experiment_and_says_what_to_do(tmp_path, capsys):
    made_up(tmp_path / "inside")
    for path, remedy in {"typo": "--wait", ".": "inside", "inside/runs.csv": "a file"}.items():
        assert main(["view", str(tmp_path / path)]) == 2
        assert remedy in capsys.readouterr().err


def test_the_viewer_imports_neither_inspect_nor_pandas():
    code = "import sys, cairn_eval.viewer.app; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "starlette" in modules
    assert {"inspect_ai", "pandas", "matplotlib"}.isdisjoint(modules)
