"""What a person may do to a live run."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from ...graph.checks import MAX_SOURCES
from ...graph.records import ORIGIN
from ...graph.tools import Id, Priority, Text
from ..errors import Refusal


class _Action(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", strict=True)


class AddHint(_Action):
    action: Literal["hint"]
    content: Text


class AddIntent(_Action):
    action: Literal["intent"]
    description: Text
    sources: Annotated[tuple[Id, ...], Field(max_length=MAX_SOURCES)] = (ORIGIN,)
    priority: Priority = 0


class SetPriority(_Action):
    action: Literal["priority"]
    intent: Id
    priority: Priority


class DropIntent(_Action):
    action: Literal["drop"]
    intent: Id
    reason: Text = "A person dropped it."


class AskForReview(_Action):
    action: Literal["review"]


class Stop(_Action):
    action: Literal["stop"]


Intervention = AddHint | AddIntent | SetPriority | DropIntent | AskForReview | Stop

_JSON: TypeAdapter[Intervention] = TypeAdapter(
    Annotated[Intervention, Field(discriminator="action")]
)


def read_intervention(json: str | bytes) -> Intervention:
    try:
        return _JSON.validate_json(json)
    except ValidationError as error:
        first = error.errors()[0]
        field = first["loc"][1] if len(first["loc"]) > 1 else "Not an intervention"
        raise Refusal(f"{field}: {first['msg']}"[:300]) from None
