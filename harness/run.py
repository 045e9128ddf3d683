"""One arm on one task, once: the clock, the slots, the spending and the end."""

from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine
from contextlib import asynccontextmanager
from contextvars import copy_context
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import anyio
from anyio.lowlevel import checkpoint
from inspect_ai.model import get_model
from inspect_ai.solver import Generate, TaskState
from inspect_ai.tool import ToolDef
from inspect_ai.util import LimitExceededError, SandboxUnavailableError, span

from ..graph.errors import StorageError
from ..graph.records import Change
from ..graph.store import Store
from .clock import Clock
from .limits import Limits
from .models.faults import Fault, ProviderRefusal
from .models.health import ProviderHealth
from .models.usage import Usage
from .record.events import RunEnded, RunStarted, write_event
from .record.outcome import STATUS_OF, Status
from .sandboxes.shell import kill_all
from .scoring.answers import Answers, Checker
from .scoring.solution import record_solution
from .session import Session
from .slots import Slots
from .tools import task_tools
from .watchdog import watched

Policy = Callable[["Run"], Awaitable[str | None]]
"""An arm: it starts sessions until the run ends, or returns the reason why it stopped trying."""

GOAL = "An answer to the task that submit_answer accepts."


class Run:
    """What an arm works with. It offers sessions and a graph, and does all the measuring."""

    def __init__(
        self, state: TaskState, generate: Generate, checker: Checker, limits: Limits, file: Path
    ) -> None:
        self.state, self.generate = state, generate
        self.model = get_model()
        self.limits = limits
        self.clock = Clock()
        # Waiting for the disk would be on the clock, and a power cut voids the run in any case.
        self.store = Store(file, clock=self.clock.now, synced=False)
        self.graph = self.store.create_project(
            title=str(state.sample_id), origin="The task, as it is stated.", goal=GOAL
        )
        self.graph.subscribe(self._on_change)
        self.answers = Answers(self, checker)
        self.health = ProviderHealth()
        self.tools: list[ToolDef] = []
        """The task tools, which every session gets."""
        self.usage = Usage()
        self.on_spending: Callable[[Usage], None] = lambda usage: None
        self.capped = False
        """Whether a cap has been reached, so that no session may call the model again."""
        self.sessions_started = 0
        self.latest_session: Session | None = None
        self.working: dict[str, Session] = {}
        """The sessions that hold a slot now, by id."""
        self.heeds = {"drop", "stop"}
        """What a person may do. An arm adds those of hint, intent, priority, review it acts on."""
        self.context = copy_context()
        """Where the run's sandbox and model are current, for calls that come from outside it."""
        self.end_reason: str | None = None
        self.error: BaseException | None = None
        self._slots = Slots(limits.slots)
        self._ended = anyio.Event()
        self._tasks = anyio.create_task_group()

    @property
    def status(self) -> Status:
        assert self.end_reason is not None, "the run has not ended"
        return STATUS_OF[self.end_reason]

    @asynccontextmanager
    async def session(
        self,
        role: str,
        instructions: str = "",
        *,
        intent: str | None = None,
        folder: str | None = None,
        continues: Session | None = None,
    ) -> AsyncIterator[Session]:
        """Wait for a slot, and hold it for one session. If that is dropped the block ends early.

        Args:
            role: What timelines call the session.
            instructions: What the role adds to the system prompt that all sessions share.
            intent: The intent that it works on. Dropping the intent stops the session.
            folder: A working folder of its own, in place of the task's.
            continues: An ended session whose conversation this one takes up.
        """
        async with self._slots.take() as slot:
            self.sessions_started += 1
            name = f"s{self.sessions_started:03d}"
            session = Session(self, name, role, slot, instructions, intent, folder, continues)
            self.working[name] = self.latest_session = session
            try:
                async with span(f"{name} {role}", type="agent"), session.lifetime():
                    yield session
            finally:
                del self.working[name]

    def start_soon(self, work: Callable[..., Coroutine[Any, Any, Any]], *args: object) -> None:
        """Do `work` in the background, until the run ends."""
        self._tasks.start_soon(work, *args)

    def spend(self, usage: Usage) -> None:
        """Count one model call, and end the run if that passes a cap."""
        self.usage += usage
        tokens, dollars = self.limits.run_tokens, self.limits.run_dollars
        if tokens and self.usage.spent_tokens >= tokens:
            self._end_at_cap("token_cap")
        if dollars and (self.usage.cost_usd or 0) >= dollars:
            self._end_at_cap("cost_cap")
        self.on_spending(usage)

    def end(self, reason: str, error: BaseException | None = None) -> None:
        """Stop the clock and every session. The first reason given stands."""
        if self.end_reason is None:
            self.clock.stop()
            self.end_reason, self.error = reason, error
            self._ended.set()
            self._tasks.cancel_scope.cancel()

    async def execute(self, policy: Policy, about: RunStarted) -> None:
        """Activate the run, and return when it has ended and all its work has stopped."""
        with self.store:
            self.tools = await task_tools(self.state.tools)
            self.clock.start()
            write_event(self.store, replace(about, slots=self.limits.slots))
            try:
                await watched(
                    self._work(policy),
                    self._ended,
                    lambda: self.limits.cutoff - self.clock.used,
                    partial(self._miss, "cutoff"),
                )
            finally:
                self.end("interrupted")
                await self._kill_processes()
                if self.answers.accepted_from is not None:
                    record_solution(self.graph, self.answers.last, self.answers.accepted_from)
                ended = RunEnded(
                    status=self.status,
                    end_reason=str(self.end_reason),
                    seconds=self.clock.seconds,
                    lost_seconds=self.clock.lost,
                )
                write_event(self.store, ended)

    async def _work(self, policy: Policy) -> None:
        try:
            async with self._tasks:
                await checkpoint()
                reason = await policy(self) or "gave_up"
                await self.answers.settled()
                if STATUS_OF.get(reason) != "unsolved":
                    raise ValueError(f"the arm returned {reason!r}, which is no reason to give up")
                self._miss(reason)
        except Exception as error:
            while isinstance(error, ExceptionGroup):
                error = error.exceptions[0]
            self.end(_reason_for(error), error)

    def _end_at_cap(self, reason: str) -> None:
        """An answer that another session submitted within the cap still gets its verdict."""

        async def end_when_checked() -> None:
            await self.answers.settled()
            self.end(reason)

        if not self.answers.being_checked:
            self.end(reason)
        elif not self.capped and self.end_reason is None:
            self.start_soon(end_when_checked)
        self.capped = True

    def _miss(self, reason: str) -> None:
        """End the run unsolved, unless that is the provider's doing."""
        if self.health.outage:
            self.end("provider", ConnectionError(self.health.last_fault))
        self.end(reason)

    async def _kill_processes(self) -> None:
        with anyio.move_on_after(30, shield=True):
            try:
                await kill_all()
            except SandboxUnavailableError as error:
                # A miss in a sandbox that turns out to be lost says nothing about the arm.
                if self.status in ("unsolved", "timeout"):
                    self.end_reason, self.error = "sandbox", error

    def _on_change(self, change: Change) -> None:
        if change.kind == "drop":
            for session in self.working.values():
                if session.intent == change.id:
                    session.drop()


def _reason_for(error: Exception) -> str:
    match error:
        case StorageError():
            return "interrupted"
        case SandboxUnavailableError():
            return "sandbox"
        case ProviderRefusal() | Fault():
            return "provider"
        case LimitExceededError(type="cost"):
            return "cost_cap"
        case LimitExceededError():
            return "token_cap"
    return "harness"
