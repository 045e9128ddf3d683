"""The ways in which a provider fails, and what each calls for."""

import json
import re
from enum import Enum, auto
from time import monotonic

from inspect_ai.model import ModelAPI

from ..errors import Refusal
from ..inspect_compat.private import (
    PrerequisiteError,
    parse_retry_after_from_exception,
    status_code_of,
)
from .keys import redact

STALL_SECONDS = 600
LASTING_SECONDS = 60
LASTING_SHARE_OF_RUN = 0.25
LONGEST_MESSAGE = 500


class ProviderRefusal(Refusal):
    """No call can succeed (a bad key, no credit, an unknown model): stop the experiment."""


class SessionFailure(Exception):
    """This conversation can't go on, though others may."""


class ProviderHealth:
    """How the provider has treated one run."""

    def __init__(self) -> None:
        self.has_answered = False
        self.last_fault: str | None = None
        self._started = self._answered_at = monotonic()
        self._silent_since: float | None = None
        self._failing_since: float | None = None

    def answered(self) -> None:
        self.has_answered = True
        self._answered_at = monotonic()
        self._failing_since = self._silent_since = None

    def unanswered(self, *, since: float) -> None:
        """Note a cancelled call. Short sessions would otherwise never wait to see a stall."""
        if self._silent_since is None:
            self._silent_since = max(since, self._answered_at)
        if monotonic() - self._silent_since >= STALL_SECONDS:
            self.failed("No call has been answered for ten minutes.", since=self._silent_since)

    def failed(self, fault: str, *, since: float) -> None:
        self.last_fault = fault
        if self._failing_since is None:
            self._failing_since = since

    @property
    def outage(self) -> bool:
        """Whether calls are failing, and have been for a minute or a quarter of the run.

        One unlucky call just before the cutoff must not turn a miss into an error, which is rerun.
        """
        if self._failing_since is None:
            return False
        now = monotonic()
        lasting = min(LASTING_SECONDS, LASTING_SHARE_OF_RUN * (now - self._started))
        return not self.has_answered or now - self._failing_since >= lasting


class Kind(Enum):
    UNREACHABLE = auto()
    BUSY = auto()  # Turned away: nothing was spent, and waiting helps.
    LOST = auto()  # Taken, but no readable reply came: tokens were probably spent.
    OVERFLOW = auto()
    FILTERED = auto()
    ACCOUNT = auto()
    INVALID = auto()
    UNKNOWN = auto()


class Fault(Exception):
    """One failed call. Its text holds no key, so it may be logged."""

    def __init__(self, kind: Kind, text: str, retry_after: float | None = None) -> None:
        super().__init__(" ".join(redact(text).split())[:LONGEST_MESSAGE])
        self.kind = kind
        self.retry_after = retry_after


def _any_of(*phrases: str) -> re.Pattern[str]:
    return re.compile("|".join(phrases), re.IGNORECASE)


def _zai_code(*codes: int) -> str:
    return rf"""code['"]: ['"]?({"|".join(map(str, codes))})\b"""


# The HTTP status alone misleads: an empty account can be a 429 or a 400, and an overflow a 403.
OVERFLOW = _any_of(
    _zai_code(1261),
    r"context[ _](length|window|size|limit)",
    r"(prompt|input) (is )?too long",
    r"request_too_large",
    r"input token count.*exceeds",
)
FILTERED = _any_of(_zai_code(1301), r"content[ _](filter|policy)", r"flagged")
ACCOUNT = _any_of(
    _zai_code(1110, 1111, 1112, 1113, 1121, 1211, 1220, 1309, 1311),
    r"insufficient[ _](quota|balance|credit)",
    r"credit[ _]balance",
    r"spend[ _]limit",
    r"specified (workspace )?API usage limits",
    r"API key not valid",
)


def diagnose(error: Exception, api: ModelAPI) -> Fault:
    """What a provider's exception means."""
    text = f"{type(error).__name__}: {error}"
    return Fault(_kind(error, api), text, parse_retry_after_from_exception(error))


def _kind(error: Exception, api: ModelAPI) -> Kind:
    status = status_code_of(error) or 0
    if 400 <= status < 500:
        return _kind_of_client_error(status, f"{error} {getattr(error, 'body', '')}")
    if status >= 500:
        return Kind.BUSY
    if isinstance(error, PrerequisiteError):
        return Kind.ACCOUNT
    if type(error.__cause__).__name__ in ("ConnectError", "ConnectTimeout"):
        return Kind.UNREACHABLE
    if isinstance(error, json.JSONDecodeError) or api.should_retry(error):
        return Kind.LOST
    return Kind.UNKNOWN


def _kind_of_client_error(status: int, text: str) -> Kind:
    if ACCOUNT.search(text):
        return Kind.ACCOUNT
    if status in (408, 409, 429):
        return Kind.BUSY
    if status == 413 or OVERFLOW.search(text):
        return Kind.OVERFLOW
    if FILTERED.search(text):
        return Kind.FILTERED
    return Kind.ACCOUNT if status in (401, 402, 403, 404) else Kind.INVALID
