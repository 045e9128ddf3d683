"""Reads of one project. A lapse is worked out from the clock, so reading never writes."""

from collections.abc import Sequence
from typing import Any

from .database import Transaction
from .errors import NotFound, WrongStatus
from .records import (
    GOAL,
    ORIGIN,
    Counts,
    Fact,
    Hint,
    Holder,
    Intent,
    Project,
    ProjectStatus,
    Review,
)

LIVE = "(claims.ending IS NULL AND claims.expires_at >= :now)"
EVERY = (-1, 2**62)
"""The range of numbers that holds all nodes of a kind."""

_NAMED_IDS = 20
_INTENTS = f"""
    SELECT id, sources, description, priority, creator,
        iif({LIVE}, claims.worker, intents.worker),
        coalesce(intents.ending, iif({LIVE}, 'held', 'open')),
        result, created_at, started_at,
        iif(intents.ending = 'concluded', ended_at, NULL),
        iif(intents.ending = 'dropped', ended_at, NULL),
        drop_reason, heartbeat_at, reopened_at
    FROM intents LEFT JOIN claims ON claims.number = claim
    WHERE intents.project = :project AND """


def number_of(node: str) -> int:
    """Where a node with this id would be among its kind: 12 for `f012`."""
    digits = node[1:]
    if digits.isdecimal() and len(digits) < 18:
        return int(digits)
    return -1 if node == ORIGIN else 0


def name_some(ids: Sequence[str]) -> str:
    """A list for an error message, short however many there are."""
    if len(ids) > _NAMED_IDS:
        ids = [*ids[:2], "...", *ids[2 - _NAMED_IDS :]]
    return ", ".join(ids) or "none"


def status(tx: Transaction) -> ProjectStatus:
    found = tx.value("SELECT status FROM projects WHERE id = :project")
    if found is None:
        raise NotFound("Project not found")
    return found


def require_status(tx: Transaction, wanted: ProjectStatus = "active") -> None:
    if (found := status(tx)) != wanted:
        raise WrongStatus(f"Project is {found}", f"This is possible only while it is {wanted}.")


def project(tx: Transaction) -> Project:
    # `projects.*`, since a read-only file of format 1 has no `bootstrap_enabled`.
    rows = tx.sql(
        "SELECT projects.*, worker, trigger, started_at, heartbeat_at"
        f" FROM projects LEFT JOIN claims ON claims.number = claim AND {LIVE} WHERE id = :project"
    )
    if (values := rows.fetchone()) is None:
        raise NotFound("Project not found")
    row = {column[0]: value for column, value in zip(rows.description, values, strict=True)}
    return Project(
        id=row["id"],
        title=row["title"],
        status=row["status"],
        created_at=row["created_at"],
        revision=row["revision"],
        reviewed_revision=row["reviewed_revision"],
        reviewer=Holder(*values[-4:]) if row["worker"] else None,
        bootstrap_enabled=bool(row.get("bootstrap_enabled", True)),
    )


def last_number(tx: Transaction, table: str) -> int:
    return tx.value(f"SELECT max(number) FROM {table} WHERE project = :project") or 0


def counts(tx: Transaction) -> Counts:
    return Counts(
        facts=last_number(tx, "facts") + 2,
        intents=last_number(tx, "intents"),
        dropped=tx.value(
            "SELECT count(*) FROM intents WHERE project = :project AND ending = 'dropped'"
        ),
        hints=last_number(tx, "hints"),
    )


def facts(tx: Transaction, numbers: tuple[int, int] = EVERY) -> list[Fact]:
    return _facts(tx, "number BETWEEN :first AND :last", first=numbers[0], last=numbers[1])


def facts_of(tx: Transaction, intent_id: str) -> list[Fact]:
    return _facts(tx, "intent = :intent", intent=intent_id)


def fact(tx: Transaction, fact_id: str) -> Fact:
    for found in _facts(tx, "number = :number AND id = :id", number=number_of(fact_id), id=fact_id):
        return found
    citable = tx.sql(
        "SELECT id FROM facts WHERE project = :project AND id != :goal ORDER BY number", goal=GOAL
    )
    raise NotFound(
        f"Fact {fact_id} not found", f"Facts to cite: {name_some([row[0] for row in citable])}."
    )


def intents(tx: Transaction, numbers: tuple[int, int] = EVERY) -> list[Intent]:
    clause = "intents.number BETWEEN :first AND :last ORDER BY intents.number"
    return _intents(tx, clause, first=numbers[0], last=numbers[1])


def intents_among(tx: Transaction, intent_ids: Sequence[str]) -> list[Intent]:
    clause = "intents.number IN (SELECT value FROM json_each(:numbers))"
    return _intents(tx, clause, numbers=str([number_of(each) for each in intent_ids]))


def unfinished_intents(tx: Transaction) -> list[Intent]:
    return _intents(tx, "intents.ending IS NULL ORDER BY priority DESC, intents.number")


def completion(tx: Transaction) -> Intent:
    """The intent that leads to `goal`. No intent can follow it while the project is completed."""
    last = last_number(tx, "intents")
    return intents(tx, (last, last))[0]


def intent(tx: Transaction, intent_id: str) -> Intent:
    clause = "intents.number = :number AND id = :id"
    for found in _intents(tx, clause, number=number_of(intent_id), id=intent_id):
        return found
    raise NotFound("Intent not found", name_unfinished(tx))


def name_unfinished(tx: Transaction) -> str:
    return f"Unfinished intents: {name_some([each.id for each in unfinished_intents(tx)])}."


def hints(tx: Transaction, numbers: tuple[int, int] = EVERY) -> list[Hint]:
    rows = tx.sql(
        "SELECT id, content, creator, created_at FROM hints"
        " WHERE project = :project AND number BETWEEN :first AND :last ORDER BY number",
        first=numbers[0],
        last=numbers[1],
    )
    return [Hint(*row) for row in rows]


def reviews(tx: Transaction) -> list[Review]:
    rows = tx.sql(
        "SELECT worker, revision, outcome, description, finished_at FROM reviews"
        " WHERE project = :project ORDER BY rowid"
    )
    return [Review(*row) for row in rows]


def _facts(tx: Transaction, clause: str, **values: Any) -> list[Fact]:
    rows = tx.sql(
        "SELECT id, description, intent, session, created_at FROM facts"
        f" WHERE project = :project AND {clause} ORDER BY number",
        **values,
    )
    return [Fact(*row) for row in rows.fetchall()]


def _intents(tx: Transaction, clause: str, **values: Any) -> list[Intent]:
    rows = tx.sql(_INTENTS + clause, **values).fetchall()
    return [Intent(row[0], tuple(row[1].split()), *row[2:]) for row in rows]
