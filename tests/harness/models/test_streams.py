import asyncio
import json
import random

import anyio
import pytest

from cairn_eval.harness.models.attempt import Silence
from cairn_eval.harness.models.connect import connect
from cairn_eval.harness.models.hold import Call
from cairn_eval.harness.models.wire.chunks import join_chunks
from cairn_eval.harness.models.wire.messages import join_events
from cairn_eval.harness.models.wire.sse import Pings, read_events
from tests.harness.models.talk import BOTH_APIS, Talk, connect_to
from tests.ledger import MODEL, Ledger, calls, says
from tests.runs import until

pytestmark = pytest.mark.anyio

RESPONSES_MODEL = "openai/gpt-5"
EVERY_API = [*BOTH_APIS, RESPONSES_MODEL]
PINGS = [": PROCESSING\n\n", 'event: ping\r\ndata: {"type": "ping"}\r\n\r\n', " \n"]


def asked_for_streams(ledger):
    return [bool(entry.request.get("stream")) for entry in ledger.entries]


@pytest.fixture
async def skip(monkeypatch):
    """Moves the event loop's clock on, from any thread."""
    loop, skipped = asyncio.get_running_loop(), []
    real_time = loop.time
    monkeypatch.setattr(loop, "time", lambda: real_time() + sum(skipped))

    def skip(seconds):
        skipped.append(seconds)
        loop.call_soon_threadsafe(lambda: None)
        return 0

    return skip


@pytest.mark.parametrize("name", EVERY_API)
async def test_a_reply_that_streams_steadily_for_an_hour_is_not_cut(name, skip, monkeypatch):
    text, started = "A steady thought. " * 60, anyio.current_time()
    with Ledger(lambda request: says(text)) as ledger:
        talk = Talk(connect_to(ledger, name))
        monkeypatch.setattr(Call, "heard", lambda call: skip(60))
        assert (await talk.turn()).text == text
    assert anyio.current_time() - started > 3600
    assert (asked_for_streams(ledger), talk.health.held_seconds) == ([True], 0)
    assert talk.account.usage.total_tokens == ledger.delivered_tokens


async def test_a_silent_think_of_330_seconds_simply_succeeds(skip):
    with Ledger(latency=lambda request: skip(330) + 0.05) as ledger:
        talk = Talk(connect_to(ledger))
        await talk.turn()
    assert (len(ledger.entries), talk.health.held_seconds) == (1, 0)


async def test_a_model_that_thinks_in_silence_past_the_limit_is_cut_once_only(skip):
    with Ledger(script=["stall"], latency=lambda request: skip(700) + 0.05) as ledger:
        talk = Talk(connect_to(ledger))
        for _ in range(3):
            await talk.turn()
    assert [call.cancelled_calls for call in talk.account.calls] == [1, 0, 0, 0]


async def test_at_a_cutoff_a_stall_is_waited_for_and_becomes_held_time(skip):
    with Ledger(script=["stall", "stall"]) as ledger:
        talk = Talk(connect_to(ledger))
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(talk.turn)
            await until(lambda: ledger.entries)
            assert talk.health.held_seconds == 0
            asyncio.get_running_loop().call_soon(skip, 601)
            await talk.health.settled()
            assert talk.health.held_seconds > 0
            tasks.cancel_scope.cancel()


@pytest.mark.parametrize(("name", "ping"), [*zip(EVERY_API, PINGS, strict=True)])
async def test_a_call_that_only_pings_is_given_longer_and_is_then_held_time(
    name, ping, skip, monkeypatch
):
    pinged, started = Silence.pinged, anyio.current_time()
    monkeypatch.setattr(Silence, "pinged", lambda self: (pinged(self), skip(100)))
    with Ledger(script=["stall"], ping=ping) as ledger:
        talk = Talk(connect_to(ledger, name))
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(talk.turn)
            await until(lambda: ledger.entries, seconds=None)
            await talk.health.settled()
            assert talk.health.held_seconds > 0
            assert anyio.current_time() - started >= 1800
    assert talk.messages[2].text == "Done."


def test_pings_are_told_from_work_however_they_are_split():
    rng = random.Random(0)
    for _ in range(50):
        pings = Pings()

        def are_all(text, pings=pings):
            return {pings.are_all_of(piece.encode()) for piece in split(rng, text)} == {True}

        assert are_all("".join(rng.choices(PINGS, k=5)))
        assert not are_all('data: {"delta": {"text": "ping"}}\n\n')
        assert are_all("".join(rng.choices(PINGS, k=5)))
        assert not are_all('{"text": "A whole reply."}')


async def test_a_silence_past_the_cutoff_is_a_hang_until_it_has_followed_the_request_twice():
    def sent():
        return sum("tools" in entry.request for entry in ledger.entries)

    with Ledger(rejects=lambda request: "tools" in request and "stall") as ledger:
        talk, given_back = Talk(connect_to(ledger), patience=0.001), []
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(talk.turn)
            while len(given_back) < 3:
                await until(lambda: sent() > len(given_back))
                before = talk.health.held_seconds
                await talk.health.settled(probe_after=0)
                given_back.append(talk.health.held_seconds > before)
            tasks.cancel_scope.cancel()
    assert given_back == [True, True, False]


@pytest.mark.parametrize("name", EVERY_API)
@pytest.mark.parametrize(
    ("streams", "asked"),
    [
        ("yes", [True] * 5),
        ("json", [True] * 5),
        ((400, {"message": "Unknown field: stream_options"}), [True] + [False] * 5),
        ((500, {"message": "Oops."}), [True, False] * 3 + [False] * 2),
    ],
)
async def test_a_server_that_cannot_stream_works_too_with_right_counts(name, streams, asked):
    with Ledger(lambda request: calls("look", page=7), streams=streams) as ledger:
        talk = Talk(connect_to(ledger, name))
        for _ in range(5):
            assert (await talk.turn()).tool_calls[0].arguments == {"page": 7}
    assert asked_for_streams(ledger) == asked
    assert talk.account.usage.spent_tokens == ledger.delivered_tokens > 0


async def test_a_server_whose_streams_have_no_usage_is_asked_for_whole_replies():
    with Ledger(streams="no_usage") as ledger:
        talk = Talk(connect_to(ledger))
        for _ in range(3):
            await talk.turn()
    assert asked_for_streams(ledger) == [True, False, False]
    assert talk.account.usage.cancelled_calls == 1


@pytest.mark.parametrize("stream", [True, False])
async def test_the_users_own_choice_stands(stream):
    with Ledger(lambda request: calls("look", page=7)) as ledger:
        args = {"api_key": ledger.key, "stream": stream}
        talk = Talk(connect(MODEL, base_url=ledger.url, args=args))
        assert (await talk.turn()).tool_calls[0].arguments == {"page": 7}
    assert asked_for_streams(ledger) == [stream]
    assert talk.account.usage.total_tokens == ledger.delivered_tokens


def split(rng, text):
    """Pieces of any length, which may part the halves of a surrogate pair."""
    units = [chr(unit) for unit in memoryview(text.encode("utf-16-le")).cast("H")]
    while units:
        length = rng.randint(1, 5)
        yield "".join(units[:length])
        del units[:length]


def on_the_wire(rng, events):
    ending = rng.choice(["\n", "\r\n"])
    lines = [f"data:{rng.choice(['', ' '])}{json.dumps(event)}" for event in events]
    return read_events(f"{ending}{ending}: still there{ending * 2}".join(lines).encode())


@pytest.mark.parametrize("index", [lambda n: {"index": n}, lambda n: {"index": 0}, lambda n: {}])
def test_chunks_spell_the_same_reply_however_they_are_split_and_numbered(index):
    rng = random.Random(0)
    for _ in range(50):
        text = "".join(rng.choices('ab "\n😀é\u2028data: ', k=rng.randint(1, 30)))
        arguments = [json.dumps({"n": n, "text": text}) for n in range(rng.randrange(4))]
        deltas = [{"role": "assistant", "content": piece} for piece in split(rng, text)]
        for n, each in enumerate(arguments):
            start = {"id": f"c{n}", "function": {"name": "f", "arguments": ""}}
            rest = [{"id": None, "function": {"arguments": piece}} for piece in split(rng, each)]
            deltas += [
                {"content": None, "tool_calls": [call | index(n)]} for call in [start, *rest]
            ]
        chunks = [{"choices": [{"delta": delta}]} for delta in deltas]
        with pytest.raises(EOFError):
            join_chunks(on_the_wire(rng, chunks))
        chunks.append({"choices": [{"delta": {}, "finish_reason": "stop"}]})
        message = join_chunks(on_the_wire(rng, chunks))["choices"][0]["message"]
        assert (message["role"], message["content"]) == ("assistant", text)
        assert [
            call["function"]["arguments"] for call in message.get("tool_calls", [])
        ] == arguments


def test_signed_thinking_survives_a_stream_in_both_dialects():
    thought = {"type": "reasoning.text", "index": 0, "format": "anthropic-claude-v1"}
    parts = [{"text": "Let me "}, {"text": "see."}, {"signature": "abc"}]
    chunks = [
        {"choices": [{"delta": {"reasoning_details": [thought | part]}, "finish_reason": "stop"}]}
        for part in parts
    ]
    assert join_chunks(chunks)["choices"][0]["message"]["reasoning_details"] == [
        thought | {"text": "Let me see.", "signature": "abc"}
    ]

    deltas = [{"thinking": "Let me "}, {"thinking": "see."}, {"signature": "abc"}]
    reply = join_events(
        [
            {
                "type": "message_start",
                "message": {"usage": {"input_tokens": 9, "output_tokens": 1}},
            },
            {"type": "content_block_start", "index": 0, "content_block": {"type": "thinking"}},
            {"type": "ping"},
            *({"type": "content_block_delta", "index": 0, "delta": delta} for delta in deltas),
            {
                "type": "message_delta",
                "delta": {"stop_reason": "end_turn"},
                "usage": {"input_tokens": None, "output_tokens": 5},
            },
        ]
    )
    assert reply["content"] == [{"type": "thinking", "thinking": "Let me see.", "signature": "abc"}]
    assert reply["usage"] == {"input_tokens": 9, "output_tokens": 5}
