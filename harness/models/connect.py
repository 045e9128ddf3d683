"""From a model's name to a model that is ready to be timed."""

from collections.abc import Callable, Mapping
from typing import Any

import anyio.to_thread
from dotenv import find_dotenv, load_dotenv
from inspect_ai.model import (
    GenerateConfig,
    Model,
    ModelCost,
    ModelInfo,
    get_model,
    get_model_info,
    set_model_info,
)
from pydantic import ValidationError
from rich.text import Text

from ..errors import Refusal
from ..inputs.settings import unknown
from ..inspect_compat.models import PrerequisiteError
from ..inspect_compat.speed import preload_first_call
from .keys import redact, secrets
from .provider import adapt
from .usage import Price

__all__ = ["connect", "redact", "secrets", "warm"]

# Models that Inspect's own table lacks.
CONTEXT_TOKENS = {"glm-5.1-highspeed": 202_752}

# What Inspect knew of each model before we told it more. One experiment's price is not the next's.
_undescribed: dict[str, ModelInfo] = {}


def connect(
    name: str,
    *,
    base_url: str | None = None,
    args: Mapping[str, Any] | None = None,
    generate: Mapping[str, Any] | None = None,
    price: Price | None = None,
    context_tokens: int | None = None,
) -> Model:
    """The model called `name`. Nothing is sent to its provider.

    Args:
        name: Any Inspect model name, `sim` or `local`.
        base_url: Where the provider is, if not at its usual address.
        args: Arguments for the provider, as with Inspect's `-M`.
        generate: Fields of Inspect's `GenerateConfig`, such as `temperature`.
        price: What the model's tokens cost.
        context_tokens: The size of its context, if Inspect doesn't know it.
    """
    config = _generate_config(generate or {})
    load_dotenv(find_dotenv(usecwd=True))  # Where Inspect's users keep their keys.
    try:
        model = get_model(
            full_name(name), base_url=base_url, config=config, memoize=False, **(args or {})
        )
    except PrerequisiteError as error:
        reason = " ".join(Text.from_markup(str(error.message)).plain.split())
        raise Refusal(reason.removeprefix("ERROR: ")) from None
    except (TypeError, ValueError) as error:
        raise Refusal(f"Can't use the model {name!r}: {error}") from None
    adapt(model)
    _check_address(model)
    _describe(model, price, context_tokens)
    return model


async def warm(model: Model, progress: Callable[[str], None] | None = None) -> None:
    """Pay every one-off cost of calling `model` now, before any clock starts. Spends no tokens."""
    if prepare := getattr(model.api, "prepare", None):
        await anyio.to_thread.run_sync(prepare, progress, abandon_on_cancel=True)
    adapt(model)
    preload_first_call(model)


def full_name(name: str) -> str:
    """The name by which Inspect knows a model."""
    if name == "local":
        from .local.provider import DEFAULT_MODEL

        return DEFAULT_MODEL
    return "sim/scripted" if name == "sim" else name


def _check_address(model: Model) -> None:
    """Refuse what would otherwise look like an outage."""
    key, url = model.api.api_key, model.api.base_url
    if key and not (key.isascii() and key.isprintable() and key == key.strip()):
        raise Refusal(
            f"The API key for {model} has a stray space, line break or non-ASCII character. "
            "Copy it again."
        )
    if url and not url.lower().startswith(("http://", "https://")):
        raise Refusal(redact(f"The base URL {url!r} must start with https:// or http://."))


def _generate_config(fields: Mapping[str, Any]) -> GenerateConfig:
    for name in fields.keys() - GenerateConfig.model_fields.keys():
        raise Refusal(f"generate: {unknown('setting', name, GenerateConfig.model_fields)}")
    try:
        return GenerateConfig(**fields)
    except ValidationError as error:
        first = error.errors()[0]
        raise Refusal(f"generate: {first['loc'][0]}: {first['msg']}") from None


def _describe(model: Model, price: Price | None, context_tokens: int | None) -> None:
    """Tell Inspect what we know of the model, so that its log and our figures agree."""
    context_tokens = context_tokens or CONTEXT_TOKENS.get(model.name.split("/")[-1].lower())
    if not (price or context_tokens or str(model) in _undescribed):
        return
    info = _undescribed.setdefault(str(model), get_model_info(model) or ModelInfo())
    if context_tokens:
        info = ModelInfo(**dict(info) | {"context_length": context_tokens})
    if price:
        cost = ModelCost(
            input=price.input,
            output=price.output,
            input_cache_read=price.input if price.cached is None else price.cached,
            input_cache_write=price.input if price.cache_write is None else price.cache_write,
        )
        info = info.model_copy(update={"cost": cost})
    set_model_info(str(model), info)
