"""What Inspect knows of a model and its errors, but doesn't export."""

from typing import Any

from inspect_ai._util.error import PrerequisiteError
from inspect_ai._util.http import parse_retry_after_from_exception, status_code_of
from inspect_ai.model import GenerateConfig, Model, ModelAPI
from inspect_ai.model._model import AttemptTimeoutError, StreamIdleTimeoutError, model_usage_cost
from inspect_ai.model._model_info import get_model_input_tokens

__all__ = [
    "AttemptTimeoutError",
    "PrerequisiteError",
    "StreamIdleTimeoutError",
    "get_model_input_tokens",
    "model_usage_cost",
    "parse_retry_after_from_exception",
    "status_code_of",
]


def resolved_config(model: Model, config: GenerateConfig | None = None) -> GenerateConfig:
    """The settings that a call would have: the model's, then the eval's, then `config`."""
    return model._resolve_config(config)


def counts_with_tiktoken(api: ModelAPI) -> bool:
    """Whether the provider's token estimates would download tiktoken's data."""
    modules = ("inspect_ai.model._model", "inspect_ai.model._providers.openai")
    return api.count_text_tokens.__module__ in modules


def sdk_client(api: ModelAPI) -> Any:
    """The client of a provider that is built on OpenAI's or Anthropic's SDK, or else None."""
    client = getattr(api, "client", None)
    return client if type(client).__module__.partition(".")[0] in ("openai", "anthropic") else None


def without_trial_request(api: ModelAPI, config: GenerateConfig) -> GenerateConfig:
    """`config`, such that OpenAI's provider needn't find out whether it may ask for summaries.

    It would do so with a request of its own, uncounted and on the clock of a process's first run.
    """
    if config.reasoning_summary is None and hasattr(api, "reasoning_summaries"):
        return config.model_copy(update={"reasoning_summary": "none"})
    return config


def http_client(sdk_client: Any) -> Any:
    return sdk_client._client


def streaming_is_off(api: ModelAPI) -> bool:
    """Whether the user's arguments forbid streams, or ask for replies that are polled for."""
    forbidden = any(getattr(api, name, None) is False for name in ("stream", "streaming"))
    return forbidden or bool(getattr(api, "background", None))
