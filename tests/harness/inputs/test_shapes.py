"""A task of any shape gets the score that plain Inspect gives it, or is refused beforehand."""

from pathlib import Path
from uuid import uuid4

import inspect_ai
import pytest
from inspect_ai.scorer import value_to_float
from inspect_ai.util._sandbox._cli import SANDBOX_CLI

from benchmarks.other_tasks.agent import AGENTS, Agent
from cairn_eval.cli.main import main
from cairn_eval.harness.errors import Refusal
from cairn_eval.harness.inputs.catalog import load_suite
from cairn_eval.harness.inputs.network import route_out
from cairn_eval.simulation.request import call
from tests.runs import in_turn, run, turn

SHAPES = str(Path(__file__).with_name("shapes.py"))
PAYS = Agent("Paid.", (call("pay", amount=5),))
MENDS = Agent("Done.", (call("bash", command="true"), call("bash", command="echo mended > code")))
DONE = call("submit_answer", answer="Done.")
EVERY_ARM = "direct,cairn,race"


def under_inspect(folder, shape, agent):
    AGENTS[name := uuid4().hex] = agent
    (log,) = inspect_ai.eval(
        load_suite(f"{SHAPES}@{shape}"),
        model=f"agent/{name}",
        sandbox="cairn-bwrap",
        log_dir=str(folder),
        display="none",
    )
    (score,) = log.samples[0].scores.values()
    return value_to_float()(score.value)


def under_arms(folder, shape, agent, arms, **settings):
    def script(request, session):
        return agent.reply(request)

    result = run(folder, script, suites=f"{SHAPES}@{shape}", arms=arms, slots=2, **settings)
    assert not result.causes
    return {row["arm"]: float(row["score"]) for row in result.rows}


@pytest.mark.parametrize(
    ("shape", "agent", "arms", "score"),
    [
        ("partial_credit", Agent("iron bridge"), "direct", 0.5),
        ("shuffled_choices", Agent("ANSWER: C"), EVERY_ARM, 1),
        ("shuffled_choices", Agent("ANSWER: A"), "direct", 0),
        ("graded_calls", PAYS, EVERY_ARM, 1),
        ("compacting_agent", PAYS, "direct", 1),
        ("extracted_answer", Agent("Not the stone bridge. ANSWER: iron"), "direct", 0),
    ],
)
def test_an_agent_scores_as_under_plain_inspect(tmp_path, shape, agent, arms, score):
    assert under_inspect(tmp_path / "plain", shape, agent) == score
    assert under_arms(tmp_path / "out", shape, agent, arms) == dict.fromkeys(arms.split(","), score)


def test_later_steps_see_the_scored_sandbox_whatever_the_solvers_own_limits(tmp_path):
    scores = under_arms(tmp_path, "collected_patch", MENDS, EVERY_ARM)

    assert scores == {"direct": 1, "cairn": 1, "race": 1}


def test_a_checker_sees_the_calls_of_the_whole_team(tmp_path):
    assert under_arms(tmp_path, "graded_calls", PAYS, "cairn", scoring="checked") == {"cairn": 1}


def test_a_solvers_own_attempts_are_replaced_by_the_experiments(tmp_path):
    assert under_arms(tmp_path, "several_attempts", Agent("iron"), "direct") == {"direct": 0}


@pytest.mark.parametrize(
    ("shape", "scoring", "reason"),
    [
        ("simulated_user", "final", "asks the model again"),
        ("follow_up_in_one_sample", "final", "asks the model again"),
        ("critique", "checked", "asks the model again"),
        ("ensemble", "final", "several requests at once"),
        ("function_calling", "final", "first tool calls as its answer"),
        ("prefilled", "final", "begins the model's reply"),
        ("structured", "final", "to a schema"),
        ("likelihood", "final", "wants probabilities"),
        ("answered_elsewhere", "final", "without asking the model"),
        ("broken", "final", "failed before its first request: KeyError"),
        ("shuffled_choices", "checked", "try every choice"),
        ("collected_patch", "checked", "steps after the model's answer"),
        ("extracted_answer", "checked", "steps after the model's answer"),
    ],
)
def test_a_task_that_would_not_run_rightly_is_refused_first(tmp_path, shape, scoring, reason):
    def script(request, session):
        pytest.fail("a request was sent")

    with pytest.raises(Refusal, match=reason):
        run(tmp_path / "out", script, suites=f"{SHAPES}@{shape}", scoring=scoring)

    assert not (tmp_path / "out").exists()


def dry_run(tmp_path, shape, *flags):
    where = ["--model", "sim", "--out", str(tmp_path)]
    return main(["run", f"{SHAPES}@{shape}", *where, "--dry-run", *flags])


def test_a_dry_run_leads_with_its_summary_and_shows_what_arms_get(tmp_path, capsys):
    assert dry_run(tmp_path, "collected_patch", "--epochs", "25") == 0

    printed = " ".join(capsys.readouterr().out.split())
    in_order = [
        "50 runs to make.",
        "1 of the 1 tasks of collected_patch would have a network",
        "Tools: bash, read, write, edit, submit_answer",
        "Scorer: holds (once, at the end, after the solver's own last steps)",
        "Sandbox: bubblewrap, with no route out",
        "call the submit_answer() tool",
        "Prompt, user: Which bridge?",
        "collected_patch/1, epoch 20",
        "and 5 more pairs",
    ]
    assert sorted(in_order, key=printed.index) == in_order


@pytest.mark.parametrize(
    ("shape", "scoring", "reason"),
    [
        ("prefilled", "final", "begins the model's reply"),
        ("hidden_tests", "checked", "could see its tests"),
    ],
)
def test_a_dry_run_refuses_what_the_run_would(tmp_path, capsys, shape, scoring, reason):
    assert dry_run(tmp_path, shape, "--scoring", scoring) == 2
    assert reason in capsys.readouterr().err


@pytest.mark.parametrize(
    ("compose", "service"),
    [
        ("services: {default: {image: a}}", "default"),
        ("services: {default: {image: a, network_mode: bridge}}", "default"),
        ("services: {default: {image: a, network_mode: none}}", None),
        ("services: {default: {image: a}}\nnetworks: {default: {internal: true}}", None),
        (
            "services: {default: {image: a, networks: [in]}, db: {image: a, networks: [in, out]}}\n"
            "networks: {in: {internal: true}, out: }",
            "db",
        ),
        ("include: [more.yaml]\nservices: {default: {image: a, network_mode: none}}", "web"),
    ],
)
def test_a_route_out_is_found_in_a_compose_file(tmp_path, compose, service):
    (tmp_path / "compose.yaml").write_text(compose)
    (tmp_path / "more.yaml").write_text("services: {web: {image: a}}")
    task = inspect_ai.Task(sandbox=("docker", str(tmp_path / "compose.yaml")))

    route = route_out(task, task.dataset[0])

    assert route == (service and f"its service {service!r} has a route out")


def test_a_tools_support_is_installed_before_the_clock_starts(tmp_path):
    script = in_turn(call("bash", command=f"test -x {SANDBOX_CLI} && echo there"), DONE)

    result = run(tmp_path, script, suites=f"{SHAPES}@edited_files")

    assert result.results("bash") == ["there\n"]


def test_each_conversation_has_a_bash_session_of_its_own(tmp_path):
    def script(request, session):
        if turn(request) == 0:
            typed = f"echo [$MINE] >> /tmp/seen; MINE={session.id}"
            return call("bash_session", action="type_submit", input=typed)
        if session.role == "subagent":
            return call("report", result="Done.")
        steps = [call("delegate", tasks=["Look."]), call("bash", command="cat /tmp/seen"), DONE]
        return steps[min(turn(request), 3) - 1]

    result = run(tmp_path, script, suites=f"{SHAPES}@lasting_shell", arms="subagents", cutoff=300)

    assert result.results("bash") == ["[]\n[]\n"]
