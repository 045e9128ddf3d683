"""What a node's worker may ask of the controller, and the rules by which it is refused."""

import json
from collections import defaultdict
from dataclasses import dataclass

from inspect_ai.model import ChatMessageAssistant
from inspect_ai.tool import ToolDef, ToolError

from ...graph.records import Fact
from ...harness.session import Session, current_session
from ..team.matching import best_matches, same_work
from ..team.reporting import checked
from ..team.steps import Step, add_step

MAX_CHECKS = 4
CHECK_SECONDS = 120
CHECK_BYTES = 2000
SEARCH_RESULTS = 5


@dataclass
class Tree:
    """What the nodes under one root share: the controller's limits, and the verified results."""

    max_children: int
    max_depth: int
    max_routes: int
    max_verifications: int
    nodes_left: int
    verified: list[tuple[str, Fact]]
    """Each with the goal that it meets."""


@dataclass(frozen=True)
class Route:
    """Subtasks that must all be verified."""

    evidence: str
    subtasks: list[Step]


@dataclass(frozen=True)
class Claimed:
    """A result that has passed its commands, and awaits its review."""

    result: str
    outputs: dict[str, str]


@dataclass(frozen=True)
class Blocked:
    reason: str


class Moves:
    """One node's tools. Those that end the session leave their request in `last`."""

    last: Route | Claimed | Blocked

    def __init__(self, tree: Tree, goal: str) -> None:
        self._tree, self._goal = tree, goal
        self._drafts: dict[str, dict[str, Step]] = defaultdict(dict)
        """The subtasks that each session has added."""

    def tools(self, *, may_decompose: bool, may_verify: bool) -> list[ToolDef]:
        offered = [
            self.search_results,
            *([self.add_subtask, self.decompose] if may_decompose else []),
            self.block,
            *([self.verify] if may_verify else []),
        ]
        return [ToolDef(tool) for tool in offered]

    async def search_results(self, query: str) -> str:
        """Search the results that other nodes have had verified.

        Args:
            query: Key words.
        """
        texts = [f"{fact.id} ({goal}): {fact.description}" for goal, fact in self._tree.verified]
        return "\n\n".join(best_matches(query, texts, SEARCH_RESULTS)) or "Nothing matches."

    async def add_subtask(self, name: str, goal: str, acceptance: str, after: list[str]) -> str:
        """Draft a subtask that is narrower than your part. decompose starts them.

        Args:
            name: A short name.
            goal: What to achieve.
            acceptance: What must be true for it to count as done.
            after: Names of earlier subtasks whose results it needs.
        """
        if same_work(goal, self._goal.partition("\n")[0]):
            raise ToolError("A subtask must be narrower than your own part.")
        description = f"{checked(goal)}\nAccepted when: {checked(acceptance)}"
        draft = self._drafts[current_session().id]
        add_step(draft, name, description, after, self._tree.max_children)
        return "Drafted."

    async def decompose(self, command: str, finding: str) -> str:
        """Start the drafted subtasks, and pause until they have ended.

        Args:
            command: The exact bash command of yours that showed the need for them.
            finding: What it showed, and whatever else they need to know.
        """
        session = current_session()
        subtasks = list(self._drafts[session.id].values())
        ran = _commands_run(session)
        if command.strip() not in ran:
            latest = json.dumps([each[:200] for each in ran[-3:]])
            raise ToolError(f"Cite a command whose output you have seen. Your latest: {latest}.")
        if not subtasks:
            raise ToolError("Call add_subtask first.")
        if len(subtasks) > self._tree.nodes_left:
            self._drafts[session.id].clear()
            raise ToolError(f"The graph has room for {self._tree.nodes_left} more. Draft again.")
        route = Route(checked(f"{finding}\nSeen with: {command[:500]}"), subtasks)
        self._tree.nodes_left -= len(subtasks)
        return self._request(route)

    async def block(self, reason: str) -> str:
        """Give up your part, when evidence shows that it cannot be done.

        Args:
            reason: That evidence.
        """
        return self._request(Blocked(checked(reason)))

    async def verify(self, result: str, checks: list[str]) -> str:
        """Have your result checked by commands and then by an independent reviewer.

        Args:
            result: The result and its evidence.
            checks: Up to four commands that change nothing, and exit 0 only if it is right.
        """
        claimed = Claimed(checked(result), {})
        if len(checks) > MAX_CHECKS:
            raise ToolError(f"Give at most {MAX_CHECKS} checks.")
        shell = current_session().shell
        for check in checks:
            ran = await shell.run(check, timeout=CHECK_SECONDS, max_bytes=CHECK_BYTES)
            if ran.timed_out or ran.exit_code:
                raise ToolError(f"This check failed, so repair your work: {check}\n{ran.output}")
            claimed.outputs[check] = ran.output
        return self._request(claimed)

    def _request(self, move: Route | Claimed | Blocked) -> str:
        self.last = move
        current_session().finish()
        return "Passed to the controller."


def _commands_run(session: Session) -> list[str]:
    """Those of earlier replies: the model has not yet seen the output of this reply's."""
    replies = [each for each in session.messages if isinstance(each, ChatMessageAssistant)]
    calls = [call for reply in replies[:-1] for call in reply.tool_calls or ()]
    return [str(c.arguments.get("command", "")).strip() for c in calls if c.function == "bash"]
