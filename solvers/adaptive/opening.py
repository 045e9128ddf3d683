"""The first session: Direct, with one more tool."""

from inspect_ai.tool import ToolDef

from ...graph.records import Change, Fact
from ...harness.session import Budget, Conclusion, Session, current_session
from ...harness.templates import Prompts
from ..team import CONCLUSION_SECONDS, Team
from ..team.reporting import REPORT, checked

UNNAMED_PART = "Go on with what you were doing."

_prompts = Prompts(__file__)


class Opening:
    def __init__(self, team: Team) -> None:
        self._team = team
        self._findings = ""
        self.kept_part = ""
        """What the session said that it would go on with."""
        self.wants_team = False

    async def work(self, *, offer_split: bool, tokens: float) -> Session:
        """Work alone, as Direct does, until a session splits the work or spends `tokens`."""
        while True:
            session = await self._work_once(offer_split, tokens)
            if self.wants_team:
                return session

    async def _work_once(self, offer_split: bool, tokens: float) -> Session:
        split = ToolDef(self.split)
        self._team.run.heeds.add("intent")
        async with self._team.run.session("direct") as session:

            def on_change(change: Change) -> None:
                if change.kind == "intent":  # A person's, and it needs a worker.
                    self.wants_team = True
                    session.finish()

            unsubscribe = self._team.graph.subscribe(on_change)
            self._team.notices.catch_up(session)
            await session.work(
                tools=[split] if offer_split else [],
                later_tools=[split, REPORT],
                budget=Budget(tokens=tokens),
            )
            unsubscribe()
            self.wants_team |= session.ending == "budget"
            if self.wants_team and not self.kept_part:
                hand_over = Conclusion(_prompts.render("hand_over"), CONCLUSION_SECONDS)
                await session.work(tools=[split], budget=Budget(tokens=0), conclusion=hand_over)
                if session.ending != "failed":  # A slow hand-over must not cost the conversation.
                    self.kept_part = self.kept_part or UNNAMED_PART
        return session

    def publish(self, session: Session) -> list[Fact]:
        """Put the findings, if it gave any, in the graph."""
        if not self._findings:
            return []
        intent = self._team.propose("Start on the task alone.")
        return [self._team.conclude(intent, self._findings, session)]

    # This is all that easy tasks pay for, in every request, so the arguments explain themselves.
    async def split(self, findings: str, my_part: str) -> str:
        """Only for long tasks: get parallel workers."""
        self._findings, self.kept_part = findings.strip() and checked(findings), checked(my_part)
        self.wants_team = True
        current_session().finish()
        return "A team is starting."
