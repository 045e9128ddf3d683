"""Every private name of Inspect's that we use, so that an upgrade breaks in one place."""

from inspect_ai._util.error import PrerequisiteError
from inspect_ai._util.http import parse_retry_after_from_exception, status_code_of
from inspect_ai.model import GenerateConfig, Model
from inspect_ai.model._model import AttemptTimeoutError, StreamIdleTimeoutError, model_usage_cost
from inspect_ai.model._model_info import get_model_input_tokens

__all__ = [
    "AttemptTimeoutError",
    "PrerequisiteError",
    "StreamIdleTimeoutError",
    "get_model_input_tokens",
    "model_usage_cost",
    "parse_retry_after_from_exception",
    "resolved_config",
    "status_code_of",
]


def resolved_config(model: Model, config: GenerateConfig | None = None) -> GenerateConfig:
    """The settings that a call would have: the model's, then the eval's, then `config`."""
    return model._resolve_config(config)
