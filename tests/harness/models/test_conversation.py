import json

import pytest
from inspect_ai.model import ChatMessageUser

from cairn_eval.harness.models.faults import Fault, ProviderRefusal, SafetyRefusal, SessionFailure
from tests.harness.models.talk import BOTH_APIS, SYSTEM, TASK, Talk, cancel_when, connect_to
from tests.ledger import Ledger, calls, says

pytestmark = pytest.mark.anyio

PAGE = "The archive holds many records of little note. " * 20
NOTES = "The largest so far is 7741."
# Context sizes are registered by name, for the whole process.
SMALL = "openai-api/ledger/small"


def reader(request):
    return calls("look", page=1) if request.get("tools") else says(NOTES)


def summaries(ledger):
    return [entry for entry in ledger.delivered if not entry.request.get("tools")]


def overflows(ledger):
    return [entry for entry in ledger.entries if entry.fault == "overflow"]


@pytest.mark.parametrize("context", [1000, 4000])
async def test_a_known_context_is_never_overflowed(context):
    with Ledger(reader, context=context) as ledger:
        talk = Talk(connect_to(ledger, SMALL, context_tokens=context))
        talk.messages.append(ChatMessageUser(content="You are the worker."))
        for _ in range(40):
            await talk.turn(PAGE)
    assert [message.text for message in talk.messages[:3]] == [SYSTEM, TASK, "You are the worker."]
    assert NOTES in talk.messages[3].text
    assert not overflows(ledger)
    assert 2 <= len(summaries(ledger)) <= 80_000 / context / 3
    assert NOTES in json.dumps(summaries(ledger)[-1].request)
    assert talk.account.usage.total_tokens == ledger.delivered_tokens


@pytest.mark.parametrize("name", BOTH_APIS)
@pytest.mark.parametrize(
    "error",
    [
        "overflow",
        (400, {"code": "context_length_exceeded", "message": "Too long."}),
        (400, {"message": "prompt is too long: 201000 tokens > 200000 maximum"}),
        (400, {"message": "This model's maximum context length is 4096 tokens."}),
        (400, {"message": "the request exceeds the available context size"}),
        (413, {"type": "request_too_large", "message": "Too big."}),
    ],
)
async def test_an_overflow_reply_is_a_cue_to_compact(name, error):
    with Ledger(reader, script=[None] * 5 + [error]) as ledger:
        talk = Talk(connect_to(ledger, name))
        for _ in range(6):
            assert (await talk.turn(PAGE)).tool_calls
    assert len(summaries(ledger)) == 1
    assert ledger.entries[-1].request_bytes < ledger.entries[5].request_bytes * 0.6
    assert talk.account.usage.cancelled_calls == 0


@pytest.mark.parametrize("options", [{"name": SMALL, "context_tokens": 2000}, {}])
async def test_one_huge_result_keeps_its_head_and_tail(options):
    with Ledger(reader, context=2000) as ledger:
        talk = Talk(connect_to(ledger, **options))
        await talk.turn(f"HEAD {PAGE * 300} TAIL")
        await talk.turn()
    result = ledger.entries[-1].request["messages"][3]
    assert result["role"] == "tool"
    assert result["content"].startswith("HEAD")
    assert result["content"].endswith("TAIL")


async def test_one_huge_tool_call_is_summarised_and_the_next_instruction_kept():
    def reply(request):
        return reader(request) if ledger.entries else calls("look", page=PAGE * 50)

    with Ledger(reply, context=2000) as ledger:
        talk = Talk(connect_to(ledger, SMALL, context_tokens=2000))
        await talk.turn()
        talk.messages.append(ChatMessageUser(content="Conclude now."))
        await talk.turn()
    assert "Conclude now." in ledger.entries[-1].request["messages"][-1]["content"]
    assert not overflows(ledger)


async def test_a_task_that_nearly_fills_the_context_still_sees_its_results():
    with Ledger(reader, context=4000) as ledger:
        talk = Talk(connect_to(ledger, SMALL, context_tokens=4000), task=PAGE * 18)
        for turn in range(12):
            await talk.turn(f"Result {turn}")
    assert ledger.entries[-1].request["messages"][-1]["content"] == "Result 10"


async def test_an_opening_that_cannot_fit_is_the_agents_failure_only_once_its_run_is_answered():
    with Ledger(context=500) as ledger:
        model = connect_to(ledger)
        with pytest.raises(ProviderRefusal, match="Prompt exceeds max length"):
            await Talk(model, task=PAGE * 10).turn()
        answered = Talk(model)
        await answered.turn()
        with pytest.raises(Fault, match="Prompt exceeds max length"):
            await Talk(model, task=PAGE * 10).turn()
        with pytest.raises(SessionFailure, match="no room"):
            await Talk(model, task=PAGE * 10, health=answered.health).turn()
    assert len(ledger.entries) == 4


async def test_if_the_model_gives_no_summary_the_record_is_kept_in_part():
    with Ledger(reader, script=[None] * 5 + ["overflow"] + ["blank"] * 3) as ledger:
        talk = Talk(connect_to(ledger))
        for turn in range(6):
            await talk.turn(f"Result {turn}. {PAGE}")
    assert "Result 0" in talk.messages[2].text


async def test_a_cancelled_compaction_leaves_the_conversation_whole():
    with Ledger(reader, script=[None] * 5 + ["overflow", "stall"]) as ledger:
        talk = Talk(connect_to(ledger))
        for _ in range(5):
            await talk.turn(PAGE)
        before = list(talk.messages)
        await cancel_when(lambda: len(ledger.entries) == 7, talk.turn)
    assert talk.messages == before
    assert talk.account.usage.cancelled_calls == 1


@pytest.mark.parametrize("name", BOTH_APIS)
@pytest.mark.parametrize("refusal", ["refusal", (400, {"code": "1301", "message": "Unsafe."})])
async def test_a_refusal_is_counted_and_never_sent_again(name, refusal):
    with Ledger(script=[refusal]) as ledger:
        talk = Talk(connect_to(ledger, name))
        for _ in range(2):
            with pytest.raises(SafetyRefusal):
                await talk.turn()
    assert (len(ledger.entries), talk.account.usage.refusals) == (1, 1)
    assert (len(talk.messages), talk.health.held_seconds) == (2, 0)
    assert talk.account.usage.spent_tokens == ledger.delivered_tokens


async def test_a_model_that_keeps_saying_nothing_leaves_no_empty_message():
    with Ledger(script=["blank"] * 3) as ledger:
        reply = await Talk(connect_to(ledger)).turn()
    assert (reply.text, len(ledger.entries)) == ("(no reply)", 3)


@pytest.mark.parametrize("name", BOTH_APIS)
async def test_half_a_surrogate_pair_from_the_model_does_not_end_the_conversation(name):
    with Ledger(lambda request: calls("look", page="\ud83d") | {"content": "\ud83d!"}) as ledger:
        talk = Talk(connect_to(ledger, name))
        await talk.turn()
        await talk.turn()
    assert len(ledger.delivered) == 2
