"""What each arm's coordination costs under the scripted model. It says nothing about skill.

`python -m benchmarks.bench_arms` prints the tables that docs/performance.md draws on.
"""

import tempfile
from dataclasses import dataclass

from benchmarks.figure import Figure
from cairn_eval.graph.store import Store
from cairn_eval.harness.record.critical_path import critical_path
from cairn_eval.harness.record.events import (
    AnswerChecked,
    ModelCalled,
    SessionEnded,
    SessionStarted,
    read_events,
)
from cairn_eval.simulation.costs import (
    CHARACTERS_PER_TOKEN,
    PRICE,
    REAL_LATENCY,
    STEP_TOKENS,
    Costs,
)
from cairn_eval.tasks.smoke.families import NOTE_CHARACTERS
from tests.runs import run
from tests.simulation.cache_hits import cache_hits

ARMS = ["direct", "race", "subagents", "cairn", "adaptive", "gad", "dagent", "reactnet", "agao"]
UNASKED = {"name": "adaptive", "label": "adaptive-unasked", "split_on_request": False}
EASY = ["count-lines", "find-code", "power"]
WIDE = ["branches-5x9", "branches-9x7", "branches-14x4", "branches-23x3"]
TASKS = ["power", "branches-4x3", "branches-1x45", *WIDE]
LATENCY = 0.4
"""Long enough that sessions take their turns as they would with a real model."""


@dataclass(frozen=True)
class Spent:
    dollars: float
    minutes: float
    """Of the calls on the critical path, at the real model's speed. The machine's is left out."""
    commands: int
    other_calls: int
    """Replies with no command: plans, reports, reviews and the answer."""


def spent(result, row):
    with Store(result.folder / row.graph, read_only=True) as store:
        events = read_events(store, SessionStarted, SessionEnded, ModelCalled, AnswerChecked)
    path = critical_path(events, result.graph(row)).stretches
    critical = [
        call
        for call in events
        if isinstance(call, ModelCalled)
        and any(call.session == each.session and each.start < call.at <= each.end for each in path)
    ]
    replies = [
        [call["function"] for call in event.detail["tool_calls"]].count("bash")
        for event in result.events("message", row=row)
        if event.detail["role"] == "assistant"
    ]
    seconds = sum(Costs(latency=REAL_LATENCY).seconds(call.output) for call in critical)
    return Spent(row.cost_usd, seconds / 60, sum(replies), replies.count(0))


def compare(arms, tasks, latency=LATENCY, **model_args):
    """What each arm spent, by task and arm. A run mostly sleeps, so several share the cores."""
    with tempfile.TemporaryDirectory() as folder:
        settings = {"arms": arms, "tasks": tasks, "cutoff": 600, "parallel": 8, "cpus": 0.25}
        result = run(folder, model_args={"latency": latency, **model_args}, **settings)
        assert all(row.status == "solved" for row in result.rows), result.rows
        return {(row.task, row.arm): spent(result, row) for row in result.rows}


def figure(table, task, arm, peer, unit, at_most=None, work=None):
    ours, theirs = (getattr(table[task, each], unit) for each in (arm, peer))
    return Figure(f"{work or f'`{arm}` on'} {task} (simulated)", ours, unit, peer, theirs, at_most)


def worst(table, arm, unit):
    """The task on which `arm` is furthest behind the best arm."""
    best = {t: min(ARMS, key=lambda other: getattr(table[t, other], unit)) for t in TASKS}
    work = f"`{arm}` at its worst, on"
    figures = (figure(table, task, arm, best[task], unit, work=work) for task in TASKS)
    return max(figures, key=lambda each: each.ratio)


def floor(table, task):
    """What no arm can avoid: to think each step, and to send that thought and its note once."""
    sent = STEP_TOKENS + NOTE_CHARACTERS / CHARACTERS_PER_TOKEN
    step = (STEP_TOKENS * PRICE.output + sent * PRICE.input_cache_write) / 1e6
    least, cairn = step * table[task, "direct"].commands, table[task, "cairn"].dollars
    return Figure(f"The commands alone, on {task} (simulated)", least, "dollars", "cairn", cairn)


def hits(arm):
    with tempfile.TemporaryDirectory() as folder:
        served, sent = cache_hits(folder, arms=arm, tasks=WIDE[0])
    work = f"`{arm}`, cache hits on {WIDE[0]} (simulated)"
    return Figure(work, served / 1000, "k tokens", "sent again", sent / 1000, at_least=0.95)


def measure():
    easy = compare(["direct", "adaptive"], EASY, latency=0)
    for task in EASY:
        yield figure(easy, task, "adaptive", "direct", "dollars", at_most=1.1)
    easy = compare(["direct", "adaptive"], EASY[:1], latency=0, step_tokens=0)
    yield figure(easy, EASY[0], "adaptive", "direct", "dollars", work="`adaptive`, no thought, on")
    table = compare(ARMS, TASKS)
    for task in WIDE:
        yield figure(table, task, "adaptive", "cairn", "dollars", at_most=0.6)
        yield floor(table, task)
        yield figure(table, task, "adaptive", "cairn", "minutes", at_most=1)
    for arm in ARMS:
        yield worst(table, arm, "dollars")
        yield worst(table, arm, "minutes")
    yield from map(hits, ARMS)


def print_table(table, cell):
    tasks = [task for task in TASKS if any(task == each for each, _ in table)]
    arms = [arm for arm in [*ARMS, UNASKED["label"]] if (tasks[0], arm) in table]
    print("\n| Arm |", " | ".join(task.removeprefix("branches-") for task in tasks), "|")
    print("|---" * (len(tasks) + 1) + "|")
    for arm in arms:
        print(f"| `{arm}` |", " | ".join(cell(table[task, arm]) for task in tasks), "|")


if __name__ == "__main__":
    usual = compare([*ARMS, UNASKED], TASKS)
    print_table(usual, lambda each: f"{each.dollars:.3f}")
    print_table(usual, lambda each: f"{each.minutes:.1f}")
    print_table(usual, lambda each: f"{each.commands} + {each.other_calls}")
    # With no thought a call is about a seventh as long, so the latency is raised to match.
    thoughtless = compare(["direct", "cairn", "adaptive"], TASKS, 7 * LATENCY, step_tokens=0)
    print_table(thoughtless, lambda each: f"${each.dollars:.3f}, {60 * each.minutes:.0f} s")
