"""One answer a run, scored once when the agents have stopped."""

import inspect_ai
import pytest
from inspect_ai.log import read_eval_log

from cairn_eval.harness.errors import Refusal
from cairn_eval.harness.experiment.overrides import with_overrides
from cairn_eval.harness.experiment.plan import make_plan
from cairn_eval.harness.experiment.settings import Experiment
from cairn_eval.harness.inputs.catalog import load_arm, load_suite
from cairn_eval.simulation.request import call
from tests.harness.scoring.tasks import EXACT, run_task, submit, write_task
from tests.runs import in_turn, run, turn, until

ARMS = "direct,race,subagents,cairn,adaptive,gad,dagent,reactnet,agao,deepagent"


def test_the_scripted_model_solves_in_every_arm_with_one_answer(tmp_path):
    rows = run(tmp_path, arms=ARMS, slots=2, scoring="final").rows

    assert [(row.status, row.attempts, row.score) for row in rows] == [("solved", 1, 1)] * 10


@pytest.mark.parametrize("arm", ["direct", "deepagent"])
def test_only_the_first_answer_counts_and_no_prompt_promises_more(tmp_path, arm):
    requests = []

    def script(request, session):
        requests.append(request)
        return submit("right" if turn(request) else "wrong")

    result = run_task(tmp_path, script=script, arms=arm)

    (request,) = requests
    (check,) = result.events("answer")
    assert "one answer" in request.text and "attempts" not in request.text
    assert any("no feedback" in tool.description for tool in request.tools)
    assert (*result.ending, result.row.score) == ("unsolved", "answered", 0)
    assert (check.detail["scores"], check.detail["explanation"]) == (
        {"judge": "I"},
        "By comparison.",
    )
    (sample,) = read_eval_log(result.folder / result.row.log).samples
    assert sample.scores["judge"].explanation == "By comparison."


def test_a_workers_answer_is_a_finding_and_the_planners_is_the_runs(tmp_path):
    def script(request, session):
        if session.role == "worker":
            return submit("wrong")
        if "whole task: wrong" in " ".join(request.text.split()):
            return submit("right")
        return [
            call("create_intent", sources=["origin"], description="Try."),
            call("finish_reason", description="Planned.", outcome="planned"),
        ]

    result = run_task(tmp_path, script=script, arms="cairn")

    assert [(e.role, e.detail["answer"]) for e in result.events("answer")] == [
        ("reasoner", "right")
    ]
    assert result.ending == ("solved", "accepted")


@pytest.mark.parametrize("arm", ["gad", "dagent", "reactnet", "agao", "adaptive"])
def test_no_worker_can_answer_for_its_team(tmp_path, arm):
    proposed = []

    def script(request, session):
        if not (session.decides or proposed):
            proposed.append(session.intent)
            return submit("junk")

    entry = {"name": arm} | ({"start_direct": False} if arm == "adaptive" else {})
    result = run(
        tmp_path, script, arms=entry, tasks="branches-3x1", scoring="final", lives=2, slots=2
    )

    assert proposed and [event.detail["answer"] for event in result.events("answer")] != ["junk"]
    assert any("whole task: junk" in event.detail["text"] for event in result.events("message"))


@pytest.mark.parametrize("arm", ["direct", "race", "cairn", "gad"])
def test_a_model_that_never_answers_has_the_same_lives_in_every_arm(tmp_path, arm):
    result = run_task(tmp_path, script=lambda request, session: " ", arms=arm, lives=3, slots=2)

    assert (*result.ending, result.row.sessions) == ("unsolved", "no_progress", 3)


@pytest.mark.parametrize("stop", ["cutoff", "gave_up"])
def test_with_no_answer_the_work_is_scored_and_its_services_are_up(tmp_path, stop):
    async def script(request, session):
        if turn(request) == 0:
            return call("bash", command="sleep 600 & echo $! > /tmp/pid")
        if stop == "cutoff":
            session.run.end("cutoff")
            await until(lambda: False)
        return ""

    body = "return Score(value=(await sandbox().exec(['bash', '-c', 'kill $(</tmp/pid)'])).success)"
    result = run_task(tmp_path, body, script, arms={"name": "direct", "single_session": True})

    assert result.ending == ("solved", "accepted")


def test_the_scorer_runs_once_and_off_the_clock(tmp_path):
    body = """run = state.metadata["run"]()
before = run.clock.seconds
await anyio.sleep(0.05)
run.seen.append((run.clock.seconds - before, len(run.working)))
return Score(value=1)"""
    seen = []

    def script(request, session):
        session.run.seen, session.run.state.metadata["run"] = seen, lambda: session.run
        return submit("right")

    run_task(tmp_path, body, script)

    assert seen == [(0, 0)]


@pytest.mark.parametrize(("answer", "status"), [("ANSWER: B", "solved"), ("ANSWER: A", "unsolved")])
def test_multiple_choice_is_scored_as_inspect_scores_it(tmp_path, answer, status):
    task = {
        "dataset": "[Sample('Which?', choices=['no', 'yes'], target='B')]",
        "solver": "multiple_choice()",
        "scorer": "choice()",
    }

    assert run_task(tmp_path, script=in_turn(submit(answer)), **task).row.status == status
    with pytest.raises(Refusal, match="every choice"):
        run_task(tmp_path, attempts=2, **task)


def test_a_process_that_dies_while_scoring_leaves_no_miss(tmp_path):
    dataset = "[Sample('Please compute 6 * 7', target='41')]"

    result = run_task(tmp_path, "import os; os._exit(1)", dataset=dataset)

    assert (*result.ending, result.row.score) == ("error", "harness", None)


@pytest.mark.parametrize(
    ("settings", "ways"),
    [
        ({}, ["checked", "final"]),
        ({"attempts": 1}, ["checked", "final"]),
        ({"attempts": 2}, ["checked", "checked"]),
        ({"scoring": "Final"}, ["final", "final"]),
    ],
)
def test_each_suite_has_its_own_default(tmp_path, settings, ways):
    suites = ["smoke", write_task(tmp_path)]

    plan = make_plan(Experiment.of({"model": "sim", "suites": suites, **settings}))

    assert [suite.scoring for suite in plan.suites.values()] == ways


def test_attempts_given_as_a_flag_mean_checked_whatever_the_file_says():
    experiment = with_overrides(Experiment.of({"scoring": "final"}), {"attempts": "5"}, {})

    assert experiment.scoring == "checked"


def test_attempts_and_final_contradict_each_other():
    with pytest.raises(Refusal, match="one answer"):
        Experiment.of({"scoring": "final", "attempts": 3})


def test_a_folder_never_mixes_the_two_ways(tmp_path):
    run(tmp_path, scoring="final")

    with pytest.raises(Refusal, match="scoring was final, now checked"):
        run(tmp_path, epochs=2)


def test_under_plain_inspect_eval_only_inspect_scores(tmp_path):
    body = f"open({str(tmp_path / 'calls')!r}, 'a').write(answer)\n{EXACT}"
    dataset = "[Sample('Please compute 6 * 7', target='42')]"
    task = load_suite(write_task(tmp_path, body, dataset=dataset))

    (log,) = inspect_ai.eval(
        task,
        solver=load_arm("direct"),
        model="sim/scripted",
        model_args={"latency": 0},
        sandbox="cairn-bwrap",
        log_dir=str(tmp_path),
        display="none",
    )

    assert (log.samples[0].scores["judge"].value, (tmp_path / "calls").read_text()) == ("C", "42")
