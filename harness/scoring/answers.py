"""A run's attempts, and the checking of each."""

import math
from collections.abc import Awaitable, Callable, Coroutine, Sequence
from copy import copy
from dataclasses import dataclass, field
from typing import Any, Protocol

import anyio
from anyio.lowlevel import checkpoint
from inspect_ai import Task
from inspect_ai.model import ChatMessage, ChatMessageAssistant, ModelOutput
from inspect_ai.scorer import Score, value_to_float
from inspect_ai.solver import TaskState
from inspect_ai.tool import ToolDef

from ...graph.tools import TOOLS as GRAPH_TOOLS
from ..clock import Clock
from ..inspect_compat.sandbox_use import sandbox_use
from ..limits import Limits
from ..models.meter import unmetered
from ..record.events import AnswerChecked, Event
from ..sandboxes.choose import current_wreck
from ..sandboxes.shell import any_running
from ..toolbox import SUBMIT
from .review import needs_review

CHECK_SECONDS = 1800
"""A checker that takes longer has failed."""

_TOOLS_THAT_CHANGE_NO_FILE = {"read", SUBMIT, *GRAPH_TOOLS}
_TOOLS_THAT_CHANGE_ONLY_FILES = {"bash", "python", "write", "edit", "text_editor"}

Checker = Callable[[TaskState], Awaitable[Sequence[Score]]]


class Submitter(Protocol):
    """The session that gives an answer."""

    id: str
    intent: str | None
    facts_heard: list[str]
    messages: list[ChatMessage]

    def record(self, event: Event) -> None: ...


class AnsweredRun(Protocol):
    """The run that a verdict may end."""

    state: TaskState
    limits: Limits
    clock: Clock
    tools: list[ToolDef]
    winding_up: bool
    end_reason: str | None

    def start_soon(self, work: Callable[..., Coroutine[Any, Any, Any]], *args: object) -> None: ...

    def end(self, reason: str, error: BaseException | None = None) -> None: ...


@dataclass(eq=False)
class _Check:
    ended: anyio.Event = field(default_factory=anyio.Event)
    saw_files: bool = True
    """Whether the checker looked into the sandbox."""
    files_changed: bool = False
    """Whether they may have changed since it began."""
    outdated: bool = False
    """Whether a tool of the task's own has run since, whose effects any checker may see."""

    @property
    def stands(self) -> bool:
        return not (self.outdated or (self.saw_files and self.files_changed))


class Answers:
    """Attempts belong to the run, whichever session spends them.

    An answer whose rejection still stands is not checked again, and costs nothing. One that is
    checked always costs an attempt.
    """

    def __init__(self, run: AnsweredRun, checker: Checker) -> None:
        self._run = run
        self._checker = checker
        self._latest: dict[str, _Check] = {}
        self._checking: set[_Check] = set()
        self.attempts = 0
        self.last = ""
        """The accepted answer, or else the latest one checked."""
        self.rejected: list[str] = []
        self.accepted_from: Submitter | None = None

    @property
    def left(self) -> int | None:
        limit = self._run.limits.attempts
        return None if limit is None else limit - self.attempts

    @property
    def being_checked(self) -> bool:
        return bool(self._checking)

    @property
    def checker_reads_files(self) -> bool:
        return any(check.saw_files for check in self._latest.values() if check.ended.is_set())

    async def submit(self, answer: str, session: Submitter) -> str:
        """Check `answer`, and say all that a session may hear of the result."""
        while (earlier := self._latest.get(answer)) and earlier in self._checking:
            await earlier.ended.wait()
            await checkpoint()  # If that ended the run, the session stops here.
        if earlier and earlier.stands:
            unchanged = " and no file has changed since" if earlier.saw_files else ""
            return f"incorrect: it was rejected before{unchanged}, so this cost no attempt"
        if self.left == 0 or self._run.winding_up:
            # The verdicts on other sessions' answers will end the run.
            await anyio.sleep_forever()
        self.attempts += 1
        check = self._latest[answer] = _Check()
        self._checking.add(check)
        # The check belongs to the run: a session that is dropped meanwhile must not take a right
        # answer with it.
        self._run.start_soon(self._check, answer, session, check)
        await check.ended.wait()
        await checkpoint()
        return "incorrect" if self.left is None else f"incorrect, {self.left} left"

    async def settled(self) -> None:
        """Wait until no answer is being checked."""
        while self._checking:
            await next(iter(self._checking)).ended.wait()

    def note_tool(self, name: str) -> None:
        """A tool call begins or ends. One that the task brought may change more than files."""
        if name not in _TOOLS_THAT_CHANGE_NO_FILE:
            tasks_own = any(name == tool.name for tool in self._run.tools)
            for check in self._latest.values():
                check.files_changed = True
                check.outdated |= tasks_own and name not in _TOOLS_THAT_CHANGE_ONLY_FILES

    async def _check(self, answer: str, session: Submitter, check: _Check) -> None:
        state = copy(self._run.state)
        state.messages = [*session.messages, ChatMessageAssistant(content=answer)]
        state.output = ModelOutput.from_content(str(state.model), answer)
        try:
            with unmetered(), sandbox_use() as used, anyio.fail_after(CHECK_SECONDS):
                scores = await self._checker(state)
            accepted = reaches(scores, self._run.limits.threshold)
        except Exception as error:
            self._run.end("wrecked" if current_wreck() else "checker", error)
            return
        check.saw_files = bool(used)
        if used and not accepted and await any_running():
            check.files_changed = True
        if self._run.clock.used > self._run.limits.cutoff:  # The checker blocked the cutoff.
            self._run.end("cutoff")
        if self._run.end_reason is not None:
            return
        self.last = answer
        self._checking.remove(check)
        if accepted:
            self.accepted_from = session
            self._run.end("accepted")
        elif answer not in self.rejected:
            self.rejected.append(answer)
        if self.left == 0 and not self._checking:
            self._run.end("no_attempts")
        review = " ".join(score.explanation or "" for score in scores if needs_review(score))
        session.record(AnswerChecked(answer=answer, accepted=accepted, review=review))
        check.ended.set()


def checker_of(task: Task) -> Checker:
    """A task's scorers, as one checker."""

    async def check(state: TaskState) -> list[Score]:
        scores = [await scorer(state, state.target) for scorer in task.scorer or ()]
        return [score for score in scores if score is not None]

    return check


def reaches(scores: Sequence[Score], threshold: float) -> bool:
    """Whether every value of every score is at least `threshold`."""
    values = []
    for score in scores:
        match score.value:
            case dict():
                values += score.value.values()
            case list() | tuple():
                values += score.value
            case value:
                values.append(value)
    as_float = value_to_float()
    numbers = [math.nan if value is None else as_float(value) for value in values]
    if not numbers or any(map(math.isnan, numbers)):
        raise ValueError("the checker gave no score")
    return min(numbers) >= threshold
