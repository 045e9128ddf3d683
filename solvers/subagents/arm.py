"""The `subagents` arm."""

import anyio
from inspect_ai.tool import ToolDef, ToolError

from ...graph.records import Intent
from ...harness.arm import arm, roles
from ...harness.quantities import Count, Seconds
from ...harness.run import Run
from ...harness.session import Budget, Session, current_session
from ...harness.templates import Prompts
from ..team import WORKER_SECONDS, Job, Team
from ..team.errands import running_errands
from ..team.reporting import checked

_prompts = Prompts(__file__)


@arm
@roles("lead", "subagent")
async def subagents(
    run: Run, *, max_subagents: Count = 32, worker_budget: Seconds = WORKER_SECONDS
) -> None:
    """Direct, with a tool that hands tasks to fresh agents and waits for their reports.

    Args:
        run: The run.
        max_subagents: Tasks in one reply. The slots say how many run at once.
        worker_budget: How long one subagent may work.
    """
    team = Team(run, Budget(worker_budget), has_decider=True)
    async with running_errands(team):
        while True:  # A lead that gives up is followed by a fresh one, as in Direct.
            await _Lead(team, max_subagents).work()


class _Lead:
    """One conversation. It gives up its slot while it waits, so that even one slot is enough."""

    def __init__(self, team: Team, max_subagents: int) -> None:
        self._team, self._max_subagents = team, max_subagents
        self._tool = ToolDef(self.delegate)
        self._tasks: list[str] = []

    async def work(self) -> None:
        team = self._team
        session = await self._work_alone("", None)
        while self._tasks:
            tasks, self._tasks = self._tasks, []
            intents = [team.propose(task) for task in tasks]
            async with anyio.create_task_group() as subagents:
                for intent in intents:
                    subagents.start_soon(self._run_subagent, intent)
            results = [team.result(intent) for intent in intents]
            session = await self._work_alone(_prompts.render("reports", results=results), session)

    async def delegate(self, tasks: list[str]) -> str:
        """Have fresh agents do tasks in parallel and report. They share only your files.

        Args:
            tasks: For each agent, all that it must know, do and report.
        """
        if not 0 < len(tasks) <= self._max_subagents - len(self._tasks):
            raise ToolError(f"Give 1 to {self._max_subagents} tasks in one reply.")
        self._tasks += [checked(task) for task in tasks]
        current_session().finish_after_reply()  # Models often make one call for each agent.
        return "Their reports follow."

    async def _work_alone(self, news: str, earlier: Session | None) -> Session:
        async with self._team.run.session("lead", continues=earlier) as session:
            self._team.notices.catch_up(session)
            await session.work(news, tools=[self._tool])
        return session

    async def _run_subagent(self, intent: Intent) -> None:
        await self._team.carry_out(intent, Job(role="subagent"))
