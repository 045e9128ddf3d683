"""A worker carries out one intent, and publishes what it finds as facts."""

from dataclasses import dataclass

from ...graph.records import Intent
from ...harness.run import Run
from ...harness.session import Ending
from ...harness.templates import Prompts
from ..team.claims import claimed_session, pass_on_answer
from .snapshots import Snapshots

_prompts = Prompts(__file__)


@dataclass(frozen=True)
class Worker:
    run: Run
    snapshots: Snapshots
    seconds: float

    async def explore(self, intent: Intent) -> Ending | None:
        instructions = _prompts.render("worker")
        async with claimed_session(
            self.run, "worker", instructions, intent, decides=False
        ) as session:
            await self.snapshots.work_from_latest(session, "worker", self.seconds, intent=intent)
            pass_on_answer(session, intent)
        return session.ending
