"""Makes an Inspect solver of a policy."""

import inspect
import tempfile
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, get_type_hints

from inspect_ai.model import ModelOutput, get_model
from inspect_ai.scorer import score
from inspect_ai.solver import Generate, Solver, TaskState, solver
from pydantic import create_model

from .inputs.own_task import is_setting_up
from .limits import Limits
from .loops.choice import LoopChoice
from .models.connect import warm
from .record.events import RunStarted
from .run import Policy, Run
from .sandboxes.choose import require_isolation

ARM_NAMES: list[str] = []
"""The arms registered so far, for messages."""


@dataclass(eq=False)
class Arm:
    """A policy with its settings.

    `cairn run` takes the policy and gives it the experiment's limits. Under plain `inspect eval`
    the arm is an ordinary solver, with limits of its own, such as `-S slots=3`.
    """

    policy: Policy
    settings: dict[str, Any]
    limits: Limits
    foreign: bool = False
    """Whether it is an Inspect agent with a loop of its own."""
    loop: LoopChoice = field(default_factory=LoopChoice)

    async def __call__(self, state: TaskState, generate: Generate) -> TaskState:
        if is_setting_up():  # As a task's own solver, it gives way to the arms of `cairn run`.
            return await generate(state)
        require_isolation()
        await warm(get_model())
        with tempfile.TemporaryDirectory() as folder:
            run = Run(state, generate, score, self.limits, Path(folder) / "run.sqlite")
            await run.execute(
                self.policy, RunStarted(task=str(state.sample_id), model=str(state.model))
            )
        return leave_result(run)


def arm(policy: Callable[..., Awaitable[str | None]]) -> Callable[..., Solver]:
    """Register `async def name(run, *, setting: type = default)` as an arm and an Inspect solver.

    Its keyword arguments are the arm's settings, validated against their annotations.
    """
    hints = get_type_hints(policy, include_extras=True)
    own: dict[str, Any] = {
        name: (hints.get(name, Any), ... if each.default is each.empty else each.default)
        for name, each in inspect.signature(policy).parameters.items()
        if each.kind is each.KEYWORD_ONLY
    }
    settings_and_limits = create_model(policy.__name__, __base__=Limits, **own)

    def create(**given: Any) -> Solver:
        limits = settings_and_limits.of(given)
        settings = {name: getattr(limits, name) for name in own}
        return Arm(partial(policy, **settings), settings, limits)

    # Inspect names a solver after its function, and prefixes the package of its module.
    create.__name__, create.__module__ = policy.__name__, policy.__module__
    create.__doc__ = policy.__doc__
    ARM_NAMES.append(policy.__name__)
    return solver(create)


def leave_result(run: Run) -> TaskState:
    """Put an ended run's result in its sample, for Inspect to score and log."""
    state = run.state
    state.store.set("cairn", {"end_reason": run.end_reason, "seconds": run.clock.seconds})
    if run.status == "error":
        raise run.error or RuntimeError(f"the run was cut short: {run.end_reason}")
    if session := run.answers.accepted_from or run.latest_session:
        state.messages = session.messages
    state.output = ModelOutput.from_content(str(state.model), run.answers.last)
    return state
