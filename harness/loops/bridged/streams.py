"""A whole reply as the stream of events that an agent asked for."""

import json
from collections.abc import Iterator
from typing import Any

from ...inspect_compat.bridge import Dialect

Json = dict[str, Any]


def as_stream(dialect: Dialect, reply: Json) -> str:
    if dialect == "chat/completions":
        return f"data: {json.dumps(_chunk(reply))}\n\ndata: [DONE]\n\n"
    events = _response_events(reply) if dialect == "responses" else _message_events(reply)
    return "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)


def _chunk(reply: Json) -> Json:
    choice = reply["choices"][0]
    calls = [call | {"index": n} for n, call in enumerate(choice["message"].get("tool_calls", ()))]
    delta = choice["message"] | ({"tool_calls": calls} if calls else {})
    only = {"index": 0, "delta": delta, "finish_reason": choice["finish_reason"]}
    return reply | {"object": "chat.completion.chunk", "choices": [only]}


def _response_events(reply: Json) -> Iterator[Json]:
    yield {"type": "response.created", "response": reply | {"output": []}}
    for index, item in enumerate(reply["output"]):
        yield {"type": "response.output_item.added", "output_index": index, "item": item}
        yield {"type": "response.output_item.done", "output_index": index, "item": item}
    yield {"type": "response.completed", "response": reply}


def _message_events(reply: Json) -> Iterator[Json]:
    yield {"type": "message_start", "message": reply | {"content": [], "stop_reason": None}}
    for index, block in enumerate(reply["content"]):
        if block["type"] == "tool_use":
            empty = {"input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        else:
            empty, delta = {"text": ""}, {"type": "text_delta", "text": block["text"]}
        yield {"type": "content_block_start", "index": index, "content_block": block | empty}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    stop = {"stop_reason": reply["stop_reason"]}
    yield {"type": "message_delta", "delta": stop, "usage": reply["usage"]}
    yield {"type": "message_stop"}
