"""Whose fault a failed check is, and what a check may do while agents are at work."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from cairn_eval.harness import watchdog
from cairn_eval.harness.errors import Refusal
from cairn_eval.harness.experiment import coordinator
from cairn_eval.harness.models import health, remedies
from cairn_eval.harness.scoring import final, marking
from cairn_eval.simulation.request import call
from tests.harness.scoring.tasks import EXACT, run_task, submit
from tests.runs import in_turn, turn, until

BOTH_WAYS = pytest.mark.parametrize("scoring", ["final", "checked"])
RUNS_ITS_FILE = """ran = await sandbox().exec(["bash", "solution"], timeout=1, timeout_retry=False)
return Score(value=int(ran.stdout or 0))"""

SAID = "async def said(*command): return (await sandbox().exec(list(command))).stdout"
ASKS_FOR_FILES = "[Sample('Write main.py, helper.py, result.txt and /tmp/out. Use no.path.')]"
WRITES = call("write", path="main.py", content="crash")


@pytest.fixture
def one_try(monkeypatch):
    monkeypatch.setattr(coordinator, "TRIES", 1)


@pytest.fixture
def grader_that_is_down(monkeypatch):
    class Down(BaseHTTPRequestHandler):
        def do_POST(self):
            self.send_error(503)

    monkeypatch.setattr(remedies, "FIRST_WAIT_SECONDS", 0.01)
    monkeypatch.setattr(health, "MOST_PATIENCE_SECONDS", 0.5)
    with ThreadingHTTPServer(("127.0.0.1", 0), Down) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/v1"
        yield f"get_model('openai-api/judge/m', base_url='{url}', api_key='none')"
        server.shutdown()


@BOTH_WAYS
def test_a_grader_model_that_is_down_is_an_error(tmp_path, scoring, grader_that_is_down, one_try):
    scorer = f"model_graded_qa(model={grader_that_is_down})"

    result = run_task(tmp_path, script=in_turn(submit("right")), scorer=scorer, scoring=scoring)

    assert (*result.ending, result.row.score, result.row.total_tokens) == (
        "error",
        "checker",
        None,
        100,
    )


@pytest.mark.parametrize(
    "body",
    [
        "raise RuntimeError('the judge is away')",
        "return Score(value=float('nan'))",
        "await sandbox().exec(['true']); raise RuntimeError('the verifier is broken')",
        "return Score(value=float(await said('bash', 'hidden_tests.sh')))",
        "return Score(value=float(await said('no_such_runner', 'main.py')))",
        "return Score(value=float(await said('python3', '-c', 'import no.path', 'main.py')))",
        "await said('false'); return Score(value=await sandbox().read_file('/logs/reward.txt'))",
        "store().get('seen'); raise RuntimeError('the judge is away')",
    ],
)
def test_a_failure_that_may_be_anyones_is_an_error_with_no_retry(tmp_path, body):
    result = run_task(tmp_path, body, in_turn([WRITES, submit("x")]), SAID, dataset=ASKS_FOR_FILES)

    assert result.ending == ("error", "unclear_blame")
    assert len(list(result.folder.glob("graphs/*.sqlite"))) == 1


@pytest.mark.parametrize(
    "value",
    [
        "await said('cat', 'unnamed')",
        "await said('true') + await said('sh', '-c', 'cd .; wc -l < result.txt')",
        "await said('true') + await said('sh', '-c', 'grep . result.txt 2>/dev/null')",
        "await said('python3', '-c', 'import helper')",
        "await said('sh', '-c', 'echo Want /tmp/out >&2; false') + await sandbox().read_file('r')",
        "await said('python3', 'main.py') + await sandbox().read_file('printed')",
    ],
)
def test_work_that_the_scorer_cannot_find_is_a_miss(tmp_path, value):
    body, script = f"return Score(value=float({value}))", in_turn([WRITES, submit("x")])

    result = run_task(tmp_path, body, script, SAID, dataset=ASKS_FOR_FILES)

    assert (result.row.status, result.row.score, result.causes) == ("unsolved", 0, [])


@pytest.mark.parametrize(
    ("solver", "status"),
    [("[use_tools(ToolDef(order)), generate()]", "unsolved"), ("generate()", "error")],
)
def test_so_is_a_value_in_the_store_if_a_tool_could_have_put_it_there(tmp_path, solver, status):
    body = "return Score(value=store().get('orders')[0])"
    more = 'async def order() -> str:\n    """Order one."""\n    store().set("orders", [1])'

    result = run_task(tmp_path, body, in_turn(submit("x")), more, solver=solver)

    assert result.row.status == status


def test_so_is_a_file_that_the_solvers_last_step_cannot_collect(tmp_path):
    more = """@solver
def collect():
    async def solve(state, generate):
        state.metadata["result"] = await sandbox().read_file("result.txt")
        return state
    return solve"""
    settings = {"dataset": ASKS_FOR_FILES, "solver": "[generate(), collect()]"}

    result = run_task(tmp_path, script=in_turn(submit("x")), more=more, **settings)

    assert (result.row.status, result.row.score) == ("unsolved", 0)


def test_a_lost_connection_is_an_error(tmp_path, one_try):
    body = f"if answer != target.text: raise ConnectionError()\n{EXACT}"

    assert run_task(tmp_path, body, in_turn(submit("x"))).ending == ("error", "checker")


@pytest.mark.parametrize("first", ["", "await sandbox().exec(['true'])"])
def test_a_scorer_that_wants_a_form_of_answer_makes_junk_a_miss(tmp_path, first):
    body = f"{first}\nanswer = re.search('ANSWER: (.+)', answer)[1]\n{EXACT}"

    result = run_task(tmp_path, body, in_turn(submit("x")), "import re")

    assert (result.row.status, result.row.score) == ("unsolved", 0)


@pytest.mark.parametrize("first", ["", "await sandbox().exec(['true'])"])
def test_a_grader_that_fails_once_costs_no_run(tmp_path, first):
    body = f"{first}\nif not failed: failed.append(1); raise RuntimeError()\n{EXACT}"

    result = run_task(tmp_path, body, in_turn(submit("right")), "failed = []")

    assert result.ending == ("solved", "accepted") and not result.causes


def test_a_grader_that_is_silent_at_the_cutoff_is_no_timeout(tmp_path, monkeypatch, one_try):
    monkeypatch.setattr(marking, "PROBE_SECONDS", 0.01)
    monkeypatch.setattr(marking, "CHECK_SECONDS", 1)
    body = "if answer == 'x': state.metadata['cut_off']()\nawait anyio.sleep_forever()"

    def script(request, session):
        session.run.state.metadata["cut_off"] = lambda: session.run.end("cutoff")
        return submit("x")

    assert run_task(tmp_path, body, script, scoring="checked").ending == ("error", "checker")


@pytest.mark.parametrize(
    ("failure", "scoring"),
    [
        ("float(answer)", "final"),
        ("float(answer)", "checked"),
        ("return Score(value=float('nan'))", "final"),
        ("await anyio.sleep_forever()", "final"),
        ("__import__('time').sleep(600)", "final"),
        ("await sandbox().read_file('absent')", "final"),
    ],
)
def test_an_answer_that_breaks_the_checker_is_a_miss(tmp_path, monkeypatch, failure, scoring):
    monkeypatch.setattr(marking, "CHECK_SECONDS", 1 if "forever" in failure else 60)
    monkeypatch.setattr(final, "BLOCKED_SECONDS", 1 if "time" in failure else 60)
    monkeypatch.setattr(watchdog, "GRACE_SECONDS", 1)
    body = f"if answer == 'x': {failure}\n{EXACT}"

    result = run_task(tmp_path, body, in_turn(submit("x")), scoring=scoring, attempts=1)

    assert (result.row.status, result.row.score, result.causes) == ("unsolved", 0, [])
    assert "It broke the checker" in result.events("answer")[0].detail["explanation"]


@pytest.mark.parametrize("solution", ["sleep 600", "echo junk"])
def test_work_that_hangs_or_breaks_the_verifier_is_a_miss_with_no_retry(tmp_path, solution):
    script = in_turn([call("write", path="solution", content=solution), submit("done")])
    body = RUNS_ITS_FILE if "sleep" in solution else RUNS_ITS_FILE.replace("=1,", "=60,")

    result = run_task(tmp_path, body, script)

    assert (*result.ending, result.row.score) == ("unsolved", "broke_checker", 0)
    assert len(list(result.folder.glob("graphs/*.sqlite"))) == 1


@pytest.mark.parametrize(
    "leak",
    [
        "await sandbox().write_file('/tmp/tests', 'secret')",
        "await sandbox().exec(['sh', '-c', 'echo secret > /tmp/tests'])",
        "try: await sandbox().write_file('/tmp/tests', 'secret')\nexcept Exception: pass",
    ],
)
def test_checked_is_refused_before_spending_if_the_scorer_would_leak(tmp_path, leak):
    with pytest.raises(Refusal, match="Use --scoring final"):
        run_task(tmp_path, f"{leak}\n{EXACT}", pytest.fail, scoring="checked")

    assert not list(tmp_path.glob("out/graphs/*"))


def test_a_scorer_that_leaks_only_on_a_real_answer_is_stopped_then(tmp_path):
    body = f"if answer == 'x': await sandbox().write_file('/tmp/tests', 'secret')\n{EXACT}"
    requests = []

    with pytest.raises(Refusal, match="Use --scoring final"):
        run_task(tmp_path, body, lambda r, s: requests.append(r) or submit("x"), attempts=5)

    assert len(requests) == 1


def test_checks_take_turns_and_what_they_write_reaches_no_agent(tmp_path):
    body = f"""assert not busy
busy.append(1); store().set("secret", 1); state.store.set("more", 1); state.metadata["m"] = 1
await anyio.sleep(0.2)
busy.pop()
{EXACT}"""
    seen = []

    async def script(request, session):
        if turn(request) == 0:
            return submit(session.id)
        seen.append((dict(session.place.state.store.items()), session.place.state.metadata))
        await until(lambda: len(session.run.answers.rejected) == 3)
        return submit("right")

    result = run_task(tmp_path, body, script, "busy = []", arms="race", slots=3, attempts=9)

    assert (*result.ending, result.row.attempts, seen[-1]) == ("solved", "accepted", 4, ({}, {}))
    assert {event.detail["explanation"] for event in result.events("answer")} == {"By comparison."}
    assert not any("By comparison" in str(event.detail) for event in result.events("message"))
