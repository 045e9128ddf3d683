"""How the ledger writes a reply, whole or streamed, in each dialect that it speaks."""

import json
import uuid

# Characters of text in each event of a stream.
PIECE = 16


def _openai_answer(request, message, entry):
    finish = "tool_calls" if message.get("tool_calls") else "stop"
    choice = {
        "index": 0,
        "message": message,
        "finish_reason": "content_filter" if entry.fault == "refusal" else finish,
    }
    return {
        "id": f"chatcmpl-{uuid.uuid4().hex}",
        "object": "chat.completion",
        "created": 0,
        "model": request["model"],
        "choices": [] if entry.fault == "no_choices" else [choice],
        "usage": {
            "prompt_tokens": entry.input + entry.cached,
            "prompt_tokens_details": {"cached_tokens": entry.cached},
            "completion_tokens": entry.output,
            "total_tokens": entry.total,
        },
    }


def _anthropic_answer(request, message, entry):
    content = [{"type": "text", "text": message["content"]}] if message["content"] else []
    for call in message.get("tool_calls", []):
        name, arguments = call["function"]["name"], json.loads(call["function"]["arguments"])
        content.append({"type": "tool_use", "id": call["id"], "name": name, "input": arguments})
    finish = "tool_use" if message.get("tool_calls") else "end_turn"
    return {
        "id": f"msg_{uuid.uuid4().hex}",
        "type": "message",
        "role": "assistant",
        "model": request["model"],
        "content": content,
        "stop_reason": "refusal" if entry.fault == "refusal" else finish,
        "usage": {
            "input_tokens": entry.input,
            "cache_read_input_tokens": entry.cached,
            "output_tokens": entry.output,
        },
    }


def _pieces(text):
    return [text[start : start + PIECE] for start in range(0, len(text), PIECE)] or [""]


def _openai_stream(answer):
    deltas, ending = [], []
    for choice in answer.get("choices", []):
        for name, value in choice["message"].items():
            if name == "tool_calls":
                deltas += [{name: [delta]} for delta in _call_deltas(value)]
            elif isinstance(value, str) and name != "role":
                deltas += [{name: piece} for piece in _pieces(value)]
            else:
                deltas.append({name: value})
        ending.append({k: v for k, v in choice.items() if k != "message"} | {"delta": {}})
    head = {name: answer[name] for name in ("id", "model", "created") if name in answer}
    chunks = [head | {"choices": [{"index": 0, "delta": delta}]} for delta in deltas]
    chunks += [head | {"choices": ending}, answer | {"choices": []}]
    return [f"data: {data}\n\n" for data in [*map(json.dumps, chunks), "[DONE]"]]


def _call_deltas(calls):
    for index, call in enumerate(calls):
        if not isinstance(call, dict):
            yield call
            continue
        arguments = call["function"]["arguments"]
        first, *rest = _pieces(arguments) if isinstance(arguments, str) else [arguments]
        yield call | {"index": index, "function": call["function"] | {"arguments": first}}
        yield from ({"index": index, "function": {"arguments": piece}} for piece in rest)


def _anthropic_stream(answer):
    events = [{"type": "message_start", "message": answer | {"content": [], "stop_reason": None}}]
    for index, block in enumerate(answer["content"]):
        if block["type"] == "text":
            start = {"text": ""}
            deltas = [{"type": "text_delta", "text": piece} for piece in _pieces(block["text"])]
        else:
            start, pieces = {"input": {}}, _pieces(json.dumps(block["input"]))
            deltas = [{"type": "input_json_delta", "partial_json": piece} for piece in pieces]
        events.append(
            {"type": "content_block_start", "index": index, "content_block": block | start}
        )
        events += [{"type": "content_block_delta", "index": index, "delta": d} for d in deltas]
        events.append({"type": "content_block_stop", "index": index})
    ending = {"delta": {"stop_reason": answer["stop_reason"]}, "usage": answer.get("usage")}
    events += [{"type": "message_delta", **ending}, {"type": "message_stop"}]
    return _named(events)


def _responses_answer(request, message, entry):
    text = {"type": "output_text", "text": message["content"], "annotations": []}
    said = {"type": "message", "id": "msg_1", "role": "assistant", "status": "completed"}
    output = [said | {"content": [text]}] if message["content"] else []
    for call in message.get("tool_calls", []):
        output.append({"type": "function_call", "call_id": call["id"], **call["function"]})
    return {
        "id": f"resp_{uuid.uuid4().hex}",
        "object": "response",
        "created_at": 0,
        "model": request["model"],
        "status": "completed",
        "output": output,
        "tools": [],
        "tool_choice": "auto",
        "parallel_tool_calls": True,
        "usage": {
            "input_tokens": entry.input + entry.cached,
            "input_tokens_details": {"cached_tokens": entry.cached},
            "output_tokens": entry.output,
            "output_tokens_details": {"reasoning_tokens": 0},
            "total_tokens": entry.total,
        },
    }


def _responses_stream(answer):
    pieces = _pieces(json.dumps(answer["output"]))
    events = [{"type": "response.output_text.delta", "delta": piece} for piece in pieces]
    return _named([*events, {"type": "response.completed", "response": answer}])


def _named(events):
    return [f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events]


DIALECTS = {
    "completions": (_openai_answer, _openai_stream),
    "messages": (_anthropic_answer, _anthropic_stream),
    "responses": (_responses_answer, _responses_stream),
}
