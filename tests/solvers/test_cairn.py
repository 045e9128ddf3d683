import asyncio

import pytest

from cairn_eval.simulation.request import call
from cairn_eval.solvers.team.claims import TRIES
from cairn_eval.tasks.smoke.families import generate
from tests.runs import FAIL, run, sleeper, slow_checker, turn, until  # noqa: F401

DONE = call("finish_reason", description="Covered.", outcome="planned")


def intent(description, priority=0):
    return call("create_intent", sources=["origin"], description=description, priority=priority)


def roles(result):
    return [event.role for event in result.events("session_started")]


@pytest.mark.parametrize("slots", [1, 3, 6])
def test_it_finishes_a_branching_task_within_its_slots(tmp_path, slots):
    result = run(tmp_path, arms="cairn", tasks="branches-7x3", slots=slots)

    assert result.ending == ("solved", "accepted")
    assert {event.slot for event in result.events("session_started")} <= set(range(slots))
    *parts, completion = result.graph().intents
    assert (len(parts), completion.to) == (7, "goal")


def test_the_roles_have_nine_and_four_of_the_eleven_tools(tmp_path):
    offered = {}

    def script(request, session):
        offered[session.role] = {tool.name for tool in request.tools[5:]}

    run(tmp_path, script, arms="cairn")

    assert [len(offered[role]) for role in ("reasoner", "worker")] == [9, 4]
    assert len(offered["reasoner"] | offered["worker"]) == 11


def test_a_graph_too_large_for_the_prompt_is_read_from_its_file(tmp_path, monkeypatch):
    monkeypatch.setattr("cairn_eval.solvers.cairn.snapshots.INLINE_CHARACTERS", 0)

    result = run(tmp_path, arms="cairn", tasks="branches-3x2")

    assert result.ending == ("solved", "accepted")
    prompts = [e.detail["text"] for e in result.events("message") if e.detail["role"] == "user"]
    assert not any("\nfacts:" in prompt for prompt in prompts)


def test_facts_that_arrive_during_a_review_cause_one_more(tmp_path):
    briefs = []

    async def script(request, session):
        graph = session.run.graph
        if session.role == "worker":
            if turn(request) == 0:
                return [call("submit_fact", description=f"late {n}") for n in range(3)]
            await until(lambda: graph.reviewed_revision == graph.revision)
            await asyncio.sleep(0.3)  # Time for a review too many.
            session.run.end("stopped")
        if turn(request) == 0:
            briefs.append(request.briefs[0])
            return intent("Look.") if len(briefs) == 1 else DONE
        await until(lambda: graph.counts().facts == 5)
        return DONE

    run(tmp_path, script, arms="cairn")

    assert ["late 2" in brief for brief in briefs] == [False, True]


def test_intents_start_by_priority_then_age_and_reviews_take_turns_with_them(tmp_path):
    def script(request, session):
        if session.id == "s001":
            return [intent("a"), intent("b", 5), intent("c"), intent("d", -1), DONE]
        return DONE if session.role == "reasoner" else None

    result = run(tmp_path, script, arms="cairn", slots=1)

    started = [event.intent for event in result.events("session_started")]
    assert started[:9] == [None, "i002", None, "i001", None, "i003", None, "i004", None]


def test_dropping_an_intent_stops_its_worker_and_its_processes_but_no_others(tmp_path):
    (dropped, count_dropped), (kept, count_kept) = sleeper(), sleeper()
    counts = []

    async def script(request, session):
        if session.role == "worker":
            sleep = dropped if session.intent == "i001" else kept
            return call("bash", command=f"setsid {sleep} & {sleep}")
        if turn(request) == 0:
            return [intent("a"), intent("b")]
        if turn(request) == 1:
            await until(lambda: count_dropped() == count_kept() == 2)
            return call("drop_intent", intent_id="i001", reason="Pointless.")
        await until(lambda: count_dropped() == 0)
        counts.append(count_kept())
        session.run.end("stopped")

    result = run(tmp_path, script, arms="cairn")

    assert counts == [2]
    endings = {event.intent: event.detail["reason"] for event in result.events("session_ended")}
    assert (endings["i001"], endings["i002"]) == ("dropped", "run_ended")
    assert [each.state for each in result.graph().intents] == ["dropped", "held"]


def test_an_intent_dropped_in_the_reply_that_made_it_harms_nothing(tmp_path):
    drop = call("drop_intent", intent_id="i001", reason="No.")

    def script(request, session):
        return [intent("a"), drop, DONE] if session.id == "s001" else None

    assert run(tmp_path, script, arms="cairn").ending == ("solved", "accepted")


def test_a_failed_worker_releases_its_intent_to_the_next(tmp_path):
    def script(request, session):
        if session.id == "s002":
            return FAIL

    result = run(tmp_path, script, arms="cairn")

    assert result.ending == ("solved", "accepted")
    assert [e.intent for e in result.events("session_started") if e.intent] == ["i001", "i001"]


def test_an_intent_that_no_worker_concludes_is_dropped_and_the_run_ends(tmp_path):
    def script(request, session):
        if session.role == "worker":
            return "I give up."
        return [intent("Impossible."), DONE] if session.id == "s001" else DONE

    result = run(tmp_path, script, arms="cairn", slots=2, lives=TRIES + 1)

    assert roles(result) == ["reasoner", *["worker"] * TRIES, *["reasoner"] * 3]
    assert result.graph().intents[0].state == "dropped"
    assert result.ending == ("unsolved", "no_progress")


def test_empty_reviews_are_normal_while_a_worker_is_busy(tmp_path):
    async def script(request, session):
        graph = session.run.graph
        if session.role == "worker" and turn(request) <= 6:
            await until(lambda: graph.reviewed_revision == graph.revision)
            return call("submit_fact", description="Still at it.")
        if session.role == "worker":
            return call("submit_answer", answer=generate("power").answer)

    assert run(tmp_path, script, arms="cairn", slots=2, lives=2).ending == ("solved", "accepted")


def test_reviews_that_keep_failing_do_not_spin_while_a_worker_is_busy(tmp_path):
    async def script(request, session):
        if session.role == "worker":
            await until(lambda: session.run.sessions_started == TRIES + 1)
            await asyncio.sleep(0.5)
            session.run.end("stopped")
        if session.id == "s001" and turn(request) == 0:
            return intent("Look.")
        return FAIL

    assert roles(run(tmp_path, script, arms="cairn")).count("reasoner") == TRIES


def test_a_completion_without_an_accepted_answer_is_reopened_with_feedback(tmp_path):
    def script(request, session):
        return call("complete_project", sources=["origin"], description="Trust me.")

    result = run(tmp_path, script, arms="cairn", slots=1, lives=2)

    assert result.ending == ("unsolved", "no_progress")
    graph = result.graph()
    assert graph.project.status == "active"
    assert "only submit_answer" in graph.facts[-1].description
    assert sum(bool(each.reopened_at) for each in graph.intents) == 3


def test_a_completion_waits_for_the_answer_that_is_being_checked(tmp_path, slow_checker):
    async def script(request, session):
        if session.intent == "i001":
            return call("submit_answer", answer=generate("power").answer)
        if session.role == "worker":
            await until(lambda: session.run.answers.attempts)
            await asyncio.sleep(0.3)
            return FAIL
        if turn(request) == 0:
            return [intent("a"), intent("b"), intent("c")]
        await until(lambda: session.run.answers.attempts)
        return call("complete_project", sources=["origin"], description="It has been submitted.")

    result = run(tmp_path, script, arms="cairn", slots=3)

    assert result.ending == ("solved", "accepted") and not result.causes


def test_an_answer_is_joined_to_a_graph_with_more_facts_than_an_intent_may_cite(tmp_path):
    def script(request, session):
        graph = session.run.graph
        with session.run.store.transaction():
            for _ in range(1001):
                graph.conclude(graph.add_intent(["origin"], "Look.", "test").id, "Found.", "test")
        return call("submit_answer", answer=generate("power").answer)

    result = run(tmp_path, script, arms="cairn")

    assert (result.row["status"], result.graph().project.status) == ("solved", "completed")


def test_a_review_can_be_limited_to_some_intents(tmp_path):
    result = run(tmp_path, arms=[{"name": "cairn", "max_intents": 2}], tasks="branches-5x1")

    assert "may create 2 intents" in result.results("create_intent")[2]
    assert result.ending == ("solved", "accepted")


def test_an_invented_fact_id_is_an_error_that_the_model_can_correct(tmp_path):
    def script(request, session):
        if session.role == "worker" and turn(request) == 0:
            return call("finish_intent", fact_id="f042")

    result = run(tmp_path, script, arms="cairn")

    assert "f042" in result.results("finish_intent")[0]
    assert result.ending == ("solved", "accepted")


def test_a_review_sees_the_last_notes_rejected_answers_and_what_workers_are_doing(tmp_path):
    seen = []

    async def script(request, session):
        if session.id == "s001":
            notes = call("finish_reason", description="Try primes next.", outcome="incomplete")
            return [call("submit_answer", answer="41"), intent("Look."), notes]
        if session.role == "reasoner":
            seen.append(request.text)
            session.run.end("stopped")
        elif turn(request) == 0:
            return call("bash", command="echo the do''or is red")
        else:
            await until(session.run.graph.reviews)
            session.run.graph.request_review()
        await until(lambda: False)

    run(tmp_path, script, arms="cairn")

    assert "notes (incomplete): Try primes next." in seen[0] and "\n- 41" in seen[0]
    assert "Lately, tool: the door is red" in seen[0]


def test_origin_holds_the_task_and_a_prompt_has_it_once(tmp_path):
    requests = []

    result = run(tmp_path, lambda request, session: requests.append(request), arms="cairn")

    task = requests[0].task
    assert result.graph().facts[0].description == task.strip()
    assert requests[0].text.count(task[:30]) == 1


def test_claims_outlast_a_suspension_of_days(tmp_path):
    def script(request, session):
        session.run.clock.started_at += 10**6

    result = run(tmp_path, script, arms="cairn", tasks="branches-2x2")

    assert result.ending == ("solved", "accepted")
    assert not any(event.detail["error"] for event in result.events("message"))
