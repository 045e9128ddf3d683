"""A first guess at what a provider's error means.

No list of wordings is complete, so these are only shortcuts. An error that matches none is judged
by what mends it, in `remedies.py`.
"""

import json
import re
from datetime import datetime, timedelta
from typing import Any

from inspect_ai.model import ModelAPI

from ..inspect_compat.models import (
    PrerequisiteError,
    parse_retry_after_from_exception,
    status_code_of,
)
from .faults import Fault, Kind

# A provider that asks for a longer wait has a quota, not a rate limit.
LONGEST_RETRY_AFTER_SECONDS = 3600
# Where an error quotes the request, whose words are the agent's and not the provider's.
QUOTING_FIELDS = frozenset({"input", "failed_generation", "request", "messages"})


def _any_of(*phrases: str) -> re.Pattern[str]:
    return re.compile("|".join(phrases).replace(" ", "[ _-]?"), re.IGNORECASE)


def _zai_code(*codes: int) -> str:
    return rf"\bcode=({'|'.join(map(str, codes))})\b"


# The HTTP status alone misleads: an empty account can be a 429 or a 400, and an overflow a 503.
OVERFLOW = _any_of(
    _zai_code(1261),
    r"context (length|window|size|limit)(?! fallback)",
    r"(prompt|input|conversation) (is )?too long",
    r"request too large",
    r"input token count.*exceeds",
    r"maximum (prompt|input|model) length",
    r"exceeded model token limit",
    r"reduce the length of the messages",
)
REFUSED = _any_of(
    _zai_code(1301),
    r"content (filter|polic|management|moderation|exists risk)(?!y fallback)",
    r"(usage|cyber|bio|safety|responsible ai|acceptable use) polic",
    r"polic(y|ies) violation|violat\w+ .{0,40}(polic|guidelines|terms)",
    r"safety (system|filter|reason|check|classifier|guideline|concern|violation)",
    r"(inappropriate|prohibited|sensitive|unsafe|harmful) content",
    r"flagged|guardrail|prompt injection|moderation block|data inspection failed",
    r"abuse monitor|new sensitive|block reason=",
)
# What makes a refusal of a 429 or a 5xx, which may otherwise mean that a filter is busy or down.
VERDICT = _any_of("violat", "new sensitive")
NO_CREDIT = _any_of(
    _zai_code(1110, 1111, 1112, 1113, 1121, 1211, 1220, 1309, 1311),
    r"insufficient (quota|balance|credit)",
    r"credit balance",
    r"spend(ing)? limit",
    r"budget (has been )?exceeded|exceeded budget",
    r"specified (workspace )?API usage limits",
    r"API key not valid|key limit exceeded",
)
LONG_QUOTA = _any_of(
    _zai_code(1304, 1308, 1310),
    r"per (day|week|month)",
    r"(daily|weekly|monthly) (\w+ )?(limit|quota)",
    r"usage limit reached|\d hour (usage )?limit|for today|resets tomorrow",
)
GOOGLE_DAILY = re.compile(r"quotaId=\w+PerDay")
CROWDED = _any_of("overloaded", "rate limit", "throttl", "too many requests")
# A 403 is a refusal on far less evidence, since a refusal must not be resent.
MODERATION = _any_of(
    r"moderat|guard|shield|safety|unsafe|harm|abus|misuse|toxic|censor|jailbreak|classifier",
    r"inappropriate|sensitive|offensive|illicit|malicious|categor(y|ies)|reasons=",
    r"content(?! (type|length))|topic|subject",
)
# These are also said of a key or a country, so they count only where `ACCESS` doesn't.
RULES = _any_of(
    r"polic(y|ies)|\brules?\b|guideline|\bterms\b|complian|violat|prohibit|forbids",
    r"block|filter|declin|disallow|not (allowed|permitted)|(?<!connection.)refus",
)
ACCESS = _any_of(
    r"(\b|_)key\b|credential|authenticat|authori[sz]|permission(?! (error|denied))",
    r"\bip\b|region|country",
    r"message=request not allowed|not allowed to (sample|access|use)",
)


def diagnose(error: Exception, api: ModelAPI) -> Fault:
    """What a provider's exception seems to mean."""
    if isinstance(error, Fault):
        return error
    text = f"{type(error).__name__}: {error}"
    body = getattr(error, "body", None)
    retry_after = parse_retry_after_from_exception(error)
    status = status_code_of(error)
    if status or body:
        return fault_of(status, body or str(error), text, retry_after)
    if isinstance(error, PrerequisiteError):
        return Fault(Kind.EXHAUSTED, text)
    if type(error.__cause__).__name__ in ("ConnectError", "ConnectTimeout"):
        return Fault(Kind.UNREACHABLE, text)
    if isinstance(error, json.JSONDecodeError) or api.should_retry(error):
        return Fault(Kind.LOST, text, retry_after)
    return Fault(Kind.UNKNOWN, text)


def fault_of(status: int | None, body: Any, text: str, retry_after: float | None = None) -> Fault:
    """What an error body seems to mean. One that came inside a 200 may carry its own status."""
    words = _words(body)
    if not status or status < 400:
        stated = re.search(r"\b(?:code|status|status_code)=([45]\d\d)\b", words)
        status = int(stated[1]) if stated else None
    kind = _kind(status, words, _field_names(body), retry_after)
    if kind is Kind.RATE_LIMITED and (retry_after or 0) > LONGEST_RETRY_AFTER_SECONDS:
        kind = Kind.EXHAUSTED
    if kind is Kind.EXHAUSTED and GOOGLE_DAILY.search(words):
        text += " Google's daily quotas reset at midnight, Pacific time."
    elif kind is Kind.EXHAUSTED and retry_after:
        reset = datetime.now().astimezone() + timedelta(seconds=min(retry_after, 1e9))
        text += f" The limit resets at {reset:%Y-%m-%d %H:%M %Z}."
    return Fault(kind, text, retry_after, status, words=words)


def _kind(status: int | None, words: str, fields: str, retry_after: float | None) -> Kind:
    if status == 402 and retry_after is not None:
        return Kind.RATE_LIMITED
    if not words.lstrip().startswith("<"):  # A gateway's web page may mention anything.
        if NO_CREDIT.search(words) or (status in (403, 429) and LONG_QUOTA.search(words)):
            return Kind.EXHAUSTED
        may_pass = status == 429 or (status or 0) >= 500
        if REFUSED.search(words) and (not may_pass or VERDICT.search(words)):
            return Kind.REFUSED
        if status == 429:
            # OpenAI's words for a request that is larger than a whole minute's allowance.
            return Kind.OVERFLOW if "request too large" in words.lower() else Kind.RATE_LIMITED
        if OVERFLOW.search(words):
            return Kind.OVERFLOW
        if status == 403 and _speaks_of_policy(f"{words} {fields}"):
            return Kind.REFUSED
        if CROWDED.search(words) and (status or 0) < 500:
            return Kind.RATE_LIMITED
    match status:
        case None:
            return Kind.LOST
        case 424 | 425 | 498 | 499:  # These blame something behind the server.
            return Kind.SERVER
        case 451:
            return Kind.REFUSED
        case 413:
            return Kind.OVERFLOW
        case 408 | 409 | 429 | 529:
            return Kind.RATE_LIMITED
        case 401 | 402 | 403 | 404:
            return Kind.DENIED
    return Kind.SERVER if status >= 500 else Kind.INVALID


def _speaks_of_policy(words: str) -> bool:
    return bool(MODERATION.search(words) or (RULES.search(words) and not ACCESS.search(words)))


def _field_names(body: Any) -> str:
    """Those of the nested objects too, which is where a moderator's findings go."""
    if isinstance(body, dict):
        return " ".join(
            f"{k} {_field_names(v)}" for k, v in body.items() if k not in QUOTING_FIELDS
        )
    return " ".join(map(_field_names, body)) if isinstance(body, list) else ""


def _words(body: Any, name: str = "") -> str:
    """What the provider itself says in an error body, as `field=value` pairs."""
    if isinstance(body, dict):
        return " ".join(_words(v, k) for k, v in body.items() if k not in QUOTING_FIELDS)
    if isinstance(body, list):
        return " ".join(_words(item, name) for item in body)
    return f"{name}={body}" if name else str(body)
