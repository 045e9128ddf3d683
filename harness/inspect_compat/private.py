"""Every private name of Inspect's that we use, so that an upgrade breaks in one place."""

import sys
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from importlib import import_module
from operator import attrgetter
from typing import Any

from inspect_ai import Task
from inspect_ai._eval import loader
from inspect_ai._eval.task.util import task_run_dir
from inspect_ai._util.error import PrerequisiteError
from inspect_ai._util.http import parse_retry_after_from_exception, status_code_of
from inspect_ai._util.registry import registry_lookup
from inspect_ai._util.rich import format_traceback
from inspect_ai.log import transcript
from inspect_ai.log._samples import sample_active
from inspect_ai.model import (
    ChatMessage,
    GenerateConfig,
    Model,
    ModelAPI,
    _assistant_internal,
    _model,
)
from inspect_ai.model._model import AttemptTimeoutError, StreamIdleTimeoutError, model_usage_cost
from inspect_ai.model._model_call import _call_interner
from inspect_ai.model._model_info import _get_model_info_direct, get_model_input_tokens
from inspect_ai.util import SandboxEnvironmentSpec
from inspect_ai.util._display import init_display_type
from inspect_ai.util._sandbox.paths import resolve_config_paths

__all__ = [
    "AttemptTimeoutError",
    "PrerequisiteError",
    "StreamIdleTimeoutError",
    "get_model_input_tokens",
    "init_display_type",
    "model_usage_cost",
    "parse_retry_after_from_exception",
    "registry_lookup",
    "resolved_config",
    "status_code_of",
]


def resolved_config(model: Model, config: GenerateConfig | None = None) -> GenerateConfig:
    """The settings that a call would have: the model's, then the eval's, then `config`."""
    return model._resolve_config(config)


def counts_with_tiktoken(api: ModelAPI) -> bool:
    """Whether the provider's token estimates would download tiktoken's data."""
    modules = ("inspect_ai.model._model", "inspect_ai.model._providers.openai")
    return api.count_text_tokens.__module__ in modules


def preload_first_call(model: Model) -> None:
    """Load what Inspect otherwise loads in a model's first call, or its first cancelled one."""
    import_module("inspect_ai._sentinel._sidecar._events")
    for name in (model, str(model), model.canonical_name(), model.input_tokens_name()):
        _get_model_info_direct(name)
    format_traceback(RuntimeError, RuntimeError("model call cancelled"), None)
    with suppress(AttributeError):  # Only the HTTP providers have a connection pool.
        attrgetter("client._client._transport.current")(model.api)()


@dataclass
class _Imported:
    module: str

    def __bool__(self) -> bool:
        return self.module in sys.modules


def skip_unused_sdks() -> None:
    """Stop Inspect from importing every installed SDK, at seconds each, to reset its state."""
    flags: Any = _assistant_internal
    flags._HAS_OPENAI, flags._HAS_ANTHROPIC = _Imported("openai"), _Imported("anthropic")


class _Unfiltered:
    def intern_request(self, request: Any, filter: Any) -> Any:
        return request


@contextmanager
def skip_unlogged_requests() -> Iterator[None]:
    """Stop Inspect from preparing each raw request for a log that is set to drop it."""
    unfiltered: Any = _Unfiltered()
    dropped = transcript()._log_model_api is False
    token = _call_interner.set(unfiltered if dropped else _call_interner.get())
    try:
        yield
    finally:
        _call_interner.reset(token)


Converted = dict[int, tuple[ChatMessage, Any]]
"""Messages by identity, each with its form on the wire."""

_converted: ContextVar[Converted | None] = ContextVar("converted", default=None)
_snapshot_messages = _model._snapshot_messages


@contextmanager
def unedited_messages(converted: Converted) -> Iterator[None]:
    """Promise that no message sent in this block is ever edited in place.

    Inspect then needn't hash each one, at every call, to see whether its logged copy is stale.
    `converted` carries one conversation's wire forms from call to call.
    """
    token = _converted.set(converted)
    try:
        yield
    finally:
        _converted.reset(token)


def _snapshot_if_editable(messages: list[ChatMessage]) -> list[ChatMessage]:
    return _snapshot_messages(messages) if _converted.get() is None else list(messages)


_model._snapshot_messages = _snapshot_if_editable


def convert_messages_once(api: Any) -> None:
    """Make `openai-api` reuse the wire forms of unedited messages. Its subclasses alter them."""
    if type(api).__name__ != "OpenAICompatibleAPI":
        return
    convert = api.messages_to_openai

    async def convert_new(messages: list[ChatMessage]) -> list[Any]:
        known = _converted.get()
        if known is None:
            return await convert(messages)
        current = {id(m): known.get(id(m)) or (m, *await convert([m])) for m in messages}
        known.clear()
        known.update(current)
        return [current[id(message)][1] for message in messages]

    api.messages_to_openai = convert_new


def load_tasks(spec: str, args: dict[str, Any]) -> list[Task]:
    """What `inspect eval` would load for `spec`, with each sandbox's files found as it would."""
    tasks = loader.load_tasks([spec], args)
    for task in tasks:
        task.sandbox = loader.resolve_task_sandbox(task, None)
        for sample in task.dataset:
            if sample.sandbox and sample.sandbox.config:
                config = resolve_config_paths(sample.sandbox.config, task_run_dir(task))
                sample.sandbox = SandboxEnvironmentSpec(sample.sandbox.type, config)
    return tasks


OnRequest = Callable[[list[ChatMessage], Any, GenerateConfig], Awaitable[None]]

on_request: ContextVar[OnRequest | None] = ContextVar("on_request", default=None)
"""Sees the messages and the runnable tools of any model's request, before anything is sent."""

_prepare_input = Model._prepare_input


async def _prepare_seen_input(self: Model, input: Any, tools: Any, choice: Any, config: Any) -> Any:
    if see := on_request.get():
        await see(input, tools, config)
    return await _prepare_input(self, input, tools, choice, config)


Model._prepare_input = _prepare_seen_input  # pyright: ignore[reportAttributeAccessIssue]


def current_log() -> str:
    """The file that the running sample will be logged in."""
    sample = sample_active()
    assert sample, "no sample is running"
    return sample.log_location


def k8s_connection() -> tuple[Any, str]:
    """The calling thread's `CoreV1Api` and the namespace, as `inspect-k8s-sandbox` finds them."""
    module = import_module("k8s_sandbox._kubernetes_api")
    return module.k8s_client(None), module.get_default_namespace(None)


def track_k8s_releases() -> None:
    """Start the list of Helm releases in this context, so that its child tasks share it."""
    import_module("k8s_sandbox._manager").HelmReleaseManager.get_instance()
