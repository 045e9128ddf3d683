"""What a world can answer a request with."""

from dataclasses import dataclass
from typing import Any

from inspect_ai.model import ChatMessageAssistant


@dataclass(frozen=True)
class Reply:
    message: ChatMessageAssistant
    seconds: float = 0
    """How long the model thinks first."""
    finish_reason: str | None = None
    """By default, the usual one for the message."""


@dataclass(frozen=True)
class Hang:
    """The connection stays open, and nothing ever comes."""


@dataclass(frozen=True)
class Rejection:
    """An HTTP error, for which the provider does no work and charges nothing."""

    status: int
    error: dict[str, Any]
    retry_after: float | None = None
