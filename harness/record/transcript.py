"""A session's messages and model calls, as events."""

from collections.abc import Sequence

from inspect_ai.model import ChatMessage, ChatMessageAssistant, ChatMessageTool

from ..cutting import bounded
from ..models.usage import Usage
from .events import Message, ModelCalled


def message_event(message: ChatMessage) -> Message:
    message = bounded(message)
    if isinstance(message, ChatMessageTool):
        error = message.error and message.error.message
        return Message(speaker="tool", text=message.text, function=message.function, error=error)
    calls = message.tool_calls or () if isinstance(message, ChatMessageAssistant) else ()
    made = [{"function": call.function, "arguments": call.arguments} for call in calls]
    return Message(speaker=message.role, text=message.text, tool_calls=made)


def last_reply(messages: Sequence[ChatMessage]) -> str:
    """What the model last said and called, without the ids that differ every time."""
    replies = (message_event(each) for each in reversed(messages) if each.role == "assistant")
    return next((f"{reply.text}{reply.tool_calls}" for reply in replies), "")


def model_event(usage: Usage, seconds: float) -> ModelCalled:
    return ModelCalled(
        tokens=usage.total_tokens,
        seconds=seconds,
        input=usage.input_tokens,
        cached=usage.cached_tokens,
        output=usage.output_tokens,
        cancelled=usage.cancelled_calls > 0,
        estimate=usage.cancelled_tokens_estimate,
        cost=usage.cost_usd,
        wait=usage.wait_seconds,
        refused=usage.refusals > 0,
        model=usage.model,
    )
