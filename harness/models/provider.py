"""Fit one of Inspect's providers for timed runs, and see each call that it makes."""

import ctypes
import math
from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import wraps
from multiprocessing import RawValue
from typing import Any
from weakref import WeakKeyDictionary, WeakSet

import anyio
from inspect_ai.model import (
    ChatMessage,
    GenerateConfig,
    Model,
    ModelAPI,
    ModelOutput,
    ModelRefusalError,
)
from inspect_ai.tool import ToolChoice, ToolInfo
from tenacity import RetryError

from ..errors import Refusal
from ..inspect_compat.models import (
    AttemptTimeoutError,
    StreamIdleTimeoutError,
    counts_with_tiktoken,
    sdk_client,
)
from ..inspect_compat.speed import convert_messages_once, skip_unlogged_requests
from .diagnosis import diagnose
from .faults import Fault, Kind
from .keys import redact, secrets
from .replies import fault_in, mend
from .tokens import BYTES_PER_TOKEN, Request, text_size


@dataclass
class Attempt:
    """What passed between Inspect and the provider in one call. No request means none was sent."""

    silence_limit: float | None = None
    on_life: Callable[[], None] = lambda: None
    request: Request | None = None
    output: ModelOutput | None = None
    fault: Fault | None = None
    silence: anyio.CancelScope = field(default_factory=anyio.CancelScope)

    def restart_silence(self) -> None:
        self.silence.deadline = anyio.current_time() + (self.silence_limit or math.inf)

    async def make(self, call: Awaitable[ModelOutput]) -> ModelOutput:
        """Await a call to `Model.generate`, and raise any failure of the provider as a `Fault`."""
        token = _attempt.set(self)
        try:
            with skip_unlogged_requests():
                output = await call
        except ModelRefusalError as error:  # Under Inspect's `fail_on_refusal`.
            raise self.fault or error from None
        except RetryError as error:
            cause = error.last_attempt.exception()
            if isinstance(cause, AttemptTimeoutError | StreamIdleTimeoutError):
                self.fault = Fault(Kind.STALLED, f"The call stalled: {cause}")
            raise self.fault or error from None
        finally:
            _attempt.reset(token)
        if self.fault:  # Only now, so that Inspect has logged and counted the reply.
            raise self.fault
        return output


class Provider:
    """What we have learnt of one model's provider."""

    def __init__(self, api: ModelAPI) -> None:
        self.in_process = hasattr(api, "prepare")
        # In shared memory, so that what one run process learns holds for the others.
        self._proven = RawValue(ctypes.c_bool)

    @property
    def proven(self) -> bool:
        """Whether it has ever answered, so that its key, address and settings are right."""
        return self._proven.value

    @proven.setter
    def proven(self, value: bool) -> None:
        self._proven.value = value


_attempt: ContextVar[Attempt | None] = ContextVar("attempt", default=None)
_providers: WeakKeyDictionary[ModelAPI, Provider] = WeakKeyDictionary()
_adapted: WeakSet[object] = WeakSet()


def in_attempt() -> bool:
    """Whether a `Caller` is making the current call, and so accounts for it."""
    return _attempt.get() is not None


def adapt(model: Model) -> Provider:
    """Adapt `model`'s provider in place, once, so that a model from `inspect eval` serves too."""
    if model.api not in _providers:
        _providers[model.api] = Provider(model.api)
        _adapt_api(model)
    return _providers[model.api]


def _adapt_api(model: Model) -> None:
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
    client = sdk_client(api)
    if client is None or client in _adapted:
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
        attempt.restart_silence()
        result = None
        try:
            with attempt.silence:
                result = await generate(
                    input=input, tools=tools, tool_choice=tool_choice, config=config
                )
            if result is None:
                raise Fault(Kind.STALLED, f"Nothing came for {attempt.silence_limit:g} s.")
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
            attempt.output, attempt.fault = output, fault_in(output)
            if output.empty and attempt.fault:
                raise attempt.fault  # Inspect can't log it as a reply.
            if attempt.fault is None:
                mend(output, tools, config.max_tokens)
        return result

    return observed_generate


def _unwalked(create: Callable[..., Any]) -> Callable[..., Any]:
    """OpenAI's `create`, with messages and tools passed in `extra_body`. The same bytes are sent.

    The SDK walks its arguments against their type annotations, which is half the CPU time of a
    long conversation's turn, and Inspect has made them plain JSON already.
    """

    @wraps(create)
    def create_unwalked(**request: Any) -> Any:
        moved = {name: request[name] for name in ("messages", "tools") if request.get(name)}
        extra_body = moved | (request.get("extra_body") or {})
        return create(**request | {name: [] for name in moved} | {"extra_body": extra_body})

    return create_unwalked


async def _estimate_tokens(text: str) -> int:
    return max(text_size(text) // BYTES_PER_TOKEN, 1)
