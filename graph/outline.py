"""Each node as a model is shown it: what bears on the work, and no empty fields or times."""

from typing import Any

from .records import Fact, Hint, Intent


def outline_fact(fact: Fact) -> dict[str, Any]:
    return _filled({"id": fact.id, "intent": fact.intent, "description": fact.description})


def outline_intent(intent: Intent) -> dict[str, Any]:
    return _filled(
        {
            "id": intent.id,
            "from": list(intent.sources),
            "to": intent.to,
            "state": intent.state if intent.reopened_at is None else "overturned",
            "priority": intent.priority if intent.unfinished else None,
            "description": intent.description,
            "drop_reason": intent.drop_reason,
        }
    )


def outline_hint(hint: Hint) -> dict[str, Any]:
    return {"id": hint.id, "content": hint.content}


def _filled(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value}
