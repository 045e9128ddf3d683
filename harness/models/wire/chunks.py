"""Join the chunks of a streamed chat completion into the reply that they spell.

The SDK's own accumulator builds a model of every chunk, which costs many times the CPU, and it
drops or garbles the fields that providers add.
"""

from collections.abc import Sequence
from typing import Any

from .sse import DONE, Json, joined_text

# These come whole, in one chunk or in every one. Other text comes in pieces.
_WHOLE = frozenset(
    {"role", "id", "type", "name", "format", "signature", "finish_reason", "extra_content"}
)


class _Pieces(list[str]):
    """Text that is joined once, at the end."""


def join_chunks(chunks: Sequence[Json]) -> Json:
    reply: Json = {}
    choices: dict[int, Json] = {}
    for chunk in chunks:
        if chunk == DONE:
            break
        reply |= {name: value for name, value in chunk.items() if value}
        for part in chunk.get("choices") or ():
            choice = choices.setdefault(part.get("index") or 0, {"message": {}})
            for name, value in part.items():
                if name == "delta":
                    _add(choice["message"], value or {})
                elif name == "logprobs" and value:
                    _add(choice.setdefault(name, {}), value)
                elif value:
                    choice[name] = value
    endings = [choice.get("finish_reason") or choice.get("error") for choice in choices.values()]
    if not (any(endings) or reply.get("error") or DONE in chunks):
        raise EOFError
    return reply | {"object": "chat.completion", "choices": _joined(list(choices.values()))}


def as_chunks(reply: Json) -> list[Json]:
    choices = []
    for choice in reply["choices"]:
        delta = choice.pop("message")
        for index, call in enumerate(delta.get("tool_calls") or ()):
            call["index"] = index
        choices.append(choice | {"delta": delta})
    return [reply | {"object": "chat.completion.chunk", "choices": choices}]


def _add(whole: Json, delta: Json) -> None:
    for name, value in delta.items():
        if value is None:
            continue
        known = whole.get(name)
        if name in _WHOLE:
            whole[name] = value or known
        elif isinstance(value, str):
            if not isinstance(known, _Pieces):
                known = whole[name] = _Pieces()
            known.append(value)
        elif isinstance(value, list) and not isinstance(known, _Pieces):
            items = whole.setdefault(name, [])
            for item in value:
                _add_item(name, items, item)
        elif isinstance(value, dict) and name in ("function", "function_call"):
            _add(whole.setdefault(name, {}), value)
        else:
            whole[name] = value


def _add_item(name: str, items: list[Any], item: Any) -> None:
    if name == "tool_calls":
        earlier = next((call for call in reversed(items) if _is_same_call(call, item)), None)
    elif name == "reasoning_details":
        earlier = items[-1] if items and _is_same_thought(items[-1], item) else None
    else:
        items.append(item)
        return
    if earlier is None:
        items.append(earlier := {})
    _add(earlier, item)


def _is_same_call(call: Json, delta: Json) -> bool:
    """Gemini gives every call the same index, or none, and tells them apart by starting anew."""
    if call.get("index") != delta.get("index") and delta.get("index") is not None:
        return False
    if not (delta.get("function") or {}).get("name"):
        return True
    if call.get("id") and delta.get("id"):
        return call["id"] == delta["id"]
    starts_anew = str(delta["function"].get("arguments")).startswith("{")
    return not (starts_anew and any(call.get("function", {}).get("arguments") or ()))


def _is_same_thought(thought: Json, delta: Json) -> bool:
    same_place = all(thought.get(name) == delta.get(name) for name in ("type", "index"))
    return same_place and "data" not in delta and not thought.get("signature")


def _joined(value: Any) -> Any:
    if isinstance(value, _Pieces):
        return joined_text(value)
    if isinstance(value, list):
        return [_joined(item) for item in value]
    if isinstance(value, dict):
        return {name: _joined(item) for name, item in value.items()}
    return value
