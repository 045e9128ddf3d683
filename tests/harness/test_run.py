import asyncio
import time

import anyio
import pytest

from cairn_eval.harness import watchdog
from cairn_eval.harness.arm import arm
from cairn_eval.simulation.request import call
from cairn_eval.tasks.smoke.families import generate
from tests.runs import in_turn, run, sleeper, slow_checker, turn, until  # noqa: F401

RIGHT = call("submit_answer", answer=generate("power").answer)


def wrong(number):
    return call("submit_answer", answer=f"wrong {number}")


@arm
async def crowd(run):
    async def one():
        async with run.session("worker") as session:
            await session.work()

    async with anyio.create_task_group() as group:
        for _ in range(6):
            group.start_soon(one)


def test_a_session_hears_only_that_an_answer_is_incorrect_and_how_many_are_left(tmp_path):
    result = run(tmp_path, in_turn(wrong(1), wrong(2), RIGHT), attempts=3)

    assert result.results("submit_answer") == ["incorrect, 2 left", "incorrect, 1 left", "accepted"]
    assert (*result.ending, result.row["attempts"]) == ("solved", "accepted", "3")


def test_attempts_belong_to_the_run_even_when_sessions_submit_at_once(tmp_path):
    result = run(tmp_path, lambda request, session: wrong(session.id), arms="crowd", attempts=4)

    assert (*result.ending, result.row["attempts"]) == ("unsolved", "no_attempts", "4")


def test_attempts_can_be_unlimited(tmp_path):
    result = run(tmp_path, in_turn([wrong(n) for n in range(25)], RIGHT), attempts="unlimited")

    assert result.results("submit_answer")[0] == "incorrect"
    assert (*result.ending, result.row["attempts"]) == ("solved", "accepted", "26")


def test_six_sessions_run_their_commands_at_the_same_time(tmp_path):
    meet = "touch here.$RANDOM$$; until [ $(ls here.* | wc -l) = 6 ]; do sleep 0.05; done; echo met"
    result = run(tmp_path, in_turn(call("bash", command=meet, timeout=60), *"aaaa"), arms="crowd")

    assert result.results("bash") == ["met\n"] * 6
    assert result.row["peak_workers"] == "6"


def test_sessions_wait_for_a_slot(tmp_path):
    result = run(tmp_path, in_turn(call("bash", command="true"), *"aaaa"), arms="crowd", slots=2)

    assert (result.row["sessions"], result.row["peak_workers"]) == ("6", "2")
    assert {event.slot for event in result.events("session_started")} == {0, 1}


@pytest.mark.parametrize("ending", ["accepted", "cutoff"])
def test_no_process_outlives_the_run(tmp_path, monkeypatch, ending):
    from cairn_eval.harness.experiment import one_try

    sleep, count = sleeper()
    counts = []
    # Counted before the sandbox is removed, which would hide a survivor.
    leave = one_try.leave_result
    monkeypatch.setattr(one_try, "leave_result", lambda *a: counts.append(count()) or leave(*a))

    async def script(request, session):
        if session.id != "s001":
            return call("bash", command=f"{sleep} & setsid {sleep} & {sleep}")
        await until(lambda: count() == 15)
        counts.append(15)
        return RIGHT if ending == "accepted" else await asyncio.sleep(600)

    result = run(tmp_path, script, arms="crowd", cutoff=120 if ending == "accepted" else 6)

    assert result.row["end_reason"] == ending
    assert counts == [15, 0]


def test_a_run_ends_at_its_token_cap(tmp_path):
    result = run(tmp_path, lambda request, session: call("bash", command="true"), run_tokens=450)

    assert (*result.ending, result.row["total_tokens"]) == ("unsolved", "token_cap", "500")


def test_an_answer_submitted_within_the_cap_gets_its_verdict(tmp_path, slow_checker):
    async def script(request, session):
        if session.id == "s001":
            return RIGHT
        await until(lambda: session.run.answers.attempts)
        return call("bash", command="true")

    result = run(tmp_path, script, arms="crowd", run_tokens=150)

    assert result.ending == ("solved", "accepted")
    assert int(result.row["total_tokens"]) <= 600


def test_a_run_ends_at_its_dollar_cap(tmp_path):
    result = run(
        tmp_path,
        lambda request, session: call("bash", command="true"),
        run_dollars="$0.25",
        price={"input": 1000, "output": 1000},
    )

    assert (*result.ending, result.row["cost_usd"]) == ("unsolved", "cost_cap", "0.3")


def test_the_clock_covers_the_models_time_and_the_events_line_up_with_it(tmp_path):
    async def script(request, session):
        await asyncio.sleep(0.5)
        return RIGHT if turn(request) else call("bash", command="true")

    result = run(tmp_path, script)

    (start,), (answer,) = result.events("run_started"), result.events("answer")
    assert float(result.row["seconds"]) >= 1
    assert answer.at - start.at == pytest.approx(float(result.row["seconds"]), abs=0.5)


@arm
async def deaf(run):
    with anyio.CancelScope(shield=True):
        await anyio.sleep(600)


@arm
async def blocking(run):
    time.sleep(600)


@pytest.mark.parametrize("stubborn", ["deaf", "blocking"])
def test_the_watchdog_ends_work_that_outlives_its_cutoff(tmp_path, monkeypatch, stubborn):
    monkeypatch.setattr(watchdog, "GRACE_SECONDS", 0.5)

    assert run(tmp_path, arms=stubborn, cutoff=0.5).ending == ("timeout", "cutoff")


@arm
async def forgetful(run):
    run.graph.subscribe(lambda change: {}["a bug in the arm"])
    run.graph.add_intent(["origin"], "Look.", "test")
    await anyio.sleep_forever()


def test_a_graph_subscriber_that_raises_makes_an_error_and_not_a_miss(tmp_path):
    result = run(tmp_path, in_turn(), arms="forgetful")

    assert result.ending == ("error", "harness") and "a bug in the arm" in result.causes[0]


def test_an_agent_that_wrecks_its_sandbox_has_missed_at_once(tmp_path):
    wreck = call("bash", command="prlimit --pid 1 --nofile=0:0; sleep 70")

    result = run(tmp_path, in_turn(wreck, call("bash", command="true")))

    assert (*result.ending, result.row["sessions"]) == ("unsolved", "wrecked", "1")
