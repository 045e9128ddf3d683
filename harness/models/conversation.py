"""One session's exchange with the model."""

from collections.abc import Sequence

from inspect_ai.model import ChatMessage, ChatMessageAssistant, Model, ModelOutput
from inspect_ai.tool import ToolInfo

from ..inspect_compat.private import (
    Converted,
    get_model_input_tokens,
    resolved_config,
    unedited_messages,
)
from .caller import Caller, OnCall
from .compaction import compact, divide
from .faults import ProviderHealth, SessionFailure
from .tokens import BYTES_PER_TOKEN, Request, prompt_tokens, reported_usage, size

# The rest of the context is for the reply, and for the error in our estimate of new messages.
FULL_SHARE = 0.8
# An opening that nearly fills the context takes this much of the reply's part for the work.
LEAST_ROOM_SHARE = 0.15
# How often a request is made before we accept that it is refused, or gets an empty reply.
TRIES = 3
OVERFLOW_TRIES = 8


class Conversation:
    """The messages of a session, kept within the model's context.

    Args:
        model: Any Inspect model.
        messages: The system prompt and task. Append to the list, but never edit a message in it.
        on_call: Hears the usage and seconds of every call: replies, summaries, failed and
            cancelled calls.
        health: The run's record of the provider.
    """

    def __init__(
        self,
        model: Model,
        messages: list[ChatMessage],
        *,
        on_call: OnCall,
        health: ProviderHealth,
    ) -> None:
        self.messages = messages
        self._caller = Caller(model, on_call=on_call, health=health)
        self._settings = resolved_config(model)
        self._limit = _token_limit(get_model_input_tokens(model), self._settings.max_tokens)
        self._converted: Converted = {}
        self._counted_messages = 0
        self._counted_tokens = 0

    async def reply(self, tools: Sequence[ToolInfo]) -> ChatMessageAssistant:
        """Get the model's next message and append it. If cancelled, append nothing.

        Raises:
            SessionFailure: The conversation can't be made to fit, or the provider refuses it.
            ProviderRefusal: The provider would refuse every conversation.
        """
        if self._limit and self._tokens() > self._limit:
            await self._make_room(self._limit, tools)
        overflows = failures = 0
        while True:
            output = await self._ask(self.messages, tools)
            if output.stop_reason == "model_length":
                overflows += 1
                await self._recover_from_overflow(overflows)
            elif output.stop_reason == "content_filter" or _is_blank(output.message):
                failures += 1
                if failures == TRIES or output.stop_reason == "max_tokens":
                    return self._append(output, _last_resort(output))
            else:
                return self._append(output, output.message)

    async def _ask(
        self, messages: list[ChatMessage], tools: Sequence[ToolInfo] = ()
    ) -> ModelOutput:
        with unedited_messages(self._converted):
            return await self._caller.generate(
                lambda config: self._caller.model.generate(messages, tools, config=config),
                self._settings,
            )

    def _tokens(self) -> int:
        """The provider's last count, plus an estimate for the messages added since."""
        added = size(self.messages[self._counted_messages :])
        return self._counted_tokens + added // BYTES_PER_TOKEN

    def _append(self, output: ModelOutput, message: ChatMessageAssistant) -> ChatMessageAssistant:
        # The reply is left to the estimate, since its count includes reasoning that isn't resent.
        if usage := reported_usage(output):
            self._counted_messages, self._counted_tokens = len(self.messages), prompt_tokens(usage)
        self.messages.append(message)
        return message

    async def _make_room(self, limit: int, tools: Sequence[ToolInfo]) -> None:
        opening, work = divide(self.messages)
        capacity = limit / self._caller.tokens.tokens_per_byte()
        room = max(capacity - Request(opening, tools).size(), capacity * LEAST_ROOM_SHARE)
        await self._compact(opening, work, room)

    async def _recover_from_overflow(self, overflows: int) -> None:
        opening, work = divide(self.messages)
        if overflows <= OVERFLOW_TRIES:
            await self._compact(opening, work, size(work) * FULL_SHARE)
        if size(self.messages) >= size([*opening, *work]):
            raise SessionFailure(
                f"The prompt and tools leave no room in the context of {self._caller.model}."
            )

    async def _compact(
        self, opening: list[ChatMessage], work: list[ChatMessage], room: float
    ) -> None:
        self.messages[len(opening) :] = await compact(opening, work, room=int(room), ask=self._ask)
        self._counted_messages = self._counted_tokens = 0


def _token_limit(context: int | None, longest_reply: int | None) -> int | None:
    """The prompt size at which to compact. With no known context, an overflow is the only cue."""
    if context is None:
        return None
    return min(int(context * FULL_SHARE), max(context - (longest_reply or 0), context // 2))


def _is_blank(message: ChatMessageAssistant) -> bool:
    return not message.tool_calls and not message.text.strip()


def _last_resort(output: ModelOutput) -> ChatMessageAssistant:
    if output.stop_reason == "content_filter":
        raise SessionFailure(f"The provider refused {TRIES} times: {output.completion[:200]}")
    # Providers reject a conversation that holds an empty message.
    return ChatMessageAssistant(content="(no reply)", model=output.model, source="generate")
