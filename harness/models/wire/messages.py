"""Anthropic's messages, from a stream and to one.

The SDK's own accumulator parses a tool call's arguments again at every piece, and raises if the
model wrote them badly.
"""

import json
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress

from .endings import standard_reason
from .sse import Json, joined_text

# Servers that borrow the dialect use other words beside Anthropic's own.
STOP_REASONS = {
    "stop": "end_turn",
    "tool_calls": "tool_use",
    "length": "max_tokens",
    "model_length": "model_context_window_exceeded",
    "content_filter": "refusal",
}


def join_events(events: Sequence[Json]) -> Json:
    reply: Json = {}
    blocks: dict[int, Json] = {}
    pieces: dict[tuple[int, str], list[str]] = defaultdict(list)
    for event in events:
        match event.get("type"):
            case "message_start":
                reply = event["message"]
            case "content_block_start":
                blocks[event["index"]] = event["content_block"]
            case "content_block_delta":
                block = blocks[event["index"]]
                for name, value in event["delta"].items():
                    if name == "citation":
                        block["citations"] = [*(block.get("citations") or ()), value]
                    elif name != "type" and isinstance(value, str):
                        pieces[event["index"], name].append(value)
            case "message_delta":
                usage = (reply.get("usage") or {}) | _given(event.get("usage"))
                rest = {k: v for k, v in event.items() if k not in ("type", "delta")}
                reply |= _given(rest) | _given(event["delta"]) | {"usage": usage}
            case "error" | None if event.get("error"):
                return event
    if not reply.get("stop_reason"):
        raise EOFError
    for (index, name), parts in pieces.items():
        if name != "partial_json":
            blocks[index][name] = (blocks[index].get(name) or "") + joined_text(parts)
            continue
        with suppress(ValueError):  # The call then lacks its arguments, as its result will say.
            blocks[index]["input"] = dict(json.loads(joined_text(parts)))
    return reply | {"content": [*(reply.get("content") or ()), *blocks.values()]}


def standardise(reply: Json) -> None:
    """Mend `reply` in place. Counts of zero stand for none."""
    reason = standard_reason(reply["stop_reason"]) or ""
    reply["stop_reason"] = STOP_REASONS.get(reason, reason or None)
    usage = _given(reply.get("usage"))
    complete = {"input_tokens", "output_tokens"} <= usage.keys()
    reply["usage"] = usage if complete else {"input_tokens": 0, "output_tokens": 0}


def as_events(reply: Json) -> list[Json]:
    events: list[Json] = [{"type": "message_start", "message": reply | {"content": []}}]
    for index, block in enumerate(reply["content"]):
        events.append({"type": "content_block_start", "index": index, "content_block": block})
        events.append({"type": "content_block_stop", "index": index})
    ending = {name: reply.get(name) for name in ("stop_reason", "stop_sequence", "stop_details")}
    events.append({"type": "message_delta", "delta": ending, "usage": reply["usage"]})
    return [*events, {"type": "message_stop"}]


def _given(fields: Json | None) -> Json:
    return {name: value for name, value in (fields or {}).items() if value is not None}
