"""Every session starts from a snapshot of the graph, and changes it through its role's tools."""

import re

from ...graph.records import Role
from ...graph.yaml_snapshot import YamlSnapshot
from ...harness.lives import GRAPH_FILES
from ...harness.quantities import format_duration
from ...harness.run import Run
from ...harness.session import Budget, Conclusion, Session
from ...harness.templates import Prompts
from ..team.graph_tools import graph_tools

INLINE_CHARACTERS = 12_000
"""The largest snapshot that is put in the prompt as well as in a file."""

_ORIGIN = re.compile(r"^- \{id: origin, .*", re.MULTILINE)
_SHORT_ORIGIN = '- {id: origin, description: "The task above."}'
_prompts = Prompts(__file__)


class Snapshots:
    def __init__(self, run: Run, conclusion_seconds: float) -> None:
        self._yaml, self._conclusion_seconds = YamlSnapshot(run.graph), conclusion_seconds

    async def work_from_latest(
        self,
        session: Session,
        role: Role,
        seconds: float,
        max_intents: int | None = None,
        **fields: object,
    ) -> None:
        """Have `session` work on the brief of its role, filled with the graph and `fields`."""
        snapshot, file = self._yaml.text(), f"{GRAPH_FILES}-{session.slot}.yaml"
        brief = _prompts.render(
            f"{role}_brief",
            file=file,
            snapshot=_unseen(_inline(snapshot), session),
            is_continued=session.life.continued,
            budget=format_duration(seconds),
            max_intents=max_intents,
            **fields,
        )
        await session.work(
            brief,
            tools=graph_tools(role, max_intents),
            files={file: snapshot},
            budget=Budget(seconds),
            conclusion=Conclusion(_prompts.render(f"{role}_conclusion"), self._conclusion_seconds),
        )


def _unseen(snapshot: str | None, session: Session) -> str | None:
    """Without the nodes that the conversation has been shown, so that it grows slowly."""
    if snapshot is None or not session.life.continued:
        return snapshot
    told = (message.text for message in session.messages if message.role == "user")
    seen = {line for text in told for line in text.splitlines() if line.startswith("- ")}
    return "".join(f"{line}\n" for line in snapshot.splitlines() if line not in seen)


def _inline(snapshot: str) -> str | None:
    """The snapshot for a prompt, which has the task already. A large one is never copied."""
    origin = _ORIGIN.search(snapshot)
    assert origin
    if len(snapshot) - len(origin[0]) + len(_SHORT_ORIGIN) > INLINE_CHARACTERS:
        return None
    return snapshot[: origin.start()] + _SHORT_ORIGIN + snapshot[origin.end() :]
