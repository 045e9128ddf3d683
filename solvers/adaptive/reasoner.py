"""One reasoner, whose conversation goes on from review to review."""

from inspect_ai.tool import ToolDef, ToolError

from ...graph.records import Intent
from ...harness.session import Ending, Session, current_session
from ...harness.templates import Prompts
from ..team import GRAPH_FILE, Team
from ..team.graph_tools import graph_tool, refusals_told
from ..team.matching import same_work
from ..team.reporting import checked
from .last_intent import Draft, LastIntent

SHOWN = 100
"""The most facts, and the most intents, that one review is shown. The rest are in the file."""
_EXPECTED = "\nExpected: "

_prompts = Prompts(__file__)


class Reasoner:
    def __init__(
        self, team: Team, *, continuing: bool, refuse_duplicates: bool, plan_ahead: bool
    ) -> None:
        self._team, self._graph = team, team.graph
        self._continuing, self._refuse_duplicates = continuing, refuse_duplicates
        self._last = LastIntent(team.graph)
        create_intent = ToolDef(self.create_intent)
        if not plan_ahead:
            del create_intent.parameters.properties["last"]
        self._tools = [
            create_intent,
            *map(graph_tool, ("drop_intent", "read_progress", "finish_reason")),
        ]
        self._previous: Session | None = None
        self._known: set[str] = set()
        """The facts and intents that its conversation has."""
        self._known_ended: set[str] = set()

    async def review(self) -> Ending | None:
        if self._previous is None:
            self._known, self._known_ended = set(), set()
        instructions = _prompts.render(
            "reasoner", file=GRAPH_FILE, slots=self._team.run.limits.slots
        )
        # What this review learns or starts may change what should come last.
        changes = self._changes(withdrawn=self._last.withdraw())
        session = await self._team.plan(instructions, changes, self._tools, self._previous)
        self._last.start_after(self._unreported())
        # A conversation that failed once may fail again, so the next review starts afresh.
        self._previous = session if self._continuing and session.ending == "finished" else None
        return session.ending

    def _changes(self, withdrawn: Draft | None) -> str:
        """What its conversation does not have yet."""
        snapshot = self._graph.snapshot()
        facts = [fact for fact in snapshot.facts if fact.intent and fact.id not in self._known]
        added = [intent for intent in snapshot.intents if intent.id not in self._known]
        ended = [i for i in snapshot.intents if not i.unfinished and i.id not in self._known_ended]
        self._known |= {node.id for node in (*facts, *added)}
        self._known_ended |= {intent.id for intent in ended}
        return _prompts.render(
            "changes",
            file=GRAPH_FILE,
            facts=facts[-SHOWN:],
            added=added[-SHOWN:],
            ended=ended[-SHOWN:],
            cut=max(map(len, (facts, added, ended))) > SHOWN,
            withdrawn=withdrawn,
            unfinished=sum(intent.unfinished for intent in snapshot.intents),
        )

    async def create_intent(
        self,
        sources: list[str],
        description: str,
        expected: str,
        priority: int = 0,
        last: bool = False,
    ) -> str:
        """Give a worker one piece of work.

        Args:
            sources: Ids of the facts that it needs, or origin.
            description: What to do.
            expected: The result to report.
            priority: Higher runs first.
            last: Wait for all other intents, and get their results.
        """
        if self._refuse_duplicates and (twin := self._twin(sources, description)):
            outcome = f"It gave {twin.to}; cite that to go further." if twin.to else "Wait for it."
            raise ToolError(f"{twin.id} is the same work. {outcome}")
        work = checked(description) + _EXPECTED + checked(expected)
        with refusals_told():
            if last:
                return self._plan_last(sources, work)
            intent = self._graph.add_intent(sources, work, current_session().id, priority)
        self._known.add(intent.id)
        return intent.id

    def _unreported(self) -> list[str]:
        """The intents whose outcome its conversation does not have yet."""
        intents = self._graph.snapshot().intents
        return [i.id for i in intents if i.id not in self._known_ended and i.state != "dropped"]

    def _plan_last(self, sources: list[str], work: str) -> str:
        if self._last.draft:
            raise ToolError("Only one intent can be last, and you have created it.")
        cited = [self._graph.fact(id).id for id in sources]  # Refused now, while it can hear why.
        self._last.draft = Draft(cited, work, current_session().id)
        return "Planned."

    def _twin(self, sources: list[str], description: str) -> Intent | None:
        """The same work, under way now or already done from as much evidence."""
        for intent in self._graph.snapshot().intents:
            covers = intent.unfinished or (intent.to and set(sources) <= set(intent.sources))
            if covers and same_work(intent.description.partition(_EXPECTED)[0], description):
                return intent
        return None
