"""The rule-based controller: one node's life, from its goal to a verified result."""

from collections.abc import Sequence

import anyio
from inspect_ai.tool import ToolDef

from ...graph.records import Fact, Intent
from ...graph.tools import MAX_TEXT_LENGTH
from ...harness.session import Budget, Session, current_session
from ...harness.templates import Prompts
from ..team import Job, Team
from ..team.steps import Step
from .moves import Blocked, Claimed, Moves, Route, Tree

_prompts = Prompts(__file__)


class Node:
    """A node is one intent until it decomposes. It then resumes as another, citing its children."""

    def __init__(self, team: Team, tree: Tree, goal: str, depth: int) -> None:
        self._team, self._tree, self._goal, self._depth = team, tree, goal, depth
        self._is_root = depth == 0
        self._moves = Moves(tree, goal)
        self._routes = self._verifications = 0

    async def solve(self, inputs: Sequence[Fact]) -> Fact | None:
        """Its verified result. The root never has one: only the checker can accept its work."""
        team = self._team
        intent, news = team.propose(self._goal, inputs), ""
        session: Session | None = None
        while session := await team.carry_out(intent, self._job(intent, news), session):
            # Under `final`, a subtask's answer is a result to review like any other.
            answer = f"The answer to the whole task: {session.answer}"[:MAX_TEXT_LENGTH]
            match move := self._moves.last if session.answer is None else Claimed(answer, {}):
                case Blocked():
                    team.give_up(intent, move.reason)
                case Route() if team.is_open(intent):
                    evidence = team.conclude(intent, move.evidence, session)
                    results = await self._run_route(move.subtasks, evidence)
                    intent = team.propose(self._goal, [evidence, *results])
                    news = _prompts.render("route_ended", subtasks=move.subtasks)
                case Claimed():
                    accepted, feedback = await self._review(intent, move)
                    news = _prompts.render(
                        "reviewed", accepted=accepted, feedback=feedback, is_final=team.run.is_final
                    )
                    if accepted and not self._is_root and team.is_open(intent):
                        result = team.conclude(intent, move.result, session)
                        self._tree.verified.append((self._goal, result))
                        return result
                    if not (self._may_verify or self._is_root):
                        team.give_up(intent, f"Its result was not verified. {feedback}")
        return None

    @property
    def _may_verify(self) -> bool:
        return self._verifications < self._tree.max_verifications

    def _job(self, intent: Intent, news: str) -> Job:
        tree = self._tree
        may_decompose = self._depth < tree.max_depth and self._routes < tree.max_routes
        return Job(
            prompt=f"{news}\n{self._team.brief(intent)}".strip(),
            instructions=_prompts.render("node", max_children=tree.max_children),
            tools=self._moves.tools(may_decompose=may_decompose, may_verify=self._may_verify),
            budget=Budget() if self._is_root else None,
            decides=self._is_root,
            is_reviewed=True,
        )

    async def _run_route(self, subtasks: list[Step], evidence: Fact) -> list[Fact]:
        """Run each subtask once those that it needs are verified. It holds no slot meanwhile."""

        async def run_subtask(step: Step) -> None:
            for needed in step.after:
                await needed.ended.wait()
            child = Node(self._team, self._tree, step.description, self._depth + 1)
            ready = all(needed.result for needed in step.after)
            step.end(await child.solve([evidence, *step.inputs]) if ready else None)

        self._routes += 1
        async with anyio.create_task_group() as children:
            for step in subtasks:
                children.start_soon(run_subtask, step)
        return [step.result for step in subtasks if step.result]

    async def _review(self, intent: Intent, claimed: Claimed) -> tuple[bool, str]:
        """An independent session's verdict, and its reasons. A review that fails rejects."""
        given = (False, "No verdict was given.")

        async def verdict(accepted: bool, feedback: str) -> str:
            """End your review.

            Args:
                accepted: Whether the evidence shows that every condition is met.
                feedback: If not, what is missing or wrong.
            """
            nonlocal given
            given = (accepted, feedback)
            current_session().finish()
            return "Recorded."

        self._verifications += 1
        prompt = _prompts.render(
            "claim",
            goal=self._goal,
            claimed=claimed,
            facts=self._team.cited(intent),
            activity=self._team.run.store.events.recent_activity(intent.id),
        )
        job = Job(
            prompt,
            _prompts.render("verifier"),
            [ToolDef(verdict)],
            role="verifier",
            is_reviewed=True,
        )
        await self._team.attempt(intent, job)
        return given
