"""`format1/` has a file that release 0.1.0's `cairn serve` made, and that server's replies."""

import json
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from cairn_eval.graph.store import Store
from tests.service.server import serving

RELEASED = Path(__file__).with_name("format1")


@pytest.fixture
def old(tmp_path):
    return Path(shutil.copy(RELEASED / "graph.sqlite", tmp_path))


def contents(path, **options):
    with Store(path, **options) as store:
        return store.timeouts(), [(graph.snapshot(), graph.reviews()) for graph in store.projects()]


def layout(path):
    with closing(sqlite3.connect(path)) as connection:
        return connection.execute(
            "SELECT user_version, part.name, columns.* FROM pragma_user_version, sqlite_master part"
            " LEFT JOIN pragma_table_info(part.name) columns ORDER BY part.name, cid"
        ).fetchall()


def test_a_format_1_file_is_read_whole_and_left_as_it_was(old):
    read = contents(old, read_only=True)
    assert old.read_bytes() == (RELEASED / "graph.sqlite").read_bytes()
    assert list(old.parent.iterdir()) == [old]
    (snapshot, reviews), _ = read[1]
    assert (len(snapshot.facts), len(snapshot.intents), len(reviews)) == (5, 5, 1)
    assert read == contents(old)


def test_several_openers_upgrade_a_file_to_the_layout_of_a_new_one(old, tmp_path):
    assert layout(old)[0][0] == 1
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(contents, [old] * 4))
    Store(tmp_path / "new").close()
    assert layout(old) == layout(tmp_path / "new")


def test_the_service_gives_of_a_format_1_file_what_its_own_release_gave(old):
    def without_the_new_field(fields):
        assert fields.pop("bootstrap_enabled", True) is True
        return fields

    with serving(old) as server:
        for path, reply in json.loads((RELEASED / "replies.json").read_bytes()).items():
            assert server.http.get(path).json(object_hook=without_the_new_field) == reply
        hint, key = {"content": "Check it", "creator": "owner"}, {"Idempotency-Key": "once"}
        again = server.http.post("/projects/proj_001/hints", json=hint, headers=key)
        assert again.json()["id"] == "h002"
        project = {"title": "Kept", "origin": "o", "goal": "g"}
        again = server.http.post("/projects", json=project, headers=key)
        assert again.json()["project"]["id"] == "proj_002"
        assert server.new_project(bootstrap_enabled=False) == "/projects/proj_003"
