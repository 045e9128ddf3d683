"""Fit one of Inspect's providers for timed runs, and see each call that it makes."""

import json
from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from dataclasses import dataclass
from functools import wraps
from typing import Any
from weakref import WeakSet

from inspect_ai.model import (
    ChatMessage,
    ChatMessageAssistant,
    GenerateConfig,
    Model,
    ModelAPI,
    ModelOutput,
)
from inspect_ai.tool import ToolChoice, ToolInfo
from tenacity import RetryError

from ..errors import Refusal
from ..inspect_compat.private import (
    AttemptTimeoutError,
    StreamIdleTimeoutError,
    convert_messages_once,
    counts_with_tiktoken,
    skip_unlogged_requests,
)
from .faults import Fault, Kind, diagnose
from .keys import redact, secrets
from .tokens import BYTES_PER_TOKEN, Request, text_size


@dataclass
class Attempt:
    """What passed between Inspect and the provider in one call. No request means none was sent."""

    request: Request | None = None
    output: ModelOutput | None = None
    fault: Fault | None = None

    async def make(self, call: Awaitable[ModelOutput]) -> ModelOutput:
        """Await a call to `Model.generate`, and raise any failure of the provider as a `Fault`."""
        token = _attempt.set(self)
        try:
            with skip_unlogged_requests():
                return await call
        except RetryError as error:
            cause = error.last_attempt.exception()
            if isinstance(cause, AttemptTimeoutError | StreamIdleTimeoutError):
                self.fault = Fault(Kind.LOST, f"The call stalled: {cause}")
            raise self.fault or error from None
        finally:
            _attempt.reset(token)


_attempt: ContextVar[Attempt | None] = ContextVar("attempt", default=None)
_adapted: WeakSet[object] = WeakSet()


def adapt(model: Model) -> None:
    """Adapt `model`'s provider in place, once, so that a model from `inspect eval` serves too."""
    if model.api in _adapted:
        return
    _adapted.add(model.api)
    secrets(model)
    api: Any = model.api
    api.generate = _observed(api, api.generate)
    convert_messages_once(api)
    if counts_with_tiktoken(api):
        api.count_text_tokens = _estimate_tokens
    if hasattr(api, "strict_tools"):
        # Strict mode allows no optional parameter, and our tools have some.
        api.strict_tools = model.model_args.get("strict_tools", False)
    _adapt_client(api)


def _adapt_client(api: ModelAPI) -> None:
    client: Any = getattr(api, "client", None)
    if not hasattr(client, "max_retries") or client in _adapted:
        return
    _adapted.add(client)
    # The SDK's own retries would hide calls and waits from the run's account.
    client.max_retries = 0
    if type(client).__module__.partition(".")[0] == "openai":
        client.chat.completions.create = _unwalked(client.chat.completions.create)


def _observed(api: ModelAPI, generate: Callable[..., Awaitable[Any]]) -> Callable[..., Any]:
    """`generate`, recording the current attempt, and replacing errors before Inspect logs them."""

    async def observed_generate(
        input: list[ChatMessage],
        tools: list[ToolInfo],
        tool_choice: ToolChoice,
        config: GenerateConfig,
    ) -> Any:
        _adapt_client(api)  # A provider makes a new client when its credentials change.
        ours = _attempt.get()
        attempt = ours or Attempt()
        attempt.request = Request(list(input), tools)
        try:
            result = await generate(
                input=input, tools=tools, tool_choice=tool_choice, config=config
            )
            output = result[0] if isinstance(result, tuple) else result
            if ours and isinstance(output, Exception):
                raise output
        except Refusal:
            raise
        except Exception as error:
            # A grader's errors are for Inspect to retry, unless they would put a key in the log.
            if not ours and redact(str(error)) == str(error):
                raise
            attempt.fault = diagnose(error, api)
            raise attempt.fault from None
        if ours:
            attempt.output = output
            if output.empty:
                attempt.fault = Fault(Kind.LOST, "The reply held no message.")
                raise attempt.fault
            _mend_text(output)
        return result

    return observed_generate


def _mend_text(output: ModelOutput) -> None:
    """Replace any half of a surrogate pair: JSON can carry one, but no later request could."""
    text = json.dumps(output.message.model_dump(), ensure_ascii=False, default=str)
    if (mended := text.encode(errors="replace").decode()) != text:
        output.choices[0].message = ChatMessageAssistant.model_validate(json.loads(mended))
        output.completion = output.message.text


def _unwalked(create: Callable[..., Any]) -> Callable[..., Any]:
    """OpenAI's `create`, with messages and tools passed in `extra_body`. The same bytes are sent.

    The SDK walks its arguments against their type annotations, which is half the CPU time of a
    long conversation's turn, and Inspect has made them plain JSON already.
    """

    @wraps(create)
    def create_unwalked(**request: Any) -> Any:
        moved = {field: request[field] for field in ("messages", "tools") if request.get(field)}
        extra_body = moved | (request.get("extra_body") or {})
        return create(**request | {field: [] for field in moved} | {"extra_body": extra_body})

    return create_unwalked


async def _estimate_tokens(text: str) -> int:
    return max(text_size(text) // BYTES_PER_TOKEN, 1)
