import multiprocessing
import signal
import sys
from contextlib import suppress

import anyio
import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st
from inspect_ai.scorer import CORRECT, INCORRECT

from cairn_eval.tasks.problems.equality import canonical_integer, compare_exactly, warm_up

pytestmark = pytest.mark.anyio

ENDLESS = "9**9**9**9"


def servers(parent=None):
    children = psutil.Process(parent).children()
    return [each for each in children if is_alive(each) and "maths.server" in str(each.cmdline())]


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


def workers(parent=None):
    return [worker for server in servers(parent) for worker in server.children()]


async def until(condition):
    with anyio.fail_after(120):
        while not condition():
            await anyio.sleep(0.01)


async def busy_worker(parent=None):
    """The worker, once it has read the reference and begun on the endless value."""
    await until(lambda: any(cpu_seconds(each) > 0.2 for each in workers(parent)))
    return max(workers(parent), key=cpu_seconds)


def cpu_seconds(process):
    with suppress(psutil.NoSuchProcess):
        return process.cpu_times().user
    return 0


@given(st.integers(), st.sampled_from(["{}", "{:+}", "{:030}", "{:,}", "{}.0"]))
def test_an_integer_has_one_canonical_spelling(number, form):
    assert canonical_integer(form.format(number)) == str(number)


@pytest.mark.parametrize("text", ["", "-", "1.5", "1,50", "1e3", "1_000", "1 1", "٣", "--1", "1\n"])
def test_nothing_else_is_an_integer(text):
    assert canonical_integer(text) is None


@pytest.mark.parametrize(
    ("value", "reference", "outcome"),
    [
        ("711", "11", INCORRECT),
        ("-11", "11", INCORRECT),
        pytest.param("7" * 7945, "11", INCORRECT, id="long-and-wrong"),
        pytest.param("1" + "0" * 7945, "10**7945", CORRECT, id="long-and-right"),
        pytest.param("7" * 10**6, "11", INCORRECT, id="a-million-digits"),
        ("11.0", "11", INCORRECT),
        ("(sqrt(12) - 1)*(sqrt(12) + 1)", "11", CORRECT),
    ],
)
async def test_values_compare_exactly(value, reference, outcome):
    assert (await compare_exactly(value, reference)).value == outcome


async def test_a_proof_without_end_is_incorrect_and_its_process_is_gone():
    score = await compare_exactly(ENDLESS, "pi", seconds=1)
    assert score.value == INCORRECT
    assert "in 1 s" in score.explanation
    assert not workers()


async def test_a_long_proof_holds_up_no_other_and_dies_when_cancelled():
    async with anyio.create_task_group() as group:
        group.start_soon(lambda: compare_exactly(ENDLESS, "pi", seconds=600))
        await busy_worker()
        assert (await compare_exactly("2/4", "1/2")).value == CORRECT
        group.cancel_scope.cancel()
    await until(lambda: not workers())


async def test_an_answer_that_agrees_but_is_not_proved_is_marked_for_review():
    score = await compare_exactly("ceil((n - 1)/2)", "floor(n/2)", "math")
    assert (score.value, score.metadata) == (INCORRECT, {"review": True})
    assert "agrees with the reference to 50 digits" in score.explanation
    assert not (await compare_exactly("n/2", "floor(n/2)", "math")).metadata


def test_one_warm_prover_serves_forked_processes_and_new_event_loops():
    def check_twice():
        for _ in range(2):
            assert anyio.run(compare_exactly, "2/4", "1/2").value == CORRECT
        assert not servers()

    anyio.run(warm_up)
    child = multiprocessing.get_context("fork").Process(target=check_twice)
    child.start()
    child.join()
    assert child.exitcode == 0


async def test_a_prover_that_was_killed_is_replaced():
    await warm_up()
    [server] = servers()
    server.kill()
    await until(lambda: not is_alive(server))
    assert (await compare_exactly("2/4", "1/2")).value == CORRECT


async def test_the_prover_dies_with_its_parent_even_in_a_proof():
    question = {"compare": [ENDLESS, "pi", "sympy", None], "seconds": 600}
    code = f"from cairn_eval.tasks.problems import prover; prover.ask_and_wait({question})"
    async with await anyio.open_process([sys.executable, "-c", code]) as parent:
        processes = [await busy_worker(parent.pid), *servers(parent.pid)]
        parent.kill()
        await until(lambda: not any(map(is_alive, processes)))


async def test_waiting_for_a_busy_host_does_not_use_up_the_time_for_a_proof():
    async with anyio.create_task_group() as group:
        group.start_soon(lambda: compare_exactly(ENDLESS, "pi", seconds=3))
        worker = await busy_worker()
        worker.suspend()
        await anyio.sleep(3.5)
        worker.resume()
        await anyio.sleep(0.2)
        assert workers()
        group.cancel_scope.cancel()


async def test_a_prover_killed_from_outside_is_our_failure():
    async def kill():
        (await busy_worker()).send_signal(signal.SIGKILL)

    async with anyio.create_task_group() as group:
        group.start_soon(kill)
        with pytest.raises(RuntimeError, match="killed from outside"):
            await compare_exactly(ENDLESS, "pi", seconds=600)


async def test_a_broken_reference_is_our_failure_and_not_a_wrong_answer():
    with pytest.raises(RuntimeError, match="reference answer could not be evaluated"):
        await compare_exactly("pi", "0.5")
