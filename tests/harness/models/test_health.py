import random
from contextlib import ExitStack
from contextvars import copy_context

import anyio
import pytest

from cairn_eval.harness.models.health import ProviderHealth, patience_for


class Time:
    now = 0

    def __call__(self):
        return self.now


def session_steps(health, plan):
    """Act out a plan, a second at each step: w works, and f, a and c are attempts that fail, are
    answered and are cancelled. A dot is the wait after a failure."""
    with health.session(), ExitStack() as request:
        call = None
        for step, seconds in plan:
            if step in "fac":
                call = call or request.enter_context(health.call())
                health.sent(call)
            yield from range(seconds)
            if step == "f":
                health.failed(call, "500")
            elif step in "ac":
                request.close()
                call = None


def act_out(*plans):
    """`held_seconds` at the start, and after each second."""
    time = Time()
    health = ProviderHealth(now=time)
    sessions = [(copy_context(), session_steps(health, plan)) for plan in plans]
    held = []
    for time.now in range(max(sum(seconds for _, seconds in plan) for plan in plans) + 1):
        for context, steps in sessions:
            context.run(next, steps, None)
        held.append(health.held_seconds)
    return held


def random_plan(rng):
    plan = []
    for _ in range(rng.randint(1, 5)):
        plan += [*"f." * rng.randrange(4), rng.choice("ac"), *"w" * rng.randrange(2)]
    return [(step, rng.randint(1, 6)) for step in plan]


@pytest.mark.parametrize("seed", range(5))
def test_held_time_is_the_seconds_in_which_every_session_failed_or_waited(seed):
    rng = random.Random(seed)
    for _ in range(40):
        plans = [random_plan(rng) for _ in range(rng.randint(1, 4))]
        lines = ["".join(step * seconds for step, seconds in plan) for plan in plans]
        states = [{line[t] for line in lines if t < len(line)} for t in range(max(map(len, lines)))]
        held = act_out(*plans)
        assert held[-1] == sum(state <= {"f", "."} for state in states)
        assert held == sorted(held)


def test_a_stall_is_held_time_only_once_it_has_failed_and_a_wait_as_it_passes():
    assert act_out([("f", 3), (".", 2), ("a", 2)]) == [0, 0, 0, 3, 4, 5, 5, 5]


def test_a_session_that_only_waits_for_another_does_not_hide_a_hold():
    time = Time()
    health = ProviderHealth(patience=10, now=time)
    with health.session(), health.idle(), health.session(), health.call() as call:
        health.failed(call, "500")
        time.now = 7
        assert (health.held_seconds, health.patience_left, health.outage) == (7, 3, True)
        health.answered()
        assert health.patience_left == 10


@pytest.mark.anyio
@pytest.mark.parametrize("stalled", [True, False])
async def test_a_silent_call_is_waited_for_until_it_shows_life_or_fails(stalled):
    time, seen = Time(), []
    health = ProviderHealth(now=time)

    async def at_cutoff():
        await health.settled()
        seen.append(health.held_seconds)

    await at_cutoff()
    with health.call(anyio.sleep_forever) as call:
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(at_cutoff)
            await anyio.wait_all_tasks_blocked()
            time.now = 600
            health.failed(call, "Nothing came.") if stalled else call.heard()
    assert seen == [0, 600 if stalled else 0]


def test_a_session_is_owed_the_hold_that_the_run_was_not_given_back():
    time = Time()
    health, other = ProviderHealth(now=time), ExitStack()
    elsewhere = copy_context()
    elsewhere.run(other.enter_context, health.session())
    with health.session() as held_alone, health.call() as call:
        time.now = 2
        health.failed(call, "429")
        time.now = 5
        elsewhere.run(other.close)
        time.now = 9
        assert (held_alone(), health.held_seconds) == (5, 4)


def test_patience_follows_the_cutoff_within_bounds():
    assert [patience_for(cutoff) for cutoff in (5, 270, 18_000)] == [120, 540, 10_800]


@pytest.mark.anyio
async def test_a_model_on_this_machine_is_not_waited_for():
    health = ProviderHealth()
    with health.call(probe=None), anyio.fail_after(30):
        await health.settled()
