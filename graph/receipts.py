"""Submission keys: a write happens once, however often it is sent."""

import json
from dataclasses import dataclass
from typing import Any

from .database import Transaction
from .errors import Conflict, Invalid

OWNER = 0
"""Stands for the claim in the receipts of the owner's writes."""
MAX_KEY_LENGTH = 255

_MINE = "FROM receipts WHERE project = :project AND claim = :claim"


@dataclass(frozen=True)
class Submission:
    """A write as it was asked for. Keys belong to one claim, or to the owner of one project."""

    claim: int
    key: str
    operation: str
    arguments: Any

    def __post_init__(self) -> None:
        if not 1 <= len(self.key) <= MAX_KEY_LENGTH or not self.key.isprintable():
            raise Invalid(f"A submission key has 1 to {MAX_KEY_LENGTH} printable characters")

    def replay(self, tx: Transaction) -> str | None:
        """The JSON result of this very write, if it has happened."""
        row = tx.sql(
            f"SELECT operation, arguments, result {_MINE} AND key = :key",
            claim=self.claim,
            key=self.key,
        ).fetchone()
        if row and row[:2] != (self.operation, self._canonical()):
            raise Conflict(
                f"Submission key {self.key} was already used with other arguments",
                "Use a new key for a new write.",
            )
        return row[2] if row else None

    def record(self, tx: Transaction, result: str) -> None:
        tx.sql(
            "INSERT INTO receipts VALUES (:project, :claim, :key, :operation, :arguments, :result)",
            claim=self.claim,
            key=self.key,
            operation=self.operation,
            arguments=self._canonical(),
            result=result,
        )

    def _canonical(self) -> str:
        return json.dumps(self.arguments, sort_keys=True)


def of_claim(tx: Transaction, claim: int) -> list[dict[str, Any]]:
    """A claim's receipts, the latest first."""
    rows = tx.sql(f"SELECT key, operation, result {_MINE} ORDER BY rowid DESC", claim=claim)
    return [{"key": key, "tool": tool, "result": json.loads(result)} for key, tool, result in rows]
