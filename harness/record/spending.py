"""A run's tokens and dollars by model, which its row keeps in the column `by_model`."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from typing import Any

from pydantic import TypeAdapter, ValidationError

from ..errors import Refusal


@dataclass(frozen=True, kw_only=True)
class Spent:
    """The columns of the same names, for one model's calls."""

    total_tokens: int = 0
    input_tokens: int = 0
    cached_tokens: int = 0
    output_tokens: int = 0
    cancelled_tokens_estimate: int = 0
    cost_usd: float | None = None

    @classmethod
    def of(cls, totals: Any) -> "Spent":
        """From anything that has these fields, such as a row."""
        return cls(**{each.name: getattr(totals, each.name) for each in fields(cls)})


_CELL = TypeAdapter(dict[str, Spent])


def by_model(model: str, cell: str, totals: Spent) -> dict[str, Spent]:
    """What each model spent, by its label. A blank cell means that the row's `model` spent all."""
    try:
        return _CELL.validate_json(cell) if cell else {model: totals}
    except ValidationError:
        raise Refusal(f"by_model {cell[:40]!r} is not as `cairn run` wrote it.") from None


def as_cell(model: str, spending: Mapping[str, Spent]) -> str:
    if spending.keys() <= {model}:
        return ""
    return json.dumps({label: asdict(spending[label]) for label in sorted(spending)})
