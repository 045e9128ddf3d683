"""The workers, among them the first session once it has split the work."""

from ...graph.checks import MAX_PRIORITY
from ...graph.records import Change, Intent
from ...harness.session import Budget, Ending, Session
from ...harness.templates import Prompts
from ..team import Job, Team
from .lone_work import HandOver

_prompts = Prompts(__file__)


class Workers:
    def __init__(self, team: Team, *, focused: bool) -> None:
        self._team, self._focused = team, focused
        self._waiting_to_go_on: dict[str, Session] = {}

    def take_over(self, hand_over: HandOver, *, carry_findings: bool, keep_working: bool) -> None:
        """Put the findings and the parts in the graph. The kept part goes ahead of all others."""
        team, facts = self._team, []
        if carry_findings and hand_over.findings:
            alone = team.propose("Start on the task alone.")
            facts = [team.conclude(alone, hand_over.findings, hand_over.session)]
        if keep_working:
            kept = team.propose(hand_over.kept_part, facts, MAX_PRIORITY)
            self._waiting_to_go_on[kept.id] = hand_over.session
        for part in hand_over.other_parts:
            team.propose(part, facts)

    async def explore(self, intent: Intent) -> Ending | None:
        if first := self._waiting_to_go_on.pop(intent.id, None):
            return await self._go_on(first, intent)
        brief = self._team.brief(intent)
        if not self._focused:
            brief = f"{self._team.snapshot.text()}\n{brief}"
        return (await self._team.attempt(intent, Job(brief))).ending

    async def _go_on(self, first: Session, intent: Intent) -> Ending | None:
        """It knows the task best: like Direct it has no budget, and it hears what others find."""
        team = self._team

        def pass_on(change: Change) -> None:
            if change.kind == "fact" and change.id:
                news = _prompts.render("news", fact=team.graph.fact(change.id))
                for session in team.run.working.values():
                    if session.intent == intent.id:
                        session.tell(news)
                        session.facts_heard.append(change.id)

        unsubscribe = team.graph.subscribe(pass_on)
        prompt = _prompts.render("go_on", intent=intent)
        session = await team.attempt(
            intent, Job(prompt, budget=Budget(), decides=True), continues=first
        )
        unsubscribe()
        return session.ending
