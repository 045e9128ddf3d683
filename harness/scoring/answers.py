"""A run's attempts, and the checking of each."""

import math
from collections.abc import Awaitable, Callable, Sequence
from copy import copy
from typing import TYPE_CHECKING

import anyio
from anyio.lowlevel import checkpoint
from inspect_ai import Task
from inspect_ai.model import ChatMessageAssistant, ModelOutput
from inspect_ai.scorer import Score, value_to_float
from inspect_ai.solver import TaskState

from ..models.meter import unmetered
from ..record.events import AnswerChecked

if TYPE_CHECKING:
    from ..run import Run
    from ..session import Session

CHECK_SECONDS = 1800
"""A checker that takes longer has failed."""

Checker = Callable[[TaskState], Awaitable[Sequence[Score]]]


class Answers:
    """Attempts belong to the run, whichever session spends them."""

    def __init__(self, run: "Run", checker: Checker) -> None:
        self._run = run
        self._checker = checker
        self._checking: set[anyio.Event] = set()
        self.attempts = 0
        self.last = ""
        """The accepted answer, or else the latest one checked."""
        self.accepted_from: Session | None = None

    @property
    def left(self) -> int | None:
        limit = self._run.limits.attempts
        return None if limit is None else limit - self.attempts

    @property
    def being_checked(self) -> bool:
        return bool(self._checking)

    async def submit(self, answer: str, session: "Session") -> str:
        """Check `answer`, and say all that a session may hear of the result."""
        if self.left == 0 or self._run.capped:
            # The verdicts on other sessions' answers will end the run.
            await anyio.sleep_forever()
        self.attempts += 1
        checked = anyio.Event()
        self._checking.add(checked)
        # The check belongs to the run: a session that is dropped or runs out of budget meanwhile
        # must not take a right answer with it.
        self._run.start_soon(self._check, answer, session, checked)
        await checked.wait()
        await checkpoint()  # If that ended the run, the session stops here.
        return "incorrect" if self.left is None else f"incorrect, {self.left} left"

    async def settled(self) -> None:
        """Wait until no answer is being checked."""
        while self._checking:
            await next(iter(self._checking)).wait()

    async def _check(self, answer: str, session: "Session", checked: anyio.Event) -> None:
        state = copy(self._run.state)
        state.messages = [*session.messages, ChatMessageAssistant(content=answer)]
        state.output = ModelOutput.from_content(str(state.model), answer)
        try:
            with unmetered(), anyio.fail_after(CHECK_SECONDS):
                accepted = reaches(await self._checker(state), self._run.limits.threshold)
        except Exception as error:
            self._run.end("checker", error)
            return
        if self._run.clock.used > self._run.limits.cutoff:  # The checker blocked the cutoff.
            self._run.end("cutoff")
        if self._run.end_reason is not None:
            return
        self.last = answer
        self._checking.remove(checked)
        if accepted:
            self.accepted_from = session
            self._run.end("accepted")
        elif self.left == 0 and not self._checking:
            self._run.end("no_attempts")
        session.record(AnswerChecked(answer=answer, accepted=accepted))
        checked.set()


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
