"""The `reactnet` arm."""

import anyio

from ...harness.arm import arm, roles
from ...harness.quantities import Count, Seconds
from ...harness.run import Run
from ...harness.session import Budget
from ..team import PLANNER_SECONDS, WORKER_SECONDS, Job, Team
from ..team.errands import running_errands
from .agents import Agents
from .workflow import Workflow, compile_workflow

AGGREGATE = "Bring the agents' final states together, settle any conflict, and submit the answer."


@arm
@roles("reasoner", "worker", "aggregator")
async def reactnet(
    run: Run,
    *,
    max_agents: Count = 6,
    max_stages: Count = 4,
    worker_budget: Seconds = WORKER_SECONDS,
    planner_budget: Seconds = PLANNER_SECONDS,
) -> None:
    """A controller compiles a workflow once, agents pass messages, and an aggregator answers.

    Args:
        run: The run.
        max_agents: Agents in the workflow.
        max_stages: Its stages, without the aggregator's.
        worker_budget: How long one agent may work in one stage.
        planner_budget: How long the controller may work.
    """
    team = Team(run, Budget(worker_budget), planner_budget, has_decider=True)
    async with running_errands(team):
        while True:  # A workflow that fails is followed by a fresh controller's.
            await _follow(await compile_workflow(team, max_agents, max_stages), team)


async def _follow(workflow: Workflow, team: Team) -> None:
    agents = Agents(team, workflow)
    for stage in workflow.stages:
        async with anyio.create_task_group() as barrier:
            for agent in workflow.roles:
                if workflow.is_active(agent, stage):
                    barrier.start_soon(agents.update, agent, stage)
    states = filter(None, map(agents.states.get, workflow.roles))
    await team.carry_out(team.propose(AGGREGATE, states), Job(role="aggregator", decides=True))
