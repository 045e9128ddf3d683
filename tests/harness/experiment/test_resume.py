import multiprocessing
import os
import random
import shutil
import signal
import time
from collections import namedtuple

import psutil
import pytest

from cairn_eval.cli.main import main
from cairn_eval.graph.errors import StorageError
from cairn_eval.graph.events import Events
from cairn_eval.harness.errors import Refusal
from cairn_eval.harness.experiment.settings import read_experiment
from cairn_eval.harness.record.rows import read_rows
from cairn_eval.harness.sandboxes.docker.engine import engine
from cairn_eval.harness.sandboxes.docker.labels import PROCESS
from tests.harness.sandboxes.base_image import base_image  # noqa: F401
from tests.runs import run


def start(*arguments):
    """`cairn run` in a process of its own, forked from one that has done the imports."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["cairn_eval.cli.running", "cairn_eval.cli.plugin"])
    command = ["run", "--model", "sim", "--no-report", *map(str, arguments)]
    # A forked process has its server's environment, which may be older than ours.
    script = "import os; os.environ.update(env); raise SystemExit(main(command))"
    process = context.Process(
        target=exec, args=(script, {"main": main, "command": command, "env": dict(os.environ)})
    )
    process.start()
    return process


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def graphs(folder):
    return len(list(folder.glob("graphs/*.sqlite")))


def containers_of(pids):
    found = engine().api.containers(all=True, filters={"label": PROCESS})
    return [each for each in found if int(each["Labels"][PROCESS].split()[0]) in pids]


@pytest.mark.parametrize(("sandbox", "kills", "epochs"), [("bwrap", 30, 12), ("docker", 4, 2)])
def test_killing_the_harness_at_random_moments_loses_and_repeats_nothing(
    tmp_path, base_image, sandbox, kills, epochs
):
    arguments = ["--out", tmp_path, "--tasks", "power,branches-3x2", "--epochs", epochs]
    arguments += ["--sandbox", sandbox]
    chance, finished, children, pids = random.Random(7), {}, [], []
    for _ in range(kills):
        before, process = graphs(tmp_path), start(*arguments)
        if chance.random() < 0.8:  # The rest die while they start up and recover.
            wait_for(lambda: graphs(tmp_path) > before or not process.is_alive())  # noqa: B023
        time.sleep(chance.uniform(0, 0.7))
        assert process.is_alive(), "The experiment is too short for this many kills."
        children += psutil.Process(process.pid).children(recursive=True)
        pids.append(process.pid)
        process.kill()
        process.join()
        for row in read_rows(tmp_path / "runs.csv"):
            assert finished.setdefault(row.key, row) == row

    process = start(*arguments)
    process.join()

    rows, voided = read_rows(tmp_path / "runs.csv"), read_rows(tmp_path / "voided.csv")
    assert process.exitcode == 0
    assert len(rows) == len({row.key for row in rows}) == 4 * epochs
    assert {row["status"] for row in rows} == {"solved"}
    assert finished.items() <= {row.key: row for row in rows}.items()
    assert voided and {row["end_reason"] for row in voided} == {"interrupted"}
    assert all((tmp_path / row["graph"]).exists() for row in [*rows, *voided])
    assert not [each for each in children if each.is_running() and each.status() != "zombie"]
    assert not containers_of(pids)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_is_void_but_its_spending_stays_on_record(tmp_path, number):
    process = start("--out", tmp_path, "--tasks", "branches-2x500", "--arms", "direct")
    wait_for(lambda: sum(file.stat().st_size for file in tmp_path.glob("graphs/*-wal")) > 500_000)
    os.kill(process.pid, number)
    process.join()

    (voided,) = read_rows(tmp_path / "voided.csv")
    assert process.exitcode == 130
    assert read_rows(tmp_path / "runs.csv") == []
    assert voided["end_reason"] == "interrupted" and int(voided["total_tokens"]) > 0


def test_a_second_process_on_the_folder_is_refused(tmp_path):
    process = start("--out", tmp_path, "--tasks", "branches-2x500", "--arms", "direct")
    try:
        wait_for(lambda: graphs(tmp_path))
        with pytest.raises(Refusal, match="Another `cairn run` is using"):
            run(tmp_path)
    finally:
        process.kill()


def test_epochs_tasks_and_arms_can_be_added_and_nothing_is_redone(tmp_path):
    (first,) = run(tmp_path).rows

    run(tmp_path, arms="cairn", tasks="count-lines")
    rows = run(tmp_path, arms="direct,cairn", epochs=2).rows

    assert rows[0] == first
    assert graphs(tmp_path) == len(rows) == 5
    experiment, _ = read_experiment(tmp_path / "experiment.yaml")
    assert experiment.suites[0].tasks == ("power", "count-lines")
    assert [arm.label for arm in experiment.arms] == ["direct", "cairn"]


@pytest.mark.parametrize(
    ("change", "difference"),
    [
        ({"cutoff": "2h"}, "cutoff was 60, now 7200"),
        ({"slots": 3}, "arm cairn: slots was 6, now 3"),
        ({"attempts": "unlimited"}, "attempts was 20, now not set"),
        ({"model_args": {"latency": 1}}, "model_args was"),
        ({"arms": [{"name": "cairn", "worker_budget": "1m"}]}, "worker_budget was 1800, now 60"),
        ({"arms": [{"name": "direct", "label": "cairn"}]}, "arm cairn was cairn, now direct"),
    ],
)
def test_settings_that_would_make_runs_incomparable_are_refused(tmp_path, change, difference):
    run(tmp_path, arms="cairn")
    before = (tmp_path / "experiment.yaml").read_text()

    with pytest.raises(Refusal, match=difference):
        run(tmp_path, **{"arms": "cairn"} | change)
    assert (tmp_path / "experiment.yaml").read_text() == before


def test_a_lost_runs_table_is_rebuilt_from_the_graphs(tmp_path):
    rows = run(tmp_path, arms="direct,cairn").rows
    (tmp_path / "runs.csv").unlink()

    rebuilt = run(tmp_path, arms="direct,cairn").rows

    assert {row.key: row for row in rebuilt} == {row.key: row for row in rows}


def test_a_disk_that_fills_stops_the_experiment_which_then_goes_on(tmp_path, monkeypatch):
    append = Events.append

    def append_until_full(self, kind, **fields):
        if graphs(tmp_path) == 2 and kind in ("tool_call", "session_ended", "run_ended"):
            raise StorageError("database or disk is full")
        return append(self, kind, **fields)

    with monkeypatch.context() as patch, pytest.raises(StorageError):
        patch.setattr(Events, "append", append_until_full)
        run(tmp_path, epochs=3)
    assert len(read_rows(tmp_path / "runs.csv")) == 1
    with monkeypatch.context() as patch, pytest.raises(Refusal, match=r"disk .* is full"):
        patch.setattr(shutil, "disk_usage", lambda path: namedtuple("usage", "free")(0))
        run(tmp_path, epochs=3)

    assert [row["status"] for row in run(tmp_path, epochs=3).rows] == ["solved"] * 3
