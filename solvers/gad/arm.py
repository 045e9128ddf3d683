"""The `gad` arm (arXiv 2610.39193)."""

from typing import Annotated

from pydantic import Field

from ...graph.records import Fact
from ...harness.arm import arm, roles
from ...harness.quantities import Count, Seconds
from ...harness.run import Run
from ...harness.session import Budget
from ..team import WORKER_SECONDS, Team
from ..team.errands import running_errands
from .moves import Tree
from .node import Node

ROOT_GOAL = "Solve the whole task.\nAccepted when: your answer is right, and submitted."


@arm
@roles("worker", "verifier")
async def gad(
    run: Run,
    *,
    max_children: Count = 8,
    max_depth: Annotated[int, Field(ge=0)] = 3,
    max_routes: Count = 3,
    max_nodes: Count = 64,
    max_verifications: Count = 3,
    worker_budget: Seconds = WORKER_SECONDS,
) -> None:
    """A root agent starts on the whole task, and any agent may decompose its part on evidence.

    Args:
        run: The run.
        max_children: Subtasks in one decomposition.
        max_depth: Levels of subtasks below the root. 0 switches decomposition off.
        max_routes: Decompositions by one node.
        max_nodes: Subtasks under one root.
        max_verifications: Reviews of one node's results. All but the last allow a repair.
        worker_budget: How long a subtask's session or a review may work.
    """
    team = Team(run, Budget(worker_budget), has_decider=True)
    verified: list[tuple[str, Fact]] = []
    async with running_errands(team):
        while True:  # A root that is blocked or fails is followed by a fresh one.
            tree = Tree(max_children, max_depth, max_routes, max_verifications, max_nodes, verified)
            await Node(team, tree, ROOT_GOAL, depth=0).solve([])
