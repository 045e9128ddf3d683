"""What a run's sessions did, in order. Timelines, figures and the viewer read this."""

import json
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from .database import Database

_RECENT_MESSAGES = 6
_EXCERPT_CHARACTERS = 400


@dataclass(frozen=True)
class Event:
    seq: int
    at: float
    kind: str
    session: str | None
    role: str | None
    slot: int | None
    intent: str | None
    tokens: int
    detail: dict[str, Any]


class Events:
    def __init__(self, database: Database) -> None:
        self._database = database

    def append(
        self,
        kind: str,
        *,
        session: str | None = None,
        role: str | None = None,
        slot: int | None = None,
        intent: str | None = None,
        tokens: int = 0,
        detail: dict[str, Any] | None = None,
    ) -> Event:
        """Record an event. It survives a kill of the process."""
        detail = detail or {}
        columns = (self._database.clock(), kind, session, role, slot, intent, tokens)
        seq = self._database.append(
            "INSERT INTO events VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)",
            (*columns, json.dumps(detail)),
        )
        return Event(seq, *columns, detail)

    def amend(self, seq: int, detail: dict[str, Any]) -> None:
        """Replace the detail of an event, where that holds a verdict which has been corrected."""
        self._database.append(
            "UPDATE events SET detail = ? WHERE seq = ?", (json.dumps(detail), seq)
        )

    def read(
        self,
        after: int = 0,
        kinds: Collection[str] | None = None,
        session: str | None = None,
        intent: str | None = None,
        *,
        last: int | None = None,
    ) -> list[Event]:
        """The events whose `seq` is above `after` and that match every filter given, in order."""
        filters = {
            "seq > :after": after,
            "kind IN (SELECT value FROM json_each(:kinds))": kinds,
            "session = :session": session,
            "intent = :intent": intent,
        }
        clause = " AND ".join(test for test, value in filters.items() if value is not None)
        with self._database.read() as tx:
            rows = tx.sql(
                f"SELECT * FROM events WHERE {clause} ORDER BY seq DESC LIMIT :limit",
                after=after,
                kinds=json.dumps(list(kinds or ())),
                session=session,
                intent=intent,
                limit=-1 if last is None else last,
            ).fetchall()
        return [Event(*row[:-1], detail=json.loads(row[-1])) for row in reversed(rows)]

    def recent_activity(self, intent_id: str) -> str:
        """Excerpts of what an intent's workers last said, ran and saw."""
        lines = []
        for event in self.read(kinds=["message"], intent=intent_id, last=_RECENT_MESSAGES):
            message = event.detail
            if message.get("role") in ("assistant", "tool"):
                calls = [
                    f"{call['function']}({json.dumps(call['arguments'], ensure_ascii=False)})"
                    for call in message.get("tool_calls") or ()
                ]
                said = " ".join(filter(None, [message.get("text"), message.get("error"), *calls]))
                lines.append(f"{message['role']}: {said[:_EXCERPT_CHARACTERS]}")
        return "\n".join(lines)
