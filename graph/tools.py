"""The eleven tools, defined once for sessions in process and for agents over MCP.

A tool is a class: its docstring is the description, its fields the arguments, `run` the effect.
Descriptions travel in every request to a model, so they are short.
"""

from collections.abc import Callable
from dataclasses import dataclass
from math import ceil
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from . import claims, queries, receipts, writes
from .checks import MAX_PRIORITY
from .claims import StoredClaim
from .database import Transaction
from .errors import Invalid, NotFound
from .outline import outline_fact, outline_hint, outline_intent
from .records import ReviewOutcome, Role

MAX_TEXT_LENGTH = 20_000
PAGE_SIZE = 25

Result = dict[str, Any]
Text = Annotated[str, StringConstraints(min_length=1, max_length=MAX_TEXT_LENGTH)]
Id = Annotated[str, StringConstraints(max_length=40)]
IntentId = Annotated[Id, Field(description="An unfinished intent's id.")]
Priority = Annotated[
    int, Field(ge=-MAX_PRIORITY, le=MAX_PRIORITY, description="Higher runs first.")
]
Page = Annotated[int, Field(ge=1, description="From 1.")]


@dataclass(frozen=True)
class Call:
    """What a tool runs with."""

    tx: Transaction
    claim: StoredClaim
    progress: Callable[[str], str]


def _without_annotations(schema: dict[str, Any]) -> None:
    """Keep titles and outer bounds out of the schema. They cost tokens, and a local model's
    grammar would spell out each of a text's 20,000 characters."""
    for part in (schema, *schema["properties"].values()):
        for noise in ("title", "maxLength", "minimum", "maximum"):
            part.pop(noise, None)
            part.get("items", {}).pop(noise, None)
    del schema["description"]


class Arguments(BaseModel):
    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        str_strip_whitespace=True,
        json_schema_extra=_without_annotations,
    )

    def run(self, call: Call) -> Result:
        raise NotImplementedError


@dataclass(frozen=True)
class GraphTool:
    name: str
    roles: frozenset[Role]
    description: str
    arguments: type[Arguments]
    writes: bool


TOOLS: dict[str, GraphTool] = {}


def tools_of(role: Role) -> list[GraphTool]:
    return [tool for tool in TOOLS.values() if role in tool.roles]


def _tool(name: str, *roles: Role, writes: bool) -> Callable[[type[Arguments]], type[Arguments]]:
    def register(arguments: type[Arguments]) -> type[Arguments]:
        TOOLS[name] = GraphTool(name, frozenset(roles), arguments.__doc__ or "", arguments, writes)
        return arguments

    return register


@_tool("submit_fact", "worker", writes=True)
class SubmitFact(Arguments):
    """Publish a finding to the graph. Returns its fact_id."""

    description: Text = Field(description="The result and its evidence.")

    def run(self, call: Call) -> Result:
        assert call.claim.intent
        fact = writes.add_fact(call.tx, call.claim.intent, self.description, call.claim.worker)
        return {"fact_id": fact.id}


@_tool("finish_intent", "worker", writes=True)
class FinishIntent(Arguments):
    """Conclude your intent with a fact that you submitted. Ends your session."""

    fact_id: Id = Field(description="An id that submit_fact returned.")

    def run(self, call: Call) -> Result:
        assert call.claim.intent
        claims.end(call.tx, call.claim.intent, "finished")
        intent = writes.conclude(call.tx, call.claim.intent, self.fact_id, call.claim.worker)
        return {"intent_id": intent.id, "fact_id": intent.to, "state": intent.state}


@_tool("create_intent", "reasoner", writes=True)
class CreateIntent(Arguments):
    """Give a worker one investigation to carry out."""

    sources: list[Id] = Field(min_length=1, description="Ids of facts it builds on, e.g. origin.")
    description: Text = Field(description="What to do and what to report.")
    priority: Priority = 0

    def run(self, call: Call) -> Result:
        intent = writes.add_intent(
            call.tx, self.sources, self.description, call.claim.worker, self.priority
        )
        return {"intent_id": intent.id}


@_tool("set_intent_priority", "reasoner", writes=True)
class SetIntentPriority(Arguments):
    """Change an intent's priority."""

    intent_id: IntentId
    priority: Priority

    def run(self, call: Call) -> Result:
        intent = writes.set_priority(call.tx, self.intent_id, self.priority)
        return {"intent_id": intent.id, "priority": intent.priority}


@_tool("drop_intent", "reasoner", writes=True)
class DropIntent(Arguments):
    """Cancel an intent and stop its worker. Its facts stay."""

    intent_id: IntentId
    reason: Text = Field(description="Why.")

    def run(self, call: Call) -> Result:
        intent = writes.drop_intent(call.tx, self.intent_id, self.reason)
        return {"intent_id": intent.id, "state": intent.state}


@_tool("finish_reason", "reasoner", writes=True)
class FinishReason(Arguments):
    """End this review. New facts start another."""

    description: Text = Field(description="What you decided.")
    outcome: ReviewOutcome = Field(description="planned if the useful work is covered.")

    def run(self, call: Call) -> Result:
        claims.end(call.tx, None, "finished")
        writes.finish_review(
            call.tx, call.claim.worker, call.claim.revision, self.outcome, self.description
        )
        return {"outcome": self.outcome, "reviewed_revision": call.claim.revision}


@_tool("complete_project", "reasoner", writes=True)
class CompleteProject(Arguments):
    """Declare the goal met by verified facts. Ends this review."""

    sources: list[Id] = Field(min_length=1, description="Ids of the facts that meet the goal.")
    description: Text = Field(description="How they meet it.")

    def run(self, call: Call) -> Result:
        claims.end(call.tx, None, "finished")
        writes.acknowledge(call.tx, call.claim.revision)
        intent = writes.complete(call.tx, self.sources, self.description, call.claim.worker)
        return {"intent_id": intent.id, "status": "completed"}


@_tool("list_intents", "reasoner", writes=False)
class ListIntents(Arguments):
    """List the open and running intents."""

    def run(self, call: Call) -> Result:
        return {"intents": [outline_intent(each) for each in queries.unfinished_intents(call.tx)]}


@_tool("read_progress", "reasoner", writes=False)
class ReadProgress(Arguments):
    """See what an intent's worker has done lately."""

    intent_id: IntentId

    def run(self, call: Call) -> Result:
        intent = queries.intent(call.tx, self.intent_id)
        return {
            "intent_id": intent.id,
            "state": intent.state,
            "facts": [fact.id for fact in queries.facts_of(call.tx, intent.id)],
            "activity": call.progress(intent.id) or "None recorded.",
        }


@_tool("read_graph", "reasoner", "worker", writes=False)
class ReadGraph(Arguments):
    """Read the current facts, intents and hints, oldest first."""

    page: Page = 1

    def run(self, call: Call) -> Result:
        counts = queries.counts(call.tx)
        paging = _paging(self.page, max(counts.facts - 2, counts.intents, counts.hints))
        last = self.page * PAGE_SIZE
        # The first page also has `origin` and `goal`, which come before number 1.
        numbers = (last - PAGE_SIZE + 1 if self.page > 1 else -1, last)
        return {
            "facts": [outline_fact(each) for each in queries.facts(call.tx, numbers)],
            "intents": [outline_intent(each) for each in queries.intents(call.tx, numbers)],
            "hints": [outline_hint(each) for each in queries.hints(call.tx, numbers)],
            **paging,
        }


@_tool("get_receipt", "reasoner", "worker", writes=False)
class GetReceipt(Arguments):
    """Check which of your writes were accepted, latest first."""

    key: str = Field("", max_length=receipts.MAX_KEY_LENGTH, description="Omit to list all.")
    page: Page = 1

    def run(self, call: Call) -> Result:
        mine = receipts.of_claim(call.tx, call.claim.number)
        found = [receipt for receipt in mine if self.key in ("", receipt["key"])]
        if self.key and not found:
            raise NotFound(
                f"No write with the key {self.key} was accepted",
                "Send it again, or omit key to list your accepted writes.",
            )
        paging = _paging(self.page, len(found))
        return {"receipts": found[(self.page - 1) * PAGE_SIZE : self.page * PAGE_SIZE], **paging}


def _paging(page: int, items: int) -> Result:
    pages = max(1, ceil(items / PAGE_SIZE))
    if page > pages:
        raise Invalid("There is no such page", f"The last page is {pages}.")
    return {"page": page, "pages": pages}
