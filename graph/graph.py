"""One project's fact-intent graph."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from functools import cache
from typing import Any, Concatenate, Literal, ParamSpec, TypeVar, get_type_hints

from pydantic import TypeAdapter

from . import claims, queries, writes
from .calls import call_tool
from .database import Database, Transaction
from .errors import ClaimEnded, Invalid
from .events import Events
from .receipts import OWNER, Submission
from .records import (
    Change,
    Claim,
    Counts,
    Fact,
    Hint,
    Intent,
    Project,
    ProjectStatus,
    Review,
    Snapshot,
)
from .tools import TOOLS

RUN_PROJECT = "proj_001"
"""The one project in a run's file, and so the one that the file's events are about."""

P = ParamSpec("P")
T = TypeVar("T")


class Graph:
    """Every method is one transaction, and raises `GraphError` rather than do half its work."""

    def __init__(self, database: Database, project_id: str) -> None:
        self.id = project_id
        self._database = database

    def subscribe(self, callback: Callable[[Change], object]) -> Callable[[], None]:
        """Call back after each commit through this store. Returns the way to unsubscribe."""
        callbacks = self._database.subscribers[self.id]
        callbacks.append(callback)

        def unsubscribe() -> None:
            with suppress(ValueError):
                callbacks.remove(callback)

        return unsubscribe

    # Reading

    def reading(self) -> AbstractContextManager[Transaction]:
        """One consistent view, for the functions in `queries`."""
        return self._database.read(self.id)

    def snapshot(self) -> Snapshot:
        with self.reading() as tx:
            return Snapshot(
                queries.project(tx),
                tuple(queries.facts(tx)),
                tuple(queries.intents(tx)),
                tuple(queries.hints(tx)),
            )

    def project(self) -> Project:
        return self._read(queries.project)

    @property
    def status(self) -> ProjectStatus:
        return self._read(queries.status)

    @property
    def revision(self) -> int:
        """Grows with each fact, hint, review request and reopening."""
        return self.project().revision

    @property
    def reviewed_revision(self) -> int:
        """A review is due while this is below `revision`, as it is in a new project."""
        return self.project().reviewed_revision

    def fact(self, fact_id: str) -> Fact:
        return self._read(queries.fact, fact_id)

    def facts_of(self, intent_id: str) -> list[Fact]:
        return self._read(queries.facts_of, intent_id)

    def counts(self) -> Counts:
        return self._read(queries.counts)

    def intent(self, intent_id: str) -> Intent:
        return self._read(queries.intent, intent_id)

    def unfinished_intents(self) -> list[Intent]:
        """The open and held intents, highest priority first, then oldest first."""
        return self._read(queries.unfinished_intents)

    def hints(self) -> list[Hint]:
        return self._read(queries.hints)

    def reviews(self) -> list[Review]:
        return self._read(queries.reviews)

    # Agents: a claim, then tools

    def claim_intent(self, intent_id: str, worker: str, lease: float | None = None) -> Claim:
        """Take an open intent, until `lease` seconds pass with no heartbeat."""
        return self._write(None, claims.grant, intent_id, worker, lease, "")

    def claim_review(self, worker: str, lease: float | None = None, trigger: str = "") -> Claim:
        """Become the project's one reasoner, reviewing the revision that it has now."""
        return self._write(None, claims.grant, None, worker, lease, trigger)

    def heartbeat(self, claim: Claim) -> None:
        """Renew the lease. Raises `ClaimEnded` if the claim was released, revoked or lapsed."""
        self._write(None, claims.renew, claim.credential)

    def release(self, claim: Claim) -> None:
        """Give the work back. Does nothing to a claim that has ended."""
        with suppress(ClaimEnded):
            self._write(None, claims.release, claim.credential)

    def call(
        self,
        claim: Claim,
        tool_name: str,
        arguments: Mapping[str, Any],
        key: str | None = None,
        progress: Callable[[str], str] | None = None,
    ) -> dict[str, Any]:
        """Run one of `TOOLS`. `progress` tells `read_progress` an intent's recent activity."""
        writing = tool_name in TOOLS and TOOLS[tool_name].writes
        with self._database.write(self.id) if writing else self.reading() as tx:
            return call_tool(
                tx, claim.credential, tool_name, arguments, key, progress or self._activity
            )

    # The owner: no claim needed. A repeated `key` returns the first result and changes nothing.

    def add_intent(
        self,
        sources: Sequence[str],
        description: str,
        creator: str,
        priority: int = 0,
        *,
        key: str | None = None,
    ) -> Intent:
        return self._write(key, writes.add_intent, sources, description, creator, priority)

    def add_fact(
        self, intent_id: str, description: str, worker: str, *, key: str | None = None
    ) -> Fact:
        """Publish under an unfinished intent that nobody but `worker` holds."""
        return self._write(key, writes.add_fact, intent_id, description, worker)

    def conclude(
        self,
        intent_id: str,
        description: str | None = None,
        worker: str = "",
        *,
        fact_id: str | None = None,
        key: str | None = None,
    ) -> Intent:
        """End an intent with a new fact, or with `fact_id`, which `worker` published under it."""
        if description is not None and fact_id is None:
            return self._write(key, writes.conclude_with_new_fact, intent_id, description, worker)
        if fact_id is not None and description is None:
            return self._write(key, writes.conclude, intent_id, fact_id, worker)
        raise Invalid("Conclude with either a description or a fact_id")

    def add_hint(self, content: str, creator: str, *, key: str | None = None) -> Hint:
        return self._write(key, writes.add_hint, content, creator)

    def set_priority(self, intent_id: str, priority: int, *, key: str | None = None) -> Intent:
        return self._write(key, writes.set_priority, intent_id, priority)

    def drop_intent(self, intent_id: str, reason: str, *, key: str | None = None) -> Intent:
        """Keep its edges and facts, and revoke its worker's claim."""
        return self._write(key, writes.drop_intent, intent_id, reason)

    def request_review(self, *, key: str | None = None) -> None:
        self._write(key, writes.request_review)

    def complete(
        self, sources: Sequence[str], description: str, worker: str, *, key: str | None = None
    ) -> Intent:
        """Add an intent from `sources` to `goal`, and revoke the reasoner's claim."""
        return self._write(key, writes.complete, sources, description, worker)

    def reopen(self, feedback: str, creator: str, *, key: str | None = None) -> Fact:
        """Overturn the completion, with `feedback` as a new fact."""
        return self._write(key, writes.reopen, feedback, creator)

    def set_title(self, title: str, *, key: str | None = None) -> None:
        self._write(key, writes.set_title, title)

    def set_status(self, status: Literal["active", "stopped"], *, key: str | None = None) -> None:
        """Stopping revokes every claim."""
        self._write(key, writes.set_status, status)

    # The owner, holding work by a worker's name alone, under the store's timeouts

    def hold_intent(self, intent_id: str, worker: str) -> None:
        """Take a free intent, or renew one's own."""
        self._write(None, claims.hold_by_name, intent_id, worker)

    def free_intent(self, intent_id: str, worker: str) -> None:
        self._write(None, claims.release_by_name, intent_id, worker)

    def hold_review(self, worker: str, trigger: str) -> None:
        self._write(None, claims.hold_by_name, None, worker, trigger)

    def renew_review(self, worker: str) -> None:
        self._write(None, claims.renew_review_by_name, worker)

    def free_review(self, worker: str) -> None:
        self._write(None, claims.release_by_name, None, worker)

    def _read(
        self, query: Callable[Concatenate[Transaction, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        with self.reading() as tx:
            return query(tx, *args, **kwargs)

    def _write(
        self,
        key: str | None,
        change: Callable[Concatenate[Transaction, P], T],
        *args: P.args,
        **kwargs: P.kwargs,
    ) -> T:
        with self._database.write(self.id) as tx:
            if key is None:
                return change(tx, *args, **kwargs)
            submission = Submission(OWNER, key, change.__name__, args)
            if receipt := submission.replay(tx):
                return _result_type(change).validate_json(receipt)
            result = change(tx, *args, **kwargs)
            submission.record(tx, _result_type(change).dump_json(result).decode())
            return result

    def _activity(self, intent_id: str) -> str:
        return Events(self._database).recent_activity(intent_id) if self.id == RUN_PROJECT else ""


@cache
def _result_type(change: Callable[..., Any]) -> TypeAdapter[Any]:
    return TypeAdapter(get_type_hints(change)["return"])
