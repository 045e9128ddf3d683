import anyio
from hypothesis import given
from hypothesis import strategies as st
from inspect_ai.model import ChatMessageAssistant, ChatMessageTool, ChatMessageUser, ModelOutput
from inspect_ai.tool import ToolCall, ToolCallError

from cairn_eval.harness.models.compaction import compact, divide
from cairn_eval.harness.models.tokens import size

texts = st.builds(
    lambda unit, n: unit * n, st.sampled_from(["a ", "語", "\n"]), st.integers(0, 9000)
)
turns = st.tuples(texts, st.lists(st.tuples(texts, st.booleans()), max_size=4), st.none() | texts)


def messages_of(number, said, results, instruction):
    calls = [ToolCall(f"{number}.{index}", "look", {}) for index in range(len(results))]
    yield ChatMessageAssistant(content=said, tool_calls=calls)
    for call, (text, failed) in zip(calls, results, strict=True):
        error = ToolCallError("unknown", text) if failed else None
        yield ChatMessageTool(content="" if failed else text, tool_call_id=call.id, error=error)
    if instruction is not None:
        yield ChatMessageUser(content=instruction)


@given(st.lists(turns, max_size=8), st.integers(2000, 60_000), texts)
def test_the_result_fits_and_every_tool_call_keeps_its_result(turns, room, notes):
    opening = [ChatMessageUser(content="The task.")]
    work = [message for number, turn in enumerate(turns) for message in messages_of(number, *turn)]

    async def ask(request):
        assert size(request) <= size(opening) + room
        return ModelOutput.from_content("model", notes)

    kept = anyio.run(lambda: compact(opening, work, room=room, ask=ask))
    assert size(kept) <= 0.75 * room
    called = [call.id for m in kept if m.role == "assistant" for call in m.tool_calls]
    assert called == [message.tool_call_id for message in kept if message.role == "tool"]
    assert divide(opening + kept) == (opening, kept)
