"""The request bodies of the HTTP protocol. Unknown fields are ignored."""

from typing import Annotated, Literal

from pydantic import AliasChoices, BaseModel, Field, StringConstraints

from ..graph.checks import MAX_PRIORITY, MAX_SOURCES

MAX_LEASE_SECONDS = 10**9

Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Sources = Annotated[
    list[Text],
    Field(validation_alias=AliasChoices("from", "from_"), min_length=1, max_length=MAX_SOURCES),
]
Priority = Annotated[int, Field(ge=-MAX_PRIORITY, le=MAX_PRIORITY)]
Timeout = Annotated[int, Field(ge=5, le=MAX_LEASE_SECONDS)]


class Settings(BaseModel):
    intent_timeout: Timeout
    reason_timeout: Timeout


class NewHint(BaseModel):
    content: Text
    creator: Text


class NewProject(BaseModel):
    title: Text
    origin: Text
    goal: Text
    # Receipts in files of format 1 hold bodies without it, and a retry must still match them.
    bootstrap_enabled: bool = Field(True, exclude_if=bool)
    hints: list[NewHint] | None = Field(None, max_length=1_000)


class NewTitle(BaseModel):
    title: Text


class NewStatus(BaseModel):
    status: Literal["active", "stopped"]


class NewIntent(BaseModel):
    sources: Sources
    description: Text
    creator: Text
    worker: Text | None = None
    priority: Priority = 0


class NewPriority(BaseModel):
    priority: Priority


class Drop(BaseModel):
    reason: Text


class Worker(BaseModel):
    worker: Text


class NewFact(Worker):
    description: Text


class Finish(Worker):
    fact_id: Text


class ReasonClaim(Worker):
    trigger: Text


class Completion(Worker):
    sources: Sources
    description: Text


class Feedback(BaseModel):
    description: Text
    creator: Text


class NewClaim(Worker):
    intent_id: Text | None = Field(None, description="Leave out to claim the review.")
    lease: float | None = Field(None, gt=0, le=MAX_LEASE_SECONDS, description="In seconds.")
