import stat
import subprocess
import sys
from pathlib import Path

import anyio
import inspect_ai
import jsonschema
import psutil
import pytest
from inspect_ai.dataset import Sample
from inspect_ai.model import (
    ChatMessageAssistant,
    ChatMessageTool,
    ChatMessageUser,
    GenerateConfig,
    get_model,
    get_model_info,
)
from inspect_ai.tool import ToolCall, ToolFunction, ToolInfo, ToolParams

from cairn_eval.harness.errors import Refusal
from cairn_eval.harness.models.local.provider import SMALLEST_MODEL
from cairn_eval.harness.models.local.weights import cached_weights

pytestmark = pytest.mark.anyio

ONE_TOKEN = GenerateConfig(max_tokens=1)
GREEDY = GenerateConfig(max_tokens=12, temperature=0)
CAPITAL = "What is the capital of France?"


def tool(name, **properties):
    parameters = ToolParams(properties=properties, required=list(properties))
    return ToolInfo(name=name, description=f"Use {name}.", parameters=parameters)


CITE = tool(
    "cite",
    fact={"type": "string", "pattern": "^f[0-9]{3}$"},
    outcome={"type": "string", "enum": ["planned", "incomplete"]},
    priority={"type": "integer", "minimum": 1, "maximum": 9},
)
WAIT, LEAVE = tool("wait"), tool("leave")


def python(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)


async def test_without_tools_the_converted_model_answers_in_sensible_text(model):
    output = await model.generate(CAPITAL, config=GREEDY)
    assert "Paris" in output.completion
    assert output.stop_reason == "stop"


@pytest.mark.parametrize("seed", range(4))
async def test_a_reply_is_one_call_that_fits_its_schema_however_hot(model, seed):
    config = GenerateConfig(seed=seed, temperature=2)
    output = await model.generate("Write a poem.", [CITE], config=config)
    [call] = output.message.tool_calls
    assert call.function == "cite"
    jsonschema.validate(call.arguments, CITE.parameters.model_dump(exclude_none=True))


async def test_a_tool_that_needs_one_string_gets_it_without_the_fence(model):
    bash = tool("bash", command={"type": "string"})
    output = await model.generate("Run ls.", [bash], config=GenerateConfig(temperature=0))
    [call] = output.message.tool_calls
    assert call.arguments["command"]
    assert "```" not in call.arguments["command"]


async def test_a_format_that_the_grammar_does_not_know_is_passed_over(model):
    pick = tool(
        "pick",
        colour={"type": "string", "enum": ["red"]},
        at={"type": "string", "format": "odd", "maxLength": 3},
    )
    output = await model.generate("Pick.", [pick])
    assert output.message.tool_calls[0].arguments["colour"] == "red"


async def test_tool_choice_is_obeyed(model):
    for name in ("wait", "leave"):
        output = await model.generate("Go on.", [WAIT, LEAVE], ToolFunction(name))
        assert output.message.tool_calls[0].function == name
    output = await model.generate("Go on.", [WAIT, LEAVE], "none", GREEDY)
    assert not output.message.tool_calls


@pytest.mark.parametrize(("last", "other"), [("wait", "leave"), ("leave", "wait")])
async def test_the_previous_call_is_not_made_again(model, last, other):
    messages = [ChatMessageUser(content=f"Always use {last}.")]
    for number in "123":
        messages += [
            ChatMessageAssistant(content="", tool_calls=[ToolCall(number, last, {})]),
            ChatMessageTool(content="Again.", tool_call_id=number, function=last),
        ]
    output = await model.generate(messages, [WAIT, LEAVE])
    assert output.message.tool_calls[0].function == other


async def test_a_call_that_is_cut_short_is_not_made(model):
    output = await model.generate("Go on.", [CITE], config=GenerateConfig(max_tokens=5))
    assert (output.stop_reason, output.message.tool_calls) == ("max_tokens", None)
    assert output.usage.output_tokens == 5


async def test_a_seed_repeats_a_reply_and_its_absence_does_not(model):
    async def poem(seed):
        config = GenerateConfig(max_tokens=12, temperature=2, seed=seed)
        return (await model.generate("Write a poem.", config=config)).completion

    await poem(None)  # So that the four below start from the same cached prompt.
    assert await poem(7) == await poem(7)
    assert await poem(None) != await poem(None)


async def test_usage_counts_every_token_of_the_prompt(model):
    short = (await model.generate("Count:", config=ONE_TOKEN)).usage
    long = (await model.generate("Count:" + " apple" * 50, config=ONE_TOKEN)).usage
    assert long.total_tokens - short.total_tokens == 50 == await model.count_tokens(" apple" * 50)
    assert long.total_tokens == long.input_tokens + long.input_tokens_cache_read + 1


async def test_the_context_is_known_to_inspect_and_overflow_is_signalled(model):
    assert get_model_info(model).context_length == 2048
    assert (await model.generate(" apple" * 2100)).stop_reason == "model_length"
    assert "Paris" in (await model.generate(CAPITAL, config=GREEDY)).completion


async def test_seven_interleaved_sessions_read_each_token_once(model):
    shared = " pear" * 60
    sessions = [[ChatMessageUser(content=shared + f" {word}" * 30)] for word in "abcdefg"]
    first = [await model.generate(session, config=ONE_TOKEN) for session in sessions]
    assert all(output.usage.input_tokens_cache_read >= 60 for output in first[1:])
    for session, before in zip(sessions, first, strict=True):
        longer = [*session, before.message, ChatMessageUser(content="More.")]
        usage = (await model.generate(longer, config=ONE_TOKEN)).usage
        assert usage.input_tokens_cache_read >= before.usage.total_tokens - 1


def test_no_run_profits_from_the_cache_of_another(model, tmp_path):
    task = inspect_ai.Task([Sample(CAPITAL)], epochs=3, config=ONE_TOKEN)
    [log] = inspect_ai.eval(task, model, log_dir=str(tmp_path), display="none")
    assert [sample.output.usage.input_tokens_cache_read for sample in log.samples] == [0, 0, 0]


async def test_a_cancelled_call_stops_reading_its_prompt(model):
    prompt = " plum" * 2000
    with anyio.move_on_after(0.5) as scope:
        await model.generate(prompt, config=ONE_TOKEN)
    assert scope.cancelled_caught
    # Had it been read to the end, all but one token would now come from the cache.
    usage = (await model.generate(prompt, config=ONE_TOKEN)).usage
    assert usage.input_tokens > 100


def test_the_socket_is_in_a_folder_that_only_its_owner_can_enter(model):
    sockets = [
        c.laddr
        for each in psutil.Process().children()
        for c in each.net_connections("unix")
        if "llama" in c.laddr
    ]
    assert {stat.S_IMODE(Path(socket).parent.stat().st_mode) for socket in sockets} == {0o700}


def test_a_gguf_file_is_served_in_silence_with_no_port_and_nothing_left():
    weights = cached_weights(SMALLEST_MODEL.removeprefix("local/"), print)
    finished = python(f"""
import anyio, psutil
from inspect_ai.model import GenerateConfig, get_model
model = get_model("local/{weights}", threads=1, config=GenerateConfig(max_tokens=2))
model.api.prepare(lambda line: None)
assert anyio.run(model.generate, "Hello").completion
[server] = psutil.Process().children()
assert not server.net_connections("inet")
print(*{{c.laddr for c in server.net_connections("unix") if c.laddr}})
""")
    assert finished.stderr == ""
    [socket] = finished.stdout.splitlines()
    assert not Path(socket).parent.exists()


def test_importing_the_provider_loads_nothing_heavy():
    loaded = python(
        "import sys, cairn_eval.harness.models.local.provider; print(*sys.modules)"
    ).stdout
    assert not {"xllamacpp", "gguf", "huggingface_hub"} & set(loaded.split())


def test_a_file_that_is_no_model_is_refused(tmp_path):
    path = tmp_path / "broken.gguf"
    path.write_text("GGUF, but no more")
    with pytest.raises(Refusal, match="could not load"):
        get_model(f"local/{path}").api.prepare()


@pytest.mark.parametrize(
    ("name", "args", "advice"),
    [
        ("local/nobody/nothing", {}, "SmolLM3-3B"),
        (SMALLEST_MODEL, {"context": "8k"}, "whole numbers"),
        (SMALLEST_MODEL, {"threads": 0}, "whole numbers"),
    ],
)
def test_bad_settings_are_refused(name, args, advice):
    with pytest.raises(Refusal, match=advice):
        get_model(name, **args)


def test_a_missing_extra_is_refused_with_the_command_that_installs_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "xllamacpp", None)
    with pytest.raises(Refusal, match=r"pip install 'cairn-eval\[local\]'"):
        get_model(SMALLEST_MODEL, memoize=False)
