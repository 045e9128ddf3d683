"""Give an agent that calls models by itself the accounting and fault handling of our sessions."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import wraps
from time import monotonic
from typing import Any

from inspect_ai.model import ChatMessage, GenerateConfig, Model, ModelOutput, ModelUsage

from ..inspect_compat.private import resolved_config
from .caller import Caller, OnCall
from .faults import Fault, Kind
from .health import ProviderHealth
from .provider import in_attempt
from .tokens import counted


@dataclass
class _Meter:
    on_call: OnCall
    health: ProviderHealth
    callers: dict[Model, Caller] = field(default_factory=dict)

    def caller(self, model: Model) -> Caller:
        if model not in self.callers:
            self.callers[model] = Caller(model, on_call=self.on_call, health=self.health)
        return self.callers[model]


_meter: ContextVar[_Meter | None] = ContextVar("meter", default=None)
_generate, _compact = Model.generate, Model.compact


def metered(*, on_call: OnCall, health: ProviderHealth) -> AbstractContextManager[None]:
    """Report every call to any model made in this block, or in tasks that it starts.

    Inspect has no hook that sees a cancelled call or can decide a retry, so `Model`'s two methods
    that spend tokens are wrapped. Outside such a block they behave as before.
    """
    Model.generate, Model.compact = _metered_generate, _metered_compact
    return _using(_Meter(on_call, health))


def unmetered() -> AbstractContextManager[None]:
    """Leave this block's calls out of an enclosing `metered`: a grader's tokens are no arm's."""
    return _using(None)


@contextmanager
def _using(meter: _Meter | None) -> Iterator[None]:
    token = _meter.set(meter)
    try:
        yield
    finally:
        _meter.reset(token)


@wraps(_generate)
async def _metered_generate(
    self: Model,
    input: str | list[ChatMessage],
    tools: Any = (),
    tool_choice: Any = None,
    config: GenerateConfig | None = None,
    *args: Any,
    **kwargs: Any,
) -> ModelOutput:
    config = config or GenerateConfig()

    async def send(ours: GenerateConfig) -> ModelOutput:
        return await _generate(self, input, tools, tool_choice, config.merge(ours), *args, **kwargs)

    meter = _meter.get()
    if meter is None or in_attempt():
        return await _generate(self, input, tools, tool_choice, config, *args, **kwargs)
    has_work = not isinstance(input, str) and any(m.role == "assistant" for m in input)
    try:
        settings = resolved_config(self, config)
        return await meter.caller(self).generate(send, settings, can_shorten=has_work)
    except Fault as fault:
        if fault.kind is not Kind.OVERFLOW:
            raise
        # Inspect's agents take this for their cue to compact.
        return ModelOutput.from_content(str(self), str(fault), stop_reason="model_length")


@wraps(_compact)
async def _metered_compact(
    self: Model, *args: Any, **kwargs: Any
) -> tuple[list[ChatMessage], ModelUsage | None]:
    started = monotonic()
    messages, usage = await _compact(self, *args, **kwargs)
    if usage and (meter := _meter.get()):
        meter.on_call(counted(self, usage), monotonic() - started)
    return messages, usage
