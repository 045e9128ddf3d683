"""The `dagent` arm: evaluate, then grow."""

import anyio

from ...harness.arm import arm, roles
from ...harness.quantities import Count, Seconds
from ...harness.run import Run
from ...harness.session import Budget
from ..team import PLANNER_SECONDS, WORKER_SECONDS, Team
from ..team.errands import running_errands
from .executor import execute
from .planner import Planner


@arm
@roles("reasoner", "worker")
async def dagent(
    run: Run,
    *,
    max_batches: Count = 30,
    max_batch_size: Count = 12,
    worker_budget: Seconds = WORKER_SECONDS,
    planner_budget: Seconds = PLANNER_SECONDS,
) -> None:
    """One planner grades the last batch of nodes and emits the next, until a lone answer node.

    Args:
        run: The run.
        max_batches: Batches in one plan. The last can only be the answer node.
        max_batch_size: Nodes in one batch.
        worker_budget: How long one node may work.
        planner_budget: How long the planner may work on one batch.
    """
    team = Team(run, Budget(worker_budget), planner_budget, has_decider=True)
    async with running_errands(team):
        while True:  # A plan whose answer node fails is followed by a fresh planner's.
            await _follow(Planner(team, max_batch_size), team, max_batches)


async def _follow(planner: Planner, team: Team, max_batches: int) -> None:
    for number in range(1, max_batches + 1):
        batch = await planner.next_batch(is_last=number == max_batches)
        async with anyio.create_task_group() as barrier:
            for node in batch:
                barrier.start_soon(execute, team, node.intent, node.is_answer)
        if batch[0].is_answer:
            return
