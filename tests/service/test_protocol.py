import re
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.service.server import serving

INTENT = {"from": ["origin"], "description": "work", "creator": "r"}
FACT = {"worker": "w", "description": "found"}
DONE = {"from": ["origin"], "description": "done", "worker": "r"}
FEEDBACK = {"description": "wrong", "creator": "judge"}


def untimed(value):
    """`value` with each timestamp replaced by T."""
    if isinstance(value, dict):
        return {name: untimed(item) for name, item in value.items()}
    if isinstance(value, list):
        return [untimed(item) for item in value]
    return "T" if re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ", str(value)) else value


def test_a_project_has_exactly_the_protocols_shape(service):
    hint = {"content": "note", "creator": "me"}
    made = service.http.post(
        "/projects", json={"title": " t ", "origin": "o", "goal": "g", "hints": [hint], "x": 1}
    )
    meta = {"title": "t", "status": "active", "created_at": "T", "reason": None}
    meta["bootstrap_enabled"] = True
    project_id = made.json()["project"]["id"]
    assert made.status_code == 201
    assert untimed(made.json()) == {
        "project": {"id": project_id, **meta},
        "facts": [{"id": "origin", "description": "o"}, {"id": "goal", "description": "g"}],
        "intents": [],
        "hints": [{"id": "h001", **hint, "created_at": "T"}],
    }
    assert service.http.get(f"/projects/{project_id}").text == made.text


def test_bootstrap_enabled_is_stored_and_echoed(service):
    project = service.new_project(bootstrap_enabled=False)
    listed = {f"/projects/{each['id']}": each for each in service.http.get("/projects").json()}
    renamed = service.http.put(f"{project}/title", json={"title": "new"}).json()
    for meta in (listed[project], renamed, service.http.get(project).json()["project"]):
        assert meta["bootstrap_enabled"] is False


def test_an_intent_is_claimed_released_and_concluded(send):
    made = send("/intents", from_=[" origin "], description="work", creator="r")
    assert list(untimed(made).items()) == [
        ("id", "i001"),
        ("from", ["origin"]),
        ("to", None),
        ("description", "work"),
        ("creator", "r"),
        ("worker", None),
        ("last_heartbeat_at", None),
        ("created_at", "T"),
        ("concluded_at", None),
    ]
    held = send("/intents/i001/heartbeat", worker="a")
    assert untimed(held) == untimed(made) | {"worker": "a", "last_heartbeat_at": "T"}
    for _ in range(2):
        assert send("/intents/i001/release", worker="a") == held | {"worker": None}
    done = send("/intents/i001/conclude", **FACT)
    assert done["fact"] == {"id": "f001", "description": "found"}
    assert untimed(done["intent"]) == untimed(held) | {
        "to": "f001",
        "worker": "w",
        "concluded_at": "T",
    }
    assert send("", "GET")["intents"] == [done["intent"]]


def test_the_list_counts_each_projects_work(service, project, send):
    send("/intents", **INTENT, worker="r")
    for _ in range(3):
        send("/intents", **INTENT)
    send("/intents/i002/conclude", **FACT)
    send("/hints", content="note", creator="me")
    meta = send("/title", "PUT", title="new")
    assert (meta["title"], service.http.get("/projects").json()[-1]) == (
        "new",
        meta
        | {
            "fact_count": 3,
            "intent_count": 4,
            "working_intent_count": 1,
            "unclaimed_intent_count": 2,
            "hint_count": 1,
        },
    )
    assert service.http.delete(project).status_code == 204
    assert service.http.get(project).json() == {"detail": "Project not found"}


def test_the_reason_lease_is_taken_renewed_and_released(send):
    lease = {"worker": "r", "trigger": "initial", "started_at": "T", "last_heartbeat_at": "T"}
    assert untimed(send("/reason/claim", worker="r", trigger="initial")["reason"]) == lease
    assert untimed(send("/reason/claim", worker="r", trigger="again")["reason"]) == lease
    assert untimed(send("/reason/heartbeat", worker="r")["reason"]) == lease
    for _ in range(2):
        assert send("/reason/release", worker="r")["reason"] is None


def test_stopping_frees_everything_and_still_takes_hints(service, project, send):
    send("/intents", **INTENT, worker="r")
    send("/reason/claim", worker="r", trigger="initial")
    assert send("/status", "PUT", status="stopped")["reason"] is None
    send("/hints", content="note", creator="me")
    refused = service.http.post(f"{project}/intents/i009/heartbeat", json={"worker": "r"})
    assert (refused.status_code, refused.json()) == (403, {"detail": "Project is stopped"})
    send("/status", "PUT", status="active")
    assert send("", "GET")["intents"][0]["worker"] is None


def test_reopening_keeps_the_wrong_completion_on_record(service, project, send):
    send("/reason/claim", worker="r", trigger="initial")
    assert send("/complete", **DONE)["to"] == "goal"
    assert send("", "GET")["project"]["reason"] is None
    refused = service.http.put(f"{project}/status", json={"status": "active"})
    assert refused.json() == {"detail": "Completed projects cannot change status"}

    reopened = send("/reopen", **FEEDBACK)
    assert reopened["project"]["status"] == "active"
    assert reopened["fact"] == {"id": "f001", "description": "wrong"}
    wrong, feedback = send("", "GET")["intents"]
    assert (wrong["description"], wrong["to"], "reopened_at" in wrong) == ("done", "f001", True)
    assert feedback == reopened["intent"]
    assert (feedback["description"], feedback["worker"]) == ("external_feedback", "judge")


@pytest.mark.parametrize(
    ("path", "body", "status", "detail"),
    [
        ("9/hints", {"content": "x", "creator": "x"}, 404, "Project not found"),
        ("/reopen", FEEDBACK, 403, "Project is active"),
        ("/intents", INTENT | {"from": ["goal", "f9"], "worker": "x"}, 404, "Fact f9 not found"),
        ("/complete", DONE | {"from": ["goal"]}, 400, "goal cannot be used in from"),
        ("/intents", INTENT | {"from": ["f001"] * 2}, 400, "Fact f001 is cited more than once"),
        ("/intents", INTENT | {"worker": "x"}, 400, "worker must be null or equal to creator"),
        ("/intents/i9/release", FACT, 404, "Intent not found"),
        ("/intents/i001/heartbeat", FACT, 409, "Intent already concluded"),
        ("/intents/i002/conclude", FACT, 409, "Intent is currently claimed by r"),
        ("/intents/i002/release", FACT, 409, "Intent is currently claimed by r"),
        ("/reason/heartbeat", FACT, 409, "Project reason is not currently claimed"),
    ],
)
def test_refusals_have_the_protocols_words_and_change_nothing(
    service, project, send, path, body, status, detail
):
    send("/intents", **INTENT)
    send("/intents/i001/conclude", **FACT)
    send("/intents", **INTENT, worker="r")
    before = send("", "GET")
    reply = service.http.post(project + path, json=body)
    assert (reply.status_code, reply.json()["detail"]) == (status, detail)
    assert send("", "GET") == before


@pytest.mark.parametrize(
    "content",
    [
        b'{"content": " ", "creator": "me"}',
        b'{"content": NaN, "creator": "me"}',
        b'{"content": "\\ud800", "creator": "me"}',
        b'{"\\ud800": 1}',
        b'{"content": ' + b"9" * 5000 + b"}",
        b'{"content": ' + b"[" * 800 + b"]" * 800 + b"}",
        b"[" * 100_000,
        b"\xff\xfe\xfd",
        b"",
    ],
    ids=lambda content: repr(content[:20]),
)
@pytest.mark.parametrize("kind", ["application/json", "text/plain"])
def test_a_malformed_body_is_refused_before_any_look_up(service, content, kind):
    reply = service.http.post("/projects/x/hints", content=content, headers={"Content-Type": kind})
    assert reply.status_code in (400, 422)
    assert reply.json()["detail"]


@pytest.mark.slow
def test_leases_lapse_after_the_servers_timeout(tmp_path):
    with serving(tmp_path / "graph") as server:
        http, project = server.http, server.new_project()
        assert http.get("/settings").json() == {"intent_timeout": 15, "reason_timeout": 15}
        http.post(f"{project}/intents", json=INTENT | {"worker": "r"})
        too_short = http.put("/settings", json={"intent_timeout": 4, "reason_timeout": 5})
        assert too_short.json()["detail"][0]["loc"] == ["body", "intent_timeout"]
        http.put("/settings", json={"intent_timeout": 5, "reason_timeout": 5})
        time.sleep(5.1)
        [lapsed] = untimed(http.get(project).json()["intents"])
        assert (lapsed["worker"], lapsed["last_heartbeat_at"]) == (None, "T")


@pytest.mark.parametrize(
    ("path", "body", "loser"),
    [
        ("/intents/i001/heartbeat", {}, 409),
        ("/intents/i001/conclude", FACT, 409),
        ("/reason/claim", {"trigger": "initial"}, 409),
        ("/complete", DONE, 403),
    ],
)
def test_a_race_has_one_winner(service, path, body, loser):
    gate = threading.Barrier(4)

    def race(project, name):
        gate.wait()
        return service.http.post(project + path, json=body | {"worker": name}).status_code

    with ThreadPoolExecutor(4) as pool:
        for _ in range(10):
            project = service.new_project()
            service.http.post(f"{project}/intents", json=INTENT)
            assert sorted(pool.map(race, [project] * 4, "abcd")) == [200, loser, loser, loser]


def test_a_key_makes_each_write_safe_to_retry(service, project, send):
    writes = {"/intents": INTENT, "/intents/i001/conclude": FACT, "/complete": DONE}
    first = [send(path, key=path, **body) for path, body in writes.items()]
    assert [send(path, key=path, **body) for path, body in writes.items()] == first
    assert len(send("", "GET")["intents"]) == 2

    headers = {"Idempotency-Key": "/intents/i001/conclude"}
    elsewhere = service.http.post(f"{project}/intents/i002/conclude", json=FACT, headers=headers)
    assert (elsewhere.status_code, "other arguments" in elsewhere.text) == (409, True)
    for _ in range(2):
        assert service.http.delete(project, headers={"Idempotency-Key": "d"}).status_code == 204


def test_a_repeated_conclusion_without_a_key_is_told_the_fact(service, project, send):
    send("/intents", **INTENT)
    send("/intents/i001/conclude", **FACT)
    again = service.http.post(f"{project}/intents/i001/conclude", json=FACT)
    assert (again.status_code, again.json()["fact_id"]) == (409, "f001")


def test_an_intent_takes_a_priority_and_several_facts(send):
    assert send("/intents", **INTENT, priority=3)["priority"] == 3
    send("/intents/i001/priority", "PUT", priority=-1)
    assert [send("/intents/i001/facts", **FACT)["id"] for _ in range(2)] == ["f001", "f002"]
    assert send("/intents/i001/finish", worker="w", fact_id="f001")["intent"]["to"] == "f001"
    [intent] = send("", "GET")["intents"]
    assert (intent["priority"], intent["facts"]) == (-1, ["f001", "f002"])


def test_an_old_client_never_takes_a_dropped_intent_for_open_work(service, project, send):
    send("/intents", **INTENT, worker="r")
    assert len(send("", "GET")["intents"]) == 1
    dropped = send("/intents/i001/drop", reason="a dead end")
    detail = send("", "GET")
    assert (detail["intents"], detail["dropped_intents"]) == ([], [dropped])
    summary = service.http.get("/projects").json()[-1]
    assert summary["intent_count"] == summary["unclaimed_intent_count"] == 0
    beat = service.http.post(f"{project}/intents/i001/heartbeat", json={"worker": "r"})
    assert beat.status_code == 409
