import time

import httpx
import pytest
from mcp import Client

INTENT = {"from": ["origin"], "description": "work", "creator": "r"}


def post_as(service, credential, path):
    headers = {"Authorization": f"Bearer {credential}"}
    return httpx.post(service.origin + path, headers=headers, trust_env=False, timeout=60)


async def accepted(agent, tool, **arguments):
    result = await agent.call_tool(tool, arguments)
    assert not result.is_error, result.content
    return result.structured_content


async def refused(agent, tool, **arguments):
    result = await agent.call_tool(tool, arguments)
    assert result.is_error
    return result.content[0].text


@pytest.mark.anyio
@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_the_official_client_drives_a_whole_cycle(service, send, mode):
    def agent(**claim):
        credential = send("/claims", **claim)["credential"]
        return Client(f"{service.origin}/t/{credential}/mcp", mode=mode)

    async with agent(worker="r1") as reasoner:
        assert len((await reasoner.list_tools()).tools) == 9
        plan = {"sources": ["origin"], "description": "Add them.", "key": "plan"}
        for _ in range(2):
            assert await accepted(reasoner, "create_intent", **plan) == {"intent_id": "i001"}
        assert "other arguments" in await refused(reasoner, "create_intent", **plan, priority=1)
        await accepted(reasoner, "create_intent", **plan | {"key": "second plan"})
        await accepted(reasoner, "set_intent_priority", intent_id="i001", priority=2, key="up")

        async with agent(worker="w2", intent_id="i002") as doomed:
            await accepted(doomed, "submit_fact", description="A start.", key="a")
            assert (await accepted(reasoner, "read_progress", intent_id="i002"))["facts"]
            await accepted(reasoner, "drop_intent", intent_id="i002", reason="Twice.", key="drop")
            for key in ("a", "b"):
                why = await refused(doomed, "submit_fact", description="A start.", key=key)
                assert "was revoked" in why
        assert len((await accepted(reasoner, "list_intents"))["intents"]) == 1
        await accepted(reasoner, "finish_reason", description="Go.", outcome="planned", key="end")

    async with agent(worker="w1", intent_id="i001") as worker:
        tools = (await worker.list_tools()).tools
        assert (len(tools), tools[0].input_schema["required"]) == (4, ["description", "key"])
        assert "A worker has no" in await refused(worker, "create_intent", **plan)
        assert "needs `key`" in await refused(worker, "submit_fact", description="It is 5.")
        fact = await accepted(worker, "submit_fact", description="It is 5.", key="a")
        done = await accepted(worker, "finish_intent", **fact, key="end")
        assert await accepted(worker, "finish_intent", **fact, key="end") == done
        assert (await accepted(worker, "get_receipt", key="end"))["receipts"][0]["result"] == done

    reviews = send("/reviews", "GET")
    assert reviews["revision"] > reviews["reviewed_revision"] == reviews["reviews"][0]["revision"]
    async with agent(worker="r2") as reasoner:
        assert (await accepted(reasoner, "read_graph"))["facts"][-1]["description"] == "It is 5."
        await accepted(reasoner, "complete_project", sources=["f002"], description="5", key="end")
    assert send("", "GET")["project"]["status"] == "completed"


def test_an_agent_renews_and_releases_its_claim_with_its_credential(service, project, send):
    send("/intents", **INTENT)
    credential = send("/claims", worker="w", intent_id="i001", lease=300)["credential"]
    assert service.http.post(f"{project}/intents/i001/heartbeat", json={"worker": "x"}).is_error
    assert post_as(service, credential, "/claim/heartbeat").status_code == 204
    assert post_as(service, credential, "/claim/release").status_code == 204
    assert post_as(service, credential, "/claim/heartbeat").status_code == 409
    assert send("", "GET")["intents"][0]["worker"] is None


def test_a_heartbeat_tells_of_a_lapse_or_of_the_projects_end(service, send):
    credential = send("/claims", worker="r", lease=0.01)["credential"]
    time.sleep(0.02)
    assert "lapsed" in post_as(service, credential, "/claim/heartbeat").text
    send("/intents", **INTENT)
    credential = send("/claims", worker="w", intent_id="i001")["credential"]
    send("/complete", from_=["origin"], description="done", worker="r")
    assert post_as(service, credential, "/claim/heartbeat").status_code == 403


def test_a_credential_and_the_owners_token_open_different_doors(service, project, send):
    credential = send("/claims", worker="r")["credential"]
    assert post_as(service, credential, f"{project}/claims").status_code == 401
    for path in ("/mcp", "/claim/heartbeat"):
        assert service.http.post(path).status_code == 401
        assert post_as(service, "wrong", path).status_code == 401
    with_both = {"Authorization": f"Bearer {credential}"}
    assert service.http.post("/claim/heartbeat", headers=with_both).status_code == 204


def call_of(name, arguments):
    params = f'{{"name": "{name}", "arguments": {arguments}}}'
    return f'{{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {params}}}'


@pytest.mark.parametrize(
    "content",
    [
        b"",
        b"\xff\xfe\xfd",
        "[]",
        "[" * 100_000,
        call_of("\\ud800", "{}"),
        call_of("read_graph", '{"page": NaN}'),
        call_of("read_graph", '{"page": ' + "9" * 5000 + "}"),
        call_of("read_graph", '{"page": ' + "[" * 800 + "]" * 800 + "}"),
        call_of("read_graph", '{"\\ud800": 1}'),
        call_of("finish_reason", '{"key": "\\ud800", "description": "x", "outcome": "planned"}'),
    ],
    ids=lambda content: repr(content[-30:]),
)
def test_a_malformed_message_is_an_error_of_the_client(service, send, content):
    headers = {
        "Authorization": f"Bearer {send('/claims', worker='r')['credential']}",
        "Content-Type": "application/json",
        "Accept": "application/json, text/event-stream",
    }
    reply = service.http.post("/mcp", content=content, headers=headers)
    assert reply.status_code == 400 or reply.json()["result"]["isError"]
