"""The base of all settings: typed, frozen, and refused in one line when wrong."""

import json
from collections.abc import Iterable, Mapping
from contextlib import suppress
from difflib import get_close_matches
from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError, model_validator

from ..errors import Refusal
from .unquoted import Unquoted


def unknown(kind: str, name: object, known: Iterable[str]) -> str:
    """The message for a name that is not among `known`."""
    names = list(known)
    if close := get_close_matches(str(name).lower(), names, n=1):
        return f"unknown {kind} {name!r}; did you mean {close[0]!r}?"
    listed = ", ".join(names[:30]) + (", …" if len(names) > 30 else "")
    return f"unknown {kind} {name!r}; choose from {listed}"


def normal_key(key: object) -> str:
    """`Run-Tokens` and `run tokens` both mean `run_tokens`."""
    return str(key).strip().lower().replace("-", "_").replace(" ", "_")


def normal_keys(values: Mapping[Any, Any]) -> dict[str, Any]:
    """`values` under normal keys. A key with no value counts as not given."""
    normal: dict[str, Any] = {}
    for key, value in values.items():
        if normal_key(key) in normal:
            raise ValueError(f"{key!r} is given twice")
        if value != "":
            normal[normal_key(key)] = value
    return normal


def _literal(value: object) -> object:
    """Unquoted text that spells a number, a boolean or a list becomes one."""
    match value:
        case Unquoted():
            with suppress(ValueError):
                return json.loads(value.lower() if value.lower() in ("true", "false") else value)
            return str(value)
        case list():
            return [_literal(item) for item in value]
        case dict():
            return {str(key): _literal(item) for key, item in value.items()}
    return value


Arguments = Annotated[dict[str, Any], BeforeValidator(lambda value: _literal(value or {}))]
"""Keyword arguments for code whose types we don't know."""


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", str_strip_whitespace=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, values: object) -> object:
        if not isinstance(values, Mapping):
            return values
        values = normal_keys(values)
        for key in values.keys() - cls.model_fields.keys():
            raise ValueError(unknown("setting", key, cls.model_fields))
        return values

    @classmethod
    def of(cls, values: object) -> Self:
        """Validate `values`, or raise a `Refusal` that names the first wrong one."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            problem = error.errors()[0]
            if problem["type"] == "value_error":
                cause = problem["msg"].removeprefix("Value error, ")
            elif problem["type"] == "missing":
                cause = "this must be given"
            else:
                cause = f"{problem['msg']}, not {problem['input']!r:.60}"
            place = [f"item {p + 1}" if isinstance(p, int) else p for p in problem["loc"]]
            raise Refusal(": ".join([*place, cause])) from None
