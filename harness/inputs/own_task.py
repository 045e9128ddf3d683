"""Lets arms take the place of the model in any Inspect task's own solver.

The solver runs up to its first request. However it is built (a chain, `react()`, its own loop),
that request has the task's prompts and tools. It is never sent: the solver waits there while a run
does the work, and then gets the run's answer as its reply, so that its later steps are its own.
"""

import asyncio
from collections.abc import AsyncIterator, Collection, Iterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass

import anyio
from inspect_ai.model import ChatMessage, ChatMessageAssistant, ChatMessageTool, ModelOutput
from inspect_ai.solver import Generate, Solver, TaskState
from inspect_ai.tool import ToolDef

from ..errors import Refusal
from ..inspect_compat.interception import (
    Generation,
    Interceptor,
    current_interceptor,
    intercepting,
)
from ..inspect_compat.solvers import lift_limits, withhold_scores
from ..inspect_compat.tool_support import install_support
from ..toolbox import SUBMIT
from ..tools import task_tools, tool_defs
from ..workplace import Workplace


class CannotStandIn(Refusal):
    """The solver wants something of the model that one answer to one request can't give."""

    def __init__(self, reason: str) -> None:
        super().__init__(f"arms can't stand in for its solver, which {reason}")


@dataclass(frozen=True)
class _Reply:
    answer: str | None
    """None for a call of a tool that doesn't exist."""
    work: Sequence[ChatMessage] = ()
    """The tool calls that came before it, with their results."""


class Suspended(Interceptor):
    """A task's solver, waiting for the reply to its request."""

    def __init__(self, state: TaskState) -> None:
        self.state = state
        """What arms start from. It has the request's prompts and tools."""
        self.request: Generation | None = None
        """None if the solver ended without one, as one that only prepares does."""
        self._wants_submit = False
        self._reply: asyncio.Future[_Reply] | None = None
        self._stopped = asyncio.Event()
        """Set when the solver makes a request, or ends."""
        self._ending: TaskState | Exception | None = None
        self._scope = anyio.CancelScope()

    async def workplace(self) -> Workplace:
        """It is ready for work, so that no part of its set-up falls on a run's clock."""
        await install_support(await tool_defs(self.state.tools))
        return Workplace(self.state, self.resume, self._wants_submit)

    async def resume(self, answered: TaskState) -> TaskState:
        """Reply with the answer in `answered.output`. The state that results is the one to score.

        Its conversation is what the solver's would have been: the task's prompts, the calls of
        task tools in `answered.messages`, and the answer.
        """
        if self.request is None:
            return answered
        tools = {tool.name for tool in await task_tools(self.state.tools)} - {SUBMIT}
        prompts = {message.id for message in self.request.messages}
        work = list(_calls_of(tools, [m for m in answered.messages if m.id not in prompts]))
        await self._give(_Reply(answered.output.completion, work))
        if self._ending is None:
            self._end(
                CannotStandIn(
                    "asks the model again once it has an answer, as for a simulated user, a "
                    "further turn or a critique. A run gives one answer to one request."
                )
            )
        state = self._result()
        if work and work[0].id not in {message.id for message in state.messages}:
            # The solver had sent a copy of its conversation, as one that compacts does.
            replies = [n for n, message in enumerate(state.messages) if message.role == "assistant"]
            place = replies[-1] if replies else len(state.messages)
            state.messages[place:place] = work
        return state

    async def runs_tool_calls(self) -> bool:
        """Whether a reply that calls a tool makes the solver come back with the result."""
        await self._give(_Reply(None))
        return self._ending is None

    async def generate(self, generation: Generation) -> ModelOutput:
        if self._reply and not self._reply.done():
            self._end(CannotStandIn("makes several requests at once."))
            await anyio.sleep_forever()
        self._reply = asyncio.Future()
        lift_limits()
        state, tools = self.state, await tool_defs(generation.tools)
        submit = next((tool.name for tool in tools if _is_inspects_submit(tool)), None)
        own_messages, own_tools = state.messages, list(state.tools)
        self.request, self._wants_submit = generation, submit is not None
        state.token_limit = None
        state.messages = [_renamed(message, submit) for message in generation.messages]
        state.tools = [tool for tool in tools if tool.name != submit]
        self._stopped.set()

        reply, model = await self._reply, str(generation.model)
        generation.messages.extend(reply.work)
        state.messages, state.tools = own_messages, own_tools
        if reply.answer is None:
            return ModelOutput.for_tool_call(model, "no_such_tool", {}, content="")
        if submit:
            return ModelOutput.for_tool_call(model, submit, {"answer": reply.answer}, content="")
        return ModelOutput.from_content(model, reply.answer)

    async def _solve(self, solver: Solver, generate: Generate) -> None:
        withhold_scores()
        try:
            with intercepting(self), self._scope:
                self._end(await solver(self.state, generate))
        except Exception as error:
            self._end(error)
        finally:
            self._end(CannotStandIn("was cancelled before it had its reply."))

    async def _give(self, reply: _Reply) -> None:
        if self._reply and self._ending is None:
            self._stopped.clear()
            self._reply.set_result(reply)
            await self._stopped.wait()

    def _end(self, ending: TaskState | Exception) -> None:
        self._ending = self._ending or ending
        self._scope.cancel()
        self._stopped.set()

    def _result(self) -> TaskState:
        if isinstance(self._ending, Exception):
            raise self._ending
        return self._ending or self.state


@asynccontextmanager
async def suspended(
    solver: Solver, state: TaskState, generate: Generate
) -> AsyncIterator[Suspended]:
    """Run the task's own solver up to its first model request, and hold it there for this block."""
    own = Suspended(state)
    solving = asyncio.create_task(own._solve(solver, generate))
    try:
        await own._stopped.wait()
        own.state = own._result()
        own.state.message_limit = own.state.token_limit = None
        yield own
    finally:
        own._scope.cancel()
        with anyio.CancelScope(shield=True):
            await asyncio.wait([solving])


def is_setting_up() -> bool:
    """Whether the current solver is a task's own, whose request arms will answer."""
    return isinstance(current_interceptor(), Suspended)


def _calls_of(tools: Collection[str], messages: Sequence[ChatMessage]) -> Iterator[ChatMessage]:
    for message in messages:
        if isinstance(message, ChatMessageTool) and message.function in tools:
            yield message
        elif isinstance(message, ChatMessageAssistant):
            calls = [call for call in message.tool_calls or () if call.function in tools]
            if calls:
                yield message.model_copy(update={"tool_calls": calls})


def _is_inspects_submit(tool: ToolDef) -> bool:
    """The tool by which Inspect's agents end. `submit_answer` takes its place."""
    return tool.tool.__module__.startswith("inspect_ai.") and list(tool.parameters.properties) == [
        "answer"
    ]


def _renamed(message: ChatMessage, submit: str | None) -> ChatMessage:
    if not submit or message.role != "system" or not isinstance(message.content, str):
        return message
    return message.model_copy(
        update={"content": message.content.replace(f"{submit}()", f"{SUBMIT}()")}
    )
