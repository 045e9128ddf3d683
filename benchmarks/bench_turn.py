"""The harness's CPU time for a turn over HTTP beside Inspect's `react()`, and a long run's memory.

Both take up the same conversation, with the same tools and eval settings, against a server in
another process. The tool does no work, so what is left is the harness's.
"""

import gc
import json
import random
import resource
import statistics
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

from inspect_ai import Task, eval
from inspect_ai.agent import AgentSubmit, react
from inspect_ai.dataset import Sample
from inspect_ai.model import ChatMessageAssistant, ChatMessageTool, ChatMessageUser, get_model
from inspect_ai.scorer import includes
from inspect_ai.solver import use_tools
from inspect_ai.tool import ToolCall, ToolDef

from benchmarks.figure import Figure
from cairn_eval.harness import tools
from cairn_eval.harness.models.connect import connect
from cairn_eval.solvers.direct import direct
from tests.ledger import KEY, MODEL, calls, ledger_process, read_entries, says

TARGETS = {10: 1.0, 100: 1.0, 500: 0.5}
WARM_TURNS, TIMED_TURNS, ROUNDS = 2, 10, 3
# The paper's largest run.
LONG_RUN_TOKENS, LONG_RUN_BYTES, CONTEXT_TOKENS = 78_000_000, 256_000_000, 202_752


def page_text(number, lines=12):
    rng = random.Random(number)
    return "\n".join(f"record {rng.random()} is {rng.random()}" for _ in range(lines))


def reply(request):
    if "tools" not in request:
        return says("These are the notes. " * 200)
    last = request["messages"][-1]["content"]
    return calls("submit_answer", answer="end") if last == "end" else calls("look", page=1)


def conversation(turns):
    messages = [ChatMessageUser(content="Read every page.")]
    for turn in range(turns):
        call = ToolCall(id=f"call_{turn}", function="look", arguments={"page": turn})
        messages += [
            ChatMessageAssistant(content="I will read the next page.", tool_calls=[call]),
            ChatMessageTool(content=page_text(turn), tool_call_id=call.id, function="look"),
        ]
    return messages


def look_tool(result):
    async def look(page: int) -> str:
        """Read a page.

        Args:
            page: Its number.
        """
        return result()

    return ToolDef(look)


def evaluate(model, solver, turns=0):
    sample = Sample(conversation(turns), target="end")
    task = Task([sample], solver=solver, scorer=includes(), sandbox="cairn-bwrap")
    with tempfile.TemporaryDirectory() as logs:
        [log] = eval(
            task, model, log_dir=logs, display="none", log_realtime=False, log_model_api=False
        )
    assert log.status == "success", log.error


def milliseconds_a_turn(url, turns, *, ours):
    times = []

    def result():
        if len(times) == WARM_TURNS:
            gc.collect()  # What earlier evals left is no cost of this one.
        times.append(time.process_time())
        return "end" if len(times) > WARM_TURNS + TIMED_TURNS else page_text(-len(times))

    look = look_tool(result)
    if ours:
        model = connect(MODEL, base_url=url, args={"api_key": KEY})
        solver = [use_tools(look), direct()]
    else:
        model = get_model(MODEL, base_url=url, api_key=KEY, memoize=False)
        offered = map(ToolDef, (tools.bash, tools.read, tools.write, tools.edit))
        solver = react(tools=[*offered, look], submit=AgentSubmit(name="submit_answer"))
    evaluate(model, solver, turns - WARM_TURNS - TIMED_TURNS // 2)
    return (times[-1] - times[WARM_TURNS]) / TIMED_TURNS * 1000


def tokens_as_in_the_paper(value):
    return len(json.dumps(value)) * LONG_RUN_TOKENS // LONG_RUN_BYTES


def peak_megabytes_of_a_long_run(url):
    model = connect(MODEL, base_url=url, args={"api_key": KEY}, context_tokens=CONTEXT_TOKENS)
    look = look_tool(lambda: page_text(time.time(), lines=80))
    evaluate(model, [use_tools(look), direct(run_tokens=LONG_RUN_TOKENS)])
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6


def measure():
    with ledger_process(f"{__name__}:reply", count="builtins:len") as url:
        for turns, target in TARGETS.items():
            rounds = [
                [milliseconds_a_turn(url, turns, ours=ours) for ours in (True, False)]
                for _ in range(ROUNDS)
            ]
            ours, peer = map(statistics.median, zip(*rounds, strict=True))
            work = f"Harness CPU a turn over HTTP, at {turns} turns"
            yield Figure(work, ours, "ms", "Inspect's `react()`", peer, at_most=target)

    with (
        ledger_process(f"{__name__}:reply", count=f"{__name__}:tokens_as_in_the_paper") as url,
        ProcessPoolExecutor(1, get_context("spawn")) as fresh_process,
    ):
        peak = fresh_process.submit(peak_megabytes_of_a_long_run, url).result()
        entries = read_entries(url)
    tokens = sum(entry.total for entry in entries) / 1e6
    sent = sum(entry.request_bytes for entry in entries) / 1e6
    work = f"Peak memory of a simulated run of {tokens:.0f}M tokens and {sent:.0f} MB of requests"
    yield Figure(work, peak, "MB", "The limit", 1000, at_most=1)
