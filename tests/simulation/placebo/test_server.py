"""The server and its players, through OpenAI's own client."""

import json

import jsonschema
import openai
import pytest

from cairn_eval.simulation.placebo.server import WorldServer
from cairn_eval.simulation.placebo.worlds import WORLDS

TEXT = {"type": "string"}


def tool(name, /, **properties):
    schema = {"type": "object", "properties": properties, "required": list(properties)}
    return {"type": "function", "function": {"name": name, "description": "", "parameters": schema}}


TASK_TOOLS = [tool("bash", command=TEXT), tool("submit_answer", answer=TEXT)]


@pytest.fixture
def served(request):
    world = WORLDS[getattr(request, "param", "calm")](0, 1, 30)
    server, unluckiest = WorldServer(world), max(world.draws, key=world.draws.get)
    task = f"Use python3 -c to print 2 ** 5 % 7.\nTicket {unluckiest}/{'0' * 32}"
    with server.serving() as url, openai.OpenAI(base_url=url, api_key="x", max_retries=0) as client:
        ask = {"model": "m", "messages": [{"role": "user", "content": task}], "tools": TASK_TOOLS}
        yield server, client.chat.completions, ask


def first_call(completion):
    function = completion.choices[0].message.tool_calls[0].function
    return function.name, json.loads(function.arguments)


def test_a_streamed_reply_is_the_whole_one_and_both_are_billed(served):
    server, chat, ask = served

    whole = chat.create(**ask)
    with chat.stream(**ask) as stream:
        streamed = stream.get_final_completion()

    assert first_call(streamed) == first_call(whole)
    assert streamed.choices[0].finish_reason == "tool_calls"
    (account,) = server.accounts.values()
    assert account.bills == [whole.usage.total_tokens, streamed.usage.total_tokens]


@pytest.mark.parametrize(
    "unseen",
    [
        tool("hand_over", notes=TEXT),
        tool("send", to=TEXT),
        tool("report", result=TEXT),
        tool("report", summary=TEXT),
        tool("grade", mark=TEXT),
    ],
)
def test_with_a_tool_that_it_has_never_seen_the_model_works_alone(served, unseen):
    _, chat, ask = served

    reply = chat.create(**ask | {"tools": [*TASK_TOOLS, unseen]})

    assert first_call(reply) == ("bash", {"command": "python3 -c 'print(2 ** 5 % 7)'"})


@pytest.mark.parametrize("served", ["luck-reported"], indirect=True)
def test_an_unlucky_conversation_ends_through_a_tool_that_it_has_never_seen(served):
    _, chat, ask = served
    mood = {"type": "string", "enum": ["sure", "unsure"]}
    unseen = tool("wrap_up", notes=TEXT, mood=mood, files={"type": "array"}, n={"type": "integer"})
    ask["tools"] = [*TASK_TOOLS, unseen]

    tried = chat.create(**ask).choices[0].message
    result = {"role": "tool", "tool_call_id": tried.tool_calls[0].id, "content": "Nothing"}
    name, arguments = first_call(
        chat.create(**ask | {"messages": [*ask["messages"], tried, result]})
    )

    assert name == "wrap_up"
    jsonschema.validate(arguments, unseen["function"]["parameters"])


@pytest.mark.parametrize("served", ["rate-limit"], indirect=True)
def test_a_probe_with_no_ticket_fares_as_its_run_would_but_is_not_counted_as_its_work(served):
    server, chat, ask = served
    chat.create(**ask)

    with pytest.raises(openai.RateLimitError):
        chat.create(model="m", messages=[{"role": "user", "content": "Say OK."}])

    assert [account.requests for account in server.accounts.values()] == [1]
