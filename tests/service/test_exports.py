import asyncio
import json
import re
import textwrap
from datetime import datetime, timedelta

import pytest
import yaml

from cairn_eval.graph.store import Store
from cairn_eval.service.commits import Commits
from cairn_eval.service.exports import Exports
from tests.graph.clock import Clock

AWKWARD = "é: 'a' \"b\" #c\n- d\u2028\x00"


def test_the_yaml_export_has_the_protocols_keys_in_order_and_local_times(service, project, send):
    assert list(yaml.safe_load(service.http.get(f"{project}/export").text)) == ["project", "facts"]
    hint = send("/hints", content=AWKWARD, creator="null")
    send("/intents", from_=["origin"], description="123", creator="r")
    send("/intents/i001/conclude", worker="w", description=AWKWARD)
    send("/intents", from_=["f001", "origin"], description="next", creator="r")
    concluded, waiting = send("", "GET")["intents"]

    def local(utc):
        return utc and f"{datetime.fromisoformat(utc) + timedelta(hours=2):%Y-%m-%d %H:%M:%S}"

    def exported(intent):
        plain = {name: intent[name] for name in ("from", "to", "description", "creator", "worker")}
        return plain | {name: local(intent[name]) for name in ("created_at", "concluded_at")}

    expected = {
        "project": {"title": "t", "origin": "o", "goal": "g"},
        "hints": [{"content": AWKWARD, "creator": "null", "created_at": local(hint["created_at"])}],
        "facts": send("", "GET")["facts"],
        "intents": [exported(concluded), exported(waiting)],
    }
    text = service.http.get(f"{project}/export?format=yaml").text
    assert json.dumps(yaml.safe_load(text)) == json.dumps(expected)
    assert "é" in text


def test_an_unknown_format_is_refused_before_an_unknown_project(service):
    reply = service.http.get("/projects/x/export?format=xml")
    assert (reply.status_code, reply.json()["detail"]) == (400, "Supported formats: yaml, timeline")
    assert service.http.get("/projects/x/export?format=timeline").status_code == 404


@pytest.mark.anyio
async def test_the_timeline_tells_what_happened_in_order(tmp_path):
    clock = Clock()
    with Store(tmp_path / "graph", clock=clock) as store:
        graph = store.create_project(title="t", origin="o", goal="g")
        for _ in range(3):
            graph.add_intent(["origin"], "work", "r")
        graph.hold_intent("i003", "w3")
        graph.add_hint("note", "me")
        for step in (
            lambda: graph.add_fact("i002", "partial", "w2"),
            lambda: graph.drop_intent("i002", "no"),
            lambda: graph.conclude("i001", "two\nlines", "w1"),
            lambda: graph.complete(["f001", "f002"], "done", "r"),
            lambda: graph.reopen("wrong", "judge"),
        ):
            clock.now += 1
            step()
        timeline = await Exports(store).timeline(graph.id)
        exported = yaml.safe_load(await Exports(store).yaml(graph.id))

    assert [each["facts"] for each in exported["dropped_intents"]] == [["f001"]]
    expected = """\
        [0] PROJECT CREATED|origin: o|goal: g
        [0] HINT by me|note
        [0] INTENT DECLARED i001 by r|from: origin|work
        [0] INTENT DECLARED i002 by r|from: origin|work
        [0] INTENT DECLARED i003 by r|from: origin|worker: w3 (in progress)|work
        [1] FACT PUBLISHED f001 by w2|intent: i002|partial
        [2] INTENT DROPPED i002|reason: no
        [3] INTENT CONCLUDED i001 by w1|from: origin|produced: f002|two~lines
        [4] INTENT DECLARED i004 by r|from: f001, f002|done
        [4] PROJECT COMPLETED by r|via: i004 from f001, f002
        [5] PROJECT REOPENED|overturned: i004
        [5] INTENT DECLARED i005 by judge|from: f001, f002|external_feedback
        [5] INTENT CONCLUDED i005 by judge|from: f001, f002|produced: f003|wrong"""
    blocks = textwrap.dedent(expected).replace("\n", "\n\n").replace("|", "\n  ").replace("~", "\n")
    assert re.sub(r"\[\d{4}-\d\d-\d\d \d\d:\d\d:0", "[", timeline) == blocks + "\n"


@pytest.mark.anyio
async def test_a_write_goes_on_during_a_large_export_which_stays_consistent(tmp_path):
    with Store(tmp_path / "graph") as store:
        graph = store.create_project(title="t", origin="o", goal="g")
        graph.add_intent(["origin"], "early", "r")
        with store.transaction():
            for _ in range(2000):
                graph.conclude(graph.add_intent(["origin"], "work", "r").id, "found", "w")
        export = asyncio.create_task(Exports(store).json(graph.id))
        await Commits(store).run(lambda: graph.conclude("i001", "meanwhile", "w"))
        assert not export.done()
        detail = json.loads(await export)
    assert detail["intents"][0]["to"] == detail["facts"][-1]["id"] == "f2001"
