"""Whole runs under `sim` at 1 s a step: against their ideal schedule, and eight at once."""

import subprocess
import tempfile
import time
from contextlib import contextmanager
from heapq import heappop, heappush
from statistics import median

from benchmarks.figure import Figure
from cairn_eval.simulation.costs import Costs
from tests.runs import run

COSTS = Costs(latency=1)
TASK_FOR_SLOTS = {1: "branches-2x3", 3: "branches-5x4", 6: "branches-9x5", 32: "branches-31x9"}


def bare_command_seconds():
    def once():
        started = time.perf_counter()
        subprocess.run(["bash", "-c", "cat /dev/null"], check=True)
        return time.perf_counter() - started

    return median(once() for _ in range(30))


def ideal_seconds(result, slots, command_seconds):
    """When the answer would come if the same calls and commands were all that took time.

    A session starts as soon as a slot is free and what it was started on exists: a worker's intent,
    or every fact that a review saw and the end of the review before it.
    """
    graph, events = result.graph(), result.events()

    def worked(session, until=float("inf")):
        done = [e for e in events if e.session == session and e.at <= until]
        calls = [e.detail for e in done if e.kind == "model_call" and not e.detail["cancelled"]]
        commands = sum(e.kind == "tool_call" and e.detail["function"] == "bash" for e in done)
        return sum(COSTS.seconds(call["output"]) for call in calls) + commands * command_seconds

    starts, free, last_review = {}, [0.0] * slots, 0.0
    for event in (e for e in events if e.kind == "session_started"):
        if event.intent:
            (intent,) = (each for each in graph.intents if each.id == event.intent)
            ready = starts[intent.creator] + worked(intent.creator, intent.created_at)
        else:
            seen = [fact for fact in graph.facts if fact.session and fact.created_at <= event.at]
            made = [starts[fact.session] + worked(fact.session, fact.created_at) for fact in seen]
            ready = max([last_review, *made])
        starts[event.session] = max(ready, heappop(free))
        end = starts[event.session] + worked(event.session)
        heappush(free, end)
        last_review = last_review if event.intent else end
    (answer,) = result.events("answer")
    return starts[answer.session] + worked(answer.session, answer.at)


@contextmanager
def timed(**settings):
    with tempfile.TemporaryDirectory() as folder:
        result = run(folder, model_args={"latency": COSTS.latency}, cutoff=600, **settings)
        assert all(row["status"] == "solved" for row in result.rows)
        yield result


def measure():
    command_seconds = bare_command_seconds()
    for slots, task in TASK_FOR_SLOTS.items():
        with timed(arms="cairn", tasks=task, slots=slots) as result:
            yield Figure(
                f"`cairn` on {task}, slots: {slots}",
                float(result.row["seconds"]),
                "s",
                "its ideal schedule",
                ideal_seconds(result, slots, command_seconds),
                at_most=1 / 0.95,
            )
    seconds = []
    for parallel, epochs in ((8, 4), (1, 1)):
        pair = {"arms": "direct,cairn", "tasks": "branches-4x3", "cpus": 0.25}
        with timed(**pair, parallel=parallel, epochs=epochs) as result:
            seconds.append(sum(float(row["seconds"]) for row in result.rows) / epochs)
    yield Figure("A pair, 8 runs at once", seconds[0], "s", "alone", seconds[1], at_most=1.05)
