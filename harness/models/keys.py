"""Keep API keys out of text that is shown or stored."""

import re
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import urlsplit

from inspect_ai.model import Model

REDACTED = "[redacted]"
SECRET_NAME = re.compile(r"(key|token|secret|password|authorization|credentials?)$", re.IGNORECASE)
# Servers that need no key are given a word such as "none" or "EMPTY", which is no secret.
SHORTEST_SECRET = 8

_known: set[str] = set()


def secrets(model: Model) -> set[str]:
    """The credentials that `model` sends. `redact` hides them from now on."""
    client = getattr(model.api, "client", None)
    values = [
        model.api.api_key,
        getattr(client, "api_key", None),
        getattr(client, "auth_token", None),
        urlsplit(model.api.base_url or "").password,
        *_secret_values(model.model_args),
        *_secret_values(model.config.extra_headers or {}),
    ]
    found = {value.removeprefix("Bearer ") for value in values if isinstance(value, str)}
    found = {value for value in found if len(value) >= SHORTEST_SECRET}
    _known.update(found)
    return found


def redact(text: str) -> str:
    """`text` without the credentials of any model that this process has used."""
    for secret in sorted(_known, key=len, reverse=True):
        text = text.replace(secret, REDACTED)
    return text


def _secret_values(settings: Mapping[str, Any]) -> Iterator[Any]:
    for name, value in settings.items():
        if isinstance(value, Mapping):
            yield from _secret_values(value)
        elif SECRET_NAME.search(str(name)):
            yield value
