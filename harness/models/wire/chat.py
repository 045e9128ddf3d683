"""Chat completions as servers really write them, put into the form that OpenAI documents."""

import json
from collections.abc import Sequence
from contextlib import suppress
from typing import Any
from uuid import uuid4

from inspect_ai.model import ChatMessage

from .endings import standard_reason
from .sse import Json

# Gemini's signatures, on a message and on each of its calls.
ECHOED = "extra_content"


def standardise(reply: Json) -> None:
    """Mend `reply` in place."""
    reply["choices"] = reply["choices"] or [{}]  # So that its usage is still counted.
    for index, choice in enumerate(reply["choices"]):
        message = choice["message"] = choice.get("message") or {}
        message["role"] = "assistant"
        if isinstance(message.get("content"), list):
            message["content"] = "".join(part.get("text", "") for part in message["content"])
        if (older_form := message.pop("function_call", None)) and not message.get("tool_calls"):
            message["tool_calls"] = [{"function": older_form}]
        for call in message.get("tool_calls") or ():
            _standardise_call(call)
        choice["index"] = index
        choice["finish_reason"] = _finish_reason(choice, message)
        reply["usage"] = reply.get("usage") or choice.get("usage")
    reply["id"], reply["model"] = str(reply.get("id") or ""), reply.get("model") or ""
    reply["usage"] = _usage(reply.get("usage") or {})


def to_echo(message: Json) -> list[Any]:
    """What must go back with this message: its own signature, and then each call's."""
    signatures = [part.get(ECHOED) for part in _parts(message)]
    return signatures if any(signatures) else []


def echo(written: Sequence[Json], messages: Sequence[ChatMessage], *, reasoning: bool) -> None:
    """Give the replies among `written`, the wire forms of `messages`, what Inspect left out.

    With `reasoning`, each has a `reasoning_content`, which DeepSeek demands even when it is empty.
    """
    forms = [form for form in written if form["role"] == "assistant"]
    replies = [message for message in messages if message.role == "assistant"]
    for form, reply in zip(forms, replies, strict=False):
        if reasoning:
            form.setdefault("reasoning_content", "")
        if signatures := (reply.metadata or {}).get(ECHOED):
            for part, signature in zip(_parts(form), signatures, strict=False):
                if signature:
                    part[ECHOED] = signature


def _parts(message: Json) -> list[Json]:
    return [message, *(message.get("tool_calls") or ())]


def _standardise_call(call: Json) -> None:
    call["type"] = call.get("type") or "function"
    call["id"] = str(call.get("id") or f"call_{uuid4().hex[:24]}")
    if call["type"] == "function":
        function = call.setdefault("function", {k: call.get(k) for k in ("name", "arguments")})
        function["name"] = function.get("name") or ""
        if not isinstance(arguments := function.get("arguments") or "{}", str):
            arguments = json.dumps(arguments)
        elif arguments.startswith('"{'):  # They were encoded twice.
            with suppress(ValueError):
                arguments = json.loads(arguments)
        function["arguments"] = arguments


def _finish_reason(choice: Json, message: Json) -> str:
    if message.get("refusal"):
        return "content_filter"
    if reason := standard_reason(choice.get("finish_reason"), choice.get("native_finish_reason")):
        return reason
    return "stop" if message.get("content") or message.get("tool_calls") else "none"


def _usage(usage: Json) -> Json | None:
    """Counts that add up, or None if one is missing and can't be worked out."""
    of_prompt = usage.get("prompt_tokens_details") or {}
    of_reply = usage.get("completion_tokens_details") or {}
    prompt = _count(usage, "prompt_tokens", "input_tokens")
    reply = _count(usage, "completion_tokens", "output_tokens")
    total = _count(usage, "total_tokens") or 0
    if prompt is None and reply is not None and total > reply:
        prompt = total - reply
    if reply is None and prompt is not None and total > prompt:
        reply = total - prompt
    if prompt is None or reply is None:
        return None

    every = usage | {name: value for name, value in (of_prompt | of_reply).items() if value}
    read = _count(every, "cached_tokens", "prompt_cache_hit_tokens", "cache_read_input_tokens") or 0
    written = _count(every, "cache_write_tokens", "cache_creation_input_tokens") or 0
    reasoning = _count(every, "reasoning_tokens")
    if read + written > prompt or total - prompt - reply == read + written:
        prompt += (
            read + written
        )  # This server leaves the cache out of the prompt, as Anthropic does.
    return usage | {
        "prompt_tokens": prompt,
        "completion_tokens": reply,
        "total_tokens": max(total, prompt + reply),
        "prompt_tokens_details": of_prompt
        | {"cached_tokens": read, "cache_write_tokens": written or None},
        "completion_tokens_details": of_reply | {"reasoning_tokens": reasoning},
    }


def _count(counts: Json, *names: str) -> int | None:
    """The largest count under any of `names`."""
    found = [counts.get(name) for name in names]
    return max((int(n) for n in found if isinstance(n, int | float) and n >= 0), default=None)
