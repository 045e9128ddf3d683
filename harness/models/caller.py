"""Call a model until it answers, and account for every attempt."""

import random
import time
from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, replace
from typing import Any
from weakref import WeakSet

import anyio
from inspect_ai.model import ChatMessage, GenerateConfig, Model, ModelAPI, ModelOutput
from inspect_ai.tool import ToolChoice, ToolInfo
from tenacity import RetryError

from ..errors import Refusal
from ..inspect_private import AttemptTimeoutError, StreamIdleTimeoutError
from .faults import Fault, Kind, ProviderHealth, ProviderRefusal, SessionFailure, diagnose
from .keys import redact, secrets
from .tokens import Request, TokenCounter, reported_usage
from .usage import Usage

OnCall = Callable[[Usage, float], None]
Send = Callable[[GenerateConfig], Awaitable[ModelOutput]]

FIRST_WAIT_SECONDS = 0.5
LONGEST_WAIT_SECONDS = 60
STALL_SECONDS = 600
UNKNOWN_FAULT_TRIES = 4
# Inspect's default starts at 20 connections and falls after a rate limit, which would slow only
# the arms with many slots.
UNTHROTTLED = 10_000

# A reply that the provider withheld is, to Inspect, an output with one of these stop reasons.
STOP_REASONS = {Kind.OVERFLOW: "model_length", Kind.FILTERED: "content_filter"}


@dataclass
class _Attempt:
    """What passed between Inspect and the provider in one call."""

    request: Request | None = None
    output: ModelOutput | None = None
    fault: Fault | None = None


_attempt: ContextVar[_Attempt | None] = ContextVar("attempt", default=None)
_watched: WeakSet[ModelAPI] = WeakSet()


class Caller:
    """Makes one session's calls. `on_call(usage, seconds)` hears of each, however it ends."""

    def __init__(self, model: Model, *, on_call: OnCall, health: ProviderHealth) -> None:
        watch(model)
        self.model = model
        self.tokens = TokenCounter(model)
        self._on_call = on_call
        self._health = health

    async def generate(self, send: Send, settings: GenerateConfig) -> ModelOutput:
        """Call `send` until the provider answers, for as long as its faults may pass.

        `send` calls `Model.generate` with the config given to it. `settings` are the resolved
        ones, whose own `max_connections` and `attempt_timeout` are kept.
        """
        faults: Counter[Kind] = Counter()
        in_process = hasattr(self.model.api, "prepare")
        patience = settings.attempt_timeout or (None if in_process else STALL_SECONDS)
        while True:
            config = GenerateConfig(
                max_retries=0,
                max_connections=settings.max_connections or UNTHROTTLED,
                attempt_timeout=patience,
            )
            attempt, started, waiting = _Attempt(), time.monotonic(), False
            try:
                output = await _send(send, config, attempt)
                self._health.answered()
                return output
            except Fault as fault:
                faults[fault.kind] += 1
                if fault.kind in STOP_REASONS:
                    self._health.answered()
                    return ModelOutput.from_content(
                        str(self.model), str(fault), stop_reason=STOP_REASONS[fault.kind]
                    )
                self._give_up_if_hopeless(fault, faults[fault.kind])
                self._health.failed(str(fault), since=started)
                if patience and time.monotonic() - started >= patience:
                    # The model may be thinking, not stalled, and would then never get to finish.
                    patience *= 2
                waiting = True
                await anyio.sleep(max(fault.retry_after or 0, _backoff(faults.total())))
            finally:
                self._report(attempt, time.monotonic() - started, waiting=waiting)

    def _give_up_if_hopeless(self, fault: Fault, count: int) -> None:
        if fault.kind is Kind.ACCOUNT:
            raise ProviderRefusal(
                f"The provider refuses {self.model}: check the API key, the account's credit, "
                f"the model's name and the base URL. It said: {fault}"
            ) from None
        if fault.kind is Kind.INVALID and not self._health.has_answered:
            raise ProviderRefusal(
                f"The provider rejects the first request to {self.model}: check the model's name "
                f"and settings. It said: {fault}"
            ) from None
        if fault.kind is Kind.INVALID:
            raise SessionFailure(f"The provider rejects this conversation: {fault}") from None
        if fault.kind is Kind.UNKNOWN and count >= UNKNOWN_FAULT_TRIES:
            raise fault

    def _report(self, attempt: _Attempt, seconds: float, *, waiting: bool) -> None:
        if attempt.request is None:
            return
        usage = self.tokens.count(attempt.request, attempt.output) if _spent(attempt) else Usage()
        self._on_call(replace(usage, wait_seconds=seconds) if waiting else usage, seconds)


def _backoff(failures: int) -> float:
    ceiling = min(LONGEST_WAIT_SECONDS, FIRST_WAIT_SECONDS * 2 ** min(failures - 1, 16))
    return random.uniform(ceiling / 2, ceiling)


def _spent(attempt: _Attempt) -> bool:
    """Whether the provider worked on the request, rather than turning it away."""
    if reported_usage(attempt.output):
        return True
    if attempt.fault:
        return attempt.fault.kind in (Kind.LOST, Kind.UNKNOWN)
    return attempt.output is None or attempt.output.stop_reason not in STOP_REASONS.values()


async def _send(send: Send, config: GenerateConfig, attempt: _Attempt) -> ModelOutput:
    token = _attempt.set(attempt)
    try:
        return await send(config)
    except RetryError as error:
        cause = error.last_attempt.exception()
        if isinstance(cause, AttemptTimeoutError | StreamIdleTimeoutError):
            attempt.fault = Fault(Kind.LOST, f"The call stalled: {cause}")
        raise attempt.fault or error from None
    finally:
        _attempt.reset(token)


def watch(model: Model) -> None:
    """Stand between Inspect and the provider, to see each call and each error before it is logged.

    The SDK's own retries are turned off, since they would hide calls and waits.
    """
    api = model.api
    if api in _watched:
        return
    _watched.add(api)
    secrets(model)
    if hasattr(client := getattr(api, "client", None), "max_retries"):
        client.max_retries = 0
    generate = api.generate

    async def watched_generate(
        input: list[ChatMessage],
        tools: Sequence[ToolInfo],
        tool_choice: ToolChoice,
        config: GenerateConfig,
    ) -> Any:
        ours = _attempt.get()
        attempt = ours or _Attempt()
        attempt.request = Request(list(input), tools)
        try:
            result = await generate(
                input=input, tools=list(tools), tool_choice=tool_choice, config=config
            )
            output = result[0] if isinstance(result, tuple) else result
            if isinstance(output, Exception):
                raise output
        except Refusal:
            raise
        except Exception as error:
            # A grader's errors are for Inspect to retry, unless they would put a key in the log.
            if not ours and redact(str(error)) == str(error):
                raise
            attempt.fault = diagnose(error, api)
            raise attempt.fault from None
        attempt.output = output
        if ours and output.empty:
            attempt.fault = Fault(Kind.LOST, "The reply held no message.")
            raise attempt.fault
        return result

    api.generate = watched_generate
