import os
import signal

import anyio
import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st
from inspect_ai.scorer import CORRECT, INCORRECT

from cairn_eval.tasks.problems.equality import canonical_integer, compare_exactly
from cairn_eval.tasks.problems.expressions import MEMORY_BYTES

pytestmark = pytest.mark.anyio

ENDLESS = "9**9**9**9"


def provers():
    return [
        process
        for process in psutil.process_iter(["ppid", "cmdline"], ad_value=[])
        if process.info["ppid"] == os.getpid() and "expressions.py" in str(process.info["cmdline"])
    ]


@given(st.integers(), st.sampled_from(["{}", "{:+}", "{:030}"]))
def test_an_integer_has_one_canonical_spelling(number, form):
    assert canonical_integer(form.format(number)) == str(number)


@pytest.mark.parametrize("text", ["", "-", "1.0", "1e3", "1_000", "1 1", "٣", "--1", "1\n"])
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
    assert not provers()


async def test_a_proof_leaves_the_event_loop_free_and_dies_when_cancelled():
    async with anyio.create_task_group() as group:
        group.start_soon(lambda: compare_exactly(ENDLESS, "pi", seconds=600))
        while not provers():
            await anyio.sleep(0.01)
        group.cancel_scope.cancel()
    with anyio.move_on_after(60):
        while provers():
            await anyio.sleep(0.01)
    assert not provers()


async def busy_prover():
    """The prover, once it has read the reference and begun on the endless value."""
    with anyio.fail_after(120):
        while not any(each.rlimit(psutil.RLIMIT_AS)[0] == MEMORY_BYTES for each in provers()):
            await anyio.sleep(0.01)
    await anyio.sleep(0.2)
    return provers()[0]


async def test_waiting_for_a_busy_host_does_not_use_up_the_time_for_a_proof():
    async with anyio.create_task_group() as group:
        group.start_soon(lambda: compare_exactly(ENDLESS, "pi", seconds=3))
        prover = await busy_prover()
        prover.suspend()
        await anyio.sleep(3.5)
        prover.resume()
        await anyio.sleep(0.2)
        assert provers()
        group.cancel_scope.cancel()


async def test_a_prover_killed_from_outside_is_our_failure():
    async def kill():
        (await busy_prover()).send_signal(signal.SIGKILL)

    async with anyio.create_task_group() as group:
        group.start_soon(kill)
        with pytest.raises(RuntimeError, match="killed from outside"):
            await compare_exactly(ENDLESS, "pi", seconds=600)


async def test_a_broken_reference_is_our_failure_and_not_a_wrong_answer():
    with pytest.raises(RuntimeError, match="reference answer could not be evaluated"):
        await compare_exactly("pi", "0.5")
