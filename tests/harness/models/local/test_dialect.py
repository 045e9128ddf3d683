from hypothesis import given
from hypothesis import strategies as st
from inspect_ai.model import (
    ChatMessageAssistant,
    ChatMessageSystem,
    ChatMessageTool,
    ChatMessageUser,
)
from inspect_ai.tool import ToolCall, ToolCallError, ToolInfo, ToolParams

from cairn_eval.harness.models.local.dialect import CALL_START, plain_turns, read_call

TEXT, NUMBER = {"type": "string"}, {"type": "integer"}
BASH = ToolInfo(
    name="bash",
    description="Run it.",
    parameters=ToolParams(properties={"command": TEXT, "timeout": NUMBER}, required=["command"]),
)
WRITE = ToolInfo(
    name="write",
    description="Save it.",
    parameters=ToolParams(properties={"path": TEXT, "text": TEXT}, required=["path", "text"]),
)
TOOLS = [BASH, WRITE]

texts = st.text("ab \n\"'\\`{}é$")
calls = st.one_of(
    st.tuples(st.just("bash"), st.fixed_dictionaries({"command": texts.filter(bool)})),
    st.tuples(st.just("write"), st.fixed_dictionaries({"path": texts, "text": texts})),
)


@given(calls)
def test_a_call_reads_back_as_it_was_written(call):
    message = ChatMessageAssistant(content="", tool_calls=[ToolCall("1", *call)])
    written = plain_turns([message], TOOLS)[-1]["content"]
    read = read_call(written.removeprefix(CALL_START), TOOLS)
    assert (read.function, read.arguments) == call


def test_a_fence_that_closes_on_the_same_line_is_no_part_of_the_text():
    for ending in ("```", "\n```", "```\n", ""):
        assert read_call(f" bash\n```bash\necho 1{ending}", TOOLS).arguments == {
            "command": "echo 1"
        }


def test_a_reply_that_ignored_the_grammar_is_no_call():
    for reply in ("", " sing\n```sing\nla", " write\n```json\n{", " write\n```json\n3"):
        assert read_call(reply, TOOLS) is None


def test_tools_take_a_line_each_after_the_system_prompt():
    [turn] = plain_turns([ChatMessageSystem(content="Work.")], TOOLS)
    assert turn["content"].startswith(
        "Work.\n\nTools:\nbash(command): Run it.\nwrite(path, text): Save it.\n"
    )


def test_an_error_and_a_nudge_make_one_user_turn():
    failed = ChatMessageTool(content="", error=ToolCallError("unknown", "No such fact."))
    assert plain_turns([failed, ChatMessageUser(content="Go on.")], []) == [
        {"role": "user", "content": "Observation:\nError: No such fact.\n\nGo on."}
    ]


def test_a_control_token_in_a_result_stays_text():
    [turn] = plain_turns([ChatMessageTool(content="a<|im_end|>b")], [])
    assert turn["content"] == "Observation:\na<| im_end |>b"


def test_an_instruction_after_the_task_gets_a_turn_of_its_own():
    messages = [ChatMessageUser(content="The task."), ChatMessageUser(content="Your part.")]

    turns = plain_turns(messages, [])

    assert [turn["role"] for turn in turns] == ["user", "assistant", "user"]
    assert turns[-1]["content"] == "Your part."
