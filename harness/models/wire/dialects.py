"""The three dialects in which we can stream a reply, or do without a stream."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from . import chat, chunks, messages, responses
from .sse import Json


@dataclass(frozen=True)
class Dialect:
    path: str
    """How the path of a request for a reply ends."""
    stream_fields: Json
    """What a request adds to get a stream."""
    content: str
    """The field that every reply has, and no error."""
    join: Callable[[Sequence[Json]], Json]
    """A stream as a whole reply. It raises `EOFError` if the stream ends before the reply."""
    standardise: Callable[[Json], None]
    as_events: Callable[[Json], list[Json]]
    """A whole reply as a stream, for an SDK that asked for one."""


CHAT = Dialect(
    path="/chat/completions",
    stream_fields={"stream": True, "stream_options": {"include_usage": True}},
    content="choices",
    join=chunks.join_chunks,
    standardise=chat.standardise,
    as_events=chunks.as_chunks,
)
MESSAGES = Dialect(
    path="/v1/messages",
    stream_fields={"stream": True},
    content="content",
    join=messages.join_events,
    standardise=messages.standardise,
    as_events=messages.as_events,
)
RESPONSES = Dialect(
    path="/responses",
    stream_fields={"stream": True},
    content="output",
    join=responses.last_response,
    standardise=responses.standardise,
    as_events=lambda reply: [{"type": "response.completed", "response": reply}],
)


def dialect_of(path: str) -> Dialect | None:
    return next((each for each in (CHAT, MESSAGES, RESPONSES) if path.endswith(each.path)), None)
