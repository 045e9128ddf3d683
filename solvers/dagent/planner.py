"""The one continuing planner, and the rules that its batches must meet."""

from dataclasses import dataclass
from typing import Literal

from inspect_ai.tool import ToolDef, ToolError

from ...graph.records import Intent
from ...harness.record.events import Event
from ...harness.session import Session, current_session
from ...harness.templates import Prompts
from ..team import Team
from ..team.matching import same_work
from ..team.reporting import checked

MAX_REFINEMENTS = 2

Grade = Literal["success", "uncertain", "not_found"]

_prompts = Prompts(__file__)


@dataclass(frozen=True, kw_only=True)
class Graded(Event):
    kind = "grade"
    node: str
    grade: str


@dataclass(eq=False)
class PlannedNode:
    intent: Intent
    original: "PlannedNode | None" = None
    """The first node of the line that this one refines."""
    is_answer: bool = False
    grade: Grade | None = None


class Planner:
    def __init__(self, team: Team, max_batch_size: int) -> None:
        self._team, self._max_batch_size = team, max_batch_size
        self._ended: dict[str, PlannedNode] = {}
        self._batch: list[PlannedNode] = []
        self._session: Session | None = None

    async def next_batch(self, *, is_last: bool) -> list[PlannedNode]:
        """Show it the batch that has just ended, and return the next."""
        latest, self._batch = self._batch, []
        self._ended |= {node.intent.id: node for node in latest}
        growing = [] if is_last else [self.add_node, self.run_batch]
        tools = [ToolDef(tool) for tool in (self.grade, self.answer, *growing)]
        instructions = _prompts.render("planner", max_batch_size=self._max_batch_size)
        while not self._batch:
            shown = latest if self._session else self._ended.values()
            results = [(node, self._outcome(node)) for node in shown]
            prompt = _prompts.render("results", results=results, is_last=is_last)
            session = await self._team.plan(instructions, prompt, tools, self._session)
            self._session = session if session.ending == "finished" else None
        return self._batch

    async def grade(self, node: str, grade: Grade) -> str:
        """Evaluate a node of the last batch.

        Args:
            node: Its id.
            grade: How well its result meets its task.
        """
        self._find(node).grade = grade
        current_session().record(Graded(node=node, grade=grade))
        return "Graded."

    async def add_node(self, task: str, parents: list[str], refines: str = "") -> str:
        """Add a node to the next batch.

        Args:
            task: What to find out.
            parents: Ids of the nodes, from earlier batches, whose results it needs.
            refines: The id of a node that did not succeed, if this is another try at it.
        """
        if len(self._batch) >= self._max_batch_size:
            raise ToolError("The batch is full. Call run_batch.")
        original = self._original_of(self._find(refines)) if refines else None
        for other in (*self._ended.values(), *self._batch):
            retried = other.grade and original is (other.original or other)
            if not retried and same_work(other.intent.description, task):
                raise ToolError(f"{other.intent.id} has the same task.")
        intent = self._propose(task, [*parents, refines] if refines else parents)
        self._batch.append(PlannedNode(intent, original))
        return intent.id

    async def run_batch(self) -> str:
        """Run the nodes that you have added, in parallel, and wait for them all."""
        if not self._batch:
            raise ToolError("Call add_node or answer first.")
        current_session().finish()
        return "Running."

    async def answer(self, task: str, parents: list[str]) -> str:
        """Start the last node, alone, which works out the answer and submits it.

        Args:
            task: How it should get the answer.
            parents: Ids of the nodes whose results it needs.
        """
        if self._batch:
            raise ToolError("The answer node runs alone. Call run_batch.")
        intent = self._propose(f"{task}\nSubmit the answer to the whole task.", parents)
        self._batch.append(PlannedNode(intent, is_answer=True))
        return await self.run_batch()

    def _propose(self, task: str, parents: list[str]) -> Intent:
        if ungraded := [id for id, node in self._ended.items() if node.grade is None]:
            raise ToolError(f"First grade {', '.join(ungraded)}.")
        results = [self._team.result(self._find(id).intent) for id in parents]
        return self._team.propose(checked(task), filter(None, results))

    def _original_of(self, node: PlannedNode) -> PlannedNode:
        """The first of `node`'s line, if that line may be refined again."""
        if node.grade == "success":
            raise ToolError(f"{node.intent.id} succeeded. Build on it as a parent instead.")
        original = node.original or node
        line = [each for each in (*self._ended.values(), *self._batch) if each.original is original]
        if len(line) >= MAX_REFINEMENTS:
            raise ToolError(f"{original.intent.id} has had its refinements. Try another way.")
        return original

    def _find(self, id: str) -> PlannedNode:
        if id not in self._ended:
            raise ToolError(f"The nodes of earlier batches: {', '.join(self._ended) or 'none'}.")
        return self._ended[id]

    def _outcome(self, node: PlannedNode) -> str:
        if fact := self._team.result(node.intent):
            return fact.description
        return f"No result: {self._team.graph.intent(node.intent.id).drop_reason}"
