"""How quickly work passes from one session to the next, and how quickly all work stops."""

import asyncio
import os
import tempfile
import time
from statistics import median

from benchmarks.figure import Figure
from cairn_eval.harness.arm import arm
from cairn_eval.simulation.request import call
from cairn_eval.solvers.cairn.arm import cairn
from cairn_eval.tasks.smoke.families import generate
from tests.harness.sandboxes.base_image import build_base_image
from tests.runs import run, sleeper, turn, until

ROUNDS = 21
FINDING = "The recurrence holds for every n up to 400, by exact arithmetic in check.py. " * 2
DONE = call("finish_reason", description="Covered.", outcome="planned")


@arm
async def cairn_with_history(run, *, facts: int):
    with run.store.transaction():
        for _ in range(facts):
            intent = run.graph.add_intent(["origin"], "Check the recurrence further.", "earlier")
            run.graph.conclude(intent.id, FINDING, "earlier")
    return await cairn().policy(run)


def handover_milliseconds(facts):
    """From a change being committed to the request of the session that it starts, by role."""
    accepted, waits = {}, {"reasoner": [], "worker": []}

    async def script(request, session):
        now, graph = time.perf_counter(), session.run.graph
        cause = "fact" if session.role == "reasoner" else "intent"
        if not accepted:
            graph.subscribe(lambda change: accepted.update({change.kind: time.perf_counter()}))
        elif turn(request) == 0:
            waits[session.role].append(now - accepted[cause])
        if len(waits["reasoner"]) == ROUNDS:
            session.run.end("stopped")
        await asyncio.sleep(0.1)
        if session.role == "reasoner":
            intent = call("create_intent", sources=["origin"], description="Go on.")
            return DONE if turn(request) else intent
        if turn(request):
            return call("finish_intent", fact_id=f"f{graph.counts().facts - 2:03d}")
        await until(lambda: len(session.run.working) == 1)
        return call("submit_fact", description=FINDING)

    with tempfile.TemporaryDirectory() as folder:
        arms = [{"name": "cairn_with_history", "facts": facts}]
        run(folder, script, arms=arms, cutoff=300, lives=2 * ROUNDS)
    return {role: median(seconds) * 1000 for role, seconds in waits.items()}


def stopping_milliseconds(sandbox):
    """From acceptance to the run's end, which waits until five busy workers' processes are gone."""
    sleep, count = sleeper()

    async def script(request, session):
        if session.role == "worker":
            return call("bash", command=f"setsid {sleep} & {sleep}")
        if turn(request) == 0:
            return [call("create_intent", sources=["origin"], description="Wait.")] * 5
        await until(lambda: count() == 10)
        return call("submit_answer", answer=generate("power").answer)

    with tempfile.TemporaryDirectory() as folder:
        result = run(folder, script, arms="cairn", sandbox=sandbox, epochs=5)
        pairs = [result.events("answer", "run_ended", row=row) for row in result.rows]
    return median(end.at - answer.at for answer, end in pairs) * 1000


def measure():
    for facts in (10, 10_000):
        for role, milliseconds in handover_milliseconds(facts).items():
            work = "Fact to reasoner" if role == "reasoner" else "Intent to worker"
            yield Figure(f"{work}, at {facts:,} facts", milliseconds, "ms", "limit", 30, at_most=1)
    os.environ["CAIRN_BASE_IMAGE"] = build_base_image()
    for sandbox in ("bwrap", "docker"):
        work = f"Acceptance to all work stopped, {sandbox}"
        yield Figure(work, stopping_milliseconds(sandbox), "ms", "limit", 100, at_most=1)
