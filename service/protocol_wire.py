"""Records in the shapes of the HTTP protocol.

Fields that the protocol lacks appear only once something that it lacks has been used, so a graph
that only old clients wrote looks exactly as they expect.
"""

import time
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from ..graph.records import Counts, Fact, Hint, Intent, Project, Review, Timeouts

Json = dict[str, Any]


def settings(timeouts: Timeouts) -> Json:
    return {"intent_timeout": round(timeouts.intent), "reason_timeout": round(timeouts.review)}


def fact(record: Fact) -> Json:
    return {"id": record.id, "description": record.description}


def hint(record: Hint) -> Json:
    return {
        "id": record.id,
        "content": record.content,
        "creator": record.creator,
        "created_at": utc(record.created_at),
    }


def intent(record: Intent, published: Sequence[str] = ()) -> Json:
    return {
        "id": record.id,
        "from": record.sources,
        "to": record.to,
        "description": record.description,
        "creator": record.creator,
        "worker": record.worker,
        "last_heartbeat_at": utc(record.concluded_at or record.heartbeat_at),
        "created_at": utc(record.created_at),
        "concluded_at": utc(record.concluded_at),
        **additions(record, published),
    }


def additions(record: Intent, published: Sequence[str]) -> Json:
    """What the protocol cannot say about an intent."""
    added: Json = {}
    if record.priority:
        added["priority"] = record.priority
    if published and (len(published) > 1 or published[0] != record.to):
        added["facts"] = list(published)
    if record.dropped_at is not None:
        added |= {"dropped_at": utc(record.dropped_at), "drop_reason": record.drop_reason}
    if record.reopened_at is not None:
        added["reopened_at"] = utc(record.reopened_at)
    return added


def meta(project: Project) -> Json:
    lease = project.reviewer and {
        "worker": project.reviewer.worker,
        "trigger": project.reviewer.trigger,
        "started_at": utc(project.reviewer.started_at),
        "last_heartbeat_at": utc(project.reviewer.heartbeat_at),
    }
    return {
        "id": project.id,
        "title": project.title,
        "status": project.status,
        "bootstrap_enabled": project.bootstrap_enabled,
        "created_at": utc(project.created_at),
        "reason": lease,
    }


def summary(project: Project, counts: Counts, unfinished: Sequence[Intent]) -> Json:
    held = sum(each.state == "held" for each in unfinished)
    return {
        **meta(project),
        "fact_count": counts.facts,
        "intent_count": counts.intents - counts.dropped,
        "working_intent_count": held,
        "unclaimed_intent_count": len(unfinished) - held,
        "hint_count": counts.hints,
    }


def reviews(project: Project, finished: Sequence[Review]) -> Json:
    return {
        "revision": project.revision,
        "reviewed_revision": project.reviewed_revision,
        "reviews": [{**vars(each), "finished_at": utc(each.finished_at)} for each in finished],
    }


def utc(moment: float | None) -> str | None:
    return None if moment is None else _utc_second(int(moment))


@lru_cache(maxsize=64)
def _utc_second(second: int) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(second))
