"""Proves a suite's tasks sound, each in the sandbox that its agent would get."""

from collections.abc import Callable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass
from enum import StrEnum
from functools import cache
from tempfile import TemporaryDirectory
from time import monotonic

import anyio
import inspect_ai
from inspect_ai import Task, task_with
from inspect_ai.dataset import Sample
from inspect_ai.model import ModelOutput
from inspect_ai.solver import Generate, Solver, TaskState, solver
from inspect_ai.util import SandboxEnvironmentSpec, registry_create

from .errors import Refusal
from .inputs.own_task import set_up
from .sandboxes.choose import isolate_sample, prepare
from .sandboxes.quota import Quota
from .scoring.grade import NO_MODEL, check
from .scoring.leaks import LeakSearch, searchable_answers


class NoOracle(Refusal):
    """An oracle raises this for a task that it has no solution to."""


class Soundness(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    NO_ORACLE = "no oracle"
    ERROR = "error"


@dataclass(frozen=True)
class Finding:
    task: str
    status: Soundness
    detail: str
    seconds: float


def validate(
    task: Task,
    samples: Sequence[Sample],
    *,
    kind: str | None = None,
    progress: Callable[[str], None] = lambda message: None,
) -> Iterator[Finding]:
    """One finding for each sample, as it is reached. One that fails doesn't stop the rest.

    Args:
        task: The suite. Its oracle is the solver registered as `<suite>_oracle`.
        samples: The tasks to prove.
        kind: The kind of sandbox, if not the suite's own.
        progress: Hears about images and libraries being fetched or built.
    """

    @cache
    def obstacle(spec: SandboxEnvironmentSpec) -> Refusal | None:
        """Tasks often share an image: fetch it, or fail to, only once."""
        try:
            return anyio.run(prepare, spec, progress)
        except Refusal as refusal:
            return refusal

    leaks = LeakSearch(samples)
    for sample in samples:
        started = monotonic()
        try:
            isolated = isolate_sample(sample, task, kind, Quota())
            if refusal := obstacle(isolated.sandbox):
                raise refusal
            status, detail = _run_in_sandbox(task, isolated, leaks)
        except Exception as error:
            status, detail = Soundness.ERROR, str(error) or repr(error)
        yield Finding(str(sample.id), status, detail, monotonic() - started)


def _run_in_sandbox(task: Task, sample: Sample, leaks: LeakSearch) -> tuple[Soundness, str]:
    """Inspect sets the sample up, as it would for a run, and our checks stand in for the agent."""
    outcome = Soundness.ERROR, "One of the task's own limits ended it."

    @solver
    def checks() -> Solver:
        async def solve(state: TaskState, generate: Generate) -> TaskState:
            nonlocal outcome
            state = await set_up(task.solver, state, generate)
            outcome = await _examine(task, sample, leaks, state, generate)
            return state

        return solve

    alone = task_with(copy(task), dataset=[sample], solver=checks(), sandbox=None, epochs=1)
    with TemporaryDirectory() as folder:
        logs = inspect_ai.eval(
            alone, model=NO_MODEL, log_dir=folder, display="none", score=False, debug_errors=True
        )
    if not logs or logs[0].status == "cancelled":
        raise KeyboardInterrupt  # Inspect swallows Ctrl-C, and returns once it has cleaned up.
    if logs[0].error:
        return Soundness.ERROR, logs[0].error.message
    return outcome


async def _examine(
    task: Task, sample: Sample, leaks: LeakSearch, state: TaskState, generate: Generate
) -> tuple[Soundness, str]:
    # The oracle goes last, since it may leave the answer in the sandbox.
    if place := await leaks.find(sample, "\n".join(message.text for message in state.messages)):
        return Soundness.FAILED, f"The answer is in {place}."

    state.output = ModelOutput.from_content(NO_MODEL, "")
    if (await check(task, state)).accepted:
        return Soundness.FAILED, "An empty submission is accepted."

    try:
        state = await _oracle(task)(state, generate)
    except NoOracle as absence:
        return Soundness.NO_ORACLE, str(absence)
    except Refusal as failure:
        return Soundness.FAILED, str(failure)
    verdict = await check(task, state)
    if not verdict.accepted:
        return Soundness.FAILED, f"The oracle's answer is refused: {verdict.reason or 'incorrect'}."
    if not searchable_answers(sample):
        return Soundness.PASSED, "The answer is too short or common to search for leaks."
    return Soundness.PASSED, ""


def _oracle(task: Task) -> Solver:
    name = f"{task.name}_oracle"
    try:
        return registry_create("solver", name)
    except LookupError:
        raise NoOracle(f"No solver is named {name}.") from None
