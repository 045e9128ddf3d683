"""The owner's routes: the Cairn HTTP protocol, then our additions to it."""

from fastapi import Request, Response
from fastapi.responses import PlainTextResponse

from ..graph import queries
from ..graph.errors import Invalid
from ..graph.graph import Graph
from ..graph.records import Intent, Timeouts
from ..graph.store import Store
from . import protocol_bodies as bodies
from . import protocol_wire as wire
from .exports import Exports
from .protocol_wire import Json
from .protocol_writing import Routes

PROJECT = "/projects/{project_id}"
INTENT = PROJECT + "/intents/{intent_id}"

routes = Routes()


@routes.write("POST", PROJECT + "/intents", 201)
def create_intent(graph: Graph, body: bodies.NewIntent) -> Json:
    intent = graph.add_intent(body.sources, body.description, body.creator, body.priority)
    if body.worker is None:
        return wire.intent(intent)
    # The protocol reports the graph's refusals first. Raising undoes the intent.
    if body.worker != body.creator:
        raise Invalid("worker must be null or equal to creator")
    graph.hold_intent(intent.id, body.worker)
    return wire.intent(graph.intent(intent.id))


@routes.write("POST", INTENT + "/heartbeat")
def hold_intent(graph: Graph, intent_id: str, body: bodies.Worker) -> Json:
    """Claims a free intent, or renews one's own."""
    graph.hold_intent(intent_id, body.worker)
    return wire.intent(graph.intent(intent_id))


@routes.write("POST", INTENT + "/conclude")
def conclude_intent(graph: Graph, intent_id: str, body: bodies.NewFact) -> Json:
    return _conclusion(graph, graph.conclude(intent_id, body.description, body.worker))


@routes.write("POST", INTENT + "/release")
def release_intent(graph: Graph, intent_id: str, body: bodies.Worker) -> Json:
    graph.free_intent(intent_id, body.worker)
    return wire.intent(graph.intent(intent_id))


@routes.write("POST", PROJECT + "/reason/claim")
def claim_reason(graph: Graph, body: bodies.ReasonClaim) -> Json:
    graph.hold_review(body.worker, body.trigger)
    return wire.meta(graph.project())


@routes.write("POST", PROJECT + "/reason/heartbeat")
def renew_reason(graph: Graph, body: bodies.Worker) -> Json:
    graph.renew_review(body.worker)
    return wire.meta(graph.project())


@routes.write("POST", PROJECT + "/reason/release")
def release_reason(graph: Graph, body: bodies.Worker) -> Json:
    graph.free_review(body.worker)
    return wire.meta(graph.project())


@routes.write("POST", PROJECT + "/hints", 201)
def add_hint(graph: Graph, body: bodies.NewHint) -> Json:
    return wire.hint(graph.add_hint(body.content, body.creator))


@routes.write("POST", PROJECT + "/complete")
def complete_project(graph: Graph, body: bodies.Completion) -> Json:
    return wire.intent(graph.complete(body.sources, body.description, body.worker))


@routes.write("POST", PROJECT + "/reopen")
def reopen_project(graph: Graph, body: bodies.Feedback) -> Json:
    feedback = graph.reopen(body.description, body.creator)
    assert feedback.intent
    return {
        "project": wire.meta(graph.project()),
        **_conclusion(graph, graph.intent(feedback.intent)),
    }


@routes.write("PUT", PROJECT + "/title")
def set_title(graph: Graph, body: bodies.NewTitle) -> Json:
    graph.set_title(body.title)
    return wire.meta(graph.project())


@routes.write("PUT", PROJECT + "/status")
def set_status(graph: Graph, body: bodies.NewStatus) -> Json:
    graph.set_status(body.status)
    return wire.meta(graph.project())


@routes.write("POST", "/projects", 201)
def create_project(store: Store, body: bodies.NewProject) -> Json:
    graph = store.create_project(
        title=body.title,
        origin=body.origin,
        goal=body.goal,
        bootstrap_enabled=body.bootstrap_enabled,
    )
    hints = [add_hint(graph, hint) for hint in body.hints or ()]
    snapshot = graph.snapshot()
    facts = [wire.fact(fact) for fact in snapshot.facts]
    return {"project": wire.meta(snapshot.project), "facts": facts, "intents": [], "hints": hints}


@routes.write("DELETE", PROJECT, 204)
def delete_project(store: Store, project_id: str) -> None:
    store.delete_project(project_id)


@routes.write("PUT", "/settings")
def set_settings(store: Store, body: bodies.Settings) -> Json:
    store.set_timeouts(Timeouts(intent=body.intent_timeout, review=body.reason_timeout))
    return wire.settings(store.timeouts())


@routes.get("/settings")
async def get_settings(request: Request) -> Json:
    return wire.settings(request.app.state.store.timeouts())


@routes.get("/projects")
async def list_projects(request: Request) -> list[Json]:
    return [_summary(graph) for graph in request.app.state.store.projects()]


@routes.get(PROJECT)
async def get_project(request: Request, project_id: str) -> Response:
    return Response(await request.app.state.exports.json(project_id), media_type="application/json")


@routes.get(PROJECT + "/export", response_class=PlainTextResponse)
async def export_project(request: Request, project_id: str, format: str = "yaml") -> str:
    exports: Exports = request.app.state.exports
    formats = {"yaml": exports.yaml, "timeline": exports.timeline}
    if format not in formats:
        raise Invalid(f"Supported formats: {', '.join(formats)}")
    return await formats[format](project_id)


# Additions


@routes.write("POST", INTENT + "/facts", 201)
def add_fact(graph: Graph, intent_id: str, body: bodies.NewFact) -> Json:
    """Publishes a fact and leaves the intent unfinished."""
    return wire.fact(graph.add_fact(intent_id, body.description, body.worker))


@routes.write("POST", INTENT + "/finish")
def finish_intent(graph: Graph, intent_id: str, body: bodies.Finish) -> Json:
    """Concludes with a fact that the worker has already published under the intent."""
    return _conclusion(graph, graph.conclude(intent_id, worker=body.worker, fact_id=body.fact_id))


@routes.write("PUT", INTENT + "/priority")
def set_priority(graph: Graph, intent_id: str, body: bodies.NewPriority) -> Json:
    return wire.intent(graph.set_priority(intent_id, body.priority))


@routes.write("POST", INTENT + "/drop")
def drop_intent(graph: Graph, intent_id: str, body: bodies.Drop) -> Json:
    """Revokes its worker, and moves it from the project's `intents` to `dropped_intents`."""
    return wire.intent(graph.drop_intent(intent_id, body.reason))


@routes.write("POST", PROJECT + "/claims", 201)
def grant_claim(graph: Graph, body: bodies.NewClaim) -> Json:
    """Issues a credential with which one agent works on an intent, or reviews, over MCP."""
    if body.intent_id is None:
        return vars(graph.claim_review(body.worker, body.lease, trigger="mcp"))
    return vars(graph.claim_intent(body.intent_id, body.worker, body.lease))


@routes.get(PROJECT + "/reviews")
async def list_reviews(request: Request, project_id: str) -> Json:
    """A review is due while `revision` is above `reviewed_revision`."""
    with request.app.state.store.project(project_id).reading() as tx:
        return wire.reviews(queries.project(tx), queries.reviews(tx))


def _conclusion(graph: Graph, intent: Intent) -> Json:
    assert intent.to
    return {"fact": wire.fact(graph.fact(intent.to)), "intent": wire.intent(intent)}


def _summary(graph: Graph) -> Json:
    with graph.reading() as tx:
        return wire.summary(queries.project(tx), queries.counts(tx), queries.unfinished_intents(tx))
