"""The one loop. Every session of every arm goes through `Session.work`."""

import math
import time
from collections import Counter
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Literal

import anyio
from inspect_ai.model import (
    ChatMessage,
    ChatMessageAssistant,
    ChatMessageSystem,
    ChatMessageTool,
    ChatMessageUser,
    execute_tools,
)
from inspect_ai.tool import ToolCall, ToolCallError, ToolDef, ToolInfo
from inspect_ai.util import SandboxUnavailableError, sandbox

from ..graph.records import Claim
from .models.conversation import Conversation
from .models.faults import SessionFailure
from .models.meter import metered, unmetered
from .models.usage import Usage
from .record.events import (
    Event,
    Message,
    ModelCalled,
    SessionEnded,
    SessionFailed,
    SessionStarted,
    ToolCalled,
    write_event,
)
from .sandboxes.shell import Shell
from .templates import Prompts

if TYPE_CHECKING:
    from .run import Run

NUDGES = 3
"""Replies in a row without a tool call that are answered with a nudge."""

Ending = Literal["finished", "gave_up", "budget", "failed", "dropped", "run_ended"]

_prompts = Prompts(__file__)
_current: ContextVar["Session"] = ContextVar("session")


def current_session() -> "Session":
    """The session whose tool call is running."""
    return _current.get()


def nudge() -> str:
    """What a reply without a tool call is answered with."""
    return _prompts.render("nudge")


@dataclass(frozen=True)
class Budget:
    """What one stretch of work may use before it must conclude."""

    seconds: float = math.inf
    tokens: float = math.inf


@dataclass(frozen=True)
class Conclusion:
    """A last phase on the same conversation, without the task tools."""

    prompt: str
    seconds: float


class Session:
    """One agent conversation in one slot. `Run.session` makes them."""

    def __init__(
        self,
        run: "Run",
        id: str,
        role: str,
        slot: int,
        instructions: str,
        intent: str | None,
        folder: str | None,
        continues: "Session | None",
    ) -> None:
        self.run, self.id, self.role, self.slot = run, id, role, slot
        self.intent, self.folder = intent, folder
        self.claim: Claim | None = None
        """What lets the graph tools write. An arm that offers them sets it."""
        self.shell = Shell(id, cwd=folder)
        self.started = run.clock.seconds
        self.usage = Usage()
        self.calls: Counter[str] = Counter()
        """How many calls of each tool have succeeded."""
        self.ending: Ending | None = None
        self._scope = anyio.CancelScope()
        self._files_written = anyio.Event()
        self._continued = continues is not None
        self._news: list[str] = []
        self._conversation = Conversation(
            run.model,
            list(continues.messages) if continues else _opening(run, instructions),
            on_call=self.spend,
            health=run.health,
        )

    @property
    def messages(self) -> list[ChatMessage]:
        return self._conversation.messages

    async def work(
        self,
        prompt: str = "",
        *,
        tools: Sequence[ToolDef] = (),
        files: Mapping[str, str] | None = None,
        budget: Budget | None = None,
        conclusion: Conclusion | None = None,
    ) -> Ending:
        """Let the model work until a tool calls `finish`, it gives up, or its budget ends.

        Args:
            prompt: What to tell it, after the task.
            tools: What it gets besides the task tools.
            files: Texts by path, written to the sandbox while the first request is under way.
            budget: Without one, the session has no budget but the run's.
            conclusion: What follows if the budget ends first.
        """
        self.ending = None
        self._files_written = anyio.Event()
        self.run.start_soon(_write_files, files or {}, self._files_written)
        try:
            await self._phase(prompt, [*self.run.tools, *tools], budget or Budget())
            if self.ending is None and conclusion:
                await self._phase(conclusion.prompt, tools, Budget(conclusion.seconds))
        except SessionFailure as failure:
            self.record(SessionFailed(error=str(failure)))
            self.ending = "failed"
        self.ending = self.ending or "budget"
        return self.ending

    def tell(self, text: str) -> None:
        """Add `text` to the conversation before its next request, interrupting nothing."""
        self._news.append(text)

    def finish(self) -> None:
        """For a tool to call: end the work once this call has returned."""
        self.ending = self.ending or "finished"

    def drop(self) -> None:
        """Stop the session now, with every process that it started."""
        self._scope.cancel()

    def spend(self, usage: Usage, seconds: float) -> None:
        """Count one model call."""
        self.usage += usage
        call = ModelCalled(
            tokens=usage.total_tokens,
            seconds=seconds,
            input=usage.input_tokens,
            cached=usage.cached_tokens,
            output=usage.output_tokens,
            cancelled=usage.cancelled_calls > 0,
            estimate=usage.cancelled_tokens_estimate,
            cost=usage.cost_usd,
            wait=usage.wait_seconds,
        )
        self.record(call)
        self.run.spend(usage)

    def record(self, event: Event) -> None:
        """Append `event` to the run's file, as this session's."""
        own = replace(event, session=self.id, role=self.role, slot=self.slot, intent=self.intent)
        write_event(self.run.store, own)

    def record_message(self, message: ChatMessage) -> None:
        """Append `message` to the transcript in the run's file."""
        detail: dict[str, Any] = {}
        if isinstance(message, ChatMessageAssistant):
            detail["tool_calls"] = [
                {"function": call.function, "arguments": call.arguments}
                for call in message.tool_calls or ()
            ]
        if isinstance(message, ChatMessageTool):
            detail = {
                "function": message.function,
                "error": message.error and message.error.message,
            }
        self.record(Message(speaker=message.role, text=message.text, **detail))

    @asynccontextmanager
    async def lifetime(self) -> AsyncIterator[None]:
        self.record(SessionStarted())
        for message in () if self._continued else self.messages:
            self.record_message(message)
        token = _current.set(self)
        try:
            # A session that another's tool starts must not be counted as that tool's call too.
            with self._scope, unmetered():
                yield
            if self._scope.cancel_called:
                await self.shell.kill()
        finally:
            _current.reset(token)
            self.ending = "dropped" if self._scope.cancel_called else self.ending or "run_ended"
            self.record(SessionEnded(tokens=self.usage.total_tokens, reason=self.ending))

    async def _phase(self, prompt: str, tools: Sequence[ToolDef], budget: Budget) -> None:
        last_token = self.usage.total_tokens + budget.tokens
        if prompt:
            self._say(ChatMessageUser(content=prompt))
        while True:
            with anyio.move_on_after(budget.seconds) as time_allowed:
                await self._turns(tools, last_token)
            # A budget that the provider's outage used up is given again, or the same outage would
            # merely delay Direct but make other arms give up their work.
            if not (time_allowed.cancelled_caught and self.run.health.outage):
                return

    async def _turns(self, tools: Sequence[ToolDef], last_token: float) -> None:
        offered = [_info(tool) for tool in tools]
        nudges = 0
        while self.ending is None and self.usage.total_tokens < last_token:
            if self.run.capped:
                await anyio.sleep_forever()
            while self._news:
                self._say(ChatMessageUser(content=self._news.pop(0)))
            reply = await self._conversation.reply(offered)
            self.record_message(reply)
            if reply.tool_calls:
                nudges = 0
                await self._answer(reply, reply.tool_calls, tools)
            elif nudges < NUDGES:
                nudges += 1
                self._say(ChatMessageUser(content=nudge()))
            else:
                self.ending = "gave_up"

    async def _answer(
        self, reply: ChatMessageAssistant, calls: list[ToolCall], tools: Sequence[ToolDef]
    ) -> None:
        """Run the calls in order. Each gets a result, so the conversation can always go on."""
        earlier, waiting = self.messages[:-1], list(calls)
        follow_ups: list[ChatMessage] = []
        try:
            await self._files_written.wait()
            while waiting and self.ending is None:
                started = time.monotonic()
                one_call = reply.model_copy(update={"tool_calls": waiting[:1]})
                with metered(on_call=self.spend, health=self.run.health):  # A tool may call models.
                    (result, *more), _ = await execute_tools([*earlier, one_call], tools)
                call = waiting.pop(0)
                self.record(ToolCalled(function=call.function, seconds=time.monotonic() - started))
                self._say(result)
                follow_ups += more
                error = result.error if isinstance(result, ChatMessageTool) else None
                if error is None:
                    self.calls[call.function] += 1
                elif error.type == "sandbox_unavailable":
                    raise SandboxUnavailableError(error.message)
        finally:
            for call in waiting:
                accepted = self.run.answers.accepted_from is self and call is waiting[0]
                self._say(_result_of_stopped(call, accepted))
            for message in follow_ups:
                self._say(message)

    def _say(self, message: ChatMessage) -> None:
        self.messages.append(message)
        self.record_message(message)


def _info(tool: ToolDef) -> ToolInfo:
    return ToolInfo(
        name=tool.name,
        description=tool.description,
        parameters=tool.parameters,
        options=tool.options,
    )


def _result_of_stopped(call: ToolCall, accepted: bool) -> ChatMessageTool:
    """Acceptance stops every session, even the one that is waiting to hear of it."""
    stopped = ToolCallError("cancelled", "Stopped before this call had a result.")
    return ChatMessageTool(
        content="accepted" if accepted else "",
        tool_call_id=call.id,
        function=call.function,
        error=None if accepted else stopped,
    )


def _opening(run: "Run", instructions: str) -> list[ChatMessage]:
    """What never changes comes first, so that a provider's prompt cache hits."""
    task = run.state.messages
    system = [
        _prompts.render("system"),
        *(m.text for m in task if m.role == "system"),
        instructions,
    ]
    return [
        ChatMessageSystem(content="\n\n".join(filter(None, system))),
        *(message for message in task if message.role != "system"),
    ]


async def _write_files(files: Mapping[str, str], written: anyio.Event) -> None:
    for path, text in files.items():
        # Agents share the sandbox and may have spoiled the path, which is no failure of ours.
        with suppress(OSError), anyio.move_on_after(60):
            await sandbox().write_file(path, text)
    written.set()
