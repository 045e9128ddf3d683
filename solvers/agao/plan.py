"""One plan: a static graph of steps, which attention then schedules."""

from dataclasses import dataclass

import anyio
from inspect_ai.tool import ToolDef, ToolError

from ...graph.records import Intent
from ...harness.record.events import Event, write_event
from ...harness.session import Budget, current_session
from ..team import Job, Team
from ..team.steps import Step, add_step
from .attention import MAX_RELEVANCE, attention

SKIP_BELOW = 0.25
"""A step whose attention is less than this part of an even share is not run."""
LEAST_TOKENS = 5000


@dataclass(frozen=True, kw_only=True)
class AttentionPaid(Event):
    kind = "attention"
    share: float
    budget: int


class Plan:
    def __init__(self, team: Team, max_steps: int, tokens: int, step_seconds: float) -> None:
        self._team, self._max_steps, self._step_seconds = team, max_steps, step_seconds
        self._tokens = self._tokens_left = tokens
        self.steps: dict[str, Step] = {}
        self.tools = [ToolDef(self.add_step), ToolDef(self.run_plan)]
        self._waiting: dict[Step, int] = {}
        """The steps that have not started, with their relevance."""
        self._running = 0
        self._step_ended = anyio.Event()

    async def add_step(self, name: str, task: str, after: list[str], relevance: int) -> str:
        """Add a step to the plan.

        Args:
            name: A short name.
            task: What its agent does and reports.
            after: Names of earlier steps whose results it needs.
            relevance: To the goal, from 1 (marginal) to 5 (essential).
        """
        if not 1 <= relevance <= MAX_RELEVANCE:
            raise ToolError(f"relevance is from 1 to {MAX_RELEVANCE}.")
        self._waiting[add_step(self.steps, name, task, after, self._max_steps)] = relevance
        return "Added."

    async def run_plan(self) -> str:
        """Finish the plan and run it."""
        if not self.steps:
            raise ToolError("Call add_step first.")
        current_session().finish()
        return "Running."

    async def execute(self) -> None:
        """Whenever a slot is free, score the steps again and start the best that is ready."""
        while self._waiting or self._running:
            ready = [step for step in self._waiting if all(s.ended.is_set() for s in step.after)]
            if ready and self._running < self._team.run.limits.slots:
                self._start_best(ready)
            else:
                await self._step_ended.wait()
                self._step_ended = anyio.Event()

    def _start_best(self, ready: list[Step]) -> None:
        shares = attention(self._waiting, self._tokens_left / self._tokens)
        step = max(ready, key=shares.__getitem__)
        del self._waiting[step]
        intent = self._team.propose(step.description, step.inputs, round(100 * shares[step]))
        if shares[step] < SKIP_BELOW / len(shares):
            self._team.give_up(intent, "It drew too little attention for the tokens left.")
            step.end(None)
            return
        tokens = max(round(shares[step] * self._tokens_left), LEAST_TOKENS)
        paid = AttentionPaid(intent=intent.id, share=shares[step], budget=tokens)
        write_event(self._team.run.store, paid)
        self._tokens_left -= tokens
        self._running += 1
        self._team.run.start_soon(self._run_step, step, intent, tokens)

    async def _run_step(self, step: Step, intent: Intent, tokens: int) -> None:
        is_last = step is next(reversed(self.steps.values()))
        job = Job(budget=Budget(self._step_seconds, tokens), decides=is_last)
        await self._team.carry_out(intent, job)
        self._tokens_left += tokens - self._team.tokens_spent[intent.id]
        step.end(self._team.result(intent))
        self._running -= 1
        self._step_ended.set()
