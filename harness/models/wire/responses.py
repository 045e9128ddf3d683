"""OpenAI's responses, whose last event holds the whole reply."""

from collections.abc import Sequence

from ..faults import Fault, Kind
from .endings import standard_reason
from .sse import Json


def last_response(events: Sequence[Json]) -> Json:
    for event in reversed(events):
        if event.get("type") in ("response.completed", "response.incomplete", "response.failed"):
            return event["response"]
        if event.get("type") == "error" or event.get("error"):
            return {"error": event.get("error") or event}
    raise EOFError


def standardise(reply: Json) -> None:
    """Mend `reply` in place. Inspect takes a refusal, or any odd ending, for a sound reply."""
    parts = (part for item in reply["output"] for part in item.get("content") or ())
    refusal = any(part.get("type") == "refusal" for part in parts) and "refusal"
    detail = (reply.get("incomplete_details") or {}).get("reason")
    match standard_reason(refusal, detail, reply.get("status")):
        case "content_filter":
            reply |= {"status": "incomplete", "incomplete_details": {"reason": "content_filter"}}
        case "model_length":
            raise Fault(Kind.OVERFLOW, "The context is full.")
        case "stop" | "length" | None:
            pass
        case other:
            raise Fault(Kind.LOST, f"The reply ended for the reason {other!r}.")
