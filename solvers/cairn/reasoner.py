"""The reasoner reviews the facts, and proposes intents. Each review is a new conversation,
until a run has got nowhere for so long that those would be extra tries.
"""

import re
from dataclasses import dataclass

from ...harness.quantities import format_duration
from ...harness.run import Run
from ...harness.session import Ending, Session
from ...harness.templates import Prompts
from ..team.claims import claimed_session
from .snapshots import Snapshots

RECENT_MESSAGES = 2
"""Of a running intent's activity, a review is shown the last command and its result."""

_MESSAGE_START = re.compile(r"\n(?=assistant: |tool: )")
_prompts = Prompts(__file__)


@dataclass(frozen=True)
class Reasoner:
    run: Run
    snapshots: Snapshots
    seconds: float
    max_intents: int | None

    async def review(self) -> Ending | None:
        run, graph = self.run, self.run.graph
        async with claimed_session(run, "reasoner", _prompts.render("reasoner")) as session:
            workers = {other.intent: other for other in run.working.values() if other.intent}
            await self.snapshots.work_from_latest(
                session,
                "reasoner",
                self.seconds,
                self.max_intents,
                fact_ids=_fact_ids(graph.counts().facts - 2),
                open_intents=graph.unfinished_intents(),
                progress={intent: _progress(worker) for intent, worker in workers.items()},
                activity={intent: self._activity(intent) for intent in workers},
                last_review=next(reversed(graph.reviews()), None),
                slots=run.limits.slots,
                free_slots=run.limits.slots - len(run.working),
            )
        return session.ending

    def _activity(self, intent: str) -> list[str]:
        messages = _MESSAGE_START.split(self.run.store.events.recent_activity(intent))
        return [" ".join(each.split()) for each in messages[-RECENT_MESSAGES:] if each]


def _fact_ids(published: int) -> str:
    return {0: "origin", 1: "origin, f001"}.get(published, f"origin, f001 to f{published:03d}")


def _progress(worker: Session) -> str:
    worked = format_duration(round(worker.run.clock.used - worker.started))
    return f"{worker.id} has worked for {worked} and {worker.usage.total_tokens} tokens"
