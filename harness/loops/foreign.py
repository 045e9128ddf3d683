"""Makes an arm of any Inspect agent or solver. It keeps its own loop, and gets all else from us."""

import inspect
from collections.abc import Callable
from contextlib import suppress
from copy import copy
from typing import Any

from inspect_ai.agent import AgentState, is_agent
from inspect_ai.solver import Generate, TaskState

from ..arm import Arm
from ..limits import Limits
from ..models.faults import SessionFailure
from ..models.meter import metered
from ..run import Run
from ..session import NUDGES, Session, nudge


def foreign_arm(factory: Callable[..., Any], settings: dict[str, Any]) -> Arm:
    """The agent or solver that `factory` makes, in the run's sandbox, on its clock and attempts.

    One that takes `tools` gets the task tools. If it never calls `submit_answer`, its final output
    is submitted for it.
    """
    accepted = inspect.signature(factory).parameters

    async def policy(run: Run) -> str:
        offered = {"tools": run.tools, "submit": False, "on_continue": _bounded_nudge()}
        agent = factory(**{key: offered[key] for key in offered.keys() & accepted} | settings)
        async with run.session("agent") as session:
            session.ending = "failed"
            with suppress(SessionFailure):
                output = await _play(agent, session)
                session.ending = "gave_up"
                if output and not run.answers.attempts:
                    await run.answers.submit(output, session)
        return "session_failed" if session.ending == "failed" else "gave_up"

    return Arm(policy, settings, Limits(), foreign=True)


async def _play(agent: Any, session: Session) -> str:
    run, opening = session.run, list(session.messages)
    state: AgentState | TaskState
    if is_agent(agent):
        state = AgentState(messages=list(opening))
    else:
        state = copy(run.state)
        state.messages, state.tools = list(opening), [tool.as_tool() for tool in run.tools]
    try:
        with metered(on_call=session.spend, health=run.health):
            state = await _call(agent, state, run.generate)
    except ExceptionGroup as group:
        _, others = group.split(SessionFailure)
        raise others or SessionFailure(str(group.exceptions[0])) from None
    finally:
        session.messages[:] = state.messages
        for message in state.messages:
            if message not in opening:
                session.record_message(message)
    return state.output.completion


async def _call(agent: Any, state: AgentState | TaskState, generate: Generate) -> Any:
    return await (agent(state) if isinstance(state, AgentState) else agent(state, generate))


def _bounded_nudge() -> Callable[[AgentState], Any]:
    """The nudge of our loop, for agents that take `on_continue`."""
    idle = 0

    async def on_continue(state: AgentState) -> bool | str:
        nonlocal idle
        idle = 0 if state.output.message.tool_calls else idle + 1
        return idle == 0 or (idle <= NUDGES and nudge())

    return on_continue
