"""Call a model until it answers, and account for every attempt."""

import random
import time
from collections import Counter
from collections.abc import Awaitable, Callable
from dataclasses import replace
from weakref import WeakSet

import anyio
from inspect_ai.model import GenerateConfig, Model, ModelOutput, StopReason

from .faults import STALL_SECONDS, Fault, Kind, ProviderHealth, ProviderRefusal, SessionFailure
from .provider import Attempt, adapt
from .tokens import TokenCounter, reported_usage
from .usage import Usage

OnCall = Callable[[Usage, float], None]
Send = Callable[[GenerateConfig], Awaitable[ModelOutput]]

FIRST_WAIT_SECONDS = 0.5
LONGEST_WAIT_SECONDS = 60
UNKNOWN_TRIES = 4
FIRST_CONTACT_TRIES = 7
# Inspect's default starts at 20 connections and falls after a rate limit, which would slow only
# the arms with many slots.
UNTHROTTLED = 10_000

# A reply that the provider withheld is, to Inspect, an output with one of these stop reasons.
STOP_REASONS: dict[Kind, StopReason] = {
    Kind.OVERFLOW: "model_length",
    Kind.FILTERED: "content_filter",
}

# The models that have ever answered, and whose settings are therefore right.
_proven: WeakSet[Model] = WeakSet()


class Caller:
    """Makes one session's calls. `on_call(usage, seconds)` hears of each, however it ends."""

    def __init__(self, model: Model, *, on_call: OnCall, health: ProviderHealth) -> None:
        adapt(model)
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
            attempt, started, waiting = Attempt(), time.monotonic(), False
            try:
                output = await attempt.make(send(config))
                self._answered()
                return output
            except Fault as fault:
                faults[fault.kind] += 1
                if fault.kind in STOP_REASONS:
                    self._answered()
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
            except anyio.get_cancelled_exc_class():
                if not in_process:
                    self._health.unanswered(since=started)
                raise
            finally:
                self._report(attempt, time.monotonic() - started, waiting=waiting)

    def _answered(self) -> None:
        self._health.answered()
        _proven.add(self.model)

    def _give_up_if_hopeless(self, fault: Fault, count: int) -> None:
        misconfigured = self.model not in _proven and (
            fault.kind is Kind.INVALID
            or (fault.kind is Kind.UNREACHABLE and count >= FIRST_CONTACT_TRIES)
        )
        if fault.kind is Kind.ACCOUNT or misconfigured:
            raise ProviderRefusal(
                f"Can't use {self.model}. {fault}\n"
                "Check the API key, the account's credit, the base URL, and the model's name "
                "and settings."
            ) from None
        if fault.kind is Kind.INVALID and self._health.has_answered:
            raise SessionFailure(f"The provider rejects this conversation. {fault}") from None
        # A run whose very first request is rejected says nothing about its arm.
        if fault.kind is Kind.INVALID or (fault.kind is Kind.UNKNOWN and count >= UNKNOWN_TRIES):
            raise fault

    def _report(self, attempt: Attempt, seconds: float, *, waiting: bool) -> None:
        if attempt.request is None:
            return
        usage = self.tokens.count(attempt.request, attempt.output) if _spent(attempt) else Usage()
        self._on_call(replace(usage, wait_seconds=seconds) if waiting else usage, seconds)


def _backoff(failures: int) -> float:
    ceiling = min(LONGEST_WAIT_SECONDS, FIRST_WAIT_SECONDS * 2 ** min(failures - 1, 16))
    return random.uniform(ceiling / 2, ceiling)


def _spent(attempt: Attempt) -> bool:
    """Whether the provider worked on the request, rather than turning it away."""
    if reported_usage(attempt.output):
        return True
    if attempt.fault:
        return attempt.fault.kind in (Kind.LOST, Kind.UNKNOWN)
    return attempt.output is None or attempt.output.stop_reason not in STOP_REASONS.values()
