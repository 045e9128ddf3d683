"""The reasoner's and the worker's sessions: what each is told, and which tools it gets."""

from dataclasses import dataclass
from functools import cached_property

from ...graph.records import Intent, Role
from ...graph.yaml_snapshot import YamlSnapshot
from ...harness.quantities import format_duration
from ...harness.run import Run
from ...harness.session import Budget, Conclusion, Ending, Session
from ...harness.templates import Prompts
from ..graph_tools import claimed, graph_tools

INLINE_CHARACTERS = 12_000
"""The largest snapshot that is put in the prompt as well as in a file."""

_prompts = Prompts(__file__)


@dataclass(frozen=True)
class Roles:
    run: Run
    review_budget: float
    worker_budget: float
    conclusion_budget: float
    max_intents: int | None

    async def review(self) -> Ending | None:
        run = self.run
        async with (
            run.session("reasoner", _prompts.render("reasoner")) as session,
            claimed(session),
        ):
            counts = run.graph.counts()
            # In a message of its own after the brief, or a small model does the task itself.
            session.tell(_prompts.render("reasoner_cue", graph_is_new=not counts.intents))
            await self._work(
                session,
                "reasoner",
                self.review_budget,
                fact_ids=_fact_ids(counts.facts - 2),
                open_intents=run.graph.unfinished_intents(),
                max_intents=self.max_intents,
                slots=run.limits.slots,
                free_slots=run.limits.slots - len(run.working),
                progress={other.intent: _progress(other) for other in run.working.values()},
                elapsed=format_duration(round(run.clock.seconds)),
            )
        return session.ending

    async def explore(self, intent: Intent) -> Ending | None:
        worker = self.run.session("worker", _prompts.render("worker"), intent=intent.id)
        async with worker as session, claimed(session):
            await self._work(session, "worker", self.worker_budget, intent=intent)
        return session.ending

    async def _work(self, session: Session, role: Role, budget: float, **fields: object) -> None:
        snapshot = self._snapshot.text()
        file = f"/tmp/cairn/graph-{session.slot}.yaml"
        brief = _prompts.render(
            f"{role}_brief",
            file=file,
            snapshot=snapshot if len(snapshot) <= INLINE_CHARACTERS else None,
            budget=format_duration(budget),
            **fields,
        )
        conclusion = _prompts.render(f"{role}_conclusion")
        await session.work(
            brief,
            tools=graph_tools(role, self.max_intents),
            files={file: snapshot},
            budget=Budget(budget),
            conclusion=Conclusion(conclusion, self.conclusion_budget),
        )

    @cached_property
    def _snapshot(self) -> YamlSnapshot:
        return YamlSnapshot(self.run.graph)


def _fact_ids(published: int) -> str:
    return {0: "origin", 1: "origin, f001"}.get(published, f"origin, f001 to f{published:03d}")


def _progress(worker: Session) -> str:
    worked = format_duration(round(worker.run.clock.seconds - worker.started))
    return f"{worker.id} has worked for {worked} and {worker.usage.total_tokens} tokens"
