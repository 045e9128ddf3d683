"""What every write asks of its arguments and of the intent that it touches."""

from collections import Counter
from collections.abc import Sequence

from . import queries
from .database import Transaction
from .errors import AlreadyConcluded, Conflict, Invalid
from .records import GOAL, Intent

MAX_PRIORITY = 1_000_000
MAX_SOURCES = 1_000


def text(value: str, name: str) -> str:
    """`value` trimmed, with any half of a surrogate pair spelled out so that it can be stored."""
    if not (trimmed := value.strip()):
        raise Invalid(f"{name} is blank")
    return trimmed.encode(errors="backslashreplace").decode()


def priority(value: int) -> int:
    if not isinstance(value, int) or abs(value) > MAX_PRIORITY:
        raise Invalid(f"priority must be a whole number from -{MAX_PRIORITY} to {MAX_PRIORITY}")
    return value


def sources(tx: Transaction, fact_ids: Sequence[str]) -> Sequence[str]:
    """`fact_ids`, if an intent may cite them."""
    if isinstance(fact_ids, str) or not 1 <= len(fact_ids) <= MAX_SOURCES:
        raise Invalid(f"An intent cites a list of 1 to {MAX_SOURCES} facts", 'Try ["origin"].')
    for fact_id in fact_ids:
        queries.fact(tx, fact_id)
    if GOAL in fact_ids:
        raise Invalid("goal cannot be used in from", "Cite origin or published facts instead.")
    if len(set(fact_ids)) < len(fact_ids):
        [(repeated, _)] = Counter(fact_ids).most_common(1)
        raise Invalid(f"Fact {repeated} is cited more than once", "Cite each fact once.")
    return fact_ids


def unfinished_intent(tx: Transaction, intent_id: str, worker: str | None = None) -> Intent:
    """An unfinished intent of an active project. Given `worker`, one that nobody else holds."""
    queries.require_status(tx)
    intent = queries.intent(tx, intent_id)
    if intent.to:
        raise AlreadyConcluded(intent.to, queries.name_unfinished(tx))
    if intent.state == "dropped":
        raise Conflict("Intent already dropped", queries.name_unfinished(tx))
    if worker is not None and intent.worker not in (None, worker):
        raise Conflict(f"Intent is currently claimed by {intent.worker}")
    return intent
