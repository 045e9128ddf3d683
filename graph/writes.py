"""The changes that a project can undergo, whoever asks for them. Each returns what it made."""

from collections.abc import Sequence
from typing import Literal

from . import checks, claims, queries
from .database import Transaction
from .errors import Conflict, Invalid
from .queries import number_of
from .records import GOAL, ORIGIN, Fact, Hint, Intent, ReviewOutcome

_INTENT = "project = :project AND number = :number"


def create_project(
    tx: Transaction, title: str, origin: str, goal: str, bootstrap_enabled: bool
) -> str:
    number = tx.sql(
        "INSERT INTO projects (title, created_at, bootstrap_enabled) VALUES (:title, :now, :on)",
        on=bootstrap_enabled,
        title=checks.text(title, "title"),
    ).lastrowid
    tx = tx.on(f"proj_{number:03}")
    tx.sql("UPDATE projects SET id = :project WHERE number = :number", number=number)
    for fact_id, description in ((ORIGIN, origin), (GOAL, goal)):
        _insert_fact(tx, Fact(fact_id, checks.text(description, fact_id), None, None, tx.now))
    return tx.project


def delete_project(tx: Transaction) -> None:
    queries.status(tx)
    for table in ("facts", "intents", "hints", "reviews", "claims", "receipts"):
        tx.sql(f"DELETE FROM {table} WHERE project = :project")
    tx.sql("DELETE FROM projects WHERE id = :project")


def set_title(tx: Transaction, title: str) -> None:
    queries.status(tx)
    tx.sql(
        "UPDATE projects SET title = :title WHERE id = :project", title=checks.text(title, "title")
    )


def set_status(tx: Transaction, status: Literal["active", "stopped"]) -> None:
    before = queries.status(tx)
    if before == "completed":
        raise Conflict("Completed projects cannot change status")
    if status not in ("active", "stopped"):
        raise Invalid("status must be active or stopped")
    if status == before:
        return
    for intent_id in [None, *(intent.id for intent in queries.unfinished_intents(tx))]:
        claims.end(tx, intent_id, "revoked")
    _store_status(tx, status)
    tx.announce("status")


def add_hint(tx: Transaction, content: str, creator: str) -> Hint:
    queries.status(tx)
    number = queries.last_number(tx, "hints") + 1
    hint = Hint(
        f"h{number:03}", checks.text(content, "content"), checks.text(creator, "creator"), tx.now
    )
    tx.sql(
        "INSERT INTO hints VALUES (:project, :number, :id, :creator, :created_at, :content)",
        number=number,
        **vars(hint),
    )
    _advance_revision(tx)
    tx.announce("hint", hint.id)
    return hint


def add_intent(
    tx: Transaction, sources: Sequence[str], description: str, creator: str, priority: int
) -> Intent:
    queries.require_status(tx)
    intent = _insert_intent(tx, sources, description, creator, priority)
    tx.announce("intent", intent.id)
    return intent


def set_priority(tx: Transaction, intent_id: str, priority: int) -> Intent:
    checks.unfinished_intent(tx, intent_id)
    tx.sql(
        f"UPDATE intents SET priority = :priority WHERE {_INTENT}",
        number=number_of(intent_id),
        priority=checks.priority(priority),
    )
    tx.announce("priority", intent_id)
    return queries.intent(tx, intent_id)


def drop_intent(tx: Transaction, intent_id: str, reason: str) -> Intent:
    intent = checks.unfinished_intent(tx, intent_id)
    claims.end(tx, intent_id, "revoked")
    tx.sql(
        "UPDATE intents SET ending = 'dropped', ended_at = :now, worker = :worker,"
        f" drop_reason = :reason WHERE {_INTENT}",
        number=number_of(intent_id),
        worker=intent.worker,
        reason=checks.text(reason, "reason"),
    )
    tx.announce("drop", intent_id)
    return queries.intent(tx, intent_id)


def add_fact(tx: Transaction, intent_id: str, description: str, worker: str) -> Fact:
    worker = checks.text(worker, "worker")
    checks.unfinished_intent(tx, intent_id, worker)
    return _publish_fact(tx, intent_id, description, worker)


def conclude(tx: Transaction, intent_id: str, fact_id: str, worker: str) -> Intent:
    """End an intent with a fact that `worker` published under it."""
    worker = checks.text(worker, "worker")
    checks.unfinished_intent(tx, intent_id, worker)
    own = [fact.id for fact in queries.facts_of(tx, intent_id) if fact.session == worker]
    if fact_id not in own:
        raise Invalid(
            f"{fact_id} is not a fact that you submitted for intent {intent_id}",
            f"Use one of: {queries.name_some(own)}."
            if own
            else "Call submit_fact first, then use the fact_id that it returns.",
        )
    return _close_intent(tx, intent_id, fact_id, worker)


def conclude_with_new_fact(
    tx: Transaction, intent_id: str, description: str, worker: str
) -> Intent:
    fact = add_fact(tx, intent_id, description, worker)
    return _close_intent(tx, intent_id, fact.id, checks.text(worker, "worker"))


def request_review(tx: Transaction) -> None:
    queries.require_status(tx)
    _advance_revision(tx)
    tx.announce("review_requested")


def finish_review(
    tx: Transaction, worker: str, revision: int, outcome: ReviewOutcome, description: str
) -> None:
    tx.sql(
        "INSERT INTO reviews VALUES (:project, :worker, :revision, :outcome, :now, :description)",
        worker=worker,
        revision=revision,
        outcome=outcome,
        description=description,
    )
    acknowledge(tx, revision)
    tx.announce("review_finished")


def acknowledge(tx: Transaction, revision: int) -> None:
    """Mark as reviewed only what the review saw, so that later evidence causes another."""
    tx.sql(
        "UPDATE projects SET reviewed_revision = :revision WHERE id = :project", revision=revision
    )


def complete(tx: Transaction, sources: Sequence[str], description: str, worker: str) -> Intent:
    queries.require_status(tx)
    intent = _insert_intent(tx, sources, description, worker)
    _store_conclusion(tx, intent.id, GOAL, intent.creator)
    claims.end(tx, None, "revoked")
    _store_status(tx, "completed")
    tx.announce("complete", intent.id)
    return queries.intent(tx, intent.id)


def reopen(tx: Transaction, feedback: str, creator: str) -> Fact:
    """Overturn the completion. It stays on record, and leads to the feedback instead of `goal`."""
    queries.require_status(tx, "completed")
    overturned = queries.completion(tx)
    _store_status(tx, "active")
    intent = _insert_intent(tx, overturned.sources, "external_feedback", creator)
    fact = _publish_fact(tx, intent.id, feedback, intent.creator)
    _store_conclusion(tx, intent.id, fact.id, intent.creator)
    tx.sql(
        f"UPDATE intents SET result = :fact, reopened_at = :now WHERE {_INTENT}",
        number=number_of(overturned.id),
        fact=fact.id,
    )
    tx.announce("reopen", intent.id)
    return fact


def _insert_intent(
    tx: Transaction, sources: Sequence[str], description: str, creator: str, priority: int = 0
) -> Intent:
    number = queries.last_number(tx, "intents") + 1
    intent = Intent(
        id=f"i{number:03}",
        sources=tuple(checks.sources(tx, sources)),
        description=checks.text(description, "description"),
        priority=checks.priority(priority),
        creator=checks.text(creator, "creator"),
        worker=None,
        state="open",
        to=None,
        created_at=tx.now,
    )
    tx.sql(
        "INSERT INTO intents (project, number, id, sources, priority, creator, created_at,"
        " description) VALUES (:project, :number, :id, :cited, :priority, :creator, :created_at,"
        " :description)",
        number=number,
        cited=" ".join(intent.sources),
        **vars(intent),
    )
    return intent


def _close_intent(tx: Transaction, intent_id: str, fact_id: str, worker: str) -> Intent:
    claims.end(tx, intent_id, "revoked")
    _store_conclusion(tx, intent_id, fact_id, worker)
    tx.announce("conclude", intent_id)
    return queries.intent(tx, intent_id)


def _store_conclusion(tx: Transaction, intent_id: str, fact_id: str, worker: str) -> None:
    tx.sql(
        "UPDATE intents SET ending = 'concluded', ended_at = :now, worker = :worker,"
        f" result = :fact WHERE {_INTENT}",
        number=number_of(intent_id),
        worker=worker,
        fact=fact_id,
    )


def _publish_fact(tx: Transaction, intent_id: str, description: str, worker: str) -> Fact:
    number = queries.last_number(tx, "facts") + 1
    fact = Fact(f"f{number:03}", checks.text(description, "description"), intent_id, worker, tx.now)
    _insert_fact(tx, fact)
    _advance_revision(tx)
    tx.announce("fact", fact.id)
    return fact


def _insert_fact(tx: Transaction, fact: Fact) -> None:
    tx.sql(
        "INSERT INTO facts"
        " VALUES (:project, :number, :id, :intent, :session, :created_at, :description)",
        number=number_of(fact.id),
        **vars(fact),
    )


def _store_status(tx: Transaction, status: str) -> None:
    tx.sql("UPDATE projects SET status = :status WHERE id = :project", status=status)


def _advance_revision(tx: Transaction) -> None:
    tx.sql("UPDATE projects SET revision = revision + 1 WHERE id = :project")
