"""The harness's CPU time for one turn over HTTP, beside Inspect's `react()`.

Both take up the same conversation, with the same tools and eval settings, against a server in
another process. The tool does no work, so what is left is the harness's.
"""

import random
import statistics
import tempfile
import time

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
from tests.ledger import KEY, MODEL, calls, ledger_process

TARGETS = {10: 1.0, 100: 1.0, 500: 0.5}
WARM_TURNS, TIMED_TURNS, ROUNDS = 2, 10, 3


def page_text(number):
    rng = random.Random(number)
    return "\n".join(f"record {rng.random()} is {rng.random()}" for _ in range(12))


def reply(request):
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


def milliseconds_a_turn(url, turns, *, ours):
    times = []

    async def look(page: int) -> str:
        """Read a page.

        Args:
            page: Its number.
        """
        times.append(time.process_time())
        return "end" if len(times) > WARM_TURNS + TIMED_TURNS else page_text(-len(times))

    if ours:
        model = connect(MODEL, base_url=url, args={"api_key": KEY})
        solver = [use_tools(ToolDef(look)), direct()]
    else:
        model = get_model(MODEL, base_url=url, api_key=KEY, memoize=False)
        offered = [ToolDef(tool) for tool in (tools.bash, tools.read, tools.write, tools.edit, look)]
        solver = react(tools=offered, submit=AgentSubmit(name="submit_answer"))
    sample = Sample(conversation(turns - WARM_TURNS - TIMED_TURNS // 2), target="end")
    task = Task([sample], solver=solver, scorer=includes(), sandbox="cairn-bwrap")
    with tempfile.TemporaryDirectory() as logs:
        [log] = eval(
            task, model, log_dir=logs, display="none", log_realtime=False, log_model_api=False
        )
    assert log.status == "success", log.error
    return (times[-1] - times[WARM_TURNS]) / TIMED_TURNS * 1000


def measure():
    with ledger_process("benchmarks.bench_turn:reply", count="builtins:len") as url:
        for turns, target in TARGETS.items():
            rounds = [
                [milliseconds_a_turn(url, turns, ours=ours) for ours in (True, False)]
                for _ in range(ROUNDS)
            ]
            ours, peer = map(statistics.median, zip(*rounds, strict=True))
            work = f"Harness CPU a turn over HTTP, at {turns} turns"
            yield Figure(work, ours, "ms", "Inspect's `react()`", peer, at_most=target)
